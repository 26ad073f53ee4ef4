"""Results against those of textbooks, by `verify`, and against their length."""

import re

import mpmath
import numpy as np
import pytest

import eqcheck
from eqcheck import Divergent, InputError, NoClosedForm, simplify, verify

NORMAL = "m: vector(p)", "S: spd(p)", r"x \sim \mathcal{N}(m, S)"
WISHART = "V: spd(p)", r"\nu: positive", r"\nu > p + 3", r"X \sim \mathcal{W}(V, \nu)"
REGRESSION = "X: matrix(n, p)", "y: vector(n)", r"\beta: vector(p)", r"\lambda: positive"
KALMAN = "H: matrix(k, n)", "P: spd(n)", "R: spd(k)"
SAMPLE = "x_i: vector(p) for i in 1..n", r"\mu: vector(p)", r"\Sigma: spd(p)"

TASKS = {
    "gradient": (r"\nabla_\beta \|y - X \beta\|^2", REGRESSION, r"2 X^\top (X \beta - y)"),
    "gradient by entries": (
        r"\nabla_\beta \left[y^\top X \beta - \mathbf{1}^\top \exp(X \beta)\right]",
        REGRESSION,
        r"X^\top (y - \exp(X \beta))",
    ),
    "Jacobian in a defined name": (
        r"\frac{\partial}{\partial x} \operatorname{softmax}(x)",
        ("x: vector(K)", r"s = \operatorname{softmax}(x)"),
        r"\operatorname{diag}(s) - s s^\top",
    ),
    "responsibilities": (
        r"\frac{\partial}{\partial m_k} \log \sum_{j=1}^K w_j \mathcal{N}(x; m_j, 1)",
        (
            "x: real",
            "m_k: real for k in 1..K",
            "w: simplex(K)",
            r"r_k = w_k \mathcal{N}(x; m_k, 1) / \sum_{j=1}^K w_j \mathcal{N}(x; m_j, 1) for k in 1..K",
        ),
        "r_k (x - m_k)",
    ),
    "mean": (r"\mathrm{E}[x x^\top]", NORMAL, r"S + m m^\top"),
    "outer product of scores": (
        r"\mathrm{E}[\nabla_m \log \mathcal{N}(x; m, S) \nabla_m \log \mathcal{N}(x; m, S)^\top]",
        NORMAL,
        "S^{-1}",
    ),
    "ratio of gamma functions": (
        r"\mathrm{Cov}[x]",
        ("S: spd(p)", r"\nu: positive", r"\nu > 2", r"x \sim t(0, S, \nu)"),
        r"\frac{\nu}{\nu - 2} S",
    ),
    "second moment of an inverse": (
        r"\mathrm{Var}[(X^{-1})_{11}]",
        WISHART,
        r"\frac{2 (V^{-1})_{11}^2}{(\nu - p - 1)^2 (\nu - p - 3)}",
    ),
    "entropy of a law": (r"H(\mathrm{Exp}(b))", ("b: positive",), r"1 - \log b"),
    "entropy of a variable": ("H[x]", ("b: positive", r"x \sim \mathrm{Exp}(b)"), r"1 - \log b"),
    "divergences under a sum": (
        r"\sum_{j=1}^J \mathrm{KL}(\mathcal{N}(m_j, v_j) \| \mathcal{N}(0, 1))",
        ("m: vector(J)", "v: positive vector(J)"),
        r"\frac{1}{2} \sum_{j=1}^J (m_j^2 + v_j - 1 - \log v_j)",
    ),
    "divergence of labels": (
        r"\mathrm{KL}(\mathrm{Cat}(a) \| \mathrm{Cat}(b))",
        ("a, b: simplex(K)",),
        r"\sum_{k=1}^K a_k \log \frac{a_k}{b_k}",
    ),
    "cases that are a modulus": (
        r"\mathrm{E}[|x|]",
        ("m: real", r"x \sim \mathrm{Laplace}(m, 1)"),
        "|m| + e^{-|m|}",
    ),
    "weights named pi": (
        r"\arg\max_\pi \sum_{k=1}^K N_k \log \pi_k",
        (r"\pi: simplex(K)", "N: positive vector(K)"),
        r"\frac{N}{\sum_{k=1}^K N_k}",
    ),
    "optimum entry by entry": (
        r"\arg\max_d \log \mathcal{N}(x; 0, \operatorname{diag}(d))",
        ("x, d: positive vector(p)",),
        r"x \odot x",
    ),
    "Woodbury": (r"(P^{-1} + H^\top R^{-1} H)^{-1} H^\top R^{-1} (H P H^\top + R)", KALMAN, r"P H^\top"),
    "ones": (r"\det(I_n + b \mathbf{1} \mathbf{1}^\top)", ("b: positive",), "1 + n b"),
    "square under a trace": (
        r"\operatorname{tr}(A B B^\top A^\top - 2 A B Y^\top + Y Y^\top)",
        ("A: matrix(n, p)", "B: matrix(p, q)", "Y: matrix(n, q)"),
        r"\|Y - A B\|_F^2",
    ),
    "scatter matrix": (
        r"\sum_{i=1}^n x_i x_i^\top - n \bar{x} \bar{x}^\top",
        (*SAMPLE, r"\bar{x} = \frac{1}{n} \sum_{i=1}^n x_i", r"S = \sum_{i=1}^n (x_i - \bar{x}) (x_i - \bar{x})^\top"),
        "S",
    ),
}


