"""Keeps the verdicts on an editor's open files up to date. It knows nothing of the protocol.

One thread reads and plans after each edit, and hands on what is known. It plans the edited display first, and until it
has planned the others, their earlier verdicts stand. Two more threads solve, each with a worker process: one for the
edited display, so that it never waits behind a hard step elsewhere, and one for the rest.
"""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from eqcheck.documents.context import Job, Plan, Planner, Task, solve
from eqcheck.documents.formats import READERS
from eqcheck.documents.manuscripts import Manuscripts, ReadingOptions, read_manuscripts
from eqcheck.documents.model import Document, Notice
from eqcheck.documents.report import Report
from eqcheck.documents.run import ManuscriptRun, display_checks, jobs_by_display
from eqcheck.documents.solver import Answer, Solver
from eqcheck.documents.text import Place
from eqcheck.lsp.changes import changed_stretch

_SECONDS_BETWEEN_REPORTS = 0.02
"""Keystrokes and verdicts that come faster are taken together."""
_SECONDS_FOR_AN_OUTDATED_STEP = 0.3
"""Most steps end sooner, which is cheaper than replacing their worker."""
_LOW_PRIORITY = 10


class _Edit(NamedTuple):
    path: str
    start: int
    end: int


class _Outdated(Exception):
    """The step that is being solved, or the plan that is being made, is no longer wanted."""


