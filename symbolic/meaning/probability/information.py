"""Entropy, cross-entropy, mutual information and the Kullback-Leibler divergence, each as the mean of a logarithm."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from eqcheck.symbolic import distributions
from eqcheck.symbolic.errors import Span, Unsupported
from eqcheck.symbolic.latex.names import plain_text
from eqcheck.symbolic.latex.surface import Command, Fenced, Item, Items, font_of, split_at, text_of
from eqcheck.symbolic.latex.tokens import Token
from eqcheck.symbolic.meaning import laws, scripts, terms
from eqcheck.symbolic.meaning.probability import densities, measures, moments
from eqcheck.symbolic.meaning.probability import survey as surveying
from eqcheck.symbolic.meaning.probability.survey import MID, Written, listed, name_in, overview
from eqcheck.symbolic.meaning.reader import Cursor, Reader
from eqcheck.symbolic.tree.nodes import Argument, Density, Expr, Mean, Relation, Run, Symbol, Total, call

_ENTROPIES = ("H", r"\mathbb{H}", r"\mathcal{H}", "h")
_INFORMATIONS = ("I", r"\mathbb{I}", r"\mathcal{I}", r"\mathrm{MI}")
_RANDOM_LETTERS = "XYZUVWS"


def operator(reader: Reader, cursor: Cursor) -> Expr | None:
    """Read an entropy, a mutual information or a divergence at the cursor.

    It is in nats, unless the claim writes a logarithm with a base.
    """
    start = cursor.position
    place = start + 1 if text_of(cursor.peek()) == "K" and text_of(cursor.peek(1)) == "L" else start
    written = surveying.written_at(cursor.items, place)
    if written is None or reader.is_declared(written.head.spelled.name):
        return None
    span = Span(cursor.items[start].span.start, written.bracket.span.end)
    if surveying.is_divergence(cursor.items, place):
        value = _divergence(reader, written.bracket, span)
    elif written.head.letter in _ENTROPIES:
        value = _entropy(reader, written, font_of(cursor.items[place]), span)
    elif written.head.letter in _INFORMATIONS:
        value = _mutual_information(reader, written, span)
    else:
        return None
    if value is None:
        return None
    last = cursor.take(place + 2 - start)
    if base := overview(reader).logarithm_base:
        value = value / call("log", terms.expression(reader, base))
    value = scripts.raised(reader, replace(value, span=span), written.head.spelled.superscripts, span)
    return scripts.with_scripts(reader, value, last, cursor.since(start))


def _divergence(reader: Reader, bracket: Fenced, span: Span) -> Expr | None:
    """`KL(q || p) = E_q[log(q / p)]`. None between two named laws, where it is an ordinary expectation."""
    parts = [part for part in split_at(bracket.items, MID) if part]
    parts = parts if len(parts) == 2 else split_at(bracket.items, ",", ";")
    if len(parts) != 2 or not any(_is_abstract(reader, part) for part in parts):
        return None
    point = _point(reader, parts, span)
    first, second = (at_point(reader, part, point, span) for part in parts)
    return _mean_under(reader, parts[0], call("log", first / second), point, span)


def _is_abstract(reader: Reader, items: Items) -> bool:
    """Whether a law's letter stands in it, and is not the name of a declared random variable."""
    heads = (surveying.head_at(part, place) for part in _levels(items) for place in range(len(part)))
    letters = overview(reader).letters
    return any(head and head.letter in letters and not _has_law(reader, head.spelled.name) for head in heads)


def _has_law(reader: Reader, name: str) -> bool:
    return name in reader.scope.named and reader.scope.named[name].random is not None


def _levels(items: Items) -> list[Items]:
    """The items, and those in its fractions."""
    return [items, *(arg for item in items if isinstance(item, Command) and item.name == r"\frac" for arg in item.args)]


