"""Sums and products, and how far they reach."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from eqcheck.symbolic.errors import Span, Unsupported
from eqcheck.symbolic.latex.names import plain_text
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.latex.statements import TIMES
from eqcheck.symbolic.latex.surface import (
    Item,
    Items,
    base_of,
    descendants,
    subscript_of,
    superscripts_of,
    text_of,
)
from eqcheck.symbolic.latex.tokens import Token
from eqcheck.symbolic.meaning import combine, conditions, indices, lookup, ranges, terms
from eqcheck.symbolic.meaning.givens import definitions_used
from eqcheck.symbolic.meaning.reader import Cursor, Reader
from eqcheck.symbolic.meaning.restrictions import restricted
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.arrays import index_for
from eqcheck.symbolic.tree.nodes import (
    ONE,
    Branch,
    Cases,
    Entry,
    Expr,
    Fold,
    Kind,
    Range,
    Relation,
    Symbol,
)
from eqcheck.symbolic.tree.walk import depends_on, free_symbols

_FOLDS: dict[str, Literal["sum", "product"]] = {r"\sum": "sum", r"\prod": "product"}


def fold(reader: Reader, cursor: Cursor) -> Expr | None:
    if (kind := _kind_of(cursor.items[cursor.position])) is None:
        return None
    start, item = cursor.position, cursor.take()
    below, above = subscript_of(item), superscripts_of(item)
    if not below and text_of(cursor.peek()) == "eig":
        spectrum = terms.term(reader, cursor)
        index = index_for(reader.unfold(spectrum))
        return Fold(
            kind, Entry(spectrum, index), index, Range(ONE, reader.shape(spectrum)[0]), span=cursor.since(start)
        )
    is_limit = (
        bool(above) and any(text_of(part) in terms.SIGNS for part in below) and not conditions.is_condition(below)
    )
    if not below or plain_text(below).isdigit() or is_limit:
        below = (_first_index(reader, cursor, item.span), *((Token("=", "sign", item.span), *below) if below else ()))
    if len(above) > 1:
        raise Unsupported(f"the second superscript of {reader.quoted(item.span)} is not understood")
    written, filters = ranges.written_indices(reader, below, above[0] if above else (), cursor.rest())
    with reader.binding(*(each.binding for each in written)):
        variables = [each.binding.symbol for each in written]
        body = _product_body(reader, cursor, variables) if kind == "product" else _sum_body(reader, cursor, variables)
        tests = [conditions.alternatives(reader, part) for part in filters]
    if kind == "product":
        combine.square(reader, body, "a product")
    if tests:
        neutral = build.zeros(reader.shape(body)) if kind == "sum" else build.identity(reader.shape(body)[0])
        body = _filtered(body, tests, neutral)
    for each in reversed(written):
        variable = each.binding.symbol
        _refuse_capture(reader, body, variable)
        _refuse_member(reader, body, variable)
        if any(depends_on(size, variable) for size in reader.shape(body)):
            reader.mismatch(f"the terms of this {kind} have different shapes", cursor.since(start), body)
        if kind == "sum" and each.lower is None is each.upper and variable.name in reader.scope.named:
            body = restricted(reader, body, variable, item.span)
        body = Fold(kind, body, variable, ranges.range_of(reader, each, item.span), span=cursor.since(start))
    return body


def _kind_of(item: Item) -> Literal["sum", "product"] | None:
    r"""With a subscript such as `i = 1`, the letters \Sigma and \Pi are operators too."""
    sign = text_of(base_of(item))
    return _FOLDS.get(lookup.LOOK_ALIKES.get(sign, sign) if conditions.is_condition(subscript_of(item)) else sign)


def _filtered(body: Expr, tests: Sequence[list[list[Relation]]], neutral: Expr) -> Expr:
    """The body where every test is met, each by any of its alternatives."""
    plain = [relation for options in tests if len(options) == 1 for relation in options[0]]
    for options in [*(options for options in tests if len(options) > 1), *([[plain]] if plain else [])]:
        body = Cases((*(Branch(body, tuple(option)) for option in options), Branch(neutral, ())))
    return body


def _refuse_capture(reader: Reader, body: Expr, index: Symbol) -> None:
    """An index with the name of a size or a matrix must not change the meaning of the sizes and definitions inside."""
    other = reader.variables.get(index.name)
    if other is None or (other.symbol.kind is not Kind.DIMENSION and other.symbol.shape == index.shape):
        return
    inside = [size for symbol in free_symbols(body) if not symbol.indices for size in symbol.shape]
    inside += [
        each.body
        for each in definitions_used(reader, body)
        if not any(depends_on(own, index) for own in each.parameters)
    ]
    if not reader.stale and any(depends_on(part, index) for part in inside):
        raise Unsupported(f"{index.name} stands both for an index and for something else: rename the index")


def _refuse_member(reader: Reader, body: Expr, index: Symbol) -> None:
    """The index `z_1` is a name of its own, which the `z_i` or `z` of the body would not follow."""
    stem, _, place = index.name.partition("_")
    for symbol in free_symbols(reader.unfold(body)) if place else ():
        is_whole = symbol.indices or not reader.is_scalar(symbol)
        if is_whole and symbol.name.partition("_")[0] == stem and symbol.name != index.name:
            raise Unsupported(f"the index {index.name} may be a member of {latex(symbol)}: write that member apart")


def _first_index(reader: Reader, cursor: Cursor, span: Span) -> Item:
    r"""For a bare `\sum`, the first index in its term that nothing binds."""
    for item in descendants(terms.juxtaposed(cursor)):
        for part in subscript_of(item):
            name = text_of(part)
            if (name in reader.scope.indices or name in ("i", "j", "k", "t")) and not reader.is_declared(name):
                return part
    raise Unsupported(f"{reader.quoted(span)} has no index: write it as a subscript")


def _sum_body(reader: Reader, cursor: Cursor, variables: Sequence[Symbol]) -> Expr:
    start, first = cursor.position, terms.signed_term(reader, cursor)
    later = terms.later_terms(cursor, lambda item: _kind_of(item) is not None)
    return terms.with_later_terms(
        reader, cursor, start, first, later, [each.name for each in variables], "a sum", binds=True
    )


def _product_body(reader: Reader, cursor: Cursor, variables: Sequence[Symbol]) -> Expr:
    """Its term, up to another product with the same index; or only up to the last factor that uses the index."""
    start = cursor.position
    ends = (
        place
        for place, item in enumerate(cursor.rest())
        if (text_of(item) in terms.SIGNS and place)
        or (place and text_of(base_of(item)) == r"\prod" and indices.mentioned([item])[:1] == [variables[0].name])
    )
    items = cursor.rest()[: next(ends, None)]
    while items and text_of(items[-1]) in (*TIMES, "/"):
        items = items[:-1]
    if not items:
        raise reader.unreadable("something is missing after this", cursor.items[start - 1].span)
    for count in _factor_ends(reader, items, variables):
        options = "a product reaching to the end of its term", "a product ending at the last factor with its index"
        ends_first = _kind_of(items[count]) is not None
        key = f"product reach {ends_first}"
        if bool(reader.choose(key, *(options[::-1] if ends_first else options), rival=True)) != ends_first:
            items = items[:count]
    cursor.take(len(items))
    return terms.expression(reader, items)


def _factor_ends(reader: Reader, items: Items, variables: Sequence[Symbol]) -> list[int]:
    """Where the last factor that uses the index ends, if any factor comes after it."""
    slash = next((place for place, item in enumerate(items) if text_of(item) == "/"), 0)
    names = [variable.name for variable in variables]
    if slash and not terms.mentions(items[slash:], names) and terms.mentions(items[slash - 1 : slash], names):
        return [slash]
    if len(items) == 1 or terms.mentions(items[-1:], names):
        return []
    probe = Cursor(items)
    found, _ = terms.factor_list(reader, probe) if not probe.at("-") else ([], {})
    using = [factor for factor in found if depends_on(reader.unfold(factor), *variables)] or found[:1]
    if not using or using[-1] is found[-1] or (span := found[found.index(using[-1]) :][0].span) is None:
        return []
    return [next(place + 1 for place, item in enumerate(items) if item.span.end >= span.end)]
