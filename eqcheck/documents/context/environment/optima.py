r"""The objective of `\min_w f(w) + g(w)`, which authors seldom put in brackets."""

from __future__ import annotations

import re
from collections.abc import Iterator

from eqcheck.documents.context.formulas.terms import Form
from eqcheck.documents.context.text.cues import SENTENCE_END, last_sentence
from eqcheck.documents.context.text.statements import DisplayedStatement, Side
from eqcheck.documents.text import Text

OPTIMISED = r"\text{ optimises }"
"""The sign of an `Assertion` whose left side is a variable, and whose right side is optimised in it."""
_DIRECTION = re.compile(r"(min|max)(?:im|\}?_)", re.I)
_CONSTRAINED = re.compile(r"\b(?:subject to|s\.\s?t\b|constrain)", re.I)
_RELAXED = re.compile(r"lagrang|multiplier|penal|unconstrained|without", re.I)
"""The constraint has become a part of the objective, or has been dropped."""
_CLOSED_RANGE = re.compile(r"=|\\[lg]eq?(?![a-z])|\\(?:succ|prec)eq|\\in\s*(?:\\left)?(?:\[|\\\{)")
r"""Below a `\min`. An optimum in an open range, such as `s > 0`, has no slope all the same."""


def objectives_in(statement: DisplayedStatement) -> Iterator[tuple[Side, Side]]:
    """The variable and the objective of each member that opens with an optimum over one name."""
    for member in statement.members if not statement.passage.is_inline else ():
        optimum = member.term.summands()[0].term
        while optimum.form is Form.OPTIMUM and not optimum.variables and optimum.parts:
            optimum = optimum.parts[-1]  # Past an `\arg`.
        if optimum.form is Form.OPTIMUM and len(optimum.variables) == 1 and (body := optimum.parts[-1].origin):
            variable = Text.standing_for(str(optimum.variables[0]), None)
            yield member._replace(text=variable), member._replace(text=member.text[body.start :])


def is_constrained(objective: DisplayedStatement, optimum: DisplayedStatement) -> bool:
    r"""Whether the optimum is sought under a constraint, as with "subject to" or `\min_{w \ge 0}`.

    Then a zero slope is neither necessary nor sufficient.
    """
    terms = (term for member in objective.members for term in member.term.walk())
    if any(term.form is Form.OPTIMUM and _CLOSED_RANGE.search(str(term.gaps[0])) for term in terms):
        return True
    passage = objective.passage
    own = f"{last_sentence(passage.before)} {passage.block.text} {SENTENCE_END.split(passage.after)[0]}"
    texts = (own, last_sentence(optimum.passage.before))
    return any(map(_CONSTRAINED.search, texts)) and not _RELAXED.search(last_sentence(passage.before))


def is_minimised(objective: DisplayedStatement, optimum: DisplayedStatement) -> bool | None:
    """Whether the two statements, with the sentences that lead to them, speak of a minimum and not of a maximum.

    None if they speak of neither, or of both.
    """
    texts = (f"{last_sentence(each.passage.before)} {each}" for each in (objective, optimum))
    said = {word.lower() for text in texts for word in _DIRECTION.findall(text)}
    return said == {"min"} if len(said) == 1 else None
