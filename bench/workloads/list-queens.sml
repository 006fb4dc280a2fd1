(* Counts the ways to place n queens, with lists and closures. An exception ends each search for an attacker. *)
exception Attacked

fun fold (_, total, []) = total
  | fold (f, total, x :: rest) = fold (f, f (total, x), rest)
fun range (low, high) = if low < high then low :: range (low + 1, high) else []

fun isSafe (column, placed) =
  let
    fun test (distance, other) =
      if other = column orelse other - column = distance orelse column - other = distance then raise Attacked
      else distance + 1
  in
    (ignore (fold (test, 1, placed)); true) handle Attacked => false
  end

fun count (0, _, _) = 1
  | count (rows, columns, placed) =
      fold (fn (total, c) => if isSafe (c, placed) then total + count (rows - 1, columns, c :: placed) else total,
            0, columns)

val () = print (Int.toString (count (13, range (0, 13), [])) ^ "\n")
