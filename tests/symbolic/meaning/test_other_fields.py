"""Notation that has another usual sense in some field is not refuted on the first sense alone."""

import pytest

import eqcheck


@pytest.mark.parametrize(
    ("claim", "let"),
    [
        (r"(n)_k = \frac{n!}{(n-k)!}", ["n, k: natural", r"k \le n"]),
        ("(x^2)_x = 2x", ["x: real"]),
        ("(Ax, y) = (x, A^T y)", ["x, y: vector(n)", "A: matrix(n,n)"]),
        ("(x, y) = x^T y", ["x, y: vector(n)"]),
        (r"x \odot \operatorname{sign}(x) = |x|", ["x: vector(n)"]),
        (r"\operatorname{tr}(a \otimes b) = a \cdot b", ["a, b: vector(n)"]),
        (r"\begin{pmatrix} n \\ 2 \end{pmatrix} = \frac{n(n-1)}{2}", ["n: dimension"]),
        ("x_+ - x_- = x", ["x: real"]),
        (r"1/3 = 0.\dot{3}", []),
        (r"[x^k](1+x)^n = \binom{n}{k}", ["x: real", "n, k: natural"]),
        (r"\sum_{k \ne 0} \frac{1}{k^2} = \frac{\pi^2}{3}", []),
    ],
)
def test_it_is_no_false_alarm(claim, let):
    assert eqcheck.verify(claim, let, repair=False).status in ("proved", "tested", "undecided")


@pytest.mark.parametrize(
    ("claim", "let"),
    [
        ("(x)_2 = x^2", ["x: real"]),
        ("(Ax, y) = (x, A y)", ["x, y: vector(n)", "A: matrix(n,n)"]),
        ("|x + y| = |x| + |y|", ["x, y: vector(n)"]),
        (r"a \otimes b = b \otimes a", ["a, b: vector(n)"]),
        (r"\frac{d}{dx}[x^2] = x", ["x: real"]),
    ],
)
def test_what_fails_in_every_sense_is_refuted(claim, let):
    assert eqcheck.verify(claim, let, repair=False).status == "refuted"
