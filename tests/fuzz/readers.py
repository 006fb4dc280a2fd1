"""Runs the libFuzzer target of readers.cpp on dumps, on .mir text and on the checker. Each corpus is kept in the build folder."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from scripts.cache import CHECKOUT
from tests.suites.machine_ir import AWKWARD_PROGRAM, EXAMPLE

FORMS = ["dump", "mir", "checker"]


def seeds(form: str) -> list[str]:
    if form == "checker":
        return seeds("dump") + seeds("mir")
    if form == "dump":
        return [(CHECKOUT / "tests/machine-ir/sample.machine").read_text()]
    examples = EXAMPLE.findall((CHECKOUT / "docs/machine-ir.md").read_text())
    return [AWKWARD_PROGRAM, *(example[2] for example in examples)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--form", choices=FORMS, action="append", help="by default, one after the other")
    parser.add_argument("--seconds", type=int, default=1200, help="for each form")
    parser.add_argument("--build", type=Path, default=CHECKOUT / "build-fuzz")
    arguments = parser.parse_args()
    for form in arguments.form or FORMS:
        corpus = arguments.build / f"corpus-{form}"
        corpus.mkdir(exist_ok=True)
        for number, text in enumerate(seeds(form)):
            (corpus / f"seed-{number}").write_text(text)
        options = [f"-max_total_time={arguments.seconds}", "-max_len=16000", "-print_funcs=0"]
        options.append(f"-artifact_prefix={arguments.build}/")
        env = {**os.environ, **({"KILOTON_FUZZ_CHECKER": "1"} if form == "checker" else {})}
        if subprocess.run([arguments.build / "bin/fuzz_readers", *options, corpus], env=env).returncode != 0:
            sys.exit(f"fuzz: a finding in the form {form}")


if __name__ == "__main__":
    main()
