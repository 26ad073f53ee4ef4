"""A step's right side against one left side, under each meaning of its names and each fact of the text."""

from __future__ import annotations

import enum
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from eqcheck.claims.excuses import excused
from eqcheck.claims.verify import judge_text
from eqcheck.documents.context.chains import PROPORTIONAL
from eqcheck.documents.context.doubts import Finding, Weight, reads_as_condition, weigh
from eqcheck.documents.context.lookup import formula_of
from eqcheck.documents.context.mentions import mentions, names_in, names_outside_densities, plain
from eqcheck.documents.context.misprints import is_small_edit, near_names, renamed
from eqcheck.documents.context.scenes import Scene, Stage, Trial
from eqcheck.documents.context.task import Fact, Left, Origin, Role, Standing, Task
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.declarations import Scope
from eqcheck.symbolic.latex.statements import OPERATORS
from eqcheck.verdict import Cause, Status, Verdict

_WEAKENED = {"<": r"\le", ">": r"\ge", r"\prec": r"\preceq", r"\succ": r"\succeq"}
_SHARE = 0.7
_LONG_SHOT = 1.5
"""Seconds for a trial that seldom decides: of a definition, of a fact, or of an integral over an unknown density."""
_REPAIR = 2.5
"""Seconds to look for a fix, unless the verdict hangs on finding one."""


class _Bearing(enum.Enum):
    """What a fact can do for a step that holds under it."""

    NONE = enum.auto()
    EXCUSES = enum.auto()
    CONFIRMS = enum.auto()


@dataclass(frozen=True)
class Outcome:
    left: Left
    over: tuple[str, ...]
    trial: Trial
    finding: Finding | None = None
    """For a failure."""
    fix: str = ""
    """The claim without its misprint."""

    @property
    def verdict(self) -> Verdict:
        return self.trial.verdict

    @property
    def weight(self) -> Weight:
        return self.finding.weight if self.finding else Weight.NONE

    @property
    def is_late(self) -> bool:
        return self.verdict.cause is Cause.TIME

    @property
    def wants_a_condition(self) -> bool:
        return self.verdict.cause is Cause.CONDITION

    def doubted(self, doubt: str) -> Outcome:
        return replace(self, finding=Finding(Weight.DOUBTFUL, doubt), fix="")

    def with_verdict(self, verdict: Verdict) -> Outcome:
        return replace(self, trial=replace(self.trial, verdict=verdict))


