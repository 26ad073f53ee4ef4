"""Conditions, as they stand in cases, indicators and probabilities."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from eqcheck.symbolic.declarations.syntax import interval_ends
from eqcheck.symbolic.errors import Span, Unsupported
from eqcheck.symbolic.latex.names import plain_text
from eqcheck.symbolic.latex.statements import OPERATORS
from eqcheck.symbolic.latex.surface import Fenced, Item, Items, Table, span_of, split_at, text_of
from eqcheck.symbolic.latex.tokens import Token
from eqcheck.symbolic.meaning import combine, terms
from eqcheck.symbolic.meaning.reader import Reader
from eqcheck.symbolic.tree.nodes import INFINITY, ONE, ZERO, Branch, Cases, Expr, Relation

_LEAD_INS = ("if", "for", "when", "If", ",", ".", ";", ":", "and")
_OTHERWISE = ("otherwise", "else", "elsewhere", "Otherwise")


def is_condition(items: Sequence[Item]) -> bool:
    return any(text_of(item) in OPERATORS or text_of(item) == r"\in" for item in items)


def alternatives(reader: Reader, items: Items) -> list[list[Relation]]:
    """The condition holds if all the relations of any one alternative do."""
    return [
        [
            relation
            for part in split_at(option, "and", ",", r"\wedge", r"\land")
            for relation in _chain(reader, part, items)
        ]
        for option in split_at(items, "or", r"\vee", r"\lor")
    ]


def _chain(reader: Reader, items: Items, whole: Items) -> list[Relation]:
    signs = [text_of(item) for item in items if is_condition([item])]
    members = split_at(items, *signs)
    if not signs or not all(members):
        raise Unsupported(f"the condition {reader.quoted(span_of(whole))} is not understood")

    def side(part: Items) -> Expr:
        return combine.scalar(reader, terms.expression(reader, part), "each side of a condition")

    if signs == [r"\in"] and (ends := interval_ends(members[1])) and isinstance(bracket := members[1][0], Fenced):
        value = side(members[0])
        above = Relation(">=" if bracket.opening == "[" else ">", value, side(ends[0]))
        return _finite([above, Relation("<=" if bracket.closing == "]" else "<", value, side(ends[1]))])
    if any(OPERATORS.get(sign) in (None, "approx", "propto") for sign in signs):
        raise Unsupported(f"the condition {reader.quoted(span_of(whole))} is not understood")
    values = [side(member) for member in members]
    return _finite([Relation(OPERATORS[sign], *pair) for sign, pair in zip(signs, pairwise(values), strict=True)])


def _finite(bounds: list[Relation]) -> list[Relation]:
    """Without a bound at infinity beside another, since it says nothing."""
    ordered = ((each, (each.right, each.left) if ">" in each.operator else (each.left, each.right)) for each in bounds)
    kept = [each for each, (low, high) in ordered if each.operator == "=" or (low != -INFINITY and high != INFINITY)]
    return kept or bounds


def indicator_of(options: Sequence[Sequence[Relation]], span: Span) -> Expr:
    return Cases((*(Branch(ONE, tuple(option)) for option in options), Branch(ZERO, ())), span=span)


def cases(reader: Reader, table: Table) -> Expr:
    values: list[Expr] = []
    options: list[list[list[Relation]]] = []
    for first, *others in table.rows:
        words = (place for place, item in enumerate(first) if text_of(item) in (*_LEAD_INS[:4], *_OTHERWISE))
        cut = next(words, len(first))
        condition = _trimmed((*first[cut:], *(item for cell in others for item in _with_words(cell))))
        values.append(terms.expression(reader, _trimmed(first[:cut]), table.span))
        if not condition:
            raise reader.unreadable("a case has no condition", table.span)
        options.append([[]] if text_of(condition[0]) in _OTHERWISE else alternatives(reader, condition))
    if not values:
        raise reader.unreadable("there are no cases here", table.span)
    values = combine.alike(reader, values, "these cases have different shapes", table.span)
    branches = (Branch(value, tuple(each)) for value, option in zip(values, options, strict=True) for each in option)
    return Cases(tuple(branches), span=table.span)


def _with_words(cell: Items) -> Items:
    """Some environments set the conditions as text, so that words are bare letters and mathematics has dollars."""
    if "$" not in map(text_of, cell) and plain_text(cell).rstrip(".,") not in _OTHERWISE:
        return cell
    kept: list[Item] = []
    for place, part in enumerate(split_at(cell, "$")):
        word = plain_text(part).strip(".,")
        kept += part if place % 2 else [Token(word, "word", span_of(part), "text")] if word else []
    return tuple(kept)


def _trimmed(items: Items) -> Items:
    while items and text_of(items[0]) in _LEAD_INS and not (text_of(items[0]) == "." and items[1:]):
        items = items[1:]
    while items and text_of(items[-1]) in _LEAD_INS:
        items = items[:-1]
    return items
