"""From the question that the engines were asked back to the step as it is written."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator
from dataclasses import replace

from eqcheck.documents.context.checking.trials import Trial
from eqcheck.documents.context.formulas.copies import TOKEN
from eqcheck.documents.context.formulas.terms import Form, Slice, TextTerm
from eqcheck.documents.context.task import Task
from eqcheck.symbolic.errors import Span
from eqcheck.verdict import Verdict


class Tracing:
    """For each offset of a question's text, the offset of the claim that it stands for, if any."""

    def __init__(self, task: Task, trial: Trial) -> None:
        self._task, self._question = task, trial.question
        self._starts: dict[int, int] = {}
        self._ends: dict[int, int] = {}
        self._values: set[Span] = set()
        """Where a value stands for a part of the claim, without the brackets that it was put in."""
        offset = 0
        for side in trial.question.sides:
            offset = self._trace(side, offset)
            if offset < len(trial.question.text) and task.sign:
                self._mark(Span(offset + 1, offset + 1 + len(trial.question.sign)), task.sign)
            offset += len(trial.question.sign) + 2

    def _in_claim(self, piece: Slice | None) -> Span | None:
        for span in self._task.spans if piece else ():
            if piece and piece.source == self._task.claim[slice(*span)]:
                return Span(span.start + piece.start, span.start + piece.end)
        return None

    def _mark(self, own: Span, written: Span) -> None:
        self._starts.setdefault(own.start, written.start)
        self._ends.setdefault(own.end, written.end)

    def _trace(self, term: TextTerm, start: int) -> int:
        offset = start
        for piece in term.pieces():
            if isinstance(piece, TextTerm):
                offset = self._trace(piece, offset)
                continue
            if isinstance(piece, Slice) and (written := self._in_claim(piece)):
                for shift in range(len(str(piece))):
                    self._mark(
                        Span(offset + shift, offset + shift + 1), Span(written.start + shift, written.start + shift + 1)
                    )
            offset += len(str(piece))
        if written := self._in_claim(term.origin):
            self._mark(Span(start, offset), written)
            if term.form is Form.GROUP and not term.is_verbatim:
                self._values.add(Span(start + len(str(term.gaps[0])), offset - len(str(term.gaps[-1]))))
        return offset

    def span(self, own: Span) -> Span | None:
        if own.start == own.end:
            place = self._ends.get(own.start, self._starts.get(own.start))
            return None if place is None else Span(place, place)
        start, end = self._starts.get(own.start), self._ends.get(own.end)
        return Span(start, end) if start is not None and end is not None and start <= end else None

    def is_written(self, own: Span) -> bool:
        """Whether it is more than a part of what was substituted."""
        if own in self._values:
            return True
        return own.start in self._starts or own.end in self._ends or any(map(self._starts.__contains__, range(*own)))

    def edited_claim(self, fix: str) -> str | None:
        """None if the fix changes what was substituted, which the step does not show."""
        claim = self._task.claim
        for old, new in reversed(list(_changes(self._question.text, fix))):
            if (span := self.span(old)) is None:
                return None
            text = self._question.atoms.spelled_out(new)
            if re.search(r"\\[A-Za-z]+$", claim[: span.start]) and text[:1].isalpha():
                text = " " + text
            claim = claim[: span.start] + text + claim[span.end :]
        return claim


def _changes(text: str, fix: str) -> Iterator[tuple[Span, str]]:
    old, new = TOKEN.findall(text), TOKEN.findall(fix)
    for kind, first, last, start, end in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if kind != "equal":
            yield Span(len("".join(old[:first])), len("".join(old[:last]))), "".join(new[start:end])


def placed(task: Task, trial: Trial, verdict: Verdict) -> Verdict:
    """With its spans moved to the claim as it is written, and with what was guessed to reach it."""
    atoms = (f"{name} = {' '.join(term.text.split())}" for name, term in trial.question.atoms.meanings.items())
    guessed = (each.source for each in trial.scope.declarations if each.source in trial.question.guess.lines)
    defaults = tuple(dict.fromkeys((*verdict.defaults, *guessed, *atoms)))
    diagnostic = verdict.diagnostic
    if diagnostic is not None and diagnostic.source in ("", trial.question.text, trial.question.sides[0].text):
        tracing = Tracing(task, trial)
        span = diagnostic.span and tracing.span(diagnostic.span)
        notes = tuple(note._replace(span=place) for note in diagnostic.notes if (place := tracing.span(note.span)))
        is_own = span is not None or diagnostic.span is None
        diagnostic = diagnostic._replace(span=span, notes=notes, source=task.claim) if is_own else None
    hypotheses = tuple(map(str, trial.interpretation.hypotheses))
    return replace(verdict, defaults=defaults, diagnostic=diagnostic, hypotheses=hypotheses, withheld=None)
