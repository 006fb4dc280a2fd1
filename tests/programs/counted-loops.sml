(* Loops that are unrolled or vectorised must agree with the same work on lists, at every length and overlap. *)
fun upTo (i, n, f) = if i < n then (f i; upTo (i + 1, n, f)) else ()
fun require (name, holds) = if holds then () else print (name ^ " differs\n")
fun toList a = Array.foldr op:: [] a

functor Lanes (type t
               val name: string
               val fromInt: int -> t
               val mix: t * t -> t
               val same: t * t -> bool) =
struct
   fun agree (what, a, list) = require (name ^ " " ^ what, ListPair.allEq same (toList a, list))
   fun numbers n = List.tabulate (n, fn i => fromInt (37 * i + 5))

   fun check n =
      let
         val source = Vector.fromList (numbers n)
         val a = Array.array (n, fromInt n)
      in
         agree ("fill", a, map (fn _ => fromInt n) (numbers n));
         upTo (0, n, fn i => Array.update (a, i, mix (Vector.sub (source, i), Array.sub (a, i))));
         agree ("map", a, map (fn x => mix (x, fromInt n)) (numbers n));
         upTo (0, n, fn i => Array.update (a, i, Vector.sub (source, n - 1 - i)));
         agree ("reverse", a, rev (numbers n));
         agree ("count", Array.tabulate (n, fromInt), List.tabulate (n, fromInt))
      end

   (* A copy upwards within one array repeats its first elements, and a copy downwards does not. *)
   fun slide (n, by) =
      let
         val (up, down) = (Array.fromList (numbers n), Array.fromList (numbers n))
         fun nth i = fromInt (37 * i + 5)
         fun copy (from, to, a) = upTo (0, n - by, fn i => Array.update (a, i + to, Array.sub (a, i + from)))
      in
         copy (0, by, up);
         copy (by, 0, down);
         agree ("slide up", up, List.tabulate (n, fn i => nth (i mod by)));
         agree ("slide down", down, List.tabulate (n, fn i => nth (if i + by < n then i + by else i)))
      end

   val () = upTo (0, 100, check)
   val () = upTo (1, 40, fn by => slide (99, by))
end

structure B = Lanes (type t = Word8.word val name = "w8" val fromInt = Word8.fromInt val mix = Word8.- val same = op =)
structure H = Lanes (type t = Word16.word val name = "w16" val fromInt = Word16.fromInt val same = op =
                     fun mix (a, b) = Word16.~>> (a * b, 0w3))
structure W = Lanes (type t = Word32.word val name = "w32" val fromInt = Word32.fromInt val same = op =
                     fun mix (a, b) = Word32.xorb (Word32.<< (a, 0w27), b))
structure L = Lanes (type t = Word64.word val name = "w64" val fromInt = Word64.fromInt val same = op =
                     fun mix (a, b) = Word64.>> (b - a, 0w7))
structure F = Lanes (type t = Real32.real val name = "r32" val fromInt = Real32.fromInt val same = Real32.==
                     val mix = Real32./)
structure D = Lanes (type t = real val name = "r64" val fromInt = real val same = Real.==
                     fun mix (a: real, b) = a * 0.1 - b)

val () =
   upTo (0, 100, fn n =>
      let
         val list = List.tabulate (n, fn i => Word32.fromInt i * 0wx9E3779B9)
         fun add (x, sum) = Word32.>> (x, 0w3) + sum + x
      in
         require ("sum", Vector.foldl add 0w7 (Vector.fromList list) = List.foldl add 0w7 list)
      end)

(* A failing check comes after just the trips before it. *)
val () =
   upTo (0, 70, fn n =>
      let
         val a = Array.array (n, 0)
         val last = ref 0
         val top = valOf Int.maxInt
         fun climb i = if i = ~1 then () else (last := i; climb (i + 1))
      in
         (upTo (0, 80, fn i => Array.update (a, i, 1)); print "no Subscript\n") handle Subscript => ();
         require ("partial fill", List.all (fn x => x = 1) (toList a));
         (upTo (~1, n, fn i => Array.update (a, i, 2)); print "no Subscript\n") handle Subscript => ();
         require ("no fill", List.all (fn x => x = 1) (toList a));
         (climb (top - n); print "no Overflow\n") handle Overflow => require ("last trip", !last = top)
      end)

val () = print "done\n"
