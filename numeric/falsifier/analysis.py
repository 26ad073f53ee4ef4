"""`Numbers` with integrals and infinite sums, by quadrature, and limits, by series."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from random import Random
from typing import TypeGuard

from flint import acb, arb, fmpq

from eqcheck.numeric.evaluation import NUMBERS, Evaluator, Numbers, Uncertain, Undefined, Value
from eqcheck.numeric.evaluation.evaluator import infinite_sign, is_endless
from eqcheck.numeric.evaluation.growth import ExponentialSeries
from eqcheck.numeric.evaluation.numbers import nearby_fraction
from eqcheck.numeric.evaluation.relations import surely_nonzero
from eqcheck.numeric.evaluation.system import Unbounded
from eqcheck.numeric.falsifier import direct
from eqcheck.numeric.falsifier.complex_parts import complex_parts
from eqcheck.numeric.point import Datum, Family, Patterns, Point, Rows, Scalar, StandIn
from eqcheck.numeric.precision import precision_released
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import Divergent, NotConverged, OutOfTime, Unsupported
from eqcheck.symbolic.problem import Givens, Kernel, Variable
from eqcheck.symbolic.tree import nodes
from eqcheck.symbolic.tree.nodes import Expr, Fold, Integral, Kind, Limit, Range, Symbol
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import (
    bound_by,
    depends_on,
    free_names,
    free_symbols,
    fresh,
    has_complex_parts,
    rewrite,
    subtrees,
    varied_symbol,
)

DIGITS = {1: 20, 2: 16, 3: 12, 4: 10}
"""What is asked of quadrature, by the number of scalar variables."""
SAFETY = 1000
"""Its error is an estimate, so a ball is this many times as wide."""
_SENSITIVITY_MARGIN = 10
"""The change of an integral as its parameters move to the edges of their balls counts this many times."""
_SERIES_TERMS = 10
_BOTH_WAYS = [(fmpq(0), 1), (fmpq(-1), -1)]
"""A sum over all integers as two rays, each with its start and its step."""
_LINE, _HALF_LINE = Range(-nodes.INFINITY, nodes.INFINITY), Range(nodes.ZERO, nodes.INFINITY)
_RANGES = {
    **dict.fromkeys((Kind.REAL, Kind.INTEGER), _LINE),
    **dict.fromkeys((Kind.POSITIVE, Kind.NONNEGATIVE, Kind.NATURAL), _HALF_LINE),
}


class AnalyticNumbers(Numbers):
    """The falsifier's number system. The radius of an integral or a series is a wide estimate, and not a proof."""

    def analytic(self, node: Expr, scope: Evaluator) -> Value:
        """Reduces the node to real scalar integrals and series, which quadrature takes.

        An infinite product is exp of a sum of logarithms. An integral of a matrix is taken entry by entry, and a
        complex one by its two parts. A series that quadrature cannot do is summed term by term.
        """
        if isinstance(node, Limit):
            return self._limit(node, scope)
        if isinstance(node, Fold) and node.operator == "product" and is_scalar(node):
            return self.call("exp", [scope.value(replace(node, operator="sum", body=nodes.call("log", node.body)))])
        if not _is_integral_or_series(node):
            return super().analytic(node, scope)
        if any(each.indices for part in subtrees(node) if _is_integral_or_series(part) for each in bound_by(part)):
            raise Unsupported("an integral over one member of a family has no closed form that is known")
        if isinstance(node, Fold) and (not is_scalar(node) or has_complex_parts(node.body)):
            return self._without_quadrature(node, scope)
        if not is_scalar(node):
            rows, columns = (map(nodes.as_expr, range(1, size + 1)) for size in scope.size(shape(node)))
            places = list(columns)
            return self.matrix(
                [[scope.value(replace(node, body=nodes.Entry(node.body, i, j))) for j in places] for i in rows]
            )
        if has_complex_parts(node.body):
            return self._complex_integral(node, scope)
        if isinstance(node, Integral) and node.within is not None:
            direction = self._direction(node.within, scope)
            # An integral that runs backwards changes its sign, and one between equal ends is 0.
            if direction <= 0:
                turned = replace(node, within=Range(node.within.upper, node.within.lower))
                return self.negate(scope.value(turned)) if direction else self.number(0)
        try:
            return self._by_quadrature(node, scope)
        except (Unsupported, Uncertain):
            if isinstance(node, Integral):
                raise
        return self._without_quadrature(node, scope)

    def _complex_integral(self, node: Integral | Fold, scope: Evaluator) -> Value:
        try:
            real, imaginary = complex_parts(node)
        except Unsupported:
            return self._without_quadrature(node, scope)
        return scope.value(real + nodes.IMAGINARY * imaginary)

    def _without_quadrature(self, node: Integral | Fold, scope: Evaluator) -> Value:
        """A sum or an integral over one real scalar, by the rules of `direct`, which take complex and matrix terms."""
        variable = node.variable
        within = node.within or _RANGES.get(variable.kind)
        if any(_is_integral_or_series(part) and depends_on(part, variable) for part in subtrees(node.body)):
            raise Unsupported("a complex or matrix kernel is integrated or summed over one variable only")
        if not is_scalar(variable) or not isinstance(within, Range) or has_complex_parts(within):
            raise Unsupported("a complex kernel is integrated over one real scalar only")
        if self._direction(within, scope) <= 0:
            raise Undefined("a sum or an integral runs backwards")

        def entries(place: Value) -> list[Value]:
            return self.flat(scope.assign(variable, place).value(node.body))

        lower, upper = (None if infinite_sign(end) else scope.value(end) for end in (within.lower, within.upper))
        if isinstance(node, Integral) and variable.kind not in nodes.DISCRETE:
            pieces = [direct.integral(entries, lower, upper)]
        elif lower is not None and upper is not None:
            # Whole numbers between finite ends: an ordinary sum.
            return scope.value(Fold("sum", node.body, variable, within))
        else:
            # Upwards from the lower end, downwards from the upper one, or both ways from 0.
            rays = [(end, step) for end, step in ((lower, 1), (upper, -1)) if end is not None] or _BOTH_WAYS
            pieces = [direct.series(partial(_along, entries, start, step)) for start, step in rays]
        width = scope.size(shape(node))[1]
        return self.total([_as_matrix(flat, SAFETY * error, width) for flat, error in pieces])

    def _direction(self, within: Range, scope: Evaluator) -> int:
        """The sign of the upper end minus the lower one, either of which may be infinite."""
        if is_endless(within):
            gap = infinite_sign(within.upper) - infinite_sign(within.lower)
            return (gap > 0) - (gap < 0)
        return self.sign(scope.value(within.upper) - scope.value(within.lower))

    def _by_quadrature(self, node: Integral | Fold, scope: Evaluator) -> Value:
        """A real scalar integral or series, as a ball.

        Quadrature takes rational parameters. If some are balls, it runs at their centres and again at their edges, and
        the difference widens the result.
        """
        inner = [part for part in subtrees(node.body) if _is_integral_or_series(part)]
        node, scope = _with_constants_named(node, scope)
        digits = _digits_for([node, *inner], scope)
        symbols = tuple({symbol.name: symbol for symbol in free_symbols(node)}.values())
        kernel = replace(_kernel(node), givens=Givens(tuple(map(Variable, symbols))))
        centre, edge = (
            _rational_point(scope, symbols, nearby_fraction),
            _rational_point(scope, symbols, partial(_off_centre, Random(0))),
        )
        value = _quadrature(kernel, centre, digits, scope.deadline)
        if edge == centre:
            return value
        shift = value.mid() - _quadrature(kernel, edge, digits, scope.deadline).mid()
        return value + arb(0, (_SENSITIVITY_MARGIN * abs(shift)).upper())

    def _limit(self, node: Limit, scope: Evaluator) -> Value:
        """The constant term of the body's series at the point, which must be the same from each side that has one.

        Raises `Unbounded` if a series has a pole.
        """
        far = infinite_sign(node.point)
        if not is_scalar(node.variable) or (node.variable.kind in nodes.DISCRETE and not far):
            raise Unsupported("a limit by a vector, or by a whole number towards a finite one")
        centre = None if far else scope.value(node.point)
        one_sided = node.variable.kind in (Kind.POSITIVE, Kind.NONNEGATIVE) and centre == 0
        # `far` is the sign of an infinite point, and `node.side` that of a written side. Each is 0 if there is none.
        sides = [far or node.side or 1] if far or node.side or one_sided else [1, -1]
        series, limits, errors = ExponentialSeries(scope, _SERIES_TERMS), [], []
        for side in sides:
            try:
                value = series.scope([node.body], node.variable, centre, side).value(node.body)
            # It is a kind of `Undefined`, but does not show that the body has no value on this side.
            except Uncertain:
                raise
            except Undefined as error:
                errors.append(error)  # The body may exist on one side only, as a root does at 0.
                continue
            grid = [[series.expansion(entry, 1).regular() for entry in row] for row in series.entries(value)]
            # A series without coefficients is only a remainder, and shows no pole.
            if any(entry.lowest < 0 < len(entry.coefficients) for row in grid for entry in row):
                raise Unbounded
            limits.append(self.matrix([[entry.at(0) for entry in row] for row in grid]))
        if not limits:
            raise errors[0]
        if surely_nonzero(limits[0] - limits[-1]):
            raise Undefined("a limit differs from one side to the other")
        return limits[0]


