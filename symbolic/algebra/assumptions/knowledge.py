"""What is known: the declarations, what a proof assumes on its way, and whether a relation follows from them."""

from __future__ import annotations

from collections.abc import Mapping

from eqcheck.symbolic.algebra.assumptions import comparison, domains
from eqcheck.symbolic.algebra.forms import masks, written
from eqcheck.symbolic.algebra.forms.matrix import Matrix, of_word
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.scalar import NeverDefined
from eqcheck.symbolic.algebra.matrices import products, structure
from eqcheck.symbolic.algebra.scalars import binders, signs, solving, term_signs
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.problem import Assumption, Variable
from eqcheck.symbolic.tree import arrays, build
from eqcheck.symbolic.tree.kinds import TRAITS, Kind
from eqcheck.symbolic.tree.nodes import (
    DISCRETE,
    INFINITY,
    ONE,
    ZERO,
    Call,
    Entry,
    Expr,
    Filled,
    Node,
    Range,
    Relation,
    Symbol,
    Transpose,
)
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import free_symbols, map_children, substitute, subtrees

_MOST_INSTANCES = 400
"""An instance of a recurrence mentions further members, which bring in further instances. This ends the chain."""


def assume_declared(ring: Ring) -> None:
    """Assume the declared relations. Those about a family wait until `introduce` meets its members.

    Equations come first, so that the other assumptions are read in the names that remain.
    """
    plain = [assumption.relation for assumption in ring.givens.assumptions if not assumption.family]
    for relation in plain:
        _notice_symmetry(ring, relation)
        _notice_parity(ring, relation)
    for relation in sorted(plain, key=lambda relation: relation.operator != "="):
        assume(ring, relation)


def _notice_symmetry(ring: Ring, relation: Relation) -> None:
    """From A = A', record that A is symmetric. That must be known before its letter is made."""
    if relation.operator == "=":
        for left, right in ((relation.left, relation.right), (relation.right, relation.left)):
            if isinstance(left, Symbol) and not left.indices and right == Transpose(left):
                ring.symmetric.add(left.name)


def _notice_parity(ring: Ring, relation: Relation) -> None:
    """From floor(n / 2) = n / 2, record that n is even, and from the same with `!=` that it is odd."""
    half = relation.right
    if relation.operator in ("=", "!=") and relation.left == Call("floor", (half,)):
        for count in free_symbols(half):
            if count.kind in DISCRETE and not count.indices and half in (count / 2, build.div(count, 2)):
                ring.parities[count.name] = ZERO if relation.operator == "=" else ONE


def introduce(ring: Ring, node: Symbol | Entry) -> None:
    """Learn what the declarations say of a name, a member of a family or an entry, the first time that it is met."""
    if node in ring.introduced:
        return
    ring.introduced.add(node)
    if isinstance(node, Symbol) and is_scalar(node):
        _learn_range(ring, node)
    if isinstance(node, Symbol) and ring.expanding:
        _learn_kind(ring, node)
    if isinstance(node, Entry) and isinstance(node.arg, Symbol) and node.arg.kind is Kind.SIMPLEX:
        signs.learn(ring, 1 - ring.scalar(node), masks.NONNEGATIVE)
    for assumption in ring.givens.assumptions:
        if assumption.family:
            _assume_instances(ring, assumption, node)


def _assume_instances(ring: Ring, assumption: Assumption, node: Symbol | Entry) -> None:
    """Assume a family's relation at each value of its indices for which it mentions this member or entry."""
    for pattern in subtrees(assumption.relation):
        values = _matched(pattern, node, assumption.family)
        if values is None or len(ring.introduced) >= _MOST_INSTANCES:
            continue
        if _in_ranges(ring, assumption.family, values):
            relation = substitute(assumption.relation, values)
            if relation not in ring.introduced:
                ring.introduced.add(relation)
                assume(ring, relation)


def assume_of_family(ring: Ring, assumption: Assumption) -> None:
    """Add an assumption about a family. It is applied to each member when that is next read."""
    ring.givens = ring.givens.assuming(assumption)
    ring.introduced -= {node for node in ring.introduced if isinstance(node, Entry | Symbol) and _is_member(node)}
    ring.forget()


