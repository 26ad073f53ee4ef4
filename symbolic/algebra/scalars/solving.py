"""Equations that are taken to hold. One between scalars is solved for an atom if it can be."""

from __future__ import annotations

from eqcheck.symbolic.algebra.forms import masks, trees
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.scalar import NOTHING, Atom, Scalar
from eqcheck.symbolic.algebra.forms.terms import by_degree, indices_in_scope
from eqcheck.symbolic.algebra.scalars import binders, powers, rational, signs, term_signs
from eqcheck.symbolic.tree.nodes import (
    DISCRETE,
    Relation,
)
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import subtrees


def record(ring: Ring, *equations: Relation) -> None:
    """Keep equations that hold wherever their parts exist. Unlike `assume`, it learns nothing of where that is."""
    for equation in equations:
        if equation not in ring.introduced:
            ring.introduced.add(equation)
            if is_scalar(equation.left):
                assume_zero(ring, ring.scalar(equation.left - equation.right))
            else:
                ring.matrix_equations.append(equation)


_SOLVED_FOR = ("symbol", "trace", "det", "sum", "product", "mean", "opaque")
"""The kinds of atom that may be given a value. The others are numbers, or are defined by what stands inside them."""


def assume_zero(ring: Ring, value: Scalar) -> None:
    """Solve for an atom that stands in the equation linearly and nowhere else, or keep the equation."""
    value = rational.normal(ring, value)
    scope = indices_in_scope(ring, value.names)
    for atom in sorted(value.atoms(), key=_order_of_solving):
        parts = by_degree(value, atom)
        is_pi = atom.kind == "symbol" and not atom.names
        if atom.kind not in _SOLVED_FOR or is_pi:
            continue
        if set(parts) - {0} != {1} or not scope <= indices_in_scope(ring, atom.names):
            continue
        if signs.is_nonzero(ring, parts[1]) and atom.tree not in subtrees(*map(trees.of_scalar, parts.values())):
            _solve(ring, atom, -parts.get(0, NOTHING) * powers.reciprocal(ring, parts[1]))
            return
    if value and not scope:
        ring.equations.append(rational.numerator(ring, value))


def _order_of_solving(atom: Atom) -> tuple[bool, bool, int]:
    """Sums and forms are solved for before plain names, and sizes last."""
    return atom.kind == "symbol", getattr(atom.tree, "kind", None) in DISCRETE, -atom.serial


def _solve(ring: Ring, atom: Atom, value: Scalar) -> None:
    """Give the atom this value from now on, also in the values of other atoms.

    The value inherits its sign and bounds, unless those held only within a range that may be empty.
    """
    sign = term_signs.of_atom(ring, atom)
    ring.values[atom] = value
    ring.forget()
    for other, known in list(ring.values.items()):
        if other is not atom and atom in known.atoms():
            ring.values[other] = ring.scalar(trees.of_scalar(known))
    ring.forget()
    if binders.carries_over(ring, atom.names, value.names):
        signs.learn(ring, value, sign)
    for fact in ring.facts.pop(atom, []):
        rewritten = ring.scalar(trees.of_scalar(fact.value))
        if binders.carries_over(ring, fact.value.names, rewritten.names):
            signs.learn(ring, rewritten, masks.POSITIVE if fact.strict else masks.NONNEGATIVE)
