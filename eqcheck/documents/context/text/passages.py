"""Each formula of a document with the words around it, and the scopes that it stands in."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from eqcheck.documents.context.text.cues import SENTENCE_END, Cue, cues_of, explains
from eqcheck.documents.formats.scopes import kind_of
from eqcheck.documents.model import Block, Closing, Display, Heading, Inline, Opening, Prose

THEOREMS = frozenset({"theorem", "lemma", "proposition", "corollary"})
_SELF_CONTAINED = frozenset({"example", "exercise", "solution", "proof", "footnote", "figure", "table"})
_REACH = 700
"""How many characters on each side of a formula are looked at."""

REFERENCE = re.compile(r"\\(?:eqref|[cC]?ref|autoref)\*?\s*\{([^}]*)\}|(?:\{eq\}|:eqref:|:eq:)`([^`]*)`")
_LINK = re.compile(r"\]\((?:[^()\s]|\([^()\s]*\))*\)")
_MARKUP = re.compile(
    r"\\(?:label|eqref|[cC]?ref|cite\w*|begin|end)(?:\[[^]]*\])*\{[^}]*\}|\\(?:emph|text[a-z]{2})\b|<\w+>|[][*_{}$]"
)
_LEAD_IN = re.compile(
    r"(?:^\W?|\*\*|\\textbf\{)(Theorem|Lemma|Proposition|Corollary|Proof|Example|Exercise|Problem|Solution)"
    r"(?=[ \d.]*(?:[:.(*}]|$))",
    re.M,
)
"""A title typed in place of an environment. Its scope lasts until the next title or heading."""
_NUMBERED = re.compile(r"^[ \t]*(?:\d+[a-z]?|\(?[a-z])\) ", re.M)
"""An item typed by hand: "2) " or "(b) "."""
_ANY_VALUE = re.compile(r"\s+be (?:an?|any|some|arbitrary)\b(?![^.]*\b(?:as|above|before|defined|given)\b)")
"""After "let $u$": "be any number", but not "be a matrix as above"."""


@dataclass(eq=False)
class TextScope:
    """A section, a theorem, a proof, an example, an item of a list, and the like."""

    kind: str
    label: str = ""
    is_typed: bool = False
    """Nothing marks its end."""
    about: TextScope | None = None
    """The theorem of a proof, or the exercise of a solution."""


@dataclass(frozen=True, eq=False)
class Passage:
    """A formula in its place in the text."""

    block: Display | Inline
    index: int
    """Its place among the document's blocks."""
    scopes: tuple[TextScope, ...]
    """From its section inwards."""
    sentence: int
    """A count of the sentences so far, by which two formulas can tell that they share one."""
    last_display: int
    """The index of the display before it."""
    displays_before: int
    explained: int | None
    """The index of the display that it explains, after a word such as "where" or "because"."""
    before: str
    """The words since that display, with inline formulas between dollars."""
    after: str
    references: frozenset[str]
    """The labels that its sentence cites."""

    @cached_property
    def cues(self) -> Cue:
        return cues_of(self.before, self.after, self.is_inline)

    @property
    def is_inline(self) -> bool:
        return isinstance(self.block, Inline)

    @property
    def follows_let(self) -> bool:
        return self.is_inline and self.before.lower().split()[-1:] == ["let"]

    @property
    def takes_any_value(self) -> bool:
        """Whether the words introduce it anew, as in "let $u$ be any number"."""
        return self.follows_let and bool(_ANY_VALUE.match(self.after))

    @property
    def section(self) -> TextScope:
        return self.scopes[0]

    @property
    def theorem(self) -> TextScope | None:
        """The theorem whose statement it is part of. A formula in a proof has none."""
        inner = [scope for scope in self.scopes if scope.kind in THEOREMS or scope.kind == "proof"]
        return inner[-1] if inner and inner[-1].kind in THEOREMS else None

    def ended_scopes(self, other: Passage) -> list[TextScope]:
        """The scopes of the other formula that this one is neither in, nor in a proof or a solution of."""
        reached = {id(each) for scope in self.scopes for each in (scope, scope.about)}
        return [scope for scope in other.scopes if id(scope) not in reached]

    def sees(self, other: Passage) -> bool:
        """Whether the other formula is in reach, and not shut away in an example, a proof or an aside."""
        return not any(scope.kind in _SELF_CONTAINED for scope in self.ended_scopes(other))


