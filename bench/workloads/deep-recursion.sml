(* List functions that are not tail recursive, millions of calls deep, allocating on the way down and up. *)
val scale = case CommandLine.arguments () of [n] => valOf (Int.fromString n) | _ => 1
val depth = 2000000 * scale

fun labels n = if n = 0 then [] else let val label = Int.toString n in label :: labels (n - 1) end

fun measure [] = []
  | measure (label :: rest) = let val entry = (label, size label) in entry :: measure rest end

fun total [] = 0w0
  | total ((label, width) :: rest) = 0w31 * total rest + Word.fromInt (width + ord (String.sub (label ^ "!", 0)))

val () = app (fn extra => print (Word.toString (total (measure (labels (depth + extra)))) ^ "\n")) [0, 1]
