r"""Sums and integrals over all values of a random variable: `\sum_z`, `\sum_{s' \in \mathcal{S}}`, `\int \dots dz`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from eqcheck.symbolic.errors import Span, Unsupported
from eqcheck.symbolic.latex.names import plain_text, spelling
from eqcheck.symbolic.latex.surface import (
    Item,
    Items,
    base_of,
    descendants,
    font_of,
    subscript_of,
    superscripts_of,
    text_of,
)
from eqcheck.symbolic.meaning import indices, integrals, terms
from eqcheck.symbolic.meaning.probability import densities
from eqcheck.symbolic.meaning.probability import survey as surveying
from eqcheck.symbolic.meaning.probability.survey import listed, name_in, overview
from eqcheck.symbolic.meaning.reader import Binding, Cursor, Reader
from eqcheck.symbolic.tree.nodes import Expr, Run, Symbol, Total
from eqcheck.symbolic.tree.walk import is_probabilistic


def total(reader: Reader, cursor: Cursor) -> Expr | None:
    """Read the sum or integral at the cursor, if it is over all values of random variables."""
    sign = text_of(base_of(cursor.items[cursor.position]))
    if sign == r"\sum":
        return _sum(reader, cursor)
    return _integral(reader, cursor) if sign in integrals.SIGNS else None


def _sum(reader: Reader, cursor: Cursor) -> Expr | None:
    r"""Read `\sum_z` with its body. None if z is an index, or runs over a declared set."""
    start, sign = cursor.position, cursor.items[cursor.position]
    names = surveying.summed_over(sign)
    named = [name.name for part in names if (name := name_in(part))]
    if not named or not all(_is_a_variable(reader, name, cursor.rest()) for name in named):
        return None
    if any(name.name in reader.scope.named for item in subscript_of(sign)[-1:] if (name := spelling(item))) and any(
        text_of(item) == r"\in" for item in subscript_of(sign)
    ):
        return None  # a declared set
    cursor.take()
    variables = _variables(reader, names)
    with reader.binding(*_bindings(variables)):
        first, body = cursor.position, terms.signed_term(reader, cursor)
        later = terms.later_terms(cursor, lambda item: text_of(base_of(item)) == r"\sum")
        body = terms.with_later_terms(reader, cursor, first, body, later, named, "a sum")
    return _over(body, variables, True, cursor.since(start))


def _is_a_variable(reader: Reader, name: str, rest: Items) -> bool:
    """Whether the name under a sum is a random variable, and no index.

    An index has a range from its declaration or from the family that it indexes, and a random variable has none.
    """
    if name in reader.scope.indices:
        return False
    # The subscripts of later sums bind names, and index nothing.
    is_index = name in indices.mentioned([item for item in rest if text_of(base_of(item)) != r"\sum"])
    if name not in indices.USUAL_LETTERS:
        if is_index and not overview(reader).letters:
            return False
        return name not in reader.scope.named or reader.guess(name).random or name in overview(reader).variables
    brackets = (bracket for item in descendants(rest) if (bracket := surveying.bracket_at([item], 0)))
    is_argument = any(name in map(text_of, bracket.items) for bracket in brackets)
    return bool(overview(reader).letters) and is_argument and not is_index


def _integral(reader: Reader, cursor: Cursor) -> Expr | None:
    """Read an integral over the whole range in which an abstract density stands. None for any other."""
    start, sign = cursor.position, cursor.items[cursor.position]
    limits = [plain_text(script).lstrip("+") for script in (subscript_of(sign), *superscripts_of(sign))]
    if (len(limits) > 1 and limits != [r"-\infty", r"\infty"]) or not overview(reader).letters:
        return None
    rest = cursor.rest()[1:]
    body, names, count = _taken_apart(reader, rest, subscript_of(sign))
    if not body or not names:
        return None
    variables = _variables(reader, names)
    with reader.binding(*_bindings(variables)):
        value = terms.expression(reader, body, sign.span)
    if not is_probabilistic(reader.unfold(value)):
        return None
    cursor.take(1 + count)
    return _over(value, variables, False, cursor.since(start))


def _taken_apart(reader: Reader, rest: Items, region: Items) -> tuple[Items, list[Items], int]:
    """The integrand, the variables, and how many items they take. Without a differential, the subscript names them."""
    marks = [place for place in range(len(rest)) if _differential_at(rest, place)]
    depth = 1
    for place, item in enumerate(rest):
        depth += integrals.SIGNS.get(text_of(base_of(item)), 0)
        if place in marks:
            depth -= 1
        if not depth:
            names, end = [], place
            while differential := _differential_at(rest, end):
                names.append(differential[0])
                end += differential[1]
            if place:
                return rest[:place], names, end
            term = _term(rest[end:])
            return term, names, end + len(term)
    is_named = all((name := name_in(part)) and name.name in overview(reader).variables for part in listed(region))
    return _term(rest), listed(region) if is_named else [], len(_term(rest))


def _differential_at(items: Items, place: int) -> tuple[Items, int] | None:
    """The variable of a differential that starts here, and how many items the differential takes."""
    ahead = integrals.split_differentials(items[place : place + 1])
    count = 1 if len(ahead) == 2 else 2
    ahead = ahead if count == 1 else items[place : place + 2]
    is_mark = len(ahead) == 2 and text_of(ahead[0]) == "d" and font_of(ahead[0]) not in ("bold", "cal")
    return (ahead[1:], count) if is_mark and name_in(ahead[1:]) else None


def _term(items: Sequence[Item]) -> Items:
    ends = (place for place, item in enumerate(items) if place and text_of(item) in terms.SIGNS)
    return tuple(items[: next(ends, None)])


def _variables(reader: Reader, names: Sequence[Items]) -> list[Symbol | Run]:
    """The variables or runs to total over. For the event X = x, that is its value x."""
    arguments = [getattr(each, "right", each) for each in densities.arguments(reader, names)]
    variables = [replace(each, span=None) for each in arguments if isinstance(each, Symbol | Run)]
    if len(variables) < len(arguments):
        raise Unsupported("an event cannot be summed over")
    return variables


def _bindings(variables: Sequence[Symbol | Run]) -> list[Binding]:
    return [Binding(each) for each in variables if isinstance(each, Symbol) and not each.indices]


def _over(body: Expr, variables: Sequence[Symbol | Run], is_sum: bool, span: Span) -> Expr:
    for variable in variables:
        body = Total(body, variable, is_sum, span=span)
    return body
