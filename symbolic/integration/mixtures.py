"""A kernel with a sum among its factors, such as a mixture, integrated under the sum."""

from __future__ import annotations

from dataclasses import replace

from eqcheck.symbolic.errors import Divergent
from eqcheck.symbolic.integration.ranges import infinite_ends
from eqcheck.symbolic.integration.scalars.discrete import integrate_whole, written_out
from eqcheck.symbolic.integration.setting import Setting
from eqcheck.symbolic.integration.solution import Method, Solution, by_linearity, combined, for_each, over_index
from eqcheck.symbolic.integration.terms import Collector, Term
from eqcheck.symbolic.problem import Variable
from eqcheck.symbolic.tree.build import mul
from eqcheck.symbolic.tree.nodes import MINUS_ONE, ONE, Expr, Fold, Range
from eqcheck.symbolic.tree.walk import depends_on, free_names, fresh, substitute


def under_sums(body: Expr, variable: Variable, setting: Setting, integrate: Method) -> Solution | None:
    """Integrate term by term, after multiplying out or under a sum over an index. None if no factor is a sum."""
    collector = Collector(variable, setting)
    term = collector.term(body)
    parts = collector.expanded(term)
    if parts != [term]:
        return by_linearity((integrate(part.tree, variable, setting) for part in parts), setting)
    for base, exponent in term.factors:
        if not isinstance(base, Fold) or base.operator != "sum" or exponent != ONE:
            continue
        if not depends_on(base.within, variable.symbol):
            other_factors = collector.product(term, Term(ONE, ((base, MINUS_ONE),))).tree
            if (terms := written_out(base, setting)) is not None:
                return by_linearity(
                    (integrate(mul(other_factors, summand), variable, setting) for summand in terms), setting
                )
            index = Variable(fresh(base.variable, setting.names | free_names(body)), base.within)
            inside = mul(other_factors, substitute(base.body, {base.variable.name: index.symbol}))
            try:
                solution = integrate(inside, variable, setting.with_variables(index))
            except Divergent:
                return None
            return solution and _summed(solution, index, setting)
    return None


def _summed(of_term: Solution, index: Variable, setting: Setting) -> Solution | None:
    """Sum the integral of one term over its index. An infinite sum needs terms of one sign (Tonelli's theorem)."""
    known = setting.with_variables(index).assuming_all(of_term.conditions)
    one_signed = of_term.one_signed and known.weak_sign(known.simplify(of_term.value)) is not None
    of_term = of_term.only_sufficient().after("integrating under the sum")
    if not isinstance(index.within, Range) or not infinite_ends(index.within):
        return replace(over_index(of_term, "sum", index), one_signed=one_signed)
    series = integrate_whole(known.simplify(of_term.value), index, setting) if one_signed else None
    return series and combined(series.value, [for_each(of_term, index), series], one_signed=True)
