"""Each piece of notation, in a claim whose truth is known from the textbooks."""

import pytest

import eqcheck
from eqcheck.numeric.falsifier import Survival, falsify
from eqcheck.symbolic.deadline import NEVER
from eqcheck.symbolic.latex.names import canonical_name
from eqcheck.symbolic.reading import read_claims, read_kernel

MATRICES = "A, B: matrix(n, n)\nC: matrix(m, n)\nx, y: vector(n)\nS: spd(n)"
SAMPLE = "x_i, y_i: real for i in 1..n"

TRUE = [
    # transposes and inverses
    (r"(AB)^\mathrm{T} = B^{\operatorname{T}} A^{\!\mathsf{T}\!} = B^t A' = B^\intercal A^{\prime}", MATRICES),
    (r"A^{-\top} = (A^{-1})^T = A^{-\operatorname{T}}", MATRICES),
    (r"T^\mathrm{T} T = (T^T T)^T", "T: matrix(m, n)"),
    (r"(1 + r)^T = e^{T \ln(1 + r)}", "r: positive"),
    (r"S^{1/2} S^{-1} S^{1/2} = I", MATRICES),
    (r"x' + x = 2 x + 1", "x: real\nx' = x + 1"),
    (r"a^{*'} a^* = a^*{}' a^*", "a^*: vector(n)"),
    # determinants, traces, norms
    (r"|AB| = \det A \det B = \left| A \right| \mbox{det}\bigl(B\bigr) = ||A||\,||B||", MATRICES),
    (r"\begin{vmatrix} A & 0 \\ C & I \end{vmatrix} = |A|", MATRICES),
    (r"|\det A|^2 = |A A^\top|", MATRICES),
    (r"\textrm{tr}[AB] = \operatorname{Tr}\!\left[ BA \right] = \mathrm{tr} A B = tr(AB)", MATRICES),
    (r"\Vert x \Vert^2 = ||x||_2^2 = x \cdot x = \langle x, x \rangle", MATRICES),
    (r"\|x\|_1 = \sum_i |x_i|", MATRICES),
    (r"\|C\|_\textrm{F}^2 = \sum_{ij} C_{ij}^2", MATRICES),
    (r"|c I| = c^n", "S: spd(n)\nc: real"),
    # products and groups
    (r"x' A x \, B = B \, x' A x", MATRICES),
    (r"\lbrack A + B \rbrack \cdot \{ x \} = A * x + B \times x", MATRICES),
    (r"\mathbf {AA}^\top = \mathbf A \bm{A}^\top", r"\mathbf{A}: matrix(n, m)"),
    (r"\mathrm{vec}(ASB) = (B^T \otimes A) \mathrm{vec}(S)", MATRICES),
    (r"1^T (A \odot B) 1 = \operatorname{tr}(A^T B)", MATRICES),
    (r"J_n x = 1_n \mathbf{1}^\top x", MATRICES),
    (r"sAk^{a} = k^a A s", "s, A, k, a: positive"),
    (r"\frac{df + 1}{df} = 1 + 1/df", "df: positive"),
    (r"{a \over b} + \tfrac12 = \frac{2a + b}{2b}", ""),
    (r"x^T x / n = \frac{x^T x}{n}", MATRICES),
    (r"\frac{y}{x^T x} = (x^T x)^{-1} y", MATRICES),
    (r"1,000 + 1\,000 + 50\% = 2000.5", ""),
    (r"\sqrt[3]{a^3} = a", "a: real"),
    # sums and products
    (r"\sum_{1 \le i < j \le n} (x_i - x_j)^2 = n \sum_i x_i^2 - \Big(\sum x_i\Big)^2", SAMPLE),
    (r"\sum_{i \ne j} x_i x_j = 2 \sum_{i < j} x_i x_j", SAMPLE),
    (r"\sum_{\substack{j = 1 \\ j \ne i}}^n x_j = \sum_j x_j - x_i", SAMPLE),
    (r"\sum_i e_i = \sum_j e_j", SAMPLE + "\ne_i = y_i - x_i"),
    (r"\sum_j \delta_{ij} x_j = x_i", MATRICES),
    (r"\sum_{k \in \{0, 1\}} p^k = 1 + p", "p: positive"),
    (r"\prod_{i=1}^n 2 \prod_{i=1}^n x_i = 2^n x_1 x_2 \cdots x_n", SAMPLE),
    (r"1^2 + 2^2 + \dots + n^2 = n(n+1)(2n+1)/6", ""),
    (r"\sum_{i=1}^m w^T x^{(i)} = \sum_i x^{(i)T} w", "x^{(i)}: vector(k) for i in 1..m\nw: vector(k)"),
    (r"\mathbf{x}^\top \mathbf{x} = \sum_i x_i^2", r"\mathbf{x}: vector(n)"),
    (r"\sum_j a_{0j} = \sum_k a_{0k}", "a_{0j}: real for j in 1..m"),
    (r"(2 x_1, \dots, 2 x_n)^T = \begin{pmatrix} x_1 \\ \vdots \\ x_n \end{pmatrix} + x", MATRICES),
    (r"x^T P y = y^T P x", "P: spd\nx, y: vector"),
    # derivatives
    (r"\frac{\mathrm{d}^2}{\mathrm{d}t^2} e^{at} = \partial_t a e^{at}", "a, t: real"),
    (r"\frac{\partial y'Bx}{\partial B} = y x'", MATRICES),
    (r"\frac{\partial^2 x'Ax}{\partial x \partial x'} = A + A'", MATRICES),
    (r"\frac{d}{d\sigma^2} \sigma^4 = 2 \sigma^2", r"\sigma: positive"),
    (r"\frac{d}{d\sigma} \log \sigma^2 = 2 / \sigma", r"\sigma^2: positive"),
    (r"\frac{d_2 y}{d_1} = y d_2 / d_1", "d_1, d_2, y: positive"),
    (r"\partial L / \partial u = 2u", "u = a + b\nL = u^2"),
    (r"\nabla J(2x) = 4x", MATRICES + "\nJ(x) = x^T x"),
    (r"f''(2) = 12", "f(t) = t^3"),
    (r"\frac{d}{dt} f(g(t)) = f'(g(t)) g'(t)", ""),
    (r"(t^3)' = 3t^2", ""),
    # functions, cases and evaluation
    (r"\ln a - b = -b + \log(a)", "a, b: positive"),
    (r"\ln 2\pi a = \ln 2 + \ln \pi + \ln a", "a: positive"),
    (r"\tanh^{-1} \tanh a = \Phi^{-1}(\Phi(a))", "a: real"),
    (r"{n \choose 2} = \frac{n!}{2 (n - 2)!}", "n: natural\nn > 1"),
    (r"\mathrm{B}(a, 1) = \frac{\Gamma(a)}{\Gamma(a + 1)}", "a: positive"),
    (r"\psi'(a) = \psi^{(1)}(a)", "a: positive"),
    (r"|a| = \left\{ \begin{array}{rl} a & \text{if $a \ge 0$,} \\ -a & \text{otherwise} \end{array} \right.", ""),
    (r"a \mathbb{1}[a > 0] = \max(a, 0)", ""),
    (r"t^3 \Big|_{t = 2} = 8", ""),
    (r"\mathcal{N}(a \,|\, 0, 1) = \phi(a)", "a: real"),
    (r"e^{i\pi} + 1 = 0", ""),
    (r"z \bar{z} = |z|^2", "z: complex"),
    (r"z z^* = |z|^2", "z: complex"),
    (r"{\rm tr}(AB) = \mathop{\rm tr}\nolimits BA", MATRICES),
    (r"\frac{d f(c)}{dt} = 2c", "t, c: real\nf(t) = t^2"),
    (r"\frac{\partial m}{\partial t} = 0", "t, c: real\nm = c"),
    (r"\mathrm{diag}(x_1, \dots, x_n) y = x \odot y", MATRICES),
    (r"\begin{bmatrix} 0 & I \end{bmatrix} \begin{bmatrix} x \\ C y \end{bmatrix} = C y", MATRICES),
    (r"q^{(a + 1)^2} = q^{a^2 + 2a + 1}", "q, a: positive"),
    (r"\log(a)^{3} = (\log a)^3", "a: positive"),
    (r"\log(2\pi)^a = a \log 2\pi", "a: positive"),
    (r"\log(a_1 \cdots a_m) = \log a_1 + \log a_2 + \dots + \log a_m", ""),
    ("$$ a + a = 2a $$", ""),
    (r"|\Delta_1 \Delta_2 a| = |-\Delta_2 \Delta_1 a|", ""),
    # patterns
    (r"d / d \backslash a = a", "d: pattern(p)\na: vector(|d|)"),
    (r"\operatorname{tr} d \setminus d \leftarrow W = \operatorname{tr} W", "d: pattern(p)\nW: spd(|d|)"),
    (r"d / (1, 2, 3)' = (1, |d| + 1)'", "d: pattern(3)\nd = (1, 0, 1)'"),
    (r"\begin{bmatrix} A && B \\ && A \end{bmatrix} = \begin{pmatrix} A & B \\ 0 & A \end{pmatrix}", MATRICES),
    (r"m^T m = m_1^2 + m_2^2", "m = (m_1, m_2)^T"),
    (r"2 \, \text{relative error} \hskip 1cm = \mkern-3mu \bbox[red]{2a}", "\\text{relative error} = a"),
    # layout, decoration and clauses
    (
        r"\begin{aligned} (a+b)^2 &= a^2 + \\ &\phantom{=} 2ab+b^2 \\[2pt] &= (b+a)^2 . \end{aligned} \quad (7)",
        "",
    ),
    (
        r"2 \left( a + \right. \\ \left. b \right) \overset{\eqref{x}}{=} \color{red}{2a} + \underbrace{2b}_c",
        "",
    ),
    (r"\sqrt{a^2} = a \quad \text{for } a \ge 0", "a: real"),
    (r"a > 0 \implies |a| = a", "a: real"),
    (r"\sum_i (x_i - m) = 0, \quad \text{where } m = \frac1n \sum_i x_i", SAMPLE),
    ("(μ\u00a0− σ)² × 2 ≤ 4μ² + 4σ²", ""),
    # declarations
    (r"(I - P)^2 = I - P", "P: matrix(n, n)\nP^2 = P"),
    (r"\operatorname{tr}(I - H) = n - p", "H: symmetric(n)\np: dimension\nH H = H\n\\operatorname{tr}(H) = p"),
    (r"x_2 = c x_1", "x_t: real for t in 1..n\nc: real\nx_t = c x_{t-1} for t in 2..n\nn > 1"),
    (r"s^4 = v^2", "v: positive\ns^2 = v"),
    (r"x^T y = y^T x", "x: vector(k)\ny: vector(p)\nk = p"),
    (r"\|u\|^2 = u^T u", r"u \in \mathbb{R}^n"),
]


