"""The failures of a step that is not confirmed, each with its doubts, and the edits that are evidence of a slip."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from eqcheck.claims.usual import usual_condition
from eqcheck.documents.context.checking.doubts import (
    DECISIVE,
    REASONABLE,
    SLIGHT,
    FreeNames,
    Weighed,
    doubts_about,
    is_miscopied,
    replaced_by,
    total,
    weighed,
)
from eqcheck.documents.context.checking.examination import PATIENCE, Examination, holds, restated
from eqcheck.documents.context.checking.interpretations import NEAR, Interpretation
from eqcheck.documents.context.checking.slips import fixes_of
from eqcheck.documents.context.checking.trials import Trial, Trials
from eqcheck.documents.context.formulas.forms import MATRIX
from eqcheck.documents.context.formulas.parser import term_of
from eqcheck.documents.context.task import Footing, Role, Task
from eqcheck.judgement.faults import guarded
from eqcheck.numeric.falsifier import Survival, falsify
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.doubts import Code
from eqcheck.verdict import Verdict

EDIT_SECONDS = 0.35
_LONG_EDIT_SECONDS = 1.4
"""For a failure with the same names on both sides and few doubts, which is most likely a slip."""
_FEW_DOUBTS, _MOST_DOUBTS = 4, 7
_CEILINGS = ((_FEW_DOUBTS, 4.0), (5, 2.0), (_MOST_DOUBTS, 1.6))
"""Up to each total of doubts, what an edit may cost and still be evidence. A wrong sign costs 1."""
_ONE_NAME = 1.85
"""What an edit of a single name, sign or power costs at most. A fitted term can mend whatever has a name to spare."""
_ONE_PLACE = 3.9
"""This leaves out pairs of edits and new brackets. Among undeclared names they take long, and mend by chance."""
_DERIVATIVE = re.compile(r"\s*(?:\\frac\s*\{\s*)?\\partial")
_WEAKENED = {"<": r"\le", ">": r"\ge", r"\prec": r"\preceq", r"\succ": r"\succeq"}
_REVERSED = {"<": r"\ge", r"\le": r"\ge", ">": r"\le", r"\ge": r"\le"}


@dataclass(frozen=True)
class FailedTrial:
    trial: Trial
    verdict: Verdict
    doubts: tuple[Weighed, ...]
    mismatch: int

    @property
    def cost(self) -> int:
        return total(self.doubts)


def failures_in(examination: Examination) -> list[FailedTrial]:
    """For each firm interpretation, the failure that rests on the fewest guesses. The nearest miss comes first."""
    task, nearest = examination.task, []
    heaviest_excuse = sorted(examination.excuses, key=lambda each: -each.cost)[:1]
    for tried in examination.tried:
        interpretation = tried[0].interpretation
        if any(each.footing is Footing.UNSURE for each in interpretation.hypotheses):
            continue
        mismatch = examination.search.mismatch(interpretation)
        shared = (*heaviest_excuse, *_open_rivals(examination, tried[0], mismatch))
        failures = []
        for trial in reversed(tried):
            if (verdict := trial.failure) is not None:
                doubts = doubts_about(task, examination.trials.lines, trial, verdict)
                failures.append(FailedTrial(trial, verdict, (*doubts, *shared), mismatch))
        if failures:
            nearest.append(min(failures, key=lambda each: (each.cost, bool(each.trial.query.guess.lines))))
    return sorted(nearest, key=lambda each: (each.mismatch, each.cost))


def _open_rivals(examination: Examination, failed: Trial, mismatch: int) -> Iterator[Weighed]:
    """A doubt for each rival: an interpretation with hypotheses that could be neither confirmed nor refuted.

    Its mismatch must be at most `mismatch`, that of the failed trial. Under the user's declarations, a rival that would
    raise only a slight doubt raises none.
    """
    task = examination.task
    for tried in examination.tried:
        rival = tried[0].interpretation
        if any(each.fails for each in tried) or not rival.hypotheses or examination.search.mismatch(rival) > mismatch:
            continue
        if task.declarations and _adds_only_identities(examination, rival, failed.interpretation):
            continue
        is_nearer = examination.search.mismatch(rival) < mismatch
        has_premise = any(each.footing is Footing.POSITED for each, _, _ in rival.assumed)
        message = f"it may rest on `{rival.hypotheses[-1]}`, which could not be taken into account"
        if _rank(task, tried[0]) < _rank(task, failed) < len(task.rules):
            yield weighed(Code.CONDITION, DECISIVE, message)  # The failed trial used an older value than the rival.
        elif is_nearer or has_premise or task.role is Role.VALUE:
            yield weighed(Code.CONDITION, REASONABLE, message)
        elif not task.declarations:
            yield weighed(Code.CONDITION, SLIGHT, message)


def _adds_only_identities(examination: Examination, rival: Interpretation, failed: Interpretation) -> bool:
    """Whether the rival's further hypotheses all follow from the user's declarations, and so cannot mend the step."""
    added = [each for each in rival.hypotheses if each not in failed.hypotheses]
    return bool(added) and all(map(examination.is_identity, added))


def _rank(task: Task, trial: Trial) -> int:
    """The place, among the task's rules, of the earlier value that the trial used; or past the end if it used none."""
    earlier = replaced_by(task, trial)
    return task.rules.index(earlier) if earlier in task.rules else len(task.rules)


