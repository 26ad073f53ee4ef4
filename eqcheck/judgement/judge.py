"""One unfolded claim: falsify first, since that takes milliseconds and guards the prover."""

from __future__ import annotations

from dataclasses import dataclass, replace

from eqcheck.judgement.control import is_vacuous
from eqcheck.judgement.faults import guarded
from eqcheck.judgement.reduction import Reduction, has_optimum, reduce, search
from eqcheck.numeric.falsifier import Inconclusive, Outcome, Refutation, Survival
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import BadDeclaration, Error, IllFormed, InputError, OutOfTime
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.probability.roles import has_unknown_law, is_abstract
from eqcheck.symbolic.problem import Assumption, Claim
from eqcheck.symbolic.prover import Proof, prove
from eqcheck.symbolic.tree.analytic import binders_in
from eqcheck.symbolic.tree.build import is_zero
from eqcheck.verdict import Cause, Status, Verdict


@dataclass(frozen=True)
class TriedClaim:
    """A claim after the falsifier. In `reduced`, closed forms stand for its integrals, limits and optima."""

    claim: Claim
    reduced: Claim
    outcome: Outcome
    conditions: tuple[str, ...] = ()
    steps: tuple[str, ...] = ()
    objection: str = ""
    """What trying the claim as written has to add. A claim with an objection is not proved."""
    missing_condition: str = ""
    """A condition on undeclared names that would exclude the counterexample."""


def judge(claim: Claim, deadline: Deadline) -> Verdict:
    return conclude(try_out(claim, deadline.share(0.6)), deadline)


def try_out(claim: Claim, deadline: Deadline) -> TriedClaim:
    """The stages before the prover: closed forms, the falsifier, and the guard that tries the claim as written."""
    if is_abstract(claim):
        from eqcheck.judgement.laws import try_on_tables

        tried = try_on_tables(claim, deadline, lambda ordinary: try_out(ordinary, deadline).outcome)
        return _under_a_model(claim, tried, deadline) if isinstance(tried, Claim) else TriedClaim(claim, claim, tried)
    reduction = reduce(claim, deadline.share(0.6))
    conditions = tuple(dict.fromkeys(map(str, reduction.conditions)))
    if not binders_in(claim.left, claim.right) or (has_unknown_law(claim) and not reduction.steps):
        return TriedClaim(claim, reduction.reduced, search(reduction.reduced, deadline), conditions, reduction.steps)
    untried = Inconclusive("a side has no value")
    outcome = untried if reduction.lasting_failures else search(reduction.reduced, deadline.share(0.7))
    return _as_written(TriedClaim(claim, reduction.reduced, outcome, conditions, reduction.steps), reduction, deadline)


def _under_a_model(claim: Claim, ordinary: Claim, deadline: Deadline) -> TriedClaim:
    """The trial of the ordinary claim that a stated model makes of this one.

    A formula for a density is meant on its support. So a claim that fails is tried again there, and the support becomes
    a condition.
    """
    from eqcheck.symbolic.probability.stated import named_supports

    trial = try_out(ordinary, deadline)
    bounds = guarded(named_supports, claim, deadline) if isinstance(trial.outcome, Refutation) else []
    if isinstance(bounds, Error) or not bounds:
        return trial
    givens = replace(ordinary.givens, assumptions=(*ordinary.givens.assumptions, *map(Assumption, bounds)))
    try:
        inside = try_out(replace(ordinary, givens=givens), deadline)
    except BadDeclaration:
        return trial
    if isinstance(inside.outcome, Inconclusive) and inside.outcome.empty:
        return trial
    return replace(inside, conditions=(*inside.conditions, *map(latex, bounds)))


def _as_written(trial: TriedClaim, reduction: Reduction, deadline: Deadline) -> TriedClaim:
    """The trial, corrected by any objection that the claim as it is written raises against its closed forms."""
    from eqcheck.judgement.as_written import Objection, objection_to, objection_to_witness

    if isinstance(trial.outcome, Refutation):
        result = guarded(objection_to_witness, trial.claim, trial.reduced, trial.outcome.witness, deadline)
        objection = None if isinstance(result, Error) else result
    else:
        result = guarded(objection_to, trial.claim, reduction, deadline)
        objection = (
            Objection(f"it could not be tried as it is written: {result}") if isinstance(result, Error) else result
        )
    if objection is None:
        return trial
    if (refutation := objection.refutation) is not None:
        return TriedClaim(
            trial.claim,
            refutation.witness.claim,
            refutation,
            objection=objection.reason,
            missing_condition=objection.missing_condition,
        )
    if objection.voids_trials and has_optimum(trial.claim) and not has_optimum(trial.reduced):
        # A bound on an optimum can be tried without any closed form.
        return TriedClaim(trial.claim, trial.claim, search(trial.claim, deadline), objection=objection.reason)
    if objection.voids_trials:
        return replace(trial, outcome=Inconclusive(objection.reason))
    return replace(trial, objection=objection.reason)


