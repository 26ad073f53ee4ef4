"""A name that an equation ties to a random one is no constant of a mean."""

import pytest

import eqcheck

NORMAL = [r"X \sim \mathcal{N}(0, 1)", "y: real", "y + X = 1"]
ANY_LAW = ["X, Z: random", "y: real", "y + X = 1"]


# In each, y = 1 - X varies, so its mean is not y and its variance is not 0.
@pytest.mark.parametrize(
    ("claim", "let"),
    [
        ("E[y] = y", NORMAL),
        (r"\operatorname{Var}(y) = 0", NORMAL),
        ("m = y", [*NORMAL, "m = E[y]"]),
        ("E[y] = y", [NORMAL[0], "y: real", "W = 2 X", "y + W = 1"]),
        ("E[k] = k", [r"X \sim \mathrm{Poisson}(2)", "k: integer", "k + X = 1"]),
        ("E[y] = y", ANY_LAW),
        (r"E[y \mid Z] = y", ANY_LAW),
    ],
)
def test_it_is_not_taken_out_of_a_mean(claim, let):
    verdict = eqcheck.verify(claim, let)
    assert verdict.status == "undecided"
    assert "makes a name random" in verdict.reason


@pytest.mark.parametrize(
    ("claim", "let"),
    [
        ("E[a] = a", [*NORMAL, "a: real"]),
        ("E[m X] = m^2", ["X: random", "m: real", "E[X] = m"]),
        ("E[X] + E[Y] = c", ["X, Y: random", "c: real", "X + Y = c"]),
    ],
)
def test_other_constants_stay_constant(claim, let):
    assert eqcheck.verify(claim, let).status == "proved"
