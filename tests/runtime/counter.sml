(* A library with state of its own. NAME is replaced, so that one process can hold several. *)
val items : int list ref = ref []
val add = _export "NAME_add" public: (int -> int) -> unit;
val () = add (fn count =>
   (items := List.tabulate (count, fn i => i) @ !items; MLton.GC.collect (); length (!items)))
val () = print (String.concatWith " " ("NAME opens:" :: CommandLine.arguments ()) ^ "\n")
val () = OS.Process.atExit (fn () => print ("NAME closes with " ^ Int.toString (length (!items)) ^ "\n"))
