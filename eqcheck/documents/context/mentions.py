"""The names that a formula mentions, from its spelling alone: planning never waits for the reader."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from eqcheck.symbolic.errors import Span, Unreadable
from eqcheck.symbolic.latex.markup import tokenize
from eqcheck.symbolic.latex.names import Spelling, join, plain_text, spelling
from eqcheck.symbolic.latex.statements import TRANSPOSES
from eqcheck.symbolic.latex.surface import Fenced, Item, Items, Scripted, contents_of, parse, text_of
from eqcheck.symbolic.latex.tokens import Token

DENSITY_LETTERS = frozenset({"p", "q", "P", r"\pi", r"\mathrm{Pr}", r"\mathbb{P}"})
EXPECTATIONS = frozenset({"E", r"\mathbb{E}", r"\mathbb{V}", r"\mathrm{Var}", r"\mathrm{var}", r"\mathrm{Cov}"})
INDEX_LETTERS = ("i", "j", "k", "l")
_WILDCARD = "#"
_SUM = re.compile(
    r"\\(?:sum|prod)(?:\\limits)?\s*_\s*\{\s*([a-z])\s*=([^{}]+)\}\s*\^\s*(?:\{((?:[^{}]|\{[^{}]*\})+)\}|(\w))"
)
REMEMBERED = 2**17
"""How many formulas' names are kept: all of a long book's, since planning goes through it twice."""


class Name(NamedTuple):
    """`\\hat{\\beta}_{0j}` has the base `\\hat{\\beta}` and the parts `0` and `j`."""

    base: str
    parts: tuple[str, ...] = ()
    marks: str = ""
    """What stands above it and is no power: a star, a bracketed label, or a declared prime."""
    arguments: str = ""
    """For a density such as `p(y|x)`, whose arguments are part of its name."""

    def __str__(self) -> str:
        letters = (letter for letter in INDEX_LETTERS if letter not in self.parts)
        parts = [next(letters, "m") if part == _WILDCARD else part for part in self.parts]
        below = ",".join(parts) if any(len(part) > 1 and not part.startswith("\\") for part in parts) else join(parts)
        above = self.marks if set(self.marks) <= {"'"} else f"^{{{self.marks}}}"
        return self.base + (f"_{below}" if len(below) == 1 else f"_{{{below}}}" * bool(below)) + above + self.arguments

    @property
    def bare(self) -> Name:
        return Name(self.base, (), self.marks)

    @property
    def letter(self) -> str:
        """The letter without its font, accents and case, which `X`, `x` and `\\bar{\\mathbf{x}}` share."""
        return self.base.rstrip("}").rpartition("{")[2].lstrip("\\").lower()

    @property
    def is_accented(self) -> bool:
        return self.base.startswith((r"\bar", r"\hat", r"\tilde"))

    @property
    def unindexed(self) -> Name:
        """`x_i` and `x_j` are both `x`, but `x_0` is not."""
        return self._replace(parts=tuple(part for part in self.parts if part not in (*INDEX_LETTERS, _WILDCARD)))

    def as_family(self, indices: Sequence[str]) -> Name:
        return self._replace(parts=tuple(_WILDCARD if part in indices else part for part in self.parts))

    @property
    def is_family(self) -> bool:
        return _WILDCARD in self.parts

    def covers(self, other: Name) -> bool:
        """Whether `other` is this name, or a member of this family."""
        same = (self.base, self.marks, len(self.parts)) == (other.base, other.marks, len(other.parts))
        pairs = zip(self.parts, other.parts, strict=False)
        return same and self.arguments == other.arguments and all(mine in (_WILDCARD, theirs) for mine, theirs in pairs)


class Mention(NamedTuple):
    name: Name
    span: Span
    power: str = ""
    """The first superscript, which a declaration may have made part of the name."""
    call: str = ""
    """The brackets that follow it, with what they hold."""
    is_index: bool = False
    """It stands in the subscript of another name."""

    @property
    def spellings(self) -> tuple[Name, ...]:
        """The names that it may stand for, the most specific first."""
        name = self.name
        powered = (name._replace(marks=name.marks + self.power),) if self.power else ()
        return (*((name._replace(arguments=self.call),) if self.call else ()), *powered, name)

    @property
    def is_density(self) -> bool:
        return bool(self.call) and (self.name.base in DENSITY_LETTERS or r"\mid" in self.call)


def name_of(spelled: Spelling) -> Name:
    label = plain_text((spelled.label,)) if spelled.label else ""
    parts = [plain_text(part) for part in spelled.parts]
    # The reader takes `x_\mathrm{max}` and `x_{max}` for one name.
    letters = (each for part in parts for each in (part if part.isalnum() and len(parts) == 1 else (part,)))
    return Name(spelled.base, tuple(letters), label + spelled.marks)


def call_text(item: Item | None) -> str:
    if not isinstance(item, Fenced) or item.opening not in ("(", "["):
        return ""
    return "(" + plain_text(item.items, fonts=True).replace(r"\|", r"\mid ").replace(r"\mid ", r"\mid{}") + ")"


@lru_cache(maxsize=512)
def items_of(text: str) -> Items | None:
    """None where brackets do not match."""
    try:
        return parse(tokenize(text), text)
    except Unreadable:
        return None


@lru_cache(maxsize=REMEMBERED)
def mentions(text: str) -> tuple[Mention, ...]:
    """In order of appearance, with indices and the names of functions among them."""
    left, sign, right = text.partition(" = ")
    is_closed = all(left.count(pair[0]) == left.count(pair[1]) for pair in ("{}", "()", "[]")) and "begin" not in left
    if sign and is_closed and sign not in right:
        # The sides of a definition or a fact have been taken apart before.
        shift = len(left) + len(sign)
        moved = (each._replace(span=Span(each.span.start + shift, each.span.end + shift)) for each in mentions(right))
        return (*mentions(left), *moved)
    items = items_of(text)
    if items is None:
        try:
            items = tokenize(text)
        except Unreadable:
            return ()
    return tuple(_mentions_in(items))


@lru_cache(maxsize=REMEMBERED)
def names_in(text: str) -> frozenset[Name]:
    """Without the subscripts of names."""
    return frozenset(mention.name for mention in mentions(text) if not mention.is_index)


def names_outside_densities(text: str) -> frozenset[Name]:
    """Without the arguments of `p(y|x)`, which are part of its name."""
    return names_in(text).difference(*(names_in(mention.call) for mention in mentions(text) if mention.is_density))


def sums_in(text: str) -> list[tuple[str, str, str]]:
    """The index, lower limit and upper limit of each sum and product."""
    return [(found[1], found[2].strip(), found[3] or found[4]) for found in _SUM.finditer(text)]


def _mentions_in(items: Sequence[Item]) -> Iterator[Mention]:
    for position, item in enumerate(items):
        if isinstance(item, Token) and item.kind not in ("letter", "word"):
            continue
        spelled = spelling(item)
        if spelled is None:
            for part in _parts(item):
                yield from _mentions_in(part)
            continue
        following = items[position + 1] if position + 1 < len(items) else None
        power = plain_text(spelled.superscripts[0]) if spelled.superscripts else ""
        yield Mention(name_of(spelled), item.span, power, call_text(following))
        for index in _mentions_in((*spelled.subscript, *(spelled.label.items if spelled.label else ()))):
            yield index._replace(is_index=True)
        for script in spelled.superscripts:
            yield from _mentions_in(_without_transpose(script))


def _parts(item: Item) -> Sequence[Items]:
    if isinstance(item, Scripted):
        return ((item.base,), item.subscript or (), *map(_without_transpose, item.superscripts))
    return contents_of(item)


def _without_transpose(script: Items) -> Items:
    return () if 0 < len(script) <= 2 and text_of(script[-1]) in TRANSPOSES else script


def is_transpose(power: str) -> bool:
    return power in (*TRANSPOSES, "t")


@lru_cache(maxsize=REMEMBERED)
def plain(text: str) -> str:
    """One spelling for formulas that look alike."""
    items = items_of(text)
    return (
        " ".join(text.split()) if items is None else plain_text(items, fonts=True).replace("[", "(").replace("]", ")")
    )


def takes_expectation(text: str) -> bool:
    return r"\langle" in text or any(mention.name.base in EXPECTATIONS for mention in mentions(text))
