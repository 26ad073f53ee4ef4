"""The slips that authors make, each as the edit that undoes it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import combinations, pairwise

from eqcheck.repairs.sites import Edit, Site
from eqcheck.repairs.terms import Term, unlikeness
from eqcheck.repairs.wording import Patch, Text, Wording
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.tree import nodes as n
from eqcheck.symbolic.tree.build import zeros
from eqcheck.symbolic.tree.shapes import is_scalar, shape

_MISTAKEN = {
    "sin": "cos sinh tan",
    "cos": "sin cosh",
    "tan": "cot tanh atan",
    "sinh": "cosh sin",
    "cosh": "sinh cos",
    "tanh": "tan coth",
    "asin": "acos atan",
    "acos": "asin",
    "max": "min",
    "min": "max",
    "erf": "erfc",
    "erfc": "erf",
    "det": "trace",
    "trace": "det",
    "normal_pdf": "normal_cdf",
    "normal_cdf": "normal_pdf",
    "gamma": "digamma",
    "digamma": "gamma",
    "log": "exp",
    "exp": "log",
}
_MOST_EXCHANGED = 40


@dataclass(frozen=True)
class Context:
    text: Text
    names: Sequence[Term]
    """The names that could have been meant."""

    def names_at(self, site: Site) -> list[Term]:
        return [term for term in self.names if term.can_stand_at(site)]


def _edit(cost: float, site: Site, new: n.Expr, wordings: Sequence[Wording], drops: bool = False) -> Edit:
    return Edit(cost, ((site, new),), wordings, drops)


def _is_square(expr: n.Expr) -> bool:
    return shape(expr)[0] == shape(expr)[1]


def _one_like(expr: n.Expr) -> n.Expr:
    return n.ONE if is_scalar(expr) else n.Identity(shape(expr)[0])


def _conform(factors: Sequence[n.Expr], like: n.Expr) -> bool:
    shapes = [shape(factor) for factor in factors if not is_scalar(factor)]
    return all(a[1] == b[0] for a, b in pairwise(shapes)) and shape(n.Mul(tuple(factors))) == shape(like)


def is_term(site: Site) -> bool:
    """Whether it is a whole product: a term, an argument, an exponent, a denominator or a side."""
    return not isinstance(site.parent, n.Mul | n.Transpose) and not site.is_index


def _signs(site: Site, context: Context) -> Iterator[Edit]:
    node, text = site.node, context.text
    is_factor = isinstance(site.parent, n.Mul) and not isinstance(node, n.Add)
    if is_factor or (site.is_index and not isinstance(site.parent, n.Add)) or node == n.ZERO:
        return
    if node == n.MINUS_ONE and _is_exponent(site):
        return
    if not isinstance(node, n.Add):
        yield _edit(1.0 if text.unsigned(site.span)[0] else 1.05, site, -node, text.flip_sign(site.span))
        return
    # The sign of a whole sum: a difference the wrong way round, or a minus that was not carried through.
    wordings = [] if isinstance(site.parent, n.Mul) else text.wrap(site.span, "-@")
    if len(node.terms) == 2 and all(term.span for term in node.terms):
        first, second = (text.unsigned(term.span) for term in node.terms if term.span)
        if (first[0], second[0]) == ("", "-"):
            wordings = text.exchange(first[2], second[2]) + wordings
    yield _edit(1.6, site, -node, wordings)
    if len(node.terms) > 2 and all(term.span for term in node.terms):
        flips = [text.flip_sign(term.span)[0] for term in node.terms[1:] if term.span]
        new = n.Add((node.terms[0], *(-term for term in node.terms[1:])))
        yield _edit(1.65, site, new, [tuple(patch for flip in flips for patch in flip)])


def _numbers(site: Site, context: Context) -> Iterator[Edit]:
    if not isinstance(site.node, n.Number) or site.node.places:
        return
    value = site.node.value
    if value.denominator > 1:
        top, bottom, sign = abs(value.numerator), value.denominator, 1 if value > 0 else -1
        pairs = [(top, 2 * bottom), (2 * top, bottom), (top + 1, bottom), (top + 2, bottom), (top, bottom + 1)]
        pairs += [(top, bottom - 1), (top - 1, bottom), (top - 2, bottom), (bottom, top)]
        for rank, other in enumerate(dict.fromkeys(sign * Fraction(*pair) for pair in pairs if pair[0] > 0)):
            if abs(other) != 1 or _can_be_one(site):
                yield _edit(1.35 + rank / 20, site, n.Number(other), context.text.renumber(site.span, other))
        return
    near = (value + 1, value - 1, 2 * value, value / 2, value + 2, value - 2, 4 * value, value / 4)
    for rank, other in enumerate(dict.fromkeys(near)):
        if other == 1 and not _can_be_one(site):
            continue
        if other.denominator == 1 and other != value and (other * value > 0 or _is_limit(site) or not value):
            yield _edit(1.3 + rank / 20, site, n.Number(other), context.text.replace(site.span, str(other)))


def _can_be_one(site: Site) -> bool:
    """A factor, a denominator or an exponent that should be 1 is dropped instead."""
    return not isinstance(site.parent, n.Pow | n.Mul) or _denominator(site.parent) is not None


def _denominator(node: n.Node) -> n.Expr | None:
    match node:
        case n.Mul((_, n.Pow(base, n.MINUS_ONE, span=None))):
            return base
        case _:
            return None


def _is_limit(site: Site) -> bool:
    return isinstance(site.parent, n.Range)


def _names(site: Site, context: Context) -> Iterator[Edit]:
    node, text = site.node, context.text
    if isinstance(node, n.Symbol | n.Number | n.Constant) and node != n.INFINITY:
        for term in context.names_at(site):
            if term.node != node and shape(term.node) == shape(node) and (term.counts or not site.is_index):
                yield _edit(1.2 + unlikeness(node, term), site, term.node, text.replace(site.span, term.text))
    if isinstance(node, n.Symbol) and is_scalar(node) and not isinstance(site.parent, n.Add):
        likely = node.kind in n.DISCRETE or isinstance(site.parent, n.Call) or _is_exponent(site)
        for sign, step in (("+", 1), ("-", -1)):
            yield _edit(1.6 if likely else 2.2, site, node + step, text.append(site.span, f" {sign} 1"))
        if not site.is_index:
            yield _edit(2.2, site, 1 - node, text.replace(site.span, f"1 - {text.of(site.span)}", loose=True))
    elif isinstance(node, n.Add | n.Mul) and is_scalar(node) and (_is_exponent(site) or _is_argument(site)):
        for sign, step in (("+", 1), ("-", -1)):
            yield _edit(1.8, site, node + step, text.append(site.span, f" {sign} 1"))


def _is_exponent(site: Site) -> bool:
    return isinstance(site.parent, n.Pow) and site.parent.exponent is site.node


def _is_argument(site: Site) -> bool:
    return isinstance(site.parent, n.Call | n.Range) or (
        isinstance(site.node, n.Add) and isinstance(site.parent, n.Mul)
    )


def _without_script(site: Site, inner: n.Expr, text: Text) -> list[Wording]:
    """The text of a power, a transpose or a function's value, cut down to that of `inner`."""
    if inner.span is None:
        return []
    kept = dict.fromkeys((inner.span, text.with_brackets(inner.span)))
    return [each for span in kept for each in text.replace(site.span, text.of(span), loose=True)[:2]]


