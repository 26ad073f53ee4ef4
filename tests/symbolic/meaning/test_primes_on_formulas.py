"""Primes and bracketed orders on a formula in scalars are derivatives."""

import pytest

import eqcheck


@pytest.mark.parametrize(
    ("claim", "let"),
    [
        ("(x^3)'' = 6x", ["x: real"]),
        ("(x^3)'' = 6x", []),
        ("(x^3)''' = 6", ["x: real"]),
        (r"((\sin x)')' = -\sin x", []),
        ("(x + 1)' = 1", []),
    ],
)
def test_each_prime_differentiates(claim, let):
    assert eqcheck.verify(claim, let, repair=False).status in ("proved", "tested")


@pytest.mark.parametrize(
    ("claim", "let"),
    [
        ("(x^3)'' = 3x^2", ["x: real"]),
    ],
)
def test_a_lost_prime_is_refuted(claim, let):
    assert eqcheck.verify(claim, let, repair=False).status == "refuted"


@pytest.mark.parametrize(
    ("claim", "let"),
    [
        ("(x)' = 1", ["x: real"]),
        ("(t^2 x)' = 2 t x", ["t, x: real"]),
        (r"(\sin x)^{(4)} = \sin x", ["x: real"]),
        ("(x^n)^{(n)} = n!", ["x: real", "n: dimension"]),
    ],
)
def test_an_unclear_derivative_is_no_false_alarm(claim, let):
    assert eqcheck.verify(claim, let, repair=False).status in ("proved", "tested", "undecided")
