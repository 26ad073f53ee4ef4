"""An exponent with names may be whole, and then its power has values on both sides of 0."""

import pytest

import eqcheck


@pytest.mark.parametrize("kind", ["dimension", "positive"])
def test_an_odd_power_over_its_modulus_has_no_limit(kind: str) -> None:
    with pytest.raises(eqcheck.NoClosedForm):
        eqcheck.simplify(r"\lim_{x \to 0} \frac{x^n}{|x|^n}", ["x: real", f"n: {kind}"])


@pytest.mark.parametrize(
    ("limit", "value"), [(r"\lim_{x \to 0} x^n", "0"), (r"\lim_{x \to 0} \frac{(\sin x)^n}{x^n}", "1")]
)
@pytest.mark.parametrize("kind", ["dimension", "positive"])
def test_sides_that_agree_give_the_limit(limit: str, value: str, kind: str) -> None:
    assert eqcheck.simplify(limit, ["x: real", f"n: {kind}"]).latex == value
