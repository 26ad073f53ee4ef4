"""Terms laid out for NumPy: like operations at one depth form a batch, so 10,000 observations cost a few calls.

On a lattice each coordinate takes only a few values, its ticks. What depends on one coordinate alone is worked out once
for each tick, and sums, products and exponentials are regrouped so that as much as possible does.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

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
_MOST_TABULATED = 2**23
_BATCH_COST = 12
"""In microseconds, for the calls into NumPy."""


@dataclass(frozen=True)
class Batch:
    """It fills the rows `rows` from those in `args`, which has a line for each."""

    op: str
    rows: slice
    args: Array
    exponent: Rational = 1
    weights: Sequence[Sequence[Rational]] = ()
    is_positive: bool = False
    """For products: whether no factor is ever negative."""


@dataclass(frozen=True)
class Schedule:
    """The rows are the variables, the constants, and then the batches' results. Their last axis runs over points."""

    dimension: int
    constants: Sequence[Ball]
    batches: tuple[Batch, ...]
    outputs: tuple[int, ...]
    height: int
    alone: int
    """So many of the first batches have one variable in each row."""
    tabulated: tuple[list[int], ...]
    """For each variable, those of its rows that the other batches and the outputs need."""

    def chunks(
        self, operations: Sequence[Operation], constants: Array, points: Array, places: Array, deadline: Deadline
    ) -> Iterator[tuple[slice, Array]]:
        """The rows for a few points at a time. With `places`, those index each variable's ticks in `points`."""
        steps, ticks = list(zip(self.batches, operations, strict=True)), points.shape[-1]

        def run(count: int, load: Callable[[Array, slice], None], part: slice) -> Iterator[tuple[slice, Array]]:
            width = max(16, _WORKING_SET // self.height)
            for chunk in (slice(start, min(start + width, count)) for start in range(0, count, width)):
                rows = np.empty((self.height, *points.shape[1:-1], chunk.stop - chunk.start), dtype=points.dtype)
                deadline.check(_BATCH_COST * len(steps[part]) + _value_cost(points.dtype) * rows.size)
                rows[self.dimension : self.dimension + len(constants)] = constants
                load(rows, chunk)
                for batch, operation in steps[part]:
                    rows[batch.rows] = operation(rows)
                yield chunk, rows

        def load_points(rows: Array, chunk: slice) -> None:
            rows[: self.dimension] = points[..., chunk]

        def load_ticks(rows: Array, chunk: slice) -> None:
            for kept, table, indices in zip(self.tabulated, tables, places, strict=True):
                rows[kept] = table.take(indices[chunk], axis=-1)

        if places is not None and (len(places[0]) < ticks or sum(map(len, self.tabulated)) * ticks > _MOST_TABULATED):
            points, places = at_places(points, places), None
        if places is None:
            return run(points.shape[-1], load_points, slice(None))
        parts = [[rows[kept] for kept in self.tabulated] for _, rows in run(ticks, load_points, slice(self.alone))]
        tables = [np.concatenate(column, axis=-1) for column in zip(*parts, strict=True)]
        return run(len(places[0]), load_ticks, slice(self.alone, None))


def _value_cost(dtype: Any) -> float:
    """The microseconds that one value takes: in float64, in the x87 format, and in software."""
    if dtype == np.float64:
        return 0.003
    return 0.025 if dtype == np.longdouble else 0.13


def at_places(ticks: Array, places: Array) -> Array:
    """From a row of ticks for each variable to a row of points."""
    return np.stack([row.take(indices, axis=-1) for row, indices in zip(ticks, places, strict=True)])


@dataclass(frozen=True)
class _Step:
    op: str
    args: tuple[ScalarTerm, ...]
    exponent: Rational = 1
    weights: tuple[Rational, ...] = ()


def _is_alone(term: ScalarTerm) -> bool:
    return term.variable_mask.bit_count() == 1


def _by_variable(
    parts: Sequence[tuple[ScalarTerm, Rational]],
) -> tuple[list[list[Any]], list[tuple[ScalarTerm, Rational]]]:
    """A group for each variable, the first of which takes the constants; and the parts that have several."""
    groups: dict[int, list[tuple[ScalarTerm, Rational]]] = {}
    for part in sorted(parts, key=lambda part: not part[0].variable_mask):
        bits = part[0].variable_mask or max(groups, default=0)
        groups.setdefault(bits if bits.bit_count() == 1 else 0, []).append(part)
    mixed = groups.pop(0, [])
    return list(groups.values()), mixed


class _Steps:
    """Terms as elementary steps. For a lattice, the parts of each sum and product are grouped by their variable."""

    def __init__(self, for_lattice: bool) -> None:
        self.for_lattice = for_lattice
        self.found: dict[ScalarTerm, _Step] = {}

    def add(self, *roots: ScalarTerm) -> None:
        for term in in_order(*roots, within=ANY_VARIABLE, known=self.found):
            self._put(term)

    def _put(self, term: ScalarTerm) -> None:
        if term.op == "variable" or term in self.found:
            return
        regroups = self.for_lattice and not _is_alone(term)
        if term.op == "sum":
            constant, weighted = summands(term)
            parts = [*weighted, (number(constant), 1)] if constant else list(weighted)
            if regroups:
                groups, mixed = _by_variable(parts)
                parts = [*((combine(group), 1) for group in groups), *mixed]
                self.add(*(part for part, _ in parts))
            self.found[term] = _Step("sum", tuple(part for part, _ in parts), weights=tuple(w for _, w in parts))
        elif term.op == "product":
            powers = factors(term)[1]
            if regroups:
                groups, mixed = _by_variable(powers)
                powers = [*((multiply(group), 1) for group in groups), *mixed]
                self.add(*(base for base, _ in powers))
            self._product(term, powers)
        elif term.op == "exp" and regroups and (split := self._exponentials(term.args[0])):
            self.add(*split)
            self.found[term] = _Step("product", split)
        else:
            self.found[term] = _Step(term.op, term.args)

    @staticmethod
    def _exponentials(argument: ScalarTerm) -> tuple[ScalarTerm, ...]:
        """exp(f(x) + g(y) + h(x, y)) as exp(f), exp(g) and exp(h). Nothing, if no part is in one variable."""
        constant, weighted = summands(argument)
        groups, mixed = _by_variable([*weighted, (ONE, constant)])
        return tuple(raw("exp", combine(group), sign=1) for group in [*groups, mixed] if group and groups)

    def _product(self, term: ScalarTerm, powers: Sequence[tuple[ScalarTerm, Rational]]) -> None:
        """Factors with the same whole exponent are multiplied first, so that a denominator costs one division."""
        fixed = multiply(item for item in powers if not item[0].variable_mask)
        parts = [] if fixed is ONE else [fixed]
        parts += [base for base, exponent in powers if base.variable_mask and exponent == 1]
        groups: dict[tuple[Rational, ScalarTerm | None], list[ScalarTerm]] = {}
        for base, exponent in powers:
            if base.variable_mask and exponent != 1:
                groups.setdefault((exponent, None if exponent.denominator == 1 else base), []).append(base)
        for (exponent, _), bases in groups.items():
            sign = int(all(base.sign > 0 for base in bases))
            base = raw("times", *bases, sign=sign) if len(bases) > 1 else bases[0]
            if len(bases) > 1:
                self.found[base] = _Step("product", tuple(bases))
            parts.append(term if len(groups) == 1 and not parts else raw("power", base, number(exponent), sign=sign))
            self.found[parts[-1]] = _Step("power", (base,), exponent)
        self.found.setdefault(term, _Step("product", tuple(parts)))


def schedule(
    outputs: Sequence[ScalarTerm], variables: Sequence[ScalarTerm], deadline: Deadline, for_lattice: bool = False
) -> Schedule:
    """Each step's depth is one more than its deepest argument's, so steps of one depth and kind can run together.

    For a lattice, the batches in one variable come before all others.
    """
    (builder := _Steps(for_lattice)).add(*outputs)
    steps = _needed(builder.found, outputs) if for_lattice else builder.found
    used = [*outputs, *(arg for step in steps.values() for arg in step.args)]
    fixed = list(dict.fromkeys(term for term in used if not term.variable_mask))
    rows = {term: row for row, term in enumerate([*variables, *fixed])}
    depths, shared = dict.fromkeys(rows, 0), dict.fromkeys(outputs)
    groups: dict[tuple[bool, int, str, Rational, int], list[ScalarTerm]] = {}
    for term, step in steps.items():
        depths[term] = 1 + max(depths[arg] for arg in step.args)
        is_later = not (for_lattice and _is_alone(term))
        groups.setdefault((is_later, depths[term], step.op, step.exponent, len(step.args)), []).append(term)
        shared.update(dict.fromkeys(step.args if is_later else ()))
    batches = []
    for (_, _, op, exponent, _), members in sorted(groups.items(), key=lambda group: group[0]):
        deadline.check()
        start = len(rows)
        args = np.array([[rows[arg] for arg in steps[term].args] for term in members])
        rows.update(zip(members, range(start, start + len(members)), strict=True))
        weights = [steps[term].weights for term in members]
        is_positive = op == "product" and all(arg.sign > 0 for term in members for arg in steps[term].args)
        batches.append(Batch(op, slice(start, len(rows)), args, exponent, weights, is_positive))
    return Schedule(
        len(variables),
        constants(fixed, CONSTANT_BITS, deadline),
        tuple(batches),
        tuple(rows[term] for term in outputs),
        len(rows),
        sum(not is_later for is_later, *_ in groups),
        tuple(
            [rows[t] for t in shared if t.variable_mask == x.variable_mask and (for_lattice or t is x)]
            for x in variables
        ),
    )


def _needed(steps: dict[ScalarTerm, _Step], outputs: Sequence[ScalarTerm]) -> dict[ScalarTerm, _Step]:
    """Without those that regrouping has left unused."""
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
