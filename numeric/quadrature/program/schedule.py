"""Terms laid out for NumPy: like operations at one depth form a batch, so 10,000 observations cost a few calls."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from eqcheck.numeric.quadrature.program.balls import CONSTANT_BITS, Ball, constants
from eqcheck.numeric.quadrature.program.terms import ONE, Rational, Term, multiply, number, raw
from eqcheck.numeric.quadrature.program.walk import in_order
from eqcheck.symbolic.deadline import Deadline

Array: TypeAlias = Any

_WORKING_SET = 150_000
"""Values held at a time, so that they stay in the processor's cache."""


@dataclass(frozen=True)
class Batch:
    """It fills the rows `rows` from those in `args`, which has a line for each."""

    op: str
    rows: slice
    args: Array
    exponent: Rational = 1
    weights: Sequence[Sequence[Rational]] = ()


@dataclass(frozen=True)
class Schedule:
    """The rows are the variables, the constants, and then the batches' results."""

    dimension: int
    constants: Sequence[Ball]
    batches: tuple[Batch, ...]
    outputs: tuple[int, ...]
    height: int

    def chunks(self, count: int) -> list[slice]:
        width = max(16, _WORKING_SET // self.height)
        return [slice(start, min(start + width, count)) for start in range(0, count, width)]


@dataclass(frozen=True)
class _Step:
    op: str
    args: tuple[Term, ...]
    exponent: Rational = 1
    weights: tuple[Rational, ...] = ()


def _steps(outputs: Sequence[Term]) -> dict[Term, _Step]:
    steps: dict[Term, _Step] = {}
    for term in in_order(*outputs, within=-1):
        if term.op == "sum":
            constant, weights = term.data
            extra = int(constant != 0)
            steps[term] = _Step("sum", term.args + (number(constant),) * extra, weights=weights + (1,) * extra)
        elif term.op == "product":
            _add_product(term, steps)
        elif term.op != "variable":
            steps[term] = _Step(term.op, term.args)
    return steps


def _add_product(term: Term, steps: dict[Term, _Step]) -> None:
    """Factors with the same whole exponent are multiplied first, so that a denominator costs one division."""
    powers = list(zip(term.args, term.data, strict=True))
    fixed = multiply(item for item in powers if not item[0].variables)
    parts = [fixed] * (fixed is not ONE) + [base for base, exponent in powers if base.variables and exponent == 1]
    groups: dict[tuple[Rational, Term | None], list[Term]] = {}
    for base, exponent in powers:
        if base.variables and exponent != 1:
            groups.setdefault((exponent, None if exponent.denominator == 1 else base), []).append(base)
    for (exponent, _), bases in groups.items():
        if len(bases) > 1:
            steps[raw("times", *bases)] = _Step("product", tuple(bases))
        base = raw("times", *bases) if len(bases) > 1 else bases[0]
        parts.append(term if len(groups) == 1 and not parts else raw("power", base, number(exponent)))
        steps[parts[-1]] = _Step("power", (base,), exponent)
    steps.setdefault(term, _Step("product", tuple(parts)))


def schedule(outputs: Sequence[Term], variables: Sequence[Term], deadline: Deadline) -> Schedule:
    steps = _steps(outputs)
    used = [*outputs, *(arg for step in steps.values() for arg in step.args)]
    fixed = list(dict.fromkeys(term for term in used if not term.variables))
    rows = {term: row for row, term in enumerate([*variables, *fixed])}
    depths = dict.fromkeys(rows, 0)
    groups: dict[tuple[int, str, Rational, int], list[Term]] = {}
    for term, step in steps.items():
        depths[term] = 1 + max(depths[arg] for arg in step.args)
        groups.setdefault((depths[term], step.op, step.exponent, len(step.args)), []).append(term)
    batches = []
    for (_, op, exponent, _), members in sorted(groups.items(), key=lambda group: group[0]):
        deadline.check()
        start = len(rows)
        args = np.array([[rows[arg] for arg in steps[term].args] for term in members])
        rows.update(zip(members, range(start, start + len(members)), strict=True))
        weights = [steps[term].weights for term in members]
        batches.append(Batch(op, slice(start, len(rows)), args, exponent, weights))
    balls = constants(fixed, CONSTANT_BITS, deadline)
    return Schedule(len(variables), balls, tuple(batches), tuple(rows[term] for term in outputs), len(rows))


def pairwise(combine: Any, parts: Array) -> Array:
    """Reduce the second axis as a balanced tree, whose rounding error grows only with its depth."""
    while (count := parts.shape[1]) > 1:
        half = count // 2
        joined = combine(parts[:, :half], parts[:, half : 2 * half])
        if count % 2:
            joined[:, 0] = combine(joined[:, 0], parts[:, -1])
        parts = joined
    return parts[:, 0]
