"""Runs one command, and notes what it cost and what it produced."""

import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.programs import TIMES_PRINTED, Program, data_files
from scripts import cache
from scripts.commands import Failure, run

TIME_LIMIT = 600


@dataclass(frozen=True, order=True)
class Cost:
    wall: float
    cpu: float
    peak_bytes: int
    kernel: float  # the part of `cpu` spent there


def timed(command: Sequence[str | Path], folder: Path) -> tuple[Cost, bytes]:
    """Returns the cost of a command and all that it printed."""
    with tempfile.NamedTemporaryFile() as peak, tempfile.TemporaryFile() as output:
        # A child of this process would start with our own peak of memory, so GNU time is the one to start it.
        words = ["timeout", "--foreground", str(TIME_LIMIT), "time", "-f", "%M", "-o", peak.name, *map(str, command)]
        start = time.perf_counter()
        with subprocess.Popen(words, cwd=folder, stdin=subprocess.DEVNULL, stdout=output, stderr=output) as process:
            _, status, usage = os.wait4(process.pid, 0)
            wall = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        printed = output.read()
        if process.returncode != 0:
            raise Failure(f"ended with status {process.returncode}\n{printed[-2000:].decode(errors='replace')}")
        return Cost(wall, usage.ru_utime + usage.ru_stime, 1024 * int(peak.read()), usage.ru_stime), printed


def run_program(program: Program, executable: Path, arguments: Sequence[str] = ()) -> tuple[Cost, dict[str, str]]:
    """Runs it in a fresh folder. Its result is a digest of what it printed, and one of each file there afterwards."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "DATA").mkdir()
        for file in data_files():
            shutil.copy(file, folder / "DATA")
        cost, printed = timed([executable, *arguments], folder)
        text = printed.decode("latin-1").replace(name, ".")
        if program.name in TIMES_PRINTED:
            text = re.sub(TIMES_PRINTED[program.name], "", text)
        files = {str(file.relative_to(folder)): cache.digest(file) for file in folder.rglob("*") if file.is_file()}
        return cost, {"printed text": cache.digest(text), **files}


def differences(expected: dict[str, str], found: dict[str, str]) -> list[str]:
    return sorted(name for name in expected.keys() | found.keys() if expected.get(name) != found.get(name))


def stripped_size(executable: Path) -> int:
    with tempfile.TemporaryDirectory() as folder:
        run(["strip", "-o", Path(folder, "stripped"), executable])
        return Path(folder, "stripped").stat().st_size
