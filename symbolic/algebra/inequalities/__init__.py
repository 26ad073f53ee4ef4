"""The one place that decides the sign of a real scalar, for the prover, the integrator and the optimiser.

The steps grow in cost. `scalars.signs` knows terms, factors and linear consequences of the assumptions. `bounds`
completes squares. `slopes` applies the mean value theorem.
`deduction` instantiates the table of `lemmas` on the problem's terms, and leaves the `arithmetic` to z3.
"""

from __future__ import annotations

from eqcheck.symbolic.algebra.forms import masks, written
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.inequalities import bounds
from eqcheck.symbolic.algebra.matrices import spectra, structure
from eqcheck.symbolic.errors import OutOfTime
from eqcheck.symbolic.tree.nodes import Call, Expr
from eqcheck.symbolic.tree.walk import children, subtrees

_LONGEST_SIDE_CONDITION = 0.2
"""In seconds of work. The other engines ask many questions, and most have the answer no."""


def follows_quickly(ring: Ring, tree: Expr, wanted: int) -> bool:
    """Whether any of the steps shows the sign before its budget is spent."""
    aside = ring.for_at_most(_LONGEST_SIDE_CONDITION)
    try:
        is_shown = by_bounds(aside, tree, wanted) or by_slopes(aside, tree, wanted)
        return is_shown or by_lemmas(aside, tree, wanted) is not None
    except OutOfTime:
        ring.deadline.check(0)
        return False


def by_bounds(ring: Ring, tree: Expr, wanted: int) -> bool:
    """Whether the tree's terms, factors or completed squares show the sign: positive, nonnegative or nonzero."""
    sign = structure.sign_of_tree(ring, tree)
    if masks.within(sign, wanted) or not ring.real:
        return masks.within(sign, wanted)
    value = ring.scalar(tree)
    if wanted == masks.NONZERO:
        return any(bounds.lower_bound(ring, side) == masks.POSITIVE for side in (value, -value))
    return masks.within(sign & bounds.lower_bound(ring, value) or masks.ANY, wanted)


def by_slopes(ring: Ring, tree: Expr, wanted: int) -> bool:
    """Whether the mean value theorem shows that the scalar is positive, or nonnegative."""
    from eqcheck.symbolic.algebra.inequalities import slopes

    return ring.real and wanted != masks.NONZERO and slopes.has_sign(ring, tree, wanted)


def by_lemmas(ring: Ring, tree: Expr, wanted: int) -> list[str] | None:
    """The names of the lemmas from which z3 shows that the scalar has a wanted sign, or None."""
    from eqcheck.symbolic.algebra.inequalities import deduction  # The table takes a while to build.

    needed = deduction.by_arithmetic(ring, tree, wanted) if ring.real else None
    if needed is None:
        return None
    return list(dict.fromkeys(instance.name for instance in needed if instance.name != deduction.ASSUMED))


def by_identities(ring: Ring, tree: Expr) -> list[str] | None:
    """The names of the identities under which the scalar is zero, or None."""
    from eqcheck.symbolic.algebra.inequalities import deduction

    needed = deduction.by_equations(ring, tree)
    return None if needed is None else list(dict.fromkeys(instance.name for instance in needed))


def has_norms(tree: Expr) -> bool:
    """Whether a norm stands in it other than as the square of a Euclidean one."""
    whole = written.with_whole_norms(tree)
    return any(
        isinstance(child, Call)
        and child.name in (*spectra.NORMS, "max_entry")
        and (child.name != "frobenius_norm" or node != child**2)
        for node in subtrees(whole)
        for child in children(node)
    )
