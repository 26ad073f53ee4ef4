"""How two formulas differ in their spelling."""

from __future__ import annotations

import re
from itertools import takewhile
from operator import eq

TOKEN = re.compile(r"\\mathfrak\{\w\}|\\[A-Za-z]+|\s+|.", re.S)
_LAYOUT = re.compile(r"\s+|[{}&]|\\(?:left|right|cdot|quad|[Bb]igg?[lr]?|math[a-z]+|boldsymbol|bm|[,;!\\ ])(?![a-z])")
_MOST_CHANGED = 3


def printed_tokens(text: str) -> list[str]:
    """The tokens of a formula, without its braces, fonts and spacing."""
    return [token for token in TOKEN.findall(_LAYOUT.sub(" ", text)) if not token.isspace()]


def only_change(old: str, new: str) -> list[str] | None:
    """The tokens, of both formulas, that are left when their common start and end are cut off; None if too many are.

    `a + b x` and `a - b x` give `+` and `-`.
    """
    first, second = printed_tokens(old), printed_tokens(new)
    for _ in ("from the start", "from the end"):
        common = sum(1 for _ in takewhile(bool, map(eq, first, second)))
        first, second = first[common:][::-1], second[common:][::-1]
    return first + second if max(len(first), len(second)) <= _MOST_CHANGED else None
