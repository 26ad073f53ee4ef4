"""Closed forms beside SymPy's `integrate` and `summation`. Run as `python benchmarks/closed_forms.py`.

Our time includes reading the formula, and holds for every dimension. SymPy gets a ready expression, with vectors and
matrices of size 2 written out, and is stopped after a while. Its answer counts if no integral or sum is left in it.
"""

from __future__ import annotations

import multiprocessing
import time
from typing import Any

import sympy as sp

import eqcheck

MOST_SECONDS = 20
LET = ["a, b, c: positive", "m: real", "q: interval(0, 1)", "n: natural", "A: spd(p)", "u: vector(p)"]

a, b, c, t, w = sp.symbols("a b c t w", positive=True)
m, r, x, y = sp.symbols("m r x y", real=True)
k, n = sp.symbols("k n", integer=True, nonnegative=True)
HALF, LINE = (t, 0, sp.oo), (x, -sp.oo, sp.oo)

PROBLEMS: dict[str, tuple[str, list[str], Any, list[Any]]] = {
    "gamma": (r"t^{a-1} e^{-b t}", ["t: positive"], t ** (a - 1) * sp.exp(-b * t), [HALF]),
    "Gaussian moment": (r"x^4 e^{-a (x - m)^2}", ["x: real"], x**4 * sp.exp(-a * (x - m) ** 2), [LINE]),
    "Student": (r"(1 + (x - m)^2 / a)^{-(a + 1)/2}", ["x: real"], (1 + (x - m) ** 2 / a) ** (-(a + 1) / 2), [LINE]),
    "log-normal": (r"e^{-a (\log t - m)^2}", ["t: positive"], sp.exp(-a * (sp.log(t) - m) ** 2), [HALF]),
    "generalised inverse Gaussian": (
        r"t^{m-1} e^{-a t - b / t}",
        ["t: positive"],
        t ** (m - 1) * sp.exp(-a * t - b / t),
        [HALF],
    ),
    "Euler": (
        r"t^{a-1} (1 - t)^{b-1} (1 + c t)^m",
        ["t: interval(0, 1)"],
        t ** (a - 1) * (1 - t) ** (b - 1) * (1 + c * t) ** m,
        [(t, 0, 1)],
    ),
    "Laplace": (r"e^{-a |x - m|}", ["x: real"], sp.exp(-a * abs(x - m)), [LINE]),
    "beta-binomial": (
        r"\binom{n}{k} B(k + a, n - k + b)",
        ["k: natural", r"k \le n"],
        sp.binomial(n, k) * sp.gamma(k + a) * sp.gamma(n - k + b) / sp.gamma(n + a + b),
        [(k, 0, n)],
    ),
    "normal-gamma": (
        r"t^{a - 1/2} e^{-t (b + c (x - m)^2)}",
        ["x: real", "t: positive"],
        t ** (a - sp.S.Half) * sp.exp(-t * (b + c * (x - m) ** 2)),
        [LINE, HALF],
    ),
    "multivariate normal": (
        r"\exp(-x^T A x + u^T x)",
        ["x: vector(p)"],
        sp.exp(-a * (x + r * y) ** 2 - b * y**2 + m * x),
        [LINE, (y, -sp.oo, sp.oo)],
    ),
    "Dirichlet": (
        r"\prod_{j=1}^p x_j^{a-1}",
        ["x: simplex(p)"],
        (t * w * (1 - t - w)) ** (a - 1),
        [(w, 0, 1 - t), (t, 0, 1)],
    ),
    "Wishart": (
        r"|X|^a e^{-\operatorname{tr}(A X)}",
        ["X: spd(p)"],
        (t * w - x**2) ** a * sp.exp(-b * t - c * w),
        [(x, -sp.sqrt(t * w), sp.sqrt(t * w)), HALF, (w, 0, sp.oo)],
    ),
}


def by_sympy(name: str) -> str:
    *_, body, limits = PROBLEMS[name]
    start = time.perf_counter()
    found = (sp.summation if limits[0][0] == k else sp.integrate)(body, *limits)
    seconds = time.perf_counter() - start
    return f"{'none in ' * found.has(sp.Integral, sp.Sum)}{seconds:.3f} s"


def main() -> None:
    eqcheck.closed_form("e^{-x^2}", "x: real")  # imports are not timed
    print("| kernel | eqcheck | SymPy |\n| --- | --- | --- |")
    for name, (kernel, over, *_) in PROBLEMS.items():
        start = time.perf_counter()
        eqcheck.closed_form(kernel, over, LET)
        ours = time.perf_counter() - start
        with multiprocessing.Pool(1) as pool:
            try:
                theirs = pool.apply_async(by_sympy, (name,)).get(MOST_SECONDS)
            except multiprocessing.TimeoutError:
                theirs = f"none in {MOST_SECONDS} s"
        print(f"| {name} | {ours:.3f} s | {theirs} |", flush=True)


if __name__ == "__main__":
    main()
