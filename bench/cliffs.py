"""Builds each awkward shape at its full size and at a tenth of it, and prints how processor time and memory grow."""

import argparse
import sys
import tempfile
from pathlib import Path

from bench.measure import Cost, timed
from bench.shapes import SHAPES, Shape
from scripts.cache import CHECKOUT
from scripts.commands import Failure, run

EMITTERS = ["native", "c"]


def build_cost(kiloton: Path, emitter: str, shape: Shape, size: int) -> Cost:
    text, expected = shape(size)
    with tempfile.TemporaryDirectory() as name:
        Path(name, "shape.mir").write_text(text)
        cost, _ = timed([kiloton, "-codegen", emitter, "-j", "1", "shape.mir"], Path(name))
        if (found := run([Path(name, "shape")])) != str(expected):
            raise Failure(f"the program printed {found}, not {expected}")
    return cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", help=f"some of {', '.join(SHAPES)}; by default, all")
    parser.add_argument("--emitter", action="append", choices=EMITTERS)
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size")
    parser.add_argument("--runs", type=int, default=1, choices=range(1, 100), metavar="N", help="the fastest counts")
    parser.add_argument("--build", type=Path, default=CHECKOUT / "build")
    arguments = parser.parse_args()
    if unknown := set(arguments.shapes) - set(SHAPES):
        parser.error(f"no shape is called {unknown.pop()}")
    kiloton = arguments.build.resolve() / "bin/kiloton"
    print("| Shape | Size | Emitter | Seconds | Growth | MB | Growth |\n|---|--:|---|--:|--:|--:|--:|")
    for name in arguments.shapes or SHAPES:
        shape, size = SHAPES[name][0], int(SHAPES[name][1] * arguments.scale)
        for emitter in arguments.emitter or EMITTERS:
            try:
                small, large = (
                    min(build_cost(kiloton, emitter, shape, each) for _ in range(arguments.runs))
                    for each in (size // 10, size)
                )
            except Failure as failure:
                sys.exit(f"cliffs: {name} with -codegen {emitter}: {failure}")
            time = f"{large.cpu:.2f} | {large.cpu / small.cpu:.1f}"
            memory = f"{large.peak_bytes / 1e6:.0f} | {large.peak_bytes / small.peak_bytes:.1f}"
            print(f"| {name} | {size:,} | {emitter} | {time} | {memory} |", flush=True)


if __name__ == "__main__":
    main()
