"""What may stand before a bracket as the name of a function, and the bracket itself. Nothing here reads a tree."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from eqcheck.symbolic.functions import FUNCTIONS, Function
from eqcheck.symbolic.latex.names import Spelling, plain_text, run_together, spelling
from eqcheck.symbolic.latex.surface import Fenced, Item, Items, Scripted, base_of, font_of, text_of
from eqcheck.symbolic.latex.tokens import GREEK, Token
from eqcheck.symbolic.meaning.reader import Cursor

ROWS: dict[str, list[Function]] = {}
"""The rows of the table of functions, by each of their spellings."""
for _row in FUNCTIONS.values():
    for _spelling in _row.spellings:
        ROWS.setdefault(_spelling, []).append(_row)
_MOMENTS = {
    "mean": ("E", r"\mathbb{E}", r"\mathcal{E}"),
    "variance": ("Var", "var", r"\mathbb{V}", r"\mathbb{Var}"),
    "covariance": ("Cov", "cov", r"\mathbb{C}"),
    "correlation": ("Corr", "corr", "Cor", "cor"),
    "deviation": ("SD", "sd", "Std", "std"),
    "divergence": ("KL", r"\mathbb{KL}"),
    "probability": ("P", "Pr", r"\mathbb{P}"),
}
MOMENT_SPELLINGS = {word: name for name, words in _MOMENTS.items() for word in words}
"""The operators of probability, by each of their spellings."""
LONGEST_NAME = 16


def runs(cursor: Cursor) -> Iterator[tuple[int, Item]]:
    """The unspaced letters ahead as one word, longest first, with how many items each takes."""
    ahead = cursor.items[cursor.position : cursor.position + LONGEST_NAME]
    if not isinstance(ahead[0], Token) or len(ahead[0].text) > 1 or ahead[0].kind != "letter":
        return
    words = []
    for count in range(2, len(ahead) + 1):
        if (word := run_together(ahead[: count - 1], ahead[count - 1])) is None:
            break
        words.append((count, word))
    yield from reversed(words)


def heads(cursor: Cursor) -> list[tuple[int, Item, Spelling]]:
    """What could name a function here, longest first, with how many items it takes."""
    item = cursor.items[cursor.position]
    heads = [(count, word, spelled) for count, word in runs(cursor) if (spelled := spelling(word))]
    base = base_of(item)
    if isinstance(base, Token) and base.kind == "sign" and base.text[1:].isalpha():
        word = base._replace(text=base.text[1:], kind="word")
        item = replace(item, base=word) if isinstance(item, Scripted) else word
    return [*heads, *([(1, item, spelled)] if (spelled := spelling(item)) else [])]


def word_of(item: Item) -> str:
    """The spelling by which the tables know the item. A bold letter has none, since it is an array."""
    base = base_of(item)
    if isinstance(base, Token) and base.font in ("cal", "bb"):
        return rf"\math{base.font}{{{base.text}}}"
    return text_of(base) if font_of(base) != "bold" or (len(text_of(base)) > 1 and text_of(base) not in GREEK) else ""


def bracket_of(item: Item | None, openings: Sequence[str] = ("(", "[", r"\{")) -> Fenced | None:
    """The item without its scripts, if it is a bracket with one of these openings. Braces may wrap it."""
    base = None if item is None else base_of(item)
    if isinstance(base, Fenced) and base.opening == "{" and len(base.items) == 1 and isinstance(base.items[0], Fenced):
        base = base.items[0]
    return base if isinstance(base, Fenced) and base.opening in openings else None


def primes(superscripts: Sequence[Items]) -> tuple[int, list[Items]]:
    """How many of the superscripts are primes, and the others."""
    others = [script for script in superscripts if plain_text(script) != "'"]
    return len(superscripts) - len(others), others


def is_tabled(spelled: Spelling) -> bool:
    """Whether it is a word, and no single letter, that names a function of the table."""
    word = spelled.base.removeprefix(r"\mathrm{").removesuffix("}")
    return len(word) > 1 and word not in GREEK and word in ROWS


def is_moment(name: str) -> bool:
    """Whether it names an operator such as E or Var, so that a value given to `E[X]` defines no function."""
    return name != "P" and (
        name in MOMENT_SPELLINGS or name.removeprefix(r"\mathrm{").removesuffix("}") in MOMENT_SPELLINGS
    )
