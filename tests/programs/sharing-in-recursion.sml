(* Lists that are still being built keep their cells when equal objects are merged. *)
val zero = length (CommandLine.arguments ())

fun replicate (0, _) = []
  | replicate (n, x : int) = (if n mod 7 = 3 then MLton.shareAll () else (); x :: replicate (n - 1, x))

fun quietly (0, _) = []
  | quietly (n, x : int) = x :: quietly (n - 1, x)

fun show list = print (Int.toString (length list) ^ "\n")
val () = app (fn n => show (replicate (n + zero, zero))) [4, 10, 20]
val () = app (fn n => show (quietly (n + zero, zero))) [1000000, 1000001]
