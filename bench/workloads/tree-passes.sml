(* A small compiler: renaming, constant folding and flattening over a large expression, each pass making a new tree. *)
datatype exp =
   Const of word
 | Var of int
 | Add of exp * exp
 | Mul of exp * exp
 | Let of int * exp * exp
 | Call of string * exp list

val scale = case CommandLine.arguments () of [n] => valOf (Int.fromString n) | _ => 1

val seed = ref (0w1 : word)
fun below n = (seed := !seed * 0w1664525 + 0w1013904223; Word.toInt (Word.>> (!seed, 0w8)) mod n)

fun generate (size, bound) =
   if size < 3 then (if bound > 0 andalso below 3 > 0 then Var (below bound) else Const (Word.fromInt (below 4)))
   else
      let val left = size div 3 + below (size div 3)
          val right = size - left
      in
         case below 4 of
            0 => Add (generate (left, bound), generate (right, bound))
          | 1 => Mul (generate (left, bound), generate (right, bound))
          | 2 => Let (bound, generate (left, bound), generate (right, bound + 1))
          | _ => Call ("f" ^ Int.toString (below 100), List.tabulate (3, fn _ => generate (size div 3, bound)))
      end

fun lookup (name, env) = #2 (valOf (List.find (fn (bound, _) => bound = name) env))

fun rebuild f (Add (a, b)) = Add (f a, f b)
  | rebuild f (Mul (a, b)) = Mul (f a, f b)
  | rebuild f (Let (name, value, body)) = Let (name, f value, f body)
  | rebuild f (Call (name, args)) = Call (name, map f args)
  | rebuild _ leaf = leaf

val names = ref 0
fun rename env (Var name) = Var (lookup (name, env))
  | rename env (Let (name, value, body)) =
       let val fresh = !names before names := !names + 1
       in Let (fresh, rename env value, rename ((name, fresh) :: env) body)
       end
  | rename env other = rebuild (rename env) other

fun simplify exp =
   case rebuild simplify exp of
      Add (Const a, Const b) => Const (a + b)
    | Mul (Const a, Const b) => Const (a * b)
    | Add (Const 0w0, other) => other
    | Mul (Const 0w1, other) => other
    | other => other

datatype instruction = Push of word | Load of int | Store of int | Apply of string

fun flatten (Const value, code) = Push value :: code
  | flatten (Var name, code) = Load name :: code
  | flatten (Add (a, b), code) = flatten (a, flatten (b, Apply "add" :: code))
  | flatten (Mul (a, b), code) = flatten (a, flatten (b, Apply "mul" :: code))
  | flatten (Let (name, value, body), code) = flatten (value, Store name :: flatten (body, code))
  | flatten (Call (name, args), code) = foldr flatten (Apply name :: code) args

fun digest (instruction, sum) =
   0w31 * sum + (case instruction of
                    Push value => value
                  | Load name => Word.fromInt name
                  | Store name => Word.fromInt (~name)
                  | Apply name => Word.fromInt (size name))

fun compile (0, _) = ()
  | compile (rounds, program) =
       let val next = simplify (rename [] program)
       in print (Word.toString (foldl digest 0w0 (flatten (next, []))) ^ "\n"); compile (rounds - 1, next)
       end

val () = compile (8, generate (1500000 * scale, 0))
