r"""Whether a kernel, as it is written, has a value all over its range.

The rules cancel freely, so they find a mean for `Y / N` although N may be 0, and for `\sqrt{X}^2` although X may be
negative. A real variable may miss a value at isolated points, and a whole number nowhere. As in measure theory, a
factor that is 0 outside a region spares the other factors from having a value there.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.integration.limits import IN_EXPONENTIALS
from eqcheck.symbolic.integration.positivity import signs_of
from eqcheck.symbolic.integration.ranges import range_of, sign_of_infinity
from eqcheck.symbolic.integration.scalars.kinks import sign_or_root
from eqcheck.symbolic.integration.setting import Setting, negation
from eqcheck.symbolic.integration.solution import Condition, Infinite, Solution, Valueless, by_cases, combined
from eqcheck.symbolic.integration.terms import Collector, argument_of, region_of
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.problem import Assumption, Variable
from eqcheck.symbolic.tree.build import div, mul, neg, power, sub
from eqcheck.symbolic.tree.evident import is_positive, is_whole
from eqcheck.symbolic.tree.nodes import (
    DISCRETE,
    ONE,
    ZERO,
    Branch,
    Call,
    Cases,
    Expr,
    Fold,
    Mul,
    Node,
    Number,
    Pow,
    Range,
    Relation,
    Symbol,
    call,
)
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import (
    bound_by,
    children,
    depends_on,
    free_names,
    has_complex_parts,
    rewrite,
    substitute,
    subtrees,
)


class Need(NamedTuple):
    """What one part of a formula needs to have a value: `u > 0` for the part `log u`."""

    relation: Relation
    """`>`, `>=` or `!=`, with 0 on the right."""
    part: Expr
    context: tuple[Relation, ...] = ()
    """The conditions of the cases around it."""
    indices: tuple[Variable, ...] = ()
    """The indices of the sums and products around it."""
    unless_whole: Expr | None = None
    """An exponent with names. Where that is a whole number, nothing is needed."""


def needs_of(expr: Expr) -> list[Need]:
    """What the expression needs to have a value, innermost first.

    Needs that are evidently met are left out, and so are those that concern a variable that is bound inside.
    """
    return [need for need in all_needs_of(expr) if need.unless_whole is None]


def all_needs_of(expr: Expr) -> list[Need]:
    """`needs_of`, and the needs of powers such as x^a, whose exponents may or may not be whole."""
    return [] if has_complex_parts(expr) else list(dict.fromkeys(_needs(expr, (), (), set())))


def _needs(
    node: Node, context: tuple[Relation, ...], indices: tuple[Variable, ...], seen: set[object]
) -> Iterator[Need]:
    """The needs of the node and of its parts, under the cases and the folds around it. `seen` skips repeated parts."""
    if isinstance(node, Symbol | Number) or (node, context, indices) in seen:
        return
    seen.add((node, context, indices))
    if isinstance(node, Cases):
        for branch in node.branches:
            yield from _needs(branch.value, (*context, *branch.conditions), indices, seen)
            # A later branch applies only where this one does not. The negation of several conditions is no relation.
            if len(branch.conditions) == 1:
                context += (negation(branch.conditions[0]),)
        return
    if isinstance(node, Fold):
        yield from _needs(node.body, context, (*indices, Variable(node.variable, node.within)), seen)
        return
    # An indicator among the factors limits where the others need a value.
    if isinstance(node, Mul):
        context += tuple(relation for factor in node.factors for relation in region_of(factor)[1])
    # A need in the variable of an inner integral or limit is left out.
    for child in children(node):
        yield from (
            need for need in _needs(child, context, indices, seen) if not depends_on(need.part, *bound_by(node))
        )
    if isinstance(node, Pow | Call):
        for relation in _own_needs(node):
            if not is_positive(relation.left, strictly=relation.operator != ">="):
                yield Need(relation, node, context, indices)
    # x^a needs x >= 0 unless a is whole, so the need carries its exponent.
    match node:
        case Pow(base, exponent) if is_scalar(node) and free_names(exponent) and not is_whole(exponent):
            if not is_positive(base, strictly=False):
                yield Need(Relation(">=", base, ZERO), node, context, indices, exponent)


def _own_needs(node: Pow | Call) -> Iterator[Relation]:
    """What the node itself needs: a function its domain, a root a base that is not negative, a divisor no zero."""
    if isinstance(node, Call):
        domain = FUNCTIONS[node.name].domain
        for relation in domain(*node.args) if domain and all(map(is_scalar, node.args)) else ():
            gap = sub(relation.left, relation.right)
            left_is_larger = ">" in relation.operator
            yield Relation(">=" if "=" in relation.operator else ">", gap if left_is_larger else neg(gap), ZERO)
    elif is_scalar(node) and isinstance(exponent := _folded(node.exponent), Number):
        if exponent.value.denominator > 1:
            yield Relation(">" if exponent.value < 0 else ">=", node.base, ZERO)
        elif exponent.value < 0:
            yield Relation("!=", node.base, ZERO)


def _folded(exponent: Expr) -> Expr:
    """The exponent with its arithmetic on numbers done, so that 1 · 2^-1 is the number 1/2."""
    if isinstance(exponent, Mul):
        return mul(*map(_folded, exponent.factors))
    return power(_folded(exponent.base), _folded(exponent.exponent)) if isinstance(exponent, Pow) else exponent


def where_defined(body: Expr, over: Sequence[Variable], setting: Setting, strictly: bool = False) -> Solution:
    """The conditions for the body to have a value over these variables, which `setting` knows too.

    It is `unchecked` where that is not known. Raises `Valueless` or `Infinite` if no parameters give it one.
    Unless `strictly` is set, it is enough that some parameters give it one: an exponent may be whole, and a pole that
    moves with a real parameter need not be.
    """
    parts: list[Solution] = []
    reals = [variable.symbol for variable in over if variable.symbol.kind not in DISCRETE]
    for need in all_needs_of(body):
        exponent = need.unless_whole
        if exponent is not None and (not (strictly or depends_on(exponent, *reals)) or setting.is_integer(exponent)):
            continue
        varying = [variable for variable in (*over, *need.indices) if depends_on(need.part, variable.symbol)]
        if any(variable in over for variable in varying):
            known = setting.assuming_all(combined(ONE, parts).conditions).with_variables(*need.indices)
            is_divergence = argument_of("log", body) is not None
            parts.append(_conditions_for(need, varying, known, is_divergence, strictly))
    defined = combined(ONE, parts)
    if any(depends_on(condition.relation, *(variable.symbol for variable in over)) for condition in defined.conditions):
        return Solution(ONE, unchecked=True)
    return defined


def _conditions_for(
    need: Need, varying: list[Variable], setting: Setting, is_divergence: bool, strictly: bool
) -> Solution:
    """The conditions for one need to be met all over the range of `varying`. It is `unchecked` if they are not known.

    `is_divergence` says that the whole body is a logarithm, as in a Kullback-Leibler divergence. Where its argument is
    0 on a part of the range, `Infinite` is raised in place of `Valueless`. `strictly` is as for `where_defined`.
    """
    relation, gap = need.relation, need.relation.left
    whole = [variable for variable in varying if variable.symbol.kind in DISCRETE and variable not in need.indices]
    has_pieces = any(isinstance(node, Cases) or getattr(node, "name", "") in ("max", "min") for node in subtrees(gap))
    if not whole and not has_pieces:
        # The zeros of one formula in real variables are taken to have no measure.
        if relation.operator == "!=":
            return Solution(ONE)
        relation = Relation(">=", gap, ZERO)
    if setting.assuming(*need.context).holds(relation):
        return Solution(ONE)
    # With several variables a need can be refuted at one corner, but not proved.
    if len(whole) == len(varying) > 1 and not need.context:
        _check_least_values(need, whole, setting)
    variable, unknown = (whole or varying)[0], Solution(ONE, unchecked=True)
    if not is_scalar(variable.symbol) or variable.family or len(varying) != 1:
        return unknown
    check: Callable[[Setting], Solution | None]
    if whole:
        check = partial(_at_whole_numbers, need, strictly, is_divergence, variable)
    else:
        check = partial(_on_pieces, need, is_divergence, variable)
    try:
        return by_cases(check, setting.without(variable.symbol.name)) or unknown
    except Unsupported:
        return unknown


def _failure(need: Need, where: str) -> Valueless:
    return Valueless(f"{latex(need.part)} has no value {where}")


def _check_least_values(need: Need, whole: list[Variable], setting: Setting) -> None:
    """Raise Valueless if the need fails where each of several whole numbers is least, as for 1 / (j + k) at 0."""
    least = {variable.symbol.name: range_of(variable).lower for variable in whole}
    is_plain = all(isinstance(end, Number) for end in least.values()) and all(is_scalar(v.symbol) for v in whole)
    if is_plain and setting.holds(substitute(need.relation, least)) is False:
        raise _failure(need, "at the least values")


def _on_pieces(need: Need, is_divergence: bool, variable: Variable, setting: Setting) -> Solution:
    """Check a need on each piece of a real variable's range, by the signs that it takes. Raises where it fails.

    The logarithm of a ratio of densities is infinite where one of them is 0, as a divergence may be.
    """
    gap = need.relation.left
    guarded = Cases((Branch(gap, need.context), Branch(ONE, ()))) if need.context else gap
    signs = signs_of(guarded, variable, setting)
    if -1 in signs and need.relation.operator != "!=":
        raise _failure(need, "on a part of the range")
    if 0 in signs and need.relation.operator != ">=":
        if is_divergence:
            raise Infinite(f"{latex(need.part)} is infinite on a part of the range")
        raise _failure(need, "on a part of the range")
    return Solution(ONE)


def _at_whole_numbers(
    need: Need, strictly: bool, is_divergence: bool, variable: Variable, setting: Setting
) -> Solution | None:
    """Check a need of a whole number k at the ends of its range, and at the roots of the factors that are lines in k.

    Raises where it fails at one of these. Otherwise only a divisor's need counts as met, and only if all its roots were
    tried or it has parameters. For any other need the answer is None. With `strictly`, a root that moves with the
    parameters gives the condition that it misses the range.
    """
    k, within, gap = variable.symbol, range_of(variable), need.relation.left
    collector = Collector(variable, setting)
    lines = [collector.polynomial(base, 1) for base, _ in collector.inner.algebra.factors(gap) if depends_on(base, k)]
    roots = [setting.simplify(neg(div(*line))) for line in lines if line is not None and setting.nonzero(line[1])]
    ends = [end for end in (within.lower, within.upper) if not sign_of_infinity(end)]
    for place in (*ends, *filter(setting.is_integer, roots)):
        # A failure counts only at a place inside the range, and where the cases around the part apply.
        bounds = [Relation("<=", *pair) for pair in ((within.lower, place), (place, within.upper))]
        is_reached = [
            bound for bound in bounds if not sign_of_infinity(bound.left) and not sign_of_infinity(bound.right)
        ]
        is_reached += [substitute(relation, {k.name: place}) for relation in need.context]
        # An indicator in the logarithm's argument makes it 0 where these fail.
        support = (substitute(relation, {k.name: place}) for relation in region_of(gap)[1])
        if is_divergence and not need.context and place in ends and not all(map(setting.decide, support)):
            raise Infinite(f"{latex(need.part)} is infinite at {latex(k)} = {latex(place)}")
        fails = setting.holds(substitute(need.relation, {k.name: place})) is False
        if fails and all(map(setting.decide, is_reached)):
            raise _failure(need, f"at {latex(k)} = {latex(place)}")
    is_settled = need.relation.operator == "!=" and (len(roots) == len(lines) or free_names(gap) != {k.name})
    moving = [root for root in roots if strictly and free_names(root) and not setting.is_integer(root)]
    conditions = tuple(Condition(Assumption(_outside(root, within)), necessary=True) for root in moving)
    return Solution(ONE, conditions) if is_settled else None


def _outside(value: Expr, within: Range) -> Relation:
    """The relation that says that the value is none of the range's whole numbers."""
    nearest: Expr = call("floor", value)
    for name, end in (("max", within.lower), ("min", within.upper)):
        nearest = nearest if sign_of_infinity(end) else call(name, nearest, end)
    return Relation("!=", value, nearest)


def without_poles(body: Expr, variable: Variable, setting: Setting) -> Solution | None:
    """The conditions under which no denominator is 0 inside a real variable's range, or None if they are not known."""

    def without_tan(node: Expr) -> Expr:
        return IN_EXPONENTIALS["tan"](*node.args) if isinstance(node, Call) and node.name == "tan" else node

    def check_no_zero(gap: Expr, known: Setting) -> Solution:
        collector = Collector(variable, known)
        for base, _ in collector.term(gap).factors:
            if not collector.has_no_zero(base) and not isinstance(sign_or_root(base, collector), int):
                raise Valueless("a denominator is 0 inside the range")
        return Solution(ONE)

    relations = (need.relation for need in needs_of(rewrite(body, without_tan)))
    gaps = [
        relation.left for relation in relations if relation.operator == "!=" and depends_on(relation, variable.symbol)
    ]
    try:
        parts = [by_cases(partial(check_no_zero, gap), setting) for gap in gaps]
    except (Unsupported, Valueless):
        return None
    return None if None in parts else combined(ONE, [part.only_sufficient() for part in parts if part])
