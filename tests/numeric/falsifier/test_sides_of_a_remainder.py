"""The variable of an O(...) term goes to 0 from the sides that are declared: |x| is x above 0, and -x below."""

import pytest

import eqcheck


@pytest.mark.parametrize(
    ("let", "true_for"),
    [
        (["x: interval(-1, 0)"], "-x"),
        (["x: real", "x < 0"], "-x"),
        ([r"x \in [0, 1]"], "x"),
        (["x: real", "2 x > 0"], "x"),
        (["x: interval(-1, 1)"], None),
        (["x: real", "x > -1"], None),
    ],
)
@pytest.mark.parametrize("leading", ["x", "-x"])
def test_the_modulus(let, true_for, leading):
    status = eqcheck.verify(f"|x| = {leading} + O(x^2)", let, repair=False).status
    assert status in (("tested", "proved") if leading == true_for else ("refuted",))
