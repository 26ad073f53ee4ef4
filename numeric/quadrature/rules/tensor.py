"""One Gauss-Legendre product rule, for a kernel that is analytic up to the finite ends of its region.

It needs far fewer points than a lattice, which spends most of its own on ends that might be singular: a normal orthant
probability in three variables is 30 times as quick. For an analytic kernel the error of n points an axis is about
rho^(-2n), for some rho > 1 (Trefethen, *Approximation Theory and Approximation Practice*, chapter 19). So the e-folds
that one order has reached predict the order that is needed. The result stands once two orders agree.
"""

from __future__ import annotations

import math
from functools import reduce
from typing import NamedTuple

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
from eqcheck.numeric.quadrature.rules.panels import gauss_nodes
from eqcheck.numeric.quadrature.rules.piece import SmoothPiece
from eqcheck.numeric.quadrature.rules.samples import bounds_between, log_sum
from eqcheck.numeric.quadrature.task import Estimate, Subtask

METHOD = "Gauss-Legendre product rules of two orders, with interval bounds on the rest of the region"
_HIGHEST_ORDER = {2: 200, 3: 110, 4: 56, 5: 28}
"""By the number of variables. A kernel that needs more is left to a lattice."""
_CELLS = {2: 32, 3: 16, 4: 10, 5: 6}
"""By the number of variables: the cells along each axis of the grids that find the box with the mass."""
_FARTHEST = 1e5
"""Those grids end here. A kernel whose mass reaches their last cell is left to a lattice."""
_FLOAT_DEPTH, _FLOAT_NOISE = 27.0, 9
"""The e-folds that float64 can show, and how far short of them its noise may stop two orders from agreeing."""
_SAFETY = 10
"""Two orders must agree to the tolerance over 4 times this."""
_FIRST_ORDER, _LEAST_GROWTH, _MOST_GROWTH = 8, 1.1, 1.5
"""The first order, and about the least and the most factor from one order to the next."""
_CONVERGENCE_POWER = 0.8
"""The order grows as this power of the e-folds: a little less than in proportion, as entire kernels converge faster."""
_SHRINKINGS = 3
"""So many grids in turn, each over the box that the last one left."""


def _is_singular_at_an_end(body: ScalarTerm, ends: list[ScalarTerm]) -> bool:
    """Whether one of `ends`, the terms x and 1 - x that vanish at the limits, gives a pole or a branch point."""
    for term in in_order(body, within=ANY_VARIABLE):
        bases = [base for base, power in factors(term)[1] if power < 0 or power.denominator > 1]
        if term.op in ("log", "gamma", "besselk"):
            bases += term.args
        if any(base in ends for base in bases):
            return True
    return False


def _grid(rows: list[Array]) -> Array:
    """Every point with one coordinate from each row, with the shape (variables, points)."""
    return np.stack(np.meshgrid(*rows, indexing="ij")).reshape(len(rows), -1)


class _MassBox(NamedTuple):
    ends: Array
    """Shape (variables, 2): a box that holds all the mass that matters."""
    skipped: float
    """The log of a bound on what lies outside it."""
    log_mass: float
    """A guess."""


def _shrunk(integrand: Integrand, edges: list[Array], depth: float) -> _MassBox | None:
    """The box around the cells that matter in the grid with these edges along each axis. None if it shows no mass."""
    logs = integrand.logs(_grid(edges))[0].reshape([len(row) for row in edges])
    cell_ends = np.stack([_grid([row[:-1] for row in edges]), _grid([row[1:] for row in edges])], axis=1)
    volumes = np.log(reduce(np.multiply.outer, map(np.diff, edges)))
    bounds = bounds_between(logs, edges, integrand.enclose(cell_ends, depth)) + volumes
    at_lower_corners = logs[(slice(-1),) * len(edges)]
    log_mass = log_sum(np.nan_to_num(at_lower_corners + volumes, nan=-np.inf, posinf=np.inf))
    live = np.argwhere(~(bounds < log_mass - depth - 10))
    if not (math.isfinite(log_mass) and len(live)):
        return None
    first, last = live.min(axis=0), live.max(axis=0) + 1
    bounds[tuple(map(slice, first, last))] = -np.inf
    ends = np.array([row[[a, b]] for row, a, b in zip(edges, first, last, strict=True)])
    return _MassBox(ends, log_sum(bounds), log_mass)


def _box(integrand: Integrand, depth: float) -> _MassBox | None:
    """As `_shrunk`, from the whole region and then again on finer grids. None if the mass has no end in sight."""
    cells = _CELLS[len(integrand.variables)]
    half_line = np.concatenate([[0], np.geomspace(0.25, 64, cells - 2), [_FARTHEST / 100, _FARTHEST]])
    line = np.concatenate([-half_line[:0:-2], half_line[::2]])
    edges_by_domain = {"unit": np.linspace(0, 1, 5), "positive": half_line, "real": line}
    edges, skipped = [edges_by_domain[x.domain] for x in integrand.variables], []
    for _ in range(_SHRINKINGS):
        if (box := _shrunk(integrand, edges, depth)) is None or np.abs(box.ends).max() >= _FARTHEST:
            return None
        skipped.append(box.skipped)
        ends, log_mass = box.ends, box.log_mass
        edges = [np.linspace(low, high, cells + 1) for low, high in ends]
    return _MassBox(ends, log_sum(np.array(skipped)), log_mass)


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
        nodes, _ = gauss_nodes(middles, halves, np.full((1, size), order), task.deadline, some)
        part = integrand.totals(nodes, np.array([0]), shift, allowed - math.log(len(starts)), task.bits)
        with ball_precision(task.bits):
            value, mass = value + part.sums[0], mass + float(part.masses[0])
    return value, mass


def by_product_rule(piece: SmoothPiece) -> Estimate | None:
    """The integral by one Gauss product rule over the box that holds the mass.

    None where the kernel has no finite end, is singular at one, is a mixture, or needs too high an order.
    """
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
    """As `_rule`, at an order that agrees with a lower one to `depth` e-folds. None if no order in reach does.

    The `aim` is first what float64 can show, which is cheap. Once two orders get near that, they predict the order for
    the full depth, and the comparison starts again there.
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
