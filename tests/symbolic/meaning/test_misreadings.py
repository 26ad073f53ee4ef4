"""Notation that is easy to take for something else. Each claim's truth is known from the textbooks."""

import pytest

import eqcheck

MATRICES = "A, B: matrix(n, n)\nx, y: vector(n)\nS: spd(n)"
SAMPLE = "x_i, y_i: real for i in 1..n\nc: real"
NORMAL = "m: real\nX \\sim N(m, 1)"


def verify(claim, let=()):
    return eqcheck.verify(claim, let, repair=False)


@pytest.mark.parametrize(
    ("claim", "let"),
    [
        # how far an operator reaches
        (r"\sum_{i=1}^n i^2 - i = n (n^2 - 1) / 3", ""),
        (r"\sum_i x_i^2 - 2 c x_i + c^2 = \sum_i (x_i - c)^2", SAMPLE),
        (r"\sum_i x_i - c + y_i = \sum_i (x_i - c + y_i)", SAMPLE),
        (r"\prod_i x_i / c = \frac{1}{c} \prod_i x_i", SAMPLE),
        (r"\prod_i x_i / \prod_i y_i = \prod_i (x_i / y_i)", SAMPLE),
        (r"\min_t t^2 + 1 - 2t = 0", ""),
        (r"\frac{d}{dt} t^2 \frac{d}{dt} t^3 = 6 t^3", ""),
        (r"A \odot B S = (A \odot B) S", MATRICES),
        (r"E(X - m)^2 = 1", NORMAL),
        (r"E(X - m)(X + m) = 1", NORMAL),
        (r"a \color{red}{- b} = a - b", ""),
        (r"{a + b} c = a + b c", ""),
        (r"2\frac{1}{2} = 2.5", ""),
        # vectors and matrices
        (r"S^{-T/2} = S^{-1/2}", MATRICES),
        (r"[A \; B] [A \; B]^T = A A^T + B B^T", MATRICES),
        (r"[A, B] = A B - B A", MATRICES),
        (r"(x - y)^2 = x^2 - 2 x \cdot y + y^2", MATRICES),
        (r"\int N(x; A z, S) N(z; y, S) dz = N(x; A y, S + A S A^T)", MATRICES),
        # limits of sums
        (r"\sum_{i < j < k} c + 0 x_i x_j x_k = c \binom{n}{3}", SAMPLE),
        (r"\sum_{0 \le i, j \le n} 1 = (n + 1)^2", ""),
        (r"\sum_{k \le n} \binom{n}{k} = 2^n", ""),
        (r"\sum_i^n z_i = \sum_{i=0}^n z_i", "z_i: real for i in 0..n"),
        (r"\sum_1^n x_i = \Sigma_{j=1}^n x_j", SAMPLE),
        (r"\sum_{1 \le k < t} 1 = \lceil t \rceil - 1", "t: positive"),
        # dots
        (r"1 + 2 + \dots + 100 = 5050", ""),
        (r"c - x_1 - \dots - x_n = c - \sum_i x_i", SAMPLE),
        (r"1 + q + q^2 + \dots = 1 / (1 - q)", "q: interval(0, 1)"),
        (r"1 + a + \frac{a^2}{2!} + \frac{a^3}{3!} + \cdots = e^a", "a: real"),
        # scripts
        (r"A^{t-1} A = A^t", MATRICES),
        (r"\gamma^{T-1} \gamma = \gamma^T", ""),
        (r"|S|^T = e^{T \log |S|}", MATRICES),
        (r"A^2_{ij} = \sum_k A_{ik} A_{kj}", MATRICES),
        (r"A^-1 A = I", MATRICES),
        (r"\int_{}^{} t \, dt = t^2 / 2", ""),
        (r"(Ax)_1^2 = ((Ax)_1)^2", MATRICES),
        (r"|x|_2^2 = x^T x", MATRICES),
        (r"\|x\|_F^2 = x^T F x", "x: vector(n)\nF: spd(n)"),
        (r"(a)_+ - (-a)_+ = a", ""),
        # functions, integrals and means
        (r"exp(ln a) = sqrt(a^2)", "a: positive"),
        (r"\binom{4}{1, 1, 2} = 12", ""),
        (r"{n \choose {y_1, \ldots, y_k}} \prod_j y_j! = n!", "y: natural vector(k)\nn: natural"),
        (r"|a| = \begin{cases} a & for $a \ge 0$ \\ -a & otherwise \end{cases}", ""),
        (r"\frac{d^2 L(a)}{d m^2} = 6a", "L(m) = m^3\na: real"),
        (r"\iint_{\mathbb{R}^2} e^{-u^2 - v^2} du \, dv = \pi", ""),
        (r"\int_{-\infty - t}^{\infty - t} e^{-v^2} \mathrm{d}(v + t) = \sqrt\pi", ""),
        (r"\langle y \rangle_{\mathrm{Gam}(a, b)} = E[y]_{\mathrm{Gam}(a, b)} = a/b", "a, b: positive"),
        (r"\max_{a'} -(a' - a)^2 = 0", ""),
        # what stands beside a claim
        (r"a + b = b + a \quad (A.1)", ""),
        (r"a + a &= 2a \quad \text{(by symmetry)} \\ &= a \\ &\quad + a", ""),
        (r"|a| &= a, \quad a > 0 \\ &= \sqrt{a^2}", "a: real"),
        (r"|a| &= a && \text{for } a > 0 \\ &= \sqrt{a^2} && \text{by Lemma 2} \\ &= a", "a: real"),
        (r"a + b = b + a && \text{commutativity}", ""),
        (r"\text{if } a > 0 \text{ then } |a| = a", "a: real"),
        (r"a^2 \ge 0 \quad \text{for all } a \in \mathcal{X}", ""),
        # declarations
        (r"A^4 = A", "A: matrix(n, n)\nA^3 = I"),
        (r"s^2 < 1", "s^2: positive\ns: interval(0, 1)"),
        (r"s^2 = 4 t^2", "s^2: positive\ns = 2t"),
        (r"y^T y = \sum_i y_i^2", SAMPLE),
        (r"e^T e = \sum_i (y_i - x_i)^2", SAMPLE + "\ne_i = y_i - x_i"),
        (r"E[z^T z] = n", "z: vector(n)\nz_i \\sim N(0, 1) for i in 1..n"),
    ],
)
def test_a_true_claim_holds(claim, let):
    assert verify(claim, let)


