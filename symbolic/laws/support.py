"""A kernel as a plain formula on a range: without constant factors, indicators or cases."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from eqcheck.symbolic.errors import Divergent, Unsupported
from eqcheck.symbolic.integration.ranges import range_of, sign_of_infinity
from eqcheck.symbolic.integration.setting import Setting
from eqcheck.symbolic.integration.terms import Collector, all_factors, region_of
from eqcheck.symbolic.meaning.givens import bounds_on
from eqcheck.symbolic.problem import Variable
from eqcheck.symbolic.tree.arrays import stacked
from eqcheck.symbolic.tree.build import add, div, is_zero, mul, neg, power, sub, where
from eqcheck.symbolic.tree.nodes import (
    DISCRETE,
    ONE,
    Branch,
    Cases,
    Expr,
    Fold,
    Integral,
    Kind,
    Range,
    Relation,
    Symbol,
    call,
)
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import bound_by, depends_on, map_children, replaced, substitute, subtrees


@dataclass(frozen=True)
class Supported:
    """A formula that is proportional to the kernel on the variable's range. The kernel is 0 elsewhere."""

    formula: Expr
    variable: Variable


def varying_factors(body: Expr, x: Symbol) -> list[Expr]:
    return [factor for factor in all_factors(body) if depends_on(factor, x)]


def bounds_of(variable: Variable, point: Expr | None = None) -> list[Relation]:
    """What it takes for the point, or the variable itself, to lie in a scalar's range."""
    x = variable.symbol
    if not is_scalar(x) or variable.family:
        return []
    is_whole = x.kind in DISCRETE
    return bounds_on(point or x, range_of(variable), (is_whole, is_whole))


def on_its_support(body: Expr, variable: Variable, setting: Setting) -> Supported:
    """The kernel as `Supported`, with the bounds that its indicators set on a scalar moved into the range.

    Raises `Divergent` if the kernel is 0 everywhere.
    """
    x, bounds = variable.symbol, _Bounds()
    decided = with_cases_decided(mul(*varying_factors(body, x)), setting.with_variables(variable))
    decided = _with_absolute_value(decided, variable, setting)
    formula = _without_indicators(_with_choices_as_powers(decided, x), variable, setting, bounds)
    if is_zero(formula):
        raise Divergent("the kernel is 0 everywhere")
    if not bounds.lower and not bounds.upper:
        return Supported(formula, variable)
    declared = range_of(variable)
    lower = _extreme("max", [declared.lower, *bounds.lower], setting)
    upper = _extreme("min", [declared.upper, *bounds.upper], setting)
    return Supported(formula, replace(variable, within=Range(lower, upper)))


def with_cases_decided(expr: Expr, setting: Setting) -> Expr:
    """Without the conditions that are known to hold, and without the branches that never apply."""
    if not any(isinstance(node, Cases) for node in subtrees(expr)):
        return expr
    if isinstance(expr, Fold):
        inner = setting.with_variables(Variable(expr.variable, expr.within))
        return replace(expr, body=with_cases_decided(expr.body, inner))
    if not isinstance(expr, Cases):
        return expr if bound_by(expr) else map_children(expr, lambda part: with_cases_decided(part, setting))
    branches = []
    for branch in expr.branches:
        truths = {condition: setting.holds(condition) for condition in branch.conditions}
        if False in truths.values():
            continue
        undecided = tuple(condition for condition, truth in truths.items() if truth is None)
        branches.append(Branch(with_cases_decided(branch.value, setting), undecided))
        if not undecided:
            break
    if not branches:
        return expr
    return Cases(tuple(branches)) if branches[0].conditions else branches[0].value


def _with_absolute_value(body: Expr, variable: Variable, setting: Setting) -> Expr:
    """f(c + |x - c|), if the body is f(x) above c and the mirror image of that below."""
    x, bounds = variable.symbol, _Bounds()
    match body:
        case Cases((Branch(first, (condition,)), Branch(second, ()))) if x.kind is Kind.REAL and not is_zero(second):
            if _add_bound(condition, variable, setting, bounds) and (ends := bounds.lower or bounds.upper):
                mirrored = substitute(second, {x.name: sub(mul(2, ends[0]), x)})
                if setting.with_variables(variable).is_zero(sub(first, mirrored)):
                    distance = mul(1 if bounds.lower else -1, call("abs", sub(x, ends[0])))
                    return substitute(first, {x.name: add(ends[0], distance)})
    return body


def _with_choices_as_powers(expr: Expr, x: Symbol) -> Expr:
    """Where data choose the terms that hold x, as in ∏ f(μ_{z_i}): f(x)^[z_i = k], or [z_i = k] f(x) in a sum."""
    if not depends_on(expr, x) or isinstance(expr, Integral):
        return expr
    expr = map_children(expr, lambda part: _with_choices_as_powers(part, x))
    return replace(expr, body=_chosen(expr.body, expr.operator, x)) if isinstance(expr, Fold) else expr


