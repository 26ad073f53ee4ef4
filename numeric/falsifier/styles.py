"""Random exact numbers, in styles that differ in sign and magnitude."""

from __future__ import annotations

import enum
from fractions import Fraction
from random import Random


class Style(enum.Enum):
    PLAIN = "whole numbers up to 3, to check on paper"
    WHOLE = "whole numbers up to 12, which keep large matrices cheap"
    SIGNED = "fractions of either sign"
    POSITIVE = "positive fractions"
    NEGATIVE = "negative fractions"
    UNIT = "between 0 and 1"
    TINY = "down to a millionth"
    LARGE = "up to ten thousand"
    MIXED = "another style for each name"
    EDGE = "zeros, ties and singular matrices"
    LEVEL = "everything 1"


MIXABLE = (Style.SIGNED, Style.POSITIVE, Style.NEGATIVE, Style.UNIT, Style.TINY, Style.LARGE, Style.PLAIN)
_PRIMES = (7, 11, 13, 17)


def _below(rng: Random, count: int) -> int:
    # Several times as fast as `randrange`, and the same in every version of Python.
    return int(rng.random() * count)


def magnitude(rng: Random, style: Style) -> Fraction:
    """A positive number. A fraction has a prime denominator, so that it is seldom special by chance."""
    if style in (Style.PLAIN, Style.WHOLE):
        return Fraction(1 + _below(rng, 3 if style is Style.PLAIN else 12))
    if style in (Style.EDGE, Style.LEVEL):
        return Fraction(1 if style is Style.LEVEL else 1 + _below(rng, 3) // 2)
    denominator = _PRIMES[_below(rng, len(_PRIMES))]
    if style is Style.UNIT:
        return Fraction(1 + _below(rng, denominator - 1), denominator)
    numerator = 1 + _below(rng, 4 * denominator)
    if style is Style.TINY:
        return Fraction(numerator, denominator * 10 ** (1, 2, 3, 5)[_below(rng, 4)])
    if style is Style.LARGE:
        return Fraction(numerator * (3, 10, 30, 2500)[_below(rng, 4)] + 1, denominator)
    return Fraction(numerator, denominator)


def real(rng: Random, style: Style) -> Fraction:
    """A number whose sign suits the style. Only the edge style gives 0."""
    if style is Style.EDGE and rng.random() < 0.4:
        return Fraction(0)
    size = magnitude(rng, style)
    if style in (Style.POSITIVE, Style.UNIT, Style.LEVEL):
        return size
    return -size if style is Style.NEGATIVE or rng.random() < 0.45 else size


def proportion(rng: Random, style: Style) -> Fraction:
    """Strictly between 0 and 1; the tiny and the large styles keep close to the ends."""
    size = magnitude(rng, Style.SIGNED if style in (Style.UNIT, Style.NEGATIVE) else style)
    if style is Style.PLAIN:
        return size / 4
    return size / (1 + size) if rng.random() < 0.5 else 1 / (1 + size)


def natural(rng: Random, style: Style, most: int) -> int:
    """A whole number from 0 up to the style's reach, and at most `most`."""
    if style is Style.LEVEL:
        return min(1, most)
    reach = {Style.PLAIN: 3, Style.EDGE: 1, Style.TINY: 2, Style.UNIT: 4, Style.LARGE: most}.get(style, 9)
    return _below(rng, min(reach, most) + 1)
