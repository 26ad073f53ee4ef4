"""The numbers that LaTeX would give to equations, as far as they can be known."""

from __future__ import annotations

from dataclasses import dataclass, field
from string import ascii_lowercase, ascii_uppercase


@dataclass
class Numbering:
    within: str = ""
    """`chapter` or `section`, if equations are counted afresh in each."""
    counters: dict[str, int] = field(default_factory=lambda: {"chapter": 0, "section": 0, "equation": 0})
    has_chapters: bool = False
    in_appendix: bool = False
    letter: int | None = None
    """How many equations the open `subequations` has had."""
    is_known: bool = True
    """No longer true once a file is missing, or the document has its own way of numbering."""

    def start(self, unit: str) -> None:
        """Count a new chapter or section."""
        if unit in self.counters:
            self.counters[unit] += 1
            if unit == "chapter":
                self.has_chapters, self.counters["section"] = True, 0
            if self.within and unit in (self.within, "chapter"):
                self.counters["equation"] = 0

    def start_appendix(self) -> None:
        self.in_appendix = True
        self.counters.update(chapter=0, section=0)

    def start_subequations(self) -> None:
        self.counters["equation"] += 1
        self.letter = 0

    def draw(self) -> tuple[str, ...]:
        """The next equation's number, followed by the number that it shares with other subequations."""
        if self.letter is None:
            self.counters["equation"] += 1
        else:
            self.letter += 1
        if not self.is_known:
            return ()
        units = ["chapter"] if self.has_chapters and self.within else []
        if self.within == "section":
            units.append("section")
        parts = [str(self.counters[unit]) for unit in (*units, "equation")]
        if self.in_appendix and units:
            parts[0] = ascii_uppercase[(self.counters[units[0]] - 1) % 26]
        number = ".".join(parts)
        return (number,) if self.letter is None else (number + ascii_lowercase[(self.letter - 1) % 26], number)
