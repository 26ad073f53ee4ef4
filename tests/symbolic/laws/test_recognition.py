"""A kernel is named however its factors are spelled and ordered. The laws are the textbooks', in SciPy's terms."""

from random import Random

import pytest
from scipy import stats

import eqcheck

AT = {"a": 3, "b": 2}
# The range, the law at `AT`, and for each factor of the kernel its spellings.
KERNELS = [
    (
        "positive",
        stats.gamma(3, scale=1 / 2),
        [["x^{a-1}", r"\frac{x^a}{x}", r"e^{(a - 1) \log x}"], ["e^{-b x}", r"\frac{1}{e^{b x}}", "(e^{-x})^b"]],
    ),
    (
        "positive",
        stats.invgamma(3, scale=2),
        [["x^{-a-1}", r"\left(\frac{1}{x}\right)^{a+1}"], ["e^{-b/x}", r"\exp(-b x^{-1})"]],
    ),
    (
        "interval(0, 1)",
        stats.beta(3, 2),
        [[r"x^{a-1} (1-x)^{1-a}", r"\left(\frac{x}{1-x}\right)^{a-1}"], ["(1-x)^{a+b-2}", r"e^{(a+b-2) \log(1-x)}"]],
    ),
    (
        "real",
        stats.norm(3 / 2, 0.5**0.5),
        [["e^{a x}", r"\exp(a (x - 1))"], ["e^{-b x^2 / 2}", r"\sqrt{e^{-b x^2}}", r"e^{-b (x - 1)(x + 1) / 2}"]],
    ),
    (
        "natural",
        stats.poisson(6),
        [["(a b)^x", r"a^x e^{x \log b}"], [r"\frac{1}{x!}", r"\frac{1}{\Gamma(x + 1)}"]],
    ),
]
CONSTANTS = [r"\Gamma(a)", r"\frac{b^a}{\sqrt{2 \pi}}", "e^{-a b}"]


@pytest.mark.parametrize("seed", range(25))
def test_any_spelling_gives_the_same_law(seed):
    rng = Random(seed)
    kind, truth, spellings = KERNELS[seed % len(KERNELS)]
    factors = [rng.choice(choices) for choices in (*spellings, CONSTANTS)]
    rng.shuffle(factors)
    law = eqcheck.identify(r" \cdot ".join(factors), f"x: {kind}", "a, b: positive")
    levels = [0.1, 0.5, 0.8]
    assert law.scipy(AT).ppf(levels) == pytest.approx(truth.ppf(levels))
