"""What the stages of one search share: the stream of samplers, the evidence so far, and the ways to try a point."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from eqcheck.numeric.evaluation import Undefined
from eqcheck.numeric.falsifier.comparison import Comparison, Tie
from eqcheck.numeric.falsifier.contradictions import refuse_contradictions
from eqcheck.numeric.falsifier.evidence import Evidence, sizes_in
from eqcheck.numeric.falsifier.points import dimensions, samplers
from eqcheck.numeric.falsifier.styles import Style
from eqcheck.numeric.falsifier.trials import Failure, Points, draw_trial, with_each_index
from eqcheck.numeric.falsifier.values import Sampler
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.problem import Assumption

LARGEST_SIZE_WITH_QUADRATURE = 3
_NODES_FOR_ALL_TRIES = 200
_MOST_OUT_OF_REACH = 3


def first_failure(failures: Iterable[Failure | None]) -> Failure | None:
    """It takes no more of a lazy iterable than it needs."""
    return next(filter(None, failures), None)


class SearchState:
    """Each method that tries points returns the first failure, and otherwise adds to `evidence`."""

    def __init__(self, comparison: Comparison, quick: bool) -> None:
        self.comparison, self.quick, self.features = comparison, quick, comparison.features
        self.claim, self.needs_quadrature = self.features.claim, self.features.needs_quadrature
        self.evidence = Evidence()
        self.has_unknowns = bool(self.claim.givens.variables or self.features.functions)
        if self.needs_quadrature:
            self.samplers = samplers(self.claim.givens, largest=LARGEST_SIZE_WITH_QUADRATURE)
        else:
            self.samplers = samplers(self.claim.givens, room={} if quick else self.features.room)

    @property
    def is_hopeless(self) -> bool:
        """Whether the first few points all asked for what the evaluator cannot do, or for a mass that diverges.

        A stand-in does not decay, so an integral that diverges for a few of them will for the others.
        """
        evidence = self.evidence
        integrates_stand_ins = self.needs_quadrature and self.features.functions
        lost = evidence.obstacles.total() if integrates_stand_ins else evidence.out_of_reach
        return not evidence.held and lost >= _MOST_OUT_OF_REACH

    def affordable(self, most: int, least: int) -> int:
        """How many tries to make. A long claim gets fewer, so that time grows more slowly than its length."""
        return min(most, max(least, most * _NODES_FOR_ALL_TRIES // len(self.features.parts)))

    def compare(self, trial: Points) -> Failure | None:
        """Compares the sides at these points, and records that the claim held or what stood in the way."""
        try:
            result = self.comparison.at(trial)
        except (Undefined, Unsupported) as error:
            self.evidence.add_obstacle(trial[0], error)
            return None
        if not result.holds:
            return Failure(trial, result)
        self.evidence.held.append((trial, result))
        return None

    def try_point(self, sampler: Sampler, steering: Sequence[Assumption] = ()) -> Failure | None:
        """Draws a point that also meets `steering`, and compares the sides there at each value of the free indices."""
        if self.needs_quadrature and sampler.style in (Style.LARGE, Style.TINY):
            sampler = replace(sampler, style=Style.POSITIVE)
        trial = draw_trial(self.comparison, sampler, steering)
        if trial is None:
            if not steering:
                self.evidence.failed_draws += 1
            if not self.evidence.drawn:
                refuse_contradictions(self.claim.givens)
            return None
        self.evidence.drawn.append(trial[0])
        trials = (trial,) if self.needs_quadrature else with_each_index(self.comparison, trial, sampler)
        return first_failure(map(self.compare, trials))

    def try_goals(self, goals: Iterable[Sequence[Assumption]], style: Style | None = None) -> Failure | None:
        """One point for each goal, where all its conditions hold."""
        if not self.evidence.drawn or not self.claim.givens.variables:
            return None
        for conditions in goals:
            sampler = next(self.samplers)
            if failure := self.try_point(replace(sampler, style=style or sampler.style), conditions):
                return failure
        return None

    def probe(self, sampler: Sampler, steering: Sequence[Assumption] = ()) -> Failure | None:
        """As `try_point`, for a point so special that it counts only against the claim."""
        trial = None
        try:
            trial = draw_trial(self.comparison, sampler, steering)
            for points in with_each_index(self.comparison, trial, sampler) if trial else ():
                if not (result := self.comparison.at(points)).holds:
                    return Failure(points, result)
        except Tie:
            if trial:
                self.evidence.ties.append(trial[0])
        except (Undefined, Unsupported):
            pass
        return None

    def small_sampler(self) -> Sampler:
        """A sampler at the smallest sizes at which the claim held, so that the declarations allow them. It avoids 1."""
        names = dimensions(self.claim.givens)
        seen = [{name: max(sizes_in([point], name), default=1) for name in names} for point in self.evidence.points]
        sizes = min(seen, key=lambda candidate: (list(candidate.values()).count(1), sum(candidate.values())))
        return replace(next(self.samplers), style=Style.SIGNED, sizes=sizes)
