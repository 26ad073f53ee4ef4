"""What each step is by its form. The words around it can only make a claim of a definition."""

from __future__ import annotations

from eqcheck.documents.context.environment.environment import Environment
from eqcheck.documents.context.formulas.lookup import may_mean
from eqcheck.documents.context.formulas.rewriting import is_function_head, subject_of
from eqcheck.documents.context.formulas.terms import Form, TextTerm
from eqcheck.documents.context.task import Role
from eqcheck.documents.context.text.statements import DISTRIBUTED, PROPORTIONAL, DisplayedStatement
from eqcheck.symbolic.latex.statements import DEFINING, OPERATORS


def role_of(environment: Environment, statement: DisplayedStatement, step: int) -> Role:
    """The role of the step at `statement.signs[step]`, so 0 is a chain's first. The first rule that fits decides."""
    sign, (left, right) = statement.signs[step], (member.term for member in statement.members[step : step + 2])
    if not statement.members[step].text.string:
        return Role.EXPRESSION  # `= b`, with no chain to continue
    if sign.spelled == DISTRIBUTED and not step and environment.hypotheses.may_follow_from_model(statement):
        return Role.LAW  # `y \sim ...`, after laws of `y | x` and `x`
    if any(each.spelled == DISTRIBUTED for each in statement.signs[:step]) or sign.spelled in (DISTRIBUTED, r"\in"):
        return Role.MODEL
    if sign.spelled not in OPERATORS:
        return Role.MODEL if step else Role.EXPRESSION  # A sign that the engines cannot judge
    if sign.spelled == "=!":
        return Role.CONDITION  # `\overset{!}{=}`
    if sign.relation not in ("=", PROPORTIONAL):
        return Role.STEP if step else Role.EQUATION
    can_be_named = _can_be_named(environment, statement, left)
    if sign.spelled in DEFINING and (sign.spelled != r"\equiv" or can_be_named or subject_of(right)):
        return Role.DEFINITION  # `s := a + b`. Between two formulas, `\equiv` claims an identity.
    if _is_new(environment, statement, right, step + 1) or _is_matrix_of_new_names(environment, statement, left, right):
        return Role.DEFINITION  # `a + b = s`
    if can_be_named and _is_new(environment, statement, left, step) and left.core.form is not Form.DENSITY:
        # `s = a + b`. But `\hat{w} = ...` after an objective in `w` claims to be its optimum.
        is_optimum = not step and environment.hypotheses.at(statement).objectives(left)
        return Role.VALUE if is_optimum else Role.DEFINITION
    if can_be_named and (not step or left.core.form is not Form.NAME):
        return Role.VALUE  # `s = ...` for an `s` in use, or `... = f(x) = ...` later in a chain
    return Role.STEP if step else Role.EQUATION


def _can_be_named(environment: Environment, statement: DisplayedStatement, left: TextTerm) -> bool:
    """Whether it is a name, a function of names or a density, to which the user has given no value."""
    subject = subject_of(left)
    if subject is None or (name := subject.term.name) is None or subject.term.is_built_in:
        return False
    if subject.term.form is Form.CALL and not is_function_head(subject.term):
        return False
    declarations = environment.declared.about([subject.term.text], statement.passage)
    return not any(each.form == "definition" and each.name and may_mean(each.name, name) for each in declarations)


def _is_new(environment: Environment, statement: DisplayedStatement, term: TextTerm, place: int) -> bool:
    """Whether the term, which is the statement's member at `place`, is a name that gets its first value here.

    A first member is new if no earlier relation has it. A later one, as the `s` of `a + b = s`, must be a plain name
    that nothing has declared or mentioned. A "where" clause does not count the display that it explains.
    """
    subject = subject_of(term)
    if subject is None or (name := subject.term.name) is None or name.is_constant or subject.term.form is Form.DENSITY:
        return False
    others = (member.term for member in statement.members[: max(place, 1) + 1] if member.term is not term)
    if any(name in other.names for other in others) or environment.hypotheses.is_conclusion(statement):
        return False  # `x = 2 x + 1` defines nothing, and a theorem's conclusion is a claim.
    if place and (subject.term is not term.core or term.core.form is not Form.NAME):
        return False
    if environment.declared.about([subject.term.text], statement.passage) and place:
        return False
    since = statement.explained
    for other in environment.uses.get(name, ()):
        if other.position >= statement.position or (since is not None and other.passage.index >= since):
            break
        # A sentence that only speaks of the name says what it is, and that a chain ends in it is then a claim.
        if other.signs or place:
            return False
    # `x_2` is not new after `x_t = a x_{t-1}`, although no relation has it.
    return bool(place) or not name.parts or not environment.hypotheses.has_value(statement, term)


def _is_matrix_of_new_names(environment: Environment, statement: DisplayedStatement, *sides: TextTerm) -> bool:
    r"""Whether a side names the blocks of the other, as in `M = \begin{pmatrix} A & B \end{pmatrix}`."""
    for side in sides:
        cells = side.core.parts if side.core.form is Form.TABLE else ()
        if cells and all(_is_new(environment, statement, cell, 0) and cell.form is Form.NAME for cell in cells):
            return True
    return False
