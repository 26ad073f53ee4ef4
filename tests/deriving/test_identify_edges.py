"""Kernels that only look like a law's."""

from contextlib import suppress

import pytest

import eqcheck

COIN = ["x: natural", r"x \le 1"]


@pytest.mark.parametrize(("kernel", "over"), [("2 - 3 x", COIN), ("2 x - 3", ["x: dimension", r"x \le 4"])])
def test_weights_of_both_signs_are_no_law(kernel: str, over: list[str]) -> None:
    with pytest.raises(eqcheck.Divergent):
        eqcheck.identify(kernel, over)


def test_a_weight_that_may_be_negative_gives_a_condition() -> None:
    assert eqcheck.identify("c^x", COIN, "c: real").conditions
    assert not eqcheck.identify("c^x", COIN, "c: positive").conditions


def test_one_value_of_a_count_is_not_negligible() -> None:
    """The integral is 1, but 0 at k = 0, so the law is not Poisson's."""
    with suppress(eqcheck.NoClosedForm):
        assert eqcheck.identify(r"\frac{1}{k!} \int_0^\infty k e^{-k t} dt", "k: natural").name != "Poisson"


def test_reversed_infinite_limits_are_no_marginal() -> None:
    """The kernel is 2 N(y; 0, 2) - N(y; 0, 3/2), whose mass is 1."""
    kernel = r"2 N(y; 0, 2) + \int_\infty^{-\infty} N(y; x, 1) N(x; 0, 1/2) dx"
    with suppress(eqcheck.NoClosedForm):
        density = eqcheck.identify(kernel, "y: real").density()
        assert float(density.evaluate({"y": 0})) == pytest.approx(0.564190 - 0.325735, abs=1e-5)
