"""Assumed equations that hold on a whole region, such as sin^2 x + cos^2 x = 1.

Balls can show that two values differ, but not that they are equal. So the only points known to meet such an equation
are the few where its sides are exact, and a claim that holds at those has not been tested.
"""

from __future__ import annotations

from dataclasses import replace
from itertools import islice

from eqcheck.numeric.admissible import differences, meets_assumption
from eqcheck.numeric.evaluation import NUMBERS, Evaluator, Undefined
from eqcheck.numeric.evaluation.relations import surely_nonzero
from eqcheck.numeric.falsifier.points import DRAWING_BITS, attempt, samplers
from eqcheck.numeric.precision import ball_precision
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.problem import Assumption, Givens
from eqcheck.symbolic.tree.evident import is_whole
from eqcheck.symbolic.tree.nodes import Call, Pow
from eqcheck.symbolic.tree.walk import subtrees

_POINTS = 6


def unverifiable_equation(givens: Givens, deadline: Deadline) -> Assumption | None:
    """An assumed equation whose sides agree to every digit at a point that was drawn without regard to it."""
    for equation in filter(_is_inexact_equation, givens.assumptions):
        others = without(equation, givens)
        for sampler in islice(samplers(others, largest=3), _POINTS):
            point = attempt(others, sampler, deadline, persist=False)
            with ball_precision(DRAWING_BITS):
                if point is not None and _cannot_tell(Evaluator(NUMBERS, point, deadline), equation):
                    return equation
    return None


def without(assumption: Assumption, givens: Givens) -> Givens:
    return replace(givens, assumptions=tuple(each for each in givens.assumptions if each is not assumption))


def _is_inexact_equation(assumption: Assumption) -> bool:
    return assumption.relation.operator == "=" and any(
        isinstance(node, Call) or (isinstance(node, Pow) and not is_whole(node.exponent))
        for node in subtrees(assumption.relation)
    )


def _cannot_tell(scope: Evaluator, equation: Assumption) -> bool:
    try:
        return not any(map(surely_nonzero, differences(scope, equation))) and not meets_assumption(scope, equation)
    except (Undefined, Unsupported):
        return False
