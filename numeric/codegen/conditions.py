"""The tests that the arguments must pass: their declarations, and the formula's conditions."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce

from eqcheck.numeric.codegen import chains, folds
from eqcheck.numeric.codegen.forms import with_special_forms
from eqcheck.numeric.codegen.targets import Code, call, code
from eqcheck.numeric.codegen.writer import CodeWriter
from eqcheck.numeric.evaluation.evaluator import infinite_sign
from eqcheck.numeric.evaluation.relations import means_definiteness
from eqcheck.symbolic.problem import Assumption, Variable
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.kinds import TRAITS
from eqcheck.symbolic.tree.nodes import (
    DISCRETE,
    ONE,
    ZERO,
    Add,
    Branch,
    Call,
    Cases,
    Expr,
    Filled,
    Fold,
    Kind,
    Mul,
    Operator,
    Range,
    Relation,
    Transpose,
)
from eqcheck.symbolic.tree.shapes import is_scalar, shape

_LOWER_BOUNDS: dict[Kind, Operator] = {
    **dict.fromkeys((Kind.POSITIVE, Kind.DIMENSION, Kind.SIMPLEX), ">"),
    **dict.fromkeys((Kind.NONNEGATIVE, Kind.NATURAL, Kind.PERMUTATION), ">="),
}


def tests(writer: CodeWriter, variables: Sequence[Variable], conditions: Sequence[Assumption]) -> Iterator[Code]:
    """The code of a truth value for each declaration and condition. A test may rely on those before it."""
    for variable in variables:
        for test in _declaration(writer, variable):
            yield _for_all(
                writer, variable.family, _scalar_holding(Relation("=", variable.symbol, variable.symbol)), test
            )
    for condition in conditions:
        relation = condition.relation
        relation = replace(relation, left=with_special_forms(relation.left), right=with_special_forms(relation.right))
        yield _for_all(writer, condition.family, _scalar_holding(relation), partial(_holds, writer, relation))


def is_restricted(variable: Variable) -> bool:
    """Whether its declaration excludes some values."""
    unrestricted = (Kind.REAL, Kind.COMPLEX, Kind.PATTERN, Kind.PATTERNS)
    return variable.symbol.kind not in unrestricted or isinstance(variable.within, Range)


def both(tests: Sequence[Code]) -> Code:
    return reduce(partial(code, "({0} & {1})"), tests) if tests else code("True")


def _scalar_holding(relation: Relation) -> Expr:
    """A scalar that holds the relation's terms, from which a fold sees whether its index can be an axis."""
    return Cases((Branch(ONE, (relation,)),))


def _for_all(writer: CodeWriter, family: Sequence[Variable], body: Expr, test: Callable[[], Code]) -> Code:
    """Whether the test holds at every value of the family's indices: the product of its truth values is not 0.

    `body` is a scalar with the same terms as the test, which decides between an axis and a loop.
    """
    if not family:
        return test()
    index, *inner = family
    assert index.within is not None
    nested = body
    for inner_index in reversed(inner):
        assert inner_index.within is not None
        nested = Fold("product", nested, inner_index.symbol, inner_index.within)
    fold = Fold("product", nested, index.symbol, index.within)
    (product,) = folds.combine(writer, fold, lambda: [("product", _for_all(writer, inner, body, test))])
    return code("({0} != {1})", product, 0)


