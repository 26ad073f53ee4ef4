"""Expansions up to an order term, by Taylor's theorem."""

from __future__ import annotations

from eqcheck.symbolic.algebra import knowledge, reading, trees
from eqcheck.symbolic.prover import continuity, equality
from eqcheck.symbolic.prover.explanation import shown
from eqcheck.symbolic.prover.search import Search
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.nodes import (
    ZERO,
    Add,
    At,
    BigO,
    Call,
    Derivative,
    Expr,
    Kind,
    Mul,
    Symbol,
)
from eqcheck.symbolic.tree.shapes import shape
from eqcheck.symbolic.tree.walk import N, depends_on, free_names, fresh, substitute, subtrees

_HIGHEST_ORDER = 12


def order_terms(*sides: Expr) -> list[BigO]:
    return [node for node in subtrees(*sides) if isinstance(node, BigO)]


def without_order_term(tree: Expr) -> Expr:
    """The side without an order term that is added to it."""
    if isinstance(tree, Add):
        return Add(tuple(map(without_order_term, tree.terms)))
    negated = (
        isinstance(tree, Mul)
        and len(tree.factors) == 2
        and not free_names(tree.factors[0])
        and isinstance(tree.factors[1], BigO)
    )
    return build.zeros(shape(tree)) if isinstance(tree, BigO) or negated else tree


def is_of_order(search: Search, tree: Expr, order: BigO) -> bool:
    """A function that is smooth at 0, where its first derivatives vanish, is of that order."""
    variable, ring = order.variable, search.ring
    if any(depends_on(a.relation, variable) and a.relation.operator == "=" for a in ring.givens.assumptions):
        return False
    free = fresh(Symbol(variable.name, Kind.REAL), free_names(tree))
    current, power = substitute(tree, {variable.name: free}), order.power
    if pole := _order_of_pole(search, current, free):
        current, power = trees.of_matrix(search.form(current * free**pole)), power + pole
    if not 0 <= power <= _HIGHEST_ORDER or not _is_smooth_at_zero(search, current, free):
        return False
    near, branches = search.branch().ring, [search.branch() for _ in range(power)]
    knowledge.assume_defined(near, current)
    for node in subtrees(current):
        if isinstance(node, Call) and node.name == "det" and knowledge.is_defined(ring, _at_zero(node, free) ** -1):
            knowledge.assume_defined(near, node**-1)
    for branch in branches:
        if not equality.vanishes(branch, At(current, free, ZERO)):
            return False
        current = trees.of_matrix(reading.matrix(near, Derivative(current, free)))
    step = (
        f"The difference is smooth at ${shown(variable)} = 0$, where its derivatives below order {order.power} are 0."
    )
    search.adopt("Taylor's theorem", step, *branches)
    return True


def _at_zero(node: N, variable: Symbol) -> N:
    return substitute(node, {variable.name: ZERO})


def _order_of_pole(search: Search, tree: Expr, variable: Symbol) -> int:
    monomials = (monomial for value in search.form(tree).terms.values() for monomial in value.terms)
    return -min(
        (0, *(e for monomial in monomials for atom, e in monomial if atom.tree == variable and isinstance(e, int)))
    )


def _is_smooth_at_zero(search: Search, tree: Expr, variable: Symbol) -> bool:
    """Whether at 0 each function's argument is strictly inside its domain."""
    ring = search.ring
    interior = continuity.interior(ring, tree, variable)
    if interior is None or not knowledge.is_defined(ring, _at_zero(tree, variable)):
        return False
    return all(knowledge.is_met(ring, _at_zero(relation, variable)) for relation in interior)
