"""Regions given by a matrix inequality, whose singular matrices count where they are more than a set of no measure."""

from __future__ import annotations

from typing import Any

import pytest
from support.known_integrals import mp

import eqcheck


def matrix(*rows: str) -> str:
    return r"\begin{pmatrix} " + r" \\ ".join(rows) + r" \end{pmatrix}"


@pytest.mark.parametrize(
    ("kernel", "over", "exact"),
    [
        # Its eigenvalues are 0 and x'x, so the condition always holds.
        (r"e^{-x^T x}", ["x: vector(2)", r"x x^T \succeq 0"], mp.pi),
        # The eigenvalues are 0 and 2 x.
        (r"e^{-(x - 1)^2}", ["x: real", matrix("x & x", "x & x") + r" \succeq 0"], mp.sqrt(mp.pi) * mp.erfc(-1) / 2),
        (r"e^{-(x - 1)^2}", ["x: real", matrix("x & x", "x & x") + r" \preceq 0"], mp.sqrt(mp.pi) * mp.erfc(1) / 2),
        (r"2^{-k}", ["k: natural", matrix("k & 0", "0 & 1") + r" \succeq 0"], 2),
        (r"2^{-k}", ["k: natural", matrix("k & 0", "0 & 1") + r" \succ 0"], 1),
        # The eigenvalues are 2 - k and 2 + k.
        (r"1", ["k: integer", "-9 < k", "k < 9", matrix("2 & k", "k & 2") + r" \succeq 0"], 5),
        (r"1", ["k: integer", "-9 < k", "k < 9", matrix("2 & k", "k & 2") + r" \succ 0"], 3),
        # Both leading minors are 0, whatever the sign of x.
        (r"1", ["x: interval(-1, 2)", matrix("0 & 0", "0 & x") + r" \succeq 0"], 2),
        (r"1", ["x: interval(-1, 2)", matrix(r"\max(x, 0) & 0", "0 & 1") + r" \succeq 0"], 3),
        (r"1", ["x: interval(-2, 2)", matrix("1 & x", "x & 1") + r" \succeq 0"], 2),
        # The pivot k is 0 in the first term. The eigenvalues are k, k - 1 and k + 1.
        (r"2^{-k}", ["k: natural", matrix("k & 1 & 0", "1 & k & 0", "0 & 0 & k") + r" \succeq 0"], 1),
    ],
)
def test_the_region_is_where_no_eigenvalue_has_the_wrong_sign(kernel: str, over: list[str], exact: Any) -> None:
    result = eqcheck.quadrature(kernel, over, digits=12)
    assert abs(exact - result.value) <= result.error <= 1e-12 * exact
