"""Where an optimum is sought: the variables' ranges, and whether the objective is smooth all over them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from eqcheck.symbolic.algebra import Algebra, domains, smoothness
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.problem import Assumption, Givens, Variable
from eqcheck.symbolic.tree import nodes as n
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import depends_on, free_names, substitute, subtrees


class End(NamedTuple):
    value: n.Expr
    closed: bool


@dataclass(frozen=True)
class BoundedVariable:
    """A variable of the optimum. A missing end is infinite."""

    symbol: n.Symbol
    lower: End | None = None
    upper: End | None = None

    @property
    def ends(self) -> list[tuple[int, End]]:
        """Each with its side: -1 for the lower end, and 1 for the upper."""
        return [(side, end) for side, end in ((-1, self.lower), (1, self.upper)) if end is not None]


class Problem(NamedTuple):
    """An optimum on its own. The variables have names apart, and `givens` includes them and their constraints."""

    body: n.Expr
    variables: tuple[n.Symbol, ...]
    givens: Givens
    constraints: tuple[n.Relation, ...]


def problem_of(optimum: n.Optimum, givens: Givens, elsewhere: frozenset[str]) -> Problem:
    """The optimum as a `Problem`, in which what is declared of a variable's name constrains that variable.

    If the name is also free `elsewhere` in the claim, it means another thing there, so the variable is renamed.
    """
    if any(variable.indices for variable in optimum.variables):
        raise Unsupported("an optimum over a family")
    renamed = {v.name: replace(v, name=f"{{{v.name}}}'") if v.name in elsewhere else v for v in optimum.variables}
    stated = [assumption for assumption in givens.assumptions if depends_on(assumption.relation, *optimum.variables)]
    if any(assumption.family for assumption in stated):
        raise Unsupported("an optimum under a family of constraints")
    body, constraints = optimum.body, [assumption.relation for assumption in stated]
    # A single case is how the tree holds an optimum's own constraints.
    if isinstance(body, n.Cases) and len(body.branches) == 1:
        constraints += body.branches[0].conditions
        body = body.branches[0].value
    for variable in optimum.variables:
        within = givens.by_name[variable.name].within if variable.name in givens.by_name else None
        if isinstance(within, n.Range):
            strict = variable.kind not in n.DISCRETE  # The declared range of a continuous variable is open.
            pairs = ((within.lower, variable), (variable, within.upper))
            constraints += [n.Relation("<" if strict else "<=", *p) for p in pairs if n.INFINITY not in subtrees(*p)]
    constraints = [substitute(constraint, renamed) for constraint in constraints]
    outside = without(givens, optimum.variables, elsewhere)
    inside = Givens(
        (*outside.variables, *map(Variable, renamed.values())), (*outside.assumptions, *map(Assumption, constraints))
    )
    return Problem(substitute(body, renamed), tuple(renamed.values()), inside, tuple(constraints))


def without(givens: Givens, variables: tuple[n.Symbol, ...], kept: frozenset[str]) -> Givens:
    """The givens without what they say of the bound variables, apart from those whose names are `kept`."""
    gone = [variable for variable in variables if variable.name not in kept]
    names = {variable.name for variable in gone}
    left = tuple(variable for variable in givens.variables if variable.symbol.name not in names)
    if any(variable.within is not None and depends_on(variable.within, *gone) for variable in left):
        raise Unsupported("another name's range depends on a variable of the optimum")
    return Givens(
        left, tuple(assumption for assumption in givens.assumptions if not depends_on(assumption.relation, *gone))
    )


def requirements(algebra: Algebra, body: n.Expr, *variables: n.Symbol) -> list[n.Relation]:
    """Where these hold, the body is defined and smooth in the variables. Raises `Unsupported` if that is not known."""
    if (conditions := smoothness.conditions(algebra.ring, body, *variables)) is None:
        raise Unsupported("the objective is not known to be smooth")
    return conditions


def is_met(algebra: Algebra, requirement: n.Relation) -> bool:
    return domains.is_met(algebra.ring, requirement)


def _domain(algebra: Algebra, body: n.Expr) -> Iterator[n.Relation]:
    """The relations outside which the body has no value, which may narrow the range of a variable.

    A power whose exponent has names counts as needing a positive base, unless the exponent is whole and the base may be
    negative.
    """
    for node in subtrees(body):
        yield from domains.requirements(algebra.ring, node)
        if isinstance(node, n.Pow) and is_scalar(node):
            weak, whole = n.Relation(">=", node.base, n.ZERO), algebra.is_integer(node.exponent)
            if not whole or algebra.holds(weak):
                yield replace(weak, operator=">") if free_names(node.exponent) else weak


def unknowns_of(problem: Problem, deadline: Deadline) -> tuple[list[BoundedVariable], Algebra]:
    """The variables with their ranges, and the algebra that knows them to lie strictly inside.

    A range comes from the variable's kind, narrowed by the constraints and by the objective's own domain. Raises
    `Unsupported` if a constraint is no bound on one variable, or the objective may not be smooth on the ranges.
    """
    names = {variable.name for variable in problem.variables}
    plain = Givens(
        problem.givens.variables,
        tuple(
            assumption for assumption in problem.givens.assumptions if assumption.relation not in problem.constraints
        ),
    )
    unknowns = {variable.name: _by_kind(variable) for variable in problem.variables}
    # `inside` learns each bound as it is found. `outside` knows none of them, and is used to compare the ends.
    inside = Algebra(problem.givens, deadline)
    outside = Algebra(plain, deadline) if problem.constraints else Algebra(Givens(plain.variables), deadline)
    needs = requirements(inside, problem.body, *problem.variables)
    for relation in (*problem.constraints, *_domain(inside, problem.body)):
        mentioned = sorted(free_names(relation) & names)
        # A constraint must become a bound. A relation of the domain need not, since `needs` are checked below.
        is_from_domain = relation not in problem.constraints
        if is_from_domain and (not mentioned or relation.operator == "!=" or inside.holds(relation)):
            continue
        narrowed = _narrowed(unknowns[mentioned[0]], relation, outside) if len(mentioned) == 1 else None
        if narrowed is not None:
            unknowns[mentioned[0]] = narrowed
            inside.assume(relation)
        elif not is_from_domain:
            raise Unsupported("a constraint is no bound on one variable")
    for unknown in unknowns.values():
        for side, end in unknown.ends:
            inside.assume(n.Relation("<" if side > 0 else ">", unknown.symbol, end.value))
            _require_room(unknown, outside)
    # Only a base that may vanish is let through, as in the norm of a residual: the peeling of roots deals with it.
    roots = {node.base for node in subtrees(problem.body) if isinstance(node, n.Pow) and node.exponent == n.HALF}
    for need in needs:
        is_root_of_nonnegative = (
            need.left in roots and is_scalar(need.left) and inside.holds(replace(need, operator=">="))
        )
        if depends_on(need, *problem.variables) and not is_met(inside, need) and not is_root_of_nonnegative:
            raise Unsupported("the objective is not known to be defined on the whole range")
    return list(unknowns.values()), inside


def _require_room(unknown: BoundedVariable, algebra: Algebra) -> None:
    """Raise `Unsupported` if a closed range may be a single point, which has no inside to argue about."""
    lower, upper = unknown.lower, unknown.upper
    if lower is None or upper is None or not (lower.closed and upper.closed):
        return
    if not algebra.holds(n.Relation("<", lower.value, upper.value)):
        raise Unsupported("the range may be a single point")


def _by_kind(symbol: n.Symbol) -> BoundedVariable:
    if is_scalar(symbol) and symbol.kind in (n.Kind.POSITIVE, n.Kind.NONNEGATIVE):
        return BoundedVariable(symbol, End(n.ZERO, symbol.kind is n.Kind.NONNEGATIVE))
    if symbol.kind is n.Kind.REAL or (symbol.kind is n.Kind.SPD and not is_scalar(symbol)):
        return BoundedVariable(symbol)
    raise Unsupported(f"an optimum over a {symbol.kind.value} variable")


def _narrowed(unknown: BoundedVariable, relation: n.Relation, algebra: Algebra) -> BoundedVariable | None:
    """The unknown with the bound that a linear inequality gives.

    None for any other relation, or if it is not known whether the old or the new bound is the tighter.
    """
    x = unknown.symbol
    if not is_scalar(x) or not is_scalar(relation.left) or relation.operator not in ("<", "<=", ">", ">="):
        return None
    excess = relation.left - relation.right if ">" in relation.operator else relation.right - relation.left
    # It must have a value at every x: x^2 / x would pass for linear once it is expanded.
    if requirements(algebra, excess, x):
        return None
    excess = algebra.expand(excess)
    slope = algebra.simplify(n.Derivative(excess, x))
    rises, falls = (algebra.holds(n.Relation(operator, slope, n.ZERO)) for operator in (">", "<"))
    if depends_on(slope, x) or not (rises or falls):
        return None
    new = End(algebra.simplify(-substitute(excess, {x.name: n.ZERO}) / slope), "=" in relation.operator)
    old = unknown.lower if rises else unknown.upper
    if old is not None:
        tighter: n.Operator = ">" if rises else "<"
        if algebra.is_zero(new.value - old.value):
            new = End(new.value, new.closed and old.closed)
        elif algebra.holds(n.Relation(tighter, old.value, new.value)):
            new = old
        elif not algebra.holds(n.Relation(tighter, new.value, old.value)):
            return None
    return replace(unknown, lower=new) if rises else replace(unknown, upper=new)