def _transposes(site: Site, context: Context) -> Iterator[Edit]:
    node, text = site.node, context.text
    if isinstance(node, n.Transpose) and _is_square(node):
        yield _edit(1.1, site, node.arg, _without_script(site, node.arg, text))
    elif _is_square(node) and not is_scalar(node) and not isinstance(site.parent, n.Transpose):
        wordings = text.wrap(site.span, "@" + text.transpose)
        cost = 1.1 if isinstance(node, n.Symbol | n.Add) and site.parent else 1.7
        yield _edit(cost, site, n.Transpose(node), wordings[-1:] if isinstance(node, n.Pow) else wordings)


def _powers(site: Site, context: Context) -> Iterator[Edit]:
    node, text = site.node, context.text
    if not _is_square(node) or site.is_index or isinstance(node, n.Number | n.Identity | n.Filled):
        return
    if isinstance(node, n.Pow):
        yield _edit(1.2, site, node.base, _without_script(site, node.base, text))
        if is_scalar(node.base) and node.exponent.span and node.base.span and not isinstance(node.base, n.Add):
            yield _edit(2.3, site, n.Pow(node.exponent, node.base), text.exchange(node.base.span, node.exponent.span))
        if node.exponent.span is not None:
            return
    if isinstance(site.parent, n.Pow) and site.parent.base is node and site.parent.exponent.span is not None:
        return
    extra = 0.4 * isinstance(node, n.Mul)
    yield _edit(1.35 + extra, site, node**2, text.wrap(site.span, "@^2"))
    yield _edit((1.9 if is_scalar(node) else 1.15) + extra, site, node**-1, text.wrap(site.span, "@^{-1}"))
    if is_scalar(node):
        yield _edit(1.9, site, node**n.HALF, text.replace(site.span, rf"\sqrt{{{text.of(site.span)}}}"))
        yield _edit(
            1.9 + len(text.of(site.span)) / 100,
            site,
            n.call("abs", node),
            text.replace(site.span, rf"\left| {text.of(site.span)} \right|"),
        )
        yield _edit(2.3, site, n.call("log", node), text.wrap(site.span, r"\log @"))
        for term in context.names_at(site):
            if term.counts and is_scalar(term.node) and not isinstance(node, n.Mul):
                yield _edit(
                    1.55 if getattr(node, "name", "") == "det" else 2.0,
                    site,
                    node**term.node,
                    text.wrap(site.span, f"@^{{{term.text}}}"),
                )


