"""Changes of variable that centre and scale a variable exactly, given the others.

Where a real variable occurs only in one quadratic, completing the square straightens a funnel or a curved ridge, and
the variable separates from the rest. So does a positive variable whose scale the others set, once it is divided by
that scale. It is then integrated numerically like any other.
"""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from flint import fmpq_mat

from eqcheck.numeric.quadrature.program.balls import sign_of
from eqcheck.numeric.quadrature.program.logarithm import split_exponential
from eqcheck.numeric.quadrature.program.rational import coefficients, expanded, factored
from eqcheck.numeric.quadrature.program.terms import (
    ONE,
    ZERO,
    Rational,
    ScalarTerm,
    combine,
    exp,
    factors,
    multiply,
    number,
    product,
    summands,
)
from eqcheck.numeric.quadrature.program.walk import ANY_VARIABLE, in_order, rewrite, substitute
from eqcheck.numeric.quadrature.regions.charts import sampled_signs
from eqcheck.numeric.quadrature.regions.region import Region
from eqcheck.numeric.rationals import to_fmpq, to_fraction
from eqcheck.symbolic.deadline import Deadline

_HALF = Fraction(1, 2)
_FEWEST_SQUARES = 6
"""A shorter sum is left as it is."""
_MOST_LINEAR_PARTS = 12
"""The largest Gram matrix that is factorised."""
_HIGHEST_MOMENT = 12
"""The degree of a polynomial factor in the variable, beside which its square is still completed."""


class _Change(NamedTuple):
    """A change of one variable. The new variable is the same term as the old one."""

    old_value: ScalarTerm
    """The old variable in terms of the new."""
    body: ScalarTerm
    """With the Jacobian."""


def straightened(region: Region, deadline: Deadline) -> Region | None:
    """The region after one such change, or None where there is none to make."""
    exponent, amplitude = split_exponential(region.body)
    for x in reversed(region.variables):
        deadline.check()
        if x.domain != "real":
            changed = _rescaled(region, x, exponent) if x.domain == "positive" and len(region.axes) > 1 else None
        elif exponent.variable_mask & x.variable_mask:
            changed = _in_exponent(region, x, exponent, amplitude)
        else:
            changed = _under_power(region, x)
        if changed is not None:
            value, body = changed
            is_smooth = not any(part.op == "abs" for part in in_order(value, within=ANY_VARIABLE))
            return replace(region, body=body, is_smooth=is_smooth, changes=(*region.changes, {x: value}))
    return _aligned(region, exponent, deadline)


def _is_positive(region: Region, term: ScalarTerm) -> bool:
    """Whether its form shows it to be; or else whether it is at some of many scattered points, and negative at none."""
    if term.sign or not term.variable_mask:
        return (term.sign or sign_of(term)) > 0
    return sampled_signs(term, region.axes) == {1}


def _in_exponent(region: Region, x: ScalarTerm, exponent: ScalarTerm, amplitude: ScalarTerm) -> _Change | None:
    """Complete the square in the exponent.

    For a > 0, exp(c + b x - a x^2 / 2) dx = exp(c + b^2 / (2 a) - z^2 / 2) dz / sqrt(a).
    """
    quadratic = coefficients(exponent, x, 2)
    if quadratic is None or len(quadratic) < 3:
        return None
    # The amplitude may have x only as a polynomial, whose monomials `by_monomials` separates in 3 variables or more.
    if amplitude.variable_mask & x.variable_mask and (
        len(region.axes) < 3 or not coefficients(amplitude, x, _HIGHEST_MOMENT)
    ):
        return None
    constant, slope, precision = quadratic[0], expanded(quadratic[1]), factored(-2 * quadratic[2])
    if (precision is ONE and slope is ZERO) or not _is_positive(region, precision):
        return None
    peak_exponent = expanded(constant + slope**2 / (2 * precision))
    value = slope / precision + x * precision**-_HALF
    return _Change(value, substitute(amplitude, {x: value}) * exp(peak_exponent - x**2 / 2) * precision**-_HALF)


