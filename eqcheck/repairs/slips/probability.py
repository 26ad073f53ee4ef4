"""The usual slips of probability, undone in the text: H and KL are read as formulas that have no text to edit.

Each slip is a wording with a cost, on the scale of the other slips.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations

from eqcheck.repairs.patches import Patch, SourceText, Wording, patched
from eqcheck.symbolic.declarations import Scope
from eqcheck.symbolic.errors import Span
from eqcheck.symbolic.latex.statements import split
from eqcheck.symbolic.latex.surface import (
    Command,
    Item,
    Items,
    base_of,
    parse,
    span_of,
    split_at,
    subscript_of,
    text_of,
)
from eqcheck.symbolic.meaning.probability import survey as surveying
from eqcheck.symbolic.meaning.probability.survey import MID, Overview, Written, name_in

_LOGARITHMS = (r"\log", r"\ln")
_REVERSED = {"<": ">", ">": "<", r"\le": r"\ge", r"\ge": r"\le"}
_REPEATED = 0.4
"""How much likelier it is that a slip lies in a density that the side has twice, as after copying and pasting."""
_CIRCULAR = 0.3
"""How much less likely a fix is that writes one side into the other."""

Slips = Iterator[tuple[float, Wording]]


def corrected_texts(text: str, scope: Scope, sign: Span, penalties: dict[int, float]) -> list[tuple[float, str]]:
    """The texts with one slip undone in a member beside the sign, likeliest first. `penalties` has the sides."""
    page, survey = SourceText(text), surveying.survey_of(text, scope)
    members = [member for statement in split(text) for member in statement.members if member.tokens]
    after = next(place for place, member in enumerate(members) if member.span.start >= sign.end)
    costs: dict[str, float] = {}
    for side, penalty in penalties.items():
        other_side = page.of(members[after - side].span).strip()
        for cost, wording in _slips(parse(members[after - 1 + side].tokens, text), survey, page):
            corrected = patched(text, wording)
            total = cost + penalty + (_CIRCULAR if corrected.count(other_side) > text.count(other_side) else 0)
            costs[corrected] = min(total, costs.get(corrected, total))
    costs.pop(text, None)
    return sorted(((cost, corrected) for corrected, cost in costs.items()), key=lambda pair: pair[0])


def _slips(member: Items, survey: Overview, page: SourceText) -> Slips:
    """Every slip of probability that one member of a chain could hold."""
    sequences = list(surveying.sequences_in(member))
    places = [(items, place) for items in sequences for place in range(len(items))]
    calls = [(items, place, written) for items, place in places if (written := surveying.written_at(items, place))]
    texts = [page.of(written.span) for _, _, written in calls]
    for items, place in places:
        yield from _signs_and_ratios(items, place, page)
        yield from _measures(items[place], survey, page)
    for items, place, written in calls:
        if surveying.is_divergence(items, place):
            slips = [*_swapped_arguments(written, page), *_other_laws(written, page)]
        else:
            slips = [*_conditions(written, survey, page), *_values(written, survey, page)]
            if survey.is_density(written):
                slips += _around_a_density(items[:place], written, survey, page)
        bonus = _REPEATED if texts.count(page.of(written.span)) > 1 else 0
        yield from ((cost - bonus, wording) for cost, wording in slips)
    densities = [written.span for _, _, written in calls if survey.is_density(written)]
    for first, second in combinations(densities, 2):
        # Two densities change places, unless one stands inside the other.
        if first.end <= second.start or second.end <= first.start:
            yield 1.3, _exchanged(first, second, page)


def _exchanged(first: Span, second: Span, page: SourceText) -> Wording:
    return Patch(*first, page.of(second)), Patch(*second, page.of(first))


def _signs_and_ratios(items: Items, place: int, page: SourceText) -> Slips:
    """A wrong sign, an event the wrong way round, and a fraction upside down."""
    item, sign = items[place], text_of(items[place])
    if sign == "+":
        yield 1.0, (Patch(*item.span, "-"),)
    elif sign == "-":
        yield 1.0, (Patch(*item.span, "+" if place else ""),)
    elif sign in _REVERSED:
        yield 1.1, page.replace(item.span, _REVERSED[sign])[0]
    elif isinstance(item, Command) and item.name == r"\frac" and all(item.args):
        yield 1.2, _exchanged(span_of(item.args[0]), span_of(item.args[1]), page)


def _laws_compared(divergence: Written) -> list[Items]:
    """The arguments of a divergence, which bars or else commas separate."""
    parts = [part for part in split_at(divergence.bracket.items, MID) if part]
    return parts if len(parts) == 2 else split_at(divergence.bracket.items, ",")


def _swapped_arguments(divergence: Written, page: SourceText) -> Slips:
    if len(parts := _laws_compared(divergence)) == 2 and all(parts):
        yield 1.1, _exchanged(span_of(parts[0]), span_of(parts[1]), page)


def _other_laws(divergence: Written, page: SourceText) -> Slips:
    """Where a divergence names its laws without brackets, one of them for another."""
    items = [item for part in surveying.sequences_in(divergence.bracket.items) for item in part]
    laws = [
        item.span for item in items if (head := surveying.head_at([item], 0)) and head.letter in surveying.LAW_LETTERS
    ]
    for part in (each for each in _laws_compared(divergence) if name_in(each)):
        yield from ((1.4, (Patch(*span_of(part), page.of(law)),)) for law in laws)


def _conditions(written: Written, survey: Overview, page: SourceText) -> Slips:
    """p(b | a) for p(a | b), a condition too many or too few, and one variable for another."""
    of, given, _ = ([span_of(part) for part in parts if part] for parts in written.parts)
    # H and h are entropies, and I is a mutual information.
    is_about_a_law = survey.is_density(written) or written.head.letter in ("H", "h", "I")
    if not of or not (given or is_about_a_law):
        return
    if given:
        yield 1.1, _exchanged(Span(of[0].start, of[-1].end), Span(given[0].start, given[-1].end), page)
    # With only two variables, this is the exchange above.
    if len(of) + len(given) > 2:
        yield from ((1.3, _exchanged(first, second, page)) for first in of for second in given)
    for place, condition in enumerate(given):
        # A condition goes with the comma or the bar before it. The first of several takes the comma after it.
        if place or len(given) == 1:
            yield 1.5, (Patch((*of, *given)[len(of) + place - 1].end, condition.end, ""),)
        else:
            yield 1.5, (Patch(condition.start, given[1].start, ""),)
    present = {page.of(span) for span in (*of, *given)}
    for name in (each for each in _variables(survey, page) if each not in present and is_about_a_law):
        end = (given or of)[-1].end
        yield 1.5, (Patch(end, end, f", {name}" if given else rf" \mid {name}"),)
        yield from ((1.4, (Patch(*span, name),)) for span in (*of, *given))


def _variables(survey: Overview, page: SourceText) -> list[str]:
    """The distinct names that stand as arguments of the claim's densities and information measures."""
    parts = (part for each in (*survey.claimed, *survey.informations) for group in each.parts for part in group)
    return list(dict.fromkeys(page.of(span_of(part)) for part in parts if name_in(part)))


