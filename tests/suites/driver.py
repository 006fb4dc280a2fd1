"""The command as a user meets it: flags, messages, and the files that it makes and leaves alone."""

import functools
import os
import pty
import re
import select
import shlex
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from scripts import mlton
from tests.harness import Case, Outcome, Setting, execute, expect_success, expect_text, read, succeed

HELLO = 'val () = print "hello\\n"\n'
FFI = ["-default-ann", "allowFFI true"]
CALLS_C = 'val answer = _import "answer": unit -> int;\nval () = print (Int.toString (answer ()) ^ "\\n")\n'
TESTS = []


def test(function):
    TESTS.append(function)
    return function


class Desk:
    """A working directory, and a TMPDIR that must be empty after every command."""

    def __init__(self, setting: Setting, root: Path) -> None:
        self.setting = setting
        self.root = root
        self.folder = root / "work"
        self.temporary = root / "tmp"
        self.folder.mkdir()
        self.temporary.mkdir()
        self.env = {"TMPDIR": str(self.temporary), "KILOTON_MLTON": str(mlton.fetch().tool())}

    def write(self, name: str, text: str, mode: int = 0o644) -> Path:
        file = self.folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        file.chmod(mode)
        return file

    def save_dump(self, source: str = HELLO, flags=()) -> None:
        shutil.copy(mlton.dump("a.sml", {"a.sml": source.encode()}, flags)[-1], self.folder)

    def files(self) -> set[str]:
        return {str(file.relative_to(self.folder)) for file in self.folder.rglob("*") if not file.is_dir()}

    def expect_tidy(self) -> None:
        left = [*self.temporary.iterdir(), *self.folder.rglob(".kiloton*")]
        assert not left, f"left behind: {left}"

    def kiloton(self, *arguments, **env) -> Outcome:
        outcome = execute([self.setting.kiloton, *arguments], self.folder, env={**self.env, **env})
        self.expect_tidy()
        return outcome

    def build(self, *arguments) -> str:
        return expect_success(arguments, self.kiloton(*arguments))

    def refuses(self, cause: str, *arguments, **env) -> None:
        outcome = self.kiloton(*arguments, **env)
        assert outcome.status == 1 and cause in outcome.err, f"{arguments}: expected '{cause}', found {outcome}"

    def stock(self, *arguments) -> Outcome:
        return execute([mlton.fetch().tool(), *arguments], self.folder)

    def run(self, name: str, *arguments) -> str:
        return succeed([self.folder / name, *arguments], self.folder)


@test
def source_becomes_an_executable_and_nothing_else(desk: Desk):
    desk.write("src/a.sml", HELLO)
    desk.write("a.machine", "the user's")
    desk.build("src/a.sml")
    assert desk.run("src/a") == "hello\n"
    assert desk.files() == {"src/a.sml", "src/a", "a.machine"}
    assert read(desk.folder / "a.machine") == "the user's"


@test
def feedback_steers_a_second_build(desk: Desk):
    counts = "it's counted"
    desk.save_dump(
        "fun odd n = n <> 0 andalso not (odd (n - 1))\n"
        'val () = print (Bool.toString (odd (1001 + length (CommandLine.arguments ()))) ^ "\\n")\n'
    )
    for codegen in desk.setting.emitters:
        desk.build("-codegen", codegen, "-feedback-to", counts, "a.machine")
        assert (desk.run("a"), desk.run("a", "more")) == ("true\n", "false\n")
        desk.build("-codegen", codegen, "-feedback-from", counts, "-type-check", "true", "a.machine")
        assert desk.run("a") == "true\n"
    desk.build("-stop", "g", "-output", "guessed", "a.machine")
    desk.build("-stop", "g", "-output", "measured", "-feedback-from", counts, "a.machine")
    guessed, measured = (sorted(map(read, desk.folder.glob(f"{name}.*"))) for name in ("guessed", "measured"))
    assert guessed and measured and guessed != measured

    (desk.folder / "cut").write_bytes((desk.folder / counts).read_bytes()[:-1])
    desk.refuses("cut short", "-feedback-from", "cut", "a.machine")
    desk.refuses("other than branch counts", "-feedback-from", "a.machine", "a.machine")
    desk.save_dump()
    desk.refuses("another program", "-feedback-from", counts, "a.machine")


