"""One term of a sum, taken apart into a number, powers of scalars, and a chain of matrices."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import TypeAlias

from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.simplify.length import is_written_negative, length
from eqcheck.symbolic.tree.build import add, mul, neg, power, whole_number, zeros
from eqcheck.symbolic.tree.nodes import (
    MINUS_ONE,
    ONE,
    SCALAR,
    Add,
    Call,
    Constant,
    Entry,
    Expr,
    Fold,
    Kind,
    Mul,
    Number,
    Pow,
    Shape,
    Symbol,
    call,
)
from eqcheck.symbolic.tree.shapes import is_scalar

E = call("exp", 1)
"""The base of every exponential, so that they multiply as other powers do."""
HIGHEST_SPELLED_POWER = 4
"""Up to this, a whole power is taken as a product of equal factors."""
_ALLOWANCE_FOR_ONE_POWER = 1
"""So that √(q (q + r)) is preferred to √q √(q + r)."""

Word: TypeAlias = tuple[Expr, ...]
"""Matrices to be multiplied in order. Each is a letter."""
Powers: TypeAlias = tuple[tuple[Expr, Expr], ...]


@dataclass(frozen=True)
class Summand:
    number: Fraction = Fraction(1)
    powers: Powers = ()
    """Bases and exponents, in the order of `rank`. A base may be a sum in brackets, or a product such as x'Ax."""
    chain: Word = ()

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash((self.number.numerator, self.number.denominator, self.powers, self.chain))

    @property
    def coefficient(self) -> Summand:
        return Summand(self.number, self.powers)

    def scaled(self, factor: Fraction | int) -> Summand:
        return Summand(self.number * factor, self.powers, self.chain)

    def without(self, base: Expr) -> Summand:
        return replace(self, powers=tuple(pair for pair in self.powers if pair[0] != base))

    @cached_property
    def tree(self) -> Expr:
        return _tree(self)


@lru_cache(maxsize=4096)
def _tree(term: Summand) -> Expr:
    """Equal terms share one tree, and with it the tree's hash, shape and length."""
    number, powers = _absorbed(term.number, term.powers)
    return mul(number, *_under_common_exponents(powers), *_with_powers(term.chain))


Terms: TypeAlias = tuple[Summand, ...]


def scalar(base: Expr, exponent: Expr = ONE) -> Summand:
    return Summand(powers=((base, exponent),))


def atom(expr: Expr) -> Summand:
    """A term with this as its only factor."""
    return scalar(expr) if is_scalar(expr) else Summand(chain=(expr,))


def collected(terms: Iterable[Summand]) -> Terms:
    """With like terms added, in the order of their first appearance."""
    totals: dict[tuple[Powers, Word], Summand] = {}
    for term in terms:
        key = term.powers, term.chain
        like = totals.get(key)
        totals[key] = term if like is None else Summand(like.number + term.number, *key)
    return tuple(term for term in totals.values() if term.number)


def content(terms: Sequence[Summand]) -> Fraction:
    """The number that all terms share. It is negative if they all are."""
    numbers = [term.number for term in terms]
    size = Fraction(
        math.gcd(*(number.numerator for number in numbers)), math.lcm(*(number.denominator for number in numbers))
    )
    return -size if all(number < 0 for number in numbers) else size


def tree_of(terms: Sequence[Summand], of_shape: Shape = SCALAR) -> Expr:
    """The sum of the terms. `of_shape` is needed only if there may be none."""
    if len(terms) == 1:
        return terms[0].tree
    return add(*(term.tree for term in terms)) if terms else zeros(of_shape)


def text(expr: Expr) -> str:
    """A key that orders trees, and is the same in every run."""
    cached: str | None = expr.__dict__.get("_text")
    if cached is None:
        cached = expr.__dict__["_text"] = latex(expr)
    return cached


def rank(base: Expr) -> tuple[int, str, str]:
    """The key that orders a term's factors. A size leads the names, and a sum sign, which reaches far, goes last."""
    order = (Number, Constant, Symbol, Entry, Add, Call, Mul)
    place = order.index(type(base)) if type(base) in order else len(order)
    if isinstance(base, Fold):
        place = len(order) + 1
    is_count = isinstance(base, Symbol) and base.kind is Kind.DIMENSION and not base.indices
    return place, "" if is_count else text(base), text(base)


def is_form(base: Expr) -> bool:
    """Whether it is a scalar product of matrices, as x'Ax is."""
    return isinstance(base, Mul) and not any(map(is_scalar, base.factors))


def form(word: Word) -> Expr:
    return Mul(tuple(_with_powers(word)))


def letters(factors: Iterable[Expr]) -> Word:
    """The factors with whole powers spelled out, as A A for A^2."""
    word: list[Expr] = []
    for factor in factors:
        times = whole_number(factor.exponent) if isinstance(factor, Pow) else None
        if isinstance(factor, Pow) and times and abs(times) <= HIGHEST_SPELLED_POWER:
            word += [factor.base if times > 0 else Pow(factor.base, MINUS_ONE)] * abs(times)
        else:
            word.append(factor)
    return tuple(word)


def factors_of(product: Expr) -> tuple[Expr, ...]:
    return product.factors if isinstance(product, Mul) else (product,)


def word_of(product: Expr) -> Word:
    return letters(factors_of(product))


def base_and_exponent(factor: Expr) -> tuple[Expr, Expr]:
    return (factor.base, factor.exponent) if isinstance(factor, Pow) else (factor, ONE)


def _with_powers(word: Word) -> list[Expr]:
    """The reverse of `letters`: A^2 for A A."""
    factors = []
    for letter, run in itertools.groupby(word):
        base, exponent = base_and_exponent(letter)
        count = len(list(run))
        factors.append(letter if count == 1 else power(base, mul(count, exponent)))
    return factors


def _absorbed(number: Fraction, powers: Powers) -> tuple[Fraction, Powers]:
    """1 / √2 in place of √2 / 2."""
    kept = []
    for base, exponent in powers:
        if isinstance(base, Number) and isinstance(exponent, Number) and number.denominator % base.value == 0:
            number, exponent = number * base.value, Number(exponent.value - 1)
        kept.append((base, exponent))
    return number, tuple(kept)


def _under_common_exponents(powers: Powers) -> list[Expr]:
    """The powers as factors, with those of one exponent joined where that is shorter: (2 π v)^{-1/2}."""
    groups: dict[Expr, list[tuple[Expr, Expr]]] = {}
    for base, exponent in powers:
        # Opposite exponents share a group, since a^p b^-p is (a / b)^p.
        size = neg(exponent) if is_written_negative(exponent) else exponent
        stands_alone = base == E or whole_number(exponent) is not None
        groups.setdefault(Pow(base, exponent) if stands_alone else size, []).append((base, exponent))
    factors: list[Expr] = []
    for group in groups.values():
        apart = [call("exp", exponent) if base == E else power(base, exponent) for base, exponent in group]
        if len(group) > 1:
            common = group[0][1]
            together = Pow(
                mul(*(base if exponent_of_base == common else power(base, -1) for base, exponent_of_base in group)),
                common,
            )
            allowance = (
                _ALLOWANCE_FOR_ONE_POWER if all(exponent_of_base == common for _, exponent_of_base in group) else 0
            )
            apart = [together] if length(together) <= length(mul(*apart)) + allowance else apart
        factors += apart
    return factors
