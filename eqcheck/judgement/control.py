"""The control: a confirmation is empty if a spoiled version of the claim is confirmed as well."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from eqcheck.judgement.faults import guarded
from eqcheck.judgement.reduction import reduce
from eqcheck.numeric.falsifier import Refutation, Survival, falsify
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.problem import Claim
from eqcheck.symbolic.tree.build import is_zero, trace, transpose
from eqcheck.symbolic.tree.nodes import Add, Expr
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import free_names, replaced, subtrees

MOST_FLIPS = 4


def is_vacuous(claim: Claim, deadline: Deadline, reduced: Claim | None = None) -> bool:
    r"""For a claim that holds: whether it still holds, under the same givens, however it is spoiled.

    One side is doubled, which shows unless both are 0. Then the sign of a term is flipped, which shows where they are 0
    because terms cancel, as in `x - x = 0`. A proportionality is empty if its sides are constant. What says in so many
    words that one thing is 0, or constant, is not empty. `reduced` is the claim with its closed forms, if at hand.
    """
    if claim.operator in ("<", ">", "!=") or _is_explicit(claim):
        return False
    reduced = reduced or reduce(claim, deadline.share(0.5)).reduced
    if not all(_holds(spoiled, deadline) for spoiled in _scaled(reduced)):
        return False
    return claim.operator == "propto" or not any(
        _fails(spoiled, deadline) for spoiled in islice(_flipped(claim), MOST_FLIPS)
    )


def equates_zeros(claim: Claim, deadline: Deadline) -> bool:
    """For an equation that holds: whether its givens make both sides 0, although neither is written so."""
    is_written = claim.operator != "=" or is_zero(claim.left) or is_zero(claim.right)
    return not is_written and all(_holds(spoiled, deadline) for spoiled in _scaled(claim))


def _is_explicit(claim: Claim) -> bool:
    """Whether the claim says in so many words that one term is 0, or that something is constant."""
    if claim.operator == "propto":
        return not free_names(claim.left) or not free_names(claim.right)
    sides = (claim.left, claim.right)
    return any(map(is_zero, sides)) and not any(isinstance(side, Add) for side in sides)


def _scaled(claim: Claim) -> Iterator[Claim]:
    r"""Spoiled claims that hold only if both sides are 0, or for a proportionality constant.

    They are `left = 2 right`, with `left = right` for an inequality, and `|left|^2 left \propto right`.
    """
    left, right = claim.left, claim.right
    if claim.operator == "propto":
        size = left * left if is_scalar(left) else trace(transpose(left) * left)
        yield replace(claim, left=size * left)
        return
    yield replace(claim, operator="=", right=2 * right)
    if claim.operator != "=":
        yield replace(claim, operator="=")


def _flipped(claim: Claim) -> Iterator[Claim]:
    """Equations with another sign for the last term of one sum, outermost first."""
    for node in subtrees(claim.left, claim.right):
        if isinstance(node, Add):
            spoiled: Expr = Add((*node.terms[:-1], -node.terms[-1]))
            left = replaced(claim.left, node, spoiled)
            right = replaced(claim.right, node, spoiled) if left == claim.left else claim.right
            yield replace(claim, operator="=", left=left, right=right)


def _holds(claim: Claim, deadline: Deadline) -> bool:
    """Whether the claim survives. A few points show most failures, so the whole search runs only after those."""
    return all(isinstance(guarded(falsify, claim, deadline.share(0.5), quick), Survival) for quick in (True, False))


def _fails(claim: Claim, deadline: Deadline) -> bool:
    reduced = reduce(claim, deadline.share(0.3)).reduced
    return isinstance(guarded(falsify, reduced, deadline.share(0.3), quick=True), Refutation)
