"""What every kind of report says about a check, in the same words."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from eqcheck.documents.report import Check, Report
from eqcheck.verdict import Status, Verdict

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_OFFSET = re.compile(r" at character \d+(?:, (`[^`]*`))?")
_LONGEST_WITNESS_LINE = 90
_BARE_FAILURES = {Status.REFUTED: "this is false", Status.SUSPECT: "this fails as printed"}
_UNDER_HYPOTHESES = "under hypotheses from the text"


class Detail(NamedTuple):
    name: str
    value: str
    is_latex: bool = False


def printable(text: str) -> str:
    """The text without the control characters that must not reach a terminal. Each character stays one character."""
    return _CONTROL.sub("\ufffd", text.replace("\t", " "))


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def message(verdict: Verdict) -> str:
    """Why the verdict is what it is."""
    reason = _reason(verdict)
    if not verdict.interruption:
        return reason
    remark = f"{one_line(verdict.interruption)}, so another run may find more"
    return remark if reason in ("", verdict.interruption) else f"{reason}; {remark}"


def _reason(verdict: Verdict) -> str:
    """The verdict's reason on one line, without the witness and the offset, which the report shows by themselves."""
    if verdict.status is Status.PROVED:
        return one_line("; ".join(filter(None, (verdict.method, verdict.reason))))
    reason = verdict.reason or str(verdict.diagnostic or verdict.method)
    # The report shows the witness and the place by themselves.
    if verdict.witness is not None and verdict.status in _BARE_FAILURES:
        witness = re.escape(str(verdict.witness))
        reason = re.sub(f"^(?:it fails )?{witness}(?:; )?|(?<=it fails) {witness}", "", reason)
        reason = reason or _BARE_FAILURES[verdict.status]
    if offset := _OFFSET.search(reason):
        quotes_new_text = offset[1] and offset[1].strip("`") not in reason[: offset.start()]
        reason = reason[: offset.start()] + (f": {offset[1]}" if quotes_new_text else "") + reason[offset.end() :]
    return one_line(reason)


def remarks(verdict: Verdict) -> str:
    """The message, unless it only says that the step fails."""
    said = message(verdict)
    return "" if said in _BARE_FAILURES.values() else said


def status_words(check: Check, fails: bool) -> str:
    if check.expected and check.is_finding:
        return f"{check.status} (expected)"
    if fails and check.status.holds:
        return f"{check.status}, but marked `expect {check.expected}`"
    return f"{check.status} {_UNDER_HYPOTHESES}" if check.rests_on_hypotheses else check.status


def label_words(check: Check) -> str:
    return f"({one_line(check.label)})" if check.label else ""


def details(verdict: Verdict, explain: bool = False) -> Iterator[Detail]:
    """All but the fixes, in the order in which a reader needs them."""
    if verdict.reading:
        yield Detail("read as", verdict.reading, is_latex=True)
    yield from (Detail("assuming", default) for default in verdict.defaults)
    yield from (Detail("given", hypothesis, is_latex=True) for hypothesis in verdict.hypotheses)
    yield from (Detail("provided", condition) for condition in verdict.conditions)
    if (witness := verdict.witness) is not None:
        values = [f"{name} = {value}" for name, value in witness.values.items()]
        is_short = sum(map(len, values)) <= _LONGEST_WITNESS_LINE
        if values:
            yield Detail("witness", (", " if is_short else "\n").join(values))
        yield Detail("left", witness.left)
        yield Detail("right", witness.right)
    yield from (Detail("doubt", doubt) for doubt in doubts(verdict))
    if explain:
        yield from (Detail("because", step) for step in verdict.explanation)


def doubts(verdict: Verdict) -> list[str]:
    """Those that the message does not state already."""
    said = message(verdict)
    return [doubt for doubt in dict.fromkeys(one_line(str(each)) for each in verdict.doubts) if doubt not in said]


def summary(report: Report) -> str:
    """The last line of a report, such as "5 steps in 3 displays: 4 proved, 1 refuted"."""
    unread = f"; {counted(len(report.unread), 'part')} not read" if report.unread else ""
    if not report.checks:
        return "nothing was checked" + unread
    judged = [status for status in Status if status.severity >= Status.PROVED.severity]
    parts = [part for status in (*judged, Status.DEFINITION, Status.SKIPPED) for part in _counts(report, status)]
    displays = len({check.display for check in report.checks if check.display and not check.is_inline})
    steps = counted(len(report.checks), "step")
    if displays:
        in_text = " and the text" if any(check.is_inline for check in report.checks) else ""
        steps += f" in {counted(displays, 'display')}{in_text}"
    interrupted = f"; {len(report.interrupted)} cut short" if report.interrupted else ""
    return f"{steps}: {', '.join(parts)}{unread}{interrupted}"


def _counts(report: Report, status: Status) -> Iterator[str]:
    """The summary's phrases for one status. Steps that rest on hypotheses are counted apart."""
    checks = [check for check in report.checks if check.status is status]
    resting = sum(check.rests_on_hypotheses for check in checks)
    expected = sum(check.is_finding and check.expected is not None for check in checks)
    if count := len(checks) - resting:
        words = counted(count, status) if status is Status.DEFINITION else f"{count} {status}"
        yield f"{words} ({expected} expected)" if expected else words
    if resting:
        yield f"{resting} {status} {_UNDER_HYPOTHESES}"


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"
