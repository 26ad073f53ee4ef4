"""From the query that the engines were asked back to the step as it is written."""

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
    """For each offset of a query's text, the offset of the claim that it stands for, if any."""

    def __init__(self, task: Task, trial: Trial) -> None:
        self._task, self._question = task, trial.query
        self._starts: dict[int, int] = {}
        self._ends: dict[int, int] = {}
        self._values: set[Span] = set()
        """Where a value stands for a part of the claim, without the brackets that it was put in."""
        offset = 0
        for side in trial.query.sides:
            offset = self._trace(side, offset)
            if offset < len(trial.query.text) and task.sign:
                self._mark(Span(offset + 1, offset + 1 + len(trial.query.sign)), task.sign)
            offset += len(trial.query.sign) + 2

    def _in_claim(self, piece: Slice | None) -> Span | None:
        """Where a slice stands in the claim, if it is cut from one of the claim's sides."""
        for span in self._task.spans if piece else ():
            if piece and piece.source == self._task.claim[slice(*span)]:
                return Span(span.start + piece.start, span.start + piece.end)
        return None

    def _mark(self, in_query: Span, written: Span) -> None:
        self._starts.setdefault(in_query.start, written.start)
        self._ends.setdefault(in_query.end, written.end)

    def _trace(self, term: TextTerm, start: int) -> int:
        """Mark the offsets of a term whose text is at `start` in the query, and return where it ends.

        The author's own text is marked character by character, and what was substituted only at its two ends.
        """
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

    def span(self, in_query: Span) -> Span | None:
        """The stretch of the claim that a stretch of the query stands for, if both its ends can be traced."""
        if in_query.start == in_query.end:
            place = self._ends.get(in_query.start, self._starts.get(in_query.start))
            return None if place is None else Span(place, place)
        start, end = self._starts.get(in_query.start), self._ends.get(in_query.end)
        return Span(start, end) if start is not None and end is not None and start <= end else None

    def is_written(self, in_query: Span) -> bool:
        """Whether a stretch of the query touches the author's text, or is a whole value; and not just a part of one."""
        if in_query in self._values:
            return True
        return (
            in_query.start in self._starts
            or in_query.end in self._ends
            or any(map(self._starts.__contains__, range(*in_query)))
        )

    def edited_claim(self, fix: str) -> str | None:
        """The claim with the same edits that turn the query into `fix`. None if one lies inside a substituted value."""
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
    """Each stretch of the text that the fix changes, with its replacement, by a diff of their tokens."""
    old, new = TOKEN.findall(text), TOKEN.findall(fix)
    for kind, first, last, start, end in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if kind != "equal":
            yield Span(len("".join(old[:first])), len("".join(old[:last]))), "".join(new[start:end])


def placed(task: Task, trial: Trial, verdict: Verdict) -> Verdict:
    """The verdict with its spans moved to the claim as it is written, and with what was guessed to reach it."""
    atoms = (f"{name} = {' '.join(term.text.split())}" for name, term in trial.query.atoms.meanings.items())
    guessed = (each.source for each in trial.scope.declarations if each.source in trial.query.guess.lines)
    defaults = tuple(dict.fromkeys((*verdict.defaults, *guessed, *atoms)))
    diagnostic = verdict.diagnostic
    if diagnostic is not None and diagnostic.source in ("", trial.query.text, trial.query.sides[0].text):
        tracing = Tracing(task, trial)
        span = diagnostic.span and tracing.span(diagnostic.span)
        notes = tuple(note._replace(span=place) for note in diagnostic.notes if (place := tracing.span(note.span)))
        is_own = span is not None or diagnostic.span is None
        diagnostic = diagnostic._replace(span=span, notes=notes, source=task.claim) if is_own else None
    hypotheses = tuple(map(str, trial.interpretation.hypotheses))
    # A witness gives its values by the atoms' names, so its reason keeps them.
    reason = verdict.reason if verdict.witness else " ".join(trial.query.atoms.spelled_out(verdict.reason).split())
    return replace(
        verdict, reason=reason, defaults=defaults, diagnostic=diagnostic, hypotheses=hypotheses, withheld=None
    )
