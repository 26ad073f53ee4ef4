"""Gauss-Legendre rules on the boxes of a mesh. Each box is done at two orders, and halved while they disagree."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from flint import arb

from eqcheck.numeric.precision import ball_precision
from eqcheck.numeric.quadrature.program.balls import CONSTANT_BITS, Ball
from eqcheck.numeric.quadrature.program.formats import DOUBLE, Format
from eqcheck.numeric.quadrature.program.integrand import Cloud, Integrand
from eqcheck.numeric.quadrature.program.intervals import ROUNDING, SIDES
from eqcheck.numeric.quadrature.program.schedule import Array
from eqcheck.numeric.quadrature.rules import second_opinion
from eqcheck.numeric.quadrature.rules.agreement import disagreement
from eqcheck.numeric.quadrature.rules.mesh import MOST_BOXES, Mesh, halved
from eqcheck.numeric.quadrature.task import Estimate, Task, Unresolved, product_of
from eqcheck.numeric.rationals import to_fmpq

METHOD = "Gauss-Legendre rules of two orders on an adaptive mesh, with interval bounds between the samples"
_ORDERS = np.array([4, 8, 12, 16, 22, 28, *(2 * round(18 * 1.25**step) for step in range(30))])
_POINTS_AT_A_TIME = 150_000
_MOST_HALVINGS = 24
_SAFETY = 4


@lru_cache(maxsize=256)
def _gauss_balls(order: int, bits: int) -> tuple[list[Ball], list[Ball]]:
    with ball_precision(bits):
        nodes, weights = zip(*(arb.legendre_p_root(order, k, weight=True) for k in range(order // 2)), strict=True)
        return [*nodes, *(-node for node in nodes)], [*weights, *weights]


@lru_cache(maxsize=256)
def _gauss(order: int, form: Format) -> Array:
    """A row of nodes and a row of weights."""
    return np.stack([form.of_balls(row) for row in _gauss_balls(order, max(form.bits, CONSTANT_BITS))])


def gauss_cloud(centres: Array, halves: Array, orders: Array, part: slice = slice(None)) -> tuple[Cloud, Array]:
    """The points of a tensor rule on each box, and where each box's points start."""
    used = np.unique(orders)
    offsets = (np.cumsum(used) - used)[np.searchsorted(used, orders)]
    counts = orders.prod(axis=1)
    starts = np.cumsum(counts) - counts
    places = np.arange(*part.indices(int(counts.sum())))
    box = np.searchsorted(starts, places, side="right") - 1
    rest, nodes = places - starts[box], np.empty((orders.shape[1], len(box)), dtype=np.intp)
    for axis in range(orders.shape[1]):
        rest, place = np.divmod(rest, orders[box, axis])
        nodes[axis] = offsets[box, axis] + place

    def exact(form: Format, chosen: Array) -> tuple[Array, Array]:
        table = np.concatenate([_gauss(order, form) for order in used.tolist()], axis=1)
        scales = form.of_floats(halves.T)[:, box[chosen]]
        points = form.of_floats(centres.T)[:, box[chosen]] + scales * table[0][nodes[:, chosen]]
        return points, math.prod(scales * table[1][nodes[:, chosen]])

    points, weights = exact(DOUBLE, slice(None))
    slack = 2 * ROUNDING * (np.abs(points) + halves.T[:, box])
    return Cloud(points[:, None] + slack[:, None] * SIDES, weights, exact), starts


def _batches(counts: Array) -> Iterator[slice]:
    ends = np.flatnonzero(np.diff(np.cumsum(counts) // _POINTS_AT_A_TIME, prepend=0))
    for start, stop in zip([0, *(ends + 1)], [*(ends + 1), len(counts)], strict=True):
        if stop > start:
            yield slice(start, stop)


def _apply_rules(
    integrand: Integrand, task: Task, shift: float, centres: Array, halves: Array, steps: Array, masses: Array
) -> Iterator[tuple[Ball, Ball, float]]:
    """For each box the finer rule's sum, its distance from the coarser one's, and the absolute sum."""
    counts = _ORDERS[steps + 1].prod(axis=1)
    for batch in _batches(counts):
        task.report(0.3 + 0.7 * counts[: batch.start].sum() / counts.sum(), "applying Gauss rules")
        share = 0.9 * masses[batch].sum() + 0.1 * counts[batch].sum() / counts.sum()
        orders = _ORDERS[np.concatenate([steps[batch], steps[batch] + 1])]
        cloud, starts = gauss_cloud(np.tile(centres[batch], (2, 1)), np.tile(halves[batch], (2, 1)), orders)
        found = integrand.totals(cloud, starts, shift, math.log(0.8 * share) - task.depth, task.bits)
        count = len(orders) // 2
        with ball_precision(task.bits):
            gaps = list(map(disagreement, found.sums[count:], found.sums[:count]))
        yield from zip(found.sums[count:], gaps, found.masses[count:].tolist(), strict=True)


def integrate_mesh(mesh: Mesh, task: Task) -> Estimate:
    if not len(mesh.orders):
        raise Unresolved("the kernel cannot be told from 0 anywhere")
    found = (second_opinion.on_mesh if task.engine == "mpmath" else _by_gauss_rules)(mesh, task)
    with ball_precision(task.bits + mesh.removed.numerator.bit_length()):
        scale = arb(to_fmpq(mesh.removed)).exp()
    return product_of([found, Estimate.exactly(scale)], task.bits)


def _by_gauss_rules(mesh: Mesh, task: Task) -> Estimate:
    centres, halves, masses = mesh.boxes.centres, mesh.boxes.halves, np.exp(mesh.boxes.mass - mesh.total)
    steps = np.minimum(np.searchsorted(_ORDERS, mesh.orders), len(_ORDERS) - 2)
    value, mass, trouble = arb(0), 0.0, ""
    with ball_precision(task.bits):
        allowed = arb(-task.depth).exp() / (10 * _SAFETY)
    for halvings in range(_MOST_HALVINGS + 1):
        found = list(_apply_rules(mesh.integrand, task, mesh.total, centres, halves, steps, masses))
        with ball_precision(task.bits):
            share = allowed / (len(found) * (2 if not halvings else 2 * _MOST_HALVINGS))
            failed = np.array([not gap < share for _, gap, _ in found])
            if halvings == _MOST_HALVINGS or failed.sum() > MOST_BOXES:
                failed[:], trouble = False, "rules of different orders do not agree" * bool(failed.any())
            for (fine, gap, size), again in zip(found, failed, strict=True):
                if not again:
                    value, mass = value + fine + arb(0, (_SAFETY * gap).abs_upper()), mass + size
        if not failed.any():
            break
        centres, halves, origins = halved(centres[failed], halves[failed], np.ones_like(steps[failed]))
        steps, masses = steps[failed][origins], masses[failed][origins] / 2 ** centres.shape[1]
    with ball_precision(task.bits):
        unit, skipped = arb(mesh.total).exp(), arb(max(mesh.skipped - mesh.total, -2 * task.depth)).exp()
        return Estimate((value + arb(0, skipped + allowed)) * unit, unit * mass, (METHOD,), trouble)
