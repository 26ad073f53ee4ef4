"""A claim at a corner that lies at an irrational point, such as x = sqrt 2 in 1[x^2 < 2].

Balls never show that two irrational numbers are equal, but their formulas may.
"""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction

from flint import acb

from eqcheck.numeric.evaluation import NUMBERS, Evaluator, Undefined
from eqcheck.numeric.evaluation.evaluator import is_complex_valued
from eqcheck.numeric.evaluation.numbers import is_exact, nearby_fraction
from eqcheck.numeric.falsifier.surds import FORMULAS
from eqcheck.numeric.point import Point
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import OutOfTime, Unsupported
from eqcheck.symbolic.problem import Claim, Givens
from eqcheck.symbolic.tree import nodes
from eqcheck.symbolic.tree.nodes import ZERO, Expr, Relation
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import bound_by, free_names, rewrite, subtrees


def vanishes(expr: Expr, point: Point, deadline: Deadline) -> bool:
    """Whether algebra shows that it is 0 at the point. Call it inside `ball_precision`."""
    from eqcheck.symbolic import algebra

    try:
        entries = FORMULAS.flat(Evaluator(FORMULAS, point, deadline).value(expr))
        return all(map(algebra.Algebra(Givens(), deadline.share(0.2), expanding=True).is_zero, entries))
    except (Undefined, Unsupported, OutOfTime, algebra.NeverDefined):
        return False


def with_corners_settled(claim: Claim, point: Point, deadline: Deadline) -> Claim:
    """The claim for this point only, with a value for each sign, floor, logarithm or case that is exactly at its jump.

    A ball around a jump cannot tell which side it is on, so algebra shows that the argument is a whole number.

    A claim with a derivative is left alone, since a constant in the place of a formula would change the slope.
    """
    parts = list(subtrees(claim.left, claim.right))
    if any(isinstance(part, nodes.Derivative) for part in parts):
        return claim
    known = point.values.keys() - {variable.name for part in parts for variable in bound_by(part)}
    scope = Evaluator(NUMBERS, point, deadline)

    def whole_value(expr: Expr) -> Expr | None:
        """The whole number that an inexact scalar provably equals at the point, or None."""
        try:
            if not is_scalar(expr) or not free_names(expr) <= known or is_exact(ball := scope.value(expr)):
                return None
            whole = nodes.Number(Fraction(round(nearby_fraction(NUMBERS.call("re", [ball])))))
        except (Undefined, Unsupported):
            return None
        is_close = acb(ball - scope.value(whole)).contains(0)
        return whole if is_close and vanishes(expr - whole, point, deadline) else None

    def settled(test: Relation) -> Relation:
        return replace(test, left=ZERO, right=ZERO) if whole_value(test.left - test.right) == ZERO else test

    def rule(expr: Expr) -> Expr:
        match expr:
            case nodes.Call("sign" | "floor" as name, (arg,)) if (whole := whole_value(arg)) is not None:
                return nodes.call(name, whole)
            case nodes.Call("log", (arg,)) if is_complex_valued(arg) and (whole := whole_value(arg)) is not None:
                # The term 0 i keeps the argument complex, so that log(-1) has its principal value.
                return nodes.call("log", whole + 0 * nodes.IMAGINARY)
            case nodes.Cases(branches):
                return nodes.Cases(tuple(replace(b, conditions=tuple(map(settled, b.conditions))) for b in branches))
            case _:
                return expr

    return replace(claim, left=rewrite(claim.left, rule), right=rewrite(claim.right, rule))
