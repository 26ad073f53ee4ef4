"""The report as one page that needs no network and runs no script."""

from __future__ import annotations

import base64
from collections.abc import Iterator, Sequence
from importlib import resources

import jinja2
from markupsafe import Markup

from eqcheck.documents.report import Report
from eqcheck.reports import wording
from eqcheck.reports.edits import before_and_after, changes
from eqcheck.reports.excerpt import excerpt
from eqcheck.reports.mathml import mathml
from eqcheck.verdict import Status


def html_report(report: Report, strict: bool = False) -> str:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"math": lambda latex: Markup(mathml(latex)), "svg": _data_address}
    template = environment.from_string(resources.files(__package__).joinpath("report.html").read_text("utf-8"))
    failures = set(map(id, report.failures(strict)))
    page = template.render(
        report=report,
        entries=[(check, id(check) in failures) for check in report.checks],
        statuses=[status for status in reversed(Status) if report.summary[status]],
        wording=wording,
        excerpt=excerpt,
        before_and_after=before_and_after,
        changes=changes,
        pieces=_pieces,
    )
    return wording.printable(page)


def _data_address(svg: str) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()


def _pieces(text: str, spans: Sequence[Sequence[int]]) -> Iterator[tuple[str, bool]]:
    """The text cut at the spans, each piece with whether it is marked."""
    done = 0
    for start, end, *_ in spans:
        start = max(start, done)
        yield text[done:start], False
        done = max(start, end)
        yield text[start:done], True
    yield text[done:], False
