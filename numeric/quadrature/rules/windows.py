"""Oscillating tails that fall slowly, and long sums: both are cut off by a smooth window.

Against a window of Gaussian smoothness, a wave of frequency w integrates to about exp(-(w * width)^2 / 4), so a few
dozen periods stand for the whole tail. What does not oscillate is integrated beyond the window as usual.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TypeAlias

import numpy as np

from eqcheck.numeric.quadrature.program.integrand import Integrand
from eqcheck.numeric.quadrature.program.schedule import Array
from eqcheck.numeric.quadrature.program.terms import (
    ONE,
    PI,
    ZERO,
    ScalarTerm,
    apply,
    factors,
    multiply,
    summands,
    total,
)
from eqcheck.numeric.quadrature.program.walk import ANY_VARIABLE, in_order, substitute
from eqcheck.numeric.quadrature.rules.mesh import build_mesh, first_edges
from eqcheck.numeric.quadrature.rules.tails import RIGHTWARDS, dies_down, endless_waves, grows_without_bound
from eqcheck.numeric.quadrature.task import Subtask
from eqcheck.symbolic.deadline import Deadline

Harmonics: TypeAlias = dict[ScalarTerm, tuple[ScalarTerm, ScalarTerm]]
"""For each phase, the amplitudes of its cosine and its sine. The phase ZERO has the mean."""
MARGIN = 8
"""A window is held to this many e-folds less error than the whole."""
SECOND_START, SECOND_WIDTH = 2.3, 1.07
"""How much later and wider the second window is, in widths of the first, so that their errors are unrelated."""
_MOST_HARMONICS = 64
"""A product of waves with more phases than this is not multiplied out."""
_MOST_PLAIN_PHASE = 2000.0
"""In radians. Fewer waves cost less on a mesh than two windows do."""
_SCAN = np.concatenate([np.arange(-64, 100, 0.125), np.geomspace(100, 1e7, 200)])
"""The values of u at which phases and amplitudes are looked at."""
_ORIGIN = int(np.searchsorted(_SCAN, 0))
"""The index of u = 0 among them."""


class _NotTrigonometric(Exception):
    pass


def _add(into: Harmonics, phase: ScalarTerm, cosine: ScalarTerm, sine: ScalarTerm) -> None:
    """Add one wave. Of p and -p, the phase whose leading weight is positive stands for both."""
    constant, weighted = summands(phase)
    leading_weight = weighted[0][1] if weighted else constant
    if leading_weight < 0:
        phase, sine = -phase, -sine
    before = into.get(phase, (ZERO, ZERO))
    into[phase] = before[0] + cosine, ZERO if phase is ZERO else before[1] + sine


def _times(left: Harmonics, right: Harmonics) -> Harmonics:
    """By the product-to-sum formulas, such as 2 cos p cos q = cos(p + q) + cos(p - q)."""
    product: Harmonics = {}
    for p, (a, b) in left.items():
        for q, (c, d) in right.items():
            _add(product, p + q, (a * c - b * d) / 2, (a * d + b * c) / 2)
            _add(product, p - q, (a * c + b * d) / 2, (b * c - a * d) / 2)
    if len(product) > _MOST_HARMONICS:
        raise _NotTrigonometric
    return {phase: pair for phase, pair in product.items() if pair != (ZERO, ZERO)}


def _phase_of(wave: ScalarTerm) -> ScalarTerm:
    return wave.args[-1] * (PI if wave.op == "cospi" else 1)


def harmonics(body: ScalarTerm, waves: Sequence[ScalarTerm]) -> Harmonics | None:
    """The body as a sum of waves, if it is a polynomial in these sines and cosines; else None.

    sin(x)^2 / x gives the mean 1 / (2 x) at the phase 0, and at the phase 2 x a cosine of amplitude -1 / (2 x).
    """
    has_wave: set[ScalarTerm] = set()
    for term in in_order(body, within=ANY_VARIABLE):
        if term in waves or not has_wave.isdisjoint(term.args):
            has_wave.add(term)

    def visit(term: ScalarTerm) -> Harmonics:
        """The term as a sum of waves. Raises `_NotTrigonometric` if it is none."""
        series: Harmonics = {}
        if term not in has_wave:
            return {ZERO: (term, ZERO)}
        if term.op in ("sin", "cos", "cospi") and term.args[0] not in has_wave:
            cosine, sine = (ZERO, ONE) if term.op == "sin" else (ONE, ZERO)
            _add(series, _phase_of(term), cosine, sine)
        elif term.op == "sum":
            for part, weight in [(ONE, summands(term)[0]), *summands(term)[1]]:
                for phase, (cosine, sine) in visit(part).items():
                    _add(series, phase, cosine * weight, sine * weight)
        elif term.op == "product":
            series = {ZERO: (multiply(item for item in factors(term)[1] if item[0] not in has_wave), ZERO)}
            for base, power in (item for item in factors(term)[1] if item[0] in has_wave):
                if power.denominator != 1 or not 0 < power < _MOST_HARMONICS:
                    raise _NotTrigonometric
                for _ in range(int(power)):
                    series = _times(series, visit(base))
        else:
            raise _NotTrigonometric
        return series

    try:
        return visit(body)
    except _NotTrigonometric:
        return None


def width_for(frequency: float, depth: float) -> float:
    """The width of a window that damps a wave by `depth` e-folds."""
    return 2 * math.sqrt(depth) / frequency


def span_of(width: float, depth: float) -> float:
    """How far a window reaches beyond its start."""
    return 2 * math.sqrt(depth) * width


def window(position: ScalarTerm, start: float, width: float, depth: float) -> ScalarTerm:
    """1 before `start` and 0 after `start + span_of(width, depth)`, each to `depth` e-folds."""
    return apply("erfc", position / Fraction(width) - Fraction(start / width + math.sqrt(depth))) / 2


def complement(of_window: ScalarTerm) -> ScalarTerm:
    """1 minus the window, without cancellation."""
    ((erfc, _),) = factors(of_window)[1]
    return apply("erfc", -erfc.args[0]) / 2


def sharp_places(
    amplitude: ScalarTerm, u: ScalarTerm, phase: ScalarTerm, task: Subtask, start: float = -math.inf
) -> Array:
    """The ends of the stretches of u where the amplitude has a feature short enough to beat with the phase.

    A mesh is built for amplitude / |phase|, the size of what a wave leaves after integration by parts. Its boxes are as
    short as the features, so those count over which the phase turns only a little.
    """
    damped = amplitude * (1 + phase**2) ** Fraction(-1, 2)
    integrand = Integrand(damped, [u], task.deadline)
    boxes = build_mesh(integrand, replace(task, progress=None), None, first_edges(1, start)).boxes
    ends = (boxes.centres + boxes.halves * [-1, 1]).ravel()
    radians = np.abs(np.diff(_values(phase, u, ends, task.deadline).reshape(-1, 2)))[:, 0]
    return ends.reshape(-1, 2)[radians < 4 * task.depth].ravel()


def _values(term: ScalarTerm, u: ScalarTerm, places: Array, deadline: Deadline) -> Array:
    logs, signs = Integrand(term, [u], deadline).logs(places[None])
    return signs * np.exp(logs)


@dataclass(frozen=True)
class Tail:
    """The kernel as u goes to +infinity: its mean, and its waves as (phase, amplitude)."""

    mean: ScalarTerm
    waves: tuple[tuple[ScalarTerm, ScalarTerm], ...]
    is_exact: bool
    """Otherwise the mean is a guess, which the comparison of two windows tests."""


def tail_of(body: ScalarTerm, u: ScalarTerm, deadline: Deadline) -> Tail | None:
    """The kernel's mean and waves as u goes to +infinity. None where nothing oscillates without end."""
    if not (waves := endless_waves(body, [u], RIGHTWARDS, deadline)):
        return None
    if (series := harmonics(body, waves)) is None:
        return _guessed_tail(body, waves, u, deadline)
    steady = [phase for phase in series if not grows_without_bound(phase, [u], RIGHTWARDS, deadline)]
    mean = total(series[phase][0] * apply("cos", phase) + series[phase][1] * apply("sin", phase) for phase in steady)
    oscillating = {phase: amplitudes for phase, amplitudes in series.items() if phase not in steady}
    pairs = [(phase, size) for phase, amplitudes in oscillating.items() for size in amplitudes if size is not ZERO]
    return Tail(mean, tuple(pairs), is_exact=True)


