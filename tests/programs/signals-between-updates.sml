(* A handler must not run between the read and the write of `list := x :: !list`, which would undo its own write. *)
structure Finalizable = MLton.Finalizable
val chains = 200000
val finalized = ref 0
fun opened n =
   let val file = Finalizable.new n
   in Finalizable.addFinalizer (file, fn n => finalized := !finalized + n); file
   end
fun chain 1 = opened 1
  | chain links = let val first = opened links in Finalizable.finalizeBefore (first, chain (links - 1)); first end
fun repeat (0, _) = ()
  | repeat (n, f) = (f n; repeat (n - 1, f))
val () = repeat (chains, fn n => Finalizable.touch (chain (1 + n mod 4)))
val () = repeat (5, fn _ => MLton.GC.collect ())
val () = print ("each finalizer ran once: " ^ Bool.toString (!finalized = 5 * chains) ^ "\n")

val queue : int ref MLton.Weak.t list ref = ref []
val taken = ref 0
val ticks = ref 0
fun drain () = (taken := !taken + length (List.mapPartial MLton.Weak.get (!queue)); queue := [])
val () = MLton.Signal.setHandler (Posix.Signal.alrm, MLton.Signal.Handler.simple (fn () => (drain (); ticks := !ticks + 1)))
fun timer ms = let val t = Time.fromMilliseconds ms in MLton.Itimer.set (MLton.Itimer.Real, {interval = t, value = t}) end
(* After a call of the runtime, the next allocation needs a heap check of its own. *)
fun fill added =
   if !ticks >= 50 then added
   else let val weak = MLton.Weak.new ticks in queue := weak :: !queue; fill (added + 1) end
val added = (timer 1; fill 0)
val () = (timer 0; MLton.Thread.atomically drain)
val () = print ("each item was taken once: " ^ Bool.toString (!taken = added) ^ "\n")
