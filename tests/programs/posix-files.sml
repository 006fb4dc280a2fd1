(* Files, folders, descriptors and locks, in the current directory. *)
structure FS = Posix.FileSys
structure IO = Posix.IO
fun show (name, text) = print (name ^ ": " ^ text ^ "\n")
fun yes (name, truth) = show (name, Bool.toString truth)
fun failure (name, action) =
   (ignore (action ()); show (name, "no error"))
   handle OS.SysErr (_, SOME error) => show (name, Posix.Error.errorName error)
fun octal mode = SysWord.fmt StringCvt.OCT (FS.S.toWord mode)
fun bytes text = Byte.stringToBytes text
fun read (fd, count) = Byte.bytesToString (IO.readVec (fd, count))

val home = FS.getcwd ()
val _ = FS.umask (FS.S.fromWord 0wx12)
val () = FS.mkdir ("work", FS.S.fromWord 0wx1FF)
val () = FS.chdir "work"
val () = yes ("chdir", FS.getcwd () = home ^ "/work")

val fd = FS.createf ("data", FS.O_RDWR, FS.O.excl, FS.S.fromWord 0wx1B6)
val _ = IO.writeVec (fd, Word8VectorSlice.slice (bytes "..hello..", 2, SOME 5))
val letters = Word8Array.tabulate (8, fn i => Word8.fromInt (97 + i))
val _ = IO.writeArr (fd, Word8ArraySlice.slice (letters, 3, SOME 4))
val () = IO.fsync fd
val _ = IO.lseek (fd, 1, IO.SEEK_SET)
val _ = IO.readArr (fd, Word8ArraySlice.slice (letters, 5, SOME 2))
val () = show ("read into a slice", Byte.unpackString (Word8ArraySlice.full letters))
val () = show ("rest, through a duplicate", read (IO.dup fd, 100))
val () = FS.ftruncate (fd, 5000000000)
val () = show ("size past 32 bits", Position.toString (FS.ST.size (FS.fstat fd)))
val () = FS.ftruncate (fd, 3)
val () = show ("mode under umask", octal (FS.S.intersect [FS.ST.mode (FS.stat "data"), FS.S.fromWord 0wx1FF]))
val () = FS.fchmod (fd, FS.S.irusr)
val () = yes ("executable", FS.access ("data", [FS.A_EXEC]))
val () = FS.utime ("data", SOME {actime = Time.fromSeconds 1000, modtime = Time.fromSeconds 5000000000})
val () = show ("times", String.concatWith " " (map (fn get => Time.fmt 0 (get (FS.stat "data"))) [FS.ST.atime, FS.ST.mtime]))

val () = FS.link {old = "data", new = "hard"}
val () = FS.symlink {old = "hard", new = "soft"}
val () = FS.mkfifo ("queue", FS.S.irwxu)
val () = FS.rename {old = "queue", new = "fifo"}
val () = show ("links", Int.toString (FS.ST.nlink (FS.stat "soft")) ^ " " ^ FS.readlink "soft")
val () = yes ("same file", FS.ST.ino (FS.stat "soft") = FS.ST.ino (FS.fstat fd))
fun kind path =
   concat (List.mapPartial (fn (test, name) => if test (FS.lstat path) then SOME name else NONE)
      [(FS.ST.isReg, "file"), (FS.ST.isDir, "folder"), (FS.ST.isLink, "link"), (FS.ST.isFIFO, "fifo"),
       (FS.ST.isChr, "character"), (FS.ST.isBlk, "block"), (FS.ST.isSock, "socket")])
val () = show ("kinds", String.concatWith " " (map kind ["data", ".", "soft", "fifo", "/dev/null"]))

val folder = FS.opendir "."
fun entries () = case FS.readdir folder of NONE => [] | SOME name => name :: entries ()
val names = entries ()
val () = FS.rewinddir folder
val () = yes ("listing", length names = 4 andalso entries () = names)
val () = FS.closedir folder

val () = failure ("exclusive create", fn () => FS.createf ("data", FS.O_RDWR, FS.O.excl, FS.S.irwxu))
val () = failure ("missing file", fn () => FS.stat "missing")
val () = failure ("full folder", fn () => FS.rmdir "../work")

(* A lock is only visible from another process. *)
fun lock (kind, start, len) = IO.FLock.flock {ltype = kind, whence = IO.SEEK_SET, start = start, len = len, pid = NONE}
val _ = IO.setlk (fd, lock (IO.F_WRLCK, 10, 20))
val () =
   case Posix.Process.fork () of
      SOME child => ignore (Posix.Process.waitpid (Posix.Process.W_CHILD child, []))
    | NONE =>
         let
            val held = IO.getlk (fd, lock (IO.F_RDLCK, 0, 0))
         in
            show ("lock", Position.toString (IO.FLock.start held) ^ "+" ^ Position.toString (IO.FLock.len held));
            yes ("held by parent", IO.FLock.pid held = SOME (Posix.ProcEnv.getppid ()));
            Posix.Process.exit 0w0
         end

val {infd, outfd} = IO.pipe ()
fun readable () =
   length (OS.IO.poll ([OS.IO.pollIn (valOf (OS.IO.pollDesc (FS.fdToIOD infd)))], SOME Time.zeroTime)) = 1
val () = IO.setfl (infd, IO.O.nonblock)
val () = yes ("empty pipe is readable", readable ())
val () = failure ("empty pipe", fn () => read (infd, 1))
val _ = IO.writeVec (outfd, Word8VectorSlice.full (bytes "piped"))
val () = yes ("full pipe is readable", readable ())
val () = show ("pipe", read (infd, 9))
val () = yes ("pipe is a terminal", Posix.ProcEnv.isatty infd)
val () = failure ("terminal settings", fn () => Posix.TTY.TC.getattr infd)
val () = IO.close infd
val () = failure ("closed", fn () => IO.close infd)

structure TTY = Posix.TTY
val terminal = FS.openf ("/dev/ptmx", FS.O_RDWR, FS.O.noctty)
val {iflag, oflag, cflag, cc, ispeed, ospeed, ...} = TTY.fieldsOf (TTY.TC.getattr terminal)
val () = TTY.TC.setattr (terminal, TTY.TC.sanow, TTY.termios
   {iflag = iflag, oflag = oflag, cflag = cflag, lflag = TTY.L.isig, cc = TTY.V.update (cc, [(TTY.V.intr, #"!")]),
    ispeed = ispeed, ospeed = ospeed})
val changed = TTY.TC.getattr terminal
val () = yes ("new terminal", Posix.ProcEnv.isatty terminal andalso #lflag (TTY.fieldsOf changed) = TTY.L.isig)
val () = show ("its interrupt key", str (TTY.V.sub (TTY.getcc changed, TTY.V.intr)))
val () = yes ("its speed", TTY.CF.getospeed changed = ospeed)

val () = app FS.unlink names
val () = FS.chdir home
val () = FS.rmdir "work"
