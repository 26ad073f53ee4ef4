"""An empty answer says that there is no solution for any parameters, and a condition marks each case left out."""

import pytest

import eqcheck


@pytest.mark.parametrize(
    ("equation", "let"),
    [
        ("P^T x = x", ["P: matrix(n, n)", "x: simplex(n)"]),  # the stationary law of a Markov chain
        ("A x = x", ["A: matrix(n, n)", "x: sphere(n)"]),
        ("B B^T x = 0", ["B: matrix(3, 2)", "x: vector(3)"]),  # a line of solutions
        ("a x = 0", ["x: positive", "a: real"]),  # every x, at a = 0
        ("a e^x = 0", ["x, a: real"]),
        ("a x = b x", ["x: positive", "a, b: real"]),
        ("x^a = 1", ["x: interval(0, 1)", "a: real"]),
        ("x^2 = -1", ["x: complex"]),
        ("e^{i x} = 1", ["x: real"]),  # each multiple of 2 π
        ("|x + i| = 2", ["x: real"]),  # ± √3, and not ± 2 - i
    ],
)
def test_solutions_that_are_not_found_are_not_denied(equation: str, let: list[str]) -> None:
    with pytest.raises(eqcheck.NoClosedForm):
        eqcheck.solve(equation, "x", let)


@pytest.mark.parametrize(
    ("equation", "let"),
    [
        ("a x + 1 = 0", ["x: positive", "a: nonnegative"]),
        ("a e^x = -1", ["x: real", "a: nonnegative"]),
        ("a x = 0", ["x, a: positive"]),
        ("A x = 0", ["A: spd(n)", "x: sphere(n)"]),
    ],
)
def test_an_equation_without_solutions_has_none(equation: str, let: list[str]) -> None:
    assert eqcheck.solve(equation, "x", let) == ()


def test_the_divisor_of_a_dropped_root_becomes_a_condition() -> None:
    # At a = 1 each positive x is a solution, and at a = -1 each negative one.
    (root,) = eqcheck.solve("|x| = a x", "x", "x, a: real")
    assert root.evaluate({"a": 2}) == 0
    for a in (1, -1):
        with pytest.raises(eqcheck.Error):
            root.evaluate({"a": a})


@pytest.mark.parametrize("kind", ["positive", "real"])
def test_a_power_is_zero_where_its_goal_is(kind: str) -> None:
    (root,) = eqcheck.solve(r"x^a = y, \quad y = 0", ["x", "y"], ["x, y: nonnegative", f"a: {kind}"])
    assert root.conditions == (() if kind == "positive" else ("a > 0",))
