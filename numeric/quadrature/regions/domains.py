"""From a kernel and a point to a region in scalar variables.

A positive definite matrix is L D L' with a unit triangle L, a correlation matrix is built from its partial
correlations, and a simplex by breaking a stick, so that each becomes a box. Where the kernel reads a positive definite
matrix's diagonal, scales and correlations suit it better.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any

from eqcheck.numeric.evaluation import Evaluator, Value
from eqcheck.numeric.evaluation.evaluator import infinite_sign
from eqcheck.numeric.evaluation.system import ALLOWED_SIGNS
from eqcheck.numeric.point import Point
from eqcheck.numeric.quadrature.nesting import flattened
from eqcheck.numeric.quadrature.program.balls import ball_sign
from eqcheck.numeric.quadrature.program.terms import ONE, ZERO, Domain, ScalarTerm, mask_of, product, total, variable
from eqcheck.numeric.quadrature.program.tracing import Tracer
from eqcheck.numeric.quadrature.program.walk import ANY_VARIABLE, in_order
from eqcheck.numeric.quadrature.regions.cells import SWITCHES
from eqcheck.numeric.quadrature.regions.cutting import at_sample
from eqcheck.numeric.quadrature.regions.region import Axis, Region, SignCondition
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.problem import Assumption, Kernel, Variable
from eqcheck.symbolic.tree import nodes
from eqcheck.symbolic.tree.nodes import Kind, Range
from eqcheck.symbolic.tree.walk import subtrees

MOST_VARIABLES = 200
_HALF = Fraction(1, 2)
_ENTRYWISE: Mapping[Kind, Domain] = {
    Kind.REAL: "real",
    Kind.POSITIVE: "positive",
    Kind.NONNEGATIVE: "positive",
    Kind.INTEGER: "integer",
    Kind.NATURAL: "natural",
    Kind.DIMENSION: "natural",
}
Grid = list[list[ScalarTerm]]


class _RegionBuilder:
    """Collects the axes, conditions and Jacobians of a region, one declared variable after another.

    `by_entries` names the matrices whose diagonal the kernel reads. `names` has the user's scalars, for messages.
    """

    def __init__(self, tracer: Tracer, by_entries: frozenset[str]) -> None:
        self.tracer, self.by_entries = tracer, by_entries
        self.axes: list[Axis] = []
        self.conditions: list[SignCondition] = []
        self.jacobian: list[ScalarTerm] = []
        self.names: dict[str, ScalarTerm] = {}

    def new(self, domain: Domain) -> ScalarTerm:
        """A new variable, with an axis over all of its domain."""
        if len(self.axes) == MOST_VARIABLES:
            raise Unsupported(f"an integral has more than {MOST_VARIABLES} variables")
        self.axes.append(Axis.whole(variable(len(self.axes), domain)))
        return self.axes[-1].variable

    def value(self, scope: Evaluator, over: Variable, name: str) -> Value:
        """New scalar variables for one declared variable, and its value in terms of them."""
        kind, (rows, columns) = over.symbol.kind, scope.size(over.symbol.shape)
        if kind in _ENTRYWISE:
            grid = [[self.scalar(scope, over) for _ in range(columns)] for _ in range(rows)]
        elif kind in (Kind.SPD, Kind.PSD) and over.symbol.name in self.by_entries:
            grid = self.scaled_correlation(rows)
        elif kind in _STRUCTURED:
            grid = _STRUCTURED[kind](self, rows)
        else:
            raise Unsupported(f"there is no measure on {name}, which is {kind.value}")
        for i, row in enumerate(grid):
            for j, entry in enumerate(row):
                place = "" if rows == columns == 1 else f"[{i + 1}]" if columns == 1 else f"[{i + 1},{j + 1}]"
                if entry not in self.names.values():
                    self.names[name + place] = entry
        return self.tracer.matrix(grid)

    def scalar(self, scope: Evaluator, over: Variable) -> ScalarTerm:
        """A new variable for one entry. A continuous one gets its limits as its axis, a discrete one as conditions.

        A dimension starts at 1, so without a range it is a natural variable plus 1.
        """
        domain, within = _ENTRYWISE[over.symbol.kind], over.within
        if not isinstance(within, Range):
            entry = self.new(domain)
            return entry + 1 if over.symbol.kind is Kind.DIMENSION else entry
        lower, upper = (None if infinite_sign(end) else scope.value(end) for end in (within.lower, within.upper))
        if domain in ("integer", "natural"):
            is_natural = lower is not None and (lower is ZERO or lower.sign > 0)
            entry = self.new("natural" if is_natural else "integer")
            if lower is not None:
                self.conditions.append(SignCondition(entry - lower, (0, 1)))
            if upper is not None:
                self.conditions.append(SignCondition(upper - entry, (0, 1)))
            return entry
        # An integral from +infinity or to -infinity is turned round, which changes its sign.
        if infinite_sign(within.lower) > 0 or infinite_sign(within.upper) < 0:
            if infinite_sign(within.lower) == infinite_sign(within.upper):
                raise Unsupported("both limits of an integral are the same infinity")
            lower, upper = upper, lower
            self.jacobian.append(-ONE)
        is_positive = lower is not None and all(end is None or end is ZERO or end.sign > 0 for end in (lower, upper))
        entry = self.new("unit" if (lower, upper) == (ZERO, ONE) else "positive" if is_positive else "real")
        self.axes[-1] = Axis(entry, lower, upper)
        return entry

    def triangle(self, size: int, entry: Callable[[int, int], ScalarTerm]) -> Grid:
        return [[entry(i, j) if j <= i else ZERO for j in range(size)] for i in range(size)]

    def lower(self, size: int) -> Grid:
        return self.triangle(size, lambda i, j: self.new("real"))

    def diagonal(self, size: int) -> Grid:
        return self.triangle(size, lambda i, j: self.new("real") if i == j else ZERO)

    def symmetric(self, size: int) -> Grid:
        lower = self.lower(size)
        return [[lower[max(i, j)][min(i, j)] for j in range(size)] for i in range(size)]

    def definite(self, size: int) -> Grid:
        """L D L', with positive pivots D and a unit lower triangle L. The Jacobian is the product of d_k^(n - k)."""
        pivots = [self.new("positive") for _ in range(size)]
        lower = self.triangle(size, lambda i, j: ONE if i == j else self.new("real"))
        self.jacobian += [pivot ** (size - 1 - k) for k, pivot in enumerate(pivots)]
        return [
            [total(a * b * d for a, b, d in zip(row, other, pivots, strict=True)) for other in lower] for row in lower
        ]

    def correlation(self, size: int) -> Grid:
        """L L', where row i of L breaks its unit length into pieces by partial correlations 2 u - 1."""
        factor: Grid = []
        for i in range(size):
            row, remaining_length = [], ONE
            for j in range(i):
                unit = self.new("unit")
                row.append((2 * unit - 1) * remaining_length)
                self.jacobian.append(2 * remaining_length * factor[j][j])
                remaining_length *= 2 * unit**_HALF * (1 - unit) ** _HALF
            factor.append([*row, remaining_length])
        return [
            [ONE if row is other else total(a * b for a, b in zip(row, other, strict=False)) for other in factor]
            for row in factor
        ]

    def scaled_correlation(self, size: int) -> Grid:
        """S R S, with a diagonal S of positive scales and a correlation matrix R. Each scale adds 2 s^n to the
        Jacobian.
        """
        scales = [self.new("positive") for _ in range(size)]
        self.jacobian += [2 * scale**size for scale in scales]
        rows = zip(self.correlation(size), scales, strict=True)
        return [[entry * left * right for entry, right in zip(row, scales, strict=True)] for row, left in rows]

    def simplex(self, size: int) -> Grid:
        """By breaking a stick: each entry but the last takes a share u in (0, 1) of what is left."""
        column, remaining = [], ONE
        for _ in range(size - 1):
            unit = self.new("unit")
            column.append([unit * remaining])
            self.jacobian.append(remaining)
            remaining *= 1 - unit
        return [*column, [remaining]]

    def restrict(self, scope: Evaluator, assumption: Assumption) -> None:
        """Add an assumption as conditions on signs."""
        relation, tracer = assumption.relation, self.tracer
        for _, inner in scope.each(assumption.family):
            difference = tracer.subtract(inner.value(relation.left), inner.value(relation.right))
            (rows, columns), signs = tracer.size(difference), ALLOWED_SIGNS[relation.operator]
            if rows == columns > 1 and relation.operator not in ("=", "!="):
                grid = tracer.entries(difference if 1 in signs else tracer.negate(difference))
                self.conditions += self.definiteness(grid, is_strict=0 not in signs)
            elif relation.operator == "!=":
                self.conditions.append(SignCondition(total(x**2 for x in tracer.flat(difference)), signs))
            else:
                self.conditions += [SignCondition(entry, signs) for entry in tracer.flat(difference)]

    def definiteness(self, grid: Sequence[Sequence[ScalarTerm]], is_strict: bool) -> list[SignCondition]:
        """The conditions for a symmetric matrix to be positive definite or semidefinite, by Sylvester's criterion.

        It is definite if its leading minors are positive, and semidefinite if none of its principal minors is negative.
        The first test is far shorter, and serves for both where the matrix is singular only on a set of no measure.
        """

        def minor(indices: Sequence[int]) -> ScalarTerm:
            block = self.tracer.matrix([[grid[i][j] for j in indices] for i in indices])
            determinant: ScalarTerm = self.tracer.determinant(block)
            return determinant

        sizes = range(1, len(grid) + 1)
        leading = [minor(range(size)) for size in sizes]
        if is_strict or self.is_almost_never_zero(leading[-1]):
            return [SignCondition(term, (1,)) for term in leading]
        subsets = (subset for size in sizes for subset in itertools.combinations(range(len(grid)), size))
        return [SignCondition(term, (0, 1)) for term in dict.fromkeys(map(minor, subsets))]

    def is_almost_never_zero(self, term: ScalarTerm) -> bool:
        """Whether it is analytic in continuous variables and not 0 at one point, so that its zeros have no measure."""
        discrete = mask_of(axis.variable for axis in self.axes if axis.is_discrete)
        if term.variable_mask & discrete or any(part.op in SWITCHES for part in in_order(term, within=ANY_VARIABLE)):
            return False
        return ball_sign(at_sample(tuple(self.axes), term)[0]) != 0


