"""Undeclared names get defaults, which are printed and never cause a false alarm."""

import pytest

import eqcheck
from eqcheck.claims.verify import judge_text
from eqcheck.symbolic.deadline import NEVER
from eqcheck.symbolic.declarations.scope import Hint, declare
from eqcheck.symbolic.tree.nodes import Kind


@pytest.mark.parametrize(
    ("claim", "defaults"),
    [
        ("(a + b)^2 = a^2 + 2ab + b^2", ("a: real", "b: real")),
        ("(AB)^T = B^T A^T", ("A: matrix(n, p)", "B: matrix(p, m)")),
        (
            r"\mathbf{x}^\top \mathbf{y} = \mathbf{y}^\top \mathbf{x}",
            (r"\mathbf{x}: vector(n)", r"\mathbf{y}: vector(n)"),
        ),
        (r"\sum_{i=1}^n 2 x_i = 2 \sum_{j=1}^n x_j", ("x_{i}: real for i in 1..n",)),
        (r"\frac{NK}{2} + 1 = \frac{KN + 2}{2}", ("N: real", "K: real")),
    ],
)
def test_defaults_follow_from_use(claim, defaults):
    verdict = eqcheck.verify(claim)
    assert verdict
    assert [line.partition("(")[0] for line in verdict.defaults] == [line.partition("(")[0] for line in defaults]
    assert eqcheck.verify(claim, verdict.defaults).defaults == ()


@pytest.mark.parametrize(
    ("claim", "let", "condition"),
    [
        ("x^T A y = y^T A x", "A: matrix(n, n)\nx, y: vector(n)", "holds if A is symmetric"),
        (r"\sqrt{t^2} = t", "t: real", "holds if t is positive"),
    ],
)
def test_a_missing_condition_refutes_only_a_declared_name(claim, let, condition):
    declared, guessed = eqcheck.verify(claim, let), eqcheck.verify(claim)
    assert (declared.status, guessed.status) == ("refuted", "undecided")
    assert condition in declared.reason
    assert condition in guessed.reason


@pytest.mark.parametrize("claim", ["(a + b)^2 = a^2 + b^2", "(AB)^T = A^T B^T", "f(a + b) = f(a) + f(b)"])
def test_what_no_usual_condition_saves_is_refuted(claim):
    assert eqcheck.verify(claim).status == "refuted"


@pytest.mark.parametrize(
    "claim",
    [
        "AB = BA",
        "|-A| = |A|",
        r"\sum_{i=1}^n (x_i - \bar{x}) = 0",
        "E[XY] = E[X] E[Y]",
        r"\sigma(-a) = 1 - \sigma(a)",
        r"\sigma(a + b) = \sigma(a) + \sigma(b)",
        r"\mathrm{RSS} = a^2",
    ],
)
def test_a_counterexample_that_rests_on_a_guess_is_no_refutation(claim):
    verdict = eqcheck.verify(claim)
    assert (verdict.status, verdict.witness) == ("undecided", None)


def test_a_doubt_in_a_definition_reaches_the_claims_that_use_it():
    let = ["a: real", r"c = \mathrm{softsign}(a)"]
    assert eqcheck.verify("c = a", let).status == "undecided"
    assert eqcheck.verify("a = 2a", let).status == "refuted"


def test_hints_are_defaults_and_not_declarations():
    scope = declare().with_hints({"a": Hint("matrix", Kind.SYMMETRIC), "b": Hint("vector")})
    verdict = judge_text("a b = a^T b", scope, (), NEVER)
    assert (verdict.status, verdict.defaults) == ("proved", ("a: symmetric(n)", "b: vector(n)"))
