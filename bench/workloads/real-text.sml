(* Reals printed in each format, rounded, and read back. *)
structure Main =
struct
   fun readsBack (format, x, tolerance) =
      Real.abs (valOf (Real.fromString (Real.fmt format x)) - x) <= tolerance

   fun check i =
      let
         val x = Math.sin (real i) * Math.pow (10.0, real (i mod 12 - 4))
      in
         readsBack (StringCvt.EXACT, x, 0.0)
         andalso readsBack (StringCvt.GEN NONE, x, Real.abs x * 1E~11)
         andalso readsBack (StringCvt.SCI (SOME 6), x, Real.abs x * 1E~6)
         andalso readsBack (StringCvt.FIX (SOME 2), x, 0.0051)
         andalso Real.floor x <= Real.round x andalso Real.round x <= Real.ceil x
      end

   fun round i = i = 0 orelse (check i andalso round (i - 1))

   fun doit n = if n = 0 then () else if round 10000 then doit (n - 1) else raise Fail "a real did not read back"
end

val () = Main.doit 25
