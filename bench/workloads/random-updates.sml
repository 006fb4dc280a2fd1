(* A large array of boxed records, updated at random by a computation that also makes short-lived garbage. *)
val scale = case CommandLine.arguments () of [n] => valOf (Int.fromString n) | _ => 1
val accounts = 2000000 * scale

datatype account = Closed | Open of {balance : int, recent : int list}

val ledger = Array.array (accounts, Closed)

fun deposit (index, amount) =
   Array.update (ledger, index,
                 case Array.sub (ledger, index) of
                    Closed => Open {balance = amount, recent = [amount]}
                  | Open {balance, recent} =>
                       if balance > 400 then Closed
                       else Open {balance = balance + amount, recent = amount :: List.take (recent, 1)})

fun run (0, _) = ()
  | run (left, seed : word) =
       let
          val number = Word.toInt (Word.>> (seed, 0w3))
          val amount = foldl (fn (digit, sum) => sum + ord digit - ord #"0") 0 (explode (Int.toString number))
       in
          deposit (number mod accounts, amount); run (left - 1, seed * 0w1664525 + 0w1013904223)
       end

fun audit (Closed, sum) = sum
  | audit (Open {balance, recent}, sum) = 0w31 * sum + Word.fromInt (foldl op+ balance recent)

val () = (run (3 * accounts div 2, 0w1); print (Word.toString (Array.foldl audit 0w0 ledger) ^ "\n"))
