"""`verify_density`, and the table of named distributions against SciPy."""

from fractions import Fraction

import pytest
from scipy import stats

import eqcheck
from eqcheck.judgement.confirmation import integral_at
from eqcheck.numeric.evaluation import value_at
from eqcheck.numeric.point import Point
from eqcheck.symbolic import distributions
from eqcheck.symbolic.deadline import NEVER
from eqcheck.symbolic.meaning.unfold import unfold_calls
from eqcheck.symbolic.problem import NamedLaw
from eqcheck.symbolic.reading import read_kernel
from eqcheck.symbolic.tree.nodes import Blocks, Expr, Number

LET = ["a, b: positive", "m: real", "q: interval(0, 1)", "n: natural", "S: spd(p)", "u: vector(p)"]


@pytest.mark.parametrize(
    ("density", "over"),
    [
        (r"a e^{x} e^{-a (e^x - 1)}", "x: positive"),
        (r"\sqrt{\frac{a}{2 \pi x^3}} \exp\left(-\frac{a (x - b)^2}{2 b^2 x}\right)", "x: positive"),
        (r"\frac{x}{b} \exp\left(-\frac{x^2 + a^2}{2 b}\right) I_0(a x / b)", "x: positive"),
        (r"\frac{a}{\sqrt{1 + x^2}} \phi(m + a \log(x + \sqrt{1 + x^2}))", "x: real"),
        (r"\frac{e^{a \cos(x - m)}}{2 \pi I_0(a)}", r"x: interval(0, 2 \pi)"),
        (r"\frac{1}{2} \sin x", r"x: interval(0, \pi)"),
        (r"\frac{1}{a} \max(0, 1 - |x - m| / a)", "x: real"),
        (r"q \mathcal{N}(x; m, a) + (1 - q) \mathcal{N}(x; 0, b)", "x: real"),
        (r"\binom{n}{k} q^k (1 - q)^{n - k}", "k: natural"),
        (r"\tanh(a / 2) e^{-a |k|}", "k: integer"),
        (r"\frac{\Gamma(p/2 + 1)}{\pi^{p/2} a^p}", "x: vector(p); x^T x < a^2"),
        (r"\frac{\Gamma(a + p/2) |S|^{1/2}}{\Gamma(a) \pi^{p/2}} |I + S x x^T|^{-a-p/2}", "x: vector(p)"),
        (r"\mathcal{N}(x; u, X / a) \mathcal{W}^{-1}(X; S, p + b)", "x: vector(p); X: spd(p)"),
    ],
)
def test_proved(density: str, over: str) -> None:
    verdict = eqcheck.verify_density(density, over.split("; "), LET, timeout=60)
    assert verdict.status == "proved"
    assert verdict.method.startswith("closed form")


def test_a_refutation_has_the_mass_a_witness_and_a_fix() -> None:
    verdict = eqcheck.verify_density(r"\frac{1}{a} e^{-a x}", "x: positive", LET, timeout=60)
    assert verdict.status == "refuted"
    assert r"the mass is \frac{1}{a^{2}}" in verdict.reason
    assert Fraction(verdict.witness.left) == Fraction(verdict.witness.values["a"]) ** -2
    assert eqcheck.verify_density(verdict.fixes[0], "x: positive", LET).status == "proved"


def test_a_slip_that_small_sizes_hide() -> None:
    density = r"(2 \pi)^{-p/2} |S|^{-p/2} \exp(-x^T S^{-1} x / 2)"
    verdict = eqcheck.verify_density(density, "x: vector(p)", LET, timeout=60)
    assert verdict.status == "refuted"
    assert verdict.witness.values["p"] != "1"


def test_infinite_mass() -> None:
    verdict = eqcheck.verify_density(r"\frac{(1 + x^2)^a}{\pi}", "x: real", LET, timeout=60)
    assert (verdict.status, verdict.witness.left) == ("refuted", "infinite")


def test_negative_with_mass_one() -> None:
    verdict = eqcheck.verify_density("6 x - 2", "x: interval(0, 1)", timeout=60)
    assert verdict.status == "refuted"
    assert Fraction(verdict.witness.values["x"]) < Fraction(1, 3)


