"""Random Machine IR. The C++ in mir/ writes it, and interprets it to say what it must print."""

from pathlib import Path

from tests.fuzz.choices import Batch
from tests.harness import Setting, read, succeed


def generate(setting: Setting, seeds: range, omitted: frozenset[int], folder: Path) -> Batch:
    succeed([setting.build / "unit/random_mir", *map(str, [seeds.start, seeds.stop, *omitted])], folder)
    return Batch(["cases.mir"], read(folder / "cases.ok"), [int(part) for part in read(folder / "cases.parts").split()])
