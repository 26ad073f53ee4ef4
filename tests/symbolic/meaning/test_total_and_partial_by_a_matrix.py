"""A d may tie the entries of a structured matrix where a partial sign in the same claim frees them."""

import pytest

import eqcheck


@pytest.mark.parametrize(
    ("claim", "let"),
    [
        (
            r"\frac{df}{dA} = \partial_A f + [\partial_A f]^T - \operatorname{diag}[\partial_A f]",
            ["A: symmetric(n)", "f(A): real"],
        ),
        (
            r"\frac{df}{dA} = \partial_A f + [\partial_A f]^T - \operatorname{diag}[\partial_A f]",
            ["A: symmetric(n)", "B: matrix(n, n)", r"f = \operatorname{tr}(AB)"],
        ),
    ],
)
def test_each_sign_has_its_convention(claim, let):
    assert eqcheck.verify(claim, let, repair=False).status in ("proved", "tested", "undecided")


@pytest.mark.parametrize(
    ("claim", "let"),
    [
        (r"\frac{df}{dA} = 3 \partial_A f", ["A: symmetric(n)", "B: matrix(n, n)", r"f = \operatorname{tr}(AB)"]),
    ],
)
def test_a_claim_that_fails_under_all_is_refuted(claim, let):
    assert eqcheck.verify(claim, let, repair=False).status == "refuted"
