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
from eqcheck.symbolic.tree.walk import depends_on, fresh, has_complex_parts, replaced, substitute, subtrees


@dataclass(frozen=True)
class Change:
    """The same integral in a new variable, which takes the old one's name."""

    body: Expr
    within: Range
    old: Expr
    new: Expr
    """`new` stands where `old` stood."""


class Moves:
    """The moves that are open to one kernel on one range. `continuous._Search` chooses among them."""

    def __init__(self, term: Term, collector: Collector) -> None:
        self.term, self.collector, self.setting = term, collector, collector.setting
        self.x, self.within = collector.x, range_of(collector.variable)
        self.questions: list[Ambiguous] = []
        """Signs of parameters, each of which would allow one more change."""

    def splits(self) -> Iterator[list[Term]]:
        """The term as a sum, by multiplying out or else by one of three identities. It yields at most once."""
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
                others = tuple(item for item in self.term.factors if item[0] not in (first, second))
                return mul(Term(self.term.coefficient, others).tree, power(sum_of(both), exponent))
        return None

    def _without(self, *bases: Expr) -> Expr:
        """The term divided once by each of the bases."""
        return self.collector.product(self.term, *(Term(ONE, ((base, neg(1)),)) for base in bases)).tree

    def _product_of_waves(self) -> Expr | None:
        """The term with a product of two sines or cosines as a sum, such as sin u cos v = (sin(u-v) + sin(u+v)) / 2."""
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
        """Split a term with two lines f = a + b x and g = c + d x below the bar, by 1 = (d f - b g) / (a d - b c)."""
        poles = [
            (base, self.collector.polynomial(base, 1)) for base, e in self.term.factors if (whole_number(e) or 0) < 0
        ]
        lines = [(base, line) for base, line in poles if line is not None]
        for (first, (a, b)), (second, (c, d)) in itertools.combinations(lines, 2):
            determinant = sub(mul(a, d), mul(b, c))
            if self.setting.nonzero(determinant):
                parts = [
                    self.collector.product(self.term, Term(w, ((f, ONE),))) for w, f in ((d, first), (neg(b), second))
                ]
                return div(sum_of(parts), determinant)
        return None

    def by_antiderivative(self) -> Expr | None:
        """The integral by a guessed antiderivative, for a kernel that has a sum among its factors.

        The guesses are the kernel's exponentials, alone and times its other factors raised by one power. So (a + b x)
        exp(-a x - b x^2 / 2), a hazard times its survival function, is the slope of its exponential.

        A sign that could not be decided is added to `questions`.
        """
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
        """The constant c for which the term is c times the derivative of the guess, if there is one."""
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
        centres = []
        for expr in (*self._sums(self.term), sum_of(self.collector.terms(call("log", exponent.tree)))):
            constant, slope, curvature = self.collector.polynomial(expr, 2) or (ZERO, ZERO, ZERO)
            if self.setting.nonzero(curvature):
                centres.append(div(neg(slope), mul(2, curvature)))
            elif curvature == ZERO and self.setting.nonzero(slope):
                centres.append(div(neg(constant), slope))
        return [centre for centre in dict.fromkeys(map(self.setting.simplify, centres)) if centre != ZERO]

    def _sums(self, term: Term) -> Iterator[Expr]:
        """The sums inside a term at any depth, apart from its own factors that could be multiplied out."""
        for base, exponent in term.factors:
            inside = self._inside(base)
            if not (isinstance(base, Add) and term is self.term and (whole_number(exponent) or 0) > 0):
                yield from (expr for expr in inside if isinstance(expr, Add))
            for part in (part for expr in inside for part in self.collector.terms(expr)):
                if part.factors != ((base, ONE),):
                    yield from self._sums(part)

    def _inside(self, base: Expr) -> tuple[Expr, ...]:
        """The parts of a base in which to look further: a sum itself, a power's base, or a function's arguments."""
        match base:
            case Add():
                return (base,)
            case Pow(inner) if self.collector.varies(inner):
                return (inner,)
            case Call(_, args) if all(map(is_scalar, args)):
                return tuple(arg for arg in args if self.collector.varies(arg))
        return ()

    def _parts(self, term: Term, nested: bool) -> Iterator[Expr]:
        """The parts of the term that could be the new variable, outermost first.

        `nested` says that the term is a summand inside another base, where a lone power such as x^2 is a candidate.
        """
        for base, exponent in term.factors:
            inner = argument_of("exp", base)
            if nested and len(term.factors) == 1 and inner in (None, self.x):
                yield raised_base(base, exponent)
            # Whatever else can be undone is reached from the inside out.
            is_function_of_line = isinstance(base, Call) and self.collector.polynomial(base.args[-1], 1) is not None
            if inner is None and (is_function_of_line or inverse(base, self.x, self.x, self.collector.sign) is None):
                yield base
            for part in (part for expr in self._inside(base) for part in self.collector.terms(expr)):
                if part.factors != ((base, ONE),):
                    yield from self._parts(part, nested=True)

    def _standardised(self) -> Iterator[Change]:
        """The affine change to the range (0, 1) or (0, ∞), unless the range is that already."""
        lower, upper = self.within.lower, self.within.upper
        if not sign_of_infinity(lower) and not sign_of_infinity(upper):
            width = self.setting.simplify(sub(upper, lower))
            if (lower, upper) != (ZERO, ONE):
                yield self._backward(add(lower, mul(width, self.x)), Range(ZERO, ONE))
        elif not sign_of_infinity(lower) and lower != ZERO:
            yield self._backward(add(lower, self.x), Range(ZERO, INFINITY))

    def _unbounded(self) -> Iterator[Change]:
        """Three special changes.

        x / (1 + x) for x takes the unit interval to the half-line. On the line, w (x - 1/x) / 2 for x makes w^2 + x^2 a
        square, as a hyperbolic sine would. The argument of a wave, if it is a line, becomes the variable.
        """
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
        """The change of x to -x."""
        lower, upper = (self._opposite(end) for end in (self.within.upper, self.within.lower))
        return Change(substitute(self.term.tree, {self.x.name: neg(self.x)}), Range(lower, upper), self.x, neg(self.x))

    def _opposite(self, end: Expr) -> Expr:
        return infinity(-sign_of_infinity(end)) if sign_of_infinity(end) else self.setting.simplify(neg(end))

    def _backward(self, old: Expr, within: Range, direction: int = 1) -> Change:
        """Put `old`, a function of the new variable that rises or falls as `direction` says, for the variable."""
        slope = self.collector.inner.derivative(old, self.x)
        return Change(mul(direction, substitute(self.term.tree, {self.x.name: old}), slope), within, self.x, old)

    def _forward(self, new: Expr) -> Iterator[Change]:
        """Make `new` the variable, if it is monotone and can be undone, or if its derivative is a factor.

        It must be real, or the new range would be a path in the complex plane. It yields one change or none, and adds a
        sign that could not be decided to `questions`.
        """
        if new == self.x or has_complex_parts(new):
            return
        try:
            undone = inverse(new, self.x, self.x, self.collector.sign)
            slope = self.collector.term(self.collector.inner.derivative(new, self.x))
            signs = [self._sign_of_power(base, exponent) for base, exponent in slope.factors]
            # The algebra does not undo arctan(tan u), so a function's value is put for the variable as it stands.
            stays_unsimplified = isinstance(new, Call) and new.name not in ("exp", "log")
            replaces_directly = (undone is None or stays_unsimplified) and self._is_continuous(new)
            body = self._in_terms_of(new, slope) if replaces_directly else None
            if None in signs or (undone is None and body is None):
                return
            # 1 if `new` rises, and -1 if it falls, which swaps the ends.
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
            elif undone is not None:
                yield self._backward(undone, within, direction)

    def _sign_of_power(self, base: Expr, exponent: Expr) -> int | None:
        """The sign of the power on the whole range, apart from isolated zeros, or None if it is not known."""
        times = whole_number(exponent)
        if times is None:
            return 1 if self.collector.sign(base) == 1 else None
        return self.collector.sign(base) if times % 2 else 1

    def _is_continuous(self, expr: Expr) -> bool:
        """Whether the expression is known to have no jump and no pole inside the range.

        A slope of one sign does not show it: that of arctan(1 / x) hides a jump.
        """
        for node in filter(self.collector.varies, subtrees(expr)):
            # A complex logarithm or root jumps at its cut.
            if may_jump(node) or has_complex_parts(node):
                return False
            if isinstance(node, Pow) and not (
                self.collector.has_no_zero(node.base) or self.setting.positive(node.exponent)
            ):
                return False
        return True

    def _in_terms_of(self, new: Expr, slope: Term) -> Expr | None:
        """The term over the slope of `new`, with x put for `new`. None if x stands anywhere else in that quotient."""
        placeholder = fresh(Symbol("u"), self.collector.inner.names)
        quotient = self.collector.product(self.term, self.collector.raised(slope, neg(1)))
        body = replaced(quotient.tree, new, placeholder)
        return None if depends_on(body, self.x) else substitute(body, {placeholder.name: self.x})
