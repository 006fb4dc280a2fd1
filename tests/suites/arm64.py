"""Our programs and MLton's regression suite, compiled for arm64 and run under qemu-user. Needs `make cross`.

`make test-cross` runs the quick ones, with and without GC stress. The pattern `arm64` selects them all.
"""

import shlex
from dataclasses import replace
from pathlib import Path

from scripts import cross
from tests.harness import STRESS, Setting
from tests.suites import programs, regression

BEYOND_QEMU = {"select-many-sockets/c": "qemu aborts on a descriptor above 1,023"}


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


def cases(setting: Setting):
    dump_flags = ("-target", cross.TARGET, "-codegen", "c", "-chunkify", "func")
    plain = Emulated(**{**vars(setting), "emitters": ("c",), "dump_flags": dump_flags})
    stressed = replace(plain, runtime_words=STRESS)
    for name, reason in BEYOND_QEMU.items():
        print(f"Not run on arm64: {name}, because {reason}")
    for folder, variant in (("plain", plain), ("stress", stressed)):
        for case in (*programs.cases(variant), *regression.cases(variant)):
            if case.name not in BEYOND_QEMU and (case.quick or variant is plain):
                yield replace(case, name=f"{folder}/{case.name}")
