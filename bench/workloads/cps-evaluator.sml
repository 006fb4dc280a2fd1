(* Turns an expression into closures in continuation-passing style, where every call is a tail call, and runs them. *)
datatype expression = Variable | Number of int | Sum of expression * expression | Product of expression * expression

fun build 0 = Variable
  | build depth =
      if depth mod 2 = 0 then Sum (build (depth - 1), Product (Number depth, build (depth - 2)))
      else Product (build (depth - 1), build (depth - 1))

fun both (a, b, combine) = fn (x, k) => a (x, fn u => b (x, fn v => k (Int.rem (combine (u, v), 32749))))

fun stage Variable = (fn (x, k : int -> int) => k x)
  | stage (Number n) = (fn (_, k) => k n)
  | stage (Sum (a, b)) = both (stage a, stage b, op +)
  | stage (Product (a, b)) = both (stage a, stage b, op * )

fun repeat (_, 0, x) = x
  | repeat (code, n, x) = code (Int.rem (x + n, 32749), fn y => repeat (code, n - 1, y))

val () = print (Int.toString (repeat (stage (build 12), 100000, 1)) ^ "\n")
