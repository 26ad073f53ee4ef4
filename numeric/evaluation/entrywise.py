"""Matrices for a number system that has only scalars."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass
from functools import cache

from eqcheck.numeric.evaluation.system import Grid, System, Value
from eqcheck.symbolic.errors import Unsupported

LARGEST_EXPANDED_DETERMINANT = 10


@dataclass(frozen=True, slots=True, eq=False)
class EntryMatrix:
    rows: Grid


class Entrywise(System):
    """A system that defines only its scalars, and gets its matrices as `EntryMatrix` grids of them.

    Determinants and inverses are expanded by minors, which needs no pivot; override them to do better.
    """

    def scalar_sum(self, left: Value, right: Value) -> Value:
        return left + right

    def scalar_product(self, left: Value, right: Value) -> Value:
        return left * right

    @abstractmethod
    def scalar_power(self, base: Value, exponent: Value) -> Value: ...

    def matrix(self, rows: Grid) -> Value:
        return rows[0][0] if len(rows) == 1 == len(rows[0]) else EntryMatrix(rows)

    def entries(self, value: Value) -> Grid:
        return value.rows if isinstance(value, EntryMatrix) else [[value]]

    def size(self, value: Value) -> tuple[int, int]:
        return (len(value.rows), len(value.rows[0])) if isinstance(value, EntryMatrix) else (1, 1)

    def add(self, left: Value, right: Value) -> Value:
        if not isinstance(left, EntryMatrix):
            return self.scalar_sum(left, right)
        return EntryMatrix([list(map(self.scalar_sum, *rows)) for rows in zip(left.rows, right.rows, strict=True)])

    def multiply(self, left: Value, right: Value) -> Value:
        times = self.scalar_product
        if isinstance(left, EntryMatrix) and isinstance(right, EntryMatrix):
            columns = list(zip(*right.rows, strict=True))
            return self.matrix([[self.total(list(map(times, row, other))) for other in columns] for row in left.rows])
        scalar, other = (right, left) if isinstance(left, EntryMatrix) else (left, right)
        if isinstance(other, EntryMatrix):
            return EntryMatrix([[times(scalar, entry) for entry in row] for row in other.rows])
        return times(left, right)

    def power(self, base: Value, exponent: Value) -> Value:
        if not isinstance(base, EntryMatrix):
            return self.scalar_power(base, exponent)
        count = self.rational(exponent)
        if count is None or count.denominator != 1:
            raise Unsupported("a fractional power of a matrix whose entries vary")
        return self.repeated(self.matrix_inverse(base) if count < 0 else base, abs(int(count)))

    def determinant(self, square: Value) -> Value:
        """Laplace's expansion by rows. Each minor is computed once, so it takes about n 2^n products and not n!."""
        rows = self.entries(square)
        if len(rows) > LARGEST_EXPANDED_DETERMINANT:
            raise Unsupported(f"a determinant of more than {LARGEST_EXPANDED_DETERMINANT} rows whose entries vary")

        @cache
        def minor(columns: tuple[int, ...]) -> Value:
            """The determinant of these columns of the last rows."""
            row = rows[-len(columns)]
            if len(columns) == 1:
                return row[columns[0]]
            terms = [self.multiply(row[j], minor(columns[:k] + columns[k + 1 :])) for k, j in enumerate(columns)]
            return self.total([self.negate(term) if k % 2 else term for k, term in enumerate(terms)])

        return minor(tuple(range(len(rows))))

    def matrix_inverse(self, square: EntryMatrix) -> Value:
        """By Cramer's rule: the transposed cofactors over the determinant."""

        def cofactor(i: int, j: int) -> Value:
            others = [[*row[:j], *row[j + 1 :]] for k, row in enumerate(square.rows) if k != i]
            minor = self.determinant(self.matrix(others))
            return self.negate(minor) if (i + j) % 2 else minor

        scale, places = self.inverse(self.determinant(square)), range(len(square.rows))
        return self.multiply(scale, EntryMatrix([[cofactor(j, i) for j in places] for i in places]))
