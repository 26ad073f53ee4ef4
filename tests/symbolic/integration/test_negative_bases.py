"""A power with a whole exponent may have a negative base, which has no logarithm."""

import math

import pytest

import eqcheck

_TRIALS = ["s: real", r"X_i \sim \mathrm{Bern}(p) for i in 1..n"]
_COUNTS = ["s: vector(k)", "p: simplex(k)", "n: natural", r"X \sim \mathrm{Mult}(n, p)"]
_SIGNS = ["s: real", r"X_i \sim \mathcal{N}(0, 1) for i in 1..n"]


def test_a_generating_function_keeps_the_sign_of_its_argument() -> None:
    form = eqcheck.simplify(r"E[s^{n - \sum_i X_i}]", _TRIALS)
    assert float(form.evaluate({"s": -3, "p": "1/2", "n": 3})) == pytest.approx((1 / 2 - 3 / 2) ** 3)


def test_a_count_of_indicators_is_a_whole_exponent() -> None:
    claim = r"E[s^{\sum_i \mathbb{1}[X_i > 0]}] = (\frac{1 + s}{2})^n"
    assert eqcheck.verify(claim, _SIGNS, repair=False).status != "refuted"


def test_the_generating_function_of_a_multinomial_has_no_modulus() -> None:
    assert not eqcheck.verify(r"E[\prod_j s_j^{X_j}] = (\sum_j p_j |s_j|)^n", _COUNTS, repair=False)


def test_the_multinomial_theorem_holds_for_negative_terms() -> None:
    over = ["x: natural vector(p)", r"\sum_j x_j = n"]
    form = eqcheck.closed_form(r"\prod_j \frac{a_j^{x_j}}{x_j!}", over, ["a: vector(p)", "n: natural"])
    assert float(form.evaluate({"a": [2, -5], "n": 3})) == pytest.approx(-27 / 6)


def test_a_power_of_a_total_is_a_product() -> None:
    form = eqcheck.closed_form(r"\frac{a^{\sum_j x_j}}{\prod_j x_j!}", "x_j: natural for j in 1..p", "a: real")
    assert float(form.evaluate({"a": -1, "p": 2})) == pytest.approx(math.exp(-2))