@test
def builds_of_one_name_share_a_folder(desk: Desk):
    def build(name: str) -> None:
        desk.write(f"{name}/a.sml", f'val () = print "{name}"')
        desk.write(f"{name}/a.mlb", "$(SML_LIB)/basis/basis.mlb a.sml")
        succeed([desk.setting.kiloton, f"{name}/a.mlb"], desk.folder, env=desk.env)

    with ThreadPoolExecutor() as pool:
        list(pool.map(build, ["left", "right"]))
    desk.expect_tidy()
    assert (desk.run("left/a"), desk.run("right/a")) == ("left", "right")


@test
def awkward_names_stay_text(desk: Desk):
    name = 'a b/it\'s "é" \\ `x`;$HOME'
    desk.write(f"{name}.sml", CALLS_C)
    desk.write("@list.c", "int answer(void) { return WORD[1]; }")
    words = 'gc-summary-file "\\%s'
    desk.build(*FFI, "-runtime", words, "-cc-opt-quote", '-DWORD="a b"', "-keep", "g", f"{name}.sml", "@list.c")
    assert desk.run(name) == "32\n"
    assert '"\\%s' in desk.files()


@test
def front_end_errors_come_through_unchanged(desk: Desk):
    desk.write("src/a.sml", 'val x = 1 + "one"\n')
    desk.write("a.mlb", "$(SML_LIB)/basis/basis.mlb src/a.sml missing.sml\n")
    for arguments in (["src/a.sml"], ["a.mlb"], ["-stop", "tc", "src/a.sml"], ["-no-such-flag", "1", "src/a.sml"]):
        ours, theirs = desk.kiloton(*arguments), desk.stock(*arguments)
        assert theirs.status == ours.status == 1
        expect_text(theirs.err, ours.err)


@test
def the_dump_is_the_one_that_mlton_makes(desk: Desk):
    desk.write("src/a.sml", "fun f 0 = raise Div | f n = 1 + f (n - 1)\nval _ = f 3\n")
    history = ["-const", "Exn.keepHistory true"]
    desk.stock(*history, "-keep", "machine", "-stop-pass", "machineSimplify", "src/a.sml")
    desk.build(*history, "-stop", "machine", "src/a.sml")
    assert "src/a.sml" in read(desk.folder / "a.machine")
    expect_text(read(desk.folder / "a.machine"), read(desk.folder / "src/a.machine"))


@test
def requests_for_mlton_alone_are_passed_on(desk: Desk):
    desk.write("a.sml", HELLO)
    for arguments in ([], ["-show", "path-map"], ["-stop", "f", "a.sml"]):
        assert desk.build(*arguments) == desk.stock(*arguments).out != ""
    assert desk.files() == {"a.sml"}


@test
def kept_files_are_named_after_the_input(desk: Desk):
    desk.write("a.sml", HELLO)
    desk.build(
        "@MLton", "ram-slop", "0.4", "--", "-keep", "ssa", "-keep", "machine", "-keep", "g", "-keep", "o", "a.sml"
    )
    assert {"a", "a.ssa", "a.machine", "a.0.o"} < desk.files(), desk.files()


@test
def unprinted_reals_are_recovered(desk: Desk):
    desk.write("a.sml", """
        val n = length (CommandLine.arguments ())
        fun show x = print (Real.fmt StringCvt.EXACT (real (n + 1) * x) ^ " ")
        val () = app show [~1.25, 5E~324, 1.7976931348623157E308]
        val () = print (Real32.fmt StringCvt.EXACT (Real32.fromInt n + 0.1))""")  # fmt: skip
    flags = ["-disable-pass", "collectStatics.RealConsts"]
    desk.build(*flags, "-keep", "machine", "a.sml")
    expect_text("~0.125E1 0.5E~323 0.17976931348623157E309 0.1", desk.run("a"))
    desk.refuses("lacks the value of the real global", "a.machine")


@test
def exports_and_allocated_symbols_are_defined(desk: Desk):
    desk.write("a.sml", """
        val _ = _export "unused" private: (unit -> unit) -> unit;
        val () = (_export "scale": (Int8.int * real -> real) -> unit;) (fn (n, x) => real (Int8.toInt n) * x)
        val (get, _) = _symbol "total" alloc: (unit -> real) * (real -> unit);
        val () = (_import "add_up" reentrant: unit -> unit;) ()
        val () = print (Real.toString (get ()))""")  # fmt: skip
    desk.write("b.c", '#include "a.h"\nvoid add_up(void) { total += scale(-3, 1.5); }')
    desk.build(*FFI, "-export-header", "a.h", "a.sml", "b.c")
    assert desk.run("a") == "~4.5"


