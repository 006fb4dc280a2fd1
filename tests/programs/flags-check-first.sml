(* Each heap check collects the first time that it is met. *)
fun evens n = if n = 0 then [] else 2 * n :: evens (n - 1)
val () = print (Int.toString (foldl op+ 0 (evens 1000)) ^ " " ^ Word.toString (Word.notb 0w0) ^ "\n")
