"""An inequality keeps its direction under exp and log, which may leave it without a logarithm or a root."""

from __future__ import annotations

from eqcheck.symbolic.algebra.forms import masks, trees
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.scalar import Scalar, total
from eqcheck.symbolic.algebra.forms.terms import content, is_logarithm
from eqcheck.symbolic.algebra.scalars import powers, signs, term_signs
from eqcheck.symbolic.prover.search import ProofSearch, Prover
from eqcheck.symbolic.tree.nodes import Call, Expr, call
from eqcheck.symbolic.tree.walk import subtrees


def by_logarithms(search: ProofSearch, tree: Expr, prove: Prover) -> bool:
    """Proves a >= b by log a >= log b, for positive a and b of which one has a symbolic exponent. Likewise a > b."""
    ring, value = search.ring, search.form(tree).scalar
    larger = total(part for part in value.summands() if signs.is_positive(ring, part))
    smaller = larger - value
    exponents = [exponent for monomial in value.terms for _, exponent in monomial]
    if search.depth > 1 or not any(isinstance(exponent, Scalar) for exponent in exponents):
        return False
    if min(len(larger.terms), len(smaller.terms)) != 1 or not signs.is_positive(ring, smaller):
        return False
    branch = search.branch()
    if not prove(branch, call("log", trees.of_scalar(larger)) - call("log", trees.of_scalar(smaller))):
        return False
    search.adopt("logarithms", "Both sides are positive, and their logarithms are compared.", branch)
    return True


def by_exponentials(search: ProofSearch, tree: Expr, prove: Prover) -> bool:
    """Proves the sign of c log s + r by that of s - exp(-r / c), or of its negative if the number c is negative.

    It is tried if s is a positive sum with exponentials in it.
    """
    ring, value = search.ring, search.form(tree).scalar
    logs = [part for part in value.summands() if _is_log_of_sum(ring, part)]
    if search.depth > 1 or len(logs) != 1:
        return False
    (scale,) = logs[0].terms.values()
    argument, bound = (powers.exponential(ring, part * (1 / content(logs[0]))) for part in (logs[0], logs[0] - value))
    branch = search.branch()
    if not prove(branch, trees.of_scalar(argument - bound if scale > 0 else bound - argument)):
        return False
    search.adopt("exponentials", "The exponentials of the sides are compared.", branch)
    return True


def _is_log_of_sum(ring: Ring, summand: Scalar) -> bool:
    """Whether the term is a number times the logarithm of a positive sum with exponentials in it."""
    (monomial,) = summand.terms
    if not is_logarithm(monomial):
        return False
    inner = monomial[0][0].inner
    has_exponentials = any(isinstance(node, Call) and node.name == "exp" for node in subtrees(inner.tree))
    return inner.kind in ("sum", "group") and has_exponentials and term_signs.of_atom(ring, inner) == masks.POSITIVE
