"""A sum whose terms, its *slices*, are themselves integrals or sums.

Slices are costly and cannot be bounded by intervals. So they are added in order until they fall off geometrically, and
later ones are probed at a few digits for a second rise.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import TypeAlias

import numpy as np
from flint import arb

from eqcheck.numeric.precision import ball_precision
from eqcheck.numeric.quadrature.program.arrays import needs_balls
from eqcheck.numeric.quadrature.program.balls import Ball
from eqcheck.numeric.quadrature.program.integrand import Enclosure, Integrand, nodes_at
from eqcheck.numeric.quadrature.program.schedule import Array
from eqcheck.numeric.quadrature.program.terms import ScalarTerm, product
from eqcheck.numeric.quadrature.regions.region import Region, split_factors, standardised
from eqcheck.numeric.quadrature.task import Estimate, Subtask, sum_of
from eqcheck.symbolic.deadline import Deadline

Slice: TypeAlias = Callable[[int, Subtask], Estimate]
Envelope: TypeAlias = Callable[[int, int, Subtask], Estimate]
Peaks: TypeAlias = Callable[[int], list[int]]
FEW_SLICES, MOST_SLICES = 640, 20_000
"""Up to the first number all slices are added. No more than the second ever are."""
_METHOD = "slice by slice until they fall off geometrically"
_RUN = 4
"""Slices are compared in runs of so many, which evens out those that alternate or vanish."""
_PROBES, _PROBE_DIGITS = 10, 3
"""The first probes lie at so many doublings of the index."""
_PATIENCE = 64
"""At this index, and at 8 times it, the slices are tested for falling only as a power."""
_MOST_PROBES = 60
_MOST_PEAKS = 4
"""Along each line, so many of the kernel's highest later peaks are probed."""
_BEND_MARGIN = 4
"""Between two probes, the logarithm may rise by so many times their second divided difference times the gap squared."""
_GRID, _FARTHEST = 1500, 1e15
"""Later peaks are sought at so many indices up to this one, which float64 still holds exactly."""
_FARTHEST_RISE = 1e150
"""A rise without end is sought up to here."""
_RISE = 15
"""In e-folds. The zeros of a wave make shallower valleys."""
_LINES = {
    "real": (0.3, -1.7, 9.1),
    "positive": (0.7, 0.03, 9.1),
    "unit": (0.47, 0.03, 0.96),
    "natural": (0, 1, 6),
    "integer": (0, -1, 6),
}
"""By its domain, the values of another variable along each line."""


class HeavyTail(Exception):
    """The slices do not fall off geometrically."""


def sum_slices(
    slice_at: Slice, count: float, task: Subtask, envelope: Envelope | None = None, peaks: Peaks = lambda start: []
) -> Estimate:
    """The slices from 0 up to `count`. An endless run stops where the rest is negligible, as far as probes can tell.

    `envelope(start, index, task)` gives the slices to probe: from `start` on they are no smaller, and vary regularly.
    `peaks(start)` gives the later indices at which the kernel is seen to rise again.
    Raises `HeavyTail` if the slices fall only as a power, or have not died out after `MOST_SLICES`.
    """
    if count <= FEW_SLICES:
        return sum_of([slice_at(index, task.part(index, int(count))) for index in range(int(count))], task.bits)
    total, masses, next_probing = Estimate.exactly(arb(0)), list[Ball](), 0
    for index in range(int(min(count, MOST_SLICES))):
        with ball_precision(task.bits):
            allowed = total.mass * arb(-task.depth - 3).exp()
        slice_task = replace(task, span=_span(task, index), digits=task.digits + 0.5)
        part = slice_at(index, slice_task)
        total = sum_of([total, part], task.bits)
        masses.append(part.mass)
        if total.trouble:
            return Estimate.unknown(total.trouble)
        with ball_precision(task.bits):
            rest = _geometric_rest(masses)
            if index in (_PATIENCE, 8 * _PATIENCE) and _is_power_law(masses, task.depth):
                raise HeavyTail
        if index >= next_probing and rest < allowed:
            # Odd and even indices take turns, as the slices of one parity may vanish.
            probes = [min(count - 1, index * 2**power + 1 - power % 2) for power in range(_PROBES)]
            probe, probe_task = (
                partial(envelope, index) if envelope else slice_at,
                replace(slice_task, digits=_PROBE_DIGITS),
            )
            # A later index that still matters, up to which no more probes are needed; or 0 if there is none.
            next_probing = _late_mass(probe, probe_task, [*map(int, probes)], peaks(index), allowed)
            if next_probing > MOST_SLICES:
                return Estimate.unknown(f"the terms of the outer sum still matter at the index {next_probing:,}")
            if not next_probing:
                return total.widened(rest + allowed, task.bits).noting(_METHOD)
    if count > MOST_SLICES:
        raise HeavyTail
    return total


