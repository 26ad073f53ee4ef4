"""Vectors and matrices that are written out, in full or with dots."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product, zip_longest

from eqcheck.symbolic.errors import Span, Unsupported
from eqcheck.symbolic.latex.surface import Items, Table, text_of
from eqcheck.symbolic.meaning import combine, conditions, dots, norms, terms
from eqcheck.symbolic.meaning.open_sizes import OF_A_CONSTANT
from eqcheck.symbolic.meaning.reader import Reader
from eqcheck.symbolic.tree import arrays, build
from eqcheck.symbolic.tree.evident import is_whole
from eqcheck.symbolic.tree.nodes import (
    DISCRETE,
    ONE,
    ZERO,
    Blocks,
    Call,
    Entry,
    Expr,
    Filled,
    Fold,
    Kind,
    Range,
    Relation,
    Symbol,
    Transpose,
    as_expr,
    call,
)
from eqcheck.symbolic.tree.walk import depends_on, free_names, free_symbols, substitute

_NO_RULE = "the rule behind the dots in this vector or matrix is not clear: give it a name, and declare its entries"


def table(reader: Reader, written: Table) -> Expr:
    """Read a matrix, a determinant, a norm or cases from its environment.

    A column of two may also be a binomial coefficient, or a Stirling number, which is refused.
    """
    if written.environment.endswith("cases"):
        return conditions.cases(reader, written)
    if not written.rows or not (written.environment.endswith("matrix") or written.environment == "array"):
        raise reader.unreadable(f"the environment {written.environment} is not understood here", written.span)
    # An empty cell is a zero, and an empty column only a gap.
    columns = [column for column in zip_longest(*written.rows, fillvalue=()) if any(column)]
    rows = list(zip(*columns, strict=True))
    if len(written.rows) == 1 or all(len(row) == 1 for row in written.rows):
        value = listed(reader, [cell for row in rows for cell in row if cell], written.span, len(rows) == 1)
    elif any(_is_dots(cell) for row in rows for cell in row):
        value = replace(_dotted(reader, rows, written.span), span=written.span)
    else:
        cells = [[terms.expression(reader, cell) if cell else ZERO for cell in row] for row in rows]
        value = combine.blocks(reader, cells, written.span)
    if written.environment in ("bmatrix", "Bmatrix", "array") and _is_stirling_number(reader, value):
        raise Unsupported(f"{reader.quoted(written.span)} may be a Stirling number, which cannot be checked")
    if written.environment in ("pmatrix", "array") and (binomial := _as_binomial(reader, value)):
        return binomial
    if written.environment == "vmatrix":
        return Call("det", (combine.square(reader, value, "a determinant"),), span=written.span)
    return norms.norm(reader, value, (), False, written.span) if written.environment == "Vmatrix" else value


def _cells_of_a_column(value: Expr) -> tuple[Expr, ...]:
    """Empty unless the value is a table with one column."""
    return tuple(row[0] for row in value.rows) if isinstance(value, Blocks) and len(value.rows[0]) == 1 else ()


def _as_binomial(reader: Reader, value: Expr) -> Expr | None:
    """A column of two whole numbers, not both digits, as a binomial coefficient, if this reading takes it so."""
    cells = _cells_of_a_column(value)
    if len(cells) != 2 or not free_names(value) or not all(reader.is_scalar(x) and is_whole(x) for x in cells):
        return None
    is_binomial = reader.choose("binomial", "a column of two as a vector", "a column of two as a binomial coefficient")
    return Call("binomial", cells, span=value.span) if is_binomial else None


def _is_stirling_number(reader: Reader, value: Expr) -> bool:
    """Whether this reading takes a column of two counts for a Stirling number.

    That is a second reading if their only names are n, m and k. For other whole numbers it is tried only where shapes
    disagree. It is never taken beside a declared array, or beside a wider table, which shows as an `&` in the claim.
    """
    cells = _cells_of_a_column(value)
    if (
        len(cells) != 2
        or not all(map(reader.is_scalar, cells))
        or reader.scope.sizes
        or "&" in reader.claim.replace("&=", "")
    ):
        return False
    options = "a column of two as a vector", "a column of two as a Stirling number"
    symbols = free_symbols(value)
    if symbols and all(x.name in ("n", "m", "k") and (x.kind in DISCRETE or reader.is_guessed(x)) for x in symbols):
        return bool(reader.choose("Stirling", *options))
    return not reader.resolving and all(map(is_whole, cells)) and reader.falls_back("Stirling", *options)


def _is_dots(cell: Items) -> bool:
    return bool(cell) and all(text_of(item) in (r"\dots", r"\cdot", ".", ":") for item in cell)


def listed(reader: Reader, cells: Sequence[Items], span: Span, as_row: bool) -> Expr:
    """A row or a column of entries or blocks. Dots and the run around them make one block."""
    values = [None if _is_dots(cell) else terms.expression(reader, cell, span) for cell in cells]
    # `(1, \dots, 1)` does not show its length, so its neighbours fix that.
    if None in values and set(values) - {None} in ({ZERO}, {ONE}):
        size = reader.sizes.open(f"{OF_A_CONSTANT}{reader.resolving[-1:]} {span.start}")
        return Filled(0 if ZERO in values else 1, (ONE, size) if as_row else (size, ONE), span=span)
    blocks: list[Expr] = []
    # The blocks before `settled` end in an earlier run, and are no evidence for the next.
    pending, settled = iter(values), 0
    for value in pending:
        if value is not None:
            blocks.append(value)
            continue
        last = next(pending, None)
        progression = None if last is None else next(dots.progressions(reader, blocks[settled:], last), None)
        if progression is None:
            raise Unsupported(_NO_RULE)
        # The run replaces the `count` terms before the dots. Its index is shifted to start at 1.
        count, body, index, within = progression
        shift = build.sub(within.lower, 1)
        body = substitute(body, {index.name: build.add(index, shift)})
        size = reader.unfold(build.sub(within.upper, shift))
        blocks[len(blocks) - count :] = [replace(_in_line(reader, body, index, size, as_row), span=span)]
        settled = len(blocks)
    return combine.blocks(reader, [blocks] if as_row else [[block] for block in blocks], span)


def _in_line(reader: Reader, block: Expr, index: Symbol, count: Expr, as_row: bool) -> Expr:
    """The block for each value of the index from 1 to `count`, side by side or one above the other."""
    if reader.is_scalar(block):
        column = tabulated(reader, block, [index], [count])
        return Transpose(column) if as_row else column
    if any(depends_on(size, index) for size in reader.shape(block)):
        raise Unsupported(_NO_RULE)
    if reader.shape(block)[1 if as_row else 0] == ONE:
        return (arrays.side_by_side if as_row else arrays.stacked)(block, index, count)
    unit = arrays.unit_vector(count, index)
    return Fold("sum", call("kron", Transpose(unit) if as_row else unit, block), index, Range(ONE, count))


def tabulated(reader: Reader, body: Expr, indices: Sequence[Symbol], sizes: Sequence[Expr]) -> Expr:
    """The vector or matrix with this entry at each value of its one or two indices. All the `A_{ij}` make A itself."""
    entry = reader.unfold(body)
    if isinstance(entry, Entry) and (entry.row, entry.column) == (*indices, ONE)[:2]:
        is_whole = reader.shape(entry.arg) == (*sizes, ONE)[:2]
        if is_whole and not depends_on(entry.arg, *indices):
            return entry.arg
    row = body if len(indices) == 1 else arrays.side_by_side(body, indices[1], sizes[1])
    return arrays.stacked(row, indices[0], sizes[0])


def _dotted(reader: Reader, rows: Sequence[Sequence[Items]], span: Span) -> Expr:
    """A matrix that is written with dots.

    Its last cell, such as `a_{mn}`, tells the possible sizes and rules. The first rule that every written cell fits is
    taken.
    """
    places = [_places(rows), _places(list(zip(*rows, strict=True)))]
    cells = {
        (down, across): terms.expression(reader, cell) if cell else ZERO
        for row, down in zip(rows, places[0], strict=True)
        for cell, across in zip(row, places[1], strict=True)
        if down is not None and across is not None and not _is_dots(cell)
    }
    corner = cells.get((_last(places[0]), _last(places[1])))
    if corner is None or not all(map(reader.is_scalar, cells.values())):
        raise Unsupported(_NO_RULE)
    dots.note_families(reader, list(cells.values()), corner)
    i = arrays.index_for(*map(reader.unfold, cells.values()))
    j = arrays.index_for(i, *map(reader.unfold, cells.values()))
    limits = [
        each for each in free_symbols(corner) if not each.indices and (each.kind in DISCRETE or reader.is_guessed(each))
    ]
    # Only an axis with dots has the place 0. Its size is a name in the last cell; any other is as long as written.
    is_dotted = [0 in axis for axis in places]
    options = [limits if dotted else [as_expr(len(axis))] for axis, dotted in zip(places, is_dotted, strict=True)]
    for height, width in product(*options):
        for rule in _rules(corner, {i: height, j: width}, is_dotted):
            if (value := _fitted(reader, rule, cells, (i, j), (height, width))) is not None:
                for size in (height, width):
                    if isinstance(size, Symbol):
                        reader.suggest(size.name, kind=Kind.DIMENSION)
                return value
    raise Unsupported(_NO_RULE)


def _places(lines: Sequence[Sequence[Items]]) -> list[int | None]:
    """The place of each row or column: 1, 2, ... before the dots, None for the dots, and ..., -1, 0 after them."""
    gaps = [all(_is_dots(cell) or not cell for cell in line) for line in lines]
    if not any(gaps):
        return list(range(1, len(lines) + 1))
    first, after = gaps.index(True), gaps[::-1].index(True)
    if not first or not after or not all(gaps[first : len(gaps) - after]):
        raise Unsupported(_NO_RULE)
    return [*range(1, first + 1), *[None] * sum(gaps), *range(1 - after, 1)]


def _last(places: Sequence[int | None]) -> int:
    return places[-1] or 0


def _rules(corner: Expr, limits: dict[Symbol, Expr], is_dotted: Sequence[bool]) -> Iterator[Expr]:
    """The last cell, with the indices in place of some occurrences of the limits."""
    (i, height), (j, width) = limits.items()
    if all(is_dotted):
        for partial in dots.generalised(corner, height, i):
            yield from dots.generalised(partial, width, j)
            yield partial
        yield from dots.generalised(corner, width, j)
    else:
        for partial in dots.generalised(corner, *((height, i) if is_dotted[0] else (width, j))):
            yield from dots.generalised(partial, *((width, j) if is_dotted[0] else (height, i)))


def _fitted(
    reader: Reader,
    rule: Expr,
    cells: dict[tuple[int, int], Expr],
    indices: tuple[Symbol, Symbol],
    sizes: tuple[Expr, Expr],
) -> Expr | None:
    """The full, diagonal or triangular matrix that follows the rule and has these cells, if one does.

    `rule` is the entry at `indices`. `cells` is keyed by `_places`, where 0 is the last row or column and -1 the one
    before. Where a cell departs from the rule it must be 0, and those zeros must be all the written cells on one side
    of the diagonal, or on both.
    """
    i, j = indices
    zeros = set()
    for place, cell in cells.items():
        at = {
            index.name: as_expr(k) if k > 0 else build.add(size, k)
            for index, k, size in zip(indices, place, sizes, strict=True)
        }
        if dots.folded(substitute(rule, at)) != dots.folded(cell):
            if cell != ZERO:
                return None
            zeros.add(place)
    if not zeros:
        return tabulated(reader, rule, indices, sizes)
    if sizes[0] != sizes[1]:
        return None
    # A place after the dots, which is not positive, comes after every place before them.
    above = {(down, across) for down, across in cells if (down <= 0, down) < (across <= 0, across)}
    below = {(down, across) for down, across in cells if (down <= 0, down) > (across <= 0, across)}
    if zeros == above | below:
        return call("diag", tabulated(reader, substitute(rule, {j.name: i}), [i], sizes[:1]))
    # One zero in a corner is no evidence for a triangle.
    if zeros in (above, below) and len(zeros) > 1:
        return tabulated(reader, build.where(rule, Relation(">=" if zeros == above else "<=", i, j)), indices, sizes)
    return None
