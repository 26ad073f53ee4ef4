"""The maximum over one vector under one kind of constraint, by Lagrange multipliers.

In each case the objective is concave and the range is convex, or Cauchy-Schwarz applies, so the maximum is global.

| range | objective | maximiser |
| --- | --- | --- |
| A x = b | quadratic, with Hessian -H and free maximiser m | m - H^-1 A' (A H^-1 A')^-1 (A m - b) |
| x > 0, Σ x_k = c | Σ f_k(x_k), with each f_k'' < 0 | where f_k'(x_k) is the same for every k |
| x'A x = c, or <= c | b'x | A^-1 b √(c / b'A^-1 b) |
| all x, or x > 0 | Σ f_k(x_k), where each f_k has one peak | those peaks |
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.optima.peaks import CoordinateProblem
from eqcheck.symbolic.optima.regions import Problem, is_met, requirements, unknowns_of
from eqcheck.symbolic.problem import Assumption, Givens, Variable
from eqcheck.symbolic.simplify import Facts
from eqcheck.symbolic.simplify.preparation import with_diagonals_opened
from eqcheck.symbolic.solve.admissibility import plain_condition
from eqcheck.symbolic.solve.linear import linear_map
from eqcheck.symbolic.solve.scalars import scalar_roots
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree import nodes as n
from eqcheck.symbolic.tree.arrays import stacked
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import depends_on, fresh, replaced, substitute

_ENTRY = n.Symbol("entry", n.Kind.POSITIVE)
"""It stands for one entry x_k."""
_MULTIPLIER = n.Symbol("multiplier", n.Kind.POSITIVE)


class ConstrainedMaximiser(NamedTuple):
    place: n.Expr
    reason: str
    conditions: tuple[Assumption, ...]
    """They are enough for it to be the one maximiser, but may not be necessary."""


def is_over_one_vector(problem: Problem) -> bool:
    x, *others = problem.variables
    return not others and not is_scalar(x) and shape(x)[1] == n.ONE


def is_constrained_vector(problem: Problem) -> bool:
    x = problem.variables[0]
    return is_over_one_vector(problem) and (
        bool(problem.constraints) or x.kind in (n.Kind.SIMPLEX, n.Kind.SPHERE, n.Kind.POSITIVE)
    )


def constrained_maximiser(problem: Problem, objective: n.Expr, deadline: Deadline) -> ConstrainedMaximiser:
    """The maximiser by the table above, with the simplex and the sphere as constraints. Else raises `Unsupported`."""
    (declared,) = problem.variables
    constraints = list(problem.constraints)
    if declared.kind is n.Kind.SIMPLEX:
        constraints.append(n.Relation("=", n.Filled(1, shape(declared)[::-1]) * declared, n.ONE))
    if declared.kind is n.Kind.SPHERE:
        constraints.append(n.Relation("=", n.Transpose(declared) * declared, n.ONE))
    # The algebra must not know the constraints, or it would use them before it differentiates.
    x = replace(
        declared, kind={n.Kind.SIMPLEX: n.Kind.POSITIVE, n.Kind.SPHERE: n.Kind.REAL}.get(declared.kind, declared.kind)
    )
    variables = tuple(
        Variable(x) if variable.symbol.name == x.name else variable for variable in problem.givens.variables
    )
    assumptions = tuple(
        assumption for assumption in problem.givens.assumptions if not depends_on(assumption.relation, x)
    )
    free = {x.name: x}
    lagrange = _Lagrange(
        x, [substitute(constraint, free) for constraint in constraints], Facts(Givens(variables, assumptions), deadline)
    )
    if (maximiser := lagrange.maximiser(substitute(objective, free))) is None:
        raise Unsupported("no global argument was found under these constraints")
    return maximiser


@dataclass(frozen=True)
class _Lagrange:
    x: n.Symbol
    constraints: Sequence[n.Relation]
    facts: Facts

    def maximiser(self, objective: n.Expr) -> ConstrainedMaximiser | None:
        """Try the rows of the table that suit the constraints, on the objective and on simpler functions of it."""
        if not self.constraints:
            return next(filter(None, map(self._entry_by_entry, self._smooth_forms(objective))), None)
        if self.x.kind is n.Kind.POSITIVE:
            return next(filter(None, map(self._separable, self._smooth_forms(objective))), None)
        problem = Problem(objective, (self.x,), self.facts.givens, ())
        (unknown,), algebra = unknowns_of(problem, self.facts.deadline)
        free = CoordinateProblem(unknown, (self.x,), algebra)
        for layer in free.smooth_layers(algebra.expand(objective)):
            if (maximiser := self._on_plane(layer) or self._on_ellipsoid(layer)) is not None:
                return maximiser
        return None

    def _needing(
        self, *positive: n.Expr, family: tuple[Variable, ...] = (), facts: Facts | None = None
    ) -> tuple[Assumption, ...] | None:
        """The conditions for these to be positive, or None if one is false or holds an unknown."""
        facts = facts or self.facts
        conditions = []
        for expr in positive:
            plain = plain_condition(n.Relation(">", facts.canonical(expr), build.zeros(shape(expr))), facts)
            if plain is True:
                continue
            if plain is False or depends_on(plain, self.x, _ENTRY, _MULTIPLIER):
                return None
            conditions.append(Assumption(plain, tuple(index for index in family if depends_on(plain, index.symbol))))
        return tuple(conditions)

    def _plane(self) -> tuple[n.Expr, n.Expr] | None:
        """A and b, if the constraints say A x = b."""
        maps = [
            linear_map(constraint.left - constraint.right, self.x, self.facts) if constraint.operator == "=" else None
            for constraint in self.constraints
        ]
        rows = [(linear.pairs[0][0], linear.constant) for linear in maps if linear is not None]
        if len(rows) < len(maps):
            return None
        if len(rows) == 1:
            return rows[0]
        return n.Blocks(tuple((a,) for a, _ in rows)), n.Blocks(tuple((b,) for _, b in rows))

    def _on_plane(self, layer: n.Expr) -> ConstrainedMaximiser | None:
        """Match a quadratic with the gradient C - H x, on A x = b. H and A H^-1 A' must be positive definite."""
        gradient = linear_map(-n.Derivative(layer, self.x), self.x, self.facts)
        if gradient is None or (plane := self._plane()) is None:
            return None
        (a, b), hessian = plane, gradient.pairs[0][0]
        inverse = hessian**-1
        free_maximiser, gram = inverse * gradient.constant, a * inverse * build.transpose(a)
        if (concave := self._needing(hessian)) is None:
            return None
        if (regular := self._needing(gram, facts=self.facts.assuming(*(need.relation for need in concave)))) is None:
            return None
        place = free_maximiser - build.mul(inverse * build.transpose(a), gram**-1 * (a * free_maximiser - b))
        return ConstrainedMaximiser(place, "it is a strictly concave quadratic on a plane", (*concave, *regular))

    def _on_ellipsoid(self, layer: n.Expr) -> ConstrainedMaximiser | None:
        """Match b'x, where x'A x is c or at most c. A must be positive definite, and c and b'A^-1 b positive."""
        x, facts = self.x, self.facts
        b = facts.canonical(n.Derivative(layer, x))
        if len(self.constraints) != 1 or depends_on(b, x) or not is_scalar((bound := self.constraints[0]).left):
            return None
        bound = _squared(bound, facts)
        gap = bound.right - bound.left if bound.operator == ">=" else bound.left - bound.right
        slope = linear_map(n.Derivative(gap, x) / 2, x, facts) if bound.operator in ("=", "<=", ">=") else None
        if slope is None:
            return None
        a = slope.pairs[0][0]
        c = facts.canonical(n.Transpose(x) * a * x - gap)
        reach = n.Transpose(b) * a**-1 * b
        if depends_on(c, x) or (conditions := self._needing(a, c, reach)) is None:
            return None
        return ConstrainedMaximiser((c / reach) ** n.HALF * (a**-1 * b), "the Cauchy-Schwarz inequality", conditions)

    def _smooth_forms(self, objective: n.Expr) -> Iterator[n.Expr]:
        """The objective and its logarithm, if they are smooth wherever the entries are positive."""
        algebra = self.facts.algebra
        if all(is_met(algebra, need) for need in requirements(algebra, objective, self.x) if depends_on(need, self.x)):
            yield objective
            if self.facts.is_positive(objective):
                yield n.call("log", objective)

    @property
    def _index(self) -> Variable:
        index = fresh(n.Symbol("k", n.Kind.DIMENSION), self.facts.givens.by_name)
        return Variable(index, n.Range(n.ONE, shape(self.x)[0]))

    def _entry_by_entry(self, objective: n.Expr) -> ConstrainedMaximiser | None:
        """Match Σ f_k(x_k) without constraints, and find the peak of each f_k.

        The objective is such a sum if its slope in one entry involves no other.
        """
        k, one_entry = self._index, replace(_ENTRY, kind=self.x.kind)
        facts, entry = self.facts.with_variable(k).with_variable(Variable(one_entry)), n.Entry(self.x, k.symbol)
        slope = replaced(facts.canonical(n.Derivative(with_diagonals_opened(objective), entry)), entry, one_entry)
        if depends_on(slope, self.x):
            return None
        (unknown,), algebra = unknowns_of(Problem(n.ZERO, (one_entry,), facts.givens, ()), facts.deadline)
        if (peak := CoordinateProblem(unknown, (one_entry,), algebra).peak_by_slope(slope)) is None:
            return None
        conditions = tuple(
            Assumption(condition, (k,) if depends_on(condition, k.symbol) else ()) for condition in peak.conditions
        )
        place = self.facts.canonical(stacked(peak.place, k.symbol, shape(self.x)[0]))
        return ConstrainedMaximiser(place, f"in each entry, {peak.reason}", conditions)

    def _separable(self, objective: n.Expr) -> ConstrainedMaximiser | None:
        """Match Σ f_k(x_k) with each f_k'' < 0, over positive x with Σ w_k x_k = c.

        A point at which each f_k'(x_k) is λ w_k is then the maximiser, if its entries are positive.
        """
        plane = self._plane()
        if plane is None or not is_scalar(plane[1]):
            return None
        size, k = shape(self.x)[0], self._index
        facts = self.facts.with_variable(k).with_variable(Variable(_ENTRY)).with_variable(Variable(_MULTIPLIER))
        entry = n.Entry(self.x, k.symbol)
        slope = replaced(facts.canonical(n.Derivative(objective, entry)), entry, _ENTRY)
        if depends_on(slope, self.x):
            return None
        if (concave := self._needing(-n.Derivative(slope, _ENTRY), family=(k,), facts=facts)) is None:
            return None
        facts = Facts(facts.givens.assuming(*concave), facts.deadline)
        weight = facts.canonical(n.Entry(build.transpose(plane[0]), k.symbol))
        for value in _stationary_entries(slope, weight, plane[1], k.symbol, size, facts):
            if (inside := self._needing(value, family=(k,), facts=facts)) is not None:
                place = self.facts.canonical(stacked(value, k.symbol, size))
                reason = "it is strictly concave, and its slope is a multiple of the constraint's"
                return ConstrainedMaximiser(place, reason, (*concave, *inside))
        return None