def qualm_about(examination: Examination, failure: FailedTrial) -> Weighed | None:
    """A reason why the failure shows nothing, whatever edit would mend it; or None."""
    relation, witness, trials = examination.task.relation, failure.verdict.witness, examination.trials
    if relation == r"\approx" and witness and FreeNames.of(witness.claim).all:
        return weighed(Code.WEAKER_SIGN, REASONABLE, "the text does not say how close an approximation is meant")
    if witness and relation == r"\ne" and any(side.free for side in examination.task.sides):
        return weighed(Code.CONDITION, REASONABLE, "that two things differ is a case, and seldom meant of all values")
    if witness and relation in _WEAKENED and not trials.with_sign(failure.trial, _WEAKENED[relation]).fails:
        return weighed(Code.CONDITION, REASONABLE, "only where its sides are equal, which the text may rule out")
    if not examination.task.declarations and _holds_in_the_other_layout(trials, failure.trial):
        return weighed(Code.NOTATION, REASONABLE, "it holds if the text lays its derivatives out the other way round")
    if witness and failure.cost < REASONABLE and trials.lines.equations:
        # A counterexample must meet every declaration.
        thorough = Trials(examination.task, examination.deadline)
        thorough.lines.is_thorough = True
        if not thorough.run(failure.trial.interpretation, failure.trial.query).fails:
            return weighed(Code.CONDITION, REASONABLE, "it may hold under the other equations that you declare")
    return next((each for each in failure.doubts if each.doubt.code is Code.WEAKER_SIGN), None)


def _holds_in_the_other_layout(trials: Trials, trial: Trial) -> bool:
    """Whether a step that starts with a derivative, among matrices, holds once its right side is transposed."""
    left, right = trial.query.sides
    has_matrices = any(form == MATRIX for _, form in trials.task.forms)
    if trials.task.relation != "=" or not has_matrices or not _DERIVATIVE.match(trials.task.claim):
        return False
    query = replace(trial.query, sides=(left, term_of(rf"\left( {right.text} \right)^\top")))
    return bool(trials.run(trial.interpretation, query).verdict)


