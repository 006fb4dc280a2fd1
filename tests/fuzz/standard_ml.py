"""Random Standard ML, built from typed templates. Stock MLton says what it must print.

In a template, `<int>` is a hole for an expression of that type, `<int|x#:word>` one that may also use a variable, and
`<int*>` one that runs many times. `#` becomes a fresh number, and `T` and `U` stand for any types.
"""

import functools
import random
import re
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from scripts import cache, mlton
from tests.fuzz.choices import Batch, Parts
from tests.harness import Setting, succeed

PRELUDE = Path(__file__).with_name("prelude.sml")
MLTON_FLAGS = "@MLton copy-generational-ratio 100 -- -native-optimize 0 -keep machine -layout-width 1000000000".split()
INTEGERS = {"i8": ("Int8", 8), "i16": ("Int16", 16), "int": ("Int", 32), "i64": ("Int64", 64), "big": ("IntInf", 130)}
WORDS = {"w8": ("Word8", 8), "w16": ("Word16", 16), "word": ("Word", 32), "w64": ("Word64", 64)}
REALS = {"r32": "Real32", "real": "Real"}
TYPES = [*INTEGERS, *WORDS, *REALS, *["int"] * 4, "bool", "string", "ints", "tree", "shape", "cell", "row", "func"]
REPEATS = 12  # The most that a loop goes round, and about the length of a list or an array.
MOST_STEPS = 30_000

