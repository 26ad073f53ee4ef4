"""Annotations for GitHub Actions: one workflow command a line, in which the manuscript's text is only data."""

from __future__ import annotations

import os
from pathlib import Path

from eqcheck.documents.report import Check, Report
from eqcheck.documents.text import Place
from eqcheck.reports.wording import details, label_words, message, one_line, printable, status_words, summary
from eqcheck.verdict import Status

_DATA = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY = _DATA | str.maketrans({":": "%3A", ",": "%2C"})


def github_report(report: Report, strict: bool = False) -> str:
    """An annotation for each notice and each step that needs attention, with suspects last, and then the summary.

    What fails the run is an error. Other notices and unexpected suspects are warnings, and other steps have GitHub's
    level `notice`.
    """
    failures = set(map(id, report.failures(strict)))
    lines = []
    for kind, notice in report.notices:
        level = "error" if kind == "error" or (strict and notice.is_unread) else "warning"
        lines.append(
            _command(level, notice.place, "eqcheck not read" if notice.is_unread else "eqcheck", notice.message)
        )
    for check in sorted(report.checks, key=lambda check: check.status is Status.SUSPECT):
        fails = id(check) in failures
        if fails or check.is_finding or check.is_open or check.verdict.interruption:
            is_warning = check.status is Status.SUSPECT and not check.expected
            level = "error" if fails else "warning" if is_warning else "notice"
            title = f"eqcheck {label_words(check)} {status_words(check, fails)}"
            lines.append(_command(level, check.place, one_line(title), _details(check)))
    return "\n".join([*lines, summary(report)])


def _details(check: Check) -> str:
    lines = [check.title, message(check.verdict) or check.status]
    lines += [f"{name}: {value}" for name, value, _ in details(check.verdict)]
    lines += [f"fix: {one_line(fix)}" for fix in check.verdict.fixes[:1]]
    return "\n".join(filter(None, lines))


def _command(level: str, place: Place | None, title: str, text: str) -> str:
    properties = {"file": _in_workspace(place.file), "line": place.line, "col": place.column} if place else {}
    listed = ",".join(
        f"{key}={str(value).translate(_PROPERTY)}" for key, value in (properties | {"title": title}).items()
    )
    return printable(f"::{level} {listed}::{text.translate(_DATA)}")


def _in_workspace(name: str) -> str:
    """GitHub places an annotation by its path from the root of the repository."""
    path, workspace = Path(name).resolve(), Path(os.environ.get("GITHUB_WORKSPACE", ".")).resolve()
    return path.relative_to(workspace).as_posix() if path.is_relative_to(workspace) else name
