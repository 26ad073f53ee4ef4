"""A function that a script writes as a formula keeps its arguments whole."""

import pytest

import eqcheck
from eqcheck.numeric.script import witness_script


def test_the_incomplete_beta_function():
    """B_y(b, 1) = y^b / b."""
    claim, let = r"\operatorname{incompletebeta}_{x/2}(a/2, 1) = x", ["x: interval(0, 1)", "a: positive"]
    names = {}
    exec(witness_script(eqcheck.verify(claim, let, repair=False).witness), names)
    y, b = float(names["x"]) / 2, float(names["a"]) / 2
    assert float(names["left"]) == pytest.approx(y**b / b)
