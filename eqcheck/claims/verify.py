"""A written claim: which of its readings stands, and the verdict on each step of it."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from eqcheck.claims.excuses import for_want_of, unless_assumed, unless_guessed, unless_meant_in_general
from eqcheck.claims.inputs import as_latex, deadline_after
from eqcheck.claims.ranking import Fit, Ranked, against_likelier, rank, with_conventions
from eqcheck.claims.usual import usual_condition
from eqcheck.judgement.faults import guarded, noting_interruptions
from eqcheck.judgement.judge import TriedClaim, conclude, try_out, verdict_on_error
from eqcheck.numeric.falsifier import Refutation, Survival, falsify
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.declarations import Scope, declare
from eqcheck.symbolic.errors import BadDeclaration, Error, Unreadable
from eqcheck.symbolic.probability.roles import has_unknown_law
from eqcheck.symbolic.problem import Claim
from eqcheck.symbolic.reading import Lines, Reading, Step, defaults_of, readings
from eqcheck.verdict import Verdict


@noting_interruptions
def verify(
    claim: object, let: Lines = (), over: Lines = (), timeout: float | None = 10, repair: bool = True
) -> Verdict:
    r"""Prove or refute an equation, an inequality or a proportionality, or a chain of them.

    `claim` is LaTeX or a SymPy relation, and `let` a declaration or a list of them. For `\propto`, `over` names the
    variables on which the ratio must not depend. `repair=False` skips the search for fixes.
    Only a bad declaration raises, as `eqcheck.InputError`.
    """
    deadline = deadline_after(timeout)
    try:
        text, let, over = as_latex(claim, let, over)
    except Unreadable as error:
        return verdict_on_error(error)
    return judge_text(text, declare(let), over, deadline, repair)


def judge_text(
    text: str,
    scope: Scope,
    over: Lines,
    deadline: Deadline,
    repair: bool = True,
    suspect: int | None = None,
    repair_withheld: bool = False,
) -> Verdict:
    """The verdict on a claim in LaTeX: rank its readings, judge each step, and repair the worst step if it fails.

    `suspect` is the side, 0 or 1, that a fix should rather edit. `repair_withheld` also repairs a failure that a doubt
    keeps from counting.
    """
    trials: dict[Claim, TriedClaim] = {}
    ranked = guarded(lambda: rank(readings(text, scope, over, deadline), partial(_fits, trials, deadline), deadline))
    if isinstance(ranked, Error):
        return verdict_on_error(ranked)
    best, likeliest = ranked
    steps = _step_verdicts(best, likeliest, trials, deadline)
    worst = max(range(len(steps)), key=lambda place: (steps[place].status.severity, steps[place].withheld is not None))
    reading = (best if steps[worst].status.fails else likeliest).reading

    def repaired(failed: Verdict) -> Verdict:
        from eqcheck import repairs

        draft = repairs.Draft(text, reading, scope, over)
        result = guarded(repairs.repair, draft, worst, failed.witness, deadline, suspect)
        if isinstance(result, Error):
            return failed
        return replace(failed, fixes=result.fixes, reason="; ".join((failed.reason, *result.diagnosis)))

    if repair and steps[worst].status.fails:
        steps[worst] = repaired(steps[worst])
    elif repair_withheld and (withheld := steps[worst].withheld) is not None:
        steps[worst] = replace(steps[worst], withheld=repaired(withheld))
    return _chain_verdict(steps, worst, reading)


def _step_verdicts(
    best: Ranked[Reading], likeliest: Ranked[Reading], trials: dict[Claim, TriedClaim], deadline: Deadline
) -> list[Verdict]:
    """The verdict on each step of the best reading. One that does not fail is checked against the likeliest reading."""
    verdicts = []
    for place, step in enumerate(best.reading.steps):
        share = deadline.share(min(1, 2 / (len(best.fits) - place)))
        verdict = _described_verdict(step, best.reading, trials, share)
        likelier = likeliest.reading.steps[place]
        if likelier.claim != step.claim and likeliest.fits[place] is not Fit.SENSELESS and not verdict.status.fails:
            likelier_verdict = _described_verdict(likelier, likeliest.reading, trials, share)
            verdict = against_likelier(verdict, best.reading.conventions, likelier_verdict)
        verdicts.append(verdict)
    return verdicts


def _chain_verdict(steps: list[Verdict], worst: int, reading: Reading) -> Verdict:
    """The worst step's verdict, with the conditions, defaults and explanations of all steps."""
    if len(steps) == 1:
        return replace(steps[0], steps=tuple(steps))
    return replace(
        steps[worst],
        reading=reading.latex,
        conditions=tuple(dict.fromkeys(condition for step in steps for condition in step.conditions)),
        defaults=tuple(dict.fromkeys(default for step in steps for default in step.defaults)),
        explanation=tuple(line for step in steps for line in step.explanation),
        steps=tuple(steps),
    )


