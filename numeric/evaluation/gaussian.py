"""Gaussian rationals: complex numbers and matrices whose real and imaginary parts are exact.

Each is a python-flint ball that also remembers its parts. Arithmetic between exact operands stays exact, and
anything else sees an ordinary ball.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from flint import acb, acb_mat, fmpq, fmpq_mat

from eqcheck.numeric.evaluation.system import Value

_MOST_BITS = 20_000
"""A part that grows longer is forgotten, and the ball is left."""


def exact_parts(value: Value) -> tuple[Any, Any] | None:
    """The real and the imaginary part, or None for a mere ball."""
    if isinstance(value, _Exact):
        return value.parts
    return (value, value * 0) if type(value) in (int, fmpq, fmpq_mat) else None


def from_parts(real: Any, imaginary: Any) -> Value:
    """real + i imaginary, for `fmpq`s or `fmpq_mat`s. It is rational if it can be, and a mere ball if too long."""
    if not imaginary:
        return real
    if type(real) is not fmpq_mat:
        short = max(real.height_bits(), imaginary.height_bits()) <= _MOST_BITS
        return (GaussianRational if short else acb)(real, imaginary)
    exact = GaussianMatrix(real, imaginary)
    short = max(map(fmpq.height_bits, real.entries() + imaginary.entries())) <= _MOST_BITS
    return exact if short else acb_mat(exact)


def _operator(name: str, formula: Callable[[Any, Any, Any, Any], tuple[Any, Any]]) -> Callable[[Any, Any], Value]:
    """A method that takes `a + i b` and `c + i d` by the formula, and leaves other operands to the ball."""

    def method(self: Any, other: Any) -> Value:
        if (parts := exact_parts(other)) is None:
            return getattr(super(_Exact, self), name)(other)
        (a, b), (c, d) = self.parts, parts
        return from_parts(*formula(a, b, c, d))

    return method


def _quotient(a: Any, b: Any, c: Any, d: Any) -> tuple[Any, Any]:
    """The parts of (a + i b) / (c + i d)."""
    norm = c * c + d * d
    return (a * c + b * d) / norm, (b * c - a * d) / norm


class _Exact:
    """Exact arithmetic on `parts`. It stands before the ball's class among the bases, so its operators come first."""

    parts: tuple[Any, Any]

    __add__ = _operator("__add__", lambda a, b, c, d: (a + c, b + d))
    __radd__ = _operator("__radd__", lambda a, b, c, d: (a + c, b + d))
    __sub__ = _operator("__sub__", lambda a, b, c, d: (a - c, b - d))
    __rsub__ = _operator("__rsub__", lambda a, b, c, d: (c - a, d - b))
    __mul__ = _operator("__mul__", lambda a, b, c, d: (a * c - b * d, a * d + b * c))
    __rmul__ = _operator("__rmul__", lambda a, b, c, d: (c * a - d * b, d * a + c * b))
    __truediv__ = _operator("__truediv__", _quotient)
    __rtruediv__ = _operator("__rtruediv__", lambda a, b, c, d: _quotient(c, d, a, b))

    def __neg__(self) -> Value:
        return from_parts(-self.parts[0], -self.parts[1])

    def conjugate(self) -> Value:
        return from_parts(self.parts[0], -self.parts[1])


class GaussianRational(_Exact, acb):  # type: ignore[misc]
    def __init__(self, real: Any, imaginary: Any) -> None:
        acb.__init__(self, real, imaginary)
        self.parts = real, imaginary


class GaussianMatrix(_Exact, acb_mat):  # type: ignore[misc]
    def __init__(self, real: Any, imaginary: Any) -> None:
        acb_mat.__init__(self, acb_mat(real) + acb_mat(imaginary) * acb(0, 1))
        self.parts = real, imaginary

    def __getitem__(self, place: tuple[int, int]) -> Value:
        return from_parts(self.parts[0][place], self.parts[1][place])

    def entries(self) -> list[Value]:
        return list(map(from_parts, self.parts[0].entries(), self.parts[1].entries()))

    def tolist(self) -> list[list[Value]]:
        entries, width = self.entries(), self.ncols()
        return [entries[start : start + width] for start in range(0, len(entries), width)]

    def transpose(self) -> Value:
        return GaussianMatrix(self.parts[0].transpose(), self.parts[1].transpose())

    def _as_real(self) -> Any:
        """A + i B acts on pairs of real vectors as the block matrix [[A, -B], [B, A]]."""
        pairs = list(zip(self.parts[0].tolist(), self.parts[1].tolist(), strict=True))
        return fmpq_mat([a + [-x for x in b] for a, b in pairs] + [b + a for a, b in pairs])

    def rank(self) -> int:
        return int(self._as_real().rank()) // 2

    def inv(self) -> Value:
        size = self.nrows()
        rows = [row[:size] for row in self._as_real().inv().tolist()]
        return from_parts(fmpq_mat(rows[:size]), fmpq_mat(rows[size:]))

    def det(self) -> Value:
        """det(A + t B) is a polynomial in t with rational coefficients. Lagrange's formula gives it at t = i."""
        (a, b), places, unit = self.parts, range(self.nrows() + 1), GaussianRational(fmpq(0), fmpq(1))
        total: Value = fmpq(0)
        for k in places:
            term = (a + b * k).det()
            for j in places:
                if j != k:
                    term = term * (unit - j) / (k - j)
            total = total + term
        return total
