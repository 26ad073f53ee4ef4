"""Which names are scalars, vectors or matrices, from the constraints of the formulas that they stand in.

The terms of a sum have one form, the factors of a product must chain, a denominator is a scalar, and nobody transposes
a scalar. `possible` evaluates a term over sets of forms, and `solve` searches by backtracking for the assignment that
keeps most of what is believed already. Sizes are left to the reader, which unifies them.

Several functions take `is_strict`. If it is false, they also allow what is unusual but not wrong, such as a transposed
scalar, the trace of a scalar, or a function of each entry of a vector.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, reduce
from itertools import pairwise
from operator import and_
from typing import NamedTuple

from eqcheck.documents.context.formulas.names import INDEX_LETTERS, Name
from eqcheck.documents.context.formulas.parser import is_named_law
from eqcheck.documents.context.formulas.terms import Form, TextTerm

# A set of forms is a mask of these bits. A name is never a row.
SCALAR, VECTOR, ROW, MATRIX = 1, 2, 4, 8
ANY = SCALAR | VECTOR | ROW | MATRIX
_PRODUCTS = {(VECTOR, ROW): MATRIX, (ROW, VECTOR): SCALAR, (ROW, MATRIX): ROW, (MATRIX, VECTOR): VECTOR}
_PRODUCTS |= {(MATRIX, MATRIX): MATRIX} | {(SCALAR, form): form for form in (VECTOR, ROW, MATRIX)}
_OF_MATRICES = ("trace", "det", "logdet", "etr", "rank")
_RESHAPING = ("diag", "vec", "diagonal")
_MOST_TRIES = 120
"""How many partial assignments one search tests before it gives up."""


class Sort(NamedTuple):
    r"""Names that share their form: `\mu_1` and `\mu_t` do, but `\mu` and `A_{ij}` each stand apart."""

    base: str
    role: str = ""
    """"member" for a subscripted name, "entry" for one with two indices, "function" for the value of a call."""


def sort_of(name: Name, is_called: bool = False) -> Sort:
    if is_called:
        return Sort(name.base, "function")
    is_entry = len(name.parts) >= 2 and all(part in INDEX_LETTERS for part in name.parts[-2:])
    return Sort(name.base, "entry" if is_entry else "member" if name.parts else "")


def sorts_in(term: TextTerm) -> Iterator[Sort]:
    for part in term.walk():
        if part.name and part.form is not Form.DENSITY and not part.name.is_identity:
            yield sort_of(part.name, part.form is Form.CALL)


def array_form(sort: Sort) -> int:
    """The form that its letter suggests, if it is no scalar."""
    return MATRIX if Name(sort.base).is_capital else VECTOR


def possible(term: TextTerm, forms: Mapping[Sort, int], is_strict: bool = True) -> int:
    """The forms that the term can have, or 0 for none. A sort that `forms` lacks can have any."""
    if term.name is not None and term.form is not Form.DENSITY:
        return _of_name(term, term.name, forms, is_strict)
    if term.form is Form.DENSITY:
        return SCALAR
    if term.form is Form.NUMBER:
        return ANY if term.head.startswith("0") and "." not in term.head else VECTOR if "b" in term.head else SCALAR
    parts = [possible(part, forms, is_strict) for part in term.parts]
    return _combined(term, parts, is_strict) if all(parts) else 0


def _of_name(term: TextTerm, name: Name, forms: Mapping[Sort, int], is_strict: bool) -> int:
    """The possible forms of a name or a call, as a mask; 0 for none.

    A named density is a scalar. If `is_strict`, the point and the mean of `N(x; m, S)` must agree, and fit `S`.
    """
    if name.is_identity and term.form is Form.NAME:
        return SCALAR | MATRIX
    if (name.is_word and term.form is Form.NAME) or term.is_remainder:
        return ANY  # `\mathrm{const}` and `O(h)` fit any sum.
    if term.form is Form.CALL and is_named_law(name):
        *located, spread = [possible(part, forms, is_strict) for part in term.parts[0].parts] or [ANY]
        if name.glyph not in ("N", "MVN") or not located:
            return SCALAR
        point = reduce(and_, located)
        return SCALAR if point & spread & SCALAR or (point & VECTOR and spread & MATRIX) or not is_strict else 0
    return forms.get(sort_of(name, term.form is Form.CALL), ANY & ~ROW)


def _combined(term: TextTerm, parts: Sequence[int], is_strict: bool) -> int:
    """The possible forms of a compound term, from those of its parts."""
    match term.form:
        case Form.GROUP | Form.LIST:
            return parts[0] if parts else ANY
        case Form.SUM:
            return reduce(and_, parts)
        case Form.PRODUCT:
            return _product(term, parts)
        case Form.FRACTION:
            return parts[0] if parts[1] & SCALAR else 0
        case Form.POWER:
            return _power(term, parts, is_strict)
        case Form.FUNCTION:
            return _function(term.head, parts[0], is_strict)
        case Form.FENCE if term.parts[0].form is Form.NUMBER:
            return ANY & ~SCALAR
        case Form.FENCE:
            return ANY if term.head in ("(", "[", r"\{") else SCALAR
        case Form.TABLE if term.head.startswith("matrix"):
            return _table(term.head.removeprefix("matrix").split(), parts)
        case Form.MOMENT if not term.head.startswith(("E", r"\langle")):
            return (parts[0] & SCALAR) | (MATRIX if parts[0] & VECTOR else 0) or ANY
        case Form.FOLD | Form.INTEGRAL | Form.MOMENT:
            return parts[-1] if all(limit & SCALAR for limit in parts[:-1]) else 0
        case _:
            return ANY


def _table(rows: Sequence[str], cells: Sequence[int]) -> int:
    """The possible forms of a bracketed table. Each of `rows` has a character for each of its cells."""
    if len(rows) > 1 and len(rows[0]) > 1:
        return MATRIX
    return ANY & ~SCALAR if len(cells) > 1 else ANY


def _power(term: TextTerm, parts: Sequence[int], is_strict: bool) -> int:
    """The possible forms of a power, of a transpose, or of a primed term, whose prime may or may not transpose."""
    base = parts[0]
    transposed = base & (SCALAR | MATRIX) | (ROW if base & VECTOR else 0) | (VECTOR if base & ROW else 0)
    if term.head == "'":
        return transposed if base & ~SCALAR and term.parts[0].form is not Form.NAME else base | transposed
    if term.head != "^":
        return transposed & ~SCALAR if is_strict else transposed
    if term.parts[0].form is Form.NAME and term.parts[1].names and term.parts[0].head != "e":
        return base  # The script may be a label.
    return base & (SCALAR | MATRIX) if parts[1] & SCALAR or not is_strict else 0


def _function(head: str, argument: int, is_strict: bool) -> int:
    if head in _OF_MATRICES:
        return SCALAR if argument & MATRIX or not is_strict else 0
    if head in _RESHAPING:
        return VECTOR | MATRIX
    return argument & SCALAR if is_strict else argument


def _product(term: TextTerm, parts: Sequence[int]) -> int:
    r"""The possible forms of a product, from left to right. Between vectors, `\cdot` is also the inner product."""
    if r"\otimes" in term.signs:
        return ANY
    if r"\odot" in term.signs or r"\circ" in term.signs:
        return reduce(and_, (part for part in parts if part != SCALAR), ANY) or ANY
    so_far, before_row = SCALAR, 0
    for sign, gap, part in zip(term.signs, term.gaps, parts, strict=False):
        dotted = SCALAR if so_far & part & VECTOR and r"\cdot" in str(gap) else 0
        crossed = VECTOR if so_far & part & VECTOR and sign == r"\times" else 0
        so_far, before_row = _times(so_far, before_row, part & SCALAR if sign == "/" else part)
        so_far |= dotted | crossed
    return so_far


@cache
def _times(so_far: int, before_row: int, factor: int) -> tuple[int, int]:
    """The first two arguments, after one more factor.

    `so_far` has the forms of the product up to here. `before_row` has those of what stands before a row that waits for
    its vector: in `A x^T y`, `A x^T` has no form, but `x^T y` is a scalar, after which the product is a matrix again.
    """
    product = so_far if factor & SCALAR else 0
    for (first, second), result in _PRODUCTS.items():
        if so_far & first and factor & second:
            product |= result
    if factor & VECTOR:
        product |= before_row
    waiting = before_row if factor & (SCALAR | MATRIX) else 0
    if factor & ROW:
        waiting |= so_far
    return product, waiting


def solve(
    equations: Sequence[Sequence[TextTerm]], beliefs: Mapping[Sort, int], trusts_bold: bool = False
) -> dict[Sort, int] | None:
    """A form for each sort, with which the terms of each equation agree; or None if the search finds none.

    A sort without a belief is a scalar if it can be. A bold name stays an array if at all possible, and always if
    `trusts_bold`.
    """
    sorts = list(dict.fromkeys(sort for terms in equations for term in terms for sort in sorts_in(term)))
    sorts.sort(key=lambda sort: (not Name(sort.base).is_bold, sort not in beliefs))
    has_bold = bool(sorts) and Name(sorts[0].base).is_bold
    believed = {sort: beliefs.get(sort, SCALAR) for sort in sorts}
    # Whoever writes arrays in bold has said what is one, and may well transpose a scalar.
    if _fits(equations, believed, is_strict=not has_bold):
        return believed
    for keeps_bold in (True,) if trusts_bold or not has_bold else (True, False):
        options = {sort: _options(sort, believed[sort], keeps_bold) for sort in sorts}
        for is_strict in (True, False):
            if (solution := _search(equations, options, is_strict)) is not None:
                return solution
    return None


def _options(sort: Sort, believed: int, keeps_bold: bool) -> list[int]:
    """The forms to try for a sort, the believed one first."""
    name = Name(sort.base)
    options = [believed, VECTOR] if believed == MATRIX else [believed]
    if keeps_bold and name.is_bold and sort.role != "entry":
        options.append(VECTOR)
    else:
        options += (SCALAR, array_form(sort), VECTOR)
    if name.is_capital or sort.role == "function" or not keeps_bold:
        options.append(MATRIX)
    return list(dict.fromkeys(options))


def _fits(equations: Sequence[Sequence[TextTerm]], forms: Mapping[Sort, int], is_strict: bool) -> bool:
    """Whether the terms of each equation have a possible form in common."""
    return all(reduce(and_, (possible(term, forms, is_strict) for term in terms)) for terms in equations)


def _search(
    equations: Sequence[Sequence[TextTerm]], options: Mapping[Sort, Sequence[int]], is_strict: bool
) -> dict[Sort, int] | None:
    """The first assignment that fits, depth first through the sorts and their options in order."""
    sorts, tries = list(options), iter(range(_MOST_TRIES))

    def extend(forms: dict[Sort, int]) -> dict[Sort, int] | None:
        if len(forms) == len(sorts):
            return forms
        sort = sorts[len(forms)]
        for extended in (forms | {sort: form} for form in options[sort]):
            if (
                next(tries, None) is not None
                and _fits(equations, extended, is_strict)
                and (solution := extend(extended))
            ):
                return solution
        return None

    return extend({}) if _fits(equations, {}, is_strict) else None


def evidence(term: TextTerm) -> Iterator[tuple[Sort, int]]:
    r"""Votes for the forms of names, from the way in which each is written.

    - An array is bold or transposed, or is the `x_i` of `x_i' \beta`. It is a matrix if its letter is a capital.
    - A matrix is a capital in `A^{-1}`, `\det A` or `A' B`.
    - A scalar is a denominator or a bold entry such as `\mathbf{A}_{ij}`, or stands under a root or in a sum's limits.
    """
    for part in term.walk():
        if part.name and part.name.is_bold and not part.name.is_identity and part.form is not Form.DENSITY:
            sort = sort_of(part.name, part.form is Form.CALL)
            yield sort, SCALAR if sort.role == "entry" else array_form(sort)
        elif part.form is Form.FRACTION or part.head == "sqrt":
            yield from ((sort, SCALAR) for factor in part.parts[-1].factors() for sort in _sort_if_named(factor))
        elif part.form is Form.FOLD:
            yield from ((sort, SCALAR) for limit in part.parts[:-1] for sort in sorts_in(limit))
        elif part.form is Form.PRODUCT:
            primed = (factor.parts[0] for factor in part.parts if factor.form is Form.POWER and factor.head == "'")
            names = (sort for base in primed for sort in _sort_if_named(base) if sort.role != "function")
            yield from ((sort, MATRIX) for sort in names if array_form(sort) == MATRIX)
            yield from ((sort, VECTOR) for pair in pairwise(part.parts) for sort in _primed_row(*pair))
        elif part.head == "T" and part.form is Form.POWER:
            yield from ((sort, array_form(sort)) for sort in _sort_if_named(part.parts[0]))
        elif (part.head == "^" and part.parts[1].text.strip() == "-1") or part.head in _OF_MATRICES:
            yield from ((sort, MATRIX) for sort in _sort_if_named(part.parts[0]) if array_form(sort) == MATRIX)


def _primed_row(first: TextTerm, second: TextTerm) -> Iterator[Sort]:
    r"""The `x_i` of `x_i' \beta`."""
    if first.form is Form.POWER and first.head == "'" and second.form is Form.NAME:
        yield from (
            sort for sort in _sort_if_named(first.parts[0]) if sort.role == "member" and array_form(sort) == VECTOR
        )


def _sort_if_named(term: TextTerm) -> Iterator[Sort]:
    """The term's sort if it is just a name or a call, and otherwise nothing."""
    core = term.core
    if core.name and core.form in (Form.NAME, Form.CALL) and not core.name.is_identity:
        yield sort_of(core.name, core.form is Form.CALL)
