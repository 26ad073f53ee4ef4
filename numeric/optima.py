"""Claims about optima that have no closed form, as the inequalities that they imply.

max_x f(x) = c implies f(x) <= c for every x, and argmax_x f(x) = a implies f(x) <= f(a). The falsifier can refute
those.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from eqcheck.numeric.falsifier import Inconclusive, Outcome, Refutation, Survival, falsify
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import BadDeclaration, Unsupported
from eqcheck.symbolic.optima.regions import Problem, problem_of, without
from eqcheck.symbolic.problem import Assumption, Claim, Givens, Variable
from eqcheck.symbolic.tree import nodes as n
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import free_names, substitute, subtrees

_AT = {"max": "at least", "min": "at most"}
_SIGNED = (n.Kind.POSITIVE, n.Kind.NONNEGATIVE)
_NO_ARGUMENT = "no better point was found, but there is no global argument that the optimum is there"


def refute(claim: Claim, deadline: Deadline) -> Outcome:
    """The falsifier's outcome for a claim that has an optimum as one whole side.

    A refutation is an admissible point whose value is certainly better than the claim allows. So `max f = c` and
    `max f <= c` are tried as `f(x) <= c`. No single point can refute `max f >= c`, which stays inconclusive.
    """
    optima = [node for node in subtrees(claim.left, claim.right) if isinstance(node, n.Optimum)]
    if len(optima) != 1 or optima[0] not in (claim.left, claim.right) or claim.operator not in n.MIRRORED:
        return Inconclusive("an optimum inside a formula has no closed form that is known")
    (optimum,) = optima
    stated, operator = (
        (claim.right, claim.operator) if optimum == claim.left else (claim.left, n.MIRRORED[claim.operator])
    )
    free = free_names(claim.left) | free_names(claim.right)
    try:
        problem = problem_of(optimum, claim.givens, free)
        # An argmin or an argmax.
        if optimum.argument and operator == "=":
            outside = without(claim.givens, optimum.variables, free)
            return _in_written_order(
                _refute_argument(optimum, problem, stated, outside, deadline), optimum == claim.left
            )
    except Unsupported as error:
        return Inconclusive.because(error)
    bound = _no_better(optimum)
    # `bound` is "<=" for a maximum and ">=" for a minimum, and `bound[0]` is its strict form.
    if optimum.argument or operator not in ("=", bound, bound[0]):
        return Inconclusive("the optimum has no closed form that is known")
    outcome = falsify(Claim(bound if operator == "=" else operator, problem.body, stated, problem.givens), deadline)
    # f(x) <= c everywhere does not make c the maximum, and f(x) < c everywhere still allows the supremum c.
    if isinstance(outcome, Survival) and operator != bound and (operator == "=" or not optimum.attained):
        return Inconclusive("no better value was found, but it is not known whether this one is reached")
    return _in_written_order(_reworded(outcome, _AT[optimum.goal] + " {}", "{}"), optimum == claim.left)


def _reworded(outcome: Outcome, optimum: str, stated: str) -> Outcome:
    """Puts the sides of a witness into two templates, such as "at least {}", so that they speak of the optimum."""
    if not isinstance(outcome, Refutation):
        return outcome
    witness = outcome.witness
    return Refutation(replace(witness, left=optimum.format(witness.left), right=stated.format(witness.right)))


def _in_written_order(outcome: Outcome, optimum_is_left: bool) -> Outcome:
    """The witness has the optimum on the left. This swaps its sides if the claim has it on the right."""
    if optimum_is_left or not isinstance(outcome, Refutation):
        return outcome
    return Refutation(replace(outcome.witness, left=outcome.witness.right, right=outcome.witness.left))


def _no_better(optimum: n.Optimum) -> n.Operator:
    """How every value of the objective compares with the optimum."""
    return "<=" if optimum.goal == "max" else ">="


def _refute_argument(
    optimum: n.Optimum, problem: Problem, stated: n.Expr, outside: Givens, deadline: Deadline
) -> Outcome:
    """Refutes argmax f = `stated` if that point breaks a constraint, or another point is better, far off or nearby.

    `outside` holds the givens without the optimum's own variables.
    """
    places = _unstacked(stated, problem.variables)
    best = substitute(problem.body, places)
    infeasible = "within the range", "outside it"
    better = f"a point where the objective is {_AT[optimum.goal]} {{}}", "one where it is {}"
    claims = [
        (Claim(condition.operator, condition.left, condition.right, outside), infeasible)
        for condition in _feasibility_conditions(problem, places)
    ]
    claims.append((Claim(_no_better(optimum), problem.body, best, problem.givens), better))
    claims += [(claim, better) for claim in _uphill_claims(optimum, problem, places, best)]
    for claim, wording in claims:
        # The constraints that are added here may leave no room, which is no fault of the declarations.
        with suppress(BadDeclaration):
            if isinstance(outcome := falsify(claim, deadline.share(0.5)), Refutation):
                return _reworded(outcome, *wording)
    return Inconclusive(_NO_ARGUMENT)


def _unstacked(stated: n.Expr, variables: tuple[n.Symbol, ...]) -> dict[str, n.Expr]:
    """The stated value of each variable, from the column in which an argmax of several variables stacks them."""
    if len(variables) == 1:
        return {variables[0].name: stated}
    parts = [row[0] for row in stated.rows if len(row) == 1] if isinstance(stated, n.Blocks) else []
    if list(map(shape, parts)) != list(map(shape, variables)):
        if not all(map(is_scalar, variables)):
            raise Unsupported("the stated optimum is not given variable by variable")
        parts = [n.Entry(stated, n.as_expr(row + 1)) for row in range(len(variables))]
    return {variable.name: part for variable, part in zip(variables, parts, strict=True)}


def _feasibility_conditions(problem: Problem, places: dict[str, n.Expr]) -> Iterator[n.Relation]:
    """The constraints at the stated optimum, with strict inequalities made weak."""
    for variable in problem.variables:
        # Where the stated optimum only touches an open end, there is none, and the claim says nothing.
        if variable.kind in _SIGNED and is_scalar(variable):
            yield n.Relation(">=", places[variable.name], n.ZERO)
    for constraint in problem.constraints:
        weak = {"<": "<=", ">": ">="}.get(constraint.operator, constraint.operator)
        if weak != "!=":
            yield substitute(replace(constraint, operator=weak), places)  # type: ignore[arg-type]


def _uphill_claims(optimum: n.Optimum, problem: Problem, places: dict[str, n.Expr], best: n.Expr) -> Iterator[Claim]:
    """For each variable, the claim that a short step along its gradient does not improve on the stated optimum.

    It is false wherever the gradient is not 0, even if random points would all be worse.
    """
    names = {variable.name for variable in problem.variables}
    step = n.Symbol(r"\mathrm{step}", n.Kind.POSITIVE)
    variables = (*(given for given in problem.givens.variables if given.symbol.name not in names), Variable(step))
    for variable in problem.variables:
        signed = is_scalar(variable) and variable.kind in _SIGNED
        if variable.kind is not n.Kind.REAL and not signed:
            continue
        slope = substitute(n.Derivative(problem.body, variable), places)
        moved = places | {
            variable.name: places[variable.name] + (step if optimum.goal == "max" else -step) * slope / 1000
        }
        inside = [Assumption(substitute(given.relation, moved), given.family) for given in problem.givens.assumptions]
        if signed:
            inside.append(Assumption(n.Relation(">", moved[variable.name], n.ZERO)))
        yield Claim(_no_better(optimum), substitute(problem.body, moved), best, Givens(variables, tuple(inside)))
