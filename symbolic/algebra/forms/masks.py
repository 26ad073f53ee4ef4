"""Sets of signs as bit masks, and their arithmetic. "Don't know" is all three signs.

`a & b` joins two things that are known of one value. It is empty if they contradict each other, as they may where the
value does not exist, so callers write `a & b or ANY`.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache, reduce

from eqcheck.symbolic.algebra.forms.scalar import Rational

NEGATIVE, ZERO, POSITIVE = 1, 2, 4
NONPOSITIVE, NONZERO, NONNEGATIVE, ANY = 3, 5, 6, 7
OF_OPERATOR = {"=": ZERO, "!=": NONZERO, "<": NEGATIVE, "<=": NONPOSITIVE, ">": POSITIVE, ">=": NONNEGATIVE}
OF_WORD: dict[str | None, int] = {"positive": POSITIVE, "nonnegative": NONNEGATIVE, None: ANY}
"""As the tables of kinds and of functions name a sign."""


def within(sign: int, allowed: int) -> bool:
    """Whether each sign in the first mask is one of those allowed."""
    return not sign & ~allowed


def of_number(value: Rational) -> int:
    return POSITIVE if value > 0 else NEGATIVE if value else ZERO


def negated(sign: int) -> int:
    return sign & ZERO | (POSITIVE if sign & NEGATIVE else 0) | (NEGATIVE if sign & POSITIVE else 0)


@cache
def times(first: int, second: int) -> int:
    """The signs that a product can have."""
    signs = (first | second) & ZERO
    if first & POSITIVE:
        signs |= second
    if first & NEGATIVE:
        signs |= negated(second)
    return signs


@cache
def plus(first: int, second: int) -> int:
    """The signs that a sum can have. Unless its terms can have opposite signs, it is zero only if both are."""
    if ZERO in (first, second):
        return second if first == ZERO else first
    strict = (first | second) & NONZERO
    return ANY if strict == NONZERO else strict | (first & second & ZERO)


def of_product(factors: Iterable[int]) -> int:
    return reduce(times, factors, POSITIVE)


def of_sum(terms: Iterable[int]) -> int:
    return reduce(plus, terms, ZERO)
