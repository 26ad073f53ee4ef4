"""A random value for one variable: of its kind, of its shape and within its range."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import product
from random import Random

from eqcheck.numeric.admissible import is_within, is_zero_by_kind
from eqcheck.numeric.evaluation import NUMBERS, Evaluator, Undefined, Value
from eqcheck.numeric.evaluation.evaluator import infinite_sign
from eqcheck.numeric.evaluation.gaussian import GaussianRational
from eqcheck.numeric.evaluation.numbers import nearby_fraction
from eqcheck.numeric.falsifier import matrices
from eqcheck.numeric.falsifier.special_values import special_value
from eqcheck.numeric.falsifier.styles import MIXABLE, Style, magnitude, natural, proportion, real
from eqcheck.numeric.point import Datum, Family, Key, Pattern, Patterns, Rows, Scalar, column, complex_scalar
from eqcheck.numeric.rationals import to_fraction
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.problem import Variable
from eqcheck.symbolic.tree.kinds import TRAITS
from eqcheck.symbolic.tree.nodes import DISCRETE, SCALAR, Kind, Range, Symbol

MOST_DRAWN_ENTRIES = 20_000
"""Of one variable, over all the members of a family."""
_MOST_NATURAL = 12
_COST_OF_AN_ENTRY = 6
"""In microseconds: to draw it, and later to convert it."""
_LEAST = {Kind.POSITIVE: 0, Kind.NONNEGATIVE: 0, Kind.NATURAL: 0, Kind.DIMENSION: 1}
_BUILT = {
    Kind.SPD: matrices.definite,
    Kind.PSD: matrices.semidefinite,
    Kind.ORTHOGONAL: matrices.orthogonal,
    Kind.CORRELATION: matrices.correlation,
    Kind.PERMUTATION: matrices.permutation,
    Kind.ANTISYMMETRIC: matrices.antisymmetric,
    Kind.HERMITIAN: matrices.hermitian,
    Kind.UNITARY: matrices.unitary,
}
_LOW_RANK = {Kind.REAL: matrices.low_rank, Kind.COMPLEX: matrices.complex_low_rank}
_SHARE_OF_LOW_RANK = 0.6


@dataclass(frozen=True)
class Sampler:
    """How one point is drawn."""

    rng: Random
    style: Style
    sizes: Mapping[str, int] = field(default_factory=dict)
    """The dimensions wished for. A family of dimensions gets values up to its wish."""
    room: Mapping[str, int] = field(default_factory=dict)
    """How large a whole number may be in the large style, where that is known to be cheap."""
    special: Mapping[str, int] = field(default_factory=dict)
    """Names that take one of their special values, each with its place in the list. They are never moved."""


def draw(variable: Variable, scope: Evaluator, sampler: Sampler) -> Datum:
    """A value for the variable, or for each member of its family. Raises `Undefined` if its range or shape is empty."""
    if sampler.style is Style.MIXED:
        sampler = replace(sampler, style=sampler.rng.choice(MIXABLE))
    if variable.symbol.kind is Kind.PATTERNS:
        return _covering(sampler, scope.size(variable.symbol.shape)[0])
    members: dict[Key, Scalar | Rows] = {}
    entries = 0
    for key, inner in scope.each(variable.family):
        rows, columns = inner.size(variable.symbol.shape)
        if (entries := entries + rows * columns) > MOST_DRAWN_ENTRIES:
            raise Unsupported(f"a value would need more than {MOST_DRAWN_ENTRIES:,} entries")
        scope.deadline.check(_COST_OF_AN_ENTRY * rows * columns)
        if (place := sampler.special.get(variable.symbol.name)) is None:
            drawn = _draw_member(variable, inner, sampler, rows, columns)
        else:
            drawn = special_value(variable, inner, place, len(members))
        # An irrational end of its range was rounded for the draw.
        if isinstance(variable.within, Range) and not is_within(inner, variable, inner.lift(drawn)):
            raise Undefined("a range is too narrow to draw from")
        members[key] = drawn[0][0] if variable.symbol.shape == SCALAR else drawn
    return Family(members) if variable.family else members[()]


def as_rows(value: Value) -> Rows:
    """Of a matrix of rationals, or of Gaussian rationals."""
    return tuple(tuple(map(_as_scalar, row)) for row in NUMBERS.entries(value))


def _as_scalar(entry: Value) -> Scalar:
    return complex_scalar(*map(to_fraction, entry.parts)) if type(entry) is GaussianRational else to_fraction(entry)


def _draw_member(variable: Variable, scope: Evaluator, sampler: Sampler, rows: int, columns: int) -> Rows:
    """A value of the variable's kind. A kind with structure is built to have it, and any other is drawn by entries."""
    kind, rng, style = variable.symbol.kind, sampler.rng, sampler.style
    # It ranges over a named set of patterns.
    if isinstance(variable.within, Symbol):
        pattern = rng.choice(scope.members(variable.within))
        assert isinstance(pattern, tuple)
        return column(pattern)
    if kind is Kind.PATTERN:
        return column(_pattern(rng, rows))
    if kind in _BUILT:
        return as_rows(_BUILT[kind](rng, style, rows))
    if (traits := TRAITS[kind]).orthonormal:
        if rows < columns:
            raise Undefined("there are more orthonormal columns than rows")
        return as_rows(matrices.orthonormal(rng, style, rows, columns))
    if kind is Kind.SIMPLEX:
        weights = [magnitude(rng, style) for _ in range(rows)]
        return tuple((weight / sum(weights),) for weight in weights)
    bounds = _bounds(variable, scope)
    may_be_singular = kind in _LOW_RANK and style is Style.EDGE and bounds == (None, None) and min(rows, columns) > 1
    if may_be_singular and rng.random() < _SHARE_OF_LOW_RANK:
        return as_rows(_LOW_RANK[kind](rng, Style.PLAIN, rows, columns))
    grid = [[_draw_entry(variable, sampler, *bounds) for _ in range(columns)] for _ in range(rows)]
    for i, j in product(range(rows), repeat=2) if traits.square else ():
        if is_zero_by_kind(traits, i, j):
            grid[i][j] = Fraction(0)
        elif traits.symmetric and i < j:
            grid[i][j] = grid[j][i]
    return tuple(map(tuple, grid))


