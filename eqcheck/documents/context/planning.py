"""A document into jobs: one for each step of each display, and for each identity in its running text."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from eqcheck.documents.context.environment.declared import UserDeclarations, listed
from eqcheck.documents.context.environment.environment import Environment
from eqcheck.documents.context.formulas.constants import variables_beside
from eqcheck.documents.context.formulas.parser import term_of
from eqcheck.documents.context.formulas.rewriting import arguments_of, subject_of
from eqcheck.documents.context.formulas.terms import Form, TextTerm, quantities
from eqcheck.documents.context.links import linked, may_be_linked
from eqcheck.documents.context.roles import role_of
from eqcheck.documents.context.setting import in_setting
from eqcheck.documents.context.task import Role, Task
from eqcheck.documents.context.text.statements import PROPORTIONAL, DisplayedStatement
from eqcheck.documents.model import Block, Display, Document, Inline, Notice
from eqcheck.documents.text import Text
from eqcheck.symbolic.errors import BadDeclaration, Error, Span
from eqcheck.verdict import Status

_DATA_LETTERS = ("x", "y", "d")
_UNJUDGED = (Role.IGNORED, Role.EXPRESSION, Role.MODEL)


@dataclass(frozen=True)
class Job:
    """A task with its place in the document."""

    display: Display | Inline
    claim: Text
    """The task's claim with its places. It may begin in an earlier display."""
    task: Task
    expected: Status | None = None
    statement: DisplayedStatement | None = None


@dataclass(frozen=True)
class Plan:
    jobs: tuple[Job, ...]
    errors: tuple[Notice, ...] = ()
    """Declarations and directives that cannot be used. The jobs do without them."""
    warnings: tuple[Notice, ...] = ()


def plan(document: Document) -> Plan:
    return Planner(document).plan()


class Planner:
    """It plans block by block, so that an editor can begin with the display that has changed."""

    def __init__(self, document: Document) -> None:
        self.document, self.environment = document, Environment.of(document)
        grouped = groupby(self.environment.statements, lambda each: each.passage.index)
        self._statements = {index: list(statements) for index, statements in grouped}
        self._jobs: dict[int, list[Job]] = {}

    def plan(self) -> Plan:
        jobs, declared = tuple(self.jobs()), self.environment.declared
        warnings = (Notice("this section covers no formula", each.place) for each in declared.unused_sections())
        return Plan(jobs, (*declared.errors, *_unreadable_declarations(declared, jobs)), tuple(warnings))

    def jobs(self) -> list[Job]:
        jobs = [job for index in range(len(self.document.blocks)) for job in self._unlinked_jobs(index)]
        tasks = linked([(job.statement, job.task) for job in jobs])
        return [job if task is job.task else replace(job, task=task) for job, task in zip(jobs, tasks, strict=True)]

    def jobs_at(self, index: int) -> list[Job]:
        """Those of one block, as the plan will have them. A step that is judged by way of another is left out."""
        return [job for job in self._unlinked_jobs(index) if not may_be_linked(job.statement, job.task)]

    def _unlinked_jobs(self, index: int) -> list[Job]:
        if index not in self._jobs:
            block, statements = self.document.blocks[index], self._statements.get(index, [])
            self._jobs[index] = _block_jobs(self.environment, index, block, statements)
        return self._jobs[index]


def _unreadable_declarations(declared: UserDeclarations, jobs: Sequence[Job]) -> Iterator[Notice]:
    """A notice for each of the user's lines whose mathematics cannot be read.

    A line may need others, so it is tried among those of the first task that uses it. Faulty lines are taken out one
    at a time, until the rest can be read.
    """
    untried = {each.line: each.place for each in declared.declarations if each.form != "kind"}
    for task in (job.task for job in jobs):
        lines = [each.line for each in task.declarations]
        while any(line in untried for line in lines):
            error = _first_fault(lines)
            culprit = error.diagnostic.source if error else ""
            if culprit not in lines:
                untried = {line: place for line, place in untried.items() if line not in lines}
                break
            lines.remove(culprit)
            if culprit in untried:
                yield Notice(str(error), untried.pop(culprit))


def _first_fault(lines: Sequence[str]) -> BadDeclaration | None:
    """The error that the reader raises for these declarations, if one of them is at fault."""
    from eqcheck.symbolic.reading import read_expression

    try:
        read_expression("0", lines)
    except Error as error:
        return error if isinstance(error, BadDeclaration) else None
    return None


def _block_jobs(
    environment: Environment, index: int, block: Block, statements: Sequence[DisplayedStatement]
) -> list[Job]:
    """The jobs of one block. A readable display has at least one, so that it is listed even if it claims nothing."""
    if isinstance(block, Inline):
        return [job for statement in statements for job in _inline_jobs(environment, statement)]
    if not isinstance(block, Display) or block.fault:
        return []
    jobs = [job for statement in statements for job in _step_jobs(environment, statement)]
    jobs += _density_jobs(environment, statements)
    role = Role.IGNORED if "ignore" in environment.declared.directives(index, block, 0) else Role.EXPRESSION
    return jobs or [Job(block, block.text, Task(role, block.text.string))]


def _directives(environment: Environment, statement: DisplayedStatement, offset: int) -> dict[str, str]:
    return environment.declared.directives(statement.passage.index, statement.passage.block, offset)


def _expected(directives: dict[str, str]) -> Status | None:
    return Status(directives["expect"]) if "expect" in directives else None


