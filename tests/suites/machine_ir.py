"""Machine IR as a target: the examples in its docs, the Pico compiler, awkward files, and the way back from text."""

import functools
import platform
import re
from pathlib import Path

from bench.cliffs import build_cost
from bench.shapes import SHAPES, program
from scripts.cache import CHECKOUT
from scripts.regression import sources
from tests.harness import STRESS, Case, Setting, execute, expect_success, expect_text, read, succeed
from tests.suites import regression

CLIFFS = ("checks", "two-switches", "automaton", "live-across-calls", "live-objects", "wide-join")
EXAMPLE = re.compile(r"^```(mir|pico)( amd64)?\n(.*?)^```\n\n```(output|error)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PICO_FAULTS = {
    "fun main() = x": "1:14: error: x is not defined",
    "fun main() = (1": "1:16: error: expected `)`, found the end of the file",
    "fun f(x) = x\nfun main() = f()": "2:14: error: f takes 1 values, not 0",
    "fun main() = case 1 of A => 1 end": "1:24: error: A is not a constructor",
    "fun f() = 1": " error: the program needs a `fun main()`",
    "fun main() = " + "(" * 100000: "error: expected less nesting",
}
# Each would break out of a comment, a string or a directive if it were written as it is.
AWKWARD_NAME = r"*/ \"; .error \\\n#error ??/ %s $(exit) \xFF'"
AWKWARD_PROGRAM = f"""
import Stdio_printStdout(String)
source_name "{AWKWARD_NAME}"
source 0, 0
source 0, 0
source_seq (0)
source_seq (1)
object `{AWKWARD_NAME}`(String)
static `{AWKWARD_NAME}` = `{AWKWARD_NAME}`("{AWKWARD_NAME}")
main `{AWKWARD_NAME}`
func `{AWKWARD_NAME}`() noreturn noraise {{
`{AWKWARD_NAME}`:
  `{AWKWARD_NAME}` = @`{AWKWARD_NAME}`
  ccall Stdio_printStdout(`{AWKWARD_NAME}`.0)
  ccall exit(0) noreturn
}}
import exit(w32)
"""


def output_of(setting: Setting, emitter: str, file, folder: Path) -> str:
    setting.compile(emitter, ["-output", "program", file], folder)
    return expect_success([file], setting.run(["./program"], folder))


def pico(setting: Setting, source, output: str, folder: Path) -> None:
    succeed([setting.build / "bin/pico", source, output], folder)


def check_output(setting: Setting, emitter: str, language: str, text: str, expected: str, folder: Path) -> None:
    (folder / f"example.{language}").write_text(text)
    if language == "pico":
        pico(setting, "example.pico", "example.mir", folder)
    expect_text(expected, output_of(setting, emitter, "example.mir", folder))
    setting.compile(emitter, ["-stop", "mir", "-output", "again.mir", "example.mir"], folder)
    expect_text(expected, output_of(setting, emitter, "again.mir", folder))


def check_error(setting: Setting, text: str, expected: str, folder: Path) -> None:
    (folder / "example.mir").write_text(text)
    outcome = execute([setting.kiloton, "example.mir"], folder)
    assert outcome.status == 1, outcome
    expect_text(expected, outcome.err)
    assert [file.name for file in folder.iterdir()] == ["example.mir"]


def documented(setting: Setting, page: str):
    text = (CHECKOUT / f"docs/{page}.md").read_text()
    examples = EXAMPLE.findall(text)
    assert len(examples) == len(re.findall("^```(mir|pico)", text, re.MULTILINE)), f"an example in {page} has no result"
    for number, (language, needs_amd64, source, kind, expected) in enumerate(examples, start=1):
        if kind == "error":
            yield Case(f"{page}-{number}", functools.partial(check_error, setting, source, expected), quick=True)
        elif not needs_amd64 or platform.machine() == "x86_64":
            for emitter in setting.emitters:
                action = functools.partial(check_output, setting, emitter, language, source, expected)
                yield Case(f"{page}-{number}/{emitter}", action, quick=True)


def check_tutorial_quotes(_: Path) -> None:
    code = {line.strip() for file in (CHECKOUT / "examples/pico").iterdir() for line in read(file).splitlines()}
    quotes = re.findall(r"^```cpp\n(.*?)\n```", read(CHECKOUT / "docs/tutorial.md"), re.MULTILINE | re.DOTALL)
    assert quotes
    for line in "\n".join(quotes).splitlines():
        assert line in code, f"the example no longer has the line: {line}"


def check_tour(setting: Setting, folder: Path) -> None:
    pico(setting, CHECKOUT / "examples/tour.pico", "tour", folder)
    expect_text("500000500000\n45\n0\n", succeed(["./tour"], folder))


