"""Functions of vectors, matrices and patterns."""

from __future__ import annotations

from functools import reduce
from typing import Any

from eqcheck.symbolic.functions.row import Function
from eqcheck.symbolic.tree.nodes import HALF, ONE, Transpose, call


def _vec(system: Any, a: Any) -> Any:
    return system.matrix([[entry] for entry in system.flat(system.transpose(a))])


def _diagonal(system: Any, a: Any) -> Any:
    return system.matrix([[row[i]] for i, row in enumerate(system.entries(a))])


def _kron(system: Any, a: Any, b: Any) -> Any:
    blocks = [[system.entries(system.multiply(entry, b)) for entry in row] for row in system.entries(a)]
    return system.matrix([[x for part in parts for x in part] for row in blocks for parts in zip(*row, strict=True)])


def _hadamard(system: Any, a: Any, b: Any) -> Any:
    return system.matrix(
        [list(map(system.multiply, *rows)) for rows in zip(system.entries(a), system.entries(b), strict=True)]
    )


def _max_norm(system: Any, a: Any) -> Any:
    moduli = [system.call("abs", [entry]) for entry in system.flat(a)]
    return reduce(lambda x, y: system.call("max", [x, y]), moduli)


ROWS = (
    Function("det", ("det",), takes="square", matrix=lambda system, a: system.determinant(a)),
    Function("trace", ("tr", "Tr", "trace", "Trace"), takes="square", matrix=lambda system, a: system.trace(a)),
    Function("etr", ("etr",), takes="square", definition=lambda a: call("exp", call("trace", a))),
    Function("logdet", ("logdet",), takes="square", definition=lambda a: call("log", call("det", a))),
    Function("rank", ("rank", "rk"), takes="anything"),
    Function("vec", ("vec",), takes="anything", shape=lambda a: (a[0] * a[1], ONE), matrix=_vec),
    # The matrix with a vector on its diagonal, and the vector on a matrix's diagonal.
    Function(
        "diag",
        ("diag", "Diag"),
        takes="vector",
        shape=lambda x: (x[0], x[0]),
        matrix=lambda system, x: system.diagonal_matrix(system.flat(x)),
    ),
    Function("diagonal", ("diagonal",), takes="square", shape=lambda a: (a[0], ONE), matrix=_diagonal),
    Function("kron", arity=2, takes="anything", shape=lambda a, b: (a[0] * b[0], a[1] * b[1]), matrix=_kron),
    Function("hadamard", arity=2, takes="anything", shape=lambda a, b: a, matrix=_hadamard),
    # The Euclidean norm of a vector, and the Frobenius norm of a matrix.
    Function("norm", takes="anything", definition=lambda a: call("trace", Transpose(a) * a) ** HALF),
    Function("spectral_norm", takes="anything"),
    # The largest modulus of an entry.
    Function("max_norm", takes="anything", matrix=_max_norm),
    # How many ones a pattern has.
    Function("count", takes="vector", matrix=lambda system, d: system.total(system.flat(d))),
)
