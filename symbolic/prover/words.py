"""Proves a matrix identity from the claim as written, so that its certificate needs no normal form."""

from __future__ import annotations

from fractions import Fraction

from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.problem import Claim
from eqcheck.symbolic.prover.certificate import Certificate
from eqcheck.symbolic.prover.certificate.checker import axioms_of, declared_axioms
from eqcheck.symbolic.prover.certificate.coefficients import Coefficient
from eqcheck.symbolic.prover.certificate.expansion import WordExpansion, scalar_roots
from eqcheck.symbolic.prover.completion import Completion
from eqcheck.symbolic.tree.nodes import Pow, Selection, Symbol, Transpose
from eqcheck.symbolic.tree.shapes import is_scalar

_EFFORTS = (0, 10, 30, 100, 200)
"""How many more overlaps the completion resolves before each try to reduce the claim to 0."""


def whole_certificate(claim: Claim, deadline: Deadline) -> Certificate | None:
    """A certificate whose last step is the matrix identity itself, or None.

    The sides are multiplied out, and their difference is reduced by a completion of the declared equations and those of
    the letters. Unless the sides agree at once, each letter must be a name, a power or a selection.
    """
    if is_scalar(claim.left):
        return None
    declared = list(declared_axioms(claim.givens))
    sides = [claim.left, claim.right, *(side for axiom in declared for side in (axiom.left, axiom.right))]
    expansion = WordExpansion(scalar_roots(*sides), deadline)
    goal = expansion.difference(claim.left, claim.right)
    for side in sides[2:]:
        expansion.of(side)  # This adds the letters of the declared equations.
    letters = [letter.arg if isinstance(letter, Transpose) else letter for letter in expansion.letters]
    if goal and not all(isinstance(letter, Symbol | Pow | Selection) for letter in letters):
        return None
    others = [*declared, *(axiom for letter in letters for axiom in axioms_of(letter) if axiom.reason != "inverse")]
    are_constant = all(isinstance(c, Fraction) for a in others for c in expansion.difference(a.left, a.right).values())

    def may_divide(coefficient: Coefficient) -> bool:
        # If only inverses involve the scalars, it holds for nearly all their values, so by continuity for all.
        return are_constant or isinstance(coefficient, Fraction)

    completion = Completion(expansion, deadline, may_divide)
    for axiom in declared:
        completion.add(axiom)
    for effort in _EFFORTS:
        completion.complete(effort)
        remainder, used = completion.reduce(goal)
        if not remainder:
            return completion.certificate([(claim.left, claim.right, used)], whole=True)
        if completion.finished:
            break
    return None
