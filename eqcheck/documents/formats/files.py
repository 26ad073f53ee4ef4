"""Opening a manuscript's files: within the size limits, and within its project."""

from __future__ import annotations

import os
from dataclasses import dataclass, field, replace
from pathlib import Path

from eqcheck.documents.escapes import is_notebook
from eqcheck.documents.text import Source, Text
from eqcheck.symbolic.errors import InputError

MAX_FILE_BYTES = 10_000_000
"""The most that one file, or a document with all that it includes, may hold."""
MAX_NOTEBOOK_BYTES = 200_000_000
"""Notebooks carry their pictures with them."""
MAX_INCLUDE_DEPTH = 30
MAX_INCLUDES = 5_000


def decode(name: str, data: bytes, encoding: str) -> Source:
    limit = _limit(name)
    if len(data) > limit:
        raise InputError(f"{name}: the file is larger than the limit of {limit // 1_000_000} MB")
    try:
        content = data.decode(encoding)
    except LookupError:
        raise InputError(f"--encoding: `{encoding}` is not a known text encoding") from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(f"{name}:{line}: the file is not {encoding} text; name its encoding with --encoding") from None
    if "\0" in content:
        line = content.count("\n", 0, content.index("\0")) + 1
        raise InputError(f"{name}:{line}: a NUL character: the file is binary or damaged, or needs another --encoding")
    return Source(name, content)


def load(path: Path, encoding: str) -> Source:
    try:
        with path.open("rb") as file:
            data = file.read(_limit(path.name) + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot read the file: {getattr(error, 'strerror', error)}") from None
    return decode(str(path), data, encoding)


def _limit(name: str) -> int:
    return MAX_NOTEBOOK_BYTES if is_notebook(name) else MAX_FILE_BYTES


def tidy(text: Text) -> Text:
    """Line ends become `\\n`, every kind of space becomes a blank, and marks without width go."""
    text = text.sub("\r(?=\n)|[\ufeff\u200b\u2060\u00ad]", "").sub("\r", "\n")
    return text.sub("[\u00a0\u2000-\u200a\u202f\u205f\u3000]+", " ")


def project_root(folder: Path) -> Path:
    """The repository that holds the folder, or else the folder itself."""
    folder = folder.resolve()
    home = os.path.expanduser("~")
    return next((up for up in (folder, *folder.parents) if (up / ".git").exists() and str(up) != home), folder)


@dataclass
class Project:
    """The files of one document."""

    folder: Path
    """That of the main file."""
    root: Path
    encoding: str
    sources: dict[str, Source] = field(default_factory=dict)
    """By real path."""
    missed: list[str] = field(default_factory=list)
    open_files: list[Source] = field(default_factory=list)
    """The chain of includes that is being read."""
    characters: int = 0
    includes: int = 0

    def add(self, real: str, source: Source) -> Source:
        self.sources[real] = replace(source, project=str(self.root))
        return self.sources[real]

    def find(self, candidates: list[Path]) -> Path | None:
        found = next((path for path in candidates if os.path.isfile(path)), None)
        if found is None:
            self.missed += map(str, candidates)
        return found

    def include(self, path: Path) -> Source:
        """The file, or an `InputError` that says why it is left out."""
        real, shown = os.path.realpath(path), Path(os.path.normpath(path))
        if not Path(real).is_relative_to(self.root):
            raise InputError(f"{shown} is outside the project and is not read; --root DIR widens the project")
        if len(self.open_files) > MAX_INCLUDE_DEPTH or self.includes >= MAX_INCLUDES:
            raise InputError(f"{shown} is not read: the limit is {MAX_INCLUDES:,} includes, {MAX_INCLUDE_DEPTH} deep")
        self.includes += 1
        if real not in self.sources:
            self.add(real, load(shown if os.path.realpath(shown) == real else path, self.encoding))
        source = self.sources[real]
        if source in self.open_files:
            cycle = " -> ".join(Path(one.name).name for one in (*self.open_files, source))
            raise InputError(f"the includes form a cycle ({cycle}); {shown} is not read again")
        self.characters += len(source.content)
        if self.characters > MAX_FILE_BYTES:
            raise InputError(f"{shown} is not read: the includes exceed the limit of {MAX_FILE_BYTES // 1_000_000} MB")
        return source
