"""The falsifier's decisions: which searches a claim needs, and what they come to."""

from __future__ import annotations

from dataclasses import replace

from eqcheck.numeric.falsifier.analysis import AnalyticNumbers
from eqcheck.numeric.falsifier.comparison import Comparison
from eqcheck.numeric.falsifier.expectations import untried_dependence, with_dependence, without_expectations
from eqcheck.numeric.falsifier.features import ClaimFeatures
from eqcheck.numeric.falsifier.identities import unverifiable_equation, without
from eqcheck.numeric.falsifier.leniency import read_leniently
from eqcheck.numeric.falsifier.outcome import Inconclusive, Outcome, Refutation, Survival
from eqcheck.numeric.falsifier.search import search
from eqcheck.numeric.falsifier.sequences import with_periodic_sequences
from eqcheck.numeric.falsifier.shrink import shrunk
from eqcheck.numeric.falsifier.trials import Failure, failure_at, is_admissible, witness_of
from eqcheck.numeric.point import Point, base_name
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
    # A claim about unknown laws is tried on finite tables of probabilities.
    if is_abstract(claim):
        from eqcheck.numeric.probability.refute import falsify_on_tables

        return falsify_on_tables(claim, deadline, quick)
    written = claim
    try:
        claim = with_periodic_sequences(without_expectations(claim))
        if claim.operator == "propto" and not claim.over:
            return Inconclusive("a proportionality needs `over`: the variables on which the ratio must not depend")
        if says_finite(claim):
            return _finiteness(claim, deadline, quick)
        comparison = Comparison(ClaimFeatures(claim), AnalyticNumbers(), deadline)
        outcome = _at_hint(comparison, hint) or search(comparison, quick)
        if (
            isinstance(outcome, Inconclusive)
            and not outcome.admissible
            and not quick
            and comparison.features.is_complex
        ):
            # A claim with complex numbers may mean the principal values of roots and logarithms of negative ones.
            comparison = replace(comparison, system=AnalyticNumbers(principal=True))
            outcome = search(comparison, quick)
        # A survival may be due to the draws: they take laws as independent, or meet an equation at few points only.
        if isinstance(outcome, Survival) and not quick and (doubt := _needs_independence(written, deadline)):
            return Inconclusive(doubt, admissible=True)
        if isinstance(outcome, Survival) and not quick and (identity := unverifiable_equation(claim.givens, deadline)):
            return _falsify_without(identity, claim, deadline)
        if not isinstance(outcome, Failure):
            return outcome
        return read_leniently(comparison, outcome, quick) or _refutation(comparison, outcome, quick, claim)
    except (Unsupported, OutOfTime) as error:
        return Inconclusive.because(error)


def _needs_independence(claim: Claim, deadline: Deadline) -> str | None:
    """The doubt that a claim has held only because a variable of unknown law was independent of the stated ones."""
    if (names := untried_dependence(claim)) is None:
        return None
    dependent = with_dependence(claim)
    if dependent is not None and isinstance(falsify(dependent, deadline, quick=True), Survival):
        return None
    return f"it holds if {' and '.join(map(base_name, names))} are independent, which is not declared"


def _falsify_without(identity: Assumption, claim: Claim, deadline: Deadline) -> Outcome:
    """The outcome of the claim without an assumed equation that could be checked at only a few points.

    A failure then refutes nothing, as balls cannot show that the point meets the equation.
    """
    outcome = falsify(replace(claim, givens=without(identity, claim.givens)), deadline)
    if isinstance(outcome, Refutation):
        reason = "an assumed equation seems to hold at most points, but could be checked at only a few: leave it out"
        return Inconclusive(reason, admissible=True)
    return outcome


def says_finite(claim: Claim) -> bool:
    return (claim.operator, claim.right) == ("<", INFINITY) or (claim.operator, claim.left) == (">", INFINITY)


def _finiteness(claim: Claim, deadline: Deadline, quick: bool) -> Outcome:
    """The outcome of `side < infinity`, which holds wherever the side has a value.

    A sum or an integral with parameters may diverge for some of them, which trials cannot rule out.
    """
    side = claim.left if claim.operator == "<" else claim.right
    if any(map(is_analytic, subtrees(side))) and claim.givens.variables:
        return Inconclusive("it is not known for which values this converges")
    outcome = falsify(replace(claim, operator="=", left=side, right=side), deadline, quick)
    return Survival("it had a value wherever it was tried") if isinstance(outcome, Survival) else outcome


def _at_hint(comparison: Comparison, hint: Point | Witness | None) -> Failure | None:
    """The failure at the hinted point, if that is admissible for this claim too and the claim fails there."""
    if hint is None:
        return None
    claim = comparison.features.claim
    first, second = (hint, None) if isinstance(hint, Point) else (hint.point, hint.other)
    trial = (first, second) if second else (first,)
    names = frozenset(claim.givens.by_name)
    points_needed = 2 if claim.operator == "propto" else 1
    if len(trial) != points_needed or not names <= trial[0].values.keys():
        return None
    moved = {name for name in names if trial[0].values[name] != trial[-1].values[name]}
    if not moved <= {symbol.name for symbol in claim.over}:
        return None
    try:
        admissible = all(is_admissible(comparison, point, names) for point in trial)
        return failure_at(comparison, trial) if admissible else None
    except Unsupported:
        return None


def _refutation(comparison: Comparison, failure: Failure, quick: bool, claim: Claim) -> Refutation:
    remainders = comparison.features.remainders
    failure = failure if quick else shrunk(comparison, failure)
    return Refutation(witness_of(claim, failure, remainders[0].variable.name if remainders else None))
