"""Plain text as LaTeX to typeset: a witness's matrices and families, and the formulas in a message."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from eqcheck.numeric.witness import Witness

Nested: TypeAlias = "str | list[Nested]"

_FORMULA = re.compile(r"`([^`]+)`|\$([^$]+)\$|(?<!\S)[^\s\\_^`$]*[\\_^](?:\{[^{}]*\}|[^\s`])*")
_COMMAND_ALONE = re.compile(r"\\[A-Za-z]+|.*\.\.\.")
"""A quoted command is spoken of, not used, and a formula that was cut short cannot be typeset."""
_FRACTION = re.compile(r"(\d+)/(\d+)")
_EXPONENT = re.compile(r"(?<=\d)e\+?(-?\d+)")
_WORDS = re.compile(r"(?<![\\A-Za-z{])[A-Za-z]{2,}(?: [a-z]+)* ?|(?<=\()a difference of ")


def words_and_formulas(message: str) -> Iterator[tuple[str, bool]]:
    """The message in pieces, each with whether it is LaTeX. A formula is quoted, or is a word with a sign of LaTeX."""
    done = 0
    for match in _FORMULA.finditer(message):
        formula = match[1] or match[2] or match[0].rstrip(",.;:")
        if formula.count("{") == formula.count("}") and not _COMMAND_ALONE.fullmatch(match[1] or ""):
            yield message[done : match.start()], False
            yield formula, True
            done = match.end() if match[1] or match[2] else match.start() + len(formula)
    yield message[done:], False


def declaration_pieces(line: str) -> Iterator[tuple[str, bool]]:
    """As `words_and_formulas`, for a declaration such as `x_i: real for i in 1..n`."""
    statement, is_family, indices = line.partition(" for ")
    names, has_kind, kind = statement.partition(": ")
    yield names, True
    if has_kind:
        yield from words_and_formulas(f": {kind}")
    if is_family:
        yield from words_and_formulas(f" for {indices}")


def named_values(witness: Witness) -> Iterator[tuple[str, str]]:
    """Each name and its value. A family over whole numbers gives a pair for each member."""
    from eqcheck.numeric.point import Family, base_name

    keys = {
        base_name(name): list(datum.members)
        for name, datum in witness.point.values.items()
        if isinstance(datum, Family) and datum.members
    }
    for name, text in witness.values.items():
        members = _members(_parsed(text), len(keys[name][0])) if name in keys else []
        if members and len(members) == len(keys[name]):
            for key, member in zip(keys[name], members, strict=True):
                yield f"{{{name}}}_{{{','.join(map(str, key))}}}", _latex(member)
        else:
            yield name, value_latex(text)


def value_latex(text: str) -> str:
    """`text` is a witness's value or side: a number, a list for a column, or a list of rows."""
    return _latex(_parsed(text))


def _parsed(text: str) -> Nested:
    """The nested lists that the text spells. What is not one list from end to end stays a string."""
    if not (text.startswith("[") and text.endswith("]")):
        return text
    members, depth, start = [], 0, 1
    for place, character in enumerate(text):
        if character in "[({":
            depth += 1
        elif character in "])}":
            depth -= 1
        if depth == 0 and place < len(text) - 1:
            return text
        if depth == 0 or (depth == 1 and character == ","):
            members.append(_parsed(text[start:place].strip()))
            start = place + 1
    return members


def _members(nested: Nested, depth: int) -> list[Nested]:
    """The members of a family with `depth` indices, in order. Empty if the lists are not nested so deeply."""
    if depth == 0:
        return [nested]
    return [member for part in nested for member in _members(part, depth - 1)] if isinstance(nested, list) else []


def _latex(nested: Nested) -> str:
    if isinstance(nested, str):
        text = _WORDS.sub(lambda words: rf"\text{{{words[0]}}}", nested)
        return _EXPONENT.sub(r" \\times 10^{\1}", _FRACTION.sub(r"\\frac{\1}{\2}", text))
    rows = (" & ".join(map(_latex, row)) if isinstance(row, list) else _latex(row) for row in nested)
    return r"\begin{bmatrix}" + r" \\ ".join(rows) + r"\end{bmatrix}"
