"""Functions of vectors, matrices and patterns."""

from __future__ import annotations

from eqcheck.symbolic.functions.row import Function
from eqcheck.symbolic.tree.nodes import HALF, ONE, Transpose, call

ROWS = (
    Function("det", ("det",), takes="square"),
    Function("trace", ("tr", "Tr", "trace", "Trace"), takes="square"),
    Function("etr", ("etr",), takes="square", definition=lambda a: call("exp", call("trace", a))),
    Function("logdet", ("logdet",), takes="square", definition=lambda a: call("log", call("det", a))),
    Function("rank", ("rank", "rk"), takes="anything"),
    Function("vec", ("vec",), takes="anything", shape=lambda a: (a[0] * a[1], ONE)),
    # The matrix with a vector on its diagonal, and the vector on a matrix's diagonal.
    Function("diag", ("diag", "Diag"), takes="vector", shape=lambda x: (x[0], x[0])),
    Function("diagonal", ("diagonal",), takes="square", shape=lambda a: (a[0], ONE)),
    Function("kron", arity=2, takes="anything", shape=lambda a, b: (a[0] * b[0], a[1] * b[1])),
    Function("hadamard", arity=2, takes="anything", shape=lambda a, b: a),
    # The Euclidean norm of a vector, and the Frobenius norm of a matrix.
    Function("norm", takes="anything", definition=lambda a: call("trace", Transpose(a) * a) ** HALF),
    Function("spectral_norm", takes="anything"),
    # How many ones a pattern has.
    Function("count", takes="vector"),
)
