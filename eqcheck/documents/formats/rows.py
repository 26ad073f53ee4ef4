"""From the tokens of a display to its rows: labels and numbers taken out, alignment environments removed."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from eqcheck.documents.formats.tex.tokens import (
    BRACE_DEPTH,
    Allowance,
    Stream,
    TexError,
    TexToken,
    as_text,
    environment_name,
    spelling,
)
from eqcheck.documents.model import Display, Label
from eqcheck.documents.text import Place, Text

NUMBERED_BY_ROW = frozenset("align alignat flalign gather eqnarray xalignat xxalignat IEEEeqnarray".split())
DISPLAY_ENVIRONMENTS = NUMBERED_BY_ROW | frozenset("equation multline displaymath dmath empheq subeqnarray".split())
LAYOUTS = DISPLAY_ENVIRONMENTS | frozenset(
    "aligned alignedat gathered split multlined lgathered rgathered subequations".split()
)
WITH_ARGUMENT = frozenset("alignat alignedat xalignat xxalignat IEEEeqnarray empheq array IEEEeqnarraybox".split())
DISPLAY_OPENING = re.compile(rf"(?<!\\)\\\[|\$\$|\\begin\{{(?:{'|'.join(sorted(DISPLAY_ENVIRONMENTS))})\*?\}}")

NUMBER = r"(?:[A-Z]\.?-?)?[0-9]+(?:[.-][0-9]+)*\.?[a-z]?'?"
_WIDE_SPACE = r"(?:\\q?quad|\\hfill|\\hspace\*?\{[^{}]*\}|\\l?eqno|&|(?:(?:\\[ ,;:]|~)\s*){2})"
_SPACES = r"(?:\s|\\q?quad|\\[ ,;:]|~|&|\\[lc]?dots){0,40}"
_TRAILING_NUMBER = re.compile(
    rf"{_WIDE_SPACE}{_SPACES}(?P<box>\\(?:text|mbox|textrm|mathrm)\s*\{{\s*|\{{)?\(\s*(?P<number>{NUMBER})\s*\)"
    r"(?(box)\s*\})[\s.,]*\Z"
)
r"""An equation number typed at the end of a row: `\qquad (3.1)`."""
_BOOKDOWN_LABEL = re.compile(r"\(\\#(?P<number>eq:[\w:/-]+)\)")
ROW_SPACING = re.compile(r"[-+]?\s*[0-9.]*\s*(?:pt|em|ex|mm|cm|in|mu|px|\\jot|\\baselineskip|\\[a-z]+skipamount)")
_LONGEST_NUMBER = 200
_FENCE_DEPTH = {r"\left": 1, r"\right": -1}


@dataclass
class _Row:
    tokens: list[TexToken] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    is_numbered: bool = True
    separator: TexToken | None = None
    is_outermost: bool = True
    """Its separator belongs to the display's own environment, not to one nested in it."""
    intertext: list[TexToken] | None = None
    """The prose that interrupts the display before this row."""


def split_display(
    tokens: Sequence[TexToken],
    place: Place,
    names: tuple[str, ...] = (),
    number: Callable[[], tuple[str, ...]] | None = None,
) -> list[Display | list[TexToken]]:
    """The display, or its parts with the `\\intertext` between them. `number` draws LaTeX's next equation number.

    `tokens` hold the display's own `\\begin` and `\\end`, if it has them. `names` stood outside the delimiters.
    """
    rows = _rows(tokens)
    texts = [_without_number(row) for row in rows]
    by_row = bool(tokens) and environment_name(tokens[0].string, r"\begin") in NUMBERED_BY_ROW
    row_names = _row_names(rows, names, number, by_row)
    starts = [index for index, row in enumerate(rows) if index == 0 or row.intertext is not None]
    parts: list[Display | list[TexToken]] = []
    for start, end in zip(starts, [*starts[1:], len(rows)], strict=True):
        if start:
            parts.append(rows[start].intertext or [])
        display = _joined(rows[start:end], texts[start:end], row_names[start:end], place)
        written = display.text.place()
        if written is not None and written.source is place.source and len(starts) > 1:
            # Only the first part and the last reach to the delimiters.
            first, last = written.start if start else place.start, written.end if end < len(rows) else place.end
            display = Display(display.text, Place(place.source, first, last), display.labels)
        if display.text:
            parts.append(display)
    return parts


