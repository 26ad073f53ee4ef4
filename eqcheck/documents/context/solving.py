"""One task into its verdict. A step is refuted only if it fails under every meaning that the text allows."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from eqcheck.claims.verify import excused, judge_text
from eqcheck.documents.context.doubts import Finding, Weight, weigh
from eqcheck.documents.context.mentions import Name, mentions, names_in, plain
from eqcheck.documents.context.scenes import Performance, Scene, Stage
from eqcheck.documents.context.task import Fact, Left, Origin, Role, Task
from eqcheck.documents.context.unjudged import definition, density, no_claim
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.declarations import Scope
from eqcheck.symbolic.errors import Span
from eqcheck.verdict import Status, Verdict

_WEAKENED = {"<": r"\le", ">": r"\ge", r"\prec": r"\preceq", r"\succ": r"\succeq"}
_OUT_OF_TIME = "the time limit was reached before every meaning of its names had been tried"
MOST_RENAMINGS = 6


@dataclass(frozen=True)
class _Outcome:
    """What became of the right side against one left side."""

    left: Left
    over: tuple[str, ...]
    performance: Performance
    finding: Finding | None = None
    """For a failure."""
    fix: str = ""
    """The claim without its misprint."""

    @property
    def verdict(self) -> Verdict:
        return self.performance.verdict

    @property
    def weight(self) -> int:
        return self.finding.weight if self.finding else 0

    def doubted(self, doubt: str) -> _Outcome:
        return replace(self, finding=Finding(Weight.DOUBTFUL, doubt))


def verdict_on(task: Task, timeout: float | None) -> Verdict:
    deadline = Deadline.after(timeout)
    if task.role in (Role.IGNORED, Role.EXPRESSION, Role.MODEL):
        verdict = no_claim(task)
    elif task.role is Role.DENSITY:
        verdict = density(task, deadline)
    else:
        verdict = _Solver(task, deadline).verdict()
    return replace(verdict, sign=task.sign, steps=())


class _Solver:
    def __init__(self, task: Task, deadline: Deadline) -> None:
        self.task, self.deadline, self.stage = task, deadline, Stage(task)
        self._tried: dict[tuple[str, Scope, tuple[str, ...]], Verdict] = {}
        self._is_claim = task.role not in (Role.DEFINITION, Role.CONDITION)

    def verdict(self) -> Verdict:
        outcomes: list[_Outcome] = []
        for left in self.task.lefts:
            failure = max(outcomes, key=lambda outcome: outcome.weight, default=None)
            if outcomes and not self._is_worth_trying(left, outcomes):
                continue
            outcome = self._examine(left)
            if outcome.verdict and failure and failure.weight > Weight.DOUBTFUL and failure.left.source == "written":
                return self._failed(failure, outcome)
            if outcome.verdict:
                return self._confirmed(outcome)
            outcomes.append(outcome)
        own = outcomes[0] if outcomes else None
        if not self._is_claim:
            is_malformed = own and own.verdict.status is Status.ILL_FORMED and own.weight == Weight.FIRM
            if own and is_malformed and own.left.source == "written" and self.task.role is Role.CONDITION:
                return self._failed(own, None)
            return definition(self.task, self.stage, self.deadline)
        if own is None:
            return Verdict(Status.UNDECIDED, reason="nothing stands on its left")
        failure = max(outcomes, key=lambda outcome: outcome.weight)
        return self._failed(failure, None) if failure.finding else self._placed(own.verdict, own.left)

    def _is_worth_trying(self, left: Left, outcomes: list[_Outcome]) -> bool:
        """A theorem's value, which is yet to be proved, does not excuse a failure against the proof's."""
        if left.source == "theorem" and any(
            each.weight > Weight.DOUBTFUL and each.left.source != "theorem" for each in outcomes
        ):
            return False
        own = outcomes[0]
        is_own_fault = own.verdict.status is Status.ILL_FORMED and own.weight == Weight.FIRM and self._is_on_right(own)
        is_unreadable = own.verdict.status is Status.UNREADABLE and self._is_on_right(own)
        return not is_own_fault and not is_unreadable and bool(self.deadline.remaining)

    def _is_on_right(self, outcome: _Outcome) -> bool:
        diagnostic = outcome.verdict.diagnostic
        start = len(self._text(outcome.left)) - len(self.task.right)
        return bool(diagnostic and diagnostic.span and diagnostic.span.start >= start)

    def _is_earlier_fault(self, outcome: _Outcome) -> bool:
        """Whether the offending span lies in a member that an earlier step has answered for."""
        diagnostic = outcome.verdict.diagnostic
        is_first = outcome.left.source == "written" and self.task.role is not Role.STEP
        return not is_first and bool(
            diagnostic and diagnostic.span and diagnostic.span.end <= len(outcome.left.text) + 1
        )

    def _is_written(self, left: Left) -> bool:
        task = self.task
        return (
            bool(task.sign)
            and left is task.lefts[0]
            and " ".join(task.claim[: task.sign and task.sign.start].split()).startswith(left.text)
        )

    def _text(self, left: Left, right: str | None = None) -> str:
        if right is None and self._is_written(left):
            return self.task.claim
        return f"{left.text} {left.sign} {right or self.task.right}"

    def _perform(self, text: str, scene: Scene, over: tuple[str, ...] = (), repair: bool = False) -> Performance:
        def judge(scope: Scope) -> Verdict:
            if repair or (text, scope, over) not in self._tried:
                self._tried[text, scope, over] = judge_text(text, scope, over, self.deadline.share(0.7), repair)
            return self._tried[text, scope, over]

        return self.stage.perform([text, *over], scene, judge)

    def _examine(self, left: Left) -> _Outcome:
        """A trial that holds, or else the failure that counts most, or else the first trial."""
        text = self._text(left)
        overs = (self.task.over if left.sign == r"\propto" else ()) or ((),)
        outcomes: list[_Outcome] = []
        for scene in self._scenes(text, outcomes):
            for over in overs:
                performance = self._perform(text, scene, over)
                if performance.verdict:
                    return _Outcome(left, over, performance)
                finding = weigh(self.task, left, performance) if performance.verdict.status.fails else None
                outcomes.append(_Outcome(left, over, performance, finding))
        failure = max(outcomes, key=lambda outcome: outcome.weight)
        if failure.finding is None:
            return next((each for each in outcomes if each.verdict.status is not Status.UNREADABLE), failure)
        if excuse := next((each for each in outcomes if each.verdict.reason.startswith("holds if")), None):
            return excuse
        if not self.deadline.remaining or any("time limit" in each.verdict.reason for each in outcomes):
            return failure.doubted(_OUT_OF_TIME)
        if failure.verdict.status is Status.ILL_FORMED and self._is_earlier_fault(failure):
            reason = f"the member before it is ill-formed: {failure.verdict.reason}"
            verdict = replace(excused(failure.verdict, reason), diagnostic=None)
            return _Outcome(left, failure.over, replace(failure.performance, verdict=verdict))
        if self._is_claim and failure.verdict.status is Status.REFUTED:
            failure = self._given_facts(self._given_all_assumptions(self._as_typo(failure)))
        if failure.weight > Weight.DOUBTFUL and left.sign in _WEAKENED:
            weak = self._text(left._replace(sign=_WEAKENED[left.sign]))
            if self._perform(weak, failure.performance.scene).verdict.status is not Status.REFUTED:
                return failure.doubted("the sides can be equal, which the text may rule out in words")
        return failure

    def _scenes(self, text: str, outcomes: list[_Outcome]) -> Iterator[Scene]:
        """`outcomes` grows as the scenes are tried."""
        yield Scene()
        first = outcomes[0].performance
        if "time limit" not in first.verdict.reason:
            yield from (scene for scene in self.stage.other_scenes([text]) if self.deadline.remaining)
        if any(each.distant for each in first.used):
            yield Scene(near_only=True)
        # What the text defines or suggests may itself keep the step from being read.
        if not any(each.verdict.status is Status.REFUTED or each.weight == Weight.FIRM for each in outcomes):
            for without in ((Origin.GUESS,), (Origin.TEXT,), (Origin.TEXT, Origin.GUESS)):
                is_judged = any(each.verdict.reason.startswith("holds if") for each in outcomes)
                if {each.origin for each in first.used} >= set(without) and self.deadline.remaining and not is_judged:
                    yield Scene(without=without)

    def _given_all_assumptions(self, failure: _Outcome) -> _Outcome:
        """A counterexample must meet every declaration."""
        text, scene = self._text(failure.left), replace(failure.performance.scene, thorough=True)
        if failure.weight <= Weight.DOUBTFUL or self.stage.assumptions([text], scene) == self.stage.assumptions(
            [text], failure.performance.scene
        ):
            return failure
        performance = self._perform(text, scene, failure.over)
        if performance.verdict.status is Status.REFUTED:
            return failure if failure.fix else replace(failure, performance=performance)
        return _Outcome(failure.left, failure.over, performance)

    def _given_facts(self, failure: _Outcome) -> _Outcome:
        """The step under what the text states between its names."""
        if failure.finding is None:
            return failure
        text, scene = self._text(failure.left), failure.performance.scene
        facts = [fact.text for fact in self.task.facts if self._is_condition(fact, failure)]
        doubted = None
        for chosen in (*((fact,) for fact in facts), *([tuple(facts)] if len(facts) > 1 else ())):
            performance = self._perform(text, replace(scene, facts=chosen), failure.over)
            if performance.verdict:
                return replace(failure, performance=performance, finding=None)
            is_trusted = (
                bool(performance.lost)
                and all(each.origin is Origin.USER for each in performance.used)
                and bool(performance.used)
            )
            is_open = performance.verdict.status is not Status.REFUTED or performance.lost
            if is_open and not is_trusted and len(chosen) == 1 and failure.weight > Weight.DOUBTFUL:
                doubted = doubted or failure.doubted(
                    f"it may rest on `{chosen[0]}`, which could not be taken into account"
                )
        return doubted or failure

    def _is_condition(self, fact: Fact, failure: _Outcome) -> bool:
        """Whether a fact restricts its names. One that always holds does not, nor one that is a false identity."""
        if plain(fact.text) == plain(self._text(failure.left)):
            return False
        performance = self._perform(fact.text, failure.performance.scene)
        status = performance.verdict.status
        if status.holds or status is Status.ILL_FORMED:
            return False
        if fact.given:
            return True
        left, _, right = fact.text.partition(" = ")
        task = replace(self.task, role=Role.EQUATION, claim=right, right_start=0, restricted=False)
        return status is Status.REFUTED and weigh(task, Left(left, "=", "written"), performance).is_equation

    def _confirmed(self, outcome: _Outcome) -> Verdict:
        performance, verdict = outcome.performance, outcome.verdict
        chosen = {binding.name for binding in performance.scene.chosen}
        given = [each.line for each in performance.used if each.name in chosen and each.origin is Origin.TEXT]
        given += performance.scene.facts
        guesses = [each.line for each in performance.used if each.origin is Origin.GUESS]
        remarks = [verdict.reason] if verdict.reason else []
        remarks += [f"given {' and '.join(f'`{line}`' for line in given)}"] if given else []
        if outcome.left is not self.task.lefts[0] or not self._is_written(outcome.left):
            remarks.append("against an earlier value of its left side")
        if len(self.task.over) > 1 and outcome.over:
            remarks.append(f"as a function of {', '.join(outcome.over)}")
        return replace(verdict, reason="; ".join(remarks), defaults=(*verdict.defaults, *guesses))

    def _failed(self, failure: _Outcome, recovery: _Outcome | None) -> Verdict:
        """`recovery` is an earlier value that the right side does equal."""
        finding, verdict = failure.finding, failure.verdict
        assert finding is not None
        if self.task.role is Role.CONSEQUENCE and verdict.status is Status.REFUTED:
            finding = Finding(Weight.DOUBTFUL, "it could not be derived from the equations that the text is solving")
        elif recovery and self.task.role is Role.EQUATION:
            finding = Finding(Weight.DOUBTFUL, "it agrees with an earlier value of its left side, which does not hold")
        elif not self._is_claim and verdict.status is Status.REFUTED:
            return definition(self.task, self.stage, self.deadline)
        elif failure.fix:
            return replace(self._placed(verdict, failure.left), fixes=(failure.fix,))
        if finding.weight > Weight.DOUBTFUL:
            text = self._text(failure.left)
            repaired = self._perform(text, failure.performance.scene, failure.over, repair=True).verdict
            verdict = repaired if repaired.status is verdict.status else verdict
            if finding.weight is Weight.FIRM or recovery or verdict.fixes or self._returns(failure):
                remark = "; the right side agrees with an earlier member, so the slip is on the left" * bool(recovery)
                return self._placed(replace(verdict, reason=verdict.reason + remark), failure.left)
        if finding.is_equation:
            return Verdict(Status.DEFINITION, verdict.reading, reason=f"no identity: {finding.doubt}")
        opening = "the shapes do not agree" if verdict.status is Status.ILL_FORMED else "it fails as read"
        verdict = replace(excused(verdict, f"{opening}, but {finding.doubt}"), diagnostic=None)
        return replace(verdict, defaults=self._defaults(failure, finding.loose))

    def _defaults(self, failure: _Outcome, loose: tuple[Name, ...]) -> tuple[str, ...]:
        """Those of the names that the doubt is about, which are what the closing advice counts."""
        lines = (
            *failure.verdict.defaults,
            *(each.line for each in failure.performance.used if each.origin is Origin.GUESS),
        )
        first = {line: mentions(line.partition(":")[0])[:1] for line in lines}
        return (
            tuple(line for line in lines if any(name.covers(each.name) for each in first[line] for name in loose))
            or lines
        )

    def _returns(self, failure: _Outcome) -> bool:
        """Whether the member after the right side equals the left side again."""
        following = self.task.following
        return bool(
            following
            and self._perform(self._text(failure.left, following), failure.performance.scene, failure.over).verdict
        )

    def _as_typo(self, failure: _Outcome) -> _Outcome:
        """An unknown name in the middle of a chain is a misprint if the step holds with a name of its left side."""
        task, performance = self.task, failure.performance
        loose = failure.finding.loose if failure.finding else ()
        if len(loose) != 1 or loose[0] not in task.strangers:
            return failure
        stranger = loose[0]
        spans = [each.span for each in mentions(task.right) if each.name == stranger and not each.power]
        for name in self._near_names(stranger, failure)[:MOST_RENAMINGS]:
            right = task.right
            for span in sorted(spans, reverse=True):
                right = (
                    f"{right[: span.start]}{{{name}}}{right[span.end :]}"
                    if name.parts and right[span.start - 1] in "^_"
                    else f"{right[: span.start]}{name}{' ' * right[span.end : span.end + 1].isalpha()}{right[span.end :]}"
                )
            if spans and self._perform(self._text(failure.left, right), performance.scene, failure.over).verdict:
                reason = (
                    f"{stranger} is not introduced anywhere: did you mean {name}? As printed, {failure.verdict.reason}"
                )
                performance = replace(performance, verdict=replace(failure.verdict, reason=reason))
                return _Outcome(
                    failure.left,
                    failure.over,
                    performance,
                    Finding(Weight.FIRM),
                    task.claim[: task.right_start] + right,
                )
        return failure

    def _near_names(self, stranger: Name, failure: _Outcome) -> list[Name]:
        """A change of font, case or accent may be meant, unless the user has declared the other name."""
        declared = [each.name for each in failure.performance.used if each.origin is Origin.USER]
        texts = (failure.left.text, *(each.line for each in failure.performance.used if each.origin is Origin.TEXT))
        names = dict.fromkeys(each.name for text in texts for each in mentions(text) if not each.is_index)
        near = [
            name
            for name in names
            if name != stranger
            and (name.base == stranger.base or name.parts == stranger.parts)
            and (
                name.base == stranger.base
                or name.letter != stranger.letter
                or (name in declared and "hat" not in stranger.base)
            )
        ]
        on_right = names_in(self.task.right)
        return sorted(near, key=lambda name: (name.letter != stranger.letter, name not in on_right))

    def _placed(self, verdict: Verdict, left: Left) -> Verdict:
        """A verdict on another left side, with its spans and fixes moved to the claim as written."""
        if self._is_written(left):
            return verdict
        task, text = self.task, self._text(left)
        start = len(text) - len(task.right)
        shift = task.right_start - start
        fixes = tuple(
            task.claim[: task.right_start] + fix[start:] for fix in verdict.fixes if fix[:start] == text[:start]
        )
        diagnostic = verdict.diagnostic
        if diagnostic and diagnostic.span and diagnostic.span.start >= start and diagnostic.source == text:
            notes = tuple(note._replace(span=_shifted(note.span, shift)) for note in diagnostic.notes)
            diagnostic = diagnostic._replace(span=_shifted(diagnostic.span, shift), notes=notes, source=task.claim)
        return replace(verdict, fixes=fixes, diagnostic=diagnostic)


def _shifted(span: Span, shift: int) -> Span:
    return Span(span.start + shift, span.end + shift)
