r"""Commands that a Python string swallowed: without its `r`, "\frac" is a form feed and three letters."""

from __future__ import annotations

import re

from eqcheck.symbolic.errors import Diagnostic, Span

_SWALLOWED = re.compile(
    r"[\a\x08\f\v][a-zA-Z]+"
    r"|\t(?:heta|imes|ilde|frac|binom|riangle|ext[a-z]*(?=\s*\{))|(?<![\n\t])\t(?:op|au|anh?|o)(?![a-zA-Z])"
    r"|\r(?:ho|ight|angle|floor|ceil|[vV]ert|brace|brack|m\b)"
    r"|\n(?:abla|eq\b|otin|onumber)"
)
_NU_OR_NE = re.compile(r"\n(?:u(?![a-zA-Z])|e(?= ))")
_LETTERS = dict(zip("\a\b\f\v\t\r\n", "abfvtrn", strict=True))


def swallowed_command(text: str, has_lines: bool = False) -> Diagnostic | None:
    r"""The diagnostic for a command in the text that has lost its backslash, if there is one.

    A line may well start with a `u`, so `\nu` counts only if it explains every line break. `has_lines` says that line
    breaks are expected wherever a declaration could end.
    """
    match = _SWALLOWED.search(text)
    if match is None and "\n" in text and len(_NU_OR_NE.findall(text)) == text.count("\n"):
        breaks = (each for each in _NU_OR_NE.finditer(text) if r"\\" not in text)
        match = next((each for each in breaks if not has_lines or text[: each.start()][-1:] in " ,({^_=+-/"), None)
    if match is None:
        return None
    message = f"\\{_LETTERS[match[0][0]]}{match[0][1:]} has lost its backslash"
    return Diagnostic(message, Span(*match.span()), help='in Python, write a raw string: r"..."', source=text)
