"""What a statement says of a random variable: its law, and the mean and the variance of a normal one."""

from __future__ import annotations

from collections.abc import Iterator

from eqcheck.documents.context.formulas.parser import is_law
from eqcheck.documents.context.formulas.rewriting import arguments_of
from eqcheck.documents.context.formulas.terms import Form, TextTerm
from eqcheck.documents.context.text.statements import DISTRIBUTED, DisplayedStatement, Side
from eqcheck.documents.text import Text

_NORMAL = ("N", "MVN", "Normal")


def stated_moments(statement: DisplayedStatement) -> Iterator[tuple[Side, Side]]:
    r"""The equations `E[w | D] = m` and `Var[w | D] = S`, from `w | D \sim N(m, S)` or `p(w | D) = N(w; m, S)`.

    There is none for the variance if the last parameter might be a deviation or a precision.
    """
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
            return  # In `p(w) = N(y; m, S)`, the law is not that of `w`.
    else:
        return
    if quantity.form is Form.LIST and quantity.signs[1:2] != (r"\mid",):
        return  # A joint law, or one with parameters.
    operators = ("E",) if has_unclear_spread(law) else ("E", r"\operatorname{Var}")
    for operator, value in zip(operators, parameters[-2:], strict=False):
        yield _respelled(first, f"{operator}[{quantity.text}]"), _respelled(last, value.text)


def stated_law(statement: DisplayedStatement) -> tuple[Side, Side] | None:
    r"""The two sides of `y | x \sim N(m, v)`, as it stands or from `p(y | x) = N(y; m, v)`.

    None if the statement gives no named law to a variable: `y \sim (0, 1)` names none, `p(x, y)` is a joint density,
    and `q(y)` is not the model's.
    """
    first, last = statement.members[0], statement.members[-1]
    if statement.first_sign == DISTRIBUTED:
        is_named = statement.members[1].term.core.form is not Form.FENCE and first.term.core.form is not Form.CALL
        return (first, statement.members[1]) if first.term.names and is_named else None
    density, law = first.term.core, last.term.core
    if density.form is not Form.DENSITY or density.head != "p" or any(sign.relation != "=" for sign in statement.signs):
        return None
    if not is_law(law):
        return None
    quantity, (point, *parameters) = density.parts[0], arguments_of(law)
    if quantity.signs[1:2] not in ((), (r"\mid",)) or point.key != _variable_of(quantity).key or not parameters:
        return None
    named = f"{law.name}({', '.join(each.text for each in parameters)})"
    return _respelled(first, quantity.text), _respelled(last, named)


def _respelled(member: Side, text: str) -> Side:
    return member._replace(text=Text.standing_for(text, None))


def has_unclear_spread(law: TextTerm) -> bool:
    """Whether it is a normal law whose last parameter is a small letter: a variance, a deviation or a precision."""
    spread = arguments_of(law)[-1].core if _is_normal(law) else law
    return spread is not law and spread.form is Form.NAME and spread.name is not None and not spread.name.is_capital


def _is_normal(law: TextTerm) -> bool:
    return law.form is Form.CALL and law.name is not None and law.name.glyph in _NORMAL


def _variable_of(quantity: TextTerm) -> TextTerm:
    return quantity.parts[0] if quantity.form is Form.LIST else quantity
