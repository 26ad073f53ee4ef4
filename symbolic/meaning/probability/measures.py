r"""The measure and the condition of a mean: `E_{q(z|x)}`, `E_{z \sim q}`, `E_{Y|X}` and `E[X \mid Y]`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeAlias

from eqcheck.symbolic.errors import Span, Unsupported
from eqcheck.symbolic.latex.names import plain_text
from eqcheck.symbolic.latex.surface import Items, span_of, split_at, text_of
from eqcheck.symbolic.meaning import terms
from eqcheck.symbolic.meaning.probability import densities, randomness
from eqcheck.symbolic.meaning.probability import survey as surveying
from eqcheck.symbolic.meaning.probability.survey import MID, Written, is_dots, listed, name_in, overview
from eqcheck.symbolic.meaning.reader import Reader
from eqcheck.symbolic.tree.nodes import Argument, Density, Expr, Mean, Symbol

Average: TypeAlias = Callable[[Expr], Expr]


def average(reader: Reader, subscript: Items, given: Items, span: Span) -> Average | None:
    """The function that takes a body's mean, under the measure in the subscript and the `given` condition.

    None if the claim has no measure, condition or density that would bear on it, so that an `Expectation` will do.
    """
    if not (subscript or given or overview(reader).letters):
        return None
    conditions = densities.arguments(reader, listed(given))
    if (measures := _measures(reader, subscript)) is not None:
        return lambda body: _nested(body, measures, conditions, span)
    # The subscript names no law, but at most variables and conditions, as in `E_{Y|X}`.
    names, *more = split_at(subscript, MID)
    if not (given or more or overview(reader).letters):
        return None
    conditions += densities.arguments(reader, [part for each in more for part in listed(each)])
    for condition in conditions:
        if isinstance(condition, Symbol) and condition.name not in overview(reader).variables:
            randomness.take_as_random(reader, condition)
    law = ambient(reader)
    averaged = _averaged(reader, names)

    def mean(body: Expr) -> Expr:
        if not averaged:
            randomness.guess_random(reader, body)
        # `E_X` leaves it to the rest of the claim what X is conditioned on.
        is_open = bool(averaged) and not conditions
        return Mean(body, replace(law, of=averaged, given=conditions, is_open=is_open), span=span)

    return mean


def is_abstract(reader: Reader, subscript: Items) -> bool:
    r"""Whether the subscript names an unknown law, as `q(z)` and `z \sim q` do."""
    law = split_at(subscript, r"\sim")[-1]
    head = surveying.head_at(law, 0) if law else None
    return head is not None and head.letter in overview(reader).letters and len(subscript) > 1


def ambient(reader: Reader) -> Density:
    """The law of a mean that names none: that of the claim's densities, and likeliest their `p`."""
    written = overview(reader).densities
    by_name = {replace(each.head.spelled, superscripts=()).name.lower(): each for each in reversed(written)}
    names = sorted(by_name, key=lambda name: (not name.startswith("p"), name))
    if not names:
        return Density("p", ())
    options = (f"a plain mean as under {name}" for name in names)
    chosen = by_name[names[reader.choose("ambient law", *options, rival=True)] if len(names) > 1 else names[0]]
    law, parameters = densities.law_of(reader, chosen.head, chosen)
    parameters += tuple(terms.expression(reader, part) for part in chosen.parts[2])
    return Density(law, (), parameters=parameters)


def _averaged(reader: Reader, names: Items) -> tuple[Argument, ...]:
    r"""The variables of `E_{X, Y}`. The subscript of `E_\theta` names none: it only repeats a parameter."""
    parts = listed(names)
    if not all(map(name_in, parts)):
        raise Unsupported(f"the measure {reader.quoted(span_of(names))} is not understood")
    written = overview(reader).densities
    varying = {plain_text(part).lower() for each in written for part in each.parts[0]}
    fixed = {plain_text(part).lower() for each in written for part in (*each.parts[1], *each.parts[2])}
    fixed |= {plain_text(each.head.spelled.subscript).lower() for each in written}
    return densities.arguments(reader, [part for part in parts if plain_text(part).lower() not in fixed - varying])


def _nested(body: Expr, measures: Sequence[Density], conditions: tuple[Argument, ...], span: Span) -> Expr:
    """The body under each measure in turn, the first outermost."""
    for measure in reversed(measures):
        body = Mean(body, replace(measure, given=(*measure.given, *conditions)), span=span)
    return body


def _measures(reader: Reader, subscript: Items) -> list[Density] | None:
    r"""The laws that the subscript names, outermost first: one for each `\sim`, or for each factor of a product."""
    if not any(text_of(item) == r"\sim" for item in subscript):
        return _product_of_laws(reader, subscript)
    measures, names = [], []
    for clause in split_at(subscript, ","):
        name, *law = split_at(clause, r"\sim")
        names += listed(name)
        if law:
            measures.append(_drawn(reader, names, law[0]))
            names = []
    if names:
        raise Unsupported(f"the measure {reader.quoted(span_of(subscript))} is not understood")
    return measures


def _product_of_laws(reader: Reader, items: Items) -> list[Density] | None:
    """The laws of a subscript such as `q` or `q(z|x) p(x)`, outermost first. None if it starts with no law."""
    survey = overview(reader)
    head = surveying.head_at(items, 0) if items else None
    if head is None or head.letter not in survey.letters:
        return None
    if len(items) == head.count:
        law, parameters = densities.law_of(reader, head)
        return [Density(law, (), (), parameters, is_open=True)]
    factors, place = [], 0
    while place < len(items):
        written = surveying.written_at(items, place)
        if written is None or not survey.is_density(written):
            raise Unsupported(f"the measure {reader.quoted(span_of(items))} is not understood")
        factors.append(densities.density(reader, written))
        place += written.head.count + 1
    # A factor stands outside those that are given its variables.
    return sorted(factors, key=lambda inner: sum(not set(outer.of).isdisjoint(inner.given) for outer in factors))


def _drawn(reader: Reader, names: Sequence[Items], law: Items) -> Density:
    r"""The law from which the names are drawn, in `z \sim q`, `z \sim q(z|x)` or `a \sim \pi(\cdot|s)`."""
    head = surveying.head_at(law, 0) if law else None
    bracket = surveying.bracket_at(law, head.count) if head else None
    if head is None or len(law) != head.count + (bracket is not None) or not all(map(name_in, names)):
        raise Unsupported(f"the measure {reader.quoted(span_of(law) if law else None)} is not understood")
    variables = densities.arguments(reader, names)
    if bracket is None:
        name, parameters = densities.law_of(reader, head)
        return Density(name, variables, (), parameters, is_open=True)
    written = Written(head, bracket)
    of, given, after = written.parts
    # Whether the bracket starts with the drawn names themselves, as in `Z \sim q(z|x)`.
    is_own = sorted(plain_text(part).lower() for part in of) == sorted(plain_text(name).lower() for name in names)
    if not is_own and not all(map(is_dots, of)):
        if given or after:
            raise Unsupported(f"{reader.quoted(span_of(law))} is not the law of what is drawn from it")
        given = of  # as in `a \sim \pi(s)`
    name, parameters = densities.law_of(reader, head, written)
    parameters += tuple(densities.variable_named(reader, part) for part in after if name_in(part))
    return Density(name, variables, densities.arguments(reader, given), parameters)
