r"""A formula respelled so that each of its parts can be cut out: `\mathbf{Ax}` becomes `\mathbf{A}\mathbf{x}`."""

from __future__ import annotations

import re
from itertools import pairwise

from eqcheck.documents.text import Text
from eqcheck.symbolic.errors import Unreadable
from eqcheck.symbolic.latex.markup import tokenize
from eqcheck.symbolic.latex.names import in_bold
from eqcheck.symbolic.latex.tokens import Token

_SWITCH = re.compile(r"\\(?:bf|rm|cal|sf|tt)(?![a-zA-Z])")
_COMMANDS = {
    "cal": r"\mathcal",
    "bb": r"\mathbb",
    "frak": r"\mathfrak",
    "sans": r"\mathsf",
    "upright": r"\mathrm",
    "name": r"\operatorname",
    "text": r"\text",
}
_TAKES_ARGUMENTS = re.compile(r"[_^}]|\\(?:frac|binom|sqrt|hat|bar|tilde|vec|dot|ddot|check|underline)")


def with_separable_parts(text: Text) -> Text:
    """The text respelled token by token, if a font, colour or box spans several tokens. Each token keeps its place."""
    try:
        tokens = tokenize(text.string)
    except Unreadable:
        return text
    # Soft braces, such as those of `\mathbf{ab}`, group only where an argument is expected.
    overlaps = any(first.span.end > second.span.start for first, second in pairwise(tokens))
    if not (overlaps or any(token.kind == "soft" for token in tokens) or _SWITCH.search(text.string)):
        return text
    pieces: list[Text | str] = []
    kept_braces: list[bool] = []
    for before, token in zip((None, *tokens), tokens, strict=False):
        if token.kind == "soft":
            # The braces of a font go with it, unless they also hold an argument together, as in `x_\mathbf{ab}`.
            if token.text == "{":
                is_kept = _takes_an_argument(before)
                kept_braces.append(is_kept)
            else:
                is_kept = kept_braces.pop()
            if is_kept:
                pieces.append(token.text)
            continue
        follows_command = before is not None and before.text[0] == "\\" and token.text[0].isalpha()
        if token.spaced or follows_command or (before is not None and before.kind == "soft"):
            pieces.append(" ")
        written, spelled = text[token.span.start : token.span.end], _spelled(token)
        pieces.append(written if written.string == spelled else Text.standing_for(spelled, written.place()))
    return Text.join(pieces)


def _takes_an_argument(token: Token | None) -> bool:
    return token is not None and token.kind == "sign" and bool(_TAKES_ARGUMENTS.fullmatch(token.text))


def _spelled(token: Token) -> str:
    """LaTeX for one token alone, with its own font command. An array gets back a column argument."""
    if token.text in (r"\begin{array}", r"\begin{subarray}", r"\begin{alignedat}"):
        return token.text + "{c}"
    if token.font == "bold" and token.kind != "sign":
        return in_bold(token.text)
    if token.font in _COMMANDS and (token.kind != "sign" or token.font == "text"):
        return f"{_COMMANDS[token.font]}{{{token.text}}}"
    return token.text
