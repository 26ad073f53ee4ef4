"""What holds for each member of a family that may be empty says nothing of other names."""

import pytest

from eqcheck.symbolic.deadline import NEVER
from eqcheck.symbolic.prover import prove
from eqcheck.symbolic.reading import read_claims

WEIGHTS = "c: real; w_i: positive for i in 1..m"
MATRICES = "B, C, D: matrix(n, n); A_i: spd(n) for i in 1..m"

# Each holds if the family has a member, and fails at m = 0.
CLAIMS = [
    (r"\sum_{i=1}^m w_i^2 + c^2 > 0", f"{WEIGHTS}; w_i / c > 1 for i in 1..m"),
    (r"\sum_{i=1}^m w_i^2 + c > 0", f"{WEIGHTS}; 2 w_i = c for i in 1..m"),
    (r"\sum_{i=1}^m w_i + c > 1", f"{WEIGHTS}; w_i > 1 for i in 1..m; 2 w_i = 2 c for i in 1..m"),
    (r"\sum_{i=1}^m c^{-w_i} + c > 0", f"{WEIGHTS}; c \\ge 0"),
    (r"\sum_{i=1}^m \log(c w_i / w_i)^2 + c > 0", WEIGHTS),
    (r"\sum_{i=1}^m A_i B + B - C = \sum_{i=1}^m A_i C", f"{MATRICES}; A_i B = A_i C for i in 1..m"),
    (
        r"\sum_{i=1}^m \mathrm{tr}(A_i B) + \mathrm{tr}(C) = (m + 1) \mathrm{tr}(D)",
        f"{MATRICES}; A_i B = C for i in 1..m; B A_i = D for i in 1..m",
    ),
]


def is_proved(text: str, let: str) -> bool:
    (claim,) = read_claims(text, let.split("; "))
    return prove(claim, NEVER) is not None


@pytest.mark.parametrize(("text", "let"), CLAIMS)
def test_it_is_proved_only_if_there_is_a_member(text: str, let: str) -> None:
    assert is_proved(text, f"m: dimension; {let}")
    assert not is_proved(text, f"m: natural; {let}")


@pytest.mark.parametrize(
    ("text", "let"),
    [
        (r"2 \sum_{i=1}^m w_i = m c", f"{WEIGHTS}; 2 w_i = c for i in 1..m"),
        (r"\sum_{i=1}^m A_i B = m C", f"{MATRICES}; A_i B = C for i in 1..m"),
        (r"\sum_{i=1}^m \mathrm{tr}(B A_i) = m \mathrm{tr}(C)", f"{MATRICES}; A_i B = C for i in 1..m"),
    ],
)
def test_it_is_still_used_under_the_sum(text: str, let: str) -> None:
    assert is_proved(text, f"m: natural; {let}")
