"""Whether values meet their declarations. Call these inside `ball_precision`."""

from __future__ import annotations

from collections.abc import Iterator

from flint import acb, fmpq

from eqcheck.numeric.evaluation import NUMBERS, Evaluator, Undefined, Value
from eqcheck.numeric.evaluation.evaluator import infinite_sign
from eqcheck.numeric.evaluation.numbers import narrowed
from eqcheck.numeric.evaluation.relations import holds, is_definite, is_symmetric, means_definiteness, surely_nonzero
from eqcheck.symbolic.problem import Assumption, Variable
from eqcheck.symbolic.tree.kinds import TRAITS, Traits
from eqcheck.symbolic.tree.nodes import DISCRETE, Kind, Range, Relation, Symbol

_LEAST_SIGN = {"positive": 1, "nonnegative": 0}


def has_kind(kind: Kind, value: Value) -> bool:
    """Whether the value lies in the set that `kind` names.

    An equation among irrational entries, such as Q'Q = I, counts as met when the balls allow it.
    """
    traits, entries = TRAITS[kind], [narrowed(entry) for entry in NUMBERS.flat(value)]
    if not traits.complex and any(isinstance(entry, acb) for entry in entries):
        return False
    if traits.whole and not all(type(entry) is fmpq and entry.q == 1 for entry in entries):
        return False
    if traits.entries and any(NUMBERS.sign(entry) < _LEAST_SIGN[traits.entries] for entry in entries):
        return False
    return _has_structure(traits, value) and _is_normalised(kind, entries, NUMBERS.size(value)[0])


def _has_structure(traits: Traits, value: Value) -> bool:
    """Whether the matrix has the symmetry, orthonormal columns, zeros or definiteness that its kind asks for."""
    if traits.mirror and surely_nonzero(NUMBERS.adjoint(value) - value * traits.mirror):
        return False
    if traits.orthonormal:
        products = NUMBERS.multiply(NUMBERS.adjoint(value), value)
        return not surely_nonzero(products - NUMBERS.identity(NUMBERS.size(value)[1]))
    if traits.zero_above or traits.zero_below:
        rows = enumerate(NUMBERS.entries(value))
        return all(entry == 0 for i, row in rows for j, entry in enumerate(row) if is_zero_by_kind(traits, i, j))
    return not traits.definite or is_definite(value, strictly=traits.definite == "positive")


def is_zero_by_kind(traits: Traits, row: int, column: int) -> bool:
    return (traits.zero_above and row < column) or (traits.zero_below and row > column)


def _is_normalised(kind: Kind, entries: list[Value], rows: int) -> bool:
    """Whether a correlation matrix has a unit diagonal, a simplex sums to 1, and a pattern is 0s and at least one 1."""
    match kind:
        case Kind.CORRELATION:
            return all(entry == 1 for entry in entries[:: rows + 1])
        case Kind.SIMPLEX:
            return not surely_nonzero(NUMBERS.total(entries) - 1)
        case Kind.PATTERN:
            return all(entry in (0, 1) for entry in entries) and 1 in entries
        case _:
            return True


def is_within(scope: Evaluator, variable: Variable, value: Value) -> bool:
    """Whether the value belongs to the variable's set of patterns, or each of its entries lies in the variable's range.

    A range of whole numbers includes its ends, and a range of reals does not.
    """
    within = variable.within
    if isinstance(within, Symbol):
        return tuple(int(bit == 1) for bit in NUMBERS.flat(value)) in scope.members(within)
    if isinstance(within, Range):
        least_sign = 0 if variable.symbol.kind in DISCRETE else 1
        return all(
            infinite_sign(end) or NUMBERS.sign(side * (entry - scope.value(end))) >= least_sign
            for end, side in ((within.lower, 1), (within.upper, -1))
            for entry in NUMBERS.flat(value)
        )
    return True


def meets_declaration(scope: Evaluator, variable: Variable) -> bool:
    """Whether the variable's value has its shape, its kind and its range, and a family has just its members."""
    symbol, given = variable.symbol, scope.lookup(variable.symbol.name)
    try:
        if symbol.kind is Kind.PATTERNS:
            size = scope.size(symbol.shape)[0]
            fits = all(len(pattern) == size and any(pattern) for pattern in given.members)
            distinct = 0 < len(set(given.members)) == len(given.members)
            return fits and distinct and all(map(any, zip(*given.members, strict=True)))
        members, count = given if variable.family else {(): given}, 0
        for key, inner in scope.each(variable.family):
            value, count = members.get(key), count + 1
            if value is None or NUMBERS.size(value) != inner.size(symbol.shape):
                return False
            if not has_kind(symbol.kind, value) or not is_within(inner, variable, value):
                return False
    except Undefined:
        return False
    return count == len(members)


def differences(scope: Evaluator, assumption: Assumption) -> Iterator[Value]:
    """Left minus right, for each value of the assumption's indices."""
    relation = assumption.relation
    for _, inner in scope.each(assumption.family):
        yield inner.value(relation.left) - inner.value(relation.right)


def meets_relation(relation: Relation, difference: Value) -> bool:
    """Whether an assumed relation holds, given left minus right. A definite matrix must be symmetric too."""
    return holds(relation, difference) and (not means_definiteness(relation) or is_symmetric(difference))


def meets_assumption(scope: Evaluator, assumption: Assumption) -> bool:
    """Whether the assumption surely holds. It does not where a side is undefined, or balls cannot tell."""
    try:
        return all(meets_relation(assumption.relation, difference) for difference in differences(scope, assumption))
    except Undefined:
        return False
