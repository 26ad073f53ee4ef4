"""The named distributions in SciPy's parameters."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy import exp, sqrt
from scipy import stats

from eqcheck.symbolic.errors import Unsupported


def _truncated_normal(mean: Any, variance: Any, lower: Any, upper: Any) -> tuple[Any, ...]:
    scale = sqrt(variance)
    return stats.truncnorm, (lower - mean) / scale, (upper - mean) / scale, mean, scale


def _whole(count: Any) -> Any:
    return np.rint(count).astype(int)


_FAMILIES: dict[str, Callable[..., tuple[Any, ...]]] = {
    "normal": lambda mean, variance: (stats.norm, mean, sqrt(variance)),
    "normal by scale": lambda mean, scale: (stats.norm, mean, scale),
    "log-normal": lambda mean, variance: (stats.lognorm, sqrt(variance), 0, exp(mean)),
    "log-normal by scale": lambda mean, scale: (stats.lognorm, scale, 0, exp(mean)),
    "half-normal": lambda scale: (stats.halfnorm, 0, scale),
    "truncated normal": _truncated_normal,
    "uniform": lambda lower, upper: (stats.uniform, lower, upper - lower),
    "exponential": lambda rate: (stats.expon, 0, 1 / rate),
    "gamma": lambda shape, rate: (stats.gamma, shape, 0, 1 / rate),
    "inverse gamma": lambda shape, scale: (stats.invgamma, shape, 0, scale),
    "chi-squared": lambda nu: (stats.chi2, nu),
    "beta": lambda a, b: (stats.beta, a, b),
    "beta prime": lambda a, b: (stats.betaprime, a, b),
    "standard t": lambda nu: (stats.t, nu),
    "t": lambda location, squared_scale, nu: (stats.t, nu, location, sqrt(squared_scale)),
    "t, degrees first": lambda nu, location, scale: (stats.t, nu, location, scale),
    "F": lambda m, n: (stats.f, m, n),
    "Cauchy": lambda location, scale: (stats.cauchy, location, scale),
    "half-Cauchy": lambda scale: (stats.halfcauchy, 0, scale),
    "Laplace": lambda location, scale: (stats.laplace, location, scale),
    "logistic": lambda location, scale: (stats.logistic, location, scale),
    "Gumbel": lambda location, scale: (stats.gumbel_r, location, scale),
    "Weibull": lambda shape, scale: (stats.weibull_min, shape, 0, scale),
    "Rayleigh": lambda scale: (stats.rayleigh, 0, scale),
    "Pareto": lambda lower, shape: (stats.pareto, shape, 0, lower),
    "inverse Gaussian": lambda mean, shape: (stats.invgauss, mean / shape, 0, shape),
    "generalised inverse Gaussian": lambda p, a, b: (stats.geninvgauss, p, sqrt(a * b), 0, sqrt(b / a)),
    "von Mises": lambda direction, kappa: (stats.vonmises, kappa, direction),
    "Bernoulli": lambda chance: (stats.bernoulli, chance),
    "binomial": lambda trials, chance: (stats.binom, _whole(trials), chance),
    "beta-binomial": lambda trials, a, b: (stats.betabinom, _whole(trials), a, b),
    "Poisson": lambda mean: (stats.poisson, mean),
    "geometric": lambda chance: (stats.geom, chance),
    "geometric from 0": lambda chance: (stats.geom, chance, -1),
    "negative binomial": lambda successes, chance: (stats.nbinom, successes, chance),
    "negative binomial of successes": lambda failures, chance: (stats.nbinom, failures, 1 - chance),
    "negative binomial of trials": lambda successes, chance: (stats.nbinom, successes, chance, _whole(successes)),
    "gamma-Poisson": lambda shape, rate: (stats.nbinom, shape, rate / (rate + 1)),
    "negative binomial by its mean": lambda mean, k: (stats.nbinom, k, k / (k + mean)),
    "categorical": lambda chances: (stats.rv_discrete(values=(np.arange(1, len(chances) + 1), chances)),),
    "multivariate normal": lambda mean, covariance: (stats.multivariate_normal, mean, covariance),
    "multivariate t": lambda location, scale, nu: (stats.multivariate_t, location, scale, float(nu)),
    "Dirichlet": lambda alpha: (stats.dirichlet, alpha),
    "multinomial": lambda trials, chances: (stats.multinomial, _whole(trials), chances),
    "von Mises-Fisher": lambda direction, kappa: (stats.vonmises_fisher, direction, float(kappa)),
    "matrix normal": lambda mean, rows, columns: (stats.matrix_normal, mean, rows, columns),
    "Wishart": lambda scale, nu: (stats.wishart, float(nu), scale),
    "Wishart, degrees first": lambda nu, scale: (stats.wishart, float(nu), scale),
    "inverse Wishart": lambda scale, nu: (stats.invwishart, float(nu), scale),
    "inverse Wishart, degrees first": lambda nu, scale: (stats.invwishart, float(nu), scale),
}
"""For the parameters of a row, SciPy's family and then its arguments."""


def frozen(name: str, *parameters: Any) -> Any:
    """SciPy's frozen distribution.

    `parameters` are floats and arrays, in the order of our table, and a vector has one axis.
    """
    family, *args = _family(name, parameters)
    return family(*args)


def drawn(name: str, *parameters: Any, size: int | None = None, rng: Any = None) -> Any:
    """The same as `frozen(...).rvs`, without the millisecond that freezing takes."""
    family, *args = _family(name, parameters)
    return family.rvs(*args, **({} if size is None else {"size": size}), random_state=rng)


def _family(name: str, parameters: tuple[Any, ...]) -> tuple[Any, ...]:
    if name not in _FAMILIES:
        raise Unsupported(f"SciPy has no {name} distribution")
    return _FAMILIES[name](*parameters)
