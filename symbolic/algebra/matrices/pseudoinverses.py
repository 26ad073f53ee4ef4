"""The Moore-Penrose inverse and the adjugate. Each is a letter with the equations that characterise it."""

from __future__ import annotations

from eqcheck.symbolic.algebra.forms import trees
from eqcheck.symbolic.algebra.forms.matrix import Matrix, of_word
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.scalar import UNIT
from eqcheck.symbolic.algebra.matrices import determinants, factoring, inverses, kronecker, products, structure
from eqcheck.symbolic.algebra.scalars import conjugates, powers, signs, solving
from eqcheck.symbolic.tree import arrays, build
from eqcheck.symbolic.tree.nodes import ONE, Call, Expr, Mul, Relation, call


def penrose_equations(ring: Ring, a: Expr, x: Expr) -> tuple[Relation, ...]:
    """The four equations whose only solution x is the pseudo-inverse of a (Penrose 1955)."""
    adjoint = build.transpose if ring.real else arrays.adjoint
    return (
        Relation("=", Mul((a * x, a)), a),
        Relation("=", Mul((x * a, x)), x),
        Relation("=", adjoint(a * x), a * x),
        Relation("=", adjoint(x * a), x * a),
    )


def pseudoinverse(ring: Ring, value: Matrix) -> Matrix:
    """The Moore-Penrose inverse: by a formula if the rank is full, and else a letter with Penrose's equations."""
    if not value:
        return value.transposed
    if value.rows == value.columns and structure.is_invertible(ring, value):
        return inverses.inverse(ring, value)
    ring.note("Penrose's equations")
    if (known := _of_full_rank(ring, value)) is not None:
        return known
    scale, core = factoring.scaled(ring, value)
    if scale != UNIT and signs.is_nonzero(ring, scale) and not value.is_scalar:
        return pseudoinverse(ring, core) * powers.reciprocal(ring, scale)
    if (known := _of_letter(ring, value)) is not None:
        return known
    tree, mirrored = (call("pinv", trees.of_matrix(side)) for side in (value, value.transposed))
    if value.is_scalar:  # It may be 0, so this is no reciprocal.
        return of_word(()) * ring.atomic("opaque", tree)
    if mirrored in ring.letters and mirrored != tree:  # The pseudoinverses of A and A' share one letter.
        return pseudoinverse(ring, value.transposed).transposed
    letter = ring.letter("opaque", tree, symmetric=tree == mirrored)
    if ring.expanding:
        solving.record(ring, *penrose_equations(ring, tree.args[0], tree))
    return of_word((letter,))


def _of_full_rank(ring: Ring, value: Matrix) -> Matrix | None:
    """(A^H A)^-1 A^H where that inverse exists, and likewise for a matrix of independent rows."""
    if len(value.terms) > 1 and ONE not in (value.rows, value.columns):
        return None
    for side in (value, value.transposed):
        adjoint = conjugates.conjugate(ring, side).transposed
        gram = products.multiply(ring, adjoint, side)
        if structure.is_invertible(ring, gram):
            left_inverse = products.multiply(ring, inverses.inverse(ring, gram), adjoint)
            return left_inverse if side is value else left_inverse.transposed
    return None


def _of_letter(ring: Ring, value: Matrix) -> Matrix | None:
    """The pseudo-inverse of one letter, by (A')+ = (A+)', (A ⊗ B)+ = A+ ⊗ B+ or (A+)+ = A. Otherwise None."""
    if list(value.terms.values()) != [UNIT] or len(word := next(iter(value.terms))) != 1:
        return None
    (letter,) = word
    if letter.flipped:
        return pseudoinverse(ring, value.transposed).transposed
    if letter.kind == "kron":
        return kronecker.kron(ring, *(pseudoinverse(ring, factor) for factor in letter.inner))
    if isinstance(letter.tree, Call) and letter.tree.name == "pinv":
        return ring.matrix(letter.tree.args[0])
    return None


def adjugate(ring: Ring, value: Matrix) -> Matrix:
    """det(A) A^-1 for an invertible A, and otherwise a letter with A adj(A) = adj(A) A = det(A) I."""
    if value.is_scalar:
        return of_word(())
    if structure.is_invertible(ring, value):
        return inverses.inverse(ring, value) * determinants.determinant(ring, value)
    matrix = trees.of_matrix(value)
    tree = call("adjugate", matrix)
    letter = ring.letter("opaque", tree, symmetric=value == value.transposed)
    if ring.expanding:
        multiple = call("det", matrix) * build.identity(value.rows)
        solving.record(ring, Relation("=", matrix * tree, multiple), Relation("=", tree * matrix, multiple))
    return of_word((letter,))
