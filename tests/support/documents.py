"""Short views of a document's blocks. Blanks in formulas are left out, as TeX leaves them out."""

from __future__ import annotations

from pathlib import Path

from eqcheck.documents.model import Comment, Display, Document, Inline, Prose
from eqcheck.symbolic.errors import Span


def squeezed(text: object) -> str:
    return "".join(str(text).split())


def displays(document: Document) -> list[Display]:
    return [block for block in document.blocks if isinstance(block, Display)]


def formulas(document: Document) -> list[str]:
    return [f"!{display.fault}" if display.fault else squeezed(display.text) for display in displays(document)]


def inlines(document: Document) -> list[str]:
    return [squeezed(block.text) for block in document.blocks if isinstance(block, Inline)]


def comments(document: Document) -> list[str]:
    return [block.text.string for block in document.blocks if isinstance(block, Comment)]


def prose(document: Document) -> str:
    return " ".join(" ".join(block.text.string for block in document.blocks if isinstance(block, Prose)).split())


def names(document: Document) -> list[list[tuple[str, ...]]]:
    return [[label.names for label in display.labels] for display in displays(document)]


def position(display: Display, part: str) -> tuple[str, int, int]:
    """The file, line and column at which this part of the display was written."""
    start = display.text.string.index(part)
    place = display.text.place(Span(start, start + len(part)))
    assert place is not None
    return Path(place.file).name, place.line, place.column
