"""What the kinds of the symbols show at a glance. `algebra.signs` shows more, but needs a canonical form."""

from __future__ import annotations

from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.tree.kinds import TRAITS, Sign
from eqcheck.symbolic.tree.nodes import (
    DISCRETE,
    ONE,
    PI,
    SYMMETRIC,
    Add,
    Call,
    Entry,
    Expr,
    Fold,
    Identity,
    Mul,
    Number,
    Pow,
    Selection,
    Symbol,
    Transpose,
)
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import has_complex_parts, subtrees


def _is_enough(sign: Sign, strictly: bool) -> bool:
    return sign == "positive" or (sign == "nonnegative" and not strictly)


def is_positive(expr: Expr, strictly: bool = True) -> bool:
    """Whether a scalar is evidently positive, or a matrix positive definite. False means "not evident".

    Without `strictly`, the question is whether it is nonnegative, or semi-definite. Only the places where the
    expression has a value count, so 1/x is positive if x is nonnegative.
    """
    # The rules below are for real numbers: z^2 may be negative. Only a modulus is sure to be nonnegative.
    if isinstance(expr, Mul | Pow | Call) and (has_complex_parts(expr) or _has_eigenvalues(expr)):
        return not strictly and isinstance(expr, Call) and expr.name == "abs"
    match expr:
        case Number(value):
            return value > 0 or (value == 0 and not strictly)
        case Symbol(kind=kind) | Entry(Symbol(kind=kind)) if is_scalar(expr):
            return _is_enough(TRAITS[kind].entries, strictly)
        case Symbol(kind=kind):
            return _is_enough(TRAITS[kind].definite, strictly)
        case Add(terms):
            return all(is_positive(term, False) for term in terms) and any(is_positive(t, strictly) for t in terms)
        case Mul(factors):
            scalars, matrices = [f for f in factors if is_scalar(f)], [f for f in factors if not is_scalar(f)]
            return all(is_positive(scalar, strictly) for scalar in scalars) and _is_congruence(matrices, strictly)
        # An even power, or an even root.
        case Pow(base, Number(power)) if (
            is_scalar(base) and not strictly and (power.numerator % 2 == 0 or power.denominator % 2 == 0)
        ):
            return True
        case Pow(base, Number(power)) if power < 0:
            return is_positive(base, False)
        case Pow(arg) | Transpose(arg) | Call("det" | "trace", (arg,)):
            return is_positive(arg, strictly)
        case Fold("product") if not is_scalar(expr):
            # A product of positive definite matrices need not even be symmetric.
            return False
        case Fold(operator, body, _, within):
            # An empty sum is 0, so a sum is positive only if it has a term. An empty product is 1.
            has_terms = isinstance(within, Symbol) or (within.lower == ONE and is_positive(within.upper))
            return (operator == "product" or has_terms or not strictly) and is_positive(body, strictly)
        case Call("kron", args):
            return all(map(is_positive, args))
        case Call(name, args):
            row = FUNCTIONS[name]
            if row.positive_if is not None:
                return all(map(is_positive, row.positive_if(*args)))
            return row.sign == "positive" or (row.sign == "nonnegative" and not strictly)
        case _:
            return expr == PI or isinstance(expr, Identity)


def _has_eigenvalues(expr: Expr) -> bool:
    """Whether eigenvalues stand in it. They may be complex even if the matrix is real."""
    return any(isinstance(node, Call) and node.name == "eigenvalues" for node in subtrees(expr))


def _is_congruence(factors: list[Expr], strictly: bool) -> bool:
    """Whether the product is B' A B for a positive A."""
    if len(factors) <= 1:
        return all(is_positive(factor, strictly) for factor in factors)
    first, *middle, last = factors
    mirrored = Transpose(first) == last or first == Transpose(last) or (first == last and is_symmetric(first))
    return mirrored and (not strictly or isinstance(first, Selection)) and _is_congruence(middle, strictly)


def is_symmetric(expr: Expr) -> bool:
    if isinstance(expr, Add):
        return all(map(is_symmetric, expr.terms))
    return (isinstance(expr, Symbol) and expr.kind in SYMMETRIC) or is_positive(expr, False)


def is_lower_triangular(expr: Expr) -> bool:
    return isinstance(expr, Symbol) and TRAITS[expr.kind].zero_above


def is_whole(expr: Expr) -> bool:
    """Whether it is evidently an integer, or an array of integers."""
    match expr:
        case Number(value):
            return value.denominator == 1
        case Symbol(kind=kind) | Entry(Symbol(kind=kind)):
            return kind in DISCRETE
        case Add(parts) | Mul(parts):
            return all(map(is_whole, parts))
        case Fold(body=body):
            return is_whole(body)
        case _:
            return isinstance(expr, Call) and FUNCTIONS[expr.name].whole