def _rows(tokens: Sequence[TexToken]) -> list[_Row]:
    r"""The tokens cut into rows at each `\\` and `\intertext` that stands outside all groups.

    An environment that only lays rows out, such as `aligned`, is dropped, unless it stands inside a group or between
    `\left` and `\right`.
    """
    stream = Stream(tokens, Allowance())
    rows = [_Row()]
    depth = fences = layouts = 0  # How many are open: of groups and kept environments, `\left`, and dropped ones.
    are_kept: list[bool] = []  # For each open environment.
    while (token := stream.pop()) is not None:
        name, row = token.string, rows[-1]
        if name[0] not in "\\{}":  # Neither a command nor a brace.
            row.tokens.append(token)
            continue
        if _take_label(name, stream, row):
            continue
        if opened := environment_name(token.string, r"\begin"):
            are_kept.append(depth > 0 or fences > 0 or opened not in LAYOUTS)
            if not are_kept[-1]:
                layouts += 1
                _skip_options(opened, stream)
                continue
            depth += 1
        elif environment_name(token.string, r"\end") and are_kept:
            if not are_kept.pop():
                layouts -= 1
                continue
            depth -= 1
        elif depth == 0 and name in (r"\\", r"\cr"):
            _skip_bracket(stream, ROW_SPACING.pattern)
            row.separator, row.is_outermost = token._replace(string=r"\\"), layouts <= 1
            rows.append(_Row())
            continue
        elif depth == 0 and name == r"\multicolumn":
            _columns, _alignment = stream.argument(), stream.argument()
            stream.push(stream.argument())
            continue
        elif name == r"\noalign" and not re.search(r"\\\w*(?:box|text|noindent)", spelling(stream.peek("{", "}"))):
            stream.argument()  # A `\noalign` without words only adds space or a rule.
            continue
        elif depth == 0 and name in (r"\intertext", r"\shortintertext", r"\noalign"):
            rows.append(_Row(intertext=stream.argument()))
            row.is_outermost = bool(spelling(row.tokens))
            continue
        depth += BRACE_DEPTH.get(name, 0)
        fences = max(0, fences + _FENCE_DEPTH.get(name, 0))
        row.tokens.append(token)
    return rows


def _take_label(name: str, stream: Stream, row: _Row) -> bool:
    """Whether the command labels or numbers its row. If so, the row records it, and its argument is taken."""
    if name in (r"\nonumber", r"\notag", r"\IEEEnonumber"):
        row.is_numbered = False
    elif name == r"\label":
        row.labels.append(spelling(stream.argument()))
    elif name == r"\tag":
        stream.accept("*")
        row.tags += filter(None, [spelling(stream.argument()).strip("()$ ")])
    else:
        return False
    return True


def _skip_options(name: str, stream: Stream) -> None:
    _skip_bracket(stream, r"[tbc]" if name != "empheq" else ".*")
    if name in WITH_ARGUMENT:
        stream.argument()


def _skip_bracket(stream: Stream, pattern: str) -> None:
    """Drop `[...]` if it is an option. A row may well begin with a bracket of its own."""
    opening = stream.upcoming()
    try:
        inside = stream.optional()
    except TexError:
        stream.push([opening] if opening else [])
        return
    if opening and stream.last and inside is not None and not re.fullmatch(pattern, spelling(inside), re.DOTALL):
        stream.push([opening, *inside, stream.last])


def _without_number(row: _Row) -> Text:
    """The row's text. A number that was typed into it becomes a tag."""
    text = as_text(row.tokens)
    for pattern in (_BOOKDOWN_LABEL, _TRAILING_NUMBER):
        if typed := pattern.search(text.string, max(0, len(text.string.rstrip()) - _LONGEST_NUMBER)):
            is_a_side = re.search(r"[=<>+-][\s&]*\Z", text.string[: typed.start()][-_LONGEST_NUMBER:])
            if not is_a_side:
                row.tags.append(typed["number"])
                text = text[: typed.start()] + text[typed.end() :]
    return text


def _row_names(
    rows: list[_Row], outside: tuple[str, ...], number: Callable[[], tuple[str, ...]] | None, by_row: bool
) -> list[tuple[str, ...]]:
    """The names of each row: its tags, its labels, and the number that LaTeX would give it.

    `by_row` says that the environment numbers each row, as `align` does. If it does not, and has at most one tag and
    one label, all rows share their names. Otherwise a row without a name shares that of the next row that has one, or
    else of the last. Every row also gets the names from `outside` the display. Each call of `number` uses one up.
    """
    if not by_row and sum(len(row.tags) for row in rows) <= 1 and sum(len(row.labels) for row in rows) <= 1:
        tags = [tag for row in rows for tag in row.tags]
        drawn = number() if number and not tags and all(row.is_numbered for row in rows) else ()
        return [(*tags, *outside, *(label for row in rows for label in row.labels), *drawn)] * len(rows)
    names: list[tuple[str, ...]] = []
    # The rows of a nested environment, such as `split`, share one number.
    group: list[_Row] = []
    for row in rows:
        group.append(row)
        if row.is_outermost or row.tags or row is rows[-1]:
            tags = [tag for member in group for tag in member.tags]
            is_counted = not tags and all(member.is_numbered for member in group) and (by_row or row is rows[-1])
            drawn = number() if number and is_counted else ()
            names += [(*tags, *(label for member in group for label in member.labels), *drawn)] * len(group)
            group = []
    following = next((name for name in reversed(names) if name), ())
    for index in reversed(range(len(names))):
        following = names[index] or following
        names[index] = (*following, *outside)
    return names


def _joined(rows: list[_Row], texts: list[Text], names: list[tuple[str, ...]], place: Place) -> Display:
    """One display of the rows that are not empty, with one label for each run of rows that have the same names."""
    filled = [index for index, text in enumerate(texts) if text.string.strip(" \t\n&")]
    parts: list[Text] = []
    labels: list[Label] = []
    offset = 0
    for index in filled:
        text, separator = texts[index], rows[index].separator
        if index == filled[0]:
            text = text[len(text) - len(text.string.lstrip()) :]
        if index == filled[-1]:
            text = text[: len(text.string.rstrip())]
        elif separator is not None:
            text += as_text([separator])
        start = labels.pop().start if labels and labels[-1].names == names[index] else offset
        offset += len(text)
        parts.append(text)
        if names[index]:
            labels.append(Label(start, offset, names[index]))
    return Display(Text.join(parts), place, tuple(labels))
