"""An installed and then moved copy, the Debian package, the completion and the demo."""

import functools
import re
import shutil
from pathlib import Path

from scripts import mlton
from scripts.cache import CHECKOUT
from tests.harness import Case, Setting, execute, read, succeed

QUEENS = CHECKOUT / "examples/queens.sml"
NO_MLTON = {"KILOTON_MLTON": "", "PATH": "/usr/bin:/bin"}


def save_queens_as_mir(setting: Setting, folder: Path) -> None:
    dump = mlton.dump(QUEENS.name, {QUEENS.name: QUEENS.read_bytes()})
    succeed([setting.kiloton, "-stop", "mir", "-output", "queens.mir", *dump], folder)


def expect_working_compiler(setting: Setting, prefix: Path, folder: Path) -> None:
    save_queens_as_mir(setting, folder)
    succeed([prefix / "bin/kiloton", "queens.mir"], folder, env=NO_MLTON)
    assert succeed(["./queens", "6"], folder) == "6 queens: 4 solutions\n"


def install_and_move(setting: Setting, folder: Path) -> Path:
    places = [f"BUILD={setting.build}", "PREFIX=/opt/k", f"DESTDIR={folder / 'stage'}"]
    succeed(["make", "--assume-old=manual", "install", *places], CHECKOUT, env={"MAKEFLAGS": ""})
    return Path(shutil.move(folder / "stage/opt/k", folder / "moved here"))


def a_moved_copy_compiles(setting: Setting, folder: Path) -> None:
    prefix = install_and_move(setting, folder)
    expect_working_compiler(setting, prefix, folder)
    refusal = execute([prefix / "bin/kiloton", "-output", "q", QUEENS], folder, env={**NO_MLTON, "PATH": str(folder)})
    assert refusal.status == 1 and f"make install-mlton 'PREFIX={prefix}'" in refusal.err, refusal
    assert r"\-codegen" in read(prefix / "share/man/man1/kiloton.1")


def a_project_can_use_the_cmake_package(setting: Setting, folder: Path) -> None:
    prefix = install_and_move(setting, folder)
    succeed(
        ["cmake", "-G", "Ninja", "-S", CHECKOUT / "tests/install", "-B", "b", f"-DCMAKE_PREFIX_PATH={prefix}"], folder
    )
    succeed(["cmake", "--build", "b"], folder)
    save_queens_as_mir(setting, folder)
    succeed(["b/client", "queens.mir", "queens"], folder)
    assert succeed(["./queens", "8"], folder) == "8 queens: 92 solutions\n"


def the_debian_package_holds_a_compiler(setting: Setting, folder: Path) -> None:
    succeed(["cpack", "--config", setting.build / "CPackConfig.cmake", "-B", folder], folder)
    (package,) = folder.glob("kiloton_*.deb")
    assert "libfmt" in succeed(["dpkg-deb", "--field", package, "Depends"], folder)
    succeed(["dpkg-deb", "-x", package, "root"], folder)
    expect_working_compiler(setting, folder / "root/usr", folder)


def completion_knows_flags_values_and_files(setting: Setting, folder: Path) -> None:
    def complete(previous: str, word: str) -> list[str]:
        script = '. "$0"; _kiloton "$@"; printf "%s\\n" "${COMPREPLY[@]}"'
        command = ["bash", "-c", script, CHECKOUT / "packaging/kiloton.bash", setting.kiloton, word, previous]
        return sorted(succeed(command, folder).splitlines())

    for name in ("a b.sml", "a.txt"):
        (folder / name).touch()
    assert complete("kiloton", "-prof") == ["-profile", "-profile-stack"]
    assert complete("-format", "lib") == ["libarchive", "library"]
    assert complete("kiloton", "a") == ["a b.sml"]
    assert complete("-output", "a") == ["a b.sml", "a.txt"]


def the_manual_describes_every_flag(setting: Setting, folder: Path) -> None:
    flags = set(re.findall(r"^  (-[\w-]+)", succeed([setting.kiloton, "-help"], folder), re.MULTILINE))
    described = set(re.findall(r"`(-[\w-]+)", read(CHECKOUT / "docs/usage.md")))
    assert "-output" in flags and flags <= described, f"not in docs/usage.md: {flags - described}"


def the_demo_runs(setting: Setting, _: Path) -> None:
    printed = succeed(["examples/demo.sh", setting.build], CHECKOUT)
    assert printed.count("10 queens: 724 solutions\n") == len(setting.emitters), printed


def cases(setting: Setting):
    for test in (
        a_moved_copy_compiles,
        a_project_can_use_the_cmake_package,
        the_debian_package_holds_a_compiler,
        completion_knows_flags_values_and_files,
        the_manual_describes_every_flag,
        the_demo_runs,
    ):
        yield Case(test.__name__, functools.partial(test, setting))
