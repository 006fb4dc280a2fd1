"""A cache outside the checkout, keyed by content, which any number of processes and threads may share."""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Callable
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
ROOT = Path(
    os.environ.get("KILOTON_CACHE") or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kiloton"
).resolve()


def digest(*parts: str | Path) -> str:
    """Hashes strings, and the names and contents of files. Where a file lies makes no difference."""
    hasher = hashlib.sha256()
    for part in parts:
        data = os.fsencode(part.name) + b"\0" + part.read_bytes() if isinstance(part, Path) else part.encode()
        hasher.update(hashlib.sha256(data).digest())
    return hasher.hexdigest()[:24]


def entry(kind: str, key: str, fill: Callable[[Path], object]) -> Path:
    """Returns the folder for `key`, which `fill` makes on first use. If `fill` raises, nothing is kept."""
    folder = ROOT / kind / key
    if folder.is_dir():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.is_dir():
            partial = Path(f"{folder}.partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            try:
                fill(partial)
                partial.rename(folder)
            finally:
                shutil.rmtree(partial, ignore_errors=True)
    return folder
