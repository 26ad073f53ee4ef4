"""From files to a `Document`. A new format is a reader and a row in `READERS`."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from eqcheck.documents.formats.archives import MAX_ARCHIVE_BYTES, is_archive, unpacked
from eqcheck.documents.formats.builder import Builder
from eqcheck.documents.formats.docstrings import read_docstrings
from eqcheck.documents.formats.files import (
    MAX_FILE_BYTES,
    Project,
    decode,
    project_root,
    read_bytes,
    refuse_typeset,
    tidy,
)
from eqcheck.documents.formats.latex import read_latex
from eqcheck.documents.formats.main_files import main_files
from eqcheck.documents.formats.markdown import read_markdown
from eqcheck.documents.formats.notebook import read_notebook
from eqcheck.documents.formats.rst import read_rst
from eqcheck.documents.formats.sidefile import given_declarations, read_side_file
from eqcheck.documents.model import Document
from eqcheck.documents.text import Source, Text
from eqcheck.symbolic.errors import InputError

Reader = Callable[[Text, Builder], None]

READERS: dict[str, Reader] = {
    **dict.fromkeys((".tex", ".ltx", ".rnw"), read_latex),
    **dict.fromkeys((".md", ".markdown", ".mmd", ".qmd", ".rmd"), read_markdown),
    ".ipynb": read_notebook,
    ".py": read_docstrings,
    ".rst": read_rst,
}
STANDARD_INPUT = "-"
SIDE_FILE_SUFFIX = ".eqcheck"


def read_document(
    path: str | os.PathLike[str],
    let: Sequence[str] = (),
    side_file: str | os.PathLike[str] | None = None,
    encoding: str = "utf-8",
    root: str | os.PathLike[str] | None = None,
    unsaved: Mapping[str, str] | None = None,
) -> Document:
    """Included files must lie under `root`: by default the manuscript's repository, or else its folder.

    `unsaved` gives, by real path, text to read in place of a file. Of an archive's main files, the likeliest is read.
    """
    return next(read_documents(path, let, side_file, encoding, root, unsaved))


def read_documents(
    path: str | os.PathLike[str],
    let: Sequence[str] = (),
    side_file: str | os.PathLike[str] | None = None,
    encoding: str = "utf-8",
    root: str | os.PathLike[str] | None = None,
    unsaved: Mapping[str, str] | None = None,
) -> Iterator[Document]:
    """One document for a file, and one for each main file of an archive."""
    is_piped, path = path == STANDARD_INPUT, Path(path)
    project = Project(path.parent, Path(root).resolve() if root else project_root(path.parent), encoding, unsaved or {})
    side = project.load(Path(side_file)) if side_file else None
    if is_piped:
        source = decode("<stdin>", sys.stdin.buffer.read(MAX_FILE_BYTES + 1), encoding)
        yield _read(path, source, project, side, let)
        return
    side = side or _side_file_beside(path, project)
    if path.suffix.lower() in READERS or project.is_in_memory(path):
        yield _read(path, project.load(path), project, side, let)
        return
    data = read_bytes(path, MAX_ARCHIVE_BYTES)
    refuse_typeset(path, data)
    if is_archive(data):
        yield from _read_archive(path, unpacked(path, data), encoding, side, let)
    else:
        yield _read(path, decode(str(path), data, encoding), project, side, let)


def _read_archive(
    path: Path, members: Mapping[str, bytes], encoding: str, side: Source | None, let: Sequence[str]
) -> Iterator[Document]:
    """A document for each main file. A side file beside the archive wins over one inside it."""
    if not (names := main_files(members, READERS)):
        raise InputError(f"{path}: the archive holds no manuscript ({', '.join(READERS)})")
    by_real_path = {os.path.realpath(path / name): content for name, content in members.items()}
    for main in (path / name for name in names):
        project = Project(main.parent, path.resolve(), encoding, by_real_path, is_archive=True, missed=[str(path)])
        yield _read(main, project.load(main), project, side or _side_file_beside(main, project), let)


def _side_file_beside(path: Path, project: Project) -> Source | None:
    side_file = project.find([path.with_suffix(SIDE_FILE_SUFFIX)]) if path.name else None
    return project.load(side_file) if side_file else None


def _read(path: Path, source: Source, project: Project, side: Source | None, let: Sequence[str]) -> Document:
    """The document of one main file, with the sections of its side file and of the caller's declarations."""
    source = project.add(os.path.realpath(path), source)
    project.open_files.append(source)
    builder = Builder(project)
    _reader(path, source)(tidy(Text.of(source)), builder)
    builder.close_to(0)
    builder.expand_comments()
    builder.display_lone_formulas()

    sections = read_side_file(side, builder) if side else []
    sections += given_declarations(tuple(let), builder)
    files = (*project.sources, *project.missed, *([side.name] if side else []))
    return Document(source, tuple(builder.blocks), tuple(sections), tuple(builder.warnings), files)


def _reader(path: Path, source: Source) -> Reader:
    """By the file's suffix or, for a `.txt` file or one without a suffix, by how its content starts."""
    if path.suffix.lower() in READERS:
        return READERS[path.suffix.lower()]
    if path.suffix.lower() not in ("", ".txt"):
        raise InputError(f"{path}: eqcheck reads {', '.join(READERS)} files, not {path.suffix}")
    if re.match(r'\ufeff?\s*\{\s*"', source.content):
        return read_notebook
    is_latex = re.search(r"(?m)^\ufeff?[ \t]*(?:\\documentclass|\\begin\{document|\\section|\\input)", source.content)
    return read_latex if is_latex else read_markdown
