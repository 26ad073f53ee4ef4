"""The law that a kernel is proportional to.

As in Autoconj (Hoffman, Johnson and Tran, 2018), the kernel is collected so that its logarithm is linear in functions
of the variable. Those functions and the support then tell the family, and their coefficients its parameters.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass

from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.integration.phrasing import length
from eqcheck.symbolic.integration.ranges import infinite_ends, range_of
from eqcheck.symbolic.integration.setting import Setting
from eqcheck.symbolic.integration.terms import Collector
from eqcheck.symbolic.laws import normal
from eqcheck.symbolic.laws.arrays import array_law
from eqcheck.symbolic.laws.families import DENSITIES, laws_matching
from eqcheck.symbolic.laws.named import as_named, written_out
from eqcheck.symbolic.laws.support import Supported, on_its_support, varying_factors
from eqcheck.symbolic.problem import NamedLaw, Variable
from eqcheck.symbolic.tree.arrays import index_for, stacked
from eqcheck.symbolic.tree.build import add, div, mul, power, scalars_and_chain
from eqcheck.symbolic.tree.nodes import DISCRETE, MINUS_ONE, ONE, ZERO, Expr, Fold, Kind, Mul, Pow, Range
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import depends_on, fresh, rewrite, substitute


@dataclass(frozen=True)
class Recognition:
    kernel: Supported
    """Without named densities."""
    forms: tuple[NamedLaw, ...] = ()
    """One law, with its parameters written in several ways. There is none if no family fits."""


class Unexpanded(Setting):
    """A setting that keeps a coefficient as written unless the canonical form is no longer, so squares stay whole."""

    def simplify(self, expr: Expr) -> Expr:
        return min(super().simplify(expr), expr, key=length)


def recognised(body: Expr, variable: Variable, setting: Setting) -> Recognition:
    """The kernel on its support, and the named law that it is proportional to, if there is one.

    `body` may hold named densities. `setting` knows the parameters, but not the variable.
    """
    x, setting = variable.symbol, Unexpanded(setting.givens, setting.deadline)
    body = mul(*varying_factors(body, x))
    kernel = on_its_support(rewrite(written_out(body), _with_scalars_out), variable, setting)
    if variable.family:
        return Recognition(kernel)
    by_gain = _by_normal_rules(body, kernel.variable)
    if by_gain is not None and as_named(body):
        return Recognition(kernel, (by_gain,))
    if not is_scalar(x):
        law = array_law(kernel.formula, kernel.variable, setting) if kernel.variable.within is None else None
    else:
        law = _scalar_law(body, kernel, setting)
    return Recognition(kernel, tuple(form for form in (law, by_gain) if form is not None))


def _with_scalars_out(node: Expr) -> Expr:
    """r' (s V)⁻¹ r as s⁻¹ · r' V⁻¹ r, which shows how it depends on s without being multiplied out."""
    if isinstance(node, Pow) and node.exponent == MINUS_ONE and not is_scalar(node):
        scalars, chain = scalars_and_chain(node.base)
        return mul(power(mul(*scalars), -1), power(mul(*chain), -1))
    if isinstance(node, Mul) and not all(map(is_scalar, node.factors)):
        scalars, chain = scalars_and_chain(node)
        return mul(*scalars, mul(*chain))
    return node


def _by_normal_rules(body: Expr, variable: Variable) -> NamedLaw | None:
    """The posterior in the form with a gain, which collecting terms would never show."""
    x = variable.symbol
    is_unbounded = x.kind is Kind.REAL and variable.within is None
    update = normal.updated(body, x) if is_unbounded else None
    if update is None or len(update.others) > 1 or any(depends_on(factor, x) for factor in update.others):
        return None
    return update.posterior.law


def _scalar_law(body: Expr, kernel: Supported, setting: Setting) -> NamedLaw | None:
    """The Bernoulli law on {0, 1}, or a row of `DENSITIES`, or else a categorical law on 1..n."""
    x, within = kernel.variable.symbol, range_of(kernel.variable)
    is_finite = x.kind in DISCRETE and not infinite_ends(within)
    if is_finite and within == Range(ZERO, ONE):
        weight = _weight(body, kernel.variable, setting)
        absent, present = (substitute(weight, {x.name: value}) for value in (ZERO, ONE))
        return NamedLaw("Bernoulli", (div(present, add(present, absent)),))
    # Coefficients that are kept as written may hide that two terms are alike.
    for attempt in (setting, Setting(setting.givens, setting.deadline)):
        with suppress(Unsupported):
            if law := next(laws_matching(DENSITIES, kernel.formula, Collector(kernel.variable, attempt)), None):
                return law
    if not is_finite or within.lower != ONE:
        return None
    weight = _weight(body, kernel.variable, setting)
    index = fresh(index_for(weight), setting.names)
    at_index = substitute(weight, {x.name: index})
    total = Fold("sum", at_index, index, within)
    return NamedLaw("categorical", (stacked(div(at_index, total), index, within.upper),))


def _weight(body: Expr, variable: Variable, setting: Setting) -> Expr:
    """The kernel on its support, with the densities of other variables left whole."""

    def opened(node: Expr) -> Expr:
        density = as_named(node)
        return density.formula if density and depends_on(density.point, variable.symbol) else node

    return on_its_support(rewrite(body, opened), variable, setting).formula
