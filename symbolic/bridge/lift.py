"""SymPy objects to trees. What has no exact counterpart raises `Unsupported`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, cast

import sympy
from sympy.core.function import AppliedUndef
from sympy.matrices.expressions.matexpr import MatrixElement

from eqcheck.symbolic.bridge.lower import CONSTANTS, HYPERGEOMETRIC
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree import nodes as n
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import has_complex_parts

_TABLE = {getattr(sympy, row.sympy): row.name for row in FUNCTIONS.values() if row.sympy}
_IN_OTHER_TERMS: dict[Any, Callable[..., n.Expr]] = {
    sympy.multigamma: lambda a, p: n.call("multigamma", p, a),
    sympy.RisingFactorial: lambda x, k: n.call("binomial", x + k - 1, k) * n.call("factorial", k),
    sympy.FallingFactorial: lambda x, k: n.call("binomial", x, k) * n.call("factorial", k),
    sympy.KroneckerDelta: lambda i, j: _choice(n.Relation("=", i, j), n.ONE, n.ZERO),
    sympy.Heaviside: lambda x, middle: _choice(n.Relation("=", x, n.ZERO), middle, (1 + n.call("sign", x)) / 2),
    sympy.Mod: lambda x, y: x - y * n.call("floor", x / y),
    sympy.sinc: lambda x: _choice(n.Relation("=", x, n.ZERO), n.ONE, n.call("sin", x) / x),
    sympy.harmonic: lambda x, order=n.ONE: (
        n.call("polygamma", 0, x + 1) - n.call("polygamma", 0, 1)
        if order == n.ONE
        else n.call("hurwitz", order, 1) - n.call("hurwitz", order, x + 1)
    ),
}
_CONSTANTS: dict[Any, n.Expr] = {
    **{value: n.Constant(cast("Any", name)) for name, value in CONSTANTS.items()},
    -sympy.oo: -n.INFINITY,
    sympy.E: n.call("exp", 1),
    sympy.EulerGamma: -n.call("polygamma", 0, 1),
    sympy.GoldenRatio: (1 + n.as_expr(5) ** n.HALF) / 2,
}


def _choice(condition: n.Relation, then: n.Expr, otherwise: n.Expr) -> n.Expr:
    return n.Cases((n.Branch(then, (condition,)), n.Branch(otherwise, ())))


class Lifting:
    """Translates SymPy objects to trees, and leaves the names to three callbacks.

    `name` gives the tree for a symbol, an `Indexed` or a `MatrixSymbol`, and `function` an undefined one's name.
    `known` gives a symbol that has all the assumptions under which the given one is read.
    """

    def __init__(
        self,
        name: Callable[[Any], n.Expr],
        function: Callable[[Any], str] = str,
        known: Callable[[Any], Any] = lambda symbol: symbol,
    ) -> None:
        self._name = name
        self._function = function
        self._known = known
        self._enclosing: list[tuple[Any, ...]] = []
        """The limits of the sums and products around the part that is being lifted, outermost first."""

    def lift(self, item: Any) -> n.Expr:
        """The tree with the same meaning. A `Float` stands for the decimal that it prints as."""
        if isinstance(item, sympy.Symbol | sympy.Indexed | sympy.Idx | sympy.MatrixSymbol):
            return self._name(item)
        if isinstance(item, sympy.MatrixBase):
            return n.Blocks(tuple(tuple(map(self.lift, row)) for row in item.tolist()))
        if isinstance(item, int | Fraction | sympy.Rational):
            return n.Number(Fraction(int(item.numerator), int(item.denominator)))
        if isinstance(item, sympy.Float):
            return n.Number(Fraction(str(item)))
        if item in _CONSTANTS:
            return _CONSTANTS[item]
        if isinstance(item, sympy.Add | sympy.MatAdd):
            return n.Add(tuple(map(self.lift, item.args if item.is_Matrix else item.as_ordered_terms())))
        if isinstance(item, sympy.Mul | sympy.MatMul):
            return self._product(item)
        if isinstance(item, sympy.Pow | sympy.MatPow):
            return n.Pow(self.lift(item.base), self.lift(item.exp))
        tree = self._call(item) or self._matrix(item) or self._calculus(item)
        if tree is None:
            raise Unsupported(f"SymPy's {type(item).__name__} has no counterpart in eqcheck")
        return tree

    def alternatives(self, condition: Any) -> list[tuple[n.Relation, ...]]:
        """The condition in disjunctive normal form: it holds where all the relations of one alternative do."""
        if condition in (sympy.true, sympy.false):
            return [()] if condition else []
        return [
            tuple(map(self.relation, sympy.ordered(sympy.And.make_args(alternative))))
            for alternative in sympy.ordered(sympy.Or.make_args(sympy.to_dnf(condition)))
        ]

    def relation(self, item: Any) -> n.Relation:
        if not isinstance(item, sympy.Rel):
            raise Unsupported(f"SymPy's {type(item).__name__} is no equation or inequality")
        operator = "=" if item.rel_op == "==" else item.rel_op
        return n.Relation(cast("n.Operator", operator), self.lift(item.lhs), self.lift(item.rhs))

    def _product(self, item: Any) -> n.Expr:
        """The factors in order, with a leading run whose product is 1 x 1 grouped as a scalar."""
        factors: list[n.Expr] = []
        for factor in map(self.lift, item.args):
            factors.append(factor)
            # A row times a column in the middle of a product is a scalar, which the next factor need not fit.
            if not is_scalar(factor) and shape(factor)[1] == n.ONE and is_scalar(n.Mul(tuple(factors))):
                factors = [n.Mul(tuple(factors))]
        return factors[0] if len(factors) == 1 else n.Mul(tuple(factors))

    def _call(self, item: Any) -> n.Expr | None:
        """The tree for one of SymPy's functions, or None if the table lacks it. Max(a, b, c) becomes nested pairs."""
        if isinstance(item, sympy.hyper):
            for name, counts in HYPERGEOMETRIC.items():
                if counts == (len(item.ap), len(item.bq)):
                    return n.Call(name, tuple(map(self.lift, (*item.ap, *item.bq, item.argument))))
        if isinstance(item, AppliedUndef):
            return n.Apply(self._function(item.func), tuple(map(self.lift, item.args)))
        if isinstance(item, sympy.Function) and any(getattr(arg, "is_Matrix", False) for arg in item.args):
            raise Unsupported(f"SymPy's {type(item).__name__} of a matrix has no counterpart in eqcheck")
        if isinstance(item, sympy.loggamma):
            return self._log_gamma(item.args[0])
        if item.func in _IN_OTHER_TERMS:
            return _IN_OTHER_TERMS[item.func](*map(self.lift, item.args))
        if item.func not in _TABLE:
            return None
        name, args = _TABLE[item.func], [self.lift(arg) for arg in item.args]
        if item.func is sympy.zeta and len(args) == 1:
            # The table has Hurwitz's ζ(s, a), and Riemann's is that at a = 1.
            args.append(n.ONE)
        if item.func is sympy.log and len(args) == 2:  # SymPy has the base last.
            return n.call("logb", *args[::-1])
        while len(args) > FUNCTIONS[name].arity == 2:
            args[:2] = [n.call(name, *args[:2])]
        return n.call(name, *args) if len(args) == FUNCTIONS[name].arity else None

    def _log_gamma(self, argument: Any) -> n.Expr:
        """SymPy's `loggamma` of a real x. It is continued analytically, so each pole from 0 down to x adds -pi i."""
        x = self.lift(argument)
        if has_complex_parts(x):
            raise Unsupported("off the real line, SymPy's loggamma is not the principal logarithm of gamma")
        principal = n.call("log", n.call("gamma", x))
        if self._is_nonnegative(argument):
            return principal
        turns = n.Constant("i") * n.Constant("pi") * n.call("floor", x)
        return _choice(n.Relation(">", x, n.ZERO), principal, n.call("log", n.call("abs", n.call("gamma", x))) + turns)

    def _is_nonnegative(self, value: Any) -> bool:
        """Whether SymPy can show that the value is at least 0, for all values of the enclosing sums' indices.

        What is linear in an index is least at one of its limits, so only those are tried.
        """
        values = [value]
        for index, *ends in reversed(self._enclosing):
            if not all(candidate.is_polynomial(index) and sympy.degree(candidate, index) <= 1 for candidate in values):
                return False
            values = [
                candidate.subs(index, end)
                for candidate in values
                for end in (ends if candidate.has(index) else ends[:1])
            ]
        return all(self._as_known(candidate).is_extended_nonnegative for candidate in values)

    def _as_known(self, value: Any) -> Any:
        """The value over symbols with all their assumptions.

        A positive integer is written as 1 + a natural number, so that SymPy sees the sign of n - 1.
        """
        twins = {symbol: self._known(symbol) for symbol in value.atoms(sympy.Symbol, sympy.Indexed, sympy.Idx)}
        for symbol, twin in twins.items():
            if twin.is_integer and twin.is_positive:
                twins[symbol] = 1 + sympy.Dummy(integer=True, nonnegative=True)
        return value.xreplace(twins)

    def _matrix(self, item: Any) -> n.Expr | None:
        """The tree for a special matrix, a transpose, blocks or an entry, and None for anything else.

        SymPy counts entries from 0, and from the end for a negative index.
        """
        if isinstance(item, sympy.Identity):
            return build.identity(self.lift(item.rows))
        if isinstance(item, sympy.ZeroMatrix | sympy.OneMatrix):
            size = (self.lift(item.rows), self.lift(item.cols))
            if isinstance(item, sympy.ZeroMatrix):
                return build.zeros(size)
            return n.ONE if size == n.SCALAR else n.Filled(1, size)
        if isinstance(item, sympy.Transpose | sympy.Adjoint):
            matrix = self.lift(item.arg)
            if isinstance(item, sympy.Adjoint) and has_complex_parts(matrix):
                raise Unsupported("the adjoint of a complex matrix has no counterpart in eqcheck")
            return build.transpose(matrix)
        if isinstance(item, sympy.BlockMatrix):
            return self.lift(item.blocks)
        if isinstance(item, MatrixElement):
            parent = self.lift(item.parent)
            if is_scalar(parent):
                return parent
            places = zip((item.i, item.j), item.parent.shape, strict=True)
            row, column = (self.lift(index + 1 + (size if index.is_negative else 0)) for index, size in places)
            return n.Entry(parent, row, column)
        return None

    def _calculus(self, item: Any) -> n.Expr | None:
        """The tree for cases, a sum, a product, an integral, a derivative or a limit, and None for anything else."""
        if isinstance(item, sympy.Piecewise):
            # A condition with "or" gives one branch for each alternative.
            pieces = [(self.lift(value), self.alternatives(condition)) for value, condition in item.args]
            return n.Cases(tuple(n.Branch(value, each) for value, alternatives in pieces for each in alternatives))
        if isinstance(item, sympy.Sum | sympy.Product | sympy.Integral):
            return self._under_limits(item, item.limits)
        if isinstance(item, sympy.Derivative) and all(count.is_Integer for _, count in item.variable_count):
            body = self.lift(item.expr)
            if not is_scalar(body) and not all(is_scalar(self.lift(variable)) for variable in item.variables):
                raise Unsupported("SymPy's derivative of a matrix by a matrix is an array with four axes")
            for variable in item.variables:
                body = n.Derivative(body, self.lift(variable))
            return body
        if isinstance(item, sympy.Subs) and len(item.variables) == 1:
            return n.At(self.lift(item.expr), self._variable(item.variables[0]), self.lift(item.point[0]))
        if isinstance(item, sympy.Limit):
            body, variable, point, direction = item.args
            side = 0 if point.is_infinite else {"+": 1, "-": -1, "+-": 0}[str(direction)]
            return n.Limit(self.lift(body), self._variable(variable), self.lift(point), cast("Any", side))
        return None

    def _under_limits(self, item: Any, limits: Sequence[Any]) -> n.Expr:
        """The body of a sum, a product or an integral, under these of its limits. The last are the outermost."""
        if not limits:
            return self.lift(item.function)
        if len(limits[-1]) != 3:
            raise Unsupported("an integral needs both of its limits")
        index, lower, upper = limits[-1]
        variable, within = self._variable(index), n.Range(self.lift(lower), self.lift(upper))
        if isinstance(item, sympy.Integral):
            return n.Integral(self._under_limits(item, limits[:-1]), variable, within)
        if any(end.is_finite and end.is_integer is False for end in (lower, upper)):
            raise Unsupported("the limits of a sum or product are not whole numbers")
        runs_forwards = upper is sympy.oo or lower is -sympy.oo or self._is_nonnegative(upper - lower + 1)
        self._enclosing.append((index, lower, upper) if runs_forwards else (index, -sympy.oo, sympy.oo))
        try:
            body = self._under_limits(item, limits[:-1])
        finally:
            self._enclosing.pop()
        forwards = n.Fold("sum" if isinstance(item, sympy.Sum) else "product", body, variable, within)
        if runs_forwards:
            return forwards
        # Karr's convention: a sum that runs backwards is minus the sum over the numbers between its limits. Ours has
        # no value then, so it is written with two that never run backwards, of which at least one is empty.
        last = self.lift(sympy.Max(upper, lower - 1))
        forwards = replace(forwards, within=n.Range(within.lower, last))
        between = replace(forwards, within=n.Range(self.lift(upper + 1), last))
        return forwards - between if isinstance(item, sympy.Sum) else forwards / between

    def _variable(self, item: Any) -> n.Symbol:
        variable = self.lift(item)
        if not isinstance(variable, n.Symbol):
            raise Unsupported("only a symbol can be a bound variable")
        return variable
