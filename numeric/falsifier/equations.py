"""Ways to move one unknown so that an equation holds. Each proposes entries, which the caller checks."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, TypeGuard

from flint import fmpq, fmpq_mat, fmpq_poly

from eqcheck.numeric.admissible import has_kind
from eqcheck.numeric.evaluation import NUMBERS, Undefined
from eqcheck.numeric.evaluation.gaussian import exact_parts
from eqcheck.numeric.evaluation.numbers import is_exact, narrowed
from eqcheck.numeric.falsifier import matrices
from eqcheck.numeric.falsifier.isolate import degree, isolate
from eqcheck.numeric.falsifier.roots import written_roots
from eqcheck.numeric.falsifier.surds import FORMULAS
from eqcheck.numeric.falsifier.unknowns import Constraint, Unknown
from eqcheck.numeric.falsifier.values import Sampler, as_rows
from eqcheck.numeric.point import Point, Scalar
from eqcheck.numeric.rationals import to_fmpq, to_fraction
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.kinds import TRAITS
from eqcheck.symbolic.tree.nodes import DISCRETE, HALF, SCALAR, Expr, Kind, Relation, Transpose
from eqcheck.symbolic.tree.walk import free_names, has_complex_parts

MOST_LINEAR_UNKNOWNS = 400
_HIGHEST_DEGREE = 24
_SCALED = (Kind.POSITIVE, Kind.NONNEGATIVE, Kind.NATURAL, Kind.DIMENSION)
"""The kinds whose entries move in proportion to their size, so that they tend to stay positive."""


@dataclass(frozen=True)
class EquationToSolve:
    """A condition to meet by moving `unknown` from where it is in `point`, without breaking those in `kept`."""

    condition: Constraint
    unknown: Unknown
    point: Point
    kept: Sequence[Constraint]
    sampler: Sampler

    @cached_property
    def isolated(self) -> Constraint:
        """The equation rearranged so that the unknown stands as nearly alone on the left as it can."""
        relation = self.condition.relation
        sides = isolate(relation.left, relation.right, self.unknown.symbol, self.sampler.rng)
        return Constraint(Relation("=", *sides), self.condition.indices, self.condition.deadline)

    def degree(self, condition: Constraint) -> float:
        name = self.unknown.symbol.name
        return max(degree(condition.relation.left, name), degree(condition.relation.right, name))

    @cached_property
    def kept_linear(self) -> list[Constraint]:
        """The earlier equations that are linear in the unknown."""
        name = self.unknown.symbol.name
        touched = [old for old in self.kept if old.relation.operator == "=" and name in free_names(old.relation)]
        return [old for old in touched if self.degree(old) == 1]

    def residuals(self, conditions: Sequence[Constraint], entries: Sequence[Fraction]) -> list[Any]:
        """Left minus right of all the conditions when the unknown has these entries, as one list of rationals."""
        point = self.unknown.write(self.point, entries)
        residuals = [narrowed(entry) for condition in conditions for entry in NUMBERS.flat(condition.difference(point))]
        if any(has_complex_parts(condition.relation) for condition in conditions):
            residuals = [NUMBERS.call(part, [entry]) for entry in residuals for part in ("re", "im")]
        if not all(map(is_exact, residuals)):
            raise Undefined("the equation's coefficients are not rational")
        return residuals


def directly(equation: EquationToSolve) -> Iterator[list[Scalar]]:
    """If the unknown can be isolated, the other side is its value. An irrational value is kept as a formula."""
    condition, point = equation.isolated, equation.point
    if condition.relation.left != equation.unknown.symbol or len(equation.unknown.keys) > 1:
        return
    value = condition.scope(point).value(condition.relation.right)
    if exact_parts(value) is not None:
        yield [entry for row in as_rows(value) for entry in row]
    else:
        yield FORMULAS.scalars(condition.scope(point, FORMULAS).value(condition.relation.right))


def by_roots(equation: EquationToSolve) -> Iterator[list[Scalar]]:
    """The roots of a polynomial in one scalar, in random order, so that each has its turn.

    The coefficients come from its values at 0, 1, ..., degree, by solving Vandermonde's system.
    """
    unknown, count = equation.unknown, equation.degree(equation.condition)
    if unknown.symbol.shape != SCALAR or len(unknown.keys) > 1 or not 1 < count <= _HIGHEST_DEGREE:
        return
    places = range(int(count) + 1)
    heights = [equation.condition.difference(unknown.write(equation.point, [Fraction(x)])) for x in places]
    if all(type(height) is fmpq for height in heights):
        powers = fmpq_mat([[x**k for k in places] for x in places])
        roots = written_roots(fmpq_poly(powers.solve(NUMBERS.column(heights)).entries()), unknown.is_complex)
        yield from ([root] for root in equation.sampler.rng.sample(roots, len(roots)))


def by_factoring(equation: EquationToSolve) -> Iterator[list[Scalar]]:
    """Solves X X' = G as X = C Q, for Cholesky's factor C and a random Q with orthonormal rows; X' X = G likewise."""
    condition, symbol, sampler = equation.isolated, equation.unknown.symbol, equation.sampler
    outer, inner = symbol * Transpose(symbol), Transpose(symbol) * symbol
    if condition.relation.left not in ((outer,) if symbol.kind is Kind.LOWER else (outer, inner)):
        return
    is_transposed, scope = condition.relation.left == inner, condition.scope(equation.point)
    rows, columns = scope.size(symbol.shape[::-1] if is_transposed else symbol.shape)
    gram = scope.value(condition.relation.right)
    if rows > columns or not has_kind(Kind.SPD, gram):
        return
    if symbol.kind is Kind.LOWER:
        rotation = matrices.diagonal([sampler.rng.choice((1, 1, -1)) for _ in range(rows)])
    else:
        rotation = matrices.orthonormal(sampler.rng, sampler.style, rows, columns)
    written = (
        FORMULAS.from_numbers(gram)
        if is_exact(gram)
        else condition.scope(equation.point, FORMULAS).value(condition.relation.right)
    )
    factor = FORMULAS.multiply(FORMULAS.cholesky(written), FORMULAS.from_numbers(rotation))
    yield FORMULAS.scalars(FORMULAS.transpose(factor) if is_transposed else factor)


