"""One task into its verdict, by its role."""

from __future__ import annotations

from dataclasses import replace

from eqcheck.claims.excuses import excused
from eqcheck.documents.context.checking.doubts import REASONABLE, doubts_about, total
from eqcheck.documents.context.checking.hints import Guess
from eqcheck.documents.context.checking.lines import Lines
from eqcheck.documents.context.checking.policy import verdict_on_clause, verdict_on_step
from eqcheck.documents.context.checking.search import InterpretationSearch
from eqcheck.documents.context.checking.tracing import placed
from eqcheck.documents.context.checking.trials import Trials
from eqcheck.documents.context.formulas.names import declared_name
from eqcheck.documents.context.task import Role, Task
from eqcheck.documents.context.text.statements import split
from eqcheck.integrals.density import judge_density
from eqcheck.judgement.judge import verdict_on_error
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.declarations import Scope, declare
from eqcheck.symbolic.errors import Unreadable
from eqcheck.symbolic.latex.surface import parse
from eqcheck.verdict import Status, Verdict

_SUPPORTS = ("real", "positive", "interval(0, 1)", "natural")
_UNJUDGED = {Role.EXPRESSION: Status.SKIPPED, Role.MODEL: Status.DEFINITION}


def verdict_on(task: Task, timeout: float | None) -> Verdict | None:
    """None for a relation in running text that is neither confirmed nor in question."""
    deadline = Deadline.after(timeout)
    if task.role is Role.IGNORED:
        verdict = Verdict(Status.SKIPPED, reason=task.role.value)
    elif (broken := _broken(task.claim)) is not None:
        verdict = broken
    elif task.role in _UNJUDGED:
        verdict = Verdict(_UNJUDGED[task.role], reason=task.role.value)
    elif task.role is Role.DENSITY:
        verdict = _density(task, deadline)
    elif task.role in (Role.DEFINITION, Role.CONDITION):
        verdict = _definition(task, deadline)
    else:
        verdict = verdict_on_step(task, deadline)
    if task.explained is not None and verdict.status is Status.DEFINITION:
        clause = verdict_on_clause(task, task.explained, deadline)
        verdict = verdict if clause is None else clause
    if task.is_inline and not (verdict or verdict.status is Status.SUSPECT):
        return None
    return replace(verdict, sign=task.sign, steps=())


def _broken(text: str) -> Verdict | None:
    """A verdict if the brackets do not match, or the formula is past a limit."""
    try:
        for statement in split(text):
            for member in statement.members:
                parse(member.tokens, text)
    except Unreadable as error:
        return verdict_on_error(error)
    return None


def _definition(task: Task, deadline: Deadline) -> Verdict:
    """The verdict on a definition or a condition: `ill-formed` if the user's declarations give its value no shape."""
    if task.declarations:
        trials = Trials(task, deadline)
        for interpretation in InterpretationSearch(task, deadline).unfoldings():
            trial = trials.of_value(interpretation)
            is_ill_formed = trial.verdict.status is Status.ILL_FORMED
            if is_ill_formed and total(doubts_about(task, trials.lines, trial, trial.verdict)) < REASONABLE:
                return placed(task, trial, trial.verdict)
    return Verdict(Status.DEFINITION, reason=task.role.value)


def _density(task: Task, deadline: Deadline) -> Verdict:
    """Whether the formula has mass 1: first with the text's definitions put in, and then as it is written.

    The user has asked for the check, so only a definition that could not be used excuses a wrong mass.
    """
    lines, verdicts = Lines(task), []
    described = Guess((), tuple(each.line for each in task.descriptions if each.line))
    for interpretation in reversed(InterpretationSearch(task, deadline).unfoldings()):
        text = interpretation.sides[1].text

        def judge(scope: Scope, text: str = text) -> Verdict:
            return _mass(text, task, scope, deadline)

        _, verdict, lost = lines.judged([text, *task.over[0]], interpretation, (), described, judge)
        if verdict.status.fails and lost:
            verdict = excused(
                verdict, f"it fails as read, but not all that is said of its names could be used ({lost[0]})"
            )
        if text != task.claim:
            verdict = replace(verdict, fixes=(), diagnostic=None)
        verdicts.append(replace(verdict, hypotheses=tuple(map(str, interpretation.hypotheses))))
        if verdict:
            return verdicts[-1]
    return verdicts[0]


def _mass(text: str, task: Task, scope: Scope, deadline: Deadline) -> Verdict:
    """Whether the text integrates to 1. Undeclared variables get each of the usual supports in turn, until it does."""
    lines = list(dict.fromkeys(each.source for each in scope.declarations))
    declared = set(filter(None, map(declared_name, scope.named)))
    free = [each for each in task.over[0] if not (declared_name(each) in declared or Lines(task).declares(each))]
    verdicts: list[Verdict] = []
    for kind in _SUPPORTS if free else _SUPPORTS[:1]:
        guesses = tuple(f"{each}: {kind}" for each in free)
        verdict = judge_density(text, declare([*lines, *guesses]), task.over[0], deadline.share(0.8))
        verdicts.append(replace(verdict, defaults=(*guesses, *verdict.defaults)))
        if verdict or not deadline.remaining:
            return verdicts[-1]
    return next((verdict for verdict in verdicts if verdict.status is Status.REFUTED), verdicts[0])
