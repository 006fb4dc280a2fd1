"""The GoogleTest programs built from tests/unit. Each test runs in a process of its own."""

import functools
from pathlib import Path

from scripts.cache import CHECKOUT
from tests.harness import Case, Setting, succeed

PROPERTY_SEED = {"RC_PARAMS": "seed=20241230"}


def check(program: Path, test: str, folder: Path) -> None:
    report = succeed([program, f"--gtest_filter={test}"], folder, env=PROPERTY_SEED)
    assert "[  PASSED  ] 1 test." in report, f"the test did not run\n{report}"


def cases(setting: Setting):
    for part in sorted({source.parent.name for source in (CHECKOUT / "tests/unit").glob("*/*.cpp")}):
        program = setting.build / "unit" / f"{part.replace('-', '_')}_test"
        if not program.exists():
            yield Case(part, functools.partial(check, program, "*"), quick=True)  # Fails, and says why.
            continue
        for line in succeed([program, "--gtest_list_tests", "--gtest_brief=1"], setting.build).splitlines():
            if line.startswith("  "):
                test = group + line.split()[0]
                yield Case(f"{part}/{test}", functools.partial(check, program, test), quick=True)
            elif line:
                group = line.split()[0]
