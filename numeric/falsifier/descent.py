"""A walk from a point where an inequality holds towards one where it does not."""

from __future__ import annotations

import contextlib
from fractions import Fraction
from random import Random

from flint import acb

from eqcheck.numeric.evaluation import Undefined
from eqcheck.numeric.falsifier.comparison import Comparison, PointResult
from eqcheck.numeric.falsifier.trials import Failure, is_admissible
from eqcheck.numeric.falsifier.unknowns import Unknown, whole_variable
from eqcheck.numeric.point import Point
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.tree.kinds import TRAITS
from eqcheck.symbolic.tree.nodes import DISCRETE, Kind

_WORK_FOR_A_WALK = 0.05
"""In the seconds of `Deadline`. A claim that is slow to evaluate gets fewer steps."""


def margin(result: PointResult) -> float:
    """How far an inequality between scalars is from failing: relative to its sides, unless one of them is zero."""
    left, right = (acb(side) for side in result.sides[0])
    gap = abs(left - right)
    ratio = gap / (abs(left) + abs(right) + (1 if left == 0 or right == 0 else 0))
    return float(ratio.mid()) if ratio.is_finite() else 0.0


def descend(comparison: Comparison, point: Point, gap: float, rng: Random, steps: int) -> Failure | Point:
    """A random local search on the `margin`, which is `gap` at the start. Returns a failure, or else where it ended.

    It moves one entry at a time, and keeps each admissible move that narrows the margin.
    """
    features = comparison.features
    movable = [
        variable
        for variable in features.claim.givens.variables
        if variable.symbol.kind not in (Kind.PATTERNS, Kind.PATTERN, *DISCRETE)
        and not TRAITS[variable.symbol.kind].orthonormal
    ]
    deadline = comparison.deadline
    stop_at = deadline.spent + _WORK_FOR_A_WALK
    for _ in range(steps if movable else 0):
        if deadline.spent > stop_at:
            break
        unknown = whole_variable(rng.choice(movable), point)
        with contextlib.suppress(Undefined, Unsupported):
            moved = _stepped(unknown, point, rng)
            if moved is not None and is_admissible(comparison, moved, frozenset([unknown.symbol.name])):
                result = comparison.at((moved,))
                if not result.holds:
                    return Failure((moved,), result)
                if margin(result) < gap:
                    point, gap = moved, margin(result)
    return point


def _stepped(unknown: Unknown, point: Point, rng: Random) -> Point | None:
    """The point after one random step of the unknown, along a direction that keeps its kind, if it has any."""
    entries, directions = unknown.read(point), unknown.directions(point)
    if not directions:
        return None
    direction = rng.choice(directions)
    size = abs(entries[min(direction)])
    # A power of two near the entry's size keeps the fractions short.
    exponent = size.numerator.bit_length() - size.denominator.bit_length() if size and rng.random() < 0.6 else 0
    step = rng.choice((-1, 1)) * rng.randint(1, 16) * Fraction(2) ** (exponent - rng.choice((3, 6, 9)))
    return unknown.write(point, [x + step * direction[k] if k in direction else x for k, x in enumerate(entries)])
