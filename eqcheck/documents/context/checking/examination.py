"""The search for an interpretation of a step that holds on firm grounds and passes the control."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from eqcheck.documents.context.checking.doubts import DECISIVE, REASONABLE, SEVERE, SLIGHT, Weighed, weighed
from eqcheck.documents.context.checking.interpretations import NEAR, Interpretation
from eqcheck.documents.context.checking.presumptions import (
    at_negative_roots,
    confused_derivatives,
    held_constant,
    ignores_dependence,
    is_varied,
    rival_values,
    ties_between_laws,
    with_bound_names_freed,
)
from eqcheck.documents.context.checking.search import InterpretationSearch
from eqcheck.documents.context.checking.stationarity import curvature
from eqcheck.documents.context.checking.trials import Trial, Trials
from eqcheck.documents.context.formulas.degrees import degree_in
from eqcheck.documents.context.formulas.rewriting import subject_of
from eqcheck.documents.context.formulas.terms import Form, quantities
from eqcheck.documents.context.task import Footing, Hypothesis, Role, Task
from eqcheck.documents.context.text.statements import DISTRIBUTED
from eqcheck.judgement.control import equates_zeros, is_vacuous
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.doubts import Code
from eqcheck.symbolic.errors import Error, OutOfTime, Span
from eqcheck.symbolic.problem import Claim
from eqcheck.symbolic.reading import readings
from eqcheck.verdict import Status

MOST_INTERPRETATIONS = 16
_SHARE_OF_A_CHECK = 0.3
"""Of the work that is left, for each check on a trial that holds."""
_MOST_UNTIED = 2
"""Of those that leave several undeclared names on one side only."""
PATIENCE = 0.35
"""Seconds of work after which no further interpretation is tried, if the user has declared nothing."""


class Examination:
    """What `confirmation` has tried stays at hand, for the verdict on a step that is not confirmed."""

    def __init__(self, task: Task, deadline: Deadline) -> None:
        self.task, self.deadline = task, deadline
        self.search, self.trials = InterpretationSearch(task, deadline), Trials(task, deadline)
        self.is_repeat = task.is_repeat
        self.tried: list[list[Trial]] = []
        """The trials of each interpretation that does not hold."""
        self.excuses: list[Weighed] = []
        """Interpretations under which it holds, but which cannot confirm it."""
        self._identities: dict[Hypothesis, bool] = {}

    def confirmation(self) -> Trial | None:
        """The first trial that confirms the step. On the way it fills `tried`, `excuses` and `is_repeat`.

        None if no interpretation does, within `MOST_INTERPRETATIONS` and `PATIENCE`.
        """
        patience = math.inf if self.task.declarations else self.deadline.spent + PATIENCE
        untied = 0
        for interpretation in self.search.interpretations():
            mismatch = self.search.mismatch(interpretation)
            if len(self.tried) >= MOST_INTERPRETATIONS or (self.tried and self.deadline.spent > patience):
                break
            # Each side has names that the other lacks, and more of them than one edit could mend.
            is_hopeless = mismatch > NEAR and self.search.mismatch.is_trade(interpretation)
            if is_hopeless and not self._is_worth_a_reason(interpretation):
                continue
            if mismatch >= NEAR and not self.task.declarations:
                untied += 1
                if untied > _MOST_UNTIED:
                    continue
            trials = self.trials.of(interpretation, mismatch)
            if not trials[-1].verdict:  # A verdict is true only if it confirms.
                if not interpretation.is_only_sufficient:
                    self.tried.append(trials)
            elif _only_repeats(self.task, interpretation):
                self.is_repeat = True
            elif (objection := self._objection(trials)) is None:
                return trials[-1]
            else:
                self.excuses.append(objection)
                if failed := trials[:-1]:
                    self.tried.append(failed)
        return None

    def _is_worth_a_reason(self, hopeless: Interpretation) -> bool:
        """Whether an interpretation that cannot hold is tried all the same, so that the report can say why."""
        is_as_written = not self.tried and not hopeless.hypotheses and self.task.role not in (Role.VALUE, Role.LAW)
        return is_as_written or bool(self.task.declarations)

    def _objection(self, trials: Sequence[Trial]) -> Weighed | None:
        """Why the last trial, which holds, does not confirm the step; or None if it does."""
        trial, has_failed_before = trials[-1], any(each.fails for each in trials)
        for hypothesis in trial.interpretation.hypotheses:
            if hypothesis.footing is Footing.UNSURE or self._is_false_identity(hypothesis):
                message = f"it holds given `{hypothesis}`, which the text only states: declare it if it is meant"
                # Much that is false holds at 0 or 1, but seldom by chance under an equation between quantities.
                is_telling = hypothesis.footing is Footing.UNSURE and all(side.free for side in hypothesis.sides)
                return weighed(Code.CONDITION, SEVERE if is_telling else REASONABLE, message)
        if (qualm := next(self._qualms(trial), None)) is not None:
            return weighed(Code.CONDITION, REASONABLE, qualm)
        if self._bends_the_other_way(trial):
            return weighed(
                Code.CONDITION, REASONABLE, "the slope is 0 there, but it does not bend as that optimum would"
            )
        # Capitals in a product of arrays most likely are matrices, so it is not enough that it holds for scalars.
        if (scalars := trial.query.guess.among_arrays) and has_failed_before:
            return weighed(Code.CONDITION, DECISIVE, "not declared, and it holds only for scalars", scalars)
        equations = [hypothesis for hypothesis, *_ in trial.interpretation.assumed if hypothesis.sign == "="]
        if equations and trial.verdict.status is Status.TESTED and self._may_be_degenerate(trial, equations):
            return weighed(Code.CONDITION, SLIGHT, f"it may hold given `{equations[0]}`")
        # A whole step that held as it is written, and never failed, has had no help that could make it vacuous.
        needs_control = trial.interpretation.hypotheses or has_failed_before or not trial.query.is_whole
        if needs_control and self._fails_the_control(trial):
            return weighed(Code.CONDITION, REASONABLE, "it holds only in a reading in which a spoiled step holds too")
        return None

    def _qualms(self, trial: Trial) -> Iterator[str]:
        """What a trial that holds has taken for granted, although the text speaks against it."""
        interpretation = trial.interpretation
        for hypothesis in interpretation.hypotheses:
            if is_varied(hypothesis, self.task) and not self.is_identity(hypothesis):
                yield f"it holds given `{hypothesis}`, but that is true at some points only"
        for hypothesis in ties_between_laws(self.task, interpretation):
            if hypothesis.sides[0].form is Form.NAME or not self._follows_from_laws(hypothesis):
                yield f"it holds for independent variables, but the text has `{hypothesis}`"
        for distant, near in rival_values(self.task, interpretation):
            # The two values are no rivals if they are equal.
            if not self.is_identity(near._replace(left=distant.right)):
                yield f"it holds given `{distant}` from another section, but this one has `{near}`"
        if ignores_dependence(self.task, interpretation):
            yield "it holds for independent variables, but the words speak of dependence"
        for variable in confused_derivatives(self.task):
            yield f"it holds if the total derivative by {variable} is the partial one"
        # An inner part has lost its sum or integral, so its bound variable was read as the free name.
        if not trial.query.is_whole and (freed := with_bound_names_freed(self.task, interpretation)):
            task, unrestricted = freed
            if not Trials(task, self.deadline).of(unrestricted, 0)[-1].verdict:
                yield "it holds if what is said of a name goes for the bound variable too"
        flipped = at_negative_roots(self.task, self.search.as_written, interpretation)
        if flipped is not None and not self.trials.of(flipped, 0)[-1].verdict:
            yield "it holds for the positive root only"
        if hidden := held_constant(self.task, interpretation):
            unfolded = self.search.unfolded(interpretation)
            trials = self.trials.of(unfolded, 0)
            if not trials[-1].verdict and any(each.fails for each in trials):
                yield f"it holds if {hidden[0]} is constant, which its definition is not"

    def _follows_from_laws(self, hypothesis: Hypothesis) -> bool:
        alone = restated(self.task, hypothesis.left, hypothesis.sign, hypothesis.right)
        return holds(replace(alone, rules=(), constraints=()), self.deadline.share(0.2, PATIENCE))

    def _may_be_degenerate(self, trial: Trial, equations: Sequence[Hypothesis]) -> bool:
        """Whether the falsifier may have met the assumed equations only at trivial solutions, such as `A = 0`."""
        has_arrays = any("(" in line.partition(":")[2] for line in trial.verdict.defaults)
        if (has_arrays or self.task.declarations) and not _solves_linear_equation(self.task, equations):
            return True
        claim = _claim_of(trial, self.deadline)
        return claim is not None and equates_zeros(claim, self.deadline.share(_SHARE_OF_A_CHECK))

    def _fails_the_control(self, trial: Trial) -> bool:
        """Whether a spoiled step holds too, as anything does under hypotheses that contradict each other."""
        if trial.query.sides[0].key == trial.query.sides[1].key:
            return False
        claim = _claim_of(trial, self.deadline)
        return claim is not None and is_vacuous(claim, self.deadline.share(_SHARE_OF_A_CHECK))

    def _bends_the_other_way(self, trial: Trial) -> bool:
        """Whether the second derivative shows a maximum where the text seeks a minimum, or the reverse; or is 0.

        The right sign may rest on signs of names that nobody states, so only the wrong one is tried.
        """
        objective = next(
            (each for each in self.task.objectives if each.function is trial.interpretation.objective), None
        )
        if objective is None or objective.is_minimised is None or trial.query.sides[0].head != "slope":
            return False
        slope, zero = trial.query.sides
        sign = r"\le" if objective.is_minimised else r"\ge"
        query = replace(trial.query, sides=(curvature(slope), zero), sign=sign)
        return bool(self.trials.run(trial.interpretation, query, PATIENCE / 2).verdict)

    def is_identity(self, hypothesis: Hypothesis) -> bool:
        """Whether it holds by the declarations alone."""
        if hypothesis not in self._identities:
            alone = restated(self.task, hypothesis.left, hypothesis.sign, hypothesis.right)
            alone = replace(alone, rules=(), constraints=(), laws=())
            self._identities[hypothesis] = holds(alone, self.deadline.share(0.2, PATIENCE))
        return self._identities[hypothesis]

    def _is_false_identity(self, hypothesis: Hypothesis) -> bool:
        """Whether a stated hypothesis has the form of an identity, and fails when it is checked by itself.

        `(A B)^T = A^T B^T` restricts its names only by mistake, and must not confirm a step. But `A A = A`, which has a
        plain name on one side, is what a matrix may satisfy.
        """
        left, right = hypothesis.sides
        fewer, more = sorted((quantities(left.free), quantities(right.free)), key=len)
        is_stated = hypothesis.footing is Footing.STATED and hypothesis.sign != DISTRIBUTED
        if not is_stated or not fewer <= more or (more and not fewer):
            return False
        if Form.NAME in (left.core.form, right.core.form) or (subject_of(left) and subject_of(right)):
            return False
        alone = restated(self.task, hypothesis.left, hypothesis.sign, hypothesis.right)
        rules = tuple(each for each in alone.rules if {each.left, each.right} != {hypothesis.left, hypothesis.right})
        examination = Examination(replace(alone, rules=rules, constraints=()), self.deadline.share(_SHARE_OF_A_CHECK))
        return not examination.confirmation() and any(each.fails for tried in examination.tried for each in tried)


def holds(task: Task, deadline: Deadline) -> bool:
    """Whether the step is confirmed before the deadline."""
    with suppress(OutOfTime):
        return Examination(task, deadline).confirmation() is not None
    return False


def restated(task: Task, left: str, sign: str, right: str) -> Task:
    """Another relation in the same setting."""
    span = Span(len(left) + 1, len(left) + 1 + len(sign))
    return replace(task, role=Role.STEP, claim=f"{left} {sign} {right}", sign=span, relation=sign, before="", after="")


def _solves_linear_equation(task: Task, equations: Sequence[Hypothesis]) -> bool:
    """Whether the step is `x = ...`, and the one assumed equation is linear in `x`, as `A x = b` is.

    Then that has a solution for almost all values of its other names, and trials meet it there.
    """
    unknown = task.sides[0].core
    if len(equations) != 1 or unknown.form is not Form.NAME or unknown.name is None:
        return False
    if unknown.name in task.sides[1].free:
        return False
    return max(degree_in(side, unknown.name, {}) for side in equations[0].sides) == 1


def _only_repeats(task: Task, interpretation: Interpretation) -> bool:
    """Whether its sides are members of earlier chains, and nothing is worked out."""
    wholes = {side.key for side in task.sides} | {rule.value.key for _, rule in interpretation.applied}
    is_copied = all(rule.pattern.key in wholes and rule.value is used.sides[1] for used, rule in interpretation.applied)
    is_same = interpretation.sides[0].key == interpretation.sides[1].key
    return task.role is not Role.STEP and bool(interpretation.applied) and is_copied and is_same


def _claim_of(trial: Trial, deadline: Deadline) -> Claim | None:
    """The trial's query as a typed claim, in its first reading that gives one."""
    with suppress(Error):
        all_readings = readings(trial.query.text, trial.scope, trial.query.over, deadline)
        claims = (reading.steps[0].claim for reading in all_readings)
        return next((claim for claim in claims if isinstance(claim, Claim)), None)
    return None