def _bounds(variable: Variable, scope: Evaluator) -> tuple[Fraction | None, Fraction | None]:
    """The lower and the upper bound of each entry, from the kind and the range. None is no bound."""
    least = _LEAST.get(variable.symbol.kind)
    if not isinstance(variable.within, Range):
        return None if least is None else Fraction(least), None
    ends = (variable.within.lower, variable.within.upper)
    lower, upper = (None if infinite_sign(end) else nearby_fraction(scope.value(end)) for end in ends)
    return (Fraction(least) if least is not None and (lower is None or lower < least) else lower), upper


def _draw_entry(variable: Variable, sampler: Sampler, lower: Fraction | None, upper: Fraction | None) -> Scalar:
    """One entry between the bounds, of which either may be missing."""
    kind, rng, style = variable.symbol.kind, sampler.rng, sampler.style
    if kind in DISCRETE:
        return Fraction(_draw_whole(variable, sampler, lower, upper))
    if kind is Kind.COMPLEX:
        return complex_scalar(real(rng, style), real(rng, Style.SIGNED if style is Style.UNIT else style))
    if lower is None:
        return real(rng, style) if upper is None else upper - magnitude(rng, style)
    if upper is None:
        closed = kind is Kind.NONNEGATIVE and variable.within is None
        return abs(real(rng, style)) if closed else lower + magnitude(rng, style)
    if lower >= upper:
        raise Undefined("an interval is empty")
    return lower + (upper - lower) * proportion(rng, style)


def _draw_whole(variable: Variable, sampler: Sampler, lower: Fraction | None, upper: Fraction | None) -> int:
    """A whole number: uniform in a finite range, the sampler's wish for a size, or else a few steps from its bound."""
    name, rng = variable.symbol.name, sampler.rng
    if lower is not None and upper is not None:
        if math.ceil(lower) > math.floor(upper):
            raise Undefined("a range is empty")
        return rng.randint(math.ceil(lower), math.floor(upper))
    if name in sampler.sizes and not (sampler.style is Style.LARGE and name in sampler.room):
        wish = sampler.sizes[name]
        return rng.randint(1, wish + 1) if variable.family or variable.symbol.shape != SCALAR else wish
    step = natural(rng, sampler.style, sampler.room.get(name, _MOST_NATURAL))
    if lower is not None:
        return math.ceil(lower) + step
    if upper is not None:
        return math.floor(upper) - step
    return step if real(rng, sampler.style) >= 0 else -step


def _pattern(rng: Random, size: int) -> Pattern:
    """A random pattern, mostly with a gap, since a full one hides every mistake about the missing variables."""
    count = size if size == 1 or rng.random() < 0.2 else rng.randint(1, size - 1)
    ones = rng.sample(range(size), count)
    return tuple(int(i in ones) for i in range(size))


def _covering(sampler: Sampler, size: int) -> Patterns:
    """A few patterns, among which every variable is observed at least once."""
    rng = sampler.rng
    members = [
        _pattern(rng, size) for _ in range(rng.randint(1, 2) if sampler.style is Style.PLAIN else rng.randint(2, 4))
    ]
    unseen = [not any(bits) for bits in zip(*members, strict=True)]
    if any(unseen):
        members.append(tuple(int(missing or rng.random() < 0.3) for missing in unseen))
    return Patterns(tuple(sorted(set(members), reverse=True)))
