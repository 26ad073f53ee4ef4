"""A quotient in a subscript is one index, and makes no family of its own."""

import pytest

import eqcheck

HOLDS = ("proved", "tested")
FALSE = ("refuted",)
NO_ALARM = ("proved", "tested", "undecided")


@pytest.mark.parametrize(
    ("claim", "let", "statuses"),
    [
        (r"\sum_{i=1}^2 x_{i/2} = x_{1/2} + x_1", [], NO_ALARM),
        (r"\sum_{i=1}^n x_{2i/2} = \sum_{i=1}^n x_i", [r"x: vector(n)"], NO_ALARM),
        (r"x_{2i/2} = x_i", [r"x: vector(n)"], NO_ALARM),
        (r"2 z_{\alpha/2} = z_{\alpha/2} + z_{\alpha/2}", [], HOLDS),
        (r"2 t_{1/2} = t_{1/2}", [], FALSE),
    ],
)
def test_the_verdict(claim, let, statuses):
    assert eqcheck.verify(claim, let, repair=False).status in statuses
