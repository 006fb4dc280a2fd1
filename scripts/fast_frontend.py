"""Builds MLton's compiler with Kiloton, checks that it makes the same dumps as Debian's, and has Kiloton use it."""

import argparse
import filecmp
import os
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from scripts import mlton, regression
from scripts.cache import CHECKOUT
from scripts.commands import Failure, run

COMPILER = "mlton/mlton.mlb"
FLAGS = ["-const", "MLton.debug false"]
SAMPLES = ["benchmark/tests/hamlet.sml", "benchmark/tests/nucleic.sml", "benchmark/tests/smith-normal-form.sml"]


def compiler_sources() -> dict[str, bytes]:
    sources = mlton.source_files("mlton", "lib/mlton", "lib/mlyacc-lib", "lib/stubs")
    name, version = run([mlton.fetch().tool()]).split()
    template = sources["mlton/control/version_sml.src"].decode()
    sources["mlton/control/version.sml"] = (
        template.replace("MLTON_NAME", name).replace("MLTON_VERSION", version).encode()
    )
    return sources


def build(kiloton: Path, jobs: int, tree: Path) -> None:
    print("Running MLton's front end on itself, unless that is cached: some minutes, and 12 GB of memory", flush=True)
    dump = mlton.dump(COMPILER, compiler_sources(), FLAGS)
    shutil.copytree(mlton.fetch().folder / "usr", tree / "usr", symlinks=True)
    print("Compiling it", flush=True)
    run([kiloton, "-j", str(jobs), "-output", tree / "usr/lib/mlton/mlton-compile", *dump])


def expect_same_dump(ours: mlton.Mlton, name: str, sources: dict[str, bytes], flags: list[str]) -> None:
    expected = Path(mlton.dump(name, sources, flags)[-1])
    with tempfile.TemporaryDirectory() as folder:
        mlton.write_dump(ours, name, sources, flags, Path(folder))
        if not filecmp.cmp(expected, Path(folder, expected.name), shallow=False):
            raise Failure(f"its dump of {name} differs from Debian's")


def check(ours: mlton.Mlton, jobs: int, thorough: bool) -> None:
    samples = [mlton.fetch().source / name for name in SAMPLES]
    programs: list[tuple[str, dict[str, bytes], list[str]]]
    programs = [(file.name, {file.name: file.read_bytes() + b"\nval _ = Main.doit 1\n"}, []) for file in samples]
    if thorough:
        programs += map(regression.dump_arguments, regression.sources())
    print(f"Comparing its dumps of {len(programs)} programs with Debian's", flush=True)
    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(lambda program: expect_same_dump(ours, *program), programs))
    if thorough:
        expect_same_dump(ours, COMPILER, compiler_sources(), FLAGS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--thorough", action="store_true", help="also compare on the regression suite and on MLton")
    parser.add_argument("--build", type=Path, default=CHECKOUT / "build")
    parser.add_argument("-j", "--jobs", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    place = arguments.build.resolve() / "lib/kiloton/fast-mlton"
    try:
        with tempfile.TemporaryDirectory(dir=arguments.build) as name:
            tree = Path(name, "tree").resolve()
            build(arguments.build / "bin/kiloton", arguments.jobs, tree)
            check(mlton.Mlton(tree), arguments.jobs, arguments.thorough)
            shutil.rmtree(place, ignore_errors=True)
            tree.rename(place)
    except Failure as failure:
        sys.exit(f"fast-frontend: {failure}")
    print(f"Kiloton now uses {place}. Remove that folder to go back.")


if __name__ == "__main__":
    main()