@dataclass
class _Outline:
    """The scopes that are open, as the blocks go by."""

    open: list[TextScope] = field(default_factory=lambda: [TextScope("section")])
    labelled: dict[str, TextScope] = field(default_factory=dict)
    unanswered: dict[str, TextScope] = field(default_factory=dict)
    """The last theorem under "proof", and the last exercise under "solution"."""

    def follow(self, block: Block, previous: Block | None) -> None:
        """Open and close the scopes that start or end at this block."""
        text = block.text.string
        if isinstance(block, Heading):
            self.head(text)
        elif isinstance(block, Opening):
            self.enter(TextScope(block.kind, block.label), text)
        elif isinstance(block, Closing):
            self.leave()
        elif isinstance(block, Prose) and not isinstance(previous, Opening):
            # The letter keeps the rest of a line from passing for the start of one.
            self._enter_typed("x " + text if isinstance(previous, Inline) else text)

    def _enter_typed(self, text: str) -> None:
        titles = [(title.start(), kind_of(title[1])) for title in _LEAD_IN.finditer(text)]
        items = [(item.start(), "item") for item in _NUMBERED.finditer(text)]
        for _, kind in sorted(titles + items):
            self.enter(TextScope(kind, is_typed=True))

    def enter(self, scope: TextScope, title: str = "") -> None:
        """Open a scope, and tie a proof to the theorem that its title cites, or else to the last one.

        A typed title ends the typed scopes before it, but a typed item ends only another item.
        """
        while scope.is_typed and self.open[-1].is_typed and (scope.kind != "item" or self.open[-1].kind == "item"):
            self.open.pop()
        cited = (self.labelled.get(label) for label in references_in(title))
        scope.about = next(filter(None, cited), self.unanswered.get(scope.kind)) if scope.kind != "item" else None
        if scope.kind in THEOREMS or scope.kind == "exercise":
            self.unanswered["proof" if scope.kind in THEOREMS else "solution"] = self.labelled[scope.label] = scope
        self.open.append(scope)

    def leave(self) -> None:
        """Close the innermost scope that has a marked end, with the typed ones inside it."""
        if any(not scope.is_typed for scope in self.open[1:]):
            while self.open.pop().is_typed:
                pass

    def head(self, title: str) -> None:
        """Start a new section at a heading, unless that is "Proof" or "Solution"."""
        if (kind := kind_of(title.partition(" ")[0])) in ("proof", "solution"):
            self.enter(TextScope(kind, is_typed=True), title)
        else:
            self.open = [TextScope("section"), *(scope for scope in self.open[1:] if not scope.is_typed)]


def references_in(text: str) -> frozenset[str]:
    r"""The labels that the text cites, as with `\eqref{a}` or `\cref{a,b}`."""
    return frozenset(label.strip() for groups in REFERENCE.findall(text) for label in "".join(groups).split(","))


def passages(blocks: Sequence[Block]) -> Iterator[Passage]:
    """One for each formula, in a single pass that counts sentences and gathers the words since the last display."""
    words = [_words(block) for block in blocks]
    outline, sentence, last_display, before = _Outline(), 0, -1, ""
    references: frozenset[str] = frozenset()
    last_explained: int | None = None
    last_sentence = displays = 0
    for index, block in enumerate(blocks):
        text = block.text.string
        outline.follow(block, blocks[index - 1] if index else None)
        if isinstance(block, Heading):
            before, sentence = "", sentence + 1
        elif isinstance(block, Prose):
            sentence += len(SENTENCE_END.findall(before[-1:] + words[index]))
            if index == last_display + 1 and words[index].lstrip()[:1].isupper():
                sentence += 1  # A display often lacks its full stop.
            references |= references_in(text)
        elif isinstance(block, Display | Inline):
            after, scopes = _words_after(blocks, words, index), tuple(outline.open)
            cited = references | references_in(text)
            # After a display that is itself in a "where" clause, the same sentence explains what that one does.
            is_going_on = last_explained is not None and sentence == last_sentence
            explained = None
            if explains(before, is_going_on):
                explained = last_explained if is_going_on else last_display
            yield Passage(block, index, scopes, sentence, last_display, displays, explained, before, after, cited)
            if isinstance(block, Display):
                last_explained, last_sentence = explained, sentence
        if isinstance(block, Display):
            last_display, displays, before, references = index, displays + 1, "", frozenset()
            if text.rstrip("\\;, \n").endswith("."):
                sentence += 1
        else:
            before = (before + words[index])[-_REACH:]


def _words(block: Block) -> str:
    """The block as cues are looked for in it: prose without markup, and an inline formula between dollars."""
    if isinstance(block, Inline):
        return "$" + " ".join(block.text.string.replace("$", "").split()) + "$"
    if isinstance(block, Prose):
        return _MARKUP.sub("", _LINK.sub("", block.text.string)).replace("~", " ")
    return ""


def _words_after(blocks: Sequence[Block], words: Sequence[str], index: int) -> str:
    """The first words after a formula, up to the next display or heading."""
    after = ""
    for later in range(index + 1, len(blocks)):
        if isinstance(blocks[later], Display | Heading) or len(after) > _REACH // 3:
            break
        after += words[later]
    return after[:_REACH]
