"""Notation met in research papers, with nothing declared. Each claim's truth follows by hand in a line."""

import pytest

import eqcheck


def verify(claim, let=()):
    return eqcheck.verify(claim, let, repair=False)


@pytest.mark.parametrize(
    "claim",
    [
        # typesetting
        r"e^{-{}^{(t - z)^2}{\mskip -5mu/\mskip -3mu}_{2}} = \exp(-(t - z)^2 / 2)",
        r"e^{^x/_2} = \sqrt{e^x}",
        r"a \{ {b + c\}} = a b + a c",
        r"\left. x^2 \right|_{_{x = 3}} = 9",
        r"(a + b)^2 = a^2 + 2 a b + b^2 \text{ (by expanding)}",
        r"(a + b)^2 = a^2 + 2 a b + b^2 \; (\text{since } a b = b a)",
        r"\begin{bmatrix} (-1)^2 (a)^- \\ -1 \end{bmatrix} = \begin{bmatrix} \max(-a, 0) \\ -1 \end{bmatrix}",
        # functions
        r"\log(BF(z; w) a) = \log BF(z; w) + \log a",
        r"Pd(s|u) (a + b) = a Pd(s|u) + b Pd(s|u)",
        r"\sum_{k=0}^{2} x[k] = x[0] + x[1] + x[2]",
        r"f(x_1, \dots, x_n) (a + b) = a f(x_1, \dots, x_n) + b f(x_1, \dots, x_n)",
        r"Z'(k, c) (A + B) = Z(k, c)' A + Z'(k, c) B",
        r"\sum_{i=1}^n \mathrm{softmax}(2 x_i) y_i = \sum_{i=1}^n \frac{e^{2 x_i} y_i}{\sum_{j=1}^n e^{2 x_j}}",
        # constants
        r"\mathbf{R} \odot \mathbf{e} \mathbf{e}^T = \mathbf{R}",
        r"\iota' x = \sum_i x_i",
        r"\cos \omega = \frac{e^{j \omega} + e^{-j \omega}}{2}",
        r"\mathbf{I}_{t,q} (\mathbf{x} + \mathbf{y}) = \mathbf{I}_{t,q} \mathbf{x} + \mathbf{I}_{t,q} \mathbf{y}",
        # expansions
        r"f(x) = f(a) + (x - a) f'(a) + \frac{(x - a)^2}{2} f''(a) + \ldots",
        r"f(x) = f(a) + f'(a) (x - a) + O((x - a)^2)",
        r"\log x \approx x - 1 - \frac{(x - 1)^2}{2}",
        r"e^{-x} \approx 1 - x",
        r"\mathbf{A} (\mathbf{x} + \mathbf{y}) + o_p(1) = \mathbf{A} \mathbf{x} + \mathbf{A} \mathbf{y} + o_p(1)",
        # indices
        r"\sum_{a \ne b} x_a x_b = (\sum_{a=1}^n x_a)^2 - \sum_{a=1}^n x_a^2",
        r"\sum_{k=0}^{n-1} (\mathbf{x}^{k+1} - \mathbf{x}^k) = \mathbf{x}^n - \mathbf{x}^0",
        r"\sum_{i=1}^n (y_i - x_i^T \beta)^2 = \|y - X \beta\|^2",
        r"\sum_{i=1}^n \mathbf{x}_i y_i = \mathbf{X}^T \mathbf{y}",
        r"\sum_j \psi_j^T B \psi_j = \mathrm{tr}(\Psi^T B \Psi)",
        r"\sum_{i=1}^n \sum_{j=1}^m a_{ij}^2 = \mathrm{tr}(A^T A)",
        r"\sum_{i=1}^n \lambda_i u_i u_i^T = U \Lambda U^T",
        r"(A B)_{ij} = \sum_k a_{ik} b_{kj}",
        # shapes
        r"(b^T \otimes a^T) (\Phi^T \otimes \Phi^T) = \mathrm{vec}(a b^T)^T (\Phi \otimes \Phi)^T",
        r"\|S\|_{G^{-1}}^2 = S^T G^{-1} S",
    ],
)
def test_a_true_step_holds(claim):
    assert verify(claim)


@pytest.mark.parametrize(
    "claim",
    [
        r"f(x) = f(a) + (x - a) f'(a) + (x - a)^2 f''(a) + \ldots",
        r"f(x) = f(a) + f'(a) (x - a) + O((x - a)^3)",
        r"\sum_{i=1}^n \mathrm{softmax}(2 x_i) y_i = \sum_{i=1}^n y_i",
        r"e^{{}^{x}/_{2}} = e^x / 2",
    ],
)
def test_a_false_step_is_refuted(claim):
    assert verify(claim).status == "refuted"


@pytest.mark.parametrize(
    "claim",
    [
        r"(a + o_p(1)) - (b + o_p(1)) = a - b",
        r"\sqrt{n} \, o_p(1) = o_p(1)",
        r"\sum_{i=1}^n (y_i - x_i^T \beta)^2 = \|y + X \beta\|^2",
    ],
)
def test_what_rests_on_a_guess_is_left_open(claim):
    assert verify(claim).status == "undecided"


def test_a_letter_in_the_claim_is_the_size_of_one_axis_only():
    # The residual of least squares vanishes for a square X, and for no other.
    claim = r"\frac{1}{n} \|y - X (X^T X)^{-1} X^T y\|^2 + y^T y = y^T y"
    verdict = verify(claim)
    assert not verdict
    assert "X: matrix(n, n)" not in verdict.defaults


def test_an_arrow_with_a_note_costs_only_its_own_step():
    for arrow in (r"\overset{p}{\to}", r"\xrightarrow[n \to \infty]{d}", r"\to_p"):
        steps = verify(rf"a (b + c) = a b + a c {arrow} 0").steps
        assert [step.status for step in steps] == ["proved", "undecided"]


def test_a_shifted_power_series_keeps_its_infinite_range():
    verdict = verify(r"\sum_{n=0}^\infty n a_n x^{n-1} = \sum_{n=0}^\infty (n + 1) a_{n+1} x^n")
    assert r"a_{n}: real for n in 0..\infty" in verdict.defaults
