"""Our programs and MLton's regression suite, compiled for arm64 and run under qemu-user. Needs `make cross`.

`make test-cross` runs a slice, with and without GC stress. The pattern `arm64` selects them all.
"""

import shlex
from dataclasses import replace
from pathlib import Path

from scripts import cross
from scripts.cache import CHECKOUT
from tests.harness import STRESS, Case, Setting, expect_text, succeed
from tests.suites import programs, regression

BEYOND_QEMU = {
    "select-many-sockets/c": "qemu aborts on a descriptor above 1,023",
    "flags-check-every/c": "its thousands of major collections take over ten minutes under qemu",
}
# Collecting at every turn is slow under qemu, so these are short programs.
STRESSED = {"callcc", "exn-history", "ffi-nested-callbacks", "finalizers", "int-inf.0", "size", "weak", "world1"}


class Emulated(Setting):
    def compile(self, emitter: str, arguments, cwd: Path) -> str:
        """Puts a script that starts qemu in the program's place, so that the program can execute itself too."""
        said = super().compile(emitter, arguments, cwd)
        script = cwd / arguments[arguments.index("-output") + 1]
        program = script.rename(f"{script}.arm64")
        libraries = f"LD_LIBRARY_PATH={cross.library_folder(self.build)}"
        qemu = shlex.join(["qemu-aarch64", "-L", f"/usr/{cross.TARGET}", "-E", libraries])
        script.write_text(f'#!/bin/sh\nexec {qemu} -0 "$0" {shlex.quote(str(program))} "$@"\n')
        script.chmod(0o755)
        return said


def c_is_the_default_on_an_arm64_host(folder: Path) -> None:
    sources = [CHECKOUT / "driver/options.cpp", CHECKOUT / "tests/arm64/default_emitter.cpp"]
    succeed([f"{cross.TARGET}-g++", "-std=c++20", "-DFMT_HEADER_ONLY", "-static", "-I", CHECKOUT, *sources], folder)
    expect_text("arm64 c\n", succeed(["qemu-aarch64", "./a.out"], folder))


def cases(setting: Setting):
    yield Case("host", c_is_the_default_on_an_arm64_host, quick=True)
    dump_flags = ("-target", cross.TARGET, "-codegen", "c", "-chunkify", "func")
    plain = Emulated(**{**vars(setting), "emitters": ("c",), "dump_flags": dump_flags})
    stressed = replace(plain, runtime_words=STRESS)
    for name, reason in BEYOND_QEMU.items():
        print(f"Not run on arm64: {name}, because {reason}")
    for folder, variant in (("plain", plain), ("stress", stressed)):
        for case in (*programs.cases(variant), *regression.cases(variant)):
            if case.name not in BEYOND_QEMU and (variant is plain or case.name.removesuffix("/c") in STRESSED):
                yield replace(case, name=f"{folder}/{case.name}")
