"""Expansions up to an order term, by Taylor's theorem."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count

from eqcheck.symbolic.algebra.assumptions import comparison, domains, smoothness
from eqcheck.symbolic.algebra.forms import trees
from eqcheck.symbolic.calculus.entries import OWN_NAME_END
from eqcheck.symbolic.prover import equality
from eqcheck.symbolic.prover.explanation import shown
from eqcheck.symbolic.prover.search import ProofSearch
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.nodes import (
    INFINITY,
    ZERO,
    Add,
    At,
    BigO,
    Derivative,
    Expr,
    Kind,
    Mul,
    Node,
    Number,
    Operator,
    Range,
    Relation,
    Symbol,
)
from eqcheck.symbolic.tree.walk import (
    N,
    bound_by,
    depends_on,
    free_names,
    fresh,
    map_children,
    rewrite,
    substitute,
    subtrees,
)

_HIGHEST_ORDER = 12
_WEAK: dict[Operator, Operator] = {"<": "<=", "<=": "<=", ">": ">=", ">=": ">="}


def order_terms(*sides: Node) -> list[BigO]:
    return [node for node in subtrees(*sides) if isinstance(node, BigO)]


def _added_terms(tree: Expr) -> Iterator[BigO]:
    """The order terms that are simply added to the side, or subtracted from it."""
    match tree:
        case BigO():
            yield tree
        case Add(terms):
            for term in terms:
                yield from _added_terms(term)
        case Mul((Number(value), term)) if value:
            yield from _added_terms(term)


def without_order_terms(tree: Expr) -> Expr:
    if not order_terms(tree):
        return tree
    return rewrite(tree, lambda node: build.zeros(node.shape) if isinstance(node, BigO) else node)


def agrees(search: ProofSearch, left: Expr, right: Expr) -> bool:
    """Whether the sides are proved equal up to the lowest order term that is simply added to one of them.

    That is the right side if it has any order term. Each O(h^k) stands for h^k times a new unknown.
    """
    terms = order_terms(left, right)
    added = list(_added_terms(right if order_terms(right) else left))
    if not added or any(term.variable != added[0].variable for term in terms):
        return False
    numbers = count()

    def generic(tree: Expr) -> Expr:
        if isinstance(tree, BigO):
            return tree.variable**tree.power * Symbol(f"c_{{{next(numbers)}}}{OWN_NAME_END}", shape=tree.shape)
        return map_children(tree, generic) if order_terms(tree) else tree

    binders = (node for node in subtrees(left, right) if bound_by(node) or isinstance(node, Derivative))
    if any(order_terms(node) for node in binders):
        return False
    return _is_of_order(search, generic(left - right), min(added, key=lambda term: term.power))


def _is_of_order(search: ProofSearch, tree: Expr, order: BigO) -> bool:
    """Proves the tree O(h^k) by Taylor's theorem: it is smooth at 0, and its derivatives below the k-th are 0 there.

    A pole at 0 is first multiplied away, which raises k.
    """
    variable, ring = order.variable, search.ring
    if not _may_approach_zero(search, variable):
        return False
    free = fresh(Symbol(variable.name, Kind.REAL), free_names(tree))
    current, power = substitute(tree, {variable.name: free}), order.power
    if pole := _order_of_pole(search, current, free):
        current, power = trees.of_matrix(search.form(current * free**pole)), power + pole
    if not 0 <= power <= _HIGHEST_ORDER or not _is_smooth_at_zero(search, current, free):
        return False
    near, branches = domains.near(ring, current, free, ZERO), [search.branch() for _ in range(power)]
    domains.assume_defined(near, current)
    for degree, branch in enumerate(branches):
        current = trees.of_matrix(near.matrix(Derivative(current, free))) if degree else current
        if not equality.vanishes(branch, At(current, free, ZERO)):
            return False
    step = (
        f"The difference is smooth at ${shown(variable)} = 0$, where its derivatives below order {order.power} are 0."
    )
    search.adopt("Taylor's theorem", step, *branches)
    return True


def _may_approach_zero(search: ProofSearch, variable: Symbol) -> bool:
    """Whether no declaration ties the variable or keeps it from 0. For x > 1, O(x) speaks of large x."""
    ring = search.ring
    relations = [a.relation for a in ring.givens.assumptions if depends_on(a.relation, variable)]
    if isinstance(within := getattr(ring.givens.by_name.get(variable.name), "within", None), Range):
        ends = (Relation(">", variable, within.lower), Relation("<", variable, within.upper))
        relations.extend(end for end in ends if INFINITY not in subtrees(end))
    bounds = (Relation(_WEAK[r.operator], r.left, r.right) for r in relations if r.operator in _WEAK)
    is_tied = any(relation.operator == "=" for relation in relations)
    return not is_tied and all(comparison.holds(ring, _at_zero(bound, variable)) is not False for bound in bounds)


def _at_zero(node: N, variable: Symbol) -> N:
    return substitute(node, {variable.name: ZERO})


def _order_of_pole(search: ProofSearch, tree: Expr, variable: Symbol) -> int:
    """The highest whole power of the variable that a term is divided by, or 0."""
    monomials = (monomial for value in search.form(tree).terms.values() for monomial in value.terms)
    return -min(
        (0, *(e for monomial in monomials for atom, e in monomial if atom.tree == variable and isinstance(e, int)))
    )


def _is_smooth_at_zero(search: ProofSearch, tree: Expr, variable: Symbol) -> bool:
    """Whether at 0 each function's argument is strictly inside its domain."""
    ring = search.ring
    interior = smoothness.conditions(ring, tree, variable)
    if interior is None or not domains.is_defined(ring, _at_zero(tree, variable)):
        return False
    return all(domains.is_met(ring, _at_zero(relation, variable)) for relation in interior)
