"""Particular values, points without a value, limits on work, and the precision that callers find."""

from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import flint
import mpmath
import pytest

from eqcheck.numeric.at import point_from
from eqcheck.numeric.evaluation import Undefined, value_at
from eqcheck.numeric.point import Point
from eqcheck.numeric.precision import ball_precision, mpmath_precision
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import InputError, NotConverged, OutOfTime, Unsupported
from eqcheck.symbolic.reading import read_expression
from eqcheck.symbolic.tree.nodes import PI, Derivative, Symbol, call

LET = ["x: real", "A: matrix(n, n)", "v: vector(n)", "d: pattern(n)", "y_{ij}: real for i in 1..k, j in 1..m_i"]
LET.insert(0, "m_i: dimension for i in 1..k")


def value(text, digits=30, **at):
    expr, givens = read_expression(text, LET)
    return value_at(expr, point_from(at, givens), digits)


@pytest.mark.parametrize(
    ("text", "at", "expected"),
    [
        (r"(A^{1/2})_{1,2}", {"A": [[5, 4], [4, 5]]}, 1),
        (r"(A^{-1/2})_{1,1}", {"A": [[4, 0], [0, 9]]}, 0.5),
        (r"\operatorname{tr}(A^{1/2})", {"A": [[2, 1, 1], [1, 2, 1], [1, 1, 2]]}, 4),
        (r"(d / v)^T (d / v)", {"v": [1, 2, 3], "d": [1, 0, 1]}, 10),
        (r"\sum_{i=1}^k \prod_{j=1}^{m_i} y_{ij}", {"y": [[2, 3], [4], [1, 2, 5]]}, 20),
        (r"\det \begin{pmatrix} A & v \\ v^T & x \end{pmatrix}", {"A": [[1, 0], [0, 1]], "v": [1, 2], "x": 7}, 2),
        (r"\begin{cases} 1/x & x > 0 \\ 3 & \text{otherwise} \end{cases}", {"x": 0}, 3),
        (r"\sum_{l=1}^{0} x + \prod_{l=1}^{0} x", {"x": 5}, 1),
        (r"\frac{d}{dx} \left( x \frac{d}{dx} (x + x^3) \right)", {"x": 2}, 37),
        (r"(-1)^{10^{30} + 1}", {}, -1),
        (r"\sin^2 x + \cos^2 x - 1", {"x": 1}, 0),
    ],
)
def test_value(text, at, expected):
    assert abs(value(text, **at) - expected) < 1e-28


def test_precision_rises_until_cancellation_is_overcome():
    with mpmath.workdps(60):
        assert mpmath.almosteq(value(r"e^x - 1", 50, x="1e-200"), mpmath.mpf("1e-200"), 1e-50, 0)


@pytest.mark.parametrize(
    ("text", "at"),
    [
        (r"\log x", {"x": -1}),
        (r"x^{1/3}", {"x": -8}),
        (r"1/x", {"x": 0}),
        (r"\operatorname{tr}(A^{-1})", {"A": [[1, 2], [2, 4]]}),
        (r"\operatorname{tr}(A^{1/2})", {"A": [[1, 2], [2, 1]]}),
        (r"\frac{d}{dx} |x|", {"x": 0}),
        (r"\frac{d}{dx} \max(x, 1)", {"x": 1}),
        (r"\frac{d}{dx} \begin{cases} x & x > 0 \\ 0 & \text{otherwise} \end{cases}", {"x": 0}),
        (r"\begin{cases} 1 & x > 0 \end{cases}", {"x": 0}),
        (r"v_3", {"v": [1, 2]}),
    ],
)
def test_no_value(text, at):
    with pytest.raises(Undefined):
        value(text, **at)


def test_huge_numbers_are_balls():
    assert mpmath.almosteq(mpmath.log(value("(10^9)!", 15)), mpmath.loggamma(10**9 + 1), 1e-14)
    assert mpmath.almosteq(mpmath.log(value("9^{9^9}", 15)), 9**9 * mpmath.log(9), 1e-14)


@pytest.mark.parametrize(
    ("text", "at"),
    [
        (r"\sum_{l=1}^{10^{12}} l", {}),
        (r"\sum_{l=1}^{10^5} \sum_{r=1}^{10^5} l r", {}),
        (r"\operatorname{tr}(I_n)", {"n": 10**6}),
    ],
)
def test_huge_work_is_refused(text, at):
    with pytest.raises(Unsupported, match="more than"):
        value(text, **at)


def test_derivatives_nest_only_so_deep():
    x = expr = Symbol("x")
    for _ in range(60):
        expr = Derivative(x * expr, x)
    with pytest.raises(Unsupported, match="derivatives"):
        value_at(expr, Point({"x": Fraction(1)}))


def test_shared_subtrees_are_evaluated_once():
    expr = Symbol("x")
    for _ in range(100):
        expr = expr + expr
    assert value_at(expr, Point({"x": Fraction(1)})) == 2**100


def test_deadline():
    with pytest.raises(OutOfTime):
        value_at(call("exp", 1), Point({}), deadline=Deadline.after(0))


def test_digits_are_limited():
    with pytest.raises(InputError, match="digits"):
        value_at(PI, Point({}), 10**6)


def test_threads_get_their_own_precision_and_leave_it_as_found():
    found = flint.ctx.prec, mpmath.mp.prec
    wanted = [15, 900] * 20
    with ThreadPoolExecutor(4) as pool:
        values = list(pool.map(lambda digits: value_at(call("exp", PI), Point({}), digits), wanted))
    with pytest.raises(ZeroDivisionError), ball_precision(99), mpmath_precision(77):
        raise ZeroDivisionError
    assert (flint.ctx.prec, mpmath.mp.prec) == found
    with mpmath.workdps(920):
        expected = mpmath.exp(mpmath.pi)
        assert all(abs(x / expected - 1) < mpmath.mpf(10) ** -digits for x, digits in zip(values, wanted, strict=True))


def test_a_value_that_is_too_small_to_show_is_not_called_zero():
    assert value(r"\sin(\pi)") == 0
    with pytest.raises(NotConverged):
        value(r"\operatorname{erf}(200) - \operatorname{erf}(199)")


def test_a_large_parameter_at_many_digits_does_not_start_a_quadrature():
    """Arb would integrate numerically, for many minutes. The reference is mpmath's."""
    with mpmath.workdps(200):
        expected = mpmath.hyp2f1(mpmath.mpf(-8251) / 11, 1, 3, -1)
        assert abs(value(r"{}_2F_1(-8251/11, 1; 3; -1)", digits=200) / expected - 1) < mpmath.mpf(10) ** -195


def test_an_unknown_law_has_no_value_at_a_point():
    expr, _ = read_expression(r"E[y^2] + p(y)", ["y: random"])
    with pytest.raises(Unsupported, match="unknown law"):
        value_at(expr, Point({}), 10)
