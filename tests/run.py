"""Runs the tests. A suite is a module of tests/suites whose `cases` yields a Case for each test."""

import argparse
import fnmatch
import importlib
import os
import platform
import shlex
import shutil
import sys
import tempfile
import traceback
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, replace
from pathlib import Path

from scripts.cache import CHECKOUT
from scripts.commands import Failure
from tests.harness import STRESS, TIME_LIMIT, Case, Setting


@dataclass(frozen=True)
class Plan:
    suites: tuple[str, ...]
    quick_only: bool = False
    runtime_words: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()


EVERY_SUITE = (
    "scripts",
    "unit",
    "fuzz",
    "heap",
    "machine_ir",
    "driver",
    "debugging",
    "install",
    "library",
    "programs",
    "regression",
    "runtime",
    "tools",
)
SANITIZED_SUITES = ("unit", "driver", "heap", "programs", "regression", "runtime")
BEYOND_ASAN = (
    "driver/every_position_style_runs",  # It cannot be linked statically,
    "driver/equal_builds_give_equal_files",  # writes temporary paths into objects,
    "heap/ulimit-is-respected",  # reserves terabytes,
    "heap/memory",  # takes memory of its own,
    "runtime/crashes_explain_themselves",  # reports a crash itself,
    "runtime/libraries_share_a_process",  # and must be in a library's host too.
)
PLANS = {
    "stress": Plan(("programs", "regression", "benchmarks"), runtime_words=STRESS),
    "cross": Plan(("arm64",), quick_only=True),
    "sanitize": Plan(SANITIZED_SUITES, flags=("-cc-opt", "-O0"), left_out=BEYOND_ASAN),
    "all": Plan(EVERY_SUITE),
    "quick": Plan(EVERY_SUITE, quick_only=True),
}


def selects(pattern: str, name: str) -> bool:
    return fnmatch.fnmatchcase(name, pattern) or fnmatch.fnmatchcase(name, f"{pattern}/*")


def select(plan: Plan, patterns: list[str], setting: Setting) -> list[Case]:
    known = sorted(file.stem for file in (CHECKOUT / "tests/suites").glob("*.py"))
    named = [suite for suite in known if any(selects(pattern.split("/")[0], suite) for pattern in patterns)]
    cases = [
        replace(case, name=f"{suite}/{case.name}")
        for suite in (named if patterns else plan.suites)
        for case in importlib.import_module(f"tests.suites.{suite}").cases(setting)
        if (case.quick or not plan.quick_only) and not any(selects(name, f"{suite}/{case.name}") for name in plan.left_out)
    ]
    for pattern in patterns:
        if not any(selects(pattern, case.name) for case in cases):
            raise Failure(f"no test matches '{pattern}'. A name begins with one of: {', '.join(known)}")
    return [case for case in cases if not patterns or any(selects(pattern, case.name) for pattern in patterns)]


def complaint(case: Case, keep: bool) -> str | None:
    """Runs a case, and returns what went wrong."""
    folder = Path(tempfile.mkdtemp(prefix="kiloton-test-"))
    found = None
    try:
        case.action(folder)
    except Failure as failure:
        found = str(failure)
    except Exception:
        found = traceback.format_exc(limit=-2)
    if found is not None and keep:
        return f"{found}\nIts files are in {folder}"
    shutil.rmtree(folder)
    return found


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", help="such as unit/gc, regression/weak* or 'programs/*/c'")
    parser.add_argument("--plan", choices=PLANS, default="all")
    parser.add_argument("--build", type=Path, default=CHECKOUT / "build")
    parser.add_argument("--flags", type=shlex.split, default=[], help="more flags for every compile")
    parser.add_argument("--time-limit", type=float, default=TIME_LIMIT, help="seconds before a program counts as hung")
    parser.add_argument("--keep", action="store_true", help="keep the files of tests that fail")
    parser.add_argument("--list", action="store_true", help="print the names of the tests, and run none")
    parser.add_argument("-j", "--jobs", type=int, default=os.cpu_count())
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    plan = PLANS[arguments.plan]
    emitters = ("native", "c") if platform.machine() == "x86_64" else ("c",)
    setting = Setting(
        arguments.build.resolve(), emitters, (*plan.flags, *arguments.flags), plan.runtime_words, arguments.time_limit
    )
    try:
        cases = select(plan, arguments.patterns, setting)
    except Failure as failure:
        sys.exit(f"tests: {failure}")
    if arguments.list:
        print(*(case.name for case in cases), sep="\n")
        return
    failed = []
    pool = ThreadPoolExecutor(arguments.jobs)
    try:
        running = {pool.submit(complaint, case, arguments.keep): case for case in cases}
        for done, future in enumerate(as_completed(running), start=1):
            if (found := future.result()) is not None:
                failed.append(running[future].name)
                print(f"FAIL {failed[-1]}\n    " + found.rstrip().replace("\n", "\n    "), flush=True)
            if done % 50 == 0:
                print(f"{done} of {len(cases)} done", flush=True)
    finally:
        pool.shutdown(cancel_futures=True)
    if failed:
        print("Failed:", *sorted(failed))
    print(f"{len(cases) - len(failed)} passed, {len(failed)} failed")
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    main()
