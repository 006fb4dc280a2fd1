(* What the cases of standard_ml.py are made of. Lists, strings, trees and big integers are kept small. *)
type i8 = Int8.int and i16 = Int16.int and i64 = Int64.int and big = IntInf.int
type w8 = Word8.word and w16 = Word16.word and w64 = Word64.word and r32 = Real32.real
type ints = int list and cell = int ref and row = int array and func = int -> int
datatype tree = Leaf | Node of tree * int * tree
datatype shape = Dot | Small of w8 | Round of real | Mixed of i16 * string * w64
exception Thrown of int * ints

(* Hides a value from the front end's constant folder. *)
val one = 1 + length (CommandLine.arguments ())
fun opaque x = Array.sub (Array.array (one, x), one - 1)

fun few n = n mod 13
fun trim (xs : ints) = if length xs > 12 then List.take (xs, 12) else xs
fun clip s = if size s > 20 then String.substring (s, 3, 17) else s
fun bounded (n : big) = IntInf.rem (n, 0x1000000000000000000000000000000000000000000000001)
fun insert (n, Leaf) = Node (Leaf, n, Leaf)
  | insert (n, Node (l, m, r)) = if n < m then Node (insert (n, l), m, r) else Node (l, m, insert (n, r))
fun weight Leaf = 0
  | weight (Node (l, _, r)) = weight l + 1 + weight r
fun prune (tree as Node (l, _, _)) = if weight tree > 20 then prune l else tree
  | prune Leaf = Leaf

val show_i8 = Int8.toString and show_i16 = Int16.toString and show_int = Int.toString
val show_i64 = Int64.toString and show_big = IntInf.toString
val show_w8 = Word8.toString and show_w16 = Word16.toString and show_word = Word.toString
val show_w64 = Word64.toString and show_bool = Bool.toString and show_string = String.toString
fun show_real x = if Real.isNan x then "nan" else show_w64 (MLton.Real64.castToWord x)
val show_r32 = show_real o Real32.toLarge
val show_ints = String.concatWith "," o map show_int
fun show_cell cell = show_int (!cell)
fun show_row row = show_ints (Array.foldr op:: [] row)
fun show_func (f : func) = show_int (f 7)
fun show_tree Leaf = "."
  | show_tree (Node (l, n, r)) = concat ["(", show_tree l, show_int n, show_tree r, ")"]
fun show_shape Dot = "dot"
  | show_shape (Small w) = show_w8 w
  | show_shape (Round x) = show_real x
  | show_shape (Mixed (i, s, w)) = concat [show_i16 i, show_string s, show_w64 w]

val shared = ref 0
val kept : ints ref = ref []
val notes = ref 0w0
fun note text = notes := CharVector.foldl (fn (c, hash) => hash * 0w31 + Word.fromInt (ord c)) (!notes) text

val cases : (string * (unit -> string) list) list ref = ref []
fun add each = cases := each :: !cases
fun check f =
  (shared := 5; kept := [9, 2]; notes := 0w0;
   print (concat [f () handle e => exnName e, " ", show_cell shared, " ", show_ints (!kept), " ", show_word (!notes), "\n"]))
fun run () = app (fn (seed, checks) => (print ("case " ^ seed ^ "\n"); app check checks)) (rev (!cases))

