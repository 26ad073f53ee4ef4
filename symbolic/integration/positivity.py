"""Whether a kernel keeps one sign."""

from __future__ import annotations

from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.integration.ranges import range_of
from eqcheck.symbolic.integration.scalars.kinks import first_switch, on_side, sign_or_root, with_cases_decided
from eqcheck.symbolic.integration.setting import Ambiguous, Setting
from eqcheck.symbolic.integration.terms import Collector, all_factors
from eqcheck.symbolic.problem import Kernel, Variable
from eqcheck.symbolic.tree.nodes import DISCRETE, Call, Expr, Fold, Range
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import depends_on, has_complex_parts


def one_signed(kernel: Kernel, setting: Setting) -> bool:
    """True only if, for all parameters, the kernel is nowhere negative or nowhere positive."""
    if has_complex_parts(kernel.body):
        return False
    symbols = [variable.symbol for variable in kernel.over]
    inner = setting.with_variables(*kernel.over).assuming(*(item.relation for item in kernel.region if not item.family))
    for factor in all_factors(kernel.body):
        if depends_on(factor, *symbols) and inner.weak_sign(factor) is None and not _counts_subsets(factor, inner):
            (variable, *others) = [item for item in kernel.over if depends_on(factor, item.symbol)]
            if others or variable.family or not is_scalar(variable.symbol):
                return False
            if not _one_signed_in(factor, variable, setting):
                return False
    return True


def _counts_subsets(expr: Expr, setting: Setting) -> bool:
    """Whether it is a binomial coefficient of whole numbers with a top that is not negative, or a fold of such."""
    if isinstance(expr, Fold):
        return _counts_subsets(expr.body, setting.with_variables(Variable(expr.variable, expr.within)))
    if not isinstance(expr, Call) or expr.name != "binomial":
        return False
    return all(map(setting.is_integer, expr.args)) and setting.weak_sign(expr.args[0]) == 1


def _one_signed_in(expr: Expr, variable: Variable, setting: Setting) -> bool:
    """Whether a factor in one scalar variable is known to keep one sign on that variable's range."""
    try:
        if first_switch(expr, variable.symbol) is None:
            collector = Collector(variable, setting)
            return all(collector.sign(base) for base, _ in collector.term(expr).factors)
        return variable.symbol.kind not in DISCRETE and len(signs_of(expr, variable, setting) - {0}) < 2
    except (Ambiguous, Unsupported):
        return False


def signs_of(expr: Expr, variable: Variable, setting: Setting) -> set[int]:
    """The signs that the expression takes on the pieces of a real variable's range. It may raise Ambiguous."""
    setting.deadline.check()
    expr = with_cases_decided(expr, Collector(variable, setting))
    switch = first_switch(expr, variable.symbol)
    cut = sign_or_root(expr if switch is None else switch, Collector(variable, setting))
    if isinstance(cut, int):
        return {cut} if switch is None else signs_of(on_side(expr, switch, cut), variable, setting)
    within = range_of(variable)
    pieces = (Range(within.lower, cut), Range(cut, within.upper))
    return set[int]().union(*(signs_of(expr, Variable(variable.symbol, piece), setting) for piece in pieces))