_STRUCTURED: Mapping[Kind, Callable[[_RegionBuilder, int], Grid]] = {
    Kind.LOWER: _RegionBuilder.lower,
    Kind.DIAGONAL: _RegionBuilder.diagonal,
    Kind.SYMMETRIC: _RegionBuilder.symmetric,
    Kind.SPD: _RegionBuilder.definite,
    Kind.PSD: _RegionBuilder.definite,
    Kind.CORRELATION: _RegionBuilder.correlation,
    Kind.SIMPLEX: _RegionBuilder.simplex,
}


def region_of(kernel: Kernel, point: Point, deadline: Deadline) -> Region:
    """The kernel at the point, in scalar variables. Its body has the Jacobians of matrices and simplices."""
    kernel = flattened(kernel)
    # The first diagonal entry does not count: it is a pivot of L D L' as it stands.
    diagonal = [
        part.arg
        for part in subtrees(kernel.body)
        if isinstance(part, nodes.Entry) and part.row == part.column != nodes.ONE
    ]
    by_entries = frozenset(part.name for part in diagonal if isinstance(part, nodes.Symbol))
    builder = _RegionBuilder(Tracer(deadline), by_entries)
    scope = Evaluator(builder.tracer, point, deadline)
    for over in kernel.over:
        members: dict[Any, Value] = {}
        for key, inner in scope.each(over.family):
            name = over.symbol.name
            for index in key:
                name = name.replace("#", str(index), 1)
            members[key] = builder.value(inner, over, name)
        scope = scope.bind({over.symbol.name: members if over.family else members[()]})
    for assumption in kernel.region:
        builder.restrict(scope, assumption)
    body = scope.value(kernel.body)
    if not isinstance(body, ScalarTerm):
        raise Unsupported("a kernel must be a scalar")
    return Region(
        product([body, *builder.jacobian]), tuple(builder.axes), tuple(builder.conditions), names=builder.names
    )
