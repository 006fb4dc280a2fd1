(* Sorts pseudo-random numbers through a persistent leftist heap, and prints a checksum of their order. *)
datatype heap = Empty | Node of int * int * heap * heap

fun rank Empty = 0
  | rank (Node (r, _, _, _)) = r

fun node (value, a, b) = if rank a < rank b then Node (rank a + 1, value, b, a) else Node (rank b + 1, value, a, b)

fun merge (Empty, y) = y
  | merge (x, Empty) = x
  | merge (x as Node (_, v, a, b), y as Node (_, w, c, d)) =
      if w < v then node (w, c, merge (x, d)) else node (v, a, merge (b, y))

fun fill (heap, 0, _) = heap
  | fill (heap, n, seed) = fill (merge (Node (1, seed, Empty, Empty), heap), n - 1, Int.rem (seed * 1021 + 7, 1000003))

fun drain (Empty, sum) = sum
  | drain (Node (_, v, a, b), sum) = drain (merge (a, b), Int.rem (sum * 31 + v, 1000003))

fun rounds (0, sum) = sum
  | rounds (n, sum) = rounds (n - 1, drain (fill (Empty, 100000, n), sum))

val () = print (Int.toString (rounds (12, 0)) ^ "\n")
