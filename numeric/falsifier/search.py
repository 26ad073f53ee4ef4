"""The search for a point at which a claim fails, and the account of where it held."""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from itertools import islice

from eqcheck.numeric.evaluation import Uncertain, Undefined
from eqcheck.numeric.falsifier.comparison import Comparison, Finding, margin
from eqcheck.numeric.falsifier.contradictions import refuse_contradictions
from eqcheck.numeric.falsifier.outcome import Inconclusive, Survival
from eqcheck.numeric.falsifier.points import MOST_FAILURES, chances, dimensions
from eqcheck.numeric.falsifier.styles import Style
from eqcheck.numeric.falsifier.trials import Failure, Trial, draw_trial, is_admissible, with_each_index
from eqcheck.numeric.falsifier.unknowns import whole_variable
from eqcheck.numeric.falsifier.values import Chance
from eqcheck.numeric.point import Family, Point, base_name
from eqcheck.symbolic.errors import OutOfTime, Unsupported
from eqcheck.symbolic.problem import Assumption
from eqcheck.symbolic.tree.nodes import DISCRETE, Kind, Relation
from eqcheck.symbolic.tree.shapes import is_scalar

MOST_POINTS = 20
FEWEST_POINTS = 8
"""For a long claim, or one that needs quadrature."""
QUICK_POINTS = 3
_NODES_FOR_ALL_POINTS = 8000
_MOST_SWITCHES = 36
_DESCENT_STEPS = 120
_ORDERS = ("<", "<=", ">", ">=")


