"""Irrational solutions of declared equations, kept exact as formulas without names."""

from __future__ import annotations

from fractions import Fraction

from eqcheck.numeric.evaluation import NUMBERS, EntryMatrix, Entrywise, Value
from eqcheck.numeric.point import Scalar
from eqcheck.numeric.rationals import to_fraction
from eqcheck.symbolic.tree import build, nodes


class Formulas(Entrywise):
    """The number system whose scalars are trees."""

    def number(self, value: Fraction | int) -> Value:
        return nodes.as_expr(value)

    def constant(self, name: str) -> Value:
        return nodes.PI if name == "pi" else nodes.IMAGINARY if name == "i" else nodes.INFINITY

    def rational(self, scalar: Value) -> Fraction | None:
        return scalar.value if isinstance(scalar, nodes.Number) else None

    def scalar_sum(self, left: Value, right: Value) -> Value:
        return build.add(left, right)

    def scalar_product(self, left: Value, right: Value) -> Value:
        return build.mul(left, right)

    def scalar_power(self, base: Value, exponent: Value) -> Value:
        if isinstance(base, nodes.Number) and isinstance(exponent, nodes.Number):
            exact = NUMBERS.rational(NUMBERS.power(NUMBERS.number(base.value), NUMBERS.number(exponent.value)))
            if exact is not None:
                return nodes.Number(exact)
        return build.power(base, exponent)

    def power(self, base: Value, exponent: Value) -> Value:
        """A matrix power that cannot be multiplied out or computed exactly stays a formula, as entries of A^t."""
        count = self.rational(exponent)
        if not isinstance(base, EntryMatrix) or (count is not None and count.denominator == 1 and count >= 0):
            return super().power(base, exponent)
        if count is not None and count.denominator == 1 and (exact := self._exact(base)) is not None:
            return self.from_numbers(NUMBERS.power(exact, NUMBERS.number(count)))
        whole, places = nodes.Pow(_written(base), exponent), list(map(nodes.as_expr, range(1, len(base.rows) + 1)))
        return EntryMatrix([[nodes.Entry(whole, i, j) for j in places] for i in places])

    def determinant(self, square: Value) -> Value:
        if (exact := self._exact(square)) is not None:
            return self.from_numbers(NUMBERS.determinant(exact))
        return nodes.call("det", _written(square)) if isinstance(square, EntryMatrix) else square

    def _exact(self, value: Value) -> Value | None:
        """The value in `NUMBERS`, if all its entries are rational."""
        if not all(isinstance(entry, nodes.Number) for entry in self.flat(value)):
            return None
        return NUMBERS.matrix([[NUMBERS.number(entry.value) for entry in row] for row in self.entries(value)])

    def from_numbers(self, exact: Value) -> Value:
        return self.matrix([[nodes.Number(to_fraction(x)) for x in row] for row in NUMBERS.entries(exact)])

    def scalars(self, value: Value) -> list[Scalar]:
        """The entries by rows, as a point holds them: a rational as a `Fraction`, and any other as its formula."""
        return [entry.value if isinstance(entry, nodes.Number) else entry for entry in self.flat(value)]

    def cholesky(self, square: Value) -> Value:
        """Cholesky's factor, from L D L', so that a rational matrix needs only one square root in each column."""
        rows, columns = [list(row) for row in self.entries(square)], []
        for k in range(len(rows)):
            root, reciprocal = self.scalar_power(rows[k][k], nodes.HALF), self.inverse(rows[k][k])
            columns.append(
                [build.mul(row[k], reciprocal, root) if i >= k else nodes.ZERO for i, row in enumerate(rows)]
            )
            for i in range(k + 1, len(rows)):
                for j in range(k + 1, i + 1):
                    rows[i][j] = build.sub(rows[i][j], build.mul(rows[i][k], rows[j][k], reciprocal))
        return self.transpose(self.matrix(columns))

    def call(self, name: str, args: Value) -> Value:
        return nodes.Call(name, tuple(_written(arg) if isinstance(arg, EntryMatrix) else arg for arg in args))


FORMULAS = Formulas()


def _written(matrix: EntryMatrix) -> nodes.Blocks:
    return nodes.Blocks(tuple(map(tuple, matrix.rows)))
