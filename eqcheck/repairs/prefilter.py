"""A quick test of edited sides at a few points. Subtrees that an edit leaves alone are not evaluated again."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from flint import acb, arb, fmpq

from eqcheck.judgement.reduction import reduce
from eqcheck.numeric.evaluation import NUMBERS, Evaluator, Undefined, Value
from eqcheck.numeric.evaluation.relations import holds, surely_nonzero
from eqcheck.numeric.evaluation.series import Series
from eqcheck.numeric.falsifier.analysis import AnalyticNumbers
from eqcheck.numeric.falsifier.comparison import Comparison
from eqcheck.numeric.falsifier.expectations import without_expectations
from eqcheck.numeric.falsifier.features import ClaimFeatures
from eqcheck.numeric.falsifier.points import samplers
from eqcheck.numeric.falsifier.styles import Style
from eqcheck.numeric.falsifier.trials import Points, draw_trial
from eqcheck.numeric.precision import ball_precision
from eqcheck.numeric.witness import Witness
from eqcheck.repairs.budget import CLOSED_FORM, Budget
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.problem import Claim
from eqcheck.symbolic.tree import nodes as n
from eqcheck.symbolic.tree.analytic import is_analytic
from eqcheck.symbolic.tree.walk import children, free_names, map_children, subtrees

PROBES = 5
BITS = 160
_MOST_DRAWS = 30
_MOST_CLOSED_FORMS = 40
_QUADRATURE_WEIGHT, _SERIES_WEIGHT = 40, 5
"""How many times dearer an evaluation is if it needs quadrature, or a Taylor series."""
_SPARE_TERMS = 4
_STYLES = (Style.SIGNED, Style.POSITIVE, Style.SIGNED, Style.UNIT)


@dataclass(frozen=True)
class Probe:
    """One point, or two for a proportionality, with the measures that the sides have there as written."""

    scopes: tuple[Evaluator, ...]
    sides: tuple[Value, Value]
    fails: bool
    generic: bool
    """It is no witness, whose small numbers may make a side singular by accident."""


class Prefilter:
    """Decides cheaply whether an edit could make a false claim true. What passes still goes to the falsifier.

    Each side is reduced to one number at each probe, its measure (see `_measure`). Probes at which the claim fails come
    first, so most edits are discarded after one evaluation. `claim` has the sides unfolded, and `unfold` does the same
    for edited ones.
    """

    def __init__(
        self, claim: Claim, unfold: Callable[[n.Expr], n.Expr], witness: Witness | None, budget: Budget
    ) -> None:
        self.operator, self.budget, self._unfold, self._givens = claim.operator, budget, unfold, claim.givens
        self._closed: dict[n.Expr, n.Expr] = {}
        self._has_binders = any(map(needs_closed_form, subtrees(claim.left, claim.right)))
        reduced = without_expectations(reduce(claim, budget.deadline).reduced) if self._has_binders else claim
        self.claim = replace(reduced, left=self._in_closed_form(claim.left), right=self._in_closed_form(claim.right))
        self._steps_per_measure = 1 + sum(1 for _ in subtrees(claim.left, claim.right)) / 150
        features = ClaimFeatures(self.claim)
        self._remainder = next(iter(features.remainders), None)
        self.bits = max(BITS, features.bits)
        self._system = AnalyticNumbers(principal=features.is_complex)
        wanted = 2 if features.needs_quadrature else PROBES
        self._steps_per_measure *= _QUADRATURE_WEIGHT if features.needs_quadrature else 1 + len(features.folds) / 3
        self._steps_per_measure *= _SERIES_WEIGHT if features.remainders else 1
        self.probes = sorted(islice(self._random_probes(features), wanted), key=lambda probe: not probe.fails)
        if witness is not None:
            self.add_witness(witness)

    def _random_probes(self, features: ClaimFeatures) -> Iterator[Probe]:
        """Probes at random admissible points where both sides are defined. Free sizes are from 2 to 4."""
        comparison = Comparison(features, self._system, self.budget.deadline)
        for turn, sampler in enumerate(islice(samplers(self.claim.givens), _MOST_DRAWS)):
            sizes = {name: 2 + (size - 2) % 3 for name, size in sampler.sizes.items()}
            sampler = replace(sampler, style=_STYLES[turn % len(_STYLES)], sizes=sizes)
            for steering in dict.fromkeys((tuple(features.spans), (*features.spans, *features.domain))):
                trial = draw_trial(comparison, sampler, steering)
                if trial is not None and (probe := self._probe(trial, generic=True)) is not None:
                    yield probe
                    break
            if not self.claim.givens.variables and not features.functions:
                return

    def _probe(self, trial: Points, generic: bool) -> Probe | None:
        """The probe at these points, or None if a side has no value there."""
        scopes = tuple(Evaluator(self._system, point, self.budget.deadline) for point in trial)
        with ball_precision(self.bits):
            left, right = (self._measure(scopes, side) for side in (self.claim.left, self.claim.right))
            if left is None or right is None:
                return None
            return Probe(scopes, (left, right), not self._agree(left, right), generic)

    def add_witness(self, witness: Witness) -> None:
        """Test at this counterexample too. It goes first unless a generic point fails."""
        trial = (witness.point,) if witness.other is None else (witness.point, witness.other)
        if (probe := self._probe(trial, generic=False)) is not None:
            first = probe.fails and not any(each.fails for each in self.probes)
            self.probes.insert(0 if first else len(self.probes), probe)

    def _in_closed_form(self, expr: n.Expr) -> n.Expr:
        """The expression with closed forms for its integrals, limits and optima.

        Each is cached, as most edits keep it.
        """
        if not self._has_binders or not any(map(needs_closed_form, subtrees(expr))):
            return expr
        # A node that binds a name, such as a sum of integrals, cannot be taken apart.
        is_whole = needs_closed_form(expr) or not all(free_names(part) <= free_names(expr) for part in children(expr))
        if not is_whole:
            return map_children(expr, self._in_closed_form)
        if expr not in self._closed:
            if len(self._closed) >= _MOST_CLOSED_FORMS:
                raise Unsupported("too many integrals have been tried")
            self.budget.spend(CLOSED_FORM)
            alone = Claim("=", expr, expr, self._givens)
            self._closed[expr] = without_expectations(reduce(alone, self.budget.deadline.share(0.2)).reduced).left
        return self._closed[expr]

    def evaluable(self, written: n.Expr) -> n.Expr | None:
        """A tree in the author's names, unfolded and in closed form. None if that fails."""
        try:
            return self._in_closed_form(self._unfold(written))
        except (Unsupported, Undefined):
            return None

    def measure(self, probe: Probe, written: n.Expr, **bindings: Value) -> Value | None:
        """One number that stands for the value, or None where there is none. Call it inside `ball_precision`."""
        self.budget.spend(self._steps_per_measure)
        evaluable = self.evaluable(written)
        scopes = [scope.bind(bindings) for scope in probe.scopes] if bindings else probe.scopes
        return None if evaluable is None else self._measure(scopes, evaluable)

    def _measure(self, scopes: Sequence[Evaluator], expr: n.Expr) -> Value | None:
        """A weighted sum of the entries. For a proportionality, the ratio of two such sums at the two points."""
        try:
            first, *others = (_weighted_sum(self._value(scope, expr), shift) for shift, scope in enumerate(scopes))
            return NUMBERS.multiply(first, NUMBERS.inverse(others[0])) if others else first
        except (Undefined, Unsupported):
            return None
        except (ValueError, TypeError, IndexError):
            return None  # Another index may pick a member of another size, and then the sizes do not agree.

    def _value(self, scope: Evaluator, expr: n.Expr) -> Value:
        """The expression's value, or in a claim with an O(...) term that of its Taylor polynomial."""
        if self._remainder is None:
            return scope.value(expr)
        variable, order = self._remainder.variable, self._remainder.power
        series, at = Series(scope, order + _SPARE_TERMS), scope.value(variable)

        def summed(entry: Value) -> Value:
            known = series.expansion(entry, order)
            return sum((known.at(k) * NUMBERS.power(at, fmpq(k)) for k in range(known.lowest, order)), fmpq(0))

        grid = series.entries(series.scope([expr], variable, fmpq(0), 1).value(expr))
        return NUMBERS.matrix([list(map(summed, row)) for row in grid])

    def _agree(self, left: Value, right: Value) -> bool:
        """Whether two measures may stand in the claim's relation. Balls that overlap count as equal."""
        if self.operator in ("=", "approx", "propto"):
            return not surely_nonzero(left - right)
        try:
            return holds(self.claim, left - right)
        except Undefined:
            return "=" in self.operator

    def measures(self, probe: Probe, edited: Sequence[n.Expr | None]) -> tuple[Value, Value] | None:
        """The measures of both sides, or None if one has no value.

        In `edited`, None stands for a side that is as written.
        """
        pair = [old if new is None else self.measure(probe, new) for new, old in zip(edited, probe.sides, strict=True)]
        return None if pair[0] is None or pair[1] is None else (pair[0], pair[1])

    def passes(self, edited: Sequence[n.Expr | None], record: list[tuple[float, float]] | None = None) -> bool:
        """Whether the edited sides agree wherever they have values, including a probe at which the claim fails.

        An edit may not escape a failure at a generic probe by leaving a side undefined there. The measures at the
        first probe are appended to `record`.
        """
        mends_a_failure = False
        with ball_precision(self.bits):
            for probe in self.probes:
                pair = self.measures(probe, edited)
                if pair is None:
                    if probe.generic and probe.fails:
                        return False
                    continue
                if record is not None and probe is self.probes[0]:
                    record.append((as_float(pair[0]), as_float(pair[1])))
                if not self._agree(*pair):
                    return False
                mends_a_failure |= probe.fails
        return mends_a_failure

    def differs(self, edited: Sequence[n.Expr | None]) -> bool:
        """Whether the edit changes a value at all."""
        with ball_precision(self.bits):
            pair = self.measures(self.probes[0], edited)
            return pair is not None and any(
                surely_nonzero(new - old) for new, old in zip(pair, self.probes[0].sides, strict=True)
            )

    def vanishes(self, side: int) -> bool:
        return not any(surely_nonzero(probe.sides[side]) for probe in self.probes)

    def is_zero(self, written: n.Expr) -> bool:
        """Whether a part without bound names is 0 at every probe."""
        evaluable = self.evaluable(written)
        with ball_precision(self.bits):
            values = (
                None if evaluable is None else self._measure(probe.scopes[:1], evaluable) for probe in self.probes
            )
            return all(value is not None and not surely_nonzero(value) for value in values)

    def slack(self, edited: Sequence[n.Expr | None]) -> float:
        """The mean relative distance between the edited sides of an inequality. The smaller, the sharper it is."""
        with ball_precision(self.bits):
            pairs = [tuple(map(as_float, pair)) for probe in self.probes if (pair := self.measures(probe, edited))]
        return sum(abs(left - right) / (abs(left) + abs(right) or 1) for left, right in pairs) / len(pairs)


def needs_closed_form(node: n.Node) -> bool:
    return is_analytic(node) or isinstance(node, n.Optimum)


def _weighted_sum(value: Value, shift: int) -> Value:
    """A scalar as it is, or a matrix's entries summed with irregular weights, so that a transpose shows."""
    if isinstance(value, fmpq | arb | acb):
        return value
    return sum(entry * (1009 + (place + shift + 1) ** 3 * 389 % 997) for place, entry in enumerate(value.entries()))


def as_float(value: Value) -> float:
    """The midpoint as a float, or nan for a number that is not real."""
    if isinstance(value, acb):
        return float(value.real) if value.imag.contains(0) else math.nan
    return float(arb(value))
