"""The lines of the file around a check, cut to a readable width, with the parts to point at."""

from __future__ import annotations

from typing import NamedTuple

from eqcheck.documents.escapes import as_typed
from eqcheck.documents.report import Check
from eqcheck.documents.text import Place, Source
from eqcheck.reports.wording import one_line, printable

WIDTH = 110
_MOST_LINES = 6
_CUT = "..."


class Mark(NamedTuple):
    start: int
    end: int
    note: str


class ExcerptLine(NamedTuple):
    number: int
    text: str
    marks: tuple[Mark, ...]


def excerpt(check: Check, width: int = WIDTH) -> list[ExcerptLine]:
    """The check's own line and every marked one, and the claim's nearest other lines up to `_MOST_LINES` in all."""
    anchor = check.place
    if anchor is None:
        return []
    source = anchor.source
    marked = [(check.claim.place(span), note) for span, note in check.marks]
    marks = [(place, note) for place, note in marked if place and place.source is source]
    numbers = {anchor.line, *(line for place, _ in marks for line in (place.line, place.last_line))}
    nearest = sorted(_claim_lines(check, anchor) - numbers, key=lambda line: abs(line - anchor.line))
    numbers.update(nearest[: max(0, _MOST_LINES - len(numbers))])
    lines = []
    for number in sorted(numbers):
        focus = _column(source, number, anchor.start) if number == anchor.line else 0
        lines += _cut(_marked_line(source, number, marks), focus, width)
    return lines


def _marked_line(source: Source, number: int, marks: list[tuple[Place, str]]) -> ExcerptLine:
    """One line with the marks that cross it, clipped to its text. A mark's note goes on its last line."""
    text = printable(as_typed(source.name, source.line_text(number))).rstrip()
    here = [
        Mark(
            max(_column(source, number, place.start), len(text) - len(text.lstrip())),
            min(_column(source, number, place.end), len(text)),
            one_line(note) if number == place.last_line else "",
        )
        for place, note in marks
        if place.line <= number <= place.last_line
    ]
    return ExcerptLine(number, text, tuple(sorted(here)))


def _column(source: Source, line: int, offset: int) -> int:
    """How much of the line, as it is shown, stands before this offset of the file."""
    return len(as_typed(source.name, source.line_text(line)[: max(0, offset - source.line_starts[line - 1])]))


def _claim_lines(check: Check, anchor: Place) -> set[int]:
    """The numbers of the lines of the anchor's file on which the claim has more than blanks."""
    claim = check.claim.strip()
    places = [piece.place for piece in claim.pieces if claim.string[piece.at : piece.at + piece.length].strip()]
    return {
        line
        for place in places or [anchor]
        if place.source is anchor.source
        for line in range(place.line, place.last_line + 1)
    }


def _cut(line: ExcerptLine, focus: int, width: int) -> list[ExcerptLine]:
    """The line cut to the width, around its marks or else the column `focus`.

    Marks that lie far apart get a window each.
    """
    if len(line.text) <= width:
        return [line]
    marks = line.marks
    if len(marks) > 1 and marks[-1].start - marks[0].start > width - 20:
        return [window for mark in marks for window in _cut(line._replace(marks=(mark,)), focus, width)]
    low, high = (marks[0].start, max(mark.end for mark in marks)) if marks else (focus, focus)
    start = max(0, min(low - max(5, (width - (high - low)) // 2), len(line.text) - width))
    before = _CUT if start > 0 else ""
    after = _CUT if start + width < len(line.text) else ""
    shift = len(before) - start
    moved = tuple(Mark(mark.start + shift, min(mark.end, start + width) + shift, mark.note) for mark in marks)
    return [ExcerptLine(line.number, before + line.text[start : start + width] + after, moved)]
