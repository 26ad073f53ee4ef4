"""Claims as textbooks spell them, through the public API. The labels are model-labelled."""

import pytest

import eqcheck

NORMAL = ["m: real", "a: positive", r"X \sim N(m, 1)", r"Z \sim N(0, 1)"]
FAMILY = r"X_i \sim N(0, 1) for i in 1..n"
HIERARCHY = [r"\theta \sim N(0, 1)", r"X \sim N(\theta, 1)"]
SQUARE = ["A: matrix(n, n)", "D: diagonal(n)", "L: lower(n)", "S: spd(n)", "x: vector(n)"]


def verify(claim, let=(), over=()):
    return eqcheck.verify(claim, let, over, timeout=120, repair=False)


@pytest.mark.parametrize(
    ("claim", "let"),
    [
        (r"E X^2 - (E X)^2 = 1", NORMAL),
        (r"E|Z| = \sqrt{2 / \pi}", NORMAL),
        (r"P(|Z| \le a) = 2 \Phi(a) - 1", NORMAL),
        (r"E X_i^2 = 1", FAMILY),
        (r"P(X_i \le 0) = 1/2", FAMILY),
        (r"E[E_X[X^2]] = 2", HIERARCHY),
        (r"\int_0^1 \int_0^1 \frac{dx \, dy}{(1 + x)(1 + y)} = (\log 2)^2", ()),
        (r"\int_{-1}^1 \mathbb{1}[0 < x < \infty] \, dx = 1", ()),
        (r"\mathbf{1}^T (I - \frac{1}{n} \mathbf{1}\mathbf{1}^T) x = 0", SQUARE),
        (r"x^T 11^T x = (\sum_i x_i)^2", SQUARE),
        (r"2\mathbf{1}^T x = 2 \sum_i x_i", SQUARE),
        (r"\nabla_{xx} x^T S x = \nabla^2_{xx} x^T S x = 2 S", SQUARE),
        (r"\sum_n (a_n + b_n) = \sum_n a_n + \sum_n b_n", ()),
        (r"x^T y = \sum_i x_i y_i", ()),
        (r"\sum_i a_i = \sum_n a_n", ()),
        (r"\sum_{k=1}^K 2 a_k = 2 \sum_k a_k", ()),
        (r"(I_1 + I_2) - I_2 = I_1", ()),
        (r"5 + 5.5 = \mathbf{10.5}", ()),
        (r"S^{1/2} S^{T/2} = S", SQUARE),
        (r"\frac{\partial}{\partial S_{ij}} x^T S x = (2 - \delta_{ij}) x_i x_j", SQUARE),
        (r"(a, b) \cdot (c, d) = a c + b d", "a, b, c, d: real"),
        (r"\frac{df}{dx}(2) = 4", "f(x) = x^2"),
        (r"\frac{df}{dx}(1 + x) = 2 x (1 + x)", "f(x) = x^2"),
        (r"\frac{\partial f}{\partial x}(y, x) = 2 x y", "f(x, y) = x^2 y"),
        (r"\frac{\partial}{\partial D} \operatorname{tr}(D A) = A \odot I", SQUARE),
    ],
)
def test_proved(claim, let):
    assert verify(claim, let).status == "proved"


@pytest.mark.parametrize(
    ("claim", "let"),
    [
        (r"E X^2 = 1", NORMAL),
        (r"x^T y = \sum_i x_i^2 y_i", ()),
        (r"\frac{\partial f}{\partial x}(1, 2) = 2", "f(x, y) = x^2 y"),
        (r"E_\theta[E_X[X^2]] = E_X[X^2]", HIERARCHY),
        (r"\int_0^{2 \pi} e^{i (n - m) x} \, dx = 0", "n, m: natural"),
        (r"\int_0^\infty (c^2 - 2)^2 e^{-(c^2 - 2)^2 x} \, dx = 1", "c: real"),
    ],
)
def test_refuted(claim, let):
    assert verify(claim, let).status == "refuted"


@pytest.mark.parametrize(
    ("claim", "let", "reason"),
    [
        (r"E[X] = \theta", HIERARCHY, "may be meant as given it"),
        (r"\frac{\partial}{\partial L} \log |L L^T| = 2 \operatorname{diag}(L)^{-1}", SQUARE, "may be meant to stay"),
        (r"\sum_{i=1}^n p_i \log(p_i / q_i) \ge 0", (), "is a probability distribution"),
        (r"\operatorname{tr} A = \sum_i a_{ii}", SQUARE, "may be a part or a power of A"),
        (r"\sum_j A_j x_j = A x", SQUARE, "may be a part or a power of A"),
        (r"\det S = \prod_{i=1}^n \lambda_i", SQUARE, "may be an eigenvalue"),
        (r"a_3 = 9", "a_n = n^2", "another term of the sequence"),
        (r"\sum_{n=1}^N \bm{x}_n \bm{x}_n^T = \bm{X}^T \bm{X}", r"\bm{X}: matrix(N, D)", "may be a part"),
        (r"\operatorname{erfc}^{-1}(1) = 0", (), "the inverse function"),
        (r"\sum_i X_{id} y_i = (\bm{X}^T y)_d", [r"\bm{X}: matrix(N, D)", "y: vector(N)"], "may be a part"),
        (r"6.28 \approx 6", (), "how close"),
        (r"\|Q x\| = \|x\|", (), "orthonormal columns"),
    ],
)
def test_what_authors_leave_unsaid_is_no_false_alarm(claim, let, reason):
    verdict = verify(claim, let)
    assert verdict.status == "undecided"
    assert reason in verdict.reason


def test_logarithms_may_be_proportional_up_to_an_added_constant():
    claim, let = r"\log N(x; m, s) \propto -(x - m)^2 / @", ["x, m: real", "s: positive"]
    assert verify(claim.replace("@", "(2 s)"), let, "m").status == "proved"
    assert verify(claim.replace("@", "s"), let, "m").status == "refuted"


def test_no_condition_is_offered_that_the_witness_meets():
    verdict = verify("(3 x - 1)^2 + (7 y - 2)^4 > 0", "x, y: real")
    assert verdict.witness.values == {"x": "1/3", "y": "2/7"}
    assert "holds if" not in verdict.reason


def test_a_definition_of_one_term_defines_the_next():
    assert verify(r"a_{n+1} - a_n = 2 n + 1", "a_n = n^2").status == "proved"
    assert verify(r"a_{n+1} - a_n = 2 n", "a_n = n^2").status == "refuted"