def _outcomes(written: Written) -> list[list[Items]]:
    """The two sides of each `X = x` in its bracket."""
    pairs = (split_at(part, "=") for part in (*written.parts[0], *written.parts[1]))
    return [pair for pair in pairs if len(pair) == 2 and all(pair)]


def _values(written: Written, survey: Overview, page: SourceText) -> Slips:
    """One value of a variable for another that the claim gives it."""
    for variable, value in _outcomes(written):
        others = (pair for each in survey.claimed for pair in _outcomes(each))
        texts = [
            page.of(span_of(other)) for name, other in others if page.of(span_of(name)) == page.of(span_of(variable))
        ]
        yield from ((1.2, (Patch(*span_of(value), text),)) for text in texts)


def _head_text(written: Written, page: SourceText) -> str:
    r"""What stands before the bracket, such as the `q_\phi` of `q_\phi(z \mid x)`."""
    return page.source[written.start : written.bracket.span.start].removesuffix(r"\left").strip()


def _around_a_density(before: Sequence[Item], written: Written, survey: Overview, page: SourceText) -> Slips:
    """A logarithm too few or too many, a missing prior or weight, and one law for another."""
    span, head = written.span, _head_text(written, page)
    logarithm = r"\ln" if r"\ln" in page.source else r"\log"
    if before and text_of(base_of(before[-1])) in _LOGARITHMS:
        yield 1.5, (Patch(before[-1].span.start, span.start, ""),)
        span = Span(before[-1].span.start, span.end)
    elif logarithm in page.source or "KL" in page.source:
        yield 1.2, (Patch(span.start, span.start, logarithm + " "),)
    priors = [f"{head}({page.of(span_of(part))})" for part in written.parts[1] if part]
    yield from ((1.3, (Patch(span.end, span.end, f" {prior}"),)) for prior in priors)
    for other in survey.claimed:
        yield 1.8, (Patch(span.start, span.start, f"{page.of(other.span)} "),)
        yield 1.4, (Patch(written.start, written.start + len(head), _head_text(other, page)),)


def _measures(item: Item, survey: Overview, page: SourceText) -> Slips:
    """A mean under another of the claim's laws."""
    is_mean = text_of(base_of(item)) == "E" or getattr(base_of(item), "opening", "") == r"\langle"
    law = split_at(subscript_of(item), r"\sim")[-1] if is_mean else ()
    for each in survey.claimed if law else ():
        other = page.of(each.span) if len(law) > 1 else _head_text(each, page)
        yield 1.3, page.replace(span_of(law), other)[0]
