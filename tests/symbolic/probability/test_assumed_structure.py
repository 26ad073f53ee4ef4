"""An assumption or a range says no more of an unknown law than is written."""

import pytest

import eqcheck

SAME_CONDITIONAL = r"q(x \mid y) = p(x \mid y)"


@pytest.mark.parametrize("claim", ["q(y) = 1", r"q(x, y) = p(x \mid y)"])
def test_a_conditional_leaves_the_law_of_its_condition_open(claim: str) -> None:
    assert not eqcheck.verify(claim, SAME_CONDITIONAL, repair=False)
    assert eqcheck.verify(r"q(x, y) = p(x \mid y) q(y)", SAME_CONDITIONAL).status == "proved"


def test_a_product_on_the_diagonal_proves_no_independence() -> None:
    claim = "P(X = 1, Y = 2) = P(X = 1) P(Y = 2)"
    assert eqcheck.verify(claim, "P(X = k, Y = k) = P(X = k) P(Y = k)", repair=False).status != "proved"
    assert eqcheck.verify(claim, "P(X = j, Y = k) = P(X = j) P(Y = k)").status == "proved"


def test_reversed_limits_change_the_sign() -> None:
    assert eqcheck.verify(r"\int_\infty^{-\infty} p(x \mid y) dx = -1").status == "proved"
    assert not eqcheck.verify(r"\int_\infty^{-\infty} p(x \mid y) dx = 1", repair=False)
    assert not eqcheck.verify(r"\int_1^0 p(x \mid y) dx = 0", repair=False)


@pytest.mark.parametrize(
    ("claim", "let"),
    [
        ("P(X = 0) + P(X = 1) = 1", ["X: random", r"X \in \{0, 1\}"]),
        (r"P(A \cup B) = P(A) + P(B)", [r"P(A \cap B) = 0"]),
    ],
)
def test_a_table_that_cannot_meet_the_declarations_refutes_nothing(claim: str, let: list[str]) -> None:
    assert eqcheck.verify(claim, let, repair=False).status in ("proved", "tested", "undecided")
