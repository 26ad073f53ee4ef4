"""A user's table as one term for each pattern, with no rounding in its sums.

A column of short decimals is read as those decimals, so 0.1 is 1/10. Any other float is the binary fraction that it is.
"""

from __future__ import annotations

import numbers
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy
from flint import fmpq, fmpq_mat, fmpz, fmpz_mat

from eqcheck.derivations.missing.model import Columns, Floats, Matrix, PatternMoments, Variables, columns_named
from eqcheck.numeric.at import exact_number
from eqcheck.numeric.rationals import to_fmpq
from eqcheck.symbolic.errors import InputError

MOST_ENTRIES = 5_000_000
"""Of all the patterns' matrices W together."""
_DECIMALS = 15
_SLICE_BITS, _SLICE_ROWS = 20, 2**13
"""The sum of 2^13 products of 20-bit integers is exact in float64."""
_UNTHREADED_PRODUCTS, _NARROWEST_BLOCK = 2**18, 32


@dataclass(frozen=True)
class DataTable:
    """A user's data, with a boolean array that says which values were observed."""

    values: Any
    """float64, or else objects that float64 would round."""
    observed: Any
    columns: Columns | None


def table_from(data: Any) -> DataTable:
    """The checked table for an array, nested lists or a DataFrame. NaN, None and masked values count as missing.

    The values become float64, unless that would round them, as it would a `Fraction` or an integer from 2^53 on.
    """
    columns = tuple(data.columns) if hasattr(data, "columns") else None
    values = _with_nan_where_hidden(data, _as_matrix(data))
    labels = [repr(label) for label in columns or range(values.shape[1])]
    is_exact = values.dtype.kind == "O" and _needs_rationals(values, labels)
    try:
        approximate = values.astype(float)
    except OverflowError:
        raise InputError("the data hold a number that is too large for float64") from None
    if numpy.isinf(approximate).any():
        row, column = numpy.argwhere(numpy.isinf(approximate))[0]
        raise InputError(f"the value in row {row}, column {labels[column]}, is infinite")
    is_exact |= values.dtype.kind != "f" and bool((abs(approximate) >= 2**53).any())
    return DataTable(values if is_exact else approximate, ~numpy.isnan(approximate), columns)


def _as_matrix(data: Any) -> Any:
    """The data as an array with two axes. A flat list is one column."""
    try:
        values = numpy.asarray(data)
    except ValueError:
        raise InputError("the data must have rows of one length") from None
    if values.ndim == 1 and values.size:
        values = values[:, None]
    if values.ndim != 2 or not values.shape[1]:
        raise InputError("the data must be a table, with a row for each observation and a column for each variable")
    if values.dtype.kind in "SU":
        # One string makes NumPy turn every number into a string. As objects, the real culprit can be named.
        return numpy.asarray(data, dtype=object).reshape(values.shape)
    if values.dtype.kind not in "biufO":
        raise InputError(f"the data must be real numbers, not {values.dtype}")
    return values


def _with_nan_where_hidden(data: Any, values: Any) -> Any:
    """The values with NaN wherever pandas or a masked array says that one is missing."""
    if not (hasattr(data, "isna") or numpy.ma.isMaskedArray(data)):
        return values
    mask = data.isna() if hasattr(data, "isna") else numpy.ma.getmaskarray(data)
    hidden = numpy.asarray(mask).reshape(values.shape)
    if not hidden.any():
        return values
    return numpy.where(hidden, numpy.nan, values if values.dtype.kind == "f" else values.astype(object))


def in_order(table: DataTable, columns: Columns | None) -> DataTable:
    """The table with its columns matched to these by name. Where either has no names, they go by position."""
    if columns is None or table.columns is None or table.columns == columns:
        return table
    if absent := [label for label in columns if label not in table.columns]:
        advice = "fill a column that was not observed with NaN, or pass an array to match by position"
        raise InputError(f"the data lack {columns_named(absent)}; {advice}")
    if unknown := [label for label in table.columns if label not in columns]:
        raise InputError(f"the earlier data had no {columns_named(unknown)}")
    if len(set(columns)) < max(len(columns), len(table.columns)):
        raise InputError("two columns have the same name, so the columns cannot be matched by name")
    order = [table.columns.index(label) for label in columns]
    return DataTable(table.values[:, order], table.observed[:, order], columns)


def _needs_rationals(values: Any, labels: list[str]) -> bool:
    """Whether an array of objects holds a type such as `Fraction` or `Decimal`.

    Raises `InputError` for what is no number.
    """
    kinds = set(map(type, values.flat)) - {type(None)}
    if strange := {kind for kind in kinds if not issubclass(kind, numbers.Real | Decimal | numpy.bool_)}:
        (row, column), value = next(item for item in numpy.ndenumerate(values) if type(item[1]) in strange)
        raise InputError(f"the value in row {row}, column {labels[column]}, is not a number: {str(value)[:40]!r}")
    return any(not issubclass(kind, float | numpy.floating | numbers.Integral | numpy.bool_) for kind in kinds)


