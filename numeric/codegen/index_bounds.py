"""The conditions under which every index of a formula stays within its range.

Python reads the position -1 as the last, and JAX clamps a position that is too large. So x_{i-1} at i = 1 would get a
value in silence. These conditions make the generated function NaN there, as it is for any inadmissible argument.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

from eqcheck.symbolic.problem import Assumption, Variable
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.nodes import (
    ONE,
    ZERO,
    Branch,
    Cases,
    Entry,
    Expr,
    Fold,
    Node,
    Number,
    Range,
    Relation,
    Symbol,
)
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import children, substitute


def index_conditions(expr: Expr, variables: Mapping[str, Variable]) -> list[Assumption]:
    """For the sum of x_{i-1} over i in 1..n, they say that i - 1 lies in 1..n for each such i."""
    return list(dict.fromkeys(_conditions(expr, variables, ())))


def _conditions(expr: Node, variables: Mapping[str, Variable], around: tuple[Variable, ...]) -> Iterator[Assumption]:
    """Each has the form `margin >= 0`. `around` has the indices of the enclosing folds."""
    if isinstance(expr, Fold):
        yield from _conditions(expr.body, variables, (*around, Variable(expr.variable, expr.within)))
        return
    if isinstance(expr, Cases):
        for place, branch in enumerate(expr.branches):
            for condition in _conditions(branch.value, variables, around):
                yield _only_in_branch(condition, expr, place)
        return
    for index, within in _indices(expr, variables):
        if not is_evidently_within(index, within, around):
            for margin in (build.sub(index, within.lower), build.sub(within.upper, index)):
                yield Assumption(Relation(">=", margin, ZERO), around)
    for child in children(expr):
        yield from _conditions(child, variables, around)


def _indices(expr: Node, variables: Mapping[str, Variable]) -> list[tuple[Expr, Range]]:
    """Those of a member or an entry, each with its range."""
    if isinstance(expr, Entry) and not is_scalar(expr.arg):
        rows, columns = shape(expr.arg)
        return [(expr.row, Range(ONE, rows)), (expr.column, Range(ONE, columns))]
    if not (isinstance(expr, Symbol) and expr.indices):
        return []
    family = variables[expr.name].family
    given = {declared.symbol.name: index for declared, index in zip(family, expr.indices, strict=True)}
    ranges = zip(expr.indices, (declared.within for declared in family), strict=True)
    # In a ragged family, the range of one index depends on those before it.
    return [
        (index, Range(substitute(within.lower, given), substitute(within.upper, given)))
        for index, within in ranges
        if isinstance(within, Range)
    ]


def is_evidently_within(index: Expr, within: Range, around: tuple[Variable, ...]) -> bool:
    """Whether it is an end of the range, a number between numbers, or a fold's index that runs over just this range."""
    if isinstance(index, Number) and isinstance(within.lower, Number) and isinstance(within.upper, Number):
        return within.lower.value <= index.value <= within.upper.value
    return index in (within.lower, within.upper) or any(
        (fold.symbol, fold.within) == (index, within) for fold in around
    )


def _only_in_branch(condition: Assumption, cases: Cases, place: int) -> Assumption:
    """The condition with a margin of 0 wherever the branch at `place` is not the one that applies."""
    earlier = (Branch(ZERO, branch.conditions) for branch in cases.branches[:place])
    own = Branch(condition.relation.left, cases.branches[place].conditions)
    margin = Cases((*earlier, own, Branch(ZERO, ())) if own.conditions else (*earlier, own))
    return replace(condition, relation=Relation(">=", margin, ZERO))
