"""A normal sample by its mean m and its scatter matrix S (Gelman et al., Bayesian Data Analysis, section 3.5).

    ∏_i N(x_i; μ, Σ) = N(m; μ, Σ / n) · n^(-p/2) (2π)^(-(n-1) p/2) |Σ|^(-(n-1)/2) exp(-tr(Σ⁻¹ S) / 2)

An integral over μ is then one of the rules for whole normal densities, and no square is ever multiplied out.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from eqcheck.symbolic.integration.setting import Setting
from eqcheck.symbolic.laws.normal import NormalDensity, as_normal
from eqcheck.symbolic.simplify import Abbreviation
from eqcheck.symbolic.tree.build import determinant, div, mul, neg, power, sub, trace, transpose
from eqcheck.symbolic.tree.nodes import ONE, PI, Expr, Fold, Integral, Kind, Range, Symbol, call
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import depends_on, map_children


def summarised(body: Expr, hidden: Sequence[Symbol], names: Sequence[Abbreviation], setting: Setting) -> Expr:
    """The body with each normal sample in the form above, if its mean depends on a hidden or integrated variable.

    The statistics take the user's `names`, where one of them fits.
    """
    if isinstance(body, Integral):
        return replace(body, body=summarised(body.body, (*hidden, body.variable), names, setting))
    if isinstance(body, Fold):
        return _sample(body, hidden, names, setting) or body
    return map_children(body, lambda part: summarised(part, hidden, names, setting))


def _sample(product: Fold, hidden: Sequence[Symbol], names: Sequence[Abbreviation], setting: Setting) -> Expr | None:
    """Match ∏_i N(x_i; μ, Σ), and give the right side of the formula in the module's docstring.

    μ must hold one of the `hidden` variables, and the sample none. The statistics take the user's `names` where those
    fit.
    """
    normal, index, within = as_normal(product.body), product.variable, product.within
    if normal is None or product.operator != "product" or not isinstance(within, Range) or within.lower != ONE:
        return None
    x, mu, sigma = normal
    if depends_on(mu, index) or depends_on(sigma, index) or depends_on(x, *hidden) or not depends_on(mu, *hidden):
        return None
    n, p = within.upper, shape(x)[0]
    if not setting.positive(n):
        return None

    def scatter_about(centre: Expr) -> Expr:
        gap = sub(x, centre)
        return Fold("sum", power(gap, 2) if is_scalar(x) else mul(gap, transpose(gap)), index, within)

    def by_name(statistic: Expr, kind: Kind) -> Expr | None:
        """The statistic by a name of the user's, which may be defined as a sum, as a mean, or over n - 1."""
        for abbreviation in names:
            if (
                isinstance(abbreviation.name, Symbol)
                and not abbreviation.parameters
                and shape(abbreviation.body) == shape(statistic)
            ):
                for factor in (ONE, n, div(1, n), sub(n, 1)):
                    if setting.is_zero(sub(statistic, mul(factor, abbreviation.body))):
                        return mul(factor, replace(abbreviation.name, kind=kind))
        return None

    average = div(Fold("sum", x, index, within), n)
    mean = by_name(average, Kind.REAL) or average
    scatter = by_name(scatter_about(average), Kind.NONNEGATIVE if is_scalar(x) else Kind.PSD) or scatter_about(mean)
    half = div(sub(1, n), 2)
    constant = mul(power(n, div(neg(p), 2)), power(mul(2, PI), mul(p, half)), power(determinant(sigma), half))
    spread = call("exp", div(neg(trace(mul(power(sigma, -1), scatter))), 2))
    return mul(NormalDensity(mean, mu, div(sigma, n)).node, constant, spread)
