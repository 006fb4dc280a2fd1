"""The programs that are timed: MLton's benchmarks, and the workloads in bench/workloads."""

import shlex
from dataclasses import dataclass, field, replace
from pathlib import Path

from scripts import fast_frontend, mlton
from scripts.cache import CHECKOUT

# The argument of Main.doit that takes MLton's native code about a second, or 1 if that takes longer.
COUNTS = {
    "barnes-hut": 1800, "boyer": 420, "checksum": 230, "count-graphs": 1, "DLXSimulator": 1, "even-odd": 1,
    "fft": 1, "fib": 1, "flat-array": 970, "hamlet": 8, "imp-for": 130, "knuth-bendix": 78, "lexgen": 54, "life": 2,
    "logic": 8, "mandelbrot": 1, "matrix-multiply": 4, "merge": 470, "mlyacc": 75, "model-elimination": 1,
    "mpuz": 4, "nucleic": 130, "output1": 1, "peek": 6, "pidigits": 800, "psdes-random": 1, "ratio-regions": 300,
    "ray": 41, "raytrace": 5, "simple": 26, "smith-normal-form": 5, "string-concat": 23, "tailfib": 16,
    "tailmerge": 470, "tak": 1, "tensor": 1, "tsp": 1, "tyan": 12, "vector32-concat": 3, "vector64-concat": 2,
    "vector-rev": 2, "vliw": 30, "wc-input1": 360, "wc-scanStream": 990, "zebra": 3,
}  # fmt: skip
# Their timed function prints nothing, but Main.testit prints the result of one more round.
SHOWN_BY_TESTIT = {"life", "logic", "mandelbrot", "tsp"}  # That is one round, except for the short one of life.
# LLVM folds these to nothing, so they are left out of the means.
FOLDED = {"imp-for", "tensor"}
# One round takes several seconds, so these run once unless more is asked for.
LONG = {"DLXSimulator", "mandelbrot", "model-elimination", "psdes-random", "tensor"}
# The parts of their output that depend on the clock.
TIMES_PRINTED = {"tensor": r"[\d ]", "model-elimination": r"(?m)^(\[m\(|METIS: User).*\n"}
LARGE = {"DLXSimulator", "hamlet", "lexgen", "mlyacc", "model-elimination", "raytrace", "simple", "vliw"}
# These workloads lean on the collector, and take an argument that multiplies their size.
HEAP = {
    "deep-recursion", "generators", "large-heap", "many-threads", "persistent-map", "random-updates", "string-table",
    "tree-passes", "weaks-and-finalizers",
}  # fmt: skip


@dataclass(frozen=True)
class Program:
    name: str
    text: bytes = field(repr=False)
    groups: tuple[str, ...]
    flags: tuple[str, ...] = ()
    c_files: tuple[Path, ...] = ()
    pico: Path | None = None  # The same program in the example language, which Kiloton then builds in its place.
    main_file: str | None = None  # Where `text` goes, in a program of several files.
    other_files: dict[str, bytes] = field(default_factory=dict, repr=False, hash=False)

    @property
    def file(self) -> str:
        return self.main_file or f"{self.name}.sml"

    @property
    def sources(self) -> dict[str, bytes]:
        return {**self.other_files, self.file: self.text}

    def dump(self) -> list[str]:
        return mlton.dump(self.file, self.sources, self.flags)


def suite_folder() -> Path:
    return mlton.fetch().source / "benchmark/tests"


def data_files() -> list[Path]:
    """A program finds these in DATA."""
    names = ["hamlet-input.sml", "ml.grm", "ml.lex", "ndotprod.s", "ray"]
    return [*(suite_folder() / "DATA" / name for name in names), CHECKOUT / "bench/data/chess.gml"]


def from_suite(name: str, count: int) -> Program:
    main = f"val _ = Main.doit {count}"
    if name in SHOWN_BY_TESTIT:
        main = f"val _ = Main.doit {count - 1}\nval _ = Main.testit TextIO.stdOut"
    text = (suite_folder() / f"{name}.sml").read_bytes() + f"\n{main}\n".encode()
    return Program(name, text, ("suite", "large") if name in LARGE else ("suite",))


def from_workload(source: Path) -> Program:
    flags, c_file = source.with_suffix(".flags"), source.with_suffix(".c")
    words = shlex.split(flags.read_text()) if flags.exists() else []
    memberships = {"workloads": True, "pico": source.with_suffix(".pico").exists(), "heap": source.stem in HEAP}
    groups = tuple(group for group, is_member in memberships.items() if is_member)
    return Program(source.stem, source.read_bytes(), groups, tuple(words), (c_file,) if c_file.exists() else ())


def from_pico(source: Path) -> Program:
    twin = from_workload(source.with_suffix(".sml"))
    return replace(twin, name=f"{twin.name}-pico", groups=("pico",), pico=source)


def mlton_itself() -> Program:
    """Only its builds are timed."""
    sources, main = fast_frontend.compiler_sources(), fast_frontend.COMPILER
    return Program("MLton", sources.pop(main), (), tuple(fast_frontend.FLAGS), main_file=main, other_files=sources)


def every_program() -> list[Program]:
    workloads = sorted((CHECKOUT / "bench/workloads").glob("*.sml"))
    return [
        *(from_suite(name, count) for name, count in COUNTS.items()),
        *(from_workload(file) for file in workloads),
        *(from_pico(file) for file in sorted((CHECKOUT / "bench/workloads").glob("*.pico"))),
    ]