@pytest.mark.parametrize(
    ("claim", "let"),
    [
        (r"\sum_i x_i + c = \sum_i (x_i + c)", SAMPLE),
        (r"\sum_{1 \le k \le t} 1 = t", "t: positive"),
        (r"a > 0 \implies a > 1 \implies a^2 > 1", "a: real"),
        (r"a^2 = 4 \implies a = 2", "a: real"),
        (r"s > 0", "s^2: positive\ns: real"),
        (r"y^T y = \sum_i y_i", SAMPLE),
        (r"\|A\|_2 = \|A\|_F", MATRICES),
        (r"w^T w = \sum_i w_i", "w: vector(n)\nw_i = (w)_i for i in 1..n"),
        (r"d^T A d = 2 d^T d", MATRICES + "\nd: vector(n)"),
        (r"a \overset{(1)}{=} 2a", "a: real"),
    ],
)
def test_a_false_claim_is_refuted(claim, let):
    assert verify(claim, let).status == "refuted"


@pytest.mark.parametrize(
    ("claim", "let"),
    [
        (r"(a + b)^2 \ge 0, \quad (a + b)^2 \ge 4ab + 1", ""),
        (r"a > 0 \text{ if } a > 0 \text{ or } b > 0", ""),
        (r"a + \cancel{b} = a", ""),
        (r"A^T = A \text{ if A is symmetric}", "A: matrix(n, n)"),
        ("(12) (123) (12) = (132)", ""),
        (r"(a + 1)^2 \overset{c}{=} a^2 + 2a", ""),
        (r"(a + 1)^2 = a^2 + 2a + C", ""),
        (r"X \overset{d}{=} 2m - X", NORMAL),
        (r"|a| \overset{a > 0}{=} a", "a: real"),
        (r"a^{-} = \max(-a, 0)", ""),
        (r"S^{12} = S^{21}", MATRICES),
        (r"\|a\|_0 = 1", "a: positive"),
        (r"x^T x = x_1^T x_1 + x_2^T x_2", MATRICES),
        (r"x_i^T x_i = \sum_j X_{ij}^2", "X: matrix(n, p)"),
        (r"\Sigma_i x_i = \sum_j x_j", SAMPLE),
        (r"2 pi = 2 \pi", ""),
        (r"A : B = B", MATRICES),
        (r"(AB)_{ij} = A_{ik} B_{kj}", MATRICES),
        (r"u_t = u_{xx}", r"u = e^{-t} \sin x"),
        (r"x_{(1)} \le x_{(n)}", SAMPLE),
        (r"x_1 - x_2 + \dots - x_n = 2 x_1 - \sum_i x_i", SAMPLE),
        (r"x_1 + x_3 + \dots + x_n = \sum_i x_i - x_2", SAMPLE),
        (r"1 + q + q^2 + \dots = 1 / (1 - q - q^3)", "q: interval(0, 1/2)"),
        (r"\frac{d}{dp} (p q) = 1 - 2p", "p, q: real\np + q = 1"),
        (r"\int_0^1 m E[f(X)] \, dm = E[f(X)] / 2", NORMAL),
        (r"g(0) = m", NORMAL + "\ng(m) = E[X]"),
        (r"E_{X_1}[X_1 + X_2] = 0", r"X_i \sim N(0, 1) for i in 1..3"),
        (r"\max_{t \in \mathbb{R}} -t^2 = -1", "t: interval(1, 2)"),
    ],
)
def test_a_guess_decides_nothing(claim, let):
    assert verify(claim, let).status == "undecided"


