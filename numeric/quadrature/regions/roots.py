"""The real roots of a formula in one variable, as constants that can be had to any precision."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from functools import partial

import numpy as np
from flint import arb, ctx, fmpq_poly

from eqcheck.numeric.precision import ball_precision
from eqcheck.numeric.quadrature.program.balls import Ball, BallProgram, ball_sign
from eqcheck.numeric.quadrature.program.intervals import IntervalProgram
from eqcheck.numeric.quadrature.program.logarithm import log_form
from eqcheck.numeric.quadrature.program.rational import coefficients
from eqcheck.numeric.quadrature.program.schedule import schedule
from eqcheck.numeric.quadrature.program.terms import ZERO, ScalarTerm, computed
from eqcheck.numeric.rationals import to_fmpq
from eqcheck.symbolic.deadline import Deadline

_HIGHEST_DEGREE = 60
"""Of a rational polynomial whose roots are left to python-flint."""
_FARTHEST = 1e30
"""Intervals search up to here. Beyond, signs are compared at a few places."""
_MOST_BRACKETS = 4000
"""With more, the term has too many roots or intervals cannot tell it from 0."""
_NARROW = 1e-10
"""The relative width to which a bracket shrinks."""
_WIDEST_AT_A_LIMIT = 1e-6
"""A bracket without a change of sign is taken for a zero at a limit if it touches that and is relatively so narrow."""
_BITS = 256
_OCTAVES = (0, *(2**power for power in (*range(13), 20, 40)))
"""The powers of 2 by which those places lie beyond the intervals' reach."""
_POLYNOMIAL_ROOT, _BRACKETED_ROOT = 1, 2
"""The first numbers of the labels of `computed` constants, which keep their kinds apart."""
_MOST_SECANT_STEPS = 60


class Unsolved(Exception):
    """The zeros of a formula cannot be found."""


def real_roots(term: ScalarTerm, x: ScalarTerm, low: float, high: float, deadline: Deadline) -> list[ScalarTerm]:
    """Constants among which are all the places between `low` and `high` at which the term changes sign.

    python-flint isolates the roots of a rational polynomial. For any other term, intervals rule out all but a few
    narrow brackets, and each bracket with a change of sign gives a root. Raises `Unsolved` where that leaves doubt.
    """
    polynomial = coefficients(term, x, _HIGHEST_DEGREE)
    if polynomial is not None and all(part.op == "number" for part in polynomial):
        values = [part.data for part in polynomial]
        roots = partial(_polynomial_roots, fmpq_poly([to_fmpq(value) for value in values]))
        with ball_precision(64):
            return [
                computed([_POLYNOMIAL_ROOT, k, *values], partial(lambda k: roots()[k], k)) for k in range(len(roots()))
            ]
    formula, at_zero = _BallFunction(term, x), []
    first, last = max(low, -_FARTHEST), min(high, _FARTHEST)
    with ball_precision(_BITS):
        # Where the range goes on beyond the intervals' reach, signs are compared out there.
        brackets = [pair for end in (first, last) if abs(end) == _FARTHEST for pair in _on_log_scale(formula, end, 1)]
    for left, right in _brackets(term, x, first, last, deadline):
        deadline.check()
        with ball_precision(_BITS):
            if left <= 0 <= right:  # Roots of any smallness may lie here, so each side is searched on a log scale.
                at_zero.append(ZERO)
                brackets += [pair for end in (left, right) if end for pair in _on_log_scale(formula, end, -1)]
            elif formula(arb(left)) * formula(arb(right)) <= 0:
                brackets.append((arb(left), arb(right)))
            elif (first < left and right < last) or right - left > _WIDEST_AT_A_LIMIT * abs(right):
                # It may hold a pair of roots. Only a narrow one at a limit is taken for a zero at that limit.
                raise Unsolved
    labels = ([_BRACKETED_ROOT, term.rank, *(int(part) for end in pair for part in end.man_exp())] for pair in brackets)
    return at_zero + [computed(label, _Root(formula, *pair)) for label, pair in zip(labels, brackets, strict=True)]


