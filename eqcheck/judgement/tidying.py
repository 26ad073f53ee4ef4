"""A shorter form of a value, used only if it survives trials against the value."""

from __future__ import annotations

from itertools import islice

from eqcheck.judgement.faults import guarded
from eqcheck.numeric.evaluation import NUMBERS, Evaluator, Undefined
from eqcheck.numeric.falsifier import Inconclusive, Survival, draw_points, falsify
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import Error
from eqcheck.symbolic.meaning.unfold import unfold_calls
from eqcheck.symbolic.problem import Claim, Givens
from eqcheck.symbolic.simplify import shortest_form
from eqcheck.symbolic.tree.nodes import Expr
from eqcheck.symbolic.tree.shapes import shape
from eqcheck.symbolic.tree.walk import free_names

_POINTS = 7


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
    if isinstance(outcome, Inconclusive):
        return outcome.admissible and not loses_its_value(value, other, givens, deadline)
    return isinstance(outcome, Survival)


def loses_its_value(value: Expr, other: Expr, givens: Givens, deadline: Deadline) -> bool:
    """Whether `other` is undefined at most points where `value` is defined, which the falsifier would pass over.

    The algebra writes a sum without its last term as the whole sum minus that term, which may hold x_{n+1}.
    """

    def is_lost() -> bool:
        scopes = (Evaluator(NUMBERS, point, deadline) for point in draw_points(givens, deadline=deadline))
        kept = [_is_defined(other, scope) for scope in islice(scopes, _POINTS) if _is_defined(value, scope)]
        return 2 * sum(kept) < len(kept)

    return guarded(is_lost) is True


def _is_defined(expr: Expr, scope: Evaluator) -> bool:
    try:
        scope.value(expr)
    except Undefined:
        return False
    return True
