r"""Names, and their canonical spelling: `\bm\mu_{0}` and `\boldsymbol{\mu}_0` are one name."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import cast

from eqcheck.symbolic.errors import Diagnostic, Unreadable
from eqcheck.symbolic.latex.markup import tokenize
from eqcheck.symbolic.latex.surface import (
    ACCENTS,
    Command,
    Fenced,
    Item,
    Items,
    Scripted,
    Table,
    font_of,
    parse,
    split_at,
    superscripts_of,
    text_of,
)
from eqcheck.symbolic.latex.tokens import Token

_FONT_COMMANDS = {"cal": r"\mathcal", "bb": r"\mathbb", "frak": r"\mathfrak", "sans": r"\mathsf", "bold": r"\mathbf"}
_MARKS = frozenset({"*", r"\star", r"\circ", r"\bullet"})
_OVER_WORDS = (r"\hat", r"\tilde", r"\bar")
_LOWER_CASE = re.compile(r"\b(?:[a-z]|(?:var)?(?:gamma|theta|lambda|xi|pi|sigma|phi|psi|omega))\b")
SLOT = "#"
BOLD = (r"\mathbf", r"\boldsymbol")
"""How a bold name starts."""


@dataclass(frozen=True)
class Spelling:
    """A name as written, before the declarations say which of its scripts are indices, powers or parts of it."""

    base: str
    subscript: Items = ()
    label: Fenced | None = None
    """A bracketed superscript, as in `x^{(i)}`."""
    marks: str = ""
    superscripts: tuple[Items, ...] = ()
    """What is left, to be read as powers and transposes."""

    @cached_property
    def parts(self) -> list[Items]:
        """The subscript's possible indices: `i` and `j` in both `y_{ij}` and `y_{i,j}`."""
        if not self.subscript:
            return []
        if any(text_of(item) in (",", "+", "-", "/") for item in self.subscript):
            return split_at(self.subscript, ",")
        return [(item,) for item in self.subscript]

    @cached_property
    def name(self) -> str:
        parts = [plain_text(part) for part in self.parts]
        subscript = ",".join(parts) if any(len(part) > 1 for part in self.parts) else join(parts)
        return self.named(subscript, plain_text(self.label.items) if self.label else "")

    def named(self, subscript: str, label: str) -> str:
        """The name with these texts for its subscript and its label."""
        above = (f"{self.label.opening}{label}{self.label.closing}" if self.label else "") + self.marks
        return self.base + _script("_", subscript) + _script("^", above)

    def with_first_superscript(self) -> Spelling:
        r"""The reading in which it is part of the name, as a declaration of `\sigma^2` or `x'` asks."""
        first, *rest = self.superscripts
        return replace(self, marks=join([self.marks, plain_text(first)]), superscripts=tuple(rest))

    def without_label(self) -> Spelling:
        """The reading in which a bracketed superscript is a power."""
        if self.label is None:
            return self
        return replace(self, label=None, superscripts=((self.label,), *self.superscripts))


def _script(sign: str, text: str) -> str:
    if not text or (sign == "^" and set(text) == {"'"}):
        return text
    return sign + (text if len(text) == 1 and text != SLOT else f"{{{text}}}")


def join(pieces: Sequence[str]) -> str:
    """Concatenate, with a space only where a command would run into a letter."""
    text = ""
    for piece in pieces:
        ends_in_command = text.rstrip("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ").endswith("\\")
        needs_space = ends_in_command and text[-1:].isalpha() and piece[:1].isalpha()
        text += f" {piece}" if needs_space else piece
    return text


def plain_text(items: Sequence[Item], fonts: bool = False) -> str:
    """One spelling for items that look alike. Without `fonts`, bold and upright letters count as plain."""
    return _item_text(items[0], fonts) if len(items) == 1 else join([_item_text(item, fonts) for item in items])


