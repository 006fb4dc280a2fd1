(* Under -align 4, pointers and reals in objects may lie on 4-byte boundaries, but arguments do not. *)
datatype chain = End | Link of int * real * string * chain

fun build (0, _, chain) = chain
  | build (n, x, chain) = build (n - 1, x + 0.5, Link (n, x, Int.toString n, chain))

fun total (_, End) = 0.0
  | total (weight, Link (n, x, text, rest)) = real (weight * (n + size text)) + x + total (weight + 1 - size text mod 2, rest)

val chain = build (1000 + length (CommandLine.arguments ()), 0.0, End)
val pairs = Vector.tabulate (100000, fn i => (i, Int.toString i))
val () = MLton.GC.collect ()
val () = print (Real.toString (total (1, chain)) ^ " " ^ #2 (Vector.sub (pairs, 99999)) ^ "\n")
