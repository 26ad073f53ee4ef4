"""Each formula of a document with the words around it, and the section and part that it stands in."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from eqcheck.documents.context.cues import Cue, display_cues, inline_cues
from eqcheck.documents.model import Block, Display, Heading, Inline, Prose

_REACH = 700
"""How many characters on each side of a formula are looked at."""

_LINK = re.compile(r"\]\((?:[^()\s]|\([^()\s]*\))*\)")
_MARKUP = re.compile(r"\\(?:label|eqref|ref|cite\w*)(?:\[[^]]*\])*\{[^}]*\}|\\(?:emph|text[a-z]{2})\b|<\w+>|[][*_{}$]")
_THEOREM = r"(?:\*\*|\\begin\{|\{prf:|^)(?:theorem|lemma|proposition|corollary)\b"
_PROOF = r"(?:\*\*|\\begin\{|\{prf:|^\W?)proof\b"
_ITEM = r"\\item\b|^[ \t]*(?:\d+[a-z]?[.)]|\(?[a-z]\)|[*-]) |(?:\*\*|\\begin\{|^)(?:example|case)\b"
_EXERCISE = r"(?:\*\*|\\begin\{|\\|^)(?:exercise|problem|question)\b"
_DIVISION = re.compile(
    f"(?P<exercise>{_EXERCISE})|(?P<theorem>{_THEOREM})|(?P<proof>{_PROOF})|(?P<item>{_ITEM})", re.I | re.M
)


@dataclass(frozen=True)
class Passage:
    block: Display | Inline
    index: int
    """Its place among the document's blocks."""
    section: int
    part: int
    """Counts sections, theorems, examples and the items of lists: each may give a left side a new value."""
    in_theorem: bool
    is_opening: bool
    """It stands before the first item of its section, theorem or exercise, and so may speak to all of them."""
    last_display: int
    """The index of the display before it."""
    before: str
    """The words since that display, with inline formulas between dollars."""
    after: str

    @cached_property
    def cues(self) -> Cue:
        return (inline_cues if self.is_inline else display_cues)(self.before, self.after)

    def speaks_to(self, other: Passage) -> bool:
        """Whether what it says of a special case may be meant for the other formula too."""
        return self.section == other.section and (
            self.part == other.part or self.is_opening or self.in_theorem or other.in_theorem
        )

    @property
    def is_inline(self) -> bool:
        return isinstance(self.block, Inline)


def passages(blocks: Sequence[Block]) -> Iterator[Passage]:
    words = [_words(block) for block in blocks]
    section = part = 0
    in_theorem, is_opening, last_display, before = False, True, -1, ""
    for index, block in enumerate(blocks):
        if isinstance(block, Heading):
            if not block.text.string.lower().startswith(("proof", "solution")):
                section, part = section + 1, part + 1
            in_theorem, is_opening, before = False, True, ""
        elif isinstance(block, Prose):
            # The stop keeps the rest of a line from passing for the start of one.
            for found in _DIVISION.finditer(("." if before else "") + block.text.string):
                section += found.lastgroup == "exercise"
                part += found.lastgroup != "proof"
                in_theorem = found.lastgroup == "theorem" or (in_theorem and found.lastgroup == "item")
                is_opening = found.lastgroup != "item"
        elif isinstance(block, Display | Inline):
            after = _words_after(blocks, words, index)
            yield Passage(block, index, section, part, in_theorem, is_opening, last_display, before, after)
        if isinstance(block, Display):
            last_display, before = index, ""
        else:
            before = (before + words[index])[-_REACH:]


def _words(block: Block) -> str:
    if isinstance(block, Inline):
        return "$" + " ".join(block.text.string.replace("$", "").split()) + "$"
    if isinstance(block, Prose):
        return _MARKUP.sub("", _LINK.sub("", block.text.string)).replace("~", " ")
    return ""


def _words_after(blocks: Sequence[Block], words: Sequence[str], index: int) -> str:
    after = ""
    for later in range(index + 1, len(blocks)):
        if isinstance(blocks[later], Display | Heading) or len(after) > _REACH // 3:
            break
        after += words[later]
    return after[:_REACH]
