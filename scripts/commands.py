"""Running other programs."""

import shlex
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

Command = Sequence[str | Path]


class Failure(Exception):
    """Something that a script reports in words, with no traceback."""


def run(command: Command, cwd: Path | None = None, env: Mapping[str, str] | None = None) -> str:
    """Returns what the command wrote to its standard output. Unless it succeeds, raises Failure with all it wrote."""
    try:
        result = subprocess.run(
            command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
        )
    except OSError as error:
        raise Failure(f"cannot run {command[0]}: {error.strerror}") from error
    if result.returncode != 0:
        words = shlex.join(map(str, command))
        raise Failure(f"{words}\nended with status {result.returncode}\n{result.stdout}{result.stderr}")
    return result.stdout
