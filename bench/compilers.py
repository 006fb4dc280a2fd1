"""The five ways to build a program. Each build is cached by all that goes into it."""

import functools
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

from bench.programs import Program
from scripts import cache, mlton
from scripts.commands import run

LLVM_TOOLS = "/usr/lib/llvm-19/bin"
MLTON_FLAGS = {
    "mlton": ["-codegen", "amd64"],
    "mlton-c": ["-codegen", "c", "-cc-opt", "-O2"],
    "mlton-llvm": ["-codegen", "llvm"],
}
KILOTON_FLAGS = {"native": ["-codegen", "native"], "c": ["-codegen", "c"]}
COMPILERS = [*KILOTON_FLAGS, *MLTON_FLAGS]


@functools.cache
def c_compiler_version() -> str:
    return run(["cc", "--version"])


def build_with_mlton(compiler: str, program: Program) -> Path:
    flags = [*MLTON_FLAGS[compiler], *program.flags]

    def fill(folder: Path) -> None:
        with tempfile.TemporaryDirectory() as work:
            Path(work, program.file).write_bytes(program.text)
            command = [mlton.fetch().tool(), *flags, "-output", folder / program.name, program.file, *program.c_files]
            run(
                [str(word) for word in command],
                Path(work),
                {**os.environ, "PATH": f"{LLVM_TOOLS}:{os.environ['PATH']}"},
            )

    key = cache.digest(
        mlton.fetch().version, c_compiler_version(), program.text.decode("latin-1"), *flags, *program.c_files
    )
    return cache.entry("bench", f"{program.name}-{compiler}-{key}", fill) / program.name


@dataclass(frozen=True)
class Kiloton:
    build: Path
    flags: tuple[str, ...] = ()

    @property
    def command(self) -> list[str]:
        return [str(self.build / "bin/kiloton"), *self.flags]

    @functools.cached_property
    def identity(self) -> str:
        archives = sorted(self.build.glob("lib/kiloton/*.a"))
        return cache.digest(self.build / "bin/kiloton", *archives, c_compiler_version(), *self.flags)

    def translate(self, source: Path, compiler: str) -> Path:
        text = self.build / "bench" / compiler / f"{source.stem}.mir"
        text.parent.mkdir(parents=True, exist_ok=True)
        run([self.build / "bin/pico", source, text])
        return text

    def compile(self, compiler: str, program: Program) -> Path:
        """These go stale with every change to Kiloton, so only the latest is kept, in the build folder."""
        executable = self.build / "bench" / compiler / program.name
        stamp = executable.with_name(f"{program.name}.key")
        inputs: list[str | Path] = [self.translate(program.pico, compiler)] if program.pico else [*program.dump()]
        key = cache.digest(self.identity, *inputs, *program.c_files)
        if not (executable.exists() and stamp.exists() and stamp.read_text() == key):
            executable.parent.mkdir(parents=True, exist_ok=True)
            stamp.unlink(missing_ok=True)
            run([*self.command, *KILOTON_FLAGS[compiler], "-j", "1", "-output", executable, *inputs, *program.c_files])
            stamp.write_text(key)
        return executable


def build(kiloton: Kiloton, compiler: str, program: Program) -> Path:
    return kiloton.compile(compiler, program) if compiler in KILOTON_FLAGS else build_with_mlton(compiler, program)
