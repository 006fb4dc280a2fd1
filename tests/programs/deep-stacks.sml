(* Values, exceptions and continuations must pass unharmed through frames that a collection or a switch has moved. *)
structure Cont = MLton.Cont

fun show (name, text) = print (name ^ ": " ^ text ^ "\n")
val depth = 60000

(* Several results of both register classes, returned through every frame. *)
fun results 0 = (0, 0.0, 0w0 : Word64.word, [], 0.5, "", 1, 2, 3, 4, 5, 6, 7, 8)
  | results n =
       let
          val label = Int.toString n
          val (count, sum, bits, labels, half, _, a, b, c, d, e, f, g, h) = results (n - 1)
       in
          (count + 1, sum + real n, bits * 0w31 + Word64.fromInt (size label), label :: labels, half * 1.0001, label,
           h, a, b, c, d, e, f, g)
       end

val (count, sum, bits, labels, half, last, a, b, c, d, e, f, g, h) = results (depth + 3)
val () = show ("results", String.concatWith " " ([Real.toString sum, Word64.toString bits, Real.toString half, last]
                                                 @ map Int.toString [count, length labels, a, b, c, d, e, f, g, h]))

(* A raise that passes thousands of frames between one handler and the next. *)
exception Unwind of string list
fun unwind 0 = raise Unwind []
  | unwind n =
       let val label = Int.toString n
       in
          if n mod 15000 = 0 then unwind (n - 1) handle Unwind seen => raise Unwind (label :: seen)
          else size label + unwind (n - 1)
       end

val () = ignore (unwind depth) handle Unwind seen => show ("raise", String.concatWith " " seen)

(* One deep continuation, returned through three times and then raised through. *)
val bottom : int Cont.t option ref = ref NONE
fun descend 0 = (case Cont.callcc (fn k => (bottom := SOME k; 0)) of 3 => raise Fail "deep" | seed => [seed])
  | descend n = let val cell = ref n in case descend (n - 1) of rest => (cell := !cell + 1; !cell :: rest) end

val visits = ref 0
val () =
   (show ("continuation", Word.toString (foldl (fn (n, sum) => sum * 0w3 + Word.fromInt n) 0w0 (descend depth)));
    MLton.GC.collect ();
    visits := !visits + 1;
    Cont.throw (valOf (!bottom), !visits))
   handle Fail message => show ("continuation", message)

(* A stack that rises and falls, collecting at every turn. *)
fun wave (n, height) =
   if n = height then (MLton.GC.collect (); 0)
   else
      let
         val mine = List.tabulate (3, fn i => n + i)
         val inner = wave (n + 1, height)
         val again = if n > 0 andalso n mod 2500 = 0 then wave (1, 700) else 0
      in
         (inner + again + foldl op+ 0 mine) mod 1000003
      end

val () = show ("wave", Int.toString (wave (0, 20000)))
