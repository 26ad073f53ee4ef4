"""Edits that make a claim true without mending it: a part cancels, or one side becomes the other."""

from __future__ import annotations

from fractions import Fraction
from itertools import combinations, pairwise

from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree import nodes as n
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import rewrite, subtrees


def restates(left: n.Expr | None, right: n.Expr | None) -> bool:
    """Whether the sides are one formula. A named density is read as its formula, but says more than that."""
    if left is None or right is None:
        return False
    return _plain(left) == _plain(right) and _is_written_out(left) == _is_written_out(right)


def _is_written_out(expr: n.Expr) -> bool:
    return all(part.span for part in subtrees(expr) if isinstance(part, n.Call))


def cancellations(expr: n.Expr) -> int:
    """How many pairs such as x - x or x / x it has at its top."""
    if isinstance(expr, n.Add):
        parts = (part for term in expr.terms for part in (term.terms if isinstance(term, n.Add) else (term,)))
        terms = [build.mul(*_factors(part)) for part in parts]
        return sum(build.neg(a) == b for a, b in combinations(terms, 2))
    factors = [factor for factor in _factors(expr) if is_scalar(factor) and not isinstance(factor, n.Number)]
    matrices = [factor for factor in _factors(expr) if not is_scalar(factor)]
    powers = (map(_as_power, pair) for pair in (*combinations(factors, 2), *pairwise(matrices)))
    return sum(base == other and first * second < 0 for (base, first), (other, second) in powers)


def _as_power(expr: n.Expr) -> tuple[n.Expr, Fraction]:
    match expr:
        case n.Pow(base, n.Number(exponent)):
            return base, exponent
        case _:
            return expr, Fraction(1)


def _factors(expr: n.Expr) -> list[n.Expr]:
    plain = build.mul(*map(_plain, expr.factors)) if isinstance(expr, n.Mul) else expr
    return list(plain.factors) if isinstance(plain, n.Mul) else [plain]


def _plain(expr: n.Expr) -> n.Expr:
    """Without brackets that change nothing, and with its numbers worked out."""

    def rule(node: n.Expr) -> n.Expr:
        if isinstance(node, n.Add):
            return build.add(*node.terms)
        if isinstance(node, n.Pow):
            return build.power(node.base, node.exponent)
        return build.mul(*node.factors) if isinstance(node, n.Mul) else node

    return rewrite(expr, rule)