def _moved(start: Sequence[Fraction], directions: Sequence[dict[int, int]], steps: Sequence[Any]) -> list[Fraction]:
    """The entries after one step of the given length along each direction."""
    entries = list(start)
    for direction, step in zip(directions, steps, strict=True):
        for place, sign in direction.items():
            entries[place] += sign * to_fraction(step)
    return entries


@dataclass(frozen=True)
class _LinearSystem:
    """The steps along `directions` that solve it are those with `slopes * steps = gap`, in reduced echelon form."""

    start: list[Fraction]
    directions: list[dict[int, int]]
    slopes: list[list[Any]]
    gap: list[Any]

    def by_pivots(self) -> list[Fraction]:
        """The solution that moves only the pivot directions, which keeps the other entries simple."""
        steps = [fmpq(0)] * len(self.directions)
        for row, gap in zip(self.slopes, self.gap, strict=True):
            steps[next(k for k, slope in enumerate(row) if slope != 0)] = gap
        return _moved(self.start, self.directions, steps)

    def nearest(self, scaled: bool) -> list[Fraction]:
        """The solution nearest to `start`, which tends to keep signs and definiteness.

        It is the weighted least-norm solution W S' (S W S')^-1 gap. With `scaled`, W holds the sizes of the entries.
        """
        if not self.slopes:
            return self.start
        sizes = [abs(self.start[min(step)]) if scaled else Fraction(1, len(step)) for step in self.directions]
        slopes = fmpq_mat(self.slopes)
        spread = matrices.diagonal([to_fmpq(size or 1) for size in sizes]) * slopes.transpose()
        steps = spread * (slopes * spread).solve(fmpq_mat(len(self.gap), 1, self.gap))
        return _moved(self.start, self.directions, steps.entries())


