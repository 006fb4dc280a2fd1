(* Collects at every check, with no card marks from MLton. *)
val cells = Array.array (50, [] : int list)
val big = IntInf.<< (1, 0w8192)
fun fill 0 = ()
  | fill n = (Array.update (cells, n mod 50, n :: Array.sub (cells, n mod 50)); fill (n - 1))
val () = fill 2000
val () = print (Int.toString (Array.foldl (fn (cell, sum) => foldl op+ sum cell) (IntInf.log2 big) cells) ^ "\n")
