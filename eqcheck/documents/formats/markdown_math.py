"""Finds the mathematics in Markdown's running text, where people put it and not only where a parser wants it."""

from __future__ import annotations

import html
import re
from bisect import bisect_left
from collections.abc import Callable

from eqcheck.documents.formats.builder import Builder
from eqcheck.documents.formats.divisions import open_division
from eqcheck.documents.formats.mathjax import read_settings
from eqcheck.documents.formats.rows import DISPLAY_ENVIRONMENTS, NUMBER
from eqcheck.documents.formats.rst import read_math_directive
from eqcheck.documents.formats.scopes import kind_of
from eqcheck.documents.formats.tex.definitions import DEFINERS
from eqcheck.documents.formats.tex.tokens import BRACE_DEPTH
from eqcheck.documents.text import Text
from eqcheck.symbolic.errors import Span

MAX_FORMULA_CHARACTERS = 100_000
_MAX_INLINE_CHARACTERS = 3_000
_LOOKAHEAD = 50
"""How many characters after a formula are enough to see whether its line goes on."""

_ENVIRONMENTS = "|".join(sorted(DISPLAY_ENVIRONMENTS | {"aligned", "split", "gathered"}))
_OPENING = re.compile(
    rf"""(?P<comment><!--) | (?P<html><(?P<tag>pre|code|script|style)\b[^<>]{{0,200}}>)
    | (?P<directive>^[ \t]{{0,20}}(?:%[ \t]*|\[//\]:[ ]\#[ ]\()eqcheck[ \t]*:)
    | (?P<colons>^[ \t]{{0,20}}(?P<fence>:{{3,9}})[ ]?\{{math\}})
    | (?P<sidenote>\{{%[ ]*(?:include[ ]+)?(?:side|margin|foot)note|<d-footnote>)
    | (?P<division>^[ \t]{{0,20}}:{{3,20}}) | (?P<footnote>^\[\^(?P<note>[^\]\s]{{1,100}})\]:)
    | (?P<template>\{{%-?[ ]*(?P<liquid>\w+)[^%\n]{{0,100}}%\}}|\{{\{{<[ ]*(?P<hugo>katex)[^<>\n]{{0,100}}>\}}\}}
        |<(?P<distill>d-math)[^<>\n]{{0,100}}>)
    | (?P<section>^\\(?P<subs>(?:sub){{0,2}})section\*?\{{(?P<heading>[^\n]{{1,300}})\}}[ \t]*$)
    | (?P<include>\{{\{{<[ ]*include[ ]+"?(?P<file>[^">\n]{{1,300}}?)"?[ ]*>\}}\}})
    | (?P<role>(?:\{{math\}}|\$)`) | (?P<code>`+) | (?P<dollars>\$\$) | (?P<dollar>\$)
    | (?P<bracket>\\{{1,2}}[\[(]) | (?P<environment>\\begin\{{(?:{_ENVIRONMENTS})\*?\}})
    | (?P<definition>^[ ]{{0,3}}(?:{"|".join(map(re.escape, DEFINERS))})\b) | (?P<escape>\\[\\$`<])
    | (?P<theorem>\\(?P<side>begin|end)\{{(?P<name>[A-Za-z]{{1,30}})\*?\}}(?=(?:\[(?P<title>[^\]\n]{{0,200}})\])?))""",
    re.VERBOSE | re.MULTILINE,
)
_PARAGRAPH_END = re.compile(r"\n[ \t>]*\n")
_FOOTNOTE_END = re.compile(r"\n[ \t]*\n(?=\S)|\n(?=\[\^)")
_LABEL_AFTER = re.compile(
    rf"""[ \t]*(?: \{{\#(?P<quarto>[\w:.-]+)[^{{}}\n]*\}} | \((?P<myst>[\w:.-]+)\)(?=[ \t]*$)
    | \n(?:[ \t]*\n)?[ \t]*(?:\((?P<number>{NUMBER})\)|\{{\#(?P<below>eq[\w:.-]+)\}}|:eqlabel:`(?P<d2l>[^`\n]+)`)
    [ \t]*$)""",
    re.VERBOSE | re.MULTILINE,
)
_BRACE_OR_LINE_END = re.compile(r"\\.|[{}]|\n(?![ \t]*\{)")
_INLINE = re.compile(r"((?:[^$\\`]|\\(?:text|mbox)\{(?:[^{}]|\{[^{}]*+\})*+\}|\\.)++)\$(?![0-9])", re.DOTALL)
_TEXT_ARGUMENT = re.compile(r"\\[A-Za-z]+\s*\{[^{}]*\}|\\[A-Za-z]+|%.*")
_WORD = re.compile(r"[^\W\d_]{3}")
_SENTENCE = re.compile(
    r"(?:\b[^\W\d_]{2,30}[,.:]?[ ]){2}[^\W\d_]{3}|^#+ |^[A-Z][a-z]{2,30}[ ,:]|^(?:and|where|so)\b", re.M
)


