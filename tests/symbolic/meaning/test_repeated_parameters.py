"""A definition that repeats an index or an argument speaks only of the diagonal."""

import pytest

import eqcheck


@pytest.mark.parametrize(
    ("claim", "let"),
    [
        ("h_{12} = x_2^2", ["h_{ii} = x_i^2", "x_i: real for i in 1..n"]),
        ("h_{12} > 0", ["h_{ii}: positive for i in 1..n"]),
        ("k(x, y) = 1", ["k(x, x) = 1"]),
    ],
)
def test_it_says_nothing_off_the_diagonal(claim, let):
    assert eqcheck.verify(claim, let, repair=False).status in ("refuted", "undecided")


@pytest.mark.parametrize(
    ("claim", "let"),
    [
        ("h_{11} = x_1^2", ["h_{ii} = x_i^2", "x_i: real for i in 1..n"]),
        ("k(y, y) = y^2", ["k(x, x) = x^2"]),
    ],
)
def test_it_holds_all_along_the_diagonal(claim, let):
    assert eqcheck.verify(claim, let, repair=False).status in ("proved", "tested")