class Examiner:
    def __init__(self, task: Task, deadline: Deadline) -> None:
        self.task, self.deadline, self.stage = task, deadline, Stage(task)
        self._verdicts: dict[tuple[str, Scope, tuple[str, ...]], Verdict] = {}

    def is_written(self, left: Left) -> bool:
        """Whether it is the left side of the task's claim."""
        return left is self.task.lefts[0] and self.task.has_own_left

    def text(self, left: Left, right: str | None = None) -> str:
        if right is None and self.is_written(left):
            return self.task.claim
        return f"{left.text} {left.sign} {right or self.task.right}"

    def run(
        self, text: str, scene: Scene, over: tuple[str, ...] = (), repair: float = 0, suspect: int | None = None
    ) -> Trial:
        """`repair` is the time that may go into looking for fixes, and `suspect` the side that they should edit."""

        def judge(scope: Scope) -> Verdict:
            if repair or (text, scope, over) not in self._verdicts:
                is_aside = bool(scene.facts) or any(text == fact.text for fact in self.task.facts)
                is_long_shot = is_aside or not self.task.is_claim or self._has_unknown_density(text)
                most = repair or (_LONG_SHOT if is_long_shot else math.inf)
                deadline = self.deadline.share(_SHARE, most)
                self._verdicts[text, scope, over] = judge_text(text, scope, over, deadline, bool(repair), suspect)
            return self._verdicts[text, scope, over]

        return self.stage.run([text, *over], scene, judge)

    def repaired(self, failure: Outcome, is_decisive: bool, suspect: int | None) -> Verdict:
        seconds = math.inf if is_decisive else _REPAIR
        verdict = self.run(self.text(failure.left), failure.trial.scene, failure.over, seconds, suspect).verdict
        return verdict if verdict.status is failure.verdict.status else failure.verdict

    def _has_unknown_density(self, text: str) -> bool:
        known = {binding.name for binding in (*self.task.bindings, *self.task.options)}
        densities = (mention for mention in mentions(text) if mention.is_density)
        return r"\int" in text and any(mention.spellings[0] not in known for mention in densities)

    def examine(self, left: Left) -> Outcome:
        """A trial that holds, or else the failure that counts most, or else the first that could be read."""
        outcomes: list[Outcome] = []
        for scene in self._scenes(self.text(left), outcomes):
            for over in self._overs(left, scene):
                trial = self.run(self.text(left), scene, over)
                if trial.verdict and (remark := next((each for each in scene.chosen if each.in_passing), None)):
                    reason = f"holds if `{remark.lines[0]}`, which the text says for the sake of another display"
                    trial = replace(trial, verdict=excused(trial.verdict, reason, Cause.CONDITION))
                if trial.verdict:
                    return Outcome(left, over, trial)
                # Shapes that clash under another meaning speak against that meaning, not against the author.
                if not (scene.chosen and trial.verdict.status is Status.ILL_FORMED):
                    outcomes.append(Outcome(left, over, trial, weigh(self.task, left, trial) if trial.fails else None))
        failure = max(outcomes, key=lambda outcome: outcome.weight)
        if excuse := next((each for each in outcomes if each.wants_a_condition), None):
            return excuse
        if failure.finding is None:
            return next((each for each in outcomes if each.verdict.status is not Status.UNREADABLE), failure)
        if not self.deadline.remaining or any(each.is_late for each in outcomes):
            failure = failure.with_verdict(replace(failure.verdict, cause=Cause.TIME))
            return failure.doubted("the time limit was reached before every meaning of its names had been tried")
        if failure.verdict.status is Status.ILL_FORMED:
            return self._if_own_fault(failure)
        if not self.task.is_claim:
            return failure
        for retry in (self._as_misprint, self._given_all_assumptions, self._given_facts, self._without_strictness):
            failure = retry(failure) if failure.finding else failure
        return failure

    def _overs(self, left: Left, scene: Scene) -> Sequence[tuple[str, ...]]:
        """A guessed variable must occur in the sides: as functions of any other, they are always proportional."""
        if left.sign != PROPORTIONAL or len(self.task.over) < 2:
            return (self.task.over if left.sign == PROPORTIONAL else ()) or ((),)
        values = (formula_of(each.line).partition(" = ")[2] for each in self.stage.reach([self.text(left)], scene)[0])
        letters = {
            name.letter for text in (left.text, self.task.right, *values) for name in names_outside_densities(text)
        }
        present = [over for over in self.task.over if any(name.letter in letters for name in names_in(", ".join(over)))]
        return present or self.task.over[:1]

    def _scenes(self, text: str, outcomes: list[Outcome]) -> Iterator[Scene]:
        """`outcomes` grows as the scenes are tried."""
        yield Scene()
        used = outcomes[0].trial.used
        others = [*self.stage.other_scenes([text]), *([Scene(near_only=True)] * any(each.distant for each in used))]
        yield from (scene for scene in others if self.deadline.remaining and not outcomes[-1].is_late)
        # What the text defines or suggests may itself keep the step from being read.
        for without in ((Origin.GUESS,), (Origin.TEXT,), (Origin.TEXT, Origin.GUESS)):
            is_judged = any(
                each.verdict.status is Status.REFUTED or each.weight is Weight.FIRM or each.wants_a_condition
                for each in outcomes
            )
            if {each.origin for each in used} >= set(without) and self.deadline.remaining and not is_judged:
                yield Scene(without=without)

    def _if_own_fault(self, failure: Outcome) -> Outcome:
        """Shapes that disagree within an earlier member are reported where that member stands."""
        span = failure.verdict.diagnostic and failure.verdict.diagnostic.span
        is_first = failure.left.source == "written" and self.task.role is not Role.STEP
        if is_first or span is None or span.end > len(self.text(failure.left)) - len(self.task.right):
            return failure
        if self.task.sign is not None and self.is_written(failure.left) and span.end > self.task.sign.start:
            return failure
        if not self.is_written(failure.left) and span.end > len(failure.left.text):
            return failure
        verdict = excused(failure.verdict, f"the member before it is ill-formed: {failure.verdict.reason}")
        return replace(failure.with_verdict(replace(verdict, diagnostic=None)), finding=None)

    def returns(self, failure: Outcome) -> bool:
        """Whether the member after the right side equals the left side again."""
        following = self.task.following
        return bool(
            following and self.run(self.text(failure.left, following), failure.trial.scene, failure.over).verdict
        )

    def is_slip(self, failure: Outcome, fixes: Sequence[str]) -> bool:
        """Some edit mends any inequality, so there the evidence is that it holds the other way round."""
        left = failure.left
        if (operator := OPERATORS.get(left.sign)) in ("<", "<=", ">", ">="):
            opposite = left._replace(sign=r"\ge" if operator in ("<", "<=") else r"\le")
            return bool(self.run(self.text(opposite), failure.trial.scene).verdict)
        return any(is_small_edit(self.text(left), fix) for fix in fixes)

    def _as_misprint(self, failure: Outcome) -> Outcome:
        """An unknown name in the middle of a chain is a misprint if the step holds with a name of its left side."""
        task, loose = self.task, failure.finding.loose if failure.finding else ()
        if len(loose) != 1 or failure.weight > Weight.DOUBTFUL or task.role not in (Role.STEP, Role.REPEAT):
            return failure
        if loose[0] not in task.strangers and not self.returns(failure):
            return failure
        for name in near_names(loose[0], failure.left.text, task.right, failure.trial.used):
            right = renamed(task.right, loose[0], name)
            text = self.text(failure.left, right)
            if plain(right) != plain(failure.left.text) and self.run(text, failure.trial.scene, failure.over).verdict:
                reason = f"{loose[0]} may be a misprint for {name}; as printed, {failure.verdict.reason}"
                failure = failure.with_verdict(replace(failure.verdict, reason=reason))
                return replace(failure, finding=Finding(Weight.FIRM), fix=task.claim[: task.right_start] + right)
        return failure

    def _given_all_assumptions(self, failure: Outcome) -> Outcome:
        """A counterexample must meet every declaration."""
        texts, scene = [self.text(failure.left)], failure.trial.scene
        thorough = replace(scene, thorough=True)
        if failure.weight is Weight.DOUBTFUL or self.stage.assumptions(texts, thorough) == self.stage.assumptions(
            texts, scene
        ):
            return failure
        trial = self.run(texts[0], thorough, failure.over)
        if trial.verdict.status is not Status.REFUTED:
            return Outcome(failure.left, failure.over, trial)
        return failure

    def _given_facts(self, failure: Outcome) -> Outcome:
        """The step under what the text states between its names: each fact alone, and then all of them."""
        bearings = {fact.text: self._bearing(fact, failure) for fact in reversed(self.task.facts)}
        facts = tuple(text for text, bearing in reversed(bearings.items()) if bearing is not _Bearing.NONE)
        grounds = tuple(text for text in facts if bearings[text] is _Bearing.CONFIRMS)
        doubt = ""
        for chosen in filter(None, dict.fromkeys((*((fact,) for fact in facts), grounds, facts))):
            trial = self.run(self.text(failure.left), replace(failure.trial.scene, facts=chosen), failure.over)
            if trial.verdict and set(chosen) <= set(grounds):
                return Outcome(failure.left, failure.over, trial)
            if trial.verdict:
                unfounded = next(fact for fact in chosen if fact not in grounds)
                doubt = doubt or f"it holds given `{unfounded}`, which the text only states: declare it if it is meant"
            # The user who has declared every name has had the chance to declare a fact that cannot be read.
            is_declared = bool(trial.used) and not trial.verdict.defaults and Origin.GUESS not in trial.origins
            is_open = not is_declared if trial.lost else trial.verdict.status is not Status.REFUTED
            if is_open and len(chosen) == 1 and failure.weight > Weight.DOUBTFUL:
                doubt = doubt or f"it may rest on `{chosen[0]}`, which could not be taken into account"
        is_equation = failure.weight is Weight.DOUBTFUL and failure.finding and failure.finding.is_equation
        return failure.doubted(doubt) if doubt and not is_equation else failure

    def _bearing(self, fact: Fact, failure: Outcome) -> _Bearing:
        """A fact that always holds adds nothing. A false identity is no ground, and nor is the step itself."""
        scene = failure.trial.scene
        trial = self.run(fact.text, scene)
        if trial.verdict or trial.verdict.status is Status.ILL_FORMED:
            return _Bearing.NONE
        sides = fact.sides
        own = (failure.left.text, self.task.right)
        is_condition = reads_as_condition(self.task, fact, trial)
        is_repeated = set(map(plain, sides)) == set(map(plain, own))
        if fact.standing is Standing.DISPLAYED:
            if not (is_condition and trial.verdict.status is Status.REFUTED):
                return _Bearing.NONE
            return _Bearing.EXCUSES if is_repeated else _Bearing.CONFIRMS
        if fact.standing is Standing.LAID_DOWN:
            return _Bearing.EXCUSES if is_repeated and self.task.role is not Role.STEP else _Bearing.CONFIRMS
        if fact.standing is Standing.UNSURE or not is_condition or is_repeated or self._restates(sides, own, scene):
            return _Bearing.EXCUSES
        return _Bearing.CONFIRMS

    def _restates(self, sides: tuple[str, str], own: tuple[str, str], scene: Scene) -> bool:
        """Whether the two sides of a fact are those of the step in another form."""
        return any(
            all(self.run(f"{side} = {other}", scene).verdict for side, other in zip(sides, order, strict=True))
            for order in (own, own[::-1])
        )

    def _without_strictness(self, failure: Outcome) -> Outcome:
        if failure.weight is Weight.DOUBTFUL or failure.left.sign not in _WEAKENED:
            return failure
        weak = self.text(failure.left._replace(sign=_WEAKENED[failure.left.sign]))
        if self.run(weak, failure.trial.scene).verdict.status is Status.REFUTED:
            return failure
        return failure.doubted("only where its sides are equal, which the text may rule out in words")
