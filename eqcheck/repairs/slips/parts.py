"""A transpose, a power, a factor or a term that is missing or extra."""

from __future__ import annotations

from collections.abc import Iterator

from eqcheck.repairs.sites import Edit, Site
from eqcheck.repairs.slips.common import conform, denominator, is_square, without_script
from eqcheck.repairs.terms import Context, RepairTerm
from eqcheck.repairs.wording import Page
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree import nodes as n
from eqcheck.symbolic.tree.shapes import is_scalar, shape


def transposes(site: Site, context: Context) -> Iterator[Edit]:
    node, text = site.node, context.text
    if isinstance(node, n.Transpose) and is_square(node):
        yield Edit.at(1.1, site, node.arg, without_script(site, node.arg, text))
    elif is_square(node) and not is_scalar(node) and not isinstance(site.parent, n.Transpose):
        wordings = text.wrap(site.span, "@" + text.transpose)
        cost = 1.1 if isinstance(node, n.Symbol | n.Add) and site.parent else 1.7
        cost += isinstance(node.base if isinstance(node, n.Pow) else node, n.Blocks)
        yield Edit.at(cost, site, n.Transpose(node), wordings[-1:] if isinstance(node, n.Pow) else wordings)


def powers(site: Site, context: Context) -> Iterator[Edit]:
    node, text = site.node, context.text
    if isinstance(node, n.Number) and isinstance(site.parent, n.Mul) and node.value.denominator == 1 and node.value > 1:
        for term in context.names_at(site):
            if term.counts and is_scalar(term.node):
                yield Edit.at(2.0, site, node**term.node, text.wrap(site.span, f"@^{{{term.text}}}"))
    if not is_square(node) or site.is_index or isinstance(node, n.Number | n.Identity | n.Filled):
        return
    if isinstance(node, n.Pow):
        yield Edit.at(1.2, site, node.base, without_script(site, node.base, text))
        if is_scalar(node.base) and node.exponent.span and node.base.span and not isinstance(node.base, n.Add):
            yield Edit.at(2.3, site, n.Pow(node.exponent, node.base), text.exchange(node.base.span, node.exponent.span))
        if node.exponent.span is not None:
            return
    if isinstance(site.parent, n.Pow) and site.parent.base is node and site.parent.exponent.span is not None:
        return
    extra = 0.4 * isinstance(node, n.Mul)
    yield Edit.at(1.35 + extra, site, node**2, text.wrap(site.span, "@^2"))
    yield Edit.at((1.9 if is_scalar(node) else 1.15) + extra, site, node**-1, text.wrap(site.span, "@^{-1}"))
    if is_scalar(node):
        yield Edit.at(1.9, site, node**n.HALF, text.replace(site.span, rf"\sqrt{{{text.of(site.span)}}}"))
        yield Edit.at(
            1.9 + len(text.of(site.span)) / 100,
            site,
            n.call("abs", node),
            text.replace(site.span, rf"\left| {text.of(site.span)} \right|"),
        )
        yield Edit.at(1.8, site, n.call("log", node), text.wrap(site.span, r"\log @"))
        exponential = rf"\exp\left({text.of(site.span)}\right)"
        yield Edit.at(1.8, site, n.call("exp", node), text.replace(text.with_brackets(site.span), exponential))
        for term in context.names_at(site):
            if term.counts and is_scalar(term.node) and not isinstance(node, n.Mul):
                yield Edit.at(
                    1.55 if getattr(node, "name", "") == "det" else 2.0,
                    site,
                    node**term.node,
                    text.wrap(site.span, f"@^{{{term.text}}}"),
                )


