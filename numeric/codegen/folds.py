"""Sums and products over an index, as an axis or as a loop, and the members and entries that the index picks."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

import sympy

from eqcheck.numeric.codegen import chains
from eqcheck.numeric.codegen.arguments import conversion, is_ragged, length, stays_a_list
from eqcheck.numeric.codegen.frame import CodeScope
from eqcheck.numeric.codegen.index_bounds import is_evidently_within
from eqcheck.numeric.codegen.names import python_names
from eqcheck.numeric.codegen.targets import Code, call, code
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.problem import Variable
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.evident import is_positive
from eqcheck.symbolic.tree.nodes import (
    INFINITY,
    ONE,
    ZERO,
    Add,
    Call,
    Entry,
    Expr,
    Fold,
    Identity,
    Mul,
    Node,
    Pow,
    Range,
    Selection,
    Symbol,
)
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import depends_on, free_names, subtrees

if TYPE_CHECKING:
    from eqcheck.numeric.codegen.writer import CodeWriter

Terms = Callable[[], list[tuple[str, Code]]]
"""Writes the body's values, each with the way to combine it: `sum` or `product`."""


def pulled_out(fold: Fold) -> Expr:
    """The same value, with whatever does not use the index outside: sum_i c x_i becomes c sum_i x_i.

    A sum of matrix terms is split by term. If nothing can be moved, the fold itself is returned.
    """
    body, index = fold.body, fold.variable
    is_sum = fold.operator == "sum"
    if isinstance(fold.within, Range) and not depends_on(body, index):
        count = length(fold.within)
        # A range that runs backwards is empty.
        count = count if is_positive(count, strictly=False) else Call("max", (count, ZERO))
        return build.mul(count, body) if is_sum else build.power(body, count)
    match body:
        case Add(terms) if is_sum and not is_scalar(body):
            return Add(tuple(replace(fold, body=term) for term in terms))
        case Mul(factors) if is_sum or all(map(is_scalar, factors)):
            fixed = [factor for factor in factors if is_scalar(factor) and not depends_on(factor, index)]
            if fixed and len(fixed) < len(factors):
                inner = replace(fold, body=build.mul(*(factor for factor in factors if factor not in fixed)))
                # Out of a product, c comes once for each index: prod_i c x_i is (prod_i c) (prod_i x_i).
                return build.mul(build.mul(*fixed) if is_sum else replace(fold, body=build.mul(*fixed)), inner)
    return fold


def fold_value(writer: CodeWriter, fold: Fold) -> Code:
    """The code for a sum or a product. A sum of outer products such as x_i x_i' becomes one product of matrices."""
    if fold.operator == "sum" and not is_scalar(fold) and is_axis(writer, fold):
        scalars, word = chains.split(fold.body)
        for cut in range(1, len(word)):
            if all(_uses(part, fold.variable) for part in (word[:cut], word[cut:])) and word[cut - 1].columns == ONE:
                with writer.frame.inside(axis(writer, fold)):
                    left = writer.frame.scaled(writer.value(build.mul(*scalars)), chains.product(writer, word[:cut]))
                    return call("_sum_of_products", left, chains.product(writer, word[cut:]))
    return combine(writer, fold, lambda: [(fold.operator, writer.value(fold.body))])[0]


def _uses(word: list[chains.ChainFactor], index: Symbol) -> bool:
    return any(depends_on(letter.matrix, index) for letter in word)


def combine(writer: CodeWriter, fold: Fold, terms: Terms) -> list[Code]:
    """Each of the terms, combined over the fold's index."""
    if INFINITY in subtrees(fold.within):
        raise Unsupported("code cannot be written for an infinite sum or product")
    return (_along_axis if is_axis(writer, fold) else _in_loop)(writer, fold, terms)


def is_axis(writer: CodeWriter, fold: Fold) -> bool:
    """Whether all the terms can be computed at once, along an axis of an array, and not in a loop."""
    if not writer.target.has_arrays or isinstance(fold.within, Symbol):
        return False
    if fold.operator == "product" and not is_scalar(fold):
        return False
    return not any(_needs_one_value(writer, node, fold) for node in subtrees(fold.body))