def _under_power(region: Region, x: ScalarTerm) -> _Change | None:
    """Complete the square under a power: (m + a (x - x0)^2)^p dx = m^p (1 + z^2)^p sqrt(m / a) dz, for a, m > 0."""
    coefficient, powers = factors(region.body)
    with_x = [(base, power) for base, power in powers if base.variable_mask & x.variable_mask]
    if len(with_x) != 1:
        return None
    ((base, power),) = with_x
    quadratic = coefficients(base, x, 2)
    if quadratic is None or len(quadratic) < 3 or quadratic == [ONE, ZERO, ONE]:
        return None
    curvature = factored(quadratic[2])
    if not _is_positive(region, curvature):
        return None
    least = factored(quadratic[0] - quadratic[1] ** 2 / (4 * curvature))
    if not _is_positive(region, least):
        return None
    width = least**_HALF * curvature**-_HALF
    others = multiply(item for item in powers if item != (base, power)) * coefficient
    centre = -quadratic[1] / (2 * curvature)
    return _Change(centre + x * width, product([others, width, least**power, (1 + x**2) ** power]))


def _rescaled(region: Region, x: ScalarTerm, exponent: ScalarTerm) -> _Change | None:
    """Divide the positive x by the scale that the other variables set. `exponent` is that of the body's exponential.

    It is None unless x occurs only as a factor x^n, and in one term b x^k with other variables in b > 0, the `rate`.
    With x = s z and s = b^(-1/k), x^n exp(-b x^k) dx is s^(n+1) z^n exp(-z^k) dz, and likewise for (1 + b x^k)^p.
    """
    coefficient, powers = factors(region.body)
    with_x = [(base, power) for base, power in powers if base.variable_mask & x.variable_mask and base is not x]
    if len(with_x) != 1 or with_x[0][0].variable_mask == x.variable_mask:
        return None
    base, power = with_x[0]
    inner = expanded(exponent if base.op == "exp" else base)
    degrees = {
        dict(factors(part)[1]).get(x, 0) for part, _ in summands(inner)[1] if part.variable_mask & x.variable_mask
    }
    if len(degrees) != 1 or not (degree := degrees.pop()):
        return None
    # `inner` is line[0] + line[1] x^k. Under a power, line[0] is taken out to leave 1 + b x^k.
    line = coefficients(expanded(substitute(inner, {x: x ** (1 / Fraction(degree))})), x, 1)
    if line is None or len(line) < 2 or (line[0] is ZERO and base.op != "exp"):
        return None
    rate = factored(-line[1] if base.op == "exp" else line[1] / line[0])
    if not rate.variable_mask or not _is_positive(region, rate):
        return None
    scale, power_of_x = rate ** (-1 / Fraction(degree)), dict(powers).get(x, 0)
    standard_factor = (
        exp(line[0] - x**degree) if base.op == "exp" else factored(line[0]) ** power * (1 + x**degree) ** power
    )
    others = multiply(item for item in powers if item != with_x[0]) * coefficient
    return _Change(x * scale, product([others, standard_factor, scale ** (power_of_x + 1)]))


