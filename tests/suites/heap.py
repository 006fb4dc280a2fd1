"""The heap in whole programs: its limits, its reports, worlds, and a slice of `make stress`. See tests/heap."""

import functools
import json
import re
from dataclasses import replace
from pathlib import Path

from scripts import mlton
from scripts.cache import CHECKOUT
from tests.harness import STRESS, Case, Outcome, Setting, expect_success, expect_text
from tests.suites import programs

STRESSED = ("deep-stacks", "large-arrays", "finalizers", "ffi-nested-callbacks", "saved-world", "signals-in-loops")


def build(setting: Setting, emitter: str, name: str, folder: Path) -> None:
    source = CHECKOUT / f"tests/heap/{name}.sml"
    setting.compile(emitter, ["-output", name, *mlton.dump(source.name, {source.name: source.read_bytes()}, [])], folder)


def occupy(setting: Setting, folder: Path, options: str, kind: str, megabytes: int, prefix=()) -> Outcome:
    return setting.run([*prefix, "./occupy", "@MLton", *options.split(), "--", kind, str(megabytes)], folder)


def expect_failure(outcome: Outcome, message: str) -> None:
    assert outcome.status == 1 and re.fullmatch(f"{message}.*\n", outcome.err), outcome


def limits_are_respected(setting: Setting, emitter: str, folder: Path) -> None:
    build(setting, emitter, "occupy", folder)
    for limit in ("fixed", "max"):
        for kind, result in (("list", "1485460"), ("arrays", "561")):
            outcome = occupy(setting, folder, f"{limit}-heap 40m", kind, 34)
            expect_text(f"3000000\n{result}\n", expect_success([limit, kind], outcome))
            expect_failure(occupy(setting, folder, f"{limit}-heap 40m", kind, 41), f"Out of memory with {limit} heap size 41,943,040")
        expect_failure(occupy(setting, folder, f"{limit}-heap 40m", "frames", 4000), "Out of memory")


def ulimit_is_respected(setting: Setting, emitter: str, folder: Path) -> None:
    build(setting, emitter, "occupy", folder)
    limited = ["prlimit", f"--as={200 << 20}"]
    expect_text("3000000\n4369000\n", expect_success(limited, occupy(setting, folder, "", "list", 100, limited)))
    for kind in ("list", "arrays", "frames"):
        expect_failure(occupy(setting, folder, "", kind, 4000, limited), "Out of memory")


def memory_follows_the_live_data(setting: Setting, emitter: str, folder: Path) -> None:
    build(setting, emitter, "phases", folder)

    def megabytes(options: str, phases: str) -> list[int]:
        command = ["./phases", "@MLton", *options.split(), "--", *phases.split()]
        return [int(word) for word in expect_success(command, setting.run(command, folder)).split()]

    for phases in ("keep small large", "keep large small", "switch", "integer"):
        peak, _ = megabytes("max-heap 100m", phases)
        assert peak <= 105, f"{phases}: {peak} MB"
    assert megabytes("max-heap 64m", "switch")[0] <= 67
    assert megabytes("fixed-heap 100m", "frames keep keep keep")[0] <= 110
    assert megabytes("", "keep share")[0] <= 3 * 25 + 64
    for finalized in ("files", "chains", "buffers"):
        assert megabytes("", finalized)[0] <= 200, finalized
    assert megabytes("", "keep keep keep keep drop young")[1] <= 64


def reports_agree(setting: Setting, emitter: str, folder: Path) -> None:
    build(setting, emitter, "occupy", folder)
    outcome = occupy(setting, folder, "gc-messages gc-summary gc-trace trace.json", "list", 20)
    expect_success(["./occupy"], outcome)
    events = json.loads((folder / "trace.json").read_text())
    for name, row in (("minor", "minor"), ("major", "mark-compact")):
        traced = sum(event["name"] == name and event["ph"] == "X" for event in events)
        summarised = re.search(rf"^{row}\s+\S+\s+(\S+)", outcome.err, re.MULTILINE)[1]
        assert 0 < traced == int(summarised.replace(",", "")) == outcome.err.count(f"[GC: {name} ")
    assert max(event["args"]["old"] for event in events if event["ph"] == "C") > 19 << 20


def worlds_load_only_into_their_executable(setting: Setting, emitter: str, folder: Path) -> None:
    for name in ("resume", "occupy"):
        build(setting, emitter, name, folder)
    expect_success(["./resume"], setting.run(["./resume"], folder))
    for options in ([], ["max-heap", "64m", *STRESS]):
        command = ["./resume", "@MLton", *options, "load-world", "saved.world", "--"]
        expect_text("488895 true 199999\n", expect_success(command, setting.run(command, folder)))
    outcome = occupy(setting, folder, "load-world saved.world", "list", 1)
    expect_failure(outcome, "Cannot load world saved.world: another executable saved it")


def worlds_go_through_links_and_pipes(setting: Setting, emitter: str, folder: Path) -> None:
    build(setting, emitter, "resume", folder)
    (folder / "saved.world").symlink_to("first-name")
    expect_success(["./resume"], setting.run(["./resume"], folder))
    assert (folder / "saved.world").is_symlink() and (folder / "first-name").stat().st_size > 0
    expect_success(["./resume"], setting.run(["sh", "-c", "touch .world-$$-0; exec ./resume"], folder))
    (folder / "first-name").write_text("")
    (folder / "second-name").hardlink_to(folder / "first-name")
    expect_success(["./resume"], setting.run(["./resume"], folder))
    command = ["sh", "-c", "cat second-name | ./resume @MLton load-world /dev/stdin --"]
    expect_text("488895 true 199999\n", expect_success(command, setting.run(command, folder)))


def cases(setting: Setting):
    stressed = replace(setting, runtime_words=STRESS)
    for emitter in setting.emitters:
        for check in (limits_are_respected, ulimit_is_respected, reports_agree, worlds_load_only_into_their_executable):
            yield Case(f"{check.__name__.replace('_', '-')}/{emitter}", functools.partial(check, setting, emitter))
        yield Case(f"memory/{emitter}", functools.partial(memory_follows_the_live_data, setting, emitter))
        yield Case(f"world-files/{emitter}", functools.partial(worlds_go_through_links_and_pipes, setting, emitter))
        for name in STRESSED:
            source = CHECKOUT / f"tests/programs/{name}.sml"
            yield Case(f"stress/{name}/{emitter}", functools.partial(programs.check, stressed, source, emitter), quick=True)