def _linear_system(equation: EquationToSolve, conditions: Sequence[Constraint], start: list[Fraction]) -> _LinearSystem:
    """The conditions, which must be linear in the unknown, as a system for the steps from `start`.

    A unit step along each direction gives a column of its matrix. Raises `Undefined` if it has no solution.
    """
    directions = equation.unknown.directions(equation.point)
    if not 0 < len(directions) <= MOST_LINEAR_UNKNOWNS:
        raise Undefined("there are no entries to move, or too many")
    equation.sampler.rng.shuffle(directions)
    at_start = equation.residuals(conditions, start)
    if not at_start:
        return _LinearSystem(start, directions, [], [])
    after_steps = [equation.residuals(conditions, _moved(start, [direction], [1])) for direction in directions]
    reduced, rank = fmpq_mat(
        [[*(moved[k] - base for moved in after_steps), -base] for k, base in enumerate(at_start)]
    ).rref()
    rows = reduced.tolist()[:rank]
    if rows and all(slope == 0 for slope in rows[-1][:-1]):
        raise Undefined("the equations have no solution for this unknown")
    return _LinearSystem(start, directions, [row[:-1] for row in rows], [row[-1] for row in rows])


def linearly(equation: EquationToSolve) -> Iterator[list[Fraction]]:
    """Solutions of an equation that is linear in the unknown, together with the earlier ones that are.

    Several are proposed, since a solution may leave the unknown's kind: it must stay whole, positive or definite.
    """
    linear = [form for form in (equation.condition, equation.isolated) if equation.degree(form) == 1]
    if not linear:
        return
    conditions, kind = [linear[0], *equation.kept_linear], equation.unknown.symbol.kind
    system = _linear_system(equation, conditions, equation.unknown.read(equation.point))
    yield system.by_pivots()
    yield (nearest := system.nearest(scaled=kind in _SCALED or equation.unknown.variable.within is not None))
    if kind in DISCRETE:
        floors = [Fraction(max(math.floor(x), 1) if kind is Kind.DIMENSION else math.floor(x)) for x in nearest]
        yield _linear_system(equation, conditions, floors).by_pivots()
    elif kind in (Kind.SPD, Kind.PSD):
        # Far along the identity, the nearest solution is definite if any such is.
        size = math.isqrt(len(nearest))
        for reach in (10, 1000):
            start = [x + reach if place % (size + 1) == 0 else x for place, x in enumerate(system.start)]
            yield _linear_system(equation, conditions, start).nearest(scaled=False)


def _roots_on_line(
    equation: EquationToSolve, base: Sequence[Fraction], toward: Sequence[Fraction]
) -> list[list[Scalar]]:
    """Where the line through two lists of entries meets a scalar equation, taken to be at most quadratic on it.

    On base + t (toward - base) the residual is a t^2 + b t + c, whose coefficients follow from t = 0, 1 and -1. The
    result has the entries at both roots, with formulas for irrational ones, or is empty.
    """
    step = [b - a for a, b in zip(base, toward, strict=True)]
    lines = ([a + t * d for a, d in zip(base, step, strict=True)] for t in (0, 1, -1))
    (c, *other_residuals), (ahead, *_), (behind, *_) = (equation.residuals([equation.isolated], line) for line in lines)
    a, b = (ahead + behind) / 2 - c, (ahead - behind) / 2
    # Several residuals mean a matrix or a complex equation. The other two cases have no isolated real root.
    if other_residuals or (a == 0 and b == 0) or b * b < 4 * a * c:
        return []
    # The roots are t = middle ± sqrt(square).
    middle, square = (-c / b, fmpq(0)) if a == 0 else (-b / (2 * a), (b * b - 4 * a * c) / (4 * a * a))
    centre, root = as_rows(middle)[0][0], NUMBERS.rational(NUMBERS.power(square, fmpq(1, 2)))
    # At a higher degree the parabola is only a guess, and only a rational root can be checked exactly.
    if root is None and equation.degree(equation.isolated) > 2:
        return []
    assert isinstance(centre, Fraction)

    def entry(start: Fraction, slope: Fraction, sign: int) -> Scalar:
        if root is not None or not slope:
            return start + slope * (centre + sign * (root or 0))
        surd: Expr = build.power(as_rows(square)[0][0], HALF)
        return build.add(start + slope * centre, build.mul(sign * slope, surd))

    return [[entry(*pair, sign) for pair in zip(base, step, strict=True)] for sign in (1, -1)]


