"""MLton's library test: five libraries, in all three formats and each with its own runtime, in one program."""

import functools
import shutil
from pathlib import Path

from scripts import mlton
from tests.harness import Case, Setting, expect_text, read, succeed

# Each step makes a program, in a format, linked with earlier ones.
STEPS = [
    ("libm1", "libarchive", []),
    ("libm2", "library", ["m1"]),
    ("libm3", "libarchive", []),
    ("libm4", "library", ["m3", "m2"]),
    ("libm5", "archive", []),
    ("check", "executable", ["m5", "m4"]),
]


def check(setting: Setting, emitter: str, folder: Path) -> None:
    shutil.copytree(mlton.fetch().source / "regression/library", folder, dirs_exist_ok=True)
    for name, form, libraries in STEPS:
        flags = ["-mlton", mlton.fetch().tool(), "-default-ann", "allowFFI true", "-format", form]
        flags += ["-link-opt", " ".join(["-L.", "-Wl,-rpath-link,.", *(f"-l{library}" for library in libraries)])]
        header = ["-export-header", "check.h"] if form == "executable" else []
        setting.compile(emitter, [*flags, *header, f"{name}.sml", f"{name}.c"], folder)
    expect_text(read(folder / "check.ok"), succeed(["./check"], folder, env={"LD_LIBRARY_PATH": "."}))


def cases(setting: Setting):
    for emitter in setting.emitters:
        yield Case(emitter, functools.partial(check, setting, emitter))