def _functions(site: Site, context: Context) -> Iterator[Edit]:
    node, text = site.node, context.text
    if isinstance(node, n.Fold) and _is_square(node):
        old, new = (r"\sum", r"\prod") if node.operator == "sum" else (r"\prod", r"\sum")
        other = replace(node, operator="product" if node.operator == "sum" else "sum")
        yield _edit(1.8, site, other, text.replace(site.span, text.of(site.span).replace(old, new, 1)))
    if not isinstance(node, n.Call) or any(arg.span is None for arg in node.args):
        return
    spans = [arg.span for arg in node.args if arg.span]
    for name in _MISTAKEN.get(node.name, "").split():
        written = latex(n.Call(name, tuple(n.Symbol(text.of(span) + " ") for span in spans)))
        yield _edit(1.7, site, n.Call(name, node.args), text.replace(site.span, re.sub(r" +(?=[),])", "", written)))
    if len(spans) == 1 and shape(node.args[0]) == shape(node):
        yield _edit(1.9, site, node.args[0], _without_script(site, node.args[0], text))
    if len(spans) == 2 and shape(swapped := n.Call(node.name, node.args[::-1])) == shape(node):
        yield _edit(1.4, site, swapped, text.exchange(*spans))


def _extra_parts(site: Site, context: Context) -> Iterator[Edit]:
    node, parent, text = site.node, site.parent, context.text
    if isinstance(parent, n.Mul) and _is_square(node) and node != n.ONE:
        alone = not is_scalar(node) and sum(not is_scalar(factor) for factor in parent.factors) == 1
        wordings = text.replace(site.span, "I") if alone else text.drop_factor(site.span)
        yield _edit(1.45 + len(text.of(site.span)) / 60, site, _one_like(node), wordings, drops=True)
    if isinstance(node, n.Mul) and (below := _denominator(node)) is not None and below.span is not None:
        cost = 1.35 + len(text.of(below.span)) / 60
        yield _edit(cost, site, node.factors[0], _without_script(site, node.factors[0], text), drops=True)
    if isinstance(parent, n.Add) or parent is None:
        wordings = text.drop_term(site.span) if parent else text.replace(text.member(site.span), "0")
        yield _edit(1.75 + len(text.of(site.span)) / 60, site, zeros(shape(node)), wordings, drops=True)


