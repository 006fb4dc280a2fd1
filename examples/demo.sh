#!/bin/sh
# Compiles and runs the examples with each emitter. The argument is the build folder.
set -eu
build=$1
mkdir -p "$build/examples"

show() {
  echo "\$ $*"
  "$@"
}

emitters=c
[ "$(uname -m)" != x86_64 ] || emitters="native c"

show "$build/bin/pico" examples/tour.pico "$build/examples/tour.mir"
for emitter in $emitters; do
  show "$build/bin/kiloton" -codegen "$emitter" "$build/examples/tour.mir"
  show "$build/examples/tour"
done

if "$build/bin/kiloton" -show path-map > /dev/null; then
  for emitter in $emitters; do
    show "$build/bin/kiloton" -codegen "$emitter" -output "$build/examples/queens" examples/queens.sml
    show "$build/examples/queens"
  done
else
  echo "Without MLton, the Standard ML example is left out." >&2
fi
