"""Optima by profiling: one variable after another is set to its best value, given those that remain."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from eqcheck.symbolic.algebra import Algebra
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.integration import Condition, Elimination
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.optima.constraints import constrained_maximiser, is_constrained_vector, is_over_one_vector
from eqcheck.symbolic.optima.peaks import CoordinateProblem, Maximiser
from eqcheck.symbolic.optima.regions import BoundedVariable, Problem, problem_of, unknowns_of, without
from eqcheck.symbolic.problem import Assumption, Claim
from eqcheck.symbolic.simplify import Facts
from eqcheck.symbolic.solve.admissibility import plain_condition
from eqcheck.symbolic.tree import nodes as n
from eqcheck.symbolic.tree.build import zeros
from eqcheck.symbolic.tree.walk import depends_on, free_names, rewrite, substitute, subtrees

MOST_PROFILES = 40
"""Partial solutions that are tried, over all orders of the variables."""

_Conditions = tuple[n.Relation, ...]


class _Solved(NamedTuple):
    value: n.Expr
    conditions: tuple[Condition, ...]
    steps: tuple[str, ...]


def eliminate(claim: Claim, deadline: Deadline) -> Elimination | None:
    """The claim with each optimum replaced by its proved value, or None unless that can be done for them all.

    What the values need of the parameters is added to the claim's assumptions. A claim without optima gives None.
    """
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
    conditions = tuple(dict.fromkeys(condition for result in solved for condition in result.conditions))
    givens = givens.assuming(*(condition.assumption for condition in conditions))
    steps = tuple(step for result in solved for step in result.steps)
    return Elimination(replace(claim, left=left, right=right, givens=givens), conditions, steps)


def _solve_constrained(optimum: n.Optimum, problem: Problem, deadline: Deadline) -> _Solved:
    """`_solve` for one vector, by `constraints.py`."""
    (x,) = problem.variables
    place, reason, needs = constrained_maximiser(
        problem, problem.body if optimum.goal == "max" else -problem.body, deadline
    )
    if needs and not optimum.attained:
        raise Unsupported("a supremum also has a value where it is not attained")
    value = place if optimum.argument else substitute(problem.body, {x.name: place})
    step = f"in ${latex(x)}$, {_subject(optimum)} peaks at ${latex(place)}$: {reason}"
    return _Solved(value, tuple(map(Condition, needs)), (step,))


def _subject(optimum: n.Optimum) -> str:
    return "the objective" if optimum.goal == "max" else "minus the objective"


def _solve(optimum: n.Optimum, problem: Problem, deadline: Deadline) -> _Solved:
    """The optimum's value or place, with its conditions and steps. Raises `Unsupported` without a global argument.

    A minimum is sought as the maximum of minus the objective. Each peak on the path is in terms of the later variables,
    so the places are filled in from the last to the first.
    """
    if is_constrained_vector(problem):
        return _solve_constrained(optimum, problem, deadline)
    profiler = _Profiler(problem, deadline, must_be_single=optimum.argument)
    objective = profiler.algebra(()).expand(problem.body if optimum.goal == "max" else -problem.body)
    if not optimum.argument and not depends_on(objective, *problem.variables):
        return _Solved(objective if optimum.goal == "max" else -objective, (), ("the objective is constant",))
    path = profiler.path(objective, profiler.unknowns, ())
    if path is None and is_over_one_vector(problem):
        return _solve_constrained(optimum, problem, deadline)
    if path is None:
        raise Unsupported("no global argument was found")
    conditions: _Conditions = ()
    # Keep each condition that does not follow from the earlier ones, in its plainest form.
    for condition in (condition for _, peak in path for condition in peak.conditions):
        if (plain := plain_condition(condition, Facts.of(profiler.algebra(conditions)))) is not True:
            conditions += (plain or condition,)
    if conditions and not optimum.attained:
        raise Unsupported("a supremum also has a value where it is not attained")
    places: dict[str, n.Expr] = {}
    for symbol, peak in reversed(path):
        places[symbol.name] = profiler.algebra(conditions).simplify(substitute(peak.place, places))
    subject = _subject(optimum)
    steps = [f"in ${latex(x)}$, {subject} peaks at ${latex(peak.place)}$: {peak.reason}" for x, peak in path]
    # On the edge of a condition the objective may be flat, and so have a best value; or be best at a closed end.
    may_end = any(v.kind is n.Kind.NONNEGATIVE for v in problem.variables) or any(
        "=" in constraint.operator for constraint in problem.constraints
    )
    sharp = optimum.argument and not may_end
    needed = tuple(Condition(Assumption(condition), necessary=True, sharp=sharp) for condition in conditions)
    if not optimum.argument:
        return _Solved(substitute(problem.body, places), needed, tuple(steps))
    column = tuple((places[variable.name],) for variable in problem.variables)
    return _Solved(n.Blocks(column) if len(column) > 1 else column[0][0], needed, tuple(steps))


class _Profiler:
    """A depth-first search for an order of the variables. With `must_be_single`, a flat objective has no answer."""

    def __init__(self, problem: Problem, deadline: Deadline, must_be_single: bool) -> None:
        self._must_be_single = must_be_single
        self._problem, self._deadline, self._tried = problem, deadline, 0
        self.unknowns, plain = unknowns_of(problem, deadline)
        self._algebras: dict[_Conditions, Algebra] = {(): plain}

    def algebra(self, conditions: _Conditions) -> Algebra:
        """The algebra that knows the variables' ranges, and these conditions."""
        if conditions not in self._algebras:
            _, self._algebras[conditions] = unknowns_of(self._problem, self._deadline)
            for condition in conditions:
                self._algebras[conditions].assume(condition)
        return self._algebras[conditions]

    def path(
        self, objective: n.Expr, unknowns: list[BoundedVariable], conditions: _Conditions
    ) -> list[tuple[n.Symbol, Maximiser]] | None:
        """The variables in an order in which each has a peak. Simple peaks go first, which keeps formulas short.

        Each peak is put into the objective before the next is sought, under the `conditions` of the peaks so far. The
        result is None if no order is found within `MOST_PROFILES` tries in all.
        """
        if not unknowns:
            return []
        # Any place is then as good as another, and 0 is in range for a real without bounds.
        is_flat = not depends_on(objective, *(unknown.symbol for unknown in unknowns))
        if is_flat and not self._must_be_single and all(u.symbol.kind is n.Kind.REAL and not u.ends for u in unknowns):
            return [(unknown.symbol, Maximiser(zeros(unknown.symbol.shape), "it is constant")) for unknown in unknowns]
        peaks = _peaks(objective, unknowns, self.algebra(conditions))
        for unknown, peak in sorted(peaks, key=lambda pair: (len(pair[1].conditions), len([*subtrees(pair[1].place)]))):
            self._tried += 1
            if self._tried > MOST_PROFILES:
                break
            known = (*conditions, *peak.conditions)
            try:
                place = self.algebra(known).simplify(peak.place)
                profile = self.algebra(known).expand(substitute(objective, {unknown.symbol.name: place}))
            except Unsupported:
                continue
            later = self.path(profile, [other for other in unknowns if other is not unknown], known)
            if later is not None:
                return [(unknown.symbol, peak._replace(place=place)), *later]
        return None


