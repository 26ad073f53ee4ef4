"""Proves that a tree is zero: by its canonical form, or by reducing it to trees that are."""

from __future__ import annotations

from fractions import Fraction

from eqcheck.symbolic.algebra import folds, knowledge, powers, rational, reading, signs, trees
from eqcheck.symbolic.algebra.scalars import UNIT, Monomial, Scalar, total
from eqcheck.symbolic.calculus import entries
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.prover import cases, entrywise, induction
from eqcheck.symbolic.prover.search import Prover, Search
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.nodes import Expr, Fold, Range, Relation, Symbol
from eqcheck.symbolic.tree.walk import free_names, fresh, substitute


def vanishes(search: Search, tree: Expr) -> bool:
    if search.settles(lambda: search.is_zero(tree)):
        return True
    return not search.exhausted and any(attempt(strategy, search, tree) for strategy in _STRATEGIES)


def attempt(strategy: Prover, search: Search, tree: Expr) -> bool:
    """A strategy may make up expressions that have no value, which says nothing about the claim."""
    try:
        return strategy(search, tree)
    except Unsupported:
        return False


def _scalar_form(search: Search, tree: Expr) -> Scalar | None:
    value = search.form(tree)
    return rational.normal(search.ring, value.scalar) if value.is_scalar else None


def _two_sides(value: Scalar) -> tuple[Scalar, Scalar] | None:
    """The terms of one kind against the others, where a kind is the part that is not a rational function."""
    kinds: dict[Monomial, list[Scalar]] = {}
    for summand in value.summands():
        (monomial,) = summand.terms
        kind = tuple(item for item in monomial if not isinstance(item[1], int) or item[0].kind in ("product", "abs"))
        kinds.setdefault(kind, []).append(summand)
    if len(kinds) < 2:
        return None
    ordered = sorted(kinds.items(), key=lambda item: -max((a.serial for a, _ in item[0]), default=-1))
    first = total(ordered[0][1])
    return first, first - value


def _by_logarithms(search: Search, tree: Expr) -> bool:
    """Two products are equal if their ratio is positive and its logarithm is zero."""
    ring, value = search.ring, _scalar_form(search, tree)
    sides = None if value is None else _two_sides(value)
    if sides is None:
        return False
    ratio = rational.normal(ring, sides[0] * powers.reciprocal(ring, sides[1]))
    if not signs.is_positive(ring, ratio):
        return False
    logarithm = powers.log_of_size(ring, ratio)
    if sum(atom.kind == "log" and atom.inner.kind == "group" for atom in logarithm.atoms()) > 1:
        return False
    branch = search.branch()
    if not vanishes(branch, trees.of_scalar(logarithm)):
        return False
    search.adopt("logarithms", "The ratio of the sides is positive, and its logarithm is 0.", branch)
    return True


def _by_squares(search: Search, tree: Expr) -> bool:
    ring, value = search.ring, _scalar_form(search, tree)
    sides = None if value is None else _two_sides(value)
    if sides is None or not any(isinstance(e, Fraction) for monomial in sides[0].terms for _, e in monomial):
        return False
    both = signs.plus(*(signs.of_scalar(ring, side) for side in sides))
    branch = search.branch()
    if both == signs.ANY or not branch.is_zero(trees.of_scalar(sides[0] ** 2 - sides[1] ** 2)):
        return False
    search.adopt("squaring", "The sides have the same sign and the same square.", branch)
    return True


def _by_terms(search: Search, tree: Expr) -> bool:
    """Sums over one range are joined again, so that fractions and cases can cancel within a term."""
    ring, value = search.ring, _scalar_form(search, tree)
    folded = [] if value is None else [atom.tree for atom in value.atoms() if atom.kind == "sum"]
    if value is None or not folded or not isinstance(folded[0], Fold):
        return False
    within = folded[0].within
    like = folded[0].variable
    index = fresh(Symbol("m" + entries.OWN_NAME_END, like.kind, like.shape), free_names(tree))
    bodies, rest = [], []
    for summand in value.summands():
        (monomial,) = summand.terms
        own = [a for a, e in monomial if a.kind == "sum" and e == 1 and getattr(a.tree, "within", None) == within]
        if own and isinstance(fold := own[0].tree, Fold):
            factor = trees.of_scalar(summand * powers.reciprocal(ring, reading.scalar(ring, fold)))
            bodies.append(factor * substitute(fold.body, {fold.variable.name: index}))
        else:
            rest.append(summand)
    if rest:
        if not folds.is_nonempty(ring, within):
            return False
        bodies.append(trees.of_scalar(total(rest)) / Fold("sum", trees.of_scalar(UNIT), index, within))
    bounds = (
        ()
        if not isinstance(within, Range)
        else (Relation("<=", within.lower, index), Relation("<=", index, within.upper))
    )
    branch = search.branch(*bounds)
    body = build.add(*bodies)
    knowledge.assume_defined(branch.ring, body)
    if not vanishes(branch, body):
        return False
    search.adopt("term by term", "The sums agree term by term.", branch)
    return True


_STRATEGIES: tuple[Prover, ...] = (
    lambda search, tree: entrywise.vanishes(search, tree, vanishes),
    lambda search, tree: cases.each(search, tree, vanishes),
    _by_logarithms,
    _by_squares,
    _by_terms,
    lambda search, tree: induction.vanishes(search, tree, vanishes),
)
