"""Closed forms in place of a claim's integrals, series, means, limits and optima."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from eqcheck.judgement.faults import guarded
from eqcheck.numeric.evaluation.evaluator import is_endless
from eqcheck.numeric.falsifier import Inconclusive, Outcome, falsify
from eqcheck.numeric.falsifier.expectations import without_expectations
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import Divergent, Error, Unsupported
from eqcheck.symbolic.probability.roles import is_abstract
from eqcheck.symbolic.problem import Claim
from eqcheck.symbolic.tree.analytic import binders_in, is_analytic
from eqcheck.symbolic.tree.nodes import Cases, Expr, Fold, Optimum
from eqcheck.symbolic.tree.walk import bound_by, children, subtrees

if TYPE_CHECKING:
    from eqcheck.symbolic.integration import Condition, Elimination


class Reduction(NamedTuple):
    """A claim with closed forms put in, the conditions that those need, and the steps that found them."""

    reduced: Claim
    """Its givens include the conditions."""
    conditions: tuple[Condition, ...] = ()
    steps: tuple[str, ...] = ()
    failures: tuple[tuple[Expr, Divergent], ...] = ()
    """The parts that have no finite value, whatever the parameters."""

    @property
    def lasting_failures(self) -> list[tuple[Expr, Divergent]]:
        """Those that leave a side without a finite value: they stand in no case, and under no sum or integral."""
        needed = set(_needed_parts(self.reduced.left - self.reduced.right)) if self.failures else set()
        return [(part, error) for part, error in self.failures if part in needed]


def _needed_parts(node: Expr) -> Iterator[Expr]:
    """The node and the parts without whose values it has none: those outside every case distinction and binder."""
    yield node
    if not bound_by(node) and not isinstance(node, Cases):
        yield from (part for child in children(node) if isinstance(child, Expr) for part in _needed_parts(child))


def has_optimum(claim: Claim) -> bool:
    return any(isinstance(node, Optimum) for node in subtrees(claim.left, claim.right))


def search(claim: Claim, deadline: Deadline, briefly: bool = False) -> Outcome:
    """The falsifier's outcome. With `briefly`, a claim that needs quadrature gets only a few points."""
    if has_optimum(claim):
        from eqcheck.numeric.optima import refute

        outcome: Outcome | Error = guarded(refute, claim, deadline)
    else:
        outcome = guarded(falsify, claim, deadline, quick=briefly and not _is_finite(claim))
    return Inconclusive.because(outcome) if isinstance(outcome, Error) else outcome


def _is_finite(claim: Claim) -> bool:
    """Whether its sums and means all have finitely many terms, and it has no integral, limit or optimum."""
    try:
        plain = without_expectations(claim)
    except Unsupported:
        return False
    binders = binders_in(plain.left, plain.right)
    inside = (node for node in subtrees(*binders) if is_analytic(node) or isinstance(node, Fold | Optimum))
    return all(isinstance(node, Fold) and not is_endless(node.within) for node in inside)


def reduce(claim: Claim, deadline: Deadline, only_if_needed: bool = False) -> Reduction:
    """Closed forms in place of what has one. An optimum may hold integrals, and its value may too.

    With `only_if_needed`, a claim that the evaluator can work out term by term stays as it is.
    """
    if is_abstract(claim) or (only_if_needed and _is_finite(claim)):
        return Reduction(claim)
    reduction = _without_integrals(Reduction(claim), deadline)
    if has_optimum(reduction.reduced):
        from eqcheck.symbolic import optima

        reduction = _without_integrals(
            _after(reduction, guarded(optima.eliminate, reduction.reduced, deadline)), deadline
        )
    return reduction


def _without_integrals(before: Reduction, deadline: Deadline) -> Reduction:
    if not any(map(is_analytic, subtrees(before.reduced.left, before.reduced.right))):
        return before
    from eqcheck.judgement.confirmation import confirms
    from eqcheck.symbolic import integration

    return _after(before, guarded(integration.eliminate, before.reduced, deadline, confirms))


def _after(before: Reduction, elimination: Elimination | Error | None) -> Reduction:
    """The reduction extended by one more elimination, or unchanged if that failed or found nothing."""
    if elimination is None or isinstance(elimination, Error):
        return before
    return Reduction(
        elimination.claim,
        before.conditions + elimination.conditions,
        before.steps + elimination.steps,
        before.failures + elimination.failures,
    )
