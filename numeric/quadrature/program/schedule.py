"""Terms laid out for NumPy: like operations at one level form a batch, so 10,000 observations cost a few calls.

A schedule runs in one array, `rows`, which has a row for each term and a last axis over the points.

On a lattice or a product rule each coordinate takes only a few values, its *ticks*. The points are then given by
`places`, an array of shape (variables, points) that holds indices into each variable's ticks. What depends on one
coordinate alone is worked out once for each tick, and sums, products and exponentials are regrouped so that as much as
possible does.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from eqcheck.numeric.quadrature.program.balls import CONSTANT_BITS, Ball, constants
from eqcheck.numeric.quadrature.program.terms import (
    ONE,
    Rational,
    ScalarTerm,
    combine,
    factors,
    multiply,
    number,
    raw,
    summands,
)
from eqcheck.numeric.quadrature.program.walk import ANY_VARIABLE, in_order
from eqcheck.symbolic.deadline import Deadline

Array: TypeAlias = Any
Operation: TypeAlias = Callable[[Array], Array]
"""From all the rows to those of one batch."""

_WORKING_SET = 150_000
"""Values held at a time, so that they stay in the processor's cache."""
_FEWEST_POINTS_IN_A_CHUNK = 16
_MOST_TABULATED = 2**23
"""The tables of values at the ticks hold at most so many, which limits their memory."""
_BATCH_COST = 12
"""In microseconds, for the calls into NumPy."""


@dataclass(frozen=True)
class Batch:
    """One operation on many terms at once."""

    op: str
    rows: slice
    """The rows that it fills, one for each term."""
    args: Array
    """Shape (terms, arguments): the rows that it reads."""
    exponent: Rational = 1
    """For powers."""
    weights: Sequence[Sequence[Rational]] = ()
    """For sums, in the shape of `args`."""
    is_positive: bool = False
    """For products: whether no factor is ever negative."""


