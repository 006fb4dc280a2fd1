(* The C library's qsort, with a comparison written in ML. The data is in C's memory, as ML objects may move. *)
structure Main =
struct
   structure Pointer = MLton.Pointer

   val malloc = _import "malloc": Word64.word -> Pointer.t;
   val free = _import "free": Pointer.t -> unit;
   val qsort = _import "qsort" reentrant: Pointer.t * Word64.word * Word64.word * Pointer.t -> unit;
   val exportCompare = _export "compare_numbers" private: (Pointer.t * Pointer.t -> Int32.int) -> unit;
   val compare = _address "compare_numbers" private: Pointer.t;

   val () = exportCompare (fn (left, right) => Pointer.getInt32 (left, 0) - Pointer.getInt32 (right, 0))

   fun round () =
      let
         val count = 10007
         val numbers = malloc (Word64.fromInt (4 * count))
         val indices = List.tabulate (count, fn i => i)
      in
         List.app (fn i => Pointer.setInt32 (numbers, i, i * 7919 mod count)) indices;
         qsort (numbers, Word64.fromInt count, 0w4, compare);
         List.all (fn i => Pointer.getInt32 (numbers, i) = i) indices before free numbers
      end

   fun doit n = if n = 0 then () else if round () then doit (n - 1) else raise Fail "not sorted"
end

val () = Main.doit 140