def _fits(trials: dict[Claim, TriedClaim], deadline: Deadline, reading: Reading) -> list[Fit]:
    """How the falsifier finds each step. It adds to `trials`, since readings share most of their steps."""
    fits = []
    for place, step in enumerate(reading.steps):
        if isinstance(step.claim, Error):
            fits.append(Fit.of_error(step.claim))
            continue
        if step.claim not in trials:
            trials[step.claim] = try_out(step.claim, deadline.share(min(0.6, 1.5 / (len(reading.steps) - place))))
        outcome = trials[step.claim].outcome
        if isinstance(outcome, Survival):
            fits.append(Fit.HOLDS)
        else:
            fits.append(Fit.FALSE if isinstance(outcome, Refutation) else Fit.UNSETTLED)
    return fits


def _verdict(step: Step, trials: dict[Claim, TriedClaim], deadline: Deadline) -> Verdict:
    """The verdict on one tried step. A refutation stands only if none of the excuses applies.

    Each excuse that does apply takes the witness away. If the refutation stands and some name is declared, its reason
    names any usual condition under which the claim would hold.
    """
    if isinstance(step.claim, Error):
        return verdict_on_error(step.claim)
    trial = trials[step.claim]
    verdict = conclude(trial, deadline)
    if (witness := verdict.witness) is None:
        return verdict
    if trial.missing_condition and not step.doubts:
        return for_want_of(verdict, trial.missing_condition)

    def holds(claim: Claim) -> bool:
        try:
            survives = isinstance(guarded(falsify, claim, deadline, quick=True, hint=witness), Survival)
            return survives and isinstance(guarded(falsify, claim, deadline), Survival)
        except BadDeclaration:
            return False

    if has_unknown_law(trial.claim):
        verdict = unless_assumed(verdict, trial.claim, step.doubts, deadline)
    if verdict.witness is not None:
        verdict = unless_meant_in_general(verdict, trial.reduced, holds)
    if verdict.witness is None:
        return verdict
    verdict = unless_guessed(verdict, trial.reduced, step.doubts, holds, deadline, step.loose)
    if verdict.witness is None:
        return verdict
    variables = trial.reduced.givens.variables
    if not all(each.guessed for each in variables) and (condition := usual_condition(trial.reduced, variables, holds)):
        verdict = replace(verdict, reason=f"{verdict.reason}; holds if {condition}")
    if trial.steps and trial.reduced.givens == trial.claim.givens:
        # The witness's script gets the claim as written, and so integrates for itself.
        return replace(verdict, witness=replace(witness, claim=trial.claim))
    return verdict


def _described_verdict(step: Step, reading: Reading, trials: dict[Claim, TriedClaim], deadline: Deadline) -> Verdict:
    """The step's verdict with how it was read: its LaTeX, the place of its sign, the defaults and the conventions."""
    defaults = (*defaults_of(step.claim.givens), *reading.notes) if isinstance(step.claim, Claim) else ()
    is_read = step.left is not None or step.right is not None
    describe = partial(replace, reading=step.latex if is_read else "", sign=step.sign, defaults=defaults)
    verdict = describe(_verdict(step, trials, deadline))
    if verdict.withheld is not None:
        verdict = replace(verdict, withheld=describe(verdict.withheld))
    return with_conventions(verdict, reading.conventions)
