(* Calls from one C loop leave nothing live, even those that find eden full as they start. *)
val callOften = _import "call_often" reentrant : int -> unit;
val export = _export "ml_step" : (int -> unit) -> unit;

val period = 20000
val seed = ref 0w1
val kept = ref [0]
val live = Array.array (30, 0)

fun step i =
   (seed := !seed * 0w1664525 + 0w1013904223;
    if i mod period <> 0 then kept := List.tabulate (Word.toInt (Word.>> (!seed, 0w28)), fn j => j)
    else (kept := [];
          MLton.GC.collect ();
          Array.update (live, i div period, IntInf.toInt (MLton.GC.Statistics.lastBytesLive ()))))

val () = (export step; callOften (period * Array.length live))
val later = ArraySlice.slice (live, 1, NONE)
val () = print (Bool.toString (ArraySlice.all (fn bytes => bytes = Array.sub (live, 1)) later) ^ "\n")
