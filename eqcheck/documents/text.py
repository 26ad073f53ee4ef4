"""Text that remembers where each of its characters was written, through slicing, joining and macro expansion."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from eqcheck.symbolic.errors import Span

BYTE_ORDER_MARK = "\ufeff"
_OFFSET = attrgetter("at")


@dataclass(frozen=True, eq=False)
class Source:
    """One file, exactly as it was decoded."""

    name: str
    """The path, as reports show it."""
    content: str = field(repr=False)
    project: str = ""
    """The real path of the project's folder, for a file of a manuscript."""
    encoding: str = "utf-8"

    @cached_property
    def line_starts(self) -> list[int]:
        first = 1 if self.content.startswith(BYTE_ORDER_MARK) else 0
        return [first, *(line_end.end() for line_end in re.finditer(r"\r\n?|\n", self.content))]

    def line_of(self, offset: int) -> int:
        return max(1, bisect_right(self.line_starts, offset))

    def line_text(self, line: int) -> str:
        end = self.line_starts[line] if line < len(self.line_starts) else len(self.content)
        return self.content[self.line_starts[line - 1] : end].rstrip("\r\n")


class Place(NamedTuple):
    """A stretch of a file. Lines and columns count from 1."""

    source: Source
    start: int
    end: int

    @property
    def file(self) -> str:
        return self.source.name

    @property
    def line(self) -> int:
        return self.source.line_of(self.start)

    @property
    def last_line(self) -> int:
        return self.source.line_of(max(self.start, self.end - 1))

    @property
    def column(self) -> int:
        return max(1, self.start - self.source.line_starts[self.line - 1] + 1)

    @property
    def written(self) -> str:
        return self.source.content[self.start : self.end]

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


class Piece(NamedTuple):
    """`length` characters from offset `at` of a text. Literal ones match their place one for one.

    The others (a macro's body, an escape in a notebook) each stand for the whole of their place.
    """

    at: int
    length: int
    place: Place
    literal: bool


@dataclass(frozen=True)
class Text:
    """`text[a:b]`, `+` with a text or a plain string, `strip` and `sub` all keep the places. Equality ignores them."""

    string: str = ""
    pieces: tuple[Piece, ...] = field(default=(), repr=False, compare=False)

    @staticmethod
    def of(source: Source) -> Text:
        size = len(source.content)
        return Text(source.content, (Piece(0, size, Place(source, 0, size), True),))

    @staticmethod
    def standing_for(string: str, place: Place | None) -> Text:
        return Text(string, (Piece(0, len(string), place, False),) if place and string else ())

    @staticmethod
    def join(parts: Iterable[Text | str]) -> Text:
        """Plain strings are added with no place."""
        strings: list[str] = []
        pieces: list[Piece] = []
        offset = 0
        for part in parts:
            if isinstance(part, Text):
                pieces += [Piece(at + offset, length, place, literal) for at, length, place, literal in part.pieces]
            strings.append(str(part))
            offset += len(part)
        return Text("".join(strings), tuple(pieces))

    def __str__(self) -> str:
        return self.string

    def __len__(self) -> int:
        return len(self.string)

    def __add__(self, other: Text | str) -> Text:
        return Text.join((self, other))

    def __radd__(self, other: str) -> Text:
        return Text.join((other, self))

    def __getitem__(self, part: slice) -> Text:
        start, end, _ = part.indices(len(self.string))
        return Text(self.string[start:end], tuple(self._clipped(start, end)))

    def strip(self, characters: str | None = None) -> Text:
        start = len(self.string) - len(self.string.lstrip(characters))
        return self[start : start + len(self.string.strip(characters))]

    def lines(self) -> list[Text]:
        """Each line with its `\\n`."""
        return [self[line.start() : line.end()] for line in re.finditer(r"[^\n]*\n|[^\n]+", self.string)]

    def sub(self, pattern: str | re.Pattern[str], replacement: str | Callable[[re.Match[str]], str]) -> Text:
        """Each replacement, taken literally, stands for the text that it replaces."""
        parts, done = [], 0
        for match in re.finditer(pattern, self.string):
            new = replacement if isinstance(replacement, str) else replacement(match)
            parts += [self[done : match.start()], Text.standing_for(new, self.place(Span(*match.span())))]
            done = match.end()
        return Text.join([*parts, self[done:]]) if parts else self

    def place(self, span: Span | None = None) -> Place | None:
        """Where the span, or the whole text, was written: as much of it as lies in the file where it starts."""
        start, end = span or (0, len(self.string))
        start = min(start, len(self.string) - 1)
        places = [piece.place for piece in self._clipped(start, max(end, start + 1))]
        if not places:
            return None
        places = [place for place in places if place.source is places[0].source]
        return Place(places[0].source, min(place.start for place in places), max(place.end for place in places))

    def _clipped(self, start: int, end: int) -> Iterator[Piece]:
        """The pieces of `self[start:end]`. A literal one's place is cut to match, and any other's stays whole."""
        first = max(0, bisect_right(self.pieces, start, key=_OFFSET) - 1)
        for index in range(first, len(self.pieces)):
            at, length, place, literal = self.pieces[index]
            if at >= end:
                return
            low, high = max(at, start), min(at + length, end)
            if low < high:
                if literal:
                    place = Place(place.source, place.start + low - at, place.start + high - at)
                yield Piece(low - start, high - low, place, literal)
