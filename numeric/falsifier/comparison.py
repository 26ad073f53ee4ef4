"""Both sides of a claim at one point, at whatever precision it takes to say whether the claim holds there."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction

from flint import acb, arb, fmpq

from eqcheck.numeric.admissible import meets_assumption, meets_declaration
from eqcheck.numeric.evaluation import NUMBERS, Evaluator, Numbers, Uncertain, Undefined, Value
from eqcheck.numeric.evaluation.absorption import AbsorptionDetector
from eqcheck.numeric.evaluation.numbers import is_exact
from eqcheck.numeric.evaluation.relations import holds, surely_nonzero
from eqcheck.numeric.evaluation.series import Laurent, NoSeries, Series
from eqcheck.numeric.falsifier.exact_corners import vanishes, with_corners_settled
from eqcheck.numeric.falsifier.features import ClaimFeatures
from eqcheck.numeric.point import Point
from eqcheck.numeric.precision import ball_precision, digits_in
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.tree.nodes import DISCRETE, Symbol
from eqcheck.symbolic.tree.shapes import is_scalar

FEWEST_DIGITS = 30
"""Inexact sides that cannot be told apart count as equal only if they are known to agree this far."""
FEWEST_DIGITS_WITH_QUADRATURE = 6
HIGHEST_ORDER = 12
"""Of an O(...) term."""
_MOST_SPARE_TERMS = 12
_NEAR_ZERO = Fraction(1, 10**20)
_COST_OF_A_NODE = 3
_PRECISION_FACTORS = (1, 4, 16)
"""The multiples of a claim's own precision that are tried in turn, while balls cannot tell."""


class Tie(Uncertain):
    """The sides of a strict relation agree to every digit."""

    def __init__(self, agreement: PointResult) -> None:
        super().__init__("the sides may or may not be equal")
        self.agreement = agreement


@dataclass(frozen=True)
class PointResult:
    holds: bool
    sides: tuple[tuple[Value, Value], ...]
    """Left and right, at each of the points."""
    bits: int
    digits: int | None = None
    """To how many the sides agree, or None if the result is certain."""
    power: int | None = None
    """With an O(...) term, `sides` are the coefficients of this power."""


