(* Stream and datagram sockets, on loopback and in the current directory. *)
fun show (name, text) = print (name ^ ": " ^ text ^ "\n")
fun yes (name, truth) = show (name, Bool.toString truth)
fun failure (name, action) =
   (ignore (action ()); show (name, "no error"))
   handle OS.SysErr (_, SOME error) => show (name, Posix.Error.errorName error)
fun slice text = Word8VectorSlice.slice (Byte.stringToBytes ("<" ^ text ^ ">"), 1, SOME (size text))
fun receive socket = Byte.bytesToString (Socket.recvVec (socket, 100))
fun readable (sockets, timeout) =
   length (#rds (Socket.select {rds = map Socket.sockDesc sockets, wrs = [], exs = [], timeout = timeout}))

val loopback = valOf (NetHostDB.fromString "127.0.0.1")
val host = valOf (NetHostDB.getByName "127.0.0.1")
val () = yes ("numeric host", NetHostDB.addrs host = [loopback] andalso null (NetHostDB.aliases host))
fun bound socket = (Socket.bind (socket, INetSock.toAddr (loopback, 0)); socket)

val listener : Socket.passive INetSock.stream_sock = bound (INetSock.TCP.socket ())
val () = Socket.listen (listener, 1)
val () = yes ("accepts with no client", isSome (Socket.acceptNB listener))
val client : Socket.active INetSock.stream_sock = INetSock.TCP.socket ()
val () = Socket.connect (client, Socket.Ctl.getSockName listener)
val (server, peer) = Socket.accept listener
val () = show ("peer", NetHostDB.toString (#1 (INetSock.fromAddr peer)))
val () = yes ("same port", #2 (INetSock.fromAddr peer) = #2 (INetSock.fromAddr (Socket.Ctl.getSockName client)))
val () = yes ("same address", Socket.sameAddr (peer, Socket.Ctl.getPeerName server))
val () = show ("family", Socket.AF.toString (Socket.familyOfAddr peer))

val () = INetSock.TCP.setNODELAY (client, true)
val () = Socket.Ctl.setLINGER (client, SOME (Time.fromSeconds 3))
val () = yes ("no delay", INetSock.TCP.getNODELAY client)
val () = show ("linger", Time.fmt 0 (valOf (Socket.Ctl.getLINGER client)))

val () = show ("readable at first", Int.toString (readable ([client, server], SOME Time.zeroTime)))
val _ = Socket.sendVec (client, slice "stream")
val () = show ("readable after a send", Int.toString (readable ([client, server], NONE)))
val () = show ("waiting", Int.toString (Socket.Ctl.getNREAD server))
val () = show ("received", receive server)
val () = Socket.shutdown (client, Socket.NO_SENDS)
val () = yes ("end of stream", receive server = "")
val () = failure ("port in use", fn () => Socket.bind (INetSock.TCP.socket (), Socket.Ctl.getSockName listener))

val sender = bound (INetSock.UDP.socket ())
val receiver = bound (INetSock.UDP.socket ())
val () = Socket.sendVecTo (sender, Socket.Ctl.getSockName receiver, slice "datagram")
val buffer = Word8Array.array (12, Byte.charToByte #".")
val (_, origin) = Socket.recvArrFrom (receiver, Word8ArraySlice.slice (buffer, 2, NONE))
val () = show ("received", Byte.unpackString (Word8ArraySlice.full buffer))
val () = yes ("from the sender", Socket.sameAddr (origin, Socket.Ctl.getSockName sender))

val named = UnixSock.DGrm.socket ()
val () = Socket.bind (named, UnixSock.toAddr "socket")
val () = show ("path", UnixSock.fromAddr (Socket.Ctl.getSockName named))
val () = Socket.sendVecTo (UnixSock.DGrm.socket (), UnixSock.toAddr "socket", slice "local")
val () = show ("received", Byte.bytesToString (#1 (Socket.recvVecFrom (named, 100))))
val () = OS.FileSys.remove "socket"
val () = failure ("path too long", fn () =>
   Socket.bind (UnixSock.DGrm.socket (), UnixSock.toAddr (CharVector.tabulate (120, fn _ => #"x"))))

val (near, far) : Socket.active UnixSock.stream_sock * Socket.active UnixSock.stream_sock = UnixSock.Strm.socketPair ()
val () = show ("path of an unnamed socket", "'" ^ UnixSock.fromAddr (Socket.Ctl.getSockName near) ^ "'")
val _ = Socket.sendVec (near, slice "paired")
val () = show ("received", receive far)
