"""What several kinds of slip ask of a tree."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from eqcheck.repairs.patches import SourceText, Wording
from eqcheck.repairs.sites import Site
from eqcheck.symbolic.tree import nodes as n
from eqcheck.symbolic.tree.shapes import is_scalar, shape


def is_square(expr: n.Expr) -> bool:
    return shape(expr)[0] == shape(expr)[1]


def conform(factors: Sequence[n.Expr], like: n.Expr) -> bool:
    """Whether the factors can be multiplied in this order, and their product has the shape of `like`."""
    shapes = [shape(factor) for factor in factors if not is_scalar(factor)]
    return all(a[1] == b[0] for a, b in pairwise(shapes)) and shape(n.Mul(tuple(factors))) == shape(like)


def denominator(node: n.Node) -> n.Expr | None:
    """The `b` of a node that was written as a fraction `a / b`. Its power -1 has no span, since nobody wrote it."""
    match node:
        case n.Mul((_, n.Pow(base, n.MINUS_ONE, span=None))):
            return base
        case _:
            return None


def without_script(site: Site, inner: n.Expr, text: SourceText) -> list[Wording]:
    """The text of a power, a transpose or a function's value, cut down to that of `inner`."""
    if inner.span is None:
        return []
    kept = dict.fromkeys((inner.span, text.with_brackets(inner.span)))
    return [each for span in kept for each in text.replace(site.span, text.of(span), may_need_brackets=True)[:2]]
