"""A transpose, a power, a factor or a term that is missing or extra."""

from __future__ import annotations

from collections.abc import Iterator

from eqcheck.repairs.patches import SourceText
from eqcheck.repairs.sites import Edit, Site
from eqcheck.repairs.slips.common import conform, denominator, is_square, without_script
from eqcheck.repairs.terms import Context, RepairTerm
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree import nodes as n
from eqcheck.symbolic.tree.shapes import is_scalar, shape


def transposes(site: Site, context: Context) -> Iterator[Edit]:
    """A transpose taken off a square matrix, or put on one. Any other would change the shape."""
    node, text = site.node, context.text
    if isinstance(node, n.Transpose) and is_square(node):
        yield Edit.at(1.1, site, node.arg, without_script(site, node.arg, text))
    elif is_square(node) and not is_scalar(node) and not isinstance(site.parent, n.Transpose):
        wordings = text.wrap(site.span, "@" + text.transpose)
        cost = 1.1 if isinstance(node, n.Symbol | n.Add) and site.parent else 1.7
        if isinstance(node.base if isinstance(node, n.Pow) else node, n.Blocks):
            cost += 1
        yield Edit.at(cost, site, n.Transpose(node), wordings[-1:] if isinstance(node, n.Pow) else wordings)


def powers(site: Site, context: Context) -> Iterator[Edit]:
    """An exponent that is extra, missing or exchanged with its base, and a missing function of a scalar."""
    node, parent, text = site.node, site.parent, context.text
    if isinstance(node, n.Number) and isinstance(parent, n.Mul) and node.value.denominator == 1 and node.value > 1:
        yield from _raised_to_counts(2.0, site, context)
    if not is_square(node) or site.is_index or isinstance(node, n.Number | n.Identity | n.Filled):
        return
    if isinstance(node, n.Pow):
        yield Edit.at(1.2, site, node.base, without_script(site, node.base, text))
        if is_scalar(node.base) and node.exponent.span and node.base.span and not isinstance(node.base, n.Add):
            yield Edit.at(2.3, site, n.Pow(node.exponent, node.base), text.exchange(node.base.span, node.exponent.span))
    # An exponent that the author wrote is edited at its own site, and no second one is put on.
    if isinstance(node, n.Pow) and node.exponent.span is not None:
        return
    if isinstance(parent, n.Pow) and parent.base is node and parent.exponent.span is not None:
        return
    # A power is less likely to be missing from a whole product than from one factor.
    extra = 0.4 if isinstance(node, n.Mul) else 0.0
    yield Edit.at(1.35 + extra, site, node**2, text.wrap(site.span, "@^2"))
    yield Edit.at((1.9 if is_scalar(node) else 1.15) + extra, site, node**-1, text.wrap(site.span, "@^{-1}"))
    if is_scalar(node):
        yield from _missing_functions(site, text)
        if not isinstance(node, n.Mul):
            yield from _raised_to_counts(1.55 if getattr(node, "name", "") == "det" else 2.0, site, context)


def _raised_to_counts(cost: float, site: Site, context: Context) -> Iterator[Edit]:
    """The site to the power of each whole-number name, as `2` becomes `2^n`."""
    for term in context.names_at(site):
        if term.is_discrete and is_scalar(term.node):
            yield Edit.at(cost, site, site.node**term.node, context.text.wrap(site.span, f"@^{{{term.text}}}"))


def _missing_functions(site: Site, text: SourceText) -> Iterator[Edit]:
    """A square root, an absolute value, a logarithm or an exponential around a scalar."""
    node, written = site.node, text.of(site.span)
    yield Edit.at(1.9, site, node**n.HALF, text.replace(site.span, rf"\sqrt{{{written}}}"))
    in_bars = text.replace(site.span, rf"\left| {written} \right|")
    yield Edit.at(1.9 + len(written) / 100, site, n.call("abs", node), in_bars)
    yield Edit.at(1.8, site, n.call("log", node), text.wrap(site.span, r"\log @"))
    exponential = rf"\exp\left({written}\right)"
    yield Edit.at(1.8, site, n.call("exp", node), text.replace(text.with_brackets(site.span), exponential))


