"""`Numbers` with integrals and infinite sums, by quadrature, and limits, by series."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from flint import arb

from eqcheck.numeric.evaluation import Evaluator, Numbers, Undefined, Value
from eqcheck.numeric.evaluation.evaluator import infinite_sign, is_endless
from eqcheck.numeric.evaluation.numbers import nearby_fraction
from eqcheck.numeric.evaluation.relations import surely_nonzero
from eqcheck.numeric.evaluation.series import Series
from eqcheck.numeric.point import Datum, Family, Patterns, Point, StandIn
from eqcheck.symbolic.errors import Divergent, NotConverged, OutOfTime, Unsupported
from eqcheck.symbolic.problem import Givens, Kernel, Variable
from eqcheck.symbolic.tree import nodes
from eqcheck.symbolic.tree.nodes import ONE, SCALAR, ZERO, Expr, Fold, Integral, Kind, Limit, Range, Symbol
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import free_names, free_symbols, fresh, substitute

DIGITS = {1: 20, 2: 16, 3: 12, 4: 10}
"""What is asked of quadrature, by the number of scalar variables."""
SAFETY = 1000
"""Its error is an estimate, so a ball is this many times as wide."""
_SERIES_TERMS = 10


class Analysis(Numbers):
    def analytic(self, node: Expr, scope: Evaluator) -> Value:
        if isinstance(node, Limit):
            return self._limit(node, scope)
        if isinstance(node, Fold) and node.operator == "product" and is_scalar(node):
            return self.call("exp", [scope.value(replace(node, operator="sum", body=nodes.call("log", node.body)))])
        if not _integrates(node):
            return super().analytic(node, scope)
        assert isinstance(node, Integral | Fold)
        if not is_scalar(node):
            rows, columns = (map(nodes.as_expr, range(1, size + 1)) for size in scope.size(shape(node)))
            places = list(columns)
            return self.matrix(
                [[scope.value(replace(node, body=nodes.Entry(node.body, i, j))) for j in places] for i in rows]
            )
        if isinstance(node, Integral) and node.within is not None:
            direction = self._direction(node.within, scope)
            if direction <= 0:
                turned = replace(node, within=Range(node.within.upper, node.within.lower))
                return self.negate(scope.value(turned)) if direction else self.number(0)
        return self._integral(node, scope)

    def _direction(self, within: Range, scope: Evaluator) -> int:
        if is_endless(within):
            gap = infinite_sign(within.upper) - infinite_sign(within.lower)
            return (gap > 0) - (gap < 0)
        return self.sign(scope.value(within.upper) - scope.value(within.lower))

    def _integral(self, node: Integral | Fold, scope: Evaluator) -> Value:
        from eqcheck.numeric.quadrature import integrate

        body, over = _flattened(node, free_names(node))
        count = sum(_coordinates(variable.symbol, scope) for variable in over)
        if count not in DIGITS:
            raise Undefined(f"an integral over {count} variables is out of reach")
        symbols = {symbol.name: symbol for symbol in free_symbols(node)}
        stand_ins = {name: datum for name, datum in scope.point.values.items() if isinstance(datum, StandIn)}
        point = Point(stand_ins | {name: self._datum(scope.lookup(name), symbol) for name, symbol in symbols.items()})
        kernel = Kernel(body, tuple(over), Givens(tuple(map(Variable, symbols.values()))))
        try:
            found = integrate(kernel, point, DIGITS[count], scope.deadline.share(0.5))
        except Divergent as error:
            raise Undefined(f"an integral or a sum diverges: {error}") from None
        except (NotConverged, OutOfTime):
            scope.deadline.check()
            raise Undefined("quadrature did not converge in time") from None
        value = _ball(found.value)
        return value + arb(0, (SAFETY * (_ball(found.error) + abs(value) * arb(10) ** -DIGITS[count] / 10)).upper())

    def _datum(self, found: Any, symbol: Symbol) -> Any:
        if isinstance(found, dict):
            return Family({key: self._datum(member, symbol) for key, member in found.items()})
        if isinstance(found, Patterns):
            return found
        rows: Datum = tuple(tuple(map(nearby_fraction, row)) for row in self.entries(found))
        return nearby_fraction(found) if symbol.shape == SCALAR else rows

    def _limit(self, node: Limit, scope: Evaluator) -> Value:
        far = infinite_sign(node.point)
        if not is_scalar(node.variable) or (node.variable.kind in nodes.DISCRETE and not far):
            raise Unsupported("a limit by a vector, or by a whole number towards a finite one")
        centre = None if far else scope.value(node.point)
        one_sided = node.variable.kind in (Kind.POSITIVE, Kind.NONNEGATIVE) and centre == 0
        sides = [far or node.side or 1] if far or node.side or one_sided else [1, -1]
        series, values, reasons = Series(scope, _SERIES_TERMS), [], []
        for side in sides:
            try:
                value = series.scope([node.body], node.variable, centre, side).value(node.body)
            except Undefined as error:
                reasons.append(error)
                continue
            grid = [[series.expansion(entry, 1) for entry in row] for row in series.entries(value)]
            if any(entry.lowest < 0 < len(entry.coefficients) for row in grid for entry in row):
                raise Undefined("a limit is infinite")
            values.append(self.matrix([[entry.at(0) for entry in row] for row in grid]))
        if not values:
            raise reasons[0]
        if surely_nonzero(values[0] - values[-1]):
            raise Undefined("a limit differs from one side to the other")
        return values[0]


def _ball(number: Any) -> Value:
    sign, mantissa, exponent, _ = number._mpf_
    return arb((-int(mantissa) if sign else int(mantissa), int(exponent)))


def _integrates(node: Expr) -> bool:
    return isinstance(node, Integral) or (isinstance(node, Fold) and node.operator == "sum" and is_endless(node.within))


def _coordinates(symbol: Symbol, scope: Evaluator) -> int:
    rows, columns = scope.size(symbol.shape)
    if symbol.kind in nodes.SYMMETRIC:
        return max(1, rows * (rows + (-1 if symbol.kind is Kind.CORRELATION else 1)) // 2)
    return max(1, rows * columns - (symbol.kind is Kind.SIMPLEX))


def _flattened(node: Integral | Fold, taken: frozenset[str], inner: bool = False) -> tuple[Expr, list[Variable]]:
    """One integrand over several variables, from integrals that stand as factors of each other's integrands."""
    assert not isinstance(node.within, Symbol)
    within, symbol = node.within, fresh(node.variable, taken)
    if within is not None:
        symbol = replace(symbol, kind=Kind.REAL if isinstance(node, Integral) else Kind.INTEGER)
    if inner and isinstance(node, Integral) and within is not None and not is_endless(within):
        # On the unit interval, inner limits that cross give the integral its sign.
        width = within.upper - within.lower
        body, within = (
            width * substitute(node.body, {node.variable.name: within.lower + width * symbol}),
            Range(ZERO, ONE),
        )
    else:
        body = substitute(node.body, {node.variable.name: symbol})
    factors = _scalar_factors(body)
    over = [Variable(symbol, within)]
    for place, factor in enumerate(factors):
        if isinstance(factor, Integral | Fold) and _integrates(factor) and symbol.name in free_names(factor):
            factors[place], more = _flattened(factor, taken | {each.symbol.name for each in over}, inner=True)
            over += more
    return nodes.Mul(tuple(factors)), over


def _scalar_factors(expr: Expr) -> list[Expr]:
    if isinstance(expr, nodes.Mul) and all(map(is_scalar, expr.factors)):
        return [part for factor in expr.factors for part in _scalar_factors(factor)]
    return [expr]