def _missing_factors(site: Site, context: Context) -> Iterator[Edit]:
    node, text = site.node, context.text
    if is_term(site) and node != n.ZERO:
        constants = [(1.6, Term(n.TWO, "2")), (1.65, Term(n.HALF, latex(n.Number(Fraction(1, 2)))))]
        for cost, term in constants + [(2.1 + term.rarity, term) for term in context.names_at(site)]:
            if is_scalar(term.node):
                cost += 0.3 * (
                    isinstance(site.parent, n.Pow) and site.parent.base is node and site.parent.exponent != n.HALF
                )
                yield times(cost, site, term, text)
                if term.counts:
                    yield times(cost + 0.1, site, Term(term.node**-1, rf"\frac{{1}}{{{term.text}}}"), text)
    if is_scalar(node) or isinstance(node, n.Mul) or isinstance(site.parent, n.Transpose):
        return
    place = text.with_brackets(site.span)
    for term in context.names_at(site):
        if _is_square(term.node) and not is_scalar(term.node):
            inverse = Term(term.node**-1, term.text + "^{-1}")
            for extra, each in (
                (0.0, term),
                (0.2, inverse),
                (0.3, Term(n.Transpose(term.node), term.text + text.transpose)),
            ):
                cost = 2.1 + extra + term.rarity
                if _conform((each.node, node), node):
                    yield _edit(cost, site, each.node * node, text.wrap(place, f"{each.text} @"))
                if _conform((node, each.node), node):
                    yield _edit(cost, site, node * each.node, text.wrap(place, f"@ {each.text}"))


def times(cost: float, site: Site, factor: Term, text: Text) -> Edit:
    """A scalar factor put in, after a leading number where there is one."""
    node = site.node
    lead = next((f for f in node.factors if f.span), node) if isinstance(node, n.Mul) else node
    wordings = text.multiply(site.span, factor.text, is_sum=isinstance(node, n.Add))
    if isinstance(lead, n.Number) and lead.span and not factor.text.startswith((r"\frac", "-", *"0123456789")):
        number = "" if lead == n.ONE else text.of(lead.span) + " "
        written = text.of(lead.span)
        in_numerator = abs(lead.value.numerator) == 1 and lead.value.denominator > 1 and not lead.places
        new = written.replace("1", factor.text, 1) if in_numerator else number + factor.text
        wordings = text.replace(lead.span, new)[:2] + wordings
    return _edit(cost, site, factor.node * node, wordings)


def _order(site: Site, context: Context) -> Iterator[Edit]:
    node, text = site.node, context.text
    if not isinstance(node, n.Mul):
        return
    places = [k for k, factor in enumerate(node.factors) if factor.span and not is_scalar(factor)]
    orders = [(1.4 if b - a == 1 else 1.8, {i: j, j: i}) for (a, i), (b, j) in combinations(enumerate(places), 2)]
    if len(places) > 2:
        for others in (places[::-1], places[1:] + places[:1], places[-1:] + places[:-1]):
            orders.append((1.9, dict(zip(places, others, strict=True))))
    for cost, order in orders:
        factors = tuple(node.factors[order.get(k, k)] for k in range(len(node.factors)))
        if factors != node.factors and _conform(factors, node):
            spans = {k: text.with_brackets(node.factors[k].span or site.span) for k in order}
            wording = tuple(Patch(*spans[old], text.of(spans[new])) for old, new in order.items())
            yield _edit(cost, site, n.Mul(factors), [wording])
    # x'y for x y' cannot be told by shapes inside a trace, nor A'B from A B' between square matrices.
    for i, j in pairwise(places):
        first, second = node.factors[i], node.factors[j]
        if isinstance(first, n.Transpose) != isinstance(second, n.Transpose) and first.span and second.span:
            turned = [each.arg if isinstance(each, n.Transpose) else n.Transpose(each) for each in (first, second)]
            factors = (*node.factors[:i], turned[0], *node.factors[i + 1 : j], turned[1], *node.factors[j + 1 :])
            if _conform(factors, node):
                patches = (_turned(each, text) for each in (first, second))
                yield _edit(1.7, site, n.Mul(factors), [tuple(patch for patch in patches if patch)])