def _is_rational(entries: Sequence[Scalar]) -> TypeGuard[Sequence[Fraction]]:
    return all(isinstance(entry, Fraction) for entry in entries)


def on_a_line(equation: EquationToSolve) -> Iterator[Sequence[Scalar]]:
    """Solves one scalar equation along lines through the unknown's present value.

    A line from one rational point of a quadric meets it again in another, so such a point is first sought on an axis.
    Failing that, a square root is needed. An irrational proposal lies on a line along which the earlier linear
    equations hold.
    """
    here, rng = equation.unknown.read(equation.point), equation.sampler.rng
    directions = equation.unknown.directions(equation.point)
    if not directions:
        return
    origin = [Fraction(0)] * len(here)
    if equation.degree(equation.isolated) == 2:
        for base in _roots_on_line(equation, origin, _moved(origin, [rng.choice(directions)], [1])):
            if _is_rational(base):
                yield from (
                    other for other in _roots_on_line(equation, base, here) if other != base and _is_rational(other)
                )
        if equation.unknown.symbol.kind is Kind.SIMPLEX:
            origin = [Fraction(1, len(here))] * len(here)
        yield from _roots_on_line(
            equation, _linear_system(equation, equation.kept_linear, origin).nearest(scaled=False), here
        )
    for direction in rng.sample(directions, min(3, len(directions))):
        roots = _roots_on_line(equation, here, _moved(here, [direction], [1]))
        yield from filter(_is_rational, roots) if equation.kept_linear else roots


def by_structure(equation: EquationToSolve) -> Iterator[list[Scalar]]:
    """For a matrix equation such as P^2 = P: projections, reflections, orthonormal columns and the like.

    They come in random order, so that none is favoured.
    """
    grids, rng = equation.unknown.grids(equation.point), equation.sampler.rng
    rows, columns = len(grids[0]), len(grids[0][0])
    is_curved = TRAITS[equation.unknown.symbol.kind].orthonormal or equation.degree(equation.condition) != 1
    # A family is left to the other methods, and so is a linear equation unless the unknown is orthonormal.
    if len(grids) > 1 or not is_curved:
        return
    forms = [*matrices.ANY_SHAPE]
    if rows == columns:
        forms += matrices.SQUARE
    if rows == columns > 1 and equation.unknown.is_complex:
        forms += matrices.COMPLEX_SQUARE
    # Each form is drawn twice.
    forms *= 2
    for form in rng.sample(forms, len(forms)):
        yield [entry for row in as_rows(form(rng, equation.sampler.style, rows, columns)) for entry in row]
    if equation.unknown.symbol.kind is Kind.DIAGONAL:
        # A diagonal projection has the entries 1 and 0, and a reflection 1 and -1.
        for least in (0, -1):
            signs = matrices.diagonal([rng.choice((1, least)) for _ in range(rows)])
            yield [entry for row in as_rows(signs) for entry in row]


METHODS: tuple[Callable[[EquationToSolve], Iterator[Sequence[Scalar]]], ...] = (
    directly,
    linearly,
    on_a_line,
    by_structure,
    by_factoring,
)
