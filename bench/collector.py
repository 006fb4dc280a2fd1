"""Compares Kiloton's collector with MLton's, by what `gc-summary` and the system report for each run."""

import argparse
import os
import re
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from bench.compilers import Kiloton
from bench.measure import Cost, run_program
from bench.programs import Program
from bench.report import Table, gains, quotient
from bench.run import build_all, select
from scripts.cache import CHECKOUT
from scripts.commands import Failure

COMPILERS = ["native", "mlton"]
TICK = 0.001  # Times are reported in milliseconds, so a zero stands for this.


@dataclass(frozen=True)
class Run:
    cost: Cost
    collecting: float
    longest_pause: float
    live_bytes: int

    @property
    def overhead(self) -> float:
        """Kernel time within collections is in both terms, since MLton's summary does not tell it apart."""
        return max(self.collecting + self.cost.kernel, TICK)


@dataclass(frozen=True)
class Topic:
    title: str
    figure: Callable[[Run], float]
    applies: Callable[[Run], bool]  # judged by MLton's run
    digits: int


TOPICS = [
    Topic("Wall time in seconds", lambda run: run.cost.wall, lambda _: True, 2),
    Topic("CPU time in seconds", lambda run: run.cost.cpu, lambda _: True, 2),
    Topic(
        "Collector and kernel time in seconds, where that is a tenth of MLton's time",
        lambda run: run.overhead,
        lambda run: run.overhead >= run.cost.cpu / 10,
        3,
    ),
    Topic(
        "Peak memory in MB, where MLton takes 100",
        lambda run: run.cost.peak_bytes / 1e6,
        lambda run: run.cost.peak_bytes >= 100e6,
        0,
    ),
    Topic(
        "Longest pause in seconds, where MLton finds 32 MB live",
        lambda run: max(run.longest_pause, TICK),
        lambda run: run.live_bytes >= 32e6,
        3,
    ),
]


def measure(program: Program, executable: Path, arguments: list[str]) -> tuple[Run, dict[str, str]]:
    with tempfile.NamedTemporaryFile("r") as file:
        cost, result = run_program(program, executable, ["@MLton", "gc-summary-file", file.name, "--", *arguments])
        summary = {label: int(digits) for label, digits in re.findall(r"(.*): (\d+)", file.read().replace(",", ""))}
    return Run(cost, summary["total GC time"] / 1e3, summary["max pause time"] / 1e3, summary["max bytes live"]), result


def compare(program: Program, executables: dict[str, Path], arguments: list[str], runs: int) -> dict[str, Run]:
    """The builds take turns, since memory that another process has just freed is far cheaper to touch."""
    fastest: dict[str, Run] = {}
    for _ in range(runs):
        measured = {compiler: measure(program, file, arguments) for compiler, file in executables.items()}
        if measured["native"][1] != measured["mlton"][1]:
            raise Failure(f"the builds of {program.name} differ in their results")
        for compiler, (run, _) in measured.items():
            fastest[compiler] = min(run, fastest.get(compiler, run), key=lambda each: each.cost)
    return fastest


def report(rows: list[tuple[Program, dict[str, Run]]]) -> None:
    for topic in TOPICS:
        table = Table(topic.title, COMPILERS, gains(COMPILERS), topic.digits)
        print(table.head())
        for program, runs in rows:
            if topic.applies(runs["mlton"]):
                print(table.add(program, {compiler: topic.figure(run) for compiler, run in runs.items()}))
        print(table.means())
    ratios = {"bound/peak": quotient(["bound"], "peak")}
    table = Table("Peak memory in MB, and three times the live data plus 64", ["peak", "bound"], ratios, digits=0)
    print(table.head())
    for program, runs in rows:
        ours = runs["native"]
        print(table.add(program, {"peak": ours.cost.peak_bytes / 1e6, "bound": 3 * ours.live_bytes / 1e6 + 64}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", default=["heap"], help="names or groups, as for make bench")
    parser.add_argument("--scale", type=int, default=1, help="multiplies the size of the group heap's programs")
    parser.add_argument("--runs", type=int, default=2, choices=range(1, 100), metavar="N", help="the fastest counts")
    parser.add_argument("--build", type=Path, default=CHECKOUT / "build")
    parser.add_argument("-j", "--jobs", type=int, default=os.cpu_count(), help="for building; runs are one at a time")
    arguments = parser.parse_args()
    try:
        programs = select(arguments.patterns)
        builds = build_all(Kiloton(arguments.build.resolve()), programs, COMPILERS, arguments.jobs)
        if {} in builds:
            raise Failure("not every program was built")
        rows = []
        for program, executables in zip(programs, builds):
            words = [str(arguments.scale)] if "heap" in program.groups else []
            runs = compare(program, executables, words, arguments.runs)
            rows.append((replace(program, groups=("all",)), runs))
        report(rows)
    except Failure as failure:
        sys.exit(f"bench: {failure}")


if __name__ == "__main__":
    main()
