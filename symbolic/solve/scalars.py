"""Every real root of an equation in one scalar.

Operations around the unknown are undone for as long as that is possible. What remains is factored, and each factor is
collected as c_1 u_1 + c_2 u_2 + ..., where only the u hold the unknown. These sums can be solved:

| the u | the equation becomes |
| --- | --- |
| two | u_1 / u_2 = -c_2 / c_1 |
| three, with u_1 u_3 = u_2^2 | a quadratic in u_2 / u_1 |
| logarithms, and 1 | a product of powers |
| log v, v and 1 | Lambert's w e^w = z |
| multiples of one square root, and others | its square |
| any with a modulus of v | two, for v >= 0 and for v < 0 |

Each step is an equivalence under the `needs` that it records, so no root is lost, and a factor that fits no row raises
`Unsupported`. A root may still lie outside the domain of the equation as it was written.
"""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.simplify.expansion import Expander
from eqcheck.symbolic.simplify.facts import Facts
from eqcheck.symbolic.simplify.terms import E, Summand, tree_of
from eqcheck.symbolic.solve.inversion import inverted
from eqcheck.symbolic.solve.roots import Root, possible, under
from eqcheck.symbolic.tree.build import add, div, is_zero, mul, neg, power, sub
from eqcheck.symbolic.tree.nodes import HALF, ONE, ZERO, Call, Expr, Mul, Number, Pow, Relation, Symbol, call
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import depends_on, replaced, subtrees

QUADRATIC = "the quadratic formula"
LOGARITHMS = "take logarithms"
EXPONENTIALS = "take exponentials"
LAMBERT = "Lambert's W"
SQUARING = "square both sides"
CASES = "distinguish the signs"
_DEEPEST = 6
"""How often an equation may be factored anew, as the rules can lead back to each other."""

_Collected: TypeAlias = dict[Summand, Expr]
"""The coefficient of each product that holds the unknown. That of `Summand()` is the constant."""


def scalar_roots(left: Expr, right: Expr, x: Symbol, facts: Facts) -> list[Root]:
    """Raises `Unsupported` unless all the roots are found."""
    if depends_on(right, x):
        left, right = sub(left, right), ZERO
    return _Solver(x, facts).solve(left, right)


