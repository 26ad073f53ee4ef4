"""Absolute values, maxima and cases: where they switch, and what they are on each side.

A switch is the expression whose sign picks the formula: u for |u|, and a - b for max(a, b) or for the case a < b.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable
from dataclasses import replace

from eqcheck.symbolic.algebra import masks
from eqcheck.symbolic.errors import Divergent, Unsupported
from eqcheck.symbolic.integration.monotone import ends, inverse, may_jump, wave_between
from eqcheck.symbolic.integration.ranges import range_of, sign_of_infinity
from eqcheck.symbolic.integration.solution import Solution
from eqcheck.symbolic.integration.terms import Collector, Term
from eqcheck.symbolic.tree.build import add, div, mul, power, sub, whole_number
from eqcheck.symbolic.tree.nodes import (
    MINUS_ONE,
    ONE,
    ZERO,
    Add,
    Call,
    Cases,
    Expr,
    Mul,
    Number,
    Relation,
    Symbol,
    as_expr,
)
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import bound_by, depends_on, free_names, has_complex_parts, replaced, rewrite, subtrees


def switch_of(node: object) -> Expr | None:
    """The expression whose sign decides which formula the node follows."""
    match node:
        case Call("abs" | "sign", (arg,)):
            return arg
        case Call("max" | "min", (first, second)) | Relation(_, first, second):
            return sub(first, second)
    return None


def first_switch(body: Expr, x: Symbol) -> Expr | None:
    """A scalar switch that depends on x, has no other inside it, and holds no variable that the body binds."""
    nodes = list(subtrees(body))
    switches = [inside for node in nodes if depends_on(node, x) and (inside := switch_of(node)) is not None]
    bound_names = {variable.name for node in nodes for variable in bound_by(node)} - free_names(body)
    for switch in switches:
        is_innermost = not any(depends_on(node, x) and switch_of(node) is not None for node in subtrees(switch))
        if is_innermost and is_scalar(switch) and bound_names.isdisjoint(free_names(switch)):
            return switch
    return None


def on_side(body: Expr, switch: Expr, sign: int) -> Expr:
    """The body where the switch has this sign."""
    return _rewritten(body, lambda node: sign if switch_of(node) == switch else None)


def solved_on_side(
    solve: Callable[[Expr], Solution | None], body: Expr, switch: Expr, sign: int, collector: Collector
) -> Solution | None:
    """The integral of one piece, on which the switch has this sign.

    If the piece has a coefficient of its own that may be 0, it need not diverge where its integral does. Its conditions
    are then only sufficient.
    """
    piece = on_side(body, switch, sign)

    def cannot_vanish_alone() -> bool:
        ratio = div(collector.term(piece).coefficient, collector.term(body).coefficient)
        return collector.setting.nonzero(collector.setting.simplify(ratio))

    try:
        solution = solve(piece)
    except Divergent:
        if cannot_vanish_alone():
            raise
        return None
    return solution.only_sufficient() if solution and solution.conditions and not cannot_vanish_alone() else solution


def with_cases_decided(body: Expr, collector: Collector) -> Expr:
    """The body without cases that hold the variable but turn on the parameters alone. It may raise Ambiguous."""
    for node in subtrees(body):
        if isinstance(node, Cases) and collector.varies(node):
            conditions = [relation for branch in node.branches for relation in branch.conditions]
            if all(
                not collector.varies(relation) and free_names(relation) <= free_names(body) for relation in conditions
            ):
                chosen = next(
                    (b.value for b in node.branches if all(map(collector.setting.decide, b.conditions))), None
                )
                if chosen is None:
                    raise Unsupported("no case applies")
                return with_cases_decided(replaced(body, node, chosen), collector)
    return body


def _rewritten(body: Expr, sign_at: Callable[[object], int | None]) -> Expr:
    """The body with each absolute value, sign, maximum and case resolved for which `sign_at` knows the sign."""

    def resolve(node: Expr) -> Expr:
        if isinstance(node, Cases):
            return _without_settled(node, sign_at)
        if isinstance(node, Mul) and ZERO in node.factors:
            return mul(*node.factors)
        sign = sign_at(node)
        if sign is None or not isinstance(node, Call):
            return node
        if node.name in ("abs", "sign"):
            return mul(sign, node.args[0]) if node.name == "abs" else as_expr(sign)
        larger, smaller = node.args if sign > 0 else node.args[::-1]
        return larger if node.name == "max" else smaller

    return rewrite(body, resolve)


def _without_settled(cases: Cases, sign_at: Callable[[object], int | None]) -> Expr:
    """The cases without the branches that the known signs rule out, and without the conditions that they meet."""
    branches = []
    for branch in cases.branches:
        signs = [(relation, sign_at(relation)) for relation in branch.conditions]
        if all(
            sign is None or masks.OF_OPERATOR[relation.operator] & masks.of_number(sign) for relation, sign in signs
        ):
            branches.append(replace(branch, conditions=tuple(relation for relation, sign in signs if sign is None)))
            if not branches[-1].conditions:
                break
    if not branches:
        raise Unsupported("no case applies on part of the range")
    return Cases(tuple(branches)) if branches[0].conditions else branches[0].value


def sign_or_root(switch: Expr, collector: Collector) -> int | Expr:
    """The switch's sign on the whole range, or else a point inside it at which to cut. It may raise Ambiguous."""
    if has_complex_parts(switch):
        raise Unsupported("a complex number has no sign")
    term = collector.term(switch)
    sign = 1
    for base, exponent in term.factors:
        if _is_never_negative_power(exponent, collector):
            continue
        sign_or_cut = collector.sign(base) or _crossing(base, collector)
        if not isinstance(sign_or_cut, int):
            return sign_or_cut
        if sign_or_cut < 0 and whole_number(exponent) is None:
            raise Unsupported("the sign of a power of a negative number is not known")
        sign *= sign_or_cut
    return sign * collector.setting.sign(term.coefficient)


