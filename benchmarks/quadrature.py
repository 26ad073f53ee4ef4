"""Quadrature at 12 digits beside SciPy's float64 rules. Run as `python benchmarks/quadrature.py`.

Our time includes reading and compiling the formula. SciPy gets a ready NumPy function, and is stopped after a while.
The digits are counted against our own result at 20 digits (15 in four variables).
"""

from __future__ import annotations

import math
import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import integrate, special

import eqcheck

DIGITS = 12
MOST_SECONDS = 20.0
LINE, HALF, UNIT = (-np.inf, np.inf), (0.0, np.inf), (0.0, 1.0)
DOSES, OUTCOMES = np.array([-2.0, -1.25, -0.5, 0, 0.25, 0.75, 1.5, 2.25]), np.array([0, 0, 0, 1, 0, 1, 1, 1])
DESIGN = np.array([[1, -1, 0, 1], [1, 0, 1, -1], [1, 1, -1, 0], [1, 1, 1, 1], [1, -1, -1, -1], [1, 0, 0, 1]])
COUNTS = np.array([3, 5, 4, 9, 2, 6])


@dataclass(frozen=True)
class Problem:
    name: str
    kernel: str
    over: Sequence[str]
    function: Callable[..., Any]
    limits: Sequence[tuple[float, float]]
    let: Sequence[str] = ()
    at: dict[str, Any] = field(default_factory=dict)


def _binary(link: Callable[[Any], Any]) -> Callable[..., Any]:
    def density(a: Any, b: Any) -> Any:
        linear = np.asarray(a)[..., None] + np.asarray(b)[..., None] * DOSES
        return np.exp(link((2 * OUTCOMES - 1) * linear).sum(axis=-1) - (a * a + b * b) / 8)

    return density


def _poisson(size: int) -> Problem:
    def density(*coefficients: Any) -> Any:
        stacked = np.stack(np.broadcast_arrays(*coefficients), axis=-1)
        linear = stacked @ DESIGN[:, :size].T
        return np.exp((COUNTS * linear - np.exp(linear)).sum(axis=-1) - (stacked**2).sum(axis=-1) / 8)

    kernel = r"\exp(-b^T b/8 + \sum_{i=1}^n (y_i x_i^T b - e^{x_i^T b}))"
    let = ["x_i: vector(p) for i in 1..n", "y_i: natural for i in 1..n"]
    at = {"x": DESIGN[:, :size].tolist(), "y": COUNTS.tolist()}
    return Problem("Poisson regression", kernel, ["b: vector(p)"], density, [LINE] * size, let, at)


def _wishart(first: Any, second: Any, correlation: Any) -> Any:
    area = first * second
    trace = 2 * first + second + correlation * np.sqrt(area)
    return (area * (1 - correlation**2)) ** 1.5 * np.exp(-trace) * np.sqrt(area)


BINARY = ["x_i: real for i in 1..n", "y_i: natural for i in 1..n"], {"x": DOSES.tolist(), "y": OUTCOMES.tolist()}
PROBLEMS = (
    Problem("gamma", r"x^{5/2} e^{-2x}", ["x: positive"], lambda x: x**2.5 * np.exp(-2 * x), [HALF]),
    Problem("Student", r"(3+(x-1)^2)^{-9/4}", ["x: real"], lambda x: (3 + (x - 1) ** 2) ** -2.25, [LINE]),
    Problem(
        "Dirichlet",
        r"t_1^{1/2} t_2^{3/2} t_3^{-1/4}",
        ["t: simplex(3)"],
        lambda u, v: u**0.5 * (1 - u) ** 2.25 * v**1.5 * (1 - v) ** -0.25,
        [UNIT, UNIT],
    ),
    Problem(
        "banana",
        r"\exp(-(a^2+b^2)/2 - 3(1-a-b^2)^2)",
        ["a, b: real"],
        lambda a, b: np.exp(-(a * a + b * b) / 2 - 3 * (1 - a - b * b) ** 2),
        [LINE, LINE],
    ),
    Problem(
        "logistic regression",
        r"e^{-(a^2+b^2)/8} \prod_{i=1}^n \frac{e^{y_i (a + b x_i)}}{1 + e^{a + b x_i}}",
        ["a, b: real"],
        _binary(special.log_expit),
        [LINE, LINE],
        *BINARY,
    ),
    Problem(
        "probit regression",
        r"e^{-(a^2+b^2)/8} \prod_{i=1}^n \Phi((2 y_i - 1)(a + b x_i))",
        ["a, b: real"],
        _binary(special.log_ndtr),
        [LINE, LINE],
        *BINARY,
    ),
    _poisson(2),
    Problem(
        "Wishart",
        r"|S|^{3/2} e^{-\operatorname{tr}(A S)}",
        ["S: spd(2)"],
        _wishart,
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
        return np.nan_to_num(function(*args), posinf=0)

    return guarded


def ours(problem: Problem, digits: int = DIGITS) -> float:
    return float(eqcheck.quadrature(problem.kernel, problem.over, problem.let, problem.at, digits).value)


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


def measure(method: Callable[[Problem], float], problem: Problem, reference: float) -> str:
    """The best of three runs if they are short, and the digits that are right."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < 2:
        start = time.process_time()
        try:
            value = method(problem)
        except Stopped:
            return f"over {MOST_SECONDS:.0f} s"
        times.append(time.process_time() - start)
    digits = -math.log10(max(abs(value / reference - 1), 1e-16))
    return "-" if math.isnan(value) else f"{1000 * min(times):.1f} ms ({digits:.0f})"


def main() -> None:
    warnings.simplefilter("ignore")
    methods = (ours, quad, tanhsinh, cubature)
    print("| kernel | variables | eqcheck | quad | tanhsinh | cubature |\n" + "| --- " * 6 + "|")
    for problem in PROBLEMS:
        reference = ours(problem, 20 if len(problem.limits) < 4 else 15)
        cells = [problem.name, len(problem.limits), *(measure(method, problem, reference) for method in methods)]
        print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