@pytest.mark.parametrize("claim", ["2^10 = 1024", r"\sqrt 12 = 2 \sqrt 3", "1:2 = 2:5", "a != a + 1"])
def test_text_that_does_not_say_what_was_meant_is_unreadable(claim):
    assert verify(claim).status == "unreadable"


@pytest.mark.parametrize(
    ("claim", "command"),
    [("\frac{a}{b} = a/b", r"\frac"), ("2 \theta = a", r"\theta"), ("a = \rho", r"\rho"), ("2\nu = a", r"\nu")],
)
def test_a_string_that_is_not_raw_is_named_as_the_cause(claim, command):
    verdict = verify(claim)
    assert verdict.status == "unreadable"
    assert f"{command} has lost its backslash" in verdict.reason


def test_line_breaks_and_tabs_are_no_lost_commands():
    assert verify("a +\n\to = o\n+ a", "a: real\nu: real")
    with pytest.raises(eqcheck.InputError, match="raw string"):
        verify("a = a", "a, \nu: positive")


def test_a_verdict_says_whether_zero_was_taken_to_be_in_a_set():
    assert verify("a > 0", r"a \in \mathbb{R}_+").defaults == ("a > 0",)
    assert verify("a > 0", r"a \in \mathbb{R}_{>0}").defaults == ()
    assert verify("a > 0", r"a \in \mathbb{R}^+_0").status == "refuted"
    assert r"\mathbb{N} from 1" in verify(r"k \ge 1", r"k \in \mathbb{N}").reason
    assert verify(r"k \ge 1", r"k \in \mathbb{N}_0").status == "refuted"
    assert r"\mathbb{Z}_+ from 0" in verify(r"\sum_{k \in \mathbb{Z}_+} 2^{-k} = 2").reason
    with pytest.raises(eqcheck.InputError, match="ambiguous"):
        eqcheck.closed_form("2^{-k}", r"k \in \mathbb{Z}_+")


def test_the_reading_keeps_the_conditions():
    reading = verify(r"a > 0 \implies |a| = a", "a: real").reading
    assert reading.endswith(r"\text{where } a > 0")
    assert verify(reading, "a: real")


def test_a_density_may_come_with_its_name_and_support():
    true, false = (rf"p(x \mid a) = {factor} e^{{-a x}}, \quad x > 0" for factor in ("a", "2"))
    assert eqcheck.verify_density(true, "x: real", "a: positive")
    assert eqcheck.verify_density(false, "x: real", "a: positive").status == "refuted"


def test_an_equation_for_a_power_of_e_is_an_assumption():
    assert verify("t = 0", "t: real\ne^{2t} = 1").status != "refuted"