def _turned(factor: n.Expr, text: Text) -> Patch | None:
    if isinstance(factor, n.Transpose):
        inner = factor.arg.span
        return factor.span and inner and Patch(*factor.span, text.of(text.with_brackets(inner)))
    end = factor.span and text.with_brackets(factor.span).end
    return Patch(end, end, text.transpose) if end else None


def _operations(site: Site, context: Context) -> Iterator[Edit]:
    """A sum for a product, and a product for a sum."""
    node, text = site.node, context.text
    parts = node.terms if isinstance(node, n.Add) else node.factors if isinstance(node, n.Mul) else ()
    if len(parts) != 2 or not (parts[0].span and parts[1].span) or not all(map(is_scalar, parts)):
        return
    first, second = (text.of(text.unsigned(part.span)[2]) for part in parts if part.span)
    if isinstance(node, n.Mul):
        yield _edit(2.2, site, n.Add(parts), text.replace(site.span, f"{first} + {second}", loose=True))
    elif text.unsigned(parts[1].span)[0] == "+":
        yield _edit(2.2, site, n.Mul(parts), text.replace(site.span, rf"{first} \cdot {second}"))


_SLIPS: tuple[Callable[[Site, Context], Iterator[Edit]], ...] = (
    _signs,
    _numbers,
    _names,
    _transposes,
    _powers,
    _functions,
    _extra_parts,
    _missing_factors,
    _order,
    _operations,
)


def edits_at(site: Site, context: Context) -> Iterator[Edit]:
    for slip in _SLIPS:
        yield from (edit for edit in slip(site, context) if edit.wordings)


def exchanges(sites: Sequence[Site], text: Text) -> Iterator[Edit]:
    """Two names, or the two halves of a fraction, each in the other's place."""
    leaves = [site for site in sites if isinstance(site.node, n.Symbol | n.Number)][:_MOST_EXCHANGED]
    halves = [
        (top, bottom)
        for top, bottom in combinations(sites, 2)
        if text.source[top.span.end : bottom.span.start].replace(" ", "") in ("}{", "/")
    ]
    for cost, pairs in ((1.7, halves), (2.0, combinations(leaves, 2))):
        for first, second in pairs:
            apart = first.span.end <= second.span.start and set(first.bound) == set(second.bound)
            if apart and first.node != second.node and shape(first.node) == shape(second.node):
                changes = ((first, second.node), (second, first.node))
                distance = (second.span.start - first.span.end) / 200
                yield Edit(cost + distance, changes, text.exchange(first.span, second.span))


def repeats(edits: Sequence[Edit]) -> Iterator[Edit]:
    """The same slip made wherever the same thing stands on one side."""
    groups: dict[tuple[int, n.Expr, n.Expr], list[Edit]] = defaultdict(list)
    for edit in edits:
        if len(edit.changes) == 1:
            site, new = edit.changes[0]
            groups[site.side, site.node, new].append(edit)
    for first, *others in groups.values():
        if others:
            changes = tuple(change for edit in (first, *others) for change in edit.changes)
            wordings = [
                tuple(patch for edit in (first, *others) for patch in edit.wordings[min(k, len(edit.wordings) - 1)])
                for k in range(3)
            ]
            yield Edit(first.cost + 0.6 + len(others) / 10, changes, wordings, first.drops)
