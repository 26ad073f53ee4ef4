"""What is declared of an unknown function of one argument, as inequalities between the values that a problem has."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations
from typing import NamedTuple

from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.scalars import rational
from eqcheck.symbolic.calculus.entries import OWN_NAME_END
from eqcheck.symbolic.tree.nodes import ZERO, Apply, At, Derivative, Node, Operator, Relation, Symbol
from eqcheck.symbolic.tree.shapes import is_scalar, shape

_MOST_VALUES = 5
_CURVATURE: dict[str, Operator] = {"convex": ">=", "concave": "<="}
_DIRECTION: dict[str, Operator] = {"increasing": ">=", "decreasing": "<="}


class Consequence(NamedTuple):
    trait: str
    statement: Relation
    provided: tuple[Relation, ...] = ()


def consequences(ring: Ring, terms: Sequence[Node]) -> Iterator[Consequence]:
    """The inequalities that the declared traits give for these values of unknown functions.

    An increasing function has f' >= 0 and keeps the order. A convex one has f'' >= 0 and lies above its tangents: f(y)
    >= f(x) + f'(x) (y - x). Jensen's inequality is a combination of these, at the mean x. At a kink, f' stands for any
    subgradient.
    """
    values = [t for t in terms if isinstance(t, Apply) and t.traits and len(t.args) == 1 and is_scalar(t)]
    for value in values:
        # `order` counts the derivatives: f' shows the direction, and f'' the curvature.
        for trait, operator in {1: _DIRECTION, 2: _CURVATURE}.get(value.order, {}).items():
            if trait in value.traits:
                yield Consequence(trait, Relation(operator, value, ZERO))
    for at_x, at_y in permutations([value for value in values if not value.order][:_MOST_VALUES], 2):
        (x,), (y,) = at_x.args, at_y.args
        if at_x.name != at_y.name or shape(x) != shape(y):
            continue
        for trait in sorted(at_x.traits & _CURVATURE.keys()):
            # f'(x) (y - x) is written as the slope of f(x + h (y - x)) at h = 0, which serves vectors too.
            step = Symbol("h" + OWN_NAME_END)
            slope = At(Derivative(replace(at_x, args=(x + step * (y - x),)), step), step, ZERO)
            yield Consequence(trait, Relation(_CURVATURE[trait], at_y, at_x + rational.canonical(ring, slope)))
        for trait in sorted(at_x.traits & _DIRECTION.keys()) if is_scalar(x) else ():
            yield Consequence(trait, Relation(_DIRECTION[trait], at_y, at_x), (Relation(">=", y, x),))
