"""The rules and the constraints that one statement gives, each with the place where it stands."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from eqcheck.documents.context.formulas.names import Name
from eqcheck.documents.context.formulas.rewriting import subject_of
from eqcheck.documents.context.formulas.terms import NAMED, OPERATORS, Form, TextTerm, quantities
from eqcheck.documents.context.task import Footing, Hypothesis
from eqcheck.documents.context.text.cues import Cue
from eqcheck.documents.context.text.statements import INEQUALITIES, PROPORTIONAL, DisplayedStatement, Side
from eqcheck.symbolic.latex.statements import DEFINING

Position = tuple[int, int]

_IN_LAW = re.compile(r"\\(?:overset|stackrel)\s*(?:\{\s*(?:\\[a-z]+\s*)?\{?\s*)?(?:[dDL]|law|dist)\b")
r"""`\overset{d}{=}` equates two laws, and lets neither variable stand for the other."""


@dataclass(frozen=True, eq=False)
class Assertion:
    """A relation between two sides of a statement. As some step sees it, with a footing, it becomes a `Hypothesis`."""

    left: Side
    sign: str
    right: Side
    statement: DisplayedStatement

    @cached_property
    def sides(self) -> tuple[TextTerm, TextTerm]:
        return self.left.term, self.right.term

    @cached_property
    def quantities(self) -> frozenset[Name]:
        """Its names, without indices and the marks of an estimate."""
        return frozenset(name.undecorated.unindexed for side in self.sides for name in quantities(side.free))

    @cached_property
    def since(self) -> Position:
        """The position from which it is in force. A "where" reaches back to before the display that it explains."""
        explained = self.statement.explained
        return self.statement.position if explained is None else (explained, -1)

    @cached_property
    def abbreviates(self) -> bool:
        """Whether it gives a name to a formula, and so restricts nothing. `a = 0` and `a = b` single out a case."""
        value = self.right.term.core
        return subject_of(self.left.term) is not None and bool(value.free) and value.form is not Form.NAME

    @property
    def starts_afresh(self) -> bool:
        """Whether earlier values of its left side no longer count, as after "let" or with `:=`."""
        statement = self.statement
        return Cue.INTRODUCES in statement.cues or statement.signs[0].spelled in DEFINING

    def hypothesis(self, footing: Footing, is_distant: bool = False, is_near: bool = True) -> Hypothesis:
        is_reversed = self.right is self.statement.members[0]
        functions = tuple(sorted({*self.left.functions, *self.right.functions}))
        left, right = self.left.text.string, self.right.text.string
        return Hypothesis(left, self.sign, right, footing, is_distant, is_near, is_reversed, functions)


def _is_atom(term: TextTerm) -> bool:
    return term.core.form in (*NAMED, *OPERATORS) or (term.core.head == "log" and subject_of(term) is not None)


def rules_in(statement: DisplayedStatement, end: int | None = None) -> Iterator[Assertion]:
    """The substitutions that a chain allows, up to its member `end`.

    In `a = b = c = d = e`, the first member gets the values `e`, `b` and `d`: the result, the definition, and the last
    but one. Any other member that is a single name, call or operator has the two ends as its values.
    """
    for run, sign in _runs(statement, end):
        first, *middle, last = run
        values = (last, *middle[:1], *middle[1:][-1:])
        pairs = [(first, value) for value in values]
        if sign == "=":
            reversible = [each for each in run[1:] if _is_atom(each.term) and not each.term.core.is_built_in]
            if subject_of(first.term) is None and subject_of(last.term) is None and last not in reversible:
                reversible.append(last)  # An equation between two formulas may be used in either direction.
            pairs += [(member, value) for member in reversible for value in (first, last) if value is not member]
        for left, right in pairs:
            is_listing = right.term.form is Form.LIST or right.term.core.head == r"\dots"
            # No rule replaces a number, has its own left side in its value, or gives a list or `\dots` as a value.
            if left.term.free and left.term.key not in right.term.keys and not is_listing:
                yield Assertion(left, sign, right, statement)


def _runs(statement: DisplayedStatement, end: int | None) -> Iterator[tuple[Sequence[Side], str]]:
    """Each longest run of equal members; and the first member with those that it is only proportional to."""
    members, signs = statement.members[: None if end is None else end + 1], statement.signs[:end]
    relations = ["" if _IN_LAW.search(sign.text.string) else sign.relation for sign in signs]
    start = 0
    for place, relation in enumerate((*relations, "")):
        if relation != "=":
            if place > start and members[start].text.string:
                yield members[start : place + 1], "="
            start = place + 1
    if PROPORTIONAL in relations and set(relations) <= {"=", PROPORTIONAL}:
        yield (members[0], *members[relations.index(PROPORTIONAL) + 1 :]), PROPORTIONAL


def constraints_in(statement: DisplayedStatement) -> Iterator[Assertion]:
    """The relations of a chain that do more than give a name its value.

    They are an equation such as `A x = b` or `H = H H`, the last step of a chain that ends in a number, as in
    `f'(x) = 2 x - a = 0`, and each inequality.
    """
    for run, sign in _runs(statement, None):
        first, last = run[0], run[-1]
        subject = subject_of(first.term)
        restricts = not _is_worked_out(run) or statement.cues & (Cue.DEMANDS | Cue.INTRODUCES)
        # An update, `w := w - g`, is no equation.
        is_implicit = subject and subject.term.key in last.term.keys and statement.signs[0].spelled not in DEFINING
        if sign == "=" and (subject is None or is_implicit) and restricts:
            yield Assertion(first, sign, last, statement)
        if sign == "=" and len(run) > 2 and not last.term.free:
            yield Assertion(run[-2], sign, last, statement)
    for left, written, right in zip(statement.members, statement.signs, statement.members[1:], strict=False):
        if written.relation in INEQUALITIES and left.text.string:
            yield Assertion(left, written.relation, right, statement)


def _is_worked_out(run: Sequence[Side]) -> bool:
    """Whether a chain, or a formula in the same names, works out its first member, and so restricts nothing."""
    first, last = run[0].term, run[-1].term
    if not last.free or not first.free or last.core.form is Form.NAME:
        return False
    return len(run) > 2 or (not first.forms.isdisjoint(OPERATORS) and quantities(last.free) <= quantities(first.free))
