(* Calls `stop_here` in C from the kind of stack that the argument names. *)
val stopHere = _import "stop_here": int -> int;
val relay = _import "relay" reentrant: int * int * int * int * int * int * int -> int;
val setCallback = _export "callback": (int -> int) -> unit;

val how = hd (CommandLine.arguments ())
val depth = valOf (Int.fromString (List.nth (CommandLine.arguments (), 1)))
val latest = ref [[0.0]]

fun churn (0, _) = ()
  | churn (n, x) = (latest := [x] :: !latest; churn (n - 1, x + 1.0))

fun pause () = MLton.Thread.switch (fn thread => MLton.Thread.prepare (thread, ()))

fun climb (0, level) = stopHere level
  | climb (n, level) = 3 * (if n > 1 then climb (n - 1, level) else relay (level, 0, 0, 0, 0, 0, 0)) mod 1000

fun dive 0 =
      (case how of
          "collected" => (churn (200000, 0.5); stopHere 0)
        | "paused" => (pause (); stopHere 0)
        | "callback" => relay (2, 0, 0, 0, 0, 0, 0)
        | _ => stopHere 0)
  | dive n = 7 * dive (n - 1) mod 1000

fun fib n = if n < 2 then n else fib (n - 1) + fib (n - 2)

val () = setCallback (fn level => (MLton.GC.collect (); climb (if level = 0 then 0 else depth, level)))
val () = print (Int.toString (if how = "busy" then fib depth else dive depth) ^ "\n")
val () = print (Real.toString (foldl (fn (xs, sum) => hd xs + sum) 0.0 (!latest)) ^ "\n")
