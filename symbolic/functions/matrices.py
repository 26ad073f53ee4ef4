"""Functions of vectors, matrices and patterns."""

from __future__ import annotations

from functools import reduce
from typing import Any

from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.functions.row import CodeTemplates, Function, always
from eqcheck.symbolic.tree.nodes import HALF, ONE, ZERO, Blocks, Entry, Expr, Transpose, as_expr, call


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


def _extreme_entry(name: str) -> Function:
    """The row of the largest or the smallest entry of a matrix. `name` is "max" or "min"."""
    return Function(
        f"{name}_entry",
        (f"{name}entry",),
        takes="anything",
        total="real",
        continuous=True,
        matrix=lambda system, a: reduce(lambda x, y: system.call(name, [x, y]), system.flat(a)),
        code=CodeTemplates(f"{{0}}.{name}(axis=(-2, -1))", f"{name}({{0}})", f"sympy.{name.title()}(*{{0}})"),
    )


def _column(system: Any, a: Any, position: Any) -> Any:
    place, columns = system.rational(position), system.size(a)[1]
    if place is None:
        raise Unsupported("the position of a column is not a known whole number")
    if place.denominator != 1 or not 1 <= place <= columns:
        return system.inverse(system.number(0))  # It has no value, which each system says in its own way.
    return system.matrix([[row[int(place) - 1]] for row in system.entries(a)])


def _skew(a: Expr) -> Expr:
    """The matrix [a]× with [a]× b = a × b."""
    x, y, z = (Entry(a, as_expr(k)) for k in (1, 2, 3))
    return Blocks(((ZERO, -z, y), (z, ZERO, -x), (-y, x, ZERO)))


def _squared_modulus(a: Expr) -> Expr:
    return call("re", call("trace", Transpose(call("conjugate_entries", a)) * a))


def _exponentials(x: Expr) -> tuple[Expr, Expr]:
    """The exponential of each entry, and their sum."""
    from eqcheck.symbolic.tree import arrays  # It needs shapes, which need this table.

    exponentials = arrays.entrywise(lambda entry: call("exp", entry), x)
    return exponentials, arrays.total(exponentials)


def _softmax(x: Expr) -> Expr:
    exponentials, total = _exponentials(x)
    return total**-1 * exponentials


_POLYNOMIAL: dict[str, Any] = {"total": "complex", "continuous": True, "smooth": always}
_LINEAR: dict[str, Any] = {**_POLYNOMIAL, "linear": True}
NORM: dict[str, Any] = {"takes": "anything", "total": "complex", "continuous": True, "sign": "nonnegative"}

