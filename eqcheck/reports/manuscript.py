"""A report's manuscripts as headings, paragraphs and displays, each formula with the checks on it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from eqcheck.documents import model
from eqcheck.documents.report import Check, Report
from eqcheck.documents.text import Place
from eqcheck.verdict import Status

_MARKUP = (
    (r"\\(?:label|index|[hv]space|includegraphics|bibliography(?:style)?|begin|end)\*?(?:\[[^]]*\])?\{[^{}]*\}", ""),
    (r"\\[A-Za-z]*cite[A-Za-z]*\*?(?:\[[^]]*\])*\{([^{}]*)\}", r"[\1]"),
    (r"\\eqref\{([^{}]*)\}", r"(\1)"),
    (r"\\[A-Za-z@]+\*?|(?<!\\)[{}]|\*\*|(?<=\])\([^()\s]*\)", ""),
    (r"~|\\[\s\\,;]", " "),
    (r"\\([%&_#${}])", r"\1"),
    (r"``|''", '"'),
)
"""Patterns with their replacements, in order. The words only show the reader where a formula stands."""


@dataclass(frozen=True)
class FormulaItem:
    latex: str
    checks: tuple[Check, ...] = ()
    label: str = ""

    @property
    def status(self) -> Status | None:
        """That of its worst step."""
        return max((check.status for check in self.checks), key=lambda status: status.severity, default=None)


@dataclass(frozen=True)
class HeadingItem:
    level: int
    pieces: tuple[str | FormulaItem, ...]


@dataclass(frozen=True)
class ParagraphItem:
    pieces: tuple[str | FormulaItem, ...]

    @property
    def claims(self) -> list[Check]:
        """The steps that its running text asserts."""
        checks = (check for piece in self.pieces if isinstance(piece, FormulaItem) for check in piece.checks)
        return [check for check in checks if check.is_claim]


Item = HeadingItem | ParagraphItem | FormulaItem
"""A formula that is an item is a display."""


def items(report: Report) -> Iterator[Item]:
    """In reading order. A check that belongs to no manuscript, as in a derivation, is a display of its own."""
    by_place: dict[Place | None, list[Check]] = {}
    for check in report.checks:
        by_place.setdefault(check.display, []).append(check)
    for document in report.documents:
        if len(report.documents) > 1:
            yield HeadingItem(0, (document.source.name,))
        yield from _document_items(document.blocks, by_place)
    part = ""
    for check in report.checks:
        if check.display in by_place:
            if check.part != part:
                part = check.part
                yield HeadingItem(1, (part,))
            yield FormulaItem(check.claim.string or check.verdict.reading, (check,), check.label or "")


def _document_items(blocks: Sequence[model.Block], by_place: dict[Place | None, list[Check]]) -> Iterator[Item]:
    """The items of one manuscript. The checks that it attaches to formulas are taken out of `by_place`."""
    pieces: list[str | FormulaItem] = []

    def paragraph() -> Iterator[ParagraphItem]:
        if any(isinstance(piece, FormulaItem) or piece.strip() for piece in pieces):
            yield ParagraphItem(tuple(pieces))
        pieces.clear()

    for block in blocks:
        text = block.text.string
        match block:
            case model.Prose():
                first, *others = re.split(r"\n\s*\n|\\item\b", text)
                pieces.append(_words(first))
                for other in others:
                    yield from paragraph()
                    pieces.append(_words(other))
            case model.Inline():
                pieces.append(FormulaItem(text, tuple(by_place.pop(block.place, ()))))
            case model.Display():
                yield from paragraph()
                label = ", ".join(label.names[0] for label in block.labels)
                yield FormulaItem(text, tuple(by_place.pop(block.place, ())), label)
            case model.Heading():
                yield from paragraph()
                yield HeadingItem(block.level, _heading_pieces(text))
            case model.Opening(kind="footnote"):
                pieces.append(" [")
            case model.Closing(kind="footnote"):
                pieces.append("]")
            case model.Opening() | model.Closing():
                yield from paragraph()
                if isinstance(block, model.Opening) and block.kind != "item":
                    pieces.append(f"{block.kind.capitalize()}. ")
    yield from paragraph()


def _heading_pieces(heading: str) -> tuple[str | FormulaItem, ...]:
    """Between dollar signs, words and formulas alternate."""
    return tuple(FormulaItem(part) if index % 2 else _words(part) for index, part in enumerate(heading.split("$")))


def _words(prose: str) -> str:
    for pattern, replacement in _MARKUP:
        prose = re.sub(pattern, replacement, prose)
    return prose
