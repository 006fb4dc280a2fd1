(* occupy KIND MEGABYTES: keeps that much alive as a list, as arrays or as frames, and meanwhile makes garbage. *)
val (kind, megabytes) =
   case CommandLine.arguments () of
      [kind, megabytes] => (kind, valOf (Int.fromString megabytes))
    | _ => raise Fail "usage"

(* Each batch lives long enough to be promoted. *)
fun churn () =
   let fun batch (_, sum) = sum + length (rev (List.tabulate (10000, fn i => i + sum)))
   in print (Int.toString (foldl batch 0 (List.tabulate (300, fn i => i))) ^ "\n")
   end

fun hold (value, use) = (churn (); print (Int.toString (use value) ^ "\n"))

fun cells (0, list) = list
  | cells (n, list) = cells (n - 1, n :: list)

fun frames n = if n = 0 then (churn (); 0) else (frames (n - 1) + n) mod 1000

val perMegabyte = 1024 * 1024
val () =
   case kind of
      "list" => hold (cells (megabytes * (perMegabyte div 24), []), foldl Int.max 0)
    | "arrays" =>
         hold (List.tabulate (megabytes, fn i => Word8Array.array (perMegabyte, Word8.fromInt i)),
               foldl (fn (bytes, sum) => sum + Word8.toInt (Word8Array.sub (bytes, sum))) 0)
    | _ => print (Int.toString (frames (megabytes * (perMegabyte div 16))) ^ "\n")
