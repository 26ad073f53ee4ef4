"""A second, plain evaluator on NumPy arrays of mpmath numbers. It shares no arithmetic with the product's.

Derivatives are central differences at high precision. Use it inside `mpmath.workdps(DIGITS)`.
"""

from __future__ import annotations

import operator
from fractions import Fraction
from functools import reduce
from typing import Any

import mpmath
import numpy

from eqcheck.numeric.point import Family, Patterns, Point, StandIn
from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.problem import Givens
from eqcheck.symbolic.tree import nodes
from eqcheck.symbolic.tree.nodes import Kind
from eqcheck.symbolic.tree.shapes import is_scalar, shape

DIGITS = 160
NEGLIGIBLE = mpmath.mpf(10) ** -100
ALLOWED = "allowed values"
"""A key of `names`: a test that every intermediate value must pass."""
_STEP = mpmath.mpf(2) ** -90


def _hurwitz(s, a):
    """mpmath 1.4 takes every negative whole `a` for a pole, also where the first terms of the series are finite."""
    return mpmath.power(a, -s) + _hurwitz(s, a + 1) if mpmath.isint(a) and mpmath.re(a) < 0 else mpmath.zeta(s, a)


SCALAR_FUNCTIONS = {
    "abs": abs,
    "max": max,
    "min": min,
    "polygamma": lambda order, x: mpmath.psi(int(order), x),
    "hurwitz": _hurwitz,
    "uppergamma": mpmath.gammainc,
    "rising": mpmath.rf,
    "incomplete_beta": lambda x, a, b: mpmath.betainc(a, b, 0, x),
    "bernpoly": lambda n, x: mpmath.bernpoly(int(n), x),
    "airyaiprime": lambda x: mpmath.airyai(x, 1),
    "airybiprime": lambda x: mpmath.airybi(x, 1),
    "genlaguerre": mpmath.laguerre,
    "hyp0f1_regularized": lambda b, x: mpmath.hyp0f1(b, x) * mpmath.rgamma(b),
    "hyp1f1_regularized": lambda a, b, x: mpmath.hyp1f1(a, b, x) * mpmath.rgamma(b),
    "hyp2f1_regularized": lambda a, b, c, x: mpmath.hyp2f1(a, b, c, x) * mpmath.rgamma(c),
}
"""Those that mpmath lacks, or knows by another name."""


def _spectrum(a: Any) -> list[Any]:
    """A defective eigenvalue loses most of its digits, so there are many to spare."""
    with mpmath.workdps(4 * DIGITS):
        values = mpmath.eig(mpmath.matrix(a.tolist()))[0]
    return sorted((mpmath.chop(x, NEGLIGIBLE) for x in values), key=lambda x: (-mpmath.nint(x.real * 10**30), -x.imag))


def _singular_values(a: Any) -> list[Any]:
    values = [mpmath.chop(x, NEGLIGIBLE) for x in mpmath.svd(mpmath.matrix(a.tolist()), compute_uv=False)]
    return values + [mpmath.mpf(0)] * (a.shape[1] - len(values))


def _pseudo_inverse(a: Any) -> Any:
    u, values, v = mpmath.svd(mpmath.matrix(a.tolist()))
    return v.H * mpmath.diag([1 / x if x > NEGLIGIBLE else 0 for x in values]) * u.H


def _adjugate(a: Any) -> Any:
    def cofactor(i: int, j: int) -> Any:
        minor = numpy.delete(numpy.delete(a, i, 0), j, 1)
        return (-1) ** (i + j) * (mpmath.det(mpmath.matrix(minor.tolist())) if minor.size else 1)

    return [[cofactor(j, i) for j in range(len(a))] for i in range(len(a))]


def _by_mpmath(function: Any) -> Any:
    return lambda a: mpmath.chop(function(mpmath.matrix(a.tolist())), NEGLIGIBLE**1.4)


