"""What a stated model says of conditions, supports and the members of families. The values are worked out by hand."""

import pytest

import eqcheck

COINS = ["p: interval(0, 1)", r"X \sim \mathrm{Bern}(p)", r"Y \sim \mathrm{Bern}(p)"]
COUNTS = ["a: positive", r"X \sim \mathrm{Pois}(a)", r"Y \sim \mathrm{Pois}(a)"]
PRIOR = [r"z \sim N(0, 1)"]
LIKELIHOOD = [*PRIOR, r"p(x \mid z) = \frac{1}{\sqrt{2 \pi}} e^{-(x - z)^2 / 2}"]
TAXIS = [r"t \sim \mathrm{Pareto}(1, 3)", r"y \sim \mathcal{U}(0, t)"]
NESTED = [r"x \sim \mathcal{U}(0, 1)", r"y \sim \mathcal{U}(0, x)"]
SHARED = ["n > 2", r"m \sim N(0, 1)", r"y_i \sim N(m, 1) for i in 1..n"]
PAIRS = ["n > 2", r"z_i \sim N(0, 1) for i in 1..n", r"y_i \sim N(z_i, 1) for i in 1..n"]


def status(claim: str, let: list[str]) -> str:
    return eqcheck.verify(claim, let, repair=False).status


@pytest.mark.parametrize(
    ("left", "right", "wrong", "let"),
    [
        (r"P(Y = 1 \mid X = 1)", "p", "1", COINS),
        ("P(X = 1/2)", "0", r"\frac{2 \sqrt{a} e^{-a}}{\sqrt{\pi}}", COUNTS),
        (r"\sum_{k=1}^\infty P(X = k)", "1 - e^{-a}", "1", COUNTS),
        (r"\int_0^\infty p(z) dz", "1/2", "1", PRIOR),
        (r"E[z \mid x]", "x / 2", "0", LIKELIHOOD),
        (r"E[z \mid x]", "0", "1", [*PRIOR, "x: random", r"z \perp x"]),
        (r"E[t \mid y]", r"\frac{4}{3} \max(1, y)", "4/3", TAXIS),
        (r"\int_{-1}^1 p(x) dx", "1 - e^{-1}", r"2 \sinh(1)", [r"x \sim \mathrm{Exp}(1)"]),
        (r"\int_0^\infty x p(x) dx", "1", "2", [r"x \sim \mathcal{U}(0, 2)"]),
        ("p(x = -1)", "0", r"\exp(1)", ["x: positive", "p(x) = e^{-x}"]),
        ("p(y)", r"-\log y", "1", NESTED),
    ],
)
def test_the_value_holds_and_another_fails(left: str, right: str, wrong: str, let: list[str]) -> None:
    assert status(f"{left} = {right}", let) == "proved"
    assert status(f"{left} = {wrong}", let) == "refuted"


@pytest.mark.parametrize(
    ("claim", "let"),
    [
        (r"P(X = 1, Y = 0 \mid X = 2) = 0", COUNTS),
        (r"p(z \mid x) = N(z; x / 2, 1 / 2)", PRIOR),
        (r"E[y_2 \mid y_1] = y_1 / 2", SHARED),
        (r"p(y_1 \mid z_2) = N(y_1; 0, 2)", PAIRS),
        (r"p(z_i \mid y) = N(z_i; y_i / 2, 1 / 2)", PAIRS),
    ],
)
def test_what_may_be_true_is_not_refuted(claim: str, let: list[str]) -> None:
    assert status(claim, let) in ("proved", "tested", "undecided")


@pytest.mark.parametrize(
    ("claim", "let"), [(r"p(z \mid x) = p(z)", PRIOR), (r"p(y_1 \mid z_2) = N(y_1; z_1, 1)", PAIRS)]
)
def test_what_does_not_follow_is_not_confirmed(claim: str, let: list[str]) -> None:
    assert status(claim, let) in ("refuted", "undecided")


def test_an_observation_bounds_the_end_of_its_uniform_law() -> None:
    posterior = eqcheck.law(r"t \mid y", TAXIS).scipy({"y": 2})
    assert (posterior.support()[0], posterior.mean()) == pytest.approx((2, 8 / 3))
    sample = [TAXIS[0], r"y_i \sim \mathcal{U}(0, t) for i in 1..n"]
    posterior = eqcheck.law(r"t \mid y", sample).scipy({"y": [2, 5, 1]})
    assert (posterior.support()[0], posterior.mean()) == pytest.approx((5, 6))


def test_one_member_says_nothing_of_the_others() -> None:
    predictive = eqcheck.law(r"y_2 \mid y_1", SHARED).scipy({"y": [4, 9, 9], "n": 3})
    assert (predictive.mean(), predictive.var()) == pytest.approx((2, 3 / 2))
    with pytest.raises(eqcheck.NoClosedForm):
        eqcheck.law(r"y_1 \mid z_2", PAIRS)
