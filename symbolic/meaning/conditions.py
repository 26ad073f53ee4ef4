"""Conditions, as they stand in cases, indicators and probabilities."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, product
from typing import TypeAlias

from eqcheck.symbolic.declarations import sets
from eqcheck.symbolic.doubts import Code, Doubt
from eqcheck.symbolic.errors import Span, Unsupported
from eqcheck.symbolic.latex.names import plain_text, spelling
from eqcheck.symbolic.latex.statements import OPERATORS
from eqcheck.symbolic.latex.surface import Fenced, Item, Items, Table, span_of, split_at, text_of
from eqcheck.symbolic.latex.tokens import Token
from eqcheck.symbolic.meaning import combine, declared, terms
from eqcheck.symbolic.meaning.givens import bounds_on
from eqcheck.symbolic.meaning.reader import Reader
from eqcheck.symbolic.tree.evident import is_whole
from eqcheck.symbolic.tree.nodes import (
    DISCRETE,
    INFINITY,
    ONE,
    OPPOSITE,
    ZERO,
    Apply,
    Branch,
    Cases,
    Expr,
    Kind,
    Operator,
    Range,
    Relation,
    call,
)
from eqcheck.symbolic.tree.walk import has_complex_parts

Alternatives: TypeAlias = list[list[Relation]]
"""A condition in disjunctive normal form: it holds if all the relations of any one inner list do."""

_MOST_ALTERNATIVES = 64
_SIGNS_OF_KINDS: dict[Kind, Operator] = {
    Kind.POSITIVE: ">",
    Kind.DIMENSION: ">",
    Kind.NONNEGATIVE: ">=",
    Kind.NATURAL: ">=",
}
_CONDITION_WORDS = ("if", "for", "when", "If")
_LEAD_INS = (*_CONDITION_WORDS, ",", ".", ";", ":", "and")
_OTHERWISE = ("otherwise", "else", "elsewhere", "Otherwise")


def is_condition(items: Sequence[Item]) -> bool:
    """Whether a relation sign stands among the items, outside all brackets."""
    return any(text_of(item) in OPERATORS or text_of(item) in (r"\in", r"\notin") for item in items)


def alternatives(reader: Reader, items: Items) -> Alternatives:
    """Read a condition. "And" and a comma bind tighter than "or"."""
    return [
        option
        for written in split_at(items, "or", r"\vee", r"\lor")
        for option in _both(
            *(_chain(reader, part, items) for part in split_at(written, "and", ",", r"\wedge", r"\land"))
        )
    ]


def _both(*conditions: Alternatives) -> Alternatives:
    """The conjunction, multiplied out."""
    if math.prod(map(len, conditions)) > _MOST_ALTERNATIVES:
        raise Unsupported(f"a condition has more than {_MOST_ALTERNATIVES} cases")
    return [[relation for option in picked for relation in option] for picked in product(*conditions)]


def _negated(condition: Alternatives) -> Alternatives:
    """The negation, by De Morgan's laws."""
    return _both(*([[replace(each, operator=OPPOSITE[each.operator])] for each in option] for option in condition))


def _side(reader: Reader, items: Items) -> Expr:
    return combine.scalar(reader, terms.expression(reader, items), "each side of a condition")


def _chain(reader: Reader, items: Items, whole: Items) -> Alternatives:
    r"""Read `a < x \le b` or `x \in S`. `whole` is the condition that it is a part of, for the message."""
    signs = [text_of(item) for item in items if is_condition([item])]
    members = split_at(items, *signs)
    if signs in ([r"\in"], [r"\notin"]) and all(members):
        inside = _membership(reader, _side(reader, members[0]), members[1])
        return inside if signs == [r"\in"] else _negated(inside)
    if not signs or not all(members) or any(OPERATORS.get(sign) in (None, "approx", "propto") for sign in signs):
        raise Unsupported(f"the condition {reader.quoted(span_of(whole))} is not understood")
    values = [_side(reader, member) for member in members]
    return [_finite([Relation(OPERATORS[sign], *pair) for sign, pair in zip(signs, pairwise(values), strict=True)])]


