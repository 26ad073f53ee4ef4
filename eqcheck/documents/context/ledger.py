"""What the text says about each name, and which of its sayings hold at a given place."""

from __future__ import annotations

import enum
from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from eqcheck.documents.context.chains import Chain
from eqcheck.documents.context.cues import Cue, ends_sentence
from eqcheck.documents.context.lookup import Index
from eqcheck.documents.context.mentions import INDEX_LETTERS, Name, mentions, sums_in
from eqcheck.documents.context.prose import Traits
from eqcheck.documents.context.task import Fact, Standing

_NEAREST = 12
"""How many sayings on each side of a place are looked at."""


class Use(enum.Enum):
    DEFINITION = enum.auto()
    LAW = enum.auto()
    SPECIAL = enum.auto()
    """A value for one case, or a model. A step may use it, but is not confined to it."""
    AFRESH = enum.auto()
    r"""`f: \mathbb{R} \to \mathbb{R}` starts the name anew."""


@dataclass(frozen=True)
class Entry:
    name: Name
    chain: Chain
    use: Use
    lines: tuple[str, ...] = ()
    proportional: bool = False
    """It gives the value only up to a constant."""


def _since(chain: Chain) -> tuple[int, int]:
    """A "where" reaches back to the start of the display that it explains."""
    passage = chain.passage
    if not chain.cues & Cue.EXPLAINS:
        return chain.position
    return (passage.last_display if passage.cues & Cue.EXPLAINS else passage.index), -1


def _defines(entry: Entry) -> bool:
    return Cue.DEFINES in entry.chain.cues


def _reaches(source: Chain, chain: Chain) -> bool:
    """A passing remark reaches only a display in its own sentence."""
    if source is chain or source.position == chain.position:
        return False
    if not source.cues & Cue.PASSES or source.cues & Cue.EXPLAINS:
        return True
    return source.passage.last_display == chain.passage.last_display and not ends_sentence(source.passage.after)


class Ledger:
    def __init__(self, declared: Iterable[Name]) -> None:
        self.index = Index(declared)
        self.traits = Traits()
        self.ranges: dict[str, str] = {}
        """The range that each index letter has when it is first given one."""
        self.first_seen: dict[Name, int] = {}
        self.first_in_prose: dict[Name, int] = {}
        """For each name in an inline formula, the display after which it first stands."""
        self._entries: dict[Name, list[tuple[tuple[int, int], Entry]]] = defaultdict(list)
        self._facts: list[tuple[Chain, Fact]] = []

    def add(self, entry: Entry) -> None:
        self.index.add(entry.name)
        insort(self._entries[entry.name], (_since(entry.chain), entry), key=lambda pair: pair[0])

    def add_fact(self, chain: Chain, fact: Fact) -> None:
        self._facts.append((chain, fact))

    def note_ranges(self, chain: Chain) -> None:
        for index, limits in chain.ranges.items():
            self.ranges.setdefault(index, limits)
        for member in chain.members:
            for index, lower, upper in sums_in(member.string):
                if lower in ("0", "1"):
                    self.ranges.setdefault(index, f"{lower}..{upper}")

    def _around(self, name: Name, chain: Chain) -> tuple[list[Entry], list[Entry]]:
        """The entries before the chain and those after it, the nearest first."""
        entries = self._entries.get(name, [])
        place = bisect_right(entries, chain.position, key=lambda pair: pair[0])
        before = (entry for _, entry in reversed(entries[max(0, place - _NEAREST) : place]))
        after = (entry for _, entry in entries[place : place + _NEAREST])
        return [e for e in before if _reaches(e.chain, chain)], [e for e in after if _reaches(e.chain, chain)]

    def in_force(self, name: Name, chain: Chain, proportional: bool = True) -> Entry | None:
        for entry in self._around(name, chain)[0]:
            if entry.use is Use.AFRESH:
                return None
            if entry.use is not Use.SPECIAL and (proportional or not entry.proportional):
                return entry
        return None

    def others(self, name: Name, chain: Chain, proportional: bool, looks_ahead: bool) -> Iterator[Entry]:
        """The nearest special value in the section, a definition that may still hold, or else the next one there."""
        before, after = (
            [entry for entry in entries if entry.chain.passage.speaks_to(chain.passage)]
            for entries in self._around(name, chain)
        )
        yield from [entry for entry in before if entry.use is Use.SPECIAL][:1]
        current = self.in_force(name, chain, proportional)
        if current and current.use is Use.DEFINITION and not (current.chain.passage.is_inline or _defines(current)):
            # A display that does not say "let" may give the name's value in one case, or a result about it.
            older = (entry for entry in self._around(name, chain)[0] if entry.chain.position < current.chain.position)
            yield from [
                entry
                for entry in older
                if entry.use is Use.DEFINITION
                and entry.proportional <= proportional
                and entry.chain.passage.section == chain.passage.section
                and not entry.chain.passage.in_theorem
                and entry.lines[0] not in current.lines
            ][:1]
        if looks_ahead and current is None:
            yield from [entry for entry in after if entry.lines and (proportional or not entry.proportional)][:1]

    def entries(self) -> Iterator[Entry]:
        return (entry for entries in self._entries.values() for _, entry in entries)

    def facts_near(self, chain: Chain) -> Iterator[Fact]:
        """Those of its section that come before it or in the words after it, the nearest first."""
        place = bisect_left(self._facts, chain.position, key=lambda pair: pair[0].position)
        for source, fact in self._facts[place : place + _NEAREST]:
            if _explains(source, chain) and _speaks_of(source, chain):
                # What the words conclude from a display is no ground for it.
                is_ground = source.cues & (Cue.EXPLAINS | Cue.JUSTIFIES | Cue.ASSUMES)
                yield fact if is_ground else fact._replace(standing=Standing.UNSURE)
        before = reversed(self._facts[max(0, place - 3 * _NEAREST) : place])
        yield from (fact for source, fact in before if _speaks_of(source, chain))

    def family(self, name: Name, chain: Chain, value: str) -> tuple[Name, str]:
        """The family that a left side defines, with the `for` that gives its ranges."""
        used = {part for each in mentions(value) for part in ((each.name.base,) if each.is_index else each.name.parts)}
        ranges = self.ranges | chain.ranges
        indices = [
            part
            for part in dict.fromkeys(name.parts)
            if part in chain.ranges or (part in INDEX_LETTERS and part in used and part in ranges)
        ]
        clause = " for " + ", ".join(f"{index} in {ranges[index]}" for index in indices) if indices else ""
        return (name if name.arguments else name.as_family(indices)), clause


def _speaks_of(source: Chain, chain: Chain) -> bool:
    """A remark inside a display is for its own part of the section."""
    there, here = source.passage, chain.passage
    return (there.speaks_to(here) if source.is_aside else there.section == here.section) and _reaches(source, chain)


def _explains(later: Chain, chain: Chain) -> bool:
    return _since(later) <= chain.position or (
        later.passage.is_inline and later.passage.last_display == chain.passage.index
    )
