"""A variable of unknown law may depend on one whose law is stated."""

import pytest

import eqcheck

MIXED = [r"z \sim \mathcal{N}(0, 1)", "x: random"]


@pytest.mark.parametrize("claim", [r"\mathrm{Cov}(z, x) = 0", "E[z x] = 0", "E[z^2 x] = E[x]"])
def test_independence_is_not_taken_for_granted(claim):
    # They fail for x = z, and the last for x = z^2.
    verdict = eqcheck.verify(claim, MIXED, repair=False)
    assert verdict.status == "undecided"
    assert "independent" in verdict.reason


@pytest.mark.parametrize("claim", ["E[z + 2 x] = 2 E[x]", "E[(z + x)^2] = 1 + 2 E[z x] + E[x^2]"])
def test_what_holds_under_any_dependence_stands(claim):
    assert eqcheck.verify(claim, MIXED, repair=False)


def test_a_parent_is_tied_by_the_model():
    assert eqcheck.verify("E[z x] = E[x^2]", ["x: random", r"z \sim \mathcal{N}(x, 1)"], repair=False)
