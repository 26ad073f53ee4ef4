"""Braces and square brackets with nothing to group may be a set, a fractional part or an integer part."""

import pytest

import eqcheck


@pytest.mark.parametrize(
    ("claim", "let"),
    [
        (r"\{x + 1\} = \{x\}", ["x: real"]),
        (r"\{x\} + \{y\} = \{x + y\}", ["x, y: real"]),
        (r"\{x_i\} = \{x_{n+1-i}\}", []),
        (
            r"\{\operatorname{eig}(S \otimes T)\} = \{\operatorname{eig}(S) \operatorname{eig}(T)^\top\}",
            ["S: symmetric(n)", "T: symmetric(m)"],
        ),
        (r"x = \lfloor x \rfloor + \{x\}", ["x: real"]),
        ("[n/2] + [(n+1)/2] = n", ["n: natural"]),
    ],
)
def test_they_are_not_judged_as_brackets(claim, let):
    assert eqcheck.verify(claim, let, repair=False).status == "undecided"


@pytest.mark.parametrize(
    ("claim", "let"),
    [
        (r"\{a+b\}^2 = a^2 + b^2", ["a, b: real"]),
        (r"\exp\{a + b\} = e^a + e^b", ["a, b: real"]),
        (r"\exp\{a\} = 2 e^a", ["a: real"]),
        (r"a - \{b + c\} = a - b + c", ["a, b, c: real"]),
        ("[n/2] + [(n+1)/2] = n + 1", ["n: natural"]),
    ],
)
def test_brackets_that_group_still_refute(claim, let):
    assert eqcheck.verify(claim, let, repair=False).status == "refuted"
