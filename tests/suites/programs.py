"""The programs in tests/programs. NAME.sml or NAME.mir must print NAME.ok and succeed.

Where they exist, NAME.flags holds compiler flags, NAME.args run-time arguments, and NAME.c code to link.
"""

import functools
import shlex
from pathlib import Path

from scripts import mlton
from scripts.cache import CHECKOUT
from tests.harness import Case, Setting, expect_success, expect_text, read


def words(file: Path) -> list[str]:
    return shlex.split(file.read_text()) if file.exists() else []


def check(setting: Setting, source: Path, emitter: str, folder: Path) -> None:
    flags = [*setting.dump_flags, *words(source.with_suffix(".flags"))]
    inputs = (
        mlton.dump(source.name, {source.name: source.read_bytes()}, flags)
        if source.suffix == ".sml"
        else [*flags, source]
    )
    c_files = [file for file in [source.with_suffix(".c")] if file.exists()]
    setting.compile(emitter, ["-output", source.stem, *inputs, *c_files], folder)
    command = [f"./{source.stem}", *words(source.with_suffix(".args"))]
    expect_text(read(source.with_suffix(".ok")), expect_success(command, setting.run(command, folder)))


def cases(setting: Setting):
    sources = sorted(file for file in (CHECKOUT / "tests/programs").iterdir() if file.suffix in (".sml", ".mir"))
    for emitter in setting.emitters:
        for source in sources:
            yield Case(f"{source.stem}/{emitter}", functools.partial(check, setting, source, emitter), quick=True)