@test
def a_build_can_stop_and_go_on(desk: Desk):
    desk.save_dump()
    for emitter in desk.setting.emitters:
        for stop, suffixes in (("g", "[cs]"), ("o", "o")):
            name = f"{emitter}-{stop}"
            desk.build("-codegen", emitter, "-stop", stop, "-output", name, "a.machine")
            assert name not in desk.files()
            desk.build(*sorted(file.name for file in desk.folder.glob(f"{name}.*.{suffixes}")))
            assert desk.run(name) == "hello\n"
    desk.build("-stop", "mir", "a.machine")
    desk.build("a.mir")
    assert desk.run("a") == "hello\n"


@test
def tool_options_reach_their_tools(desk: Desk):
    desk.save_dump(CALLS_C, FFI)
    desk.write("b.c", "extern int part;\nint shifted(void) { return part + A + B; }")
    desk.write("c.S", '.section .note.GNU-stack,"",%progbits\n.data\n.globl part\npart: .long C\n')
    desk.build("-stop", "o", "-as-opt", "-DC=100", "c.S")
    options = ["-cc-opt", "-DA=20 -DB=0", "-target-cc-opt", "Linux", "-UB -DB=3", "-target-cc-opt", "darwin", "-bad"]
    desk.build(*options, "-link-opt", "-Wl,--defsym=answer=shifted", "a.machine", "b.c", "c.o")
    assert desk.run("a") == "123\n"


@test
def every_position_style_runs(desk: Desk):
    desk.save_dump()
    for emitter in desk.setting.emitters:
        for style, elf_type in (("npi", 2), ("pic", 2), ("pie", 3)):
            desk.build("-codegen", emitter, "-pi-style", style, "a.machine")
            assert desk.run("a") == "hello\n" and (desk.folder / "a").read_bytes()[16] == elf_type
    desk.build("-link-opt", "-static", "a.machine")
    assert desk.run("a") == "hello\n"


@test
def the_user_may_supply_main(desk: Desk):
    desk.save_dump()
    desk.write(
        "m.c", 'int MLton_main(int, char**);\nint main(int n, char** v) { write(1, "C ", 2); MLton_main(n, v); }'
    )
    desk.build("-emit-main", "false", "a.machine", "m.c")
    assert desk.run("a") == "C hello\n"
    desk.refuses("main", "-emit-main", "false", "a.machine")


@test
def equal_builds_give_equal_files(desk: Desk):
    desk.save_dump()
    for emitter in desk.setting.emitters:
        desk.build("-codegen", emitter, "-j", "1", "-output", "one", "a.machine")
        desk.build("-codegen", emitter, "-j", "3", "-output", "two", "a.machine")
        assert (desk.folder / "one").read_bytes() == (desk.folder / "two").read_bytes()
    desk.build("-codegen", emitter, "-optimize", "false", "-output", "two", "a.machine")
    magic = [desk.run(name, "@MLton", "show-sources").split()[0] for name in ("one", "two")]
    assert magic[0] != magic[1]


@test
def passes_can_be_seen(desk: Desk):
    desk.save_dump()
    log = desk.kiloton("-verbose", "2", "-keep-pass", "simplify", "-keep", "dot", "a.machine").err
    for phase in ("read", "check", "lift", "simplify", "emit", "link"):
        assert f" {phase}\n" in log, log
    assert any(name.endswith("simplify.post.kssa") for name in desk.files()), desk.files()
    assert " edge " in succeed(["dot", "-Tplain", "-Gnslimit=1", "a.dot"], desk.folder).replace("\n", " ")


@test
def a_failed_build_keeps_the_old_output(desk: Desk):
    desk.save_dump(CALLS_C, FFI)
    desk.write("a", "old")
    desk.write("b.c", "int answer(void) { return }")
    desk.refuses("answer", "a.machine")
    desk.refuses("b.c:1", "a.machine", "b.c")
    desk.write("a.machine", read(desk.folder / "a.machine")[:5000])
    desk.refuses("a.machine:", "a.machine")
    assert read(desk.folder / "a") == "old"


