"""Proof from the table of lemmas, as strategies of the search."""

from __future__ import annotations

from eqcheck.symbolic.algebra import inequalities
from eqcheck.symbolic.algebra.forms import masks
from eqcheck.symbolic.prover.search import ProofSearch
from eqcheck.symbolic.tree.nodes import Call, Expr
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import subtrees

_WITHOUT_IDENTITIES = frozenset("exp log abs sin cos det trace count kron vec diag diagonal hadamard column".split())
"""The canonical form applies all that the table knows of these."""


def has_sign(search: ProofSearch, tree: Expr, wanted: int) -> bool:
    """Proves the sign by the lemmas and z3. It uses up one of the search's few deductions."""
    names = inequalities.by_lemmas(search.ring, tree, wanted) if next(search.deductions, 0) else None
    if names is None:
        return False
    premises = ", ".join(("the assumptions", *names))
    search.adopt("lemmas, z3" if names else "z3", f"z3 finds no real numbers that break the claim and meet {premises}.")
    return True


def vanishes(search: ProofSearch, tree: Expr) -> bool:
    """Proves a scalar zero by the table's identities or, for norms, spectra and ranks, by its inequalities too."""
    has_functions = any(isinstance(node, Call) and node.name not in _WITHOUT_IDENTITIES for node in subtrees(tree))
    if not is_scalar(tree) or not has_functions or search.depth > 1:
        return False
    if (names := inequalities.by_identities(search.ring, tree)) is not None:
        search.adopt("lemmas", f"The difference is 0 by {', '.join(names)}.")
        return True
    return not search.depth and _has_spectra(tree) and has_sign(search, tree, masks.ZERO)


def _has_spectra(tree: Expr) -> bool:
    """Whether eigenvalues, norms or ranks stand in it. Their equations are between squares or maxima, and need z3."""
    return any(isinstance(node, Call) and node.name in _SPECTRAL for node in subtrees(tree))


_SPECTRAL = frozenset("eigenvalues singular_values spectral_norm nuclear_norm max_norm spectral_radius rank".split())
