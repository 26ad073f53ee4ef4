"""From a claim to its proof."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from eqcheck.symbolic.algebra import NeverDefined, reading
from eqcheck.symbolic.algebra.assumptions import domains, knowledge
from eqcheck.symbolic.algebra.forms import masks, trees
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.matrices import inverses
from eqcheck.symbolic.calculus import corners, entries
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import OutOfTime, Unsupported
from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.problem import Claim, Givens
from eqcheck.symbolic.prover import continuity, equality, explanation, inequality, orders, proportion, realification
from eqcheck.symbolic.prover.certificate import Certificate, replays
from eqcheck.symbolic.prover.rewriting import Rewriter
from eqcheck.symbolic.prover.search import ProofSearch
from eqcheck.symbolic.prover.words import whole_certificate
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.kinds import COMPLEX
from eqcheck.symbolic.tree.nodes import IMAGINARY, ZERO, Add, Call, Derivative, Expr, Fold, Number, Pow, Relation
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import free_names, free_symbols, subtrees

_LONGEST_SYMPY_CALL = 3.0
_LONGEST_INEQUALITY = 1.5
"""In seconds of work. The search for an inequality could always go on, but rarely succeeds late."""
_CONSISTENCY_EFFORT = 30
_DECIDED_HERE = frozenset({"exp", "log", "abs", "det", "trace", "count", "kron", "vec", "diag", "diagonal", "hadamard"})
"""The functions of which SymPy knows no identity that the canonical form lacks."""


@dataclass(frozen=True)
class Proof:
    method: str
    conditions: tuple[str, ...]
    """What had to be invertible, not zero or positive beyond the declarations, in LaTeX."""
    explanation: tuple[str, ...]
    certificates: tuple[Certificate, ...] = field(default=(), repr=False)
    """Each has been replayed. A proof that needs no equation between matrices has none."""


def prove(claim: Claim, deadline: Deadline) -> Proof | None:
    """A proof that the claim holds wherever its sides have a value, or None. It may raise `OutOfTime`."""
    is_inequality = claim.operator in ("<", "<=", ">", ">=")
    budget = deadline.share(1, _LONGEST_INEQUALITY) if is_inequality else deadline
    try:
        return _prove(claim, budget) or _prove_more_generally(claim, budget)
    except (Unsupported, RecursionError):
        return None
    except OutOfTime:
        deadline.check(0)
        if budget is deadline:
            raise
        return None


def _prove(claim: Claim, deadline: Deadline) -> Proof | None:
    """One attempt at a proof, in a new ring that knows the declarations and that both sides have a value.

    A certificate for the whole claim is preferred. Otherwise the search must succeed, or else real and imaginary parts,
    or SymPy. A proof counts only if all its certificates replay.
    """
    # An expanding ring breaks functions up, as in Γ(a + 1) = a Γ(a), so that more cancels.
    ring = reading.new_ring(claim.givens, deadline, expanding=True)
    _notice_complex_numbers(ring, claim)
    knowledge.assume_declared(ring)
    left, right = map(orders.without_order_terms, (claim.left, claim.right))
    search = ProofSearch(ring, tuple(domains.assume_defined(ring, left, right)))
    # Where a sum of matrices is inverted, find the scalars for which nearly all values are enough.
    if claim.operator == "=" and any(len(matrix.terms) > 1 for matrix in ring.invertible):
        search = replace(search, generic=continuity.generic_names(search, left - right))
    _check_consistency(ring)
    shown = _holds(search, claim, left, right)
    whole = _whole_certificate(claim, deadline) if claim.operator == "=" else None
    if whole is not None:
        method = "noncommutative Gröbner basis" if whole.axioms else "matrix expansion"
        steps = explanation.certificate_lines(whole)
        return Proof(f"{method}, certificate replayed", _conditions(search, claim), tuple(steps), (whole,))
    # SymPy is asked only about an equation from which no O(...) was dropped.
    exact = claim.operator in ("=", "approx") and (left, right) == (claim.left, claim.right)
    if not shown and not _by_real_parts(search, claim) and not (exact and _by_sympy(search, left - right)):
        return None
    certificates = tuple(c for rewriter in search.rewriters if (c := rewriter.certificate()).steps)
    if not all(replays(certificate, claim, deadline) for certificate in certificates):
        return None
    methods = dict.fromkeys(search.methods or ["canonical form"])
    if certificates:
        methods["noncommutative Gröbner basis, certificate replayed"] = None
    return Proof(", ".join(methods), _conditions(search, claim), _explained(search, left, certificates), certificates)


def _prove_more_generally(claim: Claim, deadline: Deadline) -> Proof | None:
    """A second attempt at a claim with folds, without the assumptions about names that the claim lacks.

    An assumption such as k <= n bars induction on n.
    """
    names = free_names(claim.left) | free_names(claim.right)
    kept = tuple(a for a in claim.givens.assumptions if a.family or free_names(a.relation) <= names)
    if kept == claim.givens.assumptions or not any(isinstance(n, Fold) for n in subtrees(claim.left, claim.right)):
        return None
    return _prove(replace(claim, givens=Givens(claim.givens.variables, kept)), deadline)


def _notice_complex_numbers(ring: Ring, claim: Claim) -> None:
    """Make the ring complex now if the claim will, so that no rule for real numbers is applied before then.

    Complex names do that, and i, and the eigenvalues of a matrix that is not symmetric.
    """
    nodes = (claim.left, claim.right, *(assumption.relation for assumption in claim.givens.assumptions))
    ring.complex_names.update(s.name for node in nodes for s in free_symbols(node) if s.kind in COMPLEX)
    if IMAGINARY in subtrees(*nodes):
        ring.scalar(IMAGINARY)
    spectra = [node for node in subtrees(*nodes) if isinstance(node, Call) and node.name == "eigenvalues"]
    if spectra and ring.real:
        aside = reading.new_ring(ring.givens, ring.deadline)
        knowledge.assume_declared(aside)
        for spectrum in spectra:
            aside.matrix(spectrum)
        ring.complex_names.update(aside.complex_names)


def _check_consistency(ring: Ring) -> None:
    """Raise `NeverDefined` if a short completion shows that the claim's inverses and equations cannot all hold.

    From such a contradiction anything could be proved.
    """
    inverted = [
        matrix
        for matrix in ring.invertible
        if len(matrix.terms) > 1 or ring.matrix_equations or len(matrix.letters()) > 1
    ]
    if inverted or ring.matrix_equations:
        aside = ring.fork()
        letters = [letter for matrix in inverted for letter in inverses.inverse(aside, matrix).letters()]
        Rewriter(aside, _CONSISTENCY_EFFORT).learn(letters)


def _holds(search: ProofSearch, claim: Claim, left: Expr, right: Expr) -> bool:
    """Whether the search proves the claim, by the method for its sign. `left` and `right` have no order terms."""
    if orders.order_terms(claim.left, claim.right):
        return claim.operator in ("=", "approx") and orders.agrees(search, claim.left, claim.right)
    match claim.operator:
        case "=" | "approx":
            return equality.vanishes(search, left - right)
        case "propto":
            return proportion.is_proportional(search, left, right, claim.over)
        case "<" | "<=":
            return inequality.has_sign(search, _minus(right, left), masks.negated(masks.OF_OPERATOR[claim.operator]))
        case _:
            return inequality.has_sign(search, _minus(left, right), masks.OF_OPERATOR[claim.operator])


def _minus(left: Expr, right: Expr) -> Expr:
    if build.is_zero(right):
        return left
    return -right if build.is_zero(left) else left - right


def _whole_certificate(claim: Claim, deadline: Deadline) -> Certificate | None:
    """A certificate that ends in the claim itself and has been replayed, or None."""
    if orders.order_terms(claim.left, claim.right):
        return None
    try:
        certificate = whole_certificate(claim, deadline)
    except NeverDefined:
        raise
    except Unsupported:
        return None
    return certificate if certificate is not None and replays(certificate, claim, deadline) else None


def _by_real_parts(search: ProofSearch, claim: Claim) -> bool:
    """Proves a complex claim as one about the real and imaginary parts of its names."""
    if search.ring.real or claim.operator == "propto" or orders.order_terms(claim.left, claim.right):
        return False
    try:
        real = realification.in_real_parts(claim, search.ring.deadline)
        proof = None if real is None else _prove(real, search.ring.deadline)
    except Unsupported:
        return False
    if proof is not None:
        search.adopt(f"real and imaginary parts, {proof.method}", "Each complex name is written by its two real parts.")
    return proof is not None


def _by_sympy(search: ProofSearch, difference: Expr) -> bool:
    """Whether SymPy simplifies what is left of a scalar to 0: the last resort, for special functions and roots."""
    from eqcheck.symbolic.bridge import scalars

    ring = search.ring
    if not is_scalar(difference):
        return False
    remainder = trees.with_plain_names(trees.of_matrix(search.form(difference)))
    # SymPy would take an eigenvalue for real.
    if not any(map(_is_for_sympy, subtrees(remainder))) or any(_is_of_matrices(node) for node in subtrees(remainder)):
        return False
    try:
        zero = scalars.is_zero(remainder, ring.givens, ring.deadline.share(0.8, _LONGEST_SYMPY_CALL))
    except OutOfTime:
        return False
    if zero:
        search.adopt(
            "SymPy", f"SymPy simplifies what is left of the difference to 0: ${explanation.shown(remainder)}$."
        )
    return zero


def _is_of_matrices(node: object) -> bool:
    return isinstance(node, Call) and FUNCTIONS[node.name].takes != "scalars" and node.name not in _DECIDED_HERE


def _is_for_sympy(node: object) -> bool:
    """Whether SymPy may know more of the node: a power of a sum of numbers, or a function that is not decided here."""
    if isinstance(node, Pow):
        return isinstance(node.base, Add) and not free_symbols(node.base) and isinstance(node.exponent, Number)
    return isinstance(node, Call) and node.name not in _DECIDED_HERE


def _conditions(search: ProofSearch, claim: Claim) -> tuple[str, ...]:
    """What the proof needs beyond the declarations, in LaTeX: that the sides exist, and derivatives avoid corners."""
    derivatives = (node for node in subtrees(claim.left, claim.right) if isinstance(node, Derivative))
    apart = (Relation("!=", corner, ZERO) for node in derivatives for corner in corners(node.body, node.variable))
    needed = (*search.requirements, *(r for r in apart if not domains.holds_if_defined(search.ring, r)))
    return tuple(dict.fromkeys(map(explanation.condition, needed)))


def _explained(search: ProofSearch, left: Expr, certificates: tuple[Certificate, ...]) -> tuple[str, ...]:
    """The lines of a proof: the rules used, the strategies' steps and the certificates.

    If no strategy was needed, the last line has the form that both sides come to.
    """
    rules = list(search.ring.used)
    listed = f"{', '.join(rules[:-1])} and {rules[-1]}" if len(rules) > 1 else "".join(rules)
    using = f", using {listed}" if rules else ""
    lines = [f"Both sides are multiplied out and brought to canonical form{using}.", *dict.fromkeys(search.steps)]
    for certificate in certificates:
        lines.extend(explanation.certificate_lines(certificate))
    if not search.steps:
        common = trees.of_matrix(search.form(left))
        short = explanation.is_short(common) and entries.BASIS not in free_names(common)
        lines.append(f"Both are then ${explanation.shown(common)}$." if short else "Their difference is then 0.")
    return tuple(lines)
