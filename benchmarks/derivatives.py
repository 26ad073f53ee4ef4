"""Matrix derivatives beside SymPy and tensorgrad. Run as `python benchmarks/derivatives.py`.

tensorgrad is no dependency of eqcheck: its column is filled if it can be imported. Each figure is the least CPU time
of a few runs, with SymPy's cache cleared. "derivative" starts from a tree that is read already, as the peers do, and
ends with like terms collected. "simplify" is the whole call: it also reads the LaTeX, searches for the shortest form,
and checks that. SymPy's answers are compared with eqcheck's at one point.
"""

from __future__ import annotations

import importlib.util
import math
import time
from collections.abc import Callable
from functools import partial
from statistics import geometric_mean
from typing import Any, NamedTuple

import numpy as np
import sympy as sp
from sympy.core.cache import clear_cache

import eqcheck
from eqcheck.deriving.questions import read_question
from eqcheck.symbolic.algebra import Algebra
from eqcheck.symbolic.deadline import NEVER

RUNS = 5
SIZE = 3
VECTORS, MATRICES = ("x", "y"), ("A", "B", "X")
LET = ["x, y: vector(n)", "A, B, X: matrix(n, n)"]


class Objective(NamedTuple):
    latex: str
    by: tuple[str, ...]
    build: Callable[[Any], Any]
    """From the operations of one library."""


def _residual(m: Any) -> Any:
    return m.mul(m.A, m.x) - m.y


def _quadratic(m: Any, middle: Any) -> Any:
    return m.scalar(m.mul(m.t(m.x), middle, m.x))


OBJECTIVES = {
    "least squares": Objective(r"\|A x - y\|^2", ("x",), lambda m: m.scalar(m.mul(m.t(_residual(m)), _residual(m)))),
    "its Hessian": Objective(r"\|A x - y\|^2", ("x", "x"), lambda m: m.scalar(m.mul(m.t(_residual(m)), _residual(m)))),
    "Rayleigh quotient": Objective(
        r"\frac{x^\top A x}{x^\top B x}", ("x",), lambda m: _quadratic(m, m.A) / _quadratic(m, m.B)
    ),
    "trace of a product": Objective(
        r"\operatorname{tr}(A X B X^\top)", ("X",), lambda m: m.trace(m.mul(m.A, m.X, m.B, m.t(m.X)))
    ),
    "trace of a fourth power": Objective(
        r"\operatorname{tr}((A X)^4)", ("X",), lambda m: m.trace(m.mul(*[m.A, m.X] * 4))
    ),
    "matrix factorisation": Objective(
        r"\|A - X B\|_F^2", ("X",), lambda m: m.trace(m.mul(m.t(m.A - m.mul(m.X, m.B)), m.A - m.mul(m.X, m.B)))
    ),
    "form in an inverse": Objective(r"x^\top (A + X)^{-1} x", ("X",), lambda m: _quadratic(m, m.inverse(m.A + m.X))),
    "normal likelihood": Objective(
        r"\log \det X + \operatorname{tr}(X^{-1} A)",
        ("X",),
        lambda m: m.log(m.det(m.X)) + m.trace(m.mul(m.inverse(m.X), m.A)),
    ),
    "ratio of traces": Objective(
        r"\frac{\operatorname{tr}(X^\top A X)}{\operatorname{tr}(X^\top B X)}",
        ("X",),
        lambda m: m.trace(m.mul(m.t(m.X), m.A, m.X)) / m.trace(m.mul(m.t(m.X), m.B, m.X)),
    ),
}


class WithSymPy:
    trace = scalar = staticmethod(sp.Trace)
    det, log, t, inverse = map(staticmethod, (sp.Determinant, sp.log, sp.Transpose, sp.Inverse))

    def __init__(self, size: Any) -> None:
        vars(self).update(
            {name: sp.MatrixSymbol(name, size, 1 if name in VECTORS else size) for name in (*VECTORS, *MATRICES)}
        )

    def mul(self, *factors: Any) -> Any:
        return sp.MatMul(*factors).doit()

    def derivative(self, body: Any, by: tuple[str, ...]) -> Any:
        for name in by:
            body = body.diff(getattr(self, name))
        return body.doit()


