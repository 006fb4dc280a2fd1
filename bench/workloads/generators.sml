(* Generators made of continuations: the leaves of two differently shaped trees are compared one by one. *)
open MLton.Cont

val scale = case CommandLine.arguments () of [n] => valOf (Int.fromString n) | _ => 1

fun generator (produce : ('a -> unit) -> unit) : unit -> 'a option =
   let
      val consumer = ref NONE
      val producer = ref NONE
      fun deliver item = throw (valOf (!consumer), item)
      fun emit item = callcc (fn rest => (producer := SOME rest; deliver (SOME item)))
   in
      fn () =>
         callcc (fn caller =>
                 (consumer := SOME caller;
                  case !producer of
                     NONE => (produce emit; deliver NONE)
                   | SOME rest => throw (rest, ())))
   end

datatype tree = Leaf of int | Fork of tree * tree

fun build (first, 1, _) = Leaf first
  | build (first, count, lean) =
       let val left = Int.max (1, count div lean)
       in Fork (build (first, left, lean), build (first + left, count - left, lean))
       end

fun leaves tree =
   generator (fn emit =>
              let fun walk (Leaf value) = emit value
                    | walk (Fork (left, right)) = (walk left; walk right)
              in walk tree
              end)

fun agreeing (a, b, count) =
   case (a (), b ()) of
      (SOME x, SOME y) => if x = y then agreeing (a, b, count + 1) else count
    | _ => count

val size = 100000 * scale
val balanced = build (0, size, 2)

val () = app (fn lean => print (Int.toString (agreeing (leaves balanced, leaves (build (0, size, lean)), 0)) ^ "\n"))
             [3, 4, 6, 9]
