"""What the user says in the side file and in comments, and which of it holds at each formula."""

from __future__ import annotations

import re
import sys
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from eqcheck.documents.context.formulas.lookup import NameIndex, mentioned
from eqcheck.documents.context.formulas.names import Name, declared_as, declared_name, items_of
from eqcheck.documents.context.formulas.parser import term_of
from eqcheck.documents.context.formulas.terms import Form
from eqcheck.documents.context.text.passages import Passage
from eqcheck.documents.model import Comment, Display, Document, Inline, Notice, Section
from eqcheck.documents.text import Place
from eqcheck.symbolic.declarations import declare, syntax
from eqcheck.symbolic.errors import BadDeclaration
from eqcheck.symbolic.latex.names import whole_name
from eqcheck.symbolic.latex.surface import span_of, split_at

_DIRECTIVE = re.compile(r"(density over|over|solve for|expect|ignore)(?:\s+(?![\s:=,])(.*))?", re.S)
_SHARED = re.compile(r":|\\(?:sim|in|geq?)(?![a-z])|>")
"""Where the part begins that several names of one line share."""
_EXPECTED = ("refuted", "ill-formed")


class Directive(NamedTuple):
    verb: str
    argument: str


@dataclass(frozen=True)
class UserDeclaration:
    """A line about one name, or an assumption, which is about none."""

    line: str
    place: Place
    name: Name | None = None
    form: Literal["kind", "definition", "law", "assumption"] = "assumption"


def listed(text: str) -> tuple[str, ...]:
    """The items of a list, split at the commas outside brackets."""
    items = items_of(text)
    parts = [part for part in split_at(items or (), ",") if part]
    return tuple(text[slice(*span_of(part))] for part in parts) if items else (text,)


def declarations_in(line: str, place: Place) -> Iterator[UserDeclaration]:
    """A line as one declaration for each name, so that a later line can replace one of them.

    `a, b: real` gives `a: real` and `b: real`. A line that gives no name a kind, a law or a definition is the range of
    an index, or else an assumption, which has no name. May raise `BadDeclaration`.
    """
    scope = declare(line)
    if not scope.named and not scope.formulas:
        if index := next((each for each in scope.declarations if isinstance(each, syntax.Index)), None):
            yield UserDeclaration(line, place, declared_name(index.name), "kind")
        else:
            yield UserDeclaration(line, place, None, "assumption")
    for formula in (formula for formulas in scope.formulas.values() for formula in formulas):
        left = term_of(line[slice(*span_of(formula.definition.left))])
        name = left.name or Name(formula.name)
        # `p(x)` and `p(y)` are different densities, so the arguments belong to the name.
        name = name._replace(arguments=left.parts[0].key) if left.form is Form.DENSITY else name
        yield UserDeclaration(line, place, name, "definition")
    shared = _SHARED.search(line)
    for entry in scope.named.values():
        indices = [index.name for index in entry.indices]
        if entry.definition is not None:
            head_name = whole_name(entry.definition.left)
            yield UserDeclaration(line, place, declared_as(head_name, indices) if head_name else None, "definition")
        elif said := entry.random or entry.typed:
            single = f"{said.head.name} {line[shared.start() :]}" if shared and len(scope.named) > 1 else line
            name = declared_as(said.head, indices)
            yield UserDeclaration(single.replace(" :", ":", 1), place, name, "law" if entry.random else "kind")


class _Batch(NamedTuple):
    """The entries of one section of the side file."""

    section: Section
    by_name: dict[Name, UserDeclaration]
    assumptions: list[UserDeclaration]
    directives: list[Directive]
    first: int
    last: int
    """With `first`, the lines that the section is for."""


