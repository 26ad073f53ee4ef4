"""One Gauss-Legendre product rule, for a kernel that is analytic up to the finite ends of its region.

It needs far fewer points than a lattice, which spends most of its own on ends that might be singular.
"""

from __future__ import annotations

import math
from functools import reduce

import numpy as np
from flint import arb

from eqcheck.numeric.precision import ball_precision
from eqcheck.numeric.quadrature.program.balls import Ball
from eqcheck.numeric.quadrature.program.integrand import Integrand
from eqcheck.numeric.quadrature.program.schedule import Array
from eqcheck.numeric.quadrature.program.terms import Term, factors
from eqcheck.numeric.quadrature.program.walk import in_order
from eqcheck.numeric.quadrature.regions.region import Region
from eqcheck.numeric.quadrature.rules.agreement import disagreement
from eqcheck.numeric.quadrature.rules.audit import has_mixture
from eqcheck.numeric.quadrature.rules.grids import POINTS_AT_A_TIME
from eqcheck.numeric.quadrature.rules.panels import gauss_cloud
from eqcheck.numeric.quadrature.rules.samples import bounds_between, log_sum
from eqcheck.numeric.quadrature.task import Estimate, Task

METHOD = "Gauss-Legendre product rules of two orders, with interval bounds on the rest of the region"
_HIGHEST_ORDER = {2: 200, 3: 110, 4: 56, 5: 28}
_CELLS = {2: 32, 3: 16, 4: 10, 5: 6}
_FARTHEST = 1e5
_FLOAT_DEPTH = 27.0
_SAFETY = 10


def _is_singular_at_an_end(body: Term, ends: list[Term]) -> bool:
    for term in in_order(body, within=-1):
        bases = [base for base, power in factors(term)[1] if power < 0 or power.denominator > 1]
        if any(base in ends for base in [*bases, *term.args * (term.op in ("log", "gamma", "besselk"))]):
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
    cells = _CELLS[len(integrand.variables)]
    half = np.concatenate([[0], np.geomspace(0.25, 64, cells - 2), [_FARTHEST / 100, _FARTHEST]])
    spans = {"unit": np.linspace(0, 1, 5), "positive": half, "real": np.concatenate([-half[:0:-2], half[::2]])}
    nodes, skipped = [spans[x.data[1]] for x in integrand.variables], []
    for _ in range(3):
        if (found := _shrunk(integrand, nodes, depth)) is None or np.abs(found[0]).max() >= _FARTHEST:
            return None
        skipped.append(found[1])
        box, _, total = found
        nodes = [np.linspace(low, high, cells + 1) for low, high in box]
    return box, log_sum(np.array(skipped)), total


def _rule(integrand: Integrand, box: Array, order: int, shift: float, allowed: float, task: Task) -> tuple[Ball, float]:
    size, value, mass = len(box), arb(0), 0.0
    # The ends are exact, so that the box meets the region's own.
    middles, halves = box.mean(axis=1)[None], np.diff(box, axis=1).T / 2
    starts = range(0, order**size, POINTS_AT_A_TIME)
    for start in starts:
        task.report(0.2 + 0.8 * start / order**size, "applying a Gauss rule")
        some = slice(start, start + POINTS_AT_A_TIME)
        cloud, _ = gauss_cloud(middles, halves, np.full((1, size), order), task.deadline, some)
        part = integrand.totals(cloud, np.array([0]), shift, allowed - math.log(len(starts)), task.bits)
        with ball_precision(task.bits):
            value, mass = value + part.sums[0], mass + float(part.masses[0])
    return value, mass


def integrate_box(region: Region, task: Task) -> Estimate | None:
    """None where the rule does not suit the kernel."""
    ends = [end for x in region.variables if x.sign for end in (x, 1 - x)]
    if not ends or _is_singular_at_an_end(region.body, ends):
        return None
    integrand, depth = Integrand(region.body, region.variables, task.deadline), task.depth + math.log(4 * _SAFETY)
    with np.errstate(all="ignore"):
        if has_mixture(integrand) or (found := _box(integrand, depth)) is None:
            return None
    box, skipped, shift = found
    grain = 2.0 ** np.floor(np.log2(np.diff(box, axis=1)) - 10)
    box = np.stack([np.floor(box / grain)[:, 0], np.ceil(box / grain)[:, 1]], axis=1) * grain
    order, before, level, mass = 8, None, min(depth, _FLOAT_DEPTH), 1.0
    while order <= _HIGHEST_ORDER[len(box)]:
        # Orders are tried in float64 until it runs out of digits, and only then to the full depth.
        allowed = math.log(mass) + (-task.depth - 0.7 if level == depth else -level + 2)
        value, mass = _rule(integrand, box, order, shift, allowed if before else max(allowed, -level), task)
        if not 0 < mass < 1e100:
            return None
        reached, earlier = 0.0, order
        if before is not None:
            with ball_precision(task.bits):
                earlier, gap = before[0], disagreement(value, before[1]) / mass
                reached = min(level, -float((gap.abs_upper() + arb(-level - 1).exp()).log()))
                if reached == depth:
                    unit, rest = arb(shift).exp(), arb(max(skipped - shift, -2 * depth)).exp()
                    error = arb(-task.depth).exp() * mass / 4 + rest
                    return (
                        Estimate((value + arb(0, error.abs_upper())) * unit, unit * mass, (METHOD,))
                        if rest < error / 2
                        else None
                    )
        before, needed = (order, value), earlier * (depth / max(reached, 1)) ** 0.8
        if level < depth and reached > level - 9:
            before, level, order = None, depth, max(order, round(needed))
        else:
            order = round(min(max(needed, 1.1 * order + 2), 1.5 * order))
        order += order % 2
    return None
