"""Arguments from continuity: what holds nearly everywhere holds everywhere, and what has no slope is constant."""

from __future__ import annotations

from fractions import Fraction

from eqcheck.symbolic.algebra.assumptions import comparison, domains, smoothness
from eqcheck.symbolic.algebra.forms import masks, trees
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.scalar import Atom, Scalar, of_atom, term
from eqcheck.symbolic.algebra.forms.terms import linear_in
from eqcheck.symbolic.algebra.scalars import binders, rational, signs
from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.prover import rewriting
from eqcheck.symbolic.prover.explanation import shown
from eqcheck.symbolic.prover.search import ProofSearch, Prover
from eqcheck.symbolic.tree.nodes import (
    INFINITY,
    ONE,
    ZERO,
    Call,
    Derivative,
    Expr,
    Fold,
    Kind,
    Number,
    Range,
    Relation,
    Symbol,
)
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import depends_on, free_names, free_symbols, substitute, subtrees

_CONTINUOUS = frozenset({Kind.REAL, Kind.POSITIVE, Kind.NONNEGATIVE})
_DENSELY_INVERTIBLE = frozenset({Kind.REAL, Kind.COMPLEX, Kind.SYMMETRIC})
_WITH_ALGEBRAIC_SLOPE = frozenset({"asin", "atan", "erf", "uppergamma"})
_ANCHORS = tuple(Number(Fraction(text)) for text in ("0", "1", "-1", "1/2"))


def _tied_names(ring: Ring) -> set[str]:
    """The names that cannot vary freely: random variables, and those that another variable's range or law uses."""
    variables = ring.givens.variables
    parts = (part for v in variables for part in (v.within, *(v.law.args if v.law else ())) if part)
    return {name for part in parts for name in free_names(part)} | {v.symbol.name for v in variables if v.law}


def _real_variables(ring: Ring, tree: Expr) -> list[Symbol]:
    """The real scalars that vary freely."""
    tied = _tied_names(ring)
    return [
        s for s in free_symbols(tree) if s.kind in _CONTINUOUS and is_scalar(s) and not s.indices and s.name not in tied
    ]


def generic_names(search: ProofSearch, tree: Expr) -> frozenset[str]:
    """The scalars in which the tree is continuous and which can move a little, so that nearly all values suffice."""
    complex_ones = [s for s in free_symbols(tree) if s.kind is Kind.COMPLEX and is_scalar(s) and not s.indices]
    variables = (*_real_variables(search.ring, tree), *complex_ones)
    return frozenset(variable.name for variable in variables if _is_generic(search, tree, variable))


def _is_generic(search: ProofSearch, tree: Expr, variable: Symbol) -> bool:
    """Whether the variable can be moved a little from any admissible value, and the tree with it."""
    ring = search.ring
    if variable.name in _tied_names(ring):
        return False
    relations = (*(assumption.relation for assumption in ring.givens.assumptions), *search.requirements)
    limiting = [relation for relation in relations if depends_on(relation, variable)]
    return all(_is_open(search, relation, variable) for relation in limiting) and _is_smooth(ring, tree, variable)


def _is_open(search: ProofSearch, relation: Relation, variable: Symbol) -> bool:
    """Whether the relation still holds when the variable moves a little: it is strict, and its sides do not jump."""
    is_strict = relation.operator in ("<", ">") and is_scalar(variable)
    if not is_strict and not (relation.operator == "!=" and relation in search.requirements):
        return False
    return all(_is_smooth(search.ring, side, variable, corners=True) for side in (relation.left, relation.right))


def _is_smooth(ring: Ring, tree: Expr, variable: Symbol, *, corners: bool = False) -> bool:
    """Whether the tree is smooth in the variable wherever it has a value or, with `corners`, continuous."""
    needed = smoothness.conditions(ring, tree, variable, corners=corners)
    return needed is not None and all(r.operator == "!=" or domains.is_met(ring, r) for r in needed)


def holds_nearly_everywhere(search: ProofSearch, tree: Expr, prove: Prover) -> bool:
    """Proves the tree zero away from the zeros of some polynomials, and so by continuity at them too.

    The determinant lemma, geometric sums and recurrences each have to divide by such a polynomial.
    """
    ring = search.ring
    if search.depth:
        return False
    names = generic_names(search, tree)
    wanted = (value for atom in ring.atoms_in(trees.of_matrix(search.form(tree))) for value in _divisors(ring, atom))
    divisors = [
        v for v in dict.fromkeys(wanted) if rewriting.is_generic(ring, v, names) and not signs.is_nonzero(ring, v)
    ]
    if not divisors:
        return False
    branch = search.branch(*(Relation("!=", trees.of_scalar(value), ZERO) for value in divisors))
    if not prove(branch, tree):
        return False
    listed = ", ".join(shown(trees.of_scalar(value)) for value in divisors)
    search.adopt("continuity", f"It holds away from the zeros of ${listed}$, and so by continuity at them too.", branch)
    return True