@dataclass(frozen=True)
class Comparison:
    """A claim with the number system and the budget in which its sides are compared."""

    features: ClaimFeatures
    system: Numbers
    deadline: Deadline
    loose: Mapping[str, tuple[Fraction, Fraction]] = field(default_factory=dict)
    """Names that stand for intervals, such as rounded decimals, with their ends."""

    def at(self, points: Sequence[Point], sharper: int = 1) -> PointResult:
        """Whether the claim holds at one point, or for a proportionality at two. `sharper` multiplies the precision.

        Where the highest precision does not settle it, algebra is tried: it may show that the sides of a strict
        relation are equal, or that the point lies exactly on a corner. Raises `Undefined` where a side has no value, or
        nothing settles the matter.
        """
        claim = self.features.claim
        *earlier, last = (1,) if self.features.needs_quadrature else _PRECISION_FACTORS
        for factor in earlier:
            try:
                return self._at_precision(points, self.features.bits * sharper * factor)
            except Uncertain:
                continue
        try:
            return self._at_precision(points, self.features.bits * sharper * last)
        except Tie as tie:
            if self.features.needs_quadrature or self._absorbs(points[0]):
                raise Uncertain(str(tie)) from None
            with ball_precision(self.features.bits):
                if not vanishes(claim.left - claim.right, points[0], self.deadline):
                    raise
            return PointResult(False, tie.agreement.sides, tie.agreement.bits)
        except Uncertain:
            if len(points) > 1 or not self.features.has_corners:
                raise
            with ball_precision(self.features.bits):
                settled = with_corners_settled(claim, points[0], self.deadline)
            if settled == claim:
                raise
            return replace(self, features=ClaimFeatures(settled)).at(points, sharper)

    def _absorbs(self, point: Point) -> bool:
        """Whether the sides may be alike only because a part of them is too small to show, as in tanh(x) < 1."""
        detector = AbsorptionDetector(self.system)
        with ball_precision(self.features.bits * _PRECISION_FACTORS[-1]):
            Evaluator(detector, point, self.deadline).value(self.features.claim.left - self.features.claim.right)
        return detector.absorbed

    def _at_precision(self, points: Sequence[Point], bits: int) -> PointResult:
        """One comparison, which raises `Uncertain` if `bits` are too few.

        Sides that agree to every digit meet `<=` and `>=`. For a strict relation they raise `Tie`.
        """
        claim = self.features.claim
        self.deadline.check(_COST_OF_A_NODE * len(self.features.parts))
        with ball_precision(bits):
            scopes = [self._scope(point) for point in points]
            if self.features.remainders:
                return self._expansions(scopes[0], bits)
            sides = tuple((scope.value(claim.left), scope.value(claim.right)) for scope in scopes)
            if claim.operator == "propto":
                return self._equality(*_cross_products(sides), sides, bits)
            left, right = sides[0]
            if claim.operator in ("=", "approx"):
                return self._equality(left, right, sides, bits)
            try:
                return PointResult(holds(claim, left - right), sides, bits)
            except Uncertain:
                if not (agreement := self._equality(left, right, sides, bits)).holds:
                    raise
            if claim.operator in ("<=", ">="):
                return agreement
            raise Tie(agreement)

    def _scope(self, point: Point) -> Evaluator:
        """The scope at the point, with a ball for each `loose` name."""
        scope = Evaluator(self.system, point, self.deadline)
        if not all(meets_assumption(scope, span) for span in self.features.spans):
            raise Undefined("a sum or a product runs backwards")
        balls = {name: arb(scope.lift(low)).union(arb(scope.lift(high))) for name, (low, high) in self.loose.items()}
        return scope.bind(balls) if balls else scope

    def _equality(self, left: Value, right: Value, sides: tuple[tuple[Value, Value], ...], bits: int) -> PointResult:
        """Whether two values are equal. Disjoint balls refute that; overlapping ones must be narrow enough to count."""
        difference = left - right
        if surely_nonzero(difference):
            return PointResult(False, sides, bits)
        if is_exact(difference) or self.loose:
            return PointResult(True, sides, bits)
        digits = _agreement(left, right, difference, bits)
        if digits < (FEWEST_DIGITS_WITH_QUADRATURE if self.features.needs_quadrature else FEWEST_DIGITS):
            raise Uncertain("too many digits cancel to compare the sides")
        return PointResult(True, sides, bits, digits)

    def _expansions(self, scope: Evaluator, bits: int) -> PointResult:
        """For a claim with O(...) terms: compares the Taylor coefficients below the order of the remainder.

        If the claim has corners or a limited domain, the variable goes to 0 from each side that is declared.
        """
        claim, remainders = self.features.claim, self.features.remainders
        variable, highest = remainders[0].variable, max(abs(remainder.power) for remainder in remainders)
        is_real_scalar = is_scalar(variable) and not variable.indices and variable.kind not in DISCRETE
        if (
            claim.operator not in ("=", "approx")
            or not is_real_scalar
            or any(remainder.variable != variable for remainder in remainders)
        ):
            raise Unsupported("an O(...) term is understood in an equation, for one real variable that goes to 0")
        if highest > HIGHEST_ORDER:
            raise Unsupported(f"an O(...) term of an order above {HIGHEST_ORDER}")
        sides = [side for side in (1, -1) if self._is_declared_side(scope.point, variable, side)] or [1]
        results = []
        for side in sides if self.features.branch_conditions or self.features.domain else sides[:1]:
            try:
                coefficients = self._coefficients(scope, highest + 2, side)
            except Undefined:
                # The first side must have values. The second need not, as sqrt(x) has none below 0.
                if side == sides[0]:
                    raise
                break
            for power, (left, right) in coefficients.items():
                result = self._equality(left, right, ((left, right),), bits)
                if not result.holds:
                    return PointResult(False, result.sides, bits, power=power)
                results.append(result)
        return PointResult(True, (), bits, min((earlier.digits for earlier in results if earlier.digits), default=None))

    def _is_declared_side(self, point: Point, variable: Symbol, side: int) -> bool:
        """Whether the variable's kind, its range and the assumed inequalities let it come to 0 from this side."""
        givens = self.features.claim.givens
        scope = Evaluator(self.system, point.updated({variable.name: side * _NEAR_ZERO}), self.deadline)
        bounds = (each for each in givens.assumptions if each.relation.operator != "=")
        return meets_declaration(scope, givens.by_name[variable.name]) and all(
            meets_assumption(scope, bound) for bound in bounds
        )

    def _coefficients(self, scope: Evaluator, terms: int, side: int) -> dict[int, tuple[Value, Value]]:
        """The coefficients of the left and the right side by power, as the variable goes to 0 from this `side`.

        More terms are kept until the order stops rising: then it is the remainder that ends the series, and not the
        truncation.
        """
        claim, variable, reached = self.features.claim, self.features.remainders[0].variable, None
        for spare in range(_MOST_SPARE_TERMS):
            series = Series(scope, terms + spare)
            inner = series.scope((claim.left, claim.right), variable, fmpq(0), side)
            try:
                grids = [series.entries(inner.value(expr)) for expr in (claim.left, claim.right)]
            except NoSeries:
                inner.value(claim.right)  # If this has no value, the point does not count.
                raise
            laurents = [entry for grid in grids for row in grid for entry in row if type(entry) is Laurent]
            order = min((entry.order for entry in laurents), default=1)
            if order == reached:
                break
            reached = order
        else:
            raise Unsupported("a series cancels beyond the terms that are kept")

        def coefficient(grid: Value, power: int) -> Value:
            return NUMBERS.matrix(
                [[series.expansion(x, order).at(power) * side ** (power % 2) for x in row] for row in grid]
            )

        powers = range(min([0, *(entry.lowest for entry in laurents)]), order)
        return {power: (coefficient(grids[0], power), coefficient(grids[1], power)) for power in powers}


def _cross_products(sides: Sequence[tuple[Value, Value]]) -> tuple[Value, Value]:
    """Two lists that are equal just when all the left sides are one multiple of the right sides."""
    left, right = ([entry for pair in sides for entry in NUMBERS.flat(pair[k])] for k in (0, 1))
    pivot = next((k for k, entry in enumerate(right) if entry != 0), None)
    if pivot is None or not any(entry != 0 for entry in left):
        raise Undefined("a side of the proportionality is zero")
    return NUMBERS.matrix([[x * right[pivot] for x in left]]), NUMBERS.matrix([[x * left[pivot] for x in right]])


def _agreement(left: Value, right: Value, difference: Value, bits: int) -> int:
    """To how many digits the sides are known to agree: significant ones, or decimal places if both may be zero."""
    gap = max(acb(entry).abs_upper() for entry in NUMBERS.flat(difference))
    scale = max(acb(entry).abs_lower() for side in (left, right) for entry in NUMBERS.flat(side))
    if gap == 0 or not gap.is_finite():
        return digits_in(bits) if gap == 0 else 0
    mantissa, exponent = (gap / scale if scale > 0 else gap).upper().man_exp()
    return digits_in(max(0, min(bits, -int(exponent) - int(mantissa).bit_length())))
