"""An empty sum is 0 even where its terms have no value, so a proof by cases may not skip such a case."""

import pytest

import eqcheck
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.prover import prove
from eqcheck.symbolic.reading import read_claims

# With n = 0 each is false: the first two say 0 = 1 where the sign is 0, and the last says |x| = x.
FALSE_IF_EMPTY = [
    r"\operatorname{sign}(x)^2 + \sum_{i=1}^n \frac{1}{x i} = 1 + \sum_{i=1}^n \frac{1}{x i}",
    r"\operatorname{sign}(x-\pi)^2 + \sum_{i=1}^n \frac{1}{(x-\pi) i} = 1 + \sum_{i=1}^n \frac{1}{(x-\pi) i}",
    r"\sum_{i=1}^n \log(i x) + |x| = \sum_{i=1}^n \log(i x) + x",
]


def proof_of(claim, kind_of_n):
    return prove(read_claims(claim, [f"n: {kind_of_n}", "x: real"])[0], Deadline.after(2))


@pytest.mark.parametrize("claim", FALSE_IF_EMPTY)
def test_it_is_not_proved_if_the_sum_may_be_empty(claim):
    assert proof_of(claim, "natural") is None


def test_the_verdict_is_no_proof_where_the_falsifier_misses_the_point():
    assert eqcheck.verify(FALSE_IF_EMPTY[1], ["n: natural", "x: real"]).status != "proved"


@pytest.mark.parametrize("claim", FALSE_IF_EMPTY)
def test_it_is_proved_if_the_sum_has_a_term(claim):
    assert proof_of(claim, "dimension") is not None
