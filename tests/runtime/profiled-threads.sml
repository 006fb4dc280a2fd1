(* Two threads that each allocate while the other is paused inside its own function. *)
structure Thread = MLton.Thread
val kept : Word8Array.array list ref = ref []
val paused : Thread.Runnable.t option ref = ref NONE
fun yield () = Thread.switch (fn self => valOf (!paused) before paused := SOME (Thread.prepare (self, ())))
fun work bytes = (yield (); kept := Word8Array.array (bytes, 0w0) :: !kept; yield (); 0)

fun first 0 = work 1000000
  | first depth = Int.max (first (depth - 1), depth)
fun second 0 = work 3000000
  | second depth = Int.max (second (depth - 1), depth)

val () = paused := SOME (Thread.prepare (Thread.new (fn () => (ignore (second 200); yield ())), ()))
val _ = (first 200; yield ())
val () = print (Int.toString (length (!kept)) ^ "\n")
