"""A function of the table applied to arguments that have been read: scalars, arrays or matrices."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import replace

from eqcheck.symbolic.doubts import Code
from eqcheck.symbolic.errors import Span, Unsupported
from eqcheck.symbolic.functions import FUNCTIONS, Function
from eqcheck.symbolic.meaning import combine
from eqcheck.symbolic.meaning.reader import Reader
from eqcheck.symbolic.tree import arrays
from eqcheck.symbolic.tree.nodes import (
    ONE,
    ZERO,
    At,
    Blocks,
    Call,
    Derivative,
    Entry,
    Expr,
    Fold,
    Kind,
    Range,
    Symbol,
    Transpose,
    as_expr,
    call,
)
from eqcheck.symbolic.tree.walk import free_names, substitute

_OF_ANY_SHAPE = {"re": arrays.real_part, "im": arrays.imaginary_part, "conjugate": arrays.conjugate}
_HADAMARD = (r"\odot", r"\circ")
"""Where these stand in a claim, its author may well apply functions entry by entry too."""


def differentiated(reader: Reader, row: Function, args: list[Expr], order: int, span: Span) -> Expr:
    r"""The call of a function with `order` primes, which differentiate by its last argument, as in `\Gamma'(x)`."""
    if not order and row.takes == "scalars":
        return scalar_call(reader, row.name, args, span)
    if not order:
        return _matrix_call(reader, row, args, span)
    stand_in = Symbol("t''")
    value = scalar_call(reader, row.name, [*args[:-1], stand_in], span)
    for _ in range(order):
        value = Derivative(value, stand_in)
    return At(value, stand_in, combine.scalar(reader, args[-1], "this argument"), span=span)


def scalar_call(reader: Reader, name: str, args: Sequence[Expr], span: Span) -> Expr:
    """The call of a function of scalars, whose arguments may also be arrays of one shape."""
    non_scalars = [arg for arg in args if not combine.same_shape(reader, reader.shape(arg), (ONE, ONE))]
    if non_scalars:
        array = combine.alike(reader, non_scalars, "these have different shapes", span)[0]
        return replace(_on_arrays(reader, name, args, array, span), span=span)
    if name in ("max", "min"):
        return functools.reduce(lambda left, right: Call(name, (left, right), span=span), args)
    if name == "log" and isinstance(inner := args[0], Call) and inner.name == "gamma" and reader.is_complex(inner):
        options = "the principal logarithm of the gamma function", "the analytic log-gamma function"
        if reader.choose("loggamma", *options, rival=True):
            return Call("loggamma", inner.args, span=span)
    return Call(name, tuple(args), span=span)


def _on_arrays(reader: Reader, name: str, args: Sequence[Expr], array: Expr, span: Span) -> Expr:
    """The call of a function of scalars whose arguments include `array`.

    It acts on each entry. On a square matrix, a function with a matrix form in the table, such as exp, is likelier
    that.
    """
    # The name is an array only by a weak guess. The mismatch has a later pass try it as a scalar.
    if any(not reader.guess(each.name).firm and not reader.is_scalar(each) for each in reader.guessed_in(array)):
        reader.mismatch("this must be a scalar", span, array)
    if name in _OF_ANY_SHAPE:
        return _OF_ANY_SHAPE[name](array)
    rows, columns = reader.shape(array)
    if f"matrix_{name}" in FUNCTIONS and ONE not in (rows, columns) and reader.sizes.unify(rows, columns):
        options = "a function of a square matrix as its power series", "a function of a square matrix entry by entry"
        if not reader.choose("matrix function", *options, rival=any(sign in reader.source for sign in _HADAMARD)):
            return Call(f"matrix_{name}", (array,))
    elif rows == columns and name not in ("abs", "sign", "max", "min"):
        reader.doubt(Code.NOTATION, f"{reader.quoted(span)} was read entry by entry", span)
    sized = [arg if reader.is_scalar(arg) else substitute(arg, reader.sizes.solved) for arg in args]
    return arrays.entrywise(lambda *entries: scalar_call(reader, name, entries, span), *sized)


def _matrix_call(reader: Reader, row: Function, args: list[Expr], span: Span) -> Expr:
    """The call of a function of a vector or a matrix, such as a trace, with its shape checked.

    Only `diag` has several arguments, which are the blocks of a block-diagonal matrix.
    """
    if len(args) > 1:
        return combine.blocks(reader, [[arg if other is arg else ZERO for other in args] for arg in args], span)
    (arg,) = args
    if row.name == "softmax" and reader.is_scalar(arg) and (weight := _softmax_weight(reader, arg, span)):
        return weight
    combine.expect_matrices(reader, arg, firm=True)
    rows, columns = reader.shape(arg)
    if row.name == "diag" and ONE not in (rows, columns):
        vector = Call("diagonal", (combine.square(reader, arg, "a diagonal"),), span=span)
        as_vector = reader.choose("diag", "diag of a matrix as a matrix", "diag of a matrix as a vector", rival=True)
        return vector if as_vector else call("diag", vector)
    if row.name == "diag" and columns != ONE:  # a row, which is made a column
        arg = Blocks(tuple((cell,) for cell in arg.rows[0])) if isinstance(arg, Blocks) else Transpose(arg)
    if row.name == "skew" and not combine.same_shape(reader, (rows, columns), (as_expr(3), ONE)):
        raise Unsupported(f"{reader.quoted(span)} is known only for a vector of three")
    # On a stale pass, a scalar may be an undeclared name that the next pass takes for a vector.
    if row.takes == "vector" and row.name != "diag" and (columns != ONE or (rows == ONE and not reader.stale)):
        raise Unsupported(f"{reader.quoted(span)} is known only for a column")
    if row.name == "det" and isinstance(arg, Entry):
        reader.doubt(Code.NOTATION, f"{reader.quoted(span)} is of a single entry, but may mean a minor", span)
    if row.takes == "square":
        combine.square(reader, arg, "a determinant" if "det" in row.name else f"a {row.name}")
    return Call(row.name, (arg,), span=span)


def _softmax_weight(reader: Reader, score: Expr, span: Span) -> Expr | None:
    r"""`\operatorname{softmax}(s_i)` is `e^{s_i} / \sum_j e^{s_j}`, where i is the score's only index."""
    known = reader.free_indices | reader.bound
    unfolded = reader.unfold(score)
    indices = [
        known[name] for name in free_names(unfolded) if name in known and known[name].symbol.kind is Kind.INTEGER
    ]
    if len(indices) != 1 or not isinstance(within := indices[0].within, Range):
        return None
    index = arrays.index_for(unfolded)
    total = Fold("sum", call("exp", substitute(unfolded, {indices[0].symbol.name: index})), index, within)
    return combine.divide(reader, call("exp", score), total, span)
