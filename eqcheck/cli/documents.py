"""`eqcheck verify` on files: once, or after every save."""

from __future__ import annotations

import argparse
import os
import sys
import time
from collections.abc import Iterable
from pathlib import Path

from eqcheck.cli.terminal import print_bytes, print_lines, print_notices, print_report, progress_bar
from eqcheck.documents.cache import Cache
from eqcheck.documents.formats import SIDE_FILE_SUFFIX
from eqcheck.documents.manuscripts import Manuscripts, ReadingOptions, files_under, read_manuscripts
from eqcheck.documents.report import Report
from eqcheck.documents.run import Run
from eqcheck.documents.solver import Solver

_POLL_SECONDS = 0.2

Stamps = dict[str, tuple[int, int] | None]


def verify_documents(options: argparse.Namespace) -> int:
    reading = ReadingOptions(tuple(options.let), options.side_file, options.encoding, options.root)
    with Solver(options.timeout, None if options.no_cache else Cache.of_user(), options.jobs) as solver:
        solver.warm_up()
        if not options.watch:
            return _check(read_manuscripts(options.paths, reading), solver, options).exit_status(options.strict)
        included: set[str] = set()
        while True:
            # Stamped before they are read, so that a save in the middle of a run starts another.
            stamps = _stamps([*_named_files(options), *included])
            manuscripts = read_manuscripts(options.paths, reading)
            included.update(file for document in manuscripts.documents for file in document.files)
            stamps = _stamps(included) | stamps
            _check(manuscripts, solver, options)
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


def _check(manuscripts: Manuscripts, solver: Solver, options: argparse.Namespace) -> Report:
    """After Ctrl-C, the verdicts that were finished are still reported."""
    run = Run(manuscripts)
    try:
        with progress_bar("checking") as progress:
            run.solve(solver, progress)
    except KeyboardInterrupt:
        _show(run.report(solver), options)
        raise
    _show(report := run.report(solver), options)
    return report


def _show(report: Report, options: argparse.Namespace) -> None:
    if options.diff:
        from eqcheck.reports.patch import patch

        print_notices(report)
        print_bytes(patch(report).encode(options.encoding, errors="replace"))
    else:
        print_report(report, options, options.strict)
    sys.stdout.flush()
