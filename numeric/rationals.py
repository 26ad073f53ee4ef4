"""Between Python's fractions and python-flint's, which do not convert each other."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

from flint import fmpq


def to_fmpq(value: Fraction | int) -> Any:
    return fmpq(value.numerator, value.denominator)


def to_fraction(value: Any) -> Fraction:
    """Of an `fmpq`, an `fmpz` or an `int`."""
    return Fraction(int(value.numerator), int(value.denominator))
