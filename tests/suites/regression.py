"""MLton's regression suite, by the conventions of its bin/regression. No test may differ, whitelisted or not."""

import functools
from pathlib import Path

from scripts import mlton
from tests.harness import Case, Setting, expect_text, read

LIBRARIES = ["basis", "mlton", "sml-nj"]
ANNOTATIONS = ["allowFFI true", "allowOverload true", "allowExtendedTextConsts true"] + [
    f"{fault}{construct} ignore" for fault in ("nonexhaustive", "redundant") for construct in ("Bind", "Match")
]
VARIANTS = ["", ".rep64", ".rep64a8", ".linux", ".amd64", ".amd64-linux"]  # The last that exists is expected.
UNSUPPORTED_BY_MLTON = {"serialize"}
QUICK = {"callcc", "exn-history", "finalize", "int-inf.0", "real", "signals", "size", "thread2", "weak", "world1"}


def dump(source: Path, more_flags=()) -> list[str]:
    libraries = "".join(f"$(SML_LIB)/basis/{name}.mlb\n" for name in LIBRARIES)
    annotations = " ".join(f'"{annotation}"' for annotation in ANNOTATIONS)
    mlb = f"{libraries}ann {annotations} in {source.name} end\n"
    flags = ["-const", "Exn.keepHistory true"] if source.stem.startswith("exn-history") else []
    return mlton.dump(
        f"{source.stem}.mlb",
        {f"{source.stem}.mlb": mlb.encode(), source.name: source.read_bytes()},
        [*more_flags, *flags],
    )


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


def sources() -> list[Path]:
    found = sorted((mlton.fetch().source / "regression").glob("*.sml"))
    return [source for source in found if source.stem not in UNSUPPORTED_BY_MLTON]


def cases(setting: Setting):
    for emitter in setting.emitters:
        for source in sources():
            yield Case(
                f"{source.stem}/{emitter}", functools.partial(check, setting, source, emitter), source.stem in QUICK
            )
