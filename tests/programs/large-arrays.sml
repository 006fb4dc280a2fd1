(* Young values reach long arrays by every route: filling, updating, copying and growing. None may be lost. *)
fun digest strings = Array.foldl (fn (s, sum) => sum * 0w31 + Word.fromInt (valOf (Int.fromString s))) 0w0 strings
fun show (name, sum) = print (name ^ ": " ^ Word.toString sum ^ "\n")
fun churn n = if length (List.tabulate (n, Int.toString)) = n then () else raise Fail "churn"

val long = 100000
val filled = Array.array (long, Int.toString (long + length (CommandLine.arguments ())))
val () = (churn 50000; show ("filled", digest filled))

fun overwrite round =
   let val fresh = Array.tabulate (40, fn i => Int.toString (round * i))
   in
      Array.copy {src = fresh, dst = filled, di = round * 7919 mod (long - 40)};
      Array.update (filled, round * 104729 mod long, Int.toString round);
      churn 20
   end
val () = (List.app overwrite (List.tabulate (3000, fn i => i)); show ("copied", digest filled))

val () = ArraySlice.copy {src = ArraySlice.slice (filled, 0, SOME (long - 3)), dst = filled, di = 3}
val () = (churn 50000; show ("overlapped", digest filled))

(* Elements that mix plain and pointer fields. *)
val records = Array.tabulate (long, fn i => (Word8.fromInt i, real i, Int.toString i))
val () = Array.modify (fn (byte, weight, name) => (byte + 0w1, weight / 2.0, name ^ "1")) records
val () = (churn 50000; MLton.GC.collect ())
val () =
   show ("records", Array.foldl (fn ((byte, weight, name), sum) =>
                                 sum * 0w31 + Word.fromInt (Word8.toInt byte + floor weight + size name)) 0w0 records)

(* Arrays that die as fast as they are made, in memory that earlier ones have used. *)
fun double (strings, 0) = strings
  | double (strings, times) =
       let val larger = Array.array (2 * Array.length strings, Int.toString times)
       in Array.copy {src = strings, dst = larger, di = times}; double (larger, times - 1)
       end
val () = List.app (fn n => show ("doubled", digest (double (Array.array (n, "0"), 13)))) [13, 17, 14]
