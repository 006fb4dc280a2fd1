(* Saves a world from deep inside a thread, with a finalizer waiting. A run that loads it carries on from there. *)
val closed = ref false
val file = ref (SOME (MLton.Finalizable.new ()))
val () = MLton.Finalizable.addFinalizer (valOf (!file), fn () => closed := true)
val names = Array.tabulate (200000, Int.toString)

fun save 0 = (case MLton.World.save "saved.world" of MLton.World.Original => OS.Process.exit OS.Process.success | _ => 0)
  | save n = let val name = Array.sub (names, n) in save (n - 1) + size name end

val total =
   MLton.Thread.switch (fn main =>
      MLton.Thread.prepare (MLton.Thread.new (fn () =>
         let val total = save 100000 in MLton.Thread.switch (fn _ => MLton.Thread.prepare (main, total)) end), ()))

val () = (Option.app MLton.Finalizable.touch (!file); file := NONE; MLton.GC.collect ())
val () = print (String.concatWith " " [Int.toString total, Bool.toString (!closed), Array.sub (names, 199999)] ^ "\n")
