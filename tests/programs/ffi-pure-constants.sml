(* MLton makes a global of each pure call on constants. *)
val abs = _import "abs" pure: int -> int;
val cbrt = _import "cbrt" pure: real -> real;
val popCount = _import "__builtin_popcountll" pure: Word64.word -> int;

fun report 0 = ()
  | report n =
       (print (concat [Int.toString (n + abs ~5 + popCount 0wxFF), " ", Real.toString (real n * cbrt 8.0), "\n"]);
        report (n - 1))

val () = report 2
