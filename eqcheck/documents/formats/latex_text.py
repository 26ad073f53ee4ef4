"""LaTeX's running text: the words, and the theorems, proofs, list items and footnotes that they stand in."""

from __future__ import annotations

import re
from typing import NamedTuple

from eqcheck.documents.formats.builder import Builder
from eqcheck.documents.formats.scopes import kind_of
from eqcheck.documents.formats.tex.macros import CLOSES, OPENS
from eqcheck.documents.formats.tex.tokens import Stream, TexToken, as_text, environment_name, has_command, spelling
from eqcheck.symbolic.errors import Span

FOOTNOTES = (r"\footnote", r"\footnotetext", r"\sidenote", r"\marginnote", r"\marginpar", r"\endnote", r"\thanks")
_FLOATS = ("figure", "table", "algorithm")
"""Their optional argument is a position, not a title."""
_ONLY_IN_FORMULAS = r"(?:(?<!\\)\^|\\(?:[dt]?frac|sum|int|prod|sqrt|left|partial|cdot|alpha|beta|sigma|mu)(?![a-z]))"
_STRAY_EQUATION = re.compile(rf"{_ONLY_IN_FORMULAS}[^=]{{0,80}}=|=[^=]{{0,80}}{_ONLY_IN_FORMULAS}")
_MAX_OPEN_ENVIRONMENTS = 200


class _Environment(NamedTuple):
    name: str
    outside: int
    """How many scopes were open before it."""
    inside: int


class RunningText:
    def __init__(self, builder: Builder) -> None:
        self.builder = builder
        self.words: list[TexToken] = []
        self._open: list[_Environment] = []

    def flush(self) -> None:
        """Hand on the words so far as prose, with a notice if they seem to hold an equation."""
        if self.words:
            text = as_text(self.words)
            self.builder.prose(text)
            if "=" in text.string and (stray := _STRAY_EQUATION.search(text.string)):
                place = text.place(Span(*stray.span()))
                self.builder.not_read("an equation in an environment or command that is not known", place)
            self.words = []

    def command(self, token: TexToken, stream: Stream) -> None:
        """Take a command that is left after expansion. Its arguments stay in the stream, and are read as text."""
        name = token.string
        if name.startswith(OPENS):
            self._begin(name.removeprefix(OPENS), stream.argument(), token)
        elif name.startswith(CLOSES):
            self._end(name.removeprefix(CLOSES), token)
        elif name in FOOTNOTES:
            stream.optional()
            stream.push([*stream.argument(), token.spelled(CLOSES + "footnote")])
            self._begin("footnote", [], token)
        elif closed := environment_name(name, r"\end") or ("proof" if name == r"\endproof" else ""):
            self.words.append(token)
            self._end(closed, token)
        else:
            self._opening_command(token, stream)
            self.words.append(token)

    def _opening_command(self, token: TexToken, stream: Stream) -> None:
        r"""Open the scope that an environment, a `\proof` or an `\item` starts, or give the open one its `\label`."""
        name = token.string
        if name in (r"\begin{restatable}", r"\begin{restatable*}"):
            title, theorem, _ = stream.optional() or [], spelling(stream.argument()), stream.argument()
            self._begin("restatable", title, token, self._kind(theorem) or "theorem")
        elif opened := environment_name(name, r"\begin"):
            is_titled = self._kind(opened) not in ("", *_FLOATS)
            self._begin(opened, stream.peek("[", "]") if is_titled else [], token)
        elif name == r"\proof" and has_command(token.text.string, r"\endproof"):
            self._begin("proof", stream.peek("{", "}"), token)
        elif name == r"\item" and self._open and self._open[-1].name != "trivlist":
            self.flush()
            self.builder.close_to(self._open[-1].inside)
            self.builder.open("item", as_text(stream.peek("[", "]")), token.place)
        elif name == r"\label":
            self.builder.label(spelling(stream.peek("{", "}")))

    def _kind(self, name: str) -> str:
        theorems = self.builder.expander.macros.theorems
        return theorems.get(name) or theorems.get(name + "*") or kind_of(name)

    def _begin(self, name: str, title: list[TexToken], token: TexToken, kind: str = "") -> None:
        """Note an open environment, and open a scope for it if it is a theorem or the like."""
        if len(self._open) >= _MAX_OPEN_ENVIRONMENTS:
            return
        outside = self.builder.depth
        if kind := kind or self._kind(name):
            self.flush()
            self.builder.open(kind, as_text(title), token.place)
        self._open.append(_Environment(name, outside, self.builder.depth))

    def _end(self, name: str, token: TexToken) -> None:
        """End the innermost environment of this name, if one is open, with all that was left open inside it."""
        if any(environment.name == name for environment in self._open):
            while (closed := self._open.pop()).name != name:
                pass
            if self.builder.depth > closed.outside:
                self.flush()
                self.builder.close_to(closed.outside, token.place)
