"""A power with a name in its exponent is undone for a positive base. That must lose no root elsewhere."""

import pytest

import eqcheck


def test_a_power_vanishes_with_its_base() -> None:
    roots = eqcheck.solve("x^a = 0", "x", ["x: nonnegative", "a: positive"])
    assert [root.latex for root in roots] == ["0"]


@pytest.mark.parametrize(
    ("equation", "kind"), [("(-2)^x = 4", "real"), ("(-2)^x = -8", "integer"), ("0^x = 0", "real")]
)
def test_an_equation_with_roots_is_not_said_to_have_none(equation: str, kind: str) -> None:
    with pytest.raises(eqcheck.NoClosedForm):
        eqcheck.solve(equation, "x", [f"x: {kind}"])


@pytest.mark.parametrize("equation", ["x^a = -1", "2^x = 0", "2^x = -1"])
def test_a_power_of_a_positive_base_is_positive(equation: str) -> None:
    assert eqcheck.solve(equation, "x", ["x: nonnegative", "a: positive"]) == ()
