"""A stated bound on a function, as `f(y) <= f(x) + ...`, used at the arguments that a step has."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice, product

from eqcheck.documents.context.formulas.rewriting import RewriteRule, arguments_of, at_arguments, is_function_head
from eqcheck.documents.context.formulas.terms import Form, TextTerm

_MOST_INSTANCES = 2


def instances_of(bound: tuple[TextTerm, TextTerm], sides: tuple[TextTerm, TextTerm]) -> Iterator[RewriteRule]:
    """For each call that is added on the step's left side, rules that replace it by its bound.

    With the bound `f(y) <= f(x) + ...` and the step `f(b) <= f(a) + ...`, `y` must be `b`. The bound's other argument,
    `x`, is guessed from the calls on the step's right side. An optimum `x^*` or an iterate `x_k` is fixed.
    """
    function, value = bound
    if not is_function_head(function):
        return
    parameters = arguments_of(function)
    in_value = (each for each in _arguments(value, function) if each.form is Form.NAME and _is_variable(each))
    others = [each for each in in_value if each.key not in function.keys]
    for call in _added_calls(sides[0], function):
        pairs = zip(parameters, arguments_of(call), strict=True)
        if all(_is_variable(old) or old.key == new.key for old, new in pairs):
            for chosen in islice(product(_arguments(sides[1], function), repeat=len(others)), _MOST_INSTANCES):
                if instance := at_arguments(value, (*parameters, *others), (*arguments_of(call), *chosen)):
                    yield RewriteRule(call, instance)


def _is_variable(argument: TextTerm) -> bool:
    """Whether it is spelled as any point would be: `x` and `x_1` are, but `x^*`, `x_0`, `x_k` and `x^{(k)}` are not."""
    return not any(name.is_particular or name.marks or not all(map(str.isdigit, name.parts)) for name in argument.names)


def _added_calls(side: TextTerm, function: TextTerm) -> Iterator[TextTerm]:
    """The function's calls that the side has only as added terms, so that it grows with each."""
    summands = side.summands()
    for _, _, call in summands:
        is_call = call.form is Form.CALL and call.head == function.head
        uses = ((sign, term.key) for sign, _, term in summands if call.key in term.keys)
        if is_call and len(arguments_of(call)) == len(arguments_of(function)) and set(uses) == {("+", call.key)}:
            yield call


def _arguments(term: TextTerm, function: TextTerm) -> list[TextTerm]:
    """The distinct arguments at which the term calls the function."""
    calls = (part for part in term.walk() if part.form is Form.CALL and part.head == function.head)
    return list({each.key: each for call in calls for each in arguments_of(call)}.values())
