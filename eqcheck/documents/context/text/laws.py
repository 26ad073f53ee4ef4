"""The loose ways in which laws are written, brought to one form."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from eqcheck.documents.context.formulas.parser import is_law, term_of
from eqcheck.documents.context.formulas.rewriting import arguments_of
from eqcheck.documents.context.formulas.terms import Form, TextTerm
from eqcheck.documents.text import Text
from eqcheck.symbolic.errors import Span
from eqcheck.symbolic.latex import statements as syntax


def with_whole_conditions(written: syntax.Statement) -> syntax.Statement:
    r"""The statement with all before its `\sim` as one side, since the `=` of `y | z = 1 \sim N(0, 1)` is no step."""
    signs = [sign.text for sign in written.signs]
    first = written.members[0]
    if r"\sim" not in signs[1:] or not any(token.text in ("|", r"\mid") for token in first.tokens):
        return written
    end = signs.index(r"\sim")
    span = Span(first.span.start, written.members[end].span.end)
    tokens = (*(token for member in written.members[: end + 1] for token in member.tokens), *written.signs[:end])
    whole = syntax.Member(tuple(sorted(tokens, key=lambda token: token.span)), span)
    return replace(written, members=(whole, *written.members[end + 1 :]), signs=written.signs[end:])


def with_points(members: Sequence[Text]) -> list[Text]:
    """The sides of `p(y | x) = N(m, v)` with the point put in, as `N(y; m, v)`: the law stands for its density."""
    density = term_of(members[0].string).core if len(members) > 1 else None
    if density is None or density.form is not Form.DENSITY or density.parts[0].signs[1:2] not in ((), (r"\mid",)):
        return list(members)
    point = arguments_of(density)[0]
    return [_at(point, each) if point.core.form is Form.NAME else each for each in members]


def _at(point: TextTerm, member: Text) -> Text:
    """`N(y; m, v)` for `N(m, v)`. Anything but a law that lacks the point is returned as it is."""
    law = term_of(member.string)
    if not is_law(law):
        return member
    inside = law.parts[0]
    if inside.origin is None or not set(inside.signs) <= {"", ","} or point.core.name in inside.names:
        return member
    return Text.join([member[: inside.origin.start], f"{point.text}; ", member[inside.origin.start :]])