class WithTensorgrad:
    """A matrix has the edges i and j, and a column the edge i."""

    def __init__(self) -> None:
        import tensorgrad
        from tensorgrad import functions

        self._functions, n = functions, sp.Symbol("n")
        vars(self).update({name: tensorgrad.Variable(name, i=n) for name in VECTORS})
        vars(self).update({name: tensorgrad.Variable(name, i=n, j=n) for name in MATRICES})
        self.trace, self.det, self.log = functions.trace, functions.det, functions.log

    def t(self, matrix: Any) -> Any:
        return matrix.rename(**{edge: "j" if edge == "i" else "i" for edge in matrix.edges})

    def inverse(self, matrix: Any) -> Any:
        # Its inverse is the one to contract edge by edge, which is the transpose of the usual one.
        return self.t(self._functions.inverse(matrix, {"i", "j"}))

    def scalar(self, value: Any) -> Any:
        return value

    def mul(self, product: Any, *factors: Any) -> Any:
        for factor in factors:
            product = product.rename(j="k") @ factor.rename(i="k")
        return product

    def derivative(self, body: Any, by: tuple[str, ...]) -> Any:
        for place, name in enumerate(by):
            variable = getattr(self, name)
            body = body.grad(variable, {edge: f"{edge}{place}" for edge in variable.edges})
        return body.simplify()


def seconds(prepare: Callable[[], Callable[[], Any]]) -> float:
    """`prepare` builds the input afresh, outside the clock."""
    least = math.inf
    for _ in range(RUNS):
        work = prepare()
        clear_cache()
        start = time.process_time()
        work()
        least = min(least, time.process_time() - start)
    return least


def by_eqcheck(text: str) -> Callable[[], Any]:
    question, tree = read_question(text, LET, NEVER)
    return lambda: Algebra(question.givens, NEVER).simplify(tree)


def by_peer(library: Callable[[], Any], objective: Objective) -> Callable[[], Any]:
    operations = library()
    return partial(operations.derivative, objective.build(operations), objective.by)


def sympy_is_right(objective: Objective, formula: eqcheck.Formula) -> bool:
    generator, operations = np.random.default_rng(0), WithSymPy(SIZE)
    at = {name: generator.integers(1, 4, (SIZE, 1)) for name in VECTORS}
    at |= {name: generator.integers(1, 4, (SIZE, SIZE)) + 9 * np.eye(SIZE, dtype=int) for name in MATRICES}
    values = {getattr(operations, name): sp.ImmutableMatrix(value) for name, value in at.items()}
    try:
        theirs = operations.derivative(objective.build(operations), objective.by).subs(values).doit()
        entries = np.array(theirs.as_explicit(), dtype=float)
    except (AttributeError, NotImplementedError, TypeError, ValueError):
        return False
    used = {name: value.squeeze().tolist() for name, value in at.items() if name in formula.meaning.givens.by_name}
    return bool(np.allclose(entries, np.array(formula.evaluate(used).tolist(), dtype=float)))


def main() -> None:
    has_tensorgrad = importlib.util.find_spec("tensorgrad") is not None
    print("| objective | derivative | simplify | SymPy | tensorgrad |\n| --- | --- | --- | --- | --- |")
    ratios = []
    for name, objective in OBJECTIVES.items():
        operator = r"\nabla" + ("^2" if len(objective.by) == 2 else "")
        text = rf"{operator}_{objective.by[0]} \left[{objective.latex}\right]"
        own = seconds(partial(by_eqcheck, text))
        whole = seconds(lambda text=text: partial(eqcheck.simplify, text, LET))
        peers = {}
        if sympy_is_right(objective, eqcheck.simplify(text, LET)):
            peers["SymPy"] = seconds(partial(by_peer, partial(WithSymPy, sp.Symbol("n")), objective))
        if has_tensorgrad:
            peers["tensorgrad"] = seconds(partial(by_peer, WithTensorgrad, objective))
        cells = [
            f"{1000 * each:.1f} ms" if each else "" for each in (own, whole, *map(peers.get, ("SymPy", "tensorgrad")))
        ]
        cells[2] = cells[2] or "no right answer"
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
        ratios += [min(peers.values()) / own] if peers else []
    mean, least = geometric_mean(ratios), min(ratios)
    print(f"\nThe faster peer takes {mean:.1f} times as long (geometric mean), at least {least:.1f}.")


if __name__ == "__main__":
    main()
