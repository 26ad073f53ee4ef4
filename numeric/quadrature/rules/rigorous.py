"""FLINT's rigorous integration, for a kernel that is analytic on a finite interval and at its ends.

It bisects, and applies Gauss-Legendre rules whose error is bounded by the kernel's size on a complex ellipse around
each piece (`acb_calc_integrate`, after Petras). So the result's radius is a bound, and no peak can be missed.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial, reduce

from flint import acb, arb

from eqcheck.numeric.precision import ball_precision
from eqcheck.numeric.quadrature.program.balls import Ball, constants, cost_of, function
from eqcheck.numeric.quadrature.program.terms import Rational, ScalarTerm
from eqcheck.numeric.quadrature.program.walk import ANY_VARIABLE, in_order
from eqcheck.numeric.quadrature.rules.piece import SmoothPiece
from eqcheck.numeric.quadrature.task import Estimate, Subtask
from eqcheck.numeric.rationals import to_fmpq

METHOD = "FLINT's Gauss-Legendre rules in ball arithmetic, with bounds on complex ellipses"
_MEROMORPHIC = frozenset("exp sin cos tan sinh cosh tanh erf erfc gamma".split())
"""A pole shows itself as an infinite ball. A branch cut does not, and needs a test."""
_OFF_THE_CUT: dict[str, Callable[[Ball], bool]] = {
    "log": lambda z: z.real > 0,
    "atan": lambda z: abs(z.imag) < 1 or not z.real.contains(0),
}
"""For each function with a branch cut, whether a complex ball surely avoids it."""
_MOST_TERMS = 40
"""FLINT calls the kernel one point at a time, so a longer one is quicker on a mesh."""
_EVALUATIONS_FOR_A_BIT = 5
"""With more, the mesh is quicker."""
_SAMPLES = 8
"""The interval is sampled in so many steps, for a guess of the mass and to see that both ends are regular."""
_COMPLEX_COST = 3
"""How many real operations one on complex balls is worth."""


def by_flint(piece: SmoothPiece) -> Estimate | None:
    """The integral over (0, 1), with a bound as its error. None where the rule does not apply, or would take long."""
    region, task = piece.region, piece.task
    (x,) = region.variables
    order = in_order(region.body, within=ANY_VARIABLE)
    operations = {term.op for term in order} - {"variable", "sum", "product"}
    if x.domain != "unit" or len(order) > _MOST_TERMS or not operations <= {*_MEROMORPHIC, *_OFF_THE_CUT}:
        return None
    if task.engine != "eqcheck" or not order:
        return None
    with ball_precision(task.bits):
        kernel = _ComplexKernel(order, task)
        sizes = [abs(kernel(acb(k) / _SAMPLES)) for k in range(_SAMPLES + 1)]
        if not all(size.is_finite() for size in sizes):
            return None
        mass, tolerance = sum(sizes, arb(0)).mid() / len(sizes), arb(-task.depth).exp()
        value = acb.integral(
            kernel,
            0,
            1,
            rel_tol=tolerance / 1000,
            abs_tol=mass * tolerance / 10**5,
            eval_limit=_EVALUATIONS_FOR_A_BIT * task.bits,
        ).real
        # An exception cannot leave FLINT's loop, so the work is charged after it.
        task.deadline.check(kernel.calls * _COMPLEX_COST * sum(cost_of(term.op, len(term.args)) for term in order))
        mass = abs(value).mid() if region.body.sign else mass.max(abs(value).mid())
        return Estimate(value, mass, (METHOD,), is_bound=True) if value.rad() < mass * tolerance else None


class _ComplexKernel:
    """The terms as a function of a complex ball. It is NaN where the ball may meet a branch cut."""

    def __init__(self, order: list[ScalarTerm], task: Subtask) -> None:
        fixed = list(dict.fromkeys(arg for term in order for arg in term.args if not arg.variable_mask))
        self.constants = dict(zip(fixed, map(acb, constants(fixed, task.bits, task.deadline)), strict=True))
        (self.variable,) = (term for term in order if term.op == "variable")
        self.steps = [(term, _operation(term)) for term in order if term is not self.variable]
        self.output, self.calls = order[-1], 0

    def __call__(self, z: Ball, must_be_analytic: bool = True) -> Ball:
        self.calls += 1
        values = {self.variable: z, **self.constants}
        for term, operation in self.steps:
            values[term] = operation(*[values[arg] for arg in term.args])
        return values[self.output]


def _operation(term: ScalarTerm) -> Callable[..., Ball]:
    """The term's outermost operation as a function of complex balls."""
    if term.op == "sum":
        constant, weights = acb(to_fmpq(term.data[0])), [acb(to_fmpq(weight)) for weight in term.data[1]]
        return lambda *args: sum(map(operator.mul, weights, args), constant)
    if term.op == "product":
        powers = list(map(_power, term.data))
        return lambda *args: reduce(operator.mul, map(operator.call, powers, args))
    return partial(_guarded, function(term.op), _OFF_THE_CUT[term.op]) if term.op in _OFF_THE_CUT else function(term.op)


def _power(exponent: Rational) -> Callable[[Ball], Ball]:
    if exponent.denominator == 1:
        return (lambda z: z * z) if exponent == 2 else lambda z: z ** int(exponent)
    power = acb(to_fmpq(exponent))
    return partial(_guarded, lambda z: z**power, _OFF_THE_CUT["log"])


def _guarded(operation: Callable[[Ball], Ball], is_analytic: Callable[[Ball], bool], z: Ball) -> Ball:
    return operation(z) if is_analytic(z) else acb(arb.nan(), arb.nan())
