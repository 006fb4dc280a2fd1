(* Counts words in a chained hash table that doubles as it fills, and now and then drops the rare ones. *)
val scale = case CommandLine.arguments () of [n] => valOf (Int.fromString n) | _ => 1
val vocabulary = 1000000 * scale

type entry = {word : string, hash : word, count : int ref}
val buckets : entry list array ref = ref (Array.array (16, []))
val population = ref 0

fun hashOf word = CharVector.foldl (fn (c, h) => Word.xorb (h, Word.fromInt (ord c)) * 0w16777619) 0wx811C9DC5 word
fun indexIn (table, hash) = Word.toInt (Word.andb (hash, Word.fromInt (Array.length table - 1)))

fun link table (entry : entry) =
   let val index = indexIn (table, #hash entry)
   in Array.update (table, index, entry :: Array.sub (table, index))
   end

fun double () =
   let val larger = Array.array (2 * Array.length (!buckets), [])
   in Array.app (app (link larger)) (!buckets); buckets := larger
   end

fun note word =
   let
      val hash = hashOf word
      fun matches (entry : entry) = #hash entry = hash andalso #word entry = word
   in
      case List.find matches (Array.sub (!buckets, indexIn (!buckets, hash))) of
         SOME {count, ...} => count := !count + 1
       | NONE =>
            (link (!buckets) {word = word, hash = hash, count = ref 1};
             population := !population + 1;
             if !population > Array.length (!buckets) then double () else ())
   end

fun dropRare () =
   (Array.modify (List.filter (fn {count, ...} => !count > 1)) (!buckets);
    population := Array.foldl (fn (entries, n) => n + length entries) 0 (!buckets))

fun read (0, seed) = seed
  | read (left, seed : word) =
       (note ("word-" ^ Int.toString (Word.toInt (Word.>> (seed, 0w3)) mod vocabulary));
        read (left - 1, seed * 0w1664525 + 0w1013904223))

fun pass (_, seed) = read (vocabulary, seed) before (dropRare (); print (Int.toString (!population) ^ "\n"))

val _ = foldl pass 0w1 [1, 2]
