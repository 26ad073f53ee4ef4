"""Proof by cases on the sign that an absolute value, a delta or a written condition depends on."""

from __future__ import annotations

from collections.abc import Iterator

from eqcheck.symbolic.algebra import NeverDefined
from eqcheck.symbolic.algebra.assumptions import domains
from eqcheck.symbolic.algebra.forms import masks, trees
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.scalar import Scalar
from eqcheck.symbolic.algebra.scalars import binders, signs, term_signs
from eqcheck.symbolic.prover.explanation import shown
from eqcheck.symbolic.prover.search import ProofSearch, Prover
from eqcheck.symbolic.tree.nodes import MINUS_ONE, ZERO, Call, Cases, Expr, Fold, Operator, Pow, Relation
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import free_names, subtrees


def _deciders(ring: Ring, tree: Expr) -> Iterator[tuple[Scalar, tuple[Operator, ...]]]:
    """The scalars whose signs decide part of the tree, each with a way to split on it.

    A way to split is a tuple of comparisons with 0, one for each case. A scalar is left out if it holds a random or a
    bound name, may be undefined or complex, or is already known to fall under one case.
    """
    free = free_names(tree).difference(ring.laws, ring.bound)
    splits: list[tuple[Expr, tuple[Operator, ...]]] = []
    for node in subtrees(tree):
        if isinstance(node, Call) and node.name in ("abs", "sign"):
            splits.append((node.args[0], (">=", "<") if node.name == "abs" else (">", "=", "<")))
        elif isinstance(node, Call) and node.name == "atan" and isinstance(node.args[0], Pow):
            # atan(1/x) is ±π/2 - atan x, by the sign of x.
            splits.append((node.args[0].base, (">", "=", "<") if node.args[0].exponent == MINUS_ONE else (">=", "<")))
        elif isinstance(node, Cases):
            for condition in (condition for branch in node.branches for condition in branch.conditions):
                operator = condition.operator
                pair: tuple[Operator, ...] = (
                    ("=", "!=") if operator in ("=", "!=") else (">=", "<") if operator in (">=", "<") else (">", "<=")
                )
                splits.append((condition.left - condition.right, pair))
    for decider, operators in splits:
        if is_scalar(decider) and free_names(decider) <= free and domains.is_defined(ring, decider):
            value = ring.scalar(decider)
            sign = signs.of_scalar(ring, value)
            if term_signs.is_real(ring, value) and not any(masks.within(sign, masks.OF_OPERATOR[o]) for o in operators):
                yield value, operators


def _may_have_empty_fold(ring: Ring, tree: Expr) -> bool:
    """Whether a sum or a product in it may have no terms. It then has a value even if its body has none."""
    ranges = (node.within for node in subtrees(tree) if isinstance(node, Fold))
    return not all(binders.is_infinite(within) or binders.is_nonempty(ring, within) for within in ranges)


def by_signs(search: ProofSearch, tree: Expr, prove: Prover) -> bool:
    """Whether `prove` succeeds in each case. A case in which the tree has no value needs no proof."""
    split = next(_deciders(search.ring, trees.of_matrix(search.form(tree))), None)
    if split is None:
        return False
    decider, branches = trees.of_scalar(split[0]), []
    for operator in split[1]:
        try:
            branch = search.branch(Relation(operator, decider, ZERO))
        except NeverDefined:  # The case contradicts the assumptions.
            continue
        try:
            domains.assume_defined(branch.ring, tree)
        except NeverDefined:
            if _may_have_empty_fold(search.ring, tree):
                return False
            continue
        if not prove(branch, tree):
            return False
        branches.append(branch)
    if branches:
        search.adopt("cases", f"Each sign of ${shown(decider)}$ is taken in turn.", *branches)
    return bool(branches)
