"""Checking documents from end to end: read, plan, solve, and record."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from eqcheck.claims.inputs import seconds_in
from eqcheck.documents.cache import Cache
from eqcheck.documents.context import Job, Plan, Task, advice, plan
from eqcheck.documents.manuscripts import Manuscripts, ReadingOptions, read_manuscripts
from eqcheck.documents.model import Display, Document, Inline, Notice
from eqcheck.documents.report import Check, Report
from eqcheck.documents.solver import Answer, Progress, Solver
from eqcheck.documents.text import Place
from eqcheck.symbolic.declarations.scope import lines_of
from eqcheck.symbolic.errors import InputError
from eqcheck.verdict import Status, Verdict

_MOST_NAMES_IN_A_TITLE = 3


def verify_document(
    path: str | os.PathLike[str],
    let: str | Sequence[str] = (),
    *,
    side_file: str | os.PathLike[str] | None = None,
    encoding: str = "utf-8",
    root: str | os.PathLike[str] | None = None,
    timeout: float | None = 10,
    cache: bool = True,
) -> Report:
    """Check every display of a manuscript, or of each manuscript in a folder. `timeout` is for one step.

    Raises `InputError` for a file that cannot be read, and for a bad declaration.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"path names one file or folder, and cannot be {type(path).__name__}")
    options = ReadingOptions(lines_of(let), side_file, encoding, root)
    with Solver(seconds_in(timeout), Cache.of_user() if cache else None) as solver:
        solver.warm_up()
        run = ManuscriptRun(read_manuscripts([os.fspath(path)], options))
        if run.errors:
            raise InputError("\n".join(map(str, run.errors)))
        run.solve(solver)
    return run.report(solver)


class ManuscriptRun:
    """Manuscripts with their plans. A report can be had at any time, from the answers that the solver has by then."""

    def __init__(self, manuscripts: Manuscripts, plan: Callable[[Document], Plan] = plan) -> None:
        self.manuscripts = manuscripts
        self.plans = [(document, plan(document)) for document in manuscripts.documents]
        self.errors = (*manuscripts.errors.values(), *(error for _, planned in self.plans for error in planned.errors))
        self.warnings = (*manuscripts.warnings, *(warning for _, planned in self.plans for warning in planned.warnings))

    def solve(self, solver: Solver, progress: Progress | None = None) -> None:
        solver.solve_all([job.task for _, planned in self.plans for job in planned.jobs], progress)

    def report(self, solver: Solver) -> Report:
        """The checks that have been answered. Only a document that is finished gets advice."""
        checks: list[Check] = []
        advice_lines: list[str] = []
        unreached = 0
        names = [document.source.name for document, planned in self.plans if planned.jobs]
        for document, planned in self.plans:
            for display, jobs in jobs_by_display(document, planned):
                checks += display_checks(display, jobs, solver.answers)
            answers = [solver.answers[job.task] for job in planned.jobs if job.task in solver.answers]
            unreached += len(planned.jobs) - len(answers)
            advised = advice(planned, answers) if len(answers) == len(planned.jobs) else ()
            if advised and len(names) > 1:
                advice_lines.append(f"# {document.source.name}")
            advice_lines += advised
        title = ", ".join(names) if len(names) <= _MOST_NAMES_IN_A_TITLE else f"{len(names)} documents"
        warnings, errors = tuple(dict.fromkeys(self.warnings)), tuple(dict.fromkeys(self.errors))
        documents = tuple(document for document, _ in self.plans)
        if unreached:
            errors += (Notice(f"the run was interrupted; steps not reached: {unreached}"),)
        return Report(tuple(checks), title, warnings, errors, tuple(advice_lines), documents=documents)


def jobs_by_display(document: Document, planned: Plan) -> Iterator[tuple[Display | Inline, list[Job]]]:
    """Every display, and each formula in running text that has jobs."""
    jobs: dict[Place, list[Job]] = {}
    for job in planned.jobs:
        jobs.setdefault(job.display.place, []).append(job)
    for block in document.blocks:
        if isinstance(block, Display | Inline):
            block_jobs = [job for job in jobs.get(block.place, ()) if job.display is block]
            if block_jobs or isinstance(block, Display):
                yield block, block_jobs


def display_checks(display: Display | Inline, jobs: Sequence[Job], answers: Mapping[Task, Answer]) -> list[Check]:
    """A check for each answered step. A display without jobs gets one too, as unreadable or skipped."""
    if not jobs and isinstance(display, Display):
        status = Status.UNREADABLE if display.fault else Status.SKIPPED
        label = display.labels[0].names[0] if display.labels else None
        return [Check(Verdict(status, reason=display.fault), display.text, display.place, label)]
    return [check for job in jobs for check in _job_checks(job, answers.get(job.task, ()))]


def _job_checks(job: Job, answer: Answer) -> Iterator[Check]:
    for verdict in answer:
        check = Check(verdict, job.claim, job.display.place, expected=job.expected)
        if isinstance(job.display, Display):
            yield replace(check, label=_label_at(job.display, check.place))
        else:
            yield replace(check, is_inline=True)


def _label_at(display: Display, place: Place | None) -> str | None:
    """The name of the last labelled row that starts at or before the place, or else of the first."""
    started = display.labels[:1]
    for label in display.labels[1:]:
        row = display.text[label.start : label.end].place()
        if place and row and row.start <= place.start:
            started = (label,)
    return started[0].names[0] if started else None
