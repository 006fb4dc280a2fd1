(* Recursive functions that switch threads at their deepest, and then return or raise through their own frames. *)
structure Thread = MLton.Thread

val waiting : Thread.Runnable.t list ref = ref []
fun next () = hd (!waiting) before waiting := tl (!waiting)
fun yield () = Thread.switch (fn self => (waiting := !waiting @ [Thread.prepare (self, ())]; next ()))

val running = ref 0
fun spawn body =
   (running := !running + 1;
    waiting := !waiting @ [Thread.prepare (Thread.new (fn () =>
       (print (body () ^ "\n"); running := !running - 1; Thread.switch (fn _ => next ()))), ())])

exception Bottom of int

fun sum (0, _) = (yield (); 0)
  | sum (depth, label) = size label + sum (depth - 1, Int.toString depth)

fun leaves 0 = (yield (); 1)
  | leaves height = leaves (height - 1) * 3 mod 1009 + leaves (height - 1)

fun sink 0 = (yield (); raise Bottom 1)
  | sink depth =
       if depth mod 1000 = 7 then 1 + sink (depth - 1) handle Bottom n => (yield (); raise Bottom (n + depth))
       else 1 + sink (depth - 1)

fun swap (0, a, b) = (yield (); a - b)
  | swap (depth, a, b) = a + swap (depth - 1, b, a) * 0.5

val () =
   app (fn depth =>
           (spawn (fn () => Int.toString (sum (depth, "")));
            spawn (fn () => Int.toString (leaves (depth mod 11)));
            spawn (fn () => Int.toString (sink depth handle Bottom n => ~n));
            spawn (fn () => Real.toString (swap (depth, 1.0, 4.0)));
            while !running > 0 do yield ()))
       [0, 3, 40, 100003]
