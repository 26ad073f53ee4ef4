"""Edits that give an ill-formed step a shape. It has no tree, so they are made on the page and read again."""

from __future__ import annotations

import heapq
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import count, pairwise

from eqcheck.repairs.brackets import regroupings
from eqcheck.repairs.budget import Budget
from eqcheck.repairs.steps import Draft
from eqcheck.repairs.terms import likeness
from eqcheck.repairs.wording import Page, Patch, Wording, patched
from eqcheck.symbolic.errors import Diagnostic, IllFormed, Span
from eqcheck.symbolic.latex.names import plain_text, spelling
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.latex.statements import TRANSPOSES, split
from eqcheck.symbolic.latex.surface import Fenced, Item, Items, Scripted, base_of, descendants, parse
from eqcheck.symbolic.problem import Claim
from eqcheck.symbolic.tree.nodes import Kind
from eqcheck.symbolic.tree.shapes import is_scalar

_MOST_READINGS = 120
_MOST_EDITS = 3
_LEAST_LIKENESS = 0.45
_TRANSPOSE_MARKS = (*TRANSPOSES, "t")
_BEFORE_A_TERM = ("+", "-", "(", "[", "=", "")
_AFTER_A_TERM = ("+", "-", ")", "]", "=", "")
_LAST_MARK = re.compile(r"(\{\})?('|\^\s*(\{[^{}]*(\{[^{}]*\})?[^{}]*\}|\\[a-z]+\{T\}|\\[a-z]+|\w))\s*$")


def well_formed_drafts(draft: Draft, place: int, budget: Budget) -> Iterator[Draft]:
    """Likeliest first. An edit that only moves the mismatch elsewhere is followed up with another."""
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
    """The reader goes from left to right and from the inside out, and stops at the first mismatch."""
    ends = [max((note.span.end for note in _diagnostic(each, place).notes), default=0) for each in (old, new)]
    return ends[1] > ends[0] + max(0, len(new.text) - len(old.text))


def _edits(draft: Draft, place: int) -> list[tuple[float, str]]:
    diagnostic, text, sign = _diagnostic(draft, place), Page(draft.text), draft.reading.steps[place].sign
    blamed = [note.span for note in diagnostic.notes] or [diagnostic.span or sign]
    pairs = [
        (s.members[k], s.members[k + 1]) for s in split(draft.text) for k, t in enumerate(s.signs) if t.span == sign
    ]
    found = []
    for member in pairs[0] if pairs else ():
        items = parse(member.tokens, draft.text)
        for cost, span, wording in _changes(items, text, draft):
            distance = min(max(0, span.start - each.end, each.start - span.end) for each in blamed)
            found.append((cost + min(1.5, 0.3 * bool(distance) + distance / 30), patched(draft.text, wording)))
    return found


def _operands(items: Items) -> list[Item]:
    """Names and bracketed groups, each with its scripts."""
    every = list(descendants(items))
    inner = {id(part) for item in every if spelling(item) for part in descendants([item]) if part is not item}
    inner |= {id(item.base) for item in every if isinstance(item, Scripted)}
    limits = [item.subscript or () for item in every if isinstance(item, Scripted)]
    inner |= {id(part) for limit in limits for part in descendants(limit)}
    scripts = [
        part for item in every if isinstance(item, Scripted) for part in (item.subscript or (), *item.superscripts)
    ]
    inner |= {id(part) for script in scripts if plain_text(script) in _TRANSPOSE_MARKS for part in script}
    return [
        item
        for item in every
        if id(item) not in inner and (spelling(item) or getattr(base_of(item), "opening", "") in ("(", "["))
    ]


def _changes(items: Items, text: Page, draft: Draft) -> Iterator[tuple[float, Span, Wording]]:
    reader = draft.reading.reader
    variables = [variable.symbol for variable in reader.variables.values()] if reader else []
    scalars = {symbol.name for symbol in variables if is_scalar(symbol)}
    operands = [item for item in _operands(items) if getattr(spelling(item), "name", "") not in scalars]
    everywhere: dict[tuple[str, str], list[Patch]] = defaultdict(list)
    for item in operands:
        written = text.of(item.span)
        marks = item.superscripts if isinstance(item, Scripted) else ()
        last = _LAST_MARK.search(written) if marks else None
        if last and plain_text(marks[-1]) in _TRANSPOSE_MARKS:
            yield 1.0, item.span, (Patch(item.span.start + last.start(), item.span.end, ""),)
        else:
            yield 1.0, item.span, (Patch(*item.span, (f"({written})" if marks else written) + text.transpose),)
        if (spelled := spelling(item)) is None:
            yield 2.0, item.span, (Patch(*item.span, rf"\operatorname{{tr}}{written}"),)
            continue
        yield 1.5, item.span, text.drop_factor(item.span)[0]
        tail = last[0] if last and spelled.superscripts else ""
        for symbol in variables:
            alike = likeness(spelled.name, latex(symbol))
            if latex(symbol) != spelled.name and symbol.kind is not Kind.PATTERNS:
                patch = Patch(
                    *item.span, latex(symbol) + "{}" * ("^" in symbol.name and bool(tail)) + tail.removeprefix("{}")
                )
                yield (1.6 - alike / 2 if alike >= _LEAST_LIKENESS else 2.1), item.span, (patch,)
                everywhere[spelled.name, symbol.name] += [patch] * (alike >= _LEAST_LIKENESS)
    for patches in everywhere.values():
        if len(patches) > 1:
            yield 1.5, Span(patches[0].start, patches[-1].end), tuple(patches)
    for first, second in pairwise(sorted(operands, key=lambda item: (_depth(item, items), item.span))):
        if first.span.end <= second.span.start and not text.source[first.span.end : second.span.start].strip():
            span = Span(first.span.start, second.span.end)
            yield 1.3, span, (Patch(*first.span, text.of(second.span)), Patch(*second.span, text.of(first.span)))
    whole = Span(items[0].span.start, items[-1].span.end) if items else None
    if whole is not None:
        yield 1.8, whole, (Patch(*whole, rf"\operatorname{{tr}}({text.of(whole)})"),)
    for wording in regroupings(items, text.source):
        yield 1.55, Span(min(wording).start, max(wording).end), wording
    yield from _missing_identities(items, text, scalars)


def _missing_identities(items: Items, text: Page, scalars: set[str]) -> Iterator[tuple[float, Span, Wording]]:
    """A scalar that stands as a term beside matrices."""
    for item in descendants(items):
        is_number = getattr(item, "kind", "") == "digit" or getattr(spelling(item), "name", "") in scalars
        if is_number and text.before(item.span)[0] in _BEFORE_A_TERM and text.after(item.span)[0] in _AFTER_A_TERM:
            written = text.of(item.span)
            yield 1.2, item.span, (Patch(*item.span, "I" if written == "1" else f"{written} I"),)


def _depth(item: Item, items: Items) -> int:
    groups = (each for each in descendants(items) if isinstance(each, Fenced))
    return sum(each.span.start < item.span.start and item.span.end < each.span.end for each in groups)
