"""Numbers that are never wrong: exact rationals for as long as they last, then real balls, then complex ones.

A ball is a midpoint with a radius that surely covers the true value. Use this system inside `ball_precision`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

from flint import acb, acb_mat, arb, arb_mat, fmpq, fmpq_mat

from eqcheck.numeric.evaluation.evaluator import Evaluator
from eqcheck.numeric.evaluation.formulas import as_function, bindings_for, domain_of, power_function
from eqcheck.numeric.evaluation.gaussian import GaussianMatrix, GaussianRational, exact_parts, from_parts
from eqcheck.numeric.evaluation.matrix_functions import interpolant, polynomial_at
from eqcheck.numeric.evaluation.series import taylor_coefficients
from eqcheck.numeric.evaluation.spectra import FUNCTIONS_OF_SPECTRA, is_diagonal, principal_power
from eqcheck.numeric.evaluation.system import ALLOWED_SIGNS, COMPLEX_PARTS, Grid, System, Uncertain, Undefined, Value
from eqcheck.numeric.point import Point, StandIn
from eqcheck.numeric.rationals import to_fmpq, to_fraction
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.tree.nodes import Operator

MOST_EXACT_BITS = 50_000
"""A rational that grows longer becomes a ball."""
MOST_EXACT_MATRIX_BITS = 5_000_000
"""Over all its entries. One step with a longer matrix could overrun a time limit by seconds."""
_MOST_EXPONENT_BITS = 64
_MOST_ROOT_BITS = 16
"""A power of a rational is tried for an exact root only if its exponent is shorter than this."""
_NEARBY_BITS = 80
_RATIONAL, _REAL, _COMPLEX = range(3)
"""The levels of a value. An operation works at the highest level among its operands."""
_BY_LEVEL = (fmpq_mat, arb_mat, acb_mat)
_MATRICES = (*_BY_LEVEL, GaussianMatrix)
_LEVEL = {
    **dict.fromkeys((fmpq, fmpq_mat), _RATIONAL),
    **dict.fromkeys((arb, arb_mat), _REAL),
    **dict.fromkeys((acb, acb_mat, GaussianRational, GaussianMatrix), _COMPLEX),
}
_NOWHERE = Point({})
_SHAPES_DIFFER = "the shapes do not agree once the definitions are put in"


class Numbers(System):
    """The system of python-flint's rationals, balls and matrices of them.

    With `principal`, roots and logarithms of negative numbers have their principal complex values.
    """

    def __init__(self, principal: bool = False) -> None:
        self.principal = principal

    def number(self, value: Fraction | int) -> Value:
        return to_fmpq(value)

    def constant(self, name: str) -> Value:
        if name == "infinity":
            raise Unsupported("infinity is not a number")
        return arb.pi() if name == "pi" else GaussianRational(fmpq(0), fmpq(1))

    def rational(self, scalar: Value) -> Fraction | None:
        scalar = narrowed(scalar)
        return to_fraction(scalar) if type(scalar) is fmpq else None

    def matrix(self, rows: Grid) -> Value:
        """In the simplest matrix type that holds all the entries."""
        if len(rows) == 1 == len(rows[0]):
            return rows[0][0]
        flat = [entry for row in rows for entry in row]
        types = set(map(type, flat))
        if GaussianRational in types and types <= {GaussianRational, fmpq}:
            parts = zip(*map(exact_parts, flat), strict=True)
            return from_parts(*(fmpq_mat(len(rows), len(rows[0]), part) for part in parts))
        return _BY_LEVEL[max(map(_LEVEL.__getitem__, types))](len(rows), len(rows[0]), flat)

    def entries(self, value: Value) -> Grid:
        return value.tolist() if type(value) in _MATRICES else [[value]]

    def entry(self, value: Value, row: int, column: int) -> Value:
        return value[row, column] if type(value) in _MATRICES else value

    def size(self, value: Value) -> tuple[int, int]:
        return (value.nrows(), value.ncols()) if type(value) in _MATRICES else (1, 1)

    def transpose(self, value: Value) -> Value:
        return value.transpose() if type(value) in _MATRICES else value

    def add(self, left: Value, right: Value) -> Value:
        # FLINT would add a scalar to the diagonal of a matrix.
        if (type(left) in _MATRICES or type(right) in _MATRICES) and self.size(left) != self.size(right):
            raise Unsupported(_SHAPES_DIFFER)
        return _bounded(left + right)

    def negate(self, value: Value) -> Value:
        return -value

    def multiply(self, left: Value, right: Value) -> Value:
        """A scalar factor is moved to the right of a matrix, and a 1 x 1 product becomes a scalar."""
        if type(left) not in _MATRICES:
            if type(right) not in _MATRICES:
                return _bounded(left * right)
            left, right = right, left
        if type(right) in _MATRICES and left.ncols() != right.nrows():
            raise Unsupported(_SHAPES_DIFFER)
        if type(left) is fmpq_mat and type(right) in (arb, acb):
            left = arb_mat(left)
        result = _bounded(left * right)
        return result[0, 0] if result.nrows() == 1 == result.ncols() else result

    def determinant(self, square: Value) -> Value:
        return square.det() if type(square) in _MATRICES else square

    def power(self, base: Value, exponent: Value) -> Value:
        """A whole exponent needs only products and a reciprocal, so the result is exact for as long as it is short."""
        exponent = narrowed(exponent)
        if type(exponent) is fmpq and exponent.q == 1 and exponent.height_bits() <= _MOST_EXPONENT_BITS:
            count = int(exponent.p)
            base = _reciprocal(base) if count < 0 else base
            if type(base) is fmpq and base.height_bits() * abs(count) <= MOST_EXACT_BITS:
                return base ** abs(count)
            return base if abs(count) == 1 else self.repeated(base, abs(count))
        if type(base) in _MATRICES:
            return self._matrix_power(base, exponent)
        return self._scalar_power(narrowed(base), exponent)

    def _matrix_power(self, square: Value, exponent: Value) -> Value:
        """A power that is not whole: by diagonalising, or else by interpolation at the eigenvalues."""
        try:
            return principal_power(self, square, exponent)
        except Uncertain:
            if type(exponent) is not fmpq or exact_parts(square) is None:
                raise
        # It is singular, or has eigenvalues that are not real, or too few eigenvectors.
        return self.matrix_function(power_function(to_fraction(exponent)), square)

    def matrix_function(self, function: StandIn, square: Value, copies: int = 1) -> Value:
        """FLINT has the exponential. Other functions are interpolated at the first diagonal block's eigenvalues."""
        if function == as_function("exp") and type(square) in _MATRICES and not is_diagonal(self, square):
            return _finite_matrix((arb_mat(square) if type(square) is fmpq_mat else square).exp())
        taylor, size = partial(taylor_coefficients, self, function), self.size(square)[0] // copies
        if is_diagonal(self, square):
            return self.diagonal_matrix([taylor(row[i], 1)[0] for i, row in enumerate(self.entries(square))])
        block = self.matrix([row[:size] for row in self.entries(square)[:size]])
        return polynomial_at(self, interpolant(self, block, taylor, copies), square)

    def on_cuts(self) -> Numbers:
        return PRINCIPAL

    def _scalar_power(self, base: Value, exponent: Value) -> Value:
        """For an exponent that is not a short whole number. A rational root stays exact, as in (4/9)^(1/2) = 2/3.

        A negative base needs a whole or a complex exponent, unless the system is `principal`.
        """
        if isinstance(base, acb):
            return _finite(base**exponent)
        sign = self.sign(base)
        if sign == 0:
            if self.sign(exponent.real if isinstance(exponent, acb) else exponent) <= 0:
                raise Undefined("a division by zero")
            return base
        if sign < 0 and type(exponent) is fmpq and exponent.q == 1:
            # A long whole exponent: the sign is -1 if it is odd.
            return (1 - 2 * (exponent.p % 2)) * self._scalar_power(-base, exponent)
        if sign < 0:
            if type(exponent) is arb and exponent.contains_integer() and not self.principal:
                raise Uncertain("the power of a negative number may or may not be whole")
            if not self.principal and not isinstance(exponent, acb):
                raise Undefined("a fractional power of a negative number")
            return _finite(acb(base) ** exponent)
        if type(base) is fmpq and type(exponent) is fmpq and exponent.height_bits() < _MOST_ROOT_BITS:
            degree = int(exponent.q)
            root = fmpq(base.p.root(degree), base.q.root(degree))
            if root**degree == base:
                return self.power(root, fmpq(exponent.p))
        return narrowed(_finite((acb if isinstance(exponent, acb) else arb)(base) ** exponent))

    def call(self, name: str, args: Sequence[Value]) -> Value:
        """A function of the table: exactly if its row gives a rational at these arguments, and otherwise as a ball.

        Real arguments outside its real domain raise `Undefined`, unless the system is `principal`.
        """
        if name in FUNCTIONS_OF_SPECTRA:
            return FUNCTIONS_OF_SPECTRA[name](self, *args)
        if name in COMPLEX_PARTS:
            return _complex_part(name, *args)
        if name == "abs" and type(args[0]) is GaussianRational:
            return self.power(args[0] * args[0].conjugate(), fmpq(1, 2))
        row, args = FUNCTIONS[name], [narrowed(arg) for arg in args]
        level = max(_LEVEL[type(arg)] for arg in args)
        if level < _COMPLEX and not self._in_domain(name, args):
            if not self.principal:
                raise Undefined(f"{name} has no real value there")
            level = _COMPLEX
        if level == _RATIONAL and row.exact is not None and (exact := row.exact(*map(self.rational, args))) is not None:
            return self.number(exact)
        if row.ball is None:
            raise Unsupported(f"{name} cannot be evaluated")
        if row.largest is not None and any(abs(acb(arg)) > row.largest for arg in args):
            raise Uncertain(f"an argument of {name} is larger than {row.largest:,}")
        if level < _COMPLEX:
            return narrowed(_finite(row.ball(*map(arb, args))))
        if not row.complex:
            raise Undefined(f"{name} takes real arguments")
        return narrowed(_finite(row.ball(*map(acb, args))))

    def _in_domain(self, name: str, args: Sequence[Value]) -> bool:
        """Whether real arguments meet the conditions under which the function has a real value."""
        if not (conditions := domain_of(name)):
            return True
        scope = Evaluator(self, _NOWHERE).bind(bindings_for(args))
        return all(
            self.sign(scope.value(test.left) - scope.value(test.right)) in ALLOWED_SIGNS[test.operator]
            for test in conditions
        )

    def sign(self, scalar: Value) -> int:
        """1, 0 or -1. Raises `Uncertain` for a ball around 0, and `Undefined` for a number that is not real."""
        if type(scalar) in _MATRICES:
            raise Unsupported("a condition compares matrices")
        if isinstance(scalar, acb):
            if not scalar.imag.is_zero():
                raise (Uncertain if scalar.imag.contains(0) else Undefined)("complex numbers have no order")
            scalar = scalar.real
        if scalar > 0:
            return 1
        if scalar < 0:
            return -1
        if scalar == 0:
            return 0
        raise Uncertain("a number may or may not be zero")

    def select(
        self, operator: Operator, difference: Value, then: Callable[[], Value], otherwise: Callable[[], Value]
    ) -> Value:
        """Complex numbers have no order, so their equality is decided by the modulus of their difference."""
        if operator in ("=", "!=") and isinstance(difference, acb):
            difference = self.call("abs", [difference])
        return super().select(operator, difference, then, otherwise)

    def is_complex(self, scalar: Value) -> bool:
        return isinstance(narrowed(scalar), acb)

    def avoid_zero(self, scalar: Value) -> None:
        if self.sign(scalar) == 0:
            raise Undefined("there is no derivative at a kink")


