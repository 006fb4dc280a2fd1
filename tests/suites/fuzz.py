"""A seeded slice of `make fuzz`, and the checks that output does not vary."""

import functools
from pathlib import Path

from scripts.commands import Failure
from tests.fuzz.compare import VARIANTS, difference, shrink, variants
from tests.fuzz.run import SOURCES
from tests.harness import Case, Setting

NATIVE_MIR_CASES = 1000
C_MIR_CASES = 50
ML_CASES = 40


def agree(setting: Setting, source: str, seeds: range, chosen: list[str], folder: Path) -> None:
    batch = SOURCES[source].generate(setting, seeds, frozenset(), folder)
    assert batch.expected.count("case ") == len(seeds)
    for variant in chosen:
        if found := difference(setting, batch, variant, folder):
            again = f"make fuzz ONLY={source} ARGS='--seed {seeds.start} --count {len(seeds)} --variant {variant}'"
            raise Failure(f"{found.message}\nTo shrink it: {again}")


def output_is_the_same_on_any_number_of_threads(setting: Setting, emitter: str, folder: Path) -> None:
    batch = SOURCES["mir"].generate(setting, range(C_MIR_CASES), frozenset(), folder)
    outputs = []
    for run, jobs in enumerate(["1", "1", "2", "7"]):
        (place := folder / str(run)).mkdir()
        setting.compile(emitter, ["-j", jobs, "-stop", "g", "-output", "cases", folder / batch.inputs[0]], place)
        outputs.append({file.name: file.read_bytes() for file in place.iterdir()})
    assert len(outputs[0]) > 1, "the program must be large enough to have several units"
    assert all(output == outputs[0] for output in outputs)


def shrinking_keeps_only_what_the_fault_needs(_: Path) -> None:
    def attempt(omitted: frozenset[int]) -> list[int] | None:
        return None if omitted & {3, 40, 41} else [part for part in range(100) if part not in omitted]

    assert set(range(100)) - shrink(range(100), attempt) == {3, 40, 41}


def cases(setting: Setting):
    yield Case("shrink", shrinking_keeps_only_what_the_fault_needs, quick=True)
    for index, variant in enumerate(variants(setting)):
        count = NATIVE_MIR_CASES if VARIANTS[variant][0] == "native" else C_MIR_CASES
        seeds = range(index * NATIVE_MIR_CASES, index * NATIVE_MIR_CASES + count)
        yield Case(f"mir/{variant}", functools.partial(agree, setting, "mir", seeds, [variant]), quick=variant == "native")
    for source in ("sml", "ffi"):
        yield Case(source, functools.partial(agree, setting, source, range(ML_CASES), list(setting.emitters)))
    for emitter in setting.emitters:
        yield Case(f"determinism/{emitter}", functools.partial(output_is_the_same_on_any_number_of_threads, setting, emitter))
