"""Runs clang-format, clang-tidy and mypy. A file that clang-tidy has passed is not checked again until it changes."""

import argparse
import functools
import json
import os
import re
import shlex
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from scripts import cache
from scripts.cache import CHECKOUT
from scripts.commands import Failure, run

UNKNOWN_TO_CLANG = ["-fno-gnu-unique"]
INCLUDE = re.compile(r'^\s*#\s*include\s*"([^"]+)"', re.MULTILINE)


@functools.cache
def direct_includes(file: Path) -> list[Path]:
    places = (folder / name for name in INCLUDE.findall(file.read_text()) for folder in (CHECKOUT, file.parent))
    return [place.resolve() for place in places if place.is_file()]


def with_includes(file: Path) -> list[Path]:
    found = [file]
    for each in found:
        found.extend(included for included in dict.fromkeys(direct_includes(each)) if included not in found)
    return found


def tidy(file: Path, compile_command: str, build: Path, version: str) -> None:
    def check(_: Path) -> None:
        print(f"clang-tidy {file.relative_to(CHECKOUT)}", flush=True)
        flags = [word for word in shlex.split(compile_command)[1:] if word not in (str(file), *UNKNOWN_TO_CLANG)]
        quiet_gcc_flags = ["-Wno-unknown-warning-option", "-Wno-ignored-optimization-argument"]
        run(["clang-tidy", "--quiet", file, "--", *flags, *quiet_gcc_flags])

    settings = [folder / ".clang-tidy" for folder in file.parents if folder.is_relative_to(CHECKOUT)]
    command = compile_command.replace(str(build), "").replace(str(CHECKOUT), "")
    cache.entry("tidy", cache.digest(version, command, *filter(Path.exists, settings), *with_includes(file)), check)


def checks(files: list[Path], build: Path) -> list[Callable[[], object]]:
    version = run(["clang-tidy", "--version"])
    commands = {Path(row["file"]): row["command"] for row in json.loads((build / "compile_commands.json").read_text())}
    found: list[Callable[[], object]] = []
    if sources := [file for file in files if file.suffix in (".cpp", ".h")]:
        found.append(lambda: run(["clang-format", "--dry-run", "--Werror", *sources]))
    if any(file.suffix == ".py" for file in files):
        found.append(lambda: run(["mypy"], cwd=CHECKOUT))
    for file in files:
        if file in commands:
            found.append(functools.partial(tidy, file, commands[file], build, version))
        elif file.suffix == ".cpp":
            raise Failure(f"{file} is part of no target, so clang-tidy cannot check it")
    return found


def passes(check: Callable[[], object]) -> bool:
    try:
        check()
    except Failure as failure:
        print(str(failure).partition("\n")[2] or failure, flush=True)
        return False
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", help="files and folders; by default, the whole checkout")
    parser.add_argument("--build", type=Path, default=CHECKOUT / "build", help="a folder that CMake has configured")
    parser.add_argument("-j", "--jobs", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    try:
        names = run(["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *arguments.paths])
        files = [Path(name).resolve() for name in names.split("\0") if Path(name).is_file()]
        if not files:
            raise Failure(f"no file matches {' '.join(arguments.paths)}")
        with ThreadPoolExecutor(arguments.jobs) as pool:
            failed = list(pool.map(passes, checks(files, arguments.build.resolve()))).count(False)
    except Failure as failure:
        sys.exit(f"lint: {failure}")
    if failed:
        sys.exit(f"lint: {failed} checks failed")
    print("lint: clean")


if __name__ == "__main__":
    main()
