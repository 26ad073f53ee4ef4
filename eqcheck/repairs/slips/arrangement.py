"""The right parts in the wrong order, or joined in the wrong way."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise

from eqcheck.repairs.patches import Patch, SourceText
from eqcheck.repairs.sites import Edit, Site
from eqcheck.repairs.slips.common import conform
from eqcheck.repairs.slips.parts import times
from eqcheck.repairs.terms import Context
from eqcheck.symbolic.tree import nodes as n
from eqcheck.symbolic.tree.shapes import is_scalar, shape

_MOST_EXCHANGED = 40


def order(site: Site, context: Context) -> Iterator[Edit]:
    """The matrices of a product in another order, or with a transpose moved to a neighbour."""
    if isinstance(node := site.node, n.Mul):
        places = [k for k, factor in enumerate(node.factors) if factor.span and not is_scalar(factor)]
        yield from _permuted(site, node, places, context.text)
        yield from _transpose_moved(site, node, places, context.text)


def _permuted(site: Site, node: n.Mul, places: list[int], text: SourceText) -> Iterator[Edit]:
    """The factors at `places` with two swapped, or all reversed or rotated by one, where the shapes allow it."""
    permutations = [(1.4 if b - a == 1 else 1.8, {i: j, j: i}) for (a, i), (b, j) in combinations(enumerate(places), 2)]
    if len(places) > 2:
        for others in (places[::-1], places[1:] + places[:1], places[-1:] + places[:-1]):
            permutations.append((1.9, dict(zip(places, others, strict=True))))
    for cost, permutation in permutations:
        factors = tuple(node.factors[permutation.get(k, k)] for k in range(len(node.factors)))
        if factors != node.factors and conform(factors, node):
            spans = {k: text.with_brackets(node.factors[k].span or site.span) for k in permutation}
            wording = tuple(Patch(*spans[old], text.of(spans[new])) for old, new in permutation.items())
            yield Edit.at(cost, site, n.Mul(factors), [wording])


def _transpose_moved(site: Site, node: n.Mul, places: list[int], text: SourceText) -> Iterator[Edit]:
    """`A' B` becomes `A B'`, and the reverse. Shapes cannot tell these apart between square matrices."""
    for i, j in pairwise(places):
        first, second = node.factors[i], node.factors[j]
        if isinstance(first, n.Transpose) != isinstance(second, n.Transpose) and first.span and second.span:
            turned = [each.arg if isinstance(each, n.Transpose) else n.Transpose(each) for each in (first, second)]
            factors = (*node.factors[:i], turned[0], *node.factors[i + 1 : j], turned[1], *node.factors[j + 1 :])
            if conform(factors, node):
                patches = (_toggle_transpose(each, text) for each in (first, second))
                yield Edit.at(1.7, site, n.Mul(factors), [tuple(patch for patch in patches if patch)])


def _toggle_transpose(factor: n.Expr, text: SourceText) -> Patch | None:
    """The patch that takes the factor's transpose off, or puts one on."""
    if isinstance(factor, n.Transpose):
        inner = factor.arg.span
        return factor.span and inner and Patch(*factor.span, text.of(text.with_brackets(inner)))
    end = factor.span and text.with_brackets(factor.span).end
    return Patch(end, end, text.transpose) if end else None


def operations(site: Site, context: Context) -> Iterator[Edit]:
    """A sum for a product, and a product for a sum."""
    node, text = site.node, context.text
    parts = node.terms if isinstance(node, n.Add) else node.factors if isinstance(node, n.Mul) else ()
    if len(parts) != 2 or not (parts[0].span and parts[1].span) or not all(map(is_scalar, parts)):
        return
    first, second = (text.of(text.unsigned(part.span)[2]) for part in parts if part.span)
    if isinstance(node, n.Mul):
        yield Edit.at(2.2, site, n.Add(parts), text.replace(site.span, f"{first} + {second}", may_need_brackets=True))
    elif text.unsigned(parts[1].span)[0] == "+":
        yield Edit.at(2.2, site, n.Mul(parts), text.replace(site.span, rf"{first} \cdot {second}"))


def late_brackets(site: Site, context: Context) -> Iterator[Edit]:
    """A bracket that closes too late: `(a + b x)` becomes `(a + b) x`."""
    node, text = site.node, context.text
    if not (
        isinstance(node, n.Add) and isinstance(last := node.terms[-1], n.Mul) and all(map(is_scalar, last.factors))
    ):
        return
    *kept, factor = last.factors
    outer = text.with_brackets(site.span)
    if outer != site.span and factor.span and factor.span.end == site.span.end and any(each.span for each in kept):
        new = n.Add((*node.terms[:-1], n.Mul(tuple(kept)))) * factor
        moved = (Patch(*factor.span, ""), Patch(outer.end, outer.end, " " + text.of(factor.span)))
        yield Edit.at(1.7, site, new, [moved])


def needless_brackets(site: Site, context: Context) -> Iterator[Edit]:
    """`A (x + c)` becomes `A x + c`."""
    node, text = site.node, context.text
    if not (isinstance(node, n.Mul) and isinstance(inner := node.factors[-1], n.Add) and inner.span and site.is_term):
        return
    if shape(inner) == shape(node) and (outer := text.with_brackets(inner.span)) != inner.span:
        new = n.Add((n.Mul((*node.factors[:-1], inner.terms[0])), *inner.terms[1:]))
        yield Edit.at(2.0, site, new, [(Patch(*outer, text.of(inner.span)),)])


def pulled_out(site: Site, context: Context) -> Iterator[Edit]:
    r"""A weight that was taken out of its sum: `w \sum_i x_i` becomes `\sum_i w_i x_i`."""
    product = site.parent
    if not (isinstance(product, n.Mul) and is_scalar(site.node) and isinstance(fold := product.factors[-1], n.Fold)):
        return
    if fold is site.node or fold.operator != "sum" or fold.body.span is None:
        return
    text, above = context.text, (*site.ancestors, fold)
    body = Site(fold.body, fold.body.span, site.side, above, (*site.bound, fold.variable))
    dropped = Edit.at(0, site, n.ONE, text.drop_factor(site.span))
    for term in context.names_at(body):
        if fold.variable.name in term.bound_names and is_scalar(term.node):
            yield from filter(None, [dropped.joined(times(0, body, term, text), 2.4 + term.rarity)])


def exchanges(sites: Sequence[Site], text: SourceText) -> Iterator[Edit]:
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
