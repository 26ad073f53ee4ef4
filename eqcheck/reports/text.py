"""The report for a person at a terminal, laid out like a compiler's."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING

from eqcheck.documents.report import Check, Report
from eqcheck.reports.excerpt import WIDTH, excerpt
from eqcheck.reports.wording import details, label_words, message, one_line, printable, status_words, summary
from eqcheck.symbolic.errors import Span
from eqcheck.verdict import Cause, Status, Verdict

if TYPE_CHECKING:
    from eqcheck.documents.model import Notice

Line = list[tuple[str, str]]
"""Pieces of text, each with its style in Rich's words."""

_STYLES = {
    Status.PROVED: "bold green",
    Status.TESTED: "bold green",
    Status.REFUTED: "bold red",
    Status.ILL_FORMED: "bold red",
    Status.UNDECIDED: "bold yellow",
    Status.UNREADABLE: "bold yellow",
    Status.SUSPECT: "bold magenta",
    Status.DEFINITION: "dim",
    Status.SKIPPED: "dim",
}
_OUT_OF_TIME = "A step that reached the time limit may be settled with a larger --timeout."
_NAME_WIDTH = len("assuming: ")


def plain(lines: Iterable[Line]) -> str:
    return "\n".join("".join(text for text, _ in line).rstrip() for line in lines)


def verdict_text(verdict: Verdict) -> str:
    return plain(check_lines(Check(verdict), with_place=False))


def report_lines(report: Report, verbose: bool = False, explain: bool = False, strict: bool = False) -> list[Line]:
    if report.is_derivation:
        from eqcheck.reports.worked import worked_lines

        return worked_lines(report, explain)
    layout = Layout(verbose, explain, strict)
    return [*layout.opening(report.warnings), *layout.steps(report.checks), *layout.closing(report)]


@dataclass
class Layout:
    """Lays a report out piece by piece, so that each finding can be printed as soon as it is made.

    What is wrong comes in full, what is open in one line, and what holds only if `verbose`. Suspects come last.
    """

    verbose: bool = False
    explain: bool = False
    strict: bool = False
    _last: Line | None = None
    _was_long: bool = False

    def opening(self, warnings: Sequence[Notice]) -> list[Line]:
        notices = Report((), warnings=tuple(warnings)).notices
        return self._spaced([notice_line(kind, notice) for kind, notice in notices])

    def steps(self, checks: Sequence[Check]) -> list[Line]:
        """The lines for these steps, except the suspects. All the steps of a display must come in one call."""
        failures = set(map(id, Report(tuple(checks)).failures(self.strict)))
        others = (check for check in checks if check.status is not Status.SUSPECT)
        return [line for check in others for line in self._step(check, id(check) in failures)]

    def closing(self, report: Report) -> list[Line]:
        """The lines that need the whole report: the suspects, the advice, the errors and the summary."""
        failures = set(map(id, report.failures(self.strict)))
        suspects = (check for check in report.checks if check.status is Status.SUSPECT)
        lines = [line for check in suspects for line in self._step(check, id(check) in failures)]
        if report.advice:
            advice: list[Line] = [[("    " + printable(line), "")] for line in report.advice]
            lines += self._spaced([[("These declarations would settle more:", "bold")], *advice], is_long=True)
        if any(check.verdict.cause is Cause.TIME for check in report.checks if check.display):
            lines += self._spaced([[(_OUT_OF_TIME, "bold")]], is_long=True)
        last = [notice_line(kind, notice) for kind, notice in report.notices if kind == "error"]
        if report.checks:
            style = {0: "bold green", 3: "bold yellow"}.get(report.exit_status(self.strict), "bold red")
            last.append([(summary(report), style)])
        return lines + self._spaced(last, is_long=True)

    def _step(self, check: Check, fails: bool) -> list[Line]:
        """The step in full, in brief or not at all. A line that would repeat the one before is left out."""
        is_asked_for = self.verbose or (self.explain and check.status.holds)
        if not (fails or check.is_finding or check.is_open or check.verdict.interruption or is_asked_for):
            return []
        in_full = check.is_finding or self.explain or (self.verbose and check.is_open)
        lines = list(check_lines(check, fails, self.explain) if in_full else _brief(check, fails))
        if lines == [self._last]:
            return []
        return self._spaced(lines, is_long=in_full and len(lines) > 1)

    def _spaced(self, lines: list[Line], is_long: bool = False) -> list[Line]:
        """The lines, after a blank one if they or the lines before them are long."""
        if not lines:
            return []
        needs_gap = self._last is not None and (is_long or self._was_long)
        self._last, self._was_long = lines[-1], is_long
        return [[], *lines] if needs_gap else lines


