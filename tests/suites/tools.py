"""mllex and mlyacc, built by Kiloton, must write what Debian's builds write for MLton's own lexers and grammars."""

import functools
import shutil
from pathlib import Path

from scripts import mlton
from tests.harness import Case, Setting, expect_text, read, succeed

INPUTS = {"mllex": "*.lex", "mlyacc": "*.grm"}


def dump(tool: str) -> list[str]:
    return mlton.dump(f"{tool}/{tool}.mlb", mlton.source_files(tool, "lib/mlton", "lib/stubs"))


def generate(executable: Path, pattern: str, folder: Path) -> dict[str, str]:
    folder.mkdir()
    inputs = sorted((mlton.fetch().source / "mlton/front-end").glob(pattern))
    printed = "".join(succeed([executable, Path(shutil.copy(file, folder)).name], folder) for file in inputs)
    written = {file.name: read(file) for file in folder.iterdir()}
    assert len(written) > len(inputs) > 0, f"{executable} wrote nothing"
    return {"standard output": printed, **written}


def check(setting: Setting, tool: str, emitter: str, folder: Path) -> None:
    setting.compile(emitter, ["-output", tool, *dump(tool)], folder)
    expected = generate(mlton.fetch().tool(tool), INPUTS[tool], folder / "debian")
    found = generate(folder / tool, INPUTS[tool], folder / "ours")
    assert expected.keys() == found.keys(), f"expected {sorted(expected)}, found {sorted(found)}"
    for name, text in expected.items():
        expect_text(text, found[name])


def cases(setting: Setting):
    for emitter in setting.emitters:
        for tool in INPUTS:
            yield Case(f"{tool}/{emitter}", functools.partial(check, setting, tool, emitter))
