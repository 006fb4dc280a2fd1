"""Downloads Debian packages without installing them.

The system's own apt set-up is left alone: apt runs with a private list of sources, on the mirror that it already uses.
"""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from scripts.commands import Failure, run

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


@dataclass(frozen=True)
class Archive:
    apt: list[str]
    downloads: Path

    def unpack(self, package: str, into: Path) -> str:
        """Returns the package's version."""
        run([*self.apt, "download", package], cwd=self.downloads)
        file = next(self.downloads.glob(f"{package}_*.deb"))
        run(["dpkg-deb", "-x", file, into])
        return run(["dpkg-deb", "--field", file, "Version"]).strip()

    def unpack_source(self, package: str, into: Path) -> None:
        run([*self.apt, "source", "--tar-only", package], cwd=self.downloads)
        into.mkdir()
        tarball = next(self.downloads.glob(f"{package}_*.orig.tar.*"))
        run(["tar", "-xf", tarball, "--no-same-owner", "--strip-components=1", "-C", into])


def mirror() -> str:
    mirrors = run(["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian", "Component: main"]).split()
    if not mirrors:
        raise Failure("apt knows no Debian mirror. On Debian, run `apt-get update` first.")
    return mirrors[0]


@contextmanager
def archive(suite: str, architecture: str | None = None) -> Iterator[Archive]:
    """Source packages come only with the host's own architecture, which is the default."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for part in ("lists/partial", "cache", "parts"):
            (folder / part).mkdir(parents=True)
        kinds = ["deb"] if architecture else ["deb", "deb-src"]
        (folder / "sources.list").write_text("".join(f"{k} [signed-by={KEYRING}] {mirror()} {suite} main\n" for k in kinds))
        settings = {
            "Dir::Etc::sourcelist": folder / "sources.list",
            "Dir::Etc::sourceparts": folder / "parts",
            "Dir::State::lists": folder / "lists",
            "Dir::State::status": "/dev/null",
            "Dir::Cache": folder / "cache",
            "Acquire::Languages": "none",
            "Acquire::Retries": "3",
        }
        if architecture:
            settings |= {"APT::Architecture": architecture, "APT::Architectures": architecture}
        apt = ["apt-get", *(f"-o{key}={value}" for key, value in settings.items())]
        run([*apt, "update", "--error-on=any"])
        yield Archive(apt, folder)
