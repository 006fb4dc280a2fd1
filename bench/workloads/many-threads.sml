(* A hundred thousand threads under a round-robin scheduler. Each keeps a little state and yields from inside a call. *)
structure Thread = MLton.Thread

val scale = case CommandLine.arguments () of [n] => valOf (Int.fromString n) | _ => 1
val threads = 100000 * scale

val front : Thread.Runnable.t list ref = ref []
val back : Thread.Runnable.t list ref = ref []
fun enqueue thread = back := thread :: !back
fun dequeue () =
   case !front of
      thread :: rest => (front := rest; thread)
    | [] => (front := rev (!back); back := []; dequeue ())

fun yield () = Thread.switch (fn self => (enqueue (Thread.prepare (self, ())); dequeue ()))

val running = ref 0
val checksum = ref (0w0 : word)

fun spawn body =
   let fun run () = (body (); running := !running - 1; Thread.switch (fn _ => dequeue ()))
   in running := !running + 1; enqueue (Thread.prepare (Thread.new run, ()))
   end

fun visit [] = 0
  | visit (item :: rest) = (yield (); item + visit rest)

fun worker id () =
   app (fn round => checksum := 0w31 * !checksum + Word.fromInt (visit (List.tabulate (5, fn i => i + id + round))))
       [1, 2, 3, 4, 5, 6]

fun start id = if id = threads then () else (spawn (worker id); start (id + 1))
fun wait () = if !running = 0 then () else (yield (); wait ())

val () = (start 0; wait (); print (Word.toString (!checksum) ^ "\n"))
