"""The argument of a function may go on after a bracket, or after a Kronecker sign."""

import pytest

import eqcheck


@pytest.mark.parametrize(
    ("claim", "let"),
    [
        (r"\cos (n+1) x = \cos nx \cos x - \sin nx \sin x", ["x: real", "n: natural"]),
        (r"\sin (2n+1)\pi = 0", ["n: natural"]),
        (r"\sinh (a+b) t = \sinh at \cosh bt + \cosh at \sinh bt", ["a, b, t: real"]),
        (r"\operatorname{Re}(a+ib)(c+id) = ac - bd", ["a, b, c, d: real"]),
        (r"\operatorname{Re}(1+z)^2 = \operatorname{Re}(1 + 2z + z^2)", ["z: complex"]),
        (r"\det A \otimes B = (\det A)^m (\det B)^n", ["A: matrix(n,n)", "B: matrix(m,m)"]),
    ],
)
def test_it_is_no_false_alarm(claim, let):
    assert eqcheck.verify(claim, let, repair=False).status in ("proved", "tested", "undecided")


@pytest.mark.parametrize(
    ("claim", "let"),
    [
        (r"\cos (n+1) x = \cos nx \cos x + \sin nx \sin x", ["x: real", "n: natural"]),
    ],
)
def test_what_fails_either_way_is_refuted(claim, let):
    assert eqcheck.verify(claim, let, repair=False).status == "refuted"
