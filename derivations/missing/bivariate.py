"""Two variables whose patterns are not nested: one integral over the correlation remains.

The notation is that of docs/non-nested-constant.md. The integrand is written so that nothing in it cancels, and every
power of epsilon = 1 - rho^2 that a singular W or a b of 0 brings is taken out in front, where it decides convergence.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any

import numpy
from flint import arb, fmpq

from eqcheck.derivations.missing.model import Floats, PatternKernel, Rational
from eqcheck.numeric.at import point_from
from eqcheck.numeric.codegen import lambdify
from eqcheck.numeric.quadrature import integrate
from eqcheck.numeric.quadrature.guided import integrate_from
from eqcheck.numeric.quadrature.result import Integral
from eqcheck.numeric.rationals import to_fraction
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import NotConverged
from eqcheck.symbolic.latex.names import canonical_name
from eqcheck.symbolic.reading import read_expression, read_kernel


@dataclass(frozen=True)
class Bivariate:
    """P = W_3 + epsilon (diag(w_1, w_2) + R / D), with D = d_0 + d_1 epsilon. A matrix is its entries 11, 22 and 12."""

    n: tuple[Rational, Rational]
    """n_1 and n_2: for each variable, the weight of the patterns that have it, less 4."""
    total: Rational
    """V."""
    d: tuple[Rational, Rational]
    complete: tuple[Rational, Rational, Rational]
    """W_3, the scatter of the pattern with both variables."""
    single: tuple[Rational, Rational]
    """w_1 and w_2, the scatters of the patterns with one variable."""
    between: tuple[Rational, Rational, Rational]
    """R, which comes from the differences between the means."""

    @property
    def k(self) -> Rational:
        return (self.n[0] + self.n[1]) / 2

    @property
    def determinant(self) -> Rational:
        return self.complete[0] * self.complete[1] - self.complete[2] ** 2

    @property
    def has_rank_one(self) -> bool:
        """Whether W_3 is singular along a direction that is no axis, so that c tends to 1 at one end."""
        return bool(self.complete[2] and not self.determinant)

    @property
    def nears_singularity(self) -> bool:
        """Whether c comes so close to 1 that 1 - c cannot be had by subtraction."""
        return bool(self.determinant < self.complete[2] ** 2 / 10**6)

    @property
    def power(self) -> Rational:
        """The exponent of epsilon in front of the integrand over z, where rho = tanh z."""
        vanishing = sum((n for n, w in zip(self.n, self.complete, strict=False) if not w), fmpq(0))
        return (self.total - 2 - vanishing - (0 if self.d[0] else 1)) / 2

    @property
    def decay(self) -> Rational:
        """The integrand falls like this power of epsilon, at the end where it falls more slowly."""
        return self.power + (min(0, fmpq(1, 2) - self.k) if self.has_rank_one else 0)

    def log_front(self) -> Any:
        """The logarithm of 4 pi 2^k Gamma(k), as a ball."""
        return (4 * arb.pi()).log() + arb(2).log() * self.k + arb(self.k).lgamma()

    def log_beta(self) -> Any:
        return arb(self.n[0]).lgamma() + arb(self.n[1]).lgamma() - arb(2 * self.k).lgamma()


def bivariate(model: PatternKernel) -> Bivariate:
    """The coefficients of the integral over the correlation, from the three factors of a kernel in two variables."""
    first, second, both = model.term(model.variables[:1]), model.term(model.variables[1:]), model.complete
    b1, b2, b12, scatter = first.b, second.b, both.b, both.scatter
    delta1, delta2 = first.a[0] - both.a[0], second.a[0] - both.a[1]
    return Bivariate(
        n=(first.weight + both.weight - 4, second.weight + both.weight - 4),
        total=first.weight + second.weight + both.weight - 3,
        d=(b12 * (b1 + b2 + b12), b1 * b2),
        complete=(scatter[0, 0], scatter[1, 1], scatter[0, 1]),
        single=(first.scatter[0, 0], second.scatter[0, 0]),
        between=(b1 * b12 * (b2 + b12) * delta1**2, b2 * b12 * (b1 + b12) * delta2**2, b1 * b2 * b12 * delta1 * delta2),
    )


_PARTS = (
    r"\epsilon = \cosh(z)^{-2}",
    r"D = d_0 + d_1 \epsilon",
    "E_1 = w_1 + r_1 / D",
    "E_2 = w_2 + r_2 / D",
    "E_3 = r_3 / D",
)
_NUMBERS = "d_0, d_1, w_1, w_2, r_1, r_2, r_3, u_1, u_2, u_3, u_0, n_1, n_2, k, g, q: real"
_OUTER = r"\cosh(z)^{-2 q} D^{-1/2} P_1^{-n_1/2} P_2^{-n_2/2}"
# Euler's transformation leaves small parameters. Pfaff's keeps the distance from the singularity at c = 1 exact.
_EULER = r" y^{1/2 - k} \, {}_2F_1(1/2 + g, 1/2 - g; k + 1/2; 1 - y)"
_PFAFF = r" y^{-n_1} \, {}_2F_1(n_1, 1/2 - g; k + 1/2; -e^{2 h})"
_BEFORE_LAST_STEP = r" 4^{-k} e^{g t} (\sinh(t/2)^2 + y)^{-k}"
_LARGEST_SHAPE = 40
"""Beyond this k, the integral that the hypergeometric function stands for is the quicker way to its value."""
_MARGIN, _MOST_STARTS = 5, 200


def _declarations(form: Bivariate) -> list[str]:
    """The definitions of P_1, P_2, P_3 and y = (1 - c)/2 as functions of z, in forms that do not cancel.

    The u are the entries of W_3, and u_0 its determinant. A P whose u is 0 is given without its factor epsilon, which
    `power` counts instead.
    """
    u1, u2, u3 = form.complete
    lines = [_NUMBERS, *_PARTS]
    lines += [rf"P_{i} = u_{i} + \epsilon E_{i}" if u else f"P_{i} = E_{i}" for i, u in ((1, u1), (2, u2))]
    nonzero_diagonals = len([u for u in (u1, u2) if u])
    lines.append(r"P_3 = u_3 + \epsilon E_3" if u3 else rf"P_3 = \cosh(z)^{{-{nonzero_diagonals}}} E_3")
    if not form.nears_singularity:
        return [*lines, r"c = \tanh(z) P_3 / \sqrt{P_1 P_2}", "y = (1 - c)/2"]
    cofactor = r"(u_1 E_2 + u_2 E_1 - 2 u_3 E_3 + \epsilon (E_1 E_2 - E_3^2) + P_3^2)"
    slope = (
        rf"\tanh(z) P_3 / \sqrt{{u_0 + \epsilon {cofactor}}}"
        if form.determinant
        else rf"\sinh(z) P_3 / \sqrt{{{cofactor}}}"
    )
    # h is the inverse hyperbolic tangent of c.
    return [*lines, rf"h = \operatorname{{arsinh}}({slope})", "y = 1 / (1 + e^{2 h})"]


def _values(form: Bivariate) -> dict[str, Fraction]:
    """The values of `_NUMBERS`.

    If d_0 is 0, D is d_1 epsilon: `power` counts that epsilon, and d_1 takes the place of d_0.
    """
    values = {
        **dict(zip(("d_0", "d_1"), form.d if form.d[0] else form.d[::-1], strict=True)),
        **dict(zip(("w_1", "w_2", "r_1", "r_2", "r_3"), form.single + form.between, strict=True)),
        **dict(zip(("u_1", "u_2", "u_3", "n_1", "n_2"), form.complete + form.n, strict=True)),
        "u_0": form.determinant,
        "k": form.k,
        "g": (form.n[1] - form.n[0]) / 2,
        "q": form.power,
    }
    return {name: to_fraction(value) for name, value in values.items()}


def _over_z(form: Bivariate) -> str:
    return _OUTER + (_PFAFF if form.nears_singularity else _EULER)


def _starts(form: Bivariate) -> Floats:
    """Values of z that lead to every mode. The integrand turns only where a term in epsilon overtakes a constant."""
    w1, w2 = (form.complete[i] + form.single[i] + form.between[i] / sum(form.d) for i in (0, 1))
    ratios = [form.complete[0] / w1, form.complete[1] / w2, form.determinant / (w1 * w2), form.d[0] / sum(form.d)]
    reach = _MARGIN + max((math.log(int(r.q)) - math.log(int(r.p)) for r in ratios if r), default=0) / 2
    return numpy.linspace(-reach, reach, 2 * min(math.ceil(reach / 1.5), _MOST_STARTS // 2))


def correlation_integral(form: Bivariate, digits: int, deadline: Deadline) -> tuple[Integral, bool]:
    """The integral over the correlation, and whether it is the one that B(n_1, n_2) multiplies.

    It has two forms: over z with a hypergeometric function, or over z and t before that was integrated out. The one
    that suits k is tried first. A lattice around the modes is quickest, and the adaptive rule takes over where the
    tails are too slow for it.
    """
    is_small, starts = bool(form.k <= _LARGEST_SHAPE), _starts(form)[:, None]
    for in_one_dimension in (is_small, not is_small):
        text, over = (_over_z(form), "z: real") if in_one_dimension else (_OUTER + _BEFORE_LAST_STEP, "z, t: real")
        kernel = read_kernel(text, over, _declarations(form))
        point = point_from(_values(form), kernel.givens)
        start_points = starts if in_one_dimension else numpy.hstack([starts, 0 * starts])
        for rule, share in ((partial(integrate_from, starts=start_points), 0.1), (integrate, 0.5)):
            deadline.check()
            try:
                return rule(kernel, point, digits=digits, deadline=deadline.share(share)), in_one_dimension
            except NotConverged as error:
                reason = str(error)
    raise NotConverged(f"the integral over the correlation did not converge: {reason}")


def log_correlation_kernel(form: Bivariate, rho: Floats) -> Floats:
    """The logarithm of the one-dimensional integrand, as a function of rho."""
    expr, givens = read_expression(rf"\cosh(z)^2 {_over_z(form)}", ["z: real", *_declarations(form)])
    values = {canonical_name(name): float(value) for name, value in _values(form).items()}
    arguments = {**values, "z": numpy.arctanh(rho)}
    return numpy.asarray(lambdify(expr, givens.variables, log=True)(*map(arguments.get, givens.by_name)), dtype=float)
