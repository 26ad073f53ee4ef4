"""A derivation as a worked paper: the errata with their corrections, and then each part's steps in order."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from eqcheck.documents.report import Check, Report
from eqcheck.reports.excerpt import WIDTH
from eqcheck.reports.text import Layout, Line, detail_lines, status_style
from eqcheck.reports.wording import details, label_words, message, one_line, status_words

_FORMULA_INDENT = " " * 6
_VALUE_WIDTH = WIDTH - 12


class Erratum(NamedTuple):
    """The steps that show what is wrong with a formula, and the step that mends it, if the run came that far."""

    faults: tuple[Check, ...]
    correction: Check | None

    @property
    def labels(self) -> str:
        return " and ".join(dict.fromkeys(map(label_words, self.faults)))


def errata(report: Report) -> list[Erratum]:
    """The expected findings in the paper's order, each with the first later step that says it corrects their label."""
    entries: list[Erratum] = []
    for position, check in enumerate(report.checks):
        if not (check.expected and check.is_finding):
            continue
        later = (each for each in report.checks[position:] if not (each.is_finding or each.is_open))
        correction = next((each for each in later if check.label in each.corrects), None)
        if entries and correction and entries[-1].correction is correction:
            entries[-1] = Erratum((*entries[-1].faults, check), correction)
        else:
            entries.append(Erratum((check,), correction))
    return entries


def new_declarations(check: Check, previous: Check | None) -> tuple[bool, tuple[str, ...]]:
    """Whether all that the step before declared still holds, and what must then be added."""
    if previous and previous.declarations and set(previous.declarations) <= set(check.declarations):
        return True, tuple(line for line in check.declarations if line not in previous.declarations)
    return False, check.declarations


def worked_lines(report: Report, explain: bool = False) -> list[Line]:
    """The whole derivation: any unexpected results, the errata, and then the parts, which only refer to the errata."""
    lines: list[Line] = [[(one_line(report.title), "bold")], []] if report.title else []
    if failures := report.failures(strict=True):
        lines += [*_heading("Steps that did not come out as expected"), *_steps(failures, explain, fails=True)]
    numbers = {}
    for number, erratum in enumerate(errata(report), 1):
        faults, correction = erratum
        numbers.update(dict.fromkeys(map(id, faults), number))
        lines += _heading(f"Erratum {number}, as transcribed: {erratum.labels}")
        lines += _steps([*faults, correction] if correction else faults, explain)
    for part, checks in groupby(report.checks, key=lambda check: check.part):
        lines += _heading(one_line(part))
        previous = None
        for check in checks:
            if id(check) in numbers:
                lines += [*_title(check, f" See erratum {numbers[id(check)]}."), []]
            else:
                lines += _step(check, previous, explain, fails=any(check is failure for failure in failures))
                previous = check if check.claim else previous
    return lines + Layout(strict=True).closing(report)


def _heading(text: str) -> list[Line]:
    return [[(text, "bold")], [("-" * len(text), "dim")], []] if text else []


def _steps(checks: Sequence[Check], explain: bool, fails: bool = False) -> Iterator[Line]:
    for previous, check in zip([None, *checks], checks, strict=False):
        yield from _step(check, previous, explain, fails)


def _title(check: Check, remark: str = "") -> Iterator[Line]:
    text = f"{label_words(check)} {one_line(check.title)}.{remark}".strip()
    return ([(line, "bold")] for line in _wrapped(text, WIDTH))


def _step(check: Check, previous: Check | None, explain: bool, fails: bool) -> Iterator[Line]:
    """One step: its title, its formula, the declarations that are new since `previous`, its values and verdict.

    `fails` says whether it fails the run. A finding also gets its details, and with `explain` every step does.
    """
    yield from _title(check)
    # The links of a chain share one formula.
    if previous is None or (check.claim, check.declarations) != (previous.claim, previous.declarations):
        formula = _wrapped(one_line(check.claim.string), WIDTH - len(_FORMULA_INDENT))
        yield from ([(_FORMULA_INDENT + line, "")] for line in formula)
        as_above, added = new_declarations(check, previous)
        yield from detail_lines("where", _listed(["as above", *added] if as_above else added))
    yield from detail_lines("at", _listed([f"{name} = {value}" for name, value in check.values]))
    said = message(check.verdict)
    status = status_words(check, fails)
    first, *further = _wrapped(f"{status}: {said}" if said else status, WIDTH - 2)
    yield [("  " + status, status_style(check, fails)), (first.removeprefix(status), "")]
    yield from ([("  " + line, "")] for line in further)
    if check.is_finding or explain:
        shown = (detail for detail in details(check.verdict, explain) if explain or detail.name != "read as")
        for name, group in groupby(shown, key=lambda detail: detail.name):
            yield from detail_lines(name, "\n".join(detail.value for detail in group))
    for note in check.notes:
        yield from detail_lines("note", "\n".join(_wrapped(note, _VALUE_WIDTH)))
    yield []


def _wrapped(text: str, width: int) -> list[str]:
    return textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)


def _listed(entries: Sequence[str]) -> str:
    """The entries joined by semicolons, as many on a line as fit."""
    lines: list[str] = []
    for entry in map(one_line, entries):
        if lines and len(lines[-1]) + len(entry) + 3 <= _VALUE_WIDTH:
            lines[-1] += ";  " + entry
        else:
            lines += _wrapped(entry, _VALUE_WIDTH)
    return "\n".join(lines)
