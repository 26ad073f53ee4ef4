"""reStructuredText, as in Sphinx pages and docstrings: `.. math::`, `:math:` and `.. eqcheck:`."""

from __future__ import annotations

import re

from eqcheck.documents.formats.builder import Builder
from eqcheck.documents.formats.divisions import option_label
from eqcheck.documents.formats.scopes import kind_of
from eqcheck.documents.text import Place, Text
from eqcheck.symbolic.errors import Span

MAX_NESTED_SCOPES = 10
_LONGEST_LINE = 200
"""How much of a line is looked at for its indentation, or for the dots of a directive."""

_OPENING = re.compile(
    r"""^(?P<indent>[ \t]*+)(?:[-*][ ]+)?(?:
        \.\.(?:[ ]++|$)(?: (?P<math>math[ ]?::) | (?P<directive>eqcheck[ ]?::?)
            | (?P<code>(?:code|code-block|sourcecode|doctest|testcode|plot|ipython|raw)::|(?![\w:-]+[ ]?::|\[)))
        | (?P<doctest>>>>(?:[^\n]|\n(?![ \t]*\n))*+)
        | (?P<title>[^\s][^\n]*+)\n[ \t]*+(?P<rule>(?P<mark>[-=~^*#])(?P=mark){2,}+)[ \t]*$ )
    | :math:`(?P<inline>[^`]{1,3000}+)` | (?P<literal>``[^`]{1,3000}+``) | (?P<colons>::[ \t]*\n(?=[ \t]*\n))""",
    re.VERBOSE | re.MULTILINE,
)
_SCOPE_OR_OPENING = re.compile(
    r"""(?P<scope>^[ \t]*+(?: (?:[-*+]|[0-9]{1,3}\.|\#\.|\([a-z0-9]\))[ ]+(?=\S)
        | \.\.[ ]+(?: \[(?P<note>[#*0-9][\w-]*)\] | (?!math|code|eqcheck)(?P<name>[\w-]+(?::[\w-]+)?)::) )) | """
    + _OPENING.pattern,
    _OPENING.flags,
)
_OPTION = re.compile(r"^[ \t]*(?::(?P<key>[\w-]+):|(?P<yaml>label|name):|---$)[ \t]*(?P<value>.*)\n?", re.MULTILINE)
_CONTINUATION = re.compile(r"\n[ \t]*\n")


def dedent(text: Text) -> Text:
    indent = min((len(blanks[0]) for blanks in re.finditer(r"(?m)^[ \t]*+(?=\S)", text.string)), default=0)
    return text.sub(rf"(?m)^[ \t]{{1,{indent}}}", "") if indent else text


def read_math_directive(content: Text, place: Place | None, builder: Builder) -> None:
    """What follows `math::`. As in Sphinx, a blank line separates two equations, unless an environment spans it."""
    options = list(_OPTION.finditer(content.string))
    names = tuple(match["value"].strip() for match in options if (match["key"] or match["yaml"]) in ("label", "name"))
    content = content.sub(_OPTION, "").strip()
    breaks = [] if "\\begin" in content.string else list(_CONTINUATION.finditer(content.string))
    starts, ends = [0, *(match.end() for match in breaks)], [*(match.start() for match in breaks), len(content)]
    for start, end in zip(starts, ends, strict=True):
        part = content[start:end].strip()
        builder.display(part, part.place() if breaks else place, names)


def read_rst(text: Text, builder: Builder) -> None:
    _read_part(text, builder, [], 0)


def _read_part(text: Text, builder: Builder, marks: list[str], depth: int) -> None:
    """Read the text, and each list item, footnote or theorem in it as a scope of its own.

    `marks` are the characters that have underlined titles so far. Their order gives the levels of the headings.
    """
    position = 0
    while depth < MAX_NESTED_SCOPES and (marker := _next_scope(text.string, position)):
        end = _end_of_block(text.string, marker.start(), marker.end())
        _read_unscoped(text[position : marker.start()], builder, marks)
        outside, inside = builder.depth, text[marker.end() : end]
        place = text.place(Span(*marker.span()))
        if marker["name"]:
            title = Text.join(inside.lines()[:1])
            builder.open(kind_of(marker["name"]), title, place, option_label(inside.string[len(title) :]))
        else:
            builder.open("footnote" if marker["note"] else "item", Text(), place, marker["note"] or "")
        # The marker becomes blanks, so that the first line keeps its indentation.
        _read_part(" " * len(marker[0]) + inside, builder, marks, depth + 1)
        builder.close_to(outside)
        position = end
    _read_unscoped(text[position:], builder, marks)


def _next_scope(string: str, position: int) -> re.Match[str] | None:
    """The next list item, footnote or theorem that is not inside a formula, a comment or code."""
    while match := _SCOPE_OR_OPENING.search(string, position):
        if match["scope"] and (not match["name"] or kind_of(match["name"])):
            return match
        is_block = match["math"] or match["directive"] or match["code"] is not None or match["colons"]
        position = _end_of_block(string, match.start(), match.end()) if is_block else match.end()
    return None


def _read_unscoped(text: Text, builder: Builder, marks: list[str]) -> None:
    """Read text that opens no scope: its prose, formulas, titles and directives. Code and comments are skipped."""
    position = search = 0
    while match := _OPENING.search(text.string, search):
        start, end = match.span()
        if match["colons"] and re.search(r"\.\. [^\n]*\Z", text.string[max(0, start - _LONGEST_LINE) : start]):
            search = end  # These colons end a directive's name, and start no literal block.
            continue
        builder.prose(text[position:start])
        if match["inline"]:
            builder.inline(text[match.start("inline") : match.end("inline")], text.place(Span(start, end)))
        elif match["title"]:
            if match["mark"] not in marks:
                marks.append(match["mark"])
            builder.heading(text[match.start("title") : match.end("title")], marks.index(match["mark"]) + 2)
        elif not (match["literal"] or match["doctest"]):
            end = _end_of_block(text.string, start, end)
            if match["math"]:
                read_math_directive(text[match.end() : end], text[start:end].strip().place(), builder)
            elif match["directive"]:
                builder.comment(text[match.end() : end])
        position = search = end
    builder.prose(text[position:])


def _end_of_block(string: str, start: int, end: int) -> int:
    """The end of the lines that are indented further than the one at `start`."""
    line = string[string.rfind("\n", 0, start) + 1 : start + _LONGEST_LINE]
    indent = len(line) - len(line.lstrip(" \t"))
    next_line = re.compile(rf"\n[ \t]{{0,{indent}}}\S").search(string, end - 1)
    return max(end, next_line.start()) if next_line else len(string)
