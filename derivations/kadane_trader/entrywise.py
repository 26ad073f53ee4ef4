"""A second route that shares nothing with eqcheck's reader and prover: SymPy's matrices at p = 2, entry by entry."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import sympy

from eqcheck.derivations.steps import Computation, Part
from eqcheck.verdict import Status, Verdict

Sides = Iterator[tuple[Any, Any]]

_MU = sympy.Matrix(sympy.symbols("mu_1 mu_2"))
_VARIANCE_1, _VARIANCE_2, _COVARIANCE = sympy.symbols("s_1 s_2 s_12")
_SIGMA = sympy.Matrix([[_VARIANCE_1, _COVARIANCE], [_COVARIANCE, _VARIANCE_2]])


class _Factor(NamedTuple):
    """`keep` reduces, and its transpose expands."""

    keep: Any
    a: Any
    b: Any
    scatter: Any

    @property
    def precision(self) -> Any:
        return (self.keep * _SIGMA * self.keep.T).inv()

    def padded(self, matrix: Any) -> Any:
        return self.keep.T * matrix * self.keep


def _factors() -> Iterator[_Factor]:
    for name, rows in (("1", [0]), ("2", [1]), ("3", [0, 1])):
        a = sympy.Matrix([sympy.Symbol(f"a{name}_{row}") for row in rows])
        scatter = sympy.Matrix([[sympy.Symbol(f"w{name}_{i + j}") for j in rows] for i in rows])
        yield _Factor(sympy.eye(2)[rows, :], a, sympy.Symbol(f"b{name}"), scatter)


def expansion() -> Sides:
    for factor in _factors():
        short, long = factor.keep * _MU - factor.a, _MU - factor.keep.T * factor.a
        yield factor.b * short.T * factor.precision * short, long.T * factor.padded(factor.b * factor.precision) * long


def trace_rewrite() -> Sides:
    """Each side is multiplied by |H|, which clears the inverse."""
    factors = list(_factors())
    padded = [factor.padded(factor.b * factor.precision) for factor in factors]
    means = [factor.keep.T * factor.a for factor in factors]
    precision = sum(padded, sympy.zeros(2))
    pull = sum((own * mean for own, mean in zip(padded, means, strict=True)), sympy.zeros(2, 1))
    own_terms = sum((f.precision * (f.scatter + f.b * f.a * f.a.T)).trace() for f in factors)
    wide, diagonal, stacked = sympy.Matrix.hstack(*[sympy.eye(2)] * 3), sympy.diag(*padded), sympy.Matrix.vstack(*means)
    blocks = sympy.diag(*(f.padded(f.scatter / f.b + f.a * f.a.T) for f in factors))
    starred = stacked * stacked.T - wide.T * wide * blocks
    product = wide * diagonal * wide.T
    yield product, precision
    yield (
        (pull.T * precision.adjugate() * pull)[0] - own_terms * precision.det(method="berkowitz"),
        (product.adjugate() * wide * diagonal * starred * diagonal * wide.T).trace(),
    )


def single_precisions() -> Sides:
    z = _SIGMA.inv()
    yield 1 / _VARIANCE_1, z.det() / z[1, 1]
    yield 1 / _VARIANCE_2, z.det() / z[0, 0]
    entries = sympy.Matrix([z[0, 0], z[1, 1], z[0, 1]])
    yield entries.jacobian([_VARIANCE_1, _VARIANCE_2, _COVARIANCE]).det(), -(z.det() ** 3)


def reparametrization() -> Sides:
    x = sympy.Matrix(sympy.symbols("x_1 x_2"))
    beta = _COVARIANCE / _VARIANCE_1
    alpha, residual = _MU[1] - beta * _MU[0], _VARIANCE_2 - _COVARIANCE**2 / _VARIANCE_1
    split = (x[0] - _MU[0]) ** 2 / _VARIANCE_1 + (x[1] - alpha - beta * x[0]) ** 2 / residual
    yield ((x - _MU).T * _SIGMA.inv() * (x - _MU))[0], split
    yield _SIGMA.det(), _VARIANCE_1 * residual
    new = sympy.Matrix([_MU[0], alpha, _VARIANCE_1, residual, beta])
    yield new.jacobian([*_MU, _VARIANCE_1, _VARIANCE_2, _COVARIANCE]).det(), 1 / _VARIANCE_1


def by_sympy(sides: Callable[[], Sides]) -> Verdict:
    """Every entry is a rational function, so SymPy's field of those decides it."""
    entries = [entry for left, right in sides() for entry in sympy.flatten([left - right])]
    field, *_ = sympy.field(sorted(set().union(*(entry.free_symbols for entry in entries)), key=str) or "x", sympy.QQ)
    if wrong := [entry for entry in map(field.from_expr, entries) if entry]:
        return Verdict(Status.REFUTED, method="SymPy", reason=f"the sides differ by {str(wrong[0])[:200]}")
    return Verdict(Status.PROVED, method="SymPy's rational functions, entry by entry at p = 2")


_STEPS = (
    Computation("16", "The expansion identity, for each of the three patterns", lambda: by_sympy(expansion)),
    Computation("26", "The trace rewrite, with the block matrices written out", lambda: by_sympy(trace_rewrite)),
    Computation("27", "The precisions of the single variables, and the Jacobian", lambda: by_sympy(single_precisions)),
    Computation("parameters", "Chen's reparametrization, and its Jacobian", lambda: by_sympy(reparametrization)),
)

PARTS = (Part("A second route, by SymPy", _STEPS),)