def _along(term: Callable[[Value], list[Value]], start: Value, step: int, count: int) -> list[Value]:
    return term(start + step * count)


def _as_matrix(flat: list[Value], error: Value, width: int) -> Value:
    """The entries in rows of this width, each with `error` added to its radius."""
    blur = arb(0, error.upper())
    balls = [entry + (acb(blur, blur) if isinstance(entry, acb) else blur) for entry in flat]
    return NUMBERS.matrix([balls[start : start + width] for start in range(0, len(balls), width)])


def _quadrature(kernel: Kernel, point: Point, digits: int, deadline: Deadline) -> Value:
    """The integral as a ball, whose radius is `SAFETY` times its estimated error."""
    from eqcheck.numeric.quadrature import integrate

    try:
        with precision_released():
            estimate = integrate(kernel, point, digits, deadline.share(0.5))
    except Divergent as error:
        raise Undefined(str(error)) from None
    except (NotConverged, OutOfTime):
        deadline.check()
        raise Uncertain("quadrature did not converge") from None
    value = arb(estimate.value)
    return value + arb(0, (SAFETY * arb(estimate.error).max(abs(value) * arb(10) ** -(digits + 1))).upper())


def _off_centre(rng: Random, scalar: Value) -> Fraction:
    """A rational just outside the ball, by an irregular amount so that the moves of several entries do not cancel."""
    centre = nearby_fraction(scalar)
    if NUMBERS.rational(scalar) is not None:
        return centre
    return centre + (nearby_fraction(scalar.rad()) + abs(centre) / 10**22) * (1 + Fraction(rng.randrange(997), 997))


