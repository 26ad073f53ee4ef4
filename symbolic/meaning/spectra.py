r"""Eigenvalues and singular values: `\lambda_i(A)`, `\sigma_{\max}(A)`, `\rho(A)` and `eig(A) = ...`."""

from __future__ import annotations

from eqcheck.symbolic.errors import IllFormed, Span, Unsupported
from eqcheck.symbolic.latex.names import Spelling, plain_text, spelling
from eqcheck.symbolic.latex.surface import Fenced, descendants, split_at
from eqcheck.symbolic.meaning import callees, combine, indices, lookup, scripts, terms
from eqcheck.symbolic.meaning.reader import Cursor, Reader
from eqcheck.symbolic.tree import arrays, build
from eqcheck.symbolic.tree.nodes import ONE, Call, Entry, Expr, Fold, Range, Symbol, Transpose, call
from eqcheck.symbolic.tree.walk import free_names, fresh

_ROWS = {
    (r"\lambda", "max"): "max_eigenvalue",
    (r"\lambda", "min"): "min_eigenvalue",
    (r"\sigma", "max"): "spectral_norm",
    (r"\sigma", "min"): "min_singular_value",
    (r"\rho", ""): "spectral_radius",
    (r"\kappa", ""): "condition_number",
    (r"\kappa", "2"): "condition_number",
}
"""The function that a letter and its subscript name."""
_LISTS = {r"\lambda": "eigenvalues", r"\sigma": "singular_values"}


def of_a_matrix(reader: Reader, cursor: Cursor) -> Expr | None:
    """Read an eigenvalue, a singular value, a spectral radius or a condition number at the cursor."""
    start, bracket = cursor.position, callees.bracket_of(cursor.peek(1), "([")
    spelled = None if bracket is None else spelling(cursor.items[start])
    if bracket is None or spelled is None or spelled.label or spelled.marks or len(split_at(bracket.items, ",")) > 1:
        return None
    below = plain_text(spelled.subscript).lstrip("\\")
    # `\lambda_i(A)` is one of a list, unlike `\lambda_{\max}(A)`.
    is_member = (
        spelled.base in _LISTS and bool(below) and indices.could_index(reader, spelled.subscript, Range(ONE, ONE))
    )
    name = _ROWS.get((spelled.base, below)) or (_LISTS[spelled.base] if is_member else None)
    if name is None or not _is_applied(reader, spelled, bracket):
        return None
    matrix = terms.expression(reader, bracket.items, bracket.span)
    combine.expect_matrices(reader, matrix, firm=True, only_capitals=True)
    # Before a scalar or a vector, the letter is a factor or some other function.
    if ONE in reader.shape(matrix):
        return None
    last, span = cursor.take(2), cursor.since(start)
    if name == "condition_number":
        try:
            combine.square(reader, matrix, "a condition number")
        except IllFormed:
            raise Unsupported("the condition number of a matrix that is not square cannot be checked") from None
    elif spelled.base != r"\sigma":
        combine.square(reader, matrix, "an eigenvalue")
    value = (
        _member(reader, name, matrix, spelled, span)
        if name in _LISTS.values()
        else _extreme(reader, name, matrix, span)
    )
    return scripts.with_scripts(reader, scripts.raised(reader, value, spelled.superscripts, span), last, span)


def _is_applied(reader: Reader, spelled: Spelling, bracket: Fenced) -> bool:
    r"""Whether the letter is a function of the matrix in its bracket. `\lambda_1 (A + B)` may be a product."""
    reader.if_not_bare.add(spelled.name)
    is_own = spelled.name in (*reader.scope.formulas, *reader.scope.signatures) or lookup.is_known(reader, spelled)
    names = [each.name for item in descendants(bracket.items) if (each := spelling(item))]
    if is_own or not any(map(combine.is_capital, names)):
        return False
    if plain_text(spelled.subscript).lstrip("\\") in ("max", "min"):
        return True
    if reader.guess(spelled.name).bare:
        return False
    options = f"{spelled.base} as a function of a matrix", f"{spelled.base} as a factor"
    return len(bracket.items) == 1 or not reader.choose(f"spectrum {spelled.base}", *options, rival=True)


def _extreme(reader: Reader, name: str, matrix: Expr, span: Span) -> Expr:
    rows, columns = reader.shape(matrix)
    options = "a singular value for each column", "a singular value for each row"
    if name == "min_singular_value" and rows != columns and reader.choose("singular values", *options, rival=True):
        matrix = Transpose(matrix)
    return Call(name, (matrix,), span=span)


def _member(reader: Reader, name: str, matrix: Expr, spelled: Spelling, span: Span) -> Expr:
    """The i-th eigenvalue or singular value. They fall, but in a second reading eigenvalues rise."""
    count = reader.shape(matrix)[1]
    place = indices.index(reader, spelled.subscript, Range(ONE, count))
    options = "eigenvalues in falling order", "eigenvalues in rising order"
    if name == "eigenvalues" and reader.choose("order of eigenvalues", *options, rival=True):
        place = build.sub(build.add(count, 1), place)
    return Entry(call(name, matrix), place, span=span)


def as_polynomials(reader: Reader, left: Expr, right: Expr) -> tuple[Expr, Expr] | None:
    """If a side is `eig(A)`, the polynomials with the two sides for roots, since their order does not matter.

    The other side may be a formula for the i-th root. The shorter list is filled up with zeros.
    """
    if not any(isinstance(side, Call) and side.name == "eigenvalues" for side in (left, right)):
        return None
    variable = fresh(Symbol("t"), reader.variables.keys() | free_names(reader.unfold(left + right)))
    of_left, of_right = _with_roots(reader, left, variable), _with_roots(reader, right, variable)
    if of_left is None or of_right is None:
        return None
    (first, degree), (second, other) = of_left, of_right
    return (first, second) if degree == other else (first * variable**other, second * variable**degree)


def _with_roots(reader: Reader, roots: Expr, variable: Symbol) -> tuple[Expr, Expr] | None:
    """The monic polynomial with these roots, and its degree. None unless they make a list.

    They may be the eigenvalues of a matrix, the entries of a column, or a formula in one free index.
    """
    rows, columns = reader.shape(roots)
    if isinstance(roots, Call) and roots.name == "eigenvalues":
        return call("det", variable * build.identity(rows) - roots.args[0]), rows
    if rows != ONE:
        return (arrays.with_roots(roots, variable), rows) if columns == ONE else None
    free = [each for name, each in reader.free_indices.items() if name in free_names(reader.unfold(roots))]
    if len(free) != 1 or not isinstance(within := free[0].within, Range) or within.lower != ONE:
        return None
    return Fold("product", variable - roots, free[0].symbol, within), within.upper
