"""The limits of an integral belong to the variable that they name."""

import pytest

import eqcheck


@pytest.mark.parametrize(
    ("claim", "let"),
    [
        (r"\int_{x=0}^1 \int_{y=0}^2 x \, dx \, dy = 1", []),
        (r"\int_{x=0}^1 \int_{y=0}^2 x \, dy \, dx = 1", []),
        (r"\int_{x=0}^1 \int_{y=0}^x y \, dx \, dy = 1/6", []),
        (r"\int_{x=0}^1 \int_{y=0}^2 \int_{z=0}^3 x y^2 \, dx \, dy \, dz = 4", []),
    ],
)
def test_named_limits_find_their_differential(claim, let):
    assert eqcheck.verify(claim, let, repair=False).status in ("proved", "tested")


@pytest.mark.parametrize(
    ("claim", "let"),
    [
        (r"\int_{x=0}^1 \int_{y=0}^2 x \, dx \, dy = 2", []),
    ],
)
def test_the_order_of_the_differentials_proves_nothing(claim, let):
    assert eqcheck.verify(claim, let, repair=False).status == "refuted"


@pytest.mark.parametrize(
    ("claim", "let"),
    [
        (r"\int_{x=0}^2 u \, du = 8", ["u = x^2", "x: real"]),
        (r"\int_0^2 x \, d(x^2) = 16/3", []),
        (r"\int_0^1 x \, dF = 2/3", ["F = x^2", "x: real"]),
    ],
)
def test_a_substitution_is_no_false_alarm(claim, let):
    assert eqcheck.verify(claim, let, repair=False).status == "undecided"
