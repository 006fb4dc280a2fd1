"""How set-up installs packages, and the cache that it shares with tests and benchmarks."""

import os
import shutil
import subprocess
from pathlib import Path

from scripts import cache
from scripts.cache import CHECKOUT
from tests.harness import Case, Setting, execute


def digest_follows_content_and_not_place(folder: Path) -> None:
    for place, text in {"a": "one", "b": "one", "c": "two"}.items():
        (folder / place).mkdir()
        (folder / place / "file").write_text(text)
    a, b, c = (cache.digest(folder / place / "file") for place in "abc")
    assert a == b != c
    assert cache.digest("ab", "c") != cache.digest("a", "bc")


def cache_keeps_only_what_was_filled_whole(folder: Path) -> None:
    def use(fill: str):
        code = f"from scripts import cache; print((cache.entry('k', 'v', lambda f: {fill}) / 'x').read_text())"
        return execute(["python3", "-c", code], CHECKOUT, env={"KILOTON_CACHE": str(folder)})

    assert use("(f / 'x').write_text('half') / 0").status != 0
    assert use("(f / 'x').write_text('whole')").out == "whole\n"
    assert use("(f / 'x').write_text('again')").out == "whole\n"


def set_up(folder: Path, user: int, answer: str | None = None, has_apt: bool = True):
    """Runs set-up among mock tools, with no package installed. Returns its outcome, and the tools that it called."""
    tools = {"id": f"echo {user}", "dpkg-query": "exit 1", "sudo": 'echo sudo >> calls; exec "$@"'}
    if has_apt:
        tools["apt-get"] = 'echo "apt-get $*" >> calls'
    (folder / "bin").mkdir(parents=True)
    (folder / "calls").touch()
    for name, code in tools.items():
        (folder / "bin" / name).write_text(f"#!/bin/sh\n{code}\n")
        (folder / "bin" / name).chmod(0o755)
    for name in ("grep", "env"):
        (folder / "bin" / name).symlink_to(shutil.which(name))
    keyboard, terminal = os.openpty()
    with open(keyboard, "w") as keys, open(terminal):
        print(answer, file=keys, flush=True)
        outcome = subprocess.run(
            [CHECKOUT / "scripts/install-packages.sh", "package"],
            cwd=folder,
            env={"PATH": str(folder / "bin")},
            stdin=subprocess.DEVNULL if answer is None else terminal,
            capture_output=True,
            text=True,
        )
    return outcome, (folder / "calls").read_text()


def set_up_asks_before_sudo(folder: Path) -> None:
    outcome, calls = set_up(folder / "yes", 1000, "y")
    assert outcome.returncode == 0 and "with sudo?" in outcome.stdout and "sudo" in calls and "help2man" in calls, outcome
    for answer in ("n", None):
        outcome, calls = set_up(folder / str(answer), 1000, answer)
        assert outcome.returncode == 1 and "apt-get install help2man" in outcome.stderr and not calls, outcome
    outcome, calls = set_up(folder / "root", 0)
    assert outcome.returncode == 0 and "sudo" not in calls and "help2man" in calls, outcome


def set_up_without_apt_says_what_to_install(folder: Path) -> None:
    outcome, calls = set_up(folder, 1000, has_apt=False)
    assert outcome.returncode == 0 and "equivalents of: help2man" in outcome.stderr and not calls, outcome


def cases(_: Setting):
    for test in (
        digest_follows_content_and_not_place,
        cache_keeps_only_what_was_filled_whole,
        set_up_asks_before_sudo,
        set_up_without_apt_says_what_to_install,
    ):
        yield Case(test.__name__, test, quick=True)