_MATRIX_FUNCTIONS = {
    "det": lambda a: mpmath.det(mpmath.matrix(a.tolist())),
    "trace": numpy.trace,
    "count": numpy.sum,
    "kron": numpy.kron,
    "hadamard": operator.mul,
    "vec": lambda a: a.reshape(-1, 1, order="F"),
    "diag": lambda x: numpy.diag(x[:, 0]),
    "diagonal": lambda a: numpy.diag(a)[:, None],
    "rank": lambda a: sum(x != 0 for x in _singular_values(a)),
    "max_entry": numpy.max,
    "min_entry": numpy.min,
    "conjugate_entries": numpy.frompyfunc(mpmath.conj, 1, 1),
    "column": lambda a, j: a[:, [int(j[0, 0]) - 1]],
    "pinv": _pseudo_inverse,
    "adjugate": _adjugate,
    "eigenvalues": lambda a: [[x] for x in _spectrum(a)],
    "singular_values": lambda a: [[x] for x in _singular_values(a)],
    "spectral_radius": lambda a: max(map(abs, _spectrum(a))),
    "cholesky": _by_mpmath(mpmath.cholesky),
    **{f"matrix_{name}": _by_mpmath(getattr(mpmath, f"{name}m")) for name in ("exp", "log", "sin", "cos")},
    "nuclear_norm": lambda a: mpmath.fsum(_singular_values(a)),
    "frobenius_norm": lambda a: mpmath.norm(list(a.flat)),
    "max_norm": lambda a: abs(a).max(),
    "spectral_norm": lambda a: _singular_values(a)[0],
}


def scalar_function(name: str) -> Any:
    return SCALAR_FUNCTIONS.get(name) or getattr(mpmath, name)


def _array(value: Any) -> Any:
    grid = numpy.array(value.tolist() if isinstance(value, mpmath.matrix) else value, dtype=object, ndmin=2)
    return numpy.frompyfunc(lambda x: mpmath.mpmathify(int(x) if isinstance(x, numpy.integer) else x), 1, 1)(grid)


def names_at(point: Point) -> dict[str, Any]:
    def lift(datum: Any) -> Any:
        if isinstance(datum, Fraction):
            return _array(mpmath.mpf(datum.numerator) / datum.denominator)
        if isinstance(datum, tuple):
            return numpy.block([[lift(entry) for entry in row] for row in datum])
        if isinstance(datum, Family):
            return {key: lift(member) for key, member in datum.members.items()}
        return datum if isinstance(datum, Patterns | StandIn) else evaluate(datum, {})

    return {name: lift(datum) for name, datum in point.values.items()}


def _whole(node: Any, names: dict[str, Any]) -> int:
    return int(mpmath.nint(evaluate(node, names)[0, 0]))


def _key(indices: Any, names: dict[str, Any]) -> tuple[Any, ...]:
    return tuple(
        tuple(map(int, names[each.name].flat)) if getattr(each, "kind", None) is Kind.PATTERN else _whole(each, names)
        for each in indices
    )


def _members(within: Any, names: dict[str, Any]) -> list[Any]:
    if isinstance(within, nodes.Symbol):
        return [_array([pattern]).T for pattern in names[within.name].members]
    return [_array(k) for k in range(_whole(within.lower, names), _whole(within.upper, names) + 1)]


def _times(a: Any, b: Any) -> Any:
    return a * b if 1 in (a.size, b.size) else a @ b


def _with(symbol: Any, value: Any, names: dict[str, Any]) -> dict[str, Any]:
    return {
        **names,
        symbol.name: {**names[symbol.name], _key(symbol.indices, names): value} if symbol.indices else value,
    }


def _derivative(node: Any, names: dict[str, Any]) -> Any:
    by = node.variable
    symbol = by.arg if isinstance(by, nodes.Entry) else by
    at = evaluate(symbol, names)

    def slope(i: int, j: int) -> Any:
        step = 0 * at
        step[i, j] = _STEP
        ahead, behind = (evaluate(node.body, _with(symbol, moved, names)) for moved in (at + step, at - step))
        return (ahead - behind) / (2 * _STEP)

    if isinstance(by, nodes.Entry):
        return slope(_whole(by.row, names) - 1, _whole(by.column, names) - 1)
    slopes = [[slope(i, j) for j in range(at.shape[1])] for i in range(at.shape[0])]
    return numpy.block(slopes) if is_scalar(node.body) else numpy.hstack([row[0] for row in slopes])


