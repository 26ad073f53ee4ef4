"""Gauss-Legendre rules on the boxes of a mesh. Each box is done at two orders, and halved while they disagree."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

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
"""The ladder of orders in use, all even. A box has a *rung* on it for each axis, and is done at that and the next."""
_TRUSTED_ORDER, _SHARE_OF_HIGH_ORDERS = 100, 0.3
"""Float64 overstates high orders, whose nodes cost their square. Halving the few boxes that need more is cheaper."""
_POINTS_AT_A_TIME = 150_000
_MOST_HALVINGS = 24
_SAFETY = 4
"""A box's error is taken for so many times the difference of its two rules."""
_MOST_REMEMBERED_NODES = 2**14
_HIGHEST_REMEMBERED_ORDER = 300
"""A longer rule is built under the deadline each time, as a cached one is built without."""


@lru_cache(maxsize=_MOST_REMEMBERED_NODES)
def _node(order: int, index: int, bits: int) -> tuple[Ball, Ball, Ball]:
    """One positive node of the Gauss-Legendre rule on (-1, 1), its mirror image, and the weight of both."""
    with ball_precision(bits):
        node, weight = arb.legendre_p_root(order, index, weight=True)
        return node, -node, weight


def _rule(order: int, form: Format, deadline: Deadline) -> Array:
    """The Gauss-Legendre rule of an even order on (-1, 1), as a row of nodes and a row of weights."""
    triples = []
    for index in range(order // 2):
        deadline.check()
        triples.append(_node(order, index, max(form.bits, CONSTANT_BITS)))
    nodes, images, weights = zip(*triples, strict=True)
    return np.stack([form.of_balls(nodes + images), form.of_balls(weights + weights)])


@lru_cache(maxsize=256)
def _float_rule(order: int, form: Format) -> Array:
    return _rule(order, form, NEVER)


def gauss_nodes(
    centres: Array, halves: Array, orders: Array, deadline: Deadline, part: slice = slice(None)
) -> tuple[Nodes, Array]:
    """The nodes of a Gauss product rule on each box, and the index of each box's first node. `part` selects nodes.

    The three arrays have the shape (boxes, variables). Along an axis, the ticks are the one-variable nodes of all the
    boxes, one box after another. The rules of all the orders in use are likewise laid end to end in one table.
    """
    used_orders, dimension = np.unique(orders), orders.shape[1]
    node_counts, first_ticks = orders.prod(axis=1), np.cumsum(orders, axis=0) - orders
    starts = np.cumsum(node_counts) - node_counts
    flat = np.arange(*part.indices(int(node_counts.sum())))
    box_of_node = np.searchsorted(starts, flat, side="right") - 1
    index_in_box, places = flat - starts[box_of_node], np.empty((dimension, len(flat)), dtype=np.intp)
    # Both are (variables, ticks). An axis with fewer ticks repeats them.
    tick_count = orders.sum(axis=0).max()
    box_of_tick, column_of_tick = np.empty((2, dimension, tick_count), dtype=np.intp)
    tick_to_column = (np.cumsum(used_orders) - used_orders)[np.searchsorted(used_orders, orders)] - first_ticks
    for axis in range(dimension):
        # A node's index in its box has a digit for each axis, whose base is the order there.
        index_in_box, digit = np.divmod(index_in_box, orders[box_of_node, axis])
        places[axis] = first_ticks[box_of_node, axis] + digit
        boxes = np.repeat(np.arange(len(orders)), orders[:, axis])
        box_of_tick[axis] = np.resize(boxes, tick_count)
        column_of_tick[axis] = np.resize(tick_to_column[boxes, axis] + np.arange(len(boxes)), tick_count)

    def exact(form: Format, chosen: Array) -> tuple[Array, Array]:
        """As `Nodes.exact`. In one variable each node is its own tick, so only the chosen ones are worked out."""
        is_cached = not form.is_ball and used_orders[-1] <= _HIGHEST_REMEMBERED_ORDER
        rules = [_float_rule(n, form) if is_cached else _rule(n, form, deadline) for n in used_orders.tolist()]
        ticks = places[0, chosen] if dimension == 1 else slice(None)
        unit_nodes, weights = np.concatenate(rules, axis=1)[:, column_of_tick[:, ticks]]
        middles, scales = (at_places(form.of_floats(x.T), box_of_tick[:, ticks]) for x in (centres, halves))
        weights = weights * scales
        chosen_weights = weights[0] if dimension == 1 else math.prod(at_places(weights, places[:, chosen]))
        return middles + scales * unit_nodes, chosen_weights

    points, weights = exact(DOUBLE, slice(None))
    slack = 2 * ROUNDING * (np.abs(points) + at_places(halves.T, box_of_tick))
    return Nodes(points[:, None] + slack[:, None] * OUTWARDS, weights, exact, places if dimension > 1 else None), starts


def _batches(counts: Array) -> Iterator[slice]:
    """Runs of boxes with about `_POINTS_AT_A_TIME` nodes in all, from each box's count of nodes."""
    ends = np.flatnonzero(np.diff(np.cumsum(counts) // _POINTS_AT_A_TIME, prepend=0))
    for start, stop in zip([0, *(ends + 1)], [*(ends + 1), len(counts)], strict=True):
        if stop > start:
            yield slice(start, stop)


class _BoxSum(NamedTuple):
    """In units of `exp(shift)`."""

    value: Ball
    """By the finer rule."""
    gap: Ball
    """Its disagreement with the coarser one."""
    mass: float


def _apply_rules(
    integrand: Integrand, task: Subtask, shift: float, centres: Array, halves: Array, rungs: Array, masses: Array
) -> Iterator[_BoxSum]:
    """Each box at the orders `_ORDERS[rungs]` and the next ones. The rounding allowance mostly follows the `masses`."""
    counts = _ORDERS[rungs + 1].prod(axis=1)
    for batch in _batches(counts):
        task.report(0.3 + 0.7 * counts[: batch.start].sum() / counts.sum(), "applying Gauss rules")
        share = 0.9 * masses[batch].sum() + 0.1 * counts[batch].sum() / counts.sum()
        # Every box comes twice: first all the coarser rules, then all the finer ones.
        orders = _ORDERS[np.concatenate([rungs[batch], rungs[batch] + 1])]
        both_centres, both_halves = np.tile(centres[batch], (2, 1)), np.tile(halves[batch], (2, 1))
        nodes, starts = gauss_nodes(both_centres, both_halves, orders, task.deadline)
        totals = integrand.totals(nodes, starts, shift, math.log(0.8 * share) - task.depth, task.bits)
        count = len(orders) // 2
        coarse, fine = totals.sums[:count], totals.sums[count:]
        with ball_precision(task.bits):
            gaps = list(map(disagreement, fine, coarse))
        yield from map(_BoxSum, fine, gaps, totals.masses[count:].tolist())


def integrate_mesh(mesh: Mesh, task: Subtask) -> Estimate:
    """The integral over a mesh by the task's engine, with the factor put back that the mesh took out."""
    if not len(mesh.orders):
        raise Unresolved("the kernel cannot be told from 0 anywhere")
    estimate = (second_opinion.on_mesh if task.engine == "mpmath" else _by_gauss_rules)(mesh, task)
    with ball_precision(task.bits + mesh.removed.numerator.bit_length()):
        scale = arb(to_fmpq(mesh.removed)).exp()
    return product_of([estimate, Estimate.exactly(scale)], task.bits)


def _by_gauss_rules(mesh: Mesh, task: Subtask) -> Estimate:
    """The sum over the boxes. One whose two rules differ by more than its share of the tolerance is halved and redone.

    The first round has half of what is allowed for that, and the later rounds share the rest.
    """
    centres, halves, masses = mesh.boxes.centres, mesh.boxes.halves, np.exp(mesh.boxes.mass - mesh.total)
    orders = np.minimum(mesh.orders, _TRUSTED_ORDER + _SHARE_OF_HIGH_ORDERS * mesh.orders)
    rungs = np.minimum(np.searchsorted(_ORDERS, orders), len(_ORDERS) - 2)
    value, mass, trouble = arb(0), 0.0, ""
    with ball_precision(task.bits):
        allowed = arb(-task.depth).exp() / (10 * _SAFETY)
    for halvings in range(_MOST_HALVINGS + 1):
        results = list(_apply_rules(mesh.integrand, task, mesh.total, centres, halves, rungs, masses))
        with ball_precision(task.bits):
            share = allowed / (len(results) * (2 if not halvings else 2 * _MOST_HALVINGS))
            failed = np.array([not box.gap < share for box in results])
            if failed.any() and (halvings == _MOST_HALVINGS or failed.sum() > MOST_BOXES):
                failed[:], trouble = False, "rules of different orders do not agree"
            for box, has_failed in zip(results, failed, strict=True):
                if not has_failed:
                    value, mass = value + box.value + arb(0, (_SAFETY * box.gap).abs_upper()), mass + box.mass
        if not failed.any():
            break
        centres, halves, origins = halved(centres[failed], halves[failed], np.ones_like(rungs[failed]))
        rungs, masses = rungs[failed][origins], masses[failed][origins] / 2 ** centres.shape[1]
    with ball_precision(task.bits):
        unit, skipped = arb(mesh.total).exp(), arb(max(mesh.skipped - mesh.total, -2 * task.depth)).exp()
        return Estimate((value + arb(0, skipped + allowed)) * unit, unit * mass, (METHOD,), trouble)
