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
from eqcheck.numeric.quadrature.program.integrand import Integrand, Nodes
from eqcheck.numeric.quadrature.program.intervals import OUTWARDS, ROUNDING
from eqcheck.numeric.quadrature.program.schedule import Array, at_places
from eqcheck.numeric.quadrature.rules import second_opinion
from eqcheck.numeric.quadrature.rules.agreement import disagreement
from eqcheck.numeric.quadrature.rules.mesh import MOST_BOXES, Mesh, halved
from eqcheck.numeric.quadrature.task import Estimate, Subtask, Unresolved, product_of
from eqcheck.numeric.rationals import to_fmpq
from eqcheck.symbolic.deadline import NEVER, Deadline

METHOD = "Gauss-Legendre rules of two orders on an adaptive mesh, with interval bounds between the samples"
_ORDERS = np.array([4, 8, 12, 16, 22, 28, *(2 * round(18 * 1.25**step) for step in range(30))])
_TRUSTED_ORDER, _SHARE_OF_HIGH_ORDERS = 100, 0.3
"""Float64 overstates high orders, whose nodes cost their square. Halving the few boxes that need more is cheaper."""
_POINTS_AT_A_TIME = 150_000
_MOST_HALVINGS = 24
_SAFETY = 4
_MOST_REMEMBERED_NODES = 2**14
_HIGHEST_REMEMBERED_ORDER = 300


@lru_cache(maxsize=_MOST_REMEMBERED_NODES)
def _node(order: int, index: int, bits: int) -> tuple[Ball, Ball, Ball]:
    """With its mirror image and its weight."""
    with ball_precision(bits):
        node, weight = arb.legendre_p_root(order, index, weight=True)
        return node, -node, weight


