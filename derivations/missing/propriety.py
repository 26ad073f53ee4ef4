"""Whether the kernel has a finite integral. Every test is exact; docs/missing-data.md gives the conditions."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy
from flint import fmpq

from eqcheck.derivations.missing.bivariate import bivariate
from eqcheck.derivations.missing.model import PatternKernel, Rational, Variables
from eqcheck.derivations.missing.regressions import Regression

_MOST_SUBSETS = 2**20


class Propriety(NamedTuple):
    """Whether the integral is finite, or None if that is not known; and why it is not."""

    is_proper: bool | None
    cause: str = ""


def propriety(model: PatternKernel, regressions: list[Regression], core: PatternKernel) -> Propriety:
    """Decide whether the model is proper. `regressions` and `core` are the parts into which it separates.

    The conditions are necessary and sufficient for the regressions and for a core of two variables. A larger core has
    one sufficient test and two necessary ones, and between those the answer is None. Each test returns the cause, or
    "".
    """
    cause = _degenerate_column(model) or next(
        filter(None, (_improper_regression(model, each) for each in regressions)), ""
    )
    if not cause and len(core.variables) == 2:
        cause = _improper_pair(core)
    elif not cause and core.variables and not is_bounded_by_nested(core):
        cause = _too_little_weight(core) or _singular_direction(core)
        if not cause:
            return Propriety(None)
    return Propriety(not cause, cause)


def unknown_mean(model: PatternKernel) -> str:
    """Why mu has no distribution, even for known Sigma; or nothing."""
    located = {variable for term in model.terms.values() if term.b for variable in term.variables}
    if lost := [variable for variable in model.variables if variable not in located]:
        return f"nothing was observed in {model.named(lost)}: no factor with b > 0 has it"
    return ""


def _degenerate_column(model: PatternKernel) -> str:
    flat = (variable for variable in model.variables if not model.pooled((variable,)).moments.det())
    return unknown_mean(model) or next((f"the values in {model.named([column])} do not vary" for column in flat), "")


def _improper_regression(model: PatternKernel, regression: Regression) -> str:
    """Why the regression's normal and inverse Wishart laws have no finite constant, or ""."""
    columns = model.named(regression.complete.variables)
    if not regression.complete.b:
        return f"no observation has all of {columns}"
    if (short := len(regression.responses) - 1 - regression.degrees) >= 0:
        return _too_few(model, regression.responses, short)
    if not all(regression.determinants):
        return f"the observations that have all of {columns} lie in a hyperplane: their W is singular"
    return ""


def _too_few(model: PatternKernel, variables: Variables, short: Rational) -> str:
    return (
        f"too few observations of {model.named(variables)}: the sum of v over the patterns with"
        f" {'any of them' if len(variables) > 1 else 'it'} must rise{f' by more than {short}' if short else ''}"
    )


def _improper_pair(core: PatternKernel) -> str:
    """Why a core of two variables is improper, or "". Both n must be positive, and the integrand must decay."""
    form = bivariate(core)
    for variable, n in zip(core.variables, form.n, strict=True):
        if n <= 0:
            return _too_few(core, (variable,), -n)
    if form.decay > 0:
        return ""
    ends = f"{1 if form.complete[2] > 0 else -1}" if form.power > 0 else "1 or -1"
    why = "there are too few observations" if form.determinant else "the W of those with both is singular"
    return f"the mass is infinite where the correlation of {core.named(core.variables)} nears {ends}: {why}"


def is_bounded_by_nested(core: PatternKernel) -> bool:
    """Whether the core is proper by a sufficient condition, which needs a complete factor with W positive definite.

    Order the variables, and let tau_i be the variance of the i-th given all before it. |Sigma_d| is at least the
    product of the tau_i in d. It is at most a constant times |Sigma| wherever that W leaves any mass, and so is each
    variance. That bounds the kernel by one with nested patterns, whose conditions are known.
    """
    if not core.complete.scatter.det():
        return False
    size = len(core.variables)
    others = [term for term in core.terms.values() if term.variables != core.variables]
    common = core.complete.weight + sum(min(term.weight, 0) for term in others) - (0 if core.complete.b else size - 1)
    weights = [sum(max(t.weight, 0) for t in others if variable in t.variables) for variable in core.variables]
    return all(common + weight > 2 * size + 1 - place for place, weight in enumerate(sorted(weights, reverse=True)))


def _too_little_weight(core: PatternKernel) -> str:
    """Why the mass is infinite as Sigma grows along some vector, or "".

    For a vector with support T, the patterns that meet T must weigh more than p + |T| + 1.
    """
    size = len(core.variables)
    if 2**size > _MOST_SUBSETS:
        subsets = [(variable,) for variable in core.variables] + [core.variables]
    else:
        subsets = _lightest_subsets(core)
    for subset in subsets:
        meeting = (term.weight for term in core.terms.values() if set(subset) & set(term.variables))
        if (short := size + len(subset) + 1 - sum(meeting, fmpq(0))) >= 0:
            return _too_few(core, subset, short)
    return ""


def _lightest_subsets(core: PatternKernel) -> list[Variables]:
    """Up to 100 sets T that seem in floats to have too little weight, worst first, for the exact test to confirm.

    A set is a corner of the cube {0, 1}^p. Cumulative sums along every axis give the weight within each set at once.
    """
    size = len(core.variables)
    within = numpy.zeros((2,) * size)
    for term in core.terms.values():
        within[tuple(int(variable in term.variables) for variable in core.variables)] = float(term.weight)
    for axis in range(size):
        within = within.cumsum(axis)
    # The patterns that meet T are those that do not lie within its complement.
    counts = numpy.bitwise_count(numpy.arange(2**size))
    slack = within.flat[-1] - within.ravel()[::-1] - counts - size - 1
    slack[0] = math.inf
    close = numpy.flatnonzero(slack <= 1e-9 * (1 + abs(within).max()))
    masks = close[numpy.argsort(slack[close], kind="stable")][:100].tolist()
    return [tuple(v for place, v in enumerate(core.variables[::-1]) if mask >> place & 1)[::-1] for mask in masks]


def _singular_direction(core: PatternKernel) -> str:
    """Why the mass is infinite as Sigma becomes singular along some vector, or "".

    The vector must be annihilated by the moments of every pattern that has its whole support. Starting from each
    pattern, the support shrinks to the variables that the null space uses, until it stays the same.
    """
    for start in sorted({core.variables, *core.terms}, key=lambda variables: (-len(variables), variables)):
        support = start
        while support:
            pooled = core.pooled(support)
            basis, nullity = pooled.moments.numer_denom()[0].nullspace()
            used = tuple(v for row, v in enumerate(support, 1) if any(basis[row, k] for k in range(nullity)))
            if used == support:
                if pooled.weight >= len(core.variables) - nullity + 3:
                    return (
                        f"the observations that have all of {core.named(support)} are too few, or lie in a hyperplane"
                    )
                break
            support = used
    return ""