class _BallFunction:
    def __init__(self, term: ScalarTerm, x: ScalarTerm) -> None:
        self.program, self.x = BallProgram(term), x

    def __call__(self, point: Ball) -> Ball:
        return self.program.run({self.x: [point]})[0][0]


def _on_log_scale(formula: _BallFunction, start: float, side: int) -> Iterator[tuple[Ball, Ball]]:
    """Narrow brackets of the changes of sign from `start` towards infinity (side 1) or towards 0 (side -1).

    Float64 intervals do not reach there, so signs are compared in balls and bisected at geometric means.
    """
    signs = ((octaves, ball_sign(formula(arb(start) * arb((1, side * octaves))))) for octaves in _OCTAVES)
    for (near, sign), (far, other) in itertools.pairwise(pair for pair in signs if pair[1]):
        if sign == other:
            continue
        if far > _BITS:
            raise Unsolved
        inner, outer = (arb(start) * arb((1, side * octaves)) for octaves in (near, far))
        while abs(inner - outer) > _NARROW * abs(inner):
            middle = (inner * (outer / inner).sqrt()).mid()
            inner, outer = (middle, outer) if ball_sign(formula(middle)) == sign else (inner, middle)
        yield inner, outer


def _polynomial_roots(polynomial: fmpq_poly) -> list[Ball]:
    return sorted((root.real for root, _ in polynomial.complex_roots() if root.imag.is_zero()), key=arb.mid)


def _brackets(
    term: ScalarTerm, x: ScalarTerm, low: float, high: float, deadline: Deadline
) -> list[tuple[float, float]]:
    """Narrow intervals outside which interval arithmetic shows that the term is not 0.

    Those that cannot be ruled out are cut in four until all are narrow, and then neighbours are joined. The sign of the
    log form rules out those where the term itself overflows or underflows.
    """
    plans = [schedule([output], [x], deadline) for output in (term, log_form(term, deadline)[1])]
    programs = [IntervalProgram(plan, deadline, is_coarse=True) for plan in plans]
    edges = np.concatenate([[low], np.sinh(np.linspace(np.arcsinh(low), np.arcsinh(high), 200))[1:-1], [high]])
    ends = np.array([edges[:-1], edges[1:]])  # (2, intervals)
    while True:
        for program in programs:
            ((least, most),) = program.run(ends[None]).ends
            ends = ends[:, ~((least > 0) | (most < 0))]
        if ends.shape[1] > _MOST_BRACKETS:
            raise Unsolved
        if (ends[1] - ends[0] <= _NARROW * np.maximum(np.abs(ends).max(axis=0), 1e-3)).all():
            break
        edges = np.linspace(ends[0], ends[1], 5, axis=1)
        ends = np.array([edges[:, :-1].ravel(), edges[:, 1:].ravel()])
    has_gap_after = ends[0, 1:] > ends[1, :-1]
    opens_bracket, closes_bracket = (
        np.append(True, has_gap_after)[: ends.shape[1]],
        np.append(has_gap_after, True)[: ends.shape[1]],
    )
    return list(zip(ends[0, opens_bracket].tolist(), ends[1, closes_bracket].tolist(), strict=True))


class _Root:
    """A change of sign in a bracket, found by the secant method and then enclosed by two signs.

    It holds no deadline, as its term may outlive one integral and serve the next.
    """

    def __init__(self, formula: _BallFunction, left: Ball, right: Ball) -> None:
        self._at, self.bracket, self.best = formula, (left, right), left.union(right)

    def __call__(self) -> Ball:
        """The root at the working precision; or the last enclosure, if the secant method does not improve on it."""
        bits = ctx.prec
        if self.best.rel_accuracy_bits() < bits:
            with ball_precision(2 * bits + 64):
                before, point = self.bracket
                tolerance = abs(point) * arb(2) ** -(bits + 8)
                for _ in range(_MOST_SECANT_STEPS):
                    value = self._at(point)
                    if value.contains(0) or not abs(point - before) > tolerance:
                        break
                    before, point = point, (point - value * (point - before) / (value - self._at(before))).mid()
                if self._at(point - tolerance) * self._at(point + tolerance) < 0 and self.best.overlaps(point):
                    self.best = arb(point, tolerance)
        return self.best
