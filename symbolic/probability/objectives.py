"""A claim about optima over unknown laws, as a claim about their objectives.

    a ≤ inf_t g(t)          is the same as   a ≤ g(t) for every t
    max f = max g           follows from     f = g
    argmax f = argmax g     follows from     f = g + const, after positive factors are dropped and logarithms taken

Only the first is an equivalence, so a counterexample to the others is doubtful.
"""

from __future__ import annotations

from dataclasses import replace

from eqcheck.symbolic.problem import Assumption, Claim, Givens
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.evident import is_positive
from eqcheck.symbolic.tree.nodes import MIRRORED, Cases, Density, Expr, Fold, Mul, Optimum, Pow, Relation, call
from eqcheck.symbolic.tree.walk import depends_on, is_probabilistic


def about_objectives(claim: Claim) -> Claim:
    """The claim without the optima that are its sides. Any other claim is returned as it is."""
    left, right = claim.left, claim.right
    if isinstance(left, Optimum) and isinstance(right, Optimum):
        return _between_optima(claim, left, right) if claim.operator == "=" else claim
    if isinstance(left, Optimum) and claim.operator in ("<=", ">="):
        return about_objectives(replace(claim, operator=MIRRORED[claim.operator], left=right, right=left))
    is_bound = isinstance(right, Optimum) and (claim.operator, right.goal) in (("<=", "min"), (">=", "max"))
    if isinstance(right, Optimum) and is_bound and not right.argument and not depends_on(left, *right.variables):
        return replace(claim, right=_taken_apart(right)[0], givens=_inside(right, claim.givens))
    return claim


def _inside(optimum: Optimum, givens: Givens) -> Givens:
    """The givens with the optimum's variables free, of their own kinds and under its constraints."""
    optimised = {symbol.name: symbol for symbol in optimum.variables}
    variables = (
        replace(variable, symbol=optimised.get(variable.symbol.name, variable.symbol)) for variable in givens.variables
    )
    return Givens(tuple(variables), (*givens.assumptions, *map(Assumption, _taken_apart(optimum)[1])))


def _between_optima(claim: Claim, left: Optimum, right: Optimum) -> Claim:
    """An equation between two optima over the same set, as one between their objectives. Else the claim itself.

    For the places of the optima, f = g + const is stated as exp f ∝ exp g.
    """
    (first, constraints), (second, other_constraints) = _taken_apart(left), _taken_apart(right)
    if (left.variables, left.argument, constraints) != (right.variables, right.argument, other_constraints):
        return claim
    givens = _inside(left, claim.givens)
    if left.argument:
        sides = call("exp", _maximised(left, first)), call("exp", _maximised(right, second))
        return Claim("propto", *sides, givens, left.variables)
    return Claim("=", first, second, givens) if left.goal == right.goal else claim


def _taken_apart(optimum: Optimum) -> tuple[Expr, tuple[Relation, ...]]:
    """The objective and its constraints."""
    if isinstance(optimum.body, Cases) and len(optimum.body.branches) == 1:
        return optimum.body.branches[0].value, optimum.body.branches[0].conditions
    return optimum.body, ()


def _maximised(optimum: Optimum, objective: Expr) -> Expr:
    """A function that is largest at the same place: a log-likelihood rather than a likelihood, a sum than a mean."""
    if _is_likelihood(objective):
        objective = call("log", objective)
    factors = objective.factors if isinstance(objective := build.mul(objective), Mul) else (objective,)
    kept = [factor for factor in factors if depends_on(factor, *optimum.variables) or not _is_scale(factor)]
    return build.mul(1 if optimum.goal == "max" else -1, *kept)


def _is_scale(factor: Expr) -> bool:
    return not is_probabilistic(factor) and is_positive(factor)


def _is_likelihood(expr: Expr) -> bool:
    """Whether it is a product of powers of densities, and so positive."""
    match expr:
        case Mul(factors):
            return all(_is_likelihood(factor) or _is_scale(factor) for factor in factors)
        case Pow(base) | Fold("product", base):
            return _is_likelihood(base)
        case _:
            return isinstance(expr, Density)
