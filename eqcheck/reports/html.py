"""The report as one page that needs no network and runs no script."""

from __future__ import annotations

import base64
from collections.abc import Iterator, Sequence
from importlib import resources

import jinja2
from markupsafe import Markup

from eqcheck.documents.report import Check, Report
from eqcheck.reports import manuscript, typesetting, wording, worked
from eqcheck.reports.edits import before_and_after, changes
from eqcheck.reports.excerpt import excerpt
from eqcheck.reports.mathml import mathml, mathml_rows
from eqcheck.verdict import Status

MEANINGS = {
    Status.ILL_FORMED: "the shapes of its parts do not fit together",
    Status.REFUTED: "it is false: there is a counterexample",
    Status.SUSPECT: "it fails as printed and holds after a small edit, but may have been misread",
    Status.UNREADABLE: "not checked: its notation was not understood",
    Status.UNDECIDED: "not checked: neither a proof nor a sure counterexample was found",
    Status.TESTED: "it held in every trial, but was not proved",
    Status.PROVED: "it holds for all values and sizes",
    Status.DEFINITION: "it introduces a name, so there is nothing to check",
    Status.SKIPPED: "it claims nothing, or is marked to be left out",
}


def html_report(report: Report, strict: bool = False) -> str:
    """The page from the template `report.html`: errata and findings, and then the manuscript with its verdicts."""
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "math": lambda latex: Markup(mathml(latex)),
        "inline_math": lambda latex: Markup(mathml(latex, is_inline=True)),
        "math_rows": lambda latex: list(map(Markup, mathml_rows(latex))),
        "svg": _data_address,
    }
    template = environment.from_string(resources.files(__package__).joinpath("report.html").read_text("utf-8"))
    failures = set(map(id, report.failures(strict)))
    numbers = {id(check): number for number, check in enumerate(report.checks, 1)}
    findings = [check for check in report.checks if check.is_finding or (id(check) in failures and check.status.holds)]
    errata = worked.errata(report) if report.is_derivation else []
    listed = {id(fault) for erratum in errata for fault in erratum.faults}
    findings = [check for check in findings if id(check) not in listed]
    page = template.render(
        report=report,
        errata=errata,
        outcome=_outcome(report, len(errata)),
        findings=sorted(findings, key=lambda check: (check.expected is not None, check.status is Status.SUSPECT)),
        items=manuscript.items(report),
        meanings={status: meaning for status, meaning in MEANINGS.items() if report.summary[status]},
        fails=lambda check: id(check) in failures,
        number=lambda check: numbers[id(check)],
        kind=lambda item: type(item).__name__,
        headline=_headline,
        wording=wording,
        typesetting=typesetting,
        excerpt=excerpt,
        before_and_after=before_and_after,
        changes=changes,
        pieces=_pieces,
    )
    return wording.printable(page)


def _outcome(report: Report, errata: int) -> str:
    """The whole report in two sentences. It never lets "no error" pass for "all is right"."""
    claims = [check for check in report.checks if check.is_claim]
    if not claims:
        return "No claim was found to check."
    if errata and not report.failures(strict=True):
        steps = wording.counted(sum(check.status.holds for check in claims), "step")
        return f"Found {errata} {'erratum' if errata == 1 else 'errata'}, as transcribed. Confirmed {steps}."
    errors, suspects = sum(check.status.fails for check in claims), report.summary[Status.SUSPECT]
    findings = [
        wording.counted(count, noun) for count, noun in ((errors, "error"), (suspects, "suspect step")) if count
    ]
    confirmed, unchecked = sum(check.status.holds for check in claims), sum(check.is_open for check in claims)
    first = f"Found {' and '.join(findings)}." if findings else "Found no error."
    remainder = f"; {unchecked} could not be checked" if unchecked else ""
    return f"{first} Confirmed {confirmed} of {wording.counted(len(claims), 'step')}{remainder}."


def _headline(check: Check) -> str:
    """The title of a finding, such as "Equation (3) is false as printed"."""
    if check.title:
        return f"{wording.label_words(check)} {check.title}"
    subject = "This step"
    if check.label:
        subject = f"Equation {wording.label_words(check)}"
    elif check.display:
        subject = f"The step at line {check.line}"
    if check.status.holds:
        return f"{subject} holds, although it is marked as wrong"
    predicate = {Status.REFUTED: "is false as printed", Status.ILL_FORMED: "has parts that do not fit together"}
    remark = " (a known erratum)" if check.expected else ""
    return f"{subject} {predicate.get(check.status, 'may have a slip')}{remark}"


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
