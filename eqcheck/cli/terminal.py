"""Colour and a progress bar on a terminal, plain text anywhere else. Only a terminal pays for importing Rich."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, TextIO

from eqcheck.documents.report import Check, Report
from eqcheck.reports.text import Line, notice_line, plain, report_lines
from eqcheck.reports.wording import one_line
from eqcheck.symbolic.errors import InputError

if TYPE_CHECKING:
    from rich.progress import Progress


def print_lines(lines: Sequence[Line], stream: TextIO) -> None:
    if stream.isatty() or os.environ.get("FORCE_COLOR"):
        from rich.console import Console
        from rich.text import Text

        console = Console(file=stream, soft_wrap=True)
        for line in lines:
            console.print(Text.assemble(*line))
    elif lines:
        print(plain(lines), file=stream, flush=True)


def print_error(error: Exception) -> None:
    from eqcheck.documents.model import Notice

    said = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else str(error)
    if isinstance(error, InputError) and (source := one_line(error.diagnostic.source)) and source not in said:
        said = f"in `{source if len(source) <= 80 else source[:77] + '...'}`: {said}"
    print_lines([notice_line("error", Notice(said))], sys.stderr)


def print_bytes(data: bytes) -> None:
    """For output whose encoding and line ends are its own, not the terminal's."""
    sys.stdout.flush()
    sys.stdout.buffer.write(data)


def print_notices(report: Report) -> None:
    print_lines([notice_line(kind, notice) for kind, notice in report.notices], sys.stderr)


def print_report(report: Report, options: argparse.Namespace, strict: bool) -> None:
    """Print the report in the chosen format. JSON and HTML also put its notices on standard error."""
    match options.format:
        case "text":
            lines = report_lines(report, options.verbose, options.explain, strict)
            print_lines(lines, sys.stdout if report.checks else sys.stderr)
        case "github":
            from eqcheck.reports.github import github_report

            print(github_report(report, strict))
        case "json":
            from eqcheck.reports.json import json_report

            print_notices(report)
            print(json_report(report, strict))
        case "html":
            from eqcheck.reports.html import html_report

            print_notices(report)
            print_bytes(html_report(report, strict).encode() + b"\n")


@contextmanager
def shown_if_interrupted(show: Callable[[Report], None]) -> Iterator[list[Check]]:
    """Yields a list for the checks that are finished, so that Ctrl-C loses none of them."""
    finished: list[Check] = []
    try:
        yield finished
    except KeyboardInterrupt:
        from eqcheck.documents.model import Notice

        show(Report(tuple(finished), errors=(Notice("the run was interrupted"),)))
        raise


class ProgressBar:
    """It shows on standard error if that is a terminal, and leaves no trace."""

    def __init__(self, description: str) -> None:
        self._description = description
        self._bar: Progress | None = None

    def __enter__(self) -> ProgressBar:
        if sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import Progress, TimeElapsedColumn

            columns = (*Progress.get_default_columns()[:3], TimeElapsedColumn())
            self._bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
            self._bar.add_task(self._description, total=None)
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()
        self._bar = None

    def __call__(self, done: float, total: float, stage: str = "") -> None:
        if self._bar:
            self._bar.update(self._bar.task_ids[0], completed=done, total=total, description=stage or self._description)

    def print_above(self, lines: Sequence[Line]) -> None:
        """Print lines to standard output, with the bar hidden meanwhile, since both may be on the same terminal."""
        if not lines:
            return
        if self._bar:
            self._bar.stop()
        print_lines(lines, sys.stdout)
        if self._bar:
            self._bar.start()
