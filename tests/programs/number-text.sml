(* Big integers and reals through the Basis: arithmetic that must cancel, and text that must read back. *)
fun show (name, text) = print (name ^ ": " ^ text ^ "\n")
fun factorial (n : IntInf.int) = if n = 0 then 1 else n * factorial (n - 1)
val big = factorial 40
val () = app (fn radix => show ("40!", IntInf.fmt radix (~big))) [StringCvt.OCT, StringCvt.DEC, StringCvt.HEX]
val () = show ("div and mod", IntInf.toString (~big div (factorial 25 + 1)) ^ " " ^ IntInf.toString (~big mod 1000000007))
val () = show ("bits", IntInf.toString (IntInf.~>> (IntInf.xorb (IntInf.notb big, IntInf.<< (5, 0w170)), 0w150)))
val () = show ("gcd", IntInf.toString (MLton.IntInf.gcd (big, IntInf.pow (6, 90))))

(* Results larger than any nursery. *)
val huge = IntInf.<< (1, 0w200000000) - 1
val () = show ("huge", IntInf.toString (IntInf.~>> (huge * 3 + 3, 0w200000000)))
val digits = IntInf.toString (IntInf.pow (7, 20000))
val () = show ("long text", Bool.toString (IntInf.fromString digits = SOME (IntInf.pow (7, 20000))))

val samples = [0.1, 2.5, ~1234.5678, 1E23, 5E~324, Real.maxFinite]
fun each format = String.concatWith " " (map (Real.fmt format) samples)
val () = show ("general", each (StringCvt.GEN NONE))
val () = show ("scientific", each (StringCvt.SCI (SOME 20)))
val () = show ("exact", each StringCvt.EXACT)
val () = show ("fixed", String.concatWith " " (map (Real.fmt (StringCvt.FIX (SOME 0))) [0.4, 0.5, 1.5, 2.5, 1E23]))
val () = show ("single", Real32.fmt StringCvt.EXACT 0.1 ^ " " ^ Real32.fmt (StringCvt.GEN (SOME 12)) 0.1)
val () = show ("reads back", Bool.toString (List.all
   (fn x => Real.== (x, valOf (Real.fromString (Real.fmt StringCvt.EXACT x)))) samples))
