"""MLton's benchmarks, run briefly, must print and write what they do when MLton builds them."""

import functools
import json
from dataclasses import replace
from pathlib import Path

from bench import programs
from bench.compilers import build_with_mlton
from bench.measure import differences, run_program
from scripts import cache
from tests.harness import Case, Setting

SIZES = {"barnes-hut": 256, "pidigits": 100, "ratio-regions": 64}  # For the others the count is of rounds.
# Several hide their results, which these edits bring out.
SILENCED = ["count-graphs", "fft", "knuth-bendix", "mpuz", "ratio-regions", "simple", "vliw"]
EDITS = {
    **dict.fromkeys(SILENCED, (b"fun print _ = ()", b"")),
    "barnes-hut": (b"output = fn _ => ()", b'output = fn {n2bcalc, ...} => print (Int.toString n2bcalc ^ " ")'),
    "boyer": (b"fun doit () = (", b"fun doit () = (testit TextIO.stdOut; "),
}


def result_with_mlton(program: programs.Program) -> dict[str, str]:
    executable = build_with_mlton("mlton", program)

    def fill(folder: Path) -> None:
        (folder / "result.json").write_text(json.dumps(run_program(program, executable)[1]))

    key = cache.digest(executable, *programs.data_files())
    return json.loads((cache.entry("results", key, fill) / "result.json").read_text())


def check(setting: Setting, name: str, emitter: str, folder: Path) -> None:
    program = programs.from_suite(name, SIZES.get(name, 1))
    if name in EDITS:
        assert EDITS[name][0] in program.text, "the benchmark has changed, so EDITS must too"
        program = replace(program, text=program.text.replace(*EDITS[name]))
    setting.compile(emitter, ["-output", name, *program.dump()], folder)
    differing = differences(result_with_mlton(program), run_program(program, folder / name)[1])
    assert not differing, f"differs from MLton's build in: {', '.join(differing)}"


def cases(setting: Setting):
    for emitter in setting.emitters:
        for name in programs.COUNTS:
            yield Case(f"{name}/{emitter}", functools.partial(check, setting, name, emitter))
