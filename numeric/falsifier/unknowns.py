"""One instance of an assumption, and the entries of a point that may be moved to meet it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import product

from eqcheck.numeric.admissible import is_zero_by_kind
from eqcheck.numeric.evaluation import NUMBERS, Evaluator, System, Undefined, Value
from eqcheck.numeric.evaluation.gaussian import exact_parts
from eqcheck.numeric.point import Datum, Family, Key, Patterns, Point, Rows, Scalar, StandIn, complex_scalar
from eqcheck.numeric.rationals import to_fraction
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.problem import Givens, Variable
from eqcheck.symbolic.tree.kinds import TRAITS
from eqcheck.symbolic.tree.nodes import Kind, Relation, Symbol
from eqcheck.symbolic.tree.walk import free_names, free_symbols

_COST_OF_AN_ENTRY = 4
"""In microseconds."""


@dataclass(frozen=True, eq=False)
class Constraint:
    """An assumed relation at one value of its family's indices."""

    relation: Relation
    indices: Mapping[str, Datum]
    deadline: Deadline

    def scope(self, point: Point, system: System = NUMBERS) -> Evaluator:
        return Evaluator(system, point.updated(self.indices) if self.indices else point, self.deadline)

    def difference(self, point: Point) -> Value:
        scope = self.scope(point)
        difference = scope.value(self.relation.left) - scope.value(self.relation.right)
        # Whoever asks goes through the entries, and solving for a size can make them many.
        rows, columns = NUMBERS.size(difference)
        self.deadline.check(rows * columns * (_COST_OF_AN_ENTRY + min(rows, columns)) if rows > 1 else 0)
        return difference


@dataclass(frozen=True)
class Unknown:
    """A variable's value, or some members of its family, as one list of real numbers."""

    variable: Variable
    symbol: Symbol
    """As it stands in the condition."""
    keys: tuple[Key, ...]

    def members(self, point: Point) -> list[Scalar | Rows]:
        datum = point.values[self.symbol.name]
        assert not isinstance(datum, Patterns | StandIn)
        return [datum.members[key] for key in self.keys] if isinstance(datum, Family) else [datum]

    def grids(self, point: Point) -> list[Rows]:
        return [member if isinstance(member, tuple) else ((member,),) for member in self.members(point)]

    @property
    def is_complex(self) -> bool:
        return TRAITS[self.symbol.kind].complex

    def _count(self, point: Point) -> int:
        return sum(len(grid) * len(grid[0]) for grid in self.grids(point))

    def read(self, point: Point) -> list[Fraction]:
        """The entries by rows; for a complex unknown, all their real parts and then all their imaginary parts.

        Raises `Undefined` if an entry is irrational, since then it was fixed by an earlier equation.
        """
        entries = [entry for grid in self.grids(point) for row in grid for entry in row]
        if self.is_complex:
            entries = [part for parts in zip(*map(_parts, entries), strict=True) for part in parts]
        rational = [entry for entry in entries if isinstance(entry, Fraction)]
        if len(rational) < len(entries):
            raise Undefined("an irrational entry cannot be moved")
        return rational

    def write(self, point: Point, entries: Sequence[Scalar]) -> Point:
        """The point with these entries, in the order of `read`. A complex unknown also takes whole complex entries."""
        if self.is_complex and len(entries) == 2 * (half := self._count(point)):
            entries = list(map(complex_scalar, entries[:half], entries[half:]))
        stream = iter(entries)
        written: dict[Key, Scalar | Rows] = {
            key: tuple(tuple(next(stream) for _ in row) for row in old) if isinstance(old, tuple) else next(stream)
            for key, old in zip(self.keys, self.members(point), strict=True)
        }
        datum = point.values[self.symbol.name]
        new = Family({**datum.members, **written}) if isinstance(datum, Family) else written[()]
        return point.updated({self.symbol.name: new})

    def directions(self, point: Point) -> list[dict[int, int]]:
        """The ways to move that keep the symmetry, zeros or sum of its kind.

        Each maps places in the list of `read` to steps. For a symmetric 2 x 2 matrix, {1: 1, 2: 1} moves both entries
        off the diagonal together.
        """
        directions: list[dict[int, int]] = []
        start = 0
        for imaginary, grid in product((False, True) if self.is_complex else (False,), self.grids(point)):
            steps = _directions(self.symbol.kind, len(grid), len(grid[0]), imaginary)
            directions.extend({start + place: step for place, step in direction.items()} for direction in steps)
            start += len(grid) * len(grid[0])
        return directions


def _parts(entry: Scalar) -> tuple[Scalar, Scalar]:
    """Its real and its imaginary part, if both are rational. Otherwise the entry stands for both."""
    if isinstance(entry, Fraction):
        return entry, Fraction(0)
    parts = exact_parts(Evaluator(NUMBERS, Point({})).value(entry))
    return (entry, entry) if parts is None else (to_fraction(parts[0]), to_fraction(parts[1]))


def _directions(kind: Kind, rows: int, columns: int, imaginary: bool) -> list[dict[int, int]]:
    """`Unknown.directions` for the real or the imaginary part of one matrix, whose places count by rows."""
    traits = TRAITS[kind]
    # No straight line stays among these.
    if traits.orthonormal or kind is Kind.PATTERN:
        return []
    if kind is Kind.SIMPLEX:
        return [{i: 1, rows - 1: -1} for i in range(rows - 1)]
    places = [(i, j) for i in range(rows) for j in range(columns) if not is_zero_by_kind(traits, i, j)]
    if not traits.mirror:
        return [{i * columns + j: 1} for i, j in places]
    # An entry moves with its mirror image. In a Hermitian matrix their imaginary parts move oppositely.
    sign = -traits.mirror if imaginary else traits.mirror
    has_free_diagonal = sign > 0 and kind is not Kind.CORRELATION
    return [{i * columns + j: 1, j * columns + i: sign} for i, j in places if i > j or (i == j and has_free_diagonal)]


def whole_variable(variable: Variable, point: Point) -> Unknown:
    datum = point.values[variable.symbol.name]
    return Unknown(variable, variable.symbol, tuple(datum.members) if isinstance(datum, Family) else ((),))


def unknowns_in(condition: Constraint, point: Point, givens: Givens, movable: Sequence[str]) -> list[Unknown]:
    """The movable symbols of a condition. A member whose index a sum binds stands for its whole family."""
    scope, outside = condition.scope(point), free_names(condition.relation)
    unknowns = []
    for symbol in free_symbols(condition.relation):
        if symbol.name in movable and symbol.kind is not Kind.PATTERNS:
            whole_family = whole_variable(givens.by_name[symbol.name], point)
            is_one_member = all(free_names(index) <= outside for index in symbol.indices)
            keys = (scope.key(symbol.indices),) if is_one_member else whole_family.keys
            if keys and all(key in whole_family.keys for key in keys[:1]):
                unknowns.append(Unknown(whole_family.variable, symbol, keys))
    return unknowns