def _point(reader: Reader, parts: Sequence[Items], span: Span) -> Items:
    """The variables of the laws in `parts`, with commas between them: the z at which to take `KL(q || p)`.

    They are those written here, or with the same letter elsewhere in the claim. Failing that, they are those of the
    claim's other densities, one reading for each and one for all. Without any, it is x.
    """
    survey = overview(reader)
    for part in parts:
        calls = [surveying.written_at(level, place) for level in _levels(part) for place in range(len(level))]
        names = [name for each in calls if each and survey.is_density(each) for name in each.parts[0]]
        # `q` and `q(\cdot)` name none.
        if not all(map(surveying.is_dots, names)):
            return joined(list({plain_text(name): name for name in names}.values()), span)
    letters = [head.letter.lower() for part in parts if part and (head := surveying.head_at(part, 0))]
    elsewhere = [each for each in survey.densities if not any(map(surveying.is_dots, each.parts[0][:1]))]
    for letter in letters:
        if alike := [each.parts[0] for each in elsewhere if each.head.letter.lower() == letter]:
            return joined([split_at(name, "=")[0] for name in max(alike, key=len)], span)
    named = {plain_text(name): name for each in elsewhere for name in each.parts[0] if name_in(name)}
    if len(named) < 2:
        return next(iter(named.values()), (Token("x", "letter", span),))
    latent_first = sorted(named, key=lambda text: text.lower() in ("x", "y"))  # x and y are usually observed
    options = [*([named[text]] for text in latent_first), [*named.values()]]
    words = (
        f"{letters[0] if letters else 'a law'} as the law of {', '.join(map(plain_text, names))}" for names in options
    )
    return joined(options[reader.choose("variables of a law", *words, rival=True)], span)


def joined(parts: Sequence[Items], span: Span) -> Items:
    """The parts with commas between them."""
    return tuple(item for part in parts for item in (Token(",", "sign", span), *part))[1:]


def is_bare_law(items: Items) -> bool:
    r"""Whether it is `\mathcal{N}(m, v)`, without the point that would make it a density."""
    return laws.is_law(items) and not any(text_of(item) in (";", MID) for item in getattr(items[-1], "items", ()))


def at_point(reader: Reader, items: Items, point: Items, span: Span) -> Expr:
    """The density, at the point, of a law or of a mixture or product of laws."""
    if is_bare_law(items):
        value = terms.expression(reader, point, span)
        return distributions.density(laws.law_of(reader, items, value if isinstance(value, Symbol) else None), value)
    return terms.expression(reader, _with_point(reader, items, point, span), span)


def _with_point(reader: Reader, items: Items, point: Items, span: Span) -> Items:
    r"""The items, with each law in them taken at the point: `q` and `q(\cdot)` become `q(z)`."""
    rewritten: list[Item] = []
    for place, item in enumerate(items):
        head = surveying.head_at(items, place)
        if isinstance(item, Command) and item.name == r"\frac":
            rewritten.append(replace(item, args=tuple(_with_point(reader, arg, point, span) for arg in item.args)))
        elif isinstance(item, Fenced) and place and item.items:  # the bracket of a call
            first = split_at(item.items, MID, ";")[0]
            if surveying.is_dots(first):
                item = replace(item, items=(*point, *item.items[1:]))
            elif first == item.items and laws.is_law(items[place - 1 : place + 1]):
                # `N(m, v)` becomes `N(z; m, v)`.
                item = replace(item, items=(*point, Token(";", "sign", span), *item.items))
            rewritten.append(item)
        elif head and head.letter in overview(reader).letters and not surveying.bracket_at(items, place + 1):
            rewritten += [item, _bracket_for(reader, head, point, span)]
        else:
            rewritten.append(item)
    return tuple(rewritten)


def _bracket_for(reader: Reader, head: surveying.Callee, point: Items, span: Span) -> Fenced:
    """The bracket for a law that has none: the one that it has wherever the claim writes it at this point."""
    brackets = [
        each.bracket.items
        for each in overview(reader).densities
        if each.head.spelled.name.lower() == head.spelled.name.lower()
        and list(map(plain_text, each.parts[0])) == list(map(plain_text, listed(point)))
    ]
    return Fenced("(", ")", brackets[0] if len(set(map(plain_text, brackets))) == 1 else point, span)


def _mean_under(reader: Reader, law: Items, body: Expr, point: Items, span: Span) -> Expr:
    """The mean of the body under a law, or its integral against a mixture or a product of laws."""
    weight = at_point(reader, law, point, span)
    if isinstance(weight, Density):
        return Mean(body, weight)
    total = weight * body
    for variable in densities.arguments(reader, listed(point)):
        if not isinstance(variable, Symbol | Run):
            raise Unsupported(f"{reader.quoted(span)} is not about random variables")
        total = Total(total, variable, is_sum=False)
    return total


