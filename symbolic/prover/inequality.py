"""Inequalities. The algebra decides the sign of a scalar; here a claim is reduced to such signs."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from eqcheck.symbolic.algebra import inequalities
from eqcheck.symbolic.algebra.forms import masks
from eqcheck.symbolic.algebra.forms.masks import NONNEGATIVE
from eqcheck.symbolic.algebra.matrices import structure
from eqcheck.symbolic.calculus import entries
from eqcheck.symbolic.prover import cases, definiteness, equality, extremes, induction, lemmas, monotone, termwise
from eqcheck.symbolic.prover.search import ProofSearch, Prover
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.nodes import ONE, Entry, Expr, Mul, Relation, Symbol, Transpose
from eqcheck.symbolic.tree.shapes import is_scalar, shape


def has_sign(search: ProofSearch, tree: Expr, wanted: int) -> bool:
    """Whether the tree is proved to be positive, nonnegative or nonzero, as the mask of signs `wanted` says.

    The first two mean each entry of a column, and the definiteness of a square matrix.
    """
    if search.ring.real and wanted != masks.NONZERO and shape(tree)[1] == ONE != shape(tree)[0]:
        return _entries_have_sign(search, tree, wanted)
    ordered = search.ring.real and wanted != masks.NONZERO and shape(tree)[0] == shape(tree)[1]
    if is_scalar(tree):
        if _scalar_has_sign(search, tree, wanted):
            return True
    elif ordered and _is_definite(search, tree, wanted):
        return True
    if not ordered or not search.may_go_deeper():
        return False
    return any(
        equality.attempt(partial(way, wanted=wanted), search, tree) for way in (_by_reduction, _by_quadratic_form)
    )


def _entries_have_sign(search: ProofSearch, vector: Expr, wanted: int) -> bool:
    """Proves the sign of a vector's entry at a free index."""
    index = search.new_index("r")
    branch = search.branch(Relation("<=", ONE, index), Relation("<=", index, shape(vector)[0]))
    if not has_sign(branch, Entry(vector, index), wanted):
        return False
    search.adopt("entry by entry", "The sides are compared entry by entry.", branch)
    return True


def _by_quadratic_form(search: ProofSearch, tree: Expr, wanted: int) -> bool:
    """Proves a symmetric M semi-definite by showing z' M z >= 0 for a new vector z, of which the lemmas say more."""
    if is_scalar(tree) or search.depth or wanted != NONNEGATIVE or not search.is_zero(tree - Transpose(tree)):
        return False
    z, branch = Symbol("z" + entries.OWN_NAME_END, shape=(shape(tree)[0], ONE)), search.branch()
    form = build.add(*(Mul((Transpose(z), term, z)) for side in build.summands(tree) for term in build.summands(side)))
    if not _scalar_has_sign(branch, form, wanted):
        return False
    search.adopt("quadratic forms", "The difference is symmetric, and its quadratic form is never negative.", branch)
    return True


def _by_reduction(search: ProofSearch, tree: Expr, wanted: int) -> bool:
    """Proves the sign by one of the reductions of `definiteness`, all of whose goals must be proved in turn."""
    for method, step, goals in definiteness.reductions(search.ring, tree, wanted):
        branches = [search.branch() for _ in goals]
        if all(has_sign(branch, *goal) for branch, goal in zip(branches, goals, strict=True)):
            search.adopt(method, step, *branches)
            return True
    return False


def _scalar_has_sign(search: ProofSearch, tree: Expr, wanted: int) -> bool:
    """Whether some way to prove the sign of a scalar succeeds. The cheaper ways are, roughly, tried first.

    `by` runs a strategy that reduces the goal to others, which come back to `has_sign` through `again`.
    """
    ring = search.ring

    def test() -> bool:
        return bool(wanted & masks.ZERO and search.is_zero(tree)) or inequalities.by_bounds(ring, tree, wanted)

    def again(branch: ProofSearch, part: Expr) -> bool:
        return has_sign(branch, part, wanted)

    def by(strategy: Callable[[ProofSearch, Expr, Prover], bool]) -> bool:
        return ring.real and equality.attempt(lambda branch, part: strategy(branch, part, again), search, tree)

    def by_lemmas() -> bool:
        return search.depth <= 2 and equality.attempt(partial(lemmas.has_sign, wanted=wanted), search, tree)

    is_ordered, is_weak = wanted != masks.NONZERO, wanted == NONNEGATIVE
    if by(extremes.at_witnesses) or (is_weak and by(termwise.by_partial_sums)):
        return True
    # Squaring away the roots of norms is slow, so there the lemmas come first.
    has_norms = inequalities.has_norms(tree) and not masks.within(structure.sign_of_tree(ring, tree), wanted)
    if has_norms and by_lemmas():
        return True
    if search.settles(test):
        search.adopt("signs", "The sign of the difference follows from those of its terms and factors.")
        return True
    if not search.may_go_deeper():
        return False
    if not has_norms and inequalities.by_slopes(ring, tree, wanted):
        search.adopt("the mean value theorem, z3", "The difference rises from a point at which it is not negative.")
        return True
    if (is_weak and by(termwise.by_pairs)) or (is_ordered and by(monotone.by_exponentials)):
        return True
    has_two_terms = len(search.form(tree).scalar.terms) == 2
    if is_ordered and has_two_terms and by(monotone.by_logarithms):
        return True
    # With norms the lemmas have failed once, but `settles` may since have brought in the matrix equations.
    if (not has_norms or ring.reducer is not None) and by_lemmas():
        return True
    return (
        cases.by_signs(search, tree, again)
        or (is_ordered and not has_two_terms and by(monotone.by_logarithms))
        or (is_weak and (by(termwise.by_terms) or by(induction.has_sign)))
    )


def _is_definite(search: ProofSearch, tree: Expr, wanted: int) -> bool:
    """Proves a matrix definite or semi-definite by its terms, or semi-definite as a symmetric idempotent one."""
    ring = search.ring

    def test() -> bool:
        return (wanted == NONNEGATIVE and search.is_zero(tree)) or any(
            masks.within(sign, wanted)
            for sign in (structure.sign_of_tree(ring, tree), structure.definiteness(ring, search.form(tree)))
        )

    if search.settles(test):
        search.adopt("definiteness", "The difference is a sum of terms of the form $U^\\top M U$ with $M$ definite.")
        return True
    branch = search.branch()
    if wanted == NONNEGATIVE and all(
        equality.vanishes(branch, tree - other) for other in (build.transpose(tree), Mul((tree, tree)))
    ):
        search.adopt("definiteness", "The difference is symmetric and idempotent.", branch)
        return True
    return False
