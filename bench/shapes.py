"""Machine IR in the shapes that compilers choke on. Each function gives a program of some size, and what it prints."""

import random
from collections.abc import Callable
from functools import partial

MASK = (1 << 64) - 1
Shape = Callable[[int], tuple[str, int]]


def program(body: str, declarations: str = "") -> str:
    """`body` starts with x = 1, which the compiler cannot know, and leaves its result in x."""
    head = "import printf(String, w64)\nimport getpagesize() -> w32\nimport llabs(w64) -> w64\n"
    start = "page = ccall getpagesize()\nis_some = WordU32_lt(0, page)\nx = WordU32_extdToWord64(is_some)\n"
    return f'{head}{declarations}\nfunc main() {{\n{start}{body}\nccall printf("%lu\\0", x)\nreturn\n}}\n'


def blocks(count: int) -> tuple[str, int]:
    """Tests, allocations and calls in one function."""
    body = []
    x = 1
    for i in range(count // 4):
        body.append(f"low = Word64_andb(x, {1 + i % 7})\nswitch low {{0 -> even{i}, else -> odd{i}}}\n")
        body.append(f"even{i}:\nbox = new Box(x)\nx = call open(box, {i % 3})\ngoto join{i}\n")
        body.append(f"odd{i}:\nx = WordU64_mul(x, 3)\njoin{i}:\nx = Word64_add(x, {i})\n")
        x = ((x * 3 if x & (1 + i % 7) else x + i % 3) + i) & MASK
    callee = "object Box(w64)\nfunc open(box: Box, n: w64) -> w64 {\nswitch n {0 -> done, else -> more}\n"
    callee += "done:\nreturn box.0\nmore:\nn = Word64_sub(n, 1)\nx = call open(box, n)\nx = Word64_add(x, 1)\nreturn x\n}"
    return program("".join(body), callee), x


def statements(count: int) -> tuple[str, int]:
    """One block."""
    x = 1
    for i in range(count // 2):
        x = (x * 3 & MASK) ^ i
    return program("".join(f"x = WordU64_mul(x, 3)\nx = Word64_xorb(x, {i})\n" for i in range(count // 2))), x


def switch(count: int) -> tuple[str, int]:
    """An interpreter's loop, which visits each case once."""
    cases = ", ".join(f"{i + 1} -> case{i}" for i in range(count))
    arms = "".join(f"case{i}:\nx = WordU64_mul(x, {2 * i + 3})\ngoto next\n" for i in range(count))
    x = 1
    for i in range(count):
        x = x * (2 * i + 3) & MASK
    return program(f"i = x\ntop:\nswitch i {{{cases}, else -> done}}\n{arms}next:\ni = Word64_add(i, 1)\ngoto top\ndone:"), x


def checks(count: int) -> tuple[str, int]:
    """A hash of an array's elements, each behind a bounds check."""
    body = f"size = Word64_add(x, {count})\na = new Words length size\n@kept = a\n"
    body += "".join(f"a[{i}] = {i}\n" for i in range(count)) + "ccall printf(\"\\0\", x)\na = @kept\n"
    x = 1
    for i in range(count):
        body += f"fits = WordU64_lt({i}, a.length)\nif fits then ok{i} else fail\nok{i}:\n"
        body += f"x = Word64_xorb(x, a[{i}])\nx = WordU64_mul(x, 31)\n"
        x = (x ^ i) * 31 & MASK
    body += "x = WordU64_rem(x, size)\ngoto done\nfail:\nx = 0\ndone:"
    return program(body, "sequence Words(mut w64)\nglobal kept: Words = 1"), x % (count + 1)


def two_switches(count: int) -> tuple[str, int]:
    """The first chooses the constant that the second tests."""
    first, second = (", ".join(f"{i} -> {label}{i}" for i in range(count)) for label in ("choose", "use"))
    body = f"switch x {{{first}, else -> join}}\n"
    body += "".join(f"choose{i}:\nx = {7 * i % count}\ngoto join\n" for i in range(count))
    body += f"join:\nswitch x {{{second}, else -> done}}\n"
    body += "".join(f"use{i}:\nx = ccall llabs({-i})\ngoto done\n" for i in range(count))
    return program(f"{body}done:"), 7 % count


def automaton(count: int) -> tuple[str, int]:
    """Each state may go on, back, to the start or to the end."""
    body = "input = x\n"
    for i in range(count):
        body += f"state{i}:\nx = Word64_add(x, {i})\ninput = ccall llabs(input)\n"
        body += f"switch input {{0 -> state{count}, 2 -> state{max(i - 1, 0)}, 3 -> state0, else -> state{i + 1}}}\n"
    return program(f"{body}state{count}:"), 1 + sum(range(count))


def live_values(count: int) -> tuple[str, int]:
    """Each outlives the calls that give all the later ones."""
    body = "".join(f"x = Word64_add(x, 1)\nv{i} = ccall llabs(x)\n" for i in range(count))
    body += "".join(f"x = Word64_add(x, v{i})\n" for i in range(count))
    return program(body), 1 + count + sum(range(2, count + 2))


def live_across_calls(count: int, shuffled: bool = False) -> tuple[str, int]:
    """The same with objects, from calls that may collect or raise. If `shuffled`, they die in any order between calls."""
    body = "".join(f"x = Word64_add(x, 1)\nv{i} = call boxed(x) catch failed\n" for i in range(count))
    for i in random.Random(0).sample(range(count), count) if shuffled else range(count):
        body += f"x = Word64_add(x, v{i}.0)\n" + ("box = call boxed(x)\nx = box.0\n" if shuffled else "")
    body += "goto done\nhandler failed(code: w64):\nx = code\ndone:"
    callee = "object Box(w64)\nfunc boxed(x: w64) -> Box {\nx = ccall llabs(x)\nswitch x {0 -> bad, 1 -> again, else -> good}\n"
    callee += "bad:\nraise x\nagain:\nbox = call boxed(2)\nx = box.0\ngood:\nbox = new Box(x)\nreturn box\n}"
    return program(body, callee), 1 + count + sum(range(2, count + 2))


def live_objects(count: int) -> tuple[str, int]:
    """All are made first, and each is wanted in one arm of a chain of tests."""
    body = "".join(f"x = Word64_add(x, 1)\nv{i} = new Box(x)\n" for i in range(count))
    for i in range(count):
        body += f"found = Word64_equal(x, {i + 2})\nif found then yes{i} else no{i}\nyes{i}:\n@kept = v{i}\ngoto done\nno{i}:\n"
    body += 'done:\nccall printf("\\0", x)\nbox = @kept\nx = box.0'
    return program(body, "object Box(w64)\nglobal kept: Box = 1"), count + 1


def wide_join(count: int) -> tuple[str, int]:
    """Each arm of a switch changes one of a tenth as many variables, and all are live after it."""
    body = "".join(f"v{i} = x\n" for i in range(count // 10))
    body += f"switch x {{{', '.join(f'{i} -> arm{i}' for i in range(count))}, else -> join}}\n"
    body += "".join(f"arm{i}:\nv{i // 10} = Word64_add(x, {i})\ngoto join\n" for i in range(count))
    body += "join:\n" + "".join(f"x = Word64_add(x, v{i})\n" for i in range(count // 10))
    return program(body), 2 + count // 10


def loop_nest(depth: int) -> tuple[str, int]:
    """Each loop has a counter of its own, and runs once."""
    body = "once = x\n" + "".join(f"i{i}: w64 = 0\ntop{i}:\nx = Word64_add(x, 1)\n" for i in range(depth))
    for i in reversed(range(depth)):
        body += f"i{i} = Word64_add(i{i}, 1)\nagain = WordS64_lt(i{i}, once)\nif again then top{i} else end{i}\nend{i}:\n"
    return program(body), 1 + depth


def statics(count: int) -> tuple[str, int]:
    """One list."""
    cells = "".join(f"static s{i} = Cons({i}, {f'@s{i - 1}' if i else 1})\n" for i in range(count))
    body = f"list = @s{count - 1}\ntop:\nswitch list as w64 {{1 -> done, else -> cell}}\n"
    body += "cell:\nx = Word64_add(x, list.0)\nlist = list.1\ngoto top\ndone:"
    return program(body, f"object Cons(w64, Cons)\n{cells}"), 1 + sum(range(count))


def functions(count: int) -> tuple[str, int]:
    """A chain of calls, in which each function is called from two places."""
    chain = "".join(
        f"func f{i}(x: w64) -> w64 {{\nswitch x {{0 -> never, else -> usual}}\nnever:\ntail f{i + 1}({i})\n"
        f"usual:\nx = call f{i + 1}(x)\nx = Word64_add(x, {i})\nreturn x\n}}\n"
        for i in range(count)
    )
    return program("x = call f0(x)", f"{chain}func f{count}(x: w64) -> w64 {{\nreturn x\n}}"), 1 + sum(range(count))


SHAPES: dict[str, tuple[Shape, int]] = {
    "blocks": (blocks, 100_000),
    "statements": (statements, 200_000),
    "switch": (switch, 10_000),
    "checks": (checks, 10_000),
    "two-switches": (two_switches, 10_000),
    "automaton": (automaton, 10_000),
    "live-values": (live_values, 5_000),
    "live-across-calls": (live_across_calls, 10_000),
    "scattered-deaths": (partial(live_across_calls, shuffled=True), 5_000),
    "live-objects": (live_objects, 10_000),
    "wide-join": (wide_join, 10_000),
    "loop-nest": (loop_nest, 1_000),
    "statics": (statics, 1_000_000),
    "functions": (functions, 50_000),
}