def _stationary_entries(
    slope: n.Expr, weight: n.Expr, total: n.Expr, k: n.Symbol, size: n.Expr, facts: Facts
) -> Iterator[n.Expr]:
    """Each x_k with slope(x_k) = λ weight for one λ, and with Σ weight x_k = total.

    Each is put back in, so the conditions of the roots are not needed. λ is written in a positive unknown, as itself,
    its logarithm or its negative, since a root can be split only over positive factors.
    """

    def summed(entry: n.Expr) -> n.Expr:
        return facts.canonical(n.Fold("sum", weight * entry, k, n.Range(n.ONE, size)))

    for multiplier in (_MULTIPLIER, n.call("log", _MULTIPLIER), -_MULTIPLIER):
        with suppress(Unsupported):
            for root in scalar_roots(slope, multiplier * weight, _ENTRY, facts):
                for scale in scalar_roots(summed(root.value), total, _MULTIPLIER, facts):
                    value, shared = (
                        substitute(expr, {_MULTIPLIER.name: scale.value}) for expr in (root.value, multiplier)
                    )
                    is_stationary = facts.is_zero(substitute(slope, {_ENTRY.name: value}) - shared * weight)
                    if is_stationary and facts.is_zero(summed(value) - total):
                        yield facts.canonical(value)


def _squared(bound: n.Relation, facts: Facts) -> n.Relation:
    """A bound on a norm as one on its square."""
    match bound.left:
        case n.Pow(square, exponent) if exponent == n.HALF and facts.is_positive(bound.right):
            return replace(bound, left=square, right=bound.right**2)
    return bound
