"""The formulas in the table of functions as trees, built once, over placeholder arguments that no author can write.

To evaluate such a formula, bind its placeholders with `bindings_for`.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import cache

from eqcheck.numeric.evaluation.system import Value
from eqcheck.numeric.point import StandIn
from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.tree.nodes import Call, Expr, Relation, Symbol, as_expr


@cache
def _arguments(count: int) -> tuple[Symbol, ...]:
    return tuple(Symbol(f"argument {k}") for k in range(count))


def bindings_for(args: Sequence[Value]) -> dict[str, Value]:
    return {symbol.name: arg for symbol, arg in zip(_arguments(len(args)), args, strict=True)}


@cache
def as_function(name: str) -> StandIn:
    """The table's function of one argument with this name, as a `StandIn`."""
    return StandIn(_arguments(1), Call(name, _arguments(1)))


def power_function(exponent: Fraction) -> StandIn:
    return StandIn(_arguments(1), _arguments(1)[0] ** exponent)


@cache
def partials_of(name: str) -> tuple[Expr | None, ...]:
    """The function's derivative by each argument, or None where the table has none."""
    row = FUNCTIONS[name]
    if row.partials is None:
        return (None,) * row.arity
    return tuple(None if slope is None else as_expr(slope) for slope in row.partials(*_arguments(row.arity)))


@cache
def domain_of(name: str) -> tuple[Relation, ...]:
    row = FUNCTIONS[name]
    return row.domain(*_arguments(row.arity)) if row.domain else ()


@cache
def kink_of(name: str) -> Expr | None:
    """What vanishes where the function has a corner or a jump, if it has one."""
    row = FUNCTIONS[name]
    return row.kink(*_arguments(row.arity)) if row.kink else None