ANY_TYPE = [
    *["if <bool> then <T> else <T>", "let val x# = <U> in <T|x#:U> end", "(<unit>; <T>)"] * 3,
    "let val (x#, y#) = if <bool> then (<U>, <T>) else (<U>, <T>) in <T|x#:U,y#:T> end",
    "<T> handle Overflow => <T>",
    "<T> handle Subscript => <T> | Div => <T> | Thrown (x#, y#) => <T|x#:int,y#:ints>",
    "if <bool> andalso <bool> andalso <bool> then raise Thrown (<int>, <ints>) else <T>",
    "case <int> of 0 => <T> | 1 => <T> | 2 => <T> | 3 => <T> | 5 => <T> | ~1 => <T> | x# => <T|x#:int>",
    "case <ints> of [] => <T> | [x#] => <T|x#:int> | x# :: y# => <T|x#:int,y#:ints>",
    "case <tree> of Leaf => <T> | Node (x#, y#, z#) => <T|x#:tree,y#:int,z#:tree>",
    "case <shape> of Dot => <T> | Small x# => <T|x#:w8> | Round x# => <T|x#:real>"
    " | Mixed (x#, y#, z#) => <T|x#:i16,y#:string,z#:w64>",
    "case (if <bool> then SOME <U> else NONE) of NONE => <T> | SOME x# => <T|x#:U>",
    "foldl (fn (x#, y#) => <T*|x#:int,y#:T>) <T> <ints>",
    "foldr (fn (x#, y#) => <T*|x#:int,y#:T>) <T> <ints>",
    "Array.foldli (fn (x#, y#, z#) => <T*|x#:int,y#:int,z#:T>) <T> <row>",
    "let val n# = few <int> fun f# (x#, y#, z#) = if x# >= n# then y# else"
    " f# (x# + 1, <T*|x#:int,y#:T,z#:U>, <U*|x#:int,y#:T,z#:U>) in f# (0, <T>, <U>) end",
    "let fun f# x# = if x# <= 0 then <T> else let val y# = f# (x# - 1) in <T*|x#:int,y#:T> end in f# (few <int>) end",
    "let val r# = ref <T> in app (fn x# => let val y# = !r# in r# := <T*|x#:int,y#:T> end) <ints>; !r# end",
    "Vector.sub (Vector.tabulate (5, fn x# => <T*|x#:int>), <int> mod 6)",
    "MLton.Cont.callcc (fn k# => if <bool> then MLton.Cont.throw (k#, <T>) else <T>)",
]
INTEGER = [
    *(f"S.{name} (<T>, <T>)" for name in "+ + - - * div mod quot rem min max".split()),
    *["S.~ <T>", "S.abs <T>", "S.fromInt (<int> mod 100)", "S.fromLarge (<big> mod 128)", "S.fromLarge <big>"],
]
WORD = [
    *(f"S.{name} (<T>, <T>)" for name in "+ - * div mod andb orb xorb".split()),
    *(f"S.{name} (<T>, {count})" for name in ("<<", ">>", "~>>") for count in ("<word>", "<word> mod 0w33")),
    *["S.notb <T>", "S.~ <T>", "S.fromInt <int>", "S.fromLarge <w64>", "S.fromLargeInt <big>"],
]
REAL = [
    *(f"S.{name} (<T>, <T>)" for name in "+ - * / min".split()),
    *(f"S.{name} <T>" for name in "~ abs Math.sqrt realFloor realRound".split()),
    *["S.fromInt <int>", "S.*+ (<T>, <T>, <T>)", "S.fromLarge IEEEReal.TO_NEGINF <real>"],
]
OF_TYPE = {
    "int": ["length <ints>", "size <string>", "!<cell>", "<func> <int>", "Array.sub (<row>, opaque <int>)", "weight <tree>"]
    + ["Array.sub (<row>, <int> mod 8)", "Word8.toIntX <w8>", "Word16.toInt <w16>", "Word.toIntX <word>"]
    + ["Int8.toInt <i8>", "Int64.toInt <i64>", "floor <real>", "Real32.round <r32>", "ord (String.sub (<string>, 1))"],
    "w64": ["Word8.toLargeX <w8>", "Word16.toLarge <w16>", "Word.toLargeX <word>"],
    "word": ["MLton.Word.rol (<word>, <word>)", "MLton.Word.ror (<word>, <word>)"],
    "big": ["Int64.toLarge <i64>", "Word64.toLargeInt <w64>", "IntInf.andb (<big>, <big>)", "IntInf.<< (<big>, 0w61)"],
    "real": ["Real32.toLarge <r32>"],
    "bool": ["not <bool>", "<bool> andalso <bool>", "<bool> orelse <bool>", "null <ints>", "<string> < <string>"]
    + [f"<{name}> = <{name}>" for name in ("int", "w8", "big", "string", "ints", "tree", "cell")]
    + [f"<{name}> {test} <{name}>" for name in [*INTEGERS, *WORDS, *REALS, "int"] for test in ("<", ">=")],
    "string": ["clip (<string> ^ <string>)", "clip (show_big <big>)", "implode (rev (explode <string>))"],
    "ints": ["trim (<int> :: <ints>)", "trim (<ints> @ <ints>)", "rev <ints>", "map (fn x# => <int*|x#:int>) <ints>"]
    + ["List.filter (fn x# => <bool*|x#:int>) <ints>", "List.tabulate (few <int>, fn x# => <int*|x#:int>)"],
    "tree": ["prune (Node (<tree>, <int>, <tree>))", "prune (foldl insert <tree> <ints>)"],
    "shape": ["Small <w8>", "Round <real>", "Mixed (<i16>, <string>, <w64>)"],
    "cell": ["ref <int>"],
    "row": ["Array.fromList <ints>", "Array.array (few <int>, <int>)", "Array.tabulate (9, fn x# => <int*|x#:int>)"],
    "func": ["fn x# => <int*|x#:int>", "let val y# = <U> in fn x# => <int*|x#:int,y#:U> end"],
    "unit": ["<cell> := <int>", "Array.update (<row>, <int> mod 8, <int>)", "kept := <ints>", "note (show_U <U>)"]
    + ["Array.modify (fn x# => <int*|x#:int>) <row>", "if <bool> then <unit> else <unit>"],
}
LEAVES = {
    "bool": ["true", "false", "opaque true", "opaque false"],
    "string": ['""', '"a"', '"kiloton\\255"'],
    "ints": ["[] : ints", "[3, ~1, 4, 1, 5]", "!kept"],
    "tree": ["Leaf", "foldl insert Leaf [2, 1, 3]"],
    "shape": ["Dot", "opaque (Small 0w200)", "opaque (Round 0.5)"],
    "cell": ["shared"],
    "row": ["Array.tabulate (opaque 8, fn i => i * i)"],
    "func": ["fn x : int => x", "opaque Int.~"],
    "unit": ["()"],
}
MAY_RAISE = re.compile(r"\.(div|mod|quot|rem|sub|update|fromLarge|toInt|round|\*) |floor|raise")
HOLE = re.compile(r"<(\w+)(\*?)(?:\|([\w:,]+))?>")


