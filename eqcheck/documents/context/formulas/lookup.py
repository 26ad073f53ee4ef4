"""Which declarations a formula rests on, directly or through other declarations."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from eqcheck.documents.context.formulas.names import Name, items_of, name_of
from eqcheck.documents.context.formulas.parser import REMEMBERED
from eqcheck.symbolic.latex.names import spelling
from eqcheck.symbolic.latex.surface import descendants

MOST_NAMES = 120
"""A step that rests on more declarations than this is judged with the remaining names left free."""

KIND = re.compile(r":\s*(?=[a-z]{3})")
_RANGES = re.compile(r"\sfor\s+(?=\S+\s+in\s)")
_KEYWORD = re.compile(r"(?<![\\{A-Za-z])(?:[a-z]{3,}|in)\b|\.\.")


def formula_of(line: str) -> str:
    """A declaration without its keywords, whose letters would pass for names: `A: spd(n)` keeps only `A` and `n`."""
    keywords = KIND.search(line) or _RANGES.search(line)
    if keywords is None:
        return line
    return f"{line[: keywords.start()]}, {_KEYWORD.sub(',', line[keywords.start() + 1 :])}"


@lru_cache(maxsize=REMEMBERED)
def mentioned(text: str) -> tuple[Name, ...]:
    """Every name that a formula or a declaration spells, with its scripts and without them, and those in scripts."""
    spelled = filter(None, map(spelling, descendants(items_of(formula_of(text)) or ())))
    return tuple(dict.fromkeys(map(name_of, spelled)))


def may_mean(declared: Name, name: Name) -> bool:
    """Whether `name`, as a formula spells it, may refer to the declared name: as itself, a member or an entry.

    A prime or a sign above a name belongs to it only if a declaration says so. So `x` may mean a declared `x'`.
    """
    if declared.marks.startswith(name.marks):
        name = name._replace(marks=declared.marks)
    return declared.covers(name) or declared.contains(name)


class NameIndex:
    """Declared names by their base."""

    def __init__(self, names: Iterable[Name]) -> None:
        self._by_base: dict[str, list[Name]] = defaultdict(list)
        for name in dict.fromkeys(names):
            self._by_base[name.base].append(name)
        self._words = [Name(base) for base in self._by_base if Name(base).is_word]

    def meant_by(self, name: Name) -> Iterator[Name]:
        return (declared for declared in self._by_base.get(name.base, ()) if may_mean(declared, name))

    def closure(self, texts: Iterable[str], line_of: Callable[[Name], str | None]) -> list[Name]:
        """The declared names that the texts rest on, each after those that its own declaration needs.

        `line_of` gives a name's declaration, or None if it is not in force.
        """
        ordered: list[Name] = []
        entered: set[Name] = set()

        def visit(text: str) -> None:
            spelled = (declared for mention in mentioned(text) for declared in self.meant_by(mention))
            # A name of several letters, such as `df`, may be spelled without its font.
            words = (name for word in self._words if word.glyph in text for name in self._by_base[word.base])
            for name in (*spelled, *words):
                if name not in entered and len(entered) < MOST_NAMES:
                    entered.add(name)
                    if (line := line_of(name)) is not None:
                        visit(line)
                        ordered.append(name)

        for text in texts if self._by_base else ():
            visit(text)
        return ordered
