"""A vector of a fixed small size, written out as scalars, for kernels that name its entries."""

from __future__ import annotations

from dataclasses import replace

from eqcheck.symbolic.problem import Assumption, Kernel, Variable
from eqcheck.symbolic.tree.build import add, mul, sub, whole_number
from eqcheck.symbolic.tree.nodes import DISCRETE, ONE, ZERO, Blocks, Entry, Expr, Fold, Kind, Range, Relation, Symbol
from eqcheck.symbolic.tree.walk import N, depends_on, free_names, fresh, rewrite, substitute

MOST_ENTRIES = 4
_UNROLLED_KINDS = {Kind.REAL, Kind.POSITIVE, Kind.NONNEGATIVE, Kind.SIMPLEX, *DISCRETE}
"""The simplex, and the kinds that describe each entry alone. The entries of a unit vector are no unit vectors."""


def unrolled(kernel: Kernel) -> Kernel | None:
    """The kernel over scalars, or None if it has no such vector."""
    for place, variable in enumerate(kernel.over):
        x = variable.symbol
        size = whole_number(x.shape[0]) or 0
        if variable.family or x.shape[1] != ONE or not 1 < size <= MOST_ENTRIES or x.kind not in _UNROLLED_KINDS:
            continue
        simplex = x.kind is Kind.SIMPLEX
        taken = free_names(kernel.body).union(kernel.givens.by_name)
        kind = Kind.POSITIVE if simplex else x.kind
        scalars = [fresh(Symbol(f"{x.name}_{{{k + 1}}}", kind), taken) for k in range(size - simplex)]
        entries = [*scalars, *([sub(1, add(*scalars))] if simplex else [])]
        region = [replace(item, relation=_written_out(item.relation, x, entries)) for item in kernel.region]
        region += [Assumption(Relation(">", entries[-1], ZERO))] if simplex else []
        own = tuple(Variable(scalar, variable.within) for scalar in scalars)
        over = (*kernel.over[:place], *own, *kernel.over[place + 1 :])
        found = Kernel(_written_out(kernel.body, x, entries), over, kernel.givens, tuple(region))
        return unrolled(found) or found
    return None


def _written_out(node: N, x: Symbol, entries: list[Expr]) -> N:
    def listed(expr: Expr) -> Expr:
        if isinstance(expr, Fold) and isinstance(expr.within, Range) and depends_on(expr, x):
            first, last = whole_number(expr.within.lower), whole_number(expr.within.upper)
            if first is not None and last is not None and last - first < MOST_ENTRIES:
                parts = (substitute(expr.body, {expr.variable.name: add(k)}) for k in range(first, last + 1))
                return add(*parts) if expr.operator == "sum" else mul(*parts)
        return expr

    def named(expr: Expr) -> Expr:
        row = whole_number(expr.row) if isinstance(expr, Entry) and expr.arg == x else None
        return entries[row - 1] if row is not None and 0 < row <= len(entries) else expr

    return substitute(rewrite(rewrite(node, listed), named), {x.name: Blocks(tuple((entry,) for entry in entries))})
