r"""The objective of `\min_w f(w) + g(w)`, which authors seldom put in brackets."""

from __future__ import annotations

from collections.abc import Iterator

from eqcheck.documents.context.formulas.terms import Form
from eqcheck.documents.context.text.statements import Member, Statement
from eqcheck.documents.text import Text

OPTIMISED = r"\text{ optimises }"


def objectives_in(statement: Statement) -> Iterator[tuple[Member, Member]]:
    """The variable and the objective of each member that opens with an optimum over one name."""
    for member in statement.members if not statement.passage.is_inline else ():
        optimum = member.term.summands()[0][2]
        while optimum.form is Form.OPTIMUM and not optimum.variables and optimum.parts:
            optimum = optimum.parts[-1]  # Past an `\arg`.
        if optimum.form is Form.OPTIMUM and len(optimum.variables) == 1 and (body := optimum.parts[-1].origin):
            variable = Text.standing_for(str(optimum.variables[0]), None)
            yield member._replace(text=variable), member._replace(text=member.text[body.start :])
