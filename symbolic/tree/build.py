"""Constructors for computed trees. They fold numbers and flatten, so that results stay small and readable."""

from __future__ import annotations

from fractions import Fraction

from eqcheck.symbolic.tree.nodes import (
    ONE,
    SCALAR,
    ZERO,
    Add,
    Branch,
    Cases,
    Expr,
    Filled,
    Identity,
    Mul,
    Number,
    Operand,
    Pow,
    Relation,
    Shape,
    Transpose,
    as_expr,
    call,
)
from eqcheck.symbolic.tree.shapes import is_scalar, shape

_LARGEST_FOLDED_BITS = 4096
"""A longer power of a number is left as a power."""


def zeros(of_shape: Shape) -> Expr:
    return ZERO if of_shape == SCALAR else Filled(0, of_shape)


def identity(size: Expr) -> Expr:
    return ONE if size == ONE else Identity(size)


def is_zero(expr: Expr) -> bool:
    """Whether it is written as zero."""
    return isinstance(expr, Number | Filled) and expr.value == 0


def whole_number(expr: Expr) -> int | None:
    """Its value, if it is written as a whole number or as a product of numbers that is one."""
    plain = mul(*expr.factors) if isinstance(expr, Mul) and all(isinstance(f, Number) for f in expr.factors) else expr
    return int(plain.value) if isinstance(plain, Number) and plain.value.denominator == 1 else None


def add(*operands: Operand) -> Expr:
    """The sum, flattened, without zeros, and with its numbers added up as the last term."""
    given = [as_expr(operand) for operand in operands]
    flat = [term for expr in given for term in (expr.terms if isinstance(expr, Add) else (expr,))]
    constant = sum((term.value for term in flat if isinstance(term, Number)), Fraction(0))
    terms: list[Expr] = [term for term in flat if not isinstance(term, Number) and not is_zero(term)]
    if constant:
        terms.append(Number(constant))
    if not terms:
        return zeros(shape(given[0])) if given else ZERO
    return terms[0] if len(terms) == 1 else Add(tuple(terms))


def mul(*operands: Operand) -> Expr:
    """The product, flattened, without needless identities, and with its numbers multiplied into the first factor."""
    given = tuple(as_expr(operand) for operand in operands)
    if any(map(is_zero, given)):
        return zeros(shape(Mul(given)))
    coefficient = Fraction(1)
    factors: list[Expr] = []
    for factor in (part for expr in given for part in _factors(expr)):
        if isinstance(factor, Number):
            coefficient *= factor.value
        else:
            factors.append(factor)
    if any(not is_scalar(factor) and not isinstance(factor, Identity) for factor in factors):
        factors = [factor for factor in factors if not isinstance(factor, Identity)]
    if coefficient != 1 or not factors:
        factors.insert(0, Number(coefficient))
    return factors[0] if len(factors) == 1 else Mul(tuple(factors))


def _factors(expr: Expr) -> tuple[Expr, ...]:
    # A 1 x 1 product of matrices stays whole: its factors need not fit their new neighbours.
    if isinstance(expr, Mul) and (not is_scalar(expr) or all(map(is_scalar, expr.factors))):
        return expr.factors
    return (expr,)


def summands(expr: Expr) -> list[Expr]:
    """The terms of a sum, or of a scalar multiple of one. A sum in brackets is one term."""
    if isinstance(expr, Mul):
        sums = [factor for factor in expr.factors if isinstance(factor, Add) and shape(factor) == shape(expr)]
        others = [factor for factor in expr.factors if not sums or factor is not sums[-1]]
        if sums and len(others) == len(expr.factors) - 1 and all(map(is_scalar, others)):
            return [mul(*others, term) for term in sums[-1].terms]
    return list(expr.terms) if isinstance(expr, Add) else [expr]


def scalars_and_chain(expr: Expr) -> tuple[list[Expr], list[Expr]]:
    """The scalar factors of a product of matrices, and the others in order. Nested products are taken apart."""
    if not isinstance(expr, Mul):
        return ([expr], []) if is_scalar(expr) else ([], [expr])
    scalars: list[Expr] = []
    chain: list[Expr] = []
    for factor in expr.factors:
        inner_scalars, matrices = ([factor], []) if is_scalar(factor) else scalars_and_chain(factor)
        scalars += inner_scalars
        chain += matrices
    return scalars, chain


def power(base: Operand, exponent: Operand) -> Expr:
    """The power, worked out if the exponent is 0 or 1, or if it is a whole power of a number and not too long."""
    base, exponent = as_expr(base), as_expr(exponent)
    if exponent == ONE or base == ONE:
        return base
    if exponent == ZERO:
        return identity(shape(base)[0])
    if isinstance(base, Number) and isinstance(exponent, Number) and exponent.value.denominator == 1 and base.value:
        bits = max(base.value.numerator.bit_length(), base.value.denominator.bit_length()) * abs(exponent.value)
        if bits <= _LARGEST_FOLDED_BITS:
            return Number(base.value ** int(exponent.value))
    return Pow(base, exponent)


def neg(operand: Operand) -> Expr:
    return mul(-1, operand)


def sub(left: Operand, right: Operand) -> Expr:
    return add(left, neg(right))


def div(numerator: Operand, denominator: Operand) -> Expr:
    return mul(numerator, power(denominator, -1))


def where(value: Expr, *conditions: Relation) -> Expr:
    """The scalar where all the conditions hold, and 0 elsewhere."""
    return Cases((Branch(value, conditions), Branch(ZERO, ()))) if conditions else value


def transpose(expr: Expr) -> Expr:
    if is_scalar(expr) or isinstance(expr, Identity):
        return expr
    if isinstance(expr, Filled):
        return Filled(expr.value, expr.shape[::-1])
    return expr.arg if isinstance(expr, Transpose) else Transpose(expr)


def trace(matrix: Expr) -> Expr:
    return matrix if is_scalar(matrix) else call("trace", matrix)


def determinant(matrix: Expr) -> Expr:
    return matrix if is_scalar(matrix) else call("det", matrix)
