(* Work whose calls and bytes are known. The argument is the processor time to burn, in milliseconds. *)
val kept : Word8Array.array list ref = ref []
val big : IntInf.int ref = ref 1

fun makeArray bytes = kept := Word8Array.array (bytes, 0w0) :: !kept
fun makeInteger bytes = big := IntInf.<< (!big, Word.fromInt (8 * bytes))
fun fib n = if n < 2 then n else fib (n - 1) + fib (n - 2)
fun allocate 0 = 0
  | allocate n = (makeArray 100000; allocate (n - 1) + allocate 0 + 1)
fun escape 0 = raise Empty
  | escape n = escape (n - 1) + 1
fun spin n = if n < 2 then n else spin (n - 1) + spin (n - 2)
fun burn (timer, limit) =
   if Time.< (#usr (Timer.checkCPUTimer timer), limit) andalso spin 27 > 0 then burn (timer, limit) else ()

val milliseconds = valOf (IntInf.fromString (hd (CommandLine.arguments ())))
val () = print (Int.toString (fib 15 + (escape 20 handle Empty => 0) + allocate 30) ^ "\n")
val () = makeInteger 1000000
val () = burn (Timer.startCPUTimer (), Time.fromMilliseconds milliseconds)

val apart = MLton.Profile.Data.malloc ()
val () = MLton.Profile.withData (apart, fn () => (makeArray 500000; ignore (fib 5)))
val () = MLton.Profile.Data.write (apart, "apart.out")
val () = print (Int.toString (length (!kept) + IntInf.log2 (!big)) ^ "\n")
