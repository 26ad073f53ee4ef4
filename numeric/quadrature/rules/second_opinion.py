"""The same piece through SymPy's `lambdify` and mpmath's own rules, which share no arithmetic with ours."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from flint import arb

from eqcheck.numeric.evaluation import to_mpmath
from eqcheck.numeric.precision import ball_precision, bits_for, mpmath_precision
from eqcheck.numeric.quadrature.program.integrand import Integrand
from eqcheck.numeric.quadrature.program.terms import ScalarTerm
from eqcheck.numeric.quadrature.program.walk import in_order
from eqcheck.numeric.quadrature.rules.grids import first_grid, survey
from eqcheck.numeric.quadrature.rules.mesh import Mesh
from eqcheck.numeric.quadrature.rules.peaks import Peak
from eqcheck.numeric.quadrature.task import Estimate, Subtask, Unresolved
from eqcheck.symbolic.functions import FUNCTIONS

METHOD = "lambdify and mpmath.quad on the transformed kernel, with mpmath's own error"
_GUARD_BITS = 256
"""For cancellation in the tails, which mpmath cannot notice."""


def _statement(term: ScalarTerm, args: Sequence[Any]) -> Any:
    """The term's outermost operation as a SymPy expression in `args`."""
    import sympy

    match term.op:
        case "number":
            return sympy.Rational(term.data)
        case "pi" | "undefined":
            return sympy.pi if term.op == "pi" else sympy.nan
        case "computed":
            mantissa, exponent = term.data().mid().man_exp()
            return int(mantissa) * sympy.Integer(2) ** int(exponent)
        case "sum":
            return sympy.Add(
                sympy.Rational(term.data[0]), *(sympy.Rational(w) * x for x, w in zip(args, term.data[1], strict=True))
            )
        case "product":
            return sympy.Mul(*(x ** sympy.Rational(power) for x, power in zip(args, term.data, strict=True)))
        case "choose":
            return sympy.Piecewise((args[1], args[0] < 0), (args[3], args[0] > 0), (args[2], True))
        case _:
            # What SymPy lacks goes by name to mpmath, which has it.
            name = FUNCTIONS[term.op].sympy if term.op in FUNCTIONS else None
            return (getattr(sympy, name) if name else sympy.Function(term.op))(*args)


def lambdified(body: ScalarTerm, variables: Sequence[ScalarTerm], task: Subtask) -> Callable[..., Any]:
    """The body as an mpmath function that heeds the deadline, and raises `Unresolved` where it has no real value."""
    import mpmath
    import sympy

    order = [term for term in in_order(body) if term.op != "variable"]
    names = {term: sympy.Symbol(f"t{k}") for k, term in enumerate([*variables, *order])}
    with ball_precision(task.bits + _GUARD_BITS):
        statements = [(names[term], _statement(term, [names[arg] for arg in term.args])) for term in order]
    function = sympy.lambdify([names[x] for x in variables], names[body], "mpmath", cse=lambda last: (statements, last))

    def guarded(*point: Any) -> Any:
        task.deadline.check(20 + 8 * len(order))
        try:
            with mpmath_precision(task.bits + _GUARD_BITS):
                value = mpmath.mpmathify(function(*map(mpmath.mpf, point)))
        except (ArithmeticError, ValueError, TypeError, mpmath.libmp.NoConvergence) as error:
            raise Unresolved("mpmath cannot evaluate the kernel") from error
        if value.imag or not mpmath.isfinite(value):
            raise Unresolved("mpmath cannot evaluate the kernel")
        return value.real

    return guarded


def _quad(function: Callable[..., Any], boxes: Sequence[Any], total: float, skipped: float, task: Subtask) -> Estimate:
    """The sum of `mpmath.quad` over the boxes, each of which has a pair of ends for each variable.

    `total` and `skipped` are the logs of the mass and of a bound on what the boxes leave out. mpmath's tolerance is
    absolute, so the function is divided by `exp(total)`.
    """
    import mpmath

    value = arb(0)
    for count, box in enumerate(boxes):
        task.report(count / len(boxes), "running mpmath.quad")
        with mpmath_precision(task.bits):
            unit = arb(total).exp()
            scale = 1 / to_mpmath(unit)
            with mpmath_precision(bits_for(int(task.digits) + 4)):
                part, error = mpmath.quad(lambda *x: function(*x) * scale, *box, method="gauss-legendre", error=True)  # noqa: B023
            value += arb(part) + arb(0, arb(mpmath.mpf(error)))
    with ball_precision(task.bits):
        unit, rest = arb(total).exp(), arb(max(skipped - total, -task.depth - 2)).exp()
        return Estimate((value + arb(0, rest)) * unit, unit, (METHOD,))


def on_mesh(mesh: Mesh, task: Subtask) -> Estimate:
    integrand = mesh.integrand
    boxes = (mesh.boxes.centres[..., None] + mesh.boxes.halves[..., None] * [-1, 1]).tolist()
    return _quad(lambdified(integrand.body, integrand.variables, task), boxes, mesh.total, mesh.skipped, task)


def around_peak(integrand: Integrand, peak: Peak, task: Subtask) -> Estimate:
    """`mpmath.quad` in the stretched and whitened coordinates of a lattice, over the box that holds the mass."""
    import mpmath

    with np.errstate(all="ignore"):
        grid = first_grid(integrand.logs, peak, [], task.depth + 4)
        lattice = survey(integrand.logs, grid, None, task.depth + 4, task.deadline)
    function = lambdified(integrand.body, integrand.variables, task)
    frame, centre = grid.peak.frame.tolist(), peak.centre.tolist()

    def transformed(*ts: Any) -> Any:
        """The kernel times the Jacobian at the lattice coordinates t; `Stretch.forward` in mpmath."""
        zs, jacobian = [], mpmath.fprod(row[k] for k, row in enumerate(frame))
        for t, stretch in zip(ts, grid.stretches, strict=True):
            z, jacobian = t, jacobian * stretch.a
            for _ in range(2 if stretch.twice else 1):
                z, jacobian = mpmath.sinh(z), jacobian * mpmath.cosh(z)
            zs.append(z * stretch.a + stretch.middle)
        return function(*(start + mpmath.fdot(row, zs) for start, row in zip(centre, frame, strict=True))) * jacobian

    halves = [[(low, 0), (0, high)] for low, high in lattice.extent().tolist()]
    total = lattice.shift + math.log(lattice.mass)
    return _quad(transformed, list(itertools.product(*halves)), total, -np.inf, task)
