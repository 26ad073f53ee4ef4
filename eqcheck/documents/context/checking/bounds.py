"""A stated bound on a function, as `f(y) <= f(x) + ...`, used at the arguments that a step has."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice, product

from eqcheck.documents.context.formulas.rewriting import RewriteRule, arguments_of, is_function_head, with_values
from eqcheck.documents.context.formulas.terms import Form, TextTerm

_MOST_INSTANCES = 2


def instances_of(bound: tuple[TextTerm, TextTerm], sides: tuple[TextTerm, TextTerm]) -> Iterator[RewriteRule]:
    """For each call that is added on the step's left side, rules that replace it by its bound.

    With the bound `f(y) <= f(x) + ...` and the step `f(b) <= f(a) + ...`, `y` must be `b`. The bound's other argument,
    `x`, is guessed from the calls on the step's right side.
    """
    function, value = bound
    if not is_function_head(function):
        return
    parameters = [each.key for each in arguments_of(function)]
    in_value = (each.key for each in _arguments(value, function) if each.form is Form.NAME)
    others = [key for key in in_value if key not in parameters]
    for sign, _, call in sides[0].summands():
        is_added_call = sign == "+" and call.form is Form.CALL and call.head == function.head
        if is_added_call and len(arguments_of(call)) == len(parameters):
            for chosen in islice(product(_arguments(sides[1], function), repeat=len(others)), _MOST_INSTANCES):
                arguments = dict(zip((*parameters, *others), (*arguments_of(call), *chosen), strict=True))
                yield RewriteRule(call, with_values(value, arguments))


def _arguments(term: TextTerm, function: TextTerm) -> list[TextTerm]:
    """The distinct arguments at which the term calls the function."""
    calls = (part for part in term.walk() if part.form is Form.CALL and part.head == function.head)
    return list({each.key: each for call in calls for each in arguments_of(call)}.values())
