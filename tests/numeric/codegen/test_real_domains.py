"""A real formula has no value where one of its steps has none, even if complex numbers would lead back to a real."""

import math

import pytest

import eqcheck


@pytest.mark.parametrize("module", ["numpy", "mpmath"])
@pytest.mark.parametrize(
    ("formula", "outside", "inside", "expected"),
    [
        (r"|\log x|", -1, 0.5, math.log(2)),
        (r"(\log x)^2", -1, 1, 0),
        (r"\cos\sqrt{x}", -1, 0, 1),
        (r"|\arccos x - 1|", 2, 1, 1),
        (r"|x^x - 1|", -0.5, -2, 0.75),
    ],
)
def test_a_complex_step_gives_nan(formula, outside, inside, expected, module):
    function = eqcheck.simplify(formula, "x: real").lambdify(module)
    assert math.isnan(function(outside))
    assert float(function(inside)) == pytest.approx(expected)
