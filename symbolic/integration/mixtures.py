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
    """Term by term, or None if the kernel is a single product."""
    collector = Collector(variable, setting)
    term = collector.term(body)
    parts = collector.expanded(term)
    if parts != [term]:
        return by_linearity((integrate(part.tree, variable, setting) for part in parts), setting)
    for base, exponent in term.factors:
        is_sum = isinstance(base, Fold) and base.operator == "sum" and exponent == ONE
        if isinstance(base, Fold) and is_sum and not depends_on(base.within, variable.symbol):
            rest = collector.product(term, Term(ONE, ((base, MINUS_ONE),))).tree
            if (terms := written_out(base, setting)) is not None:
                return by_linearity((integrate(mul(rest, each), variable, setting) for each in terms), setting)
            index = Variable(fresh(base.variable, setting.names | free_names(body)), base.within)
            inside = mul(rest, substitute(base.body, {base.variable.name: index.symbol}))
            try:
                found = integrate(inside, variable, setting.with_variables(index))
            except Divergent:
                return None
            return found and _summed(found, index, setting)
    return None


def _summed(found: Solution, index: Variable, setting: Setting) -> Solution | None:
    """An infinite sum may be taken last only if its terms have one sign."""
    known = setting.with_variables(index).assuming_all(found.conditions)
    one_signed = found.one_signed and known.weak_sign(known.simplify(found.value)) is not None
    found = found.only_sufficient().after("integrating under the sum")
    if not isinstance(index.within, Range) or not infinite_ends(index.within):
        return replace(over_index(found, "sum", index), one_signed=one_signed)
    series = integrate_whole(known.simplify(found.value), index, setting) if one_signed else None
    return series and combined(series.value, [for_each(found, index), series], one_signed=True)
