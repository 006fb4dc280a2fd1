(* Writes a file of text, then reads it by lines, by characters and whole. *)
structure Main =
struct
   val lines = 50000

   fun write path =
      let
         val out = TextIO.openOut path
         fun loop i =
            if i = lines then TextIO.closeOut out
            else (TextIO.output (out, "record " ^ Int.toString i ^ " of the table"); TextIO.output1 (out, #"\n");
                  loop (i + 1))
      in
         loop 0
      end

   fun fold (path, read, step) =
      let
         val input = TextIO.openIn path
         fun loop total = case read input of SOME item => loop (step (item, total)) | NONE => total
      in
         loop 0 before TextIO.closeIn input
      end

   fun wholeSize path =
      let val input = BinIO.openIn path in Word8Vector.length (BinIO.inputAll input) before BinIO.closeIn input end

   fun round path =
      (write path;
       fold (path, TextIO.inputLine, fn (line, total) => total + size line) = wholeSize path
       andalso fold (path, TextIO.input1, fn (c, total) => if c = #"\n" then total + 1 else total) = lines)

   fun doit n =
      let
         val path = OS.FileSys.tmpName ()
         fun loop n = n = 0 orelse (round path andalso loop (n - 1))
      in
         if loop n before OS.FileSys.remove path then () else raise Fail "the file did not read back"
      end
end

val () = Main.doit 80
