"""The errata of docs/matrix-cookbook.md. NumPy alone confirms each, and then eqcheck must agree with it."""

import math

import numpy as np
import pytest
from numpy.linalg import det, inv, matrix_rank, pinv
from scipy import integrate

import eqcheck

RANDOM = np.random.default_rng(0)
A, B, X = RANDOM.normal(size=(3, 4, 4))
S, T = A + A.T, B + B.T
a, b, x = RANDOM.normal(size=(3, 4))
tr, eye = np.trace, np.eye(4)
SQUARE = ["A, B, X: matrix(n, n)", "S, T: symmetric(n)", "a, b, x: vector(n)"]


def gradient(function, at):
    steps = 1e-6 * np.eye(at.size).reshape(-1, *at.shape)
    return np.reshape([(function(at + step) - function(at - step)) / 2e-6 for step in steps], at.shape)


def determinant_of_four(middle):
    cubic = tr(A) ** 3 / 6 - tr(A) * tr(A @ A) / 2 + tr(A @ A @ A) / 3
    return 1 + det(A) + tr(A) + middle - tr(A @ A) / 2 + cubic


def rayleigh_gradient(first_denominator):
    return 2 * A.T @ A @ x / first_denominator - 2 * (x @ A.T @ A @ x) * B.T @ B @ x / (x @ B.T @ B @ x) ** 2


def ratio_gradient(symmetric_part):
    inverse = inv(A + X.T @ S @ X)
    return -2 * S @ X @ symmetric_part(inverse @ X.T @ T @ X @ inverse) + 2 * T @ X @ symmetric_part(inverse)


def inverse_wishart_mass(exponent, m=7):
    return integrate.quad(lambda v: v**exponent * np.exp(-1 / (2 * v)), 0, np.inf)[0] / 2 ** (m / 2) / math.gamma(m / 2)


def second_order(constant, epsilon=1e-4):
    return constant + epsilon * tr(A) + epsilon**2 * (tr(A) ** 2 - tr(A @ A)) / 2


OBLIQUE, SINGULAR, P = np.array([[1.0, 0], [1, 0]]), np.zeros((2, 2)), 0.6
VEC = X.T.ravel()

# fmt: off
# The true, the printed and the corrected value; then a claim, and the printed and the right text for its `@`.
ERRATA = {
    27: (det(eye + A), determinant_of_four(1 / 2 + tr(A) ** 2), determinant_of_four(tr(A) ** 2 / 2),
         r"\det(I + A) = 1 + \det A + \tr A + @ - \tr(A^2) / 2 + \tr(A)^3 / 6 - \tr(A) \tr(A^2) / 2 + \tr(A^3) / 3",
         r"1/2 + \tr(A)^2", r"\tr(A)^2 / 2", ["A: matrix(4, 4)"]),
    28: (det(eye + 1e-4 * A), second_order(1 + det(A)), second_order(1),
         r"\det(I + h A) \approx @ + h \tr A + h^2 \tr(A)^2 / 2 - h^2 \tr(A^2) / 2",
         r"1 + \det A", "1", [*SQUARE, r"h \to 0"]),
    92: (gradient(lambda X: a @ X.T @ X @ b, X), np.outer(a, b) @ X.T + X @ np.outer(a, b),
         X @ np.outer(b, a) + X @ np.outer(a, b),
         r"\nabla_X a^T X^T X b = @ + X a b^T", "a b^T X^T", "(a b^T X^T)^T", SQUARE),
    95: (gradient(lambda x: (x @ A.T @ A @ x) / (x @ B.T @ B @ x), x), rayleigh_gradient(x @ B @ B @ x),
         rayleigh_gradient(x @ B.T @ B @ x),
         r"\nabla_x \frac{x^T A^T A x}{x^T B^T B x} = 2 \frac{A^T A x}{x^T @ B x}"
         r" - 2 \frac{x^T A^T A x B^T B x}{(x^T B^T B x)^2}", "B", "B^T", SQUARE),
    127: (gradient(lambda X: tr(inv(A + X.T @ S @ X) @ X.T @ T @ X), X), ratio_gradient(lambda m: m),
          ratio_gradient(lambda m: (m + m.T) / 2),
          r"\nabla_X \tr((@ + X^T S X)^{-1} X^T T X) = 2 T X (@ + X^T S X)^{-1}"
          r" - 2 S X (@ + X^T S X)^{-1} X^T T X (@ + X^T S X)^{-1}", "A", "C", [*SQUARE, "C: symmetric(n)"]),
    344: (1, inverse_wishart_mass(-(7 - 2) / 2), inverse_wishart_mass(-(7 + 2) / 2),
          r"\int_0^\infty v^{-(7 @ 2)/2} e^{-1/(2v)} dv = 2^{7/2} \Gamma(7/2)", "-", "+", []),
    383: (P, 2 * P * P + P * (P * (1 - P) - P**2), 2 * P * P + P * (P * (1 - P) - P**2) + P * (1 - P) * (1 - 2 * P),
          r"E[y^3] = 2 m (v + m^2) + m (v - m^2) @", "", "+ E[(y - m)^3]",
          ["y: random", "m = E[y]", r"v = \operatorname{Var}[y]"]),
    426: (pinv(OBLIQUE), OBLIQUE, OBLIQUE.T / 2, "@^+ = @", "A", "S", [*SQUARE, "A A = A", "S S = S"]),
    516: (0, det(SINGULAR) ** matrix_rank(SINGULAR), det(SINGULAR) ** 2,
          r"\det(A \otimes B) = @", r"\det(A)^{\operatorname{rank} B} \det(B)^{\operatorname{rank} A}",
          r"\det(A)^n \det(B)^n", SQUARE),
    524: (a @ X @ B @ X.T @ b, VEC @ np.kron(B, np.outer(b, a)) @ VEC, VEC @ np.kron(B.T, np.outer(b, a)) @ VEC,
          r"a^T X B X^T b = \operatorname{vec}(X)^T (@ \otimes b a^T) \operatorname{vec}(X)", "B", "B^T", SQUARE),
}
# fmt: on


@pytest.mark.parametrize("number", ERRATA)
def test_the_erratum(number):
    truth, printed, corrected, claim, wrong, right, let = ERRATA[number]
    assert not np.allclose(truth, printed, rtol=1e-3)
    assert np.allclose(truth, corrected, rtol=1e-5, atol=1e-7)
    claim = claim.replace(r"\tr", r"\operatorname{tr}")
    assert eqcheck.verify(claim.replace("@", wrong), let, repair=False).status == "refuted"
    assert eqcheck.verify(claim.replace("@", right), let, repair=False)
