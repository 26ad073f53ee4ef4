"""Formulas rewritten in the functions that were made for them: above all, sums that would cancel in floating point."""

from __future__ import annotations

from collections import Counter
from fractions import Fraction

from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.tree.build import add, mul, neg, power
from eqcheck.symbolic.tree.nodes import (
    HALF,
    MINUS_ONE,
    ONE,
    ZERO,
    Add,
    Apply,
    Call,
    Expr,
    Mul,
    Number,
    Pow,
    Symbol,
    call,
)
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import rewrite

NORMAL_MASS = "normal_mass"
"""Phi(b) - Phi(a). It has no row in the table of functions, because only generated code uses it."""

FLOOR_OF_COUNT = "floor_of_count"
"""The floor in a limit or an index, for which a number within rounding of a whole one is that number."""
_ROOT_TWO = power(2, HALF)


def with_special_forms(expr: Expr) -> Expr:
    """The formula with `expm1` for e^x - 1, a normal tail or mass for a sum of error functions, and so on."""
    return rewrite(expr, _rewrite)


def as_count(expr: Expr) -> Expr:
    """A limit or an index with `FLOOR_OF_COUNT` for its floors, since 64^(1/3) is computed as just less than 4."""

    def rule(node: Expr) -> Expr:
        if isinstance(node, Call) and node.name == "floor" and not isinstance(node.args[0], Symbol):
            return Apply(FLOOR_OF_COUNT, node.args)
        return node

    return rewrite(expr, rule)


def _rewrite(expr: Expr) -> Expr:
    """One node of `with_special_forms`. Error functions become normal tails, whose logarithms SciPy has."""
    match expr:
        case Mul(factors) if is_scalar(expr):
            return mul(*factors)
        case Add(terms) if is_scalar(expr):
            return _factored(add(*terms))
        case Pow(Number() as base, exponent):
            return power(base, exponent)
        case Call("erfc", (x,)):
            return mul(2, call("normal_cdf", neg(mul(_ROOT_TWO, x))))
        case Call("erfinv", (Add(terms) as x,)) if not {ONE, MINUS_ONE}.isdisjoint(terms):
            side = 1 if MINUS_ONE in terms else -1
            return mul(side, power(_ROOT_TWO, -1), call("probit", mul(HALF, side, add(x, side))))
        case Call("multigamma", args):
            definition = FUNCTIONS["multigamma"].definition
            assert definition is not None
            return definition(*args)
        case _:
            return expr


def _factored(expr: Expr) -> Expr:
    """A sum as its common factor times one function, if there is such a function: a e^x - a is a expm1(x)."""
    if not isinstance(expr, Add):
        return expr
    split = [_coefficient_and_factors(term) for term in expr.terms]
    common = split[0][1].copy()
    for _, factors in split:
        common &= factors
    terms: dict[Expr, Fraction] = {}
    for coefficient, factors in split:
        remaining = mul(*(factors - common).elements())
        terms[remaining] = terms.get(remaining, Fraction(0)) + coefficient
    constant = terms.pop(ONE, Fraction(0))
    function = _normal_tails(constant, terms) or _known_difference(constant, terms)
    return mul(*common.elements(), function) if function else expr


def _coefficient_and_factors(term: Expr) -> tuple[Fraction, Counter[Expr]]:
    factors = term.factors if isinstance(term, Mul) and all(map(is_scalar, term.factors)) else (term,)
    if isinstance(factors[0], Number):
        return factors[0].value, Counter(factors[1:])
    return Fraction(1), Counter(factors)


def _normal_tails(constant: Fraction, terms: dict[Expr, Fraction]) -> Expr | None:
    """constant + sum of weight * term as one tail of the normal law or the mass of an interval, if it is that.

    It uses erf(x) = 2 Phi(x sqrt 2) - 1 and 1 - Phi(x) = Phi(-x).
    """
    tails: list[tuple[Fraction, Expr]] = []
    for term, weight in terms.items():
        match term:
            case Call("erf", (x,)):
                tails.append((2 * weight, mul(_ROOT_TWO, x)))
                constant -= weight
            case Call("normal_cdf", (x,)):
                tails.append((weight, x))
            case _:
                return None
    match tails:
        case [(weight, x)] if constant in (0, -weight):
            return mul(-weight, call("normal_cdf", neg(x))) if constant else mul(weight, call("normal_cdf", x))
        case [(weight, x)] if 2 * constant == -weight:
            return mul(weight, Apply(NORMAL_MASS, (ZERO, x)))
        case [(weight, b), (other, a)] if other == -weight and not constant:
            return mul(weight, Apply(NORMAL_MASS, (a, b)))
        case [(weight, b), (other, a)] if other == weight == -constant:
            return mul(weight, Apply(NORMAL_MASS, (neg(a), b)))
        case _:
            return None


def _known_difference(constant: Fraction, terms: dict[Expr, Fraction]) -> Expr | None:
    """A multiple of e^x - 1 as `expm1`, or of Gamma(s) - Gamma(s, x) as `lowergamma`, and otherwise None."""
    match sorted(terms.items(), key=lambda item: item[0].name if isinstance(item[0], Call) else ""):
        case [(Call("exp", (x,)), weight)] if constant == -weight:
            return mul(weight, call("expm1", x))
        case [(Call("gamma", (s,)), weight), (Call("uppergamma", (same, x)), other)]:
            is_difference = s == same and weight == -other and not constant
            return mul(weight, call("lowergamma", s, x)) if is_difference else None
        case _:
            return None


def beyond_one(expr: Expr) -> Expr | None:
    """x, if the expression is 1 + x."""
    if isinstance(expr, Add) and ONE in expr.terms:
        return add(expr, -1)
    return None
