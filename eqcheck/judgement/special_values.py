"""The values of the parameters at which closed forms go wrong.

They are the declared boundaries, the zeros of the coefficients, and wherever a condition of a closed form fails. For
example, `(1 - e^{-a}) / a` is the integral of `e^{-a x}` over (0, 1) except at the place a = 0.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from eqcheck.symbolic.distributions import needed_for_density
from eqcheck.symbolic.integration import Condition
from eqcheck.symbolic.integration.domain import all_needs_of, needs_of
from eqcheck.symbolic.integration.phrasing import plainest
from eqcheck.symbolic.integration.setting import Setting, negation
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.problem import ANY_LAW, Assumption, Claim, Givens, Kernel, Variable
from eqcheck.symbolic.tree.analytic import binders_in
from eqcheck.symbolic.tree.build import is_zero, neg, sub, where, zeros
from eqcheck.symbolic.tree.evident import is_positive
from eqcheck.symbolic.tree.kinds import TRAITS
from eqcheck.symbolic.tree.nodes import (
    DISCRETE,
    INFINITY,
    ONE,
    TWO,
    ZERO,
    Call,
    Cases,
    Expr,
    Fold,
    Integral,
    Kind,
    Limit,
    Mul,
    Node,
    Number,
    Optimum,
    Pow,
    Range,
    Relation,
    Symbol,
    Transpose,
)
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import (
    bound_by,
    children,
    depends_on,
    free_names,
    free_symbols,
    subtrees,
)

MOST_PLACES = 12
"""That are tried for one claim or density."""
_MAY_BE_ZERO = (Kind.NONNEGATIVE, Kind.NATURAL, Kind.PSD)
_NEVER_ZERO = (
    *(kind for kind, traits in TRAITS.items() if "positive" in (traits.entries, traits.definite) or traits.orthonormal),
    Kind.PATTERN,
    Kind.PATTERNS,
)


@dataclass(frozen=True)
class SpecialPlace:
    """A set of values of the parameters."""

    assumption: Assumption
    is_gap: bool = False
    """The closed form says nothing there."""
    is_infinite: bool = False
    """What the closed form stands for is infinite there."""

    def __str__(self) -> str:
        return latex(self.assumption.relation)


def special_places(parts: Sequence[Expr], givens: Givens) -> Iterator[SpecialPlace]:
    """The boundaries and the zeros of coefficients, for the parameters in these parts and in their laws."""
    laws = [each.law for each in givens.variables if each.law is not None and each.law != ANY_LAW]
    args = [arg for law in laws for arg in law.args]
    parameters = {each.symbol.name for each in givens.variables if each.law is None}
    used = parameters.intersection(frozenset[str]().union(*map(free_names, (*parts, *args))))
    yield from _declared_boundaries(givens, parameters, used)
    yield from _whole_exponents(parts, givens, parameters)
    yield from _empty_intervals(parts, parameters)
    variances = [relation.left for law in laws for relation in needed_for_density(law)]
    for coefficient in (*variances, *(each for part in parts for each in _coefficients(part, frozenset()))):
        if free_names(coefficient) <= parameters:
            yield from _places_of_zero(coefficient)
            continue
        # It holds the index of a sum, so its vectors and families are made 0 throughout.
        for variable in (givens.by_name[name] for name in sorted(free_names(coefficient) & parameters)):
            if variable.family or not is_scalar(variable.symbol):
                yield from _places_of_zero(variable.symbol, variable.family)


def _declared_boundaries(givens: Givens, parameters: set[str], used: set[str]) -> Iterator[SpecialPlace]:
    """Where a used parameter is at an end of its range, or an assumed `<=` or `>=` about one holds with equality."""
    for variable in (each for each in givens.variables if each.symbol.name in used):
        yield from (SpecialPlace(Assumption(end, variable.family)) for end in _boundaries(variable))
    for assumption in givens.assumptions:
        relation, indices = assumption.relation, {index.symbol.name for index in assumption.family}
        names = free_names(relation) - indices
        if relation.operator in ("<=", ">=") and names <= parameters and names & used:
            yield from _places_of_zero(difference_of_sides(relation), assumption.family)


def _empty_intervals(parts: Sequence[Expr], parameters: set[str]) -> Iterator[SpecialPlace]:
    """Where the two finite limits of an integral coincide."""
    for node in subtrees(*parts):
        if isinstance(node, Integral) and node.within is not None:
            width = sub(node.within.upper, node.within.lower)
            if free_names(width) <= parameters and INFINITY not in subtrees(width):
                yield from _places_of_zero(width)


def places_outside(conditions: Sequence[Condition]) -> Iterator[SpecialPlace]:
    """Where a condition fails but there may be a value: on its edge, and beyond unless it diverges there."""
    for condition in (each for each in conditions if not each.sharp):
        relation, family = condition.relation, condition.assumption.family
        if relation.operator in ("<", ">", "!="):
            yield from (replace(place, is_gap=True) for place in _places_of_zero(difference_of_sides(relation), family))
        may_have_value = condition.else_infinite or not condition.necessary
        if may_have_value and relation.operator != "!=" and is_scalar(relation.left):
            beyond = negation(relation if relation.operator == "=" else _non_strict(relation))
            yield SpecialPlace(Assumption(beyond, family), is_gap=True, is_infinite=condition.else_infinite)


def hidden_conditions(formula: Expr, written: Expr, setting: Setting) -> list[Condition]:
    """What a closed form needs to have a value, beyond what is known and what was needed as it was written."""
    before = {need.relation for need in needs_of(written)}
    needs = (need for need in needs_of(formula) if need.relation not in before and not need.context + need.indices)
    relations = (need.relation for need in needs if not setting.holds(need.relation))
    return [Condition(Assumption(plainest(each, setting)), of_formula=True) for each in dict.fromkeys(relations)]


def zero_bases(formula: Expr) -> Iterator[SpecialPlace]:
    """Where a power in the formula has the base 0, and an exponent that may be negative."""
    for node in subtrees(formula):
        if isinstance(node, Pow) and is_scalar(node) and free_names(node.exponent):
            is_harmless = is_positive(node.exponent, strictly=False) or not free_names(node) <= free_names(formula)
            if not is_harmless:
                yield from _places_of_zero(node.base)


def as_claim(kernel: Kernel) -> Claim:
    """The claim that the kernel's integral is 1."""
    total = where(kernel.body, *(assumption.relation for assumption in kernel.region))
    for variable in reversed(kernel.over):
        total = Integral(total, variable.symbol, variable.within if isinstance(variable.within, Range) else None)
    return Claim("=", total, ONE, kernel.givens)