def holds_if_invertible(search: ProofSearch, tree: Expr, prove: Prover) -> bool:
    """Proves the tree zero for invertible matrices, and so by continuity for all, as for adj(A B) = adj(B) adj(A).

    It applies to general and symmetric matrices, among which the invertible ones are dense.
    """
    ring = search.ring
    singular = [
        arg
        for node in subtrees(tree)
        if isinstance(node, Call) and node.name in ("det", "adjugate")
        for arg in free_symbols(node)
        if arg.kind in _DENSELY_INVERTIBLE and not arg.indices and arg.shape[0] == arg.shape[1] != ONE
    ]
    free = [
        matrix
        for matrix in dict.fromkeys(singular)
        if not search.depth
        and not domains.is_met(ring, Relation("!=", matrix, ZERO))
        and _is_generic(search, tree, matrix)
    ]
    if not free:
        return False
    branch = search.branch()
    domains.assume_defined(branch.ring, *(matrix**-1 for matrix in free))
    if not prove(branch, tree):
        return False
    listed = ", ".join(map(shown, free))
    search.adopt("continuity", f"It holds for invertible ${listed}$, and so by continuity for all.", branch)
    return True


def _divisors(ring: Ring, atom: Atom) -> list[Scalar]:
    """The scalars that a rule would have to divide by in order to take the atom apart.

    They are c for det(c I + U V), x and 1 - x² for a function with a recurrence, and the bases and r - 1 for Σ r^i.
    """
    if atom.kind == "det":
        return [atom.inner.scalar]
    if isinstance(atom.tree, Call) and (row := FUNCTIONS[atom.tree.name]).recurrence is not None:
        x = ring.scalar(atom.tree.args[-1])
        return [x, 1 - x * x] if row.degree_one else [x]
    if atom.kind != "sum" or not isinstance(atom.tree, Fold):
        return []
    index, body = binders.opened(ring, atom.tree)
    factors = (item for monomial in ring.scalar(body).terms for item in monomial)
    # A factor b^(k i + c) of the sum's term gives the ratio r a factor b^k.
    lines = {a: linear_in(e, index.name) for a, e in factors if isinstance(e, Scalar) and index.name not in a.names}
    slopes = {base: line[0] for base, line in lines.items() if line and line[0].rational}
    return [*map(of_atom, slopes), rational.numerator(ring, term(1, slopes) - 1)]


def _constraints(search: ProofSearch, variable: Symbol) -> list[Relation] | None:
    """The inequalities that confine the variable to an interval, or None if its values may not form one."""
    ring = search.ring
    if any(assumption.family and depends_on(assumption.relation, variable) for assumption in ring.givens.assumptions):
        return None
    given = (*(assumption.relation for assumption in ring.givens.assumptions), *search.assumed, *search.requirements)
    relations = [relation for relation in given if depends_on(relation, variable)]
    within = getattr(ring.givens.by_name.get(variable.name), "within", None)
    if isinstance(within, Range):
        ends = (Relation(">", variable, within.lower), Relation("<", variable, within.upper))
        relations.extend(end for end in ends if INFINITY not in subtrees(end))
    if variable.kind is not Kind.REAL:
        relations.append(Relation(">" if variable.kind is Kind.POSITIVE else ">=", variable, ZERO))
    # Once its sign is known, x != 0 makes no gap in its values.
    side = {masks.POSITIVE: Relation(">", variable, ZERO), masks.NEGATIVE: Relation("<", variable, ZERO)}
    if (sign := signs.of_scalar(ring, ring.scalar(variable))) in side:
        relations = [side[sign], *(relation for relation in relations if relation != Relation("!=", variable, ZERO))]
    # Linear inequalities in this variable alone are sure to leave an interval.
    for relation in relations:
        if relation.operator in ("=", "!=") or not is_scalar(relation.left) or free_names(relation) != {variable.name}:
            return None
        if linear_in(ring.scalar(relation.left - relation.right), variable.name) is None:
            return None
    return relations


def is_constantly_zero(search: ProofSearch, tree: Expr, prove: Prover) -> bool:
    """Proves the tree zero by showing that its derivative is zero on an interval, and that it is zero at one point.

    It is tried for functions like the arctangent, whose derivatives are simpler than they are.
    """
    ring, value = search.ring, search.scalar_form(tree)
    # ZERO has no calls, so a matrix or a complex problem is turned down below.
    function = ZERO if value is None or not ring.real else trees.of_scalar(value)
    calls = [node for node in subtrees(function) if isinstance(node, Call) and node.name in _WITH_ALGEBRAIC_SLOPE]
    variable = next((v for call in calls for v in _real_variables(ring, call)), None)
    if variable is None or search.depth > 2:
        return False
    constraints, smooth = _constraints(search, variable), smoothness.conditions(ring, function, variable)
    if constraints is None or smooth is None or not all(domains.is_met(ring, relation) for relation in smooth):
        return False
    admissible = (
        p for p in _ANCHORS if all(comparison.holds(ring, substitute(c, {variable.name: p})) for c in constraints)
    )
    anchor, slope, start = next(admissible, None), search.branch(), search.branch()
    if anchor is None or not domains.is_defined(ring, function):
        return False
    if not prove(slope, Derivative(function, variable)) or not prove(
        start, substitute(function, {variable.name: anchor})
    ):
        return False
    step = f"The difference is 0 at ${shown(variable)} = {shown(anchor)}$, and so is its derivative everywhere."
    search.adopt("differentiation", step, slope, start)
    return True