@pytest.mark.parametrize(("claim", "let"), TRUE)
def test_the_likeliest_reading_is_the_usual_one(claim, let):
    for step in read_claims(claim, let):
        assert isinstance(falsify(step, NEVER), Survival)


@pytest.mark.parametrize(
    ("claim", "let", "convention"),
    [
        (r"1/2a = \frac{a}{2}", "a: positive", "slash"),
        (r"\prod_{i=1}^n x_i \cdot c = c \, x_1 \cdots x_n", SAMPLE + "\nc: real", "last factor"),
        (r"\frac{\partial C x}{\partial x} = C^T", MATRICES, "Jacobian"),
        (r"\frac{\partial \log |S|}{\partial S} = 2 S^{-1} - \mathrm{diag}(S^{-1})", MATRICES, "tied"),
        (r"\|C\|_2^2 = \operatorname{tr} C^T C", MATRICES, "Frobenius"),
        (r"\int t^2 dt = t^3 / 3 + c", "", "antiderivative"),
    ],
)
def test_a_claim_that_holds_under_another_reading_says_which(claim, let, convention):
    verdict = eqcheck.verify(claim, let)
    assert verdict
    assert convention in verdict.reason


@pytest.mark.parametrize(
    ("claim", "let"),
    [
        (r"\frac{1}{2a} = 1/2a = \frac{a}{2}", "a: positive"),  # one reading serves the whole chain
        (r"\operatorname{tr}(A)^2 = \operatorname{tr}(A^2)", MATRICES),
        (r"\log(e^{i t}) = i t", "t: real"),
        (r"\int t^2 dt = t^3 / 2 + c", ""),
        (r"\|AB\| = \|A\| \|B\|", MATRICES),
        (r"\mathbf{x} = x", "x, \\mathbf{x}: vector(n)"),
        (r"\alpha_1 = \alpha^T e", "\\alpha, e: vector(n)\n\\alpha_1: real"),
    ],
)
def test_no_reading_saves_a_false_claim(claim, let):
    assert eqcheck.verify(claim, let).status == "refuted"