def notice_line(kind: str, notice: Notice) -> Line:
    head: Line = [(one_line(f"{notice.place}:") + " ", "bold")] if notice.place else []
    return [*head, (f"{kind}: ", "bold red" if kind == "error" else "bold yellow"), (one_line(notice.message), "")]


def headline(check: Check, fails: bool = False, with_place: bool = True) -> Line:
    """The first line of a step: its place, its status, its label and the reason."""
    where = check.place
    if check.status is Status.UNREADABLE and check.marks:
        where = check.claim.place(check.marks[0].span) or where
    place: Line = [(one_line(f"{where}:") + " ", "bold")] if with_place and where else []
    words = " ".join(filter(None, (label_words(check), message(check.verdict))))
    return [*place, (status_words(check, fails), status_style(check, fails)), (f": {words}" if words else "", "")]


def status_style(check: Check, fails: bool) -> str:
    return "bold red" if fails else _STYLES[check.status]


def _brief(check: Check, fails: bool) -> Iterator[Line]:
    yield headline(check, fails)
    if check.status.holds:
        yield from detail_lines("assuming", "; ".join(check.verdict.defaults))
        yield from detail_lines("given", "\n".join(map(one_line, check.verdict.hypotheses)))
    for note in check.notes:
        yield from detail_lines("note", note)


def check_lines(check: Check, fails: bool = False, explain: bool = False, with_place: bool = True) -> Iterator[Line]:
    """One step in full: its headline, the excerpt, the details and the first fix, or all fixes with `explain`."""
    verdict = check.verdict
    yield headline(check, fails, with_place)
    if with_place or (check.marks and verdict.diagnostic):
        yield from _excerpt_lines(check)
    if check.place is None and check.claim and not verdict.reading:
        yield from detail_lines("claim", one_line(check.claim.string))
    for name, group in groupby(details(verdict, explain), key=lambda detail: detail.name):
        yield from detail_lines(name, "\n".join(detail.value for detail in group))
    for note in check.notes:
        yield from detail_lines("note", note)
    for fix in verdict.fixes[: None if explain else 1]:
        yield from _fix_lines(check, fix)


def detail_lines(name: str, value: str, indent: str = "  ") -> Iterator[Line]:
    for index, line in enumerate(value.splitlines()):
        yield [(indent + (f"{name}:" if index == 0 else "").ljust(_NAME_WIDTH), "cyan"), (printable(line), "")]


def _excerpt_lines(check: Check) -> Iterator[Line]:
    """The numbered lines of the file, with carets under the marks."""
    lines = excerpt(check)
    digits = len(str(max((line.number for line in lines), default=0)))
    for number, text, marks in lines:
        yield [(f"  {number:>{digits}} | ", "blue"), (text, "")]
        for start, end, note in marks:
            carets = " " * _columns(text[:start]) + "^" * max(1, _columns(text[start:end]))
            yield [(f"  {'':>{digits}} | ", "blue"), (f"{carets} {note}", _STYLES[check.status])]


def _columns(text: str) -> int:
    """Its width in a terminal, where a combining mark takes no cell and a wide character two."""
    spacing = (character for character in text if not unicodedata.combining(character))
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in spacing)


def _fix_lines(check: Check, fixed_claim: str) -> Iterator[Line]:
    """The fix as a `-` line and a `+` line, with the changes highlighted."""
    from eqcheck.reports.edits import before_and_after, changes

    claim, fix = before_and_after(check.claim, fixed_claim)
    if not claim:
        yield from detail_lines("fix", fix)
        return
    changed = changes(claim, fix)
    yield [("  " + "fix:".ljust(_NAME_WIDTH), "cyan"), *_highlighted("- ", claim, [one.old for one in changed], "red")]
    yield [(" " * (2 + _NAME_WIDTH), ""), *_highlighted("+ ", fix, [one.new for one in changed], "green")]


def _highlighted(sign: str, text: str, spans: list[Span], colour: str) -> Line:
    """One line of a fix, with the spans in reverse video. A long formula is cut to what lies near them."""
    line: Line = [(sign, colour)]
    done, margin = 0, WIDTH // 3 if len(text) > WIDTH and spans else len(text)
    for index, (start, end) in enumerate([*spans, Span(len(text), len(text))]):
        same = text[done:start]
        head = same[:margin] if index > 0 else ""
        tail = same[len(same) - margin :] if index < len(spans) else ""
        if spans and len(same) > max(margin, len(head) + len(" ... ") + len(tail)):
            same = f"{head} ... {tail}" if head else f"... {tail}".strip()
        line += [(same, colour)]
        line += [(text[start:end], f"bold reverse {colour}")]
        done = end
    return line
