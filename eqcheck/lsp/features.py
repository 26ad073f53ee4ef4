"""Reports in the protocol's terms: diagnostics, hovers and quick fixes."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from lsprotocol import types
from pygls.workspace import PositionCodec

from eqcheck.documents.report import Check, Report
from eqcheck.documents.text import Place, Source
from eqcheck.lsp.changes import moved
from eqcheck.reports.edits import FileEdit, before_and_after, edits
from eqcheck.reports.text import check_lines, plain
from eqcheck.reports.wording import doubts, message, one_line, status_words
from eqcheck.symbolic.errors import Span
from eqcheck.verdict import Status, Verdict

Severity = types.DiagnosticSeverity

_COMMENTS = {
    **dict.fromkeys((".tex", ".ltx", ".rnw"), "% eqcheck: {}"),
    **dict.fromkeys((".md", ".markdown", ".mmd", ".qmd", ".rmd"), "<!-- eqcheck: {} -->"),
    ".rst": ".. eqcheck: {}\n",
}
_LONGEST_TITLE = 100
_FILE_START = types.Range(types.Position(0, 0), types.Position(0, 0))


@dataclass(frozen=True)
class Features:
    """What the editor shows for a report, with places converted to the editor's current text."""

    codec: PositionCodec
    """It counts columns in the units that the client has chosen."""
    uri_of: Callable[[str], str]
    """From a file's real path."""
    content_of: Callable[[str], str | None]
    """From a URI, for a file that is open. A report may be some keystrokes older."""

    def diagnostics(self, main: str, report: Report) -> Iterator[tuple[str, types.Diagnostic]]:
        """The diagnostics of a report, each with the URI of its file. Those whose text has been edited are left out."""
        yield from self._notice_diagnostics(main, report)
        failures = set(map(id, report.failures()))
        for check in report.checks:
            fails = id(check) in failures
            is_shown = (fails or check.is_finding or check.is_open) and self._current_place(check.display)
            if not is_shown or (place := self._current_place(_underlined(check))) is None:
                continue
            is_warning = check.status is Status.SUSPECT and not check.expected
            severity = Severity.Error if fails else Severity.Warning if is_warning else Severity.Hint
            text = "; ".join([f"{status_words(check, fails)}: {message(check.verdict)}", *doubts(check.verdict)])
            yield self._uri(place), _diagnostic(self._range(place), text, severity, check.status)

    def _notice_diagnostics(self, main: str, report: Report) -> Iterator[tuple[str, types.Diagnostic]]:
        """Those of the warnings and errors. One without a place stands at the start of the main file."""
        notices = [(Severity.Warning, each) for each in report.warnings if each.place or each.is_unread]
        for severity, notice in (*notices, *((Severity.Error, each) for each in report.errors)):
            text = one_line(f"not read: {notice.message}" if notice.is_unread else notice.message)
            if notice.place is None:
                yield self.uri_of(main), _diagnostic(_FILE_START, text, severity)
            elif place := self._current_place(notice.place):
                yield self._uri(place), _diagnostic(self._range(place), text, severity)

    def checks_at(self, report: Report, uri: str, content: str, where: types.Range) -> list[Check]:
        """The steps of the formulas that meet the range, those under it first. Empty if the file has changed since."""

        def meets(place: Place | None) -> bool:
            if place is None:
                return False
            extent = self._range(place)
            return extent.start <= where.end and where.start <= extent.end

        sources = {check.display.source for check in report.checks if check.display}
        current = {source for source in sources if source.content == content and self._uri_of_source(source) == uri}
        checks = [check for check in report if check.display and check.display.source in current]
        return sorted((check for check in checks if meets(check.display)), key=lambda one: not meets(_underlined(one)))

    def hover(self, check: Check) -> types.Hover:
        """The step in full, in a code block, so that a manuscript's text cannot become a link or a picture."""
        text = plain(check_lines(check, with_place=False))
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
        return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, f"{fence}text\n{text}\n{fence}"))

    def actions(self, check: Check) -> Iterator[types.CodeAction]:
        """The quick fixes: each checked fix, and a comment above the display that declares a name which is in doubt."""
        for rank, fix in enumerate(check.verdict.fixes):
            if made := edits(check.claim, fix):
                title = f"Change to {before_and_after(check.claim, fix)[1]}"
                yield self._action(title, made, is_preferred=rank == 0 and check.status.fails)
        if check.display and (comment := _COMMENTS.get(Path(check.display.file).suffix.lower())):
            source = check.display.source
            start = source.line_starts[check.display.line - 1]
            ending = "\r\n" if "\r\n" in source.content else "\n"
            for line in _missing_declarations(check.verdict):
                inserted = (comment.format(line) + "\n").replace("\n", ending)
                yield self._action(f"Declare {line}", [FileEdit(Place(source, start, start), inserted)])

    def _action(self, title: str, made: list[FileEdit], is_preferred: bool = False) -> types.CodeAction:
        changes: dict[str, list[types.TextEdit]] = {}
        for place, replacement in made:
            changes.setdefault(self._uri(place), []).append(types.TextEdit(self._range(place), replacement))
        if len(title) > _LONGEST_TITLE:
            title = title[: _LONGEST_TITLE - 3] + "..."
        edit = types.WorkspaceEdit(changes=dict(changes))
        return types.CodeAction(title, types.CodeActionKind.QuickFix, is_preferred=is_preferred, edit=edit)

    def _current_place(self, place: Place | None) -> Place | None:
        """Where the place lies in the editor, unless it has been edited."""
        content = self.content_of(self._uri(place)) if place else None
        return moved(place, content) if place and content is not None else place

    def _uri(self, place: Place) -> str:
        return self._uri_of_source(place.source)

    def _uri_of_source(self, source: Source) -> str:
        return self.uri_of(os.path.realpath(source.name))

    def _range(self, place: Place) -> types.Range:
        return types.Range(self._position(place.source, place.start), self._position(place.source, place.end))

    def _position(self, source: Source, offset: int) -> types.Position:
        line = source.line_of(offset) - 1
        return types.Position(line, self.codec.client_num_units(source.content[source.line_starts[line] : offset]))


def _diagnostic(where: types.Range, text: str, severity: Severity, code: str | None = None) -> types.Diagnostic:
    return types.Diagnostic(range=where, message=text, severity=severity, code=code, source="eqcheck")


def _underlined(check: Check) -> Place | None:
    """The offending parts, or else the step from its relation sign on."""
    marks, display = check.marks, check.display
    if not marks or display is None:
        return check.place
    is_sign = marks[0].span == check.verdict.sign
    end = len(check.claim.string.rstrip()) if is_sign else max(mark.span.end for mark in marks)
    place = check.claim.place(Span(min(mark.span.start for mark in marks), end))
    is_inside = place and place.source is display.source and display.start <= place.start <= place.end <= display.end
    return place if is_inside else check.place


def _missing_declarations(verdict: Verdict) -> list[str]:
    """For each name that a doubt is about, the default that it was read with, for the author to confirm or correct."""
    assumed = {line.partition(":")[0]: line.partition(" #")[0].strip() for line in verdict.defaults if ":" in line}
    names = dict.fromkeys(name for doubt in verdict.doubts for name in doubt.names)
    return [one_line(assumed[name]) for name in names if name in assumed]
