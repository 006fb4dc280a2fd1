(* A red-black map that grows large while a few earlier versions are kept, as an undo history would. *)
structure Map =
struct
   datatype colour = Red | Black
   datatype 'a t = Leaf | Node of colour * 'a t * int * 'a * 'a t

   fun balance (Black, Node (Red, Node (Red, a, i, x, b), j, y, c), k, z, d) = split (a, i, x, b, j, y, c, k, z, d)
     | balance (Black, Node (Red, a, i, x, Node (Red, b, j, y, c)), k, z, d) = split (a, i, x, b, j, y, c, k, z, d)
     | balance (Black, a, i, x, Node (Red, Node (Red, b, j, y, c), k, z, d)) = split (a, i, x, b, j, y, c, k, z, d)
     | balance (Black, a, i, x, Node (Red, b, j, y, Node (Red, c, k, z, d))) = split (a, i, x, b, j, y, c, k, z, d)
     | balance node = Node node
   and split (a, i, x, b, j, y, c, k, z, d) = Node (Red, Node (Black, a, i, x, b), j, y, Node (Black, c, k, z, d))

   fun insert (map, key, value) =
      let
         fun into Leaf = Node (Red, Leaf, key, value, Leaf)
           | into (Node (colour, left, k, v, right)) =
                if key < k then balance (colour, into left, k, v, right)
                else if key > k then balance (colour, left, k, v, into right)
                else Node (colour, left, key, value, right)
      in
         case into map of
            Node (_, left, k, v, right) => Node (Black, left, k, v, right)
          | Leaf => Leaf
      end

   fun fold _ total Leaf = total
     | fold f total (Node (_, left, k, v, right)) = fold f (f (k, v, fold f total left)) right
end

val scale = case CommandLine.arguments () of [n] => valOf (Int.fromString n) | _ => 1
val insertions = 700000 * scale

fun next seed = seed * 0w1664525 + 0w1013904223 : word

fun grow (count, seed, map, history) =
   if count = insertions then map :: history
   else
      grow (count + 1, next seed, Map.insert (map, Word.toInt (Word.>> (seed, 0w4)), (count, real count)),
            if count mod 50000 = 0 then map :: List.take (history, Int.min (3, length history)) else history)

fun checksum map =
   Map.fold (fn (key, (count, weight), sum) => sum * 0w31 + Word.fromInt (key + count + floor weight)) 0w0 map

val () = app (fn map => print (Word.toString (checksum map) ^ "\n")) (grow (0, 0w1, Map.Leaf, []))
