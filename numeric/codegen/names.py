r"""Python names for LaTeX names: `\mu` is `mu`, `\lambda` `lambda_`, `\sigma^2` `sigma2` and `\bar{x}` `x_bar`."""

from __future__ import annotations

import keyword
import re
from collections.abc import Collection, Iterable, Iterator

_TOKEN = re.compile(r"\\[A-Za-z]+|.", re.DOTALL)
_FONT = re.compile(r"\\(math[a-z]+|text[a-z]*|boldsymbol|bm|operatorname)")
_ACCENTS = {
    **{rf"\{accent}": accent for accent in ("bar", "hat", "tilde", "dot", "ddot", "check", "breve", "vec")},
    r"\overline": "bar",
    r"\widehat": "hat",
    r"\widetilde": "tilde",
    r"\underline": "under",
}
_MARKS = {"*": "star", r"\ast": "star", "'": "prime", "+": "plus", "-": "minus"}


def python_names(names: Iterable[str], reserved: Collection[str] = ()) -> dict[str, str]:
    """A different ASCII identifier for each name. None is a keyword or reserved, or starts with an underscore."""
    chosen: dict[str, str] = {}
    taken = set(reserved)
    for name in dict.fromkeys(names):
        chosen[name] = unused_name(_identifier(name), taken)
        taken.add(chosen[name])
    return chosen


def unused_name(name: str, taken: Collection[str]) -> str:
    while name in taken or keyword.iskeyword(name):
        name += "_"
    return name


def _identifier(name: str) -> str:
    words = "_".join(word for word in _words(iter(_TOKEN.findall(name))).split("_") if word)
    return words if words[:1].isalpha() else f"x{words}"


def _words(tokens: Iterator[str]) -> str:
    """The words of one group, which ends at its closing brace."""
    base = suffix = ""
    for token in tokens:
        if token == "}":
            break
        if token in ("_", "^"):
            script = _argument(next(tokens, ""), tokens)
            if token == "^" and script.isdigit():
                base += script
            else:
                suffix += f"_{script}"
        elif token in _MARKS:
            suffix += _argument(token, tokens)
        else:
            base += _argument(token, tokens)
    return base + suffix


def _argument(token: str, tokens: Iterator[str]) -> str:
    """The words for one token, or for the group or the accent that it opens."""
    if token == "{":
        return _words(tokens)
    if token in _ACCENTS:
        return f"{_argument(next(tokens, ''), tokens)}_{_ACCENTS[token]}"
    if token in _MARKS:
        return f"_{_MARKS[token]}"
    if _FONT.fullmatch(token):
        return ""
    return "_" if token == "," else re.sub("[^A-Za-z0-9]", "", token)
