% A scene for the raytrace benchmark, whose own is not in Debian's copy of MLton: pieces on a chequered floor.

{ /gloss /colour { /v /u /face colour 0.8 gloss 12.0 } } /paint
0.9 0.8 0.6 point 0.3 paint apply /ivory
0.3 0.1 0.1 point 0.6 paint apply /ebony

{ /v /u /face
  u floor v floor addi 2 modi 0 eqi { 0.9 0.9 0.9 point } { 0.1 0.2 0.3 point } if
  0.7 0.3 4.0
} plane /ground

{ /surface
  surface cylinder 0.4 0.1 0.4 scale
  surface cone 180.0 rotatex 0.3 0.8 0.3 scale 0.0 0.9 0.0 translate union
  surface sphere 0.18 uscale 0.0 0.85 0.0 translate union
} /pawn

{ /surface
  surface cylinder 0.33 1.2 0.33 scale
  surface cube -0.5 0.0 -0.5 translate 1.0 0.3 0.16 scale 0.0 1.0 0.0 translate difference
  surface cube -0.5 0.0 -0.5 translate 0.16 0.3 1.0 scale 0.0 1.0 0.0 translate difference
} /rook

{ /piece
  piece piece 1.0 0.0 0.0 translate union /two
  two two 2.0 0.0 0.0 translate union /four
  four four 4.0 0.0 0.0 translate union
} /rank

{ /surface
  surface rook apply rank apply
  surface pawn apply rank apply 0.0 0.0 1.0 translate union
  -3.5 0.0 -3.5 translate
} /side

ground ivory side apply union ebony side apply 180.0 rotatey union
25.0 rotatey -30.0 rotatex 0.0 0.0 9.0 translate /scene

0.3 0.3 0.3 point
[ 1.0 -1.0 1.0 point 0.6 0.6 0.6 point light
  -4.0 5.0 3.0 point 0.8 0.7 0.6 point pointlight ]
scene 3 60.0 400 300 "chess.ppm" render
