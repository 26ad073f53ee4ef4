"""A formula's statements, sorted into chains of relations and the clauses that qualify them."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from eqcheck.documents.context.cues import Cue
from eqcheck.documents.context.heads import Form, head_of
from eqcheck.documents.context.mentions import plain
from eqcheck.documents.context.passages import Passage
from eqcheck.documents.text import Text
from eqcheck.symbolic.errors import Diagnostic, Span, Unreadable
from eqcheck.symbolic.latex.statements import BINARY, OPERATORS, Statement, split

INEQUALITIES = frozenset(sign for sign, operator in OPERATORS.items() if operator in ("<", "<=", ">", ">=", "!="))
EQUALITIES = frozenset(sign for sign, operator in OPERATORS.items() if operator == "=")
PROPORTIONAL = r"\propto"
MOST_SIGNS = 1000
"""In one formula."""
_RANGE = re.compile(r"((?:[a-z],)*[a-z])(?:=|\\in ?\\\{)([^,]+?),?(?:\d,)*\\dots,? ?(.+?)(?:\\\})?")
_REMARK = re.compile(r"\\text|\\footnote")
_CONDITIONAL = re.compile(r"\b(?:if|when|whenever|for|given|provided|assuming|on|at|subject|such)\b")
_EXPLAINING = re.compile(r"\b(?:where|with|using|since|because)\b")


class Part(NamedTuple):
    """A member or a sign."""

    whole: Text
    span: Span
    string: str
    """Its text on one line, or for a sign its one spelling."""
    block: int
    """The index of the formula that it stands in."""

    @property
    def text(self) -> Text:
        return self.whole[self.span.start : self.span.end]

    @property
    def is_equality(self) -> bool:
        return self.string in EQUALITIES


@dataclass(frozen=True)
class Chain:
    passage: Passage
    number: int
    """Its place among the statements of its formula."""
    members: tuple[Part, ...]
    signs: tuple[Part, ...]
    own_cues: Cue = Cue.NONE
    """From words inside the formula."""
    inherited: int = 0
    """How many of the members come from the displays that it continues."""
    ranges: dict[str, str] = field(default_factory=dict)
    """`1..n` for `i`."""
    premises: tuple[Chain, ...] = ()
    is_premise: bool = False
    """It holds only for the chains that have it among their premises."""
    follows: bool = False
    """An arrow leads to it."""

    @property
    def cues(self) -> Cue:
        return self.passage.cues | self.own_cues

    @property
    def is_aside(self) -> bool:
        """A "where" inside the display leads to it."""
        return Cue.EXPLAINS in self.own_cues

    @property
    def position(self) -> tuple[int, int]:
        return self.passage.index, self.number

    @property
    def first_sign(self) -> str:
        return self.signs[0].string if self.signs else ""

    def parts(self, step: int = 0) -> tuple[str, str, str]:
        sign = self.signs[step]
        return self.members[step].string, "=" if sign.is_equality else sign.string, self.members[step + 1].string

    def relation(self, step: int = 0) -> str:
        return " ".join(self.parts(step))

    def __str__(self) -> str:
        rest = (f" {sign.string} {member.string}" for sign, member in zip(self.signs, self.members[1:], strict=True))
        return self.members[0].string + "".join(rest)


def ranges_in(text: str) -> dict[str, str]:
    r"""From `i = 1, \dots, n` or `i \in \{1, \dots, n\}`."""
    found = _RANGE.fullmatch(plain(text)) if "dots" in text or "..." in text or "…" in text else None
    return dict.fromkeys(found[1].split(","), f"{found[2]}..{found[3]}") if found else {}


def statements_of(text: str) -> tuple[Statement, ...]:
    """May raise `Unreadable`."""
    statements = split(text)
    if sum(len(statement.signs) for statement in statements) > MOST_SIGNS:
        raise Unreadable(Diagnostic(f"the formula has more relation signs than the limit of {MOST_SIGNS:,}"))
    return statements


def chains_of(passage: Passage) -> list[Chain]:
    """May raise `Unreadable`."""
    text = passage.block.text
    statements = statements_of(text.string)
    chains: list[Chain] = []
    ranges: dict[str, str] = {}
    unqualified = 0
    for number, statement in enumerate(statements):
        chain = _chain(passage, number, statement)
        is_tag = number + 1 < len(statements) and statements[number + 1].connective == "colon" and not chain.signs
        if stated := ranges_in(text.string[slice(*statement.span)]):
            ranges |= stated
        elif chains and _is_clause(statement, chain):
            # A clause speaks of the chains since the last row that had one.
            unqualified = min(unqualified, len(chains) - 1)
            chains[unqualified:] = [_qualified(earlier, chain) for earlier in chains[unqualified:]]
            unqualified = len(chains)
        elif chains and statement.connective in ("implies", "iff"):
            premises = _row_before(chains, statements)
            chains[-len(premises) :] = [replace(premise, is_premise=True) for premise in premises]
            chains.append(replace(chain, premises=tuple(premises), follows=True))
        elif chains and chains[-1].follows and statement.connective in ("comma", "words"):
            chains.append(replace(chain, premises=chains[-1].premises, follows=True))
        elif not is_tag:
            chains.append(replace(chain, follows=statement.connective in ("implies", "iff")))
    end = max((statement.span.end for statement in statements), default=0)
    remark = Cue.RESTRICTS if _REMARK.search(text.string, end) else Cue.NONE
    if not (ranges or remark):
        return chains
    return [replace(chain, ranges=ranges, own_cues=chain.own_cues | remark) for chain in chains]


def _chain(passage: Passage, number: int, statement: Statement) -> Chain:
    text = passage.block.text
    members = [
        Part(text, member.span, " ".join(text.string[slice(*member.span)].split()), passage.index)
        for member in statement.members
    ]
    signs = [Part(text, sign.span, sign.text, passage.index) for sign in statement.signs]
    while signs and not members[-1].string:
        members, signs = members[:-1], signs[:-1]
    cues = Cue.EXPLAINS | Cue.DEFINES if _EXPLAINING.search(statement.words) else Cue.NONE
    return Chain(passage, number, tuple(members), tuple(signs), cues)


def _is_clause(statement: Statement, chain: Chain) -> bool:
    if _CONDITIONAL.search(statement.words):
        return True
    if statement.connective not in ("comma", "words"):
        return False
    names_something = any(head_of(member.string).form is Form.NAME for member in chain.members)
    is_short = all(len(member.string) < 25 for member in chain.members)
    return chain.first_sign == r"\in" or (chain.first_sign in INEQUALITIES and names_something and is_short)


def _qualified(chain: Chain, clause: Chain) -> Chain:
    if not clause.signs:
        return replace(chain, own_cues=chain.own_cues | Cue.RESTRICTS)
    return replace(chain, premises=(*chain.premises, clause))


def _row_before(chains: list[Chain], statements: tuple[Statement, ...]) -> list[Chain]:
    """The premises of an arrow: the last chain, and those joined to it by commas or "and"."""
    start = len(chains) - 1
    while start and statements[chains[start].number].connective in ("comma", "words"):
        start -= 1
    return chains[start:]


def continued(earlier: Chain, chain: Chain) -> Chain:
    """A chain that starts with its sign, with the members of the one before it put in front."""
    members, signs = (*earlier.members, *chain.members[1:]), (*earlier.signs, *chain.signs)
    premises = earlier.premises + chain.premises
    return replace(chain, members=members, signs=signs, inherited=len(earlier.members), premises=premises)


def carries_on(chain: Chain, earlier: Chain) -> bool:
    """Whether a display goes on in the middle of the member that ended the one before it."""
    words = chain.passage.before.strip()
    opening = chain.members[0].string.lstrip("& ")
    ending = earlier.members[-1].string.rstrip("&\\ ")
    return not words and (opening.startswith(tuple(BINARY - {"-"})) or ending.endswith(tuple(BINARY - {"*"})) or
                          (opening.startswith("-") and not chain.signs))  # fmt: skip


def extended(earlier: Chain, rest: Part) -> Chain:
    """The chain with more text at the end of its last member."""
    last = earlier.members[-1]
    whole = last.text + " " + rest.text
    joined = Part(whole, Span(0, len(whole)), f"{last.string} {rest.string}", last.block)
    return replace(earlier, members=(*earlier.members[:-1], joined))
