"""A solution, with what it needs and how it was found."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from eqcheck.symbolic.simplify.facts import Facts
from eqcheck.symbolic.solve.inversion import Inversion, Preimage
from eqcheck.symbolic.tree.nodes import INFINITY, ZERO, Expr, Relation


class Root(NamedTuple):
    value: Expr
    needs: tuple[Relation, ...] = ()
    """As for a `Preimage`. They may hold the unknown, for which `value` is then to be put."""
    rules: tuple[str, ...] = ()


def under(roots: Iterable[Root], *needs: Relation, rule: str = "") -> list[Root]:
    """The roots of an equation that follows from another by `rule`, where `needs` hold."""
    return [Root(root.value, (*needs, *root.needs), (rule, *root.rules) if rule else root.rules) for root in roots]


def possible(step: Inversion, facts: Facts) -> list[Preimage] | None:
    """The preimages that the declarations allow, or None if there may be others.

    There may be others unless the inner part is known to lie in `step.within`, as u must in [0, π] for cos u. A
    preimage is dropped if it is on the wrong side of 0, is a 0 that is ruled out, or has a need that is false.
    """
    if step.within is not None:
        ends = Relation(">=", step.inner, step.within.lower), Relation("<=", step.inner, step.within.upper)
        if not all(end.right == INFINITY or facts.holds(end) for end in ends):
            return None
    return [
        preimage
        for preimage in step.preimages
        if not (preimage.sign > 0 and facts.holds(Relation("<", step.inner, ZERO)))
        and not (preimage.sign < 0 and facts.holds(Relation(">=", step.inner, ZERO)))
        and not (step.within and preimage.value == ZERO and facts.holds(Relation("!=", step.inner, ZERO)))
        and not any(facts.holds(need) is False for need in preimage.needs)
    ]
