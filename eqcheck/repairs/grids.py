"""The rough mass of edited densities, on a fixed grid in float64. It only chooses which of them deserve a check."""

from __future__ import annotations

import math
import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import islice

import numpy

from eqcheck.numeric.evaluation import Entrywise, Evaluator, Undefined, Value
from eqcheck.numeric.evaluation.evaluator import infinite_sign
from eqcheck.numeric.evaluation.system import ALLOWED_SIGNS
from eqcheck.numeric.falsifier.points import attempt, samplers
from eqcheck.numeric.falsifier.styles import Style
from eqcheck.numeric.point import Point
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.problem import Kernel, Variable
from eqcheck.symbolic.tree import nodes as n

GRIDS = 3
TOLERANCE = 0.02
_NODES = {1: 1500, 2: 130}
"""Along each axis, by the number of axes."""
_MOST_DRAWS = 12
_LARGEST_COUNT = 160
"""An integer without a lower bound starts at minus half of this."""
_ENDS = {
    n.Kind.REAL: (-math.inf, math.inf),
    n.Kind.INTEGER: (-math.inf, math.inf),
    n.Kind.DIMENSION: (1, math.inf),
    n.Kind.SIMPLEX: (0, 1),
    n.Kind.CORRELATION: (-1, 1),
}
"""The range of a coordinate, for the kinds where it is not the positive half-line."""


class _Arrays(Entrywise):
    """A scalar is a Fraction for as long as it is known exactly, and then a float or an array of them."""

    def number(self, value: Fraction | int) -> Value:
        return Fraction(value)

    def constant(self, name: str) -> Value:
        return {"pi": math.pi, "infinity": math.inf}.get(name, math.nan)

    def rational(self, scalar: Value) -> Fraction | None:
        return scalar if isinstance(scalar, Fraction) else None

    def scalar_sum(self, left: Value, right: Value) -> Value:
        return left + right if type(left) is type(right) else _inexact(left) + _inexact(right)

    def scalar_product(self, left: Value, right: Value) -> Value:
        return left * right if type(left) is type(right) else _inexact(left) * _inexact(right)

    def scalar_power(self, base: Value, exponent: Value) -> Value:
        if isinstance(base, Fraction) and base and isinstance(exponent, Fraction) and exponent in (-1, 1, 2):
            return base**exponent
        return numpy.asarray(_inexact(base)) ** _inexact(exponent)

    def call(self, name: str, args: Sequence[Value]) -> Value:
        if (dotted := FUNCTIONS[name].array) is None:
            raise Unsupported(f"{name} has no form for arrays")
        return pkgutil.resolve_name(":".join(dotted.rsplit(".", 1)))(*map(_inexact, args))

    def sign(self, scalar: Value) -> int:
        raise Unsupported("the sign varies over the grid")

    def select(
        self, operator: n.Operator, difference: Value, then: Callable[[], Value], otherwise: Callable[[], Value]
    ) -> Value:
        applies = numpy.isin(numpy.sign(_inexact(difference)), ALLOWED_SIGNS[operator])
        try:
            elsewhere = _inexact(otherwise())
        except Undefined:
            elsewhere = 0.0
        return numpy.where(applies, _inexact(then()), elsewhere)


def _inexact(value: Value) -> Value:
    return float(value) if isinstance(value, Fraction) else value


@dataclass(frozen=True)
class MassGrid:
    """A quadrature rule: `scope` binds the variables to arrays of nodes, and the parameters to one admissible point."""

    scope: Evaluator
    weights: Value

    @property
    def steps(self) -> float:
        """What one evaluation on the grid is charged."""
        return 1 + float(numpy.size(self.weights)) / 4000

    def has_unit_mass(self, body: n.Expr) -> bool:
        """Whether the mass is about 1, nowhere negative, and not all in one node.

        A value that is not finite counts as 0.
        """
        try:
            with numpy.errstate(all="ignore"):
                terms = _inexact(self.scope.value(body)) * self.weights
                terms = terms[numpy.isfinite(terms)]
                return bool(abs(terms.sum() - 1) < TOLERANCE and terms.min() > -1e-9 and terms.max() < 1 - 1e-9)
        except (Undefined, Unsupported, OverflowError):
            return False


