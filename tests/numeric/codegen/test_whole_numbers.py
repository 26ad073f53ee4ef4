"""Limits, indices and degrees are whole numbers: rounding must not lose a term, and a fraction has no value."""

import math

import pytest

import eqcheck

pytestmark = pytest.mark.parametrize("module", ["numpy", "mpmath"])


def value(formula, let, module, *args):
    return float(eqcheck.simplify(formula, let).lambdify(module)(*args))


@pytest.mark.parametrize(
    ("limit", "n", "count"),
    [
        (r"\binom{n}{2}", 4, 6),
        (r"\binom{n}{2}", 5, 10),
        (r"\lfloor n^{1/3} \rfloor", 64, 4),
        (r"\lfloor n^{1/3} \rfloor", 63, 3),
        (r"\lfloor \log_{10} n \rfloor", 1000, 3),
        ("n/2", 4, 2),
        ("n/2", 3, None),
    ],
)
def test_a_computed_limit(limit, n, count, module):
    expected = math.nan if count is None else sum(math.sin(k * k) for k in range(1, count + 1))
    formula = rf"\sum_{{k=1}}^{{{limit}}} \sin(k^2)"
    assert value(formula, "n: dimension", module, n) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(("n", "expected"), [(4, -0.5), (5, math.nan)])
def test_a_degree(n, expected, module):
    """L_2(x) = (x^2 - 4 x + 2) / 2."""
    result = value(r"\operatorname{laguerre}_{n/2}(x)", ["n: natural", "x: real"], module, n, 1)
    assert result == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        (r"\sum_{i=1}^n \mathbb{1}[x_i > x_{i-1}]", math.nan),
        (r"\sum_{i=2}^n \mathbb{1}[x_i > x_{i-1}]", 1),
        (r"\sum_{i=1}^n \begin{cases} 0 & i = 1 \\ 1 & x_i > x_{i-1} \\ 3 & \text{otherwise} \end{cases}", 4),
    ],
)
def test_an_index_in_a_condition(formula, expected, module):
    assert value(formula, "x_i: real for i in 1..n", module, [9, 2, 5]) == pytest.approx(expected, nan_ok=True)


def test_a_length_that_other_arguments_fix(module):
    formula, let = r"\sum_{i=1}^{2n} x_i^2", ["n: dimension", "x_i: real for i in 1..2n"]
    assert value(formula, let, module, 1, [1, 2]) == 5
    if module == "mpmath":
        assert math.isnan(value(formula, let, module, 1, [1, 2, 3]))
    else:
        with pytest.raises(ValueError, match="size of x"):
            value(formula, let, module, 1, [1, 2, 3])
