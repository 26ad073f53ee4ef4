"""Limits, by the leading term as a variable t grows. The method is a small relative of Gruntz's (1996).

A leading term is a constant times a scale, and a scale is a product of powers of log t and of exponentials of other
scales. Where leading terms cancel, the remainder is the integral from infinity of its own derivative's leading term.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TypeAlias

from eqcheck.symbolic.algebra import masks
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.functions.row import always
from eqcheck.symbolic.integration.ranges import infinity, sign_of_infinity
from eqcheck.symbolic.integration.setting import Setting
from eqcheck.symbolic.problem import Variable
from eqcheck.symbolic.tree.build import add, div, mul, neg, power, sub
from eqcheck.symbolic.tree.evident import is_positive
from eqcheck.symbolic.tree.nodes import (
    DISCRETE,
    HALF,
    ONE,
    PI,
    ZERO,
    Add,
    Call,
    Cases,
    Expr,
    Fold,
    Kind,
    Mul,
    Pow,
    Relation,
    Symbol,
    call,
)
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import depends_on, free_names, fresh, has_complex_parts, rewrite, substitute, subtrees

Scale: TypeAlias = "tuple[tuple[Scale | None, Expr], ...]"
"""exp(Σ weight · level), as pairs (level, weight). A level is a growing scale, or None for log log t.

