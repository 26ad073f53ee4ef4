"""Seeded samples, on which the very formulas of the derivation are evaluated."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy

from eqcheck import Check, Status, Verdict
from eqcheck.derivations.steps import Lines, WorkedStep, shown_values
from eqcheck.numeric.codegen import lambdify
from eqcheck.symbolic.reading import read_expression

SIZE, SAMPLES = 4000, 200
_MISSING = 0.4
_STANDARD_ERRORS = 4

Sampler = Callable[[numpy.random.Generator, float], dict[str, Any]]
"""Given the fraction that is missing: the true parameters, and the data of every sample, by their Python names."""


def observed_count(missing: float) -> int:
    return round(SIZE * (1 - missing))


@dataclass(frozen=True)
class SimulatedStep(WorkedStep):
    """The estimate's mean over many large samples must be the limit."""

    estimate: str
    limit: str
    let: Lines
    sampler: Sampler = field(repr=False)

    def outcome(self, missing: float) -> tuple[float, float, float]:
        """The mean of the estimates, its standard error, and the limit."""
        values = self.sampler(numpy.random.default_rng(0), missing)
        estimates, limit = (evaluated(formula, self.let, values) for formula in (self.estimate, self.limit))
        return float(estimates.mean()), float(estimates.std(ddof=1)) / math.sqrt(SAMPLES), float(limit)

    def truth(self, parameter: str) -> float:
        """The value of a parameter in the sampler's population. It does not depend on the fraction that is missing."""
        return float(evaluated(parameter, self.let, self.sampler(numpy.random.default_rng(0), 0.5)))

    def checks(self) -> Iterator[Check]:
        """One check, which is `tested` if the mean of the estimates is within `_STANDARD_ERRORS` of the limit."""
        mean, error, limit = self.outcome(_MISSING)
        status = Status.TESTED if abs(mean - limit) <= _STANDARD_ERRORS * error else Status.REFUTED
        samples = f"{SAMPLES} samples of {SIZE:,}, {_MISSING:.0%} missing"
        reason = f"{samples}: the mean is {mean:.4f} ± {error:.4f}, the limit {limit:.4f}"
        verdict = Verdict(status, method="simulation", reason=reason)
        values = self.sampler(numpy.random.default_rng(0), _MISSING)
        truth = {name: f"{value:g}" for name, value in values.items() if isinstance(value, int | float)}
        yield replace(self._check(verdict, rf"{self.estimate} \to {self.limit}", self.let), values=shown_values(truth))


def evaluated(formula: str, let: Lines, values: dict[str, Any]) -> Any:
    expr, givens = read_expression(formula, let)
    function = lambdify(expr, givens.variables)
    return function(*(values[name] for name in inspect.signature(function).parameters))
