"""Sums over one discrete variable, from 0 on.

The terms that matter are found by branch and bound, and added in balls. Where they are too many, a smooth window
takes the first few dozen, and by Poisson's summation formula the rest is an integral.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from flint import arb

from eqcheck.numeric.evaluation import Undefined
from eqcheck.numeric.precision import ball_precision
from eqcheck.numeric.quadrature.program.balls import Ball, BallProgram, constants
from eqcheck.numeric.quadrature.program.integrand import Integrand, Unevaluable, nodes_at
from eqcheck.numeric.quadrature.program.rational import coefficients
from eqcheck.numeric.quadrature.program.schedule import Array
from eqcheck.numeric.quadrature.program.terms import (
    PI,
    ZERO,
    ScalarTerm,
    apply,
    exp,
    factors,
    multiply,
    number,
    product,
    raw,
    total,
    variable,
)
from eqcheck.numeric.quadrature.program.walk import ANY_VARIABLE, in_order, substitute
from eqcheck.numeric.quadrature.regions.cells import cells_of
from eqcheck.numeric.quadrature.regions.charts import describe_point
from eqcheck.numeric.quadrature.regions.cutting import at_sample, denominators
from eqcheck.numeric.quadrature.regions.region import Axis, Region
from eqcheck.numeric.quadrature.regions.roots import Unsolved
from eqcheck.numeric.quadrature.rules import second_opinion, windows
from eqcheck.numeric.quadrature.rules.agreement import agreed
from eqcheck.numeric.quadrature.rules.divergence import diverges
from eqcheck.numeric.quadrature.rules.piece import Integrate
from eqcheck.numeric.quadrature.rules.samples import bounds_between, log_sum
from eqcheck.numeric.quadrature.rules.tails import RIGHTWARDS, dies_down, endless_waves, fails_to_fall, has_waves
from eqcheck.numeric.quadrature.task import Estimate, Subtask, Unresolved, sum_of
from eqcheck.symbolic.functions import FUNCTIONS

MOST_TERMS = 1_000_000
WINDOWED = "a smooth window at two places, with the terms beyond it as an integral"
_DIRECT = "the terms added in ball arithmetic"
_IRREGULAR = "the terms fall slowly and vary irregularly"
_FEW_TERMS = 150
"""So many are added without asking which of them matter."""
_MANY_TERMS = 3000
"""If more matter, windows are tried first."""
_TERMS_AT_A_TIME = 200_000
"""The most balls held at a time over all parts of the formula, and the most indices that a search samples."""
_USUAL_BITS = 256
"""With more, fewer terms are taken at a time, so that the deadline is seen as often."""
_FARTHEST = 2**50
"""The last index that is searched. Float64 holds whole numbers and halves exactly up to here."""
_REMOTE_OCTAVES = (64, 128, 256, 512)
"""Beyond it, the terms are probed at these powers of 2."""
_DOUBLINGS = 6
"""So many precisions are tried, each twice the last."""
_SHORT_GAP = 64
"""The first so many indices are all sampled, and a shorter gap between samples is added rather than searched."""
_SHARP = 0.01
"""A term's logarithm is known well enough if its interval is narrower."""
_SPARE_DEPTH = 60
"""Terms need that accuracy down to so many e-folds below the tolerance."""
_DEEPEST = 1e3
"""The most e-folds below the largest term at which a term gets that accuracy, or a long gap is taken whole."""
_INFINITE = 1e100
"""A logarithm beyond this stands for a pole or a zero."""
_BOUNDED_WAVES = frozenset({"sin", "cos", "cospi"})
_SLOWEST_WAVE = 1e-6
"""A lower frequency would need too wide a window."""


def sum_series(region: Region, count: float, task: Subtask, integrate: Integrate) -> Estimate:
    """The sum over the first `count` natural numbers: of all terms, of those that matter, or by windows."""
    # To a great depth every term matters, and a window would need more of them than there are.
    if count <= max(_FEW_TERMS, task.depth):
        return _add_terms(region, range(int(count)), task)
    selection = _terms_that_matter(region, count, task)
    if selection is None or len(selection.indices) > _MANY_TERMS:
        try:
            smooth = _by_windows(region, count, task, integrate)
            if not smooth.trouble or selection is None:
                return smooth
        except (Unresolved, Unevaluable):
            if selection is None:
                raise
    indices, skipped = selection
    with ball_precision(task.bits):
        rest = arb(skipped).exp() if skipped > -_INFINITE else arb(0)
    return _add_terms(region, indices or range(_FEW_TERMS), task).widened(rest, task.bits)


