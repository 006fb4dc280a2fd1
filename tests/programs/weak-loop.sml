(* No heap check precedes the making of a weak pointer, so the runtime must find room for it by itself. *)
val target = ref 7
val last = ref (MLton.Weak.new target)
fun loop 0 = () | loop n = (last := MLton.Weak.new target; loop (n - 1))
val () = loop 5000000
val () = print (Int.toString (! (valOf (MLton.Weak.get (!last)))) ^ "\n")
val () = (target := !target + 1; print (Int.toString (!target) ^ "\n"))