def conclude(trial: TriedClaim, deadline: Deadline) -> Verdict:
    """The verdict on a tried claim.

    The prover runs only without an objection, and if both sides have values somewhere.
    """
    verdict = _by_trials(trial)
    outcome = trial.outcome
    may_be_proved = isinstance(outcome, Survival) or (isinstance(outcome, Inconclusive) and outcome.admissible)
    if may_be_proved and not trial.objection:
        # A claim that is already tested is not worth the whole time limit.
        proof = guarded(_prove, trial.reduced, deadline.share(0.4 if isinstance(outcome, Survival) else 0.9))
        if proof is not None and not isinstance(proof, Error):
            verdict = Verdict(
                Status.PROVED,
                method=f"closed forms, then {proof.method}" if trial.steps else proof.method,
                conditions=tuple(dict.fromkeys((*trial.conditions, *proof.conditions))),
                explanation=(*trial.steps, *proof.explanation),
            )
    return _controlled(verdict, trial, deadline) if verdict else verdict


def _prove(claim: Claim, deadline: Deadline) -> Proof | None:
    if not has_unknown_law(claim):
        return prove(claim, deadline)
    from eqcheck.symbolic.probability.proof import prove_for_every_law

    return prove_for_every_law(claim, deadline)


def _by_trials(trial: TriedClaim) -> Verdict:
    """The verdict that the falsifier's outcome alone supports: `refuted`, `tested` or `undecided`."""
    outcome = trial.outcome
    verdict = Verdict(Status.UNDECIDED, conditions=trial.conditions, explanation=trial.steps)
    if isinstance(outcome, Refutation):
        reason = f"it fails {outcome.witness}" if outcome.witness.values else str(outcome.witness)
        verdict = replace(verdict, status=Status.REFUTED, method="counterexample", witness=outcome.witness)
    elif isinstance(outcome, Survival):
        reason, verdict = outcome.reason, replace(verdict, status=Status.TESTED, method="trials")
    else:
        reason, verdict = outcome.reason, replace(verdict, cause=Cause.TIME if outcome.late else None)
    return replace(verdict, reason=f"{reason}; {trial.objection}" if trial.objection else reason)


def _controlled(confirmation: Verdict, trial: TriedClaim, deadline: Deadline) -> Verdict:
    """The confirmation, or `undecided` if both sides are 0 by accident.

    Sides may well be 0 as declared. So the control runs only if a name has a default of ours, or if the claim was
    tested only where quadrature can reach.
    """
    claim = trial.claim
    is_guessed = any(variable.guessed for variable in claim.givens.variables)
    rests_on_quadrature = confirmation.status is Status.TESTED and bool(
        binders_in(trial.reduced.left, trial.reduced.right)
    )
    if not (is_guessed or rests_on_quadrature) or is_zero(claim.left) or is_zero(claim.right):
        return confirmation
    if guarded(is_vacuous, claim, deadline.share(0.5), trial.reduced) is not True:
        return confirmation
    what = "constant" if claim.operator == "propto" else "0"
    where = "wherever it was tried" if confirmation.status is Status.TESTED else "under the defaults"
    return Verdict(Status.UNDECIDED, reason=f"both sides are {what} {where}, so a spoiled claim would hold as well")


def verdict_on_error(error: Error) -> Verdict:
    """The verdict for a claim whose reading or judgement failed.

    A bad declaration is the caller's fault, and is raised.
    """
    if isinstance(error, BadDeclaration):
        raise error
    if not isinstance(error, InputError):
        return Verdict(Status.UNDECIDED, reason=str(error), cause=Cause.TIME if isinstance(error, OutOfTime) else None)
    diagnostic = error.diagnostic
    if not isinstance(error, IllFormed):
        return Verdict(Status.UNREADABLE, reason=str(diagnostic), diagnostic=diagnostic)
    reason = diagnostic.message
    if diagnostic.notes:
        reason += ": " + ", and ".join(note.text for note in diagnostic.notes)
    if diagnostic.help:
        reason += f"; {diagnostic.help}"
    return Verdict(Status.ILL_FORMED, method="shapes", reason=reason, diagnostic=diagnostic)
