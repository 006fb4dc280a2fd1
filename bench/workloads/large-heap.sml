(* A store of trees, 200 MB of them (2 GB with the argument 10), in which one tree after another is replaced. *)
val scale = case CommandLine.arguments () of [n] => valOf (Int.fromString n) | _ => 1
val trees = 1600 * scale

datatype tree = Leaf | Node of tree * word * tree

fun build (0, _) = Leaf
  | build (height, label) = Node (build (height - 1, 0w2 * label), label, build (height - 1, 0w2 * label + 0w1))

fun mirror Leaf = Leaf
  | mirror (Node (left, label, right)) = Node (mirror right, label + 0w1, mirror left)

fun digest (Leaf, sum) = sum
  | digest (Node (left, label, right), sum) = digest (right, 0w31 * digest (left, sum) + label)

val store = Array.tabulate (trees, fn index => build (12, Word.fromInt index))

fun revise (0, _) = ()
  | revise (left, seed : word) =
       let val index = Word.toInt (Word.>> (seed, 0w8)) mod trees
       in
          Array.update (store, index, mirror (mirror (Array.sub (store, index))));
          revise (left - 1, seed * 0w1664525 + 0w1013904223)
       end

val () = (revise (3 * trees, 0w1); print (Word.toString (Array.foldl digest 0w0 store) ^ "\n"))