@dataclass(frozen=True)
class _Solver:
    x: Symbol
    facts: Facts
    depth: int = 0

    @cached_property
    def _expander(self) -> Expander:
        return Expander(self.facts)

    def _varies(self, expr: Expr) -> bool:
        return depends_on(expr, self.x)

    def solve(self, side: Expr, goal: Expr) -> list[Root]:
        """The roots of `side = goal`, where `goal` is free of the unknown, by undoing the outermost operation."""
        if side == self.x:
            return [Root(goal)]
        step = inverted(side, goal, self._varies) if self._varies(side) else None
        needs = [need for preimage in step.preimages for need in preimage.needs] if step else []
        # If undoing is impossible, leads to a matrix or divides by 0, the equation is factored instead.
        divides_by_zero = any(need.operator == "!=" and self.facts.holds(need) is False for need in needs)
        if step is None or not is_scalar(step.inner) or divides_by_zero:
            return self._by_factors(sub(side, goal))
        if (preimages := possible(step, self.facts)) is None:
            raise Unsupported(f"{latex(side)} takes each value many times: declare a range in which it is monotone")
        # A power was undone for a positive base. No preimage does not mean no root if the base may be 0 or less.
        if not preimages and self._may_have_other_roots(side, goal):
            if is_zero(goal):
                return self._by_factors(side)
            raise Unsupported(f"the base of {latex(side)} may be negative or 0")
        roots = [
            root for preimage in preimages for root in under(self.solve(step.inner, preimage.value), *preimage.needs)
        ]
        if isinstance(side, Mul):
            scales = (factor for factor in side.factors if is_scalar(factor) and not self._varies(factor))
            self._check_divisor(roots, mul(*scales), goal)
        return roots

    def _check_divisor(self, roots: list[Root], divisor: Expr, rest: Expr = ZERO) -> None:
        """Raise `Unsupported` if `divisor · u = rest` may be 0 = 0, and there is no root whose needs would say so."""
        if not roots and not any(self.facts.holds(Relation("!=", part, ZERO)) for part in (divisor, rest)):
            raise Unsupported(f"there may be solutions, but only where {latex(divisor)} = 0")

    def _may_have_other_roots(self, side: Expr, goal: Expr) -> bool:
        """Whether the side is a power such as x^a or b^x, whose base may be other than the positive one undone."""
        if not isinstance(side, Pow) or isinstance(side.exponent, Number) or self.facts.is_positive(side.base):
            return False
        is_never_negative = self.facts.holds(Relation(">=", side.base, ZERO))
        return not (is_never_negative and self.facts.is_positive(neg(goal)))

    def _by_factors(self, gap: Expr) -> list[Root]:
        """The roots of `gap = 0`: those of each factor that holds the unknown and can be 0."""
        if self.depth > _DEEPEST:
            raise Unsupported(f"{latex(self.x)} cannot be isolated")
        factors = self.facts.algebra.factors(gap)
        varying = [(base, exponent) for base, exponent in factors if self._varies(base) or self._varies(exponent)]
        fixed = mul(*(power(*pair) for pair in factors if pair not in varying))
        if is_zero(fixed):
            raise Unsupported(f"the equation holds for every {latex(self.x)}")
        if not varying and not self.facts.holds(Relation("!=", fixed, ZERO)):
            raise Unsupported(f"{latex(self.x)} cancels from the equation")
        roots: list[Root] = []
        for base, exponent in varying:
            # An exponential, a negative power and a power of a nonzero base are never 0.
            if base == E or self.facts.sign(exponent) == -1 or self.facts.holds(Relation("!=", base, ZERO)):
                continue
            if not self._varies(base):
                raise Unsupported(f"{latex(base)} may be 0")
            inner = replace(self, depth=self.depth + 1)
            roots += under(inner._of_sum(base), Relation("!=", fixed, ZERO), Relation(">", exponent, ZERO))
        self._check_divisor(roots, fixed)
        return roots

    def _collected(self, expr: Expr) -> _Collected:
        groups: dict[Summand, list[Summand]] = {}
        for term in self._expander.expand(expr):
            varying = tuple(pair for pair in term.powers if self._varies(Pow(*pair)))
            fixed = Summand(term.number, tuple(pair for pair in term.powers if pair not in varying))
            groups.setdefault(Summand(powers=varying), []).append(fixed)
        return {product: tree_of(coefficients) for product, coefficients in groups.items()}

    def _of_sum(self, expr: Expr) -> list[Root]:
        """The roots of one factor, by the first row of the table above that fits."""
        parts = self._collected(expr)
        for rule in (self._of_logarithms, self._of_two, self._of_quadratic, self._by_lambert, self._by_squaring):
            if (roots := rule(parts)) is not None:
                return roots
        if (roots := self._by_sign(expr)) is not None:
            return roots
        raise Unsupported(f"no rule solves {latex(expr)} = 0 for {latex(self.x)}")

    def _of_two(self, parts: _Collected) -> list[Root] | None:
        """a u + b v = 0 is u / v = -b / a, if v is never 0."""
        if len(parts) > 2:
            return None
        if len(parts) == 1:
            parts = parts | {Summand(): ZERO}
        for (first, a), (second, b) in itertools.permutations(parts.items()):
            if first != Summand() and self._is_nonzero(second):
                ratio = self._expander.over(first, second)
                roots = self._of_product(ratio, div(neg(b), a))
                self._check_divisor(roots, a, b)
                return under(roots, Relation("!=", a, ZERO))
        return None

    def _is_nonzero(self, product: Summand) -> bool:
        return bool(self.facts.holds(Relation("!=", product.tree, ZERO)))

    def _of_product(self, product: Summand, goal: Expr) -> list[Root]:
        """The roots of `product = goal`. Several factors must be positive, so that logarithms can be taken."""
        if len(product.powers) == 1:
            return self.solve(product.tree, goal)
        if not all(base == E or self.facts.is_positive(base) for base, _ in product.powers):
            raise Unsupported(f"the factors of {latex(product.tree)} are not known to be positive")
        logarithm = add(*(power if base == E else mul(power, call("log", base)) for base, power in product.powers))
        roots = self._by_factors(sub(logarithm, call("log", goal)))
        return under(roots, Relation(">", goal, ZERO), rule=LOGARITHMS)

    def _of_quadratic(self, parts: _Collected) -> list[Root] | None:
        """a u_1 + b u_2 + c u_3 = 0 with u_1 u_3 = u_2^2 is a u^2 + b u + c = 0 in u = u_2 / u_3, if u_3 is never 0."""
        for (top, a), (middle, b), (bottom, c) in itertools.permutations(parts.items()) if len(parts) == 3 else ():
            is_geometric = self._expander.times(top, bottom) == self._expander.times(middle, middle)
            if is_geometric and top != Summand() and self._is_nonzero(bottom):
                u, discriminant = self._expander.over(middle, bottom), sub(power(b, 2), mul(4, a, c))
                values = (div(add(neg(b), mul(sign, power(discriminant, HALF))), mul(2, a)) for sign in (1, -1))
                roots = [root for value in values for root in self._of_product(u, value)]
                self._check_divisor(roots, a)
                return under(roots, Relation("!=", a, ZERO), Relation(">=", discriminant, ZERO), rule=QUADRATIC)
        return None

    def _of_logarithms(self, parts: _Collected) -> list[Root] | None:
        """Σ c_j log v_j + c = 0 is Π v_j^n_j = exp(-c / s), if c_j = s n_j for whole numbers n_j."""
        args = {_logged(product): weight for product, weight in parts.items() if product != Summand()}
        if len(args) < 2 or None in args:
            return None
        first = next(iter(args.values()))
        ratios = [self.facts.canonical(div(weight, first)) for weight in args.values()]
        values = [ratio.value for ratio in ratios if isinstance(ratio, Number)]
        if len(values) < len(ratios):
            return None
        scale = math.lcm(*(value.denominator for value in values))
        product = mul(*(power(arg, value * scale) for arg, value in zip(filter(None, args), values, strict=True)))
        roots = self._by_factors(sub(product, call("exp", div(mul(-scale, parts.get(Summand(), ZERO)), first))))
        return under(roots, Relation("!=", first, ZERO), rule=EXPONENTIALS)

    def _by_lambert(self, parts: _Collected) -> list[Root] | None:
        """a log v + b v + c = 0 has the one root v = (a / b) W((b / a) exp(-c / a)), if a / b is positive."""
        varying = [pair for pair in parts.items() if pair[0] != Summand()]
        for (logarithm, a), (plain, b) in itertools.permutations(varying) if len(varying) == 2 else ():
            if _logged(logarithm) == plain.tree and self.facts.is_positive(div(a, b)):
                w = call("lambertw", mul(div(b, a), call("exp", div(neg(parts.get(Summand(), ZERO)), a))))
                return under(self.solve(plain.tree, mul(div(a, b), w)), rule=LAMBERT)
        return None

    def _by_squaring(self, parts: _Collected) -> list[Root] | None:
        """p + q √r = 0 is p² = q² r with p q <= 0."""
        radicands = (base for product in parts for base, exponent in product.powers if exponent == HALF)
        if (r := next(radicands, None)) is None:
            return None
        p = add(*(mul(c, u.tree) for u, c in parts.items() if (r, HALF) not in u.powers))
        q = add(*(mul(c, u.without(r).tree) for u, c in parts.items() if (r, HALF) in u.powers))
        roots = self._by_factors(sub(power(p, 2), mul(power(q, 2), r)))
        return under(roots, Relation("<=", mul(p, q), ZERO), rule=SQUARING)

    def _by_sign(self, expr: Expr) -> list[Root] | None:
        """Solve with v for the first |v| where v ≥ 0, and with -v where v < 0."""
        moduli = (node for node in subtrees(expr) if isinstance(node, Call) and node.name == "abs")
        if (modulus := next(filter(self._varies, moduli), None)) is None:
            return None
        (v,) = modulus.args
        sides = (v, Relation(">=", v, ZERO)), (neg(v), Relation("<", v, ZERO))
        return [
            root
            for value, need in sides
            for root in under(self._by_factors(replaced(expr, modulus, value)), need, rule=CASES)
        ]


def _logged(product: Summand) -> Expr | None:
    """v, if the product is log v."""
    match product.powers:
        case ((Call("log", (arg,)), exponent),) if exponent == ONE:
            return arg
    return None
