"""Quadrature at 12 digits beside SciPy's float64 rules, and at 30 beside `mpmath.quad`.

Run as `python benchmarks/quadrature.py [METHOD ...]`. Our time includes reading and compiling the formula, but under
`again` it has been read before. The others get a ready function, and are stopped after a while.
The digits are counted against our own result with more of them.
"""

from __future__ import annotations

import itertools
import math
import sys
import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import mpmath
import numpy as np
from scipy import integrate, special

import eqcheck

DIGITS, MANY_DIGITS = 12, 30
MOST_SECONDS = 10.0
_BLANKS = itertools.cycle(range(1, 100))
LINE, HALF, UNIT = (-np.inf, np.inf), (0.0, np.inf), (0.0, 1.0)
DOSES, OUTCOMES = np.array([-2.0, -1.25, -0.5, 0, 0.25, 0.75, 1.5, 2.25]), np.array([0, 0, 0, 1, 0, 1, 1, 1])
DESIGN = np.array([[1, -1, 0, 1], [1, 0, 1, -1], [1, 1, -1, 0], [1, 1, 1, 1], [1, -1, -1, -1], [1, 0, 0, 1]])
SAMPLE = [-1.25, 0.25, 0.875, 2.5, 7.0]
COUNTS = np.array([3, 5, 4, 9, 2, 6])


@dataclass(frozen=True)
class Problem:
    name: str
    kernel: str
    over: Sequence[str]
    function: Callable[..., Any]
    """Of NumPy arrays."""
    precise: Callable[..., Any] | None
    """Of mpmath's numbers."""
    limits: Sequence[tuple[float, float]]
    let: Sequence[str] = ()
    at: dict[str, Any] = field(default_factory=dict)


def _binary(link: Callable[[Any], Any]) -> Callable[..., Any]:
    def density(a: Any, b: Any) -> Any:
        linear = np.asarray(a)[..., None] + np.asarray(b)[..., None] * DOSES
        return np.exp(link((2 * OUTCOMES - 1) * linear).sum(axis=-1) - (a * a + b * b) / 8)

    return density


def _precise_binary(probability: Callable[[Any], Any]) -> Callable[..., Any]:
    rows = list(zip((2 * OUTCOMES - 1).tolist(), DOSES.tolist(), strict=True))
    return lambda a, b: mpmath.exp(-(a * a + b * b) / 8) * math.prod(probability(s * (a + b * x)) for s, x in rows)


def _precise_poisson(a: Any, b: Any) -> Any:
    linear = [a * first + b * second for first, second in DESIGN[:, :2].tolist()]
    # Far out, mpmath would take an exponential of an exponential in earnest.
    terms = (y * each - mpmath.exp(min(each, 50)) for y, each in zip(COUNTS.tolist(), linear, strict=True))
    return mpmath.exp(sum(terms) - (a * a + b * b) / 8)


def _in_both(formula: Callable[..., Any]) -> tuple[Callable[..., Any], Callable[..., Any]]:
    """The formula's first argument is the exponential function."""
    return partial(formula, np.exp), partial(formula, mpmath.exp)


def _poisson(size: int) -> Problem:
    def density(*coefficients: Any) -> Any:
        stacked = np.stack(np.broadcast_arrays(*coefficients), axis=-1)
        linear = stacked @ DESIGN[:, :size].T
        return np.exp((COUNTS * linear - np.exp(linear)).sum(axis=-1) - (stacked**2).sum(axis=-1) / 8)

    kernel = r"\exp(-b^T b/8 + \sum_{i=1}^n (y_i x_i^T b - e^{x_i^T b}))"
    let = ["x_i: vector(p) for i in 1..n", "y_i: natural for i in 1..n"]
    at = {"x": DESIGN[:, :size].tolist(), "y": COUNTS.tolist()}
    return Problem(
        "Poisson regression",
        kernel,
        ["b: vector(p)"],
        density,
        _precise_poisson if size == 2 else None,
        [LINE] * size,
        let,
        at,
    )


def _wishart(first: Any, second: Any, correlation: Any) -> Any:
    area = first * second
    trace = 2 * first + second + correlation * np.sqrt(area)
    return (area * (1 - correlation**2)) ** 1.5 * np.exp(-trace) * np.sqrt(area)


