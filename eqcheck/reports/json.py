"""The report for programs. Keys may be added; `FORMAT_VERSION` rises if one changes its meaning or goes."""

from __future__ import annotations

import json
from typing import Any

from eqcheck.documents.model import Notice
from eqcheck.documents.report import Check, Report
from eqcheck.documents.text import Place

FORMAT_VERSION = 1


def json_report(report: Report, strict: bool = False) -> str:
    return json.dumps(report_record(report, strict), indent=2)


def report_record(report: Report, strict: bool = False) -> dict[str, Any]:
    failures = set(map(id, report.failures(strict)))
    return {
        "version": FORMAT_VERSION,
        "checks": [_check(check, id(check) in failures) for check in report.checks],
        "warnings": list(map(_notice, report.warnings)),
        "errors": list(map(_notice, report.errors)),
        "advice": report.advice,
        "summary": report.summary,
    }


def _position(place: Place | None) -> dict[str, object]:
    if place is None:
        return dict.fromkeys(("file", "line", "column"))
    return {"file": place.file, "line": place.line, "column": place.column}


def _notice(notice: Notice) -> dict[str, object]:
    return {**_position(notice.place), "message": notice.message, "unread": notice.is_unread}


def _check(check: Check, fails: bool) -> dict[str, object]:
    """One step's record."""
    verdict = check.verdict
    marks = [(check.claim.place(span), note) for span, note in check.marks]
    return {
        **_position(check.place),
        "label": check.label,
        "status": verdict.status,
        "expected": check.expected,
        "fails": fails,
        "claim": check.claim.string,
        "reading": verdict.reading,
        "method": verdict.method,
        "reason": verdict.reason,
        "interruption": verdict.interruption,
        "defaults": verdict.defaults,
        "conditions": verdict.conditions,
        "hypotheses": verdict.hypotheses,
        "doubts": list(map(str, verdict.doubts)),
        "witness": {} if verdict.witness is None else verdict.witness.as_json(),
        "fixes": verdict.fixes,
        "marks": [{**_position(place), "text": place.written, "note": note} for place, note in marks if place],
        **(_in_derivation(check) if check.title else {}),
    }


def _in_derivation(check: Check) -> dict[str, object]:
    return {
        "title": check.title,
        "part": check.part,
        "notes": check.notes,
        "declarations": check.declarations,
        "values": dict(check.values),
        "corrects": check.corrects,
    }
