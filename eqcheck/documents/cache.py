"""Verdicts kept between runs, one file each, under a key that holds everything a verdict depends on."""

from __future__ import annotations

import hashlib
import importlib.metadata
import os
import shutil
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from eqcheck.documents.records import decoded, encoded
from eqcheck.verdict import Verdict

FOLDER_VARIABLE = "EQCHECK_CACHE_DIR"
KEPT_DAYS = 30
"""How long the verdicts of another version of eqcheck or of its libraries outlive their last use."""

_LIBRARIES = ("mpmath", "numpy", "numpy-quaddtype", "python-flint", "scipy", "sympy", "z3-solver")
_BESIDE_IN_A_CHECKOUT = ("symbolic", "numeric", "derivations")
_FINGERPRINT_DIGITS = 24
_SECONDS_A_DAY = 86_400


@dataclass(frozen=True)
class Cache:
    """A folder of verdicts. A damaged file, or a folder that cannot be written, only costs the time to check again."""

    folder: Path

    @staticmethod
    def of_user() -> Cache:
        """The user's cache for this version of the code. Those of other versions are deleted after `KEPT_DAYS`."""
        home = Path(os.environ.get(FOLDER_VARIABLE) or platformdirs.user_cache_path("eqcheck", appauthor=False))
        folder = home / f"verdicts-{fingerprint(*source_folders())}"
        with suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder.touch()
            for other in home.glob("verdicts-" + "[0-9a-f]" * _FINGERPRINT_DIGITS):
                if other.stat().st_mtime < time.time() - KEPT_DAYS * _SECONDS_A_DAY:
                    shutil.rmtree(other)
        return Cache(folder)

    def get(self, key: str) -> tuple[Verdict, ...] | None:
        """The saved verdicts, or None if the entry is missing, fails its checksum, or holds anything else."""
        try:
            seal, _, content = self._path(key).read_bytes().partition(b"\n")
            verdicts = decoded(content) if seal == _digest(key, content).encode() else None
        except (OSError, ValueError):
            return None
        return (
            verdicts if isinstance(verdicts, tuple) and all(type(verdict) is Verdict for verdict in verdicts) else None
        )

    def put(self, key: str, verdicts: tuple[Verdict, ...]) -> None:
        """An entry is a line with a checksum, and a line of JSON."""
        with suppress(OSError, RecursionError, TypeError):
            content = encoded(verdicts).encode()
            with tempfile.NamedTemporaryFile(dir=self.folder, delete=False) as file:
                file.write(_digest(key, content).encode() + b"\n" + content)
            os.replace(file.name, self._path(key))

    def _path(self, key: str) -> Path:
        return self.folder / _digest(key)


def _digest(key: str, content: bytes = b"") -> str:
    return hashlib.sha256(key.encode(errors="backslashreplace") + b"\0" + content).hexdigest()


def source_folders() -> list[Path]:
    """The package's folder and, in a checkout, those that stand beside it, whether or not links lead to them."""
    package = Path(__file__).parent.parent
    beside = [name for name in _BESIDE_IN_A_CHECKOUT if (package / name).is_symlink() or not (package / name).is_dir()]
    return [package, *(package.parent / name for name in beside)]


def _version(library: str) -> str | None:
    """The installed version, or None for a library that this platform goes without."""
    try:
        return importlib.metadata.version(library)
    except importlib.metadata.PackageNotFoundError:
        return None


def fingerprint(*sources: Path) -> str:
    """It changes with any line of the source in these folders, and with the version of Python or of a library."""
    digest = hashlib.sha256(repr((sys.version, [_version(name) for name in _LIBRARIES])).encode())
    for source in sources:
        for folder, _, names in sorted(os.walk(source)):
            for path in (Path(folder, name) for name in sorted(names) if name.endswith(".py")):
                digest.update(_digest(path.relative_to(source.parent).as_posix(), path.read_bytes()).encode())
    return digest.hexdigest()[:_FINGERPRINT_DIGITS]