class UserDeclarations:
    """All that the user has declared for one document, to be looked up by formula.

    A section for some lines wins over a comment, and a comment over a section for the whole document.
    """

    def __init__(self, document: Document) -> None:
        self.errors: list[Notice] = []
        self.declarations: list[UserDeclaration] = []
        self._batches = [self._batch(section) for section in document.sections]
        self._commented: dict[Name, list[tuple[int, UserDeclaration]]] = defaultdict(list)
        assumptions: list[tuple[int, UserDeclaration]] = []
        self._directives: dict[int, list[Directive]] = {}
        self._covering: dict[int, list[_Batch]] = {}
        waiting: list[Directive] = []
        for index, block in enumerate(document.blocks):
            if isinstance(block, Display):
                self._directives[index], waiting = waiting, []
            elif isinstance(block, Comment):
                for declaration in self._read(block, waiting):
                    name = declaration.name
                    (self._commented[name] if name else assumptions).append((index, declaration))
        self._assumed = [(range(index, self._end_of(each, index)), each) for index, each in assumptions]
        self._index = NameIndex(declaration.name for declaration in self.declarations if declaration.name)

    def _end_of(self, assumption: UserDeclaration, index: int) -> int:
        """The index of the block at which an assumption in a comment ends: where a name in it is declared again."""
        ends = [sys.maxsize]
        for comments in (self._commented.get(name, []) for name in mentioned(assumption.line)):
            place = bisect_right(comments, index, key=lambda entry: entry[0])
            ends += [later for later, _ in comments[place : place + 1]]
        return min(ends)

    def _read(self, entry: Comment, directives: list[Directive]) -> list[UserDeclaration]:
        """The declarations in one line. A directive is added to `directives` instead, and a fault to `errors`."""
        line = " ".join(entry.text.string.split())
        directive = _DIRECTIVE.fullmatch(line)
        if directive is None:
            try:
                declarations = list(declarations_in(line, entry.place)) if line else []
            except BadDeclaration as error:
                self.errors.append(Notice(str(error), entry.place))
                return []
            self.declarations += declarations
            return declarations
        verb, argument = directive[1], directive[2] or ""
        if verb == "expect" and argument not in _EXPECTED:
            self.errors.append(Notice("`expect` is followed by `refuted` or `ill-formed`", entry.place))
        elif verb != "ignore" and not argument:
            self.errors.append(Notice(f"`{verb}` is followed by the names of variables", entry.place))
        else:
            directives.append(Directive(verb, argument))
        return []

    def _batch(self, section: Section) -> _Batch:
        """Read one section's entries, and sort them into declarations of names, assumptions and directives."""
        batch = _Batch(section, {}, [], [], *(section.lines or (0, sys.maxsize)))
        for entry in section.entries:
            for declaration in self._read(entry, batch.directives):
                name = declaration.name
                # An equation for a name that the same section has declared constrains it.
                if name is None or (declaration.form == "definition" and name in batch.by_name):
                    batch.assumptions.append(declaration)
                else:
                    batch.by_name[name] = declaration
        return batch

    def _batches_at(self, index: int, block: Display | Inline) -> list[_Batch]:
        """The sections of the side file that cover a formula."""
        if index not in self._covering:
            names = tuple(name for label in block.labels for name in label.names) if isinstance(block, Display) else ()
            first, last = block.place.line, block.place.last_line
            near = (batch for batch in self._batches if batch.first <= last and first <= batch.last)
            self._covering[index] = [batch for batch in near if batch.section.covers(block.place, names)]
        return self._covering[index]

    def find(self, name: Name, passage: Passage) -> UserDeclaration | None:
        """The declaration of exactly this name that is in force at a formula."""
        general: list[UserDeclaration] = []
        local: list[UserDeclaration] = []
        for batch in self._batches_at(passage.index, passage.block):
            if name in batch.by_name:
                is_general = batch.section.label is None and batch.section.lines is None
                (general if is_general else local).append(batch.by_name[name])
        comments: Sequence[tuple[int, UserDeclaration]] = self._commented.get(name, ())
        latest = bisect_left(comments, passage.index, key=lambda entry: entry[0])
        ranked = (*general, *(declaration for _, declaration in comments[max(0, latest - 1) : latest]), *local)
        return ranked[-1] if ranked else None

    def about(self, texts: Sequence[str], passage: Passage) -> list[UserDeclaration]:
        """The declarations that the texts rest on, and then the assumptions about any of those names."""

        def line_of(name: Name) -> str | None:
            return declaration.line if (declaration := self.find(name, passage)) else None

        def closure(texts: Sequence[str]) -> list[UserDeclaration]:
            return list(filter(None, (self.find(name, passage) for name in self._index.closure(texts, line_of))))

        if not self.declarations:
            return []
        needed = closure(texts)
        bases = {name.base for text in (*texts, *(each.line for each in needed)) for name in mentioned(text)}
        in_force = self.assumptions(passage)
        assumed = [each for each in in_force if any(name.base in bases for name in mentioned(each.line))]
        return [*closure([*texts, *(each.line for each in assumed)]), *assumed] if assumed else needed

    @property
    def has_patterns(self) -> bool:
        return any(re.search(r":\s*patterns?\b", declaration.line) for declaration in self.declarations)

    def assumptions(self, passage: Passage) -> list[UserDeclaration]:
        in_side_file = [each for batch in self._batches_at(passage.index, passage.block) for each in batch.assumptions]
        return in_side_file + [declaration for reach, declaration in self._assumed if passage.index in reach]

    def directives(self, index: int, block: Display | Inline, offset: int) -> dict[str, str]:
        """The argument of each directive, by its verb, for the row at this offset of a formula."""
        names = block.names_at(offset) if isinstance(block, Display) else ()
        batches = [batch for batch in self._batches_at(index, block) if batch.section.label in (None, *names)]
        return dict([*(each for batch in batches for each in batch.directives), *self._directives.get(index, ())])

    def unused_sections(self) -> Iterator[Section]:
        """The sections for a range of lines that have covered no formula so far. Ask after all are planned."""
        used = {id(batch) for batches in self._covering.values() for batch in batches}
        sections = (batch.section for batch in self._batches if id(batch) not in used)
        return (section for section in sections if section.lines is not None)
