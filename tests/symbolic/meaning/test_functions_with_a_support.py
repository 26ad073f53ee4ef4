"""A function that is defined on a support is not refuted by what its formula does outside it."""

import pytest

import eqcheck


@pytest.mark.parametrize(
    ("claim", "let"),
    [
        (r"\int_{-\infty}^\infty f(x) dx = 1", ["f(x) = e^{-x}, x > 0"]),
        (r"\int_{-1}^1 f(x) dx = 1", [r"f(x) = 2x, x \in (0, 1)"]),
    ],
)
def test_it_is_no_false_alarm(claim, let):
    assert eqcheck.verify(claim, let, repair=False).status in ("proved", "tested", "undecided")


@pytest.mark.parametrize(
    ("claim", "let"),
    [
        (r"\int_0^\infty f(x) dx = 2", ["f(x) = a e^{-a x}, a > 0"]),
    ],
)
def test_a_condition_on_another_name_is_no_support(claim, let):
    assert eqcheck.verify(claim, let, repair=False).status == "refuted"
