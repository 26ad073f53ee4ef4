"""The falsifier's decisions: which searches a claim needs, and what they come to."""

from __future__ import annotations

from dataclasses import replace

from eqcheck.numeric.falsifier.analysis import AnalyticNumbers
from eqcheck.numeric.falsifier.comparison import Comparison
from eqcheck.numeric.falsifier.expectations import without_expectations
from eqcheck.numeric.falsifier.features import ClaimFeatures
from eqcheck.numeric.falsifier.identities import unverifiable_equation, without
from eqcheck.numeric.falsifier.leniency import read_leniently
from eqcheck.numeric.falsifier.outcome import Inconclusive, Outcome, Refutation, Survival
from eqcheck.numeric.falsifier.search import search
from eqcheck.numeric.falsifier.sequences import with_periodic_sequences
from eqcheck.numeric.falsifier.shrink import shrunk
from eqcheck.numeric.falsifier.trials import Failure, failure_at, is_admissible, witness_of
from eqcheck.numeric.point import Point
from eqcheck.numeric.witness import Witness
from eqcheck.symbolic.deadline import NEVER, Deadline
from eqcheck.symbolic.errors import OutOfTime, Unsupported
from eqcheck.symbolic.probability.roles import is_abstract
from eqcheck.symbolic.problem import Assumption, Claim
from eqcheck.symbolic.tree.analytic import is_analytic
from eqcheck.symbolic.tree.nodes import INFINITY
from eqcheck.symbolic.tree.walk import subtrees


def falsify(
    claim: Claim, deadline: Deadline = NEVER, quick: bool = False, hint: Point | Witness | None = None
) -> Outcome:
    """Search for values at which the claim fails. Raises `BadDeclaration` if the declarations contradict each other.

    `quick` tries `hint` and a few small points, and does not shrink. It is for sifting many candidates, and its
    `Survival` is no verdict.
    """
    if is_abstract(claim):
        from eqcheck.numeric.probability.refute import falsify_on_tables

        return falsify_on_tables(claim, deadline, quick)
    try:
        claim = with_periodic_sequences(without_expectations(claim))
        if claim.operator == "propto" and not claim.over:
            return Inconclusive("a proportionality needs `over`: the variables on which the ratio must not depend")
        if says_finite(claim):
            return _finiteness(claim, deadline, quick)
        comparison = Comparison(ClaimFeatures(claim), AnalyticNumbers(), deadline)
        found = _at_hint(comparison, hint) or search(comparison, quick)
        if isinstance(found, Inconclusive) and not found.admissible and not quick and comparison.features.is_complex:
            comparison = replace(comparison, system=AnalyticNumbers(principal=True))
            found = search(comparison, quick)
        if isinstance(found, Survival) and not quick and (identity := unverifiable_equation(claim.givens, deadline)):
            return _without(identity, claim, deadline)
        if not isinstance(found, Failure):
            return found
        return read_leniently(comparison, found, quick) or _refutation(comparison, found, quick, claim)
    except (Unsupported, OutOfTime) as error:
        return Inconclusive.because(error)


def _without(identity: Assumption, claim: Claim, deadline: Deadline) -> Outcome:
    """A failure without the equation refutes nothing, as balls cannot show that the point meets it."""
    found = falsify(replace(claim, givens=without(identity, claim.givens)), deadline)
    if isinstance(found, Refutation):
        reason = "an assumed equation seems to hold at most points, but could be checked at only a few: leave it out"
        return Inconclusive(reason, admissible=True)
    return found


def says_finite(claim: Claim) -> bool:
    return (claim.operator, claim.right) == ("<", INFINITY) or (claim.operator, claim.left) == (">", INFINITY)


def _finiteness(claim: Claim, deadline: Deadline, quick: bool) -> Outcome:
    """A formula is finite wherever it has a value. A sum or an integral may diverge, which trials cannot rule out."""
    side = claim.left if claim.operator == "<" else claim.right
    if any(map(is_analytic, subtrees(side))) and claim.givens.variables:
        return Inconclusive("it is not known for which values this converges")
    found = falsify(replace(claim, operator="=", left=side, right=side), deadline, quick)
    return Survival("it had a value wherever it was tried") if isinstance(found, Survival) else found


def _at_hint(comparison: Comparison, hint: Point | Witness | None) -> Failure | None:
    if hint is None:
        return None
    features = comparison.features
    trial = (hint,) if isinstance(hint, Point) else (hint.point, hint.other) if hint.other else (hint.point,)
    names = frozenset(features.claim.givens.by_name)
    if len(trial) != 1 + (features.claim.operator == "propto") or not names <= trial[0].values.keys():
        return None
    moved = {name for name in names if trial[0].values[name] != trial[-1].values[name]}
    try:
        admissible = moved <= {symbol.name for symbol in features.claim.over} and all(
            is_admissible(comparison, point, names) for point in trial
        )
        return failure_at(comparison, trial) if admissible else None
    except Unsupported:
        return None


def _refutation(comparison: Comparison, failure: Failure, quick: bool, claim: Claim) -> Refutation:
    remainders = comparison.features.remainders
    failure = failure if quick else shrunk(comparison, failure)
    return Refutation(witness_of(claim, failure, remainders[0].variable.name if remainders else None))
