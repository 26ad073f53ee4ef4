"""Ways to turn an integral over one real variable into others: changes of variable, and splits into terms."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.integration.monotone import ends, inverse, may_jump
from eqcheck.symbolic.integration.ranges import infinity, range_of, sign_of_infinity
from eqcheck.symbolic.integration.setting import Ambiguous
from eqcheck.symbolic.integration.terms import Collector, Term, argument_of, raised_base, sum_of
from eqcheck.symbolic.tree.build import add, div, mul, neg, power, sub, whole_number
from eqcheck.symbolic.tree.nodes import HALF, INFINITY, ONE, ZERO, Add, Call, Expr, Pow, Range, Symbol, call
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import depends_on, fresh, replaced, substitute, subtrees


@dataclass(frozen=True)
class Change:
    """The same integral in a new variable, which takes the old one's name."""

    body: Expr
    within: Range
    old: Expr
    new: Expr
    """`new` stands where `old` stood."""


class Moves:
    def __init__(self, term: Term, collector: Collector) -> None:
        self.term, self.collector, self.setting = term, collector, collector.setting
        self.x, self.within = collector.x, range_of(collector.variable)
        self.questions: list[Ambiguous] = []
        """Signs of parameters, each of which would allow one more change."""

    def splits(self) -> Iterator[list[Term]]:
        """The term as a sum."""
        parts = self.collector.expanded(self.term)
        if parts != [self.term]:
            yield parts
        elif (rewritten := self._product_of_waves() or self._partial_fractions() or self._conjugates()) is not None:
            yield self.collector.terms(rewritten)

    def _conjugates(self) -> Expr | None:
        """(a - x)^s (a + x)^s as (a^2 - x^2)^s."""
        sums = [(base, e) for base, e in self.term.factors if isinstance(base, Add) and self.collector.sign(base) == 1]
        for (first, exponent), (second, other) in itertools.combinations(sums, 2):
            if exponent == other and len(both := self.collector.terms(mul(first, second))) == 2:
                rest = tuple(item for item in self.term.factors if item[0] not in (first, second))
                return mul(Term(self.term.coefficient, rest).tree, power(sum_of(both), exponent))
        return None

    def _without(self, *bases: Expr) -> Expr:
        return self.collector.product(self.term, *(Term(ONE, ((base, neg(1)),)) for base in bases)).tree

    def _product_of_waves(self) -> Expr | None:
        waves = [
            base
            for base, exponent in self.term.factors
            if isinstance(base, Call) and base.name in ("cos", "sin")
            for _ in range(min(whole_number(exponent) or 0, 2))
        ]
        if len(waves) < 2:
            return None
        first, second = sorted(waves[:2], key=lambda wave: wave.name, reverse=True)
        both, gap = add(first.args[0], second.args[0]), sub(first.args[0], second.args[0])
        name = "cos" if first.name == second.name else "sin"
        sign = -1 if second.name == "sin" else 1
        return mul(self._without(first, second), HALF, add(call(name, gap), mul(sign, call(name, both))))

    def _partial_fractions(self) -> Expr | None:
        poles = [
            (base, self.collector.polynomial(base, 1)) for base, e in self.term.factors if (whole_number(e) or 0) < 0
        ]
        lines = [(base, line) for base, line in poles if line is not None]
        for (first, (a, b)), (second, (c, d)) in itertools.combinations(lines, 2):
            gap = sub(mul(a, d), mul(b, c))
            if self.setting.nonzero(gap):
                parts = [
                    self.collector.product(self.term, Term(w, ((f, ONE),))) for w, f in ((d, first), (neg(b), second))
                ]
                return div(sum_of(parts), gap)
        return None

    def by_antiderivative(self) -> Expr | None:
        """The integral, if the kernel is the slope of its own exponentials and powers, as of a survival function."""
        kept = [(base, e) for base, e in self.term.factors if not (isinstance(base, Add) and e == ONE)]
        if len(kept) == len(self.term.factors):
            return None
        exponentials = [(base, e) for base, e in kept if argument_of("exp", base)]
        powers = [(base, add(e, 1)) for base, e in kept if not argument_of("exp", base)]
        for factors in dict.fromkeys(map(tuple, (exponentials, [*exponentials, *powers]))):
            guess = Term(ONE, factors).tree
            try:
                if factors and self._is_continuous(guess) and (scale := self._multiple_of_slope(guess)) is not None:
                    values = ends(guess, self.x, self.within, self.setting)
                    if values is not None and not any(map(sign_of_infinity, values)):
                        return mul(scale, sub(values[1], values[0]))
            except Ambiguous as question:
                self.questions.append(question)
            except Unsupported:
                continue
        return None

    def _multiple_of_slope(self, guess: Expr) -> Expr | None:
        slope = self.collector.term(self.collector.inner.derivative(guess, self.x))
        if not self.setting.nonzero(slope.coefficient):
            return None
        quotient = self.collector.product(self.term, self.collector.raised(slope, neg(1)))
        return None if quotient.factors else quotient.coefficient

    def changes(self) -> Iterator[Change]:
        """Affine changes first, then those that make a part of the kernel the new variable."""
        x, upper = self.x, self.within.upper
        for centre in self.centres():
            is_above = not sign_of_infinity(upper) and self.setting.weak_sign(sub(centre, upper)) == 1
            yield from self._forward(sub(centre, x) if is_above else sub(x, centre))
        for part in dict.fromkeys(self._parts(self.term, nested=False)):
            yield from self._forward(part)
        yield from self._standardised()
        yield from self._unbounded()

    def centres(self) -> list[Expr]:
        """The roots of the kernel's lines and the vertices of its parabolas, where they are not 0."""
        exponent = Term(ONE, tuple(item for item in self.term.factors if argument_of("exp", item[0])))
        found = []
        for expr in (*self._sums(self.term), sum_of(self.collector.terms(call("log", exponent.tree)))):
            constant, slope, curvature = self.collector.polynomial(expr, 2) or (ZERO, ZERO, ZERO)
            if self.setting.nonzero(curvature):
                found.append(div(neg(slope), mul(2, curvature)))
            elif curvature == ZERO and self.setting.nonzero(slope):
                found.append(div(neg(constant), slope))
        return [centre for centre in dict.fromkeys(map(self.setting.simplify, found)) if centre != ZERO]

    def _sums(self, term: Term) -> Iterator[Expr]:
        """The sums inside a term, apart from those that could be multiplied out."""
        for base, exponent in term.factors:
            inside = self._inside(base)
            if not (isinstance(base, Add) and term is self.term and (whole_number(exponent) or 0) > 0):
                yield from (expr for expr in inside if isinstance(expr, Add))
            for part in (part for expr in inside for part in self.collector.terms(expr)):
                yield from self._sums(part) if part.factors != ((base, ONE),) else ()

    def _inside(self, base: Expr) -> tuple[Expr, ...]:
        match base:
            case Add():
                return (base,)
            case Pow(inner) if self.collector.varies(inner):
                return (inner,)
            case Call(_, args) if all(map(is_scalar, args)):
                return tuple(arg for arg in args if self.collector.varies(arg))
        return ()

    def _parts(self, term: Term, nested: bool) -> Iterator[Expr]:
        """What could be the new variable, outermost first."""
        for base, exponent in term.factors:
            inner = argument_of("exp", base)
            if nested and len(term.factors) == 1 and inner in (None, self.x):
                yield raised_base(base, exponent)
            # Whatever else can be undone is reached from the inside out.
            simple = isinstance(base, Call) and self.collector.polynomial(base.args[-1], 1) is not None
            if inner is None and (simple or inverse(base, self.x, self.x, self.collector.sign) is None):
                yield base
            for part in (part for expr in self._inside(base) for part in self.collector.terms(expr)):
                yield from self._parts(part, nested=True) if part.factors != ((base, ONE),) else ()

    def _standardised(self) -> Iterator[Change]:
        lower, upper = self.within.lower, self.within.upper
        if not sign_of_infinity(lower) and not sign_of_infinity(upper):
            width = self.setting.simplify(sub(upper, lower))
            if (lower, upper) != (ZERO, ONE):
                yield self._backward(add(lower, mul(width, self.x)), Range(ZERO, ONE))
        elif not sign_of_infinity(lower) and lower != ZERO:
            yield self._backward(add(lower, self.x), Range(ZERO, INFINITY))

    def _unbounded(self) -> Iterator[Change]:
        """To the odds from the unit interval, to a hyperbolic sine from under a root, and from half a period."""
        x, line = self.x, Range(infinity(-1), INFINITY)
        if self.within == Range(ZERO, ONE):
            yield self._backward(div(x, add(1, x)), Range(ZERO, INFINITY))
        for expr in dict.fromkeys(self._sums(self.term)):
            constant, slope, curvature = self.collector.polynomial(expr, 2) or (ZERO, ZERO, ZERO)
            if slope == ZERO and self.within == line and self.setting.positive(mul(constant, curvature)):
                width = power(div(constant, curvature), HALF)
                yield self._backward(mul(width, HALF, sub(x, div(1, x))), Range(ZERO, INFINITY))
        for base, _ in self.term.factors:
            if isinstance(base, Call) and base.name in ("sin", "cos") and self.collector.polynomial(base.args[0], 1):
                yield from self._forward(base.args[0])

    def mirrored(self) -> Change:
        lower, upper = (self._opposite(end) for end in (self.within.upper, self.within.lower))
        return Change(substitute(self.term.tree, {self.x.name: neg(self.x)}), Range(lower, upper), self.x, neg(self.x))

    def _opposite(self, end: Expr) -> Expr:
        return infinity(-sign_of_infinity(end)) if sign_of_infinity(end) else self.setting.simplify(neg(end))

    def _backward(self, old: Expr, within: Range, direction: int = 1) -> Change:
        """Put `old`, a function of the new variable that rises or falls as `direction` says, for the variable."""
        slope = self.collector.inner.derivative(old, self.x)
        return Change(mul(direction, substitute(self.term.tree, {self.x.name: old}), slope), within, self.x, old)

    def _forward(self, new: Expr) -> Iterator[Change]:
        """Make `new` the variable, if it is monotone and can be undone, or if its derivative is a factor."""
        if new == self.x:
            return
        try:
            old = inverse(new, self.x, self.x, self.collector.sign)
            slope = self.collector.term(self.collector.inner.derivative(new, self.x))
            signs = [self._sign_of_power(base, exponent) for base, exponent in slope.factors]
            # The algebra does not undo arctan(tan u), so a function's value is put for the variable as it stands.
            is_direct = (
                old is None or (isinstance(new, Call) and new.name not in ("exp", "log"))
            ) and self._is_continuous(new)
            body = self._in_terms_of(new, slope) if is_direct else None
            if None in signs or (old is None and body is None):
                return
            direction = self.setting.sign(slope.coefficient) * (-1) ** signs.count(-1)
            values = ends(new, self.x, self.within, self.setting) if direction else None
        except Ambiguous as question:
            self.questions.append(question)
            return
        except Unsupported:
            return
        if values is not None:
            within = Range(*values[::direction])
            if body is not None:
                yield Change(mul(direction, body), within, new, self.x)
            elif old is not None:
                yield self._backward(old, within, direction)

    def _sign_of_power(self, base: Expr, exponent: Expr) -> int | None:
        times = whole_number(exponent)
        if times is None:
            return 1 if self.collector.sign(base) == 1 else None
        return self.collector.sign(base) if times % 2 else 1

    def _is_continuous(self, expr: Expr) -> bool:
        """A slope of one sign does not show it: that of arctan(1 / x) hides a jump."""
        for node in filter(self.collector.varies, subtrees(expr)):
            if may_jump(node):
                return False
            if isinstance(node, Pow) and not (
                self.collector.has_no_zero(node.base) or self.setting.positive(node.exponent)
            ):
                return False
        return True

    def _in_terms_of(self, new: Expr, slope: Term) -> Expr | None:
        stand_in = fresh(Symbol("u"), self.collector.inner.names)
        quotient = self.collector.product(self.term, self.collector.raised(slope, neg(1)))
        body = replaced(quotient.tree, new, stand_in)
        return None if depends_on(body, self.x) else substitute(body, {stand_in.name: self.x})
