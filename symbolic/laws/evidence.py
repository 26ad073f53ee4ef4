"""An integral of named densities, as named densities again: an evidence, a marginal or a predictive law.

Normal factors have rules of their own. What they leave is taken for a marginal of a model if it has one density for
each variable that is integrated over, and one for an observation y. It is then a density in y, so it equals the named
law that it is proportional to. Densities that depend on each other in a circle make no model, and that is not checked
here: the caller must try the result against the integrator's value.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from eqcheck.symbolic import distributions
from eqcheck.symbolic.errors import NoClosedForm, Unsupported
from eqcheck.symbolic.integration import integrate
from eqcheck.symbolic.integration.setting import Setting
from eqcheck.symbolic.integration.terms import all_factors
from eqcheck.symbolic.laws import normal
from eqcheck.symbolic.laws.named import NamedDensity, as_named, written_out
from eqcheck.symbolic.laws.recognition import recognised
from eqcheck.symbolic.probability.plates import for_one_member
from eqcheck.symbolic.problem import Kernel, NamedLaw, Variable
from eqcheck.symbolic.tree.analytic import binders_in
from eqcheck.symbolic.tree.build import mul
from eqcheck.symbolic.tree.nodes import Expr, Fold, Integral, Symbol
from eqcheck.symbolic.tree.walk import depends_on, fresh, map_children, replaced


def named_integral(body: Expr, over: Sequence[Variable], setting: Setting, value: Expr | None = None) -> Expr:
    """The integral of a body with named densities, with names in the result too. Raises `NoClosedForm`.

    `value` is the integrator's answer, if that is known. Integrals among the factors join `over`. Then each variable
    that the normal rules can take goes, and the integrator does the rest at once.
    """
    factors, over = all_factors(body), list(over)
    for place, factor in enumerate(factors):
        if isinstance(factor, Integral | Fold) and _is_integral(factor):
            other_factors, inner = (
                mul(*factors[:place], *factors[place + 1 :]),
                Variable(factor.variable, factor.within),
            )
            # A product that stands under no integral is left to `_in_parts`, factor by factor.
            if not depends_on(other_factors, inner.symbol) and (over or len(factors) == 1):
                return named_integral(
                    mul(other_factors, factor.body), [inner, *over], setting.without(inner.symbol.name), value
                )
    if not over:
        return _in_parts(body, setting)
    for variable in over:
        others = [other for other in over if other is not variable]
        if (reduced := _without(variable, body, setting.with_variables(*others))) is not None:
            return named_integral(reduced, others, setting)
    symbols = [variable.symbol for variable in over]
    constant = [factor for factor in factors if not depends_on(factor, *symbols)]
    factors = [factor for factor in factors if depends_on(factor, *symbols)]
    # A given value includes the constant factors, which are to keep their names.
    if value is None or constant:
        value = integrate(Kernel(written_out(mul(*factors)), tuple(over), setting.givens), setting.deadline).value
    return mul(*constant, _as_marginal(value, factors, symbols, setting) or value)


def _is_integral(node: Expr) -> bool:
    return isinstance(node, Integral) or (
        isinstance(node, Fold) and node.operator == "sum" and node in binders_in(node)
    )


def _in_parts(expr: Expr, setting: Setting) -> Expr:
    """`named_integral` for each integral that stands deeper in the expression."""
    if not binders_in(expr):
        return expr
    if isinstance(expr, Fold) and not _is_integral(expr):
        inner = setting.with_variables(Variable(expr.variable, expr.within))
        return replace(expr, body=named_integral(expr.body, (), inner))
    if binders_in(expr)[0] is expr and not _is_integral(expr):
        raise NoClosedForm("it is no integral")
    return map_children(expr, lambda part: named_integral(part, (), setting))


def _without(variable: Variable, body: Expr, setting: Setting) -> Expr | None:
    """The body integrated over one variable, by the rules for normal densities or member by member."""
    x = variable.symbol
    if not variable.family:
        return normal.integrated(body, x) if normal.is_everywhere(variable.within) else None
    factors = all_factors(body)
    try:
        of_one_member, member, index = for_one_member(
            [integral for integral in factors if depends_on(integral, x)], variable
        )
        integral = named_integral(of_one_member, [member], setting.with_variables(index))
    except (NoClosedForm, Unsupported):
        return None
    assert index.within is not None
    return mul(*(f for f in factors if not depends_on(f, x)), Fold("product", integral, index.symbol, index.within))


def _as_marginal(value: Expr, factors: Sequence[Expr], hidden: Sequence[Symbol], setting: Setting) -> Expr | None:
    """The named density that the integral of the factors is, if it is one."""
    observed = _observation(factors, hidden)
    y = observed and observed.point
    if observed is None or not isinstance(y, Symbol) or y.name not in setting.names:
        return None
    plain_y = fresh(replace(y, name="y", indices=()), setting.names) if y.indices else y
    variable = _on_support(Variable(plain_y, setting.givens.by_name[y.name].within), observed.law, hidden)
    forms = recognised(replaced(value, y, plain_y), variable, setting.without(plain_y.name)).forms
    return NamedDensity(forms[0], y).node if forms else None


def _on_support(variable: Variable, law: NamedLaw, hidden: Sequence[Symbol]) -> Variable:
    """The variable with the range of its law in place of the declared one, as 0..n for a binomial count."""
    by_law = distributions.variable_of(law, variable.symbol.name)
    within = None if by_law.within is None or depends_on(by_law.within, *hidden) else by_law.within
    return Variable(variable.symbol, within) if by_law.symbol.kind is variable.symbol.kind or within else variable


def _observation(factors: Sequence[Expr], hidden: Sequence[Symbol]) -> NamedDensity | None:
    """The only density that is not of a hidden variable, if each of those has just one."""
    densities = [density for factor in factors if (density := as_named(factor))]
    observed = [density for density in densities if density.point not in hidden]
    is_model = len(factors) == len({density.point for density in densities}) == len(hidden) + 1
    return observed[0] if is_model and len(observed) == 1 else None
