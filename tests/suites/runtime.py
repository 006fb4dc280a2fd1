"""The runtime as a whole: what it defines, profiles, libraries and crashes. The programs are in tests/runtime."""

import functools
import re
import signal
from pathlib import Path

from scripts import mlton
from scripts.cache import CHECKOUT
from tests.harness import Case, Setting, expect_success, expect_text, succeed

SOURCES = CHECKOUT / "tests/runtime"
FFI = ["-default-ann", "allowFFI true"]

# The compiler turns these into instructions or calls of libm, or the Basis only calls them on Windows.
NOT_FOR_THE_RUNTIME = re.compile(r"Word[SU]?\d+_|Real\d+_(?!gdtoa|strtor)|Windows_|MinGW_|Cygwin_")


def symbols(setting: Setting, which: str) -> set[str]:
    archive = setting.build / "lib/kiloton/libkiloton-runtime.a"
    return set(succeed(["nm", which, "--extern-only", "--just-symbols", archive], setting.build).split())


def defines_what_the_basis_imports(setting: Setting, _: Path) -> None:
    primitives = mlton.fetch().source / "basis-library/primitive"
    text = "".join(file.read_text() for file in primitives.glob("*.sml"))
    imported = {name for name in re.findall(r'_(?:import|symbol) "(\w+)"', text) if not NOT_FOR_THE_RUNTIME.match(name)}
    assert len(imported) > 300, "the Basis no longer declares its imports in the way this test expects"
    missing = imported - symbols(setting, "--defined-only")
    assert not missing, f"not defined: {sorted(missing)}"


def needs_no_cxx_library(setting: Setting, _: Path) -> None:
    foreign = symbols(setting, "--undefined-only") - symbols(setting, "--defined-only")
    assert "malloc" in foreign or "calloc" in foreign
    from_cxx = {name for name in foreign if re.match(r"_Z|__cxa_|__gxx_", name)}
    assert not from_cxx, f"needs {sorted(from_cxx)}"


def build(setting: Setting, emitter: str, name: str, flags: list[str], folder: Path, *c_files: Path) -> None:
    inputs = mlton.dump(f"{name}.sml", {f"{name}.sml": (SOURCES / f"{name}.sml").read_bytes()}, flags)
    setting.compile(emitter, ["-output", name, *inputs, *c_files], folder)


def profile(setting: Setting, emitter: str, flags: list[str], folder: Path, milliseconds: int = 0) -> None:
    build(setting, emitter, "profiled", flags, folder)
    command = ["./profiled", str(milliseconds)]
    expect_text("640\n8000031\n", expect_success(command, setting.run(command, folder)))


def mlprof(folder: Path, file: str = "mlmon.out") -> dict[str, list[float]]:
    """For each function, its own ticks, and then its ticks on the stack and in the collector if those were kept."""
    report = succeed([mlton.fetch().tool("mlprof"), "-raw", "true", "-thresh", "0", "./profiled", file], folder)
    rows = (line for line in report.splitlines() if "%" in line)
    return {row.split()[0]: [float(n.replace(",", "")) for n in re.findall(r"\(([\d,.]+)s?\)", row)] for row in rows}


def profile_counts_calls(setting: Setting, emitter: str, folder: Path) -> None:
    profile(setting, emitter, ["-profile", "count"], folder)
    calls = mlprof(folder)
    assert [calls[name] for name in ("fib", "escape", "allocate", "makeArray")] == [[1973], [21], [61], [30]], calls
    assert mlprof(folder, "apart.out")["fib"] == [15]


def profile_charges_bytes_to_the_stack(setting: Setting, emitter: str, folder: Path) -> None:
    profile(setting, emitter, ["-profile", "alloc", "-profile-stack", "true"], folder)
    allocated = mlprof(folder)
    assert 3_000_000 <= allocated["makeArray"][0] < 3_010_000, allocated
    assert 1_000_000 <= allocated["makeInteger"][0] < 1_001_000, allocated
    assert allocated["allocate"][:2] == [0, allocated["makeArray"][0]], allocated
    assert allocated.get("escape", [0, 0])[1] < 1000, "an exception left its frames on the profiler's stack"
    assert 500_000 <= mlprof(folder, "apart.out")["makeArray"][0] < 501_000


