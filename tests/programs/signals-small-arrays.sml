(* A program that handles signals may collect in any loop, so no array may have unset elements in one. *)
val () = MLton.Signal.setHandler (Posix.Signal.usr1, MLton.Signal.Handler.simple ignore)

val kept = Array.array (16, Array.fromList ["start"])
val noise = ref (Word8Array.array (0, 0w0))

fun churn (round, total) =
  if round = 3000000 then total
  else
    ( noise := Word8Array.array (round mod 61, 0wx40)
    ; Array.update (kept, round mod 16, Array.array (1 + round mod 53, Int.toString (round mod 10)))
    ; churn (round + 1, total + size (Array.sub (Array.sub (kept, round mod 7), 0))))

val () = print (Int.toString (churn (0, 0)) ^ "\n")
