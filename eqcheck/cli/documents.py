"""`eqcheck verify` on files: once, or after every save."""

from __future__ import annotations

import argparse
import os
import sys
import time
from collections import deque
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import NoReturn

from eqcheck.cli.terminal import ProgressBar, print_bytes, print_lines, print_notices, print_report
from eqcheck.documents.cache import Cache
from eqcheck.documents.formats import SIDE_FILE_SUFFIX
from eqcheck.documents.manuscripts import Manuscripts, ReadingOptions, files_under, read_manuscripts
from eqcheck.documents.report import Report
from eqcheck.documents.run import ManuscriptRun, display_checks, jobs_by_display
from eqcheck.documents.solver import Solver
from eqcheck.reports.text import Layout, Line

_POLL_SECONDS = 0.2

Stamps = dict[str, tuple[int, int] | None]
"""Each file's time of modification and size, or None if it is missing."""


def verify_documents(options: argparse.Namespace) -> int:
    reading = ReadingOptions(tuple(options.let), options.side_file, options.encoding, options.root)
    with Solver(options.timeout, None if options.no_cache else Cache.of_user(), options.jobs) as solver:
        solver.warm_up()
        if options.watch:
            _watch(reading, solver, options)
        report = _check_and_report(read_manuscripts(options.paths, reading), solver, options)
        return report.exit_status(options.strict)


def _watch(reading: ReadingOptions, solver: Solver, options: argparse.Namespace) -> NoReturn:
    """Check again whenever a manuscript, its side file or a file that it includes changes, until Ctrl-C."""
    included: set[str] = set()
    while True:
        # Stamped before they are read, so that a save in the middle of a run starts another.
        stamps = _stamps([*_named_files(options), *included])
        manuscripts = read_manuscripts(options.paths, reading)
        included.update(file for document in manuscripts.documents for file in document.files)
        stamps = _stamps(included) | stamps
        solver.forget_interrupted()
        _check_and_report(manuscripts, solver, options)
        print_lines([[("watching for changes; Ctrl-C stops", "dim")], []], sys.stderr)
        while _stamps([*_named_files(options), *included]) == stamps:
            time.sleep(_POLL_SECONDS)


def _named_files(options: argparse.Namespace) -> list[str]:
    files = [file for path in options.paths for file in files_under(path)]
    beside = [os.path.splitext(file)[0] + SIDE_FILE_SUFFIX for file in files]
    return [*files, *([options.side_file] if options.side_file else beside)]


def _stamps(files: Iterable[str]) -> Stamps:
    return {file: _stamp(Path(file)) for file in files}


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size


def _check_and_report(manuscripts: Manuscripts, solver: Solver, options: argparse.Namespace) -> Report:
    """Solve every step and print the report, as text while the run goes on.

    After Ctrl-C, what was finished is printed.
    """
    run = ManuscriptRun(manuscripts)
    is_text = options.format == "text" and not options.diff
    stream = _Stream(run, solver, options) if is_text and any(one.jobs for _, one in run.plans) else None
    show = stream.finish if stream else partial(_show, options=options)
    try:
        with ProgressBar("checking") as bar:

            def progress(done: int, total: int) -> None:
                bar(done, total)
                if stream:
                    bar.print_above(stream.finished_lines())

            run.solve(solver, progress)
    except KeyboardInterrupt:
        show(run.report(solver))
        raise
    show(report := run.report(solver))
    return report


class _Stream:
    """The text report as the run goes on. A display waits for those before it, so the order is always the same."""

    def __init__(self, run: ManuscriptRun, solver: Solver, options: argparse.Namespace) -> None:
        self._solver = solver
        self._layout = Layout(options.verbose, options.explain, options.strict)
        self._waiting = deque(each for document, planned in run.plans for each in jobs_by_display(document, planned))
        print_lines(self._layout.opening(list(dict.fromkeys(run.warnings))), sys.stdout)

    def finished_lines(self) -> list[Line]:
        lines: list[Line] = []
        while self._waiting and all(job.task in self._solver.answers for job in self._waiting[0][1]):
            lines += self._next_lines()
        return lines

    def finish(self, report: Report) -> None:
        lines: list[Line] = []
        while self._waiting:
            lines += self._next_lines()
        print_lines([*lines, *self._layout.closing(report)], sys.stdout)

    def _next_lines(self) -> list[Line]:
        return self._layout.steps(display_checks(*self._waiting.popleft(), self._solver.answers))


def _show(report: Report, options: argparse.Namespace) -> None:
    if options.diff:
        from eqcheck.reports.patch import patch

        print_notices(report)
        print_bytes(patch(report))
    else:
        print_report(report, options, options.strict)
    sys.stdout.flush()