def _declaration(writer: CodeWriter, variable: Variable) -> Iterator[Callable[[], Code]]:
    """The tests of one member of a variable. Each is written when called, inside the loops over its family."""
    symbol, within = variable.symbol, variable.within
    kind, traits, (rows, columns) = symbol.kind, TRAITS[symbol.kind], shape(symbol)

    def helper(name: str, matrix: Expr) -> Callable[[], Code]:
        return lambda: call(name, writer.value(matrix))

    def entries(operator: Operator, bound: Expr) -> Callable[[], Code]:
        return partial(_entrywise, writer, operator, symbol, bound)

    if kind in DISCRETE:
        yield lambda: _all(writer, call("_is_whole", writer.value(symbol)), is_scalar(symbol))
    if kind in _LOWER_BOUNDS:
        yield entries(_LOWER_BOUNDS[kind], ZERO)
    # A range of whole numbers includes its ends, and an interval does not.
    if isinstance(within, Range):
        if not infinite_sign(within.lower):
            yield entries(">=" if kind in DISCRETE else ">", within.lower)
        if not infinite_sign(within.upper):
            yield entries("<=" if kind in DISCRETE else "<", within.upper)
    if is_scalar(symbol):
        if kind in (Kind.SPD, Kind.PSD):
            yield entries(">" if kind is Kind.SPD else ">=", ZERO)
        return
    adjoint = Transpose(Call("conjugate_entries", (symbol,)) if traits.complex else symbol)
    if traits.symmetric:
        yield helper("_is_symmetric", symbol)
    # Hermitian or skew: its adjoint is `mirror` times itself, where that is 1 or -1.
    elif traits.mirror:
        yield partial(_holds, writer, Relation("=", symbol, build.mul(traits.mirror, adjoint)))
    if traits.zero_above:
        yield helper("_is_lower", symbol)
    elif traits.zero_below:
        yield helper("_is_lower", Transpose(symbol))
    if kind in (Kind.SPD, Kind.CORRELATION, Kind.PSD):
        yield partial(_definite, writer, symbol, strictly=kind is not Kind.PSD)
    if kind is Kind.CORRELATION:
        yield partial(_holds, writer, Relation("=", Call("diagonal", (symbol,)), Filled(1, (rows, ONE))))
    if traits.orthonormal:
        yield partial(_holds, writer, Relation("=", Mul((adjoint, symbol)), build.identity(columns)))
    if kind is Kind.SIMPLEX:
        yield partial(_holds, writer, Relation("=", Mul((Transpose(Filled(1, (rows, ONE))), symbol)), ONE))


def _holds(writer: CodeWriter, relation: Relation) -> Code:
    """The test of one relation. An inequality of matrices is about definiteness or entries, as in the evaluator."""
    operator, left, right = relation.operator, relation.left, relation.right
    if operator == "=":
        # Floats seldom meet an equation exactly.
        if is_scalar(left):
            return call("_is_near", writer.value(left), writer.value(right), writer.value(_sum_of_magnitudes(left)))
        return call("_are_near", writer.value(left), writer.value(right))
    if is_scalar(left):
        return writer.test((relation,))
    if operator == "!=":
        return code("({0} > {1})", writer.value(Call("max_norm", (build.sub(left, right),))), 0)
    if means_definiteness(relation):
        difference = build.sub(left, right) if operator.startswith(">") else build.sub(right, left)
        symmetric = call("_is_symmetric", writer.value(difference))
        return both([symmetric, _definite(writer, difference, strictly=len(operator) == 1)])
    return _entrywise(writer, operator, build.sub(left, right), ZERO)


def _sum_of_magnitudes(expr: Expr) -> Expr:
    """The sum of the magnitudes of its terms, which is the scale of an equation's tolerance."""
    if isinstance(expr, Add):
        return Add(tuple(map(_sum_of_magnitudes, expr.terms)))
    if isinstance(expr, Fold) and expr.operator == "sum":
        return replace(expr, body=_sum_of_magnitudes(expr.body))
    return Call("abs", (expr,))


def _definite(writer: CodeWriter, matrix: Expr, strictly: bool) -> Code:
    if strictly and writer.target.has_arrays:
        return call("_is_definite", chains.cholesky(writer, matrix))
    return call("_is_definite" if strictly else "_is_semidefinite", writer.value(matrix))


def _entrywise(writer: CodeWriter, operator: Operator, left: Expr, bound: Expr) -> Code:
    """Whether each entry compares so with a number."""
    if is_scalar(left):
        return writer.test((Relation(operator, left, bound),))
    matrix, number = writer.value(left), writer.value(bound)
    if not writer.target.has_arrays:
        return code(f"all(_x {operator} {{1}} for _x in {{0}})", matrix, number)
    return call("_all_entries", code(f"({{0}} {operator} {{1}})", matrix, writer.frame.scaled(number, 1)))


def _all(writer: CodeWriter, test: Code, is_single: bool) -> Code:
    return test if is_single or not writer.target.has_arrays else call("_all_entries", test)
