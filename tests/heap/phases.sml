(* phases PHASE...: goes through the phases, then prints its peak and its present memory in megabytes. *)
val megabyte = 1024 * 1024
val kept : int list list ref = ref []

fun cells (0, list) = list
  | cells (n, list) = cells (n - 1, n :: list)

fun listOf bytes = cells (bytes div 24, [])
fun repeat (0, _) = ()
  | repeat (n, f) = (f n; repeat (n - 1, f))

fun frames (0, atBottom) = atBottom ()
  | frames (n, atBottom) = (frames (n - 1, atBottom) + n) mod 1000

fun switch () = MLton.Thread.switch (fn thread => MLton.Thread.prepare (thread, 0))
fun use n = if n < 0 then print "negative\n" else ()

structure Finalizable = MLton.Finalizable
fun opened (value, close) =
   let val file = Finalizable.new value
   in Finalizable.addFinalizer (file, close); file
   end

fun chain 1 = opened (1, use)
  | chain links =
   let val first = opened (links, use)
   in Finalizable.finalizeBefore (first, chain (links - 1)); first
   end

val lasting = chain 1
fun buffer () = opened (Word8Array.array (2 * megabyte, 0w1), use o Word8Array.length)

fun phase "keep" = kept := listOf (30 * megabyte) :: !kept
  | phase "drop" = kept := []
  | phase "small" = repeat (20, fn _ => use (length (listOf (10 * megabyte))))
  | phase "large" = repeat (60, fn n => use (Word8.toInt (Word8Array.sub (Word8Array.array (3 * megabyte, 0w1), n))))
  | phase "young" = repeat (400000, fn _ => use (length (listOf 12000)))
  | phase "frames" = use (frames (70 * megabyte div 16, fn () => 0))
  | phase "switch" = use (frames (70 * megabyte div 16, switch))
  | phase "integer" = use (IntInf.log2 (IntInf.<< (1, Word.fromInt (8 * 60 * megabyte))))
  | phase "share" = MLton.share (!kept)
  | phase "files" = repeat (5000000, fn _ => Finalizable.withValue (chain 1, use))
  | phase "chains" = repeat (80000, fn _ => Finalizable.withValue (chain 24, use))
  | phase "buffers" = repeat (500, fn _ => Finalizable.withValue (buffer (), use o Word8Array.length))
  | phase other = raise Fail other

fun status key =
   let
      val lines = String.tokens (fn c => c = #"\n") (TextIO.inputAll (TextIO.openIn "/proc/self/status"))
      val line = valOf (List.find (String.isPrefix key) lines)
   in Int.toString (valOf (Int.fromString (String.extract (line, size key, NONE))) div 1024)
   end

val () = app phase (CommandLine.arguments ())
val () = print (status "VmHWM:" ^ " " ^ status "VmRSS:" ^ "\n")
val () = (app (use o length) (!kept); Finalizable.withValue (lasting, use))
