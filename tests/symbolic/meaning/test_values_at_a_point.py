"""An equation that gives one value of a function, or a square after "if", defines nothing."""

import pytest

import eqcheck


@pytest.mark.parametrize(
    ("claim", "let"),
    [
        ("f(b) = 0", ["f(a) = 0", "a, b: real"]),
        ("f'(x_0) = 0", ["f(x_0) = 0", "x_0: real"]),
        ("f''(c) = 0", ["f'(c) = 0", "c: real"]),
        ("f(x) = y_0", ["f(x_0) = y_0", "x_0, y_0, x: real"]),
        ("f(1) = 0", [r"f(\pi) = 0"]),
        (r"f(a) = 0 \implies f(b) = 0", []),
        (r"x = 2 \text{ if } x^2 = 4", []),
    ],
)
def test_nothing_follows_elsewhere(claim, let):
    assert eqcheck.verify(claim, let, repair=False).status in ("refuted", "undecided")


@pytest.mark.parametrize(
    ("claim", "let"),
    [
        ("f(2) = 4", ["f(a) = a^2"]),
        (r"\int_0^2 f(x) dx = 2", ["f(x) = 1"]),
    ],
)
def test_functions_are_still_defined(claim, let):
    assert eqcheck.verify(claim, let, repair=False).status in ("proved", "tested")


@pytest.mark.parametrize(
    ("claim", "let"),
    [
        ("f(a) + 1 = 1", ["f(a) = 0", "a: real"]),
        (r"x \ge 0: |x| = x", ["x: real"]),
        ("f(y) < 1", ["f(x): interval(0,1)", "y: real"]),
    ],
)
def test_a_condition_that_is_not_kept_is_no_false_alarm(claim, let):
    assert eqcheck.verify(claim, let, repair=False).status in ("proved", "tested", "undecided")