def _peaks(
    objective: n.Expr, unknowns: list[BoundedVariable], algebra: Algebra
) -> Iterator[tuple[BoundedVariable, Maximiser]]:
    """Each unknown that has a peak while the others are fixed, and that may be profiled out before them."""
    remain = tuple(unknown.symbol for unknown in unknowns)
    for unknown in unknowns:
        with suppress(Unsupported):
            peak = CoordinateProblem(unknown, remain, algebra).peak(objective)
            if peak is not None and _may_go_first(unknown, peak, unknowns, objective, algebra):
                yield unknown, peak


def _may_go_first(
    unknown: BoundedVariable, peak: Maximiser, unknowns: list[BoundedVariable], objective: n.Expr, algebra: Algebra
) -> bool:
    """Whether this unknown may be set to its peak before the others.

    The algebra argues about the inside of each range, so the slope may not involve another variable's closed range. A
    peak that is clipped to its range has a corner, and no later variable may run over that.
    """
    others = [other for other in unknowns if other is not unknown]
    corners = [part for part in subtrees(peak.place) if isinstance(part, n.Call) and part.name in ("max", "min")]
    if any(depends_on(corner, *(other.symbol for other in others)) for corner in corners):
        return False
    closed = [other.symbol for other in others if any(end.closed for _, end in other.ends)]
    return not closed or not depends_on(algebra.expand(n.Derivative(objective, unknown.symbol)), *closed)
