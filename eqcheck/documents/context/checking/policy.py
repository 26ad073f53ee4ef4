"""The verdict on one step.

The step is confirmed by the first interpretation that holds on firm grounds and passes the control. Otherwise its
nearest failure is weighed: without reasonable doubt it is refuted, with a small edit that mends it it is suspect, and
else it is a definition or a condition if it has the form of one, and undecided if not.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from eqcheck.claims.excuses import excused
from eqcheck.claims.verify import judge_text
from eqcheck.documents.context.checking.doubts import REASONABLE, Weighed, works_out
from eqcheck.documents.context.checking.examination import Examination
from eqcheck.documents.context.checking.failures import (
    EDIT_SECONDS,
    FailedTrial,
    by_its_chain,
    evidence_in,
    failures_in,
    qualm_about,
)
from eqcheck.documents.context.checking.slips import fixes_of
from eqcheck.documents.context.checking.tracing import Tracing, placed
from eqcheck.documents.context.checking.trials import Trial
from eqcheck.documents.context.formulas.names import Name
from eqcheck.documents.context.formulas.rewriting import is_differentiated, subject_of
from eqcheck.documents.context.formulas.terms import HARD, Form, TextTerm, quantities
from eqcheck.documents.context.task import Footing, Role, Task
from eqcheck.documents.context.text.cues import Cue
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.doubts import Code
from eqcheck.symbolic.errors import Error, OutOfTime
from eqcheck.verdict import Cause, Status, Verdict

_MOST_NEAR_MISSES = 2
_A_WRONG_SIGN = 1.05
"""The cost of that edit, and less than that of a transpose, which authors drop from a symmetric matrix."""
_REPAIR_SECONDS = 1.5


def verdict_on_step(task: Task, deadline: Deadline) -> Verdict:
    """The policy above, for one claim. A repeat of an earlier equation is a `definition`, unless it is reported."""
    try:
        examination = Examination(task, deadline)
        if (trial := examination.confirmation()) is not None:
            return _unless_its_proof_fails(task, trial, deadline)
        verdict = _unconfirmed(examination)
    except OutOfTime as error:
        return Verdict(Status.UNDECIDED, reason=str(error), cause=Cause.TIME)
    if examination.is_repeat and not verdict.status.is_finding:
        return Verdict(Status.DEFINITION, reason="repeats an earlier equation")
    return verdict


def verdict_on_clause(task: Task, explained: Task, deadline: Deadline) -> Verdict | None:
    """The verdict on the definition in "... = N(m, v), where m = ...", by way of the step that it explains.

    The definition is right if the step holds with it, and suspect if an edit of it makes the step hold. Otherwise the
    result is None.
    """

    def uses_it(trial: Trial) -> bool:
        return any(each.right == task.right for each in trial.interpretation.hypotheses)

    with suppress(OutOfTime):
        examination = Examination(explained, deadline)
        if (trial := examination.confirmation()) is not None:
            verdict = replace(_confirmed(explained, trial), reason="the step that it explains holds with it")
            return replace(verdict, diagnostic=None) if uses_it(trial) else None
        for failure in failures_in(examination)[:1]:
            is_real = uses_it(failure.trial) and qualm_about(examination, failure) is None
            if is_real and (fixes := evidence_in(examination, failure, None, task)):
                verdict = _suspect(task, failure, fixes)
                return replace(verdict, reason=f"the step that it explains fails with it: {verdict.reason}")
    return None


def _confirmed(task: Task, trial: Trial) -> Verdict:
    """The verdict of a trial that holds, with a remark on each guess that narrows it."""
    query, verdict = trial.query, trial.verdict
    remarks = (
        verdict.reason,
        f"as a function of {', '.join(query.over)}" if len(task.over) > 1 and query.over else "",
        "for scalars, though not for matrices" if query.guess.as_scalars[1:] and not query.guess.lines else "",
    )
    return replace(placed(task, trial, verdict), reason="; ".join(filter(None, remarks)))


def _unless_its_proof_fails(task: Task, trial: Trial, deadline: Deadline) -> Verdict:
    """The confirmation, unless the step is a theorem's and rests on a step of its proof that is reported."""
    used = {hypothesis.right for hypothesis in trial.interpretation.hypotheses}
    for step in (each for each in task.proof if each.right in used or each is task.proof[-1]):
        if verdict_on_step(step, deadline.share(0.5)).status.is_finding:
            return Verdict(Status.UNDECIDED, reason="a step of its proof is in question")
    return _confirmed(task, trial)


