"""A counterexample on finite tables, as a person would write it down."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from eqcheck.numeric.evaluation import NUMBERS, Evaluator
from eqcheck.numeric.precision import ball_precision
from eqcheck.numeric.witness import Witness, told_apart
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.probability.tables import Tables
from eqcheck.symbolic.tree.nodes import Expr, Number, Symbol
from eqcheck.symbolic.tree.walk import free_names

_BITS = 128


def as_tables(witness: Witness, tables: Tables, sizes: Mapping[str, int]) -> Witness:
    """The witness in terms of laws, and not of the names that `tables` made for their cells.

    Each table is shown as nested lists, with a level for each condition and then for each variable. States count from
    1.
    """
    scope = Evaluator(NUMBERS, witness.point)

    def shown(expr: Expr) -> str:
        # The witness gives it no value, so the failure does not depend on it.
        if not free_names(expr) <= witness.point.values.keys():
            return "any"
        with ball_precision(_BITS):
            return told_apart(value := scope.value(expr), value)[0]

    values = {name: str(size) for name, size in sizes.items()}
    for table in tables.tables.values():
        rows = {row: _nested(list(map(shown, cells)), table.sizes) for row, cells in table.rows.items()}
        values[table.label] = _keyed(rows)
    for name, entries in tables.functions.items():
        values[name] = _keyed({place: shown(symbol) for place, symbol in entries.items()})
    for space, numbers in tables.values.items():
        if tables.uses_numbers(space) or any(isinstance(each, Number) for each in numbers):
            values[f"values of {space}"] = f"[{', '.join(map(shown, numbers))}]"
    for value, state in tables.free.items():
        if isinstance(value, Symbol):
            values[f"state of {latex(value)}"] = str(state + 1)
    if tables.design.is_weighted and (widths := tables.widths()):
        values["widths of the states"] = f"[{', '.join(map(str, widths))}]"
    claim = tables.claim
    used = free_names(claim.left + claim.right).union(
        *(free_names(assumption.relation) for assumption in claim.givens.assumptions)
    )
    # The witness's other values are kept, unless they are shown above or nothing uses them.
    in_tables = tables.made.keys() - tables.coefficients
    unused = claim.givens.by_name.keys() - used
    values |= {name: text for name, text in witness.values.items() if name not in in_tables | unused}
    if tables.expansion.claim.operator == "propto":
        values["compared"] = "the ratio of the sides there, and at the next state"
    return replace(witness, values=values)


def _nested(cells: Sequence[str], sizes: Sequence[int]) -> str:
    """A flat list of cells as nested lists, with `sizes[k]` items at level k."""
    if not sizes:
        return cells[0]
    step = len(cells) // sizes[0]
    return f"[{', '.join(_nested(cells[start : start + step], sizes[1:]) for start in range(0, len(cells), step))}]"


def _keyed(rows: Mapping[tuple[int, ...], str]) -> str:
    """The rows by the states of their conditions, as "{1 1: ..., 1 2: ...}", or the one row without any."""
    if () in rows:
        return rows[()]
    return "{" + ", ".join(f"{' '.join(str(k + 1) for k in row)}: {rows[row]}" for row in sorted(rows)) + "}"