def _chosen(body: Expr, operator: Literal["sum", "product"], x: Symbol) -> Expr:
    """A fold's body without the cases that hold x but turn on data alone, by the indicator c of their condition.

    In a sum that is c u + (1 - c) v, and in a product u^c v^(1 - c).
    """
    inner = [symbol for node in subtrees(body) for symbol in bound_by(node)]
    for node in subtrees(body):
        match node:
            case Cases((Branch(first, conditions), Branch(second, ()))) if depends_on(node, x) and is_scalar(body):
                is_factor = operator == "product" and is_zero(second)
                if is_factor or any(depends_on(condition, x, *inner) for condition in conditions):
                    continue
                indicator = where(ONE, *conditions)
                then, otherwise = (_chosen(replaced(body, node, value), operator, x) for value in (first, second))
                if operator == "sum":
                    return add(mul(indicator, then), mul(sub(1, indicator), otherwise))
                then, otherwise = (mul(*varying_factors(value, x)) for value in (then, otherwise))
                return mul(power(then, indicator), power(otherwise, sub(1, indicator)))
    return body


@dataclass
class _Bounds:
    lower: list[Expr] = field(default_factory=list)
    upper: list[Expr] = field(default_factory=list)


def _without_indicators(body: Expr, variable: Variable, setting: Setting, bounds: _Bounds) -> Expr:
    """The factors that hold x, without the indicators that are bounds on it, which are added to `bounds`.

    A condition on the parameters alone only says where the kernel is not 0, so it is left out too.
    """
    x, factors = variable.symbol, []
    for factor in all_factors(body):
        formula, region = region_of(factor)
        if is_zero(factor):
            return factor
        if not depends_on(factor, x):
            continue
        if region:
            kept = [
                condition
                for condition in region
                if depends_on(condition, x) and not _add_bound(condition, variable, setting, bounds)
            ]
            factor = where(_without_indicators(formula, variable, setting, bounds), *kept)
        elif isinstance(factor, Fold) and factor.operator == "product":
            factor = _product_without_indicators(factor, variable, setting, bounds)
        factors.append(factor)
    return mul(*factors)


def _product_without_indicators(product: Fold, variable: Variable, setting: Setting, bounds: _Bounds) -> Expr:
    """`_without_indicators` under a product over an index: ∏_i [x > a_i] gives the one bound x > max_i a_i."""
    index, within, per_index = product.variable, product.within, _Bounds()
    body = _without_indicators(product.body, variable, setting.with_variables(Variable(index, within)), per_index)
    if per_index.lower or per_index.upper:
        if not isinstance(within, Range) or within.lower != ONE or not setting.positive(within.upper):
            return product
        for name, ends, collected in (
            ("max_entry", per_index.lower, bounds.lower),
            ("min_entry", per_index.upper, bounds.upper),
        ):
            collected += [call(name, stacked(e, index, within.upper)) if depends_on(e, index) else e for e in ends]
    return ONE if body == ONE else replace(product, body=body)


def _add_bound(relation: Relation, variable: Variable, setting: Setting, bounds: _Bounds) -> bool:
    """Add the relation to `bounds` if it is a bound on the variable, and say whether it can now be dropped.

    One that only leaves out a single real value can be dropped too.
    """
    x = variable.symbol
    if not is_scalar(x) or variable.family or relation.operator == "=":
        return False
    if relation.operator == "!=":
        return x.kind not in DISCRETE
    # The relation says that this is above 0. As a line in x, it bounds x from below if its slope is positive.
    excess = sub(relation.left, relation.right) if ">" in relation.operator else sub(relation.right, relation.left)
    try:
        line = Collector(variable, setting).polynomial(excess, 1)
    except Unsupported:
        return False
    if line is None or not (sign := setting.weak_sign(line[1])) or not setting.nonzero(line[1]):
        return False
    end = setting.simplify(div(neg(line[0]), line[1]))
    if x.kind in DISCRETE:
        if not setting.is_integer(end):
            return False
        # For a whole number, x > 2 is x >= 3.
        end = end if "=" in relation.operator else add(end, sign)
    (bounds.lower if sign > 0 else bounds.upper).append(end)
    return True


def _extreme(name: Literal["max", "min"], ends: Sequence[Expr], setting: Setting) -> Expr:
    """The greatest or the least, without the ends that are known not to be it."""
    finite = list(dict.fromkeys(end for end in ends if not sign_of_infinity(end)))
    for end in list(finite):
        beaten_by = (Relation(">=" if name == "max" else "<=", other, end) for other in finite if other != end)
        if any(map(setting.holds, beaten_by)):
            finite.remove(end)
    extreme = finite[0] if finite else ends[0]
    for end in finite[1:]:
        extreme = call(name, extreme, end)
    return extreme
