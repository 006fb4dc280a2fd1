"""What gdb, perf and callgrind make of compiled programs. The programs are in tests/debugging."""

import functools
import itertools
import re
import shutil
import sys
from pathlib import Path

from scripts import mlton
from scripts.cache import CHECKOUT
from tests.harness import Case, Setting, execute, expect_success, read, succeed

SOURCES = CHECKOUT / "tests/debugging"
FFI = ["-default-ann", "allowFFI true"]
GDB = ["gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off"]
AWKWARD_FOLDER = 'my "odd" \\ ??/ é'


def build_tour(setting: Setting, emitter: str, folder: Path, *flags: str) -> None:
    """Without inlining, each call in the source leaves a frame."""
    inputs = mlton.dump("tour.sml", {"tour.sml": (SOURCES / "tour.sml").read_bytes()}, FFI)
    arguments = ["-disable-pass", "inline.*", "-cc-opt", "-fno-optimize-sibling-calls", *flags]
    setting.compile(emitter, [*arguments, "-output", "tour", *inputs, SOURCES / "tour.c"], folder)


def source_name(symbol: str) -> str:
    """An ML function's name without the numbers that MLton and the emitters add. MLton's `main` becomes `ML`."""
    match = re.fullmatch(r"ml_(\w+)_\d+_f\d+(?:_resume)?|(\w+)_\d+(?:\.\d+)?", symbol)
    name = match and (match[1] or match[2])
    return "ML" if name == "main" else name or symbol


def backtrace(folder: Path, function: str, *command: str) -> list[str]:
    out = succeed([*GDB, "-ex", f"break {function}", "-ex", "run", "-ex", "bt", "--args", *command], folder)
    assert "Backtrace stopped" not in out, out[-2000:]
    return re.findall(r"^#\d+ +(?:0x\w+ in )?(.*)", out, re.MULTILINE)


def calls(folder: Path, function: str, *arguments: str) -> list[tuple[str, int]]:
    """The functions of the tour that are on the stack, each with the number of its frames in a row."""
    names = [source_name(frame.split()[0]) for frame in backtrace(folder, function, "./tour", *arguments)]
    assert "??" not in names, names
    ours = (name for name in names if name in (function, "relay", "climb", "dive", "main"))
    return [(name, len(list(group))) for name, group in itertools.groupby(ours)]


def backtrace_reaches_main(setting: Setting, folder: Path) -> None:
    build_tour(setting, "native", folder)
    # A collection leaves watermarks in the stack, and a thread switch moves most of it to the heap.
    for how in ("plain", "collected", "paused"):
        found = calls(folder, "stop_here", how, "1500")
        assert found == [("stop_here", 1), ("dive", 1501), ("main", 1)], (how, found)
    frames = backtrace(folder, "stop_here", "./tour", "collected", "1500")
    assert sum(frame.startswith("__morestack") for frame in frames) > 3, "the stack has no watermarks to pass"
    found = calls(folder, "GC_switchToThread", "paused", "40")
    assert (found[0], found[-1]) == (("GC_switchToThread", 1), ("main", 1)), found


def backtrace_crosses_callbacks(setting: Setting, folder: Path) -> None:
    build_tour(setting, "native", folder)
    found = calls(folder, "stop_here", "callback", "400")
    expected = [("climb", 1), ("relay", 1), ("climb", 400), ("relay", 1), ("dive", 401), ("main", 1)]
    assert found == [("stop_here", 1), *expected], found


def every_instruction_unwinds(setting: Setting, folder: Path) -> None:
    build_tour(setting, "native", folder)
    stops = []
    for how, depth in (("collected", "700"), ("callback", "20"), ("paused", "20")):
        script = ["-x", SOURCES / "every_instruction.py", "--args", "./tour", how, depth]
        out = succeed([*GDB, *script], folder, env={"FUNCTIONS": r"dive_|climb_|churn_|kt\.|__morestack"})
        assert "exited normally" in out, out[-2000:]
        stops += [(code, stack.split()) for code, stack in re.findall(r"^AT (.*) IN (.*)", out, re.MULTILINE)]
    in_ml = [code for code, stack in stops if source_name(stack[0]) in ("dive", "climb", "churn")]
    assert any(code.startswith("pop") for code in in_ml), "no cold path saved registers"
    assert any("kt_cross_stack_barrier" in code for code, _ in stops)

    # Where the stack pointer is between two stacks, the tables end the backtrace at once.
    lost = {code for code, stack in stops if stack in (["kt[run]"], ["__morestack"])}
    assert len(lost) <= 7, lost
    for code, stack in stops:
        assert code in lost or (stack[-1] == "main" and "??" not in stack), (code, stack)


def crash_report_crosses_callbacks(setting: Setting, folder: Path) -> None:
    build_tour(setting, "native", folder, "-cc-opt", "-DTRAP")
    for how, expected in (
        ("collected", r"dive\S+ \(901 times\)"),
        ("callback", r"relay\s+climb\S+ \(300 times\).*relay\s+dive\S+ \(301 times\)"),
    ):
        crash = setting.run(["./tour", how, "900" if how == "collected" else "300"], folder)
        assert re.search(rf"stop_here.*{expected}.*\n  main\n", crash.err, re.DOTALL), crash.err


def line_of(file: Path, words: str) -> int:
    return next(number for number, line in enumerate(read(file).splitlines(), start=1) if words in line)


def places(frames: list[str], file: str) -> list[int]:
    lines = (re.search(rf" at (?:.*/)?{re.escape(file)}:(\d+)$", frame) for frame in frames)
    return [line for line, _ in itertools.groupby(int(match[1]) for match in lines if match)]


