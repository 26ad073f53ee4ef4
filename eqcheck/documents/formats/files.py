"""Opening a manuscript's files: within the size limits, and within its project."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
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


PACKAGE_SUFFIXES = (".sty", ".cls", ".clo", ".def")
_INPUTENC = re.compile(rb"^[^%\n]{0,200}?\\usepackage *\[([\w ,-]{1,50})\] *\{inputenc\}", re.MULTILINE)
_INPUTENC_NAMES = {"ansinew": "cp1252", "applemac": "mac-roman", "macce": "mac-latin2", "cp437de": "cp437"}
_CONVERTERS = {
    ".pdf": "check its LaTeX source (arXiv offers it as a .tar.gz), or convert it to .mmd with Mathpix or Nougat",
    **dict.fromkeys((".docx", ".odt"), 'convert it with `pandoc "{name}" -o "{stem}.md"`'),
    **dict.fromkeys((".doc", ".rtf"), 'save it as .docx, and convert it with `pandoc "{stem}.docx" -o "{stem}.md"`'),
}


def refuse_typeset(path: Path, data: bytes) -> None:
    """Raise an `InputError` that says how to convert a PDF or a Word file."""
    suffix = ".pdf" if data.startswith(b"%PDF-") else path.suffix.lower()
    if suffix in _CONVERTERS:
        advice = _CONVERTERS[suffix].format(name=path.name, stem=path.stem)
        raise InputError(f"{path}: eqcheck does not read {suffix} files; {advice}")


def inputenc_encoding(options: str) -> str:
    """Python's name for the encoding in `\\usepackage[latin1]{inputenc}`, or "" if it has none."""
    name = options.split(",")[-1].strip()
    name = _INPUTENC_NAMES.get(name, name)
    return name if re.fullmatch(r"latin(?:[1-59]|10)|cp(?:125[0127]|437|85[02]|86[56])|koi8-[ru]|mac-\w+", name) else ""


def decode(name: str, data: bytes, encoding: str, declared: str = "") -> Source:
    """The file's text, or an `InputError` that says why it has none.

    A file that is not in `encoding` is in the one that `inputenc` declares: in the file, or else `declared`.
    """
    limit = _limit(name)
    if len(data) > limit:
        raise InputError(f"{name}: the file is larger than the limit of {limit // 1_000_000} MB")
    try:
        # Only a package's definitions are wanted, and its author's name may be in any encoding.
        content = data.decode(encoding, "replace" if name.endswith(PACKAGE_SUFFIXES) else "strict")
    except LookupError:
        raise InputError(f"--encoding: `{encoding}` is not a known text encoding") from None
    except UnicodeError as error:
        inputenc = _INPUTENC.search(data)
        declared = inputenc_encoding(inputenc[1].decode()) if inputenc else declared
        if declared not in ("", encoding):
            return decode(name, data, declared)
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(f"{name}:{line}: the file is not {encoding} text; name its encoding with --encoding") from None
    if "\0" in content:
        line = content.count("\n", 0, content.index("\0")) + 1
        raise InputError(f"{name}:{line}: a NUL character: the file is binary or damaged, or needs another --encoding")
    return Source(name, content, encoding=encoding)


def read_bytes(path: Path, limit: int) -> bytes:
    """The file's bytes, up to one more than the limit, which shows the caller that it is too large."""
    try:
        with path.open("rb") as file:
            return file.read(limit + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot read the file: {getattr(error, 'strerror', error)}") from None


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
    in_memory: Mapping[str, bytes | str] = field(default_factory=dict)
    """By real path, what stands in for files on the disk: an archive's members, or an editor's unsaved text."""
    is_archive: bool = False
    """Then `root` is the archive's path, and nothing on the disk belongs to the project."""
    declared_encoding: str = ""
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

    @property
    def top_folder(self) -> Path:
        """`root`, spelled from `folder` as reports show it."""
        return Path(os.path.normpath(self.folder / os.path.relpath(self.root, self.folder.resolve())))

    def load(self, path: Path) -> Source:
        is_kept = self.is_in_memory(path)
        data = self.in_memory[os.path.realpath(path)] if is_kept else read_bytes(path, _limit(path.name))
        if isinstance(data, str):
            return decode(str(path), data.encode(errors="replace"), "utf-8")
        return decode(str(path), data, self.encoding, self.declared_encoding)

    def is_in_memory(self, path: Path) -> bool:
        return bool(self.in_memory) and "\0" not in str(path) and os.path.realpath(path) in self.in_memory

    def _exists(self, path: Path) -> bool:
        return self.is_in_memory(path) or (not self.is_archive and os.path.isfile(path))

    def find(self, candidates: list[Path]) -> Path | None:
        """The first that exists. If none does, all are recorded in `missed`."""
        existing = next((path for path in candidates if self._exists(path)), None)
        if existing is None:
            self.missed += map(str, candidates)
        return existing

    def include(self, path: Path) -> Source:
        """The file, or an `InputError` that says why it is left out."""
        real, shown = os.path.realpath(path), Path(os.path.normpath(path))
        if not Path(real).is_relative_to(self.root):
            raise InputError(f"{shown} is outside the project and is not read; --root DIR widens the project")
        if len(self.open_files) > MAX_INCLUDE_DEPTH or self.includes >= MAX_INCLUDES:
            raise InputError(f"{shown} is not read: the limit is {MAX_INCLUDES:,} includes, {MAX_INCLUDE_DEPTH} deep")
        self.includes += 1
        if real not in self.sources:
            self.add(real, self.load(shown if os.path.realpath(shown) == real else path))
        source = self.sources[real]
        if source in self.open_files:
            cycle = " -> ".join(Path(file.name).name for file in (*self.open_files, source))
            raise InputError(f"the includes form a cycle ({cycle}); {shown} is not read again")
        self.characters += len(source.content)
        if self.characters > MAX_FILE_BYTES:
            raise InputError(f"{shown} is not read: the includes exceed the limit of {MAX_FILE_BYTES // 1_000_000} MB")
        return source