def _guessed_tail(body: ScalarTerm, waves: Sequence[ScalarTerm], u: ScalarTerm, deadline: Deadline) -> Tail:
    """For a kernel that is no polynomial in sines and cosines: no mean, and the waves' phases and their differences.

    The amplitude is the kernel with a typical size put for each wave: x^(-1/2) for Bessel's J, and otherwise 5/7.
    """
    sizes = {
        wave: (1 + wave.args[-1] ** 2) ** Fraction(-1, 4) if wave.op == "besselj" else ONE * Fraction(5, 7)
        for wave in waves
    }
    phases = [_phase_of(wave) for wave in waves]
    differences = [p - q for k, p in enumerate(phases) for q in phases[:k]]
    beats = [phase for phase in differences if grows_without_bound(phase, [u], RIGHTWARDS, deadline)]
    amplitude = substitute(body, sizes)
    return Tail(ZERO, tuple((phase, amplitude) for phase in phases + beats), is_exact=False)


def swings_forever(tail: Tail, u: ScalarTerm, deadline: Deadline) -> bool:
    """Whether the area under one half-wave, which is about the amplitude over the phase's rate, fails to go to 0."""
    rates = [substitute(phase, {u: u + Fraction(1, 8)}) - phase for phase, _ in tail.waves]
    areas = [size / rate for (_, size), rate in zip(tail.waves, rates, strict=True)]
    return not all(dies_down(area, u, deadline) for area in areas)