def mir_has_lines(setting: Setting, emitter: str, folder: Path) -> None:
    source = folder / AWKWARD_FOLDER / "lines.mir"
    source.parent.mkdir(parents=True)
    shutil.copy(SOURCES / "lines.mir", source)
    setting.compile(emitter, ["-debug", "true", "-output", "lines", source], folder)
    found = places(backtrace(folder, "abort", "./lines"), "lines.mir")
    assert found == [line_of(source, word) for word in ("aborts", "recurs", "begins")], found
    out = succeed([*GDB, "-ex", f"break lines.mir:{found[0]}", "-ex", "run", "./lines"], folder)
    assert "ccall abort()  // aborts" in out, out

    setting.compile(emitter, ["-output", "plain", source], folder)
    assert b"lines.mir" not in (folder / "plain").read_bytes()


def standard_ml_has_lines(setting: Setting, emitter: str, folder: Path) -> None:
    source = folder / "two words/tour.sml"
    source.parent.mkdir()
    shutil.copy(SOURCES / "tour.sml", source)
    flags = ["-mlton", mlton.fetch().tool(), "-debug", "true", *FFI]
    setting.compile(emitter, [*flags, "-output", "tour", "two words/tour.sml", SOURCES / "tour.c"], folder)
    frames = backtrace(folder, "stop_here", "./tour", "plain", "5")
    found = places(frames, "two words/tour.sml")
    # MLton gives no place to a C call that cannot collect, so that has the line of its function.
    assert found == [line_of(source, words) for words in ("fun dive", "| dive n", "else dive depth")], frames
    out = succeed([*GDB, "-ex", f"break tour.sml:{found[1]}", "-ex", "run", "--args", "./tour", "plain", "5"], folder)
    assert "| dive n = 7" in out, out


def profile_dump_has_lines(setting: Setting, folder: Path) -> None:
    source = SOURCES / "tour.sml"
    inputs = mlton.dump("tour.sml", {"tour.sml": source.read_bytes()}, [*FFI, "-profile", "count"])
    setting.compile("native", ["-debug", "true", "-output", "tour", *inputs, SOURCES / "tour.c"], folder)
    frames = backtrace(folder, "stop_here", "./tour", "plain", "5")
    assert places(frames, "tour.sml")[:1] == [line_of(source, "fun dive")], frames


def callgrind_names_functions(setting: Setting, emitter: str, folder: Path) -> None:
    build_tour(setting, emitter, folder)
    for how, depth in (("callback", "400"), ("collected", "1500"), ("busy", "27")):
        command = ["valgrind", "--tool=callgrind", "--callgrind-out-file=counts", "./tour", how, depth]
        outcome = setting.run(command, folder)
        assert expect_success(command, outcome) == succeed(command[3:], folder)
        assert "DWARF" not in outcome.err, outcome.err
    report = succeed(["callgrind_annotate", "counts"], folder)
    assert source_name(re.search(r"%\) +\S*:([\w.]+)", report)[1]) == "fib", report


def perf_names_functions(setting: Setting, emitter: str, folder: Path) -> None:
    record = ["perf", "record", "--no-buildid-cache", "-e", "cpu-clock:u"]
    probe = execute([*record, "true"], folder)
    if probe.status != 0 and re.search("perf_event_paranoid|[Pp]ermi|not supported|not implemented", probe.err):
        print(f"NOT CHECKED: this kernel forbids perf, so no test profiles with it.\n{probe.err}", file=sys.stderr)
        return
    build_tour(setting, emitter, folder)
    succeed([*record, "-F", "400", "--call-graph", "dwarf", "./tour", "busy", "38"], folder)
    report = succeed(["perf", "report", "--stdio", "--no-children", "--no-inline", "-g", "none"], folder)
    assert source_name(re.search(r"\[\.\] (\S+)", report)[1]) == "fib", report
    samples = succeed(["perf", "script", "--no-inline", "-F", "ip,sym"], folder).split("\n\n")
    stacks = [[source_name(line.split()[1]) for line in sample.strip().splitlines()] for sample in samples]
    in_fib = [stack for stack in stacks if stack[:1] == ["fib"]]
    assert in_fib and all("ML" in stack for stack in in_fib), in_fib[:20]


def assembly_explains_itself(setting: Setting, folder: Path) -> None:
    build_tour(setting, "native", folder, "-keep", "g")
    text = "".join(read(file) for file in sorted(folder.glob("tour.*.s")))
    dive = re.search(r"^dive_\d+\.\d+:.*?\.size", text, re.DOTALL | re.MULTILINE)[0]
    assert re.search(r"^\.L\w+:\t# entry with i32 v\d+ in %rax, ptr ", dive, re.MULTILINE), dive
    assert re.search(r"(call dive.*|jmp dive.*\n.*\n\tnop\n1:)\n\.Ls\d+:\t# frame of \d+ bytes", dive), dive
    for words in (r"# save ptr v\d+", r"# load ptr v\d+", "head of a loop", "# handler", "cold"):
        assert re.search(words, text), words
    assert re.search(r"# GC_collect; frame of \d+ bytes, pointers at \d+\(%rsp\)", text)


def cases(setting: Setting):
    if "native" in setting.emitters:
        for test in (
            backtrace_reaches_main,
            backtrace_crosses_callbacks,
            every_instruction_unwinds,
            crash_report_crosses_callbacks,
            profile_dump_has_lines,
            assembly_explains_itself,
        ):
            yield Case(test.__name__, functools.partial(test, setting))
    for emitter in setting.emitters:
        for test in (mir_has_lines, standard_ml_has_lines, callgrind_names_functions, perf_names_functions):
            yield Case(f"{test.__name__}/{emitter}", functools.partial(test, setting, emitter))
