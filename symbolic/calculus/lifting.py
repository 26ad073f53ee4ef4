"""A formula in one scalar as the same function of a square matrix (Higham, Functions of Matrices, chapter 1)."""

from __future__ import annotations

from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.nodes import Add, Call, Expr, Mul, Pow, Symbol, call
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import depends_on

_LIFTED = {row.lifts: row.name for row in FUNCTIONS.values() if row.lifts}


def lifted(formula: Expr, variable: Symbol, matrix: Expr) -> Expr | None:
    """The matrix whose eigenvalues are the formula's values at those of `matrix`, or None if it cannot be written."""
    if not depends_on(formula, variable):
        return formula * build.identity(shape(matrix)[0]) if is_scalar(formula) else None
    match formula:
        case Symbol() if formula == variable:
            return matrix
        case Add(parts) | Mul(parts):
            matrices = tuple(filter(None, (lifted(part, variable, matrix) for part in parts)))
            return type(formula)(matrices) if len(matrices) == len(parts) else None
        case Pow(base, exponent) if not depends_on(exponent, variable):
            inner = lifted(base, variable, matrix)
            return None if inner is None else Pow(inner, exponent)
        case Call(name, (arg,)) if name in _LIFTED:
            inner = lifted(arg, variable, matrix)
            return None if inner is None else call(_LIFTED[name], inner)
        case _:
            return None
