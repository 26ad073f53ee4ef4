"""Visiting and rewriting terms."""

from __future__ import annotations

from collections.abc import Callable, Container, Mapping

from eqcheck.numeric.quadrature.program.terms import Rational, ScalarTerm, mask_of, with_args
from eqcheck.symbolic.deadline import NEVER, Deadline

ANY_VARIABLE = -1
"""The variable mask with every bit set. It selects all terms but the constants."""


def in_order(*roots: ScalarTerm, within: int | None = None, known: Container[ScalarTerm] = ()) -> list[ScalarTerm]:
    """Every distinct subterm, each after its arguments.

    With the variable mask `within`, only those that have one of these variables. What is `known` is left out, and not
    looked into.
    """
    order: list[ScalarTerm] = []
    seen: set[ScalarTerm] = set()
    stack = [(root, False) for root in reversed(roots)]
    while stack:
        term, are_args_done = stack.pop()
        if are_args_done:
            order.append(term)
        elif term not in seen and term not in known and (within is None or term.variable_mask & within):
            seen.add(term)
            stack.append((term, True))
            stack.extend([(arg, False) for arg in term.args])
    return order


def rewrite(
    root: ScalarTerm,
    rule: Callable[[ScalarTerm, ScalarTerm], ScalarTerm],
    within: int = ANY_VARIABLE,
    deadline: Deadline = NEVER,
) -> ScalarTerm:
    """Replace, from the leaves up, each term that has a variable of the mask `within`.

    Its replacement is `rule(the term, the term with its arguments replaced)`.
    """
    done: dict[ScalarTerm, ScalarTerm] = {}
    for term in in_order(root, within=within):
        deadline.check()
        done[term] = rule(term, with_args(term, [done.get(arg, arg) for arg in term.args]))
    return done.get(root, root)


def substitute(root: ScalarTerm, values: Mapping[ScalarTerm, ScalarTerm], deadline: Deadline = NEVER) -> ScalarTerm:
    """Put values for terms, all at once."""
    return rewrite(root, lambda old, new: values.get(old, new), mask_of(values), deadline)


def rationals_in(*roots: ScalarTerm) -> list[Rational]:
    """The numbers, weights and exponents, other than 0."""
    numbers: list[Rational] = []
    for term in in_order(*roots):
        if term.op == "number":
            numbers.append(term.data)
        elif term.op == "sum":
            numbers += [term.data[0], *term.data[1]]
        elif term.op == "product":
            numbers += term.data
    return [number for number in numbers if number]


def most_octaves(root: ScalarTerm) -> int:
    """About the greatest |log2 |c|| of the rational numbers c in it. An octave is a factor of 2."""
    sizes = (abs(number.numerator.bit_length() - number.denominator.bit_length()) for number in rationals_in(root))
    return max(sizes, default=0)


def variables_in(*roots: ScalarTerm) -> list[ScalarTerm]:
    variables = [term for term in in_order(*roots, within=ANY_VARIABLE) if term.op == "variable"]
    return sorted(variables, key=lambda term: term.index)
