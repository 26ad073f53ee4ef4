"""Whether a claim's sides, evaluated as they are written, have the values of their closed forms."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import islice

from flint import acb

from eqcheck.judgement.special_values import constant_parts
from eqcheck.numeric.admissible import meets_assumption
from eqcheck.numeric.evaluation import NUMBERS, Evaluator, Uncertain, Undefined
from eqcheck.numeric.evaluation.evaluator import infinite_sign, is_endless
from eqcheck.numeric.evaluation.relations import surely_nonzero
from eqcheck.numeric.falsifier.analysis import AnalyticNumbers
from eqcheck.numeric.falsifier.expectations import without_expectations
from eqcheck.numeric.falsifier.points import attempt, samplers
from eqcheck.numeric.point import Point
from eqcheck.numeric.precision import ball_precision
from eqcheck.numeric.witness import point_text
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.distributions import needed_for_density
from eqcheck.symbolic.errors import OutOfTime, Unsupported
from eqcheck.symbolic.integration.setting import Setting
from eqcheck.symbolic.problem import ANY_LAW, Assumption, Claim
from eqcheck.symbolic.tree.analytic import binders_in
from eqcheck.symbolic.tree.nodes import ONE, At, Cases, Derivative, Expr, Fold, Integral, Limit, Number, Optimum
from eqcheck.symbolic.tree.walk import rewrite, subtrees

POINTS_TO_TRY = 3
_ATTEMPTS = 6
QUADRATURE_SECONDS = 0.5
_BITS, _BITS_NEAR_A_LIMIT = 192, 4096
_FAR = (10**24, 10**48, 10**96)
"""A limit's variable is set to each of these, or to its point plus their reciprocals."""
_SETTLED = 1.1
"""Over those, even 1 / log log t falls by a quarter. A distance that changes by less than this factor has settled."""


def some_points(claim: Claim, deadline: Deadline, largest: int | None = None, persist: bool = True) -> Iterator[Point]:
    """A few admissible values of the parameters.

    The search is short, and without `persist` shorter, since an equation among the givens may have no solution.
    """
    givens = Setting(claim.givens, deadline).without(*(v.symbol.name for v in claim.givens.variables if v.law)).givens
    tries = (attempt(givens, each, deadline, persist) for each in islice(samplers(givens, 0, largest), _ATTEMPTS))
    return islice(filter(None, tries), POINTS_TO_TRY)


def inner_points(claim: Claim, deadline: Deadline, largest: int | None = None, persist: bool = True) -> Iterator[Point]:
    """Those of `some_points` at which the constant parts of the claim have values (see `has_value`)."""
    return (point for point in some_points(claim, deadline, largest, persist) if has_value(claim, point, deadline))


def has_value(claim: Claim, point: Point, deadline: Deadline) -> bool:
    """False if one of the claim's `constant_parts` is surely undefined at the point, such as a `1 / a` at a = 0."""
    with ball_precision(_BITS):
        scope = Evaluator(NUMBERS, point, deadline)
        for part in constant_parts(claim.left - claim.right):
            try:
                scope.value(part)
            except (Uncertain, Unsupported):
                continue
            except Undefined:
                return False
    return True


def disagreement(claim: Claim, reduced: Claim, witness: Point | None, deadline: Deadline) -> str | None:
    """Why the closed forms cannot be trusted at the witness, or without one at an inner point; or None.

    `reduced` is the claim with its closed forms put in. Only what is cheap is tried: limits, finite sums, and integrals
    over one scalar, but no optimum. The first point at which the written sides have values decides.
    """
    if binders_in(reduced.left, reduced.right) and reduced.left == claim.left and reduced.right == claim.right:
        return None  # No closed form was found.
    reason, deadline = None, deadline.share(0.3, QUADRATURE_SECONDS)
    with suppress(OutOfTime, Unsupported):
        narrow = replace(claim, givens=reduced.givens)
        written, closed = without_expectations(narrow), without_expectations(reduced)
        if any(isinstance(node, Optimum) for node in subtrees(claim.left, claim.right)):
            return None
        for point in [witness] if witness else inner_points(written, deadline, largest=1):
            where = f" at {values}" if (values := point_text(point, written.givens)) else ""
            try:
                if not _has_densities(claim, point) or _agrees(written, closed, point, deadline):
                    return None
                return f"a closed form and the value of what it stands for disagree{where}, which is a bug in eqcheck"
            except Uncertain:
                return None
            except Undefined as error:
                # An integral may have a derivative although the integral of the derivative diverges, and an
                # indicator that is 0 spares the other factors.
                if any(isinstance(node, Derivative | Cases) for node in subtrees(claim.left, claim.right)):
                    return None
                reason = f"as it is written, a side has no value{where}: {error}"
    return reason


