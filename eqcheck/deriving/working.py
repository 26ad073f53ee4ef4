"""Working out what an expression writes: means, integrals, sums, limits, optima and derivatives."""

from __future__ import annotations

from dataclasses import dataclass, replace

from eqcheck.judgement.as_written import Objection, objection_to
from eqcheck.judgement.faults import guarded
from eqcheck.judgement.reduction import Reduction, reduce, search
from eqcheck.numeric.falsifier import Refutation
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import NoClosedForm
from eqcheck.symbolic.integration import Condition
from eqcheck.symbolic.probability.roles import is_abstract
from eqcheck.symbolic.probability.stated import is_stated, under_the_model
from eqcheck.symbolic.problem import Claim, Givens
from eqcheck.symbolic.simplify import Facts, prepared, typeset
from eqcheck.symbolic.tree.analytic import binders_in
from eqcheck.symbolic.tree.build import zeros
from eqcheck.symbolic.tree.nodes import Expectation, Expr, Fold, Limit, Optimum
from eqcheck.symbolic.tree.shapes import shape

_LONGEST_QUOTED = 120


@dataclass(frozen=True)
class Worked:
    """An expression with closed forms for its binders, and what those need."""

    value: Expr
    """It may still hold derivatives, which the simplifier takes."""
    givens: Givens
    """Without the variables that were optimised."""
    conditions: tuple[Condition, ...] = ()
    rules: tuple[str, ...] = ()
    integrals: Expr | None = None
    """What was worked out, with the model's densities in place of abstract ones. None if nothing was."""


def worked_out(expr: Expr, givens: Givens, deadline: Deadline) -> Worked:
    """The expression with closed forms for all its integrals, series, means, limits and optima, checked as a claim is.

    Raises `NoClosedForm` if a part is left or the result fails its check, and `Divergent` if a part has no value.
    """
    claim = Claim("=", expr, zeros(shape(expr)), givens)
    if is_abstract(claim):
        if not is_stated(claim):
            raise NoClosedForm("it depends on a law that is not stated: declare one with \\sim")
        claim = under_the_model(claim, deadline)
    if not binders_in(claim.left):
        return Worked(claim.left, claim.givens, integrals=None if claim.left == expr else claim.left)
    reduction = reduce(replace(claim, left=prepared(claim.left, Facts(claim.givens, deadline))), deadline.share(0.7))
    if failures := reduction.lasting_failures:
        raise failures[0][1]
    value = reduction.reduced.left
    if left_over := binders_in(value):
        raise NoClosedForm(f"no closed form was found for {_described(left_over[0])}")
    _check_as_written(replace(claim, right=value), reduction, deadline)
    conditions = {each.assumption for each in reduction.conditions}
    known = reduction.reduced.givens
    declared = replace(known, assumptions=tuple(each for each in known.assumptions if each not in conditions))
    return Worked(value, declared, reduction.conditions, reduction.steps, claim.left)


def _check_as_written(claim: Claim, reduction: Reduction, deadline: Deadline) -> None:
    """Raise `NoClosedForm` unless `input = result` passes the guards, and for an optimum a search for better points."""
    claim = replace(claim, givens=claim.givens.assuming(*(each.assumption for each in reduction.conditions)))
    closed = Reduction(replace(reduction.reduced, right=claim.right), steps=reduction.steps)
    objection = guarded(objection_to, claim, closed, deadline.share(0.6))
    if isinstance(objection, Objection) and (objection.voids_trials or objection.refutation):
        raise NoClosedForm(f"a formula was found, but it is not confirmed: {objection.reason}")
    if isinstance(claim.left, Optimum) and isinstance(outcome := search(claim, deadline.share(0.5, 0.3)), Refutation):
        raise NoClosedForm(f"an optimum was found, but it fails {outcome.witness}")


def _described(part: Expr) -> str:
    if len(text := typeset(part)) <= _LONGEST_QUOTED:
        return text
    names = {Optimum: "the optimum", Expectation: "the mean", Limit: "the limit", Fold: "the sum"}
    return next((name for kind, name in names.items() if isinstance(part, kind)), "the integral")
