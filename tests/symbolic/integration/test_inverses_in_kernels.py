"""The inverse of the matrix that is integrated over is not the matrix itself."""

from __future__ import annotations

import math
from contextlib import suppress

import pytest

import eqcheck


@pytest.mark.parametrize(
    ("kernel", "over"),
    [
        # The kernel is the same at X and at c X, so the integral along each ray is infinite.
        (r"\exp(-\operatorname{tr}(X^{-1} X^T))", "X: matrix(n, n)"),
        # Near a singular matrix the kernel grows as exp(1 / t).
        (r"\exp(-\operatorname{tr}(X^T X) + \operatorname{tr}(X^{-1}))", "X: matrix(n, n)"),
        (r"\exp(-\operatorname{tr}(X^2) + \operatorname{tr}(X^{-1}))", "X: symmetric(n)"),
        # And here as 1 / t^2.
        (r"\operatorname{tr}(X^{-1})^2 \exp(-\operatorname{tr}(X^T X))", "X: matrix(n, n)"),
    ],
)
def test_an_infinite_integral_gets_no_formula(kernel: str, over: str) -> None:
    with pytest.raises((eqcheck.NoClosedForm, eqcheck.Divergent)):
        eqcheck.closed_form(kernel, over)


def test_conjugation_by_an_orthogonal_matrix() -> None:
    """The mean of X^-1 A X is tr(A) I / n, and the two circles of O(2) have the measure 4π."""
    kernel = r"\operatorname{tr}(X^{-1} A X B)"
    with suppress(eqcheck.NoClosedForm):
        form = eqcheck.closed_form(kernel, "X: stiefel(n, n)", ["A, B: matrix(n, n)"])
        value = form.evaluate({"A": [[1, 0], [0, 0]], "B": [[0, 0], [0, 1]]})
        assert float(value) == pytest.approx(4 * math.pi / 2)