def templates(kind: str) -> list[str]:
    found = OF_TYPE.get(kind, [])
    if kind in REALS:
        return found + [each.replace("S.", f"{REALS[kind]}.") for each in REAL]
    for family, shared in ((INTEGERS, INTEGER), (WORDS, WORD)):
        if kind in family:
            found = found + [each.replace("S.", f"{family[kind][0]}.") for each in shared]
    return [f"bounded ({each})" for each in found] if kind == "big" else found


def literal(rng: random.Random, kind: str) -> str:
    if kind in LEAVES:
        return rng.choice(LEAVES[kind])
    if kind in REALS:
        text = rng.choice(["0.0", "~0.0", "0.1", "1.0", "2.5", "~7.75", "16777217.0", "2147483647.5", "1e30", "1e~40"])
    else:
        bits = {**INTEGERS, **WORDS}[kind][1]
        near_edge = (1 << rng.choice([bits, bits - 1, rng.randrange(bits)])) + rng.randint(-1, 1)
        value = rng.choice([*[rng.randint(-2, 12)] * 4, near_edge, rng.getrandbits(bits)]) % (1 << bits)
        text = f"0w{value}" if kind in WORDS else str(value - (value >> (bits - 1) << bits)).replace("-", "~")
    return f"{rng.choice(['', 'opaque '])}{text} : {kind}"


@dataclass(frozen=True)
class Function:
    name: str
    parameters: tuple[str, ...]
    result: str
    steps: int

    def call(self, fuel: str) -> str:
        return f"{self.name} ({fuel}, {', '.join(f'<{kind}>' for kind in self.parameters)})"


@dataclass(frozen=True)
class Scope:
    variables: tuple[tuple[str, str], ...] = ()
    functions: tuple[Function, ...] = ()
    repeats: int = 1


