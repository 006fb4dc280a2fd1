(* Counts the ways to place n queens on an n by n board so that none attacks another. *)

fun safe (column, placed) =
   let
      fun clear (_, []) = true
        | clear (distance, other :: rest) =
             other <> column andalso abs (other - column) <> distance andalso clear (distance + 1, rest)
   in
      clear (1, placed)
   end

fun solutions n =
   let
      val columns = List.tabulate (n, fn i => i)
      fun extend (row, placed) =
         if row = n then 1
         else foldl (fn (column, sum) => if safe (column, placed) then sum + extend (row + 1, column :: placed) else sum)
                    0 columns
   in
      extend (0, [])
   end

val n = getOpt (Option.mapPartial (Int.fromString o #1) (List.getItem (CommandLine.arguments ())), 10)
val () = print (Int.toString n ^ " queens: " ^ Int.toString (solutions n) ^ " solutions\n")