def test_a_missing_condition_is_named() -> None:
    density, over = "(a - 1) x^{-a}", r"x: interval(1, \infty)"
    verdict = eqcheck.verify_density(density, over, "a: positive", timeout=60)
    assert verdict.status == "refuted"
    assert "holds if a > 1" in verdict.reason
    assert eqcheck.verify_density(density, over, timeout=60).status == "undecided"


def test_a_density_that_vanishes_on_the_edge_of_its_condition() -> None:
    verdict = eqcheck.verify_density("b e^{-b x}", "x: positive", "b: nonnegative", timeout=60)
    assert (verdict.status, verdict.witness.values) == ("refuted", {"b": "0"})


def test_an_interval_whose_ends_cross_is_empty_for_quadrature_too() -> None:
    kernel = read_kernel("2", ["x: interval(0, 2)", "y: interval(x, 1)"])
    assert integral_at(kernel, Point({}), NEVER, 6).value == pytest.approx(1)


@pytest.mark.parametrize(
    ("density", "over"),
    [
        (r"\frac{a^k}{(k!)^b \sum_{j=0}^\infty a^j / (j!)^b}", "k: natural"),
        (r"\frac{e^{-x^4 - a x}}{\int_{-\infty}^\infty e^{-t^4 - a t} dt}", "x: real"),
    ],
)
def test_a_kernel_over_its_own_integral(density: str, over: str) -> None:
    assert eqcheck.verify_density(density, over, "a, b: positive", timeout=60).status == "proved"
    assert eqcheck.verify_density("2 " + density, over, "a, b: positive", timeout=60, repair=False).status == "refuted"


def test_a_shape_of_either_sign() -> None:
    density, over = "(1 + r x)^{-1/r - 1}", ["x: positive", "1 + r x > 0"]
    assert eqcheck.verify_density(density, over, ["r: real", r"r \ne 0"], timeout=60).status == "proved"


def test_only_one_reading_need_hold() -> None:
    assert eqcheck.verify_density("a / 2 e^{-a |x|}", "x: real", LET, timeout=60).status == "proved"


def test_quadrature_decides_without_a_closed_form() -> None:
    density = r"p! \exp(-\sum_{j=1}^p x_j) (1 + \sum_{j=1}^p e^{-x_j})^{-p-1}"
    over, let = "x: vector(p)", ["p: dimension", r"p \le 2"]
    verdict = eqcheck.verify_density(density, over, let, timeout=60)
    assert (verdict.status, verdict.method) == ("tested", "quadrature")
    assert eqcheck.verify_density("2 " + density, over, let, timeout=20).status == "refuted"


def test_input_that_makes_no_sense() -> None:
    assert eqcheck.verify_density(r"\frac{1", "x: real").status == "unreadable"
    assert eqcheck.verify_density(r"\exp(-x^T A x)", "x: vector(p)", "A: matrix(p, n)").status == "ill-formed"


