"""Samples on a grid: their places, their neighbours, their sum, and what can lie between them."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from eqcheck.numeric.quadrature.program.integrand import Enclosure
from eqcheck.numeric.quadrature.program.schedule import Array


def log_sum(logs: Array) -> float:
    """log(sum(exp(logs))), without overflow."""
    top = float(np.max(logs, initial=-np.inf))
    return top + math.log(np.exp(logs - top).sum()) if math.isfinite(top) else top


def tensor_grid(nodes: Array, dimension: int) -> Array:
    """Every point whose coordinates are all among the nodes, with the shape (dimension, points)."""
    return nodes[np.indices((len(nodes),) * dimension).reshape(dimension, -1)]


def bounds_between(logs: Array, places: Sequence[Array], cells: Enclosure) -> Array:
    """An upper bound of log |f| in each cell of a grid, from interval arithmetic or from the samples' curvature.

    The last axes of `logs` run over the grid, whose coordinates along each are in `places`. Any axes before them run
    over several grids. The result is one shorter along each axis of the grid.

    Intervals alone overestimate where large terms cancel. Where no part of the formula turns or changes abruptly,
    log |f| is smooth: it rises above its corners only where the samples turn, and as far as their curvature allows.
    """
    first_axis = logs.ndim - len(places)
    from_samples, margins = logs, []
    for axis, place in enumerate(places, start=first_axis):
        margins.append(np.moveaxis(_rise_between(np.moveaxis(logs, axis, -1), place), -1, axis))
        from_samples = _larger_neighbour(from_samples, axis)
    for margin in margins:
        # A margin belongs to an edge, and a cell takes the largest of its parallel edges'.
        for axis in range(logs.ndim):
            if margin.shape[axis] > from_samples.shape[axis]:
                margin = _larger_neighbour(margin, axis)
        from_samples = from_samples + margin
    from_intervals = cells.high.reshape(from_samples.shape)
    # A cell's curvature is taken from its neighbours' samples, so they must be smooth too.
    is_unsafe = dilated((cells.abrupt | cells.turns).reshape(from_samples.shape), first_axis)
    return np.where(is_unsafe, from_intervals, np.fmin(from_intervals, from_samples))


def _rise_between(logs: Array, places: Array) -> Array:
    """How far a smooth function may rise above each two neighbouring samples along the last axis.

    It is 0 where the slope keeps its sign over that step and the two beside it. Elsewhere, a parabola with second
    divided difference b rises b h^2 / 4 above its chord over a step h, and four times that is allowed.
    """
    steps = np.diff(places)
    slopes = np.diff(logs) / steps
    bends = np.diff(slopes) / (steps[1:] + steps[:-1])
    slope_before = slopes[..., :1] - 2 * steps[0] * bends[..., :1]
    slope_after = slopes[..., -1:] + 2 * steps[-1] * bends[..., -1:]
    signs = np.sign(np.concatenate([slope_before, slopes, slope_after], axis=-1))
    is_monotone = signs[..., 2:] * signs[..., 1:-1] + signs[..., :-2] * signs[..., 1:-1] == 2
    bends = np.abs(np.concatenate([bends[..., :1], bends, bends[..., -1:]], axis=-1))
    return np.where(is_monotone, 0, np.maximum(bends[..., 1:], bends[..., :-1]) * steps**2)


def dilated(mask: Array, first_axis: int = 0) -> Array:
    """The mask with the two neighbours of each marked place added, along each axis from `first_axis` on."""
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
