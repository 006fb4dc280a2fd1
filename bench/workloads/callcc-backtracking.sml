(* Eight queens by backtracking: each choice is a continuation that is resumed once for each alternative. *)
structure Main =
struct
   structure Cont = MLton.Cont

   val choices : (unit -> unit) list ref = ref []
   fun backtrack () =
      case !choices of
         resume :: rest => (choices := rest; resume ())
       | [] => raise Fail "nothing left to try"
   fun choose count =
      Cont.callcc (fn return =>
         let
            fun from i () =
               (if i + 1 < count then choices := from (i + 1) :: !choices else (); Cont.throw (return, i))
         in
            from 0 (); 0
         end)

   fun safe (_, _, []) = true
     | safe (column, distance, other :: rest) =
          column <> other andalso abs (column - other) <> distance andalso safe (column, distance + 1, rest)
   fun place (_, 0) = []
     | place (size, rows) =
          let
             val above = place (size, rows - 1)
             val column = choose size
          in
             if safe (column, 1, above) then () else backtrack ();
             column :: above
          end

   fun solutions size =
      let
         val found = ref 0
      in
         if choose 2 = 0 then (ignore (place (size, size)); found := !found + 1; backtrack ()) else ();
         !found
      end

   fun doit n = if n = 0 then () else if solutions 8 = 92 then doit (n - 1) else raise Fail "wrong count"
end

val () = Main.doit 600
