"""The search for a point at which a claim fails.

Random points come first, and refute nearly every false claim at the first try. What survives them may still fail at
large sizes, in far digits or on a thin set, so each later stage aims at one such place.
"""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from eqcheck.numeric.evaluation import Evaluator, Undefined
from eqcheck.numeric.evaluation.absorption import AbsorptionDetector
from eqcheck.numeric.evaluation.numbers import nearby_fraction
from eqcheck.numeric.falsifier.comparison import Comparison
from eqcheck.numeric.falsifier.corners import boundaries, cuts, degeneracies, far_values, special_choices
from eqcheck.numeric.falsifier.evidence import entries_in, sizes_in
from eqcheck.numeric.falsifier.inequalities import at_growing_sizes, at_tight_points
from eqcheck.numeric.falsifier.missed_roots import at_missed_roots
from eqcheck.numeric.falsifier.outcome import Inconclusive, Survival
from eqcheck.numeric.falsifier.points import DRAWING_BITS, MOST_FAILURES, dimensions
from eqcheck.numeric.falsifier.sequences import PERIOD
from eqcheck.numeric.falsifier.special_values import LONG_ORBITS
from eqcheck.numeric.falsifier.state import SearchState, first_failure
from eqcheck.numeric.falsifier.styles import Style
from eqcheck.numeric.falsifier.trials import Failure
from eqcheck.numeric.precision import ball_precision
from eqcheck.symbolic.errors import OutOfTime, Unsupported
from eqcheck.symbolic.problem import Assumption
from eqcheck.symbolic.tree.nodes import Call, Kind, Number, Pow, Relation, as_expr
from eqcheck.symbolic.tree.shapes import is_scalar

MOST_POINTS = 20
FEWEST_POINTS = 8
"""For a long claim, or one that needs quadrature."""
QUICK_POINTS = 3
LARGE_SIZE = 5
_MOST_ENTRIES_IN_ALL = 30_000
_MOST_STEERINGS = 36
_FEWEST_SWITCHES = 6
_MOST_LANDMARKS = 18
_MOST_FAILED_STEERINGS = 6
_MOST_FAILED_DRAWS = 14
_MOST_SPECIAL = 48
_ORBIT_SIZE = 7
_PRIME_PERIODS = (11, 13, 17, 19, 23)
_SMALL_RANK_TRIES = 60
_SHARP_BITS, _SHARPEST_BITS = 1024, 4096
_WORK_FOR_A_FIRST_POINT = 0.25
"""In the seconds of `Deadline`. Without a point at which both sides have a value by then, the search gives up."""


def search(comparison: Comparison, quick: bool) -> Failure | Survival | Inconclusive:
    """With `quick`, only a few random points are tried."""
    state = SearchState(comparison, quick)
    later_stages = (
        _at_large_sizes,
        _with_more_digits,
        _at_branches,
        _at_singular_matrices,
        _at_landmarks,
        at_tight_points,
        _at_edges,
        _at_special_values,
        _at_long_orbits,
        _at_a_prime_period,
        at_growing_sizes,
        at_missed_roots,
    )
    try:
        failure = _at_random_points(state)
        if not (failure or quick or state.is_hopeless):
            failure = first_failure(stage(state) for stage in later_stages)
    except OutOfTime:
        failure, state.evidence.cut_short = None, True
    return failure or state.evidence.outcome(comparison.features, quick)