def _is_member(node: Entry | Symbol) -> bool:
    return isinstance(node, Entry) or bool(node.indices)


def _learn_kind(ring: Ring, symbol: Symbol) -> None:
    """Record the equations of an antisymmetric, orthonormal or permutation matrix, which its letter does not show."""
    traits, mirrored, (rows, columns) = TRAITS[symbol.kind], build.transpose(symbol), shape(symbol)
    if traits.mirror == -1:
        solving.record(ring, Relation("=", Call("det", (symbol,)), Call("det", (-symbol,))))
        solving.record(ring, Relation("=", mirrored, -symbol))
    if traits.orthonormal and not traits.square:
        solving.record(ring, Relation("=", mirrored * symbol, build.identity(columns)))
    if symbol.kind is Kind.PERMUTATION and rows != ONE:
        ones = Filled(1, (rows, ONE))
        solving.record(ring, Relation("=", symbol * ones, ones), Relation("=", mirrored * ones, ones))


def _learn_range(ring: Ring, symbol: Symbol) -> None:
    """Record the bounds of a scalar name: those of its declared range, or of the sum or integral that binds it."""
    value = ring.atomic("symbol", symbol)
    if symbol.kind in DISCRETE and structure.sign_of_kind(symbol.kind) == masks.POSITIVE:
        # A positive whole number is at least 1.
        signs.learn(ring, value - 1, masks.NONNEGATIVE)
    within = ring.bound.get(symbol.name)
    if (variable := ring.givens.by_name.get(symbol.name)) is not None and variable.within is not None:
        # The range of a member such as x_3 is its family's, with 3 put for the index.
        values = _matched(variable.symbol, symbol, variable.family) if variable.family else {}
        within = None if values is None else substitute(variable.within, values)
    if not isinstance(within, Range):
        return
    if symbol.name in ring.bound and symbol.kind not in DISCRETE and not _runs_upwards(ring, within):
        return
    sign = masks.NONNEGATIVE if symbol.kind in DISCRETE else masks.POSITIVE  # A continuous range is open.
    for end, direction in ((within.lower, 1), (within.upper, -1)):
        if INFINITY not in subtrees(end):
            signs.learn(ring, (value - ring.scalar(end)) * direction, sign)
    # The bounds may settle the name's own sign, as x > 2 does.
    ring.signs[ring.atoms[symbol]] &= term_signs.without_factoring(ring, value)


def _runs_upwards(ring: Ring, within: Range) -> bool:
    """Whether the lower end is known not to exceed the upper. An integral may run the other way."""
    if within.upper == INFINITY or within.lower == -INFINITY:
        return True
    return not binders.is_infinite(within) and binders.is_nonempty(ring, within)


def _matched(pattern: Node, node: Symbol | Entry, family: tuple[Variable, ...]) -> dict[str, Expr] | None:
    """The values of a family's indices for which the pattern is the node."""
    if isinstance(pattern, Symbol) and isinstance(node, Symbol) and pattern.name == node.name:
        pairs = zip(pattern.indices, node.indices, strict=True)
    elif isinstance(pattern, Entry) and isinstance(node, Entry) and pattern.arg == node.arg:
        pairs = zip((pattern.row, pattern.column), (node.row, node.column), strict=True)
    else:
        return None
    names = {variable.symbol.name for variable in family}
    values = {index.name: value for index, value in pairs if isinstance(index, Symbol) and index.name in names}
    return values if set(values) == names else None


def _in_ranges(ring: Ring, family: tuple[Variable, ...], values: Mapping[str, Expr]) -> bool:
    """Whether the values of a family's indices are known to lie in their ranges, or in their sets of patterns."""
    for variable in family:
        value, within = values[variable.symbol.name], variable.within
        if isinstance(within, Range):
            bounds = (
                Relation("<=", substitute(within.lower, values), value),
                Relation("<=", value, substitute(within.upper, values)),
            )
            if not all(INFINITY in subtrees(bound) or comparison.holds(ring, bound) for bound in bounds):
                return False
        elif within is not None:
            declared = ring.givens.by_name.get(getattr(value, "name", ""))
            if not isinstance(value, Symbol) or ring.bound.get(value.name, declared and declared.within) != within:
                return False
    return True


