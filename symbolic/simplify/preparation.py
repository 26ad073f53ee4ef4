"""What the integrator and the optimiser need out of their way: a density's support, derivatives and diagonals."""

from __future__ import annotations

from dataclasses import replace

from eqcheck.symbolic.problem import Variable
from eqcheck.symbolic.simplify.facts import Facts
from eqcheck.symbolic.tree.analytic import binders_in
from eqcheck.symbolic.tree.arrays import entrywise, index_for
from eqcheck.symbolic.tree.nodes import (
    ONE,
    At,
    Branch,
    Call,
    Cases,
    Derivative,
    Entry,
    Expr,
    Fold,
    Integral,
    Kind,
    Limit,
    Optimum,
    Pow,
    Range,
    call,
)
from eqcheck.symbolic.tree.shapes import shape
from eqcheck.symbolic.tree.walk import map_children, rewrite, subtrees


def prepared(expr: Expr, facts: Facts) -> Expr:
    """Without the cases that the declarations decide, and with each derivative taken that holds no integral or mean."""
    if not any(isinstance(node, Cases | Derivative) for node in subtrees(expr)):
        return expr
    if isinstance(expr, Fold | Integral | Limit | At):
        # An integral may run backwards, and a limit leaves the declared range, so their variables may be any reals.
        within = expr.within if isinstance(expr, Fold) and isinstance(expr.within, Range) else None
        variable = expr.variable if isinstance(expr, Fold) else replace(expr.variable, kind=Kind.REAL)
        expr = replace(expr, body=prepared(expr.body, facts.with_variable(Variable(variable, within))))
    elif isinstance(expr, Optimum) and isinstance(expr.body, Cases) and len(expr.body.branches) == 1:
        # This case holds the optimum's constraints, so it must stay even if the declarations decide it.
        constrained = expr.body.branches[0]
        expr = replace(expr, body=Cases((replace(constrained, value=prepared(constrained.value, facts)),)))
    else:
        expr = map_children(expr, lambda part: prepared(part, facts))
    if isinstance(expr, Cases):
        return _decided(expr, facts)
    return facts.canonical(expr) if isinstance(expr, Derivative | At) and not binders_in(expr) else expr


def with_diagonals_opened(expr: Expr) -> Expr:
    """With the powers and the determinant of each diag(v) in terms of the entries of v."""

    def opened(node: Expr) -> Expr:
        match node:
            case Pow(Call("diag", (vector,)), exponent):
                return call("diag", entrywise(lambda entry: entry**exponent, vector))
            case Call("det", (Call("diag", (vector,)),)):
                index = index_for(vector)
                return Fold("product", Entry(vector, index), index, Range(ONE, shape(vector)[0]))
        return node

    return rewrite(expr, opened)


def _decided(cases: Cases, facts: Facts) -> Expr:
    """The cases without the branches that the facts rule out, and without the conditions that they show."""
    branches = []
    for branch in cases.branches:
        if any(facts.holds(condition) is False for condition in branch.conditions):
            continue
        branches.append(
            Branch(branch.value, tuple(condition for condition in branch.conditions if not facts.holds(condition)))
        )
        if not branches[-1].conditions:
            break
    if not branches:
        return cases
    return Cases(tuple(branches)) if branches[0].conditions else branches[0].value