def _add_terms(region: Region, indices: Sequence[int], task: Subtask) -> Estimate:
    """The sum over these indices, in balls at doubling precision until its radius is small beside its mass."""
    program, (k,) = BallProgram(region.body), region.variables
    function = second_opinion.lambdified(region.body, [k], task) if task.engine == "mpmath" else None

    def term(index: int, ball: Ball, bits: int) -> Ball:
        """The term whose first evaluation gave `ball`. If that has no value, exact arithmetic may still find one."""
        if function is not None:
            return arb(function(index)) * arb(1, arb(2) ** -task.bits)
        if not ball.is_finite():
            (ball,) = constants([substitute(region.body, {k: number(index)})], bits, task.deadline)
        if not ball.is_finite():
            raise Undefined(f"the term at {describe_point(region, [index])} has no value")
        return ball

    for bits in (task.bits << doubling for doubling in range(_DOUBLINGS)):
        value = mass = arb(0)
        step = max(1, int(_TERMS_AT_A_TIME / len(program.order) * min(1, _USUAL_BITS / bits) ** 3))
        for start in range(0, len(indices), step):
            task.report(start / len(indices), "adding terms")
            with ball_precision(bits):
                some = indices[start : start + step]
                for index, ball in zip(some, program.run({k: list(map(arb, some))}, task.deadline)[0], strict=True):
                    ball = term(index, ball, bits)
                    value, mass = value + ball, mass + ball.abs_lower()
        with ball_precision(bits):
            if value.rad() <= mass * arb(-task.depth - 5).exp():
                break
    if function is not None:
        return Estimate(value, mass, ("the terms added by lambdify and mpmath",))
    return Estimate(value, mass, (_DIRECT,), is_bound=True)


class _Selection(NamedTuple):
    indices: list[int]
    skipped: float
    """The log of a bound on the sum of all other terms."""


def _terms_that_matter(region: Region, count: float, task: Subtask) -> _Selection | None:
    """The terms that the tolerance needs, by branch and bound. None if they are too many, or have no end in sight.

    Terms are evaluated at `places`, and bounded in the gaps between those. A gap is *live* if its bound matters, and
    *sure* if its ends do too. A sure gap that is short or smooth is taken whole, and any other live one is cut in four.
    """
    coefficient, powers = factors(region.body)
    # Sines and cosines among the factors are at most 1, so the terms without them are an upper bound.
    envelope = multiply((base, p) for base, p in powers if base.op not in _BOUNDED_WAVES or p < 0) * coefficient
    integrand, last = Integrand(envelope, region.variables, task.deadline), min(count - 1, _FARTHEST)
    # This is 0 where a term may have a pole. Such a place is never left out.
    denominator_signs = product(raw("sign", part) for part in denominators(envelope))
    denominator = Integrand(denominator_signs, region.variables, task.deadline)
    has_limited_order = any(
        term.op in FUNCTIONS and FUNCTIONS[term.op].largest for term in in_order(envelope, within=ANY_VARIABLE)
    )
    places = _first_places(last)
    logs = np.full(len(places), np.nan)  # Upper bounds of log |term|, and NaN where none is computed yet.
    with np.errstate(all="ignore"):
        while len(places) < _TERMS_AT_A_TIME:
            fresh, highest = np.isnan(logs), float(np.nanmax(logs, initial=-_INFINITE))
            try:
                logs[fresh] = _logs(integrand, places[fresh], highest - task.depth - _SPARE_DEPTH)
            except Unevaluable as error:
                if error.point[0] < (_FEW_TERMS if has_limited_order else _MANY_TERMS):
                    _add_terms(region, [int(error.point[0])], task)  # It reports a term that has no value.
                    raise Unresolved(f"the term at {describe_point(region, error.point)} is out of reach") from None
                # A special function has a limit to its order. The terms must have died out before it.
                is_in_reach = places < error.point[0]
                logs, places = logs[is_in_reach], places[is_in_reach]
                last = places[-1]
                continue
            if logs[places < _MANY_TERMS].max() > _INFINITE:
                # A pole, which adding the term will report.
                return _Selection([int(places[np.argmax(logs > _INFINITE)])], math.inf)

            gaps = np.diff(places) - 1
            bounds, abrupt = _bounds_in_gaps(integrand, denominator, places, logs, task.depth)
            # What lies below this is negligible, even if every place and gap has as much.
            floor = max(log_sum(logs) - task.depth - math.log(len(places)) - 4, -_INFINITE)
            live = (gaps > 0) & (bounds > floor)
            sure = live & (np.minimum(logs[1:], logs[:-1]) + np.log(gaps) > floor)
            sure_terms = gaps[sure].sum()
            # If the last gap is live and the sum goes on beyond it, there is no end in sight.
            if sure_terms > MOST_TERMS or (live[-1] and last < count - 1):
                return None
            if sure_terms < _MANY_TERMS:
                whole = sure & (gaps < _SHORT_GAP)
            else:
                whole = sure & ~abrupt & (logs.max() - floor < _DEEPEST)
            if (split := live & ~whole).any():
                places, logs = _quartered(places, logs, split)
                continue

            is_rising = logs[-1] > max(logs[-2] + 1, -_INFINITE)
            if last == _FARTHEST and (is_rising or _has_remote_mass(integrand, count, floor)):
                return None
            in_gaps = [np.arange(a + 1, b) for a, b in zip(places[:-1][whole], places[1:][whole], strict=True)]
            may_be_pole = denominator.enclose(nodes_at(places[None]).boxes).sign == 0
            indices = np.sort(np.concatenate([places[(logs > floor) | may_be_pole], *in_gaps])).astype(int).tolist()
            return _Selection(indices, log_sum(np.concatenate([logs[logs <= floor], bounds[(gaps > 0) & ~live]])))
    return None