def _item_text(item: Item, fonts: bool) -> str:
    """The item as LaTeX, without the braces that only group."""
    match item:
        case Token():
            return _letter(item) if fonts or item.font in ("cal", "bb") else item.text
        case Fenced("{", _, inside):
            return plain_text(inside, fonts)
        case Fenced(opening, closing, inside):
            return join([opening, plain_text(inside, fonts), closing])
        case Command(name, args):
            return name + "".join(f"{{{plain_text(arg, fonts)}}}" for arg in args)
        case Table(_, rows):
            return r"\\".join("&".join(plain_text(cell, fonts) for cell in row) for row in rows)
        case Scripted(base, subscript, superscripts):
            above = "".join(_script("^", plain_text(script)) for script in superscripts)
            return _item_text(base, fonts) + _script("_", plain_text(subscript or ())) + above


def _letter(token: Token) -> str:
    if token.kind == "word":
        return rf"\text{{{token.text}}}" if set(token.text) & set(" -") else rf"\mathrm{{{token.text}}}"
    if token.kind != "letter" or token.font not in _FONT_COMMANDS:
        return token.text
    return in_bold(token.text) if token.font == "bold" else f"{_FONT_COMMANDS[token.font]}{{{token.text}}}"


def in_bold(letter: str) -> str:
    return (r"\mathbf" if len(letter) == 1 else r"\boldsymbol") + f"{{{letter}}}"


def capitalised(base: str) -> str:
    r"""`\mathbf{X}` for `\mathbf{x}`, and `\Phi` for `\phi`."""
    return _LOWER_CASE.sub(lambda letter: letter[0].removeprefix("var").capitalize(), base)


def spelling(item: Item) -> Spelling | None:
    """The item as a name with its scripts, or None. Every pass asks several times, so the item keeps the answer."""
    if isinstance(item, Token):
        return _unscripted(_letter(item)) if item.kind in ("letter", "word") else None
    if "_spelling" not in item.__dict__:
        item.__dict__["_spelling"] = _spelling(item)
    return cast("Spelling | None", item.__dict__["_spelling"])


_unscripted = lru_cache(maxsize=1024)(Spelling)


def _spelling(item: Item) -> Spelling | None:
    """The spelling of a name in braces, under an accent or with scripts."""
    match item:
        case Fenced("{", _, (only,)):
            return spelling(only)
        case Command(accent, ((only,),)) if (
            accent in ACCENTS
            and (inner := spelling(only))
            and (not inner.superscripts or _is_hatted_square(accent, inner))
        ):
            return replace(inner, base=f"{accent}{{{inner.base}}}")
        case Command(accent, (inside,)) if accent in _OVER_WORDS and _is_word(inside):
            return Spelling(f"{accent}{{{plain_text(inside, fonts=True)}}}")
        case Scripted(base, subscript, superscripts):
            inner = spelling(base)
            if inner is None or (subscript is not None and (inner.subscript or inner.superscripts)):
                return None
            spelled = replace(inner, subscript=subscript or inner.subscript)
            for script in superscripts:
                spelled = _with_superscript(spelled, script)
            return spelled
        case _:
            return None


def _is_word(items: Items) -> bool:
    r"""Whether it is only letters with their scripts, as under the accents of `\widehat{KL}` and `\overline{x^2}`."""
    if len(items) == 1 and isinstance(items[0], Fenced) and items[0].opening == "{":
        return _is_word(items[0].items)
    return bool(items) and all(map(spelling, items))


def _is_hatted_square(accent: str, inner: Spelling) -> bool:
    r"""`\hat{\sigma^2}` is `\hat{\sigma}^2`. Under a bar, the square is averaged."""
    return accent in (r"\hat", r"\tilde") and [plain_text(script) for script in inner.superscripts] == ["2"]