@test
def an_output_that_is_a_pipe_is_not_replaced(desk: Desk):
    desk.save_dump()
    desk.build("-stop", "mir", "a.machine")
    os.mkfifo(desk.folder / "pipe")
    with subprocess.Popen(["timeout", "600", "cmp", "pipe", "a.mir"], cwd=desk.folder) as reader:
        desk.build("-stop", "mir", "-output", "pipe", "a.machine")
    assert reader.returncode == 0 and (desk.folder / "pipe").is_fifo()


@test
def an_output_that_is_a_descriptor_is_added_to(desk: Desk):
    desk.save_dump()
    desk.build("-stop", "mir", "a.machine")
    (desk.folder / "link").symlink_to("/proc/self/fd/1")
    desk.write("log", "earlier\n")
    for name in ("/dev/stdout", "/dev/fd/1", "link"):
        succeed(["sh", "-c", '"$0" -stop mir -output "$1" a.machine >> log', desk.setting.kiloton, name], desk.folder)
    expect_text("earlier\n" + 3 * read(desk.folder / "a.mir"), read(desk.folder / "log"))


@test
def faults_in_what_mlton_gives_name_their_source(desk: Desk):
    desk.write("a.sml", HELLO)
    desk.write("old/targets/self/constants", "")
    desk.write("old/mlton", '#!/bin/sh\n[ $# = 0 ] && echo MLton 20130715 || echo LIB_MLTON_DIR old', 0o755)
    desk.refuses("this is MLton 20130715", "-mlton", "old/mlton", "a.sml")
    desk.write("odd", f"""#!/bin/sh
        case "$*" in *path-map) exec {shlex.quote(str(mlton.fetch().tool()))} "$@";; esac
        for input; do :; done
        echo nonsense > "${{input%.mlb}}.machine" """, 0o755)  # fmt: skip
    desk.refuses("what MLton made of a.sml", "-mlton", "./odd", "a.sml")


@test
def bad_requests_name_their_cause(desk: Desk):
    desk.save_dump()
    desk.write("a.sml", HELLO)
    desk.write("folder.sml/x", "")
    desk.write("a.mir", "")
    desk.write("part.sig", "signature S = sig end")
    desk.write("b.mir", 'func unused() {\nasm "" () clobbers ("bogus")\nreturn\n}\nfunc main() {\nreturn\n}')
    desk.write("d%1{.mir", 'func main() {\nasm "nop\\nbogus" ()\nreturn\n}')
    operands = ", ".join(f"reg {number}" for number in range(15))
    desk.write("c.mir", f'func main() {{\n  asm "" ({operands})\nreturn\n}}')
    before = {name: read(desk.folder / name) for name in desk.files()}
    for line, cause in {
        "missing.sml": "cannot read missing.sml: No such file",
        "folder.sml": "cannot read folder.sml: Is a directory",
        "a.sml missing.c": "cannot read missing.c",
        "a.txt": "must end in",
        "a.sml a.machine": "two programs",
        "-output a.sml a.sml": "a.sml is an input",
        "-export-header ./a.sml a.sml": "is an input",
        "-stop mir a.mir": "a.mir is an input",
        "-stop mir -output part.sig a.machine": "part.sig may be an input",
        "-feedback-from a.mir -output a.mir a.machine": "a.mir is an input",
        "-feedback-to a.sml a.machine": "a.sml holds something other than branch counts",
        "-format library -output lib3d.so a.sml": "give another with -libname",
        "-target x86_64-linux-gnu -codegen native b.mir": 'b.mir:2:1: error: inline assembly cannot clobber "bogus"',
        "-target x86_64-linux-gnu -codegen native c.mir": "c.mir:2:3: error: inline assembly needs more registers",
        "d%1{.mir": "d%1{.mir:2: Error:",
        "-codegen c d%1{.mir": "d%1{.mir:2: Error:",
        "-output nowhere/a a.sml": "cannot write nowhere/a",
        "-output folder.sml a.sml": "Is a directory",
        "-codegen x86 a.sml": "-codegen takes native|amd64|c, not 'x86'",
        "-j 0 a.sml": "from 1 up",
        "a.sml -output": "-output needs a value",
        "-outptu b a.machine": "outptu",
        "-outptu b a.mir": "unknown flag -outptu",
        "-target vax a.sml": "cannot compile for vax",
        "-format library -libname 'a;b' a.sml": "not a C identifier",
        "-profile time a.machine": "made without -profile",
        "-exports-from a.sml a.machine": "not a header",
        "-stop f a.machine": "already past",
        "-mlton ./missing a.sml": "cannot run",
        "-cc missing-cc a.machine": "cannot run missing-cc",
        "-disable-pass ( a.machine": "(",
    }.items():
        desk.refuses(cause, *shlex.split(line))
    desk.refuses("cannot make a directory in /missing", "a.sml", TMPDIR="/missing")
    assert before == {name: read(desk.folder / name) for name in desk.files()}


