"""MLton's regression suite, by the conventions of its bin/regression. No test may differ, whitelisted or not."""

import functools
from pathlib import Path

from scripts import mlton
from scripts.regression import dump_arguments, sources
from tests.harness import Case, Setting, expect_text, read

VARIANTS = ["", ".rep64", ".rep64a8", ".linux", ".amd64", ".amd64-linux"]  # The last that exists is expected.
QUICK = {"callcc", "exn-history", "finalize", "int-inf.0", "real", "signals", "size", "thread2", "weak", "world1"}


def dump(source: Path, more_flags=()) -> list[str]:
    return mlton.dump(*dump_arguments(source))


def check(setting: Setting, source: Path, emitter: str, folder: Path) -> None:
    name = source.stem
    ratios = ["-runtime", "mark-compact-ratio 1.001 copy-ratio 1.001 live-ratio 1.001"] if name == "gc-collect2" else []
    setting.compile(emitter, [*ratios, "-output", name, *dump(source, setting.dump_flags)], folder)
    if source.with_suffix(".nonterm").exists():
        return
    outcome = setting.run([f"./{name}"], folder, join_streams=True)
    expected = [file for variant in VARIANTS if (file := source.with_name(f"{name}{variant}.ok")).exists()]
    assert outcome.status >= 0, f"ended by signal {-outcome.status}\n{outcome.out[-1000:]}"
    if expected:
        expect_text(read(expected[-1]), outcome.out + ("Nonzero exit status.\n" if outcome.status else ""))
    else:
        assert outcome.status == 0, f"ended with status {outcome.status}\n{outcome.out[-1000:]}"


def cases(setting: Setting):
    for emitter in setting.emitters:
        for source in sources():
            yield Case(
                f"{source.stem}/{emitter}", functools.partial(check, setting, source, emitter), source.stem in QUICK
            )
