"""An index outside its range gives NaN, never another member. The values are worked out by hand for x = (1, 2, 5)."""

import math

import pytest

import eqcheck

FAMILY, VECTOR = "x_i: real for i in 1..n", "x: vector(n)"
X = [1, 2, 5]


@pytest.mark.parametrize("module", ["numpy", "mpmath"])
@pytest.mark.parametrize("declaration", [FAMILY, VECTOR])
@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        (r"\sum_{i=1}^n (x_i - x_{i-1})^2", math.nan),
        (r"\sum_{i=1}^n x_i x_{i+1}", math.nan),
        (r"x_{n-3} + x_n", math.nan),
        (r"\sum_{i=2}^n (x_i - x_{i-1})^2", 10),
        (r"\sum_{i=1}^n x_i x_{n+1-i}", 14),
        (r"\sum_{i=1}^n \sum_{j=1}^{i-1} x_j x_{i-j}", 5),
        (r"\sum_{i=1}^n x_i \begin{cases} x_{i-1} & i > 1 \\ 7 & \text{otherwise} \end{cases}", 19),
        (r"\sum_{i=1}^n x_i \begin{cases} 7 & i > n - 1 \\ x_{i+1} & \text{otherwise} \end{cases}", 47),
    ],
)
def test_shifted_indices(formula, expected, declaration, module):
    value = eqcheck.simplify(formula, declaration).lambdify(module)(X)
    assert float(value) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("module", ["numpy", "mpmath"])
@pytest.mark.parametrize(("k", "expected"), [(0, math.nan), (2, 2), (4, math.nan)])
def test_an_index_that_is_an_argument(k, expected, module):
    value = eqcheck.simplify("x_k", [FAMILY, "k: natural"]).lambdify(module)(x=X, k=k)
    assert float(value) == pytest.approx(expected, nan_ok=True)