def _unconfirmed(examination: Examination) -> Verdict:
    """The verdict on a step that no interpretation confirms, by its nearest failure."""
    task = examination.task
    if excuse := next((trial for tried in examination.tried for trial in tried if _is_excused(trial)), None):
        return _excused(examination, excuse)
    failures = failures_in(examination)
    if examination.is_repeat:
        # The chain that it repeats was judged where it stands.
        failures = [each for each in failures if not each.mismatch and not _uses_own_chain(task, each.trial)]
    if not failures:
        return _unsettled(examination)
    if (qualm := qualm_about(examination, failures[0])) is not None:
        return _undecided(examination, failures[0], [qualm])
    # `side` is the one to blame. The left one, 0, is also the right side of the step before.
    nearest, side = by_its_chain(examination, failures[0])
    if side == 0 and nearest.verdict.status is Status.ILL_FORMED:
        return Verdict(Status.UNDECIDED, reason="the member before it is ill-formed")
    if nearest.cost >= REASONABLE:
        return _in_doubt(examination, nearest, failures[1:_MOST_NEAR_MISSES], side)
    verdict = _refuted(task, nearest, side, examination.deadline)
    if failures[0].cost < REASONABLE or all(map(_is_plain, task.sides)):
        return verdict
    # Only its chain has lifted the doubts, and the members around it may both rest on a sense that was not caught.
    if verdict.fixes:
        return _suspect(task, failures[0], verdict.fixes)
    return _undecided(examination, failures[0], failures[0].doubts)


def _in_doubt(
    examination: Examination, nearest: FailedTrial, others: Sequence[FailedTrial], side: int | None
) -> Verdict:
    """The verdict if there is reasonable doubt: suspect if a small edit mends this failure, or one almost as near."""
    task = examination.task
    rivals = (each for each in others if each.mismatch <= nearest.mismatch + 1)
    for failure in (nearest, *rivals):
        fixes = evidence_in(examination, failure, side, task)
        if fixes and (failure is nearest or qualm_about(examination, failure) is None):
            is_swap = _only_trades_declared_names(examination, failure)
            return _refuted(task, failure, side, examination.deadline) if is_swap else _suspect(task, failure, fixes)
    is_opaque = bool(nearest.trial.query.atoms.meanings) and nearest.mismatch and not examination.excuses
    if is_opaque and (verdict := _unsettled(examination)).status is not Status.UNDECIDED:
        return verdict
    return _undecided(examination, nearest, nearest.doubts)


def _is_plain(side: TextTerm) -> bool:
    """Whether it is arithmetic on single letters."""
    return side.forms.isdisjoint(HARD) and all(name == Name(name.base) for name in side.names)


def _uses_own_chain(task: Task, trial: Trial) -> bool:
    """Whether the trial substituted for a whole side of the step."""
    keys = {side.key for side in task.sides}
    return any(each.sides[0].key in keys for each in trial.interpretation.hypotheses)


def _only_trades_declared_names(examination: Examination, failure: FailedTrial) -> bool:
    """Whether the only doubt about a chain's step is that it has one declared name in place of another.

    The two might be equal. But if a small edit mends the step, one was simply written for the other.
    """
    doubts = [each.doubt for each in failure.doubts if each.cost]
    if examination.task.role is not Role.STEP or [each.code for each in doubts] != [Code.DEPENDENCE]:
        return False
    return len(doubts[0].names) == 2 and all(map(examination.trials.lines.declares, doubts[0].names))


def _excused(examination: Examination, trial: Trial) -> Verdict:
    """The verdict on a step that holds only under a usual condition, or in a less likely reading.

    It is undecided, unless a change of sign mends it: a condition such as "the mean is 0" also excuses a wrong sign, by
    making its term vanish.
    """
    task, verdict = examination.task, placed(examination.task, trial, trial.verdict)
    is_conditional = all(doubt.code is Code.DEFAULT for doubt in trial.verdict.doubts)
    is_firm = all(each.footing is not Footing.UNSURE for each in trial.interpretation.hypotheses)
    if is_conditional and is_firm and task.relation == "=" and trial.query.is_whole:
        deadline = examination.deadline.share(0.5, EDIT_SECONDS)
        if fixes := fixes_of(task, trial, _A_WRONG_SIGN, None, deadline):
            return replace(verdict, status=Status.SUSPECT, reason="it fails in general", fixes=fixes, cause=None)
    return _unless_a_definition(task, verdict, None)


def _is_excused(trial: Trial) -> bool:
    """Whether it holds under a usual condition that nobody has stated, or in a less likely reading."""
    return any(doubt.code in (Code.DEFAULT, Code.READING) for doubt in trial.verdict.doubts)


def _suspect(task: Task, failure: FailedTrial, fixes: tuple[str, ...]) -> Verdict:
    doubts = tuple(dict.fromkeys(doubt for doubt, _ in sorted(failure.doubts, key=lambda each: -each.cost)))
    return replace(placed(task, failure.trial, failure.verdict), status=Status.SUSPECT, fixes=fixes, doubts=doubts)


