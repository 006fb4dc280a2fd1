(* Descriptors from 1,024 up do not fit the C library's fd_set. *)
val {hard, ...} = MLton.Rlimit.get MLton.Rlimit.numFiles
val () = MLton.Rlimit.set (MLton.Rlimit.numFiles, {hard = hard, soft = hard})
val pairs : (Socket.active UnixSock.stream_sock * Socket.active UnixSock.stream_sock) list =
   List.tabulate (600, fn _ => UnixSock.Strm.socketPair ())
val (near, far) = List.last pairs
val _ = Socket.sendVec (near, Word8VectorSlice.full (Byte.stringToBytes "x"))
val all = map (Socket.sockDesc o #2) pairs
val {rds, wrs, exs} = Socket.select {rds = all, wrs = all, exs = all, timeout = NONE}
val () = print (String.concatWith " " (map (Int.toString o length) [rds, wrs, exs]) ^ "\n")
val () = print (Bool.toString (Socket.sameDesc (hd rds, Socket.sockDesc far)) ^ "\n")