def _membership(reader: Reader, value: Expr, written: Items) -> Alternatives:
    """What it takes for the value to lie in a set, beyond what its own kind says.

    The result lists alternatives, each of which is a list of relations that must all hold.
    """
    if operation := sets.last_operation(written):
        first, sign, second = operation
        left, right = _membership(reader, value, first), _membership(reader, value, second)
        if sign == r"\cup":
            return left + right
        return _both(left, right if sign == r"\cap" else _negated(right))
    kind = sets.widest_kind(written)
    # A set that is only named, such as the A of `x \in A`.
    if kind is None:
        return [[Relation(">", _any_set(reader, value, written), ZERO)]]
    # The ends of consecutive whole numbers, as in `\{1, \dots, n\}`. Any other list is one case for each member.
    run = sets.enumerated(written) or sets.descending(written)
    if not run and (listed := sets.members(written)):
        members = [_side(reader, each) for each in listed]
        # A set's spelling does not show that w in `z \in \{1, w\}` is complex, so z would pass for real.
        has_complex_member = any(has_complex_parts(reader.unfold(member)) for member in members)
        if has_complex_member and not has_complex_parts(reader.unfold(value)):
            raise Unsupported(f"the set {reader.quoted(span_of(written))} has complex members, but the name is real")
        return [[Relation("=", value, member)] for member in members]
    needs: list[Relation] = []
    if kind is not Kind.COMPLEX and has_complex_parts(reader.unfold(value)):
        needs.append(Relation("=", call("im", value), ZERO))
        value = call("re", value)
    if kind in DISCRETE and not is_whole(reader.unfold(value)):
        needs.append(Relation("=", call("floor", value), value))
    if ends := run or sets.interval_ends(written):
        brackets = "[]" if run or not isinstance(fence := written[0], Fenced) else fence.opening + fence.closing
        lower, upper = (declared.interval_end(reader, end) for end in ends)
        needs += bounds_on(value, Range(lower, upper), (brackets[0] == "[", brackets[1] == "]"))
    elif kind in _SIGNS_OF_KINDS:
        needs.append(Relation(_SIGNS_OF_KINDS[kind], value, ZERO))
    # `\mathbb{Z}_{\ge 2}`
    if not sets.number_set(written) and (bounded := sets.bounded_numbers(written)):
        needs.append(Relation(OPERATORS[text_of(bounded[1][0])], value, _side(reader, bounded[1][1:])))
    return [needs]


def _any_set(reader: Reader, value: Expr, written: Items) -> Expr:
    """An unknown function of the value that is positive just in a set that is only named.

    The set may vary with the bound names in it, so these are arguments too.
    """
    name = plain_text(written, fonts=True)
    is_named = spelling(written[0]) is not None and all(isinstance(item, Fenced) for item in written[1:])
    if not is_named or reader.resolving or reader.is_declared(name):
        raise Unsupported(f"the set {reader.quoted(span_of(written))} is not known")
    reader.doubts.append(
        Doubt(Code.UNDEFINED, f"the set {name} is not known", (name,), span_of(written), "write its members")
    )
    bound = [binding.symbol for bound_name, binding in reader.bound.items() if terms.mentions(written, [bound_name])]
    return Apply(rf"\chi[{name}]", (value, *bound))


def _finite(bounds: list[Relation]) -> list[Relation]:
    """The bounds without those at infinity, which say nothing, unless no others would be left."""
    ordered = ((each, (each.right, each.left) if ">" in each.operator else (each.left, each.right)) for each in bounds)
    kept = [each for each, (low, high) in ordered if each.operator == "=" or (low != -INFINITY and high != INFINITY)]
    return kept or bounds


def indicator_of(options: Sequence[Sequence[Relation]], span: Span) -> Expr:
    return Cases((*(Branch(ONE, tuple(option)) for option in options), Branch(ZERO, ())), span=span)


def cases(reader: Reader, table: Table) -> Expr:
    """Read a `cases` environment. Each row has a value, and then a condition or "otherwise"."""
    values: list[Expr] = []
    options: list[Alternatives] = []
    for first, *others in table.rows:
        words = (place for place, item in enumerate(first) if text_of(item) in (*_CONDITION_WORDS, *_OTHERWISE))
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
    """A condition that is set as text, such as `if $x > 0$`, with the letters outside the dollars made words."""
    if "$" not in map(text_of, cell) and plain_text(cell).rstrip(".,") not in _OTHERWISE:
        return cell
    kept: list[Item] = []
    for place, part in enumerate(split_at(cell, "$")):
        if place % 2:  # between dollars
            kept += part
        elif word := plain_text(part).strip(".,"):
            kept.append(Token(word, "word", span_of(part), "text"))
    return tuple(kept)


def _trimmed(items: Items) -> Items:
    """The items without words such as "if" and punctuation at either end. A leading decimal point stays."""
    while items and text_of(items[0]) in _LEAD_INS and not (text_of(items[0]) == "." and items[1:]):
        items = items[1:]
    while items and text_of(items[-1]) in _LEAD_INS:
        items = items[:-1]
    return items
