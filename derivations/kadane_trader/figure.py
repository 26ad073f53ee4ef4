"""The posterior of the correlation for Murray's (1977) twelve observations, whose likelihood has two maxima."""

from __future__ import annotations

from typing import Any

import numpy

from eqcheck import Figure
from eqcheck.derivations import missing
from eqcheck.derivations.figures import drawn

_COMPLETE = [[x, y] for x in (1, -1) for y in (1, -1)]
_SINGLE = (2, 2, -2, -2)
MURRAY = [*_COMPLETE, *([x, None] for x in _SINGLE), *([None, y] for y in _SINGLE)]
WEAK_PRIOR = {(1, 1): ([0, 0], "1/100", [["1/10", 0], [0, "1/10"]], 4)}
_DRAWS = 40_000


def figure() -> Figure:
    return drawn("Posterior of the correlation, Murray's data", _draw)


def _draw(axes: Any) -> None:
    """A histogram of sampled correlations under the exact density, so that each checks the other."""
    posterior = missing.Conjugate(WEAK_PRIOR).update(MURRAY)
    sigma = posterior.sample(_DRAWS, seed=0).Sigma
    drawn_correlations = sigma[:, 0, 1] / numpy.sqrt(sigma[:, 0, 0] * sigma[:, 1, 1])
    axes.hist(drawn_correlations, bins=50, range=(-1, 1), density=True, color="0.85", label=f"{_DRAWS:,} draws")
    grid = numpy.linspace(-1, 1, 401)[1:-1]
    axes.plot(grid, posterior.correlation_density(grid), label="exact density")
    axes.set(xlabel="correlation", ylabel="density", xlim=(-1, 1))
    axes.margins(y=0.25)
