"""Verdicts kept between runs, one file each, under a key that holds everything a verdict depends on."""

from __future__ import annotations

import hashlib
import importlib.metadata
import os
import pickle
import shutil
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from eqcheck.verdict import Verdict

FOLDER_VARIABLE = "EQCHECK_CACHE_DIR"
KEPT_DAYS = 30
"""How long the verdicts of another version of eqcheck or of its libraries outlive their last use."""

_LIBRARIES = ("mpmath", "numpy", "numpy-quaddtype", "python-flint", "scipy", "sympy")
_DIGEST_BYTES = hashlib.sha256().digest_size


@dataclass(frozen=True)
class Cache:
    """A file that is damaged, or a folder that cannot be written, only costs the time to check again."""

    folder: Path

    @staticmethod
    def of_user() -> Cache:
        home = Path(os.environ.get(FOLDER_VARIABLE) or platformdirs.user_cache_path("eqcheck", appauthor=False))
        folder = home / f"verdicts-{fingerprint(Path(__file__).parent.parent)}"
        with suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder.touch()
            for other in home.glob("verdicts-" + "[0-9a-f]" * 24):
                if other.stat().st_mtime < time.time() - KEPT_DAYS * 86_400:
                    shutil.rmtree(other)
        return Cache(folder)

    def get(self, key: str) -> tuple[Verdict, ...] | None:
        try:
            stored = self._path(key).read_bytes()
        except OSError:
            return None
        seal, content = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
        return tuple(pickle.loads(content)) if seal == _digest(key, content) else None

    def put(self, key: str, verdicts: tuple[Verdict, ...]) -> None:
        content = pickle.dumps(verdicts)
        with suppress(OSError):
            with tempfile.NamedTemporaryFile(dir=self.folder, delete=False) as file:
                file.write(_digest(key, content) + content)
            os.replace(file.name, self._path(key))

    def _path(self, key: str) -> Path:
        return self.folder / _digest(key).hex()


def _digest(key: str, content: bytes = b"") -> bytes:
    return hashlib.sha256(key.encode(errors="backslashreplace") + b"\0" + content).digest()


def fingerprint(package: Path) -> str:
    """It changes with any line of the package's source, and with the version of Python or of a library."""
    digest = hashlib.sha256(repr((sys.version, [importlib.metadata.version(name) for name in _LIBRARIES])).encode())
    for folder, _, names in sorted(os.walk(package, followlinks=True)):
        for path in (Path(folder, name) for name in sorted(names) if name.endswith(".py")):
            digest.update(_digest(path.relative_to(package).as_posix(), path.read_bytes()))
    return digest.hexdigest()[:24]