def jumps_at(body: Expr, switch: Expr) -> bool:
    """Whether the switch belongs to a condition or a sign, and not only to corners."""
    return any(switch_of(node) == switch and (isinstance(node, Relation) or may_jump(node)) for node in subtrees(body))


def jumps_on_zero(body: Expr, switch: Expr, collector: Collector) -> bool:
    """Whether the body jumps at the switch, and that is 0 on the whole range. It may raise Ambiguous."""
    factors = collector.term(switch).factors if jumps_at(body, switch) else ()
    return any(_is_zero_throughout(base, collector) for base, _ in factors)


def _is_zero_throughout(base: Expr, collector: Collector) -> bool:
    """Whether the base is a sum whose coefficients are all 0. It may raise Ambiguous.

    Raises Unsupported if two terms may have the same exponents, as they could then cancel.
    """
    if not isinstance(base, Add) or collector.inner.nonzero(base):
        return False
    setting, terms = collector.setting, collector.terms(base)

    def any_is_nonzero(values: list[Expr]) -> bool:
        return any(map(setting.nonzero, values)) or any(setting.decide(Relation("!=", v, ZERO)) for v in values)

    for first, second in itertools.combinations(terms, 2):
        ratio = collector.product(first, collector.raised(Term(ONE, second.factors), MINUS_ONE))
        if not any_is_nonzero([exponent for _, exponent in ratio.factors]):
            raise Unsupported("it is not known whether the terms of a condition cancel")
    return not any_is_nonzero([term.coefficient for term in reversed(terms)])


def _is_never_negative_power(exponent: Expr, collector: Collector) -> bool:
    """Whether it is an even power or an even root."""
    if isinstance(exponent, Number):
        return exponent.value.numerator % 2 == 0 or exponent.value.denominator % 2 == 0
    return collector.setting.is_integer(div(exponent, 2))


def _crossing(base: Expr, collector: Collector) -> int | Expr:
    """The sign of one base on the whole range, or else a point at which to cut. Raises Unsupported if unknown.

    A wave is cut at its next zero, and a parabola at its vertex. Any other base must be monotone, as half a parabola
    is. It then has its root inside the range just if its signs at the two ends differ.

    A sign is an `int`, and a point is a tree.
    """
    x, setting, within = collector.x, collector.setting, range_of(collector.variable)
    if isinstance(base, Call) and base.name in ("sin", "cos") and collector.polynomial(base.args[0], 1):
        angles = ends(base.args[0], x, within, setting)
        zero = angles and wave_between(base.name, angles, setting)
        if isinstance(zero, int):
            return zero
        if zero is not None and (cut := inverse(base.args[0], x, zero, collector.sign)) is not None:
            return setting.simplify(cut)
    quadratic = collector.polynomial(base, 2) if isinstance(base, Add) else None
    if quadratic is not None and quadratic[2] != ZERO:
        constant, slope, curvature = quadratic
        side = setting.sign(curvature)
        # The curvature is 0 by the assumptions, so it is a line.
        if side == 0:
            return _crossing(add(constant, mul(slope, x)), collector)
        offset = setting.simplify(div(slope, mul(2, curvature)))
        shifted = add(x, offset)
        side_of_vertex = collector.sign(shifted) or _crossing(shifted, collector)
        if not isinstance(side_of_vertex, int):
            return side_of_vertex
        base = add(mul(curvature, power(shifted, 2)), setting.simplify(sub(constant, mul(curvature, power(offset, 2)))))
        root = inverse(base, x, ZERO, lambda _: side_of_vertex)
    else:
        root = inverse(base, x, ZERO, collector.sign)
    values = None if root is None else ends(base, x, within, setting)
    if root is None or values is None:
        raise Unsupported("it is not known where a case begins")
    # A root at an end needs no cut, and the other end gives the sign.
    nonzero_ends = [
        value
        for value, end in zip(values, (within.lower, within.upper), strict=True)
        if sign_of_infinity(value) or not (setting.is_zero(value) or setting.simplify(root) == end)
    ]
    signs = {sign_of_infinity(value) or setting.side(value) for value in nonzero_ends}
    if len(signs) == 2:
        return setting.simplify(root)
    return signs.pop() if signs else 0
