"""The form of each name at each statement, inferred over the whole document."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from eqcheck.documents.context.formulas.forms import SCALAR, Sort, evidence, solve, sorts_in
from eqcheck.documents.context.formulas.terms import TextTerm
from eqcheck.documents.context.text.statements import DisplayedStatement
from eqcheck.symbolic.latex.statements import OPERATORS

_WEIGHT_OF_WORDS = 3
"""A description in the prose counts as much as this many formulas."""


class Beliefs:
    """It starts from a vote on how each name is written, and then lets each formula correct what it contradicts.

    The first sweep runs backwards, so that a name which is explained late is known from its first use. The second runs
    forwards and records where each form changes, since a document may use one letter in several senses.
    """

    def __init__(self, statements: Sequence[DisplayedStatement], described: Iterable[tuple[Sort, int]]) -> None:
        votes: dict[Sort, Counter[int]] = defaultdict(Counter)
        for sort, form in described:
            votes[sort][form] += _WEIGHT_OF_WORDS
        for member in (member for statement in statements for member in statement.members):
            for sort, form in evidence(member.term):
                votes[sort][form] += 1
        current = {sort: counted.most_common(1)[0][0] for sort, counted in votes.items()}
        settled = {sort: form for sort, form in current.items() if SCALAR not in votes[sort] or len(votes[sort]) == 1}
        for statement in reversed(statements):
            current |= _corrections(statement, current, settled)
        self._history = {sort: [((-1, -1), form)] for sort, form in current.items()}
        for statement in statements:
            for sort, form in _corrections(statement, current, settled).items():
                current[sort] = form
                self._history.setdefault(sort, []).append((statement.position, form))

    def about(self, terms: Iterable[TextTerm], statement: DisplayedStatement) -> dict[Sort, int]:
        """The form that each sort in the terms has at the statement, where anything speaks for one."""
        forms = {}
        for sort in sorted({sort for term in terms for sort in sorts_in(term)}):
            history = self._history.get(sort, [])
            if place := bisect_right(history, statement.position, key=lambda change: change[0]):
                forms[sort] = history[place - 1][1]
        return forms


def _corrections(
    statement: DisplayedStatement, beliefs: Mapping[Sort, int], settled: Mapping[Sort, int]
) -> dict[Sort, int]:
    """The beliefs that must change for the statement's shapes to agree.

    Scalars fit any formula, even a garbled one. So what all votes call an array, or a scalar, is `settled` and remains
    one.
    """
    terms = [member.term for member in statement.members if member.text.string]
    are_alike = all(sign.spelled in OPERATORS for sign in statement.signs)
    solved = solve([terms] if are_alike and terms else [[term] for term in terms], beliefs, trusts_bold=True) or {}
    changed = ((sort, form) for sort, form in solved.items() if form != beliefs.get(sort, SCALAR))
    return {sort: form for sort, form in changed if (form == SCALAR) == (settled.get(sort, form) == SCALAR)}
