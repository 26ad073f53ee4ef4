"""Other things that a claim may have meant, which are tried before its failure counts as a refutation."""

from __future__ import annotations

from dataclasses import replace

from flint import fmpq

from eqcheck.numeric.evaluation import Evaluator, Undefined
from eqcheck.numeric.evaluation.relations import is_symmetric, means_definiteness
from eqcheck.numeric.evaluation.series import Series
from eqcheck.numeric.falsifier.comparison import Comparison
from eqcheck.numeric.falsifier.features import ClaimFeatures
from eqcheck.numeric.falsifier.outcome import Inconclusive, Outcome, Survival
from eqcheck.numeric.falsifier.rounding import is_decimal, loosened
from eqcheck.numeric.falsifier.search import search
from eqcheck.numeric.falsifier.trials import Failure
from eqcheck.numeric.precision import ball_precision
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.problem import Claim
from eqcheck.symbolic.tree.build import whole_number
from eqcheck.symbolic.tree.nodes import ZERO, Expr, call
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import replaced, subtrees

_SPARE_TERMS = 6
_GAPS_IN_A_SIDE = 10
"""The rounding of the decimals in a formula excuses a gap of at most a tenth of its value."""


def read_leniently(comparison: Comparison, failure: Failure, quick: bool) -> Outcome | None:
    """What becomes of a claim that fails as written. None if it stays refuted."""
    features = comparison.features
    if features.remainders:
        return _at_infinity(comparison, failure)
    if means_definiteness(features.claim):
        return _entry_by_entry(comparison, failure, quick)
    return _as_rounded(comparison, quick) if features.claim.operator in ("=", "approx") else None


def _at_infinity(comparison: Comparison, failure: Failure) -> Outcome | None:
    """`Inconclusive` if the O(...) term must be meant at infinity, and not at 0.

    In (n + 1)^2 = n^2 + O(n), the remainder would swallow its whole side at 0, and fits exactly at infinity.
    """
    claim, (remainder, *others) = comparison.features.claim, comparison.features.remainders
    if others or not is_scalar(claim.left):
        return None

    def lowest_power(expr: Expr, at_zero: bool) -> int:
        series = Series(Evaluator(comparison.system, failure.points[0], comparison.deadline), terms)
        scope = series.scope([expr], remainder.variable, fmpq(0) if at_zero else None, 1)
        return series.expansion(scope.value(replaced(expr, remainder, ZERO)), terms).leading().lowest

    terms, side = remainder.power + _SPARE_TERMS, claim.left if remainder in subtrees(claim.left) else claim.right
    try:
        with ball_precision(failure.result.bits):
            fits = lowest_power(side, True) >= remainder.power == -lowest_power(claim.left - claim.right, False)
    except (Undefined, Unsupported):
        return None
    reason = f"an O(...) term is understood as {remainder.variable.name} goes to 0, but this one fits only at infinity"
    return Inconclusive(reason) if fits else None


def _entry_by_entry(comparison: Comparison, failure: Failure, quick: bool) -> Outcome | None:
    """`Inconclusive` if an order between matrices that are not symmetric holds for each entry, as may be meant."""
    claim, (left, right) = comparison.features.claim, failure.result.sides[0]
    with ball_precision(failure.result.bits):
        if is_symmetric(left - right):
            return None
    stacked = replace(claim, left=call("vec", claim.left), right=call("vec", claim.right))
    if isinstance(search(replace(comparison, features=ClaimFeatures(stacked)), quick), Failure):
        return None
    return Inconclusive("an order between square matrices means definiteness, but this one holds only entry by entry")


def _as_rounded(comparison: Comparison, quick: bool) -> Outcome | None:
    """The outcome if the decimals of an equation are taken as rounded, or None if it stays refuted.

    It survives if ordinary rounding explains the gap, and is undecided if only a generous reading does. An
    approximation that still fails is refuted only if its decimals say how close it should be.
    """
    claim = comparison.features.claim
    approximate = claim.operator == "approx"
    vague = Inconclusive(
        "the sides are not equal, and the claim does not say how close they should be", admissible=True
    )
    # Rounding cannot excuse a ratio of the sides that changes with the variables.
    if claim.givens.variables and not approximate and loosened(claim, generously=False) and _varies(comparison):
        return None
    for generously in (False, True):
        if (loose := loosened(claim, generously)) is None:
            continue
        outcome = search(
            Comparison(ClaimFeatures(loose.claim), comparison.system, comparison.deadline, loose.ends), quick
        )
        if isinstance(outcome, Survival) and generously:
            return Inconclusive("the sides agree only if a decimal was cut off, or rounded on the way", admissible=True)
        if isinstance(outcome, Survival) and _magnifies_rounding(comparison):
            return vague
        if not isinstance(outcome, Failure):
            return Survival("it holds to the decimals that are written") if isinstance(outcome, Survival) else outcome
    # A whole number, as in `\pi \approx 3`, has no decimals to say how close it should be.
    is_round = whole_number(claim.right) is not None and not is_decimal(claim.right)
    if approximate and (claim.givens.variables or is_round or loosened(claim, generously=False) is None):
        return vague
    return None


def _magnifies_rounding(comparison: Comparison) -> bool:
    """Whether a formula in decimals is far from the other side, so that their rounding would excuse almost anything.

    If 1.01 is rounded, 1.01^1000 may be any number from 147 to 400 million.
    """
    claim = comparison.features.claim
    if claim.givens.variables or not is_scalar(claim.left) or is_decimal(claim.left) or is_decimal(claim.right):
        return False
    gap, allowed = call("abs", claim.left - claim.right), call("abs", claim.right) / _GAPS_IN_A_SIDE
    near = Claim("<=", gap, allowed, claim.givens)
    return isinstance(search(replace(comparison, features=ClaimFeatures(near)), quick=True), Failure)


def _varies(comparison: Comparison) -> bool:
    """Whether the ratio of the sides changes with the variables, which rounding cannot excuse."""
    claim = comparison.features.claim
    every = tuple(variable.symbol for variable in claim.givens.variables)
    constant = Claim("propto", claim.left, claim.right, claim.givens, every)
    return isinstance(search(replace(comparison, features=ClaimFeatures(constant)), quick=True), Failure)
