"""A document's formulas as statements: chains of relations, each with the clauses that qualify it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from eqcheck.documents.context.formulas.parser import term_of
from eqcheck.documents.context.formulas.plain import with_separable_parts
from eqcheck.documents.context.formulas.terms import Form, TextTerm
from eqcheck.documents.context.text.cues import Cue, is_called_idempotent, moment_in_words, value_in_words
from eqcheck.documents.context.text.laws import with_points, with_whole_conditions
from eqcheck.documents.context.text.passages import Passage
from eqcheck.documents.context.text.vocabulary import Vocabulary
from eqcheck.documents.model import Display
from eqcheck.documents.text import Text
from eqcheck.symbolic.errors import Diagnostic, Unreadable
from eqcheck.symbolic.latex import statements as syntax

INEQUALITIES = frozenset(
    sign for sign, operator in syntax.OPERATORS.items() if operator in ("<", "<=", ">", ">=", "!=")
)
EQUALITIES = frozenset(sign for sign, operator in syntax.OPERATORS.items() if operator == "=")
PROPORTIONAL = r"\propto"
DISTRIBUTED = r"\sim"
MOST_SIGNS = 1000
"""In one formula."""
_RANGE = re.compile(r"((?:[a-z],)*[a-z])(?:=|\\in\\\{)([^,]+?),?(?:\d,)*(?:\\[lc]?dots[bc]?|\.\.\.|…),?(.+?)(?:\\\})?")
r"""`i = 1, \dots, n` or `i, j \in \{1, \dots, n\}`, without its spaces. The groups are the indices and the two ends."""
_SPACING = re.compile(r"\s|\\[,;! ]|\\left|\\right")
_REMARK = re.compile(r"\\text|\\footnote")
_DOUBTFUL = re.compile(r"\\[bx]?cancel|\\footnote")
_CONDITIONAL = re.compile(r"\b(?:if|when|whenever|for|given|provided|assuming|on|at|subject|such)\b")
_ONE_CASE = re.compile(r"\b(?:if|when|whenever)\b")
_EXPLAINING = re.compile(r"\b(?:where|with|using|since|because)\b")
_ASSIGNMENT = re.compile(r"\\(?:leftarrow|gets|longleftarrow)(?![a-zA-Z])")
_BRACED_BRACKET = re.compile(r"(\\[Bb]igg?[lrm]?)\{([][()|]|\\[{}])\}")
"""In `\\big{)}`, the last brace would be cut off from a side that ends with it."""
_CITED_FORMULA = re.compile(r"(?:(?<=^)|(?<=[=+&-]))\s*\\eqref\{([^}]*)\}(?=[\s&]*(?:[=+-]|\\\\|$))")
r"""A reference that stands for the value of the cited equation, as in `\eqref{loss} = a + b`."""
_BRACKET = re.compile(r"(?:\\left\s*)?\(")
_USUAL_FUNCTIONS = frozenset(r"f g h F G \sigma \phi \varphi \Phi \psi \Psi".split())
_SHORTEST_CLAIM = 25
"""A shorter inequality after a comma is a clause, as in `..., \\quad x > 0`."""


class Side(NamedTuple):
    """One side of a relation."""

    text: Text
    offset: int
    """Where it starts in its formula."""
    functions: tuple[str, ...] = ()
    """The letters in it that the document uses as functions."""

    @property
    def term(self) -> TextTerm:
        return term_of(self.text.string, self.functions)


class Sign(NamedTuple):
    text: Text
    spelled: str
    offset: int

    @property
    def relation(self) -> str:
        """`=` for every kind of equality."""
        return "=" if self.spelled in EQUALITIES else self.spelled


@dataclass(frozen=True, eq=False)
class DisplayedStatement:
    r"""One chain of relations, such as `a = b \le c`, in a display or in a sentence. Its members are its sides."""

    passage: Passage
    number: int
    """Its place among the statements of its formula."""
    members: tuple[Side, ...]
    signs: tuple[Sign, ...]
    own_cues: Cue = Cue.NONE
    """From words inside the formula."""
    is_aside: bool = False
    """A "where" inside the formula leads to it."""
    inherited: int = 0
    """How many of the signs come from the displays that it continues."""
    ranges: dict[str, str] = field(default_factory=dict)
    """`1..n` for `i`."""
    premises: tuple[DisplayedStatement, ...] = ()
    r"""Its clauses, as in `..., \quad x > 0`, and what stands before an arrow that leads to it."""
    is_premise: bool = False
    """It holds only for the statements that have it among their premises."""

    @cached_property
    def cues(self) -> Cue:
        return self.passage.cues | self.own_cues

    @property
    def explained(self) -> int | None:
        """The index of the formula that it explains."""
        if self.passage.explained is None and self.is_aside:
            return self.passage.index
        return self.passage.explained

    @property
    def position(self) -> tuple[int, int]:
        return self.passage.index, self.number

    @property
    def first_sign(self) -> str:
        return self.signs[0].relation if self.signs else ""

    @cached_property
    def labels(self) -> frozenset[str]:
        """The labels and numbers of the rows in which its own signs stand."""
        block = self.passage.block
        if not isinstance(block, Display):
            return frozenset()
        return frozenset(name for sign in self.signs[self.inherited :] for name in block.names_at(sign.offset))

    def relation(self, step: int = 0) -> str:
        """The text of one step, on one line."""
        sides = (" ".join(member.text.string.split()) for member in self.members[step : step + 2])
        return f" {self.signs[step].relation} ".join(sides)

    def __str__(self) -> str:
        steps = (f" {sign.spelled} {member.text}" for sign, member in zip(self.signs, self.members[1:], strict=True))
        return " ".join((self.members[0].text.string + "".join(steps)).split())


def split(text: str) -> tuple[syntax.Statement, ...]:
    """May raise `Unreadable`."""
    statements = syntax.split(text)
    if sum(len(statement.signs) for statement in statements) > MOST_SIGNS:
        raise Unreadable(Diagnostic(f"the formula has more relation signs than the limit of {MOST_SIGNS:,}"))
    return statements


def statements_of(passages: Sequence[Passage], has_patterns: bool) -> list[DisplayedStatement]:
    r"""All statements in reading order. A chain that goes on from an earlier display gets that one's sides in front.

    `\leftarrow` assigns, unless the user has declared patterns, for which it is an operator.
    """
    statements: list[DisplayedStatement] = []
    open_chain: int | None = None  # The place of the statement that the next display may continue.
    values_by_label: dict[str, str] = {}
    vocabulary = Vocabulary.of([passage.block.text.string for passage in passages])
    for passage in passages:
        text = _prepared_text(passage, values_by_label, has_patterns)
        try:
            new = list(_statements_in(passage, text, vocabulary))
        except Unreadable:
            new = []
            if not passage.is_inline:
                open_chain = None
        for statement in new:
            if open_chain is not None and not passage.is_inline:
                if _carries_on(statement, statements[open_chain]):
                    statements[open_chain] = _extended(statements[open_chain], statement.members[0])
                    statement = _continued(statements[open_chain], statement)
                elif not statement.members[0].text.string:
                    statement = _continued(statements[open_chain], statement)
            if not passage.is_inline and not statement.is_aside:
                open_chain = len(statements)
            statements.append(statement)
            values_by_label.update(dict.fromkeys(statement.labels, f" ({statement.members[-1].text}) "))
    return _with_functions(statements)


def _prepared_text(passage: Passage, values_by_label: Mapping[str, str], has_patterns: bool) -> Text:
    """The formula with the values of the equations that it cites, and with what the words around it say."""
    text = passage.block.text.sub(_CITED_FORMULA, lambda cited: values_by_label.get(cited[1], cited[0]))
    text = text.sub(_BRACED_BRACKET, lambda bracket: bracket[1] + bracket[2])
    if passage.is_inline:
        text = _with_what_words_say(text, passage)
    return text if has_patterns else text.sub(_ASSIGNMENT, ":=")


def _with_functions(statements: list[DisplayedStatement]) -> list[DisplayedStatement]:
    r"""The statements, in which each side now knows which of its letters are functions.

    `f(a + b)` is a call if the document has `f(x)` more often than an `f` that no bracket follows. So is
    `\sigma(W x)`, whose letter is commonly a function's, if that never stands without a bracket.
    """
    votes: Counter[str] = Counter()
    for member in (member for statement in statements for member in statement.members if statement.signs):
        votes.update(term.name.base for term in member.term.walk() if term.form is Form.CALL and term.name)
        votes.subtract(_unbracketed(member.term))
    functions = {base for base, count in votes.items() if count > 0}
    terms = [member.term for statement in statements for member in statement.members]
    if usual := _USUAL_FUNCTIONS.intersection(base for term in terms for base in _bracketed(term)):
        functions |= usual.difference(base for term in terms for base in _unbracketed(term))
    members: dict[int, Side] = {}

    def known(member: Side) -> Side:
        # A chain that goes on in another display must still share its sides with the one before.
        applied = tuple(sorted(functions.intersection(_bracketed(member.term))))
        return members.setdefault(id(member), member._replace(functions=applied) if applied else member)

    return [replace(statement, members=tuple(map(known, statement.members))) for statement in statements]


def _bracketed(term: TextTerm) -> list[str]:
    """The letters that stand before a bracket, and have not been taken for functions."""
    pairs = (pair for part in term.walk() if part.form is Form.PRODUCT for pair in pairwise(part.parts))
    return [
        first.name.base
        for first, second in pairs
        if first.form is Form.NAME and first.name and _BRACKET.match(second.text)
    ]


def _with_what_words_say(text: Text, passage: Passage) -> Text:
    """A formula in a sentence as an equation, if the words around it make one.

    "Setting $b$ to zero" gives `b = 0`, "$H$ is idempotent" `H H = H`, and "$x$ has mean $m$" `m = E[x]`.
    """
    if (moment := moment_in_words(passage.before)) and term_of(moment[1]).form is Form.NAME and "=" not in text.string:
        return text + f" = {moment[0]}[{moment[1]}]"
    value = value_in_words(passage.before, passage.after)
    if not (value or is_called_idempotent(passage.before, passage.after)) or term_of(text.string).form is not Form.NAME:
        return text
    return text + (f" = {value}" if value else f" {text.string} = {text.string}")


def _unbracketed(term: TextTerm) -> Counter[str]:
    r"""How often each letter stands with no bracket after it, other than as in `\nabla f`, where a function may."""
    varied = (part.parts[-1].core for part in term.walk() if part.form is Form.DERIVATIVE and part.parts)
    return _letters(term.walk()) - _letters(varied) - Counter(_bracketed(term))


def _letters(terms: Iterable[TextTerm]) -> Counter[str]:
    return Counter(term.name.base for term in terms if term.form is Form.NAME and term.name)


def _statements_in(passage: Passage, text: Text, vocabulary: Vocabulary) -> Iterator[DisplayedStatement]:
    r"""The statements of one formula, without the ranges, clauses and tags, which only qualify them.

    In `a = b, \quad i = 1, \dots, n` the second part is a range, and in `a = b \text{ if } x > 0` a clause. In
    `a = b \Rightarrow c = d`, the first statement is a premise of the second, and of any listed after that. A tag is a
    name before a colon. All statements get the formula's ranges, and `Cue.RESTRICTS` if it ends in words, or has a
    footnote or a cancelled part.
    """
    written = [with_whole_conditions(chain) for chain in split(text.string)]
    statements: list[DisplayedStatement] = []
    ranges: dict[str, str] = {}
    unqualified = 0  # The place of the first statement since the last clause.
    for number, chain in enumerate(written):
        statement = _statement(passage, text, number, chain, vocabulary)
        is_tag = number + 1 < len(written) and written[number + 1].connective == "colon" and not statement.signs
        if stated := _RANGE.fullmatch(_SPACING.sub("", text.string[slice(*chain.span)])):
            ranges |= dict.fromkeys(stated[1].split(","), f"{stated[2]}..{stated[3]}")
        elif statements and _is_clause(chain, statement):
            # A clause speaks of the statements since the last row that had one.
            unqualified = min(unqualified, len(statements) - 1)
            statements[unqualified:] = [_qualified(earlier, statement) for earlier in statements[unqualified:]]
            unqualified = len(statements)
        elif statements and chain.connective in ("implies", "iff"):
            premises = _row_before(statements, written)
            statements[-len(premises) :] = [replace(premise, is_premise=True) for premise in premises]
            statements.append(replace(statement, premises=tuple(premises)))
        elif statements and statements[-1].premises and chain.connective in ("comma", "words"):
            statements.append(replace(statement, premises=statements[-1].premises))
        elif not is_tag:
            statements.append(statement)
    end = max((chain.span.end for chain in written), default=0)
    remark = Cue.RESTRICTS if _REMARK.search(text.string, end) or _DOUBTFUL.search(text.string) else Cue.NONE
    return (replace(statement, ranges=ranges, own_cues=statement.own_cues | remark) for statement in statements)


def _statement(
    passage: Passage, text: Text, number: int, written: syntax.Statement, vocabulary: Vocabulary
) -> DisplayedStatement:
    """One chain with its sides respelled, and without a last sign that nothing follows."""
    texts = [with_separable_parts(vocabulary.respelled(text[slice(*each.span)])) for each in written.members]
    members = [
        Side(side_text, each.span.start) for side_text, each in zip(with_points(texts), written.members, strict=True)
    ]
    signs = [Sign(text[slice(*sign.span)], sign.text, sign.span.start) for sign in written.signs]
    while signs and not members[-1].text.string:
        members, signs = members[:-1], signs[:-1]
    is_aside = bool(_EXPLAINING.search(written.words))
    cues = Cue.AFFIRMS if is_aside else Cue.PASSES if _ONE_CASE.search(written.words) else Cue.NONE
    return DisplayedStatement(passage, number, tuple(members), tuple(signs), cues, is_aside)


def _is_clause(written: syntax.Statement, statement: DisplayedStatement) -> bool:
    """Whether it qualifies what stands before it: after "if" or "for", or as a set or a short bound after a comma."""
    if _CONDITIONAL.search(written.words):
        return True
    if written.connective not in ("comma", "words"):
        return False
    names_something = any(member.term.form is Form.NAME for member in statement.members)
    is_short = all(len(member.text) < _SHORTEST_CLAIM for member in statement.members)
    return statement.first_sign == r"\in" or (statement.first_sign in INEQUALITIES and names_something and is_short)


def _qualified(statement: DisplayedStatement, clause: DisplayedStatement) -> DisplayedStatement:
    """The statement with the clause as a premise. One that is no relation, as "for large $n$", can only be a cue."""
    if not clause.signs:
        return replace(statement, own_cues=statement.own_cues | Cue.RESTRICTS)
    return replace(statement, premises=(*statement.premises, clause))


def _row_before(statements: list[DisplayedStatement], written: Sequence[syntax.Statement]) -> list[DisplayedStatement]:
    """The premises of an arrow: the last statement, and those joined to it by commas or "and"."""
    start = len(statements) - 1
    while start and written[statements[start].number].connective in ("comma", "words"):
        start -= 1
    return statements[start:]


def _continued(earlier: DisplayedStatement, statement: DisplayedStatement) -> DisplayedStatement:
    """A chain that starts with its sign, with the members of the one before it put in front."""
    members, signs = (*earlier.members, *statement.members[1:]), (*earlier.signs, *statement.signs)
    premises = earlier.premises + statement.premises
    return replace(statement, members=members, signs=signs, inherited=len(earlier.signs), premises=premises)


def _carries_on(statement: DisplayedStatement, earlier: DisplayedStatement) -> bool:
    """Whether a display goes on in the middle of the side that ended the one before it, as `+ c` does after `a = b`."""
    passage = statement.passage
    if statement.number or earlier.passage.index != passage.last_display or passage.before.strip():
        return False
    opening = statement.members[0].text.string.lstrip("& ")
    ending = earlier.members[-1].text.string.rstrip("&\\ \n")
    if opening.startswith("-"):
        return not statement.signs
    return opening.startswith(tuple(syntax.BINARY)) or ending.endswith(tuple(syntax.BINARY - {"*"}))


def _extended(earlier: DisplayedStatement, continuation: Side) -> DisplayedStatement:
    """The statement with more text at the end of its last member."""
    last = earlier.members[-1]
    return replace(earlier, members=(*earlier.members[:-1], last._replace(text=last.text + " " + continuation.text)))
