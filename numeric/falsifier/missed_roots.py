"""Solutions of a declared equation that no point can have, since they have no formula.

The only point drawn for sin x = x / 2 is x = 0, but that does not make x = 0 true. A change of sign shows the other
solutions, and a ball around each shows whether the claim can hold there.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

from flint import arb

from eqcheck.numeric.admissible import differences, meets_assumption, meets_declaration
from eqcheck.numeric.evaluation import NUMBERS, Evaluator, Undefined
from eqcheck.numeric.evaluation.relations import surely_nonzero
from eqcheck.numeric.falsifier.comparison import Comparison
from eqcheck.numeric.falsifier.isolate import degree
from eqcheck.numeric.falsifier.points import DRAWING_BITS
from eqcheck.numeric.falsifier.state import SearchState
from eqcheck.numeric.point import Point
from eqcheck.numeric.precision import ball_precision
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.problem import Givens
from eqcheck.symbolic.tree.nodes import Expr, Kind
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import free_symbols, has_complex_parts

_MAGNITUDES = [Fraction(k, 1009) for k in (10, 50, *range(200, 8000, 200), 10_000, 15_000, 25_000, 50_000, 100_000)]
_GRID = sorted(sign * magnitude for magnitude in _MAGNITUDES for sign in (1, -1))
"""From about 0.01 to 100 on each side of 0, and densest below 8."""
_HALVINGS = 40
_SMALL = 1e-6
"""An equation's sides are this close all over a ball around a solution, and not around a pole or a jump."""
_MOST_UNKNOWNS, _MOST_ROOTS = 2, 8

Interval = tuple[Fraction, Fraction]


def at_missed_roots(state: SearchState) -> None:
    """Records a solution at which the claim fails, with one scalar moved from a point where it held.

    That is no witness, since a witness has exact values.
    """
    features, evidence = state.features, state.evidence
    if not evidence.held or state.needs_quadrature or features.remainders or state.claim.operator == "propto":
        return
    for name, residual in list(_curved_equations(state.claim.givens))[:_MOST_UNKNOWNS]:
        point = evidence.points[0]
        with ball_precision(DRAWING_BITS):
            for root in _sign_changes(residual, name, point, state.comparison):
                if _fails_all_over(state.comparison, point, name, root):
                    evidence.missed_root = name, float(root[0])
                    return


def _curved_equations(givens: Givens) -> Iterator[tuple[str, Expr]]:
    """Each real scalar in which a real scalar equation is more than quadratic, with its left side minus its right."""
    for assumption in givens.assumptions:
        relation = assumption.relation
        if relation.operator != "=" or assumption.family or not is_scalar(relation.left) or has_complex_parts(relation):
            continue
        residual = relation.left - relation.right
        for symbol in free_symbols(residual):
            is_real = symbol.kind in (Kind.REAL, Kind.POSITIVE, Kind.NONNEGATIVE)
            if is_real and is_scalar(symbol) and not symbol.indices and degree(residual, symbol.name) > 2:
                yield symbol.name, residual


def _sign_changes(residual: Expr, name: str, point: Point, comparison: Comparison) -> Iterator[Interval]:
    """Narrow intervals of `name` over which the residual changes its sign, those nearest to 0 first."""

    def sign(place: Fraction) -> int | None:
        with suppress(Undefined, Unsupported):
            return NUMBERS.sign(Evaluator(NUMBERS, point.updated({name: place}), comparison.deadline).value(residual))
        return None

    signs = {place: sign(place) for place in _GRID}
    brackets = [(low, high) for low, high in pairwise(_GRID) if {signs[low], signs[high]} == {1, -1}]
    for bracket in sorted(brackets, key=lambda ends: abs(ends[0]))[:_MOST_ROOTS]:
        yield _bisected(sign, *bracket)


def _bisected(sign: Callable[[Fraction], int | None], low: Fraction, high: Fraction) -> Interval:
    at_low = sign(low)
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        low, high = (middle, high) if sign(middle) == at_low else (low, middle)
    return low, high


def _fails_all_over(comparison: Comparison, point: Point, name: str, root: Interval) -> bool:
    """Whether the claim surely fails for `name` in the interval, while the declarations hold as far as balls show."""
    givens = comparison.features.claim.givens
    ends = [Evaluator(NUMBERS, point.updated({name: end}), comparison.deadline) for end in root]
    if not all(meets_declaration(scope, variable) for scope in ends for variable in givens.variables):
        return False
    scope = ends[0].bind({name: arb(ends[0].lift(root[0])).union(arb(ends[0].lift(root[1])))})
    with suppress(Undefined, Unsupported):
        for assumption in givens.assumptions:
            if assumption.relation.operator == "=":
                gaps = [gap for difference in differences(scope, assumption) for gap in NUMBERS.flat(difference)]
                is_met = not any(map(surely_nonzero, gaps)) and all(arb(abs(gap)) < _SMALL for gap in gaps)
            else:
                is_met = meets_assumption(scope, assumption)
            if not is_met:
                return False
        return not replace(comparison, loose={**comparison.loose, name: root}).at((ends[0].point,)).holds
    return False