def extra_parts(site: Site, context: Context) -> Iterator[Edit]:
    node, parent, text = site.node, site.parent, context.text
    if isinstance(parent, n.Mul) and is_square(node) and node != n.ONE:
        alone = not is_scalar(node) and sum(not is_scalar(factor) for factor in parent.factors) == 1
        wordings = text.replace(site.span, "I") if alone else text.drop_factor(site.span)
        yield Edit.at(1.45 + len(text.of(site.span)) / 60, site, build.identity(shape(node)[0]), wordings, drops=True)
    is_reciprocal_factor = isinstance(parent, n.Mul) and isinstance(node, n.Mul) and node.factors[0] == n.ONE
    if isinstance(node, n.Mul) and (below := denominator(node)) is not None and below.span and not is_reciprocal_factor:
        cost = 1.35 + len(text.of(below.span)) / 60
        yield Edit.at(cost, site, node.factors[0], without_script(site, node.factors[0], text), drops=True)
    if isinstance(parent, n.Add) or parent is None:
        wordings = text.drop_term(site.span) if parent else text.replace(text.member(site.span), "0")
        yield Edit.at(1.75 + len(text.of(site.span)) / 60, site, build.zeros(shape(node)), wordings, drops=True)


def missing_factors(site: Site, context: Context) -> Iterator[Edit]:
    node, text = site.node, context.text
    if site.is_term and node != n.ZERO:
        # Where the term has a number already, it is that number that is wrong.
        usual = 1.6 + 0.5 * _has_coefficient(node)
        constants = [(usual, RepairTerm(n.TWO, "2")), (usual + 0.05, RepairTerm(n.HALF, latex(n.HALF)))]
        for cost, term in constants + [(2.1 + term.rarity, term) for term in context.names_at(site)]:
            if is_scalar(term.node):
                cost += 0.3 * (
                    isinstance(site.parent, n.Pow) and site.parent.base is node and site.parent.exponent != n.HALF
                )
                yield times(cost, site, term, text)
                if term.counts:
                    yield times(cost + 0.1, site, RepairTerm(term.node**-1, rf"\frac{{1}}{{{term.text}}}"), text)
    if is_scalar(node) or isinstance(node, n.Mul) or isinstance(site.parent, n.Transpose):
        return
    place = text.with_brackets(site.span)
    for term in context.names_at(site):
        if is_square(term.node) and not is_scalar(term.node):
            inverse = RepairTerm(term.node**-1, term.text + "^{-1}")
            for extra, each in (
                (0.0, term),
                (0.2, inverse),
                (0.3, RepairTerm(n.Transpose(term.node), term.text + text.transpose)),
            ):
                cost = 2.1 + extra + term.rarity
                if conform((each.node, node), node):
                    yield Edit.at(cost, site, each.node * node, text.wrap(place, f"{each.text} @"))
                if conform((node, each.node), node):
                    yield Edit.at(cost, site, node * each.node, text.wrap(place, f"@ {each.text}"))


def _has_coefficient(node: n.Expr) -> bool:
    match node:
        case n.Mul(factors):
            return any(map(_has_coefficient, factors))
        case n.Pow(base, n.MINUS_ONE):
            return _has_coefficient(base)
        case _:
            return isinstance(node, n.Number) and abs(node.value) != 1


def times(cost: float, site: Site, factor: RepairTerm, text: Page) -> Edit:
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
    return Edit.at(cost, site, factor.node * node, wordings)


def missing_ones(site: Site, context: Context) -> Iterator[Edit]:
    """As in 1 + x, 1 - x and I + A, under a fraction, an inverse, a logarithm or a determinant."""
    node, parent = site.node, site.parent
    is_inside = site.is_inverted or (isinstance(parent, n.Call) and parent.name in ("log", "det"))
    if is_inside and is_square(node) and not isinstance(node, n.Add | n.Number):
        one, written = build.identity(shape(node)[0]), "1" if is_scalar(node) else "I"
        for new, sign in ((one + node, "+"), (one - node, "-")):
            wordings = context.text.replace(site.span, f"{written} {sign} {context.text.of(site.span)}", loose=True)
            yield Edit.at(1.85, site, new, wordings)
