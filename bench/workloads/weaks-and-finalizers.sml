(* A weak cache of documents, of which only a window stays alive, and handles that finalizers close. *)
structure Weak = MLton.Weak
structure Finalizable = MLton.Finalizable

val scale = case CommandLine.arguments () of [n] => valOf (Int.fromString n) | _ => 1
val keys = 500000 * scale
val requests = 3000000 * scale

val cache : string ref Weak.t option array = Array.array (keys, NONE)
val window = Array.array (keys div 8, ref "")

fun fetch key =
   case Option.mapPartial Weak.get (Array.sub (cache, key)) of
      SOME document => document
    | NONE =>
         let val document = ref ("document " ^ Int.toString key)
         in Array.update (cache, key, SOME (Weak.new document)); document
         end

val opened = ref 0
val closed = ref 0
val handles : int Finalizable.t option array = Array.array (keys div 50, NONE)

fun reopen slot =
   let val file = Finalizable.new slot
   in
      opened := !opened + 1;
      Finalizable.addFinalizer (file, fn _ => closed := !closed + 1);
      Option.app Finalizable.touch (Array.sub (handles, slot));
      Array.update (handles, slot, SOME file)
   end

fun serve (request, seed : word, sum) =
   if request = requests then sum
   else
      let
         val key = Word.toInt (Word.>> (seed, 0w3)) mod keys
         val document = fetch key
         val slot = request mod Array.length window
         val evicted = Array.sub (window, slot)
      in
         Array.update (window, slot, document);
         if request mod 10 = 0 then reopen (key mod Array.length handles) else ();
         serve (request + 1, seed * 0w1664525 + 0w1013904223, 0w31 * sum + Word.fromInt (size (!evicted)))
      end

fun settle 0 = ()
  | settle tries = if !closed = !opened then () else (MLton.GC.collect (); settle (tries - 1))

val () = print (Word.toString (serve (0, 0w1, 0w0)) ^ "\n")
val () = (Array.modify (fn _ => NONE) handles; settle 10)
val () = print (Int.toString (!closed) ^ " of " ^ Int.toString (!opened) ^ " handles closed\n")
