"""Multiplying out. It uses the ring axioms, the rules of transposition and declared symmetry, and nothing else."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from fractions import Fraction
from typing import TypeAlias

from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.prover.certificate.coefficients import Coefficient, Coefficients, small_number
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.nodes import (
    HALF,
    MINUS_ONE,
    SYMMETRIC,
    Add,
    Expr,
    Identity,
    Mul,
    Number,
    Pow,
    Symbol,
    Transpose,
)
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import subtrees

Word: TypeAlias = tuple[int, ...]
Polynomial: TypeAlias = dict[Word, Coefficient]

_LARGEST_PRODUCT = 100_000


def combined(terms: Iterable[tuple[Word, Coefficient]]) -> Polynomial:
    """The sum of the terms, with like words collected and zeros dropped."""
    sums: Polynomial = {}
    for word, value in terms:
        sums[word] = sums[word] + value if word in sums else value
    return {word: value for word, value in sums.items() if value}


def scalar_roots(*trees: Expr) -> frozenset[Expr]:
    """The scalars whose square roots the trees take."""
    powers = (node for node in subtrees(*trees) if isinstance(node, Pow) and not isinstance(node.base, Number))
    return frozenset(p.base for p in powers if is_scalar(p) and (n := small_number(p.exponent)) and n.denominator == 2)


class WordExpansion:
    """Numbers the letters as it meets them. An inverse is one more letter, and so is whatever is not arithmetic."""

    def __init__(self, roots: frozenset[Expr], deadline: Deadline) -> None:
        self.coefficients = Coefficients(roots)
        self.letters: list[Expr] = []
        self._numbers: dict[Hashable, int] = {}
        self._done: dict[tuple[Expr, bool], Polynomial] = {}
        self._deadline = deadline

    def difference(self, left: Expr, right: Expr) -> Polynomial:
        return combined([*self.of(left).items(), *((word, -value) for word, value in self.of(right).items())])

    def of(self, tree: Expr, transposed: bool = False) -> Polynomial:
        """The tree, or its transpose, multiplied out into words."""
        if (tree, transposed) not in self._done:
            self._deadline.check()
            self._done[tree, transposed] = self._expanded(tree, transposed)
        return self._done[tree, transposed]

    def product(self, factors: Iterable[Polynomial]) -> Polynomial:
        result: Polynomial = {(): Fraction(1)}
        for factor in factors:
            if len(result) * len(factor) > _LARGEST_PRODUCT:
                raise Unsupported("the expansion has too many terms")
            result = combined((u + v, a * b) for u, a in result.items() for v, b in factor.items())
        return result

    def _expanded(self, tree: Expr, transposed: bool) -> Polynomial:
        """One node multiplied out, or with `transposed` its transpose.

        A small whole power is a product, and A^(k/2) is a power of A^(1/2). What cannot be taken apart is a letter.
        """
        if is_scalar(tree):
            return combined([((), self.coefficients.read(tree))])
        if build.is_zero(tree):
            return {}
        match tree:
            case Identity():
                return self.product(())
            case Add(terms):
                return combined(item for term in terms for item in self.of(term, transposed).items())
            case Mul(factors):
                return self.product(self.of(factor, transposed) for factor in factors[:: -1 if transposed else 1])
            case Transpose(arg):
                return self.of(arg, not transposed)
            case Pow(base, exponent) if (power := small_number(exponent)) is not None and power.denominator <= 2:
                if power.denominator == 2 and exponent != HALF:
                    return self.of(Pow(Pow(base, HALF), Number(2 * power)), transposed)
                if power.denominator == 1:
                    factor = self.of(base, transposed) if power >= 0 else self._inverse(base, transposed)
                    return self.product([factor] * abs(power.numerator))
        symmetric = isinstance(tree, Symbol) and tree.kind in SYMMETRIC
        letter = Transpose(tree) if transposed and not symmetric else tree
        return self._letter(letter, letter)

    def _inverse(self, base: Expr, transposed: bool) -> Polynomial:
        """The letter for an inverse. Matrices that multiply out alike share it."""
        key = (frozenset(self.of(base, transposed).items()), shape(base))
        return self._letter(key, Pow(Transpose(base) if transposed else base, MINUS_ONE))

    def _letter(self, key: Hashable, tree: Expr) -> Polynomial:
        if key not in self._numbers:
            self._numbers[key] = len(self.letters)
            self.letters.append(tree)
        return {(self._numbers[key],): Fraction(1)}
