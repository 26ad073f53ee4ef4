"""Collects the blocks of one document, for whichever format's reader is at work."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from eqcheck.documents.formats.files import Project, tidy
from eqcheck.documents.formats.lone import lone_formulas
from eqcheck.documents.formats.outline import flattened, outline
from eqcheck.documents.formats.rows import split_display
from eqcheck.documents.formats.systems import systems_as_rows
from eqcheck.documents.formats.tex.expander import MacroExpander
from eqcheck.documents.formats.tex.tokens import DIRECTIVE, TexError, TexToken, as_text, tokenize
from eqcheck.documents.formats.wrappers import hiding_command, states_relation, unwrapped
from eqcheck.documents.model import Block, Closing, Comment, Display, Heading, Inline, Notice, Opening, Prose
from eqcheck.documents.text import Place, Text
from eqcheck.symbolic.errors import InputError


class Builder:
    """Formulas come in as text, to be expanded here, or through the `expanded_` methods as tokens."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.expander = MacroExpander()
        self.blocks: list[Block] = []
        self.warnings: dict[Notice, None] = {}
        # A declaration may stand above the macros that it uses, so it is expanded with the next display.
        self._unexpanded: list[int] = []
        # For each open scope, its `Opening` and that block's index.
        self._scopes: list[tuple[Opening, int]] = []

    @property
    def depth(self) -> int:
        """How many scopes are open."""
        return len(self._scopes)

    def open(self, kind: str, title: Text, place: Place | None, label: str = "") -> None:
        if place:
            opening = Opening(kind, title.strip(), place, label)
            self._scopes.append((opening, len(self.blocks)))
            self.blocks.append(opening)

    def label(self, name: str) -> None:
        """Name the innermost scope, unless it has a name."""
        if self._scopes and not self._scopes[-1][0].label:
            opening, index = self._scopes.pop()
            self.blocks[index] = opening = replace(opening, label=name)
            self._scopes.append((opening, index))

    def close_to(self, depth: int, place: Place | None = None) -> None:
        """Close scopes until only `depth` are open."""
        while self.depth > depth:
            opening, _ = self._scopes.pop()
            last = self.blocks[-1].place
            end = place or last._replace(start=last.end)
            self.blocks.append(Closing(opening.kind, opening.text, end, opening.label))

    def warn(self, message: str, place: Place | None) -> None:
        self.warnings[Notice(message, place)] = None

    def not_read(self, message: str, place: Place | None) -> None:
        self.warnings[Notice(message, place, is_unread=True)] = None

    def prose(self, text: Text) -> None:
        if place := text.place():
            self.blocks.append(Prose(text, place))

    def paragraph_break(self, place: Place | None) -> None:
        self.prose(Text.standing_for("\n\n", place))

    def heading(self, text: Text, level: int) -> None:
        if place := text.place():
            self.blocks.append(Heading(text.strip(), place, level))

    def comment(self, text: Text) -> None:
        """One declaration or directive a line."""
        for line in text.lines():
            if (line := line.strip()) and (place := line.place()):
                self._unexpanded.append(len(self.blocks))
                self.blocks.append(Comment(line, place))

    def directive(self, token: TexToken) -> None:
        """A `% eqcheck:` comment."""
        if prefix := DIRECTIVE.match(token.string):
            self.comment(as_text([token])[prefix.end() :])

    def inline(self, text: Text, place: Place | None) -> None:
        tokens, fault = self.expander.expand(self.expander.stream(text))
        if fault:
            self.not_read(fault, place)
        else:
            self.expanded_inline(tokens, place)

    def expanded_inline(self, tokens: Sequence[TexToken], place: Place | None) -> None:
        tokens = self._without_directives(tokens)
        if any(token.string == "{" for token in tokens) and (items := outline(tokens)):
            tokens = list(flattened(unwrapped(items)))
        if place and (text := as_text(tokens).strip()):
            self.blocks.append(Inline(text, place))

    def display(self, text: Text, place: Place | None, names: tuple[str, ...] = ()) -> None:
        tokens, fault = self.expander.expand(self.expander.stream(text.strip()))
        for intertext in self.expanded_display(tokens, place, fault, names):
            self.prose(as_text(intertext))

    def expanded_display(
        self,
        tokens: Sequence[TexToken],
        place: Place | None,
        fault: str = "",
        names: tuple[str, ...] = (),
        number: Callable[[], tuple[str, ...]] | None = None,
    ) -> Iterator[list[TexToken]]:
        """Adds the display part by part, and yields each `\\intertext` for the caller to read."""
        tokens = self._without_directives(tokens)
        self.expand_comments()
        if place is None:
            return
        try:
            parts = split_display(self._opened_up(tokens, place), place, names, number)
        except TexError as error:
            parts, fault = [], fault or str(error)
        if fault:
            self.unreadable(place, fault)
            return
        for part in parts:
            if isinstance(part, Display):
                self.blocks.append(part)
            else:
                yield part

    def _opened_up(self, tokens: Sequence[TexToken], place: Place) -> Sequence[TexToken]:
        """The display with its equations taken out of boxes, groups and systems."""
        if (items := outline(tokens)) is None:
            return tokens
        items = systems_as_rows(unwrapped(items))
        if command := hiding_command(items):
            self.not_read(f"the equation inside `{command}`, whose meaning is not known", place)
        return list(flattened(items))

    def display_lone_formulas(self) -> None:
        """Make a display of each inline equation that has a line to itself, since a reader sees it as one."""
        lone = set(lone_formulas(self.blocks))
        blocks, self.blocks = self.blocks, []
        for index, block in enumerate(blocks):
            tokens = self._opened_up(tokenize(block.text), block.place) if index in lone else []
            if states_relation(outline(tokens) or []):
                for intertext in self.expanded_display(tokens, block.place):
                    self.prose(as_text(intertext))
            else:
                self.blocks.append(block)

    def unreadable(self, place: Place | None, fault: str) -> None:
        if place:
            self.blocks.append(Display(Text(), place, fault=fault))

    def declaration(self, comment: Comment) -> Comment:
        """The declaration with the document's macros expanded."""
        tokens, fault = self.expander.expand(self.expander.stream(comment.text))
        if fault:
            self.warn(fault, comment.place)
        return comment if fault else Comment(as_text(tokens).strip(), comment.place)

    def expand_comments(self) -> None:
        for index in self._unexpanded:
            if isinstance(comment := self.blocks[index], Comment):
                self.blocks[index] = self.declaration(comment)
        self._unexpanded.clear()

    def include(self, candidates: list[Path], place: Place | None, read: Callable[[Text], None]) -> bool:
        """Read the first of the files that exists, or warn why not. It is false if the file was left out."""
        path = self.project.find(candidates)
        try:
            if path is None:
                raise InputError(f"the included file {candidates[0]} is missing")
            source = self.project.include(path)
        except InputError as error:
            self.not_read(str(error), place)
            return False
        self.project.open_files.append(source)
        read(tidy(Text.of(source)))
        self.project.open_files.pop()
        return True

    def _without_directives(self, tokens: Sequence[TexToken]) -> list[TexToken]:
        for token in tokens:
            if token.string[0] == "%":
                self.directive(token)
        return [token for token in tokens if token.string[0] != "%"]
