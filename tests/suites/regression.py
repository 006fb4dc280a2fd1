"""MLton's regression suite, by the conventions of its bin/regression.

That script forgives a test that has no .ok file, or that its whitelist names because the last digits depend on libm.
Here, if such a test fails or differs, it must do so exactly as it does when MLton builds it on this machine.
"""

import functools
from pathlib import Path

from scripts import mlton
from scripts.regression import dump_arguments, sources
from tests.harness import Case, Outcome, Setting, expect_text, read, succeed

VARIANTS = ["", ".rep64", ".rep64a8", ".linux", ".amd64", ".amd64-linux"]  # The last that exists is expected.
BACK_END_FLAGS = {"gc-collect2": ["-runtime", "mark-compact-ratio 1.001 copy-ratio 1.001 live-ratio 1.001"]}
# Each collection reverses the order in which the Basis runs finalizers, so under stress the lines are sorted.
ORDER_DEPENDS_ON_COLLECTIONS = {"finalize"}
QUICK = {"callcc", "exn-history", "finalize", "int-inf.0", "real", "signals", "size", "thread2", "weak", "world1"}


def dump(source: Path, more_flags=()) -> list[str]:
    mlb, files, flags = dump_arguments(source)
    return mlton.dump(mlb, files, [*more_flags, *flags])


def run(setting: Setting, name: str, folder: Path) -> Outcome:
    (folder / "README").touch()  # filesys expects one.
    # Under a shell, as in MLton's script, since posix-procenv fails as the leader of a session.
    outcome = setting.run(["sh", "-c", '"$@"; exit', "sh", f"./{name}"], folder, join_streams=True)
    assert outcome.status in range(128), f"ended by a signal\n{outcome.out[-1000:]}"
    return outcome


def transcript(outcome: Outcome) -> str:
    return outcome.out + ("Nonzero exit status.\n" if outcome.status else "")


def transcript_with_mlton(setting: Setting, source: Path, folder: Path) -> str:
    folder.mkdir()
    mlb, files, flags = dump_arguments(source)
    for name, text in files.items():
        (folder / name).write_bytes(text)
    succeed([mlton.fetch().tool(), *flags, mlb], folder)
    return transcript(run(setting, source.stem, folder))


def check(setting: Setting, source: Path, emitter: str, folder: Path) -> None:
    check_inputs(setting, source, dump(source, setting.dump_flags), emitter, folder)


def check_inputs(setting: Setting, source: Path, inputs: list[str], emitter: str, folder: Path) -> None:
    name = source.stem
    setting.compile(emitter, [*BACK_END_FLAGS.get(name, []), "-output", name, *inputs], folder)
    if source.with_suffix(".nonterm").exists():
        return
    outcome = run(setting, name, folder)
    expected = [file for variant in VARIANTS if (file := source.with_name(f"{name}{variant}.ok")).exists()]
    if "gc-stress" in setting.runtime_words and name in ORDER_DEPENDS_ON_COLLECTIONS:
        return expect_text(*("".join(sorted(text.splitlines(True))) for text in (read(expected[-1]), transcript(outcome))))
    if expected and transcript(outcome) == read(expected[-1]) or not expected and outcome.status == 0:
        return
    if expected and name not in read(source.with_name("whitelist")).split():
        expect_text(read(expected[-1]), transcript(outcome))
    expect_text(transcript_with_mlton(setting, source, folder / "mlton"), transcript(outcome))


def cases(setting: Setting):
    for emitter in setting.emitters:
        for source in sources():
            yield Case(
                f"{source.stem}/{emitter}", functools.partial(check, setting, source, emitter), source.stem in QUICK
            )