ROWS = (
    Function(
        "det",
        ("det",),
        takes="square",
        sympy="Determinant",
        matrix=lambda system, a: system.determinant(a),
        code=CodeTemplates("numpy.linalg.det({0})", "mpmath.det({0})", "sympy.det({0})"),
        **_POLYNOMIAL,
    ),
    Function(
        "trace",
        ("tr", "Tr", "trace", "Trace"),
        takes="square",
        sympy="Trace",
        matrix=lambda system, a: system.trace(a),
        code=CodeTemplates("numpy.linalg.trace({0})", "mpmath.fsum(_diagonal({0}))", "{0}.trace()"),
        **_LINEAR,
    ),
    Function("etr", ("etr",), takes="square", definition=lambda a: call("exp", call("trace", a))),
    Function("logdet", ("logdet",), takes="square", definition=lambda a: call("log", call("det", a))),
    Function(
        "rank",
        ("rank", "rk"),
        takes="anything",
        total="complex",
        sign="nonnegative",
        whole=True,
        code=CodeTemplates("numpy.linalg.matrix_rank({0})", "_rank({0})", "sympy.Integer({0}.rank())"),
    ),
    Function(
        "vec",
        ("vec",),
        takes="anything",
        shape=lambda a: (a[0] * a[1], ONE),
        matrix=_vec,
        code=CodeTemplates("_vec({0})", "_vec({0})", "{0}.vec()"),
        **_LINEAR,
    ),
    # The matrix with a vector on its diagonal, and the vector on a matrix's diagonal.
    Function(
        "diag",
        ("diag", "Diag"),
        takes="vector",
        shape=lambda x: (x[0], x[0]),
        sympy="DiagMatrix",
        matrix=lambda system, x: system.diagonal_matrix(system.flat(x)),
        code=CodeTemplates("({0}[..., :1]*numpy.eye({0}.shape[-2]))", "mpmath.diag({0})", "sympy.diag(*{0})"),
        **_LINEAR,
    ),
    Function(
        "diagonal",
        ("diagonal",),
        takes="square",
        shape=lambda a: (a[0], ONE),
        sympy="DiagonalOf",
        matrix=_diagonal,
        code=CodeTemplates("numpy.linalg.diagonal({0})[..., None]", "_diagonal({0})", "{0}.diagonal().T"),
        **_LINEAR,
    ),
    Function(
        "kron",
        arity=2,
        takes="anything",
        shape=lambda a, b: (a[0] * b[0], a[1] * b[1]),
        sympy="KroneckerProduct",
        matrix=_kron,
        code=CodeTemplates("_kron({0}, {1})", "_kron({0}, {1})", "sympy.kronecker_product({0}, {1})"),
        **_LINEAR,
    ),
    Function(
        "hadamard",
        arity=2,
        takes="anything",
        shape=lambda a, b: a,
        sympy="HadamardProduct",
        matrix=_hadamard,
        code=CodeTemplates("numpy.multiply({0}, {1})", "_hadamard({0}, {1})", "{0}.multiply_elementwise({1})"),
        **_LINEAR,
    ),
    # The Euclidean norm of a vector, and the Frobenius norm of a matrix.
    Function("norm", takes="anything", definition=lambda a: call("trace", Transpose(a) * a) ** HALF),
    # The same, for an engine that wants it whole.
    Function(
        "frobenius_norm",
        matrix=lambda system, a: system.power(
            system.trace(system.multiply(system.adjoint(a), a)), system.number(HALF.value)
        ),
        code=CodeTemplates("numpy.linalg.matrix_norm({0})", "mpmath.norm({0})", "{0}.norm()"),
        **NORM,
    ),
    Function("complex_norm", takes="anything", definition=lambda a: _squared_modulus(a) ** HALF),
    # The largest modulus of an entry.
    Function(
        "max_norm",
        matrix=_max_norm,
        code=CodeTemplates(
            "numpy.abs({0}).max(axis=(-2, -1))", "mpmath.norm({0}, mpmath.inf)", "sympy.Max(*map(sympy.Abs, {0}))"
        ),
        **NORM,
    ),
    _extreme_entry("max"),
    _extreme_entry("min"),
    Function(
        "conjugate_entries",
        takes="anything",
        shape=lambda a: a,
        total="complex",
        continuous=True,
        smooth=always,
        matrix=lambda system, a: system.conjugate(a),
        code=CodeTemplates("numpy.conj({0})", "{0}.conjugate()", "{0}.conjugate()"),
    ),
    # Counted from 1. The unit vector e_j is column j of the identity.
    Function(
        "column",
        arity=2,
        takes="anything",
        shape=lambda a, _: (a[0], ONE),
        matrix=_column,
        code=CodeTemplates(sympy="{0}[:, {1}[0] - 1]"),
        **_POLYNOMIAL,
    ),
    Function("skew", ("skew",), takes="vector", shape=lambda a: (a[0], a[0]), definition=_skew),
    Function("cross", arity=2, takes="vector", shape=lambda a, b: a, definition=lambda a, b: _skew(a) * b),
    Function("softmax", ("softmax", "Softmax"), takes="vector", shape=lambda x: x, definition=_softmax),
    Function(
        "logsumexp", ("logsumexp", "LSE", "lse"), takes="vector", definition=lambda x: call("log", _exponentials(x)[1])
    ),
    # How many ones a pattern has.
    Function(
        "count",
        takes="vector",
        sign="positive",
        whole=True,
        matrix=lambda system, d: system.total(system.flat(d)),
        code=CodeTemplates(sympy="sum({0})"),
        **_LINEAR,
    ),
)
