"""A closed form that needs every a_i > 0 has a gap wherever one a_i is 0. There the integral of a_i e^{-a_i x} is 0."""

import pytest

import eqcheck

RATES, TOTAL = "a_i: nonnegative for i in 1..n", r"\sum_{i=1}^n a_i"
COUNT = r"\int_0^\infty \sum_{i=1}^n a_i e^{-a_i x} dx"


@pytest.mark.parametrize(
    ("claim", "let"),
    [
        (f"{COUNT} = n", [RATES, f"{TOTAL} = 1"]),
        (f"{COUNT} = n", ["a: nonnegative vector(n)", f"{TOTAL} = 1"]),
        (f"({TOTAL}) {COUNT} = n {TOTAL}", [RATES]),
        (rf"\frac{{{COUNT}}}{{{TOTAL}}} = \frac{{n}}{{{TOTAL}}}", [RATES]),
    ],
)
def test_a_claim_that_fails_only_where_some_members_are_zero(claim, let):
    verdict = eqcheck.verify(claim, let, repair=False)
    assert verdict.status == "refuted"
    assert "0" in verdict.witness.values["a"].strip("[]").split(", ")


@pytest.mark.parametrize(
    ("claim", "let"),
    [
        (r"\int_0^\infty \sum_{i=1}^n a_i^2 e^{-a_i x} dx = 1", [RATES, f"{TOTAL} = 1"]),
        (r"\int_0^\infty \sum_{i=1}^n e^{-a_i x} dx = \sum_{i=1}^n 1/a_i", [RATES]),
    ],
)
def test_a_claim_that_holds_or_has_no_value_there(claim, let):
    assert eqcheck.verify(claim, let, repair=False).status == "proved"