def _refuted(task: Task, failure: FailedTrial, side: int | None, deadline: Deadline) -> Verdict:
    """The failure as the step's verdict, with fixes: from a second judgement with repairs on, or else small edits."""
    trial, verdict = failure.trial, failure.verdict
    with suppress(Error):
        share = deadline.share(0.9, _REPAIR_SECONDS)
        repaired = judge_text(trial.query.text, trial.scope, trial.query.over, share, suspect=side)
        verdict = repaired if repaired.status is verdict.status else verdict
    fixes = tuple(filter(None, map(Tracing(task, trial).edited_claim, verdict.fixes)))
    fixes = fixes or fixes_of(task, trial, math.inf, side, deadline.share(0.5, EDIT_SECONDS))
    remark = "; the right side agrees with an earlier member, so the slip is on the left" if side == 0 else ""
    return replace(placed(task, trial, verdict), fixes=fixes, reason=verdict.reason + remark)


def _undecided(examination: Examination, failure: FailedTrial, doubts: Sequence[Weighed]) -> Verdict:
    """The failure as an undecided verdict, whose reason is an excuse if there is one, or else the heaviest doubt."""

    def weight(each: Weighed) -> tuple[bool, int, bool]:
        return each in examination.excuses, each.cost, each.doubt.code is not Code.UNDEFINED

    ranked = [doubt for doubt, _ in sorted(doubts, key=weight, reverse=True)]
    opening = "the shapes do not agree" if failure.verdict.status is Status.ILL_FORMED else "it fails as read"
    verdict = replace(placed(examination.task, failure.trial, failure.verdict), doubts=(), diagnostic=None)
    verdict = replace(excused(verdict, f"{opening}, but {ranked[0]}", doubts=ranked), withheld=None)
    return _unless_a_definition(examination.task, verdict, failure)


def _unsettled(examination: Examination) -> Verdict:
    """The verdict if no failure can be used: that of the nearest trial, read as literally as possible."""
    task, excuses = examination.task, examination.excuses
    if not examination.tried:
        if task.role is Role.LAW and not excuses:
            return Verdict(Status.DEFINITION, reason=Role.MODEL.value)
        reason = str(excuses[0].doubt) if excuses else "nothing in the text ties its two sides together"
        return _unless_a_definition(task, Verdict(Status.UNDECIDED, reason=reason), None)
    nearest = min(examination.tried, key=lambda tried: examination.search.mismatch(tried[0].interpretation))
    literal = (each for each in reversed(nearest) if each.query.is_whole and not each.query.atoms.meanings)
    trial = next(literal, nearest[-1])
    verdict = placed(task, trial, trial.verdict)
    if verdict.status.fails:
        return Verdict(Status.UNDECIDED, reason="it holds only under what the text does not affirm")
    if verdict.status is Status.UNREADABLE and verdict.diagnostic is None:
        verdict = replace(verdict, status=Status.UNDECIDED, reason=f"what it rests on is unreadable: {verdict.reason}")
    return _unless_a_definition(task, verdict, None)


def _unless_a_definition(task: Task, verdict: Verdict, failure: FailedTrial | None) -> Verdict:
    """The verdict, or `definition` if the unconfirmed step has the form of one that claims nothing.

    Such are a first value of a name, something set to 0, and an equation between different names, as `a x = b` is.
    That equation is still a claim if `failure` shows that earlier hypotheses give both sides the same names.
    """
    left, right = task.sides
    if task.role is Role.VALUE and (not _has_earlier_value(task) or Cue.INTRODUCES in task.cues):
        return Verdict(Status.DEFINITION, verdict.reading, reason=Role.DEFINITION.value)
    # `0 = ...` always is; `... = 0` only where the words demand it.
    is_set_to_zero = "0" in (left.key, right.key) and (left.key == "0" or Cue.DEMANDS in task.cues)
    names = quantities(left.free), quantities(right.free)
    # Each side has a name that the other lacks, or only one side has names.
    relates_quantities = not (names[0] <= names[1] or names[1] <= names[0]) or bool(names[0]) != bool(names[1])
    is_equation = task.role is Role.EQUATION and relates_quantities and not works_out(left)
    is_about_earlier = failure is not None and failure.trial.interpretation.hypotheses and not failure.mismatch
    if (is_set_to_zero or (is_equation and not is_about_earlier)) and verdict.status is not Status.UNREADABLE:
        return Verdict(Status.DEFINITION, verdict.reading, reason=Role.CONDITION.value)
    return verdict


def _has_earlier_value(task: Task) -> bool:
    """Whether the text near it has fixed its left side, or the function of which that is a derivative."""
    left, right = task.sides
    subject = subject_of(left)
    return any(
        (subject and subject.term.key in each.sides[0].keys)
        or (each.sides[0].form is Form.CALL and right.key != "0" and is_differentiated(each.sides[0], left))
        for each in task.rules
        if each.footing < Footing.USUAL and each.right != task.before and not each.is_distant
        if each.sides[1].free or right.free
    )
