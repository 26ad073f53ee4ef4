"""Showing that an integral does not exist.

By Fubini's theorem it is enough that the kernel is not integrable along a bundle of parallel lines. In logarithmic
coordinates, such lines reach every end, edge and corner of the region at every simple ratio of rates.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from functools import reduce
from typing import NoReturn

import numpy as np
from flint import fmpq_mat, fmpz

from eqcheck.numeric.quadrature.program.integrand import Integrand
from eqcheck.numeric.quadrature.program.schedule import Array
from eqcheck.numeric.quadrature.program.terms import Rational, ScalarTerm, summands
from eqcheck.numeric.quadrature.program.walk import ANY_VARIABLE, in_order
from eqcheck.numeric.quadrature.regions.charts import describe_limit, unconstrained
from eqcheck.numeric.quadrature.regions.region import Region
from eqcheck.numeric.quadrature.rules.tails import Ray, fails_to_fall
from eqcheck.numeric.rationals import to_fmpq
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import Divergent

_SCREENS = np.array([6.0, 12.0, 20.0, 100.0, 170.0])
"""The distances at which float64 compares the kernel along a ray, to choose the rays that balls will follow."""
_OFFSETS = 8
"""So many parallel rays are screened in each direction."""
_MOST_LINES = 300
"""Subsets of the linear combinations that are searched for a direction along which they are constant."""
_MOST_CONFIRMATIONS = 12
"""Suspects of each kind that are followed in balls."""
_BUNDLE = 2.0**-7
"""How far the lines of a bundle lie from its suspect, in each coordinate."""
_LINE_DISTANCES, _FALL_OF_A_RECIPROCAL = (2.0**14, 2.0**20), 4.2
"""Between these two distances, 1/s falls by just under so many e-folds."""


def diverges(region: Region, ray: Ray, reason: str = "the kernel is not integrable") -> NoReturn:
    where = describe_limit(region, ray.start, ray.direction)
    raise Divergent(f"the integral diverges: {reason}" + (f" as {where}" if where else ""))


def _directions(size: int) -> Array:
    """The directions to screen, one a row: small coprime whole numbers, or in many variables axes and one diagonal."""
    if size > 5:
        return np.concatenate([np.eye(size), -np.eye(size), np.ones((1, size)), -np.ones((1, size))])
    rates = (0, 1, -1, 2, -2) if size <= 3 else (0, 1, -1)
    coprime = [rate for rate in itertools.product(rates, repeat=size) if np.gcd.reduce(rate) == 1]
    return np.array(sorted(coprime, key=lambda rate: np.abs(rate).sum()), dtype=float)


def _suspect_rays(integrand: Integrand) -> Iterator[Ray]:
    """Rays along which float64 sees no fall of s |f(s)|: the highest in each direction, the plainest first."""
    size = len(integrand.variables)
    directions = _directions(size)
    starts = np.random.default_rng(0).standard_normal((_OFFSETS, size)) * np.geomspace(0.5, 3, _OFFSETS)[:, None]
    # (directions, starts, distances, variables)
    points = starts[None, :, None] + directions[:, None, None] * _SCREENS[:, None]
    with np.errstate(all="ignore"):
        flat = points.reshape(-1, size).T
        bounds = integrand.enclose(np.stack([flat, flat], axis=1))
        lows, highs = (ends.reshape(points.shape[:-1]) + np.log(_SCREENS) for ends in (bounds.low, bounds.high))
        falls = (highs[..., 1:] < lows[..., :-1]) | (highs[..., 1:] < -1e250)
        rises = lows[..., 1:] > highs[..., :-1]
        # The furthest step that float64 can judge decides.
        steps = np.arange(1, len(_SCREENS))
        last_fall, last_rise = np.where(falls, steps, 0).max(axis=-1), np.where(rises, steps, 0).max(axis=-1)
        is_suspect = last_fall <= last_rise
    for direction in np.flatnonzero(is_suspect.any(axis=1)):
        heights = np.nan_to_num(highs[direction, :, 1], posinf=-1e300)
        highest = np.argmax(np.where(is_suspect[direction], heights, -np.inf))
        yield Ray(tuple(starts[highest].tolist()), tuple(directions[direction].tolist()))


def _bundle_diverges(body: ScalarTerm, variables: list[ScalarTerm], ray: Ray, deadline: Deadline) -> bool:
    """Whether the kernel is not integrable along three random lines beside the ray. One line alone has no measure."""
    nudges = np.random.default_rng(1).uniform(-_BUNDLE, _BUNDLE, (3, len(variables)))
    rays = [Ray(tuple((ray.start + nudge).tolist()), ray.direction) for nudge in nudges]
    return all(fails_to_fall(body, variables, nudged, deadline) for nudged in rays)


def _flat_directions(body: ScalarTerm, variables: list[ScalarTerm]) -> list[tuple[float, ...]]:
    """Directions that keep the linear combinations inside functions and powers fixed: (1, -1) for f(x + y).

    One that fixes them all is a parameter that the kernel does not identify. One that fixes n - 1 of them, in n
    variables, may be the edge of a cone where data are separated.
    Each comes from an exact null space. It is left out if it is an axis, or if float64 cannot hold it exactly.
    """
    forms: dict[tuple[Rational, ...], None] = {}
    for term in in_order(body, within=ANY_VARIABLE):
        for arg in term.args if term.op != "sum" else ():
            weights = dict(summands(arg)[1])
            forms[tuple(weights.get(x, 0) for x in variables)] = None
    rows = [[to_fmpq(weight) for weight in form] for form in forms if any(form)] or [[0] * len(variables)]
    subsets = itertools.islice(itertools.combinations(rows, len(variables) - 1), _MOST_LINES)
    directions: dict[tuple[float, ...], None] = {}
    for chosen in [rows, *subsets]:
        matrix = fmpq_mat(list(chosen))
        basis, count = (matrix.transpose() * matrix).numer_denom()[0].nullspace()
        for entries in basis.transpose().tolist()[:count]:
            whole = [entry // reduce(fmpz.gcd, entries) for entry in entries]
            bits, is_oblique = max(entry.bit_length() for entry in whole), len(whole) - whole.count(0) > 1
            if bits < 53 and is_oblique:
                # Dividing by a power of 2 is exact, and brings the largest entry just below 1.
                directions.update({tuple(side * int(entry) / 2.0**bits for entry in whole): None for side in (1, -1)})
    return list(directions)


def _suspect_lines(chart: Region, integrand: Integrand) -> Iterator[Ray]:
    """Rays in flat directions along which the kernel falls no faster than 1 / s, as float64 sees it."""
    if not (directions := _flat_directions(chart.body, chart.variables)):
        return
    start, distances = (0.3,) * len(chart.axes), np.array(_LINE_DISTANCES)
    points = (start + np.array(directions)[:, None] * distances[:, None]).reshape(-1, len(start)).T
    with np.errstate(all="ignore"):
        near, far = integrand.logs(points)[0].reshape(-1, 2).T
        yield from (Ray(start, directions[place]) for place in np.flatnonzero(far > near - _FALL_OF_A_RECIPROCAL))


def check_convergence(region: Region, plain: Region, integrand: Integrand, deadline: Deadline) -> None:
    """Raises `Divergent` if that can be shown for a smooth region of several variables.

    `plain` is its chart without stretched lines, and `integrand` is the kernel there.
    """
    for ray in itertools.islice(_suspect_lines(plain, integrand), _MOST_CONFIRMATIONS):
        if _bundle_diverges(plain.body, plain.variables, ray, deadline):
            diverges(plain, ray, "the kernel does not fall off along a line")
    chart = unconstrained(region, deadline, stretch_lines=True)
    for ray in itertools.islice(_suspect_rays(Integrand(chart.body, chart.variables, deadline)), _MOST_CONFIRMATIONS):
        if _bundle_diverges(chart.body, chart.variables, ray, deadline):
            diverges(chart, ray)
