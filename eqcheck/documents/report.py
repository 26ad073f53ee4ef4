"""The one record behind the text, JSON, HTML and GitHub reports."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from eqcheck.documents.text import Place, Text
from eqcheck.symbolic.errors import Note, Span
from eqcheck.verdict import Status, Verdict

if TYPE_CHECKING:
    from eqcheck.documents.model import Document, Notice


@dataclass(frozen=True)
class Check:
    """The verdict on one step of one display, or on one result of a derivation."""

    verdict: Verdict
    claim: Text = field(default_factory=Text)
    """What was judged. The verdict's spans point into it, and its fixes replace it."""
    display: Place | None = None
    """The whole display. The steps of one display share it."""
    label: str | None = None
    expected: Status | None = None
    """`refuted` or `ill-formed`, for a known erratum."""
    title: str = ""
    """For a derivation: what the step shows, in words."""
    part: str = ""
    """For a derivation: the heading that the step stands under."""
    notes: tuple[str, ...] = ()
    """Further lines for a person, such as a computed value."""
    is_inline: bool = False
    """The step stands in running text, and `display` is its formula's place."""
    declarations: tuple[str, ...] = ()
    """For a derivation: those under which the step was judged."""
    values: tuple[tuple[str, str], ...] = ()
    """For a derivation's numerical check: each parameter with its value."""
    corrects: tuple[str, ...] = ()
    """For a derivation: the labels of the errata before it that this step mends."""

    @staticmethod
    def of(claim: str, verdict: Verdict) -> Check:
        """For a claim that stands in no file."""
        return Check(verdict, Text(claim))

    @property
    def status(self) -> Status:
        return self.verdict.status

    @property
    def is_claim(self) -> bool:
        return self.status not in (Status.DEFINITION, Status.SKIPPED)

    @property
    def is_finding(self) -> bool:
        """It is wrong, or suspect."""
        return self.status.is_finding

    @property
    def is_open(self) -> bool:
        """It is neither confirmed nor a finding, though it claims something."""
        return self.status in (Status.UNDECIDED, Status.UNREADABLE)

    @property
    def rests_on_hypotheses(self) -> bool:
        return self.status.holds and bool(self.verdict.hypotheses)

    @property
    def place(self) -> Place | None:
        """The step's relation sign, or else the offending span, or else the claim; in any case within the display."""
        diagnostic = self.verdict.diagnostic
        span = self.verdict.sign
        if span is None and diagnostic is not None and self.is_about_claim:
            span = diagnostic.span
        place, display = self.claim.place(span), self.display
        if place and display and not (place.source is display.source and display.start <= place.start < display.end):
            return display
        return place or display

    @property
    def is_about_claim(self) -> bool:
        """Whether the diagnostic's spans point into the claim, and not into a declaration."""
        diagnostic = self.verdict.diagnostic
        return diagnostic is not None and diagnostic.source in ("", self.claim.string)

    @property
    def file(self) -> str | None:
        return place.file if (place := self.place) else None

    @property
    def marks(self) -> tuple[Note, ...]:
        """The parts of the claim to point at: the offending ones, or else the relation sign."""
        diagnostic, sign = self.verdict.diagnostic, self.verdict.sign
        if diagnostic and self.is_about_claim and (diagnostic.notes or diagnostic.span):
            return diagnostic.notes or (Note(diagnostic.span or Span(0, 0), ""),)
        return (Note(sign, ""),) if sign else ()

    @property
    def line(self) -> int | None:
        return place.line if (place := self.place) else None


@dataclass(frozen=True)
class Figure:
    """A picture that goes with a derivation."""

    title: str
    svg: str = field(repr=False)


@dataclass(frozen=True, repr=False)
class Report:
    """It is true when `eqcheck verify` would exit with status 0."""

    checks: tuple[Check, ...]
    title: str = ""
    warnings: tuple[Notice, ...] = ()
    errors: tuple[Notice, ...] = ()
    """Files and declarations that could not be read."""
    advice: tuple[str, ...] = ()
    """The few declarations that would settle the most displays, one a line."""
    figures: tuple[Figure, ...] = ()
    documents: tuple[Document, ...] = field(default=(), compare=False)
    """The manuscripts that the checks come from."""

    def __iter__(self) -> Iterator[Check]:
        return iter(self.checks)

    def __bool__(self) -> bool:
        return self.exit_status() == 0

    @property
    def is_derivation(self) -> bool:
        return any(check.title for check in self.checks)

    @property
    def summary(self) -> dict[str, int]:
        counts = Counter(check.status for check in self.checks)
        return {status.value: counts[status] for status in Status}

    @property
    def notices(self) -> list[tuple[str, Notice]]:
        """The warnings and then the errors, each with its kind: `warning`, `not read` or `error`."""
        from eqcheck.documents.model import Notice

        errors = list(self.errors)
        if self.settles_nothing:
            errors.append(Notice("none of the claims could be settled"))
        warnings = [("not read" if notice.is_unread else "warning", notice) for notice in self.warnings]
        return [*warnings, *(("error", notice) for notice in errors)]

    @property
    def unread(self) -> tuple[Notice, ...]:
        """The files and environments that may hold mathematics and were not read."""
        return tuple(warning for warning in self.warnings if warning.is_unread)

    def failures(self, strict: bool = False) -> tuple[Check, ...]:
        """What fails the run: a fault that was not expected, or an expected one where every step holds."""
        doubtful = (Status.UNDECIDED, Status.UNREADABLE, Status.SUSPECT) if strict else ()
        still_wrong = {
            check.display
            for check in self.checks
            if check.expected and check.display and check.status.severity > Status.TESTED.severity
        }

        def fails(check: Check) -> bool:
            if check.expected is None:
                return check.status.fails or check.status in doubtful
            if check.status.holds:
                return check.display not in still_wrong
            return strict and check.is_open

        return tuple(filter(fails, self.checks))

    @property
    def interrupted(self) -> tuple[Check, ...]:
        """The steps that the clock or a crash cut short."""
        return tuple(check for check in self.checks if check.verdict.interruption)

    @property
    def settles_nothing(self) -> bool:
        """There are claims, and not one of them was confirmed, found wrong or suspected, though none was cut short."""
        if self.interrupted:
            return False
        claims = [check for check in self.checks if check.is_claim]
        return bool(claims) and all(check.is_open for check in claims)

    def exit_status(self, strict: bool = False) -> int:
        """2 for bad input, 1 if something fails, 3 if another run might find more, and otherwise 0."""
        if self.errors or self.settles_nothing:
            return 2
        if self.failures(strict) or (strict and self.unread):
            return 1
        return 3 if self.interrupted else 0

    def _repr_markdown_(self) -> str:
        from eqcheck.reports.notebook import report_markdown

        return report_markdown(self)

    def __repr__(self) -> str:
        from eqcheck.reports.wording import summary

        return f"<Report: {summary(self)}>"

    def __str__(self) -> str:
        from eqcheck.reports.text import plain, report_lines

        return plain(report_lines(self))
