"""One Gauss-Legendre product rule, for a kernel that is analytic up to the finite ends of its region.

It needs far fewer points than a lattice, which spends most of its own on ends that might be singular: a normal orthant
probability in three variables is 30 times as quick. For an analytic kernel the error of n points an axis is about
rho^(-2n), for some rho > 1 (Trefethen, *Approximation Theory and Approximation Practice*, chapter 19). So the e-folds
that one order has reached predict the order that is needed. The result stands once two orders agree.
"""

from __future__ import annotations

import math
from functools import reduce

import numpy as np
from flint import arb

from eqcheck.numeric.precision import ball_precision
from eqcheck.numeric.quadrature.program.balls import Ball
from eqcheck.numeric.quadrature.program.integrand import Integrand, Unevaluable
from eqcheck.numeric.quadrature.program.schedule import Array
from eqcheck.numeric.quadrature.program.terms import ScalarTerm, factors
from eqcheck.numeric.quadrature.program.walk import ANY_VARIABLE, in_order
from eqcheck.numeric.quadrature.rules.agreement import disagreement
from eqcheck.numeric.quadrature.rules.audit import has_mixture
from eqcheck.numeric.quadrature.rules.grids import POINTS_AT_A_TIME
from eqcheck.numeric.quadrature.rules.panels import gauss_cloud
from eqcheck.numeric.quadrature.rules.piece import SmoothPiece
from eqcheck.numeric.quadrature.rules.samples import bounds_between, log_sum
from eqcheck.numeric.quadrature.task import Estimate, Subtask

METHOD = "Gauss-Legendre product rules of two orders, with interval bounds on the rest of the region"
_HIGHEST_ORDER = {2: 200, 3: 110, 4: 56, 5: 28}
_CELLS = {2: 32, 3: 16, 4: 10, 5: 6}
_FARTHEST = 1e5
_FLOAT_DEPTH, _FLOAT_NOISE = 27.0, 9
"""The e-folds that float64 can show, and how far short of them its noise may stop two orders from agreeing."""
_SAFETY = 10
_FIRST_ORDER, _LEAST_GROWTH, _MOST_GROWTH = 8, 1.1, 1.5
_CONVERGENCE_POWER = 0.8
"""The order grows as this power of the e-folds: a little less than in proportion, as entire kernels converge faster."""
_SHRINKINGS = 3


def _is_singular_at_an_end(body: ScalarTerm, ends: list[ScalarTerm]) -> bool:
    for term in in_order(body, within=ANY_VARIABLE):
        bases = [base for base, power in factors(term)[1] if power < 0 or power.denominator > 1]
        if term.op in ("log", "gamma", "besselk"):
            bases += term.args
        if any(base in ends for base in bases):
            return True
    return False


def _grid(nodes: list[Array]) -> Array:
    return np.stack(np.meshgrid(*nodes, indexing="ij")).reshape(len(nodes), -1)


def _shrunk(integrand: Integrand, nodes: list[Array], depth: float) -> tuple[Array, float, float] | None:
    """The box around the cells that matter, and the logs of a bound on the rest and of a guess of the mass."""
    logs = integrand.logs(_grid(nodes))[0].reshape([len(row) for row in nodes])
    boxes = np.stack([_grid([row[:-1] for row in nodes]), _grid([row[1:] for row in nodes])], axis=1)
    volumes = np.log(reduce(np.multiply.outer, map(np.diff, nodes)))
    bounds = bounds_between(logs, nodes, integrand.enclose(boxes, depth)) + volumes
    total = log_sum(np.nan_to_num(logs[(slice(-1),) * len(nodes)] + volumes, nan=-np.inf, posinf=np.inf))
    live = np.argwhere(~(bounds < total - depth - 10))
    if not (math.isfinite(total) and len(live)):
        return None
    first, last = live.min(axis=0), live.max(axis=0) + 1
    bounds[tuple(map(slice, first, last))] = -np.inf
    return np.array([row[[a, b]] for row, a, b in zip(nodes, first, last, strict=True)]), log_sum(bounds), total


def _box(integrand: Integrand, depth: float) -> tuple[Array, float, float] | None:
    """As `_shrunk`, from the whole region and then again on finer grids. None if the mass has no end in sight."""
    cells = _CELLS[len(integrand.variables)]
    half = np.concatenate([[0], np.geomspace(0.25, 64, cells - 2), [_FARTHEST / 100, _FARTHEST]])
    spans = {"unit": np.linspace(0, 1, 5), "positive": half, "real": np.concatenate([-half[:0:-2], half[::2]])}
    nodes, skipped = [spans[x.domain] for x in integrand.variables], []
    for _ in range(_SHRINKINGS):
        if (shrunk := _shrunk(integrand, nodes, depth)) is None or np.abs(shrunk[0]).max() >= _FARTHEST:
            return None
        skipped.append(shrunk[1])
        box, _, total = shrunk
        nodes = [np.linspace(low, high, cells + 1) for low, high in box]
    return box, log_sum(np.array(skipped)), total


