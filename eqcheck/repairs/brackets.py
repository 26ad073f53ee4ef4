"""Brackets that are missing, extra or in the wrong place. They change how the text is read, so it is read again."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

from eqcheck.repairs.wording import Patch, Wording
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


def regroupings(items: Items, source: str) -> Iterator[Wording]:
    """Likeliest first."""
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
    yield from ((opening, closing) for _, group, opening, closing in _groups(items) if len(group.items) > 1)


def _term_end(items: Items, start: int) -> int:
    return next((k for k in range(start + 1, len(items)) if text_of(items[k]) in _SIGNS), len(items))


def _term_start(items: Items, end: int) -> int:
    return next((k + 1 for k in range(end - 1, -1, -1) if text_of(items[k]) in _SIGNS), 0)


def _moved(items: Items, source: str) -> Iterator[Wording]:
    for position, group, opening, closing in _groups(items):
        whole, inside = items[position], group.items
        first, last = source[opening.start : opening.end], source[closing.start : whole.span.end]
        tail = Patch(closing.start, whole.span.end, "")
        if isinstance(whole, Scripted):
            # The power belongs to what is inside, as in exp((x)^k) for exp(x)^k.
            script = source[group.span.end : whole.span.end]
            yield (
                _insert(opening.end, "("),
                _insert(closing.start, ")" + script),
                Patch(group.span.end, whole.span.end, ""),
            )
        ends = [inside[k - 1] for k in dict.fromkeys((_term_start(inside, len(inside)) - 1, len(inside) - 1)) if k > 0]
        if position + 1 < len(items):
            ends += [items[k] for k in dict.fromkeys((position + 1, _term_end(items, position + 1) - 1))]
        yield from ((tail, _insert(end.span.end, last)) for end in ends if text_of(end) not in BINARY)
        starts = [inside[k] for k in dict.fromkeys((1, _term_end(inside, 0) + 1)) if k < len(inside)]
        if position:
            starts += [items[k] for k in dict.fromkeys((position - 1, _term_start(items, position - 1)))]
        yield from ((opening, _insert(start.span.start, first)) for start in starts if text_of(start) not in BINARY)


def _added(items: Items, source: str) -> Iterator[Wording]:
    for position, item in enumerate(items):
        if isinstance(item, Scripted) and item.superscripts and position:
            mark = (
                source.rfind("^", item.span.start, item.superscripts[-1][0].span.start) if item.superscripts[-1] else -1
            )
            for start in dict.fromkeys((position - 1, _term_start(items, position - 1))):
                if mark > 0 and text_of(items[start]) not in BINARY:
                    yield _insert(items[start].span.start, "("), _insert(mark, ")")
        if text_of(item) in _SIGNS and 0 < position < len(items) - 1:
            first, last = _term_start(items, position), _term_end(items, position) - 1
            # Each end of the new bracket lies somewhere in the term on its side of the sign.
            for start, end in product(range(first, position)[-_REACH:], range(position + 1, last + 1)[:_REACH]):
                is_cut = text_of(items[start]) in BINARY or text_of(items[end]) in BINARY
                if (start, end) != (0, len(items) - 1) and not is_cut:
                    yield _insert(items[start].span.start, "("), _insert(items[end].span.end, ")")