class Scanner:
    """Reads the text in stretches, between the code blocks and headings that the caller finds.

    Each named alternative of `_OPENING` has a method of its name. That gets the match, adds the construct to the
    builder, and returns the offset at which it ends; or None if the matched text is to stay prose. `position` is where
    the text starts that has not been handed on yet.
    """

    def __init__(
        self, text: Text, builder: Builder, fences: list[int], is_kramdown: bool, include: Callable[[str, Text], None]
    ) -> None:
        self.text, self.string, self.builder = text, text.string, builder
        self.fences = [*fences, len(text)]
        self.is_kramdown = is_kramdown
        self.include = include
        self.position = 0
        self._absent: set[str] = set()
        # For each open `:::` or `\begin{theorem}`, how many scopes lie outside it.
        self._divisions: list[int] = []
        self._footnote_end: tuple[int, int] | None = None

    def read_to(self, limit: int) -> bool:
        """Read up to `limit`. False if a formula or a comment ran past it, so that no block starts there after all."""
        search = self.position
        while search < limit and (opening := _OPENING.search(self.string, search, limit)):
            end = getattr(self, f"_{opening.lastgroup}")(opening)
            if end is not None:
                self.position = end
            search = max(opening.end(), self.position)
        self._prose_to(limit)
        return self.position == limit

    def _prose_to(self, end: int) -> None:
        """Hand on the text up to `end` as prose, and close a footnote that ends on the way."""
        if self._footnote_end and self._footnote_end[0] <= end:
            (last, outside), self._footnote_end = self._footnote_end, None
            self._prose_to(last)
            self.builder.close_to(outside)
        if self.position < end:
            self.builder.prose(self.text[self.position : end])
            self.position = end

    def _find(self, closer: str, start: int) -> int:
        """The closer's offset, or -1. A text full of openers without a closer is searched only once."""
        index = -1 if closer in self._absent else self.string.find(closer, start)
        if index < 0:
            self._absent.add(closer)
        return index

    def _line_end(self, start: int) -> int:
        end = self._find("\n", start)
        return len(self.string) if end < 0 else end

    def _reach(self, start: int, most: int = MAX_FORMULA_CHARACTERS) -> int:
        """The offset by which a formula must end: after `most` characters, or at the next fenced block."""
        return min(self.fences[bisect_left(self.fences, start)], start + most)

    def _paragraph_end(self, start: int, most: int = _MAX_INLINE_CHARACTERS) -> int:
        reach = self._reach(start, most)
        blank_line = _PARAGRAPH_END.search(self.string, start, reach)
        return blank_line.start() if blank_line else reach

    def _formula(self, opening: re.Match[str], start: int, end: int) -> Text:
        """The formula without what Markdown adds: the marks of a block quote, escapes and HTML's entities."""
        self._prose_to(opening.start())
        text = self.text[start:end]
        if "\n" in text.string and (quotes := re.match(r"[ \t>]*", self._line_before(opening.start()))):
            text = text.sub(rf"(?<=\n)(?:[ \t]*>){{{quotes[0].count('>')}}}", "") if ">" in quotes[0] else text
        if opening[0].startswith("\\\\"):
            text = text.sub(r"\\\\(?![A-Za-z0-9 \n])", "\\")
        text = text.sub(r"(?<!\\)\\(?=[_*])", "")
        return text.sub(r"&(?:amp|lt|gt|nbsp);", lambda entity: html.unescape(entity[0]).replace("\xa0", " "))

    def _line_before(self, offset: int) -> str:
        return self.string[max(0, offset - _MAX_INLINE_CHARACTERS) : offset].rpartition("\n")[2]

    def _add_inline(self, opening: re.Match[str], close: int, end: int) -> int:
        place = self.text.place(Span(opening.start(), end))
        self.builder.inline(self._formula(opening, opening.end(), close), place)
        return end

    def _add_display(self, opening: re.Match[str], start: int, close: int, end: int) -> int:
        label = _LABEL_AFTER.match(self.string, end)
        names = (label[label.lastgroup or 0],) if label else ()
        place = self.text.place(Span(opening.start(), end))
        self.builder.display(self._formula(opening, start, close), place, names)
        return label.end() if label else end

    def _unclosed(self, opening: re.Match[str], closer: str) -> int:
        """Add the rest of the paragraph as an unreadable display, and return its end."""
        self._prose_to(opening.start())
        end = self._paragraph_end(opening.end(), MAX_FORMULA_CHARACTERS)
        is_long = end - opening.end() == MAX_FORMULA_CHARACTERS
        within = f" within the limit of {MAX_FORMULA_CHARACTERS:,} characters" if is_long else ""
        place = self.text[opening.start() : end].strip().place()
        self.builder.unreadable(place, f"the formula has no closing `{closer}`{within}")
        return end

    def _closer(self, closer: str, start: int) -> int:
        """The offset of a display's closer, or -1. A display may hold blank lines, but no paragraph of prose."""
        close = self.string.find(closer, start, self._reach(start))
        later = self.string[self._paragraph_end(start, close - start) : close] if close >= 0 else ""
        return -1 if _SENTENCE.search(_TEXT_ARGUMENT.sub("@", later)) else close

    def _dollars(self, opening: re.Match[str]) -> int | None:
        """`$$...$$`. It is a display, except where kramdown has it inside a line of text."""
        close = self._closer("$$", opening.end())
        before = self._line_before(opening.start()).strip(" \t>")
        if close < 0:
            is_meant = not before or _looks_like_tex(self.string[opening.end() : self._paragraph_end(opening.end())])
            return self._unclosed(opening, "$$") if is_meant else None
        after = self.string[close + 2 : close + _LOOKAHEAD].partition("\n")[0].strip(" \t.,")
        if self.is_kramdown and (before or after) and "\\\\" not in self.string[opening.end() : close]:
            return self._add_inline(opening, close, close + 2)
        return self._add_display(opening, opening.end(), close, close + 2)

    def _dollar(self, opening: re.Match[str]) -> int | None:
        formula = _INLINE.match(self.string, opening.end(), self._paragraph_end(opening.end()))
        return (
            None if not formula or _is_money(formula[1]) else self._add_inline(opening, formula.end(1), formula.end())
        )

    def _bracket(self, opening: re.Match[str]) -> int | None:
        r"""`\(...\)` and `\[...\]`, also with their backslashes doubled."""
        is_inline = opening[0].endswith("(")
        closer = opening[0][:-1] + (")" if is_inline else "]")
        if is_inline:
            close = self.string.find(closer, opening.end(), self._paragraph_end(opening.end()))
            return None if close < 0 else self._add_inline(opening, close, close + len(closer))
        close = -1 if self._find(closer, opening.end()) < 0 else self._closer(closer, opening.end())
        # Markdown also writes a plain bracket as `\[`.
        if not _looks_like_tex(self.string[opening.end() : self._paragraph_end(opening.end()) if close < 0 else close]):
            return None
        if close < 0:
            return None if self._line_before(opening.start()).strip() else self._unclosed(opening, closer)
        return self._add_display(opening, opening.end(), close, close + len(closer))

    def _environment(self, opening: re.Match[str]) -> int:
        closer = opening[0].replace("begin", "end", 1)
        close = self.string.find(closer, opening.end(), self._reach(opening.end()))
        if close < 0 or self.string.find(opening[0], opening.end(), close) >= 0:
            return self._unclosed(opening, closer)
        return self._add_display(opening, opening.start(), close + len(closer), close + len(closer))

    def _role(self, opening: re.Match[str]) -> int | None:
        closer = "`$" if opening[0] == "$`" else "`"
        close = self.string.find(closer, opening.end(), self._paragraph_end(opening.end()))
        return None if close < 0 else self._add_inline(opening, close, close + len(closer))

    def _colons(self, opening: re.Match[str]) -> int:
        """MyST's `:::{math}`."""
        close = self._find(opening["fence"], opening.end())
        if close < 0:
            return self._unclosed(opening, opening["fence"])
        self._prose_to(opening.start())
        end = close + len(opening["fence"])
        read_math_directive(self.text[opening.end() : close], self.text.place(Span(opening.start(), end)), self.builder)
        return end

    def _division(self, opening: re.Match[str]) -> None:
        """A line that starts with `:::`. With a header it opens a division, and without one it closes the last."""
        self._prose_to(opening.start())
        end = self._line_end(opening.end())
        header = self.text[opening.end() : end].strip(" \t:")
        if header:
            self._divisions.append(self.builder.depth)
            open_division(header, self.string[end + 1 : end + _MAX_INLINE_CHARACTERS], self.builder)
        elif self._divisions:
            self.builder.close_to(self._divisions.pop(), self.text.place(Span(*opening.span())))

    def _theorem(self, opening: re.Match[str]) -> None:
        r"""`\begin{lemma}`, `\end{proof}` and the like."""
        if not (kind := kind_of(opening["name"])):
            return
        self._prose_to(opening.start())
        place = self.text.place(Span(*opening.span()))
        if opening["side"] == "begin":
            self._divisions.append(self.builder.depth)
            self.builder.open(kind, self.text[slice(*opening.span("title"))], place)
        elif self._divisions:
            self.builder.close_to(self._divisions.pop(), place)

    def _footnote(self, opening: re.Match[str]) -> int:
        """`[^name]: ...`, which lasts until the next footnote or the next paragraph that is not indented."""
        self._prose_to(opening.start())
        if self._footnote_end:
            return opening.end()
        end = _FOOTNOTE_END.search(self.string, opening.end())
        self._footnote_end = (end.start() if end else len(self.string), self.builder.depth)
        self.builder.open("footnote", Text(), self.text.place(Span(*opening.span())), opening["note"])
        return opening.end()

    def _sidenote(self, opening: re.Match[str]) -> int | None:
        """`{% sidenote ... %}` or `<d-footnote>`, as a footnote."""
        close = self._find("%}" if opening[0].startswith("{") else "</d-footnote>", opening.end())
        if close < 0 or self._footnote_end:
            return None
        self._prose_to(opening.start())
        self._footnote_end = (close, self.builder.depth)
        self.builder.open("footnote", Text(), self.text.place(Span(*opening.span())))
        return opening.end()

    def _template(self, opening: re.Match[str]) -> int | None:
        """The tags of site generators that hold a formula or code: Liquid's, Hugo's and Distill's."""
        name = opening["liquid"] or opening["hugo"] or opening["distill"]
        if name not in ("math", "m", "katex", "latex", "d-math", "highlight", "comment") or name in self._absent:
            return None
        closer = re.compile(rf"\{{%-? *e(?:nd)?{name} *-?%\}}|\{{\{{< */{name} *>\}}\}}|</{name}>")
        if not (closing := closer.search(self.string, opening.end())):
            self._absent.add(name)
            return None
        if name in ("highlight", "comment"):
            self._prose_to(opening.start())
            return closing.end()
        if self.string[opening.end() : closing.start()].lstrip().startswith(("$", "\\[", "\\(")):
            return None
        if name in ("math", "latex") or re.search("display|block", opening[0]):
            return self._add_display(opening, opening.end(), closing.start(), closing.end())
        return self._add_inline(opening, closing.start(), closing.end())

    def _section(self, opening: re.Match[str]) -> int:
        """Mathpix writes its headings as LaTeX does."""
        self._prose_to(opening.start())
        self.builder.heading(self.text[slice(*opening.span("heading"))], 2 + opening["subs"].count("sub"))
        return opening.end()

    def _code(self, opening: re.Match[str]) -> int | None:
        closer = re.compile(f"(?<!`){opening[0]}(?!`)")
        closing = closer.search(self.string, opening.end(), self._paragraph_end(opening.end()))
        if closing:
            self._prose_to(opening.start())
        return closing.end() if closing else None

    def _comment(self, opening: re.Match[str]) -> int | None:
        """`<!-- ... -->`, which is skipped unless it starts with `eqcheck:`."""
        close = self._find("-->", opening.end())
        if close < 0:
            return None
        self._prose_to(opening.start())
        inside = self.text[opening.end() : close]
        if re.match(r"-*\s*eqcheck\s*:", inside.string):
            self.builder.comment(inside.sub(r"(?m)^[- \t>]*eqcheck\s*:|-+\Z", ""))
        return close + 3

    def _directive(self, opening: re.Match[str]) -> int:
        """A line `% eqcheck: ...` or `[//]: # (eqcheck: ...)`."""
        self._prose_to(opening.start())
        end = self._line_end(opening.end())
        line = self.text[opening.end() : end].strip()
        self.builder.comment(line[:-1] if "(" in opening[0] else line)
        return end

    def _html(self, opening: re.Match[str]) -> int | None:
        """A formula in `<script type="math/tex">`, or MathJax's settings in another script. The rest is skipped."""
        closer = f"</{opening['tag']}>"
        close = self._find(closer, opening.end())
        if close < 0:
            return None
        if "math/tex" in opening[0] and "display" in opening[0]:
            return self._add_display(opening, opening.end(), close, close + len(closer))
        if "math/tex" in opening[0]:
            return self._add_inline(opening, close, close + len(closer))
        self._prose_to(opening.start())
        if opening["tag"] == "script":
            read_settings(self.string[opening.end() : close], self.builder, is_script=True)
        return close + len(closer)

    def _include(self, opening: re.Match[str]) -> int:
        self._prose_to(opening.start())
        self.include(opening["file"], self.text[opening.start() : opening.end()])
        return opening.end()

    def _definition(self, opening: re.Match[str]) -> int:
        """Pandoc takes TeX's definitions from the text. They reach to the first line end outside their braces."""
        end = reach = self._paragraph_end(opening.start(), MAX_FORMULA_CHARACTERS)
        depth = 0
        for mark in _BRACE_OR_LINE_END.finditer(self.string, opening.end(), reach):
            depth += BRACE_DEPTH.get(mark[0], 0)
            if mark[0] == "\n" and depth <= 0:
                end = mark.start()
                break
        self._prose_to(opening.start())
        self.builder.expander.define(self.text[opening.start() : end])
        return end

    def _escape(self, _: re.Match[str]) -> None:
        return None


def _looks_like_tex(string: str) -> bool:
    return bool(re.search(r"\\[A-Za-z]|[=^]|_\{", string))


def _is_money(inside: str) -> bool:
    """Whether the text between two dollar signs is prose, as in "$5 for one and $ 8 for two"."""
    if not inside.strip():
        return True
    has_words = bool(_WORD.search(_TEXT_ARGUMENT.sub("", inside)))
    if inside.strip()[0].isdigit() and not _looks_like_tex(inside):
        return has_words or (inside[-1].isspace() and not inside[0].isspace())
    return inside != inside.strip() and has_words and not _looks_like_tex(inside)
