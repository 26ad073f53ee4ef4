"""The entries of a unit vector do not vary independently. A formula that is given must have the true value."""

from __future__ import annotations

import math
from contextlib import suppress

import pytest
from scipy.special import i0

import eqcheck


@pytest.mark.parametrize("over", ["x: sphere(2)", "x: stiefel(2, 1)"])
@pytest.mark.parametrize(("kernel", "truth"), [("|x_1 x_2|", 2.0), (r"\exp(x_1 x_2)", 2 * math.pi * i0(0.5))])
def test_on_the_circle(kernel: str, truth: float, over: str) -> None:
    """At the angle t, x_1 x_2 is sin(2 t) / 2."""
    with suppress(eqcheck.NoClosedForm):
        assert float(eqcheck.closed_form(kernel, over).evaluate({})) == pytest.approx(truth)
