"""The subscript of a mean binds its variable, whatever that name is elsewhere."""

import pytest

import eqcheck

HOLDS = ("proved", "tested")
FALSE = ("refuted",)
NO_ALARM = ("proved", "tested", "undecided")


@pytest.mark.parametrize(
    ("claim", "let", "statuses"),
    [
        (r"E_{x \sim N(0,1)}[x^2] = 1", [r"x = 2 a"], HOLDS),
        (r"E_{x \sim N(0,1)}[x^2] = 4 a^2", [r"x = 2 a"], FALSE),
        (r"x E_{x \sim N(0,1)}[y] = 2 a", [r"x = 2 a", r"y = x^2"], HOLDS),
        (r"E_{x \sim N(x,1)}[x] = 2 a", [r"x = 2 a"], NO_ALARM),
    ],
)
def test_the_verdict(claim, let, statuses):
    assert eqcheck.verify(claim, let, repair=False).status in statuses