def _power(base: Any, exponent: Any) -> Any:
    if base.size == 1:
        return base**exponent
    square = mpmath.matrix(base.tolist())
    if exponent == int(exponent):
        return square ** int(exponent)
    values, vectors = mpmath.eig(square)
    if any(value.real < -NEGLIGIBLE and abs(value.imag) <= NEGLIGIBLE for value in values):
        raise ArithmeticError("an eigenvalue is negative")
    if abs(mpmath.det(vectors)) <= NEGLIGIBLE**0.25:
        return mpmath.powm(square, exponent)  # It is defective.
    return mpmath.chop(vectors * mpmath.diag([value**exponent for value in values]) * vectors**-1, NEGLIGIBLE**1.4)


def _value(node: Any, names: dict[str, Any]) -> Any:
    def inner(part: Any) -> Any:
        return evaluate(part, names)

    match node:
        case nodes.Number(value):
            return mpmath.mpf(value.numerator) / value.denominator
        case nodes.Constant(name):
            return {"pi": +mpmath.pi, "i": mpmath.j, "infinity": mpmath.inf}[name]
        case nodes.Symbol(name, indices=indices):
            return names[name][_key(indices, names)] if indices else names[name]
        case nodes.Identity(size):
            return mpmath.eye(_whole(size, names))
        case nodes.Filled(value, sizes):
            return numpy.full([_whole(size, names) for size in sizes], value)
        case nodes.Selection(pattern):
            return numpy.eye(inner(pattern).size, dtype=int)[inner(pattern)[:, 0] == 1]
        case nodes.Add(terms):
            return sum(map(inner, terms))
        case nodes.Mul(factors):
            return reduce(_times, map(inner, factors))
        case nodes.Pow(base, exponent):
            return _power(inner(base), inner(exponent)[0, 0])
        case nodes.Transpose(arg):
            return inner(arg).T
        case nodes.Call(name, args) if (definition := FUNCTIONS[name].definition) is not None:
            return inner(definition(*args))
        case nodes.Call(name, args) if name in _MATRIX_FUNCTIONS:
            return _MATRIX_FUNCTIONS[name](*map(inner, args))
        case nodes.Call(name, args):
            return scalar_function(name)(*(inner(arg)[0, 0] for arg in args))
        case nodes.Apply(name, args, order=order):
            parameters, body = names[name].parameters, names[name].body
            body = reduce(nodes.Derivative, parameters[:1] * order, body)
            entries = [_array(entry) for arg in args for entry in inner(arg).flat]
            return evaluate(body, {each.name: entry for each, entry in zip(parameters, entries, strict=True)})
        case nodes.Blocks(rows):
            return numpy.block([list(map(inner, row)) for row in rows])
        case nodes.Entry(arg, row, column):
            return inner(arg)[_whole(row, names) - 1, _whole(column, names) - 1]
        case nodes.Fold(kind, body, variable, within):
            terms = [evaluate(body, {**names, variable.name: member}) for member in _members(within, names)]
            return (
                sum(terms, inner(nodes.Filled(0, shape(node)))) if kind == "sum" else reduce(_times, terms, _array(1))
            )
        case nodes.Cases(branches):
            return inner(next(each.value for each in branches if all(holds(test, names) for test in each.conditions)))
        case nodes.Derivative():
            return _derivative(node, names)
        case nodes.At(body, variable, value):
            return evaluate(body, _with(variable, inner(value), names))
    raise NotImplementedError(type(node))


def evaluate(node: Any, names: dict[str, Any]) -> Any:
    """Always a two-dimensional array."""
    value = _array(_value(node, names))
    if (allowed := names.get(ALLOWED)) and not all(map(allowed, value.flat)):
        raise ArithmeticError("no value")
    return value


def _adjoint(a: Any) -> Any:
    return _MATRIX_FUNCTIONS["conjugate_entries"](a).T


def _eigenvalues(square: Any) -> list[Any]:
    return list(mpmath.eigh(mpmath.matrix(((square + _adjoint(square)) / 2).tolist()), eigvals_only=True))


