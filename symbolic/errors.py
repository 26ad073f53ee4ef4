"""What can go wrong, as data in the author's terms. Only the reports turn offsets into lines and carets."""

from __future__ import annotations

from typing import NamedTuple


class Span(NamedTuple):
    """Offsets into the text that was read; `end` is exclusive."""

    start: int
    end: int


class Note(NamedTuple):
    """A remark on one part of the text, such as its shape."""

    span: Span
    text: str


class Diagnostic(NamedTuple):
    message: str
    span: Span | None = None
    notes: tuple[Note, ...] = ()
    help: str = ""
    source: str = ""
    """The formula or declaration that the spans point into."""

    def __str__(self) -> str:
        place = ""
        if self.span is not None and self.source:
            marked = " ".join(self.source[self.span.start : self.span.end].split())
            place = f" at character {self.span.start + 1}" + (f", `{_shorten(marked)}`" if marked else "")
        return f"{self.message}{place}" + (f"; {self.help}" if self.help else "")


def _shorten(text: str, most: int = 60) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."


class Error(Exception):
    """The base of every error that eqcheck raises."""


class InputError(Error):
    """A formula, declaration, value or file that cannot be used."""

    def __init__(self, diagnostic: Diagnostic | str) -> None:
        self.diagnostic = Diagnostic(diagnostic) if isinstance(diagnostic, str) else diagnostic
        super().__init__(self.diagnostic)


class Unreadable(InputError):
    """LaTeX that is not understood."""


class IllFormed(InputError):
    """Shapes that do not agree, or an index without a range."""


class BadDeclaration(InputError):
    """A declaration that cannot be read, or that contradicts the others."""


class Unsupported(Error):
    """Understood, but beyond an engine or a stated limit. The message is the reason for `undecided`."""


class OutOfTime(Error):
    """The time limit has passed."""


class NoClosedForm(Error):
    """No rule gives the integral."""


class Divergent(Error):
    """The integral is infinite or does not exist. The message says where and why."""


class NotConverged(Error):
    """The digits asked for were not reached. `estimate` is the best `Integral` found, or None."""

    def __init__(self, message: str, estimate: object = None) -> None:
        super().__init__(message)
        self.estimate = estimate
