(* Each way to reach C, with a C file that uses MLton's names for headers and types. *)
fun show (name, text) = print (name ^ ": " ^ text ^ "\n")

val weigh = _import "weigh" private:
   Int8.int * Real32.real * Int16.int * real * Int32.int * Real32.real * Int64.int * real * Word8.word * Real32.real
   * Word16.word * real * Word32.word * Real32.real * Word64.word * real * Int8.int * Real32.real * Int16.int * real
   -> real;
val () = show ("twenty arguments", Real.toString (weigh
   (~1, 2.5, ~3, 4.5, ~5, 6.5, ~7, 8.5, 0w209, 10.5, 0w40011, 12.5, 0w13, 14.5, 0w15, 16.5, ~17, 18.5, ~19, 20.5)))

val reverse = _import "reverse" private: Int16.int array * Word64.word ref -> unit;
val numbers = Array.fromList [1, ~2, 3, ~4, 5 : Int16.int]
val count = ref 0w0
val () = reverse (numbers, count)
val () = show ("array", String.concatWith " " (Array.foldr (fn (n, rest) => Int16.toString n :: rest) [] numbers))
val () = show ("its length", Word64.toString (!count))

val isNegative = _import "is_negative" pure private: Real32.real -> bool;
val () = show ("booleans", String.concatWith " " (map (Bool.toString o isNegative) [~1.0, 1.0]))

val choose = _import "choose" private: bool -> MLton.Pointer.t;
val call = _import * : MLton.Pointer.t -> real -> real;
val () = show ("indirect", String.concatWith " " (map (fn up => Real.toString (call (choose up) 2.5)) [true, false]))
val () = show ("address in a shared library", Real.toString (call (_address "cbrt" external: MLton.Pointer.t;) 27.0))

val snprintf = _import "snprintf" external: char array * Word64.word * string * real * Int32.int * string -> Int32.int;
val text = Array.array (40, #" ")
val length = snprintf (text, 0w40, "%.2f %d %s\000", 1.5, ~2, "three\000")
val () = show ("variadic", CharVector.tabulate (Int32.toInt length, fn i => Array.sub (text, i)))

val (getFromC, setFromC) = _symbol "from_c" private: (unit -> Int32.int) * (Int32.int -> unit);
val () = setFromC (getFromC () + 1)
val () = show ("C variable", Int32.toString (MLton.Pointer.getInt32 (_address "from_c" private: MLton.Pointer.t;, 0)))
val (getFromML, setFromML) = _symbol "from_ml" alloc private: (unit -> real) * (real -> unit);
val () = setFromML (getFromML () + 0.25)
val () = show ("ML variable", Real.toString ((_import "read_from_ml" private: unit -> real;) ()))

val failWith = _import "fail_with" private: Int32.int -> unit;
val getErrno = _import "Posix_Error_getErrno" private: unit -> Int32.int;
val () = (failWith 33; MLton.GC.collect (); show ("errno after a collection", Int32.toString (getErrno ())))

val useStack = _import "use_stack" private: Int32.int -> Int32.int;
val () = MLton.Thread.switch (fn main =>
   MLton.Thread.prepare (MLton.Thread.new (fn () =>
      (show ("deep C from a new thread", Int32.toString (useStack 1000));
       MLton.Thread.switch (fn _ => MLton.Thread.prepare (main, ())))), ()))
