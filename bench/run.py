"""Builds programs with Kiloton and MLton, checks that all builds give one result, and times them in turn."""

import argparse
import fnmatch
import os
import shlex
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench import build_times
from bench.compilers import COMPILERS, MLTON_FLAGS, Kiloton, build
from bench.measure import Cost, differences, run_program, stripped_size
from bench.programs import LONG, Program, every_program, mlton_itself
from bench.report import Table, gains
from scripts.cache import CHECKOUT
from scripts.commands import Failure

DEFAULT_RUNS = 2
TIMED_BUILDS = ["fib", "hamlet", "mlyacc"]  # unless programs are named


def select(patterns: list[str]) -> list[Program]:
    def matches(program: Program, pattern: str) -> bool:
        return pattern in program.groups or fnmatch.fnmatchcase(program.name, pattern)

    programs = every_program()
    for pattern in patterns:
        if not any(matches(program, pattern) for program in programs):
            raise Failure(f"no program matches '{pattern}'. There are: {' '.join(each.name for each in programs)}")
    return [program for program in programs if not patterns or any(matches(program, each) for each in patterns)]


def build_all(kiloton: Kiloton, programs: list[Program], compilers: list[str], jobs: int) -> list[dict[str, Path]]:
    """A program that some compiler fails on is reported, and has no executables."""

    def build_one(program: Program) -> dict[str, Path]:
        try:
            return {compiler: build(kiloton, compiler, program) for compiler in compilers}
        except Failure as failure:
            print(f"FAIL {program.name}: {failure}", file=sys.stderr)
            return {}

    print(f"Building {len(programs)} programs with {', '.join(compilers)}", file=sys.stderr)
    with ThreadPoolExecutor(jobs) as pool:
        return list(pool.map(build_one, programs))


def least_costs(program: Program, executables: dict[str, Path], runs: int | None) -> dict[str, Cost]:
    """The builds take turns, so that a slow spell of the machine falls on all of them. MLton's sets the result."""
    order = sorted(executables, key=lambda compiler: compiler not in MLTON_FLAGS)
    costs: dict[str, Cost] = {}
    expected = None
    for compiler in order * (runs or (1 if program.name in LONG else DEFAULT_RUNS)):
        try:
            cost, result = run_program(program, executables[compiler])
        except Failure as failure:
            raise Failure(f"the {compiler} build {failure}") from failure
        expected = expected or result
        if differing := differences(expected, result):
            raise Failure(f"the {order[0]} and {compiler} builds differ in: {', '.join(differing)}")
        costs[compiler] = min(cost, costs.get(compiler, cost))
    return costs


def report_runs(programs: list[Program], builds: list[dict[str, Path]], compilers: list[str], runs: int | None) -> int:
    """Returns how many programs failed."""
    ratios = gains(compilers)
    wall = Table("Wall time in seconds", compilers, ratios, digits=3)
    cpu = Table("CPU time in seconds", compilers, ratios, digits=3)
    memory = Table("Peak memory in MB", compilers, ratios, digits=1)
    size = Table("Stripped size in KB", compilers, ratios, digits=0)
    later: dict[Table, list[str]] = {cpu: [], memory: [], size: []}
    print(wall.head())
    for program, executables in zip(programs, builds):
        if not executables:
            continue
        try:
            costs = least_costs(program, executables, runs).items()
        except Failure as failure:
            print(f"FAIL {program.name}: {failure}", file=sys.stderr)
            continue
        print(wall.add(program, {compiler: cost.wall for compiler, cost in costs}), flush=True)
        later[cpu].append(cpu.add(program, {compiler: cost.cpu for compiler, cost in costs}))
        later[memory].append(memory.add(program, {compiler: cost.peak_bytes / 1e6 for compiler, cost in costs}))
        later[size].append(size.add(program, {each: stripped_size(file) / 1e3 for each, file in executables.items()}))
    print(wall.means())
    for table, lines in later.items():
        print(table.head(), *lines, table.means(), sep="\n")
    return len(programs) - len(wall.rows)


def compiler_list(text: str) -> list[str]:
    if unknown := set(text.split(",")) - set(COMPILERS):
        raise argparse.ArgumentTypeError(f"{', '.join(unknown)} is not among {', '.join(COMPILERS)}")
    return [compiler for compiler in COMPILERS if compiler in text.split(",")]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", help="names such as fib or 'vector*', or suite, large or workloads")
    parser.add_argument("--compilers", type=compiler_list, default=COMPILERS, help=f"some of {','.join(COMPILERS)}")
    parser.add_argument("--runs", type=int, choices=range(1, 100), metavar="N", help="of each; the fastest counts")
    parser.add_argument("--flags", type=shlex.split, default=[], help="more flags for Kiloton")
    parser.add_argument("--only", choices=["build", "run-times", "build-times"], help="do just this part")
    parser.add_argument("--self-build", action="store_true", help="also time builds of MLton: ten minutes, and 12 GB")
    parser.add_argument("--build", type=Path, default=CHECKOUT / "build")
    parser.add_argument("-j", "--jobs", type=int, default=os.cpu_count(), help="for building; runs are one at a time")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    kiloton = Kiloton(arguments.build.resolve(), tuple(arguments.flags))
    failed = 0
    try:
        programs = select(arguments.patterns)
        if arguments.only != "build-times":
            builds = build_all(kiloton, programs, arguments.compilers, arguments.jobs)
            failed = builds.count({})
            if arguments.only != "build":
                failed = report_runs(programs, builds, arguments.compilers, arguments.runs)
        if arguments.only == "build-times" or not (arguments.only or arguments.patterns):
            build_times.report(kiloton, select(arguments.patterns or TIMED_BUILDS), arguments.runs or DEFAULT_RUNS)
        if arguments.self_build:
            build_times.report(kiloton, [mlton_itself()], runs=1)
    except Failure as failure:
        sys.exit(f"bench: {failure}")
    if failed:
        sys.exit(f"bench: {failed} programs failed, and are in no table")


if __name__ == "__main__":
    main()