@dataclass(frozen=True)
class Schedule:
    """The rows are the variables, the constants, and then the batches' results. Their last axis runs over points."""

    dimension: int
    """The number of variables."""
    constants: Sequence[Ball]
    batches: tuple[Batch, ...]
    outputs: tuple[int, ...]
    """Their rows."""
    height: int
    """The number of rows."""
    univariate_batches: int
    """In so many of the first batches each term has a single variable, so they can be run on the ticks."""
    tabulated: tuple[list[int], ...]
    """For each variable, those of its rows that the other batches and the outputs need."""

    def chunks(
        self, operations: Sequence[Operation], constants: Array, points: Array, places: Array, deadline: Deadline
    ) -> Iterator[tuple[slice, Array]]:
        """Run the batches on a few points at a time, and yield which points those are and all their rows.

        `operations` has a function for each batch. `points` has the shape (variables, points), or for intervals
        (variables, 2, points). With `places`, its last axis runs over the ticks instead.
        """
        steps, tick_count = list(zip(self.batches, operations, strict=True)), points.shape[-1]

        def run(count: int, load: Callable[[Array, slice], None], batches: slice) -> Iterator[tuple[slice, Array]]:
            """Run these batches on `count` points, after `load` has filled the rows that they read."""
            width = max(_FEWEST_POINTS_IN_A_CHUNK, _WORKING_SET // self.height)
            for chunk in (slice(start, min(start + width, count)) for start in range(0, count, width)):
                rows = np.empty((self.height, *points.shape[1:-1], chunk.stop - chunk.start), dtype=points.dtype)
                deadline.check(_BATCH_COST * len(steps[batches]) + _value_cost(points.dtype) * rows.size)
                rows[self.dimension : self.dimension + len(constants)] = constants
                load(rows, chunk)
                for batch, operation in steps[batches]:
                    rows[batch.rows] = operation(rows)
                yield chunk, rows

        def load_points(rows: Array, chunk: slice) -> None:
            rows[: self.dimension] = points[..., chunk]

        def load_from_tables(rows: Array, chunk: slice) -> None:
            for kept, table, indices in zip(self.tabulated, tables, places, strict=True):
                rows[kept] = table.take(indices[chunk], axis=-1)

        if places is not None:
            table_size = sum(map(len, self.tabulated)) * tick_count
            if len(places[0]) < tick_count or table_size > _MOST_TABULATED:
                points, places = at_places(points, places), None
        if places is None:
            return run(points.shape[-1], load_points, slice(None))
        at_ticks = run(tick_count, load_points, slice(self.univariate_batches))
        table_chunks = [[rows[kept] for kept in self.tabulated] for _, rows in at_ticks]
        tables = [np.concatenate(parts, axis=-1) for parts in zip(*table_chunks, strict=True)]
        return run(len(places[0]), load_from_tables, slice(self.univariate_batches, None))


def _value_cost(dtype: Any) -> float:
    """The microseconds that one value takes: in float64, in the x87 format, and in software."""
    if dtype == np.float64:
        return 0.003
    return 0.025 if dtype == np.longdouble else 0.13


def at_places(ticks: Array, places: Array) -> Array:
    """Look up each variable's ticks at `places`: from the shape (variables, ..., ticks) to (variables, ..., points)."""
    return np.stack([row.take(indices, axis=-1) for row, indices in zip(ticks, places, strict=True)])


@dataclass(frozen=True)
class _Step:
    """How one row is computed. Unlike a term's, a product here has no exponents, and a sum no constant."""

    op: str
    args: tuple[ScalarTerm, ...]
    exponent: Rational = 1
    weights: tuple[Rational, ...] = ()


def _is_univariate(term: ScalarTerm) -> bool:
    return term.variable_mask.bit_count() == 1


def _by_variable(
    parts: Sequence[tuple[ScalarTerm, Rational]],
) -> tuple[list[list[Any]], list[tuple[ScalarTerm, Rational]]]:
    """The parts that have one variable, grouped by it; and the parts that have several.

    Constants join the group of the highest variable, or the second list if there is no group.
    """
    groups: dict[int, list[tuple[ScalarTerm, Rational]]] = {}
    for part in sorted(parts, key=lambda part: not part[0].variable_mask):
        mask = part[0].variable_mask or max(groups, default=0)
        groups.setdefault(mask if mask.bit_count() == 1 else 0, []).append(part)
    mixed = groups.pop(0, [])
    return list(groups.values()), mixed


class _Steps:
    """Terms as elementary steps. For a lattice, the parts of each sum and product are grouped by their variable."""

    def __init__(self, for_lattice: bool) -> None:
        self.for_lattice = for_lattice
        self.by_term: dict[ScalarTerm, _Step] = {}

    def add(self, *roots: ScalarTerm) -> None:
        for term in in_order(*roots, within=ANY_VARIABLE, known=self.by_term):
            self._put(term)

    def _put(self, term: ScalarTerm) -> None:
        """Record the step of a term whose arguments have theirs.

        For a lattice, the parts of a sum, a product or an exponential that have the same single variable first become a
        step of their own, which can be run on that variable's ticks.
        """
        if term.op == "variable" or term in self.by_term:
            return
        regroups = self.for_lattice and not _is_univariate(term)
        if term.op == "sum":
            constant, weighted = summands(term)
            parts = [*weighted, (number(constant), 1)] if constant else list(weighted)
            if regroups:
                groups, mixed = _by_variable(parts)
                parts = [*((combine(group), 1) for group in groups), *mixed]
                self.add(*(part for part, _ in parts))
            self.by_term[term] = _Step("sum", tuple(part for part, _ in parts), weights=tuple(w for _, w in parts))
        elif term.op == "product":
            powers = factors(term)[1]
            if regroups:
                groups, mixed = _by_variable(powers)
                powers = [*((multiply(group), 1) for group in groups), *mixed]
                self.add(*(base for base, _ in powers))
            self._product(term, powers)
        elif term.op == "exp" and regroups and (split := self._exponentials(term.args[0])):
            self.add(*split)
            self.by_term[term] = _Step("product", split)
        else:
            self.by_term[term] = _Step(term.op, term.args)

    @staticmethod
    def _exponentials(argument: ScalarTerm) -> tuple[ScalarTerm, ...]:
        """exp(f(x) + g(y) + h(x, y)) as exp(f), exp(g) and exp(h). Nothing, if no part is in one variable."""
        constant, weighted = summands(argument)
        groups, mixed = _by_variable([*weighted, (ONE, constant)])
        return tuple(raw("exp", combine(group), sign=1) for group in [*groups, mixed] if group and groups)

    def _product(self, term: ScalarTerm, powers: Sequence[tuple[ScalarTerm, Rational]]) -> None:
        """Record the steps of a product, whose bases and exponents are `powers`.

        Factors with the same whole exponent are multiplied first, so that a denominator costs one division.
        """
        fixed = multiply((base, exponent) for base, exponent in powers if not base.variable_mask)
        parts = [] if fixed is ONE else [fixed]
        parts += [base for base, exponent in powers if base.variable_mask and exponent == 1]
        groups: dict[tuple[Rational, ScalarTerm | None], list[ScalarTerm]] = {}
        for base, exponent in powers:
            if base.variable_mask and exponent != 1:
                # Roots stay apart: sqrt(x y) has values where sqrt(x) sqrt(y) has none.
                groups.setdefault((exponent, None if exponent.denominator == 1 else base), []).append(base)
        for (exponent, _), bases in groups.items():
            sign = int(all(base.sign > 0 for base in bases))
            # "times" and "power" only name the rows of intermediate results.
            base = raw("times", *bases, sign=sign) if len(bases) > 1 else bases[0]
            if len(bases) > 1:
                self.by_term[base] = _Step("product", tuple(bases))
            # A term that is just this power needs no step for a product.
            is_whole_term = len(groups) == 1 and not parts
            parts.append(term if is_whole_term else raw("power", base, number(exponent), sign=sign))
            self.by_term[parts[-1]] = _Step("power", (base,), exponent)
        self.by_term.setdefault(term, _Step("product", tuple(parts)))


class _BatchKey(NamedTuple):
    """Steps with the same key form a batch, and the batches run in the order of their keys."""

    is_per_point: bool
    """Otherwise it can be run on the ticks."""
    level: int
    op: str
    exponent: Rational
    arity: int


def schedule(
    outputs: Sequence[ScalarTerm], variables: Sequence[ScalarTerm], deadline: Deadline, for_lattice: bool = False
) -> Schedule:
    """The batches that compute the outputs from the variables.

    Each step's level is one more than its highest argument's, so steps of one level and kind can run together. For a
    lattice, the batches in one variable come before all others.
    """
    builder = _Steps(for_lattice)
    builder.add(*outputs)
    # Regrouping for a lattice leaves steps that nothing reads.
    steps = _needed(builder.by_term, outputs) if for_lattice else builder.by_term
    used = [*outputs, *(arg for step in steps.values() for arg in step.args)]
    fixed = list(dict.fromkeys(term for term in used if not term.variable_mask))
    rows = {term: row for row, term in enumerate([*variables, *fixed])}
    levels, read_per_point = dict.fromkeys(rows, 0), dict.fromkeys(outputs)
    groups: dict[_BatchKey, list[ScalarTerm]] = {}
    for term, step in steps.items():
        levels[term] = 1 + max(levels[arg] for arg in step.args)
        is_per_point = not (for_lattice and _is_univariate(term))
        key = _BatchKey(is_per_point, levels[term], step.op, step.exponent, len(step.args))
        groups.setdefault(key, []).append(term)
        if is_per_point:
            read_per_point.update(dict.fromkeys(step.args))
    batches = []
    for key in sorted(groups):
        deadline.check()
        members, start = groups[key], len(rows)
        args = np.array([[rows[arg] for arg in steps[term].args] for term in members])
        rows.update(zip(members, range(start, start + len(members)), strict=True))
        weights = [steps[term].weights for term in members]
        is_positive = key.op == "product" and all(arg.sign > 0 for term in members for arg in steps[term].args)
        batches.append(Batch(key.op, slice(start, len(rows)), args, key.exponent, weights, is_positive))

    def tabulated_rows(x: ScalarTerm) -> list[int]:
        """The rows in the variable `x` alone that are outputs, or that a step run at every point reads."""
        in_x_alone = (term for term in read_per_point if term.variable_mask == x.variable_mask)
        return [rows[term] for term in in_x_alone if for_lattice or term is x]

    return Schedule(
        dimension=len(variables),
        constants=constants(fixed, CONSTANT_BITS, deadline),
        batches=tuple(batches),
        outputs=tuple(rows[term] for term in outputs),
        height=len(rows),
        univariate_batches=sum(not key.is_per_point for key in groups),
        tabulated=tuple(map(tabulated_rows, variables)),
    )


def _needed(steps: dict[ScalarTerm, _Step], outputs: Sequence[ScalarTerm]) -> dict[ScalarTerm, _Step]:
    """The steps that the outputs depend on. Regrouping leaves others unused."""
    needed = set(outputs)
    for term in reversed(steps):
        if term in needed:
            needed.update(steps[term].args)
    return {term: step for term, step in steps.items() if term in needed}


def pairwise(combine: Any, parts: Array) -> Array:
    """Reduce the second axis as a balanced tree, whose rounding error grows only with its depth."""
    while (count := parts.shape[1]) > 1:
        half = count // 2
        joined = combine(parts[:, :half], parts[:, half : 2 * half])
        if count % 2:
            joined[:, 0] = combine(joined[:, 0], parts[:, -1])
        parts = joined
    return parts[:, 0]
