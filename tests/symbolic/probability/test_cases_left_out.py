"""What small tables leave out must not confirm a claim."""

import pytest

import eqcheck

TWO_VALUES = r"P(X = a) + P(X = b) \le 1"
INTERVAL = r"\int_a^b p(x \mid y) dx \ge 0"


@pytest.mark.parametrize(
    ("claim", "let", "condition"),
    [
        (TWO_VALUES, [], r"a \ne b"),
        (TWO_VALUES, ["X: random", "a, b: real"], r"a \ne b"),
        (r"P(X = a) + P(X = 0) \le 1", [], r"a \ne 0"),
        (INTERVAL, ["a, b: real"], r"a \le b"),
    ],
)
def test_a_missing_condition_is_named(claim, let, condition):
    verdict = eqcheck.verify(claim, let, repair=False)
    assert verdict.status == "undecided"
    assert condition in verdict.reason
    assert eqcheck.verify(claim, [*let, condition], repair=False)


def test_a_sum_that_skips_values_does_not_list_them():
    assert not eqcheck.verify(r"\sum_{k=0}^\infty P(X = 2 k) = 1", "X: random", repair=False)
    assert eqcheck.verify(r"\sum_{k=1}^\infty P(X = k - 1) = 1", "X: random", repair=False)


def test_equations_between_means_are_met_by_more_than_constants():
    # X = Y Z, for independent signs Y and Z, is a counterexample.
    let = ["X, Y, Z: random", r"E[X \mid Y] = E[X]", r"E[X \mid Z] = E[X]"]
    assert eqcheck.verify(r"E[X \mid Y, Z] = E[X]", let, repair=False).status == "refuted"
    assert eqcheck.verify(r"E[X^2 \mid Y] = E[X^2]", let[:2], repair=False).status == "refuted"
    assert eqcheck.verify("E[X Y] = E[X] E[Y]", let[:2], repair=False)


def test_a_product_on_the_diagonal_is_no_evidence_of_independence():
    let = ["X, Y: random", "P(X = k, Y = k) = P(X = k) P(Y = k)"]
    assert not eqcheck.verify("P(X = a, Y = b) = P(X = a) P(Y = b)", let, repair=False)
