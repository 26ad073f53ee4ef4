"""Which declared names a formula uses, directly or through their declarations."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache

from eqcheck.documents.context.mentions import REMEMBERED, Mention, Name, mentions

MOST_NAMES = 120
"""A step that rests on more declarations than this is judged with the remaining names left free."""

KIND = re.compile(r":\s*(?=[a-z]{3})")
RANGES = re.compile(r"\sfor\s+(?=\S+\s+in\s)")
_KEYWORD = re.compile(r"(?<![\\{A-Za-z])(?:[a-z]{3,}|in)\b|\.\.")


@lru_cache(maxsize=REMEMBERED)
def formula_of(line: str) -> str:
    """A declaration without its keywords, whose letters would pass for names."""
    keywords = KIND.search(line) or RANGES.search(line)
    return (
        line if keywords is None else f"{line[: keywords.start()]}, {_KEYWORD.sub(',', line[keywords.start() + 1 :])}"
    )


class Index:
    """Names by their base. A subscript can mean only one of those that it starts with: the others are labels there."""

    def __init__(self, names: Iterable[Name] = ()) -> None:
        self._by_base: dict[str, dict[Name, None]] = defaultdict(dict)
        self._families: dict[str, dict[Name, None]] = defaultdict(dict)
        self._words: dict[str, str] = {}
        self._indices = dict.fromkeys(names)
        for name in self._indices:
            self.add(name)

    def add(self, name: Name) -> None:
        self._by_base[name.base][name] = None
        if name.is_family:
            self._families[name.base][name] = None
        if word := re.fullmatch(r"\\mathrm\{(\w+)\}", name.base):
            self._words[name.base] = word[1]

    def meant_by(self, mention: Mention) -> Iterator[Name]:
        """The likeliest first: the name itself, its family, the vector that it is an entry of, or its members."""
        known, families = self._by_base.get(mention.name.base, {}), self._families.get(mention.name.base, {})
        for name in mention.spellings if known else ():
            if name in known:
                yield name
            yield from (family for family in families if family.covers(name))
        name = mention.name
        wholes = (name._replace(parts=name.parts[:count]) for count in reversed(range(len(name.parts))))
        yield from (whole for whole in wholes if whole in known)
        if not name.parts:
            yield from (family for family in families if family.marks == name.marks)

    def bare_words(self, text: str) -> Iterator[Name]:
        """Names of several letters that the text may spell without a font, such as `df`."""
        return (name for base, word in self._words.items() if word in text for name in self._by_base[base])

    def closure(self, texts: Iterable[str], lines_of: Callable[[Name], Sequence[str] | None]) -> list[Name]:
        """The names that the texts rest on, each after those that it needs. `lines_of` is None for one not in force."""
        found: list[Name] = []
        entered: dict[Name, bool] = {}

        def enter(name: Name) -> bool:
            if name not in entered and len(entered) < MOST_NAMES:
                lines = lines_of(name)
                entered[name] = lines is not None
                if lines is not None:
                    for line in lines:
                        visit(formula_of(line))
                    found.append(name)
            return entered.get(name, False)

        def visit(text: str) -> None:
            for mention in mentions(text):
                if mention.name in self._indices if mention.is_index else mention.name.base in self._by_base:
                    any(map(enter, self.meant_by(mention)))
            for name in self.bare_words(text):
                enter(name)

        for text in texts:
            visit(text)
        return found