def extra_parts(site: Site, context: Context) -> Iterator[Edit]:
    """A factor, a denominator or a term dropped. The longer its text, the less likely it was written by mistake."""
    node, parent, text = site.node, site.parent, context.text
    if isinstance(parent, n.Mul) and is_square(node) and node != n.ONE:
        # Dropping the A of `2 A` would leave a scalar, so it becomes `2 I`.
        is_only_matrix = not is_scalar(node) and sum(not is_scalar(factor) for factor in parent.factors) == 1
        wordings = text.replace(site.span, "I") if is_only_matrix else text.drop_factor(site.span)
        yield Edit.at(1.45 + len(text.of(site.span)) / 60, site, build.identity(shape(node)[0]), wordings, drops=True)
    # In `\frac{1}{b} x` the fraction was dropped above, as a factor, which has the same effect.
    is_reciprocal_factor = isinstance(parent, n.Mul) and isinstance(node, n.Mul) and node.factors[0] == n.ONE
    if isinstance(node, n.Mul) and (below := denominator(node)) is not None and below.span and not is_reciprocal_factor:
        cost = 1.35 + len(text.of(below.span)) / 60
        yield Edit.at(cost, site, node.factors[0], without_script(site, node.factors[0], text), drops=True)
    # A whole side has no parent, and becomes 0.
    if isinstance(parent, n.Add) or parent is None:
        wordings = text.drop_term(site.span) if parent else text.replace(text.member(site.span), "0")
        yield Edit.at(1.75 + len(text.of(site.span)) / 60, site, build.zeros(shape(node)), wordings, drops=True)


def missing_factors(site: Site, context: Context) -> Iterator[Edit]:
    node = site.node
    if site.is_term and node != n.ZERO:
        yield from _missing_scalars(site, context)
    if not (is_scalar(node) or isinstance(node, n.Mul) or isinstance(site.parent, n.Transpose)):
        yield from _missing_matrices(site, context)


def _missing_scalars(site: Site, context: Context) -> Iterator[Edit]:
    """The term times 2, 1/2, a scalar name, or the reciprocal of a whole-number name."""
    node, parent, text = site.node, site.parent, context.text
    # Where the term has a number already, it is that number that is wrong.
    usual = 2.1 if _has_coefficient(node) else 1.6
    constants = [(usual, RepairTerm(n.TWO, "2")), (usual + 0.05, RepairTerm(n.HALF, latex(n.HALF)))]
    is_base = isinstance(parent, n.Pow) and parent.base is node and parent.exponent != n.HALF
    for cost, term in constants + [(2.1 + term.rarity, term) for term in context.names_at(site)]:
        if is_scalar(term.node):
            if is_base:
                cost += 0.3
            yield times(cost, site, term, text)
            if term.is_discrete:
                yield times(cost + 0.1, site, RepairTerm(term.node**-1, rf"\frac{{1}}{{{term.text}}}"), text)


def _missing_matrices(site: Site, context: Context) -> Iterator[Edit]:
    """A vector or a matrix multiplied on either side by a square matrix, its inverse or its transpose."""
    node, text = site.node, context.text
    place = text.with_brackets(site.span)
    for term in context.names_at(site):
        if is_square(term.node) and not is_scalar(term.node):
            inverse = RepairTerm(term.node**-1, term.text + "^{-1}")
            transpose = RepairTerm(n.Transpose(term.node), term.text + text.transpose)
            for extra, factor in ((0.0, term), (0.2, inverse), (0.3, transpose)):
                cost = 2.1 + extra + term.rarity
                if conform((factor.node, node), node):
                    yield Edit.at(cost, site, factor.node * node, text.wrap(place, f"{factor.text} @"))
                if conform((node, factor.node), node):
                    yield Edit.at(cost, site, node * factor.node, text.wrap(place, f"@ {factor.text}"))


def _has_coefficient(node: n.Expr) -> bool:
    """Whether the term has a number other than 1 or -1 as a factor, above or below a fraction bar."""
    match node:
        case n.Mul(factors):
            return any(map(_has_coefficient, factors))
        case n.Pow(base, n.MINUS_ONE):
            return _has_coefficient(base)
        case _:
            return isinstance(node, n.Number) and abs(node.value) != 1


def times(cost: float, site: Site, factor: RepairTerm, text: SourceText) -> Edit:
    """The edit that puts a scalar factor in, after a leading number where there is one: `2 x` becomes `2 n x`."""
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
    """`x` becomes `1 + x` or `1 - x`, with `I` for a matrix, in a denominator, inverse, logarithm or determinant."""
    node, parent = site.node, site.parent
    is_inside = site.is_inverted or (isinstance(parent, n.Call) and parent.name in ("log", "det"))
    if is_inside and is_square(node) and not isinstance(node, n.Add | n.Number):
        one, written = build.identity(shape(node)[0]), "1" if is_scalar(node) else "I"
        for new, sign in ((one + node, "+"), (one - node, "-")):
            wordings = context.text.replace(
                site.span, f"{written} {sign} {context.text.of(site.span)}", may_need_brackets=True
            )
            yield Edit.at(1.85, site, new, wordings)
