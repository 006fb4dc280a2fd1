"""Gives a build what `-target aarch64-linux-gnu` needs: the runtime, GMP, and MLton's constants for that target."""

import argparse
import platform
import shutil
import sys
from pathlib import Path

from scripts import cache, debian, mlton
from scripts.cache import CHECKOUT
from scripts.commands import Failure, run

TARGET = "aarch64-linux-gnu"
ARCHITECTURE = "arm64"


def fetch(suite: str, *packages: str) -> Path:
    def fill(folder: Path) -> None:
        print(f"Fetching {', '.join(packages)} for {ARCHITECTURE} from Debian {suite}", file=sys.stderr)
        with debian.archive(suite, ARCHITECTURE) as archive:
            for package in packages:
                archive.unpack(package, folder)

    return cache.entry("cross", f"{packages[0]}-{ARCHITECTURE}-{suite}", fill)


def add_target_to_mlton() -> None:
    place = Path("usr/lib/mlton/targets", TARGET)
    link = mlton.fetch().folder / place
    if not link.exists():
        link.unlink(missing_ok=True)
        link.symlink_to(fetch(mlton.SUITE, f"mlton-runtime-{TARGET}") / place)


def library_folder(build: Path) -> Path:
    return build.resolve() / "lib/kiloton/targets" / TARGET


def build_runtime(build: Path, jobs: int) -> None:
    # GMP comes from the system's own release, to match the cross compiler's C library.
    gmp = fetch(platform.freedesktop_os_release()["VERSION_CODENAME"], "libgmp-dev", "libgmp10") / "usr"
    folder = build / TARGET
    settings = {
        "CMAKE_SYSTEM_NAME": "Linux",
        "CMAKE_CXX_COMPILER": f"{TARGET}-g++",
        "CMAKE_CXX_COMPILER_LAUNCHER": "ccache",
        "CMAKE_CXX_STANDARD_INCLUDE_DIRECTORIES": gmp / "include" / TARGET,
        # Dragonbox is all headers, but Debian files its CMake package under the host's architecture.
        "CMAKE_PREFIX_PATH": f"/usr/lib/{run(['gcc', '-print-multiarch']).strip()}/cmake",
        "KILOTON_LIBRARY_DIR": library_folder(build),
    }
    run(["cmake", "-G", "Ninja", "-S", CHECKOUT / "runtime", "-B", folder, *(f"-D{k}={v}" for k, v in settings.items())])
    run(["cmake", "--build", folder, "-j", str(jobs)])
    for name in ("libgmp.so", "libgmp.so.10"):
        (library_folder(build) / name).unlink(missing_ok=True)  # A running program may have it mapped.
        shutil.copy(gmp / "lib" / TARGET / name, library_folder(build))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("-j", type=int, default=1)
    arguments = parser.parse_args()
    try:
        add_target_to_mlton()
        build_runtime(arguments.build, arguments.j)
    except Failure as failure:
        sys.exit(f"Could not prepare for {TARGET}: {failure}")


if __name__ == "__main__":
    main()