NUMBERS = Numbers()
PRINCIPAL = Numbers(principal=True)


def narrowed(scalar: Value) -> Value:
    """The scalar in the simplest type that holds it exactly."""
    if type(scalar) is acb and scalar.imag.is_zero():
        scalar = scalar.real
    if type(scalar) is arb and scalar.is_exact() and scalar.is_finite():
        mantissa, exponent = scalar.man_exp()
        if abs(exponent) <= MOST_EXACT_BITS:
            return fmpq(mantissa) * fmpq(2) ** int(exponent)
    return scalar


def is_exact(value: Value) -> bool:
    """Whether it is a rational, or a matrix of them. A Gaussian rational does not count."""
    return _LEVEL[type(value)] == _RATIONAL


def _complex_part(name: str, value: Value) -> Value:
    if _LEVEL[type(value)] < _COMPLEX:
        return NUMBERS.filled(0, *NUMBERS.size(value)) if name == "im" else value
    if name == "conjugate":
        return value.conjugate()
    real, imaginary = exact_parts(value) or (value.real, value.imag)
    return narrowed(real if name == "re" else imaginary)


def _bounded(value: Any, growth: int = 1) -> Value:
    """The value, as balls if its fractions have grown too long to compute with.

    `growth` is how many times as long a matrix's entries are about to become.
    """
    if type(value) is fmpq:
        return arb(value) if value.height_bits() > MOST_EXACT_BITS else value
    if type(value) is fmpq_mat:
        entries = value.entries()
        most = min(MOST_EXACT_BITS, MOST_EXACT_MATRIX_BITS // (len(entries) * growth))
        return arb_mat(value) if max(map(fmpq.height_bits, entries)) > most else value
    return value


def _finite(ball: Any) -> Value:
    if not ball.is_finite():
        raise Uncertain("a function has a pole there, or its value is out of reach")
    return ball


def _finite_matrix(balls: Any) -> Value:
    for entry in balls.entries():
        _finite(entry)
    return balls


def _reciprocal(value: Value) -> Value:
    """Of a scalar or a matrix. Raises `Undefined` if there surely is none, and `Uncertain` if balls cannot tell."""
    if type(value) in _MATRICES:
        value = _bounded(value, growth=value.nrows())
        try:
            return value.inv()
        except ZeroDivisionError:
            raise (Uncertain if exact_parts(value) is None else Undefined)("a matrix is singular") from None
    if value == 0:
        raise Undefined("a division by zero")
    return 1 / value if is_exact(value) else _finite(1 / value)


def nearby_fraction(scalar: Value) -> Fraction:
    """A real scalar itself if it is rational, and otherwise its first 24 digits or so."""
    if (exact := NUMBERS.rational(scalar)) is not None:
        return exact
    if isinstance(scalar, acb) or not scalar.is_finite():
        raise Undefined("a bound is not a real number")
    mantissa, exponent = map(int, scalar.mid().man_exp())
    if abs(exponent) > MOST_EXACT_BITS:
        raise Undefined("a bound is too large or too small")
    dropped = max(0, mantissa.bit_length() - _NEARBY_BITS)
    return (mantissa >> dropped) * Fraction(2) ** (exponent + dropped)
