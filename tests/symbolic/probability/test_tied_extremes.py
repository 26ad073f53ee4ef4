"""The arguments of a maximum or a minimum may be equal with a positive probability."""

import pytest

import eqcheck

LET = [r"X \sim N(0, 1)", "t: positive"]


@pytest.mark.parametrize("quantity", [r"\max(X, |X|) = t", r"\max(|X|, X) = t", r"\min(X, -|X|) = -t"])
def test_a_tie_counts_once(quantity: str) -> None:
    """The maximum of X and |X| is |X|, whose density is twice that of X."""
    assert eqcheck.verify(rf"p({quantity}) = 2 N(t; 0, 1)", LET)
    assert not eqcheck.verify(rf"p({quantity}) = N(t; 0, 1)", LET)
