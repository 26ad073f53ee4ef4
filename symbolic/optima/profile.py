"""Optima by profiling: one variable after another is set to its best value, given those that remain."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from eqcheck.symbolic.algebra import Algebra
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.integration import Elimination
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.optima.peaks import Peak, Section
from eqcheck.symbolic.optima.regions import Problem, Unknown, problem_of, unknowns_of, without
from eqcheck.symbolic.problem import Assumption, Claim, Givens
from eqcheck.symbolic.tree import nodes as n
from eqcheck.symbolic.tree.walk import depends_on, free_names, rewrite, substitute, subtrees

MOST_PROFILES = 40
"""Partial solutions that are tried, over all orders of the variables."""


class _Solved(NamedTuple):
    value: n.Expr
    conditions: tuple[n.Relation, ...]
    steps: tuple[str, ...]


def eliminate(claim: Claim, deadline: Deadline) -> Elimination | None:
    """The claim with each optimum replaced by its proved value, or None unless that can be done for them all."""
    optima = [node for node in subtrees(claim.left, claim.right) if isinstance(node, n.Optimum)]
    free = free_names(claim.left) | free_names(claim.right)
    solved: list[_Solved] = []

    def rule(expr: n.Expr) -> n.Expr:
        if not isinstance(expr, n.Optimum):
            return expr
        if not free_names(expr) <= free:
            raise Unsupported("an optimum depends on a bound variable")
        solved.append(_solve(expr, problem_of(expr, claim.givens, free), deadline))
        return solved[-1].value

    try:
        left, right = rewrite(claim.left, rule), rewrite(claim.right, rule)
        givens = without(claim.givens, tuple(v for optimum in optima for v in optimum.variables), free)
    except Unsupported:
        return None
    if not solved:
        return None
    conditions = tuple(dict.fromkeys(condition for each in solved for condition in each.conditions))
    givens = Givens(givens.variables, (*givens.assumptions, *map(Assumption, conditions)))
    steps = tuple(step for each in solved for step in each.steps)
    return Elimination(replace(claim, left=left, right=right, givens=givens), tuple(map(latex, conditions)), steps)


def _solve(optimum: n.Optimum, problem: Problem, deadline: Deadline) -> _Solved:
    unknowns, algebra = unknowns_of(problem, deadline)
    objective = algebra.expand(problem.body if optimum.goal == "max" else -problem.body)
    path = _profiled(objective, unknowns, problem, (), iter(range(MOST_PROFILES)), deadline)
    if path is None:
        raise Unsupported("no global argument was found")
    conditions = tuple(condition for _, peak in path for condition in peak.conditions)
    algebra = _algebra(problem, conditions, deadline)
    places: dict[str, n.Expr] = {}
    for symbol, peak in reversed(path):
        places[symbol.name] = algebra.simplify(substitute(peak.place, places))
    subject = "the objective" if optimum.goal == "max" else "minus the objective"
    steps = [f"in {latex(x)}, {subject} peaks at {latex(peak.place)} alone: {peak.reason}" for x, peak in path]
    if not optimum.argument:
        return _Solved(substitute(problem.body, places), conditions, tuple(steps))
    column = tuple((places[variable.name],) for variable in problem.variables)
    return _Solved(n.Blocks(column) if len(column) > 1 else column[0][0], conditions, tuple(steps))


def _algebra(problem: Problem, conditions: tuple[n.Relation, ...], deadline: Deadline) -> Algebra:
    _, algebra = unknowns_of(problem, deadline)
    for condition in conditions:
        algebra.assume(condition)
    return algebra


def _profiled(
    objective: n.Expr,
    unknowns: list[Unknown],
    problem: Problem,
    conditions: tuple[n.Relation, ...],
    budget: Iterator[int],
    deadline: Deadline,
) -> list[tuple[n.Symbol, Peak]] | None:
    """The variables in an order in which each has a peak. Simple peaks are tried first, which keeps formulas short."""
    if not unknowns:
        return []
    remain = tuple(unknown.symbol for unknown in unknowns)
    algebra = _algebra(problem, conditions, deadline)
    found = []
    for unknown in unknowns:
        try:
            peak = Section(unknown, remain, algebra).peak(objective)
        except Unsupported:
            continue
        if peak is not None and _may_go_first(unknown, peak, unknowns, objective, algebra):
            found.append((len(peak.conditions), sum(1 for _ in subtrees(peak.place)), len(found), unknown, peak))
    for *_, unknown, peak in sorted(found):
        if next(budget, None) is None:
            break
        known = (*conditions, *peak.conditions)
        try:
            inner = _algebra(problem, known, deadline)
            peak = peak._replace(place=inner.simplify(peak.place))
            profile = inner.expand(substitute(objective, {unknown.symbol.name: peak.place}))
        except Unsupported:
            continue
        rest = _profiled(
            profile, [other for other in unknowns if other is not unknown], problem, known, budget, deadline
        )
        if rest is not None:
            return [(unknown.symbol, peak), *rest]
    return None


def _may_go_first(unknown: Unknown, peak: Peak, unknowns: list[Unknown], objective: n.Expr, algebra: Algebra) -> bool:
    """The algebra argues about the inside of each range, so the slope may not involve another variable's closed range.

    A peak that is clipped to its range has a corner, and no later variable may run over that.
    """
    others = [other for other in unknowns if other is not unknown]
    corners = [part for part in subtrees(peak.place) if isinstance(part, n.Call) and part.name in ("max", "min")]
    if any(depends_on(corner, *(other.symbol for other in others)) for corner in corners):
        return False
    closed = [other.symbol for other in others if any(end.closed for _, end in other.ends)]
    return not closed or not depends_on(algebra.expand(n.Derivative(objective, unknown.symbol)), *closed)