def _needs_one_value(writer: CodeWriter, node: Node, fold: Fold) -> bool:
    """Whether the node cannot be computed for all values of the fold's index at once."""
    index = fold.variable
    match node:
        case Range() | Identity() | Selection():
            return depends_on(node, index)
        case Symbol(name, indices=indices) if indices:
            # The last index of a ragged family of numbers runs through an array.
            picks = indices[:-1] if is_scalar(node) else indices
            return is_ragged(writer.variables[name]) and any(depends_on(pick, index) for pick in picks)
        case Call("column", (_, place)):
            return depends_on(place, index)
        case Entry(arg, row, column):
            varies = depends_on(arg, index) or writer.frame.varies_along_axis(arg)
            return varies and (depends_on(row, index) or depends_on(column, index))
        case Pow(base, exponent):
            return not is_scalar(base) and depends_on(exponent, index)
        case _:
            return False


def _limits(writer: CodeWriter, within: Range) -> tuple[Code, Code]:
    return writer.whole(within.lower), writer.whole(build.add(within.upper, 1))


def _index_name(writer: CodeWriter, fold: Fold) -> Code:
    return writer.frame.new_name(python_names([fold.variable.name])[fold.variable.name])


def axis(writer: CodeWriter, fold: Fold) -> CodeScope:
    """The scope of a fold whose index is an array's axis. The index is written out only if it is used."""
    assert isinstance(fold.within, Range)
    outer, limits = writer.frame.scope, _limits(writer, fold.within)

    @cache
    def index() -> Code:
        name = _index_name(writer, fold)
        leading = f"[{'None, ' * outer.axes}:]" if outer.axes else ""
        with writer.frame.inside(outer):
            writer.frame.emit(f"{name} = {{}}{leading}", code("numpy.arange({0}, {1}, dtype=float)", *limits))
        return writer.frame.along_axis(name)

    return CodeScope(outer.block, outer.axes + 1, fold, is_axis=True, index=index)


def _along_axis(writer: CodeWriter, fold: Fold, terms: Terms) -> list[Code]:
    """As `combine`, by one reduction over the index's axis."""
    place = -1 if is_scalar(fold) else -3
    with writer.frame.inside(axis(writer, fold)):
        values = terms()
        reduced = []
        for operator, value in values:
            if value == (0 if operator == "sum" else 1):
                reduced.append(value)
                continue
            if not writer.frame.runs_along_last_axis(value):
                # The index has cancelled, as in x_i - x_i + 1, but every term still counts.
                ones = call("numpy.ones_like", writer.value(fold.variable))
                value = value * ones if is_scalar(fold) else writer.frame.scaled(ones, value)
            if operator == "sum" and is_scalar(fold):
                reduced.append(call("_total", value))
            else:
                reduced.append(code(f"numpy.{'sum' if operator == 'sum' else 'prod'}({{0}}, axis={place})", value))
    return reduced


def _in_loop(writer: CodeWriter, fold: Fold, terms: Terms) -> list[Code]:
    """As `combine`, by a `for` loop with a running total for each term."""
    frame, name = writer.frame, _index_name(writer, fold)
    scope = CodeScope([], frame.scope.axes, fold)
    if isinstance(fold.within, Range):
        header, steps = f"for {name} in range({{}}):", code("{0}, {1}", *_limits(writer, fold.within))
        frame.whole_numbers.add(name)
        scope.index = lambda: frame.as_scalar(name)
    else:
        scope.position, scope.index = frame.new_name("place"), lambda: name
        header, steps = f"for {scope.position}, {name} in enumerate({{}}):", writer.raw(fold.within)
        frame.whole_numbers.add(scope.position)
        frame.unbatched.add(name)
    with frame.inside(scope):
        values = terms()
    totals = []
    for operator, value in values:
        if value == (0 if operator == "sum" else 1):
            totals.append(value)
            continue
        total = frame.new_name("total")
        start = build.zeros(shape(fold)) if operator == "sum" else build.identity(shape(fold)[0])
        first = writer.value(start)
        frame.emit(f"{total} = {{}}", writer.target("scalar", first) if is_scalar(fold) else first)
        product = total * value if is_scalar(fold) else writer.target("times", total, value)
        with frame.inside(scope):
            frame.emit(f"{total} = {{}}", total + value if operator == "sum" else product)
        totals.append(frame.along_axis(total) if frame.runs_along_last_axis(value) else total)
    frame.emit(header, steps, scope.block)
    return totals