def _first_places(last: float) -> Array:
    """Every one of the first indices, and then at least five to each factor of e up to `last`."""
    spread = np.geomspace(_SHORT_GAP, last, 30 + 5 * int(math.log(last))).round()
    return np.unique(np.concatenate([np.arange(float(_SHORT_GAP)), spread]))


def _quartered(places: Array, logs: Array, split: Array) -> tuple[Array, Array]:
    """The places with three more in each gap that `split` marks, and their logs, which are NaN at the new ones."""
    middles = np.linspace(places[:-1][split], places[1:][split], 5)[1:-1].round().ravel()
    places, first = np.unique(np.concatenate([places, middles]), return_index=True)
    return places, np.concatenate([logs, np.full(len(middles), np.nan)])[first]


def _has_remote_mass(terms: Integrand, count: float, floor: float) -> bool:
    """Whether balls show, beyond float64's whole numbers, terms that matter or fall as slowly as 1 / (k log k)."""
    (k,), size = terms.variables, terms.log_terms.size
    with ball_precision(2 * _REMOTE_OCTAVES[-1]):
        places = [arb(index) for index in sorted({int(min(2**octaves, count - 1)) for octaves in _REMOTE_OCTAVES})]
        (logs,) = BallProgram(size).run({k: places}, terms.deadline)
        masses = [log + place.log() + place.log().log() for log, place in zip(logs, places, strict=True)]
        known = [mass for mass in masses if mass > -_INFINITE]
        is_level = count == math.inf and len(known) > 1 and known[-1] > known[-2] - _SHARP and masses[-1] > -_INFINITE
        return bool(is_level or any(mass > floor for mass in masses))


def _bounds_in_gaps(
    terms: Integrand, denominator: Integrand, places: Array, logs: Array, depth: float
) -> tuple[Array, Array]:
    """The log of a bound on each gap's sum, and which gaps are abrupt. A zero of `denominator` may be a pole."""
    gaps = np.diff(places) - 1
    boxes = np.array([[places[:-1] + np.minimum(gaps, 0.5), places[1:] - np.minimum(gaps, 0.5)]]).clip(0)
    cells = terms.enclose(boxes, depth)
    # Samples can keep in step with a wave, and then say nothing of the terms between them.
    bounds = cells.high if has_waves(terms.log_terms.size) else bounds_between(logs, [places], cells)
    # A special function can have zeros just where the cells end.
    bounds = np.maximum(bounds, np.minimum(logs[1:], logs[:-1]))
    if denominator.body.variable_mask:
        bounds[denominator.enclose(boxes).sign == 0] = np.inf
    return bounds + np.log(gaps), cells.abrupt


