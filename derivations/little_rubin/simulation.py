"""Seeded samples, on which the very formulas of the derivation are evaluated."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy

from eqcheck.derivations.steps import Lines, Step
from eqcheck.documents.report import Check
from eqcheck.numeric.codegen import lambdify
from eqcheck.symbolic.reading import read_expression
from eqcheck.verdict import Status, Verdict

SIZE, SAMPLES = 4000, 200
_STANDARD_ERRORS = 4

Sampler = Callable[[numpy.random.Generator, float], dict[str, Any]]
"""Given the fraction that is missing: the true parameters, and the data of every sample, by their Python names."""


def observed_count(missing: float) -> int:
    return round(SIZE * (1 - missing))


@dataclass(frozen=True)
class Simulation(Step):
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
        return float(evaluated(parameter, self.let, self.sampler(numpy.random.default_rng(0), 0.5)))

    def checks(self) -> Iterator[Check]:
        mean, error, limit = self.outcome(missing=0.4)
        status = Status.TESTED if abs(mean - limit) <= _STANDARD_ERRORS * error else Status.REFUTED
        reason = (
            f"{SAMPLES} samples of {SIZE:,}, 40% missing: the mean is {mean:.4f} ± {error:.4f}, the limit {limit:.4f}"
        )
        yield self._check(Verdict(status, method="simulation", reason=reason), rf"{self.estimate} \to {self.limit}")


def evaluated(formula: str, let: Lines, values: dict[str, Any]) -> Any:
    expr, givens = read_expression(formula, let)
    function = lambdify(expr, givens.variables)
    return function(*(values[name] for name in inspect.signature(function).parameters))