def size(latex: str) -> int:
    return len(re.findall(r"\\[A-Za-z]+|[^\s{}]", re.sub(r"\\left|\\right", "", latex)))


@pytest.mark.parametrize("task", TASKS)
def test_the_result_is_the_textbooks(task):
    expression, let, answer = TASKS[task]
    result = simplify(expression, let, timeout=60)
    assert verify(f"{result.latex} = {answer}", let, timeout=60).status in ("proved", "tested")
    assert size(result.latex) <= 1.5 * size(answer)


def test_products_keep_their_orientation():
    assert simplify(r"\frac{d}{dt} t x^\top \beta", ("t: real", r"x, \beta: vector(p)")).latex == r"x^\top \beta"


def test_a_second_moment_of_an_inverse_says_when_it_exists():
    result = simplify(r"\mathrm{E}[X^{-2}]", ("V: spd(p)", r"\nu: positive", r"X \sim \mathcal{W}(V, \nu)"), timeout=60)
    assert verify(result.conditions[-1], (r"\nu: positive", "p: dimension", r"\nu > p + 3"))
    # For p = 1 it is the second moment of an inverse gamma law.
    assert result.evaluate({"V": [[2]], r"\nu": 7})[0, 0] == pytest.approx(1 / (2**2 * 5 * 3))


@pytest.mark.parametrize(
    ("expression", "let", "error"),
    [
        (r"\int_0^1 x^{-2} dx", (), Divergent),
        (r"\mathrm{E}[\log(1 + e^x)]", ("m: real", r"x \sim \mathcal{N}(m, 1)"), NoClosedForm),
        (r"\arg\max_x \sum_{k=1}^K x_k^2", ("x: positive vector(K)",), NoClosedForm),
        ("a = b", (), InputError),
        ("A + x", ("A: matrix(n, n)", "x: vector(n)"), InputError),
    ],
)
def test_no_result_is_an_error(expression, let, error):
    with pytest.raises(error):
        simplify(expression, let, timeout=2)


@pytest.mark.parametrize("module", ["numpy", "mpmath", "jax", "torch"])
def test_code_for_a_vector(module):
    library = pytest.importorskip(module)
    gradient = simplify(TASKS["gradient by entries"][0], REGRESSION).lambdify(module)
    X, y, beta = np.array([[1, 2], [0.5, -1], [0, 0.25]]), np.array([1.0, 0, 2]), np.array([0.5, -0.25])
    arguments = [library.tensor(each) if module == "torch" else each for each in (X, y, beta)]
    value = gradient(*arguments)
    entries = [float(each) for each in (value if isinstance(value, mpmath.matrix) else np.ravel(value))]
    assert entries == pytest.approx(X.T @ (y - np.exp(X @ beta)), rel=1e-5)


@pytest.mark.parametrize("task", ["gradient", "mean", "Woodbury", "optimum entry by entry"])
def test_verify_confirms_the_derivation(task, tmp_path):
    expression, let, _ = TASKS[task]
    (tmp_path / "appendix.tex").write_text(simplify(expression, let, timeout=60).steps.document)
    report = eqcheck.verify_document(tmp_path / "appendix.tex", cache=False, timeout=60)
    assert report.checks and {str(check.status) for check in report} <= {"proved", "tested"}


def test_jupyter_shows_the_formula_and_the_derivation():
    result = simplify(r"\int_0^\infty e^{-b x} dx", "b: real")
    assert result._repr_markdown_().split() == r"$\frac{1}{b} \quad \text{if } b \gt 0$".split()
    assert result.steps._repr_latex_().startswith(r"$$\begin{aligned}")


@pytest.mark.parametrize("declaration", ["x_i: real for i in 1..n", "x: vector(n)"])
def test_a_result_names_no_member_outside_its_family(declaration):
    formula = simplify(
        r"\sum_{i=1}^n x_i \begin{cases} 7 & i = n \\ x_{i+1} & \text{otherwise} \end{cases}", declaration
    )
    assert formula.evaluate({"x": [1, 2, 5]}) == 1 * 2 + 2 * 5 + 5 * 7


def test_counting_the_terms_needs_a_sum_that_does_not_run_backwards():
    formula = simplify(r"\sum_{i=3}^n x", ["n: natural", "x: real"])
    assert formula.conditions == (r"n \ge 2",)
    assert formula.evaluate({"n": 5, "x": 2}) == 6
    with pytest.raises(eqcheck.Error):
        formula.evaluate({"n": 0, "x": 2})
    assert not simplify(r"\sum_{i=1}^n x", ["n: natural", "x: real"]).conditions