def needs_window(body: ScalarTerm, tail: Tail, u: ScalarTerm, task: Subtask) -> bool:
    """Whether some wave's phase turns by more than a mesh can follow, between u = 0 and where it becomes negligible."""

    def logs_of(term: ScalarTerm) -> Array:
        return Integrand(term, [u], task.deadline).logs(_SCAN[None])[0]

    with np.errstate(all="ignore"):
        kernel_top = np.nanmax(logs_of(body), initial=-np.inf)
        for phase, amplitude in tail.waves:
            logs = logs_of(amplitude)
            negligible = min(kernel_top, np.nanmax(logs, initial=-np.inf)) - task.depth
            last_step = np.flatnonzero(logs[1:] >= negligible).max(initial=0)
            radians = np.abs(np.diff(_values(phase, u, _SCAN, task.deadline)))[_ORIGIN:last_step].sum()
            # A phase that has overflowed gives NaN, and needs a window too.
            if not radians < _MOST_PLAIN_PHASE:
                return True
    return False


def windows_for(tail: Tail, u: ScalarTerm, task: Subtask) -> tuple[ScalarTerm, ScalarTerm]:
    """Two windows in u, one later than the other, past which the waves add up to nothing.

    They start after the last place where a phase is slow or stationary, or where an amplitude has a feature as short as
    its wave: such a place adds to the integral however far out it lies. Their width suits the slowest wave after that.
    """
    depth = task.depth + MARGIN
    with np.errstate(all="ignore"):
        rates = [np.diff(_values(phase, u, _SCAN, task.deadline)) / np.diff(_SCAN) for phase, _ in tail.waves]
        start = -math.inf
        for (phase, size), rate in zip(tail.waves, rates, strict=True):
            known = np.flatnonzero(np.abs(rate) < 1e200)
            far_rate = rate[known[-1]]
            # Slow is below 3 * depth radians for each unit of u and below half the far rate, or the wrong way round.
            slow = known[rate[known] * np.sign(far_rate) < min(3 * depth, abs(far_rate) / 2)]
            start = max(start, float(_SCAN[slow.max(initial=0) + 1]))
            if abs(far_rate) > 6 * depth:
                start = max(start, float(sharp_places(size, u, phase, task, start).max(initial=start)))
        slowest = min(float(np.nanmin(np.abs(rate[np.searchsorted(_SCAN, start) :]))) for rate in rates)
    width = width_for(slowest, depth)
    return window(u, start, width, depth), window(u, start + SECOND_START * width, SECOND_WIDTH * width, depth)