@pytest.mark.parametrize(
    "claim",
    [r"1 + 2 + 4 + \dots + n = 2n - 1", r"a \pm b = b \pm a", r"\frac{dy}{dt} = 0"],
)
def test_what_cannot_be_pinned_down_is_undecided(claim):
    assert eqcheck.verify(claim).status == "undecided"


@pytest.mark.parametrize(
    ("true", "false", "let"),
    [
        (r"\sum_{i=1, i<2 \vee i>3}^5 i = 10", r"\sum_{i=1, i<2 \text{ or } i>3}^5 i = 1", ""),
        (r"\sum_{i=1, i \ne 4, i<2 \vee i>3}^5 i = 6", r"\sum_{i=1, i \ne 4, i<2 \vee i>3}^5 i = 10", ""),
        (r"\psi^{(1)\prime}(x) = \psi^{(2)}(x)", r"\psi^{(1)\prime}(x) = \psi^{(1)}(x)", "x: positive"),
        (r"\mathbb{1}_{\{x > 0\}}(x) = 1", r"\mathbb{1}_{\{x > 0\}}(x) = x", "x: positive"),
        (r"1_{x > 0}(x + 1) = x + 1", r"1_{x > 0}(x^2) = 1", "x: positive"),
    ],
)
def test_no_part_of_a_formula_is_dropped_or_added(true, false, let):
    assert eqcheck.verify(true, let)
    assert eqcheck.verify(false, let, repair=False).status == "refuted"


