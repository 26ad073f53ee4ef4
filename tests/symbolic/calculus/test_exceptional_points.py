"""The rules of differentiation give no value at a point where they do not apply."""

import pytest

from eqcheck.symbolic.deadline import NEVER
from eqcheck.symbolic.prover import prove
from eqcheck.symbolic.reading import read_claims


def conditions(text: str) -> tuple[str, ...] | None:
    (claim,) = read_claims(text, ["x: real"])
    proof = prove(claim, NEVER)
    return None if proof is None else proof.conditions


def test_the_branch_after_an_inequation_gives_no_slope() -> None:
    # The function is sin x, whose slope at 0 is 1.
    piecewise = r"\begin{cases} %s x & x \ne 0 \\ 0 & \text{otherwise} \end{cases}"
    assert conditions(r"\frac{d}{dx} " + piecewise % r"\sin" + " = " + piecewise % r"\cos") is None


@pytest.mark.parametrize(("integrand", "expected"), [(r"\mathrm{sign}(%s)^2", (r"x \neq 0",)), ("|%s|", ())])
def test_an_integral_has_a_corner_where_its_end_meets_a_jump(integrand: str, expected: tuple[str, ...]) -> None:
    assert conditions(rf"\frac{{d}}{{dx}} \int_0^x {integrand % 't'} dt = {integrand % 'x'}") == expected


def test_a_formula_for_a_derivative_is_not_evaluated_at_a_corner() -> None:
    slope = r"\frac{d}{dx} (|x| \mathrm{sign}(x)) \Big|"  # The function is x.
    assert conditions(slope + "_{x=0} = 0") is None
    assert conditions(slope + "_{x=2} = 1") is not None
