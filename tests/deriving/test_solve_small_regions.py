"""An empty tuple says that there is no solution, so a condition that random points miss must not lead to one."""

import pytest

from eqcheck import NoClosedForm, solve

REAL = "a, b, c, x: real"


@pytest.mark.parametrize(
    "equation",
    [
        "x^2 = 1 - (a - 1000)^2 - (b - 2000)^2",  # x = 1 at a = 1000 and b = 2000
        "e^x = 1 - (a - 1000)^2 - (b - 2000)^2 - (c + 50)^2",  # x = 0 at the centre of the ball
        "x^2 = -(a^3 + a - 5)^2",  # x = 0 at the real root of the cubic
    ],
)
def test_a_solution_for_rare_parameters_is_not_denied(equation):
    try:
        solutions = solve(equation, "x", REAL)
    except NoClosedForm:
        return
    assert solutions


@pytest.mark.parametrize("equation", ["x^2 + a x + a^2 + 1 = 0", "e^x = -a^2 - b^2", "x^2 = a - e^a"])
def test_an_equation_without_a_real_solution(equation):
    assert solve(equation, "x", REAL) == ()
