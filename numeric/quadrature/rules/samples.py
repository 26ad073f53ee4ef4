"""Samples on a grid: their places, their neighbours, their sum, and what can lie between them."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from eqcheck.numeric.quadrature.program.integrand import Enclosure
from eqcheck.numeric.quadrature.program.schedule import Array


def log_sum(logs: Array) -> float:
    top = float(np.max(logs, initial=-np.inf))
    return top + math.log(np.exp(logs - top).sum()) if math.isfinite(top) else top


def tensor_grid(nodes: Array, dimension: int) -> Array:
    return nodes[np.indices((len(nodes),) * dimension).reshape(dimension, -1)]


def bounds_between(logs: Array, places: Sequence[Array], cells: Enclosure) -> Array:
    """An upper bound of log |f| in each cell of a grid, from interval arithmetic or from the samples' curvature.

    Intervals alone overestimate where large terms cancel. Where no part of the formula turns or changes abruptly,
    log |f| is smooth: it rises above its corners only where the samples turn, and as far as their curvature allows.
    A parabola with second divided difference b rises b h^2 / 4 above its chord over a step h. Four times that is added.
    """
    highest = logs
    margins = []
    for axis, place in enumerate(places, start=logs.ndim - len(places)):
        steps = np.diff(place)
        slopes = np.diff(np.moveaxis(logs, axis, -1)) / steps
        bends = np.diff(slopes) / (steps[1:] + steps[:-1])
        first, last = (
            slopes[..., :1] - 2 * steps[0] * bends[..., :1],
            slopes[..., -1:] + 2 * steps[-1] * bends[..., -1:],
        )
        signs = np.sign(np.concatenate([first, slopes, last], axis=-1))
        is_monotone = signs[..., 2:] * signs[..., 1:-1] + signs[..., :-2] * signs[..., 1:-1] == 2
        bends = np.abs(np.concatenate([bends[..., :1], bends, bends[..., -1:]], axis=-1))
        margin = np.where(is_monotone, 0, np.maximum(bends[..., 1:], bends[..., :-1]) * steps**2)
        margins.append(np.moveaxis(margin, -1, axis))
        highest = _larger_neighbour(highest, axis)
    for margin in margins:
        for axis in range(logs.ndim):
            margin = _larger_neighbour(margin, axis) if margin.shape[axis] > highest.shape[axis] else margin
        highest = highest + margin
    high, abrupt = cells.high.reshape(highest.shape), (cells.abrupt | cells.turns).reshape(highest.shape)
    # A cell's curvature is taken from its neighbours' samples, so they must be smooth too.
    return np.where(dilated(abrupt, first_axis=logs.ndim - len(places)), high, np.fmin(high, highest))


def dilated(mask: Array, first_axis: int = 0) -> Array:
    grown = mask.copy()
    for axis in range(first_axis, mask.ndim):
        before = (slice(None),) * axis
        grown[(*before, slice(1, None))] |= mask[(*before, slice(-1))]
        grown[(*before, slice(-1))] |= mask[(*before, slice(1, None))]
    return grown


def _larger_neighbour(values: Array, axis: int) -> Array:
    before = (slice(None),) * axis
    return np.maximum(values[(*before, slice(1, None))], values[(*before, slice(-1))])


def largest_at_corners(values: Array) -> Array:
    """For each cell of a stack of grids, in one row: the largest of the values at its corners."""
    for axis in range(1, values.ndim):
        values = _larger_neighbour(values, axis)
    return values.ravel()