V, M = [[2.0, 0.5], [0.5, 1.0]], [[1.0, 0.25], [0.25, 3.0]]
SCIPY = {
    "normal": ((1, 4), 0.5, stats.norm(1, 2)),
    "normal by scale": ((1, 4), 0.5, stats.norm(1, 4)),
    "log-normal": ((0, 4), 0.5, stats.lognorm(2)),
    "log-normal by scale": ((0, 4), 0.5, stats.lognorm(4)),
    "half-normal": ((2,), 0.5, stats.halfnorm(scale=2)),
    "truncated normal": ((1, 4, -1, 2), 0.5, stats.truncnorm(-1, 0.5, 1, 2)),
    "beta prime": ((3, 5), 0.5, stats.betaprime(3, 5)),
    "half-Cauchy": ((4,), 0.5, stats.halfcauchy(scale=4)),
    "generalised inverse Gaussian": ((3, 1, 4), 0.5, stats.geninvgauss(3, 2, scale=2)),
    "von Mises-Fisher": (([0, 1, 0], 4), [0, 0, 1], stats.vonmises_fisher([0, 1, 0], 4)),
    "uniform": ((-1, 3), 0.5, stats.uniform(-1, 4)),
    "exponential": ((4,), 0.5, stats.expon(scale=0.25)),
    "gamma": ((3, 4), 0.5, stats.gamma(3, scale=0.25)),
    "inverse gamma": ((3, 4), 0.5, stats.invgamma(3, scale=4)),
    "chi-squared": ((3,), 0.5, stats.chi2(3)),
    "beta": ((3, 5), 0.25, stats.beta(3, 5)),
    "standard t": ((3,), 0.5, stats.t(3)),
    "t": ((1, 4, 3), 0.5, stats.t(3, 1, 2)),
    "t, degrees first": ((3, 1, 4), 0.5, stats.t(3, 1, 4)),
    "F": ((3, 5), 0.5, stats.f(3, 5)),
    "Cauchy": ((1, 4), 0.5, stats.cauchy(1, 4)),
    "Laplace": ((1, 4), 0.5, stats.laplace(1, 4)),
    "logistic": ((1, 4), 0.5, stats.logistic(1, 4)),
    "Gumbel": ((1, 4), 0.5, stats.gumbel_r(1, 4)),
    "Weibull": ((3, 4), 0.5, stats.weibull_min(3, scale=4)),
    "Rayleigh": ((3,), 0.5, stats.rayleigh(scale=3)),
    "Pareto": ((2, 3), 5, stats.pareto(3, scale=2)),
    "inverse Gaussian": ((2, 4), 0.5, stats.invgauss(0.5, scale=4)),
    "von Mises": ((1, 4), 0.5, stats.vonmises(4, 1)),
    "Bernoulli": ((0.25,), 1, stats.bernoulli(0.25)),
    "binomial": ((5, 0.25), 2, stats.binom(5, 0.25)),
    "beta-binomial": ((5, 2, 3), 1, stats.betabinom(5, 2, 3)),
    "Poisson": ((3,), 2, stats.poisson(3)),
    "geometric": ((0.25,), 2, stats.geom(0.25)),
    "geometric from 0": ((0.25,), 2, stats.geom(0.25, -1)),
    "negative binomial": ((3, 0.25), 2, stats.nbinom(3, 0.25)),
    "negative binomial of successes": ((3, 0.25), 2, stats.nbinom(3, 0.75)),
    "negative binomial of trials": ((3, 0.25), 5, stats.nbinom(3, 0.25, loc=3)),
    "gamma-Poisson": ((2, 3), 2, stats.nbinom(2, 0.75)),
    "negative binomial by its mean": ((6, 2), 2, stats.nbinom(2, 0.25)),
    "categorical": (([0.25, 0.75],), 2, stats.bernoulli(0.75, 1)),
    "multivariate normal": (([1, 0], V), [0.5, 2], stats.multivariate_normal([1, 0], V)),
    "multivariate t": (([1, 0], V, 3), [0.5, 2], stats.multivariate_t([1, 0], V, 3)),
    "Dirichlet": (([2, 3, 5],), [0.25, 0.25, 0.5], stats.dirichlet([2, 3, 5])),
    "multinomial": ((5, [0.25, 0.75]), [2, 3], stats.multinomial(5, [0.25, 0.75])),
    "matrix normal": ((V, V, M), M, stats.matrix_normal(V, V, M)),
    "Wishart": ((V, 5), M, stats.wishart(5, V)),
    "Wishart, degrees first": ((5, V), M, stats.wishart(5, V)),
    "inverse Wishart": ((V, 5), M, stats.invwishart(5, V)),
    "inverse Wishart, degrees first": ((5, V), M, stats.invwishart(5, V)),
}


def tree(value: object) -> Expr:
    if isinstance(value, list):
        return Blocks(tuple(tuple(map(tree, row if isinstance(row, list) else [row])) for row in value))
    return Number(Fraction(value))


@pytest.mark.parametrize("name", distributions.DISTRIBUTIONS)
def test_named_density_agrees_with_scipy(name: str) -> None:
    args, point, frozen = SCIPY[name]
    density = distributions.density(NamedLaw(name, tuple(map(tree, args))), tree(point))
    expected = frozen.pmf(point) if hasattr(frozen, "pmf") else frozen.pdf(point)
    assert value_at(unfold_calls(density), Point({})) == pytest.approx(expected, rel=1e-12)


def test_a_named_density_is_zero_outside_its_support() -> None:
    density = distributions.density(NamedLaw("beta", (tree(2), tree(3))), tree(2))
    assert value_at(unfold_calls(density), Point({})) == 0
