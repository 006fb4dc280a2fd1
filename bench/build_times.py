"""Times whole builds, and the part of each that comes after Machine IR. Nothing here is cached but the dump."""

import re
import tempfile
from pathlib import Path

from bench.compilers import Kiloton
from bench.measure import timed
from bench.programs import Program
from bench.report import Table, quotient
from scripts import mlton
from scripts.commands import Failure

MLTON_BACK_END = ("amd64Codegen", "Compile and Assemble", "Link")


def mlton_back_end_seconds(log: str) -> float:
    """Adds up what -verbose 2 reports. These are processor times, but MLton does one thing at a time."""
    seconds = 0.0
    for phase in MLTON_BACK_END:
        if not (found := re.search(rf"{phase} finished in ([\d.]+) \+ ([\d.]+)", log)):
            raise Failure(f"MLton reports no time for '{phase}'")
        seconds += float(found[1]) + float(found[2])
    return seconds


def measure(kiloton: Kiloton, program: Program) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        mlton.write_sources(program.sources, folder)
        source = [*program.flags, program.file, *map(str, program.c_files)]
        stock = str(mlton.fetch().tool())
        from_dump = [*kiloton.command, "-output", program.name, *program.dump(), *map(str, program.c_files)]
        back, _ = timed(from_dump, folder)
        return {
            "kiloton": timed([*kiloton.command, *source], folder)[0].wall,
            "mlton": timed([stock, *source], folder)[0].wall,
            "kiloton back": back.wall,
            "kiloton back GB": back.peak_bytes / 1e9,
            "mlton back": mlton_back_end_seconds(timed([stock, "-verbose", "2", *source], folder)[1].decode("latin-1")),
        }


def report(kiloton: Kiloton, programs: list[Program], runs: int) -> None:
    ratios = {"whole": quotient(["mlton"], "kiloton"), "back end": quotient(["mlton back"], "kiloton back")}
    columns = ["kiloton", "mlton", "kiloton back", "mlton back", "kiloton back GB"]
    table = Table("Build time in seconds", columns, ratios, digits=2)
    print(table.head())
    for program in programs:
        rounds = [measure(kiloton, program) for _ in range(runs)]
        print(table.add(program, {column: min(each[column] for each in rounds) for column in columns}), flush=True)
    print(table.means())
