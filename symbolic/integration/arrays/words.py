"""An expression multiplied out in one vector or matrix X. What is free of X stays whole, as one letter."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from eqcheck.symbolic.calculus.entries import BASIS, basis_vector
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.integration.setting import Setting
from eqcheck.symbolic.integration.terms import HIGHEST_EXPANDED_POWER, MOST_TERMS
from eqcheck.symbolic.problem import Variable
from eqcheck.symbolic.tree.build import add, identity, mul, power, trace, transpose, whole_number, zeros
from eqcheck.symbolic.tree.nodes import (
    MINUS_ONE,
    ONE,
    SYMMETRIC,
    Add,
    Call,
    Entry,
    Expr,
    Fold,
    Kind,
    Mul,
    Pow,
    Shape,
    Symbol,
    Transpose,
)
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import depends_on, free_names, fresh, substitute

Word: TypeAlias = tuple[Expr, ...]
"""Matrices to be multiplied in order: X, its transpose, its inverse, and constants."""


@dataclass(frozen=True)
class WordTerm:
    """The sum over `indices` of a constant, times the traces of `cycles`, times `word`."""

    coefficient: Expr = ONE
    cycles: tuple[Word, ...] = ()
    word: Word = ()
    indices: tuple[Variable, ...] = ()

    def summed(self, value: Expr) -> Expr:
        """The sum of the coefficient times a value."""
        total = mul(self.coefficient, value)
        for index in reversed(self.indices):
            assert index.within is not None
            total = Fold("sum", total, index.symbol, index.within)
        return total


def chain(word: Sequence[Expr], size: Expr) -> Expr:
    """The product, which for no letters is the identity of that size."""
    return mul(*word) if word else identity(size)


def matrix_sum(parts: Iterable[Expr], of_shape: Shape) -> Expr:
    return add(zeros(of_shape), *parts)


class Words:
    """Multiplies out in X. Its methods raise Unsupported for what is no polynomial in X.

    If X is positive definite, its inverse is a letter too, and counts towards the degree as X does.
    """

    def __init__(self, x: Symbol, setting: Setting) -> None:
        self.x, self.setting = x, setting
        self.inverse = Pow(x, MINUS_ONE)
        self.taken = set(setting.names) | {x.name}

    def places(self, word: Word) -> list[int]:
        """Where X stands in a word."""
        return [place for place, letter in enumerate(word) if depends_on(letter, self.x)]

    def degree(self, summand: WordTerm) -> int:
        return sum(len(self.places(word)) for word in (*summand.cycles, summand.word))

    def transposed(self, word: Word) -> Word:
        symmetric = (self.x, self.inverse) if self.x.kind in SYMMETRIC else ()
        return tuple(letter if letter in symmetric else transpose(letter) for letter in reversed(word))

    def polynomial(self, expr: Expr) -> list[WordTerm] | None:
        """`expand`, or None for what is no polynomial."""
        try:
            return self.expand(expr)
        except Unsupported:
            return None

    def expand(self, expr: Expr) -> list[WordTerm]:
        """The summands of the expression. Those of a scalar have only cycles: x'Ax is the trace of the cycle x' A x.

        Each sum over an index gets a fresh index, so that a product of sums is a multiple sum.
        """
        self.setting.deadline.check()
        if not depends_on(expr, self.x):
            return [WordTerm(expr) if is_scalar(expr) else WordTerm(word=(expr,))]
        match expr:
            case Symbol() if expr == self.x:
                return [WordTerm(word=(expr,))]
            case Transpose(arg):
                return [replace(part, word=self.transposed(part.word)) for part in self.expand(arg)]
            case Add(terms):
                fixed = [term for term in terms if not depends_on(term, self.x)]
                varying = [term for term in terms if depends_on(term, self.x)]
                return [part for term in (*varying, *([add(*fixed)] if fixed else [])) for part in self.expand(term)]
            case Mul(factors):
                parts = self._product(factors)
                return self._closed(parts) if is_scalar(expr) else parts
            case Entry(arg, row, column) if not depends_on(Add((row, column)), self.x):
                rows, columns = shape(arg)
                return self.expand(mul(transpose(basis_vector(rows, row)), arg, basis_vector(columns, column)))
            case Call("trace", (arg,)):
                return self._closed(self.expand(arg))
            case Pow(base, exponent) if (times := whole_number(exponent)) and abs(times) <= HIGHEST_EXPANDED_POWER:
                return self._product([base if times > 0 else self._inverted(base)] * abs(times), times < 0)
            case Fold("sum", body, index, within) if not depends_on(within, self.x):
                self.taken |= free_names(expr)
                renamed = fresh(index, self.taken)
                self.taken.add(renamed.name)
                parts = self.expand(substitute(body, {index.name: renamed}))
                return [replace(part, indices=(Variable(renamed, within), *part.indices)) for part in parts]
        raise Unsupported("it is no polynomial")

    def _inverted(self, expr: Expr) -> Expr:
        """The inverse of a product of square matrices, as the product of their inverses."""
        parts = self.expand(expr)
        if len(parts) != 1 or parts[0].cycles or parts[0].indices or any(len(set(shape(m))) > 1 for m in parts[0].word):
            raise Unsupported("it is no polynomial")
        letters = (self.x if letter == self.inverse else power(letter, -1) for letter in reversed(parts[0].word))
        return Mul((power(parts[0].coefficient, -1), *letters))

    def _product(self, factors: Sequence[Expr], inverted: bool = False) -> list[WordTerm]:
        """Multiply out. With `inverted`, the factors come from `_inverted`, and are taken letter by letter."""
        if inverted:
            factors = [letter for factor in factors if isinstance(factor, Mul) for letter in factor.factors]
        summands = [WordTerm()]
        for factor in factors:
            # Only the rules for positive definite matrices tell the inverse from X itself.
            if factor == self.inverse and self.x.kind is not Kind.SPD:
                raise Unsupported("it is no polynomial")
            parts = [WordTerm(word=(factor,))] if factor == self.inverse else self.expand(factor)
            if len(summands) * len(parts) > MOST_TERMS:
                raise Unsupported(f"it has more than {MOST_TERMS} terms when multiplied out")
            summands = [
                WordTerm(mul(a.coefficient, b.coefficient), a.cycles + b.cycles, a.word + b.word, a.indices + b.indices)
                for a, b in itertools.product(summands, parts)
            ]
        return summands

    def _closed(self, parts: Sequence[WordTerm]) -> list[WordTerm]:
        """The traces of the summands."""
        traces = []
        for part in parts:
            if self.places(part.word):
                traces.append(replace(part, cycles=(*part.cycles, part.word), word=()))
            else:
                traces.append(replace(part, coefficient=mul(part.coefficient, trace(mul(*part.word))), word=()))
        return traces

    def after(self, cycle: Word, place: int) -> Word:
        """The word W for which the cycle's trace is tr(X W), where X is the letter at `place`.

        That is the rest of the cycle, read on from the letter. If the letter is X', the rest is transposed.
        """
        rest = cycle[place + 1 :] + cycle[:place]
        return self.transposed(rest) if isinstance(cycle[place], Transpose) else rest

    def finished(self, value: Expr) -> Expr:
        """The value with entries again, in place of the columns of the identity that picked them."""
        plain = self.setting.simplify(value) if BASIS in free_names(value) else value
        if BASIS in free_names(plain):
            raise Unsupported("the result can only be written entry by entry")
        return plain

    def gradient(self, parts: Iterable[WordTerm]) -> Expr:
        """The B for which summands of degree 1 add up to tr(X B), or to tr(X^-1 B)."""
        rows, columns = self.x.shape
        rests = ((part, self.after(part.cycles[0], self.places(part.cycles[0])[0])) for part in parts)
        return matrix_sum((part.summed(chain(rest, rows)) for part, rest in rests), (columns, rows))