class Search:
    """`run` returns the first failure; after none, `account` says what that shows."""

    def __init__(self, comparison: Comparison, quick: bool) -> None:
        self.comparison, self.quick, self.survey = comparison, quick, comparison.survey
        self.claim = self.survey.claim
        self.slow = self.survey.needs_quadrature
        self.chances = chances(
            self.claim.givens, largest=3 if self.slow else None, room=None if self.slow else self.survey.room
        )
        self.held: list[tuple[Trial, Finding]] = []
        self.obstacles: Counter[str] = Counter()
        self.drawn: list[Point] = []
        self.unsettled: list[Point] = []
        """Where balls could not tell, or a limit was passed."""
        self.cut_short = False

    def run(self) -> Failure | None:
        stages = (self._sample,) if self.quick else (self._sample, self._sharpen, self._switches, self._extremes)
        try:
            return next((failure for stage in stages if (failure := stage())), None)
        except OutOfTime:
            self.cut_short = True
            return None

    def _compare(self, trial: Trial, sharper: int = 1) -> Failure | None:
        try:
            finding = self.comparison.at(trial, sharper)
        except (Undefined, Unsupported) as error:
            self.obstacles[str(error)] += 1
            if isinstance(error, Uncertain | Unsupported):
                self.unsettled.append(trial[0])
            return None
        if not finding.holds:
            return Failure(trial, finding)
        self.held.append((trial, finding))
        return None

    def _try(self, chance: Chance, steering: Sequence[Assumption] = ()) -> Failure | None:
        if self.slow and chance.style in (Style.LARGE, Style.TINY):
            chance = Chance(chance.rng, Style.POSITIVE, chance.sizes)
        trial = draw_trial(self.comparison, chance, steering)
        if trial is None:
            if not self.drawn:
                refuse_contradictions(self.claim.givens)
            return None
        self.drawn.append(trial[0])
        trials = (trial,) if self.slow else with_each_index(self.comparison, trial, chance)
        return next((failure for each in trials if (failure := self._compare(each))), None)

    def _sample(self) -> Failure | None:
        """After a point where a side is undefined, the next is steered into the domain of the claim's functions."""
        wanted = min(MOST_POINTS, max(FEWEST_POINTS, _NODES_FOR_ALL_POINTS // len(self.survey.parts)))
        wanted = QUICK_POINTS if self.quick else FEWEST_POINTS if self.slow else wanted
        if not self.claim.givens.variables and not self.survey.functions:
            return self._try(next(self.chances))
        counted = 0
        for turn, chance in enumerate(islice(self.chances, MOST_FAILURES // (4 if self.quick or self.slow else 1))):
            before, hindered = len(self.held), self.obstacles.total()
            failure = self._try(chance)
            if not failure and len(self.held) == before and self.obstacles.total() > hindered:
                steering = (*self.survey.spans, *self.survey.domain[:_MOST_SWITCHES])
                failure = self._try(chance, steering) if steering and not self.slow else None
            counted += len(self.held) > before
            if failure or counted >= wanted or (turn >= 12 and not self.held and len(self.unsettled) > turn):
                return failure
        return None

    def _sharpen(self) -> Failure | None:
        """One point again with many more digits, which finds a difference such as 1 - tanh(100)."""
        inexact = [trial for trial, finding in self.held if finding.digits is not None]
        if not inexact or self.slow or self.survey.remainders:
            return None
        constant = not self.claim.givens.variables
        return self._again(inexact[0], max(1, (16384 if constant else 1024) // self.survey.bits))

    def _again(self, trial: Trial, sharper: int) -> Failure | None:
        try:
            finding = self.comparison.at(trial, sharper)
        except (Undefined, Unsupported):
            return None
        return None if finding.holds else Failure(trial, finding)

    def _steered(self, conditions: Sequence[Assumption]) -> Failure | None:
        for condition in conditions if self.drawn and self.claim.givens.variables else ():
            with contextlib.suppress(Unsupported):
                if failure := self._try(next(self.chances), (condition,)):
                    return failure
        return None

    def _switches(self) -> Failure | None:
        switches = self.survey.switches[: 6 if self.slow else _MOST_SWITCHES]
        return self._steered(switches * (2 if len(switches) <= 6 and not self.slow else 1))

    def _extremes(self) -> Failure | None:
        """For an inequality: try to construct a violation or a tie, and then walk downhill from the closest calls."""
        claim = self.claim
        if claim.operator not in (*_ORDERS, "!=") or self.slow:
            return None
        opposite = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "!=": "="}[claim.operator]
        goals = [Relation(way, claim.left, claim.right) for way in (opposite, "=")]  # type: ignore[arg-type]
        if not self.survey.functions and (failure := self._steered([Assumption(goal) for goal in goals] * 2)):
            return failure
        if not is_scalar(claim.left):
            return None
        open_calls = [(margin(finding), k) for k, (_, finding) in enumerate(self.held) if finding.digits is None]
        closest = sorted(call for call in open_calls if call[0] > 0)[:3]
        return next((failure for gap, k in closest if (failure := self._descend(self.held[k][0][0], gap))), None)

    def _descend(self, point: Point, gap: float) -> Failure | None:
        rng = next(self.chances).rng
        movable = [
            each for each in self.claim.givens.variables if each.symbol.kind not in (Kind.PATTERNS, Kind.PATTERN)
        ]
        movable = [each for each in movable if each.symbol.kind not in DISCRETE or each.symbol.name in self.survey.room]
        for _ in range(
            _DESCENT_STEPS * FEWEST_POINTS // max(FEWEST_POINTS, len(self.survey.parts) // 20) if movable else 0
        ):
            unknown = whole_variable(rng.choice(movable), point)
            with contextlib.suppress(Undefined, Unsupported):
                entries, directions = unknown.read(point), unknown.directions(point)
                if not directions:
                    continue
                direction = rng.choice(directions)
                reach = abs(entries[min(direction)]) if rng.random() < 0.6 else 1
                step = (
                    reach * Fraction(rng.choice((-1, 1)) * rng.randint(1, 16), rng.choice((8, 64, 512)))
                ).limit_denominator(10**9)
                step = Fraction(round(step * 4)) if unknown.symbol.kind in DISCRETE else step
                moved = unknown.write(point, [x + step * direction.get(k, 0) for k, x in enumerate(entries)])
                if step and is_admissible(self.comparison, moved, frozenset([unknown.symbol.name])):
                    finding = self.comparison.at((moved,))
                    if not finding.holds:
                        return Failure((moved,), finding)
                    if margin(finding) < gap:
                        point, gap = moved, margin(finding)
        return None

    def account(self) -> Survival | Inconclusive:
        if not self.held:
            return Inconclusive(self._why_nothing())
        points = [trial[0] for trial, _ in self.held]
        sizes = {name: _sizes(name, points) for name in dimensions(self.claim.givens)}
        distinct = [point for k, point in enumerate(points[:MOST_POINTS]) if point not in points[:k]]
        for name, seen in sizes.items():
            if seen == [1] and max(_sizes(name, self.drawn), default=1) > 1 and not self.quick:
                return Inconclusive(f"it held where {base_name(name)} = 1, but beyond that {self._obstacle()}", True)
        hindered = self.cut_short or len(self.unsettled) > len(points)
        if hindered and len(distinct) < QUICK_POINTS and self.claim.givens.variables:
            return Inconclusive(f"it held at {len(distinct)} of the points tried; at others {self._obstacle()}", True)
        digits = min((finding.digits for _, finding in self.held if finding.digits is not None), default=None)
        count = len(distinct) + max(0, len(points) - MOST_POINTS) if len(distinct) > 1 else 1
        listed = "; ".join(f"{base_name(name)} = {', '.join(map(str, seen))}" for name, seen in sizes.items() if seen)
        accuracy = "exactly" if digits is None else f"to {digits} digits" + (" by quadrature" if self.slow else "")
        return Survival(
            f"it held {accuracy} at {count} point{'s' * (count > 1)}" + (f", with {listed}" if listed else "")
        )

    def _obstacle(self) -> str:
        return (
            "the time limit was reached"
            if self.cut_short or not self.obstacles
            else self.obstacles.most_common(1)[0][0]
        )

    def _why_nothing(self) -> str:
        if self.obstacles:
            return f"no point was found where both sides have a value: {self.obstacles.most_common(1)[0][0]}"
        return self._obstacle() if self.cut_short else "no values were found that meet all the declarations"


def _sizes(name: str, points: Sequence[Point]) -> list[int]:
    data = [point.values[name] for point in points]
    flat = [size for datum in data for size in (datum.members.values() if isinstance(datum, Family) else (datum,))]
    return sorted({int(size) for size in flat if isinstance(size, Fraction)})
