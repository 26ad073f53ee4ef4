"""Edits that give an ill-formed step a shape. It has no tree, so they are made on the page and read again."""

from __future__ import annotations

import heapq
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import count, pairwise

from eqcheck.repairs.brackets import regroupings
from eqcheck.repairs.budget import Budget
from eqcheck.repairs.patches import Patch, SourceText, Wording, patched
from eqcheck.repairs.steps import Draft
from eqcheck.repairs.terms import likeness
from eqcheck.symbolic.errors import Diagnostic, IllFormed, Span
from eqcheck.symbolic.latex.names import plain_text, spelling
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.latex.statements import TRANSPOSES, split
from eqcheck.symbolic.latex.surface import Fenced, Item, Items, Scripted, base_of, descendants, parse
from eqcheck.symbolic.problem import Claim
from eqcheck.symbolic.tree.nodes import Kind, Symbol
from eqcheck.symbolic.tree.shapes import is_scalar

_MOST_READINGS = 120
_MOST_EDITS = 3
_LEAST_LIKENESS = 0.45
_TRANSPOSE_MARKS = (*TRANSPOSES, "t")
_BEFORE_A_TERM = ("+", "-", "(", "[", "=", "")
_AFTER_A_TERM = ("+", "-", ")", "]", "=", "")
_LAST_MARK = re.compile(r"(\{\})?('|\^\s*(\{[^{}]*(\{[^{}]*\})?[^{}]*\}|\\[a-z]+\{T\}|\\[a-z]+|\w))\s*$")
"""The prime or the superscript with which a text ends."""
_Change = tuple[float, Span, Wording]
"""The cost of an edit, the stretch that it touches, and its patches."""


def well_formed_drafts(draft: Draft, place: int, budget: Budget) -> Iterator[Draft]:
    """The drafts, at most `_MOST_EDITS` edits away, in which the step at `place` has a shape, likeliest first.

    This is a best-first search over texts. An edit that moves the mismatch further on is followed up with another.
    """
    order = count()
    seen = {draft.text}
    pending = [(cost, next(order), text, 1, draft) for cost, text in _edits(draft, place)]
    heapq.heapify(pending)
    while pending and len(seen) <= _MOST_READINGS:
        cost, _, text, edits, before = heapq.heappop(pending)
        if text in seen:
            continue
        seen.add(text)
        if (new := draft.rewritten(text, budget)) is None:
            continue
        claim = new.reading.steps[place].claim
        if isinstance(claim, Claim):
            yield new
        elif isinstance(claim, IllFormed) and edits < _MOST_EDITS and _is_progress(before, new, place):
            for more, further in _edits(new, place):
                heapq.heappush(pending, (cost / 2 + more, next(order), further, edits + 1, new))


def _diagnostic(draft: Draft, place: int) -> Diagnostic:
    error = draft.reading.steps[place].claim
    assert isinstance(error, IllFormed)
    return error.diagnostic


def _is_progress(old: Draft, new: Draft, place: int) -> bool:
    """Whether the first mismatch lies further on in `new`, by more than the edit has lengthened the text.

    The reader goes from left to right and from the inside out, and stops at the first mismatch.
    """
    ends = [max((note.span.end for note in _diagnostic(each, place).notes), default=0) for each in (old, new)]
    return ends[1] > ends[0] + max(0, len(new.text) - len(old.text))


def _edits(draft: Draft, place: int) -> list[tuple[float, str]]:
    """The texts with one change in a side of the ill-formed step. It costs more the further it is from the mismatch."""
    diagnostic, text, sign = _diagnostic(draft, place), SourceText(draft.text), draft.reading.steps[place].sign
    blamed = [note.span for note in diagnostic.notes] or [diagnostic.span or sign]
    sides = [
        (statement.members[k], statement.members[k + 1])
        for statement in split(draft.text)
        for k, token in enumerate(statement.signs)
        if token.span == sign
    ]
    edits = []
    for member in sides[0] if sides else ():
        items = parse(member.tokens, draft.text)
        for cost, span, wording in _changes(items, text, draft):
            distance = min(max(0, span.start - each.end, each.start - span.end) for each in blamed)
            penalty = min(1.5, 0.3 + distance / 30) if distance else 0.0
            edits.append((cost + penalty, patched(draft.text, wording)))
    return edits


def _operands(items: Items) -> list[Item]:
    """The names and bracketed groups, each with its scripts.

    Parts of names, subscripts and transpose marks are left out.
    """
    every = list(descendants(items))
    excluded = {id(part) for item in every if spelling(item) for part in descendants([item]) if part is not item}
    excluded |= {id(item.base) for item in every if isinstance(item, Scripted)}
    subscripts = [item.subscript or () for item in every if isinstance(item, Scripted)]
    excluded |= {id(part) for subscript in subscripts for part in descendants(subscript)}
    scripts = [
        part for item in every if isinstance(item, Scripted) for part in (item.subscript or (), *item.superscripts)
    ]
    excluded |= {id(part) for script in scripts if plain_text(script) in _TRANSPOSE_MARKS for part in script}
    return [
        item
        for item in every
        if id(item) not in excluded and (spelling(item) or getattr(base_of(item), "opening", "") in ("(", "["))
    ]