So () is 1, ((None, a),) is (log t)^a, and ((_LOG, a),) is t^a.
"""
_LOG: Scale = ((None, ONE),)
_MOST_CANCELLATIONS = 12
_COST_OF_A_LEADING_TERM = 110
"""In microseconds."""


def _exp(z: Expr) -> Expr:
    return call("exp", z)


IN_EXPONENTIALS = {
    name: form for name in ("sinh", "cosh", "tanh", "atanh", "tan") if (form := FUNCTIONS[name].expansion)
}
"""The functions that are easier to integrate, and to follow to a limit, once they are expanded."""


class _NotReal(Unsupported):
    """The expression has no real value near the point."""


@dataclass(frozen=True)
class Leading:
    """A leading term: the ratio of the expression to coefficient · scale tends to 1."""

    coefficient: Expr
    scale: Scale = ()
    bound_only: bool = False
    """The expression oscillates, and is at most a multiple of the scale."""


class Growth:
    """Leading terms of expressions in `t`. Its methods raise Unsupported, or Ambiguous for a sign that is not known."""

    def __init__(self, t: Symbol, setting: Setting) -> None:
        self.t, self.setting, self.inner = t, setting, setting.with_variables(Variable(t))
        self.cancellations = 0

    def leading(self, expr: Expr) -> Leading:
        """The leading term as t grows. A coefficient of 0 means that the expression is 0 for all large t."""
        self.setting.deadline.check(_COST_OF_A_LEADING_TERM)
        if not depends_on(expr, self.t):
            return Leading(expr)
        match expr:
            case Symbol() if expr == self.t:
                return Leading(ONE, ((_LOG, ONE),))
            case Add():
                return self._sum(expr)
            case Mul(factors) if all(map(is_scalar, factors)):
                parts = [self.leading(factor) for factor in factors]
                scale = self._merged(*(level for part in parts for level in part.scale))
                return Leading(mul(*(part.coefficient for part in parts)), scale, any(p.bound_only for p in parts))
            case Pow(base, exponent) if depends_on(exponent, self.t):
                return self._varying_power(base, exponent)
            case Pow(base, exponent):
                return self._power(self.leading(base), exponent)
            case Call(name, args) if all(map(is_scalar, args)):
                return self._call(name, args)
            case Fold():
                plain = self.inner.simplify(expr)
                if not any(isinstance(node, Fold) and depends_on(node, self.t) for node in subtrees(plain)):
                    return self.leading(plain)
            case Cases(branches):
                for branch in branches:
                    if all(map(self._holds_eventually, branch.conditions)):
                        return self.leading(branch.value)
        raise Unsupported("no leading term is known")

    def direction(self, scale: Scale) -> int:
        """1 if the scale grows, -1 if it vanishes, and 0 if it is 1."""
        if not scale:
            return 0
        top = self._fastest_level(scale)
        return self.setting.sign(top[1]) or self.direction(tuple(level for level in scale if level != top))

    def integrable(self, scale: Scale) -> bool:
        """Whether the scale's integral up to infinity is finite: whether t log t times it vanishes."""
        return self.direction(self._merged(*scale, (_LOG, ONE), (None, ONE))) < 0

    def limit(self, expr: Expr) -> Expr:
        """The limit as t grows, which may be infinite."""
        leading = self.leading(rewrite(expr, self._without_powers_of_zero))
        if self._vanishes(leading):
            return ZERO
        if leading.bound_only:
            raise Unsupported("it oscillates")
        if self.direction(leading.scale) == 0:
            return self.setting.simplify(leading.coefficient)
        return infinity(self._strict_sign(leading))

    def _vanishes(self, leading: Leading) -> bool:
        return self.setting.is_zero(leading.coefficient) or self.direction(leading.scale) < 0

    def _strict_sign(self, leading: Leading) -> int:
        sign = 0 if leading.bound_only else self.setting.sign(leading.coefficient)
        if sign == 0:
            raise Unsupported("the leading term may vanish")
        return sign

    def _eventual_sign(self, expr: Expr) -> int:
        """The sign that the expression has for all large t."""
        if not depends_on(expr, self.t):
            return self.setting.sign(expr)
        leading = self.leading(expr)
        return 0 if leading.coefficient == ZERO or self.inner.is_zero(expr) else self._strict_sign(leading)

    def _holds_eventually(self, relation: Relation) -> bool:
        sign = self._eventual_sign(sub(relation.left, relation.right))
        return bool(masks.OF_OPERATOR[relation.operator] & masks.of_number(sign))

    def _floor(self, arg: Expr) -> Leading:
        """The leading term of a floor. Where the argument nears a whole number, the side that it comes from decides."""
        end = self.limit(arg)
        if sign_of_infinity(end):
            return self.leading(arg)
        is_step = self.setting.decide(Relation("=", call("floor", end), end))
        if not is_step:
            return Leading(call("floor", end))
        from_below = self._eventual_sign(sub(arg, end)) < 0
        return Leading(sub(end, 1 if from_below else 0))

    def _fastest_level(self, scale: Scale) -> tuple[Scale | None, Expr]:
        """The level that grows fastest, with its weight. It decides whether the scale grows or vanishes."""
        top = scale[0]
        for level in scale[1:]:
            if top[0] is None or (level[0] is not None and self._compare(level[0], top[0]) > 0):
                top = level
            elif level[0] is not None and self._compare(level[0], top[0]) == 0:
                raise Unsupported("two scales coincide")
        return top

    def _compare(self, first: Scale, second: Scale) -> int:
        """The `direction` of first / second."""
        return self.direction(self._merged(*first, *((level, neg(weight)) for level, weight in second)))

    def _merged(self, *levels: tuple[Scale | None, Expr]) -> Scale:
        """The product of scales: the weights of equal levels are added, and the levels put in a fixed order."""
        weights: dict[Scale | None, Expr] = {}
        for level, weight in levels:
            weights[level] = add(weights.get(level, ZERO), weight)
        simplified = ((level, self.setting.simplify(weight)) for level, weight in weights.items())
        return tuple(sorted((item for item in simplified if item[1] != ZERO), key=repr))

    def _tree(self, scale: Scale) -> Expr:
        """The scale as an expression in t."""

        def factor(level: Scale | None, weight: Expr) -> Expr:
            if level is None:
                return power(call("log", self.t), weight)
            return power(self.t, weight) if level == _LOG else _exp(mul(weight, self._tree(level)))

        return mul(*(factor(level, weight) for level, weight in scale))

    def _sum(self, expr: Add) -> Leading:
        """Add the terms of the largest scale. If they cancel, the sum over that scale tends to 0: see `_vanishing`."""
        terms = _flattened(expr)
        constant = add(*(term for term in terms if not depends_on(term, self.t)))
        parts = [Leading(constant), *(self.leading(term) for term in terms if depends_on(term, self.t))]
        largest: list[Leading] = []
        for part in (part for part in parts if not self.setting.is_zero(part.coefficient)):
            order = self._compare(part.scale, largest[0].scale) if largest else 1
            if order > 0:
                largest = [part]
            elif order == 0:
                largest.append(part)
        if not largest:
            return Leading(ZERO)
        if any(part.bound_only for part in largest):
            return Leading(ONE, largest[0].scale, bound_only=True)
        coefficient = self.setting.simplify(add(*(part.coefficient for part in largest)))
        if coefficient != ZERO:
            return Leading(coefficient, largest[0].scale)
        remainder = self._vanishing(div(expr, self._tree(largest[0].scale)))
        return Leading(remainder.coefficient, self._merged(*remainder.scale, *largest[0].scale))

    def _vanishing(self, expr: Expr) -> Leading:
        """The leading term of something that tends to 0, from that of its derivative (l'Hôpital's rule).

        With s for slower factors, c t^w s integrates to about c t^(w + 1) s / (w + 1) for w < -1. If the fastest factor
        is exp(g) with g beyond log t, then c exp(g) s integrates to about c exp(g) s / g'.
        """
        self.cancellations += 1
        if self.cancellations > _MOST_CANCELLATIONS:
            raise Unsupported("too many leading terms cancel")
        slope = self.leading(self.inner.simplify(self.inner.derivative(expr, self.t)))
        if self.setting.is_zero(slope.coefficient):
            return Leading(ZERO)
        if slope.bound_only or not slope.scale:
            raise Unsupported("it oscillates")
        level, weight = self._fastest_level(slope.scale)
        if level == _LOG and self.setting.sign(add(weight, 1)) < 0:
            return Leading(div(slope.coefficient, add(weight, 1)), self._merged(*slope.scale, (_LOG, ONE)))
        if level is None or self._compare(level, _LOG) <= 0:
            raise Unsupported("it vanishes too slowly")
        rate = self.inner.derivative(mul(weight, self._tree(level)), self.t)
        return self.leading(div(mul(slope.coefficient, self._tree(slope.scale)), rate))

    def _power(self, base: Leading, exponent: Expr) -> Leading:
        """The leading term of a power with a constant exponent. Only a whole power may have a negative base.

        An exponent with names may be whole, so a negative base keeps its side in a two-sided limit.
        """
        if base.coefficient == ZERO and self.setting.positive(exponent):
            return base
        whole = self.setting.is_integer(exponent)
        is_nonzero = not base.bound_only and self.setting.nonzero(base.coefficient)
        needs_no_sign = whole and (is_nonzero or self.setting.positive(exponent))
        if not needs_no_sign and self._strict_sign(base) < 0 and not whole and not free_names(exponent):
            raise _NotReal("a negative number has no fractional power")
        scale = self._merged(*((level, mul(weight, exponent)) for level, weight in base.scale))
        return replace(base, coefficient=power(base.coefficient, exponent), scale=scale)

    def _without_powers_of_zero(self, node: Expr) -> Expr:
        """The value of a power whose exponent varies and whose base is 0 for all large t. Other nodes are kept."""
        if not isinstance(node, Pow) or not depends_on(node.exponent, self.t) or not is_scalar(node):
            return node
        if is_positive(node.base) or self._eventual_sign(node.base):
            return node
        if (sign := self._eventual_sign(node.exponent)) < 0:
            raise _NotReal("0 has no negative power")
        return ZERO if sign else ONE

    def _varying_power(self, base: Expr, exponent: Expr) -> Leading:
        """The leading term of b^e for a varying e, through exp(e log |b|).

        A negative base has only whole powers, whose signs alternate, so the result is then only a bound.
        """
        sign = self._eventual_sign(base)
        if sign == 0:
            return Leading(self._without_powers_of_zero(Pow(base, exponent)))
        modulus = self._exponential(mul(exponent, call("log", mul(sign, base))))
        return modulus if sign > 0 else replace(modulus, bound_only=True)

    def _exponential(self, exponent: Expr) -> Leading:
        """The leading term of exp(exponent). Each growing term of the exponent becomes a level of the scale."""
        leading = self.leading(exponent)
        if self._vanishes(leading):
            return Leading(ONE)
        if self.direction(leading.scale) == 0:
            return Leading(_exp(leading.coefficient), bound_only=leading.bound_only)
        if leading.bound_only:
            raise Unsupported("it oscillates")
        remainder = self._exponential(
            self.inner.simplify(sub(exponent, mul(leading.coefficient, self._tree(leading.scale))))
        )
        return replace(remainder, scale=self._merged(*remainder.scale, (leading.scale, leading.coefficient)))

    def _logarithm(self, arg: Expr) -> Leading:
        """The leading term of log(arg): the fastest level of the argument's scale, or arg - 1 if it tends to 1."""
        leading = self.leading(arg)
        if self._strict_sign(leading) < 0:
            raise _NotReal("a negative number has no logarithm")
        if not leading.scale:
            at_one = self.setting.is_zero(sub(leading.coefficient, 1))
            return self.leading(sub(arg, 1)) if at_one else Leading(call("log", leading.coefficient))
        level, weight = self._fastest_level(leading.scale)
        if level is None or self.setting.sign(weight) == 0:
            raise Unsupported("it grows too slowly")
        return Leading(weight, level)

    def _by_stirlings_formula(self, arg: Expr) -> Leading:
        """The leading term of Γ(arg) for an argument that grows, by Γ(z) ~ sqrt(2π) z^(z - 1/2) exp(-z)."""
        first = self.leading(arg)
        z = mul(first.coefficient, self._tree(first.scale))
        shift = self.inner.simplify(sub(arg, z))
        # Γ(z + s) is near Γ(z) z^s as long as s^2 / z vanishes.
        if self.limit(div(power(shift, 2), z)) != ZERO:
            z, shift = arg, ZERO
        return self.leading((2 * PI) ** HALF * z ** (shift - HALF) * _exp(z * call("log", z) - z))

    def _call(self, name: str, args: tuple[Expr, ...]) -> Leading:
        """The leading term of a function's value. Raises Unsupported if it is not known.

        Except in a binomial coefficient, a maximum or a minimum, only the last argument may vary with t.
        """
        *orders, arg = args
        if name == "binomial":
            return self.leading(binomial_by_gammas(*args))
        if name in ("max", "min"):
            larger, smaller = args if self._eventual_sign(sub(*args)) > 0 else args[::-1]
            return self.leading(larger if name == "max" else smaller)
        if name == "floor":
            return self._floor(arg)
        if any(depends_on(order, self.t) for order in orders):
            raise Unsupported("the order of a function varies")
        if name in IN_EXPONENTIALS:
            return self.leading(IN_EXPONENTIALS[name](arg))
        if name in ("exp", "log"):
            return self._exponential(arg) if name == "exp" else self._logarithm(arg)
        if name in ("abs", "sign"):
            sign = self._eventual_sign(arg)
            return self.leading(mul(sign, arg if name == "abs" else 1))
        end = self.limit(arg)
        if side := sign_of_infinity(end):
            if name in ("sin", "cos"):
                return Leading(ONE, bound_only=True)
            if name == "gamma" and side > 0:
                return self._by_stirlings_formula(arg)
            if (equivalent := _far_away(name, args, side)) is not None:
                return self.leading(equivalent)
        elif name == "gamma" and end == ZERO:
            # Γ(u) is about 1 / u at its pole.
            return self.leading(div(1, arg))
        elif self._is_continuous(name, *orders, end):
            value = self.setting.simplify(call(name, *orders, end))
            # A limit of 0 is no leading term: it takes the rate too.
            return self._vanishing(Call(name, args)) if value == ZERO else Leading(value)
        raise Unsupported(f"no limit of {name} is known there")

    def _is_continuous(self, name: str, *args: Expr) -> bool:
        """Whether the table of functions shows that the function is continuous at these arguments."""
        row = FUNCTIONS[name]
        conditions_at = (row.domain or always) if row.continuous else row.smooth
        if conditions_at is None or (row.total != "complex" and any(map(has_complex_parts, args))):
            return False
        return all(self.setting.holds(relation) for relation in conditions_at(*args))


