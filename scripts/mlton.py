"""Fetches MLton and its source from Debian's unstable suite into the cache, and makes dumps with it.

The system's own apt set-up is left alone: apt runs with a private list of sources, on the mirror that it already uses.
"""

import argparse
import functools
import shutil
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from scripts import cache
from scripts.commands import Failure, run

SUITE = "sid"
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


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


def debian_mirror() -> str:
    mirrors = run(["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian", "Component: main"]).split()
    if not mirrors:
        raise Failure("apt knows no Debian mirror. On Debian, run `apt-get update` first.")
    return mirrors[0]


def download(folder: Path) -> None:
    for name in ("lists/partial", "cache", "parts"):
        (folder / name).mkdir(parents=True)
    mirror = debian_mirror()
    lines = (f"{kind} [signed-by={KEYRING}] {mirror} {SUITE} main\n" for kind in ("deb", "deb-src"))
    (folder / "sources.list").write_text("".join(lines))
    settings = {
        "Dir::Etc::sourcelist": folder / "sources.list",
        "Dir::Etc::sourceparts": folder / "parts",
        "Dir::State::lists": folder / "lists",
        "Dir::State::status": "/dev/null",
        "Dir::Cache": folder / "cache",
        "Acquire::Languages": "none",
        "Acquire::Retries": "3",
    }
    apt = ["apt-get", *(f"-o{name}={value}" for name, value in settings.items())]
    host = run(["gcc", "-print-multiarch"]).strip().replace("_", "-")
    packages = ["mlton-compiler", "mlton-basis", "mlton-tools", "mlton-runtime-native", f"mlton-runtime-{host}"]
    run([*apt, "update", "--error-on=any"])
    run([*apt, "download", *packages], cwd=folder)
    run([*apt, "source", "--tar-only", "mlton"], cwd=folder)


def unpack_into(folder: Path) -> None:
    print(f"Fetching MLton from Debian {SUITE}", file=sys.stderr)
    with tempfile.TemporaryDirectory() as name:
        downloads = Path(name)
        download(downloads)
        for package in downloads.glob("*.deb"):
            run(["dpkg-deb", "-x", package, folder])
        (folder / "source").mkdir()
        tarball = next(downloads.glob("mlton_*.orig.tar.*"))
        run(["tar", "-xf", tarball, "--no-same-owner", "--strip-components=1", "-C", folder / "source"])
        compiler = next(downloads.glob("mlton-compiler_*.deb"))
        (folder / "version").write_text(run(["dpkg-deb", "--field", compiler, "Version"]).strip())
    run([Mlton(folder).tool()])  # A newer build may need a newer C library than this system has.


@functools.cache
def fetch() -> Mlton:
    return Mlton(cache.entry("mlton", SUITE, unpack_into))


def dump(name: str, sources: dict[str, bytes], flags: Sequence[str] = ()) -> list[str]:
    """Compiles the file `name` among `sources`, once. Returns the arguments that make kiloton go on from there."""
    mlton = fetch()
    stem = Path(name).stem

    def fill(folder: Path) -> None:
        with tempfile.TemporaryDirectory() as work:
            for source, text in sources.items():
                Path(work, source).parent.mkdir(parents=True, exist_ok=True)
                Path(work, source).write_bytes(text)
            stop = ["-keep", "machine", "-stop-pass", "machineSimplify"]
            if "-profile" not in flags and "Exn.keepHistory true" not in flags:  # Source names need a line each.
                stop += ["-layout-width", "1000000000"]
            run([mlton.tool(), *flags, *stop, "-export-header", folder / "exports.h", name], cwd=Path(work))
            shutil.move(Path(work, f"{stem}.machine"), folder)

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
