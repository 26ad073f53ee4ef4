"""The conditions under which every index of a formula is whole, and stays within its range.

Python reads the position -1 as the last, and JAX clamps a position that is too large. So x_{i-1} at i = 1 would get a
value in silence. These conditions make the generated function NaN there, as it is for any inadmissible argument.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

from eqcheck.numeric.evaluation.evaluator import infinite_sign
from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.problem import Assumption, Variable
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.evident import is_whole
from eqcheck.symbolic.tree.nodes import (
    HALF,
    ONE,
    ZERO,
    Branch,
    Call,
    Cases,
    Entry,
    Expr,
    Fold,
    Node,
    Number,
    Range,
    Relation,
    Symbol,
    call,
)
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import children, substitute

_ROUNDING = Fraction(1, 10**7)
"""How far from a whole number a computed one may come out."""


def index_conditions(expr: Expr, variables: Mapping[str, Variable]) -> list[Assumption]:
    """For the sum of x_{i-1} over i in 1..n, they say that i - 1 lies in 1..n for each such i."""
    return list(dict.fromkeys(_conditions(expr, variables, ())))


def _conditions(expr: Node, variables: Mapping[str, Variable], around: tuple[Variable, ...]) -> Iterator[Assumption]:
    """Each has the form `margin >= 0`. `around` has the indices of the enclosing folds."""
    for count in _counts(expr, variables):
        if not is_whole(count) and not infinite_sign(count):
            distance = call("abs", count - call("floor", count + HALF))
            yield Assumption(Relation(">=", build.sub(_ROUNDING, distance), ZERO), around)
    if isinstance(expr, Fold):
        yield from _conditions(expr.within, variables, around)
        yield from _conditions(expr.body, variables, (*around, Variable(expr.variable, expr.within)))
        return
    if isinstance(expr, Cases):
        for place, branch in enumerate(expr.branches):
            # A test is reached if those before it hold, and the value if they all do.
            for passed, part in enumerate((*branch.conditions, branch.value)):
                for condition in _conditions(part, variables, around):
                    yield _only_where_reached(condition, expr.branches[:place], branch.conditions[:passed])
        return
    for index, within in _indices(expr, variables):
        if not is_evidently_within(index, within, around):
            for margin in (build.sub(index, within.lower), build.sub(within.upper, index)):
                yield Assumption(Relation(">=", margin, ZERO), around)
    for child in children(expr):
        yield from _conditions(child, variables, around)


def _counts(expr: Node, variables: Mapping[str, Variable]) -> list[Expr]:
    """The node's parts that code takes for whole numbers: indices, the ends of a range, and a polynomial's degree."""
    if isinstance(expr, Range):
        return [expr.lower, expr.upper]
    if isinstance(expr, Call) and FUNCTIONS[expr.name].has_degree:
        return [expr.args[0]]
    return [index for index, _ in _indices(expr, variables)]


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


def _only_where_reached(condition: Assumption, before: Sequence[Branch], tests: tuple[Relation, ...]) -> Assumption:
    """The condition with a margin of 0 wherever one of the branches `before` applies, or one of the `tests` fails."""
    if not before and not tests:
        return condition
    earlier = (Branch(ZERO, branch.conditions) for branch in before)
    own = Branch(condition.relation.left, tests)
    margin = Cases((*earlier, own, Branch(ZERO, ())) if own.conditions else (*earlier, own))
    return replace(condition, relation=Relation(">=", margin, ZERO))
