"""The kernel in the exact form that the computations use.

A factor (a, b, W, v) on the variables d is |Sigma_d|^(-m/2) exp(-tr(Sigma_d^-1 (-mu_d, I) M (-mu_d, I)') / 2), with
m = v + 1 and M = ((b, b a'), (b a, W + b a a')). An observation x adds 1 to m and (1, x')'(1, x') to M, so factors on
the same variables multiply by adding.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy
from flint import fmpq, fmpq_mat
from numpy.typing import NDArray

Rational: TypeAlias = Any
Matrix: TypeAlias = Any
"""python-flint's `fmpq` and `fmpq_mat`."""
Floats: TypeAlias = NDArray[numpy.float64]
Variables: TypeAlias = tuple[int, ...]
"""Column numbers from 0, in increasing order."""
Columns: TypeAlias = tuple[Hashable, ...]


@dataclass(frozen=True)
class PatternMoments:
    """One factor: M is `moments`, and m is `weight`."""

    variables: Variables
    moments: Matrix
    weight: Rational

    @property
    def b(self) -> Rational:
        return self.moments[0, 0]

    @property
    def a(self) -> list[Rational]:
        return [entry / self.b if self.b else fmpq(0) for entry in self.moments.tolist()[0][1:]]

    @property
    def scatter(self) -> Matrix:
        """W."""
        a = fmpq_mat([self.a])
        return fmpq_mat([row[1:] for row in self.moments.tolist()[1:]]) - a.transpose() * a * self.b

    def on(self, variables: Sequence[int]) -> Matrix:
        """The moments of some of its variables, in the order given."""
        places = [0, *(self.variables.index(variable) + 1 for variable in variables)]
        return fmpq_mat([[self.moments[i, j] for j in places] for i in places])


@dataclass(frozen=True)
class PatternKernel:
    """A product of factors, at most one for each set of variables."""

    variables: Variables
    terms: Mapping[Variables, PatternMoments]
    columns: Columns | None = None
    """The labels of every column, once a data frame has given them."""

    def term(self, variables: Variables) -> PatternMoments:
        """An absent factor is 1."""
        size = len(variables) + 1
        return self.terms.get(variables) or PatternMoments(variables, fmpq_mat(size, size), fmpq(0))

    @property
    def complete(self) -> PatternMoments:
        return self.term(self.variables)

    def pooled(self, variables: Variables) -> PatternMoments:
        """The sum of the terms that have all these variables, cut down to them."""
        having = [term for term in self.terms.values() if set(variables) <= set(term.variables)]
        size = len(variables) + 1
        moments = sum((term.on(variables) for term in having), fmpq_mat(size, size))
        return PatternMoments(variables, moments, sum((term.weight for term in having), fmpq(0)))

    def named(self, variables: Iterable[int]) -> str:
        return columns_named(self.columns[variable] if self.columns else variable for variable in variables)


def columns_named(labels: Iterable[Hashable]) -> str:
    names = list(map(repr, labels))
    return f"columns {', '.join(names)}" if len(names) > 1 else f"column {names[0]}"


def merged(terms: Iterable[PatternMoments]) -> dict[Variables, PatternMoments]:
    """One term for each set of variables, without those that are 1."""
    by_variables: dict[Variables, PatternMoments] = {}
    for term in terms:
        if other := by_variables.get(term.variables):
            term = PatternMoments(term.variables, term.moments + other.moments, term.weight + other.weight)
        by_variables[term.variables] = term
    return {key: term for key, term in sorted(by_variables.items()) if term.weight or any(term.moments.entries())}


def floats(matrix: Matrix) -> Floats:
    entries = [int(entry.p) / int(entry.q) for entry in matrix.entries()]
    return numpy.array(entries, dtype=float).reshape(matrix.nrows(), matrix.ncols())
