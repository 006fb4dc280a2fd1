(* Processes, their environment and limits, signals and dates. *)
structure P = Posix.Process
structure Env = Posix.ProcEnv
fun show (name, text) = print (name ^ ": " ^ text ^ "\n")
fun yes (name, truth) = show (name, Bool.toString truth)
fun describe P.W_EXITED = "exited"
  | describe (P.W_EXITSTATUS status) = "status " ^ Word8.fmt StringCvt.DEC status
  | describe (P.W_SIGNALED signal) = if signal = Posix.Signal.kill then "killed" else "signalled"
  | describe (P.W_STOPPED signal) = if signal = Posix.Signal.stop then "stopped" else "paused"
fun start action = case P.fork () of SOME child => child | NONE => (action (); P.exit 0w0)
fun await (child, flags) = describe (#2 (P.waitpid (P.W_CHILD child, flags)))
fun run (name, action) = show (name, await (start action, []))

val () = run ("exece", fn () => P.exece ("/bin/sh", ["sh", "-c", "echo $0 $WORD; exit 7", "given"], ["WORD=word"]))
val () = run ("execp", fn () => P.execp ("echo", "echo" :: List.tabulate (300, fn _ => "-n")))
val () = P.execp ("./missing", ["missing"]) handle OS.SysErr (_, SOME e) => show ("missing", Posix.Error.errorName e)
val () = show ("system", describe (P.fromStatus (OS.Process.system "exit 3")))
val sleeper = start (fn () => (P.kill (P.K_PROC (Env.getpid ()), Posix.Signal.stop); P.pause ()))
val () = show ("sleeper", await (sleeper, [P.W.untraced]))
val () = P.kill (P.K_PROC sleeper, Posix.Signal.kill)
val () = show ("sleeper", await (sleeper, []))
val () = run ("session", fn () => (ignore (Env.setsid ()); yes ("leads its group", Env.getpgrp () = Env.getpid ())))

val () = MLton.ProcEnv.setenv {name = "KILOTON_WORD", value = "set"}
val () = show ("getenv", valOf (Env.getenv "KILOTON_WORD"))
val () = yes ("environ sees setenv", List.exists (fn entry => entry = "KILOTON_WORD=set") (Env.environ ()))
val () = show ("system name", #2 (valOf (List.find (fn (key, _) => key = "sysname") (Env.uname ()))))
val root = Posix.SysDB.getpwuid (Env.wordToUid 0w0)
val () = show ("user 0", Posix.SysDB.Passwd.name root)
val () = show ("its group", Posix.SysDB.Group.name (Posix.SysDB.getgrgid (Posix.SysDB.Passwd.gid root)))
val () = ignore (Posix.SysDB.getpwnam "no such user") handle OS.SysErr _ => show ("unknown user", "refused")

val {hard, ...} = MLton.Rlimit.get MLton.Rlimit.numFiles
val () = MLton.Rlimit.set (MLton.Rlimit.numFiles, {hard = hard, soft = MLton.Rlimit.RLim.castFromSysWord 0w77})
val () = show ("open files", SysWord.fmt StringCvt.DEC (Env.sysconf "OPEN_MAX"))

structure Signal = MLton.Signal
val heard = ref []
fun listen (signal, name) = Signal.setHandler (signal, Signal.Handler.simple (fn () => heard := name :: !heard))
val () = app listen [(Posix.Signal.usr1, "usr1"), (Posix.Signal.alrm, "alarm")]
val both = Signal.Mask.some [Posix.Signal.usr1, Posix.Signal.alrm]
val () = Signal.Mask.block both
val () = P.kill (P.K_PROC (Env.getpid ()), Posix.Signal.usr1)
val () = yes ("blocked", null (!heard) andalso Signal.Mask.isMember (Signal.Mask.getBlocked (), Posix.Signal.usr1))
val () = Signal.suspend Signal.Mask.none
val () = MLton.Itimer.set (MLton.Itimer.Real, {value = Time.fromMilliseconds 1, interval = Time.zeroTime})
val () = Signal.suspend Signal.Mask.none
val () = show ("signals", String.concatWith " " (rev (!heard)))

val () = MLton.ProcEnv.setenv {name = "TZ", value = "WEST5"}
val moment = Time.fromSeconds 1835485200
val () = show ("universal", Date.fmt "%Y-%m-%d %H:%M:%S %a %j" (Date.fromTimeUniv moment))
val () = show ("local", Date.toString (Date.fromTimeLocal moment))
val () = yes ("round trip", Date.toTime (Date.fromTimeLocal moment) = moment)
val () = show ("offset", Time.fmt 0 (Date.localOffset ()))