@test
def mlton_is_found_in_order(desk: Desk):
    for place in ("flag", "variable", "lib/kiloton/mlton/usr/bin", "path"):
        desk.write(f"{place}/mlton", f"#!/bin/sh\necho {place}\n", 0o755)
    (desk.folder / "bin").mkdir()
    copy = shutil.copy(desk.setting.kiloton, desk.folder / "bin")

    def found(*flags, variable="") -> Outcome:
        return execute([copy, *flags], desk.folder, env={"KILOTON_MLTON": variable, "PATH": "path"})

    assert found("-mlton", "flag/mlton", variable="variable/mlton").out == "flag\n"
    assert found(variable="variable/mlton").out == "variable\n"
    assert found().out.startswith("lib/kiloton")
    shutil.rmtree(desk.folder / "lib")
    assert found().out == "path\n"
    shutil.rmtree(desk.folder / "path")
    assert "Install MLton 20241230 or later" in found().err


@test
def a_long_phase_is_named_on_a_terminal(desk: Desk):
    desk.save_dump()
    desk.write("slow-cc", '#!/bin/sh\nuntil [ -e shown ]; do sleep 0.1; done\nexec cc "$@"\n', 0o755)
    screen, terminal = pty.openpty()
    command = [desk.setting.kiloton, "-cc", "./slow-cc", "a.machine"]
    with subprocess.Popen(command, cwd=desk.folder, stderr=terminal) as process:
        is_shown = select.select([screen], [], [], 60)[0]
        desk.write("shown", "")
    assert is_shown and process.returncode == 0
    shown = os.read(screen, 1000)
    os.close(screen)
    os.close(terminal)
    assert re.fullmatch(rb"(kiloton: [a-z ]+\r\033\[K)+", shown), shown


@test
def a_signal_leaves_nothing_behind(desk: Desk):
    desk.write("a.sml", HELLO)
    stock = shlex.quote(str(mlton.fetch().tool()))
    desk.write("slow", f"""#!/bin/sh
        case "$*" in *path-map) exec {stock} "$@";; esac
        for input; do :; done
        echo half | tee "${{input%.mlb}}.ssa" > "${{input%.mlb}}.machine"
        echo $$ > pid && mv pid started && exec sleep 600""", 0o755)  # fmt: skip
    started = desk.folder / "started"
    command = [desk.setting.kiloton, "-mlton", "./slow", "a.sml"]
    with subprocess.Popen(command, cwd=desk.folder, env={**os.environ, **desk.env}) as process:
        while not started.exists() and process.poll() is None:
            time.sleep(0.02)
        process.terminate()
    assert process.returncode == -signal.SIGTERM
    assert not Path("/proc", read(started).strip()).exists(), "the front end is still running"
    desk.expect_tidy()


@test
def the_folder_may_be_read_only(desk: Desk):
    desk.write("a.sml", HELLO)
    desk.folder.chmod(0o555)
    as_anyone = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] if os.geteuid() == 0 else []
    try:
        assert execute([*as_anyone, "touch", "x"], desk.folder).status != 0
        succeed([*as_anyone, desk.setting.kiloton, "-output", "../a", "a.sml"], desk.folder, env=desk.env)
    finally:
        desk.folder.chmod(0o755)
    desk.expect_tidy()
    assert desk.run("../a") == "hello\n"


def check(function, setting: Setting, folder: Path) -> None:
    function(Desk(setting, folder))


def cases(setting: Setting):
    for function in TESTS:
        yield Case(function.__name__, functools.partial(check, function, setting), quick=function is TESTS[0])