@pytest.mark.parametrize(
    ("true", "false", "let"),
    [
        (r"x (1 - x) \ge 0", "x (1 - x) > 0", r"x \in [0, 1]"),
        ("x > 0", "x < 1", r"x \in (0, 1]"),
        (r"x \ge 0", "x > 0", r"x \in [0, \infty)"),
        (r"\sum_i x_i \ge 0", r"\sum_i x_i > 0", r"x_i \in [0, 1] for i in 1..n"),
        (r"t \le 1", "t < 1", "t: real\nx \\in [0, 1]\nx = t^2"),
        (r"\int x \, dx = 1/2", r"\int x \, dx = 1", r"x \in [0, 1]"),
    ],
)
def test_a_closed_interval_includes_its_ends(true, false, let):
    assert eqcheck.verify(true, let)
    assert eqcheck.verify(false, let, repair=False).status == "refuted"


@pytest.mark.parametrize(
    "claim",
    [
        r"\sum_{i \in \{1, \dots, 3, 5, \dots, 7\}} i = 28",
        r"\sum_{i \in \{1, \dots, k-1, k+1, \dots, n\}} i = n (n + 1) / 2",
        r"\sum_{i \in \{1, \dots, 3, 5\}} i = 15",
        r"\sum_{k \in \{n, \dots, 1\}} k = 0",
        r"\sum_{k \in \{5, \dots, 2\}} k = 14",
        r"\sum_{i=1}^{3}{}' i = 6",
        r"\mathbb{1}_{x^2 \ge 0}^c = 1",
        r"e^x = 1 + O(x)^2",
        r"\frac{d}{dx}^2 x^3 = 3 x^2",
    ],
)
def test_a_gap_or_a_script_is_not_overlooked(claim):
    assert eqcheck.verify(claim).status == "undecided"


@pytest.mark.parametrize("members", [r"1, \dots, n-1, n", r"1, 2, \dots, n"])
def test_a_list_may_spell_out_either_end(members):
    assert eqcheck.verify(rf"\sum_{{i \in \{{{members}\}}}} i = n (n + 1) / 2")


def test_an_interval_beside_a_claim_does_not_undo_a_declaration():
    assert eqcheck.verify(r"x^3 > 0, \quad x \in (-1, 1)", "x: positive")
    assert eqcheck.verify(r"x^3 > x, \quad x \in (-1, 1)", "x: positive", repair=False).status == "refuted"
    assert eqcheck.verify(r"\lfloor k \rfloor = k, \quad k \in [0, 5]", "k: integer").status != "refuted"


