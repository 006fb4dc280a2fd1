(* Exceptions as programs use them: a failed look-up, an early exit from a fold, and an escape from deep recursion. *)
structure Main =
struct
   exception Missing
   exception Found of int

   datatype tree = Leaf | Node of tree * int * tree
   fun evens (low, high) =
      if low >= high then Leaf
      else let val middle = (low + high) div 2 in Node (evens (low, middle), 2 * middle, evens (middle + 1, high)) end
   fun depthOf (_, Leaf) = raise Missing
     | depthOf (key, Node (left, here, right)) =
          if key = here then 0 else 1 + depthOf (key, if key < here then left else right)

   fun firstAbove (limit, list) =
      (List.foldl (fn (x, sum) => if x > limit then raise Found x else sum + x) 0 list) handle Found x => x

   fun product [] = 1
     | product (0 :: _) = raise Found 0
     | product (x :: rest) = x * product rest handle Overflow => ~1

   fun sum (count, f) =
      let fun loop (i, total) = if i = count then total else loop (i + 1, total + f i) in loop (0, 0) end

   val tree = evens (0, 1023)
   val ascending = List.tabulate (16, fn i => i)
   val endsInZero = List.tabulate (40, fn i => 39 - i)

   fun round () =
      sum (204600, fn i => (ignore (depthOf (i mod 2046, tree)); 0) handle Missing => 1) = 102300
      andalso sum (150000, fn i => firstAbove (i mod 15, ascending)) = 1200000
      andalso sum (10000, fn i => product (i + 1 :: endsInZero) handle Found _ => 1) = 10000

   fun doit n = if n = 0 then () else if round () then doit (n - 1) else raise Fail "wrong sum"
end

val () = Main.doit 70
