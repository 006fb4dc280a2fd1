(* C may call back from an import that is not marked reentrant, as it does in MLton's own library test. *)
val callBack = _import "call_back" : int -> int;
val export = _export "ml_sum" : (int -> int) -> unit;
fun upTo n = List.tabulate (n, fn i => i + 1)
val sum = foldl op+ 0
val () = export (fn n => let val xs = upTo n in MLton.GC.collect (); sum xs end)

val held = upTo (100 + length (CommandLine.arguments ()))
val results = map callBack [10, 1000, 50000]
val () = print (String.concatWith " " (map Int.toString (sum held :: results)) ^ "\n")