def _rational_point(scope: Evaluator, symbols: Sequence[Symbol], rational: Callable[[Value], Fraction]) -> Point:
    """The scope's values of the symbols as an exact point, in which `rational` turns each entry into a fraction."""

    def member(value: Value, symbol: Symbol) -> Scalar | Rows:
        rows = tuple(tuple(map(rational, row)) for row in NUMBERS.entries(value))
        return rows[0][0] if is_scalar(symbol) else rows

    values: dict[str, Datum] = {name: datum for name, datum in scope.point.values.items() if isinstance(datum, StandIn)}
    for symbol in symbols:
        given = scope.lookup(symbol.name)
        if isinstance(given, dict):
            values[symbol.name] = Family({key: member(value, symbol) for key, value in given.items()})
        else:
            values[symbol.name] = given if isinstance(given, Patterns) else member(given, symbol)
    return Point(values)


def _is_integral_or_series(node: nodes.Node) -> TypeGuard[Integral | Fold]:
    return isinstance(node, Integral) or (isinstance(node, Fold) and node.operator == "sum" and is_endless(node.within))


def _with_constants_named(node: Integral | Fold, scope: Evaluator) -> tuple[Integral | Fold, Evaluator]:
    """Evaluates the inner integrals and limits that use no bound variable, and puts names for them into the node.

    The inner mean in E[(x - E[x])^2] is one. The scope that is returned has the values of the new names.
    """
    bound = {variable.name for part in subtrees(node) for variable in bound_by(part)}
    bound |= {varied_symbol(part.variable).name for part in subtrees(node) if isinstance(part, nodes.Derivative)}
    values: dict[str, Value] = {}

    def rule(expr: Expr) -> Expr:
        if not (_is_integral_or_series(expr) or isinstance(expr, Limit)) or not free_names(expr).isdisjoint(bound):
            return expr
        name = fresh(Symbol("inner value"), {*values, *free_names(node)}).name
        values[name] = scope.bind(dict(values)).value(expr)
        return Symbol(name, shape=shape(expr))

    named = replace(node, body=rewrite(node.body, rule))
    return named, scope.bind(values)


def _kernel(node: Integral | Fold) -> Kernel:
    from eqcheck.numeric.quadrature.nesting import flattened

    return flattened(Kernel(node, (), Givens()))


def _digits_for(nested: Sequence[Integral | Fold], scope: Evaluator) -> int:
    """The digits to ask of an integral and those inside it: as many as the one with most variables can give."""
    count = max(sum(_coordinates(each.symbol, scope) for each in _kernel(part).over) for part in nested)
    if count not in DIGITS:
        raise Undefined(f"an integral over {count} variables is out of reach")
    return DIGITS[count]


def _coordinates(symbol: Symbol, scope: Evaluator) -> int:
    """How many free real coordinates the variable has, and at least 1."""
    rows, columns = scope.size(symbol.shape)
    if symbol.kind in nodes.SYMMETRIC:
        free_diagonal = 0 if symbol.kind is Kind.CORRELATION else rows
        return max(1, rows * (rows - 1) // 2 + free_diagonal)
    return max(1, rows * columns - 1 if symbol.kind is Kind.SIMPLEX else rows * columns)
