"""Proofs that declarations contradict each other, by Fourier and Motzkin's elimination.

Each term that is not linear is an unknown of its own, of which only a sign may be known. Matrices take part through
the sum of their diagonal, or of their entries if they are not square. So a contradiction that is found is real.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

from eqcheck.numeric.evaluation import NUMBERS, Evaluator, Undefined
from eqcheck.numeric.evaluation.evaluator import infinite_sign
from eqcheck.numeric.evaluation.relations import holds
from eqcheck.numeric.point import Point
from eqcheck.numeric.precision import ball_precision
from eqcheck.symbolic.errors import BadDeclaration, Unsupported
from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.problem import Assumption, Givens
from eqcheck.symbolic.tree import build, nodes
from eqcheck.symbolic.tree.evident import is_positive
from eqcheck.symbolic.tree.nodes import DISCRETE, ONE, ZERO, Expr, Kind, Range, Relation, Symbol
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import free_names, has_complex_parts

_MOST_BOUNDS = 2000
_POSITIVE = (Kind.POSITIVE, Kind.SPD, Kind.CORRELATION, Kind.SIMPLEX, Kind.DIMENSION)
_NONNEGATIVE = (Kind.NONNEGATIVE, Kind.NATURAL, Kind.PSD)


@dataclass(frozen=True)
class _Bound:
    """The sum of coefficient times term is positive, or nonnegative. The constant is the coefficient of 1."""

    terms: dict[Expr, Fraction]
    strict: bool
    causes: tuple[Relation, ...]
    """The declared relations from which it follows."""


def refuse_contradictions(givens: Givens) -> None:
    """Raises `BadDeclaration` if the declarations provably have no solution."""
    if causes := _contradiction(givens):
        from eqcheck.symbolic.latex.printer import latex

        listed = " and ".join(f"`{latex(cause)}`" for cause in dict.fromkeys(causes))
        raise BadDeclaration(f"the declarations contradict each other: no declared value meets {listed}")


@lru_cache(maxsize=32)
def _contradiction(givens: Givens) -> tuple[Relation, ...]:
    """Declared relations that cannot all hold, or none if no contradiction is found.

    Assumptions with the same indices are tried together with those that have none. `a != b` is refuted if both `a < b`
    and `a > b` are.
    """
    stated = [*givens.assumptions, *_ranges(givens)]
    # Complex numbers have no order to reason with.
    stated = [given for given in stated if not has_complex_parts(given.relation)]
    for assumption in stated:
        if not free_names(assumption.relation) and _is_false(assumption.relation):
            return (assumption.relation,)
    for family in dict.fromkeys(given.family for given in stated):
        relations = [given.relation for given in stated if given.family in ((), family)]
        bounds = [bound for relation in relations for bound in _bounds(relation)]
        if causes := _eliminate(bounds):
            return causes
        for unequal in (relation for relation in relations if relation.operator == "!=" and is_scalar(relation.left)):
            below, above = (_bounds(Relation(way, unequal.left, unequal.right)) for way in ("<", ">"))
            if _eliminate([*bounds, *below]) and _eliminate([*bounds, *above]):
                return (unequal,)
    return ()


def _is_false(relation: Relation) -> bool:
    try:
        with ball_precision(256):
            return not holds(relation, Evaluator(NUMBERS, Point({})).value(relation.left - relation.right))
    except (Undefined, Unsupported):
        return False


def _ranges(givens: Givens) -> Iterator[Assumption]:
    """The finite ends of the scalars' ranges, as inequalities."""
    for variable in givens.variables:
        if isinstance(variable.within, Range) and is_scalar(variable.symbol):
            closed, within = variable.symbol.kind in DISCRETE, variable.within
            for lower, upper in ((within.lower, variable.symbol), (variable.symbol, within.upper)):
                if not infinite_sign(lower) and not infinite_sign(upper):
                    yield Assumption(Relation("<=" if closed else "<", lower, upper), variable.family)


