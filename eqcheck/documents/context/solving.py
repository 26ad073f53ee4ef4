"""One task into its verdict. A step is refuted only if it fails against every value that the text allows."""

from __future__ import annotations

from dataclasses import replace
from itertools import takewhile

from eqcheck.claims.excuses import excused
from eqcheck.documents.context.chains import PROPORTIONAL
from eqcheck.documents.context.doubts import Finding, Weight
from eqcheck.documents.context.examining import Examiner, Outcome
from eqcheck.documents.context.task import UNJUDGED, Left, Origin, Role, Task
from eqcheck.documents.context.unjudged import definition, density, no_claim
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import Span
from eqcheck.verdict import Status, Verdict


def verdict_on(task: Task, timeout: float | None) -> Verdict:
    deadline = Deadline.after(timeout)
    if task.role in UNJUDGED:
        verdict = no_claim(task)
    elif task.role is Role.DENSITY:
        verdict = density(task, deadline)
    else:
        verdict = _step(Examiner(task, deadline))
    return replace(verdict, sign=task.sign, steps=())


def _step(examiner: Examiner) -> Verdict:
    task = examiner.task
    outcomes: list[Outcome] = []
    for left in task.lefts:
        if outcomes and not _is_worth_trying(examiner, left, outcomes):
            continue
        outcome = examiner.examine(left)
        if not outcome.verdict:
            outcomes.append(outcome)
        elif (
            outcomes and outcomes[0].left.source == "written" and outcomes[0].weight >= Weight.SUSPECT and task.is_claim
        ):
            return _failed(examiner, outcomes[0], recovers=True)
        else:
            return _confirmed(examiner, outcome)
    if not outcomes:
        return definition(task, examiner.stage)
    own, failure = outcomes[0], max(outcomes, key=lambda outcome: outcome.weight)
    failure = _unless_open(outcomes, failure)
    is_malformed = (
        own.verdict.status is Status.ILL_FORMED and own.weight is Weight.FIRM and examiner.is_written(own.left)
    )
    # A proof starts afresh from the definition of what its theorem is about.
    starts_proof = own.left.source == "theorem" and failure.weight <= Weight.DOUBTFUL
    if starts_proof or not (task.is_claim or is_malformed):
        return definition(task, examiner.stage)
    return _failed(examiner, failure, recovers=False) if failure.finding else _placed(examiner, own.verdict, own.left)


def _unless_open(outcomes: list[Outcome], failure: Outcome) -> Outcome:
    """A failure against another display counts for less if the comparison with a nearer value has settled nothing."""
    if all(each.finding for each in takewhile(lambda each: each is not failure, outcomes)):
        return failure
    if failure.left.source == "theorem" and failure.weight > Weight.DOUBTFUL:
        return failure.doubted("only against the value in the theorem, so the slip may be there")
    if failure.left.source == "earlier" and failure.weight > Weight.QUESTIONABLE:
        return replace(
            failure, finding=Finding(Weight.QUESTIONABLE, "it may agree with a later value of its left side")
        )
    return failure


def _is_worth_trying(examiner: Examiner, left: Left, outcomes: list[Outcome]) -> bool:
    """A theorem's value, which is yet to be proved, does not excuse a failure against the proof's."""
    if left.source == "theorem" and any(
        each.weight > Weight.DOUBTFUL and each.left.source != "theorem" for each in outcomes
    ):
        return False
    # Nor does a value up to a constant excuse a wrong constant.
    if left.sign == PROPORTIONAL and any(each.weight >= Weight.SUSPECT and each.left.sign == "=" for each in outcomes):
        return False
    own = outcomes[0]
    span = own.verdict.diagnostic and own.verdict.diagnostic.span
    is_on_right = span is not None and span.start >= len(examiner.text(own.left)) - len(examiner.task.right)
    is_senseless = own.verdict.status is Status.UNREADABLE or own.weight is Weight.FIRM
    is_late = any(each.is_late and each.left is own.left and examiner.is_written(own.left) for each in outcomes)
    return not (is_on_right and is_senseless) and not is_late and bool(examiner.deadline.remaining)


def _confirmed(examiner: Examiner, outcome: Outcome) -> Verdict:
    trial, verdict = outcome.trial, outcome.verdict
    chosen = {binding.name for binding in trial.scene.chosen}
    given = [
        *(each.line for each in trial.used if each.name in chosen and each.origin is Origin.TEXT),
        *trial.scene.facts,
    ]
    remarks = (
        verdict.reason,
        f"given {' and '.join(f'`{line}`' for line in given)}" * bool(given),
        "against an earlier value of its left side" * (not examiner.is_written(outcome.left)),
        f"as a function of {', '.join(outcome.over)}" * (len(examiner.task.over) > 1 and bool(outcome.over)),
    )
    return replace(verdict, reason="; ".join(filter(None, remarks)), defaults=trial.defaults)


def _failed(examiner: Examiner, failure: Outcome, recovers: bool) -> Verdict:
    """`recovers` says that the right side does equal an earlier member."""
    role, finding, verdict = examiner.task.role, failure.finding, failure.verdict
    assert finding is not None
    if role is Role.CONSEQUENCE and verdict.status is Status.REFUTED:
        finding = Finding(Weight.DOUBTFUL, "it may follow from the equations that the text is solving")
    elif recovers and role is not Role.STEP:
        finding = Finding(Weight.DOUBTFUL, "it agrees with an earlier value of its left side")
    elif failure.fix:
        return replace(_placed(examiner, verdict, failure.left), fixes=(failure.fix,))
    if finding.weight > Weight.DOUBTFUL:
        returns = not recovers and examiner.returns(failure)
        stands = finding.weight is Weight.FIRM or recovers or returns
        if stands or finding.weight is Weight.SUSPECT:
            is_on_right = returns or role is Role.STEP or not examiner.is_written(failure.left)
            verdict = examiner.repaired(failure, not stands, suspect=0 if recovers else 1 if is_on_right else None)
        if stands or (finding.weight is Weight.SUSPECT and examiner.is_slip(failure, verdict.fixes)):
            remark = "; the right side agrees with an earlier member, so the slip is on the left" * recovers
            verdict = replace(verdict, reason=verdict.reason + remark, defaults=failure.trial.defaults)
            return _placed(examiner, verdict, failure.left)
    if finding.is_equation:
        return Verdict(Status.DEFINITION, verdict.reading, reason=f"no identity: {finding.doubt}")
    opening = "the shapes do not agree" if verdict.status is Status.ILL_FORMED else "it fails as read"
    verdict = excused(verdict, f"{opening}, but {finding.doubt}", verdict.cause)
    return replace(verdict, diagnostic=None, defaults=failure.trial.defaults)


def _placed(examiner: Examiner, verdict: Verdict, left: Left) -> Verdict:
    """A verdict against another left side, with its spans and fixes moved to the claim as written."""
    if examiner.is_written(left):
        return verdict
    task, text = examiner.task, examiner.text(left)
    start = len(text) - len(task.right)

    def moved(span: Span) -> Span:
        return Span(span.start + task.right_start - start, span.end + task.right_start - start)

    fixes = tuple(task.claim[: task.right_start] + fix[start:] for fix in verdict.fixes if fix[:start] == text[:start])
    diagnostic = verdict.diagnostic
    if diagnostic and diagnostic.span and diagnostic.span.start >= start and diagnostic.source == text:
        notes = tuple(note._replace(span=moved(note.span)) for note in diagnostic.notes)
        diagnostic = diagnostic._replace(span=moved(diagnostic.span), notes=notes, source=task.claim)
    return replace(verdict, fixes=fixes, diagnostic=diagnostic)
