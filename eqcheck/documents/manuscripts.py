"""From the paths that a user names to documents: folders are searched, and an included file is read only once."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from eqcheck.documents.formats import READERS, STANDARD_INPUT, read_documents
from eqcheck.documents.model import Display, Document, Notice
from eqcheck.symbolic.errors import InputError

_GENERATED_FOLDERS = frozenset("__pycache__ _book _build _freeze _site build dist node_modules site-packages".split())


@dataclass(frozen=True)
class ReadingOptions:
    """How to read each manuscript. The fields are the arguments of `read_document`."""

    let: tuple[str, ...] = ()
    side_file: str | os.PathLike[str] | None = None
    encoding: str = "utf-8"
    root: str | os.PathLike[str] | None = None
    unsaved: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Manuscripts:
    documents: tuple[Document, ...]
    warnings: tuple[Notice, ...]
    errors: Mapping[str, Notice]
    """By the file that could not be read."""


def read_manuscripts(paths: Sequence[str], reading: ReadingOptions) -> Manuscripts:
    """The documents in these files and folders. A file that cannot be read gives an error, and the rest go on."""
    documents: list[Document] = []
    errors: dict[str, Notice] = {}
    files = {os.path.realpath(file): file for path in paths for file in files_under(path)}
    for file in files.values():
        try:
            documents += read_documents(
                file, reading.let, reading.side_file, reading.encoding, reading.root, reading.unsaved
            )
        except InputError as error:
            errors[file] = Notice(str(error))
    documents = _outermost(documents)
    warnings = [warning for document in documents for warning in document.warnings]
    if not errors and not any(map(_displayed_files, documents)):
        warnings += [_why_nothing(path, documents) for path in paths]
    return Manuscripts(tuple(documents), tuple(dict.fromkeys(warnings)), errors)


def files_under(path: str) -> Iterator[str]:
    """The manuscripts in a folder, but for hidden, generated and installed ones. Any other path stands for itself."""
    if path == STANDARD_INPUT or not os.path.isdir(path):
        yield path
        return
    for folder, subfolders, names in os.walk(path):
        subfolders[:] = sorted(name for name in subfolders if _is_searched(Path(folder, name)))
        for file in (Path(folder, name) for name in sorted(names) if not name.startswith(".")):
            if file.suffix.lower() in READERS and file.is_file():
                yield str(file)


def _is_searched(folder: Path) -> bool:
    is_environment = os.path.exists(folder / "pyvenv.cfg") or os.path.exists(folder / "conda-meta")
    return not (folder.name.startswith(".") or folder.name in _GENERATED_FOLDERS or is_environment)


def _displayed_files(document: Document) -> set[str]:
    sources = {block.place.source for block in document.blocks if isinstance(block, Display)}
    return {os.path.realpath(source.name) for source in sources}


def _outermost(documents: list[Document]) -> list[Document]:
    """The documents without those whose displays all stand in larger ones.

    So a chapter is checked only as part of the document that includes it, where it has its macros.
    """
    shown = [_displayed_files(document) for document in documents]

    def size(index: int) -> tuple[int, bool, int]:
        document = documents[index]
        return len(shown[index]), r"\documentclass" in document.source.content, len(document.files)

    covered: set[str] = set()
    kept = []
    for index in sorted(range(len(documents)), key=size, reverse=True):
        if not shown[index] or not shown[index] <= covered:
            kept.append(index)
            covered |= shown[index]
    return [documents[index] for index in sorted(kept)]


def _why_nothing(path: str, documents: list[Document]) -> Notice:
    name = "<stdin>" if path == STANDARD_INPUT else str(Path(path))
    if any(one.source.name == name and not one.source.content.strip("\ufeff \t\r\n") for one in documents):
        return Notice(f"{name}:1: the file is empty")
    return Notice(f"{name}: no displayed mathematics was found")
