"""Tables in Markdown, which read well on a terminal too."""

import statistics
from collections.abc import Callable, Iterable, Mapping, Sequence

from bench.compilers import MLTON_FLAGS
from bench.programs import FOLDED, Program

Figures = Mapping[str, float]  # by compiler
Ratio = Callable[[Figures], float]
NAME_WIDTH = 22


class Table:
    """A row for each program: a figure for each column, then ratios. Below come the ratios' geometric means."""

    def __init__(self, title: str, columns: Sequence[str], ratios: Mapping[str, Ratio], digits: int) -> None:
        self.title = title
        self.columns = columns
        self.ratios = ratios
        self.digits = digits
        self.widths = [max(len(heading), 7) for heading in [*columns, *ratios]]
        self.rows: list[tuple[Program, Figures]] = []

    def line(self, name: str, cells: Iterable[str]) -> str:
        return f"| {name:{NAME_WIDTH}} |" + "".join(f" {cell:>{width}} |" for cell, width in zip(cells, self.widths))

    def head(self) -> str:
        rule = self.line("-" * NAME_WIDTH, ("-" * (width - 1) + ":" for width in self.widths))
        return f"\n{self.title}\n\n{self.line('program', [*self.columns, *self.ratios])}\n{rule}"

    def add(self, program: Program, figures: Figures) -> str:
        self.rows.append((program, figures))
        cells = [f"{figures[column]:.{self.digits}f}" for column in self.columns]
        return self.line(program.name, [*cells, *(f"{ratio(figures):.2f}" for ratio in self.ratios.values())])

    def means(self) -> str:
        lines = []
        for group in ("large", "suite", "workloads", "all"):
            rows = [figures for program, figures in self.rows if group in program.groups and program.name not in FOLDED]
            if rows and self.ratios:
                means = (statistics.geometric_mean(map(ratio, rows)) for ratio in self.ratios.values())
                cells = ["" for _ in self.columns] + [f"{mean:.2f}" for mean in means]
                lines.append(self.line(f"mean of {len(rows)}: {group}", cells))
        return "\n".join(lines)


def quotient(numerators: Sequence[str], denominator: str) -> Ratio:
    return lambda figures: min(figures[name] for name in numerators) / figures[denominator]


def gains(compilers: Sequence[str]) -> dict[str, Ratio]:
    """MLton's figure over Kiloton's, so that more is better, for whichever comparisons these compilers allow."""
    wanted = {
        "mlton/native": (["mlton"], "native"),
        "best/native": (list(MLTON_FLAGS), "native"),
        "mlton-c/c": (["mlton-c"], "c"),
    }
    return {name: quotient(theirs, ours) for name, (theirs, ours) in wanted.items() if {*theirs, ours} <= {*compilers}}
