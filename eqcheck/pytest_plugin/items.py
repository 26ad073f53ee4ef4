"""Manuscripts as pytest's files, and displays as its items."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from eqcheck.documents.cache import Cache
from eqcheck.documents.context import Job, plan
from eqcheck.documents.formats import READERS
from eqcheck.documents.manuscripts import Manuscripts, ReadingOptions, read_manuscripts
from eqcheck.documents.model import Display, Document, Inline, Notice
from eqcheck.documents.report import Report
from eqcheck.documents.run import display_checks, jobs_by_display
from eqcheck.documents.solver import Solver
from eqcheck.reports.text import check_lines, headline, plain
from eqcheck.verdict import Status


class ManuscriptWarning(UserWarning):
    """Such as a suspect step, or an included file that is missing."""


class ManuscriptPlugin:
    """The plugin proper. All paths are read together, so that a chapter is not collected beside its main file."""

    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self._cleanup = ExitStack()
        config.add_cleanup(self._cleanup.close)
        if not config.getoption("eqcheck_timeout") > 0:
            raise pytest.UsageError("--eqcheck-timeout must be a positive number of seconds")

    @cached_property
    def solver(self) -> Solver:
        cache = None if self.config.getoption("eqcheck_no_cache") else Cache.of_user()
        workers = 1 if self.shares_items else None
        return self._cleanup.enter_context(Solver(self.config.getoption("eqcheck_timeout"), cache, workers))

    @property
    def shares_items(self) -> bool:
        """A worker of pytest-xdist collects every item, and runs only some."""
        return hasattr(self.config, "workerinput")

    @cached_property
    def manuscripts(self) -> Manuscripts:
        folder = self.config.invocation_params.dir
        paths = [os.path.abspath(folder / argument.partition("::")[0]) for argument in self.config.args]
        reading = ReadingOptions(
            encoding=self.config.getoption("eqcheck_encoding"), root=self.config.getoption("eqcheck_root")
        )
        return read_manuscripts(paths, reading)

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
        """A collector for a manuscript that has mathematics or cannot be read.

        A file that another includes gets none.
        """
        if file_path.suffix.lower() not in READERS:
            return None
        document = next((one for one in self.manuscripts.documents if one.source.name == str(file_path)), None)
        error = self.manuscripts.errors.get(str(file_path))
        if error or (document and _may_hold_mathematics(document)):
            return Manuscript.from_parent(parent, path=file_path, document=document, error=error, collector=self)
        return None


def _may_hold_mathematics(document: Document) -> bool:
    has_display = any(isinstance(block, Display) for block in document.blocks)
    return has_display or any(warning.is_unread for warning in document.warnings)


def _item_name(display: Display | Inline, document: Document) -> str:
    """Such as `line-12`, or `proofs-line-12[eq:gain]` for a labelled display in an included file."""
    place = display.place
    included = "" if place.source is document.source else f"{Path(place.file).stem}-"
    label = f"[{display.labels[0].names[0]}]" if isinstance(display, Display) and display.labels else ""
    return f"{included}line-{place.line}{label}"


class Manuscript(pytest.File):
    def __init__(
        self, *, document: Document | None, error: Notice | None, collector: ManuscriptPlugin, **node: Any
    ) -> None:
        super().__init__(**node)
        self.document, self.error, self.collector = document, error, collector

    def setup(self) -> None:
        """The selected displays are checked together, on every core."""
        if not self.collector.shares_items:
            displays = [item for item in self.session.items if item.parent is self and isinstance(item, DisplayItem)]
            self.collector.solver.solve_all([job.task for display in displays for job in display.jobs])

    def collect(self) -> Iterator[pytest.Item]:
        """An item for each display.

        A fault in the file or its declarations is a failing item, so that other tests still run.
        """
        if self.document is None:
            yield ErrorItem.from_parent(self, name="reading", message=str(self.error))
            return
        planned = plan(self.document)
        warnings = (*self.document.warnings, *planned.warnings)
        for warning in warnings:
            self.warn(ManuscriptWarning(f"not read: {warning}" if warning.is_unread else str(warning)))
        unread = [f"not read: {warning}" for warning in warnings if warning.is_unread]
        if unread and self.config.getoption("eqcheck_strict"):
            yield ErrorItem.from_parent(self, name="unread", message="\n".join(unread))
        if planned.errors:
            yield ErrorItem.from_parent(self, name="declarations", message="\n".join(map(str, planned.errors)))
        seen: Counter[str] = Counter()
        for display, jobs in jobs_by_display(self.document, planned):
            name = _item_name(display, self.document)
            seen[name] += 1
            name += f"-{seen[name]}" if seen[name] > 1 else ""
            yield DisplayItem.from_parent(self, name=name, display=display, jobs=jobs, collector=self.collector)


class ErrorItem(pytest.Item):
    def __init__(self, *, message: str, **node: Any) -> None:
        super().__init__(**node)
        self.message = message
        self.add_marker("eqcheck")

    def runtest(self) -> None:
        pytest.fail(self.message, pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


class DisplayItem(pytest.Item):
    def __init__(self, *, display: Display | Inline, jobs: list[Job], collector: ManuscriptPlugin, **node: Any) -> None:
        super().__init__(**node)
        self.display, self.jobs, self.collector = display, jobs, collector
        self.add_marker("eqcheck")

    def runtest(self) -> None:
        """Fail as `eqcheck verify` would. Otherwise xfail for an erratum, pass if the worst step holds, or skip."""
        solver = self.collector.solver
        solver.solve_all([job.task for job in self.jobs])
        report = Report(tuple(display_checks(self.display, self.jobs, solver.answers)))
        if not report.checks:
            raise pytest.skip.Exception("it claims nothing that can be checked", _use_item_location=True)
        if failures := report.failures(self.config.getoption("eqcheck_strict")):
            pytest.fail("\n\n".join(plain(check_lines(check, fails=True)) for check in failures), pytrace=False)
        for check in report.checks:
            if (check.status is Status.SUSPECT and not check.expected) or check.verdict.interruption:
                self.warn(ManuscriptWarning(plain(check_lines(check))))
        worst = max(report.checks, key=lambda check: check.status.severity)
        reason = plain([headline(worst, with_place=False)])
        if worst.is_finding and worst.expected:
            pytest.xfail(reason)
        if worst.status not in (Status.PROVED, Status.TESTED):
            raise pytest.skip.Exception(reason, _use_item_location=True)

    def reportinfo(self) -> tuple[Path, int, str]:
        return Path(self.display.place.file), self.display.place.line - 1, self.name