def _logs(integrand: Integrand, places: Array, floor: float) -> Array:
    """Upper bounds of log |term| at the places, made sharp in balls where they may be above `floor`."""
    nodes = nodes_at(places[None])
    bounds = integrand.enclose(nodes.boxes)
    floor, widths = max(floor, float(bounds.low.max()) - _DEEPEST), bounds.high - bounds.low
    coarse = np.flatnonzero(~(widths < _SHARP) & (bounds.high + np.fmin(8 * widths, _DEEPEST) > floor))
    if coarse.size:
        bounds.high[coarse] = integrand.sharpen(nodes, coarse, floor)[0]
    return bounds.high


@dataclass(frozen=True)
class _Spectrum:
    """The terms as a smooth mean, and waves as (frequency, amplitude), each frequency reduced to at most pi."""

    mean: ScalarTerm
    waves: list[tuple[float, ScalarTerm]]


def _spectrum(body: ScalarTerm, x: ScalarTerm, task: Subtask) -> _Spectrum:
    """The terms, as a function of the real x, split into a mean and waves. Raises `Unresolved` if they cannot be.

    At whole numbers a frequency counts only modulo 2 pi, so cos(2 pi k) belongs to the mean.
    """
    # With x = e^u, the ray reaches far enough to tell the waves that go on for ever, unlike sin(1 / x).
    u = variable(x.index)
    endless, waves = endless_waves(substitute(body, {x: exp(u)}), [u], RIGHTWARDS, task.deadline), []
    if endless:
        calls = [term for term in in_order(body, within=ANY_VARIABLE) if term.args]
        waves = [term for term in calls if substitute(term, {x: exp(u)}) in endless]
    if (series := windows.harmonics(body, waves)) is None:
        raise Unresolved(_IRREGULAR)
    means, amplitudes = [], []
    for phase, (cosine, sine) in series.items():
        if (line := coefficients(phase, x, 1)) is None:  # A phase such as x^2 has no fixed frequency.
            raise Unresolved(_IRREGULAR)
        half_turns = (line[1] if len(line) > 1 else ZERO) / PI
        if half_turns.op == "number" and half_turns.data.denominator == 1:
            # At whole k, this wave is `size` times 1 or (-1)^k.
            size = cosine * apply("cos", line[0]) + sine * apply("sin", line[0])
            if half_turns.data % 2 == 0:
                means.append(size)
            else:
                amplitudes.append((math.pi, size))
        else:
            frequency = math.pi * abs(math.remainder(float(at_sample((), half_turns)[0]), 2))
            amplitudes += [(frequency, cosine), (frequency, sine)]
    if any(frequency < _SLOWEST_WAVE for frequency, _ in amplitudes):
        raise Unresolved(_IRREGULAR)
    return _Spectrum(total(means), [(frequency, size) for frequency, size in amplitudes if size is not ZERO])


def _last_cell(region: Region, x: ScalarTerm, count: float, task: Subtask) -> tuple[ScalarTerm, int]:
    """The terms as a smooth function of x, and the index from which on they are that."""
    end = None if count == math.inf else number(int(count) - 1)
    body = substitute(region.body, {region.variables[0]: x}, task.deadline)
    try:
        cells, is_complete = cells_of(Region(body, (Axis(x, ZERO, end),)), task.deadline)
    except Unsolved:
        cells, is_complete = [], False
    cell = next((cell for cell in cells if cell.axes[0].upper is end), None)
    if cell is None or not is_complete:
        raise Unresolved("the terms fall slowly and are not smooth")
    # A gamma function whose argument ends up negative has a pole at every step.
    gamma_arguments = [
        term.args[0] - (term.args[1] if term.op == "binomial" else ZERO)
        for term in in_order(cell.body, within=ANY_VARIABLE)
        if term.op in ("gamma", "rgamma", "binomial")
    ]
    at_far_end = [substitute(term, {x: end or number(_FARTHEST)}) for term in gamma_arguments if term.variable_mask]
    if any(value < -1 for value in at_sample((), *at_far_end)):
        raise Unresolved("the terms fall slowly and are not smooth")
    return cell.body, math.floor(float(at_sample((), cell.axes[0].lower or ZERO)[0])) + 1