def profile_samples_time(setting: Setting, emitter: str, folder: Path) -> None:
    profile(setting, emitter, ["-profile", "time", "-profile-stack", "true"], folder, milliseconds=500)
    seconds = mlprof(folder)
    assert max(seconds, key=seconds.__getitem__) == "spin", seconds
    assert seconds["burn"][1] >= seconds["spin"][1] >= seconds["spin"][0], seconds


def profile_keeps_threads_apart(setting: Setting, emitter: str, folder: Path) -> None:
    build(setting, emitter, "profiled-threads", ["-profile", "alloc", "-profile-stack", "true"], folder)
    (folder / "profiled-threads").rename(folder / "profiled")
    expect_text("2\n", expect_success(["profiled"], setting.run(["./profiled"], folder)))
    on_stack = {name: ticks[1] for name, ticks in mlprof(folder).items()}
    assert 1_000_000 <= on_stack["first"] < 1_010_000 and 3_000_000 <= on_stack["second"] < 3_010_000, on_stack


def libraries_share_a_process(setting: Setting, emitter: str, folder: Path) -> None:
    for name, kind, output in (("one", "archive", "libone.a"), ("two", "library", "libtwo.so")):
        source = (SOURCES / "counter.sml").read_bytes().replace(b"NAME", name.encode())
        inputs = mlton.dump("counter.sml", {"counter.sml": source}, [*FFI, "-format", kind, "-libname", name])
        setting.compile(emitter, ["-output", output, *inputs], folder)
    succeed(["cc", "-o", "host", SOURCES / "host.c", "-L.", "-lone", "-ltwo", "-lgmp", "-lm"], folder)
    host = setting.run(["./host"], folder, env={"LD_LIBRARY_PATH": "."})
    lines = ["one opens: a b", "two opens:", "100000 1", "200000 3", "two closes with 3"]
    lines += ["two opens:", "5", "two closes with 5", "200001"]
    expect_text("\n".join([*lines, "one closes with 200001", "handlers gone", ""]), host.out)
    assert host.status == 1 and "library was not open" in host.err, host


def crashes_explain_themselves(setting: Setting, emitter: str, folder: Path) -> None:
    build(setting, emitter, "crash", FFI, folder, SOURCES / "crash.c")
    for how, number, words in (("fault", signal.SIGSEGV, "Segmentation fault"), ("abort", signal.SIGABRT, "Aborted")):
        crash = setting.run(["./crash", how], folder)
        assert crash.status == -number, crash
        assert re.match(rf"{words}, in .*break_in_c.*descend.*wander", crash.err, re.DOTALL), crash.err

    sent = setting.run(["./crash", "sent"], folder)
    assert (sent.status, sent.err) == (-signal.SIGSEGV, ""), sent
    handled = setting.run(["./crash", "fault"], folder, env={"HANDLE_FAULTS": "1"})
    assert (handled.status, handled.err) == (42, ""), handled
    assert setting.run(["./crash", "ask"], folder).out == "true", "the program can see the runtime's handler"


def cases(setting: Setting):
    for test in (defines_what_the_basis_imports, needs_no_cxx_library):
        yield Case(test.__name__, functools.partial(test, setting), quick=True)
    for emitter in setting.emitters:
        for test in (
            profile_counts_calls,
            profile_charges_bytes_to_the_stack,
            profile_samples_time,
            profile_keeps_threads_apart,
            libraries_share_a_process,
            crashes_explain_themselves,
        ):
            yield Case(f"{test.__name__}/{emitter}", functools.partial(test, setting, emitter))
