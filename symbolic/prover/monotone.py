"""An inequality keeps its direction under exp and log, which may leave it without a logarithm or a root."""

from __future__ import annotations

from eqcheck.symbolic.algebra.forms import masks, trees
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.scalar import Scalar, total
from eqcheck.symbolic.algebra.forms.terms import content
from eqcheck.symbolic.algebra.scalars import powers, signs, term_signs
from eqcheck.symbolic.prover.search import ProofSearch, Prover
from eqcheck.symbolic.tree.nodes import Call, Expr, call
from eqcheck.symbolic.tree.walk import subtrees


def by_logarithms(search: ProofSearch, tree: Expr, prove: Prover) -> bool:
    """a >= b, for positive a and b of which one has a symbolic exponent, if log a >= log b."""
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
    """c log s + r >= 0, for a sum s and c = 1 or -1, if c (s - exp(-r / c)) >= 0."""
    ring, value = search.ring, search.form(tree).scalar
    logs = [part for part in value.summands() if _is_log_of_sum(ring, part)]
    if search.depth > 1 or len(logs) != 1:
        return False
    (scale,) = logs[0].terms.values()
    own, rest = (powers.exponential(ring, part * (1 / content(logs[0]))) for part in (logs[0], logs[0] - value))
    branch = search.branch()
    if not prove(branch, trees.of_scalar(own - rest if scale > 0 else rest - own)):
        return False
    search.adopt("exponentials", "The exponentials of the sides are compared.", branch)
    return True


def _is_log_of_sum(ring: Ring, summand: Scalar) -> bool:
    (monomial,) = summand.terms
    if len(monomial) != 1 or monomial[0][0].kind != "log" or monomial[0][1] != 1:
        return False
    inner = monomial[0][0].inner
    has_exponentials = any(isinstance(node, Call) and node.name == "exp" for node in subtrees(inner.tree))
    return inner.kind in ("sum", "group") and has_exponentials and term_signs.of_atom(ring, inner) == masks.POSITIVE
