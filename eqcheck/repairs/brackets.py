"""Brackets that are missing, extra or in the wrong place. They change how the text is read, so it is read again."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

from eqcheck.repairs.patches import Patch, Wording
from eqcheck.symbolic.latex.statements import BINARY
from eqcheck.symbolic.latex.surface import (
    Fenced,
    Items,
    Scripted,
    base_of,
    contents_of,
    descendants,
    superscripts_of,
    text_of,
)

_SIGNS = ("+", "-")
_REACH = 3
"""How many items from a sign a new bracket may open or close."""


def regroupings(items: Items, source: str) -> Iterator[Wording]:
    """Every way to remove, move or add one pair of brackets, at any depth of `items`, in that order."""
    sequences = [
        items,
        *(sequence for item in descendants(items) for sequence in superscripts_of(item) or contents_of(item)),
    ]
    for change in (_removed, _moved, _added):
        for sequence in sequences:
            yield from change(sequence, source)


def _groups(items: Items) -> Iterator[tuple[int, Fenced, Patch, Patch]]:
    """Each bracketed group's position, with the patches that delete its two brackets."""
    for position, item in enumerate(items):
        group = base_of(item)
        if isinstance(group, Fenced) and group.opening in ("(", "[", r"\{") and group.items:
            opening = Patch(group.span.start, group.items[0].span.start, "")
            yield position, group, opening, Patch(group.items[-1].span.end, group.span.end, "")


def _insert(position: int, text: str) -> Patch:
    return Patch(position, position, text)


def _removed(items: Items, source: str) -> Iterator[Wording]:
    """`a (b + c)` becomes `a b + c`."""
    yield from ((opening, closing) for _, group, opening, closing in _groups(items) if len(group.items) > 1)


def _term_end(items: Items, start: int) -> int:
    """The position of the first sign after `start`, or the end of the items."""
    return next((k for k in range(start + 1, len(items)) if text_of(items[k]) in _SIGNS), len(items))


def _term_start(items: Items, end: int) -> int:
    """The position just after the last sign before `end`, or 0."""
    return next((k + 1 for k in range(end - 1, -1, -1) if text_of(items[k]) in _SIGNS), 0)


def _moved(items: Items, source: str) -> Iterator[Wording]:
    """One bracket of a pair moved in or out by an item or a term: `(a + b) c` becomes `(a + b c)` or `a + (b) c`."""
    for position, group, opening, closing in _groups(items):
        with_scripts, inside = items[position], group.items
        opening_text, closing_text = source[opening.start : opening.end], source[closing.start : with_scripts.span.end]
        delete_closing = Patch(closing.start, with_scripts.span.end, "")
        if isinstance(with_scripts, Scripted):
            # The power belongs to what is inside, as in exp((x)^k) for exp(x)^k.
            script = source[group.span.end : with_scripts.span.end]
            yield (
                _insert(opening.end, "("),
                _insert(closing.start, ")" + script),
                Patch(group.span.end, with_scripts.span.end, ""),
            )
        ends = [inside[k - 1] for k in dict.fromkeys((_term_start(inside, len(inside)) - 1, len(inside) - 1)) if k > 0]
        if position + 1 < len(items):
            ends += [items[k] for k in dict.fromkeys((position + 1, _term_end(items, position + 1) - 1))]
        yield from ((delete_closing, _insert(end.span.end, closing_text)) for end in ends if text_of(end) not in BINARY)
        starts = [inside[k] for k in dict.fromkeys((1, _term_end(inside, 0) + 1)) if k < len(inside)]
        if position:
            starts += [items[k] for k in dict.fromkeys((position - 1, _term_start(items, position - 1)))]
        yield from (
            (opening, _insert(start.span.start, opening_text)) for start in starts if text_of(start) not in BINARY
        )


def _added(items: Items, source: str) -> Iterator[Wording]:
    for position, item in enumerate(items):
        if isinstance(item, Scripted) and item.superscripts and position:
            yield from _added_under_power(items, position, item, source)
        if text_of(item) in _SIGNS and 0 < position < len(items) - 1:
            yield from _added_around_sign(items, position)


def _added_under_power(items: Items, position: int, power: Scripted, source: str) -> Iterator[Wording]:
    """`a b c^2` becomes `a (b c)^2` and `(a b c)^2`."""
    exponent = power.superscripts[-1]
    caret = source.rfind("^", power.span.start, exponent[0].span.start) if exponent else -1
    for start in dict.fromkeys((position - 1, _term_start(items, position - 1))):
        if caret > 0 and text_of(items[start]) not in BINARY:
            yield _insert(items[start].span.start, "("), _insert(caret, ")")


def _added_around_sign(items: Items, position: int) -> Iterator[Wording]:
    """`a b + c` becomes `a (b + c)`: each end of the new pair lies somewhere in the term on its side of the sign."""
    first, last = _term_start(items, position), _term_end(items, position) - 1
    for start, end in product(range(first, position)[-_REACH:], range(position + 1, last + 1)[:_REACH]):
        ends_on_operator = text_of(items[start]) in BINARY or text_of(items[end]) in BINARY
        if (start, end) != (0, len(items) - 1) and not ends_on_operator:
            yield _insert(items[start].span.start, "("), _insert(items[end].span.end, ")")
