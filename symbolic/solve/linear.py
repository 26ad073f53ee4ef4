"""The coefficients of an expression that is linear in a vector or a matrix."""

from __future__ import annotations

from typing import NamedTuple

from eqcheck.symbolic.simplify.expansion import Expander
from eqcheck.symbolic.simplify.facts import Facts
from eqcheck.symbolic.simplify.terms import Summand, Word, tree_of
from eqcheck.symbolic.tree.build import add, identity, is_zero, mul, neg, transpose, zeros
from eqcheck.symbolic.tree.nodes import ONE, Derivative, Expr, Symbol
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import depends_on, substitute


class LinearMap(NamedTuple):
    """Σ L X R - C, with a pair (L, R) for each term of the sum."""

    pairs: list[tuple[Expr, Expr]]
    constant: Expr


def linear_map(expr: Expr, x: Symbol, facts: Facts) -> LinearMap | None:
    """The expression as a `LinearMap` of x, in as few pairs as are found. None unless it is of this form."""
    expr = facts.canonical(expr)
    if shape(x)[1] == ONE:
        return _of_vector(expr, x, facts)
    expander = Expander(facts)
    lefts: dict[Word, list[Summand]] = {}
    fixed = []
    for term in expander.expand(expr):
        places = [place for place, letter in enumerate(term.chain) if depends_on(letter, x)]
        if depends_on(term.coefficient.tree, x) or [term.chain[place] for place in places] not in ([], [x]):
            return None
        if places:
            before = term.chain[: places[0]] or (identity(shape(x)[0]),)
            after = term.chain[places[0] + 1 :] or (identity(shape(x)[1]),)
            lefts.setdefault(after, []).append(Summand(term.number, term.powers, before))
        else:
            fixed.append(term.scaled(-1))
    return LinearMap(_bracketed(lefts, expander), tree_of(fixed, shape(expr))) if lefts else None


def _of_vector(expr: Expr, x: Symbol, facts: Facts) -> LinearMap | None:
    """For a vector x, L is the derivative and C is minus the value at 0."""
    if shape(expr)[1] != ONE:
        return None
    slope = facts.canonical(Derivative(expr, x))
    if depends_on(slope, x) or is_zero(slope):
        return None
    left = transpose(slope) if is_scalar(expr) else slope
    constant = facts.canonical(neg(substitute(expr, {x.name: zeros(shape(x))})))
    # A step function has a constant slope too.
    return LinearMap([(left, ONE)], constant) if facts.is_zero(mul(left, x) - constant - expr) else None


def _bracketed(lefts: dict[Word, list[Summand]], expander: Expander) -> list[tuple[Expr, Expr]]:
    """The pairs (L, R), from the terms of L for each word R. L X R_1 + c L X R_2 is joined as L X (R_1 + c R_2)."""
    pairs: list[tuple[list[Summand], list[Expr]]] = []
    for word, terms in lefts.items():
        for known, rights in pairs:
            alike = (summand for summand in terms if summand.chain == known[0].chain)
            ratios = (expander.over(term.coefficient, known[0].coefficient).tree for term in alike)
            ratio = next((c for c in ratios if expander.facts.is_zero(tree_of(terms) - mul(c, tree_of(known)))), None)
            if ratio is not None:
                rights.append(mul(ratio, *word))
                break
        else:
            pairs.append((terms, [mul(*word)]))
    return [(tree_of(terms), add(*rights)) for terms, rights in pairs]
