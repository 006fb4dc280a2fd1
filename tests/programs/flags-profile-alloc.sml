(* The profiler's count of the new cell comes between the heap check for the shift and its switch. *)
val pairs : (int * int) list ref = ref []
val n = length (CommandLine.arguments ())
val () = pairs := (n, n) :: !pairs
val big = IntInf.<< (1, 0w8192)
val () = print (Int.toString (foldl (fn ((a, b), sum) => a + b + sum) (IntInf.log2 big) (!pairs)) ^ "\n")
