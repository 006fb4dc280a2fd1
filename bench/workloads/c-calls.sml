(* Short calls into the C library, with words, reals and arrays as arguments. *)
structure Main =
struct
   val toUpper = _import "toupper": Int32.int -> Int32.int;
   val larger = _import "fmax": real * real -> real;
   val compare = _import "wmemcmp": WideString.string * WideString.string * Word64.word -> Int32.int;

   val words : WideString.string vector = Vector.fromList ["alpha", "gamma", "delta", "omega"]

   fun round () =
      let
         fun loop (1040000, letters, peak, ordered) =
                letters = 40000 * 2015 andalso Real.== (peak, 25.0) andalso ordered = 520000
           | loop (i, letters, peak, ordered) =
                let
                   val order = compare (Vector.sub (words, i mod 4), Vector.sub (words, (i + 1) mod 4), 0w5)
                in
                   loop (i + 1, letters + toUpper (97 + i mod 26), larger (peak, real (i mod 26)),
                         if order < 0 then ordered + 1 else ordered)
                end
      in
         loop (0, 0, 0.0, 0)
      end

   fun doit n = if n = 0 then () else if round () then doit (n - 1) else raise Fail "wrong result"
end

val () = Main.doit 50
