"""An integral at the values of its parameters that its general formula does not cover, or may get wrong."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import islice

from eqcheck.judgement.agreement import inner_points
from eqcheck.judgement.confirmation import meets, with_conditions
from eqcheck.judgement.special_values import (
    MOST_PLACES,
    SpecialPlace,
    as_claim,
    hidden_conditions,
    places_outside,
    special_places,
    zero_bases,
)
from eqcheck.judgement.substitution import PlaceSubstitution
from eqcheck.judgement.tidying import tidied
from eqcheck.numeric.point import Point
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import BadDeclaration, Divergent, NoClosedForm, OutOfTime, Unsupported
from eqcheck.symbolic.integration import Condition, Solution, integrate
from eqcheck.symbolic.integration.domain import all_needs_of
from eqcheck.symbolic.integration.iterated import domain_of
from eqcheck.symbolic.integration.phrasing import plainest
from eqcheck.symbolic.integration.ranges import infinite_ends, range_of
from eqcheck.symbolic.integration.setting import Setting, negation
from eqcheck.symbolic.problem import Assumption, Kernel
from eqcheck.symbolic.tree.build import zeros
from eqcheck.symbolic.tree.evident import is_whole
from eqcheck.symbolic.tree.nodes import DISCRETE, Branch, Cases, Expr, Fold, Number, Range, Relation, call
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import depends_on, free_names, subtrees

_NO_FORMULA = (BadDeclaration, NoClosedForm, OutOfTime, Unsupported)


def further_conditions(kernel: Kernel, solution: Solution, deadline: Deadline) -> list[Condition]:
    """What the kernel needs to have a value and the formula has cancelled, and what only the formula needs.

    One that no values are found to break is left out.
    """
    givens, claim = with_conditions(kernel.givens, solution), as_claim(kernel)
    setting = Setting(givens, deadline)
    cancelled = (replace(each, of_formula=False) for each in hidden_conditions(claim.left, solution.value, setting))

    def can_fail(condition: Condition) -> bool:
        with suppress(BadDeclaration, Unsupported):
            broken = givens.assuming(Assumption(negation(condition.relation)))
            return any(inner_points(replace(claim, left=claim.right, givens=broken), deadline, persist=False))
        return False

    exceptions = _conditions_the_rules_ignore(kernel, solution, setting)
    return list(filter(can_fail, (*cancelled, *exceptions, *hidden_conditions(solution.value, claim.left, setting))))


def _conditions_the_rules_ignore(kernel: Kernel, solution: Solution, setting: Setting) -> list[Condition]:
    """The conditions that keep a power's base from being negative, and the terms of a sum from being poles.

    A negative base has only whole powers. If the base is negative whatever the parameters, the exponent must be whole.
    """
    # Only the powers with names in their exponents matter here, and of those the ones that the formula has lost.
    kept = set(subtrees(solution.value))
    needs = [need for need in all_needs_of(kernel.body) if need.unless_whole is not None and need.part not in kept]
    if not needs and not any(variable.symbol.kind in DISCRETE for variable in kernel.over):
        return []
    symbols = [variable.symbol for variable in kernel.over]
    # Those that depend on the parameters alone, outside all cases and sums.
    fixed = [need for need in needs if not depends_on(need.part, *symbols) and not need.context + need.indices]
    relations = [plainest(need.relation, setting) for need in fixed if not setting.holds(need.relation)]
    try:
        relations += [each.relation for each in domain_of(kernel, setting, strictly=True).conditions]
    except Divergent:  # No values of the parameters keep the kernel defined all over its region.
        exponents = (need.unless_whole for need in needs if need.unless_whole and not need.indices)
        relations += [
            Relation("=", call("floor", power), power) for power in exponents if not depends_on(power, *symbols)
        ]
    return [Condition(Assumption(relation), of_formula=True) for relation in dict.fromkeys(relations)]


def is_special(kernel: Kernel, point: Point) -> bool:
    """Whether the point lies on a boundary, or makes a coefficient 0."""
    places = special_places([as_claim(kernel).left], kernel.givens)
    return any(meets(Condition(place.assumption), point) for place in places)


def formula_at(kernel: Kernel, point: Point, deadline: Deadline) -> Expr | None:
    """The integral found afresh, with the point's numbers and matrices of zeros put in first. Raises Divergent."""
    with suppress(*_NO_FORMULA):
        for relation in _values_at(kernel, point):
            kernel = PlaceSubstitution(SpecialPlace(Assumption(relation)), kernel.givens, deadline).kernel(kernel)
        solution = integrate(kernel, deadline)
        if not solution.unchecked and all(meets(condition, point) for condition in solution.conditions):
            return tidied(solution.value, kernel.givens, deadline)
    return None