def _rule(
    integrand: Integrand, box: Array, order: int, shift: float, allowed: float, task: Subtask
) -> tuple[Ball, float]:
    """The rule's sum and its absolute sum, in units of `exp(shift)`. Rounding may cost `exp(allowed)` of those."""
    size, value, mass = len(box), arb(0), 0.0
    # The ends are exact, so that the box meets the region's own.
    middles, halves = box.mean(axis=1)[None], np.diff(box, axis=1).T / 2
    starts = range(0, order**size, POINTS_AT_A_TIME)
    for start in starts:
        task.report(0.2 + 0.8 * start / order**size, "applying a Gauss rule")
        some = slice(start, start + POINTS_AT_A_TIME)
        nodes, _ = gauss_cloud(middles, halves, np.full((1, size), order), task.deadline, some)
        part = integrand.totals(nodes, np.array([0]), shift, allowed - math.log(len(starts)), task.bits)
        with ball_precision(task.bits):
            value, mass = value + part.sums[0], mass + float(part.masses[0])
    return value, mass


def by_product_rule(piece: SmoothPiece) -> Estimate | None:
    """None where the kernel has no finite end, is singular at one, is a mixture, or needs too high an order."""
    region, task = piece.region, piece.task
    ends = [end for x in region.variables if x.sign for end in (x, 1 - x)]
    if not ends or _is_singular_at_an_end(region.body, ends):
        return None
    integrand, depth = Integrand(region.body, region.variables, task.deadline), task.depth + math.log(4 * _SAFETY)
    try:
        with np.errstate(all="ignore"):
            if has_mixture(integrand) or (extent := _box(integrand, depth)) is None:
                return None
        box, skipped, shift = extent
        sums = _converged(integrand, _with_short_ends(box), shift, depth, task)
    except Unevaluable:
        return None
    if sums is None:
        return None
    value, mass = sums
    with ball_precision(task.bits):
        unit, outside = arb(shift).exp(), arb(max(skipped - shift, -2 * depth)).exp()
        inside = arb(-task.depth).exp() * mass / 4
        if not outside < inside:
            return None
        return Estimate((value + arb(0, (inside + outside).abs_upper())) * unit, unit * mass, (METHOD,))


def _with_short_ends(box: Array) -> Array:
    """Widened to ends of some 10 bits, so that its middle and its half-widths are exact."""
    grain = 2.0 ** np.floor(np.log2(np.diff(box, axis=1)) - 10)
    return np.stack([np.floor(box / grain)[:, 0], np.ceil(box / grain)[:, 1]], axis=1) * grain


def _converged(
    integrand: Integrand, box: Array, shift: float, depth: float, task: Subtask
) -> tuple[Ball, float] | None:
    """As `_rule`, at an order that agrees with a lower one to `depth` e-folds.

    Orders are tried in float64 until it runs out of digits, and only then at the full depth.
    """
    order, aim, mass = _FIRST_ORDER, min(depth, _FLOAT_DEPTH), 1.0
    previous: tuple[int, Ball] | None = None
    while order <= _HIGHEST_ORDER[len(box)]:
        allowed = math.log(mass) + (math.log(0.5) - task.depth if aim == depth else 2 - aim)
        value, mass = _rule(integrand, box, order, shift, allowed if previous else max(allowed, -aim), task)
        if not 0 < mass < 1e100:
            return None
        lower_order, reached = order, 0.0
        if previous is not None:
            lower_order, reached = previous[0], _agreement(value, previous[1], mass, aim, task)
        if reached == depth:
            return value, mass
        needed = lower_order * (depth / max(reached, 1)) ** _CONVERGENCE_POWER
        if aim < depth and reached > aim - _FLOAT_NOISE:
            previous, aim, order = None, depth, max(order, round(needed))
        else:
            previous, order = (order, value), round(min(max(needed, _LEAST_GROWTH * order + 2), _MOST_GROWTH * order))
        order += order % 2
    return None


def _agreement(first: Ball, second: Ball, mass: float, most: float, task: Subtask) -> float:
    """To how many e-folds of the mass two sums agree, up to `most`."""
    with ball_precision(task.bits):
        gap = disagreement(first, second) / mass
        return min(most, -float((gap.abs_upper() + arb(-most - 1).exp()).log()))
