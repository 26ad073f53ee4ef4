"""The pairs of neighbouring letters whose product is simpler than their word."""

from __future__ import annotations

from eqcheck.symbolic.algebra.forms.matrix import (
    Letter,
    Matrix,
    of_word,
)
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.terms import is_whole
from eqcheck.symbolic.algebra.matrices import blocks, kronecker, matrix_powers, products


def merge(ring: Ring, left: Letter, right: Letter) -> Matrix | None:
    """The product of two neighbouring letters if that is simpler than their word, and otherwise None.

        A A^-1 = I     S S' = I for a selection     A^p A^q = A^(p + q)     diag(x) 1 = x     diag(x) e_i = x_i e_i

    `blocks` and `kronecker` have the other rules.
    """
    if left.inverse is right or (left.kind == "selection" and not left.flipped and left.transposed is right):
        return of_word((), left.rows)
    if left.kind == "symbol" == right.kind:
        return None
    # Whole powers stay apart, since `matrix_powers` splits A^(m + n) into A^m A^n.
    if left.kind == "power" == right.kind and left.inner[0] == right.inner[0] and not is_whole(left.inner[1]):
        return matrix_powers.power(ring, left.inner[0], left.inner[1] + right.inner[1])
    if left.kind in ("basis", "ones", "part") and right.kind in ("basis", "ones", "part"):
        return blocks.merge(ring, left, right)
    if left.kind == "diag" and right.kind in ("ones", "basis"):
        vector: Matrix = left.inner
        column = of_word((right,))
        if right.kind == "ones":
            return vector
        return products.multiply(ring, column, products.multiply(ring, column.transposed, vector))
    if right.kind == "diag" and left.kind in ("ones", "basis"):
        mirrored = merge(ring, right, left.transposed)
        return None if mirrored is None else mirrored.transposed
    return kronecker.merge(ring, left, right)
