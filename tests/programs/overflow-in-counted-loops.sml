(* A counted loop has a faster version without its overflow checks. That must not run where one of them would fail.
 * The counts vary, since the plain loop does any trips that are left over. *)
fun lastSum (count, base : Int64.int) =
  let fun go (i, latest) = if i < count then go (i + 1, i + base) else latest
  in go (0, 0) end

fun outcome (count, base) = Int64.toString (lastSum (count, base)) handle Overflow => "Overflow"

val least = length (CommandLine.arguments ()) + 1000
fun report base =
  print (String.concatWith " " (List.tabulate (4, fn more => outcome (Int64.fromInt (least + more), base))) ^ "\n")

val largest = valOf Int64.maxInt
val () = List.app report [7, ~7, largest - 1000, largest - 500]