def _by_windows(region: Region, count: float, task: Subtask, integrate: Integrate) -> Estimate:
    """With a window w over the first terms (and the last, if they end), sum f = sum f w + integral of m (1 - w).

    Here m is the terms' smooth mean. By Poisson's summation formula, what is left out are the Fourier transforms of
    the amplitudes times 1 - w, at the waves' frequencies and at 2 pi. Those are negligible once the window is wide
    enough and starts after every sharp feature, and two different windows must agree.
    """
    (k,) = region.variables
    x, last, is_endless = variable(k.index, "positive"), count - 1, count == math.inf
    body, first = _last_cell(region, x, count, task)
    spectrum = _spectrum(body, x, task)
    lowest, highest = _smooth_stretch(region, spectrum, x, first, last, task)
    depth = task.depth + windows.MARGIN
    first_width = windows.width_for(min([math.tau, *(frequency for frequency, _ in spectrum.waves)]), depth)
    continuous = replace(region, changes=(*region.changes, {k: x}))
    results = []
    for attempt in range(2):
        window_task, width = task.part(attempt, 2, extra_digits=1), first_width * windows.SECOND_WIDTH**attempt
        start, from_end = lowest + windows.SECOND_START * attempt * width, last - highest
        span = windows.span_of(width, depth)
        low_count, high_count = math.ceil(start + span), 0 if is_endless else math.ceil(from_end + span)
        if low_count + high_count > min(MOST_TERMS, count):
            raise Unresolved(f"more than {MOST_TERMS:,} terms would be needed")
        near = windows.window(k, start, width, depth)
        parts = [_add_terms(replace(region, body=region.body * near), range(low_count), window_task.part(0, 2))]
        beyond = substitute(windows.complement(near), {k: x})
        if not is_endless:
            far = windows.window(int(last) - k, from_end, width, depth)
            last_indices = range(int(count) - high_count, int(count))
            parts.append(_add_terms(replace(region, body=region.body * far), last_indices, window_task.part(0, 2)))
            beyond *= substitute(windows.complement(far), {k: x})
        axis = Axis(x, number(math.floor(start)), None if is_endless else number(int(last) - math.floor(from_end)))
        parts.append(integrate(replace(continuous, body=spectrum.mean * beyond, axes=(axis,)), window_task.part(1, 2)))
        results.append(sum_of(parts, task.bits))
    return agreed(results[0], results[1], task).noting(WINDOWED)


def _smooth_stretch(
    region: Region, spectrum: _Spectrum, x: ScalarTerm, first: int, last: float, task: Subtask
) -> tuple[float, float]:
    """The indices between which no amplitude has a sharp feature. Raises `Divergent` if endless terms do not fall.

    The indices from `first` to `last` are seen in a chart: x is first + e^u, or a logistic function of u if they end.
    """
    (k,) = region.variables
    u, is_endless = variable(k.index), last == math.inf
    position = first + (exp(u) if is_endless else (int(last) - first) * (1 + exp(-u)) ** -1)
    chart = replace(region, axes=(Axis(u),), changes=(*region.changes, {k: position}))
    lowest, highest = float(first), last
    mean_as_wave = [] if spectrum.mean is ZERO else [(math.tau, spectrum.mean)]
    for frequency, size in [*spectrum.waves, *mean_as_wave]:
        amplitude, is_mean = substitute(size, {x: position}), frequency == math.tau
        if is_endless and is_mean and fails_to_fall(amplitude * exp(u), [u], RIGHTWARDS, task.deadline):
            diverges(chart, RIGHTWARDS, "the terms fall too slowly")
        if is_endless and not is_mean and not dies_down(amplitude, u, task.deadline):
            diverges(chart, RIGHTWARDS, "the terms do not go to 0")
        sharp = windows.sharp_places(amplitude, u, position * Fraction(frequency), task)
        places = first + (np.exp(sharp) if is_endless else (last - first) / (1 + np.exp(-sharp)))
        lowest = max(lowest, places[places < last / 2].max(initial=0))
        highest = min(highest, places[places >= last / 2].min(initial=last))
    return lowest, highest