def check_pico_faults(setting: Setting, folder: Path) -> None:
    for text, message in PICO_FAULTS.items():
        (folder / "bad.pico").write_text(text)
        outcome = execute([setting.build / "bin/pico", "bad.pico", "bad"], folder)
        assert outcome.status == 1 and message in outcome.err, outcome


def check_awkward_text(setting: Setting, emitter: str, folder: Path) -> None:
    file = folder / "it's a \"file\" $(exit).mir"
    file.write_bytes(b"\xef\xbb\xbf// caf\xc3\xa9" + AWKWARD_PROGRAM.replace("\n", "\r\n").rstrip().encode())
    expect_text("*/ \"; .error \\\n#error ??/ %s $(exit) \xff'", output_of(setting, emitter, file.name, folder))


def check_assembly_in_awkward_file(setting: Setting, emitter: str, folder: Path) -> None:
    name = '"; .error; \\\n.error %1{|}.mir'
    (folder / name).write_text('func main() {\nasm "nop /* {|} */" ()\nreturn\n}')
    for compiler in ("gcc", "clang"):
        setting.compile(emitter, ["-cc", compiler, "-debug", "true", "-output", "a", name], folder)
        succeed(["./a"], folder)


def check_exit(setting: Setting, emitter: str, folder: Path) -> None:
    endings = {"return 7": (7, ""), "raise 1.5": (1, "unhandled exception\n")}
    for transfer, expected in endings.items():
        (folder / "leave.mir").write_text(f"func main() -> w32 {{\n{transfer}\n}}")
        setting.compile(emitter, ["leave.mir"], folder)
        outcome = setting.run(["./leave"], folder)
        assert (outcome.status, outcome.err) == expected, outcome


def check_longest_sequence(setting: Setting, emitter: str, folder: Path) -> None:
    """Empty elements take no room, but the optimiser counts on the limit."""
    for length, status in ((2**48 - 1, 0), (2**48, 1)):
        body = f"func main() {{\n@kept = new Units length {length}\nreturn\n}}"
        (folder / "long.mir").write_text(f"sequence Units()\nglobal kept: Units = 1\n{body}")
        setting.compile(emitter, ["long.mir"], folder)
        outcome = setting.run(["./long"], folder)
        assert (outcome.status, "Unable to allocate sequence" in outcome.err) == (status, status == 1), outcome


def check_clang_leaves_libm_alone(setting: Setting, folder: Path) -> None:
    """cosh 2 is inexact, so rounding up and rounding down must differ."""
    (folder / "round.mir").write_text(
        """import round_up(w32)
        func main() -> w32 {
          ccall round_up(0)
          low = Real32_Math_cosh(2.0)
          ccall round_up(1)
          high = Real32_Math_cosh(2.0)
          are_equal = Real32_equal(low, high)
          return are_equal
        }"""
    )
    (folder / "up.c").write_text("#include <fenv.h>\nvoid round_up(int up) { fesetround(up ? FE_UPWARD : FE_DOWNWARD); }")
    setting.compile("c", ["-cc", "clang", "round.mir", "up.c"], folder)
    succeed(["./round"], folder)


def check_round_trip(setting: Setting, source: Path, folder: Path) -> None:
    """The program goes through text twice, and then passes as it does from the dump."""
    *flags, dump = regression.dump(source)
    emitter = setting.emitters[0]
    setting.compile(emitter, [*flags, "-stop", "mir", "-output", "first.mir", dump], folder)
    setting.compile(emitter, ["-stop", "mir", "-output", "second.mir", "first.mir"], folder)
    expect_text(read(folder / "first.mir"), read(folder / "second.mir"))
    assert 5 * (folder / "first.mir").stat().st_size < Path(dump).stat().st_size
    regression.check_inputs(setting, source, [*flags, "second.mir"], emitter, folder)