def _rule(order: int, form: Format, deadline: Deadline) -> Array:
    """A row of nodes and a row of weights."""
    triples = []
    for index in range(order // 2):
        deadline.check()
        triples.append(_node(order, index, max(form.bits, CONSTANT_BITS)))
    nodes, images, weights = zip(*triples, strict=True)
    return np.stack([form.of_balls(nodes + images), form.of_balls(weights + weights)])


@lru_cache(maxsize=256)
def _float_rule(order: int, form: Format) -> Array:
    return _rule(order, form, NEVER)


def gauss_cloud(
    centres: Array, halves: Array, orders: Array, deadline: Deadline, part: slice = slice(None)
) -> tuple[Nodes, Array]:
    """The points of a product rule on each box, and the place of each box's first point. `part` selects points.

    Along an axis, the *ticks* are the nodes of all boxes in a row. `owners` has each tick's box, `nodes` its place
    among the rules of all the orders in use, and `places` each point's tick.
    """
    used, dimension = np.unique(orders), orders.shape[1]
    counts, firsts = orders.prod(axis=1), np.cumsum(orders, axis=0) - orders
    starts = np.cumsum(counts) - counts
    flat = np.arange(*part.indices(int(counts.sum())))
    box = np.searchsorted(starts, flat, side="right") - 1
    rest, places = flat - starts[box], np.empty((dimension, len(box)), dtype=np.intp)
    owners, nodes = np.empty((2, dimension, orders.sum(axis=0).max()), dtype=np.intp)
    offsets = (np.cumsum(used) - used)[np.searchsorted(used, orders)] - firsts
    for axis in range(dimension):
        rest, place = np.divmod(rest, orders[box, axis])
        places[axis] = firsts[box, axis] + place
        tick_boxes = np.repeat(np.arange(len(orders)), orders[:, axis])
        owners[axis], nodes[axis] = (
            np.resize(x, len(owners[0])) for x in (tick_boxes, offsets[tick_boxes, axis] + np.arange(len(tick_boxes)))
        )

    def exact(form: Format, chosen: Array) -> tuple[Array, Array]:
        is_quick = not form.is_ball and used[-1] <= _HIGHEST_REMEMBERED_ORDER
        rules = [_float_rule(order, form) if is_quick else _rule(order, form, deadline) for order in used.tolist()]
        ticks = places[0, chosen] if dimension == 1 else slice(None)
        unit, weights = np.concatenate(rules, axis=1)[:, nodes[:, ticks]]
        middles, scales = (at_places(form.of_floats(x.T), owners[:, ticks]) for x in (centres, halves))
        weights = weights * scales
        chosen_weights = weights[0] if dimension == 1 else math.prod(at_places(weights, places[:, chosen]))
        return middles + scales * unit, chosen_weights

    points, weights = exact(DOUBLE, slice(None))
    slack = 2 * ROUNDING * (np.abs(points) + at_places(halves.T, owners))
    return Nodes(points[:, None] + slack[:, None] * OUTWARDS, weights, exact, places if dimension > 1 else None), starts


def _batches(counts: Array) -> Iterator[slice]:
    ends = np.flatnonzero(np.diff(np.cumsum(counts) // _POINTS_AT_A_TIME, prepend=0))
    for start, stop in zip([0, *(ends + 1)], [*(ends + 1), len(counts)], strict=True):
        if stop > start:
            yield slice(start, stop)


def _apply_rules(
    integrand: Integrand, task: Subtask, shift: float, centres: Array, halves: Array, steps: Array, masses: Array
) -> Iterator[tuple[Ball, Ball, float]]:
    """For each box the finer rule's sum, its distance from the coarser one's, and the absolute sum."""
    counts = _ORDERS[steps + 1].prod(axis=1)
    for batch in _batches(counts):
        task.report(0.3 + 0.7 * counts[: batch.start].sum() / counts.sum(), "applying Gauss rules")
        share = 0.9 * masses[batch].sum() + 0.1 * counts[batch].sum() / counts.sum()
        orders = _ORDERS[np.concatenate([steps[batch], steps[batch] + 1])]
        nodes, starts = gauss_cloud(
            np.tile(centres[batch], (2, 1)), np.tile(halves[batch], (2, 1)), orders, task.deadline
        )
        totals = integrand.totals(nodes, starts, shift, math.log(0.8 * share) - task.depth, task.bits)
        count = len(orders) // 2
        with ball_precision(task.bits):
            gaps = list(map(disagreement, totals.sums[count:], totals.sums[:count]))
        yield from zip(totals.sums[count:], gaps, totals.masses[count:].tolist(), strict=True)


def integrate_mesh(mesh: Mesh, task: Subtask) -> Estimate:
    if not len(mesh.orders):
        raise Unresolved("the kernel cannot be told from 0 anywhere")
    estimate = (second_opinion.on_mesh if task.engine == "mpmath" else _by_gauss_rules)(mesh, task)
    with ball_precision(task.bits + mesh.removed.numerator.bit_length()):
        scale = arb(to_fmpq(mesh.removed)).exp()
    return product_of([estimate, Estimate.exactly(scale)], task.bits)


def _by_gauss_rules(mesh: Mesh, task: Subtask) -> Estimate:
    """A box whose two rules differ by more than its share of the tolerance is halved, and done again."""
    centres, halves, masses = mesh.boxes.centres, mesh.boxes.halves, np.exp(mesh.boxes.mass - mesh.total)
    orders = np.minimum(mesh.orders, _TRUSTED_ORDER + _SHARE_OF_HIGH_ORDERS * mesh.orders)
    steps = np.minimum(np.searchsorted(_ORDERS, orders), len(_ORDERS) - 2)
    value, mass, trouble = arb(0), 0.0, ""
    with ball_precision(task.bits):
        allowed = arb(-task.depth).exp() / (10 * _SAFETY)
    for halvings in range(_MOST_HALVINGS + 1):
        results = list(_apply_rules(mesh.integrand, task, mesh.total, centres, halves, steps, masses))
        with ball_precision(task.bits):
            share = allowed / (len(results) * (2 if not halvings else 2 * _MOST_HALVINGS))
            failed = np.array([not gap < share for _, gap, _ in results])
            if failed.any() and (halvings == _MOST_HALVINGS or failed.sum() > MOST_BOXES):
                failed[:], trouble = False, "rules of different orders do not agree"
            for (fine, gap, size), again in zip(results, failed, strict=True):
                if not again:
                    value, mass = value + fine + arb(0, (_SAFETY * gap).abs_upper()), mass + size
        if not failed.any():
            break
        centres, halves, origins = halved(centres[failed], halves[failed], np.ones_like(steps[failed]))
        steps, masses = steps[failed][origins], masses[failed][origins] / 2 ** centres.shape[1]
    with ball_precision(task.bits):
        unit, skipped = arb(mesh.total).exp(), arb(max(mesh.skipped - mesh.total, -2 * task.depth)).exp()
        return Estimate((value + arb(0, skipped + allowed)) * unit, unit * mass, (METHOD,), trouble)