def assume(ring: Ring, relation: Relation) -> None:
    """Take the relation to be true. One that cannot be used is left out, which only weakens what can be proved.

    Its sides are taken to have values too. Raises `NeverDefined` if they cannot, or if it contradicts a known sign.
    """
    if relation.operator not in masks.OF_OPERATOR:
        return
    try:
        domains.assume_defined(ring, relation.left, relation.right)
        difference = ring.matrix(relation.left) - ring.matrix(relation.right)
    except NeverDefined:
        raise
    except Unsupported:
        return
    if not domains.keeps_indices(ring, relation, relation):
        return
    sign = masks.OF_OPERATOR[relation.operator]
    if difference.is_scalar and not sign & signs.of_scalar(ring, difference.scalar):
        raise NeverDefined("the assumptions contradict each other")
    if relation not in ring.assumed:
        ring.assumed.append(relation)
    if sign == masks.NONZERO and ring.real and difference.rows != ONE == difference.columns:
        # A column v is not zero just if v' v > 0.
        signs.learn(ring, products.multiply(ring, difference.transposed, difference).scalar, masks.POSITIVE)
    elif sign != masks.ZERO:
        structure.learn_sign(ring, difference, sign)
    elif difference.is_scalar:
        _notice_full_rank(ring, relation)
        _notice_zero_norm(ring, relation)
        solving.assume_zero(ring, difference.scalar)
    elif difference:
        ring.matrix_equations.append(relation)
        if ring.expanding and not ring.real:
            solving.record(ring, map_children(relation, arrays.conjugate))
        _notice_projection(ring, difference)
        # An equation of two terms, such as A B = I, also ties the determinants.
        if ring.expanding and difference.rows == difference.columns and len(difference.terms) == 2:
            assume(ring, Relation("=", Call("det", (relation.left,)), Call("det", (relation.right,))))
    ring.forget()


def reconsider(ring: Ring) -> None:
    """Learn the assumed signs of scalars that hold matrices again, since new rewriting rules change their forms."""
    for relation in ring.assumed.copy():
        if relation.operator != "=" and is_scalar(relation.left) and not all(map(is_scalar, free_symbols(relation))):
            assume(ring, relation)


def _notice_zero_norm(ring: Ring, equation: Relation) -> None:
    """From |A| = 0, record that A = 0."""
    norm = written.with_whole_norms(equation.left)
    if equation.right == ZERO and isinstance(norm, Call) and norm.name.endswith("_norm") and ring.real:
        solving.record(ring, Relation("=", norm.args[0], build.zeros(shape(norm.args[0]))))


def _notice_full_rank(ring: Ring, equation: Relation) -> None:
    """From a full rank, record that A^H A is invertible if the columns are independent, and A A^H if the rows are."""
    for rank, size in ((equation.left, equation.right), (equation.right, equation.left)):
        if isinstance(rank, Call) and rank.name == "rank":
            for side in (rank.args[0], build.transpose(rank.args[0])):
                if not ring.scalar(size - shape(side)[1]):
                    adjoint = build.transpose(side) if ring.real else arrays.adjoint(side)
                    structure.learn_invertible(ring, ring.matrix(adjoint * side))


def _notice_projection(ring: Ring, zero: Matrix) -> None:
    """If `zero` is P P - P for a symmetric letter P, record that P and I - P are positive semi-definite."""
    for letter in (letter for letter in zero.letters() if letter.transposed is letter):
        single = of_word((letter,))
        if zero in (of_word((letter, letter)) - single, single - of_word((letter, letter))):
            for matrix in (single, of_word((), letter.rows) - single):
                structure.learn_sign(ring, matrix, masks.NONNEGATIVE)
