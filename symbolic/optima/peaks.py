"""The one highest point in one variable, while the others stay fixed. Each rule is a global argument."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from eqcheck.symbolic.algebra import Algebra
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.optima.regions import BoundedVariable, is_met, requirements
from eqcheck.symbolic.simplify import Facts
from eqcheck.symbolic.simplify.expansion import Expander
from eqcheck.symbolic.solve.admissibility import plain_condition
from eqcheck.symbolic.solve.linear import linear_map
from eqcheck.symbolic.solve.scalars import scalar_roots
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree import nodes as n
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import depends_on, substitute, subtrees

_MOST_LAYERS = 8


class Maximiser(NamedTuple):
    place: n.Expr
    reason: str
    conditions: tuple[n.Relation, ...] = ()
    """Without them there is no single highest point, so the claim says nothing there."""


@dataclass(frozen=True)
class CoordinateProblem:
    """The objective as a function of `unknown`. No condition may involve it or the others that `remain`."""

    unknown: BoundedVariable
    remain: tuple[n.Symbol, ...]
    algebra: Algebra

    @property
    def x(self) -> n.Symbol:
        return self.unknown.symbol

    @cached_property
    def _facts(self) -> Facts:
        return Facts.of(self.algebra)

    def peak(self, objective: n.Expr) -> Maximiser | None:
        """The one maximiser, by the rule for the unknown's kind on the simplest layer that it fits. Else None."""
        if self.x.kind is n.Kind.SPD:
            rule = self._covariance
        else:
            rule = self._sign_change if is_scalar(self.x) else self._quadratic
        return next(filter(None, map(rule, self.smooth_layers(objective))), None)

    def smooth_layers(self, objective: n.Expr) -> Iterator[n.Expr]:
        """Smooth functions with the objective's maximisers, simplest first."""
        return filter(self._is_smooth, reversed(list(self._layers(objective))))

    def _is_smooth(self, layer: n.Expr) -> bool:
        """Whether no root in it has a base that may vanish. `unknowns_of` has checked the rest of smoothness."""
        bases = (p.base for p in subtrees(layer) if isinstance(p, n.Pow) and not self._is_whole(p.exponent))
        return all(self._is(">", base) for base in bases if depends_on(base, self.x))

    @staticmethod
    def _is_whole(exponent: n.Expr) -> bool:
        return isinstance(exponent, n.Number) and exponent.value.denominator == 1

    def _is(self, operator: n.Operator, expr: n.Expr) -> bool:
        return bool(self.algebra.holds(n.Relation(operator, expr, build.zeros(shape(expr)))))

    def _sign(self, expr: n.Expr) -> int:
        """1 or -1 if that sign is known, and else 0."""
        if self._is(">", expr):
            return 1
        return -1 if self._is("<", expr) else 0

    def _needing(self, *positive: n.Expr) -> tuple[n.Relation, ...] | None:
        """The conditions for these to be positive, or None if one is false or involves a variable."""
        conditions = []
        for expr in positive:
            plain = plain_condition(n.Relation(">", self.algebra.simplify(expr), build.zeros(shape(expr))), self._facts)
            if plain is True:
                continue
            if plain is False or depends_on(plain, *self.remain) or self._is("<=", expr):
                return None
            conditions.append(plain)
        return tuple(conditions)

    def _layers(self, objective: n.Expr) -> Iterator[n.Expr]:
        """Ever simpler functions, of which the objective is a strictly increasing function."""
        layer: n.Expr | None = objective
        for _ in range(_MOST_LAYERS):
            if layer is None or not depends_on(layer, self.x):
                return
            yield layer
            layer = self._peeled(layer)

    def _peeled(self, layer: n.Expr) -> n.Expr | None:
        """A simpler function with the same maximisers, or None.

        Constant terms and factors are dropped. Then log u gives u, a power of u gives ±u, and a product of positive
        factors gives its logarithm.
        """
        terms = layer.terms if isinstance(layer, n.Add) else (layer,)
        varying = [term for term in terms if depends_on(term, self.x)]
        pairs = self.algebra.factors(build.add(*varying))
        moving = [pair for pair in pairs if any(depends_on(part, self.x) for part in pair)]
        sign = self._sign(build.mul(*(build.power(*pair) for pair in pairs if pair not in moving)))
        if not sign or not moving:
            return None
        match moving:
            case [(n.Call("log", (inner,)), n.ONE)]:
                return self.algebra.expand(sign * inner)
            case [(_, n.ONE)]:  # Neither a logarithm, a power nor a product: there is no layer to take off.
                return None
            case [(base, exponent)] if not depends_on(exponent, self.x):
                direction = self._sign(exponent) if self._is(">=", base) else 0
                return self.algebra.expand(sign * direction * base) if direction else None
        if all(self._is(">", base) for base, _ in moving):
            return self.algebra.expand(sign * build.add(*(power * n.call("log", base) for base, power in moving)))
        return None

    def _slope(self, expr: n.Expr) -> n.Expr:
        return self.algebra.simplify(n.Derivative(expr, self.x))

    def _at(self, expr: n.Expr, value: n.Expr) -> n.Expr:
        return substitute(expr, {self.x.name: value})

    def _quadratic(self, layer: n.Expr) -> Maximiser | None:
        """A vector or matrix X in which the gradient is C - L X R, with L and R positive definite."""
        gradient = self.algebra.expand(n.Derivative(layer, self.x))
        linear = None if requirements(self.algebra, gradient, self.x) else linear_map(-gradient, self.x, self._facts)
        if linear is None or len(linear.pairs) != 1:
            return None
        ((left, right),) = linear.pairs
        # Unless one of the two has a known sign, both might be negative.
        if not self._is(">=", right) and not self._is(">=", left):
            return None
        conditions = self._needing(left, right)
        if conditions is None:
            return None
        place = build.mul(build.power(left, -1), linear.constant, build.power(right, -1))
        return Maximiser(place, "it is a strictly concave quadratic", conditions)

    def _covariance(self, layer: n.Expr) -> Maximiser | None:
        """k log det T - tr(S T) is strictly concave in T, which is the variable or its inverse. It peaks at k S^-1."""
        x, size = self.x, shape(self.x)[0]
        gradient = n.Derivative(layer, x)
        symmetric = (gradient + n.Transpose(gradient)) / 2
        for inverse_of_t, by_t in ((x, -(x * symmetric * x)), (x**-1, symmetric)):
            # The algebra keeps fixed matrices under a sum sign, where they cannot cancel.
            slope = Expander(self._facts).multiplied_out(self.algebra.expand(by_t))
            terms = slope.terms if isinstance(slope, n.Add) else (slope,)
            scatter = -build.add(build.zeros(shape(x)), *(term for term in terms if not depends_on(term, x)))
            count = self.algebra.simplify(n.call("trace", (slope + scatter) * inverse_of_t**-1) / size)
            if depends_on(count, x) or not self.algebra.is_zero(slope + scatter - count * inverse_of_t):
                continue
            if (conditions := self._needing(count, scatter)) is not None:
                place = scatter / count if inverse_of_t == x else count * scatter**-1
                which = "its inverse" if inverse_of_t == x else "it"
                return Maximiser(
                    place, f"it is a log-determinant less a linear term in {which}, so strictly concave", conditions
                )
        return None

    def _sign_change(self, layer: n.Expr) -> Maximiser | None:
        return self.peak_by_slope(self._slope(layer), layer)

    def peak_by_slope(self, slope: n.Expr, layer: n.Expr | None = None) -> Maximiser | None:
        """The peak in a scalar whose derivative falls through 0 once, or keeps its sign up to an end of the range.

        All the derivative's factors but one must have a fixed sign. That one must be monotone, and so has one root.
        Without `layer`, the function itself, no peak is found at an end.
        """
        if sign := self._sign(slope):
            return self._at_end(sign, layer, f"it {'rises' if sign > 0 else 'falls'} all the way")
        factors = [(build.power(*pair), pair) for pair in self.algebra.factors(slope)]
        unsure = [pair for factor, pair in factors if depends_on(factor, self.x) and not self._sign(factor)]
        if len(unsure) != 1:
            return None
        crossing, exponent = unsure[0]
        # Only such a power changes sign with its base: (x - a)^2 just touches 0.
        is_odd_power = isinstance(exponent, n.Number) and exponent.value > 0 and exponent.value % 2 == 1
        if not is_odd_power:
            return None
        others = [factor for factor, pair in factors if pair is not unsure[0]]
        root = self._root(crossing)
        if root is None:
            return None
        place, positive = root
        # The derivative must fall at the root, or that would be a minimum.
        conditions = self._needing(-build.mul(*others, self._slope(crossing)), *positive)
        if conditions is None:
            return None
        return self._within_range(
            Maximiser(self.algebra.simplify(place), "its derivative changes sign once, from + to -", conditions), layer
        )

    def _root(self, crossing: n.Expr) -> tuple[n.Expr, list[n.Expr]] | None:
        """Where a monotone function vanishes, and what must be positive for it to do so."""
        try:
            roots = scalar_roots(crossing, n.ZERO, self.x, self._facts)
        except Unsupported:
            return None
        if len(roots) > 1:
            roots = [root for root in roots if not self._is_outside(root.value)]
        if len(roots) != 1:
            return None
        place, needs, rules = roots[0]
        # Where more was done than undoing functions, a root beyond the range may lie on another branch. It then says
        # nothing about the slope's sign up to a closed end.
        ends = self.unknown.ends
        is_inside = all(self._is(">", side * (end.value - place)) for side, end in ends)
        if rules and not is_inside and any(end.closed for _, end in ends):
            return None
        bounds = (substitute(need, {self.x.name: place}) for need in needs if need.operator != "!=")
        return place, [
            bound.left - bound.right if ">" in bound.operator else bound.right - bound.left for bound in bounds
        ]

    def _is_outside(self, place: n.Expr) -> bool:
        beyond = (n.Relation(">", side * (place - end.value), n.ZERO) for side, end in self.unknown.ends)
        return any(self.algebra.holds(relation, thorough=True) for relation in beyond)

    def _within_range(self, peak: Maximiser, layer: n.Expr | None) -> Maximiser | None:
        """The peak, given the unknown's range. A root beyond a closed end puts the peak at that end.

        Beyond an open end there is no peak, so it becomes a condition that the root lies inside.
        """
        place, reason, conditions = peak
        if conditions and any(end.closed for _, end in self.unknown.ends):
            return None  # Where a condition fails, there may still be a peak at that end.
        for side, end in self.unknown.ends:
            room = side * (end.value - peak.place)
            if self._is(">", room):
                continue
            if not end.closed:
                if (more := self._needing(room)) is None:
                    return None
                conditions += more
                continue
            if self._at_end(side, layer, "") is None:
                return None
            if self._is("<=", room):
                return self._at_end(side, layer, "its derivative changes sign only beyond the range")
            if not self._is(">=", room):
                place = n.call("min" if side > 0 else "max", place, end.value)
                reason += f", and the range ends at ${latex(end.value)}$"
        return Maximiser(place, reason, conditions)

    def _at_end(self, side: int, layer: n.Expr | None, reason: str) -> Maximiser | None:
        """The end on this side as the maximiser, if it is closed and the function has a value there."""
        end = dict(self.unknown.ends).get(side)
        if end is None or layer is None or not end.closed:
            return None
        needs = requirements(self.algebra, layer, self.x)
        defined = all(is_met(self.algebra, substitute(need, {self.x.name: end.value})) for need in needs)
        return Maximiser(end.value, f"{reason}, so the optimum is on the boundary") if defined else None
