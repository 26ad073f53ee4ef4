"""Matrices in canonical form: sums of scalar multiples of words, which are products of letters."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, TypeAlias

from eqcheck.symbolic.algebra.forms.scalar import NOTHING, UNIT, Exponent, Scalar, total
from eqcheck.symbolic.tree.nodes import ONE, Expr

LetterKind: TypeAlias = Literal[
    "symbol",
    "inverse",
    "power",
    "basis",
    "ones",
    "part",
    "selection",
    "kron",
    "vec",
    "diag",
    "sum",
    "mean",
    "function",
    "spectrum",
    "opaque",
]
Word: TypeAlias = "tuple[Letter, ...]"


@dataclass(eq=False, slots=True)
class Letter:
    """A matrix that is not 1 x 1 and cannot be taken apart. A ring makes one for each tree.

    `inner` is the matrix under an inverse, `vec` or `diag`, a power's matrix and exponent, a basis vector's position,
    a part's sizes and number, the factors of a Kronecker product, a function's name and matrix, or the matrix that
    has a spectrum. A `flipped` letter is the transpose of that.
    """

    serial: int
    kind: LetterKind
    tree: Expr
    names: frozenset[str]
    rows: Expr
    columns: Expr
    inner: Any = None
    flipped: bool = False
    diagonal: bool = False
    transposed: Letter = field(init=False, repr=False)
    inverse: Letter | None = field(default=None, repr=False)

    @property
    def square(self) -> bool:
        return self.rows == self.columns

    @property
    def rank(self) -> int:
        """Its place among letters that commute. An inverse stands beside what it inverts."""
        return min(self.serial, (self.inverse or self).serial)

    @property
    def upright(self) -> Letter:
        """The letter without its transposition."""
        return self.transposed if self.flipped else self


def word_key(word: Word) -> tuple[int, ...]:
    """The order of words: by length, and then by the age of their letters."""
    return (len(word), *(letter.serial for letter in word))


def word_names(word: Word) -> frozenset[str]:
    return frozenset[str]().union(*(letter.names for letter in word))


def flip(word: Word) -> Word:
    """The transpose of a word."""
    return tuple(letter.transposed for letter in reversed(word))


def without_basis_ends(word: Word) -> Word:
    """The word without a basis vector at either end: A for e_i' A e_j."""
    start = 1 if word[0].kind == "basis" else 0
    return word[start:-1] if word[-1].kind == "basis" else word[start:]


@dataclass(frozen=True, eq=False)
class Matrix:
    """A sum of words, each with a scalar coefficient.

    The empty word is the identity, so a scalar is a multiple of it.
    """

    rows: Expr
    columns: Expr
    terms: Mapping[Word, Scalar]

    @cached_property
    def key(self) -> tuple[Any, ...]:
        return tuple(sorted((word_key(word), value.key) for word, value in self.terms.items()))

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset[str]().union(*(word_names(word) | value.names for word, value in self.terms.items()))

    @property
    def is_scalar(self) -> bool:
        return self.rows == ONE == self.columns

    @property
    def scalar(self) -> Scalar:
        """The multiple of the identity in it."""
        return self.terms.get((), NOTHING)

    @property
    def transposed(self) -> Matrix:
        return Matrix(self.columns, self.rows, {sort_diagonals(flip(w)): value for w, value in self.terms.items()})

    def letters(self) -> list[Letter]:
        return list({letter: None for word in self.terms for letter in word})

    def summands(self) -> Iterator[Matrix]:
        return (self.with_terms({word: value}) for word, value in self.terms.items())

    def with_terms(self, terms: Mapping[Word, Scalar]) -> Matrix:
        """A matrix of this shape with other terms. Zero terms are dropped."""
        return Matrix(self.rows, self.columns, {word: value for word, value in terms.items() if value})

    def plus(self, others: Iterable[Matrix]) -> Matrix:
        gathered = {word: [value] for word, value in self.terms.items()}
        for other in others:
            for word, value in other.terms.items():
                gathered.setdefault(word, []).append(value)
        return self.with_terms({w: parts[0] if len(parts) == 1 else total(parts) for w, parts in gathered.items()})

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Matrix):
            return False
        return self.terms == other.terms and (self.rows, self.columns) == (other.rows, other.columns)

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __add__(self, other: Matrix) -> Matrix:
        return self.plus((other,))

    def __sub__(self, other: Matrix) -> Matrix:
        return self + other * -1

    def __mul__(self, factor: Exponent) -> Matrix:
        """A scalar multiple. Products of matrices are in `products`."""
        return self if factor is UNIT else self.with_terms({w: value * factor for w, value in self.terms.items()})


def sort_diagonals(word: Word) -> Word:
    """The word with each run of diagonal letters sorted, since these commute."""
    if sum(letter.diagonal for letter in word) < 2:
        return word
    ordered: list[Letter] = []
    for letter in word:
        place = len(ordered)
        while place and letter.diagonal and ordered[place - 1].diagonal and ordered[place - 1].rank > letter.rank:
            place -= 1
        ordered.insert(place, letter)
    return tuple(ordered)


def of_word(word: Word, size: Expr = ONE) -> Matrix:
    """The word as a matrix. `size` is that of the identity, should the word be empty."""
    return Matrix(word[0].rows, word[-1].columns, {word: UNIT}) if word else Matrix(size, size, {(): UNIT})


def of_scalar(value: Scalar, size: Expr = ONE) -> Matrix:
    return Matrix(size, size, {(): value} if value else {})


def matrix_sum(rows: Expr, columns: Expr, parts: Iterable[Matrix]) -> Matrix:
    return Matrix(rows, columns, {}).plus(parts)
