"""Fetches MLton and its source from Debian's unstable suite into the cache, and makes dumps with it."""

import argparse
import functools
import shutil
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from scripts import cache, debian
from scripts.commands import Failure, run

SUITE = "sid"


@dataclass(frozen=True)
class Mlton:
    folder: Path

    @property
    def source(self) -> Path:
        return self.folder / "source"

    @property
    def version(self) -> str:
        return (self.folder / "version").read_text()

    def tool(self, name: str = "mlton") -> Path:
        return self.folder / "usr/bin" / name


def unpack_into(folder: Path) -> None:
    print(f"Fetching MLton from Debian {SUITE}", file=sys.stderr)
    host = run(["gcc", "-print-multiarch"]).strip().replace("_", "-")
    with debian.archive(SUITE) as archive:
        (folder / "version").write_text(archive.unpack("mlton-compiler", folder))
        for package in ("mlton-basis", "mlton-tools", "mlton-runtime-native", f"mlton-runtime-{host}"):
            archive.unpack(package, folder)
        archive.unpack_source("mlton", folder / "source")
    run([Mlton(folder).tool()])  # A newer build may need a newer C library than this system has.


@functools.cache
def fetch() -> Mlton:
    return Mlton(cache.entry("mlton", SUITE, unpack_into))


def source_files(*folders: str) -> dict[str, bytes]:
    """Parts of MLton's source. Its .boot files take the place of what mllex and mlyacc would generate."""
    root = fetch().source
    files = (file for folder in folders for file in (root / folder).rglob("*") if file.is_file())
    return {str(file.relative_to(root)).removesuffix(".boot"): file.read_bytes() for file in files}


def write_sources(sources: dict[str, bytes], folder: Path) -> None:
    for source, text in sources.items():
        (folder / source).parent.mkdir(parents=True, exist_ok=True)
        (folder / source).write_bytes(text)


def write_dump(mlton: Mlton, name: str, sources: dict[str, bytes], flags: Sequence[str], folder: Path) -> None:
    with tempfile.TemporaryDirectory() as work:
        write_sources(sources, Path(work))
        stop = ["-keep", "machine", "-stop-pass", "machineSimplify"]
        if "-profile" not in flags and "Exn.keepHistory true" not in flags:  # Source names need a line each.
            stop += ["-layout-width", "1000000000"]
        run([mlton.tool(), *flags, *stop, "-export-header", folder / "exports.h", name], cwd=Path(work))
        shutil.move(Path(work, f"{Path(name).stem}.machine"), folder)


def dump(name: str, sources: dict[str, bytes], flags: Sequence[str] = ()) -> list[str]:
    """Compiles the file `name` among `sources`, once. Returns the arguments that make kiloton go on from there."""
    mlton = fetch()
    stem = Path(name).stem
    fill = functools.partial(write_dump, mlton, name, sources, flags)
    texts = (f"{source}\0{text.decode('latin-1')}" for source, text in sorted(sources.items()))
    folder = cache.entry("dumps", f"{stem}-{cache.digest(mlton.version, name, *flags, *texts)}", fill)
    return [*flags, "-exports-from", str(folder / "exports.h"), str(folder / f"{stem}.machine")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("link", type=Path, help="a symbolic link to make to the fetched copy")
    link = parser.parse_args().link
    try:
        folder = fetch().folder
    except Failure as failure:
        sys.exit(f"Could not fetch MLton: {failure}\nInstall MLton 20241230 or later, and put `mlton` on your PATH.")
    link.parent.mkdir(parents=True, exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(folder)


if __name__ == "__main__":
    main()