class Writer:
    def __init__(self, parts: Parts) -> None:
        self.parts = parts
        self.names = 0
        self.steps = 0  # An estimate for the function being written.

    def leaf(self, rng: random.Random, kind: str, scope: Scope) -> str:
        names = [name for name, its_kind in scope.variables if its_kind == kind]
        return rng.choice(names[-4:]) if names and rng.random() < 0.75 else f"({literal(rng, kind)})"

    def expression(self, outer: random.Random, kind: str, scope: Scope, size: float) -> str:
        self.steps += scope.repeats
        if size < 1:
            return self.leaf(outer, kind, scope)
        rng, kept = self.parts.next(outer)
        if not kept:
            return self.leaf(rng, kind, scope)
        affordable = [each for each in scope.functions if each.steps * scope.repeats < MOST_STEPS]
        if (callees := [each for each in affordable if each.result == kind]) and rng.random() < 0.3:
            callee = rng.choice(callees)
            self.steps += callee.steps * scope.repeats
            template = callee.call("opaque 3")
        else:
            own, general = (
                [each for each in choices if scope.repeats < REPEATS**2 or "*|" not in each]
                for choices in (templates(kind), ANY_TYPE)
            )
            template = rng.choice(own if rng.random() < 0.55 and own else general)
            if MAY_RAISE.search(template) and rng.random() < 0.7:  # Or most results would be exceptions.
                template = f"({template}) handle _ => {self.leaf(rng, kind, scope)}"
        return self.fill(rng, template, kind, scope, size)

    def fill(self, rng: random.Random, template: str, kind: str, scope: Scope, size: float) -> str:
        self.names += 1
        kinds = {"T": kind, "U": rng.choice(TYPES)}
        template = re.sub(r"(?<=[<:_])[TU]\b", lambda match: kinds[match[0]], template.replace("#", str(self.names)))
        share = (size - 1) / max(1, len(HOLE.findall(template)))

        def fill_hole(hole: re.Match[str]) -> str:
            bound = tuple((name, of) for name, of in re.findall(r"(\w+):(\w+)", hole[3] or ""))
            inner = replace(scope, variables=scope.variables + bound, repeats=scope.repeats * (REPEATS if hole[2] else 1))
            return self.expression(rng, hole[1], inner, share * rng.uniform(0.3, 1.7))

        return f"(({HOLE.sub(fill_hole, template)}) : {kind})"

    def function(self, rng: random.Random, name: str, scope: Scope) -> tuple[Function, str]:
        """It may call itself twice, with less fuel, so it is too large to inline and its values outlive calls."""
        kinds = tuple(rng.choices(TYPES, k=rng.choice([1, 2, 3, 9])))
        result = rng.choice(TYPES)
        parameters = tuple((f"p{index}", kind) for index, kind in enumerate(kinds))
        function = Function(name, kinds, result, 0)
        again = function.call("fuel - 1")
        recursion = rng.choice(
            [again, f"let val x# = {again} in <T|x#:T> end", f"let val (x#, y#) = ({again}, {again}) in <T|x#:T,y#:T> end"]
        )
        self.steps = 0
        body = self.fill(rng, f"if fuel <= 0 then <T> else {recursion}", result, replace(scope, variables=parameters), 24)
        head = ", ".join(f"{parameter} : {kind}" for parameter, kind in parameters)
        return replace(function, steps=self.steps * 15), f"  fun {name} (fuel, {head}) : {result} =\n    {body}\n"

    def case(self, seed: int) -> str:
        rng = random.Random(seed)
        scope = Scope()
        text = "local\n"
        for index in range(rng.randint(0, 2)):
            function, definition = self.function(rng, f"g{index}", scope)
            scope = replace(scope, functions=(*scope.functions, function))
            text += definition
        text += f'in\n  val () = add ("{seed}", [\n'
        kinds = [*(function.result for function in scope.functions), *rng.choices(TYPES, k=2)]
        calls = [function.call("opaque 3") for function in scope.functions]
        checks = [self.fill(rng, template, kind, scope, 16) for template, kind in zip([*calls, "<T>", "<T>"], kinds)]
        return text + ",\n".join(f"    fn () => show_{kind} {check}" for kind, check in zip(kinds, checks)) + "])\nend\n"


def ask_mlton(text: str, folder: Path) -> None:
    (folder / "cases.sml").write_text(text)
    succeed([mlton.fetch().tool(), *MLTON_FLAGS, "cases.sml"], folder)
    (folder / "cases.ok").write_text(succeed(["./cases"], folder))
    (folder / "cases").unlink()


def generate(_: Setting, seeds: range, omitted: frozenset[int], folder: Path) -> Batch:
    """MLton takes most of the time, so its answers are cached, but for the single cases that shrinking tries."""
    writer = Writer(Parts(omitted))
    text = PRELUDE.read_text() + "".join(map(writer.case, seeds)) + "val () = run ()\n"
    if len(seeds) == 1:
        ask_mlton(text, folder)
    else:
        key = cache.digest(mlton.fetch().version, text, *MLTON_FLAGS)
        shutil.copytree(cache.entry("fuzz", key, functools.partial(ask_mlton, text)), folder, dirs_exist_ok=True)
    return Batch(["cases.machine"], (folder / "cases.ok").read_text(), writer.parts.made)
