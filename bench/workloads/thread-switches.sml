(* A ring of threads that pass a token, each a few calls deep when it yields. *)
structure Main =
struct
   structure Thread = MLton.Thread

   val front : Thread.Runnable.t list ref = ref []
   val back : Thread.Runnable.t list ref = ref []
   fun enqueue thread = back := thread :: !back
   fun dequeue () =
      case !front of
         thread :: rest => (front := rest; thread)
       | [] => (front := rev (!back); back := []; dequeue ())
   fun yield () = Thread.switch (fn self => (enqueue (Thread.prepare (self, ())); dequeue ()))
   fun spawn body = enqueue (Thread.prepare (Thread.new (fn () => (body (); Thread.switch (fn _ => dequeue ()))), ()))

   fun yieldAtDepth 0 = (yield (); 0)
     | yieldAtDepth depth = 1 + yieldAtDepth (depth - 1)

   fun ring () =
      let
         val (threads, laps) = (50, 20000)
         val token = ref 0
         val running = ref threads
         fun work (_, 0) = running := !running - 1
           | work (id, left) = (token := yieldAtDepth (id mod 5) + !token; work (id, left - 1))
      in
         List.app (fn id => spawn (fn () => work (id, laps))) (List.tabulate (threads, fn id => id));
         while !running > 0 do yield ();
         if !token = 2 * threads * laps then () else raise Fail "the token was lost"
      end

   fun doit n = if n = 0 then () else (ring (); doit (n - 1))
end

val () = Main.doit 25