def _changes(items: Items, text: SourceText, draft: Draft) -> Iterator[_Change]:
    """Every edit of one side that could change its shape."""
    reader = draft.reading.reader
    variables = [variable.symbol for variable in reader.variables.values()] if reader else []
    scalars = {symbol.name for symbol in variables if is_scalar(symbol)}
    operands = [item for item in _operands(items) if getattr(spelling(item), "name", "") not in scalars]
    yield from _changed_operands(operands, variables, text)
    yield from _swapped_neighbours(operands, items, text)
    if items:
        whole = Span(items[0].span.start, items[-1].span.end)
        yield 1.8, whole, (Patch(*whole, rf"\operatorname{{tr}}({text.of(whole)})"),)
    for wording in regroupings(items, text.source):
        yield 1.55, Span(min(wording).start, max(wording).end), wording
    yield from _missing_identities(items, text, scalars)


def _changed_operands(operands: list[Item], variables: list[Symbol], text: SourceText) -> Iterator[_Change]:
    """A transpose put on or taken off, the trace of a group, and a name dropped or replaced, once or everywhere."""
    renamings: dict[tuple[str, str], list[Patch]] = defaultdict(list)
    for item in operands:
        written = text.of(item.span)
        marks = item.superscripts if isinstance(item, Scripted) else ()
        last_mark = _LAST_MARK.search(written) if marks else None
        if last_mark and plain_text(marks[-1]) in _TRANSPOSE_MARKS:
            yield 1.0, item.span, (Patch(item.span.start + last_mark.start(), item.span.end, ""),)
        else:
            # `A^{-1}` is bracketed first, since it cannot take a second superscript.
            yield 1.0, item.span, (Patch(*item.span, (f"({written})" if marks else written) + text.transpose),)
        # What spells no name is a bracketed group.
        if (spelled := spelling(item)) is None:
            yield 2.0, item.span, (Patch(*item.span, rf"\operatorname{{tr}}{written}"),)
            continue
        yield 1.5, item.span, text.drop_factor(item.span)[0]
        # The new name takes over the last prime or superscript: `A^T` becomes `B^T`.
        kept_mark = last_mark[0] if last_mark and spelled.superscripts else ""
        for symbol in variables:
            if latex(symbol) == spelled.name or symbol.kind is Kind.PATTERNS:
                continue
            separator = "{}" if "^" in symbol.name and kept_mark else ""  # TeX refuses a double superscript.
            patch = Patch(*item.span, latex(symbol) + separator + kept_mark.removeprefix("{}"))
            alike = likeness(spelled.name, latex(symbol))
            # Only a name that looks alike is also tried in all places at once.
            if alike >= _LEAST_LIKENESS:
                yield 1.6 - alike / 2, item.span, (patch,)
                renamings[spelled.name, symbol.name].append(patch)
            else:
                yield 2.1, item.span, (patch,)
    for patches in renamings.values():
        if len(patches) > 1:
            yield 1.5, Span(patches[0].start, patches[-1].end), tuple(patches)


def _swapped_neighbours(operands: list[Item], items: Items, text: SourceText) -> Iterator[_Change]:
    """`A B` becomes `B A`."""
    for first, second in pairwise(sorted(operands, key=lambda item: (_depth(item, items), item.span))):
        if first.span.end <= second.span.start and not text.source[first.span.end : second.span.start].strip():
            span = Span(first.span.start, second.span.end)
            yield 1.3, span, (Patch(*first.span, text.of(second.span)), Patch(*second.span, text.of(first.span)))


def _missing_identities(items: Items, text: SourceText, scalars: set[str]) -> Iterator[_Change]:
    """An `I` for a scalar that stands as a whole term: `A + 1` becomes `A + I`, and `A + c` becomes `A + c I`."""
    for item in descendants(items):
        is_number = getattr(item, "kind", "") == "digit" or getattr(spelling(item), "name", "") in scalars
        if is_number and text.before(item.span)[0] in _BEFORE_A_TERM and text.after(item.span)[0] in _AFTER_A_TERM:
            written = text.of(item.span)
            yield 1.2, item.span, (Patch(*item.span, "I" if written == "1" else f"{written} I"),)


def _depth(item: Item, items: Items) -> int:
    """How many pairs of brackets enclose the item."""
    groups = (each for each in descendants(items) if isinstance(each, Fenced))
    return sum(each.span.start < item.span.start and item.span.end < each.span.end for each in groups)
