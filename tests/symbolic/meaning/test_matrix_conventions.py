"""Conventions of matrix algebra that must not raise an alarm, each beside a slip that must."""

import pytest

import eqcheck

SYLVESTER = ["A: matrix(n, n)", "B: matrix(m, m)", "X: matrix(n, m)"]
FOURIER = ["W: complex matrix(N, N)", r"W_{kn} = e^{-2 \pi i (k-1)(n-1)/N}"]
SQUARE = ["A, B: matrix(n, n)", "f: analytic"]
COMPLEX = ["z: complex vector(n)"]


def status(claim, let):
    return eqcheck.verify(claim, let, repair=False).status


@pytest.mark.parametrize(
    ("true", "false", "let"),
    [
        (
            r"\operatorname{vec}(A X + X B) = (I \otimes A + B^T \otimes I) \operatorname{vec}(X)",
            r"\operatorname{vec}(A X + X B) = (I \otimes A + B \otimes I) \operatorname{vec}(X)",
            SYLVESTER,
        ),
        (r"W^T = W", r"W^H = W", FOURIER),
        (r"f(A B) A = A f(B A)", r"f(A B) A = A f(A B)", SQUARE),
        (r"\nabla_z z^H z = 2 z", r"\nabla_z z^H z = 3 z", COMPLEX),
        (r"\nabla_z z^H z = z", r"\nabla_z z^H z = -z", COMPLEX),
    ],
)
def test_the_convention_is_followed(true, false, let):
    assert status(true, let) in ("proved", "tested")
    assert status(false, let) == "refuted"


def test_the_determinant_of_an_entry_may_be_a_minor():
    assert status(r"\det A = \sum_{j=1}^n (-1)^{j+1} A_{1j} \det([A]_{1j})", SQUARE) == "undecided"


@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        (r"A B \ne B A", "undecided"),
        (r"(a + b)^2 \ne a^2 + b^2", "undecided"),
        (r"(A B)^T \ne B^T A^T", "refuted"),
        (r"a^2 - 1 \ne 0", "refuted"),
        (r"a^2 + 1 \ne 0", "proved"),
    ],
)
def test_two_formulas_may_be_said_to_differ_in_general(claim, expected):
    assert status(claim, [*SQUARE, "a, b: real"]) == expected
