"""A shorter form of a value, used only if it survives trials against the value."""

from __future__ import annotations

from eqcheck.judgement.faults import guarded
from eqcheck.numeric.falsifier import Inconclusive, Survival, falsify
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import Error
from eqcheck.symbolic.meaning.unfold import unfold_calls
from eqcheck.symbolic.problem import Claim, Givens
from eqcheck.symbolic.simplify import shortest_form
from eqcheck.symbolic.tree.nodes import Expr
from eqcheck.symbolic.tree.shapes import shape
from eqcheck.symbolic.tree.walk import free_names


def tidied(value: Expr, givens: Givens, deadline: Deadline) -> Expr:
    """The shortest form that survives the falsifier, or else the value as it is."""
    short = guarded(shortest_form, value, givens, deadline.share(0.5))
    if isinstance(short, Error) or not seems_equal(value, unfold_calls(short), givens, deadline):
        return value
    return short


def seems_equal(value: Expr, other: Expr, givens: Givens, deadline: Deadline) -> bool:
    """Whether the falsifier finds no difference. `value` may hold the functions that the reader unfolds."""
    value = unfold_calls(value)
    if shape(other) != shape(value) or not free_names(other) <= givens.by_name.keys():
        return False
    if other == value:
        return True
    outcome = guarded(falsify, Claim("=", value, other, givens), deadline.share(0.5))
    return isinstance(outcome, Survival) or (isinstance(outcome, Inconclusive) and outcome.admissible)
