"""Our programs and MLton's regression suite, compiled for arm64 and run under qemu-user. Needs `make cross`.

`make test-cross` runs the quick ones, with and without GC stress. The pattern `arm64` selects them all.
"""

from dataclasses import replace

from scripts import cross
from tests.harness import Setting
from tests.suites import programs, regression


def cases(setting: Setting):
    libraries = f"LD_LIBRARY_PATH={cross.library_folder(setting.build)}"
    plain = replace(
        setting,
        emitters=("c",),
        dump_flags=("-target", cross.TARGET, "-codegen", "c", "-chunkify", "func"),
        emulator=("qemu-aarch64", "-L", f"/usr/{cross.TARGET}", "-E", libraries),
    )
    stressed = replace(plain, runtime_words=("gc-stress", "1000", "gc-verify"))
    for suite in (programs, regression):
        name = suite.__name__.rpartition(".")[2]
        yield from (replace(case, name=f"{name}/{case.name}") for case in suite.cases(plain))
        yield from (replace(case, name=f"stress/{case.name}") for case in suite.cases(stressed) if case.quick)