def grids_for(kernel: Kernel, at: Point | None, deadline: Deadline) -> list[MassGrid]:
    """Up to `GRIDS` grids with random parameters, at the sizes in `at` or else 1. Empty past two coordinates."""
    grids = []
    for sampler in islice(samplers(kernel.givens), _MOST_DRAWS):
        known = at.values if at else dict.fromkeys(sampler.sizes, Fraction(1))
        sizes = {name: int(size) for name in sampler.sizes if isinstance(size := known.get(name), Fraction)}
        point = attempt(
            kernel.givens, replace(sampler, style=Style.POSITIVE, sizes={**sampler.sizes, **sizes}), deadline
        )
        try:
            if point is not None:
                grids.append(_grid(kernel, Evaluator(_Arrays(), point, deadline)))
        except (Undefined, Unsupported):
            continue
        if len(grids) == (GRIDS if kernel.givens.variables else 1):
            break
    return grids


def _grid(kernel: Kernel, scope: Evaluator) -> MassGrid:
    """The product of one rule for each coordinate, with weight 0 outside the kernel's region."""
    counts = [_coordinates(variable, scope) for variable in kernel.over]
    if sum(counts) not in _NODES or any(assumption.family for assumption in kernel.region):
        raise Unsupported("there is no grid for so many variables")
    axes = iter(numpy.ix_(*[numpy.arange(_NODES[sum(counts)])] * sum(counts)))
    weights: Value = 1.0
    with numpy.errstate(all="ignore"):
        for variable, count in zip(kernel.over, counts, strict=True):
            value, jacobian = _nodes_and_weights(variable, [next(axes) for _ in range(count)], scope)
            scope, weights = scope.bind({variable.symbol.name: value}), weights * jacobian
        region = tuple(assumption.relation for assumption in kernel.region)
        inside = scope.value(n.Cases((n.Branch(n.ONE, region), n.Branch(n.ZERO, ()))))
        return MassGrid(scope, weights * _inexact(inside))


def _coordinates(variable: Variable, scope: Evaluator) -> int:
    """How many free coordinates the variable has. A simplex or a correlation matrix of size 2 has one."""
    rows, columns = scope.size(variable.symbol.shape)
    kind = variable.symbol.kind
    if kind in (n.Kind.SIMPLEX, n.Kind.CORRELATION) and rows == 2:
        return 1
    if variable.family or (kind not in (n.Kind.REAL, n.Kind.POSITIVE, n.Kind.NONNEGATIVE) and rows * columns > 1):
        raise Unsupported("there is no grid for this variable")
    return rows * columns


def _nodes_and_weights(variable: Variable, axes: list[Value], scope: Evaluator) -> tuple[Value, Value]:
    """The variable's values on the grid and their weights. `axes` has the node numbers for each of its coordinates."""
    kind, (rows, columns), system = variable.symbol.kind, scope.size(variable.symbol.shape), scope.system
    lower, upper = _ENDS.get(kind, (0, math.inf))
    if isinstance(within := variable.within, n.Range):
        lower, upper = (
            infinite_sign(end) * math.inf if infinite_sign(end) else _inexact(scope.value(end))
            for end in (within.lower, within.upper)
        )
    if kind in n.DISCRETE:
        value = axes[0] + numpy.maximum(lower, -(min(axes[0].size, _LARGEST_COUNT) // 2))
        return value.astype(float), numpy.where(value <= upper, 1.0, 0.0)
    values, weights = zip(*(_axis(axis, lower, upper) for axis in axes), strict=True)
    if kind is n.Kind.SIMPLEX:
        return system.matrix([[values[0]], [1 - values[0]]]), weights[0]
    if kind is n.Kind.CORRELATION:
        return system.matrix([[1.0, values[0]], [values[0], 1.0]]), weights[0]
    return system.matrix([values[k * columns : (k + 1) * columns] for k in range(rows)]), math.prod(weights)


def _axis(steps: Value, lower: Value, upper: Value) -> tuple[Value, Value]:
    """Nodes that crowd towards finite ends and thin out towards infinite ones, with their weights.

    This is the midpoint rule in t after a double exponential substitution (Takahasi and Mori 1974): tanh, exp or sinh
    of sinh t, for an interval, a half-line or the line.
    """
    reach = 3.6 if steps.size > 200 else 2.6
    t = ((steps + 0.5) / steps.size * 2 - 1) * reach
    u, du = numpy.sinh(t), numpy.cosh(t) * 2 * reach / steps.size
    has_lower, has_upper = (numpy.isfinite(end).all() for end in (lower, upper))
    if has_lower and has_upper:
        return lower + (upper - lower) * (1 + numpy.tanh(u)) / 2, (upper - lower) / 2 / numpy.cosh(u) ** 2 * du
    if has_lower or has_upper:
        return lower + numpy.exp(2 * u) if has_lower else upper - numpy.exp(2 * u), 2 * numpy.exp(2 * u) * du
    return 3 * numpy.sinh(u), 3 * numpy.cosh(u) * du
