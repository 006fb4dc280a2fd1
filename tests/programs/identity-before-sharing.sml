(* Two equal lists are compared by identity, and only then made one. *)
val n = length (CommandLine.arguments ())
val lists = Vector.tabulate (4 + n, fn i => [n + i div 9, n + 7])

fun report (x as _ :: _, y as _ :: _) =
       let
          val wereOne = MLton.eq (x, y)
          val () = (MLton.shareAll (); MLton.GC.collect ())
       in
          if wereOne then print ("one " ^ Int.toString (hd x) ^ "\n")
          else print ("two " ^ Int.toString (length (tl y)) ^ "\n")
       end
  | report _ = ()

val () = report (Vector.sub (lists, n), Vector.sub (lists, n + 1))
