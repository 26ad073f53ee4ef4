"""Whether a relation follows at a glance from what is known. `inequalities` tries harder."""

from __future__ import annotations

from eqcheck.symbolic.algebra.forms import masks
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.matrices import structure
from eqcheck.symbolic.algebra.scalars import rational
from eqcheck.symbolic.tree.nodes import (
    ZERO,
    Relation,
)


def holds(ring: Ring, relation: Relation) -> bool | None:
    """Whether the relation holds wherever its sides exist, or None if that is not known."""
    wanted = masks.OF_OPERATOR.get(relation.operator)
    if wanted is None:
        return None
    if relation.right == ZERO or relation.left == ZERO:
        tree = relation.left if relation.right == ZERO else -relation.right
    else:
        tree = relation.left - relation.right
    difference = ring.matrix(tree)
    if all(rational.is_zero(ring, coefficient) for coefficient in difference.terms.values()):
        return bool(wanted & masks.ZERO)
    sign = structure.sign_of_tree(ring, tree)
    if not difference.is_scalar:
        return True if wanted != masks.NONZERO and masks.within(sign, wanted) else None
    if masks.within(sign, wanted):
        return True
    return None if sign & wanted else False
