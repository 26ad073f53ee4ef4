"""The first fix of each wrong or suspect step, as a patch for `git apply`. eqcheck itself never edits a manuscript."""

from __future__ import annotations

import difflib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from eqcheck.documents.report import Report
from eqcheck.documents.text import Place, Source
from eqcheck.reports.edits import FileEdit, edited, edits
from eqcheck.reports.wording import doubts, message, one_line
from eqcheck.verdict import Status


def patch(report: Report) -> bytes:
    """The unified diff of the first fixes. Each file's part is in that file's encoding.

    Comments at its head name the suspects, and `git apply` passes over them.
    """
    by_source: dict[Source, list[FileEdit]] = {}
    remarks = []
    for check in sorted(report.checks, key=lambda check: check.status is Status.SUSPECT):
        if not (check.is_finding and check.verdict.fixes):
            continue
        # One slip in a chain spoils the step into it and the step out of it. The first step's fix mends both.
        pieces = [piece.place for piece in check.claim.pieces]
        if any(_touch(edit.place, piece) for piece in pieces for edit in by_source.get(piece.source, ())):
            continue
        made = edits(check.claim, check.verdict.fixes[0]) or []
        for edit in made:
            by_source.setdefault(edit.place.source, []).append(edit)
        if made and check.status is Status.SUSPECT:
            reasons = "; ".join([message(check.verdict), *doubts(check.verdict)])
            remarks.append(one_line(f"# {check.place}: suspect: {reasons}") + "\n")
    diffs = (line for source, made in by_source.items() for line in _diff(source, made))
    return "".join(remarks).encode() + b"".join(diffs)


def _touch(one: Place, other: Place) -> bool:
    return one.start <= other.end and other.start <= one.end


def _diff(source: Source, made: list[FileEdit]) -> Iterator[bytes]:
    """The lines of one file's diff.

    They are bytes, because Git compares bytes, and names as the file system spells them.
    """
    old, new = (_encoded_lines(text, source.encoding) for text in (source.content, edited(source.content, made)))
    name = os.fsencode(_patch_name(source))
    for line in difflib.diff_bytes(difflib.unified_diff, old, new, b"a/" + name, b"b/" + name):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def _encoded_lines(text: str, encoding: str) -> list[bytes]:
    return re.findall(rb"[^\n]*\n|[^\n]+", text.encode(encoding, errors="replace"))


def _patch_name(source: Source) -> str:
    """The path from the current folder or, for a file outside it, from its project. A tab ends a name with blanks."""
    real = Path(source.name).resolve()
    base = Path.cwd().resolve() if real.is_relative_to(Path.cwd().resolve()) else source.project or real.parent
    name = os.path.relpath(real, base).replace(os.sep, "/")
    return f"{name}\t" if " " in name else name