def test_a_pattern_outside_a_familys_set_is_part_of_a_name():
    let = [r"q: pattern(p)", r"\mathcal{D}: patterns(p)", "m: vector(p)", r"m_d = d / m for d in \mathcal{D}"]
    assert eqcheck.verify("m_q = q / m", [*let, "m_q = q / m"])


def test_a_moment_averages_over_random_parameters_too():
    let = ["a, b: positive", r"L \sim \mathrm{Gam}(a, b)", r"X \sim \mathrm{Poiss}(L)"]
    assert eqcheck.verify(r"\mathrm{Var}(X) = a/b + a/b^2", let)


@pytest.mark.parametrize(
    ("claim", "let"),
    [
        (r"\log p(y|p) = y \log p + (1 - y) \log(1 - p)", "p: interval(0, 1)\np(y|p) = p^y (1 - p)^{1 - y}"),
        (r"\log p(b) = -b^T b", "b: vector(p)\np(b) = e^{-b^T b}"),
        (r"n - n_1 = n_2", "u: vector(n_1)\nv: vector(n_2)\nn = n_1 + n_2"),
        (r"\mathrm{Var}(X) = E[X^2] - m^2", "E[X] = m"),
        (r"E[X X^T] = \mathrm{Cov}(X) + E[X] E[X]^T", "X: vector(n)"),
        (r"\mathrm{Exp}(x; a) = a e^{-ax} \mathbb{1}[x \ge 0]", "a: positive\nx: real"),
        (r"\int_{(-\infty - m)/s}^{\exp(\infty)} e^{-z^2} dz = \sqrt{\pi}", "s: positive"),
        (r"E[\ln X] = m", "m: real\ns: positive\nX \\sim \\ln \\mathcal{N}(m, s^2)"),
    ],
)
def test_habits_of_statistical_writing(claim, let):
    assert eqcheck.verify(claim, let)


@pytest.mark.parametrize(
    ("claim", "let"),
    [
        ("p(y) = 1", "y: vector(p)"),
        (r"\mathrm{Var}(X) = \mathrm{Var}(p)", "p: interval(0, 1)\nX \\sim \\mathrm{Bern}(p)"),
        (r"\mathrm{h}(X, Y) = 1", r"\mathrm{h}(X) = X"),
        (r"\sum_{n=1}^2 u^T u = 2 u^T u", "u: vector(n)"),
        (r"\mathcal{D} + u = u", "u: vector(n)\n\\mathcal{D}: patterns(n)"),
    ],
)
def test_a_name_with_two_senses_raises_no_alarm(claim, let):
    assert eqcheck.verify(claim, let).status == "undecided"


def test_a_long_series_of_definitions_is_unfolded():
    let = ["x_0: real", *(f"x_{{{k + 1}}} = x_{{{k}}} + 1" for k in range(150))]
    assert eqcheck.verify("x_{150} = x_0 + 150", let)


def test_a_function_may_share_its_letter_with_an_index():
    assert eqcheck.verify(r"A_{ij} = (A^T)_{ji}", ["A: matrix(n, n)", "i(t) = t"]).status != "refuted"


def test_a_kernel_that_no_convention_settles_is_refused():
    with pytest.raises(eqcheck.InputError, match="ambiguous"):
        read_kernel(r"e^{-1/2x}", "x: positive")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (r"\bm\mu_{0}", r"\boldsymbol{\mu}_0"),
        (r"\widehat{\beta_1}", r"\hat\beta_1"),
        ("y_{i,j}", "y_{ij}"),
        ("σ²", r"\sigma^2"),
    ],
)
def test_spellings_of_one_name_agree(first, second):
    assert canonical_name(first) == canonical_name(second)


@pytest.mark.parametrize(
    ("size", "equation", "status"),
    [
        ("q", "0 = 2 q - 2 r", "proved"),
        ("q + 1", "r - q - 1 = 0", "proved"),
        ("q", "r - q = 1", "ill-formed"),
        ("q", "q r = r r", "undecided"),
    ],
)
def test_an_equation_between_sizes_counts_for_shapes(size, equation, status):
    let = [f"B: matrix({size}, r)", "u: vector(q)", equation]
    assert eqcheck.verify("(B + B^T)^T = B + B^T", let).status == status
