"""Proves that a tree is zero: by its canonical form, or by reducing it to trees that are."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from fractions import Fraction
from itertools import product

from eqcheck.symbolic.algebra.forms import masks, trees
from eqcheck.symbolic.algebra.forms.scalar import Monomial, Scalar, total
from eqcheck.symbolic.algebra.forms.terms import content, indices_in_scope, is_logarithm
from eqcheck.symbolic.algebra.matrices import products
from eqcheck.symbolic.algebra.scalars import powers, rational, signs, term_signs
from eqcheck.symbolic.calculus import entries
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.prover import cases, characterisations, continuity, entrywise, induction, lemmas, termwise
from eqcheck.symbolic.prover.explanation import shown
from eqcheck.symbolic.prover.search import ProofSearch, Prover
from eqcheck.symbolic.tree.nodes import (
    IMAGINARY,
    INFINITY,
    Add,
    Apply,
    Call,
    Expr,
    Fold,
    Integral,
    Mul,
    Pow,
    Range,
    Relation,
    Symbol,
    call,
)
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import depends_on, replaced, rewrite, substitute, subtrees

_MOST_DETERMINANTS = 4
_LONGEST_MULTIPLIED_OUT = 12


def vanishes(search: ProofSearch, tree: Expr) -> bool:
    """Whether the tree is proved to be zero: by its canonical form, with rewriting, or by one of the strategies."""
    if not search.depth and attempt(_by_outline, search, tree):
        return True
    if search.settles(lambda: search.is_zero(tree)):
        return True
    return search.may_go_deeper() and any(attempt(strategy, search, tree) for strategy in _STRATEGIES)


def attempt(strategy: Prover, search: ProofSearch, tree: Expr) -> bool:
    """Whether the strategy succeeds.

    It fails if it makes up an expression that has no value, or is beyond the algebra.
    """
    try:
        return strategy(search, tree)
    except Unsupported:
        return False


def _by_outline(search: ProofSearch, tree: Expr) -> bool:
    """Proves the tree zero with each long sum that stands in several places as one unknown, not multiplied out."""
    uses: Counter[Expr] = Counter()
    waiting = [tree]
    for node in waiting:
        uses[node] += 1
        if uses[node] == 1:
            match node:
                case Add(parts) | Mul(parts):
                    waiting.extend(parts)
                case Pow(base):
                    waiting.append(base)
    repeated = [node for node, count in uses.items() if count > 1 and isinstance(node, Add) and is_scalar(node)]
    long = [node for node in repeated if len(search.form(node).scalar.terms) > _LONGEST_MULTIPLIED_OUT]
    unknowns: dict[Expr, Expr] = {node: Symbol(f"s_{{{k}}}{entries.OWN_NAME_END}") for k, node in enumerate(long)}
    branch = search.branch()
    if not long or not search.ring.real or not branch.is_zero(trees.with_values(tree, unknowns)):
        return False
    search.adopt("canonical form", "The sums that stand in several places cancel as they are.", branch)
    return True


def _two_sides(value: Scalar) -> tuple[Scalar, Scalar] | None:
    """The value as a difference a - b, or None if its terms are all of one kind.

    A term's kind is its part that is no rational function: its roots, symbolic powers, products and moduli. The terms
    of the kind with the newest atom make up a.
    """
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


def _by_logarithms(search: ProofSearch, tree: Expr) -> bool:
    """Proves a = b by showing that a / b is positive and that its logarithm is zero."""
    ring, value = search.ring, search.scalar_form(tree)
    sides = None if value is None else _two_sides(value)
    if sides is None:
        return False
    ratio = rational.normal(ring, sides[0] * powers.reciprocal(ring, sides[1]))
    # The sign of the ratio says nothing of the points where a factor of the second side is zero.
    factors = rational.factor(ring, ratio).powers
    if not signs.is_positive(ring, ratio) or any(term_signs.of_atom(ring, atom) & masks.ZERO for atom in factors):
        return False
    logarithm = powers.log_of_size(ring, ratio)
    if sum(atom.kind == "log" and atom.inner.kind == "group" for atom in logarithm.atoms()) > 1:
        return False
    branch = search.branch()
    if not vanishes(branch, trees.of_scalar(logarithm)):
        return False
    search.adopt("logarithms", "The ratio of the sides is positive, and its logarithm is 0.", branch)
    return True


def _by_squares(search: ProofSearch, tree: Expr) -> bool:
    """Proves a = b, where a has roots, by showing that the two have the same sign and the same square."""
    ring, value = search.ring, search.scalar_form(tree)
    sides = None if value is None else _two_sides(value)
    if sides is None or not any(isinstance(e, Fraction) for monomial in sides[0].terms for _, e in monomial):
        return False
    both = masks.plus(*(signs.of_scalar(ring, side) for side in sides))
    branch = search.branch()
    if both == masks.ANY or not branch.is_zero(trees.of_scalar(sides[0] ** 2 - sides[1] ** 2)):
        return False
    search.adopt("squaring", "The sides have the same sign and the same square.", branch)
    return True


def _by_exponentials(search: ProofSearch, tree: Expr) -> bool:
    """Proves a sum of logarithms zero by showing that its exponential is 1, after scaling it to even coefficients."""
    value = search.scalar_form(tree)
    if not value or not search.ring.real or not all(map(is_logarithm, value.terms)):
        return False
    branch = search.branch()
    squared = powers.exponential(search.ring, value * (2 / content(value)))
    if not branch.is_zero(trees.of_scalar(squared - 1)):
        return False
    search.adopt("exponentials", "The exponential of the difference is 1.", branch)
    return True


def _by_determinants(search: ProofSearch, tree: Expr) -> bool:
    """Proves the tree zero with det(A B) = det A det B, for two sums A and B whose determinants stand in it.

    Once A B is multiplied out it no longer shows its factors, so each pair is tried.
    """
    ring, value = search.ring, search.scalar_form(tree)
    sums = [atom.inner for atom in ring.atoms_in(trees.of_scalar(value)) if atom.kind == "det"] if value else []
    sums = [matrix for matrix in sums if len(matrix.terms) > 1 and not indices_in_scope(ring, matrix.names)]
    if search.depth or not 2 <= len(sums) <= _MOST_DETERMINANTS:
        return False
    for first, second in product(sums, repeat=2):
        if first.rows == second.rows:
            joined = call("det", trees.of_matrix(products.multiply(ring, first, second)))
            apart = call("det", trees.of_matrix(first)) * call("det", trees.of_matrix(second))
            if any(atom.inner in sums for atom in ring.scalar(joined).atoms() if atom.kind == "det"):
                branch = search.branch(Relation("=", joined, apart))
                if branch.is_zero(tree):
                    search.adopt("the product of determinants", f"${shown(joined)} = {shown(apart)}$.", branch)
                    return True
    return False


def _by_real_parts(search: ProofSearch, tree: Expr) -> bool:
    """Proves the tree zero with i (Re z - z) for each Im z.

    The canonical form keeps Im z whole, since assumptions may speak of its sign.
    """
    form = trees.of_matrix(search.form(tree))
    moved = rewrite(form, _without_imaginary_part)
    branch = search.branch()
    if search.ring.real or moved == form or not branch.is_zero(moved):
        return False
    search.adopt("real parts", "Each imaginary part is written by the number and its real part.", branch)
    return True


def _without_imaginary_part(tree: Expr) -> Expr:
    match tree:
        case Call("im", (z,)):
            return IMAGINARY * (call("re", z) - z)
        case _:
            return tree


def _by_reversal(search: ProofSearch, tree: Expr) -> bool:
    """Proves the tree zero with one sum of powers of a matrix taken in the opposite order.

    The canonical form has no preferred direction for a sum such as that of X^r A X^(n - r).
    """
    for fold in subtrees(tree) if not search.depth else ():
        if not isinstance(fold, Fold) or fold.operator != "sum" or not isinstance(within := fold.within, Range):
            continue
        exponents = [node.exponent for node in subtrees(fold.body) if isinstance(node, Pow) and not is_scalar(node)]
        if INFINITY not in subtrees(within) and any(depends_on(exponent, fold.variable) for exponent in exponents):
            mirrored = substitute(fold.body, {fold.variable.name: within.lower + within.upper - fold.variable})
            branch = search.branch()
            if branch.is_zero(replaced(tree, fold, replace(fold, body=mirrored))):
                search.adopt("reversing a sum", f"${shown(fold)}$ is taken in the opposite order.", branch)
                return True
    return False


def _by_antiderivatives(search: ProofSearch, tree: Expr) -> bool:
    """Proves the tree zero with F(b) - F(a) for each integral from a to b, with one unknown F for each integrand.

    So integrals of one function over adjoining intervals add up.
    """
    value = search.scalar_form(tree)
    if not value:
        return False
    form, variable = trees.of_scalar(value), Symbol("t" + entries.OWN_NAME_END)
    bodies: dict[Expr, int] = {}
    differences: dict[Expr, Expr] = {}
    for integral in (atom.tree for atom in value.atoms()):
        if isinstance(integral, Integral) and (within := integral.within) is not None:
            number = bodies.setdefault(substitute(integral.body, {integral.variable.name: variable}), len(bodies))
            differences[integral] = _antiderivative(number, within.upper) - _antiderivative(number, within.lower)
    branch = search.branch()
    if len(differences) <= len(bodies) or not branch.is_zero(trees.with_values(form, differences)):
        return False
    search.adopt("additivity of integrals", "Integrals of one function over adjoining intervals add up.", branch)
    return True


def _antiderivative(number: int, end: Expr) -> Expr:
    """The unknown antiderivative with this number at one end. At an infinite end it is a name of its own."""
    name = f"F_{{{number}}}{entries.OWN_NAME_END}"
    return Symbol(f"{name}({shown(end)})") if INFINITY in subtrees(end) else Apply(name, (end,))


_STRATEGIES: tuple[Prover, ...] = (
    _by_real_parts,
    _by_reversal,
    lambda search, tree: induction.along_recurrence(search, tree, vanishes),
    lambda search, tree: not is_scalar(tree) and induction.vanishes(search, tree, vanishes),
    lambda search, tree: entrywise.vanishes(search, tree, vanishes),
    lambda search, tree: cases.by_signs(search, tree, vanishes),
    _by_logarithms,
    _by_squares,
    _by_exponentials,
    _by_determinants,
    lambda search, tree: characterisations.by_multiplying(search, tree, vanishes),
    characterisations.by_penrose,
    _by_antiderivatives,
    lemmas.vanishes,
    lambda search, tree: termwise.by_terms(search, tree, vanishes),
    lambda search, tree: continuity.is_constantly_zero(search, tree, vanishes),
    lambda search, tree: continuity.holds_nearly_everywhere(search, tree, vanishes),
    lambda search, tree: continuity.holds_if_invertible(search, tree, vanishes),
    lambda search, tree: is_scalar(tree) and induction.vanishes(search, tree, vanishes),
)
"""In the order in which they are tried. Those that leave subgoals get `vanishes` to prove them with."""