def _whole_exponents(parts: Sequence[Expr], givens: Givens, parameters: set[str]) -> Iterator[SpecialPlace]:
    """The places where an exponent inside an optimum over signed reals is 1 or 2.

    A closed form is sought where the base of a power is positive. A whole exponent lets it be negative too.
    """
    optima = (node for node in subtrees(*parts) if isinstance(node, Optimum) and not isinstance(node.body, Cases))
    for optimum in optima:
        declared = (givens.by_name.get(x.name) for x in optimum.variables if x.kind is Kind.REAL)
        signed = [each.symbol for each in declared if each and not each.guessed and each.within is None]
        for need in all_needs_of(optimum.body):
            exponent = need.unless_whole
            if exponent and depends_on(need.relation, *signed) and free_names(exponent) <= parameters:
                yield from (SpecialPlace(Assumption(Relation("=", exponent, whole))) for whole in (ONE, TWO))


def _non_strict(relation: Relation) -> Relation:
    return replace(relation, operator=">=" if ">" in relation.operator else "<=")


def difference_of_sides(relation: Relation) -> Expr:
    """An expression that is 0 exactly where the sides are equal. Its sign is not fixed."""
    return relation.right if is_zero(relation.left) else sub(relation.left, relation.right)


def _boundaries(variable: Variable) -> Iterator[Relation]:
    """The equations that put the variable at an end of its range of whole numbers, or at 0 if its kind ends there."""
    symbol, within = variable.symbol, variable.within
    if isinstance(within, Range) and symbol.kind in DISCRETE and is_scalar(symbol):
        yield from (Relation("=", symbol, end) for end in (within.lower, within.upper) if INFINITY not in subtrees(end))
    elif symbol.kind in _MAY_BE_ZERO and within is None:
        yield Relation("=", symbol, zeros(shape(symbol)))


