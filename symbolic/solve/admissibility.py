"""What a value must meet to be one of a declared variable, and such conditions in their plainest form."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.problem import Assumption, Variable
from eqcheck.symbolic.simplify.facts import Facts
from eqcheck.symbolic.simplify.length import is_written_negative
from eqcheck.symbolic.simplify.terms import factors_of
from eqcheck.symbolic.tree.build import (
    add,
    div,
    identity,
    is_zero,
    mul,
    neg,
    power,
    sub,
    transpose,
    whole_number,
    zeros,
)
from eqcheck.symbolic.tree.kinds import TRAITS
from eqcheck.symbolic.tree.nodes import (
    INFINITY,
    MIRRORED,
    ONE,
    OPPOSITE,
    ZERO,
    Add,
    Call,
    Entry,
    Expr,
    Fold,
    Kind,
    Range,
    Relation,
    Symbol,
    call,
)
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import free_names, subtrees

_INDICES = Symbol("i'", Kind.DIMENSION), Symbol("j'", Kind.DIMENSION)


def requirements_of(variable: Variable) -> Iterator[Assumption]:
    """Its kind and its range as relations. Raises `Unsupported` for a kind that they cannot express."""
    x, traits = variable.symbol, TRAITS[variable.symbol.kind]
    has_pattern = traits.zero_above or traits.zero_below or x.kind in (Kind.CORRELATION, Kind.PATTERN, Kind.PATTERNS)
    if traits.complex or has_pattern:
        raise Unsupported(f"an unknown that is declared {x.kind.value} cannot be solved for")
    axes = list(zip(_INDICES, shape(x), strict=True))
    family = tuple(Variable(index, Range(ONE, size)) for index, size in axes if size != ONE)
    entry = x if is_scalar(x) else Entry(x, *(ONE if size == ONE else index for index, size in axes))
    if traits.entries:
        yield Assumption(Relation(">" if traits.entries == "positive" else ">=", entry, ZERO), family)
    if traits.whole:
        yield Assumption(Relation("=", call("floor", entry), entry), family)
    if isinstance(variable.within, Range):
        for lower, upper in ((variable.within.lower, entry), (entry, variable.within.upper)):
            if INFINITY not in subtrees(lower, upper):
                yield Assumption(Relation("<=" if traits.whole else "<", lower, upper), family)
    if traits.definite:
        yield Assumption(Relation(">" if traits.definite == "positive" else ">=", x, zeros(shape(x))))
    elif traits.mirror:  # 1 for a symmetric matrix, and -1 for a skew one.
        yield Assumption(Relation("=", transpose(x), mul(traits.mirror, x)))
    if traits.orthonormal:
        yield Assumption(Relation("=", transpose(x) * x, identity(shape(x)[1])))
    if x.kind is Kind.SIMPLEX:
        yield Assumption(Relation("=", Fold("sum", entry, _INDICES[0], Range(ONE, shape(x)[0])), ONE))


def plain_condition(relation: Relation, facts: Facts) -> Relation | bool:
    """Its truth, if that is known. Otherwise the same without factors of known sign: a > 1 for a / b > 1 / b."""
    match relation:
        case Relation("!=", Call("det", (matrix,)), zero) if is_zero(zero) and facts.sign(matrix):
            return True  # A definite matrix is invertible.
    if (truth := facts.holds(relation)) is not None:
        return truth
    if not is_scalar(relation.left):
        if relation.operator == "=" and facts.is_zero(sub(relation.left, relation.right)):
            return True
        return replace(relation, left=_unscaled(relation.left, facts)) if is_zero(relation.right) else relation
    if facts.holds(relation, thorough=True):
        return True
    if facts.holds(Relation(OPPOSITE[relation.operator], relation.left, relation.right), thorough=True):
        return False
    gap = sub(relation.left, relation.right)
    with suppress(Unsupported):
        gap = facts.algebra.expand(mul(*(_for_its_sign(*pair, relation, facts) for pair in facts.algebra.factors(gap))))
    terms = gap.terms if isinstance(gap, Add) else (gap,)
    left = add(*(term for term in terms if not is_written_negative(term)))
    right = add(*(neg(term) for term in terms if is_written_negative(term)))
    # A side with names goes first: a < 1 rather than 1 > a.
    if free_names(left):
        return Relation(relation.operator, left, right)
    return Relation(MIRRORED.get(relation.operator, relation.operator), right, left)


def _unscaled(matrix: Expr, facts: Facts) -> Expr:
    """Divided by its first term's coefficient, if that is positive."""
    first = matrix.terms[0] if isinstance(matrix, Add) else matrix
    scale = mul(*filter(is_scalar, factors_of(first)))
    return facts.canonical(div(matrix, scale)) if scale != ONE and facts.is_positive(scale) else matrix


def _for_its_sign(base: Expr, exponent: Expr, relation: Relation, facts: Facts) -> Expr:
    """A simpler stand-in for one factor of `left - right`, which keeps the relation's truth wherever it has a value."""
    if sign := facts.sign(power(base, exponent)):
        return mul(sign)
    times = whole_number(exponent)
    if times is not None and times < 0 and (times % 2 == 0 or relation.operator in ("=", "!=")):
        return ONE
    if times is not None and (times % 2 or relation.operator in ("=", "!=")):
        return base
    return power(base, exponent)
