"""Integrals and sums over vectors and matrices, for every dimension. Each has its matcher in `integration/arrays`.

Gupta and Nagar (2000) is Matrix Variate Distributions, and Muirhead (1982) is Aspects of Multivariate Statistical
Theory.
"""

from dataclasses import replace

from eqcheck.symbolic.integration.rules.row import Rule

_SPD, _SPD_2 = [[2, "1/2"], ["1/2", 1]], [[1, "-1/3"], ["-1/3", "3/2"]]
_COMPOSITIONS = r"x: natural vector(p); \sum_{j=1}^p x_j = n"

# fmt: off
GAUSSIAN = Rule(
    "multivariate Gaussian integral", "X: matrix(n, p)", "U: symmetric(n); V: symmetric(p)",
    r"\exp(-\operatorname{tr}(V X^T U X))", r"\pi^{n p / 2} |U|^{-p/2} |V|^{-n/2}",
    ({"U": _SPD, "V": [[3]]}, {"U": [["1/2"]], "V": _SPD}), ("U > 0",), ({"U": [[1, 1], [1, 1]], "V": [[1]]},),
    provided=("V > 0",), source="the matrix normal density; Gupta and Nagar (2000)",
)
MATRIX_T = Rule(
    "matrix t integral", "X: matrix(n, p)", "U: symmetric(n); C: symmetric(p); s: real", "|C + X^T U X|^{-s}",
    r"\pi^{n p / 2} \frac{\Gamma_p(s - n/2)}{\Gamma_p(s)} |U|^{-p/2} |C|^{n/2 - s}",
    ({"U": _SPD, "C": [[3]], "s": "7/2"}, {"U": [[2]], "C": _SPD_2, "s": 4}), ("s > (n + p - 1)/2",),
    ({"U": [[2]], "C": [[1]], "s": "1/2"},), provided=("U > 0", "C > 0"),
    source="Dickey (1967); Gupta and Nagar (2000)",
)
WISHART = Rule(
    "Wishart integral", "X: spd(p)", "B: symmetric(p); a: real", r"|X|^{a - (p + 1)/2} \exp(-\operatorname{tr}(B X))",
    r"\Gamma_p(a) |B|^{-a}", ({"B": _SPD, "a": "7/2"}, {"B": [[3]], "a": "1/3"}), ("a > (p - 1)/2", "B > 0"),
    ({"B": _SPD, "a": "1/2"}, {"B": [[0]], "a": 1}), source="the multivariate gamma integral; Muirhead (1982)",
)
MATRIX_BETA = Rule(
    "matrix beta integral", "X: spd(p)", "C: symmetric(p); a, s: real", "|X|^{a - (p + 1)/2} |C + X|^{-s}",
    r"\frac{\Gamma_p(a) \Gamma_p(s - a)}{\Gamma_p(s)} |C|^{a - s}", ({"C": _SPD, "a": "5/2", "s": 8},),
    ("a > (p - 1)/2", "s - a > (p - 1)/2"), ({"C": [[1]], "a": 0, "s": 2}, {"C": [[1]], "a": 2, "s": 2}),
    provided=("C > 0",), source="the matrix beta density of the second kind; Gupta and Nagar (2000)",
)
BOUNDED_MATRIX_BETA = Rule(
    "matrix beta integral of the first kind", "X: spd(p); C - X > 0", "C: symmetric(p); a, b: real",
    "|X|^{a - (p + 1)/2} |C - X|^{b - (p + 1)/2}",
    r"\frac{\Gamma_p(a) \Gamma_p(b)}{\Gamma_p(a + b)} |C|^{a + b - (p + 1)/2}",
    ({"C": [[1, 0], [0, 1]], "a": "5/2", "b": "7/2"}, {"C": [[3]], "a": "1/3", "b": 2}),
    ("a > (p - 1)/2", "b > (p - 1)/2"), ({"C": [[1]], "a": 0, "b": 2}, {"C": [[1]], "a": 2, "b": 0}),
    provided=("C > 0",), source="the multivariate beta integral; Muirhead (1982)",
)
SYMMETRIC_GAUSSIAN = Rule(
    "Gaussian integral over symmetric matrices", "X: symmetric(p)", "U: symmetric(p); c: real",
    r"\exp(-c \operatorname{tr}(U X U X))", r"2^{-p (p - 1)/4} (\pi / c)^{p (p + 1)/4} |U|^{-(p + 1)/2}",
    ({"U": _SPD, "c": "1/2"}, {"U": [[3]], "c": 2}), ("c > 0",), ({"U": [[1]], "c": 0},), provided=("U > 0",),
    source="the Gaussian integral for each entry of U^(1/2) X U^(1/2)",
)
LKJ = Rule(
    "LKJ integral", "X: correlation(p)", "a: real", "|X|^{a - 1}",
    r"\prod_{k=1}^{p-1} \left(\pi^{k/2} \frac{\Gamma(a + (p - 1 - k)/2)}{\Gamma(a + (p - 1)/2)}\right)",
    ({"p": 2, "a": "1/2"}, {"p": 3, "a": "7/2"}), ("a > 0",), ({"p": 2, "a": 0},),
    source="Lewandowski, Kurowicka and Joe (2009)",
)
LKJ_BY_BETAS = replace(
    LKJ, name="LKJ integral in beta functions",
    value=r"2^{\sum_{k=1}^{p-1} (2 a - 2 + p - k) (p - k)}"
    r" \prod_{k=1}^{p-1} B(a + (p - k - 1)/2, a + (p - k - 1)/2)^{p - k}",
)
DIRICHLET = Rule(
    "Dirichlet integral", "x: simplex(p)", "a: vector(p)", r"\prod_{j=1}^p x_j^{a_j - 1}",
    r"\frac{\prod_{j=1}^p \Gamma(a_j)}{\Gamma\left(\sum_{j=1}^p a_j\right)}", ({"a": ["3/2", "7/3", "4/5"]},),
    ("a_j > 0",), ({"a": [0, 1]},), source="Dirichlet (1839); DLMF, chapter 5",
)
MULTINOMIAL = Rule(
    "multinomial theorem", _COMPOSITIONS, "a: vector(p); n: natural", r"\prod_{j=1}^p \frac{a_j^{x_j}}{x_j!}",
    r"\frac{\left(\sum_{j=1}^p a_j\right)^n}{n!}", ({"a": ["1/2", 2, 3], "n": 4},), positive=False, entire="a",
    source="DLMF, chapter 26",
)
POLYA = Rule(
    "multivariate Chu-Vandermonde identity", _COMPOSITIONS, "a: vector(p); n: natural",
    r"\prod_{j=1}^p \frac{\Gamma(x_j + a_j)}{x_j!}",
    r"\frac{\Gamma\left(n + \sum_{j=1}^p a_j\right)}{n! \Gamma\left(\sum_{j=1}^p a_j\right)} \prod_{j=1}^p \Gamma(a_j)",
    ({"a": ["1/2", 2, 3], "n": 4},), provided=("a_j > 0",),
    source="the coefficient of t^n in the product of the series of (1 - t)^(-a_j)",
)
DRAWS = Rule(
    "multivariate Vandermonde identity", _COMPOSITIONS, "a: natural vector(p); n: natural",
    r"\prod_{j=1}^p \binom{a_j}{x_j}", r"\binom{\sum_{j=1}^p a_j}{n}", ({"a": [1, 2, 3], "n": 4},),
    provided=(r"a_j \ge 0",), positive=False, source="the coefficient of t^n in the product of the (1 + t)^(a_j)",
)
# fmt: on

RULES = (
    GAUSSIAN,
    MATRIX_T,
    WISHART,
    MATRIX_BETA,
    BOUNDED_MATRIX_BETA,
    SYMMETRIC_GAUSSIAN,
    LKJ,
    LKJ_BY_BETAS,
    DIRICHLET,
    MULTINOMIAL,
    POLYA,
    DRAWS,
)
