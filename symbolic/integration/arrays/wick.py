"""Moments of a Gaussian vector or matrix with mean 0, by pairing its occurrences in all ways (Isserlis's theorem)."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.integration.arrays.words import Word, Words, WordTerm
from eqcheck.symbolic.tree.build import add, mul, trace
from eqcheck.symbolic.tree.nodes import Expr

HIGHEST_DEGREE = 8


def gaussian_mean(parts: Sequence[WordTerm], words: Words, rows: Expr, columns: Expr) -> Expr:
    """The mean of a scalar polynomial, where the covariance of the entries ij and kl is rows_ik columns_jl."""
    if any(words.degree(part) > HIGHEST_DEGREE for part in parts):
        raise Unsupported(f"moments are taken up to degree {HIGHEST_DEGREE}")
    even = [part for part in parts if words.degree(part) % 2 == 0]
    return words.finished(add(*(part.summed(add(*_pairings(part.cycles, words, rows, columns))) for part in even)))


def _pairings(cycles: tuple[Word, ...], words: Words, rows: Expr, columns: Expr) -> Iterator[Expr]:
    """The mean of a product of traces, as one term for each way to pair the occurrences of X.

    The first X is paired with each other one in turn, and the pairs that remain by recursion. With R for `rows` and C
    for `columns`, a pair contracts as follows:

      E tr(X A X B)      = tr(R A' C B)
      E tr(X A X' B)     = tr(A C) tr(B R)
      E tr(X A) tr(X B)  = tr(R B' C A)
    """
    words.setting.deadline.check()
    first = next((number for number, cycle in enumerate(cycles) if words.places(cycle)), None)
    if first is None:
        yield mul(*(trace(mul(*cycle)) for cycle in cycles))
        return
    others = cycles[:first] + cycles[first + 1 :]
    rest = words.after(cycles[first], words.places(cycles[first])[0])
    for place in words.places(rest):
        between, beyond = rest[:place], rest[place + 1 :]
        if rest[place] == words.x:
            joined: tuple[Word, ...] = ((rows, *words.transposed(between), columns, *beyond),)
        else:
            joined = ((*between, columns), (*beyond, rows))
        yield from _pairings((*joined, *others), words, rows, columns)
    for number, cycle in enumerate(others):
        for place in words.places(cycle):
            merged = (rows, *words.transposed(words.after(cycle, place)), columns, *rest)
            yield from _pairings((merged, *others[:number], *others[number + 1 :]), words, rows, columns)
