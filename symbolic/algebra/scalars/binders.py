"""Bound variables. Each range has its own canonical indices, so that renaming an index changes no form."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count
from typing import Literal

from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.scalar import (
    Scalar,
)
from eqcheck.symbolic.algebra.forms.terms import indices_in_scope
from eqcheck.symbolic.algebra.scalars import rational, signs
from eqcheck.symbolic.calculus import entries
from eqcheck.symbolic.tree.nodes import (
    INFINITY,
    SCALAR,
    Expr,
    Fold,
    Kind,
    Range,
    Shape,
    Symbol,
)
from eqcheck.symbolic.tree.walk import free_names, substitute, subtrees


def is_infinite(within: Range | Symbol | None) -> bool:
    return isinstance(within, Range) and INFINITY in subtrees(within)


def limits(ring: Ring, within: Range) -> tuple[Scalar, Scalar]:
    return ring.scalar(within.lower), ring.scalar(within.upper)


def is_nonempty(ring: Ring, within: Range | Symbol) -> bool:
    """Whether a finite range is known to have a member. A set of patterns always has one."""
    if isinstance(within, Symbol):
        return True
    lower, upper = limits(ring, within)
    return signs.is_nonnegative(ring, upper - lower)


def is_inhabited(ring: Ring, name: str) -> bool:
    """Whether one of the ring's own variables is known to take a value at all."""
    within = ring.bound[name]
    return within is None or is_infinite(within) or is_nonempty(ring, within)


def doubtful_indices(ring: Ring, names: frozenset[str]) -> frozenset[str]:
    """Those of the bound variables in the names' scope whose ranges may be empty."""
    return frozenset(name for name in indices_in_scope(ring, names) if not is_inhabited(ring, name))


def carries_over(ring: Ring, premise: frozenset[str], conclusion: frozenset[str]) -> bool:
    """Whether what follows from a fact with the names `premise` may be kept as one with the names `conclusion`.

    It may not if an index has dropped out whose range may be empty: w_i = c > 0 for all i then says nothing of c.
    """
    lost = indices_in_scope(ring, premise) - indices_in_scope(ring, conclusion)
    return all(is_inhabited(ring, name) for name in lost)


def bound_variable(
    ring: Ring, within: Range | Symbol | None, kind: Kind, of_shape: Shape, taken: frozenset[str]
) -> Symbol:
    """The first of the ring's own variables for this range whose name is not taken. It is made if there is none yet.

    Equal ranges get the same sequence of variables, so sums that differ only in their index have the same form.
    """
    if isinstance(within, Range):
        ends = (
            end if INFINITY in subtrees(end) else rational.canonical(ring, end) for end in (within.lower, within.upper)
        )
        within = Range(*ends)
    for level in count():
        key = (within, kind, of_shape, level)
        if key not in ring.bound_variables:
            symbol = ring.bound_variables[key] = Symbol(
                f"i_{{{len(ring.bound)}}}{entries.OWN_NAME_END}", kind, of_shape
            )
            ring.bound[symbol.name] = within
        if ring.bound_variables[key].name not in taken:
            return ring.bound_variables[key]
    raise AssertionError


def canonical_index(ring: Ring, within: Range | Symbol, taken: frozenset[str]) -> Symbol:
    if isinstance(within, Symbol):
        return bound_variable(ring, within, Kind.PATTERN, within.shape, taken)
    return bound_variable(ring, within, Kind.INTEGER, SCALAR, taken)


def range_of(ring: Ring, index: Symbol) -> Range | Symbol:
    within = ring.bound[index.name]
    assert within is not None
    return within


def opened(ring: Ring, fold: Fold, taken: frozenset[str] = frozenset()) -> tuple[Symbol, Expr]:
    """One of the ring's own variables for the fold's range, and the body with that as its index."""
    index = canonical_index(ring, fold.within, frozenset(indices_in_scope(ring, taken | free_names(fold))))
    return index, fold.body if index == fold.variable else substitute(fold.body, {fold.variable.name: index})


def wrapped(ring: Ring, operator: Literal["sum", "product"], indices: Sequence[Symbol], body: Expr) -> Expr:
    """The body inside one fold for each of the ring's own indices, the first outermost. It undoes `opened`."""
    for index in reversed(indices):
        body = Fold(operator, body, index, range_of(ring, index))
    return body