def _entropy(reader: Reader, written: Written, font: str, span: Span) -> Expr | None:
    """`H(X | Y) = -E[log p(X | Y)]`, the entropy of a law, or the cross-entropy `H(p, q) = -E_p[log q]`.

    None if the letter may well be some other function. `font` is the letter's, and empty for plain italics.
    """
    parts = listed(written.bracket.items)
    if len(parts) <= 2 and all(_is_abstract(reader, part) for part in parts) and not written.is_conditional:
        point = _point(reader, parts, span)
        return _mean_under(reader, parts[0], -call("log", at_point(reader, parts[-1], point, span)), point, span)
    if 0 < len(parts) <= 2 and all(part and is_bare_law(part) for part in parts):
        return moments.entropy(reader, parts, span)
    is_differential = written.head.letter == "h"
    if not written.is_plain or written.parts[2] or not _is_information(reader, written):
        return None
    # A plain `h(X)` is any function, unless the claim has a conditional entropy or a mutual information.
    if is_differential and not (font or written.is_conditional or overview(reader).has_information):
        return None
    law = _law(reader, written, is_discrete=not is_differential)
    of, given = (densities.arguments(reader, part) for part in written.parts[:2])
    return _mean_over(-call("log", replace(law, of=of, given=given)), law, of, given)


def _mutual_information(reader: Reader, written: Written, span: Span) -> Expr | None:
    """`I(X; Y | Z) = E[log(p(X, Y | Z) / (p(X | Z) p(Y | Z)))]`. None if the bracket has another form."""
    pair, *conditions = split_at(written.bracket.items, MID)
    groups = split_at(pair, ";" if ";" in map(text_of, pair) else ",")
    parts = [listed(group) for group in (*groups, conditions[0] if conditions else ())]
    if len(groups) != 2 or len(conditions) > 1 or not all(parts[:2]) or not _is_information(reader, written):
        return None
    if not all(name_in(name) or surveying.is_dots(name) for name in (*parts[0], *parts[1])):
        return None
    law = _law(reader, written, is_discrete=False)
    first, second, given = (densities.arguments(reader, part) for part in parts)
    joint, *marginals = (replace(law, of=of, given=given) for of in (first + second, first, second))
    return _mean_over(call("log", joint / (marginals[0] * marginals[1])), law, first + second, given)


def _is_information(reader: Reader, written: Written) -> bool:
    """Whether the context makes it an entropy or an information. `H(x, p)` may be a Hamiltonian."""
    survey = overview(reader)
    names = [plain_text(part) for group in written.parts for part in group if not surveying.is_dots(part)]
    are_random = all(
        name[:1] in _RANDOM_LETTERS or reader.guess(name).random or _has_law(reader, name) for name in names
    )
    of_densities = all(name in survey.variables or name.lower() in survey.variables for name in names)
    is_fisher = written.head.letter in _INFORMATIONS and len(names) < 2  # `I(\theta)`
    return not is_fisher and (survey.has_information or are_random or (of_densities and bool(survey.letters)))


def _law(reader: Reader, written: Written, is_discrete: bool) -> Density:
    """The law in the subscript, or else the claim's own. A capital P marks it as discrete."""
    below = written.head.spelled.subscript
    head = surveying.head_at(below, 0) if len(below) == 1 else None
    if below and (head is None or head.letter not in surveying.LAW_LETTERS):
        raise Unsupported(f"the subscript of {written.head.spelled.name} is not understood")
    law = measures.ambient(reader)
    if head is not None:
        name, parameters = densities.law_of(reader, head)
        law = Density(name, (), parameters=parameters)
    return replace(law, law="P") if is_discrete and law.law == "p" else law


def _mean_over(body: Expr, law: Density, of: tuple[Argument, ...], given: tuple[Argument, ...]) -> Expr:
    """The mean over the variables, and over the conditions too unless they are given a value."""
    fixed = tuple(each for each in given if isinstance(each, Relation))
    averaged = tuple(dict.fromkeys(each for each in (*of, *given) if each not in fixed))
    return Mean(body, replace(law, of=averaged, given=fixed))
