"""Finds main files: those of an archive, and the one that includes a chapter."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Mapping
from functools import lru_cache
from pathlib import Path, PurePosixPath

from eqcheck.documents.formats.files import MAX_FILE_BYTES, Project, read_bytes
from eqcheck.symbolic.errors import InputError

_MOST_NEIGHBOURS = 1_000
_USUAL_NAMES = ("main", "ms", "paper")
_LATEX = (".tex", ".ltx", ".rnw")
_COMMENT = re.compile(rb"(?<!\\)%[^\n]*")
_DOCUMENT = re.compile(rb"\\begin *\{document\}")
_PART_OF_ANOTHER = re.compile(rb"\\documentclass *(?:\[[^\]]{0,300}\])? *\{(?:subfiles|standalone)\}")
_INCLUDED = re.compile(rb"\\(?:input|include|subfile|(?:sub)?import\{[^{}]*\})\s*\{(?:[^{}]*/)?([^{}/]+?)(?:\.tex)?\}")


def _is_main(content: bytes) -> bool:
    content = _COMMENT.sub(b"", content)
    return bool(_DOCUMENT.search(content)) and not _PART_OF_ANOTHER.search(content)


def main_files(members: Mapping[str, bytes], suffixes: Collection[str]) -> list[str]:
    """An archive's LaTeX documents, the likeliest first. If it has none, every file with one of the suffixes."""
    paths = [path for path in map(PurePosixPath, members) if path.suffix.lower() in suffixes]
    paths.sort(key=lambda path: (path.stem not in _USUAL_NAMES, len(path.parts), -len(members[str(path)]), path))
    mains = [path for path in paths if path.suffix.lower() in _LATEX and _is_main(members[str(path)])]
    return [str(path) for path in mains or paths]


def including_document(project: Project) -> Path | None:
    """The main file that includes the open file, directly or not, from its folder or one above it in the project.

    Files are matched by name alone, since authors build the folders' names with macros. None if there is no such file,
    or the open one is a main file itself, is no `.tex` file, or lies in an archive.
    """
    source = project.open_files[-1]
    if project.is_archive or not source.name.endswith(".tex") or _is_main(source.content.encode()):
        return None
    folder = project.folder.resolve()
    levels = sum(up.is_relative_to(project.root) for up in (folder, *folder.parents))
    folders = [Path(os.path.normpath(project.folder.joinpath(*[".."] * level))) for level in range(levels)]
    neighbours = [path for up in folders for path in sorted(up.glob("*.tex"))][:_MOST_NEIGHBOURS]
    inside = [path for path in neighbours if path.is_file() and path.resolve().is_relative_to(project.root)]
    unseen = {path: _summary(path.resolve(), path.stat().st_mtime_ns) for path in inside}
    wanted = {Path(source.name).stem}
    # Breadth first: the files that include this one, then those that include them, until one is a main file.
    while including := [path for path, (_, included) in unseen.items() if included & wanted]:
        for path in including:
            is_main, _ = unseen.pop(path)
            if is_main:
                return path
        wanted = {path.stem for path in including}
    return None


@lru_cache(maxsize=_MOST_NEIGHBOURS)
def _summary(path: Path, _modified: int) -> tuple[bool, frozenset[str]]:
    """Whether it is a main file, and the names that it includes. `_modified` keeps the cache from going stale."""
    try:
        content = _COMMENT.sub(b"", read_bytes(path, MAX_FILE_BYTES))
    except InputError:
        return False, frozenset()
    return _is_main(content), frozenset(name.decode(errors="replace") for name in _INCLUDED.findall(content))