def holds(relation: nodes.Relation, names: dict[str, Any], tolerance: Any = NEGLIGIBLE) -> bool:
    difference, way = evaluate(relation.left, names) - evaluate(relation.right, names), relation.operator
    if way in ("=", "!="):
        return all(abs(entry) <= tolerance for entry in difference.flat) == (way == "=")
    signed = difference if way[0] == ">" else -difference
    rows, columns = shape(relation.left)
    if (rows != columns or is_scalar(relation.left)) and any(abs(x.imag) > NEGLIGIBLE for x in signed.flat):
        raise ArithmeticError("complex numbers have no order")
    lowest = min(_eigenvalues(signed) if rows == columns else (x.real for x in signed.flat))
    return bool(lowest > tolerance if len(way) == 1 else lowest >= -tolerance)


def _has_kind(kind: Kind, a: Any) -> bool:
    def same(b: Any, c: Any) -> bool:
        return all(abs(entry) <= NEGLIGIBLE for entry in _array(b - c).flat)

    whole, one = all(x == int(x.real) for x in a.flat), numpy.eye(len(a), dtype=int)
    return {
        Kind.POSITIVE: lambda: a.min() > 0,
        Kind.NONNEGATIVE: lambda: a.min() >= 0,
        Kind.INTEGER: lambda: whole,
        Kind.NATURAL: lambda: whole and a.min() >= 0,
        Kind.DIMENSION: lambda: whole and a.min() >= 1,
        Kind.SYMMETRIC: lambda: same(a, a.T),
        Kind.SPD: lambda: same(a, a.T) and min(_eigenvalues(a)) > NEGLIGIBLE,
        Kind.PSD: lambda: same(a, a.T) and min(_eigenvalues(a)) > -NEGLIGIBLE,
        Kind.DIAGONAL: lambda: same(a, a * one),
        Kind.ORTHOGONAL: lambda: same(a.T @ a, one),
        Kind.ANTISYMMETRIC: lambda: same(a, -a.T),
        Kind.HERMITIAN: lambda: same(a, _adjoint(a)),
        Kind.UNITARY: lambda: same(_adjoint(a) @ a, one),
        Kind.PERMUTATION: lambda: whole and a.min() >= 0 and same(a.T @ a, one),
        Kind.SPHERE: lambda: same(a.T @ a, 1),
        Kind.STIEFEL: lambda: same(a.T @ a, numpy.eye(a.shape[1], dtype=int)),
        Kind.UPPER: lambda: same(a, numpy.triu(a)),
        Kind.LOWER: lambda: same(a, numpy.tril(a)),
        Kind.CORRELATION: lambda: _has_kind(Kind.SPD, a) and same(a * one, one),
        Kind.SIMPLEX: lambda: a.min() > 0 and same(a.sum(), 1),
        Kind.PATTERN: lambda: whole and a.min() >= 0 and a.max() == 1,
        Kind.REAL: lambda: all(x.imag == 0 for x in a.flat),
        Kind.COMPLEX: lambda: True,
    }[kind]()


def _scopes(family: Any, names: dict[str, Any]) -> list[dict[str, Any]]:
    scopes = [names]
    for index in family:
        scopes = [{**scope, index.symbol.name: member} for scope in scopes for member in _members(index.within, scope)]
    return scopes


def assert_admissible(point: Point, givens: Givens) -> None:
    names = names_at(point)
    for variable in givens.variables:
        symbol, within = variable.symbol, variable.within
        if symbol.kind is Kind.PATTERNS:
            patterns = numpy.array(names[symbol.name].members)
            assert patterns.any(axis=0).all() and patterns.any(axis=1).all(), symbol.name
            continue
        for scope in _scopes(variable.family, names):
            value = evaluate(symbol, scope)
            assert value.shape == tuple(_whole(size, scope) for size in symbol.shape), symbol.name
            assert _has_kind(symbol.kind, value), symbol.name
            if isinstance(within, nodes.Range):
                inside = operator.le if symbol.kind in nodes.DISCRETE else operator.lt
                assert inside(evaluate(within.lower, scope)[0, 0], value.min()), symbol.name
                assert inside(value.max(), evaluate(within.upper, scope)[0, 0]), symbol.name
    for assumption in givens.assumptions:
        assert all(holds(assumption.relation, scope) for scope in _scopes(assumption.family, names)), assumption
