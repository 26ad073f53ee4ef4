"""Quadrature as the independent check on a closed form."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from eqcheck.numeric.admissible import meets_assumption
from eqcheck.numeric.evaluation import NUMBERS, Evaluator, Uncertain, Undefined, value_at
from eqcheck.numeric.evaluation.evaluator import is_endless
from eqcheck.numeric.falsifier import Refutation, draw_points, falsify
from eqcheck.numeric.point import Point
from eqcheck.numeric.precision import ball_precision
from eqcheck.numeric.quadrature import Integral
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import BadDeclaration, Divergent, NotConverged, OutOfTime, Unsupported
from eqcheck.symbolic.integration import Condition, Solution
from eqcheck.symbolic.integration.domain import needs_of
from eqcheck.symbolic.problem import Assumption, Claim, Givens, Kernel
from eqcheck.symbolic.tree.build import sub
from eqcheck.symbolic.tree.evident import is_positive
from eqcheck.symbolic.tree.nodes import ZERO, Expr, Range, Relation
from eqcheck.symbolic.tree.walk import depends_on

DIGITS = 12
POINTS_TO_CONFIRM = 3
_MOST_POINTS = 8
_BITS = 256
NO_VALUE = (NotConverged, OutOfTime, Undefined, Unsupported)


def with_conditions(givens: Givens, solution: Solution) -> Givens:
    added = (condition.assumption for condition in solution.conditions)
    return givens.assuming(*added)


def meets(condition: Condition, point: Point) -> bool:
    with ball_precision(_BITS):
        return meets_assumption(Evaluator(NUMBERS, point), condition.assumption)


def small_points(givens: Givens, deadline: Deadline, most: int, largest: int = 2) -> Iterator[Point]:
    """Different admissible points, at sizes that quadrature can reach."""
    seen: list[Point] = []
    for point in itertools.islice(draw_points(givens, deadline=deadline, largest=largest), most):
        if point not in seen:
            seen.append(point)
            yield point


def without_reversed_intervals(kernel: Kernel) -> Kernel:
    """The kernel with `lower <= upper` added to its region, for each interval whose order is not evident.

    A declared interval is empty where its ends are the wrong way round, unlike the limits of an integral sign.
    """
    ordered = [
        Assumption(Relation("<=", over.within.lower, over.within.upper), over.family)
        for over in kernel.over
        if isinstance(over.within, Range)
        and not is_endless(over.within)
        and not is_positive(sub(over.within.upper, over.within.lower))
    ]
    return replace(kernel, region=(*kernel.region, *ordered))


def integral_at(kernel: Kernel, point: Point, deadline: Deadline, digits: int = DIGITS) -> Integral | None:
    """The kernel's integral by quadrature at these parameters, or None where that gives no value.

    Raises `Divergent`.
    """
    from eqcheck.numeric.quadrature import integrate

    try:
        return integrate(without_reversed_intervals(kernel), point, digits, deadline)
    except NO_VALUE:
        return None


def is_near(integral: Integral, value: Any) -> bool:
    # The error is an estimate, so a difference must exceed it by far before it counts.
    return bool(abs(integral.value - value) <= 1000 * integral.error + abs(value) * 10.0 ** (3 - DIGITS))


def agrees_at(kernel: Kernel, value: Expr, point: Point, deadline: Deadline) -> bool | None:
    """Whether quadrature gives the formula's value at the point.

    None if the formula has none, or quadrature cannot tell.
    """
    from eqcheck.numeric.quadrature import integrate

    try:
        expected = value_at(value, point, DIGITS + 3, deadline)
    except NO_VALUE:
        return None
    try:
        return is_near(integrate(without_reversed_intervals(kernel), point, DIGITS, deadline), expected)
    except (NotConverged, OutOfTime, Uncertain, Unsupported):
        return None
    except (Divergent, Undefined):
        return False


def jointly(kernel: Kernel, givens: Givens) -> Givens:
    """The givens with the kernel's variables and its region."""
    return Givens((*givens.variables, *kernel.over), (*givens.assumptions, *kernel.region))


def _has_holes(kernel: Kernel, solution: Solution, deadline: Deadline) -> bool:
    """Whether a root or a logarithm has no value somewhere in the range. Quadrature too may have cancelled it."""
    joint = jointly(kernel, with_conditions(kernel.givens, solution))
    for need in needs_of(kernel.body):
        if need.relation.operator != "!=" and depends_on(need.part, *(variable.symbol for variable in kernel.over)):
            givens = Givens((*joint.variables, *need.indices), (*joint.assumptions, *map(Assumption, need.context)))
            with suppress(BadDeclaration):
                if isinstance(falsify(Claim(">=", need.relation.left, ZERO, givens), deadline), Refutation):
                    return True
    return False


def confirms(kernel: Kernel, solution: Solution, deadline: Deadline) -> bool:
    """Whether quadrature agrees at several points that meet the conditions, and disagrees at none."""
    if _has_holes(kernel, solution, deadline.share(0.2)):
        return False
    tried = agreed = 0
    for point in small_points(with_conditions(kernel.givens, solution), deadline, _MOST_POINTS):
        outcome = agrees_at(kernel, solution.value, point, deadline.share(0.3))
        if outcome is False:
            return False
        tried += 1
        if outcome:
            agreed += 1
    return agreed >= min(max(tried, 1), POINTS_TO_CONFIRM)