def by_its_chain(examination: Examination, failure: FailedTrial) -> tuple[FailedTrial, int | None]:
    """The failure with the doubts that its chain leaves, and the side to blame: 0, 1, or None for either.

    If `b = c` fails in `a = b = c = d` while `b = d` holds, then `c` is to blame, whatever its names may mean. Likewise
    `b` is if `a = c` holds. Without such evidence, a step that works something out is blamed on its right side.
    """
    task, query = examination.task, failure.trial.query
    if failure.trial.interpretation.objective:
        return failure, None
    left, right = (task.claim[slice(*span)] for span in task.spans)
    pairs = ((1, left, task.after), (0, task.before, right)) if task.relation == "=" and not failure.mismatch else ()
    for side, first, last in pairs:
        if first and last and holds(restated(task, first, "=", last), examination.deadline.share(0.3, PATIENCE / 2)):
            is_literal = query.is_whole and not query.atoms.meanings
            settled = (Code.UNDEFINED, Code.RANDOMNESS, Code.RANGE) if is_literal else ()
            doubts = tuple(each for each in failure.doubts if each.doubt.code not in settled)
            return replace(failure, doubts=doubts), side
    return failure, 1 if task.role in (Role.STEP, Role.VALUE, Role.LAW) else None


def evidence_in(examination: Examination, failure: FailedTrial, side: int | None, edited: Task) -> tuple[str, ...]:
    """The fixes of `edited`, the step or a definition that it uses, if they are too small to be chance.

    Each is the whole edited claim. `side` is the one to blame: 0 for the left, 1 for the right, or None for either.
    """
    task, trial = examination.task, failure.trial
    if (ceiling := _ceiling(task, failure)) is None:
        return ()
    if task.relation in _REVERSED and task.sign:
        # Some edit mends any inequality, so only its sign counts.
        sign = _REVERSED[task.relation]
        is_near = edited is task and not failure.mismatch and failure.cost <= _FEW_DOUBTS
        is_reversed = is_near and examination.trials.with_sign(trial, sign).verdict
        return (task.claim[: task.sign.start] + sign + task.claim[task.sign.end :],) if is_reversed else ()
    if edited is task and (earlier := replaced_by(task, trial)) is not None and is_miscopied(task, earlier):
        return (task.claim[: task.spans[1].start] + earlier.right,)
    # A likely slip gets a longer search.
    is_derived = trial.interpretation.laws or trial.interpretation.is_model or trial.interpretation.objective
    is_likely = failure.mismatch < NEAR if is_derived else not failure.mismatch and failure.cost <= REASONABLE + SLIGHT
    deadline = examination.deadline.share(0.5, _LONG_EDIT_SECONDS if is_likely else EDIT_SECONDS)
    fixes = fixes_of(edited, trial, ceiling, side, deadline)
    # A fix is no evidence if the step holds unedited under a usual condition, such as symmetry.
    return () if fixes and trial.verdict.doubts and _holds_as_usual(failure, examination.deadline) else fixes


def _ceiling(task: Task, failure: FailedTrial) -> float | None:
    """What an edit may cost and still be evidence of a slip: the more doubt, the less. None if no edit would be."""
    if failure.mismatch > NEAR or failure.cost + failure.mismatch > _MOST_DOUBTS:
        return None
    first, second = failure.trial.query.sides
    if any((atom in first.text) != (atom in second.text) for atom in failure.trial.query.atoms.meanings):
        return None  # Any unknown could make up the difference.
    ceiling = next(ceiling for most, ceiling in _CEILINGS if failure.cost <= most)
    if not task.declarations:
        ceiling = min(ceiling, _ONE_PLACE)
    if any(each.doubt.code is Code.DEPENDENCE and each.cost for each in failure.doubts):
        ceiling = min(ceiling, _ONE_NAME)
    return ceiling


def _holds_as_usual(failure: FailedTrial, deadline: Deadline) -> bool:
    """Whether it holds for symmetric matrices or the like, which the engines do not try once they have a doubt."""
    if failure.verdict.witness is None:
        return False
    claim, share = failure.verdict.witness.claim, deadline.share(0.5, PATIENCE)
    guessed = [each for each in claim.givens.variables if each.guessed]
    condition = guarded(usual_condition, claim, guessed, lambda each: isinstance(falsify(each, share, True), Survival))
    return isinstance(condition, str)
