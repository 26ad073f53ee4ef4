"""A counterexample made small enough to check on paper: first the sizes, then the entries."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from random import Random

from eqcheck.numeric.evaluation import Undefined
from eqcheck.numeric.falsifier.comparison import Comparison
from eqcheck.numeric.falsifier.construct import needs
from eqcheck.numeric.falsifier.points import dimensions
from eqcheck.numeric.falsifier.styles import Style
from eqcheck.numeric.falsifier.trials import Failure, draw_trial, failure_at, is_admissible, with_each_index
from eqcheck.numeric.falsifier.unknowns import Unknown, whole_variable
from eqcheck.numeric.falsifier.values import Sampler
from eqcheck.numeric.point import Datum, Family, Patterns, StandIn
from eqcheck.symbolic.deadline import USUAL_COST
from eqcheck.symbolic.errors import OutOfTime, Unsupported
from eqcheck.symbolic.tree.nodes import SCALAR, Kind
from eqcheck.symbolic.tree.walk import subtrees

_SIMPLE = tuple(map(Fraction, ("0", "1", "-1", "2", "-2", "3", "1/2", "-1/2")))
_STYLES = (Style.PLAIN, Style.LEVEL, Style.EDGE, Style.PLAIN, Style.PLAIN)
_TRIES, _TRIES_WITH_QUADRATURE = 80, 3
_WORK_ON_SIZES, _WORK_ON_ENTRIES = 0.06, 0.02
"""In the seconds of `Deadline`. Small sizes matter most to a reader, and they bring small entries with them."""
_COST_OF_AN_ENTRY = 4
"""In microseconds: to copy it, and to check it against its declaration."""


def shrunk(comparison: Comparison, failure: Failure) -> Failure:
    """A greedy search for a simpler failure. Every step is checked, so it can stop anywhere with a witness."""
    is_slow = comparison.features.needs_quadrature
    for stage, work in ((_Shrinker.lower_sizes, _WORK_ON_SIZES), (_Shrinker.simplify_entries, _WORK_ON_ENTRIES)):
        deadline = comparison.deadline.share(0.3, math.inf if is_slow else work)
        tries = _TRIES_WITH_QUADRATURE if is_slow else _TRIES
        shrinker = _Shrinker(replace(comparison, deadline=deadline), failure, tries)
        with contextlib.suppress(OutOfTime, Unsupported):
            stage(shrinker)
        failure = shrinker.best
    return failure


def _cost(datum: Datum) -> int:
    """How hard a value is to read: about its length in bits, with denominators counted twice."""
    if isinstance(datum, Fraction):
        sign = 1 if datum < 0 else 0
        return 3 + sign + abs(datum.numerator).bit_length() + 2 * (datum.denominator - 1).bit_length()
    if isinstance(datum, tuple):
        return sum(_cost(entry) for row in datum for entry in row)
    if isinstance(datum, Family):
        return sum(map(_cost, datum.members.values()))
    if isinstance(datum, Patterns):
        return sum(map(len, datum.members))
    return 4 * len(list(subtrees(datum.body if isinstance(datum, StandIn) else datum)))


def _total_cost(failure: Failure) -> int:
    return sum(_cost(datum) for point in failure.points for datum in point.values.values())


class _Shrinker:
    """Holds the simplest failure so far in `best`, and may try `budget` more points."""

    def __init__(self, comparison: Comparison, failure: Failure, budget: int) -> None:
        self.comparison, self.best, self.budget = comparison, failure, budget
        self.givens = comparison.features.claim.givens
        self.rng = Random(0)

    def _sizes(self) -> dict[str, int]:
        values = self.best.points[0].values
        return {
            name: int(size) if isinstance(size := values[name], Fraction) else 1 for name in dimensions(self.givens)
        }

    def _redraw(self, sizes: dict[str, int], styles: Sequence[Style]) -> bool:
        """Whether a fresh point of these sizes fails too, and is simpler. If so, it becomes `best`."""
        for style in styles:
            if self.budget <= 0:
                break
            self.budget -= 1
            sampler = Sampler(self.rng, style, sizes)
            trial = draw_trial(self.comparison, sampler)
            for points in with_each_index(self.comparison, trial, sampler) if trial else ():
                failure = failure_at(self.comparison, points)
                if failure and _total_cost(failure) < _total_cost(self.best):
                    self.best = failure
                    return True
        return False

    def lower_sizes(self) -> None:
        """Draws again at smaller sizes: first with all dimensions lowered together, and then one at a time."""
        for most in (1, 2, 3, max(self._sizes().values(), default=0)):
            if self._redraw({name: min(size, most) for name, size in self._sizes().items()}, _STYLES):
                break
        for name in self._sizes():
            for size in range(1, min(self._sizes()[name], 8)):
                if self._redraw({**self._sizes(), name: size}, (*_STYLES[:3], Style.SIGNED)):
                    break

    def simplify_entries(self) -> None:
        """Tries simpler values at the same sizes: first for whole variables, and then for each entry.

        Of a proportionality's two points, both move together, except in the variables in which they may differ.
        """
        needed = frozenset[str]().union(*map(needs, self.givens.variables))
        over = {symbol.name for symbol in self.comparison.features.claim.over}
        places = range(len(self.best.points))
        targets = [
            (whole_variable(variable, self.best.points[group[0]]), group)
            for variable in self.givens.variables
            if variable.symbol.kind is not Kind.PATTERNS
            and not (variable.symbol.name in needed and variable.symbol.kind is Kind.DIMENSION)
            for group in ([(place,) for place in places] if variable.symbol.name in over else [tuple(places)])
        ]
        for step in (self._try_unit, self._try_each_entry):
            for unknown, group in targets:
                with contextlib.suppress(Undefined):
                    step(unknown, group)

    def _try_entries(self, unknown: Unknown, group: Sequence[int], entries: Sequence[Fraction]) -> bool:
        """Whether the claim still fails with these entries in the points at the positions `group`. If so, they stay."""
        if self.budget <= 0:
            return False
        self.comparison.deadline.check(USUAL_COST + _COST_OF_AN_ENTRY * len(entries))
        trial = tuple(
            unknown.write(point, entries) if k in group else point for k, point in enumerate(self.best.points)
        )
        if not all(is_admissible(self.comparison, trial[k], frozenset([unknown.symbol.name])) for k in group):
            return False
        self.budget -= 1
        failure = failure_at(self.comparison, trial)
        self.best = failure or self.best
        return failure is not None

    def _try_unit(self, unknown: Unknown, group: Sequence[int]) -> None:
        """Tries 1 for a scalar, the identity for a matrix, and the first unit vector for a vector."""
        grids = unknown.grids(self.best.points[group[0]])
        unit = [Fraction(int(i == j)) for grid in grids for i, row in enumerate(grid) for j in range(len(row))]
        if unknown.is_complex:
            unit += [Fraction(0)] * len(unit)
        if unit != unknown.read(self.best.points[group[0]]):
            self._try_entries(unknown, group, unit)

    def _try_each_entry(self, unknown: Unknown, group: Sequence[int]) -> None:
        """Gives each free entry the simplest value at which the claim still fails."""
        single = unknown.symbol.shape == SCALAR and not unknown.variable.family
        for direction in unknown.directions(self.best.points[group[0]])[: max(0, self.budget)]:
            entries = unknown.read(self.best.points[group[0]])
            current = entries[next(iter(direction))]
            for simpler in _simpler(current, single):
                moved = [x + direction[k] * (simpler - current) if k in direction else x for k, x in enumerate(entries)]
                if self._try_entries(unknown, group, moved):
                    break


def _simpler(number: Fraction, single: bool) -> Iterator[Fraction]:
    """Simpler numbers to try, the simplest first.

    A `single` scalar prefers 1 to 0, where only a corner would seem to fail.
    """
    simple = (_SIMPLE[1], _SIMPLE[3], _SIMPLE[2], _SIMPLE[0], *_SIMPLE[4:]) if single else _SIMPLE
    rounded = (Fraction(f"{float(number):.0e}") if 1e-300 < abs(number) < 1e300 else number, Fraction(round(number)))
    near = (number.limit_denominator(4), number.limit_denominator(10))
    # Near the end of a range, only a decimal that is rounded inwards is admissible.
    cut = [
        Fraction(way(number * 10**k), 10**k) for k in range(1, 7 if single else 1) for way in (math.floor, math.ceil)
    ]
    for candidate in dict.fromkeys((*simple, *rounded, *near, *cut)):
        if candidate == number:
            return
        if candidate in simple or _cost(candidate) < _cost(number):
            yield candidate
