"""Reading a user's `at`."""

from fractions import Fraction

import numpy
import pytest

from eqcheck.numeric.at import point_from
from eqcheck.numeric.point import Family
from eqcheck.symbolic.errors import InputError
from eqcheck.symbolic.reading import read_expression


def point(text, let, at):
    return point_from(at, read_expression(text, let)[1]).values


@pytest.mark.parametrize(
    ("raw", "expected"),
    [(2, 2), (0.1, "1/10"), ("3/2", "3/2"), (" -1e-3", "-1/1000"), (numpy.float64(0.25), "1/4"), (numpy.int32(7), 7)],
)
def test_numbers_are_exact(raw, expected):
    assert point("x", ["x: real"], {"x": raw})["x"] == Fraction(expected)


def test_sizes_follow_from_values():
    values = point(
        r"u^T X w",
        ["X: matrix(n, p)", "u: vector(n)", "w: vector(p)"],
        {"X": numpy.ones((3, 2)), "u": [1, 2, 3], "w": (4, 5)},
    )
    assert (values["n"], values["p"], values["w"]) == (3, 2, ((4,), (5,)))
    assert point("v^T v", ["v: vector(2 n + 1)"], {"v": [0] * 5})["n"] == 2


def test_a_ragged_family_gives_its_sizes():
    let = ["n_i: dimension for i in 1..k", "y_{ij}: real for i in 1..k, j in 1..n_i"]
    values = point(r"\sum_{i=1}^k \sum_{j=1}^{n_i} y_{ij}", let, {"y": [[1, 2], [3]]})
    assert values["k"] == 2
    assert values["n_{#}"] == Family({(1,): 2, (2,): 1})
    assert values["y_{#,#}"] == Family({(1, 1): 1, (1, 2): 2, (2, 1): 3})


def test_a_square_may_be_given_by_its_root():
    assert point(r"\sigma", [r"\sigma^2: positive"], {r"\sigma": 3}) == {r"\sigma^2": 9}
    assert point(r"\sigma", [r"\sigma^2: positive"], {r"\sigma^{2}": 3}) == {r"\sigma^2": 3}


@pytest.mark.parametrize(
    ("let", "at", "message"),
    [
        ("x: real", [2], "maps names to values"),
        ("x: real", {}, "no value is given for x"),
        ("x: real", {"x": "1/0"}, "must be a number"),
        ("x: real", {"x": "1e999999999"}, "must be a number"),
        ("x: real", {"x": {}}, "must be a number"),
        ("x: real", {"x": float("nan")}, "not finite"),
        ("x: real", {"x": [1, 2]}, "not as declared"),
        ("x: positive", {"x": 0}, "not as declared: positive"),
        ("x: natural", {"x": 1.5}, "not as declared"),
        ("x: interval(0, 1)", {"x": 1}, "from 0 to 1"),
        ("x: spd(n)", {"x": [[1, 2], [2, 1]]}, "not as declared: spd"),
        ("x: spd(n)", {"x": [[2, 1], [0, 2]]}, "not as declared: spd"),
        ("x: vector(n)", {"x": [1, 2], "n": 3}, "not as declared"),
        ("x: matrix(n, m)", {"x": [[1, 2], [3]]}, "rows of one length"),
        ("x: simplex(n)", {"x": [0.5, 0.6]}, "not as declared"),
        ("x: real;x > 2", {"x": 1}, "assumption"),
    ],
)
def test_bad_values_are_named(let, at, message):
    with pytest.raises(InputError, match=message):
        point("x", let.split(";"), at)
