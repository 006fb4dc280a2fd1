(* The linker has no such functions, so these work only as inline code. *)
val popCount = _import "__builtin_popcountll" pure: Word64.word -> int;
val leadingZeros = _import "__builtin_clz" pure: Word32.word -> int;
val trailingZeros = _import "__builtin_ctzl" pure: Word64.word -> int;
val swap16 = _import "__builtin_bswap16" pure: Word16.word -> Word16.word;
val swap64 = _import "__builtin_bswap64" pure: Word64.word -> Word64.word;
val prefetch = _import "__builtin_prefetch": int array -> unit;

val n = 0x1230 + length (CommandLine.arguments ())
val () = prefetch (Array.array (n, 0))
val () =
  List.app (fn line => print (line ^ "\n"))
    [Int.toString (popCount (Word64.fromInt (~n))),
     Int.toString (leadingZeros (Word32.fromInt n)),
     Int.toString (trailingZeros (Word64.fromInt n)),
     Word16.toString (swap16 (Word16.fromInt n)),
     Word64.toString (swap64 (Word64.fromInt n))]
