"""Leibniz's rule, by which dual numbers pass through an integral or an infinite sum."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.problem import Givens
from eqcheck.symbolic.tree import nodes
from eqcheck.symbolic.tree.evident import is_positive, is_whole
from eqcheck.symbolic.tree.nodes import ZERO, At, Derivative, Expr, Fold, Integral, Kind, Symbol
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import N, bound_by, depends_on, free_names, free_symbols, rewrite, substitute, subtrees


def slope_of(node: Expr, slopes: Mapping[str, str], step: Symbol, deadline: Deadline) -> Expr:
    """The node's derivative when each name in `slopes` moves at the rate that has the other name.

    Each such name x becomes x + step * rate, and then at step = 0

        d/dstep of the integral of f from a to b = the integral of df/dstep + f(b) db/dstep - f(a) da/dstep.

    That needs every jump of f to stand still. One that moves is stopped by shifting the variable along with it.
    """
    if not isinstance(node, Integral) and not (isinstance(node, Fold) and node.operator == "sum"):
        raise Unsupported("the derivative of a limit, an optimum or an infinite product")
    moved = _after_a_step(node, slopes, step)
    if any(depends_on(jump, step) for jump in _jumps(moved.body)) or _jumps_at_a_pole(node, set(slopes)):
        jump = _place_of_jumps(node, deadline)
        moved = _shifted(moved, _rate(_after_a_step(jump, slopes, step), step) * step)
    terms: list[Expr] = [replace(moved, body=_rate(moved.body, step), within=node.within)]  # type: ignore[arg-type]
    if isinstance(node.within, nodes.Range) and isinstance(moved.within, nodes.Range):
        ends = ((-1, node.within.lower, moved.within.lower), (1, node.within.upper, moved.within.upper))
        for sign, end, moving_end in ends:
            if depends_on(moving_end, step):
                height: Expr = At(node.body, node.variable, end)
                if any(_jumps(node.body)):
                    # The same number, but for an end that stands on a jump, where this has none.
                    height = _rate(step * At(node.body, node.variable, moving_end), step)
                terms.append(sign * _rate(moving_end, step) * height)
    return nodes.Add(tuple(terms))


def _rate(expr: Expr, step: Symbol) -> Expr:
    """The derivative by `step`, at step = 0."""
    return At(Derivative(expr, step), step, ZERO)


def _after_a_step(node: N, slopes: Mapping[str, str], step: Symbol) -> N:
    """The node with x + step * rate for each name x in `slopes`."""

    def moved(symbol: Symbol) -> Expr:
        return symbol + step * replace(symbol, name=slopes[symbol.name])

    def in_family(expr: Expr) -> Expr:
        return moved(expr) if isinstance(expr, Symbol) and expr.indices and expr.name in slopes else expr

    single = {free.name: moved(free) for free in free_symbols(node) if free.name in slopes and not free.indices}
    return rewrite(substitute(node, single), in_family)


def _place_of_jumps(node: Integral | Fold, deadline: Deadline) -> Expr:
    """The one value of the variable at which every corner, condition and pole of the integrand lies.

    Raises `Unsupported` unless all of `_switches` are linear in the variable, and have the same root.
    """
    from eqcheck.symbolic.algebra import Algebra, NeverDefined

    failure = Unsupported("the derivative of an integral whose integrand has a moving jump")
    variable = node.variable
    if isinstance(node, Fold) or node.within is None or not is_scalar(variable) or variable.kind in nodes.DISCRETE:
        raise failure
    binders = [part for part in subtrees(node.body) if bound_by(part)]
    if not all(isinstance(part, At) and part.value == ZERO for part in binders):
        raise failure
    # What is bound inside is the step of an inner derivative.
    at_rest = {symbol.name: ZERO for part in binders for symbol in bound_by(part)}
    algebra, roots = Algebra(Givens(), deadline), []
    for gap in (substitute(switch, at_rest) for switch in _switches(node.body) if depends_on(switch, variable)):
        try:
            slope = algebra.simplify(Derivative(gap, variable))
            # The root of a linear gap g is -g(0) / g'.
            roots.append(algebra.simplify(-substitute(gap, {variable.name: ZERO}) / slope))
        except NeverDefined:
            raise failure from None
        # A floor has a whole row of jumps, which move together only if their spacing stays.
        is_spreading = bool(free_names(slope)) and any(getattr(part, "name", "") == "floor" for part in subtrees(gap))
        if depends_on(slope, variable) or is_spreading or not algebra.is_zero(roots[-1] - roots[0]):
            raise failure
    if not roots:
        raise failure
    return roots[0]


def _switches(integrand: Expr) -> Iterator[Expr]:
    """The expressions at whose zeros the integrand may stop being smooth: x - a for |x - a| or 1 / (x - a)."""
    for part in subtrees(integrand):
        match part:
            case nodes.Relation(_, left, right):
                yield left - right
            case nodes.Call(name, args) if (kink := FUNCTIONS[name].kink) is not None:
                yield kink(*args)
            case nodes.Call(name) if FUNCTIONS[name].may_jump:
                raise Unsupported("the derivative of an integral whose integrand has a moving jump")
            case nodes.Pow(base, exponent) if is_scalar(part) and not is_positive(base):
                if not (is_whole(exponent) and is_positive(exponent, strictly=False)):
                    yield _without_wrapping(base)


def _without_wrapping(expr: Expr) -> Expr:
    """A simpler expression with the same zeros: u for u^2 and for |u|."""
    match expr:
        case nodes.Pow(inner, nodes.TWO) | nodes.Call("abs", (inner,)):
            return _without_wrapping(inner)
    return expr


def _shifted(node: Integral | Fold, shift: Expr) -> Integral | Fold:
    """The same integral after the substitution t -> t + shift."""
    assert isinstance(node.within, nodes.Range)
    lower, upper = (
        end if nodes.INFINITY in subtrees(end) else end - shift for end in (node.within.lower, node.within.upper)
    )
    body = substitute(node.body, {node.variable.name: node.variable + shift})
    return replace(node, body=body, within=nodes.Range(lower, upper))


def _jumps_at_a_pole(node: Integral | Fold, moving: set[str]) -> bool:
    """Whether the integrand may jump where a divisor vanishes that holds the variable x and a name t in `moving`.

    |x - t| / (x - t) does, by its corner, and arctan(1 / (x - t)), by the division inside a call. A quotient of
    analytic functions cannot: its poles make the integral diverge, or cancel.
    """
    if isinstance(node, Fold):
        return False
    body, variable = node.body, node.variable
    # If neither end is negative, a divisor such as x + t^2 is then seen to be positive.
    if node.within is not None and is_positive(node.within.lower, False) and is_positive(node.within.upper, False):
        body = substitute(body, {variable.name: replace(variable, kind=Kind.POSITIVE)})
    parts = [part for part in subtrees(body) if depends_on(part, variable) and free_names(part) & moving]
    powers = [part for part in parts if isinstance(part, nodes.Pow) and is_scalar(part) and not is_positive(part.base)]
    divisions = [power for power in powers if not is_positive(power.exponent, strictly=False)]
    calls = [part for part in parts if isinstance(part, nodes.Call)]
    # A root of what may touch 0 is a corner too: sqrt((x - t)^2) is |x - t|.
    has_corner = any(FUNCTIONS[call.name].kink for call in calls) or any(
        not is_whole(power.exponent) and is_positive(power.base, strictly=False) for power in powers
    )
    return any(has_corner or any(division in subtrees(call) for call in calls) for division in divisions)


def _jumps(integrand: Expr) -> Iterator[nodes.Node]:
    """The parts where the integrand may jump. The derivative of a corner is a jump too."""
    for part in subtrees(integrand):
        if isinstance(part, nodes.Relation) or (isinstance(part, nodes.Call) and FUNCTIONS[part.name].may_jump):
            yield part
        elif isinstance(part, Derivative):
            yield from (
                inner for inner in subtrees(part) if isinstance(inner, nodes.Call) and FUNCTIONS[inner.name].kink
            )