def _with_superscript(spelled: Spelling, script: Items) -> Spelling:
    """The spelling with one more superscript.

    Leading stars, words and a bracketed index belong to the name: `a^{*'}` is `a^*`, transposed.
    """
    # After a power, nothing more can belong to the name.
    while script and not spelled.superscripts:
        first = script[0]
        # In `a^{*'}` the prime hangs on the star. It is carried over to the name below.
        mark = first.base if isinstance(first, Scripted) and first.subscript is None else first
        is_mark = text_of(mark) in _MARKS and (text_of(mark) != r"\circ" or len(script) == 1)
        if is_mark or (isinstance(mark, Token) and mark.kind == "word" and len(script) == 1):
            spelled = replace(spelled, marks=join([spelled.marks, _letter(mark) if isinstance(mark, Token) else ""]))
        elif (
            _is_label(mark, (*(item for part in superscripts_of(first) for item in part), *script[1:]))
            and isinstance(mark, Fenced)
            and not spelled.label
            and not spelled.marks
        ):
            spelled = replace(spelled, label=mark)
        else:
            break
        carried = first.superscripts if isinstance(first, Scripted) and mark is not first else ()
        spelled, script = replace(spelled, superscripts=carried), script[1:]
    # Each prime of `f^{''}` is a superscript of its own, as in `f''`.
    if script and all(text_of(item) == "'" for item in script):
        return replace(spelled, superscripts=(*spelled.superscripts, *((item,) for item in script)))
    return replace(spelled, superscripts=(*spelled.superscripts, script)) if script else spelled


def _is_label(item: Item, rest: Items) -> bool:
    """Whether it is a bracket with at most a transpose or a star after it, as in `x^{(i)T}`."""
    is_bracket = isinstance(item, Fenced) and item.opening in "(["
    return is_bracket and plain_text(rest) in ("", "T", r"\top", "'", "*")


def whole_name(items: Items) -> Spelling | None:
    """The items as one name with all its scripts, as a declaration spells it. Several letters make a word."""
    whole = items[0] if len(items) == 1 else run_together(items[:-1], items[-1]) if items else None
    spelled = increment(items) if whole is None else spelling(whole)
    while spelled is not None and spelled.superscripts:
        spelled = spelled.with_first_superscript()
    return spelled


def increment(items: Sequence[Item]) -> Spelling | None:
    r"""`\Delta t` as one name."""
    if len(items) != 2 or text_of(items[0]) != r"\Delta" or font_of(items[0]) == "bold":
        return None
    spelled = spelling(items[1])
    return None if spelled is None or spelled.base == r"\Delta" else replace(spelled, base=rf"\Delta {spelled.base}")


def run_together(letters: Sequence[Item], last: Item) -> Item | None:
    """Unspaced Latin letters as one word, which keeps the scripts of the last."""
    end = last.base if isinstance(last, Scripted) else last
    tokens = [token for token in (*letters, end) if isinstance(token, Token) and len(token.text) == 1]
    if not letters or len(tokens) <= len(letters) or any(token.kind != "letter" for token in tokens):
        return None
    if any(token.spaced or token.font != tokens[0].font for token in tokens[1:]):
        return None
    span = tokens[0].span._replace(end=end.span.end)
    word = Token("".join(token.text for token in tokens), "word", span, tokens[0].font, tokens[0].spaced)
    return replace(last, base=word, span=span._replace(end=last.span.end)) if isinstance(last, Scripted) else word


def canonical_name(text: str) -> str:
    """The name as trees spell it. Raises `Unreadable` if the text is not one name."""
    spelled = whole_name(parse(tokenize(text), text))
    if spelled is None:
        raise Unreadable(Diagnostic(f"`{text}` is not a name"))
    return spelled.name


def bold_namesakes(spelled: Spelling, count: int) -> list[Spelling]:
    """The bold names that a plain letter with this many indices may be an entry of."""
    base = spelled.base
    if "{" in base or spelled.subscript:
        return []
    letters = dict.fromkeys([base, base.upper()] if count == 2 and len(base) == 1 else [base])
    return [replace(spelled, base=in_bold(each)) for each in letters]
