"""A formula's tokens as a tree of groups and environments, and the signs that stand outside all its brackets."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from eqcheck.documents.formats.tex.tokens import TexToken, environment_name
from eqcheck.symbolic.latex.markup import DEEPEST_NESTING
from eqcheck.symbolic.latex.statements import CLOSING, OPENING, SIGNS
from eqcheck.symbolic.latex.tokens import canonical


def commands(names: str) -> frozenset[str]:
    return frozenset("\\" + name for name in names.split())


ARROWS = commands("implies iff rightarrow leftarrow Leftarrow impliedby")
SIZES = commands("left right middle big Big bigg Bigg bigl Bigl biggl Biggl bigr Bigr biggr Biggr")
INVISIBLE = {"~", "\\ ", "\\\n"} | commands(
    """, ; : ! quad qquad hfill displaystyle textstyle scriptstyle small footnotesize scriptsize normalsize large Large
    nonumber notag hline"""
)
"""Spaces and switches of size."""


class Group(NamedTuple):
    """A pair of braces, or an environment."""

    opening: TexToken
    items: list[Item]
    closing: TexToken

    @property
    def string(self) -> str:
        return self.opening.string

    @property
    def environment(self) -> str:
        return environment_name(self.opening.string, r"\begin")


Item = TexToken | Group


def outline(tokens: Sequence[TexToken]) -> list[Item] | None:
    """The tokens with each group and environment as one item. None if these do not balance, or nest too deeply."""
    items: list[Item] = []
    outer: list[tuple[TexToken, list[Item]]] = []
    for token in tokens:
        if token.string == "{" or token.string.startswith(r"\begin{"):
            outer.append((token, items))
            items = []
            if len(outer) > DEEPEST_NESTING:
                return None
        elif token.string == "}" or token.string.startswith(r"\end{"):
            if not outer or (token.string == "}") != (outer[-1][0].string == "{"):
                return None
            opening, around = outer.pop()
            around.append(Group(opening, items, token))
            items = around
        else:
            items.append(token)
    return None if outer else items


def flattened(items: Sequence[Item]) -> Iterator[TexToken]:
    """The inverse of `outline`."""
    for item in items:
        if isinstance(item, Group):
            yield item.opening
            yield from flattened(item.items)
            yield item.closing
        else:
            yield item


@lru_cache(maxsize=4096)
def sign(string: str) -> str:
    """One spelling for each sign, such as `\\le` for `\\leq` and `≤`."""
    return canonical(string)


def is_relation(item: Item) -> bool:
    return sign(item.string) in SIGNS or sign(item.string) == r"\leftarrow"


def is_visible(item: Item) -> bool:
    return not item.string.isspace() and item.string not in INVISIBLE


def unbracketed(items: Sequence[Item]) -> Iterator[tuple[int, Item]]:
    """The items outside all brackets, with their indices. A group counts as one item."""
    depth, is_sized = 0, False  # The bracket after `\left` or `\right` has been counted with that command.
    for index, item in enumerate(items):
        name = "" if isinstance(item, Group) else sign(item.string)
        if name in (r"\left", r"\right"):
            depth = max(0, depth + (1 if name == r"\left" else -1))
        elif is_sized:
            is_sized = name.isspace()
            continue
        elif name in OPENING or name in CLOSING:
            depth = max(0, depth + (1 if name in OPENING else -1))
        elif depth == 0:
            yield index, item
        is_sized = name in (r"\left", r"\right")


def has_relation(items: Sequence[Item]) -> bool:
    return any(is_relation(item) for _, item in unbracketed(items))
