"""One sign, number, name or function written for another."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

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

_ENCLOSING = (n.Call, n.Pow, n.Transpose, n.Derivative, n.Fold)


def signs(site: Site, context: Context) -> Iterator[Edit]:
    node, text = site.node, context.text
    is_factor = isinstance(site.parent, n.Mul) and not isinstance(node, n.Add)
    if is_factor or (site.is_index and not isinstance(site.parent, n.Add)) or node == n.ZERO:
        return
    if node == n.MINUS_ONE and site.is_exponent:
        return
    if not isinstance(node, n.Add):
        # A minus is seldom lost from a denominator, or from what a function or an operator applies to.
        is_inner = isinstance(site.parent, _ENCLOSING) and not site.is_exponent and not _is_in_exp(site)
        yield Edit.at(
            1.0 if text.unsigned(site.span)[0] else 1.4 if is_inner else 1.05, site, -node, text.flip_sign(site.span)
        )
        return
    # The sign of a whole sum: a difference the wrong way round, or a minus that was not carried through.
    wordings = [] if isinstance(site.parent, n.Mul) else text.wrap(site.span, "-@")
    if len(node.terms) == 2 and all(term.span for term in node.terms):
        first, second = (text.unsigned(term.span) for term in node.terms if term.span)
        if (first[0], second[0]) == ("", "-"):
            wordings = text.exchange(first[2], second[2]) + wordings
    yield Edit.at(1.6, site, -node, wordings)
    if len(node.terms) > 2 and all(term.span for term in node.terms):
        flips = [text.flip_sign(term.span)[0] for term in node.terms[1:] if term.span]
        new = n.Add((node.terms[0], *(-term for term in node.terms[1:])))
        yield Edit.at(1.65, site, new, [tuple(patch for flip in flips for patch in flip)])


def _is_in_exp(site: Site) -> bool:
    return isinstance(site.parent, n.Call) and site.parent.name == "exp"


def numbers(site: Site, context: Context) -> Iterator[Edit]:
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
        if (
            other.denominator == 1
            and other != value
            and (other * value > 0 or isinstance(site.parent, n.Range) or not value)
        ):
            yield Edit.at(1.3 + rank / 20, site, n.Number(other), context.text.replace(site.span, str(other)))


def _can_be_one(site: Site) -> bool:
    """A factor, a denominator or an exponent that should be 1 is dropped instead."""
    return not isinstance(site.parent, n.Pow | n.Mul) or denominator(site.parent) is not None


def names(site: Site, context: Context) -> Iterator[Edit]:
    node, text = site.node, context.text
    if isinstance(node, n.Symbol | n.Number | n.Constant) and node != n.INFINITY:
        for term in context.names_at(site):
            if term.node != node and shape(term.node) == shape(node) and (term.counts or not site.is_index):
                yield Edit.at(1.2 + unlikeness(node, term), site, term.node, text.replace(site.span, term.text))
    if isinstance(node, n.Symbol) and is_scalar(node) and not isinstance(site.parent, n.Add):
        likely = node.kind in n.DISCRETE or isinstance(site.parent, n.Call) or site.is_exponent
        for sign, step in (("+", 1), ("-", -1)):
            yield Edit.at(1.6 if likely else 2.2, site, node + step, text.append(site.span, f" {sign} 1"))
        if not site.is_index:
            yield Edit.at(2.2, site, 1 - node, text.replace(site.span, f"1 - {text.of(site.span)}", loose=True))
    elif isinstance(node, n.Add | n.Mul) and is_scalar(node) and (site.is_exponent or _is_argument(site)):
        for sign, step in (("+", 1), ("-", -1)):
            yield Edit.at(1.8, site, node + step, text.append(site.span, f" {sign} 1"))


def _is_argument(site: Site) -> bool:
    return isinstance(site.parent, n.Call | n.Range) or (
        isinstance(site.node, n.Add) and isinstance(site.parent, n.Mul)
    )


def functions(site: Site, context: Context) -> Iterator[Edit]:
    node, text = site.node, context.text
    if isinstance(node, n.Fold) and is_square(node):
        old, new = (r"\sum", r"\prod") if node.operator == "sum" else (r"\prod", r"\sum")
        other = replace(node, operator="product" if node.operator == "sum" else "sum")
        yield Edit.at(1.8, site, other, text.replace(site.span, text.of(site.span).replace(old, new, 1)))
    if not isinstance(node, n.Call) or any(arg.span is None for arg in node.args):
        return
    spans = [arg.span for arg in node.args if arg.span]
    for name in _MISTAKEN.get(node.name, "").split():
        written = latex(n.Call(name, tuple(n.Symbol(text.of(span) + " ") for span in spans)))
        yield Edit.at(1.7, site, n.Call(name, node.args), text.replace(site.span, re.sub(r" +(?=[),])", "", written)))
    if len(spans) == 1 and shape(node.args[0]) == shape(node):
        yield Edit.at(1.9, site, node.args[0], without_script(site, node.args[0], text))
    if len(spans) == 2 and shape(swapped := n.Call(node.name, node.args[::-1])) == shape(node):
        yield Edit.at(1.4, site, swapped, text.exchange(*spans))