def _values_at(kernel: Kernel, point: Point) -> Iterator[Relation]:
    """An equation for each parameter that is a rational scalar or a matrix of zeros at the point."""
    for symbol in (variable.symbol for variable in kernel.givens.variables):
        value = point.values[symbol.name]
        if isinstance(value, Fraction):
            yield Relation("=", symbol, Number(value))
        elif isinstance(value, tuple) and all(entry == 0 for row in value for entry in row):
            yield Relation("=", symbol, zeros(shape(symbol)))


def with_special_cases(kernel: Kernel, solution: Solution, deadline: Deadline) -> tuple[Expr, tuple[Assumption, ...]]:
    """For generated code: the formula, with a case for each single value that it omits; and what all cases need."""
    edges = [place for place in places_outside(solution.conditions) if place.assumption.relation.operator == "="]
    places = dict.fromkeys(place.assumption for place in (*edges, *zero_bases(solution.value)))
    branches: list[Branch] = []
    for assumption in islice(places, MOST_PLACES):
        if not assumption.family and is_scalar(assumption.relation.left):
            with suppress(Divergent, *_NO_FORMULA):
                branches += _branch(kernel, assumption, deadline.share(0.3))
    if not branches:
        return solution.value, tuple(condition.assumption for condition in solution.conditions)
    plain = _testable(solution.conditions)
    general = Branch(solution.value, tuple(condition.relation for condition in plain))
    return Cases((*branches, general)), tuple(each.assumption for each in solution.conditions if each not in plain)


def _testable(conditions: Sequence[Condition]) -> list[Condition]:
    """Those that a case distinction can test."""
    return [each for each in conditions if not each.assumption.family and is_scalar(each.relation.left)]


def _branch(kernel: Kernel, assumption: Assumption, deadline: Deadline) -> Iterator[Branch]:
    """The case that gives the integral where the assumption holds.

    Nothing if that never is, or no safe formula is found.
    """
    narrow = replace(as_claim(kernel), givens=kernel.givens.assuming(assumption))
    if Setting(kernel.givens, deadline).holds(assumption.relation) is False or not any(inner_points(narrow, deadline)):
        return
    if (terms := _term_by_term(kernel)) is not None:
        yield Branch(terms, (assumption.relation,))
        return
    substitution = PlaceSubstitution(SpecialPlace(assumption), kernel.givens, deadline)
    pinned = substitution.kernel(kernel)
    solution = integrate(pinned, deadline)
    if (
        substitution.values
        and not solution.unchecked
        and len(_testable(solution.conditions)) == len(solution.conditions)
    ):
        value = tidied(solution.value, with_conditions(pinned.givens, solution), deadline)
        added = (each.relation for each in pinned.givens.assumptions if each not in kernel.givens.assumptions)
        yield Branch(value, (*added, *(condition.relation for condition in solution.conditions)))


def _term_by_term(kernel: Kernel) -> Expr | None:
    """The kernel as a plain finite sum over one whole number, which code can add up. None if it is not one."""
    (variable, *others), body = kernel.over, kernel.body
    k, within = variable.symbol, range_of(variable)
    if others or variable.family or k.kind not in DISCRETE or not is_scalar(k):
        return None
    for relation in (assumption.relation for assumption in kernel.region):
        if relation.operator != "<=" or relation.left != k or k.name in free_names(relation.right):
            return None
        within = Range(within.lower, relation.right)
    is_plain = len(kernel.region) <= infinite_ends(range_of(variable)) and not infinite_ends(within)
    return Fold("sum", body, k, within) if is_plain and is_whole(within.upper) else None