class Session:
    """`publish` gets a report for each open manuscript whenever more is known. `complain` gets eqcheck's faults."""

    def __init__(
        self,
        reading: ReadingOptions,
        new_solver: Callable[[], Solver],
        publish: Callable[[dict[str, Report]], object],
        complain: Callable[[Exception], object],
    ) -> None:
        self._reading, self._new_solver, self._publish, self._complain = reading, new_solver, publish, complain
        self._changed = threading.Condition()
        """It guards what the threads share, and wakes them."""
        self._buffers: dict[str, str] = {}
        """The content of each open file, by its real path."""
        self._edited: set[str] = set()
        """The paths that have changed since the last plan was begun."""
        self._last_edit: _Edit | None = None
        self._has_news = self._is_closed = False
        self._runs: dict[str, ManuscriptRun] = {}
        self._edited_jobs: dict[str, list[Job]] = {}
        """By manuscript, those that are newer than its run."""
        self._reported_at = 0.0
        self._answers: dict[Task, Answer] = {}
        self._running: set[Task] = set()
        self._urgent: dict[Task, None] = {}
        """The tasks of the edited display, as an ordered set."""
        self._wanted: dict[Task, None] = {}
        """All the tasks of the latest plan, likewise."""
        for work in (
            self._plan_and_publish_loop,
            partial(self._solve_loop, is_urgent=True),
            partial(self._solve_loop, is_urgent=False),
        ):
            threading.Thread(target=work, daemon=True).start()

    def update(self, path: str, content: str | None) -> None:
        """A file has been opened, edited or saved, or with None closed. `path` is its real path."""
        with self._changed:
            before = self._buffers.pop(path, None)
            if content is not None:
                self._buffers[path] = content
                if before is not None and before != content:
                    self._last_edit = _Edit(path, *changed_stretch(before, content))
            self._edited.add(path)
            self._announce()

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._announce()

    def _announce(self) -> None:
        self._has_news = True
        self._changed.notify_all()

    def _plan_and_publish_loop(self) -> None:
        """The planning thread: wait for an edit or a verdict, plan again after an edit, and publish the reports."""
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._has_news)
                if self._is_closed:
                    return
                buffers, edited = dict(self._buffers), self._edited
                self._edited, self._has_news = set(), False
            try:
                if edited:
                    self._plan(buffers, edited)
                self._publish_reports()
            except _Outdated:
                with self._changed:
                    self._edited |= edited
                    self._announce()
                continue
            except Exception as error:
                self._complain(error)
            time.sleep(_SECONDS_BETWEEN_REPORTS)

    def _publish_reports(self) -> None:
        edited, answers = self._edited_jobs, self._answers
        self._publish({path: _report_on(run, edited.get(path, []), answers) for path, run in self._runs.items()})
        self._reported_at = time.monotonic()

    def _read(self, buffers: dict[str, str], edited: set[str]) -> dict[str, Manuscripts | ManuscriptRun]:
        """Read again each manuscript that uses an edited file. A chapter is checked as part of an open main file."""
        read: dict[str, Manuscripts | ManuscriptRun] = {}
        covered: set[str] = set()
        for path in sorted(buffers, key=lambda path: r"\documentclass" not in buffers[path]):
            if Path(path).suffix.lower() not in READERS or path in covered:
                continue
            run = self._runs.get(path)
            if run is None or path in edited or not edited.isdisjoint(_files(run.manuscripts)):
                read[path] = manuscripts = read_manuscripts([path], replace(self._reading, unsaved=buffers))
            else:
                read[path], manuscripts = run, run.manuscripts
            covered |= _files(manuscripts)
        return read

    def _plan(self, buffers: dict[str, str], edited: set[str]) -> None:
        """Make new runs for the edited manuscripts, and give the solvers their tasks.

        Answers that are still wanted are kept.
        """
        runs = {
            path: each if isinstance(each, ManuscriptRun) else self._new_run(path, each)
            for path, each in self._read(buffers, edited).items()
        }
        self._runs, self._edited_jobs = runs, {}
        jobs = [job for run in runs.values() for _, planned in run.plans for job in planned.jobs]
        wanted = dict.fromkeys(job.task for job in jobs)
        with self._changed:
            self._urgent = dict.fromkeys(job.task for job in jobs if _touches_edit(job.display.place, self._last_edit))
            self._wanted = wanted
            self._answers = {
                task: answer
                for task, answer in self._answers.items()
                if task in wanted and not any(verdict.interruption for verdict in answer)
            }
            self._changed.notify_all()

    def _new_run(self, path: str, manuscripts: Manuscripts) -> ManuscriptRun:
        """Plan a manuscript block by block, with the edited display first. Raises `_Outdated` if another edit comes."""

        def plan(document: Document) -> Plan:
            planner = Planner(document)
            self._prioritise_edited(path, planner)
            for index in range(len(document.blocks)):
                planner.jobs_at(index)
                self._between_blocks()
            return planner.plan()

        return ManuscriptRun(manuscripts, plan)

    def _prioritise_edited(self, path: str, planner: Planner) -> None:
        """Have the edited displays solved while the others are planned."""
        blocks = enumerate(planner.document.blocks)
        edited = [index for index, block in blocks if _touches_edit(block.place, self._last_edit)]
        self._edited_jobs[path] = jobs = [job for index in edited for job in planner.jobs_at(index)]
        if jobs:
            with self._changed:
                self._urgent = dict.fromkeys(job.task for job in jobs)
                self._announce()

    def _between_blocks(self) -> None:
        """Between two blocks of a plan: hand on new verdicts, and give way to a newer edit."""
        if self._has_news and time.monotonic() - self._reported_at > _SECONDS_BETWEEN_REPORTS:
            with self._changed:
                self._has_news = bool(self._edited) or self._is_closed
            self._publish_reports()
        if self._edited or self._is_closed:
            raise _Outdated

    def _solve_loop(self, is_urgent: bool) -> None:
        """A solving thread.

        Its solver is replaced whenever an outdated step has to be abandoned, which ends the worker.
        """
        while not self._is_closed:
            with self._new_solver() as solver:
                if not is_urgent:
                    solver.function = _solve_at_low_priority
                solver.start_worker()
                try:
                    while True:
                        self._solve_next(solver, is_urgent)
                except _Outdated:
                    continue

    def _solve_next(self, solver: Solver, is_urgent: bool) -> None:
        """Wait for a task that nobody has taken, and solve it.

        Raises `_Outdated` on closing, or if a slow task is dropped.
        """

        def listed() -> dict[Task, None]:
            return self._urgent if is_urgent else self._wanted

        def unsolved() -> Task | None:
            return next((task for task in listed() if task not in self._answers and task not in self._running), None)

        with self._changed:
            while (task := unsolved()) is None and not self._is_closed:
                self._changed.wait()
            if task is None or self._is_closed:
                raise _Outdated
            self._running.add(task)
        started = time.monotonic()

        def watch(done: int, total: int) -> None:
            is_slow = done < total and time.monotonic() - started > _SECONDS_FOR_AN_OUTDATED_STEP
            if self._is_closed or (is_slow and task not in listed()):
                raise _Outdated

        try:
            solver.solve_all([task], watch)
            with self._changed:
                self._answers[task] = solver.answers.pop(task)
        finally:
            with self._changed:
                self._running.discard(task)
                self._announce()


def _solve_at_low_priority(task: Task, timeout: float) -> Answer:
    """In the worker for the rest of the paper, which must leave the processor to the editor and to the urgent step."""
    if hasattr(os, "setpriority"):
        os.setpriority(os.PRIO_PROCESS, 0, _LOW_PRIORITY)
    return solve(task, timeout)


def _files(manuscripts: Manuscripts) -> set[str]:
    return {os.path.realpath(file) for document in manuscripts.documents for file in document.files}


def _touches_edit(place: Place, edit: _Edit | None) -> bool:
    if edit is None:
        return False
    return place.start <= edit.end and edit.start <= place.end and os.path.realpath(place.file) == edit.path


def _report_on(run: ManuscriptRun, edited: Sequence[Job], answers: dict[Task, Answer]) -> Report:
    checks = [check for job in edited for check in display_checks(job.display, [job], answers)]
    for document, planned in run.plans:
        for display, jobs in jobs_by_display(document, planned):
            checks += display_checks(display, jobs, answers)
    return Report(tuple(checks), warnings=_distinct(run.warnings), errors=_distinct(run.errors))


def _distinct(notices: Sequence[Notice]) -> tuple[Notice, ...]:
    return tuple(dict.fromkeys(notices))
