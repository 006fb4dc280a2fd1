(* What was read before a signal's handler ran must be read again after it. *)
val count = ref 0
val handled = ref 0
val large = IntInf.pow (7, 200 + length (CommandLine.arguments ()))
val kept = ref [(0, large)]

fun tick () = (count := !count + 1; handled := !handled + 1)
val () = MLton.Signal.setHandler (Posix.Signal.alrm, MLton.Signal.Handler.simple tick)
val period = Time.fromMicroseconds 200
val () = MLton.Itimer.set (MLton.Itimer.Real, {interval = period, value = period})

fun work rounds =
  if !handled >= 500 then rounds
  else
    ( kept := [(!count, large * large)]
    ; MLton.Thread.atomicBegin ()
    ; count := !count + 1
    ; MLton.Thread.atomicEnd ()
    ; work (rounds + 1))

val rounds = work 0
val () = MLton.Thread.atomicBegin ()
val () = print ("lost updates: " ^ Int.toString (rounds + !handled - !count) ^ "\n")
val () = print (Bool.toString (#1 (hd (!kept)) < !count andalso #2 (hd (!kept)) > large) ^ "\n")
val () = MLton.Itimer.set (MLton.Itimer.Real, {interval = Time.zeroTime, value = Time.zeroTime})
val () = MLton.Thread.atomicEnd ()
