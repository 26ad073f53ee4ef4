"""A remainder on the left stands for any terms of its order, and its variable goes where it is free to go."""

import pytest

import eqcheck

HOLDS = ("proved", "tested")
NOT_CONFIRMED = ("refuted", "undecided")


@pytest.mark.parametrize(
    ("claim", "let", "statuses"),
    [
        (r"O(h) - O(h) = 0", [r"x, h, a: real"], NOT_CONFIRMED),
        (r"a + O(h) = a", [r"x, h, a: real"], NOT_CONFIRMED),
        (r"a + O(h) - a = O(h^2)", [r"x, h, a: real"], NOT_CONFIRMED),
        (r"O(h^2) / h = O(h^2)", [r"x, h, a: real"], NOT_CONFIRMED),
        (r"O(h) - O(h) = O(h^2)", [r"x, h, a: real"], NOT_CONFIRMED),
        (r"O(n^2) = O(n)", [], NOT_CONFIRMED),
        (r"x^2 = O(x)", [r"x, h, a: real", r"x > 1"], NOT_CONFIRMED),
        (r"x^2 = O(x)", [r"x \in [2, \infty)"], NOT_CONFIRMED),
        (r"x^2 = O(x)", [r"x, h, a: real", r"x < -1"], NOT_CONFIRMED),
        (r"x^2 + x = O(x^2)", [r"x, h, a: real", r"x > 1"], HOLDS),
        (r"x^2 = O(x)", [r"x, h, a: real", r"0 < x < 1"], HOLDS),
        (r"\log x = x - 1 + O((x - 1)^2)", [r"x, h, a: real", r"x > 1/2"], HOLDS),
        (r"O(h) - O(h) = O(h)", [r"x, h, a: real"], HOLDS),
        (r"h O(h) = O(h^2)", [r"x, h, a: real"], HOLDS),
        (r"O(n) = O(n^2)", [], HOLDS),
        (r"1 + h + O(h^2) = e^h", [r"x, h, a: real"], HOLDS),
        (r"1 + 2h + O(h^2) = (1 + h)^2", [r"x, h, a: real"], HOLDS),
        (r"(1 + h + O(h^2))^2 = 1 + 2h + O(h^2)", [r"x, h, a: real"], HOLDS),
    ],
)
def test_the_verdict(claim, let, statuses):
    assert eqcheck.verify(claim, let, repair=False).status in statuses
