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
    Symbol,
)
from eqcheck.symbolic.tree.walk import depends_on, free_symbols

_FOLDS: dict[str, Literal["sum", "product"]] = {r"\sum": "sum", r"\prod": "product"}


def fold(reader: Reader, cursor: Cursor) -> Expr | None:
    """Read the sum or product at the cursor, as one `Fold` for each of its indices."""
    if (kind := _kind_of(cursor.items[cursor.position])) is None:
        return None
    start, item = cursor.position, cursor.take()
    # `\sum \operatorname{eig}(A)` runs over the entries of the list of eigenvalues.
    if not subscript_of(item) and text_of(cursor.peek()) == "eig":
        spectrum = terms.term(reader, cursor)
        index, places = index_for(reader.unfold(spectrum)), Range(ONE, reader.shape(spectrum)[0])
        return Fold(kind, Entry(spectrum, index), index, places, span=cursor.since(start))
    below, above = _subscript_with_index(reader, cursor, item), superscripts_of(item)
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
        # A sum without limits over a declared name keeps to what is assumed of that name, such as `k > 2`.
        if kind == "sum" and each.lower is None and each.upper is None and variable.name in reader.scope.named:
            body = restricted(reader, body, variable, item.span)
        body = Fold(
            kind, body, variable, ranges.range_of(reader, each, item.span, bool(filters)), span=cursor.since(start)
        )
    return body


def _subscript_with_index(reader: Reader, cursor: Cursor, sign: Item) -> Items:
    r"""The subscript, with the index put in where it is left out: `\sum_1^n x_i` has `i = 1`, and `\sum x_i` has i."""
    below = subscript_of(sign)
    if not below:
        return (_first_index(reader, cursor, sign.span),)
    is_formula = any(text_of(part) in terms.SIGNS for part in below) and not conditions.is_condition(below)
    if plain_text(below).isdigit() or (superscripts_of(sign) and is_formula):
        return _first_index(reader, cursor, sign.span), Token("=", "sign", sign.span), *below
    return below


def _kind_of(item: Item) -> Literal["sum", "product"] | None:
    r"""Which fold the item starts, if any. With a subscript such as `i = 1`, \Sigma and \Pi start one too."""
    sign = text_of(base_of(item))
    return _FOLDS.get(lookup.LOOK_ALIKES.get(sign, sign) if conditions.is_condition(subscript_of(item)) else sign)


def _filtered(body: Expr, tests: Sequence[conditions.Alternatives], neutral: Expr) -> Expr:
    """The body where every test is met, each by any of its alternatives, and `neutral` elsewhere."""
    layers = [options for options in tests if len(options) > 1]
    if conjunction := [relation for options in tests if len(options) == 1 for relation in options[0]]:
        layers.append([conjunction])
    for options in layers:
        body = Cases((*(Branch(body, tuple(option)) for option in options), Branch(neutral, ())))
    return body


def _refuse_capture(reader: Reader, body: Expr, index: Symbol) -> None:
    r"""Raise `Unsupported` if the index has the name of a size or a matrix that the body uses implicitly.

    In `\sum_n x_n^T A x_n` with `A: matrix(n, n)`, the index would capture the size.
    """
    other = reader.variables.get(index.name)
    if other is None or (other.symbol.kind is not Kind.DIMENSION and other.symbol.shape == index.shape):
        return
    inside = [size for symbol in free_symbols(body) if not symbol.indices for size in symbol.shape]
    inside += [
        each.body
        for each in definitions_used(reader, body)
        if not any(depends_on(parameter, index) for parameter in each.parameters)
    ]
    if not reader.stale and any(depends_on(part, index) for part in inside):
        raise Unsupported(f"{index.name} stands both for an index and for something else: rename the index")


def _refuse_member(reader: Reader, body: Expr, index: Symbol) -> None:
    """Raise `Unsupported` if the index is like `z_1` and the body has `z_i` or the vector z.

    The index is a name of its own, so these would not follow it.
    """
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
    """The term after the sign, and in some readings the later terms that use an index."""
    start, first = cursor.position, terms.signed_term(reader, cursor)
    later = terms.later_terms(cursor, lambda item: _kind_of(item) is not None)
    return terms.with_later_terms(
        reader, cursor, start, first, later, [each.name for each in variables], "a sum", binds=True
    )


def _product_body(reader: Reader, cursor: Cursor, variables: Sequence[Symbol]) -> Expr:
    """What a product multiplies: its term, up to another product with the same index.

    In another reading it ends at the last factor that uses the index. That comes first if a sum or a product follows.
    """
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
        options = "a product ending at the last factor with its index", "a product reaching to the end of its term"
        ends_first = _kind_of(items[count]) is not None
        if reader.reads_as(f"product reach {ends_first}", *options, is_likelier=ends_first, rival=True):
            items = items[:count]
    cursor.take(len(items))
    return terms.expression(reader, items)


def _factor_ends(reader: Reader, items: Items, variables: Sequence[Symbol]) -> list[int]:
    """How many items reach to the end of the last factor that uses the index, as a list of one.

    It is empty if no factor comes after that one.
    """
    slash = next((place for place, item in enumerate(items) if text_of(item) == "/"), 0)
    names = [variable.name for variable in variables]
    # `a_i / b` ends before the slash.
    if slash and not terms.mentions(items[slash:], names) and terms.mentions(items[slash - 1 : slash], names):
        return [slash]
    if len(items) == 1 or terms.mentions(items[-1:], names):
        return []
    # Items are not factors: in `f(x_i) c` the first factor takes two. So read them, and find the end by its span.
    probe = Cursor(items)
    factors, _ = terms.factor_list(reader, probe) if not probe.at("-") else ([], {})
    using = [factor for factor in factors if depends_on(reader.unfold(factor), *variables)] or factors[:1]
    if not using or using[-1] is factors[-1] or (span := using[-1].span) is None:
        return []
    return [next(place + 1 for place, item in enumerate(items) if item.span.end >= span.end)]
