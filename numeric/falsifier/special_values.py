"""The values that chance never draws, and at which false claims often fail: 0, I, nilpotent and rank-one matrices.

There is one list for all kinds. A variable gets those members that meet its declaration.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import lru_cache

from eqcheck.numeric.admissible import has_kind, is_within
from eqcheck.numeric.evaluation import NUMBERS, Evaluator, Undefined
from eqcheck.numeric.point import Point, Rows, Scalar
from eqcheck.symbolic.problem import Variable
from eqcheck.symbolic.tree.nodes import IMAGINARY, Kind

_SCALARS: tuple[Scalar, ...] = (-IMAGINARY, IMAGINARY, *map(Fraction, ("-1", "2", "1/2", "0", "1", "-2")))
_MATRICES: tuple[Callable[[int, int, int, int], Fraction | int], ...] = (
    lambda i, j, rows, columns: i == j,  # The identity.
    lambda i, j, rows, columns: 0,
    lambda i, j, rows, columns: i == j == 0,  # The projection on the first axis, and the first unit vector.
    lambda i, j, rows, columns: (i, j) == (rows - 1, columns - 1),  # The same for the last axis.
    lambda i, j, rows, columns: (i, j) == (0, 1),  # Its square is 0.
    lambda i, j, rows, columns: -1 if i == j else 0,
    lambda i, j, rows, columns: Fraction(1, rows),  # The projection on the ones, and the centre of the simplex.
    lambda i, j, rows, columns: i + j == rows - 1,  # A reflection.
    lambda i, j, rows, columns: {(0, 1): 1, (1, 0): -1}.get((i, j), i == j >= 2),  # A quarter turn.
    lambda i, j, rows, columns: j - i in (0, 1),  # A Jordan block.
    lambda i, j, rows, columns: i + 1 if i == j else 0,  # Distinct eigenvalues.
    lambda i, j, rows, columns: j - i == 1,  # A shift: its powers lose one rank each.
    lambda i, j, rows, columns: (j - i) % columns == 1,  # A cycle.
    lambda i, j, rows, columns: 1,
)
"""Each gives the entry in row i and column j, counted from 0. A condition gives 1 where it holds, and else 0."""
MOST_SPECIAL_VALUES = len(_MATRICES)
LONG_ORBITS = (-3, -2, -1)
"""In any kind's list, the shift and the cycle stand at one of these places if they are of that kind."""


def _candidates(rows: int, columns: int) -> Iterator[Rows]:
    if rows == 1 == columns:
        yield from (((scalar,),) for scalar in _SCALARS)
        return
    for entry in _MATRICES:
        yield tuple(tuple(Fraction(entry(i, j, rows, columns)) for j in range(columns)) for i in range(rows))


@lru_cache(maxsize=256)
def _of_kind(kind: Kind, rows: int, columns: int) -> tuple[Rows, ...]:
    scope = Evaluator(NUMBERS, Point({}))
    return tuple(
        candidate for candidate in dict.fromkeys(_candidates(rows, columns)) if has_kind(kind, scope.lift(candidate))
    )


def special_value(variable: Variable, scope: Evaluator, place: int, member: int) -> Rows:
    """The one at `place` in the variable's list, which is taken as a circle.

    The members of a family are all alike the first time round, and after that each has the next value.
    """
    values = _of_kind(variable.symbol.kind, *scope.size(variable.symbol.shape))
    if variable.within is not None:
        values = tuple(value for value in values if is_within(scope, variable, scope.lift(value)))
    if not values:
        raise Undefined("no special value meets the declaration")
    return values[(place + (member if place >= len(values) else 0)) % len(values)]
