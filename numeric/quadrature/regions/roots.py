"""The real roots of a formula in one variable, as constants that can be had to any precision."""

from __future__ import annotations

from fractions import Fraction
from functools import partial

import numpy as np
from flint import arb, ctx, fmpq_poly

from eqcheck.numeric.precision import ball_precision
from eqcheck.numeric.quadrature.program.balls import Ball, BallProgram
from eqcheck.numeric.quadrature.program.intervals import IntervalProgram
from eqcheck.numeric.quadrature.program.logarithm import log_form
from eqcheck.numeric.quadrature.program.rational import coefficients
from eqcheck.numeric.quadrature.program.schedule import schedule
from eqcheck.numeric.quadrature.program.terms import ZERO, Term, computed
from eqcheck.numeric.rationals import to_fmpq
from eqcheck.symbolic.deadline import Deadline

_HIGHEST_DEGREE = 60
_FARTHEST = 1e30
_MOST_BRACKETS = 4000
_NARROW = 1e-10


class Unsolved(Exception):
    """The zeros of a formula cannot be found."""


def real_roots(term: Term, x: Term, low: float, high: float, deadline: Deadline) -> list[Term]:
    """At least those between `low` and `high` at which the sign changes."""
    polynomial = coefficients(term, x, _HIGHEST_DEGREE)
    if polynomial is not None and all(part.op == "number" for part in polynomial):
        values = [part.data for part in polynomial]
        roots = partial(_polynomial_roots, fmpq_poly([to_fmpq(value) for value in values]))
        with ball_precision(64):
            return [computed([1, k, *values], partial(lambda k: roots()[k], k)) for k in range(len(roots()))]
    program, found = BallProgram(term), []
    for left, right in _brackets(term, x, max(low, -_FARTHEST), min(high, _FARTHEST), deadline):
        with ball_precision(256):
            ((first, last),) = program.run({x: [arb(left), arb(right)]})
        if left <= 0 <= right:
            found.append(ZERO)
        elif first * last <= 0:
            label: list[Fraction | int] = [2, term.rank, Fraction(left), Fraction(right)]
            found.append(computed(label, _Root(program, x, left, right, deadline)))
        elif right - left > 1e4 * _NARROW * abs(right):
            raise Unsolved
    return found


def _polynomial_roots(polynomial: fmpq_poly) -> list[Ball]:
    return sorted((root.real for root, _ in polynomial.complex_roots() if root.imag.is_zero()), key=arb.mid)


def _brackets(term: Term, x: Term, low: float, high: float, deadline: Deadline) -> list[tuple[float, float]]:
    """Narrow intervals outside which interval arithmetic shows that the term is not 0."""
    programs = [IntervalProgram(schedule([t], [x], deadline), deadline) for t in (term, log_form(term, deadline)[1])]
    edges = np.concatenate([[low], np.sinh(np.linspace(np.arcsinh(low), np.arcsinh(high), 200))[1:-1], [high]])
    ends = np.array([edges[:-1], edges[1:]])
    while True:
        for program in programs:
            ((least, most),), _ = program.run(ends[None])
            ends = ends[:, ~((least > 0) | (most < 0))]
        if ends.shape[1] > _MOST_BRACKETS:
            raise Unsolved
        if (ends[1] - ends[0] <= _NARROW * np.maximum(np.abs(ends).max(axis=0), 1e-3)).all():
            break
        edges = np.linspace(ends[0], ends[1], 5, axis=1)
        ends = np.array([edges[:, :-1].ravel(), edges[:, 1:].ravel()])
    apart = ends[0, 1:] > ends[1, :-1]
    firsts, lasts = np.append(True, apart)[: ends.shape[1]], np.append(apart, True)[: ends.shape[1]]
    return list(zip(ends[0, firsts].tolist(), ends[1, lasts].tolist(), strict=True))


class _Root:
    """A change of sign in a bracket, found by the secant method and then enclosed by two signs."""

    def __init__(self, program: BallProgram, x: Term, left: float, right: float, deadline: Deadline) -> None:
        self.program, self.x, self.deadline = program, x, deadline
        self.bracket = arb(left), arb(right)
        self.best = self.bracket[0].union(self.bracket[1])

    def _at(self, point: Ball) -> Ball:
        return self.program.run({self.x: [point]}, self.deadline)[0][0]

    def __call__(self) -> Ball:
        bits = ctx.prec
        if self.best.rel_accuracy_bits() < bits:
            with ball_precision(2 * bits + 64):
                before, point = self.bracket
                tolerance = abs(point) * arb(2) ** -(bits + 8)
                for _ in range(60):
                    value = self._at(point)
                    if value.contains(0) or not abs(point - before) > tolerance:
                        break
                    before, point = point, (point - value * (point - before) / (value - self._at(before))).mid()
                if self._at(point - tolerance) * self._at(point + tolerance) < 0 and self.best.overlaps(point):
                    self.best = arb(point, tolerance)
        return self.best
