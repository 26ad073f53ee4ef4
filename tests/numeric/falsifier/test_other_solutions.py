"""A claim is not `tested` for holding at the one solution of a declared equation that is easy to write down."""

import pytest

import eqcheck


def verify(claim, let):
    return eqcheck.verify(claim, let.split("; "), repair=False)


@pytest.mark.parametrize(
    ("claim", "let"),
    [
        ("x > 0", r"x: real; \cosh x = 2"),
        ("x > 0", "x: real; n: dimension; x^{2n} = 2"),
        ("z^4 = 1", "z: complex; n: dimension; z^n = 1"),
        ("z = 0", r"z: complex; \sinh z = 0"),
        ("z = 0", "z: complex; 2^z = 1"),
    ],
)
def test_other_branches_are_drawn(claim, let):
    assert verify(claim, let).status == "refuted"


@pytest.mark.parametrize(
    ("claim", "let", "root"),
    [
        ("x = 0", r"x: real; \sin x = x/2", "1.89549"),
        ("x = 0", r"x: real; \tan x = x", "4.49341"),
        ("x > 0", "x: real; x^2 = 2^x", "-0.766665"),
        ("x = 0", "x: real; x^4 + x^2 = x", "0.682328"),
    ],
)
def test_a_solution_without_a_formula_is_noticed(claim, let, root):
    verdict = verify(claim, let)
    assert verdict.status == "undecided"
    assert root in verdict.reason


@pytest.mark.parametrize(
    ("claim", "let"),
    [
        (r"\cos^2 x = 1/(1 + x^2)", r"x: real; \tan x = x"),
        ("x = 0", r"x: real; \sin x = x/2; |x| < 1"),
        ("x = 1", "x: real; x^3 + x = 2"),
    ],
)
def test_a_claim_that_holds_at_every_solution(claim, let):
    assert verify(claim, let)