def _aligned(region: Region, exponent: ScalarTerm, deadline: Deadline) -> Region | None:
    """Where n real variables occur in only n linear combinations, the region with those as its variables.

    So f(x + y) g(x - y) becomes f(x) g(y) / 2, which separates.
    """
    real = [x for x in region.variables if x.domain == "real"]
    if len(real) <= 1:
        return None
    # The weights of each combination, scaled to start with 1 so that its multiples count once.
    forms: dict[tuple[Fraction, ...], None] = {}
    for term in in_order(region.body, within=ANY_VARIABLE):
        # The kernel's own exponent is no such combination, as the exponential of a sum separates by itself.
        if term.op == "sum" or term.args == (exponent,):
            continue
        for arg in term.args:
            weights = [Fraction(dict(summands(arg)[1]).get(x, 0)) for x in real]
            if leading := next(filter(None, weights), 0):
                forms[tuple(weight / leading for weight in weights)] = None
            if len(forms) > len(real):
                return None
    is_aligned = all(len(form) - form.count(Fraction(0)) == 1 for form in forms)  # Each is one variable already.
    if len(forms) != len(real) or is_aligned:
        return None
    matrix = fmpq_mat([[to_fmpq(weight) for weight in form] for form in forms])
    if not matrix.det():
        return None
    rows = [[to_fraction(entry) for entry in row] for row in matrix.inv().tolist()]
    values = {x: combine(zip(real, row, strict=True)) for x, row in zip(real, rows, strict=True)}
    return region.changed(values, region.axes, deadline, number(1 / abs(to_fraction(matrix.det()))))


def with_fewer_squares(body: ScalarTerm, deadline: Deadline) -> ScalarTerm:
    """A sum of squared residuals over many observations as a few squares, one more than its unknowns."""

    def rule(_: ScalarTerm, term: ScalarTerm) -> ScalarTerm:
        """Squares with the same cofactor and the same sign are reduced together."""
        if term.op != "sum" or len(term.args) < _FEWEST_SQUARES:
            return term
        constant, weighted = summands(term)
        # With weights of one sign, a pivot of 0 has a row of zeros, which `_fewest_squares` may skip.
        groups: dict[tuple[ScalarTerm, bool], list[tuple[ScalarTerm, Rational]]] = {}
        kept: list[tuple[ScalarTerm, Rational]] = []
        for part, weight in weighted:
            powers = factors(part)[1]
            squares = [base for base, power in powers if power == 2 and base.op == "sum" and base.variable_mask]
            if len(squares) == 1:
                cofactor = multiply(item for item in powers if item[0] is not squares[0]) if len(powers) > 1 else ONE
                groups.setdefault((cofactor, weight > 0), []).append((squares[0], weight))
            else:
                kept.append((part, weight))
        for (cofactor, _is_added), group in groups.items():
            kept += [(base**2 * cofactor, weight) for base, weight in _fewest_squares(group, deadline)]
        return combine(kept, constant)

    has_long_sum = any(
        term.op == "sum" and len(term.args) >= _FEWEST_SQUARES for term in in_order(body, within=ANY_VARIABLE)
    )
    return rewrite(body, rule, deadline=deadline) if has_long_sum else body


def _fewest_squares(
    squares: list[tuple[ScalarTerm, Rational]], deadline: Deadline
) -> list[tuple[ScalarTerm, Rational]]:
    """The sum of weight * base^2 as at most one square for each distinct summand of the bases, the constant included.

    The sum is a quadratic form v' G v in the vector v of those summands. With G = L D L', exactly, for a unit
    triangle L, it is the sum of D_kk (L' v)_k^2. The squares stay as they are if that might not make them fewer.
    """
    parts = [*dict.fromkeys(arg for base, _ in squares for arg in base.args), ONE]
    if len(parts) > min(_MOST_LINEAR_PARTS, len(squares) - 1):
        return squares
    gram = [[Fraction(0)] * len(parts) for _ in parts]
    for base, weight in squares:
        deadline.check()
        constant, weighted = summands(base)
        row = [(parts.index(part), value) for part, value in [*weighted, (ONE, constant)]]
        for i, left in row:
            for j, right in row:
                gram[i][j] += weight * left * right
    fewer: list[tuple[ScalarTerm, Rational]] = []
    for k in range(len(parts)):
        if pivot := gram[k][k]:
            line = [value / pivot for value in gram[k]]
            fewer.append((combine(zip(parts, line, strict=True)), pivot))
            gram = [[value - row[k] * other for value, other in zip(row, line, strict=True)] for row in gram]
    return fewer
