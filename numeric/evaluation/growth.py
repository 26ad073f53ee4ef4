"""Series times an exponential that has no series, such as exp(1 / t), for limits like that of e^(x + 1) / e^x."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from flint import fmpq

from eqcheck.numeric.evaluation.series import Laurent, Series
from eqcheck.numeric.evaluation.system import Unbounded, Value
from eqcheck.symbolic.errors import Unsupported


@dataclass(frozen=True, slots=True, eq=False)
class Exponential:
    """exp(rate) times `factor`. The rate has negative powers of t only, and the factor is a scalar of `Series`."""

    rate: Laurent
    factor: Value


class ExponentialSeries(Series):
    """`Series`, whose scalars may also be `Exponential`.

    Of two terms with different rates, the smaller is below every power of t times the larger, so a sum keeps only the
    larger.
    """

    def _split(self, scalar: Value) -> tuple[Value, Value]:
        """Its rate and its factor. An ordinary series has the rate 0."""
        return (scalar.rate, scalar.factor) if type(scalar) is Exponential else (fmpq(0), scalar)

    def _is_infinite(self, scalar: Value) -> bool:
        """Whether it is a series with a pole at t = 0."""
        return type(scalar) is Laurent and scalar.regular().lowest < 0

    def _joined(self, rate: Value, factor: Value) -> Value:
        """exp(rate) times the factor. A rate without a pole has cancelled to 0, which leaves an ordinary series."""
        vanishes = type(factor) is fmpq and factor == 0
        return Exponential(rate.regular(), factor) if self._is_infinite(rate) and not vanishes else factor

    def expansion(self, scalar: Value, order: int) -> Laurent:
        """A decaying exponential is 0 to every order that is kept. A growing one raises `Unbounded`."""
        if type(scalar) is not Exponential:
            return super().expansion(scalar, order)
        if self.sign(scalar.rate) < 0:
            return Laurent(self.terms, [])
        self.avoid_zero(scalar.factor)
        raise Unbounded

    def rational(self, scalar: Value) -> Value:
        return None if type(scalar) is Exponential else super().rational(scalar)

    def is_complex(self, scalar: Value) -> bool:
        return any(map(super().is_complex, self._split(scalar)))

    def sign(self, scalar: Value) -> int:
        return super().sign(self._split(scalar)[1])

    def scalar_sum(self, left: Value, right: Value) -> Value:
        """With equal rates the factors add. Otherwise the larger term stays, known to finitely many orders."""
        if Exponential not in (type(left), type(right)):
            return super().scalar_sum(left, right)
        (rate, factor), (other_rate, other_factor) = self._split(left), self._split(right)
        if not self._is_infinite(gap := self.subtract(rate, other_rate)):
            return self._joined(rate, self.add(factor, other_factor))
        larger, smaller = (left, right) if self.sign(gap) > 0 else (right, left)
        rate, factor = self._split(larger)
        if type(factor) is fmpq and factor == 0:
            return smaller
        return self._joined(rate, self.expansion(factor, self.terms))

    def scalar_product(self, left: Value, right: Value) -> Value:
        if Exponential not in (type(left), type(right)):
            return super().scalar_product(left, right)
        (rate, factor), (other_rate, other_factor) = self._split(left), self._split(right)
        return self._joined(self.add(rate, other_rate), self.multiply(factor, other_factor))

    def scalar_power(self, base: Value, exponent: Value) -> Value:
        if Exponential not in (type(base), type(exponent)):
            return super().scalar_power(base, exponent)
        if type(exponent) in (Laurent, Exponential):
            return self.call("exp", [self.multiply(exponent, self.call("log", [base]))])
        return self._joined(self.multiply(exponent, base.rate), self.power(base.factor, exponent))

    def call(self, name: str, args: Sequence[Value]) -> Value:
        """`exp` of a series with a pole makes an `Exponential`, and `log` takes one apart.

        Any other function accepts only an exponential that decays.
        """
        first = args[0]
        if name == "exp" and self._is_infinite(first):
            if self.is_complex(first):
                raise Unsupported("the series of a complex exponential at infinity")
            poles = [first.at(k) for k in range(first.lowest, 0)]
            regular_part = Laurent(0, [first.at(k) for k in range(max(1, first.order))])
            return self._joined(
                Laurent(first.lowest, poles + [fmpq(0)] * self.terms), super().call(name, [regular_part])
            )
        if type(first) is Exponential and name == "log":
            return self.add(first.rate, self.call(name, [first.factor]))
        if any(type(arg) is Exponential and self.sign(arg.rate) > 0 for arg in args):
            raise Unsupported(f"the series of {name} at infinity")
        return super().call(name, [self.expansion(x, self.terms) if type(x) is Exponential else x for x in args])