BINARY = ["x_i: real for i in 1..n", "y_i: natural for i in 1..n"], {"x": DOSES.tolist(), "y": OUTCOMES.tolist()}
PROBLEMS = (
    Problem("gamma", r"x^{5/2} e^{-2x}", ["x: positive"], *_in_both(lambda exp, x: x**2.5 * exp(-2 * x)), [HALF]),
    Problem("Student", r"(3+(x-1)^2)^{-9/4}", ["x: real"], *_in_both(lambda _, x: (3 + (x - 1) ** 2) ** -2.25), [LINE]),
    Problem(
        "beta", r"x^{5/2} (1-x)^{1/4}", ["x: interval(0, 1)"], *_in_both(lambda _, x: x**2.5 * (1 - x) ** 0.25), [UNIT]
    ),
    Problem(
        "Dirichlet",
        r"t_1^{1/2} t_2^{3/2} t_3^{-1/4}",
        ["t: simplex(3)"],
        *_in_both(lambda _, u, v: u**0.5 * (1 - u) ** 2.25 * v**1.5 * (1 - v) ** -0.25),
        [UNIT, UNIT],
    ),
    Problem(
        "banana",
        r"\exp(-(a^2+b^2)/2 - 3(1-a-b^2)^2)",
        ["a, b: real"],
        *_in_both(lambda exp, a, b: exp(-(a * a + b * b) / 2 - 3 * (1 - a - b * b) ** 2)),
        [LINE, LINE],
    ),
    Problem(
        "logistic regression",
        r"e^{-(a^2+b^2)/8} \prod_{i=1}^n \frac{e^{y_i (a + b x_i)}}{1 + e^{a + b x_i}}",
        ["a, b: real"],
        _binary(special.log_expit),
        _precise_binary(mpmath.sigmoid),
        [LINE, LINE],
        *BINARY,
    ),
    Problem(
        "probit regression",
        r"e^{-(a^2+b^2)/8} \prod_{i=1}^n \Phi((2 y_i - 1)(a + b x_i))",
        ["a, b: real"],
        _binary(special.log_ndtr),
        _precise_binary(mpmath.ncdf),
        [LINE, LINE],
        *BINARY,
    ),
    _poisson(2),
    Problem(
        "Cauchy location and scale",
        r"s^{-1} \prod_{i=1}^n \frac{s}{s^2 + (y_i - m)^2}",
        ["m: real", "s: positive"],
        *_in_both(lambda _, m, s: math.prod(s / (s * s + (y - m) ** 2) for y in SAMPLE) / s),
        [LINE, HALF],
        ["y_i: real for i in 1..n"],
        {"y": SAMPLE},
    ),
    Problem(
        "normal orthant",
        r"e^{-x^2 - y^2 - z^2 - x y - y z - x z / 2}",
        ["x, y, z: positive"],
        lambda x, y, z: np.exp(-x * x - y * y - z * z - x * y - y * z - x * z / 2),
        None,
        [HALF] * 3,
    ),
    Problem(
        "Wishart",
        r"|S|^{3/2} e^{-\operatorname{tr}(A S)}",
        ["S: spd(2)"],
        _wishart,
        None,
        [HALF, HALF, (-1.0, 1.0)],
        ["A: spd(2)"],
        {"A": [[2, "1/2"], ["1/2", 1]]},
    ),
    _poisson(3),
    _poisson(4),
)


class Stopped(Exception):
    pass


def _limited(function: Callable[..., Any]) -> Callable[..., Any]:
    end = time.process_time() + MOST_SECONDS

    def guarded(*args: Any) -> Any:
        if time.process_time() > end:
            raise Stopped
        value = function(*args)
        return value if isinstance(value, mpmath.mpf) else np.nan_to_num(value, posinf=0)

    return guarded


def ours(problem: Problem, digits: int = DIGITS, is_new: bool = True) -> Any:
    # Blanks at the end make the kernel a new text, which has to be read.
    kernel = problem.kernel + " " * next(_BLANKS) if is_new else problem.kernel
    return eqcheck.quadrature(kernel, problem.over, problem.let, problem.at, digits).value


def ours_precisely(problem: Problem, is_new: bool = True) -> Any:
    return ours(problem, MANY_DIGITS, is_new) if problem.precise else math.nan


def in_mpmath(problem: Problem) -> Any:
    if problem.precise is None:
        return math.nan
    with mpmath.workdps(MANY_DIGITS):
        return mpmath.quad(_limited(problem.precise), *problem.limits)


def quad(problem: Problem) -> float:
    function = problem.function if len(problem.limits) == 1 else _limited(problem.function)
    return float(integrate.nquad(function, problem.limits, opts={"epsabs": 0, "epsrel": 10.0**-DIGITS})[0])


def tanhsinh(problem: Problem) -> float:
    function = _limited(problem.function)

    def inner(*outer: Any) -> Any:
        if len(outer) == len(problem.limits):
            return function(*outer[::-1])
        return integrate.tanhsinh(
            inner, *problem.limits[len(outer)], args=outer, rtol=10.0**-DIGITS, atol=1e-300
        ).integral

    # Nested three deep, it needs gigabytes.
    return float(inner()) if len(problem.limits) <= 2 else math.nan


def cubature(problem: Problem) -> float:
    function = _limited(problem.function)
    return float(
        integrate.cubature(lambda x: function(*x.T), *zip(*problem.limits, strict=True), rtol=10.0**-DIGITS).estimate
    )


def measure(method: Callable[[Problem], Any], problem: Problem, reference: Any) -> str:
    """The best of five runs if they are short, and the digits that are right."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < 1:
        start = time.process_time()
        try:
            value = method(problem)
        except Stopped:
            return f"over {MOST_SECONDS:.0f} s"
        times.append(time.process_time() - start)
    with mpmath.workdps(2 * MANY_DIGITS):
        digits = -math.log10(max(abs(value / reference - 1), 10.0 ** -(MANY_DIGITS + 2)))
    return "-" if math.isnan(value) else f"{1000 * min(times):,.1f} ms ({digits:.0f})"


METHODS: dict[str, Callable[[Problem], Any]] = {
    "eqcheck": ours,
    "again": partial(ours, is_new=False),
    "quad": quad,
    "tanhsinh": tanhsinh,
    "cubature": cubature,
    "eqcheck-30": ours_precisely,
    "again-30": partial(ours_precisely, is_new=False),
    "mpmath-30": in_mpmath,
}


def main(names: Sequence[str]) -> None:
    warnings.simplefilter("ignore")
    print("| kernel | variables |", " | ".join(names), "|\n" + "| --- " * (len(names) + 2) + "|")
    for problem in PROBLEMS:
        reference = ours(problem, {1: 33, 2: 33, 3: 20, 4: 16}[len(problem.limits)])
        cells = [problem.name, len(problem.limits), *(measure(METHODS[name], problem, reference) for name in names)]
        print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or list(METHODS))
