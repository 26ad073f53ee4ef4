"""The bias of the estimates from L_1 against the fraction that is missing."""

from __future__ import annotations

from typing import Any

import numpy

from eqcheck import Figure
from eqcheck.derivations.figures import drawn
from eqcheck.derivations.little_rubin import bivariate, censored, normal

_ESTIMATES = (
    (normal.VARIANCE, r"\sigma^2", "variance, Examples 1 and 2", "s"),
    (censored.MEAN, r"\mu", "censored mean, Example 3", "x"),
    (bivariate.SLOPE, r"\beta_{yx}", "slope at correlation 0.6, Example 4", "o"),
)
_FRACTIONS = numpy.linspace(0.05, 0.85, 9)


def figure() -> Figure:
    return drawn("Bias of maximizing over missing values", _draw)


def _draw(axes: Any) -> None:
    """For each estimate, its relative bias in the limit as a line, and in simulations as marks."""
    axes.axhline(0, color="0.5", linewidth=0.8, label="maximum likelihood")
    for simulation, parameter, label, marker in _ESTIMATES:
        truth = simulation.truth(parameter)
        means, _, limits = numpy.array([simulation.outcome(missing) for missing in _FRACTIONS]).T
        (line,) = axes.plot(_FRACTIONS, 100 * (limits / truth - 1), linewidth=1)
        axes.plot(_FRACTIONS, 100 * (means / truth - 1), marker, color=line.get_color(), fillstyle="none", label=label)
    axes.set(xlabel="fraction missing (lines: limits; marks: simulations)", ylabel="bias, % of the true value")
