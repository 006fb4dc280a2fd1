"""What the generators share: a batch of cases, and random choices that survive leaving out a part of a case."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tests.harness import Setting


@dataclass(frozen=True)
class Batch:
    """One program that runs many cases. Each prints a line `case SEED`, and then its results."""

    inputs: Sequence[str | Path]  # For kiloton.
    expected: str
    parts: Sequence[int]  # Those that could be left out, outer ones first.


# Writes the cases with the given seeds, without the given parts, into a folder.
Generator = Callable[[Setting, range, frozenset[int], Path], Batch]


class Parts:
    """Each part draws from a stream of its own, so the others stay the same when it is left out."""

    def __init__(self, omitted: frozenset[int]) -> None:
        self.omitted = omitted
        self.made: list[int] = []

    def next(self, outer: random.Random) -> tuple[random.Random, bool]:
        """Returns the stream of a new part, and whether to keep that part."""
        part = outer.getrandbits(63)
        if part not in self.omitted:
            self.made.append(part)
        return random.Random(part), part not in self.omitted