def terms_from(table: DataTable) -> list[PatternMoments]:
    """The exact moments of each pattern's rows: their number, and the sum of (1, x')'(1, x') over them.

    x is the row of observed values; rows with none are left out. A column of short decimals is first scaled to whole
    numbers, and its unit is divided out again exactly.
    """
    groups = [(variables, rows) for variables, rows in rows_by_pattern(table.observed) if variables]
    if sum(len(variables) ** 2 for variables, _ in groups) > MOST_ENTRIES:
        raise InputError(f"the {len(groups):,} patterns' matrices would have more than {MOST_ENTRIES:,} entries in all")
    if table.values.dtype.kind != "f":  # Values that float64 would round, such as a `Fraction`.
        blocks = ((variables, table.values[rows][:, variables]) for variables, rows in groups)
        return [PatternMoments(variables, _rational_moments(block), fmpq(len(block))) for variables, block in blocks]
    values = numpy.where(table.observed, table.values, 0.0)
    places = [_decimal_places(column) for column in values.T]
    for column, count in enumerate(places):
        if count:
            values[:, column] = numpy.rint(values[:, column] * 10.0**count)
    terms = []
    for variables, rows in groups:
        units = [1, *(10 ** places[variable] for variable in variables)]
        pieces = (rows[start : start + _SLICE_ROWS] for start in range(0, len(rows), _SLICE_ROWS))
        first, *others = (_float_moments(values[piece].T[list(variables)], units) for piece in pieces)
        terms.append(PatternMoments(variables, sum(others, first), fmpq(len(rows))))
    return terms


def rows_by_pattern(observed: Any) -> Iterator[tuple[Variables, Any]]:
    """The variables of each pattern, with the numbers of its rows."""
    packed = numpy.packbits(observed, axis=1)
    order = numpy.lexsort(packed.T)
    packed = packed[order]
    for rows in numpy.split(order, 1 + numpy.flatnonzero((packed[1:] != packed[:-1]).any(axis=1))):
        if len(rows):
            yield tuple(numpy.flatnonzero(observed[rows[0]]).tolist()), rows


def _decimal_places(column: Floats) -> int:
    """The fewest decimal places that give every value, in at most 15 digits; or 0 if there is no such number."""
    largest = float(abs(column).max(initial=0))
    for places in range(_DECIMALS + 1):
        unit = 10.0**places
        if largest * unit >= 10.0**_DECIMALS:
            break
        # The first rows rule most numbers of places out cheaply.
        if all((numpy.rint(part * unit) / unit == part).all() for part in (column[:1000], column)):
            return places
    return 0


def _rational_moments(block: Any) -> Matrix:
    rows = fmpq_mat([[1, *(to_fmpq(exact_number(value, "the data")) for value in row)] for row in block])
    return rows.transpose() * rows


def _gram(rows: Floats) -> Floats:
    """`rows @ rows.T`.

    A thin matrix goes in blocks too small for BLAS to start threads, which stall on a busy machine.
    """
    width = _UNTHREADED_PRODUCTS // len(rows) ** 2
    if width < _NARROWEST_BLOCK or width >= rows.shape[1]:
        width = rows.shape[1]
    blocks = numpy.pad(rows, ((0, 0), (0, -rows.shape[1] % width))).reshape(len(rows), -1, width).swapaxes(0, 1)
    return numpy.asarray((blocks @ blocks.mT.copy()).sum(axis=0))


def _float_moments(columns: Floats, units: list[int]) -> Matrix:
    """The exact sum of (1, x')'(1, x') over the data, where x is a column of `columns` divided by `units[1:]`.

    Each variable is cut into slices of 20 bits, whose products BLAS sums without rounding (Ozaki's scheme). An integer
    matrix then puts the slices together again, each with its power of 2.
    """
    slices, owners, exponents = [numpy.ones((1, columns.shape[1]))], [0], [0]
    while (largest := abs(columns).max(axis=1)).any():
        shifts = numpy.frexp(largest)[1][:, None] - _SLICE_BITS
        whole = numpy.trunc(numpy.ldexp(columns, -shifts))
        columns = columns - numpy.ldexp(whole, shifts)
        live = numpy.flatnonzero(largest)
        slices.append(whole[live])
        owners += (live + 1).tolist()
        exponents += shifts[live, 0].tolist()
    products = fmpz_mat(_gram(numpy.concatenate(slices)).astype(numpy.int64).tolist())
    lowest, common = min(exponents), max(units)
    assembly = fmpz_mat(len(units), len(owners))
    for place, (owner, exponent) in enumerate(zip(owners, exponents, strict=True)):
        assembly[owner, place] = fmpz(common // units[owner]) << (exponent - lowest)
    return fmpq_mat(assembly * products * assembly.transpose()) / (fmpz(common) << -lowest) ** 2
