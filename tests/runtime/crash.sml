(* Crashes in C below two recursive functions, in the way that the argument names. *)
val breakInC = _import "break_in_c": bool -> int;
val how = hd (CommandLine.arguments ())

fun descend 0 = breakInC (how = "abort")
  | descend depth = Int.max (descend (depth - 1), descend (depth div 2))
fun wander 0 = descend (size how * 9)
  | wander depth = Int.min (wander (depth - 1), wander (depth div 2))

val () =
   case how of
      "sent" => Posix.Process.kill (Posix.Process.K_PROC (Posix.ProcEnv.getpid ()), Posix.Signal.segv)
    | "ask" => print (Bool.toString (MLton.Signal.Handler.isDefault (MLton.Signal.getHandler Posix.Signal.segv)))
    | _ => print (Int.toString (wander (size how * 9)))
