"""One sign, number, name or function written for another."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from eqcheck.repairs.patches import SourceText
from eqcheck.repairs.sites import Edit, Site
from eqcheck.repairs.slips.common import denominator, is_square, without_script
from eqcheck.repairs.terms import Context, unlikeness
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.tree import nodes as n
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
"""For each function, those that it may have been written for."""

_ENCLOSING = (n.Call, n.Pow, n.Transpose, n.Derivative, n.Fold)


def signs(site: Site, context: Context) -> Iterator[Edit]:
    """The other sign for a term or a sum. A factor is skipped, because its product has the same edit."""
    node, text = site.node, context.text
    is_factor = isinstance(site.parent, n.Mul) and not isinstance(node, n.Add)
    if is_factor or (site.is_index and not isinstance(site.parent, n.Add)) or node == n.ZERO:
        return
    if node == n.MINUS_ONE and site.is_exponent:
        return
    if isinstance(node, n.Add):
        yield from _signs_of_sum(site, node, text)
        return
    if text.unsigned(site.span)[0]:
        cost = 1.0
    elif isinstance(site.parent, _ENCLOSING) and not site.is_exponent and not _is_in_exp(site):
        cost = 1.4  # A minus is seldom lost from a denominator, or from what a function or an operator applies to.
    else:
        cost = 1.05
    yield Edit.at(cost, site, -node, text.flip_sign(site.span))


def _signs_of_sum(site: Site, node: n.Add, text: SourceText) -> Iterator[Edit]:
    """A difference the wrong way round, a minus lost before a sum, or one that was not carried through its terms."""
    wordings = [] if isinstance(site.parent, n.Mul) else text.wrap(site.span, "-@")
    if len(node.terms) == 2 and all(term.span for term in node.terms):
        (first_sign, _, first), (second_sign, _, second) = (
            text.unsigned(term.span) for term in node.terms if term.span
        )
        # For `a - b`, the wording `b - a` is preferred to `-(a - b)`.
        if (first_sign, second_sign) == ("", "-"):
            wordings = text.exchange(first, second) + wordings
    yield Edit.at(1.6, site, -node, wordings)
    if len(node.terms) > 2 and all(term.span for term in node.terms):
        flips = [text.flip_sign(term.span)[0] for term in node.terms[1:] if term.span]
        new = n.Add((node.terms[0], *(-term for term in node.terms[1:])))
        yield Edit.at(1.65, site, new, [tuple(patch for flip in flips for patch in flip)])


def _is_in_exp(site: Site) -> bool:
    return isinstance(site.parent, n.Call) and site.parent.name == "exp"


def numbers(site: Site, context: Context) -> Iterator[Edit]:
    """A nearby integer or fraction for the one that is written: off by 1 or 2, doubled, halved, or upside down.

    Decimals, which have `places`, are left alone.
    """
    if not isinstance(site.node, n.Number) or site.node.places:
        return
    value = site.node.value
    if value.denominator > 1:
        top, bottom, sign = abs(value.numerator), value.denominator, 1 if value > 0 else -1
        pairs = [(top, 2 * bottom), (2 * top, bottom), (top + 1, bottom), (top + 2, bottom), (top, bottom + 1)]
        pairs += [(top, bottom - 1), (top - 1, bottom), (top - 2, bottom), (bottom, top)]
        for rank, other in enumerate(dict.fromkeys(sign * Fraction(*pair) for pair in pairs if pair[0] > 0)):
            if abs(other) != 1 or _can_be_one(site):
                yield Edit.at(1.35 + rank / 20, site, n.Number(other), context.text.renumber(site.span, other))
        return
    near = (value + 1, value - 1, 2 * value, value / 2, value + 2, value - 2, 4 * value, value / 4)
    for rank, other in enumerate(dict.fromkeys(near)):
        if other == 1 and not _can_be_one(site):
            continue
        # Only an end of a range, or a 0, may change its sign: a sum from 1 may be meant from 0.
        has_plausible_sign = other * value > 0 or isinstance(site.parent, n.Range) or not value
        if other.denominator == 1 and other != value and has_plausible_sign:
            yield Edit.at(1.3 + rank / 20, site, n.Number(other), context.text.replace(site.span, str(other)))


def _can_be_one(site: Site) -> bool:
    """Whether a number here may be changed to 1. A factor, a denominator or an exponent is dropped instead."""
    return not isinstance(site.parent, n.Pow | n.Mul) or denominator(site.parent) is not None


def names(site: Site, context: Context) -> Iterator[Edit]:
    """Another name of the same shape, a scalar that is off by one, and `1 - p` for `p`."""
    node, text = site.node, context.text
    if isinstance(node, n.Symbol | n.Number | n.Constant) and node != n.INFINITY:
        # An index can only be replaced by a whole number.
        for term in context.names_at(site):
            if term.node != node and shape(term.node) == shape(node) and (term.is_discrete or not site.is_index):
                yield Edit.at(1.2 + unlikeness(node, term), site, term.node, text.replace(site.span, term.text))
    if isinstance(node, n.Symbol) and is_scalar(node) and not isinstance(site.parent, n.Add):
        likely = node.kind in n.DISCRETE or isinstance(site.parent, n.Call) or site.is_exponent
        for sign, step in (("+", 1), ("-", -1)):
            yield Edit.at(1.6 if likely else 2.2, site, node + step, text.append(site.span, f" {sign} 1"))
        if not site.is_index:
            yield Edit.at(
                2.2, site, 1 - node, text.replace(site.span, f"1 - {text.of(site.span)}", may_need_brackets=True)
            )
    elif isinstance(node, n.Add | n.Mul) and is_scalar(node) and (site.is_exponent or _is_argument(site)):
        for sign, step in (("+", 1), ("-", -1)):
            yield Edit.at(1.8, site, node + step, text.append(site.span, f" {sign} 1"))


def _is_argument(site: Site) -> bool:
    return isinstance(site.parent, n.Call | n.Range) or (
        isinstance(site.node, n.Add) and isinstance(site.parent, n.Mul)
    )


def functions(site: Site, context: Context) -> Iterator[Edit]:
    """A sum for a product or the reverse, a similar function, a function dropped, or its two arguments exchanged."""
    node, text = site.node, context.text
    if isinstance(node, n.Fold) and is_square(node):
        old, new = (r"\sum", r"\prod") if node.operator == "sum" else (r"\prod", r"\sum")
        other = replace(node, operator="product" if node.operator == "sum" else "sum")
        yield Edit.at(1.8, site, other, text.replace(site.span, text.of(site.span).replace(old, new, 1)))
    if not isinstance(node, n.Call) or any(arg.span is None for arg in node.args):
        return
    spans = [arg.span for arg in node.args if arg.span]
    for name in _MISTAKEN.get(node.name, "").split():
        # The printer spells the new function. The author's arguments pass through it as names.
        written = latex(n.Call(name, tuple(n.Symbol(text.of(span) + " ") for span in spans)))
        yield Edit.at(1.7, site, n.Call(name, node.args), text.replace(site.span, re.sub(r" +(?=[),])", "", written)))
    if len(spans) == 1 and shape(node.args[0]) == shape(node):
        yield Edit.at(1.9, site, node.args[0], without_script(site, node.args[0], text))
    if len(spans) == 2 and shape(swapped := n.Call(node.name, node.args[::-1])) == shape(node):
        yield Edit.at(1.4, site, swapped, text.exchange(*spans))