def member(writer: CodeWriter, symbol: Symbol) -> Code:
    """The code for a member of a family, such as y_{i,j}. Levels that stay lists are indexed first, one at a time."""
    variable, frame = writer.variables[symbol.name], writer.frame
    array = sympy.Symbol(writer.names[symbol.name])
    picks = [(pick, index.within) for pick, index in zip(symbol.indices, variable.family, strict=True)]
    if stays_a_list(frame, variable):
        while picks and not frame.varies_along_axis(picks[0][0]):
            array = code("{0}[{1}]", array, _position(writer, *picks.pop(0)))
        array = writer.target(conversion(symbol), array)
    return _picked(writer, array, picks, "" if is_scalar(symbol) else ", :, :", not is_scalar(symbol))


def entry(writer: CodeWriter, expr: Entry) -> Code:
    """An entry of a matrix. Where its row or column runs along an axis, that is one fancy index."""
    frame = writer.frame
    picks: list[tuple[Expr, Range | Symbol | None]] = [
        (pick, Range(ONE, size)) for pick, size in zip((expr.row, expr.column), shape(expr.arg), strict=True)
    ]
    if not any(frame.varies_along_axis(pick) for pick, _ in picks):
        return writer.target("entry", writer.value(expr.arg), *(_position(writer, *pick) for pick in picks))
    depth = frame.depth(expr.arg)
    with frame.at(depth):
        matrix = writer.value(expr.arg)
    if axes := frame.scopes[depth].axes:
        matrix = code(f"{{0}}[...{', 0' * axes}, :, :]", matrix)
    if shape(expr.arg)[1] == ONE:
        return _picked(writer, code("{0}[..., 0]", matrix), picks[:1], "", is_matrix=False)
    return _picked(writer, matrix, picks, "", is_matrix=False)


def _picked(
    writer: CodeWriter, array: Code, picks: list[tuple[Expr, Range | Symbol | None]], after: str, is_matrix: bool
) -> Code:
    """The array at these indices, each with its range. `after` is the text for the axes that follow theirs.

    If the indices are just those of the enclosing axes, in their order, the array already is the value.
    """
    frame = writer.frame
    axes = [(scope.fold.variable, scope.fold.within) for scope in frame.scopes if scope.is_axis and scope.fold]
    if not picks:
        return frame.widened(array, len(axes), is_matrix) if writer.target.has_arrays else array
    if picks != axes:
        places = "".join(f", {{{place + 1}}}" for place in range(len(picks)))
        array = code(f"{{0}}[...{places}{after}]", array, *(_position(writer, *pick) for pick in picks))
    if not any(frame.varies_along_axis(pick) for pick, _ in picks):
        return frame.widened(array, len(axes), is_matrix)
    return frame.along_axis(array)


def _position(writer: CodeWriter, pick: Expr, within: Range | Symbol | None) -> Code:
    """The place of an index's value in its range or its set of patterns, counted from 0."""
    if isinstance(within, Range):
        offset = build.sub(pick, within.lower)
        if _may_overrun(writer, pick, within):
            # Array code also computes what a test or a branch then discards, so any place in the array will do.
            offset = Call("min", (Call("max", (offset, ZERO)), build.sub(within.upper, within.lower)))
        return (
            call("_positions", writer.value(offset)) if writer.frame.varies_along_axis(pick) else writer.whole(offset)
        )
    assert isinstance(pick, Symbol) and within is not None
    scope = writer.frame.binder(pick.name)
    if scope and scope.fold and scope.fold.within == within:
        return scope.position
    return code("list(map(tuple, {0})).index(tuple({1}))", writer.raw(within), writer.raw(pick))


def _may_overrun(writer: CodeWriter, pick: Expr, within: Range) -> bool:
    """Whether array code may read outside an array whose length follows from the arguments' sizes."""
    folds = (scope.fold for scope in writer.frame.scopes if scope.fold)
    around = tuple(Variable(fold.variable, fold.within) for fold in folds)
    is_ragged_range = not free_names(within) <= writer.variables.keys()
    return writer.target.has_arrays and not is_ragged_range and not is_evidently_within(pick, within, around)
