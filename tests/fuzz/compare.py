"""Builds a batch in several ways, finds where one misbehaves, and shrinks that case."""

import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from scripts.commands import Failure
from tests.fuzz.choices import Batch
from tests.harness import Setting, expect_success, expect_text

SANITIZE = "-fsanitize=address,undefined -fno-sanitize-recover=all"
VARIANTS = {
    "native": ("native", ""),
    "native-plain": ("native", "-optimize false"),
    "native-newest": ("native", "-cpu native"),
    "native-shelves": ("native", "-shelf-reach 0"),
    "c": ("c", ""),
    "c-plain": ("c", "-optimize false -cc-opt -O0"),
    "c-shelves": ("c", "-shelf-reach 0 -cc-opt -O1"),
    "c-clang": ("c", "-cc clang -cc-opt -O1 -c-piece-weight 100"),
    "c-sanitized": ("c", f"-c-piece-weight 300 -cc-opt '-O0 {SANITIZE}' -link-opt '{SANITIZE}'"),
}
STRESS = ["@MLton", "gc-stress", "11", "gc-verify", "--"]


@dataclass(frozen=True)
class Difference:
    variant: str
    message: str
    seed: int | None  # Of the first case that went wrong, if the program ran.


def variants(setting: Setting) -> list[str]:
    return [name for name, (emitter, _) in VARIANTS.items() if emitter in setting.emitters]


def first_wrong_case(expected: str, found: str) -> int | None:
    cases = re.findall(r"^(case (\d+)\n(?:(?!case ).*\n)*)", expected, re.MULTILINE)
    position = 0
    for text, seed in cases:
        if not found.startswith(text, position):
            return int(seed)
        position += len(text)
    return None


def difference(setting: Setting, batch: Batch, variant: str, folder: Path) -> Difference | None:
    """Runs the program with and without stress on the collector."""
    emitter, flags = VARIANTS[variant]
    seed = None
    try:
        setting.compile(emitter, [*shlex.split(flags), "-output", variant, *batch.inputs], folder)
        for command in ([f"./{variant}"], [f"./{variant}", *STRESS]):
            outcome = setting.run(command, folder)
            seed = first_wrong_case(batch.expected, outcome.out)
            expect_text(batch.expected, expect_success(command, outcome))
    except Failure as failure:
        return Difference(variant, str(failure), seed)
    return None


def shrink(parts: Sequence[int], attempt: Callable[[frozenset[int]], Sequence[int] | None]) -> frozenset[int]:
    """Leaves out ever shorter runs of parts. `attempt` gives the parts that remain if the fault does, or else None."""
    omitted: frozenset[int] = frozenset()
    length = len(parts)
    while length > 0:
        start, before = 0, omitted
        while start < len(parts):
            fewer = omitted | set(parts[start : start + length])
            if (remaining := attempt(fewer)) is not None:
                omitted, parts = fewer, remaining
            else:
                start += length
        if length > 1 or omitted == before:
            length //= 2
    return omitted
