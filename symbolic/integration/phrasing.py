"""The shortest way to write an expression or a condition, among those that the algebra shows to be equal."""

from __future__ import annotations

from typing import TYPE_CHECKING

from eqcheck.symbolic.problem import Variable
from eqcheck.symbolic.tree.build import add, mul, sub, zeros
from eqcheck.symbolic.tree.nodes import MIRRORED, ONE, Add, Call, Expr, Fold, Mul, Node, Number, Pow, Relation, Symbol
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import children, free_names, map_children, subtrees

if TYPE_CHECKING:
    from eqcheck.symbolic.integration.setting import Setting

_ALLOWANCE = 1.25
"""How much longer the canonical form may be, and still be preferred."""


def length(node: Node) -> int:
    """Roughly, how long it is when printed."""
    cached: int | None = node.__dict__.get("_length")
    if cached is None:
        own_length = 0 if isinstance(node, Mul) else 1
        cached = node.__dict__["_length"] = (
            1 if isinstance(node, Symbol) else own_length + sum(map(length, children(node)))
        )
    return cached


def is_written_negative(term: Expr) -> bool:
    first = term.factors[0] if isinstance(term, Mul) else term
    return isinstance(first, Number) and first.value < 0


def shortest(expr: Expr, setting: Setting) -> Expr:
    """The expression with each part in the shorter of its own form and the canonical one, which wins a near tie."""
    if isinstance(expr, Number | Symbol):
        return expr
    if expr not in setting.shortened:
        inner = setting.with_variables(Variable(expr.variable, expr.within)) if isinstance(expr, Fold) else setting
        as_written: Expr = map_children(expr, lambda part: shortest(part, inner) if _is_open(expr) else part)
        if isinstance(as_written, Add):
            as_written = add(*as_written.terms)
        elif isinstance(as_written, Mul):
            as_written = mul(*as_written.factors)
        as_written, canonical = _in_groups(as_written, setting), setting.simplify(expr)
        calls = (node for node in subtrees(canonical) if isinstance(node, Call))
        may_cancel = sum(node.name not in ("exp", "det", "trace") for node in calls) > 1
        if may_cancel:
            canonical = min(canonical, setting.with_functions_cancelled(canonical), key=length)
        setting.shortened[expr] = canonical if length(canonical) <= _ALLOWANCE * length(as_written) else as_written
    return setting.shortened[expr]


def _is_open(expr: Expr) -> bool:
    """Whether `shortest` may enter the node: it is a fold, or neither a binder nor cases."""
    return isinstance(expr, Fold) or not (hasattr(expr, "body") or hasattr(expr, "branches"))


def _in_groups(expr: Expr, setting: Setting) -> Expr:
    """A product, with the factors that the canonical form would not lengthen gathered into one."""
    if not isinstance(expr, Mul) or not all(map(is_scalar, expr.factors)):
        return expr
    short = [factor for factor in expr.factors if setting.simplify(factor) == factor and not isinstance(factor, Add)]
    return mul(setting.plain(mul(*short)), *(factor for factor in expr.factors if factor not in short))


def plainest(relation: Relation, setting: Setting) -> Relation:
    """The relation as a person would write it: `a > 1` rather than `2 (a - 1) > 0`."""
    gap = _without_factor(shortest(sub(relation.left, relation.right), setting), setting)
    if relation.operator in ("=", "!=") and isinstance(gap, Pow) and setting.positive(gap.exponent):
        gap = gap.base
    terms = gap.terms if isinstance(gap, Add) else (gap,)
    if not is_scalar(gap):
        return Relation(relation.operator, gap, zeros(shape(gap)))
    negative = [term for term in terms if is_written_negative(term)]
    left, right = add(*(t for t in terms if t not in negative)), add(*(mul(-1, term) for term in negative))
    if free_names(left):
        return Relation(relation.operator, left, right)
    return Relation(MIRRORED.get(relation.operator, relation.operator), right, left)


def _without_factor(expr: Expr, setting: Setting) -> Expr:
    """An expression of the same sign, without positive factors and with a minus sign multiplied in."""
    if isinstance(expr, Mul) and not is_scalar(expr):
        return mul(*(factor for factor in expr.factors if not is_scalar(factor) or not setting.positive(factor)))
    if not isinstance(expr, Mul) or not all(map(is_scalar, expr.factors)):
        return expr
    first, *rest = factors = [factor for factor in expr.factors if not setting.positive(factor)] or [ONE]
    # A number that is still there is negative: -2 (a - b) gives b - a.
    if isinstance(first, Number) and len(rest) == 1 and isinstance(rest[0], Add):
        return add(*(mul(-1, term) for term in rest[0].terms))
    return mul(-1, *rest) if isinstance(first, Number) and first.value < 0 else mul(*factors)
