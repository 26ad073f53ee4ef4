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
    """The same tasks, with `explained` and `proof` filled in."""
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
            values = {hypothesis.right for hypothesis in (*task.rules, *task.constraints)}
            proof = by_theorem[statement.passage.theorem]
            task = replace(task, proof=tuple(t for t in proof if t.right in values or t is proof[-1]))
        elif statement is not None and statement.explained is not None and task.role in (Role.DEFINITION, Role.VALUE):
            users = (
                t for t in reversed(by_display[statement.explained]) if any(h.right == task.right for h in t.rules)
            )
            task = replace(task, explained=next(users, None))
        tasks.append(task)
    return tasks