def _has_densities(claim: Claim, point: Point) -> bool:
    """Whether no stated law is degenerate at the point, as a normal law with variance 0 is."""
    laws = [each for each in claim.givens.variables if each.law is not None and each.law != ANY_LAW]
    needs = (Assumption(need, each.family) for each in laws if each.law for need in needed_for_density(each.law))
    with ball_precision(_BITS):
        return all(meets_assumption(Evaluator(NUMBERS, point), need) for need in needs)


def _agrees(written: Claim, closed: Claim, point: Point, deadline: Deadline) -> bool:
    """Whether each written side has the value of its closed form at the point. One in several variables is skipped.

    Raises `Undefined` if a written side has no value, and `Unsupported` if finding it is not cheap.
    """
    for side, formula in ((written.left, closed.left), (written.right, closed.right)):
        if side == formula:
            continue
        with ball_precision(_BITS):
            scope = Evaluator(AnalyticNumbers(), point, deadline)
            if _largest_dimension(side, scope) > 1 or binders_in(formula):
                continue
            try:
                value = scope.value(formula)
            except Undefined:
                continue
            has_limit = any(isinstance(node, Limit) for node in subtrees(side))
            if not has_limit and surely_nonzero(scope.value(side) - value):
                return False
        if has_limit and not _approaches(side, formula, point, deadline):
            return False
    return True


def _largest_dimension(side: Expr, scope: Evaluator) -> int:
    """The most coordinates that quadrature would need: those of one integral, plus one for each integral inside it."""

    def count(node: Integral | Fold) -> int:
        rows, columns = scope.size(node.variable.shape)
        return rows * columns + len(_integrals(node.body))

    return max(map(count, _integrals(side)), default=0)


def _integrals(expr: Expr) -> list[Integral | Fold]:
    """The integrals and the infinite sums and products in the expression."""
    nodes = (node for node in subtrees(expr) if isinstance(node, Integral | Fold))
    return [node for node in nodes if isinstance(node, Integral) or is_endless(node.within)]


def _approaches(side: Expr, formula: Expr, point: Point, deadline: Deadline) -> bool:
    """False if the side, evaluated ever closer to its limits' points, settles at a distance from the formula.

    True wherever this cannot tell, as for nested limits or a side with an integral.
    """
    limits = [node for node in subtrees(side) if isinstance(node, Limit)]
    if _integrals(side) or any(isinstance(node, Limit) for limit in limits for node in subtrees(limit.body)):
        return True

    def distance(far: Fraction) -> acb:
        def near(node: Expr) -> Expr:
            if not isinstance(node, Limit):
                return node
            sign = infinite_sign(node.point)
            place = Number(sign * far) if sign else node.point + (node.side or 1) * ONE / Number(far)
            return At(node.body, node.variable, place)

        gaps = NUMBERS.flat(Evaluator(NUMBERS, point, deadline).value(rewrite(side, near) - formula))
        return sum((abs(acb(gap)) for gap in gaps), acb(0)).real

    with ball_precision(_BITS_NEAR_A_LIMIT), suppress(Undefined):
        distances = [distance(Fraction(far)) for far in _FAR]
        has_settled = all(first < _SETTLED * second for first in distances for second in distances)
        # A distance below 1 / `_FAR[0]` counts as none.
        return not (has_settled and distances[-1] * _FAR[0] > 1)
    return True