def _places_of_zero(expr: Expr, family: tuple[Variable, ...] = ()) -> Iterator[SpecialPlace]:
    """Where the expression is 0, factor by factor, and at every value of the indices in `family`.

    Of the singular matrices, only that of zeros can be put in.
    """
    if not free_names(expr) or is_positive(expr):
        return
    match expr:
        case Mul() | Call("det") if is_scalar(expr) and not all(map(is_scalar, _operands(expr))):
            yield from (place for operand in _operands(expr) for place in _places_of_zero(operand, family))
            # `a^T b` and `det A` can be 0 although no operand is.
            yield SpecialPlace(Assumption(Relation("=", expr, ZERO), family))
        case Mul(factors):
            yield from (place for factor in factors for place in _places_of_zero(factor, family))
        case Pow(base, exponent):
            # A negative power has a pole where its base is 0, and no zero.
            if not is_positive(neg(exponent)) and not (isinstance(exponent, Number) and exponent.value < 0):
                yield from _places_of_zero(base, family)
        case Call("abs" | "det", (arg,)) | Transpose(arg):
            yield from _places_of_zero(arg, family)
        case _ if is_scalar(expr) or isinstance(expr, Symbol):
            if not isinstance(expr, Symbol) or expr.kind not in _NEVER_ZERO:
                yield SpecialPlace(Assumption(Relation("=", expr, zeros(shape(expr))), family))
        case _:
            # A compound matrix, such as `A + B`: each vector and matrix in it is made 0 in turn.
            for symbol in free_symbols(expr):
                if not is_scalar(symbol) and not symbol.indices:
                    yield from _places_of_zero(symbol, family)


def _operands(expr: Mul | Call) -> tuple[Expr, ...]:
    return expr.factors if isinstance(expr, Mul) else expr.args


def _coefficients(node: Node, bound: frozenset[str], is_sensitive: bool = False) -> Iterator[Expr]:
    """The scalars whose vanishing changes the form of a binder, such as the `a` of `a x` or of `a^x` for a bound `x`.

    `is_sensitive` is true inside a limit or an optimum. There an exponent of 0 and a base of 1 or -1 count too.
    """
    # A finite sum or product is no binder, so its index does not count as bound.
    if not isinstance(node, Fold) or binders_in(node) == [node]:
        bound |= {variable.name for variable in bound_by(node)}
    below = list(children(node))
    varying = [child for child in below if _varies(child, bound)]
    if isinstance(node, Pow) and is_sensitive and varying == [node.exponent] and is_scalar(node):
        yield from (sub(node.base, 1), node.base + 1)  # At these a power neither grows nor vanishes.
    if isinstance(node, Mul | Pow) and varying and bound:
        fixed = [child for child in below if child not in varying and isinstance(child, Expr) and is_scalar(child)]
        # An exponent that is 0 changes a limit or an optimum at once, but an integral only by degrees.
        is_exponent = isinstance(node, Pow) and node.base in varying
        if is_sensitive or not is_exponent:
            yield from fixed
    for child in varying:
        yield from _coefficients(child, bound, is_sensitive or isinstance(node, Limit | Optimum))


def _varies(node: Node, bound: frozenset[str]) -> bool:
    return not free_names(node).isdisjoint(bound) or bool(binders_in(node))


def constant_parts(node: Node, bound: frozenset[str] = frozenset()) -> Iterator[Expr]:
    """The largest parts that neither bind a variable nor use a bound one, outside case distinctions."""
    if isinstance(node, Expr) and not _varies(node, bound):
        if INFINITY not in subtrees(node):
            yield node
    elif not isinstance(node, Cases) or len(node.branches) == 1:
        bound |= {variable.name for variable in bound_by(node)}
        yield from (part for child in children(node) for part in constant_parts(child, bound))