def _at_random_points(state: SearchState) -> Failure | None:
    """Tries the stream of samplers until the claim fails, has held often enough, or points are too hard to get.

    After a point where a side is undefined, a second one is steered into the domain of the claim's functions. Every
    trial is recorded in `state.evidence`, which tells the caller whether None means that the claim has held.
    """
    evidence, features, deadline = state.evidence, state.features, state.comparison.deadline
    wanted, most_turns = _effort(state)
    give_up_at = deadline.spent + _WORK_FOR_A_FIRST_POINT
    good_turns = failed_steerings = 0
    for turn, sampler in enumerate(islice(state.samplers, most_turns), start=1):
        if evidence.failed_draws and not evidence.drawn:
            # Failing is slow at large sizes, and a later stage comes back to them.
            sampler = replace(sampler, sizes={name: min(size, 3) for name, size in sampler.sizes.items()})
        held_before, obstacles_before = len(evidence.held), evidence.obstacles.total()
        failure = state.try_point(sampler)
        was_undefined = (
            not failure and len(evidence.held) == held_before and evidence.obstacles.total() > obstacles_before
        )
        if was_undefined and not state.needs_quadrature and failed_steerings < _MOST_FAILED_STEERINGS:
            domain = (*features.spans, *features.domain[:_MOST_STEERINGS])
            failure = state.try_point(sampler, domain) if domain else None
            failed_steerings = failed_steerings + 1 if len(evidence.held) == held_before else 0
            if not state.quick and not all(is_scalar(condition.relation.left) for condition in domain):
                # Steering makes a matrix symmetric, which is too special to count.
                held_before = len(evidence.held)
        if len(evidence.held) > held_before:
            good_turns += 1
        # Large points cost more, so fewer of them are enough.
        is_bulky = good_turns >= QUICK_POINTS and entries_in(evidence.drawn[-1]) * good_turns > _MOST_ENTRIES_IN_ALL
        if failure or good_turns >= wanted or is_bulky or evidence.failed_draws >= _MOST_FAILED_DRAWS:
            return failure
        is_costly = turn >= FEWEST_POINTS and deadline.spent > give_up_at
        if not evidence.held and (is_costly or evidence.unsettled >= MOST_POINTS or state.is_hopeless):
            return None
    return None


def _effort(state: SearchState) -> tuple[int, int]:
    """At how many random points the claim should hold, and how many may be drawn for that."""
    if not state.has_unknowns:
        return 1, 1
    if state.quick or state.needs_quadrature:
        return QUICK_POINTS if state.quick else FEWEST_POINTS, MOST_FAILURES // 4
    return state.affordable(MOST_POINTS, FEWEST_POINTS), MOST_FAILURES


def _at_large_sizes(state: SearchState) -> Failure | None:
    """More tries for each dimension that has not yet been large at a point where the claim held."""
    if not state.evidence.held or state.needs_quadrature:
        return None
    names = dimensions(state.claim.givens)
    for name in names:
        for other_size, style in ((LARGE_SIZE, Style.WHOLE), (LARGE_SIZE + 2, Style.UNIT), (2, Style.POSITIVE)):
            if max(sizes_in(state.evidence.points, name), default=0) < LARGE_SIZE:
                sizes = dict.fromkeys(names, other_size) | {name: LARGE_SIZE}
                if failure := state.try_point(replace(next(state.samplers), style=style, sizes=sizes)):
                    return failure
    return None


