"""Random C signatures, called from Standard ML and from C. Each side prints what it received.

The C is compiled by gcc for even seeds and by clang for odd ones. Narrow values are cut from wider ones, so that junk
lies above them unless someone extends them, and C keeps values in its callee-saved registers while it calls back.
"""

import random
from dataclasses import dataclass
from pathlib import Path

from scripts import mlton
from tests.fuzz.choices import Batch, Parts
from tests.harness import Setting, succeed

COMPILERS = ("gcc", "clang")
C_PRELUDE = r"""#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
static void show(int64_t value) { printf("%lu\n", (uint64_t)value); fflush(stdout); }
static int64_t hide(uint64_t value) { volatile uint64_t hidden = value; return (int64_t)hidden; }
#define SHOW_MISALIGNMENT() show(hide((uintptr_t)__builtin_frame_address(0)) % 16)
"""
ML_PRELUDE = r"""val zero = Word64.fromInt (length (CommandLine.arguments ()))
fun show n = print (Word64.fmt StringCvt.DEC (Word64.fromLargeInt n) ^ "\n")
"""


@dataclass(frozen=True)
class Type:
    """A value of any type is made from a 64-bit word, and shown as one. A real holds a 16-bit integer."""

    structure: str
    bits: int

    @property
    def family(self) -> str:
        return self.structure.rstrip("0123456789")

    @property
    def c(self) -> str:
        return {"Int": f"int{self.bits}_t", "Word": f"uint{self.bits}_t"}.get(self.family) or C_REALS[self.structure]

    @property
    def ml(self) -> str:
        return f"{self.structure}.{self.family.lower()}"

    def in_c(self, word: int) -> str:
        return f"({self.c})({'int16_t' if self.family == 'Real' else self.c})hide({word}u)"

    def in_ml(self, word: int) -> str:
        cut = f"Word{self.bits}.fromLarge (0w{word} + zero)"
        if self.family == "Word":
            return cut
        return f"{self.structure}.fromLarge{'Int' if self.family == 'Real' else ''} (Word{self.bits}.toLargeIntX ({cut}))"

    def shown_in_ml(self, value: str) -> str:
        convert = {"Int": "toLarge", "Word": "toLargeInt", "Real": "toLargeInt IEEEReal.TO_ZERO"}[self.family]
        return f"show ({self.structure}.{convert} ({value}))"

    def expected(self, word: int) -> int:
        low = word % (1 << self.bits)
        return low if self.family == "Word" else (low - (low >> (self.bits - 1) << self.bits)) % (1 << 64)


C_REALS = {"Real32": "float", "Real64": "double"}
WHOLE = [Type(f"{family}{bits}", bits) for family in ("Int", "Word") for bits in (8, 16, 32, 64)]
REAL = [Type(structure, 16) for structure in C_REALS]
PROMOTED = [Type("Int32", 32), Type("Word64", 64), Type("Real64", 16)]


class Signature:
    def __init__(self, seed: int, parts: Parts) -> None:
        rng = random.Random(seed)
        self.name = f"f{seed}"
        self.style = rng.choice(["direct", "indirect", "variadic", "reentrant", "reentrant"])
        types = PROMOTED if self.style == "variadic" else WHOLE + REAL * rng.choice([0, 2, 8])
        drawn = [parts.next(rng) for _ in range(rng.randint(0, 24))]
        streams = [rng] * (self.style == "variadic") + [stream for stream, kept in drawn if kept]
        self.arguments = [(stream.choice(types), stream.getrandbits(64)) for stream in streams]
        self.result, self.result_word = rng.choice(WHOLE + REAL), rng.getrandbits(64)
        self.kept_words = [rng.getrandbits(63) for _ in range(6)]

    def c(self) -> str:
        parameters = [f"{kind.c} a{index}" for index, (kind, _) in enumerate(self.arguments)]
        body = "".join(f"show((int64_t)a{index}); " for index in range(len(parameters)))
        head = ", ".join(parameters) or "void"
        text = ""
        if self.style == "variadic":
            fetches = (f"{each} = va_arg(rest, {each.split()[0]}); " for each in parameters[1:])
            head, body = f"{parameters[0]}, ...", f"va_list rest; va_start(rest, a0); {''.join(fetches)}va_end(rest); {body}"
        if self.style == "reentrant":
            text = f"{self.result.c} {self.name}_back({head});\n"
            body += "".join(f"int64_t k{index} = hide({word}u); " for index, word in enumerate(self.kept_words))
            body += f"show((int64_t){self.name}_back({', '.join(kind.in_c(word) for kind, word in self.arguments)})); "
            body += "".join(f"show(k{index}); " for index in range(len(self.kept_words)))
        result = self.result.in_c(self.result_word)
        return f"{text}{self.result.c} {self.name}({head}) {{\n  SHOW_MISALIGNMENT(); {body}\n  return {result};\n}}\n"

    def ml(self) -> str:
        arrow = f"{' * '.join(kind.ml for kind, _ in self.arguments) or 'unit'} -> {self.result.ml}"
        function = f'_import "{self.name}" {"reentrant" if self.style == "reentrant" else ""} : {arrow};'
        text = ""
        if self.style == "indirect":
            function = f'(_import * : MLton.Pointer.t -> {arrow};) (_address "{self.name}" : MLton.Pointer.t;)'
        if self.style == "reentrant":
            names = [f"a{index}" for index in range(len(self.arguments))]
            shows = "".join(f"{kind.shown_in_ml(name)}; " for name, (kind, _) in zip(names, self.arguments))
            text = f'val () = (_export "{self.name}_back" : ({arrow}) -> unit;)\n'
            text += f"  (fn ({', '.join(names)}) => ({shows}{self.result.in_ml(self.result_word)}))\n"
        call = f"({function}) ({', '.join(kind.in_ml(word) for kind, word in self.arguments)})"
        return f"{text}val () = {self.result.shown_in_ml(call)}\n"

    def expected(self) -> list[int]:
        arguments = [kind.expected(word) for kind, word in self.arguments]
        result = self.result.expected(self.result_word)
        return [0, *arguments, *([*arguments, result, *self.kept_words] if self.style == "reentrant" else []), result]


def generate(_: Setting, seeds: range, omitted: frozenset[int], folder: Path) -> Batch:
    parts = Parts(omitted)
    cases = {seed: Signature(seed, parts) for seed in seeds}
    for parity, compiler in enumerate(COMPILERS):
        (folder / f"{compiler}.c").write_text(C_PRELUDE + "".join(cases[seed].c() for seed in seeds if seed % 2 == parity))
        succeed([compiler, "-O2", "-fPIC", "-c", f"{compiler}.c"], folder)
    source = ML_PRELUDE + "".join(f'val () = print "case {seed}\\n"\n{case.ml()}' for seed, case in cases.items())
    (folder / "cases.sml").write_text(source)
    dump = mlton.dump("cases.sml", {"cases.sml": source.encode()}, ["-default-ann", "allowFFI true"])
    expected = "".join(f"{line}\n" for seed, case in cases.items() for line in [f"case {seed}", *case.expected()])
    return Batch([*dump, *(f"{compiler}.o" for compiler in COMPILERS)], expected, parts.made)