def _far_away(name: str, args: tuple[Expr, ...], side: int) -> Expr | None:
    """The leading term as the last argument goes to the infinity on that side."""
    row = FUNCTIONS[name]
    if side < 0 and row.parity and row.at_infinity:
        return mul(-1 if row.parity == "odd" else 1, row.at_infinity(neg(args[0])))
    formula = row.at_infinity if side > 0 else row.at_minus_infinity
    return formula(*args) if formula else None


def binomial_by_gammas(top: Expr, bottom: Expr) -> Expr:
    return call("gamma", top + 1) / call("gamma", bottom + 1) / call("gamma", top - bottom + 1)


def _flattened(expr: Expr) -> list[Expr]:
    return [part for term in expr.terms for part in _flattened(term)] if isinstance(expr, Add) else [expr]


def towards(expr: Expr, x: Symbol, point: Expr, side: int, setting: Setting) -> tuple[Expr, Growth]:
    """The expression in a variable that grows as `x` nears the point, from above if `side` is 1."""
    t = fresh(Symbol("t", Kind.POSITIVE), setting.names | free_names(expr) | free_names(point))
    far = sign_of_infinity(point)
    return substitute(expr, {x.name: mul(far, t) if far else add(point, div(side, t))}), Growth(t, setting)


def limit(expr: Expr, x: Symbol, point: Expr, side: int, setting: Setting) -> Expr | None:
    """The one-sided limit, which may be infinite. Raises Ambiguous where it turns on the sign of a parameter."""
    moved, growth = towards(expr, x, point, side, setting)
    try:
        return growth.limit(moved)
    except Unsupported:
        return None


def limit_within(expr: Expr, x: Symbol, point: Expr, side: int, setting: Setting) -> Expr | None:
    """The limit from above or below if `side` is 1 or -1. None if there is none, or it is not known.

    If `side` is 0, the limits must agree from each side on which the variable's kind and the expression have values.
    """
    far = sign_of_infinity(point)
    if side or far:
        return limit(expr, x, point, side, setting)
    # A whole number cannot approach a finite point.
    if x.kind in DISCRETE:
        return None
    values = []
    for direction in (1,) if point == ZERO and x.kind in (Kind.POSITIVE, Kind.NONNEGATIVE) else (1, -1):
        moved, growth = towards(expr, x, point, direction, setting)
        try:
            values.append(growth.limit(moved))
        except _NotReal:
            continue
        except Unsupported:
            return None
    if not values or any(map(sign_of_infinity, values)):
        return values[0] if values and values[0] == values[-1] else None
    return values[0] if setting.is_zero(sub(values[0], values[-1])) else None
