"""The stages of the search that are for inequalities, which often fail only where they are tight."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import islice
from random import Random

from eqcheck.numeric.falsifier import trends
from eqcheck.numeric.falsifier.corners import uniform_choices
from eqcheck.numeric.falsifier.descent import descend, margin
from eqcheck.numeric.falsifier.points import dimensions
from eqcheck.numeric.falsifier.state import SearchState, first_failure
from eqcheck.numeric.falsifier.styles import Style
from eqcheck.numeric.falsifier.ties import closest_points
from eqcheck.numeric.falsifier.trials import Failure, draw_trial, is_admissible
from eqcheck.numeric.falsifier.values import Sampler
from eqcheck.numeric.point import Point
from eqcheck.symbolic.problem import Assumption
from eqcheck.symbolic.tree.nodes import DISCRETE, Fold, Operator, Relation
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import subtrees

_DESCENTS, _DESCENT_STEPS = 3, 100
_TRIES_NEAR_ENDS = 8
_LONG_SIZES = (30, 150)
_VIOLATIONS: dict[Operator, tuple[Operator, ...]] = {
    "<": ("=", ">"),
    ">": ("=", "<"),
    "<=": (">",),
    ">=": ("<",),
    "!=": ("=",),
}
"""For each relation, those between the same sides that make it fail."""


def at_tight_points(state: SearchState) -> Failure | None:
    """Solves for a violation or a tie, then tries outlying values, then walks on from the smallest margins."""
    if state.claim.operator not in _VIOLATIONS or state.needs_quadrature:
        return None
    repeats = state.affordable(2, 0)
    return (
        state.try_goals(goal for _ in range(repeats) for goal in _violations(state))
        or first_failure(map(state.try_point, _outlying_samplers(state)))
        or _by_descent(state)
    )


def _violations(state: SearchState) -> Iterator[Sequence[Assumption]]:
    """Sets of conditions under which the claim is false. Between matrices only a tie can be solved for."""
    claim, zero_squares = state.claim, state.features.zero_squares
    if state.features.functions:
        return  # Their stand-ins are drawn only after the point.
    for operator in _VIOLATIONS[claim.operator]:
        if operator == "=" or is_scalar(claim.left):
            yield [Assumption(Relation(operator, claim.left, claim.right))]
    if "=" in _VIOLATIONS[claim.operator] and len(zero_squares) > 1:
        yield zero_squares


def _outlying_samplers(state: SearchState) -> Iterator[Sampler]:
    """Samplers near the ends of ranges, where a wrong constant shows, and for long vectors, in case it should grow."""
    givens = state.claim.givens
    if any(variable.within is not None and variable.symbol.kind not in DISCRETE for variable in givens.variables):
        near_ends = islice(state.samplers, state.affordable(_TRIES_NEAR_ENDS, 0))
        yield from (replace(sampler, style=Style.TINY) for sampler in near_ends)
    if state.evidence.held and state.features.is_linear_in_size:
        for size in _LONG_SIZES:
            for style in (Style.LEVEL, Style.LARGE, Style.POSITIVE):
                yield replace(next(state.samplers), style=style, sizes=dict.fromkeys(dimensions(givens), size))


def _by_descent(state: SearchState) -> Failure | None:
    """From the points with the smallest margins, a local search; where it ends, the exact point of closest approach."""
    steps, rng = state.affordable(_DESCENT_STEPS, 0), next(state.samplers).rng
    if not steps or not is_scalar(state.claim.left):
        return None
    margins = [(margin(result), trial[0]) for trial, result in state.evidence.held if not result.digits]
    near_misses = sorted((pair for pair in margins if pair[0] > 0), key=lambda pair: pair[0])
    for gap, start in near_misses[:_DESCENTS]:
        end = descend(state.comparison, start, gap, rng, steps)
        if isinstance(end, Failure):
            return end
        if failure := first_failure(state.compare((point,)) for point in closest_points(state.comparison, end)):
            return failure
    return None


def at_growing_sizes(state: SearchState) -> Failure | None:
    """For an inequality between scalars: follows its margin over longer sums, and then over larger special values.

    If the margin over a sum was still closing at the last length, that is noted in `state.evidence.closing`.
    """
    claim, features = state.claim, state.features
    is_inequality = claim.operator in _VIOLATIONS and is_scalar(claim.left)
    if not is_inequality or state.needs_quadrature or not state.evidence.held:
        return None
    is_nested = any(isinstance(part, Fold) for fold in features.folds for part in subtrees(fold.body))
    for name in features.ends_of_sums:
        lengths = trends.NESTED_SUM_LENGTHS if is_nested else trends.SUM_LENGTHS
        trend = trends.follow(state.comparison, partial(_with_length, state, name), lengths)
        if isinstance(trend, Failure):
            return trend
        if trend:
            state.evidence.closing = name, trend.length
    # A dimension in `room` is the size of nothing, so raising it makes no vector longer.
    has_sizes = not set(dimensions(claim.givens)) <= set(features.room)
    if claim.givens.assumptions or is_nested or not has_sizes:
        return None
    for special in uniform_choices(features):
        sizes = trends.VECTOR_LENGTHS if features.is_linear_in_size else trends.MATRIX_SIZES
        trend = trends.follow(state.comparison, partial(_with_size, state, special), sizes)
        if isinstance(trend, Failure):
            return trend
    return None


def _with_length(state: SearchState, name: str, length: int) -> Point | None:
    point = state.evidence.points[0].updated({name: Fraction(length)})
    return point if is_admissible(state.comparison, point, frozenset([name])) else None


def _with_size(state: SearchState, special: Mapping[str, int], size: int) -> Point | None:
    sizes = dict.fromkeys(dimensions(state.claim.givens), size)
    trial = draw_trial(state.comparison, Sampler(Random(0), Style.LEVEL, sizes, special=special))
    return trial[0] if trial else None
