"""A declaration says no more and no less than is written."""

import pytest

import eqcheck

HOLDS = ("proved", "tested")
NOT_CONFIRMED = ("refuted", "undecided")
NO_ALARM = ("proved", "tested", "undecided")


@pytest.mark.parametrize(
    ("claim", "let", "statuses"),
    [
        (r"x = y", [r"x = \pm a", r"y = \pm a"], NOT_CONFIRMED),
        (r"x^2 = y^2", [r"x = \pm a", r"y = \pm a"], HOLDS),
        (r"x = \pm a", [r"x = \pm a", r"y = \pm a"], HOLDS),
        (r"x = -y", [r"x = \pm a", r"y = \mp a"], HOLDS),
        (r"x_1 = x_2", [r"x_i = \pm a for i in 1..n"], NOT_CONFIRMED),
        (r"x^T x = 3", [r"x: integer vector(3)", r"x_i^2 = 1"], NO_ALARM),
        (r"A_{21} = 0", [r"A: matrix(2, 2)", r"A_{ij} = 0 \text{ if } i > j"], HOLDS),
    ],
)
def test_the_verdict(claim, let, statuses):
    assert eqcheck.verify(claim, let, repair=False).status in statuses


@pytest.mark.parametrize("line", [r"y = 0 \text{ if } x > 0", "y > 1 when x > 0", r"y \in [0, 1] \text{ if } x > 0"])
def test_a_condition_on_another_name_is_refused(line):
    with pytest.raises(eqcheck.InputError, match="under a condition"):
        eqcheck.verify("|x| = x", [line])