def _with_more_digits(state: SearchState) -> Failure | None:
    """One point again with many more digits, which finds a difference such as 1 - tanh(100).

    Where a part is too small to show even then, the point is no evidence, and a few others are tried.
    """
    held, features = state.evidence.held, state.features
    inexact = [points for points, result in held if result.digits is not None]
    if not inexact or state.needs_quadrature or features.remainders:
        return None
    tries = [(points, _SHARP_BITS) for points in inexact[:QUICK_POINTS] if state.has_unknowns]
    is_mostly_exact = 2 * len(inexact) <= len(held)
    for points, bits in (*tries, (inexact[0], _SHARPEST_BITS)):
        detector = AbsorptionDetector(state.comparison.system)
        try:
            result = replace(state.comparison, system=detector).at(points, max(1, bits // features.bits))
        except (Undefined, Unsupported):
            return None
        if not result.holds:
            return Failure(points, result)
        if not detector.absorbed or result.digits is None or is_mostly_exact:
            return None
    state.evidence.absorbed = True
    return None


def _at_branches(state: SearchState) -> Failure | None:
    """Each side of every corner and case distinction, and the corner itself."""
    most = _FEWEST_SWITCHES if state.needs_quadrature else state.affordable(_MOST_STEERINGS, _FEWEST_SWITCHES)
    goals = [[condition] for condition in (*state.features.branch_conditions, *_steps_of_floors(state))][:most]
    failure = state.try_goals(goals)
    if not failure and len(goals) <= _FEWEST_SWITCHES and not state.needs_quadrature:
        # Small values leave room for the others, as on the circle x^2 + y^2 = 3.
        failure = state.try_goals(goals, Style.UNIT)
    return failure


def _steps_of_floors(state: SearchState) -> Iterator[Assumption]:
    """Conditions that put the argument of a floor on the whole numbers around a value that it had."""
    for arg in state.features.floor_arguments if state.evidence.held else ():
        with contextlib.suppress(Undefined, Unsupported), ball_precision(DRAWING_BITS):
            scope = Evaluator(state.comparison.system, state.evidence.points[0], state.comparison.deadline)
            below = math.floor(nearby_fraction(scope.value(arg)))
            yield from (Assumption(Relation("=", arg, as_expr(whole))) for whole in (below, below + 1))


def _at_singular_matrices(state: SearchState) -> Failure | None:
    """For a claim about ranks or pseudo-inverses, which jump where a matrix loses rank."""
    if not any(isinstance(part, Call) and part.name in ("rank", "pinv") for part in state.features.parts):
        return None
    singular = [replace(sampler, style=Style.EDGE) for sampler in islice(state.samplers, MOST_POINTS)]
    # Only small matrices are nilpotent by chance.
    small = replace(singular[0], sizes=dict.fromkeys(singular[0].sizes, 2))
    return first_failure(map(state.try_point, [*singular, *[small] * _SMALL_RANK_TRIES]))


def _at_landmarks(state: SearchState) -> Failure | None:
    """Zero, one and values far out. They add to the evidence, but would be too special as its only part."""
    if not state.evidence.held:
        return None
    most = 2 if state.needs_quadrature else state.affordable(_MOST_LANDMARKS, 2)
    return state.try_goals([condition] for condition in state.features.landmarks[:most])


def _at_edges(state: SearchState) -> Failure | None:
    """The ends of ranges, branch cuts, parameters that make a limit degenerate, and values far out."""
    if not state.evidence.held or state.needs_quadrature:
        return None
    goals = [goal for source in (cuts, boundaries, degeneracies, far_values) for goal in source(state.features)]
    if not goals:
        return None
    sampler = state.small_sampler()
    return first_failure(state.probe(sampler, goal) for goal in goals[: state.affordable(_MOST_STEERINGS, 2)])


def _at_special_values(state: SearchState) -> Failure | None:
    """Zero, the identity, nilpotent matrices and the like. The other variables move to meet the assumptions."""
    if not state.evidence.held or state.needs_quadrature:
        return None
    choices = special_choices(state.features, state.affordable(_MOST_SPECIAL, 0), next(state.samplers).rng)
    if not choices:
        return None
    sampler = state.small_sampler()
    return first_failure(state.probe(replace(sampler, special=choice)) for choice in choices)


def _at_long_orbits(state: SearchState) -> Failure | None:
    """Shifts and cycles of a larger size, for a claim with matrix powers and a rank or a permutation.

    Their powers take as many steps to settle as they have rows, which small sizes hide.
    """
    givens, parts = state.claim.givens, state.features.parts
    has_power = any(isinstance(part, Pow) and not is_scalar(part) for part in parts)
    has_rank = any(isinstance(part, Call) and part.name == "rank" for part in parts)
    counts_steps = has_rank or any(variable.symbol.kind is Kind.PERMUTATION for variable in givens.variables)
    if not (has_power and counts_steps and state.evidence.held) or state.needs_quadrature:
        return None
    sampler = replace(state.small_sampler(), sizes=dict.fromkeys(dimensions(givens), _ORBIT_SIZE))
    matrices = [
        variable.symbol.name for variable in givens.variables if not is_scalar(variable.symbol) and not variable.guessed
    ]
    return first_failure(state.probe(replace(sampler, special=dict.fromkeys(matrices, at))) for at in LONG_ORBITS)


def _at_a_prime_period(state: SearchState) -> Failure | None:
    """Infinite sequences with a period that divides no number of the claim. Every short one hides a shift by 420."""
    if PERIOD.name not in state.claim.givens.by_name or not state.evidence.held or state.needs_quadrature:
        return None
    numbers = [part.value.numerator for part in state.features.parts if isinstance(part, Number) and part.value]
    period = min(_PRIME_PERIODS, key=lambda prime: any(number % prime == 0 for number in numbers))
    sampler = state.small_sampler()
    sampler = replace(sampler, sizes={**sampler.sizes, PERIOD.name: period})
    return first_failure(state.probe(sampler) for _ in range(QUICK_POINTS))
