"""An inequality, a set or a chain of equations ties a name to a random one, as one equation does."""

import pytest

import eqcheck


@pytest.mark.parametrize(
    ("claim", "let"),
    [
        ("E[y] = y", [r"X \sim N(0,1)", "y: real", "y > X"]),
        ("E[y] = y", [r"X \sim N(0,1)", r"y \in \{X, -X\}"]),
        ("E[y] = y", [r"X \sim N(0,1)", "y, z: real", "y + z = 0", "z + X = 0"]),
    ],
)
def test_the_name_is_not_taken_out_of_a_mean(claim, let):
    assert eqcheck.verify(claim, let, repair=False).status == "undecided"


@pytest.mark.parametrize(
    ("claim", "let"),
    [
        ("E[c X] = c E[X]", ["X: random", "c: real", r"X \le c"]),
        ("E[c] = c", [r"X \sim U(0, c)", "c: positive", "X < c"]),
    ],
)
def test_a_constant_may_bound_a_variable(claim, let):
    assert eqcheck.verify(claim, let, repair=False).status in ("proved", "tested")
