"""A sum whose terms are themselves integrals or sums."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeAlias

from flint import arb

from eqcheck.numeric.precision import ball_precision
from eqcheck.numeric.quadrature.program.balls import Ball
from eqcheck.numeric.quadrature.task import Estimate, Task, sum_of

Slice: TypeAlias = Callable[[int, Task], Estimate]
Envelope: TypeAlias = Callable[[int, int, Task], Estimate]
FEW_SLICES, MOST_SLICES = 640, 20_000
_METHOD = "slice by slice until they fall off geometrically"
_RUN = 4
_PROBES, _PROBE_DIGITS = 10, 3
_PATIENCE = 64


class HeavyTail(Exception):
    """The slices do not fall off geometrically."""


def sum_slices(of: Slice, count: float, task: Task, envelope: Envelope | None = None) -> Estimate:
    """The slices from 0 up to `count`. An endless run stops where the rest is negligible, as far as probes can tell.

    `envelope(start, index, task)` gives the slices to probe: from `start` on they are no smaller, and vary regularly.
    """
    if count <= FEW_SLICES:
        return sum_of([of(index, task.part(index, int(count))) for index in range(int(count))], task.bits)
    found, masses, wait = Estimate.exactly(arb(0)), list[Ball](), 0
    for index in range(int(min(count, MOST_SLICES))):
        with ball_precision(task.bits):
            allowed = found.mass * arb(-task.depth - 3).exp()
        own = replace(task, span=_span(task, index), digits=task.digits + 0.5)
        part = of(index, own)
        found = sum_of([found, part], task.bits)
        masses.append(part.mass)
        if found.trouble:
            return Estimate.unknown(found.trouble)
        with ball_precision(task.bits):
            rest = _geometric_rest(masses)
            if index in (_PATIENCE, 8 * _PATIENCE) and _is_power_law(masses, task.depth):
                raise HeavyTail
        if index >= wait and rest < allowed:
            probes = [min(count - 1, index * 2**power + 1 - power % 2) for power in range(_PROBES)]
            probe, rough = partial(envelope, index) if envelope else of, replace(own, digits=_PROBE_DIGITS)
            late = (p for p in probes if not probe(int(p), rough).mass.abs_lower() * p <= allowed)
            if not (wait := int(next(late, 0))):
                return found.widened(rest + allowed, task.bits).noting(_METHOD)
    if count > MOST_SLICES:
        raise HeavyTail
    return found


def _span(task: Task, index: int) -> tuple[float, float]:
    start, end = task.span
    return start + (end - start) * index / (index + 30), start + (end - start) * (index + 1) / (index + 31)


def _geometric_rest(masses: list[Ball]) -> Ball:
    """What would follow if the last two runs went on falling as they do, and twice that."""
    before, last = sum(masses[-2 * _RUN : -_RUN], arb(0)), sum(masses[-_RUN:], arb(0))
    if len(masses) < 2 * _RUN or not (last < before or last == 0):
        return arb.pos_inf()
    return last if last == 0 else 2 * last * last / (before - last)


def _is_power_law(masses: list[Ball], depth: float) -> bool:
    """Whether each doubling of the index costs about the same, and too little."""
    sizes = [sum(masses[end - _RUN : end], arb(0)) for end in (len(masses) // 4, len(masses) // 2, len(masses))]
    if not all(size > 0 for size in sizes):
        return False
    first, second = (float((sizes[k] / sizes[k + 1]).log()) for k in range(2))
    return 0 <= second < min(1.5 * first + 1e-9, depth / 4) and math.isfinite(first)
