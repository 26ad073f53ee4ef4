r"""The mean and the variance that a normal law states, as `w | D \sim \mathcal{N}(m, S)` does for `E[w | D]`."""

from __future__ import annotations

from collections.abc import Iterator

from eqcheck.documents.context.formulas.rewriting import arguments_of
from eqcheck.documents.context.formulas.terms import Form, Term
from eqcheck.documents.context.text.statements import DISTRIBUTED, Member, Statement
from eqcheck.documents.text import Text

_NORMAL = ("N", "MVN", "Normal")


def stated_moments(statement: Statement) -> Iterator[tuple[Member, Member]]:
    r"""Each moment with its value, from a law or from a density such as `p(w | D) = \mathcal{N}(w; m, S)`."""
    first, last = statement.members[0], statement.members[-1]
    subject, law = first.term.core, last.term.core
    if not _is_normal(law) or not statement.signs:
        return
    parameters = arguments_of(law)
    if statement.signs[-1].spelled == DISTRIBUTED and len(statement.signs) == 1 and len(parameters) == 2:
        quantity = subject.parts[0] if subject.form is Form.FENCE else subject
    elif subject.form is Form.DENSITY and all(sign.relation == "=" for sign in statement.signs):
        quantity = subject.parts[0]
        if len(parameters) != 2 and [each.key for each in parameters[:-2]] != [_variable_of(quantity).key]:
            return
    else:
        return
    if quantity.form is Form.LIST and quantity.signs[1:2] != (r"\mid",):
        return  # A joint law, or one with parameters.
    operators = ("E",) if has_unclear_spread(law) else ("E", r"\operatorname{Var}")
    for operator, value in zip(operators, parameters[-2:], strict=False):
        moment = Text.standing_for(f"{operator}[{quantity.text}]", None)
        yield first._replace(text=moment), last._replace(text=Text.standing_for(value.text, None))


def has_unclear_spread(law: Term) -> bool:
    """Whether it is a normal law whose last parameter is a small letter: a variance, a deviation or a precision."""
    spread = arguments_of(law)[-1].core if _is_normal(law) else law
    return spread is not law and spread.form is Form.NAME and spread.name is not None and not spread.name.is_capital


def _is_normal(law: Term) -> bool:
    return law.form is Form.CALL and law.name is not None and law.name.glyph in _NORMAL


def _variable_of(quantity: Term) -> Term:
    return quantity.parts[0] if quantity.form is Form.LIST else quantity