def _step_jobs(environment: Environment, statement: DisplayedStatement) -> Iterator[Job]:
    for step in range(statement.inherited, len(statement.signs)):
        directives = _directives(environment, statement, statement.signs[step].offset)
        role = Role.IGNORED if "ignore" in directives else role_of(environment, statement, step)
        if "solve for" in directives and role in (Role.EQUATION, Role.VALUE):
            role = Role.CONDITION
        yield _job(environment, statement, step, role, directives)


def _inline_jobs(environment: Environment, statement: DisplayedStatement) -> Iterator[Job]:
    """Jobs for the equations in a sentence that have the same names on both sides. Any other may be a remark."""
    for step, sign in enumerate(statement.signs):
        left, right = (member.term for member in statement.members[step : step + 2])
        is_formula = not any(subject_of(side) or side.form is Form.LIST for side in (left, right))
        if sign.spelled == "=" and is_formula and quantities(left.free) == quantities(right.free) and left.parts:
            directives = _directives(environment, statement, 0)
            if "ignore" not in directives and not statement.is_premise:
                yield _job(environment, statement, step, Role.STEP if step else Role.EQUATION, {})


def _job(
    environment: Environment, statement: DisplayedStatement, step: int, role: Role, directives: dict[str, str]
) -> Job:
    """The job of one step, whose claim is its two sides and its sign with one space between them."""
    left, sign, right = statement.members[step].text, statement.signs[step].text, statement.members[step + 1].text
    claim = left + " " + sign + " " + right
    task = Task(role, claim.string, Span(len(left) + 1, len(left) + 1 + len(sign)))
    if role not in _UNJUDGED:
        task = in_setting(environment, statement, step, _in_chain(task, statement, step, directives))
        if (constant := task.constant) is not None:
            task = replace(task, over=_variables_of_constant(task, *constant, directives))
    return Job(statement.passage.block, claim, task, _expected(directives), statement)


def _in_chain(task: Task, statement: DisplayedStatement, step: int, directives: dict[str, str]) -> Task:
    """The task with what its own chain says: its relation, the equal members beside it, and its variables."""
    members, signs, relation = statement.members, statement.signs, statement.signs[step].relation
    with_neighbours = members[max(0, step - 1) : step + 3]
    return replace(
        task,
        relation=relation,
        functions=tuple(sorted({base for member in with_neighbours for base in member.functions})),
        before=members[step - 1].text.string if step and signs[step - 1].relation == "=" else "",
        after=members[step + 2].text.string if signs[step + 1 :] and signs[step + 1].relation == "=" else "",
        over=_variables_of_proportionality(statement, step, directives) if relation == PROPORTIONAL else (),
    )


def _variables_of_constant(
    task: Task, side: int, constant: TextTerm, directives: dict[str, str]
) -> tuple[tuple[str, ...], ...]:
    """`Task.over` for an equation that ends in `+ C`: the user's variables, or else guesses from that side."""
    if given := directives.get("over"):
        return (listed(given),)
    choices = (tuple(str(name) for name in names) for names in variables_beside(constant, task.sides[side]))
    return tuple(choice for choice in dict.fromkeys(choices) if choice)


def _density_jobs(environment: Environment, statements: Sequence[DisplayedStatement]) -> list[Job]:
    """For each equation that the user has called a density, the last member of its last chain."""
    jobs: dict[tuple[str, ...], Job] = {}
    for statement in statements:
        last, display = statement.members[-1], statement.passage.block
        directives = _directives(environment, statement, last.offset)
        if "density over" in directives and "ignore" not in directives and not statement.is_aside:
            assert isinstance(display, Display)
            task = Task(Role.DENSITY, last.text.string, over=(listed(directives["density over"]),))
            task = in_setting(environment, statement, len(statement.signs), task)
            jobs[display.names_at(last.offset)] = Job(display, last.text, task, _expected(directives))
    return list(jobs.values())


def _variables_of_proportionality(
    statement: DisplayedStatement, step: int, directives: dict[str, str]
) -> tuple[tuple[str, ...], ...]:
    r"""`Task.over` for a step with `\propto`: the user's variables, or else guesses, the likeliest first.

    For a chain that starts with `p(a, b | c)` they are `(a, b)`; all but the first, which may be the data of a joint
    density; and then each single one: `b`, `a`, `c`. For any other chain, they are the names that both sides have.
    """
    if given := directives.get("over") or directives.get("density over"):
        return (listed(given),)
    subject = subject_of(statement.members[0].term)
    if subject is None or subject.term.form is Form.NAME:
        shared = statement.members[step].term.free & statement.members[step + 1].term.free
        return (tuple(map(str, sorted(shared))),) if shared else ()
    arguments, separators = arguments_of(subject.term), subject.term.parts[0].signs
    bar = next((place for place, sign in enumerate(separators) if sign in (r"\mid", ";")), len(arguments))
    variables = tuple(argument.text.strip() for argument in arguments[:bar] if _is_variable(argument.text))
    conditions = [argument.text.strip() for argument in arguments[bar:] if _is_variable(argument.text)]
    if variables and not any(map(_is_data, variables)):
        # As a function of the data, a posterior would be proportional to its likelihood times any prior.
        conditions = [condition for condition in conditions if not _is_data(condition)]
    choices = (variables, variables[1:], *((variable,) for variable in (*reversed(variables), *conditions)))
    return tuple(choice for choice in dict.fromkeys(choices) if choice)


def _is_variable(text: str) -> bool:
    r"""Whether it is a name, or its square or logarithm, as in `p(\sigma^2 | y)`; but no transpose or inverse."""
    subject = subject_of(term_of(text))
    return subject is not None and subject.term.form is Form.NAME and not re.search("top|-1", subject.template)


def _is_data(variable: str) -> bool:
    return any(name.letter in _DATA_LETTERS for name in term_of(variable).names)
