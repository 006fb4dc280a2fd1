"""Compiles and runs random programs, and shrinks any that misbehaves. docs/testing.md has the details."""

import argparse
import os
import platform
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from scripts.cache import CHECKOUT
from scripts.commands import Failure
from tests.fuzz import conventions, machine_ir, standard_ml
from tests.fuzz.choices import Generator
from tests.fuzz.compare import VARIANTS, Difference, difference, shrink, variants
from tests.harness import Setting


@dataclass(frozen=True)
class Source:
    generate: Generator
    batch_size: int
    count: int


SOURCES = {
    "mir": Source(machine_ir.generate, 100, 100_000),
    "sml": Source(standard_ml.generate, 200, 10_000),
    "ffi": Source(conventions.generate, 200, 2_000),
}


def try_seeds(setting: Setting, name: str, seeds: range, chosen: list[str], omitted: frozenset[int] = frozenset()):
    """Gives the first difference, if there is one, and the parts of the batch."""
    with tempfile.TemporaryDirectory(prefix="kiloton-fuzz-") as folder:
        batch = SOURCES[name].generate(setting, seeds, omitted, Path(folder))
        found = (difference(setting, batch, variant, Path(folder)) for variant in chosen)
        return next(filter(None, found), None), batch.parts


def narrow(setting: Setting, name: str, seeds: range, found: Difference) -> range:
    """Tries the case that seemed to go wrong alone, then halves. A fault may need several cases to show."""
    guesses = [] if found.seed is None else [range(found.seed, found.seed + 1)]
    while len(seeds) > 1:
        half = len(seeds) // 2
        failing = (each for each in [*guesses, seeds[:half], seeds[half:]] if try_seeds(setting, name, each, [found.variant])[0])
        if (fewer := next(failing, None)) is None:
            break
        seeds, guesses = fewer, []
    return seeds


def save_small_case(setting: Setting, name: str, seeds: range, found: Difference) -> Path:
    seeds = narrow(setting, name, seeds, found)

    def attempt(omitted: frozenset[int]):
        again, parts = try_seeds(setting, name, seeds, [found.variant], omitted)
        return parts if again else None

    omitted = shrink(attempt(frozenset()) or [], attempt) if len(seeds) == 1 else frozenset()
    folder = setting.build / "fuzz" / f"{name}-{seeds.start}-{found.variant}"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    last = difference(setting, SOURCES[name].generate(setting, seeds, omitted, folder), found.variant, folder)
    (folder / "report.txt").write_text((last or found).message)
    return folder


def variants_for(number: int, available: list[str], c_share: int) -> list[str]:
    """A C compiler takes far longer than we do, so the C variants take turns, on one batch in `c_share`."""
    native, c = ([each for each in available if VARIANTS[each][0] == emitter] for emitter in ("native", "c"))
    if not native:
        return [c[number % len(c)]]
    return native + ([c[number // c_share % len(c)]] if c and number % c_share == 0 else [])


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="*", help=f"some of {', '.join(SOURCES)}; by default, all")
    parser.add_argument("--seed", type=int, default=0, help="that of the first case")
    parser.add_argument("--count", type=int, help="how many cases of each source")
    parser.add_argument("--variant", action="append", choices=VARIANTS, help="build in just these ways")
    parser.add_argument("--c-share", type=int, default=1, metavar="N", help="build only one batch in N through C")
    parser.add_argument("--time-limit", type=float, default=60, help="seconds before a program counts as hung")
    parser.add_argument("--build", type=Path, default=CHECKOUT / "build")
    parser.add_argument("-j", "--jobs", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    if unknown := set(arguments.sources) - set(SOURCES):
        parser.error(f"no source is called {unknown.pop()}")
    return arguments


def fuzz(setting: Setting, name: str, arguments: argparse.Namespace) -> None:
    size = SOURCES[name].batch_size
    seeds = range(arguments.seed, arguments.seed + (arguments.count or SOURCES[name].count))
    batches = [seeds[start : start + size] for start in range(0, len(seeds), size)]
    chosen = [variants_for(n, arguments.variant or variants(setting), arguments.c_share) for n in range(len(batches))]
    pool = ThreadPoolExecutor(arguments.jobs)
    reported = time.monotonic()
    try:
        for batch, (found, _) in zip(batches, pool.map(lambda *job: try_seeds(setting, name, *job), batches, chosen)):
            if found:
                pool.shutdown(cancel_futures=True)
                print(f"{name}: {found.variant} fails on seeds {batch[0]} to {batch[-1]}\n{found.message}", flush=True)
                raise Failure(f"a smaller case is in {save_small_case(setting, name, batch, found)}")
            if time.monotonic() - reported > 30:
                reported = time.monotonic()
                print(f"{name}: {batch.stop - seeds.start} of {len(seeds)} done", flush=True)
    finally:
        pool.shutdown(cancel_futures=True)
    counts = {each: sum(len(batch) for batch, ways in zip(batches, chosen) if each in ways) for each in VARIANTS}
    print(f"{name}: no difference in {len(seeds)} cases:", ", ".join(f"{n} {each}" for each, n in counts.items() if n))


def main() -> None:
    arguments = parse_arguments()
    emitters = ("native", "c") if platform.machine() == "x86_64" else ("c",)
    setting = Setting(arguments.build.resolve(), emitters, time_limit=arguments.time_limit)
    try:
        for name in arguments.sources or SOURCES:
            fuzz(setting, name, arguments)
    except Failure as failure:
        sys.exit(f"fuzz: {failure}")


if __name__ == "__main__":
    main()
