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
    """The kernel with each short vector replaced by its entries, or None if it has no such vector.

    The last entry of a point of the simplex is 1 minus the others, and the region says that it is positive.
    """
    for place, variable in enumerate(kernel.over):
        x = variable.symbol
        size = whole_number(x.shape[0]) or 0
        if variable.family or x.shape[1] != ONE or not 1 < size <= MOST_ENTRIES or x.kind not in _UNROLLED_KINDS:
            continue
        on_simplex = x.kind is Kind.SIMPLEX
        taken = free_names(kernel.body).union(kernel.givens.by_name)
        kind, free_entries = (Kind.POSITIVE, size - 1) if on_simplex else (x.kind, size)
        scalars = [fresh(Symbol(f"{x.name}_{{{k + 1}}}", kind), taken) for k in range(free_entries)]
        entries: list[Expr] = [*scalars, sub(1, add(*scalars))] if on_simplex else [*scalars]
        region = [replace(item, relation=_written_out(item.relation, x, entries)) for item in kernel.region]
        if on_simplex:
            region.append(Assumption(Relation(">", entries[-1], ZERO)))
        new_variables = (Variable(scalar, variable.within) for scalar in scalars)
        over = (*kernel.over[:place], *new_variables, *kernel.over[place + 1 :])
        in_scalars = Kernel(_written_out(kernel.body, x, entries), over, kernel.givens, tuple(region))
        # There may be further short vectors.
        return unrolled(in_scalars) or in_scalars
    return None


def _written_out(node: N, x: Symbol, entries: list[Expr]) -> N:
    """The node in terms of the entries: short folds are listed, x_k is an entry, and any other x is their column."""

    def without_short_fold(expr: Expr) -> Expr:
        if isinstance(expr, Fold) and isinstance(expr.within, Range) and depends_on(expr, x):
            first, last = whole_number(expr.within.lower), whole_number(expr.within.upper)
            if first is not None and last is not None and last - first < MOST_ENTRIES:
                parts = (substitute(expr.body, {expr.variable.name: add(k)}) for k in range(first, last + 1))
                return add(*parts) if expr.operator == "sum" else mul(*parts)
        return expr

    def entry_by_name(expr: Expr) -> Expr:
        row = whole_number(expr.row) if isinstance(expr, Entry) and expr.arg == x else None
        return entries[row - 1] if row is not None and 0 < row <= len(entries) else expr

    return substitute(
        rewrite(rewrite(node, without_short_fold), entry_by_name),
        {x.name: Blocks(tuple((entry,) for entry in entries))},
    )