def _late_mass(probe: Slice, task: Subtask, probes: list[int], peaks: list[int], allowed: Ball) -> int:
    """An index among or between the probes and peaks whose slice matters beside `allowed`; or 0 if none is found.

    Beside a top, and where the probes' logarithms bend upwards, a second mode may lie, so those gaps are halved.
    """
    logs: dict[int, float] = {}
    pending = [*probes, *peaks]
    while pending and len(logs) < _MOST_PROBES:
        for index in pending:
            mass = probe(index, task).mass
            with ball_precision(task.bits):
                if not mass.abs_lower() * index <= allowed:
                    return index
                logs[index] = float((mass / allowed).log()) if mass > 0 else -math.inf
        places = np.array(sorted(index for index, log in logs.items() if math.isfinite(log)))
        if len(places) < 3:
            break
        heights = np.array([logs[index] for index in places.tolist()])
        bends = np.diff(np.diff(heights) / np.diff(places)) / (places[2:] - places[:-2])
        # For each gap, the larger bend at its two ends.
        upwards = np.maximum(np.append(bends, 0), np.insert(bends, 0, 0))
        may_matter = np.maximum(heights[1:], heights[:-1]) + _BEND_MARGIN * upwards * np.diff(places) ** 2 > 0
        is_top = (heights[1:-1] > heights[:-2]) & (heights[1:-1] >= heights[2:])
        may_matter |= np.append(is_top, False) | np.insert(is_top, 0, False)
        pending = [index for index in ((places[1:] + places[:-1]) // 2)[may_matter].tolist() if index not in logs]
    return 0


def later_peaks(region: Region, k: ScalarTerm, count: float, deadline: Deadline, start: int) -> list[int]:
    """The indices past `start` at which the kernel has risen well above a valley.

    They are sought along a few lines across the slices, and in the factors that have the index alone.
    """
    others = [axis for axis in region.axes if axis.variable is not k]
    lines = standardised(Region(region.masked_body(), tuple(a for a in others if not a.is_discrete)), deadline)
    variables = [*lines.variables, *(axis.variable for axis in others if axis.is_discrete)]
    whole = Integrand(lines.body, [k, *variables], deadline)
    weights = Integrand(
        product(part for part in split_factors(lines.body) if part.variable_mask == k.variable_mask), [k], deadline
    )
    searches = [(whole, list(line)) for line in zip(*(_LINES[x.domain] for x in variables), strict=True)]
    if weights.body.variable_mask:
        searches.append((weights, []))
    return sorted({index for integrand, line in searches for index in _peaks_along(integrand, line, start, count)})


def _peaks_along(integrand: Integrand, line: list[float], start: int, count: float) -> Iterator[int]:
    """The indices of the highest later peaks, with the other variables at the values `line`.

    A grid can miss a narrow peak but not the slopes of its logarithm, so each rise is followed to its top.
    """

    def at(places: Array) -> Enclosure:
        with np.errstate(all="ignore"):
            return integrand.enclose(nodes_at(np.array([places, *(np.full(len(places), x) for x in line)])).boxes)

    is_costly = any(needs_balls(batch.op) for batch in integrand.log_plan.batches)
    last = max(min(count - 1, _FARTHEST), start + 1)
    grid = np.unique(np.geomspace(start + 1, last, _GRID // 10 if is_costly else _GRID).round())
    logs = at(grid)
    lowest_so_far = np.minimum.accumulate(np.where(logs.low > -np.inf, logs.high, np.inf))
    is_risen = logs.low > lowest_so_far + _RISE
    if last < count - 1:
        yield from _endless_rise(at, logs.high[0], start)
    padded = np.concatenate([[-np.inf], logs.low, [np.inf if last < count - 1 else -np.inf]])
    tops = np.flatnonzero(is_risen & (logs.low >= padded[:-2]) & (logs.low > padded[2:]))
    for top in tops[np.argsort(-logs.low[tops])][:_MOST_PEAKS]:
        places = grid[top - 1 : top + 2]
        while True:
            places = np.unique(np.linspace(places[0], places[-1], 65).round())
            best = int(np.argmax(at(places).low))
            if np.diff(places).max() <= 1:
                break
            places = places[max(best - 1, 0) : best + 2]
        yield int(places[best])


def _endless_rise(at: Callable[[Array], Enclosure], first_log: float, start: int) -> Iterator[int]:
    """Where a kernel that ends up rising, as in a sum that diverges late, has passed its first value again."""
    grid = np.geomspace(start + 1, _FARTHEST_RISE, _GRID // 10).round()
    logs = at(grid).low
    known = np.flatnonzero(np.isfinite(logs))
    if known.size and logs[known[-1]] > first_log + _RISE > -np.inf:
        yield int(grid[np.argmax(logs > first_log + _RISE)])


def _span(task: Subtask, index: int) -> tuple[float, float]:
    """A slice's share of the progress bar, which is half full after 30 slices and never quite full."""
    start, end = task.span
    return start + (end - start) * index / (index + 30), start + (end - start) * (index + 1) / (index + 31)


def _geometric_rest(masses: list[Ball]) -> Ball:
    """Twice what would follow if the last two runs went on falling as they do; infinite if they do not fall."""
    before, last = sum(masses[-2 * _RUN : -_RUN], arb(0)), sum(masses[-_RUN:], arb(0))
    if len(masses) < 2 * _RUN or not (last < before or last == 0):
        return arb.pos_inf()
    return last if last == 0 else 2 * last * last / (before - last)


def _is_power_law(masses: list[Ball], depth: float) -> bool:
    """Whether the slices fall by about as many e-folds over each doubling of the index, and by too few for `depth`.

    A geometric fall would double from one doubling to the next.
    """
    sizes = [sum(masses[end - _RUN : end], arb(0)) for end in (len(masses) // 4, len(masses) // 2, len(masses))]
    if not all(size > 0 for size in sizes):
        return False
    earlier_fall, later_fall = (float((sizes[k] / sizes[k + 1]).log()) for k in range(2))
    return 0 <= later_fall < min(1.5 * earlier_fall + 1e-9, depth / 4) and math.isfinite(earlier_fall)
