"""Which norm double bars and their subscript mean."""

from __future__ import annotations

import re

from eqcheck.symbolic.doubts import Code, undeclared
from eqcheck.symbolic.errors import Span, Unsupported
from eqcheck.symbolic.latex.names import plain_text
from eqcheck.symbolic.latex.surface import Items
from eqcheck.symbolic.meaning import combine, terms
from eqcheck.symbolic.meaning.reader import Reader
from eqcheck.symbolic.tree import arrays
from eqcheck.symbolic.tree.build import where
from eqcheck.symbolic.tree.nodes import HALF, ONE, ZERO, Call, Entry, Expr, Fold, Kind, Range, Relation, Transpose, call

ORDERS = ("1", "2", "p", "q", "F", "op", r"\infty")
"""The subscripts that mark a norm, and leave a scalar's absolute value as it is."""

_FROBENIUS = re.compile(r"(?:\||‖|Vert)\s*_\W*(?:(?:math|text)[a-z]*\W*)?F")
"""A norm that is marked F. Beside it, the subscript 2 can only mean the spectral norm."""
_FROBENIUS_MARKS = ("F", "Fro", "fro", "Frob", "HS", r"\mathcal{F}")
_OF_MATRICES = {
    "": ("the Frobenius norm", "the spectral norm"),
    "2": ("the spectral norm", "the Frobenius norm"),
    "1": ("the largest column sum", "the sum of the entries' moduli", "the nuclear norm"),
    r"\infty": ("the largest row sum", "the largest modulus of an entry", "the spectral norm"),
    **dict.fromkeys(("op", "sp", "2,2"), ("the spectral norm",)),
    **dict.fromkeys(("*", r"\star", "tr", "Tr", "nuc", "KF"), ("the nuclear norm",)),
    **dict.fromkeys(("max", r"\max"), ("the largest modulus of an entry",)),
}
"""What each subscript means to some authors, likeliest first."""


def norm(reader: Reader, value: Expr, subscript: Items, doubled: bool, span: Span) -> Expr:
    """The norm that the subscript names, which depends on whether the value is a scalar, a vector or a matrix.

    `doubled` says that the bars were typed as four single ones, which may also be a determinant.
    """
    combine.expect_matrices(reader, value)
    which = plain_text(subscript)
    which = which.removeprefix(r"\ell_").strip("{}") if which.startswith(r"\ell_") else which
    # The F of `\|x\|_F` may instead be a declared matrix of weights.
    is_frobenius = which in _FROBENIUS_MARKS and not _weighs(reader, which, value)
    if reader.is_scalar(value):
        if not (is_frobenius or which in ("", *ORDERS) or reader.stale):
            _blame_the_defaults(reader, value, span)
            raise Unsupported(f"the norm of a scalar with the subscript {which} is not known")
        return Call("abs", (value,), span=span)
    rows, columns = reader.shape(value)
    if is_frobenius or (ONE in (rows, columns) and which in ("", "2")):
        return _named(reader, "the Frobenius norm", value, span)
    if ONE in (rows, columns):
        return _of_vector(reader, value if columns == ONE else Transpose(value), subscript, which, span)
    if which not in _OF_MATRICES:
        # In `\|X\|_W` the capital may be a weight, and an undeclared X then a vector.
        if combine.is_capital(plain_text(subscript[:1], fonts=True)):
            _blame_the_defaults(reader, value, span)
        raise Unsupported(f"the norm with the subscript {which} is not known")
    names = _OF_MATRICES[which]
    if which == "2" and _FROBENIUS.search(reader.source):
        names = names[:1]
    if doubled and not which and rows == columns:
        names = ("a determinant", "an absolute determinant", *names)
    # For 1 and infinity the operator norms are the standard, and the others a habit of some fields.
    pick = reader.choose(f"norm {names}", *(f"double bars as {name}" for name in names), rival=which in ("", "2"))
    return _named(reader, names[pick], value, span)


def _blame_the_defaults(reader: Reader, value: Expr, span: Span) -> None:
    """Report a mismatch if the value has undeclared names, so that a later pass tries them as vectors."""
    if reader.guessed_in(value):
        reader.mismatch("a weighted norm needs a vector", span, value)


def _named(reader: Reader, name: str, value: Expr, span: Span) -> Expr:
    """The tree for one of the names in `_OF_MATRICES`, or for a determinant or its modulus."""
    match name:
        case "the Frobenius norm":
            return Call("complex_norm" if reader.is_complex(value) else "norm", (value,), span=span)
        case "the spectral norm":
            return Call("spectral_norm", (value,), span=span)
        case "the nuclear norm":
            return Call("nuclear_norm", (value,), span=span)
        case "the largest modulus of an entry":
            return Call("max_norm", (value,), span=span)
        case "the largest column sum":
            return arrays.largest_column_sum(value)
        case "the largest row sum":
            return arrays.largest_column_sum(Transpose(value))
        case "the sum of the entries' moduli":
            return arrays.total(arrays.entrywise(lambda entry: call("abs", entry), value))
        case "a determinant":
            return Call("det", (value,), span=span)
        case _:
            return Call("abs", (call("det", value),), span=span)


def _of_vector(reader: Reader, column: Expr, subscript: Items, which: str, span: Span) -> Expr:
    """The maximum norm, the count of nonzero entries, a weighted norm `(x^T W x)^{1/2}`, or a p-norm."""
    if which in (r"\infty", "max", r"\max"):
        return Call("max_norm", (column,), span=span)
    if which in ("*", r"\star"):
        raise Unsupported("the dual norm is not known: write the norm that it is")
    index = arrays.index_for(reader.unfold(column))
    entry, places = Entry(column, index), Range(ONE, reader.shape(column)[0])
    if which == "0":
        return Fold("sum", where(ONE, Relation("!=", entry, ZERO)), index, places, span=span)
    order = ONE if which == "1" else _subscript(reader, subscript, span)
    if not reader.is_scalar(order):
        row = arrays.adjoint(column) if reader.is_complex(column) else Transpose(column)
        return combine.multiply(reader, [row, order, column], span) ** HALF
    size = call("abs", entry)
    total = Fold("sum", size if order == ONE else size**order, index, places, span=span)
    return total if order == ONE else total ** (order**-1)


def _subscript(reader: Reader, items: Items, span: Span) -> Expr:
    """Read a norm's subscript as an order or a matrix of weights.

    An undeclared one may only name a space, such as that of a kernel. Its norm is that of some positive definite
    matrix.
    """
    value = terms.expression(reader, items)
    combine.expect_matrices(reader, value, only_capitals=True)
    if (guessed := reader.guessed_in(value)) and plain_text(items) not in ORDERS:
        reader.doubts.append(undeclared(Code.NOTATION, plain_text(items), "may only name the norm", span))
        if len(guessed) == 1 and not reader.is_scalar(guessed[0]):
            reader.suggest(guessed[0].name, kind=Kind.SPD)
    return value


def weight(reader: Reader, subscript: Items, vector: Expr, span: Span) -> Expr:
    """The matrix of an inner product."""
    value = _subscript(reader, subscript, span)
    if reader.is_scalar(value) and not (reader.stale or reader.is_scalar(vector)):
        raise Unsupported(f"the inner product {reader.quoted(span)} is not known")
    return value


def _weighs(reader: Reader, name: str, vector: Expr) -> bool:
    """Whether the name is a declared matrix that fits the vector."""
    size, columns = reader.shape(vector)
    is_declared = name in reader.scope.named and name not in reader.resolving
    return is_declared and size != columns == ONE and reader.variable_of(name).symbol.shape == (size, size)
