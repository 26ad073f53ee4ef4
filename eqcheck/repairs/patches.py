"""Changes to the author's own text. Each comes in several wordings, plainest first, and re-reading picks one."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from eqcheck.symbolic.errors import Span
from eqcheck.symbolic.latex.markup import tokenize
from eqcheck.symbolic.latex.names import join
from eqcheck.symbolic.latex.statements import BINARY, CLOSING, FILLERS, OPENING, SIGNS, TIMES, split


class Patch(NamedTuple):
    start: int
    end: int
    text: str


Wording: TypeAlias = tuple[Patch, ...]
"""One way to write an edit: patches that are applied together."""

_STARTS_A_TERM = OPENING | SIGNS | {"", ",", ";", "^", "&", r"\\", "|", r"\|"}
_TRANSPOSE = re.compile(r"\^\s*(\{\s*)?(\\(top|intercal|prime)|\\(math(rm|sf)|text|operatorname)\s*\{T\}|T)(?(1)\s*\})")
_SIZE_BEFORE = re.compile(r"\\(left|[bB]igg?l?)\s*$")
_SCRIPT = r"\^\s*(\{([^{}]|\{[^{}]*\})*\}|\\[A-Za-z]+(\{\w\})?|\w)"
_BLEMISH = re.compile(_SCRIPT + r"\s*[\^']|[-+]\s*-|\\(sinh?|cosh?|tanh?|log|ln|exp)\s*-")
"""A double superscript, which TeX refuses, or a minus that no one would write without brackets."""
_ONE_TOKEN = re.compile(r"\\[A-Za-z]+|.")


def minus_if_negative(number: Fraction) -> str:
    return "-" if number < 0 else ""


def patched(source: str, patches: Iterable[Patch]) -> str:
    """The text with the patches applied.

    A deletion also takes a space that would be left doubled or beside a bracket.
    """
    pieces, position = [], 0
    for start, end, text in sorted(patches):
        pieces += [source[position:start], text]
        position = max(position, end)
        if not text and source[start - 1 : start] in ("", " ", "(", "{", "[") and source[end : end + 1] == " ":
            position += 1
        elif not text and source[end : end + 1] in ("", ")", "}", "]"):
            is_control_space = pieces[-2].endswith("\\ ")
            if not is_control_space:
                pieces[-2] = pieces[-2].removesuffix(" ")
    return join([*pieces, source[position:]])


def overlap(first: Wording, second: Wording) -> bool:
    return any((a.start < b.end and b.start < a.end) or a == b for a in first for b in second)


class SourceText:
    """The author's text, token by token. Its editing methods return the wordings of an edit, plainest first."""

    def __init__(self, source: str) -> None:
        self.source = source
        self._tokens = [token for token in tokenize(source) if token.kind != "soft"]
        self._starts = [token.span.start for token in self._tokens]
        self._ends = [token.span.end for token in self._tokens]
        mark = _TRANSPOSE.search(source)
        self.transpose = mark[0] if mark else "'" if "'" in source else r"^\top"
        """The author's own mark for it."""

    def of(self, span: Span) -> str:
        return self.source[span.start : span.end]

    def has_new_blemish(self, edited: str) -> bool:
        return len(_BLEMISH.findall(edited)) > len(_BLEMISH.findall(self.source))

    def before(self, span: Span, skipping: frozenset[str] = frozenset()) -> tuple[str, Span]:
        """The token before the span, in its canonical spelling, and its place."""
        position = bisect_right(self._ends, span.start) - 1
        while position >= 0 and self._tokens[position].text in skipping | {r"\left"}:
            position -= 1
        return (self._tokens[position].text, self._tokens[position].span) if position >= 0 else ("", span)

    def after(self, span: Span) -> tuple[str, Span]:
        """The token after the span, in its canonical spelling, and its place."""
        following = self._tokens[bisect_left(self._starts, span.end) :][:2]
        return next(((token.text, token.span) for token in following if token.text != r"\right"), ("", span))

    def with_brackets(self, span: Span, braces: bool = False) -> Span:
        """The span together with the brackets that enclose just it."""
        (opening, first), (closing, last) = self.before(span), self.after(span)
        if opening not in OPENING or closing not in CLOSING or (opening == "{" and not braces):
            return span
        sized = _SIZE_BEFORE.search(self.source, max(0, first.start - 12), first.start)
        return Span(sized.start() if sized else first.start, last.end)

    def replace(self, span: Span, new: str, *, may_need_brackets: bool = False) -> list[Wording]:
        """`new` in place of the span: bare, in brackets if it may need them (as a sum does), and in braces."""
        forms = [new, f"({new})"] if may_need_brackets else [new]
        braced = [f"{{{form}}}" for form in forms]
        is_script = self.before(span)[0] in ("^", "_") and not _ONE_TOKEN.fullmatch(new)
        return [(Patch(*span, form),) for form in (braced if is_script else forms + braced)]

    def wrap(self, span: Span, template: str) -> list[Wording]:
        """Put the text, as it stands and then in brackets, for the @ of the template."""
        outer = self.with_brackets(span)
        inside = [(outer, self.of(outer)), (span, self.of(span)), (span, f"({self.of(span)})")]
        choices = [
            self.replace(place, template.replace("@", text), may_need_brackets=True)
            for place, text in dict.fromkeys(inside)
        ]
        return [each[k] for k in range(3) for each in choices if k < len(each)]

    def unsigned(self, span: Span) -> tuple[str, Span, Span]:
        """The sign in front of a term (or ""), the sign's span, and the term's span without it."""
        sign, place = self.after(Span(span.start, span.start))
        if sign in ("+", "-") and place.end < span.end:
            return sign, place, Span(self.after(place)[1].start if self.after(place)[0] != "(" else place.end, span.end)
        bracketed = self.with_brackets(span)
        for candidate in (span, bracketed, self.with_brackets(bracketed, braces=True)):
            sign, place = self.before(candidate, FILLERS)
            if sign in ("+", "-"):
                return sign, place, candidate
        return "", Span(span.start, span.start), span

    def flip_sign(self, span: Span) -> list[Wording]:
        """Plus for minus or the reverse.

        A minus that leads its expression is dropped, and one is put where no sign stands.
        """
        sign, place, _ = self.unsigned(span)
        if sign == "-":
            leads = self.before(place)[0] in _STARTS_A_TERM | BINARY
            return [(Patch(*place, text),) for text in (("", "+") if leads else ("+", ""))]
        if sign == "+":
            return [(Patch(*place, "-"),)]
        return self.replace(span, "-" + self.of(span), may_need_brackets=True)

    def drop_term(self, span: Span) -> list[Wording]:
        """Delete the term with its sign, or a leading term with the plus that follows it."""
        sign, place, term = self.unsigned(span)
        if sign:
            return [(Patch(place.start, term.end, ""),)]
        following, end = self.after(span)
        return [(Patch(span.start, end.end if following == "+" else span.end, ""),)]

    def drop_factor(self, span: Span) -> list[Wording]:
        """Delete the factor with its brackets and its multiplication sign, or failing that write 1 for it."""
        wordings: list[Wording] = []
        for place in dict.fromkeys((self.with_brackets(span), span)):
            (first, start), (last, end) = self.before(place), self.after(place)
            if first in (*TIMES, "/"):
                wordings.append((Patch(start.start, place.end, ""),))
            elif last in TIMES:
                wordings.append((Patch(place.start, end.end, ""),))
            elif (first, last) != ("{", "}"):
                wordings.append((Patch(*place, ""),))
        return [*wordings, *self.replace(span, "1")]

    def multiply(self, span: Span, factor: str, *, is_sum: bool) -> list[Wording]:
        """Put the factor in front of the span, after its sign. A sum gets brackets."""
        if is_sum:
            outer = self.with_brackets(span)
            bare = (
                self.replace(outer, f"{factor} {self.of(outer)}", may_need_brackets=True)[:2] if outer != span else []
            )
            return [*bare, *self.replace(span, f"{factor} ({self.of(span)})")]
        term = self.unsigned(span)[2]
        term = term if term.start > span.start else span
        text = self.of(term).lstrip()
        return self.replace(term, factor + (r" \cdot " if text[:1].isdigit() else " ") + text, may_need_brackets=True)

    def append(self, span: Span, tail: str) -> list[Wording]:
        return self.replace(span, self.of(span) + tail, may_need_brackets=True)

    def add_term(self, span: Span, term: str) -> list[Wording]:
        if self.of(span) in ("0", r"\mathbf{0}"):
            return self.replace(span, term, may_need_brackets=True)
        tail = f" - {term[1:].lstrip()}" if term.startswith("-") else f" + {term}"
        return self.append(span, tail)

    def renumber(self, span: Span, value: Fraction) -> list[Wording]:
        """Write `value` in place of a term that is a number, changing the sign in front of it as needed."""
        sign, place, digits = self.unsigned(span)
        size = str(abs(value)) if value.denominator == 1 else rf"\frac{{{abs(value.numerator)}}}{{{value.denominator}}}"
        size = str(abs(value)) if "/" in self.of(span) else size
        if sign and self.before(place)[0] not in _STARTS_A_TERM:
            return [(Patch(*place, "-" if value < 0 else "+"), Patch(*digits, size))]
        return self.replace(span, minus_if_negative(value) + size, may_need_brackets=value < 0)

    def member(self, span: Span) -> Span:
        """The whole side in which the span lies."""
        members = (member.span for statement in split(self.source) for member in statement.members)
        return next((each for each in members if each.start <= span.start and span.end <= each.end), span)

    def exchange(self, first: Span, second: Span) -> list[Wording]:
        pairs = dict.fromkeys([(self.with_brackets(first), self.with_brackets(second)), (first, second)])
        return [(*self.replace(a, self.of(b))[0], *self.replace(b, self.of(a))[0]) for a, b in pairs]
