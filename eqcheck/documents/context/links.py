"""Steps that are judged by way of others: a definition by the step that needs it, and a theorem by its proof."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from eqcheck.documents.context.task import Role, Task
from eqcheck.documents.context.text.passages import TextScope
from eqcheck.documents.context.text.statements import DisplayedStatement

_CLAIMS = (Role.VALUE, Role.EQUATION, Role.STEP, Role.LAW)


def may_be_linked(statement: DisplayedStatement | None, task: Task) -> bool:
    return statement is not None and (task.is_conclusion or statement.explained is not None)


def linked(steps: Sequence[tuple[DisplayedStatement | None, Task]]) -> list[Task]:
    """The same tasks, with `proof` filled in for a theorem's conclusion, and `explained` for a "where" clause.

    Tasks have no places, so a step is recognised in a hypothesis by the text of its right side.
    """
    by_display: dict[int, list[Task]] = defaultdict(list)
    by_theorem: dict[TextScope | None, list[Task]] = defaultdict(list)
    for statement, task in steps:
        if statement is not None and task.role in _CLAIMS and not task.is_inline:
            if not statement.is_aside:
                by_display[statement.passage.index].append(task)
            for scope in statement.passage.scopes:
                if scope.kind == "proof":
                    by_theorem[scope.about].append(task)
    tasks = []
    for statement, task in steps:
        if statement is not None and task.is_conclusion:
            task = _with_proof(task, by_theorem[statement.passage.theorem])
        elif statement is not None and statement.explained is not None and task.role in (Role.DEFINITION, Role.VALUE):
            task = _with_explained(task, by_display[statement.explained])
        tasks.append(task)
    return tasks


def _with_proof(conclusion: Task, proof: Sequence[Task]) -> Task:
    values = {hypothesis.right for hypothesis in (*conclusion.rules, *conclusion.constraints)}
    return replace(conclusion, proof=tuple(step for step in proof if step.right in values or step is proof[-1]))


def _with_explained(definition: Task, display: Sequence[Task]) -> Task:
    """The definition, linked to the last step of the display that has it among its rules."""
    users = (step for step in reversed(display) if any(rule.right == definition.right for rule in step.rules))
    return replace(definition, explained=next(users, None))