def _linear_form(expr: Expr, scale: Fraction, terms: dict[Expr, Fraction]) -> dict[Expr, Fraction]:
    """Adds `scale` times `expr` to `terms`, the coefficient of each term that is no sum or multiple, and returns it."""
    if isinstance(expr, nodes.Mul | nodes.Pow):
        parts = expr.factors if isinstance(expr, nodes.Mul) else (expr,)
        expr = build.mul(*(build.power(x.base, x.exponent) if isinstance(x, nodes.Pow) else x for x in parts))
    match expr:
        case nodes.Add(parts):
            for part in parts:
                _linear_form(part, scale, terms)
        case nodes.Mul((nodes.Number(factor), *others)):
            _linear_form(build.mul(*others), scale * factor, terms)
        case nodes.Number(value):
            terms[ONE] = terms.get(ONE, 0) + scale * value
        case _ if not build.is_zero(expr):
            terms[expr] = terms.get(expr, 0) + scale
    return terms


def _bounds(relation: Relation) -> list[_Bound]:
    """The relation as bounds of the form `sum > 0` or `sum >= 0`: two for an equation, and none for `!=`."""
    signs = {"=": (1, -1), "!=": (), "<": (-1,), "<=": (-1,)}.get(relation.operator, (1,))
    strict = relation.operator in ("<", ">")
    return [
        _rounded(_Bound(_linear_form(relation.left - relation.right, Fraction(sign), {}), strict, (relation,)))
        for sign in signs
    ]


def _rounded(bound: _Bound) -> _Bound:
    """The bound tightened, if all its terms are whole numbers: 2n > 3 means n >= 2."""
    terms = {term: factor for term, factor in bound.terms.items() if term != ONE and factor}
    if not terms or not all(isinstance(term, Symbol) and term.kind in DISCRETE and is_scalar(term) for term in terms):
        return bound
    unit = Fraction(
        math.gcd(*(x.numerator for x in terms.values())), math.lcm(*(x.denominator for x in terms.values()))
    )
    constant = bound.terms.get(ONE, Fraction(0)) / unit
    whole = math.ceil(constant) - 1 if bound.strict else math.floor(constant)
    return _Bound(
        {**{term: factor / unit for term, factor in terms.items()}, ONE: Fraction(whole)}, False, bound.causes
    )


def _least_sign(term: Expr) -> int:
    """1 if it is surely positive, 0 if it is surely nonnegative, and otherwise -1."""
    if isinstance(term, Symbol):
        return 1 if term.kind in _POSITIVE else 0 if term.kind in _NONNEGATIVE else -1
    return 1 if is_positive(term) else 0 if is_positive(term, strictly=False) else -1


def _evident_bounds(term: Expr) -> list[_Bound]:
    """What holds of the term by its form alone: its sign, or that it lies between -1 and 1 as a sine does."""
    if isinstance(term, nodes.Call) and FUNCTIONS[term.name].within_one:
        return [_Bound({term: Fraction(sign), ONE: Fraction(1)}, False, ()) for sign in (1, -1)]
    sign = _least_sign(term)
    return [_rounded(_Bound(_linear_form(term - ZERO, Fraction(1), {}), sign > 0, ()))] if sign >= 0 else []


def _eliminate(stated: Sequence[_Bound]) -> tuple[Relation, ...]:
    """The causes of a contradiction among the bounds, or none if there is none or the bounds grow too many.

    Each term in turn is eliminated, by combining every bound in which it has a positive coefficient with every one in
    which it has a negative one. Only constants are left in the end, and a false bound among them is the contradiction.
    """
    unknowns = list(dict.fromkeys(term for bound in stated for term in bound.terms if term != ONE))
    bounds = [*stated, *(bound for term in unknowns for bound in _evident_bounds(term))]
    for term in unknowns:
        rising = [bound for bound in bounds if bound.terms.get(term, 0) > 0]
        falling = [bound for bound in bounds if bound.terms.get(term, 0) < 0]
        if len(rising) * len(falling) > _MOST_BOUNDS:
            return ()
        bounds = [bound for bound in bounds if not bound.terms.get(term)]
        bounds += [_combined(first, second, term) for first in rising for second in falling]
    for bound in bounds:
        # A bound says that its sum is at least 0, or above 0 if it is strict.
        constant = bound.terms.get(ONE, 0)
        if constant < 0 or (constant == 0 and bound.strict):
            return bound.causes
    return ()


def _combined(first: _Bound, second: _Bound, term: Expr) -> _Bound:
    """The positive combination of two bounds in which `term` cancels."""
    ratio = -first.terms[term] / second.terms[term]
    terms = {key: first.terms.get(key, 0) + ratio * second.terms.get(key, 0) for key in first.terms | second.terms}
    return _Bound(terms, first.strict or second.strict, tuple(dict.fromkeys(first.causes + second.causes)))
