"""The strategies apply only where what they rest on holds."""

import pytest

from eqcheck.symbolic.algebra import Algebra
from eqcheck.symbolic.deadline import NEVER
from eqcheck.symbolic.prover import continuity, prove
from eqcheck.symbolic.prover.search import ProofSearch
from eqcheck.symbolic.reading import read_claims


def is_proved(text: str, let: str, *over: str) -> bool:
    (claim,) = read_claims(text, let.split("; "), over)
    return prove(claim, NEVER) is not None


def test_the_cases_of_an_arctangent_include_zero() -> None:
    # At x = 0 and m = 0 the left side is 0.
    assert not is_proved(r"(1 + (\sum_{i=1}^m \arctan(x^{-1}))^2) x^2 > 0", "x: real; m: natural")
    assert is_proved(r"\arctan x + \arctan(1/x) = \frac{\pi}{2} \mathrm{sign}(x)", "x: real")


@pytest.mark.parametrize(
    ("assumption", "is_open"),
    [
        ("x < 1", True),
        ("|x| < 1", True),
        (r"\log(1 + x) < 1", True),
        (r"\mathrm{sign}(x)^2 < 1", False),  # only 0
        (r"\lfloor x \rfloor + \lfloor -x \rfloor > -1", False),  # only the integers
    ],
)
def test_a_strict_assumption_leaves_room_only_if_it_is_continuous(assumption: str, is_open: bool) -> None:
    (claim,) = read_claims("x^2 = x", ["x: real", assumption])
    search = ProofSearch(Algebra(claim.givens).ring)
    assert ("x" in continuity.generic_names(search, claim.left)) == is_open


def test_solving_for_a_variable_does_not_free_a_ratio_of_it() -> None:
    let = "p, q, a, b: positive; p + q = 1"
    assert not is_proved(r"p^a q^b \propto p^a", let, "q")
    assert not is_proved(r"p^a q^b \propto q^b", let, "p")
    assert is_proved(r"a p^a q^b \propto p^a (1 - p)^b", let, "p", "q")


@pytest.mark.parametrize(
    ("let", "is_small"),
    [
        ("x: real; x > 1", False),
        (r"x: interval(1, \infty)", False),
        ("x: interval(0, 1)", True),
        ("x: real; |x| < 1", True),
    ],
)
def test_an_order_term_needs_a_variable_that_can_be_small(let: str, is_small: bool) -> None:
    assert is_proved("x^2 = O(x)", let) == is_small
