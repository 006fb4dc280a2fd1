"""The cache that set-up, tests and benchmarks share."""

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


def cases(_: Setting):
    for test in (digest_follows_content_and_not_place, cache_keeps_only_what_was_filled_whole):
        yield Case(test.__name__, test, quick=True)
