"""What the suites are made of: cases, and the ways to build and run a program within one."""

import contextlib
import difflib
import os
import shlex
import signal
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from scripts.commands import Failure

TIME_LIMIT = 900  # Only there to end a hang.
OUTPUT_LIMIT = 64 << 20
STRESS = ("gc-stress", "1", "gc-stress-backoff", "gc-verify")


@dataclass(frozen=True)
class Case:
    """`action` gets an empty folder of its own, and raises Failure or AssertionError if the test fails."""

    name: str
    action: Callable[[Path], object]
    quick: bool = False  # Part of `make quick`.


@dataclass(frozen=True)
class Setting:
    build: Path
    emitters: tuple[str, ...]
    flags: tuple[str, ...] = ()  # For every compile.
    runtime_words: tuple[str, ...] = ()  # For every program.
    time_limit: float = TIME_LIMIT
    dump_flags: tuple[str, ...] = ()  # For MLton too.

    @property
    def kiloton(self) -> Path:
        return self.build / "bin/kiloton"

    def compile(self, emitter: str, arguments, cwd: Path) -> str:
        runtime = ["-runtime", " ".join(self.runtime_words)] if self.runtime_words else []
        options = ["-codegen", emitter, "-type-check", "true", "-j", "1", *runtime, *self.flags]
        return succeed([self.kiloton, *options, *arguments], cwd)

    def run(self, command, cwd: Path, **options) -> "Outcome":
        return execute(command, cwd, time_limit=self.time_limit, **options)


@dataclass(frozen=True)
class Outcome:
    status: int  # Negative if a signal ended the program.
    out: str
    err: str


def execute(command, cwd: Path, env=None, join_streams=False, time_limit: float = TIME_LIMIT) -> Outcome:
    """Runs a command in a process group of its own, and ends whatever it leaves running. Text is Latin-1."""
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        try:
            process = subprocess.Popen(
                command,
                cwd=cwd,
                env={**os.environ, **(env or {})},
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=out if join_streams else err,
                start_new_session=True,
            )
        except OSError as error:
            raise Failure(f"cannot run {command[0]}: {error.strerror}") from error
        try:
            status = process.wait(time_limit)
        except subprocess.TimeoutExpired:
            raise Failure(f"{shlex.join(map(str, command))}\nwas still running after {time_limit} s") from None
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        out.seek(0)
        err.seek(0)
        return Outcome(status, out.read(OUTPUT_LIMIT).decode("latin-1"), err.read(OUTPUT_LIMIT).decode("latin-1"))


def expect_success(command, outcome: Outcome) -> str:
    if outcome.status != 0:
        words = shlex.join(map(str, command))
        raise Failure(f"{words}\nended with status {outcome.status}\n{outcome.out[-4000:]}{outcome.err[-4000:]}")
    return outcome.out


def succeed(command, cwd: Path, **options) -> str:
    return expect_success(command, execute(command, cwd, **options))


def read(file: Path) -> str:
    return file.read_bytes().decode("latin-1")


def expect_text(expected: str, found: str) -> None:
    if expected != found:
        lines = [text.splitlines(keepends=True) for text in (expected, found)]
        first = next((i for i, (a, b) in enumerate(zip(*lines)) if a != b), min(map(len, lines)))
        near = [each[max(0, first - 3) : first + 30] for each in lines]
        raise Failure(
            f"output differs from line {first + 1}\n" + "".join(difflib.unified_diff(*near, "expected", "found"))
        )
