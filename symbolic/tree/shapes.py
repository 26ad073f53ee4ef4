"""The shape of a well-formed expression. The reader has already checked that its parts agree."""

from __future__ import annotations

from typing import assert_never

from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.tree.nodes import (
    ONE,
    SCALAR,
    Add,
    Apply,
    At,
    BigO,
    Blocks,
    Call,
    Cases,
    Constant,
    Density,
    Derivative,
    Entry,
    Expectation,
    Expr,
    Filled,
    Fold,
    Identity,
    Integral,
    Limit,
    Mean,
    Mul,
    Number,
    Optimum,
    Pow,
    Selection,
    Shape,
    Symbol,
    Total,
    Transpose,
)
from eqcheck.symbolic.tree.sizes import canonical_size


def shape(expr: Expr) -> Shape:
    """Rows and columns, in canonical form, so that shapes can be compared with `==`."""
    cached: Shape | None = expr.__dict__.get("_shape")
    if cached is None:
        rows, columns = _shape(expr)
        cached = expr.__dict__["_shape"] = (canonical_size(rows), canonical_size(columns))
    return cached


def is_scalar(expr: Expr) -> bool:
    return shape(expr) == SCALAR


def _shape(expr: Expr) -> Shape:
    """The shape from those of the node's parts, before its sizes are made canonical."""
    match expr:
        case Number() | Constant() | Entry() | Density():
            return SCALAR
        case Symbol() | Filled() | Apply() | BigO():
            return expr.shape
        case Identity(size):
            return size, size
        case Selection(pattern):
            return Call("count", (pattern,)), pattern.shape[0]
        case Add(terms):
            return shape(terms[0])
        case Mul(factors):
            chain = [shape(factor) for factor in factors if not is_scalar(factor)]
            return (chain[0][0], chain[-1][1]) if chain else SCALAR
        case Pow(base):
            return shape(base)
        case Transpose(arg):
            return shape(arg)[::-1]
        case Call(name, args):
            return FUNCTIONS[name].shape(*map(shape, args))
        case Blocks(rows):
            return Add(tuple(shape(row[0])[0] for row in rows)), Add(tuple(shape(block)[1] for block in rows[0]))
        case Cases(branches):
            return shape(branches[0].value)
        case Derivative(body, variable):
            if is_scalar(body):
                return shape(variable)
            return shape(body) if is_scalar(variable) else (shape(body)[0], shape(variable)[0])
        case Optimum(variables=variables, argument=argument):
            return _shape(Blocks(tuple((variable,) for variable in variables))) if argument else (ONE, ONE)
        case Fold() | At() | Integral() | Limit() | Expectation() | Mean() | Total():
            return shape(expr.body)
        case _:
            assert_never(expr)
