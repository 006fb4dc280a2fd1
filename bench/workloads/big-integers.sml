(* IntInf at the sizes programs meet: just past a word, a few hundred bits, and thousands of digits. *)
structure Main =
struct
   fun repeat (0, _, state) = state
     | repeat (count, step, state) = repeat (count - 1, step, step state)

   fun power (_, 0 : IntInf.int, _) = 1 : IntInf.int
     | power (base, exponent, modulus) =
          let
             val rest = power (base * base mod modulus, IntInf.~>> (exponent, 0w1), modulus)
          in
             if IntInf.andb (exponent, 1) = 1 then base * rest mod modulus else rest
          end

   (* A 64-bit congruential generator, run step by step and then by its closed form. *)
   fun generator () =
      let
         val (multiplier, modulus) = (6364136223846793005, IntInf.<< (1, 0w64) - 59)
      in
         repeat (100000, fn x => x * multiplier mod modulus, 1) = power (multiplier, 100000, modulus)
      end

   fun fermat () =
      let
         val prime = IntInf.<< (1, 0w255) - 19
      in
         List.all (fn base => power (base, prime - 1, prime) = 1) (List.tabulate (100, fn i => IntInf.fromInt (i + 2)))
      end

   (* The sum of 1 / (k (k + 1)) from a large k on, in lowest terms. *)
   fun fractions () =
      let
         val first = IntInf.<< (1, 0w40)
         fun add (k, top, bottom) =
            let
               val (top, bottom) = (top * k * (k + 1) + bottom, bottom * k * (k + 1))
               val common = MLton.IntInf.gcd (top, bottom)
            in
               (k + 1, IntInf.quot (top, common), IntInf.quot (bottom, common))
            end
         val (last, top, bottom) = repeat (10000, add, (first, 0, 1))
      in
         top * first * last = (last - first) * bottom
      end

   fun fibonacci () = size (IntInf.toString (#1 (repeat (20000, fn (a, b) => (b, a + b), (0, 1))))) = 4180

   fun doit n =
      if n = 0 then ()
      else if generator () andalso fermat () andalso fractions () andalso fibonacci () then doit (n - 1)
      else raise Fail "wrong result"
end

val () = Main.doit 60
