"""Products of matrices, with solves in place of inverses.

A positive definite inverse is two triangular solves. When a product then reads the same in both directions, as
x' A^-1 x does, only half of it is computed: the value is a sum of squares, which cannot come out negative.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from eqcheck.numeric.codegen.targets import Code
from eqcheck.symbolic.tree.evident import is_lower_triangular, is_positive, is_symmetric
from eqcheck.symbolic.tree.nodes import MINUS_ONE, ONE, Expr, Identity, Mul, Pow, Symbol, Transpose
from eqcheck.symbolic.tree.shapes import is_scalar, shape

if TYPE_CHECKING:
    from eqcheck.numeric.codegen.writer import CodeWriter


@dataclass(frozen=True)
class ChainFactor:
    """One letter of a product: a matrix, its inverse, or for "whitening" the inverse of its Cholesky factor."""

    matrix: Expr
    role: Literal["plain", "inverse", "whitening"] = "plain"
    transposed: bool = False

    @property
    def mirror(self) -> ChainFactor:
        """Its transpose, which for a symmetric matrix is itself."""
        if self.role != "whitening" and is_symmetric(self.matrix):
            return self
        return replace(self, transposed=not self.transposed)

    @property
    def columns(self) -> Expr:
        return shape(self.matrix)[0 if self.transposed else 1]


def _mirrored(word: Sequence[ChainFactor]) -> list[ChainFactor]:
    return [letter.mirror for letter in reversed(word)]


def split(expr: Expr) -> tuple[list[Expr], list[ChainFactor]]:
    """The scalar factors of a product, and its matrices in order."""
    parts = list(_parts(expr))
    scalars = [part for part in parts if not isinstance(part, ChainFactor)]
    return scalars, [part for part in parts if isinstance(part, ChainFactor)]


def _parts(expr: Expr) -> Iterator[Expr | ChainFactor]:
    """The factors, with transposes moved onto single matrices. A definite A^-1 becomes L^-T L^-1, for A = L L'."""
    match expr:
        case Mul(factors):
            for factor in factors:
                yield from [factor] if is_scalar(factor) else _parts(factor)
        case Transpose(arg):
            scalars, word = split(arg)
            yield from (*scalars, *_mirrored(word))
        # A semi-definite matrix that has an inverse is definite.
        case Pow(base, exponent) if exponent == MINUS_ONE and is_positive(base, strictly=False):
            yield from (ChainFactor(base, "whitening", transposed=True), ChainFactor(base, "whitening"))
        case Pow(Transpose(base), exponent) if exponent == MINUS_ONE:
            yield from _parts(Transpose(Pow(base, MINUS_ONE)))
        case Pow(base, exponent) if exponent == MINUS_ONE:
            yield ChainFactor(base, "inverse")
        case _:
            yield ChainFactor(expr)


def product(writer: CodeWriter, word: Sequence[ChainFactor]) -> Code:
    """The code for a product of matrices, in which an inverse is applied by a solve.

    It starts from one plain factor, and applies the others to it from the left. Those on its right are applied to the
    transpose.
    """
    word = [letter for letter in word if not isinstance(letter.matrix, Identity)] or word[:1]
    plain = [place for place, letter in enumerate(word) if letter.role == "plain"]
    if not plain:
        start, result = len(word), writer.value(Identity(word[-1].columns))
    else:
        # Starting from a vector keeps every step to O(p^2).
        vectors = [place for place in plain if ONE in shape(word[place].matrix)]
        start = (vectors or plain)[-1]
        result = _matrix(writer, word[start])
    for letter in reversed(word[:start]):
        result = _apply(writer, letter, result)
    if later := word[start + 1 :]:
        result = _transposed(writer, result)
        for letter in later:
            result = _apply(writer, letter.mirror, result)
        result = _transposed(writer, result)
    return result


def trace(writer: CodeWriter, word: list[ChainFactor]) -> Code:
    """The trace of a product, which for a 1 x 1 product is its value.

    A trace allows any rotation of the factors. One of the form H' H gives the squared norm of H. Failing that, tr(A B)
    is the inner product of A' and B, which spares the last multiplication.
    """
    rotations = [word[rotation:] + word[:rotation] for rotation in range(len(word))]
    # A rotation that ends in a column never forms an outer product.
    rotations.sort(key=lambda rotation: rotation[-1].columns != ONE)
    for rotation in rotations:
        half = rotation[len(rotation) // 2 :]
        if rotation == _mirrored(half) + half:
            return writer.target("squared_norm", product(writer, half))
    if quotient := _trace_of_quotient(writer, rotations):
        return quotient
    for first, *others in rotations:
        if first.role == "plain" and any(letter.role == "plain" for letter in others):
            return writer.target("inner", _matrix(writer, first.mirror), product(writer, others))
    return writer.target("trace", product(writer, min(rotations, key=lambda rotation: rotation[-1].role != "plain")))


def _trace_of_quotient(writer: CodeWriter, rotations: list[list[ChainFactor]]) -> Code | None:
    """tr(A^-1 B) for a B that is declared definite: the sum of the squares of L_A^-1 L_B."""
    for rotation in rotations:
        match rotation:
            case [
                ChainFactor(_, "whitening", True),
                ChainFactor(_, "whitening") as half,
                ChainFactor(Symbol() as other, "plain"),
            ]:
                if rotation[0] == half.mirror and is_positive(other):
                    return writer.target("squared_norm", _apply(writer, half, cholesky(writer, other)))
    return None


def cholesky(writer: CodeWriter, matrix: Expr) -> Code:
    """The name of the matrix's lower Cholesky factor, which is computed once."""
    hint = f"chol_{writer.names[matrix.name]}" if isinstance(matrix, Symbol) else "chol"

    def factorise() -> tuple[Code]:
        return (writer.frame.named(writer.target("factor", writer.value(matrix)), hint),)

    return writer.frame.once("cholesky", matrix, factorise, is_matrix=True)[0]


def _transposed(writer: CodeWriter, matrix: Code) -> Code:
    undone = matrix.args and matrix == writer.target("transpose", matrix.args[0])
    return matrix.args[0] if undone else writer.target("transpose", matrix)


def _matrix(writer: CodeWriter, letter: ChainFactor) -> Code:
    matrix = cholesky(writer, letter.matrix) if letter.role == "whitening" else writer.value(letter.matrix)
    return _transposed(writer, matrix) if letter.transposed else matrix


def _apply(writer: CodeWriter, letter: ChainFactor, operand: Code) -> Code:
    """The letter times the operand: a product for a plain matrix, and a solve for an inverse."""
    if letter.role == "plain":
        operation = "times"
    elif letter.role == "whitening" or is_lower_triangular(letter.matrix):
        operation = "solve_upper" if letter.transposed else "solve_lower"
    else:
        operation = "solve"
    return writer.target(operation, _matrix(writer, letter), operand)