def check_memory_grows_with_size(setting: Setting, name: str, _: Path) -> None:
    shape, size = SHAPES[name]
    small, large = (build_cost(setting.kiloton, "native", shape, each).peak_bytes for each in (size // 10, size))
    assert large <= 12 * small, f"{small} bytes, and {large} for ten times the input"


def check_shelves_are_roots(setting: Setting, emitter: str, folder: Path) -> None:
    text, expected = SHAPES["scattered-deaths"][0](200)
    (folder / "a.mir").write_text(text)
    setting.compile(emitter, ["-shelf-reach", "0", "-runtime", " ".join(STRESS), "a.mir"], folder)
    expect_text(str(expected), succeed(["./a"], folder))


def check_many_addresses_in_statics(setting: Setting, emitter: str, folder: Path) -> None:
    """Roots point to each other and to constants, often enough for C to chain both, and once to a third heap."""
    count = 20_000
    text = "object Box(w64)\nobject Cell(box: Box, next: mut Cell)\nstatic mutable b0 = Box(7)\nstatic c0 = Cell(@b0, 1)\n"
    text += "".join(f"static b{i} = Box({i})\nstatic c{i} = Cell(@b{i}, @c{i - 1})\n" for i in range(1, count))
    body = f"list = @c{count - 1}\ntop:\nswitch list as w64 {{1 -> done, else -> cell}}\n"
    body += "cell:\nx = Word64_add(x, list.box.0)\nlist = list.next\ngoto top\ndone:"
    (folder / "a.mir").write_text(program(body, text))
    setting.compile(emitter, ["a.mir"], folder)
    expect_text(str(1 + 7 + sum(range(count))), succeed(["./a"], folder))


def write_huge_frame(folder: Path) -> None:
    """The recursion writes nothing but a return address in each 2 MB, which is twice the guard."""
    count = 1 << 18
    loads = "".join(f"v{i} = at(w64, memory, {8 * i})\n" for i in range(count))
    sums = "".join(f"x = Word64_add(x, v{i})\n" for i in range(count))
    function = "func f(x: w64, memory: cptr) -> w64 {\nswitch x {0 -> never, else -> deeper}\n"
    function += f"never:\n{loads}x = call f(x, memory)\n{sums}return x\n"
    function += "deeper:\ny = call f(x, memory)\nx = Word64_add(x, y)\nreturn x\n}\nimport malloc(w64) -> cptr"
    (folder / "a.mir").write_text(program("memory = ccall malloc(8)\nx = call f(x, memory)", function))


def check_huge_frame_meets_the_guard(setting: Setting, folder: Path) -> None:
    write_huge_frame(folder)
    succeed([setting.kiloton, "-j", "1", "-optimize", "false", "a.mir"], folder)
    for megabytes in range(16, 21):
        outcome = setting.run(["./a", "@MLton", "max-heap", f"{megabytes}m", "--"], folder)
        assert (outcome.status, outcome.err) == (1, "Out of memory.  Unable to grow the stack.\n"), outcome


def check_huge_frame_is_probed_in_c(setting: Setting, folder: Path) -> None:
    """It reads the C, which takes over a minute to compile."""
    write_huge_frame(folder)
    succeed([setting.kiloton, "-j", "1", "-optimize", "false", "-codegen", "c", "-stop", "g", "a.mir"], folder)
    text = "".join(read(file) for file in sorted(folder.glob("a.*.c")))
    depths = [int(depth) for depth in re.findall(r"\(void\)KT_VOLATILE\(u8, sp, -(\d+)\)", text)]
    assert depths == [step << 19 for step in (1, 2, 3)], depths


def cases(setting: Setting):
    yield from documented(setting, "machine-ir")
    yield from documented(setting, "tutorial")
    yield Case("tutorial-quotes", check_tutorial_quotes, quick=True)
    yield Case("pico-tour", functools.partial(check_tour, setting), quick=True)
    yield Case("pico-faults", functools.partial(check_pico_faults, setting), quick=True)
    for emitter in setting.emitters:
        yield Case(f"awkward-text/{emitter}", functools.partial(check_awkward_text, setting, emitter), quick=True)
        yield Case(f"awkward-assembly/{emitter}", functools.partial(check_assembly_in_awkward_file, setting, emitter))
        yield Case(f"longest-sequence/{emitter}", functools.partial(check_longest_sequence, setting, emitter))
        yield Case(f"exit/{emitter}", functools.partial(check_exit, setting, emitter), quick=True)
        yield Case(f"shelves/{emitter}", functools.partial(check_shelves_are_roots, setting, emitter))
        yield Case(f"many-statics/{emitter}", functools.partial(check_many_addresses_in_statics, setting, emitter))
    if "native" in setting.emitters:
        yield Case("huge-frame", functools.partial(check_huge_frame_meets_the_guard, setting))
    if "c" in setting.emitters:
        yield Case("huge-frame-in-c", functools.partial(check_huge_frame_is_probed_in_c, setting))
    yield Case("clang-and-libm", functools.partial(check_clang_leaves_libm_alone, setting))
    for name in CLIFFS if "native" in setting.emitters else ():
        yield Case(f"no-cliff/{name}", functools.partial(check_memory_grows_with_size, setting, name))
    for source in sources():
        action = functools.partial(check_round_trip, setting, source)
        yield Case(f"round-trip/{source.stem}", action, source.stem in regression.QUICK)
