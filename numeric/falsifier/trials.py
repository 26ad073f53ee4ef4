"""From a sampler to the points at which a claim is compared, and from a failure there to a witness."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from typing import TypeAlias

from eqcheck.numeric.admissible import meets_assumption, meets_declaration
from eqcheck.numeric.evaluation import NUMBERS, Evaluator, Undefined
from eqcheck.numeric.falsifier.comparison import Comparison, PointResult
from eqcheck.numeric.falsifier.construct import construct, mentions, needs
from eqcheck.numeric.falsifier.points import DRAWING_BITS, attempt
from eqcheck.numeric.falsifier.stand_ins import stand_in
from eqcheck.numeric.falsifier.styles import Style
from eqcheck.numeric.falsifier.values import Sampler
from eqcheck.numeric.point import Point, index_datum
from eqcheck.numeric.precision import ball_precision
from eqcheck.numeric.witness import Witness, describe, told_apart
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.problem import Assumption, Claim

Points: TypeAlias = tuple[Point, ...]
"""One point, or for a proportionality two that differ only in the variables of `over`."""
_MOST_INDEX_VALUES = 50


@dataclass(frozen=True)
class Failure:
    points: Points
    result: PointResult


def draw_trial(comparison: Comparison, sampler: Sampler, steering: Sequence[Assumption] = ()) -> Points | None:
    """An admissible point with stand-ins for the unknown functions, or None. `steering` holds further conditions.

    A proportionality gets a second point, in which only the variables of `over` are drawn again.
    """
    features, deadline = comparison.features, comparison.deadline
    givens = features.claim.givens
    givens = givens.assuming(*steering) if steering else givens
    point = attempt(givens, sampler, deadline, persist=not steering and not sampler.special)
    if point is None:
        return None
    try:
        with ball_precision(DRAWING_BITS):
            scope = Evaluator(NUMBERS, point, deadline)
            point = point.updated(
                {use.name: stand_in(use, scope, sampler, features.has_limit) for use in features.functions}
            )
            if features.claim.operator != "propto":
                return (point,)
            moving = {symbol.name for symbol in features.claim.over}
            kept = {name: datum for name, datum in point.values.items() if name not in moving}
            style = Style.PLAIN if sampler.style is Style.LEVEL else sampler.style
            other = construct(givens, replace(sampler, style=style, sizes={}), deadline, Point(kept), kept)
    except Undefined:
        return None
    return (point, other) if other != point else None


def is_admissible(comparison: Comparison, point: Point, changed: frozenset[str]) -> bool:
    """Whether a point that was admissible still is, after the names in `changed` have been given other values."""
    givens = comparison.features.claim.givens
    touched = [
        variable for variable in givens.variables if variable.symbol.name in changed or needs(variable) & changed
    ]
    with ball_precision(DRAWING_BITS):
        scope = Evaluator(NUMBERS, point, comparison.deadline)
        return all(meets_declaration(scope, variable) for variable in touched) and all(
            meets_assumption(scope, assumption) for assumption in givens.assumptions if mentions(assumption) & changed
        )


def with_each_index(comparison: Comparison, trial: Points, sampler: Sampler) -> Iterator[Points]:
    """The trial, and then the same with every other value of the free indices.

    If those are too many, it takes the first values, the last ones and a random sample. An index that a
    proportionality is `over` keeps its values, and choices that break an assumption are passed over.
    """
    yield trial
    over = {symbol.name for symbol in comparison.features.claim.over}
    indices = {
        variable.symbol.name: variable.within
        for variable in comparison.features.free_indices
        if variable.symbol.name not in over
    }
    if not indices:
        return
    try:
        with ball_precision(DRAWING_BITS):
            scope = Evaluator(NUMBERS, trial[0], comparison.deadline)
            ranges = [scope.members(within) for within in indices.values() if within is not None]
    except (Undefined, Unsupported):
        return
    if prod(map(len, ranges)) <= _MOST_INDEX_VALUES:
        choices = list(product(*ranges))
    else:
        choices = [tuple(members[end] for members in ranges) for end in (0, -1)]
        choices += [tuple(map(sampler.rng.choice, ranges)) for _ in range(_MOST_INDEX_VALUES)]
    for choice in choices:
        moved = tuple(point.updated(dict(zip(indices, map(index_datum, choice), strict=True))) for point in trial)
        if moved != trial and all(is_admissible(comparison, point, frozenset(indices)) for point in moved):
            yield moved


def failure_at(comparison: Comparison, trial: Points | None) -> Failure | None:
    """The failure at these points, or None if the claim holds or is undefined there."""
    try:
        result = None if trial is None else comparison.at(trial)
    except Undefined:
        return None
    return Failure(trial, result) if trial and result and not result.holds else None


def witness_of(claim: Claim, failure: Failure, vanishing: str | None = None) -> Witness:
    """The failure with its values and sides as text. `vanishing`, the variable of an O(...) term, is left out."""
    result, (point, *others) = failure.result, failure.points
    with ball_precision(result.bits):
        texts = [told_apart(*pair) for pair in result.sides]
    left, right = (", then ".join(side) for side in zip(*texts, strict=True))
    values = describe(point, claim.givens)
    for other in others:
        for name, text in describe(other, claim.givens).items():
            values[name] += "" if text == values[name] else f", then {text}"
    if vanishing is not None:
        values.pop(vanishing, None)
        left, right = (f"{side} in its coefficient of {vanishing}^{{{result.power}}}" for side in (left, right))
    return Witness(values, left, right, claim, point, others[0] if others else None)
