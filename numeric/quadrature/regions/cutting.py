"""Cutting a cell where a formula changes sign.

This is a cylindrical decomposition. A formula is solved for its last variable; the cell is cut at each root; and the
earlier variables are cut wherever roots appear, vanish or cross a limit. A cut too many does no harm, so any superset
of the roots will do, and one sample point then tells the formula's sign in each cell. That is the invariant of
Collins's method, here with formulas for the roots in place of resultants. For x^2 + y^2 - 1, y is cut at -sqrt(1 - x^2)
and sqrt(1 - x^2), and x at -1 and 1.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple, TypeAlias

import numpy as np
from flint import arb

from eqcheck.numeric.precision import ball_precision
from eqcheck.numeric.quadrature.program.balls import Ball, BallProgram
from eqcheck.numeric.quadrature.program.intervals import OUTWARDS, IntervalProgram
from eqcheck.numeric.quadrature.program.rational import coefficients, factored
from eqcheck.numeric.quadrature.program.schedule import schedule
from eqcheck.numeric.quadrature.program.terms import (
    PI,
    UNDEFINED,
    ZERO,
    ScalarTerm,
    absolute,
    apply,
    factors,
    number,
    summands,
    variable,
)
from eqcheck.numeric.quadrature.program.walk import in_order, substitute
from eqcheck.numeric.quadrature.regions.region import Axis
from eqcheck.numeric.quadrature.regions.roots import Unsolved, real_roots
from eqcheck.symbolic.deadline import NEVER, Deadline
from eqcheck.symbolic.functions import FUNCTIONS

Cell: TypeAlias = tuple[Axis, ...]
MOST_CELLS = 1000
_MOST_CUTS, _MOST_NESTED_CUTS = 20_000, 40
"""One cut can call for others on earlier axes. These limit them in all, and in a chain."""
_STRETCHES = 512
"""An interval is bounded in so many parts if it gets no finite bound as a whole."""
_HIGHEST_DEGREE = 12
"""Of a polynomial that is solved by a formula."""
SAMPLE_BITS = 512
"""The precision at a cell's sample point, which decides signs."""
_HALF = Fraction(1, 2)
_UNKNOWN = variable(4095)
"""Stands for a function or a root while its value is solved for. No region has a variable of so high an index."""
_MONOTONE = frozenset({"exp", "log", "sinh", "asinh", "tanh", "atanh", "erf", "erfinv"})


class Endless(Unsolved):
    """There are infinitely many kinks along this variable."""


def at_sample(cell: Cell, *terms: ScalarTerm) -> list[Ball]:
    """The terms at a point inside the cell that is special in no way. With the cell (), the values of constants."""
    inputs: dict[ScalarTerm, Sequence[Ball]] = {}
    with ball_precision(SAMPLE_BITS):
        for place, axis in enumerate(cell):
            # A number between 0.3 and 0.7 that differs from axis to axis, and that no formula is likely to hit.
            step = (arb(place + 2).log() + arb.const_euler()).sin() / 5 + 0.5
            ends = [values[0] for values in BallProgram(*axis.limits).run(inputs)]
            if len(ends) == 2:
                coordinate = ends[0] + step * (ends[1] - ends[0])
            elif ends:
                coordinate = ends[0] + (step if axis.upper is None else -step)
            else:
                coordinate = step
            inputs[axis.variable] = [coordinate]
        return [values[0] for values in BallProgram(*terms).run(inputs)]


def zero_factors(term: ScalarTerm) -> Iterator[ScalarTerm]:
    """Formulas whose zeros include the term's zeros and poles: x and y - 1 for sinh(x) / (y - 1).

    A variable of known sign gives none, as it needs no cut.
    """
    if not term.variable_mask or term.op in ("exp", "cosh", "erfc") or (term.op == "variable" and term.sign):
        return
    # These functions are 0 just where their argument is. A product or a power passes on to its bases.
    if term.op in ("abs", "sinh", "tanh", "atan", "asinh", "erf") or factors(term)[1] != ((term, 1),):
        for arg in term.args:
            yield from zero_factors(arg)
    elif term.op == "sum" and term.sign:
        constant, weighted = summands(term)
        if all(part.sign * weight * term.sign > 0 for part, weight in weighted) and not constant:
            # Terms of one sign add up to 0 only where each is 0.
            zeros = [list(zero_factors(part)) for part, _ in weighted]
            if all(zeros):
                yield from itertools.chain(*zeros)
    elif not term.sign:
        yield term


def denominators(body: ScalarTerm) -> list[ScalarTerm]:
    """Formulas of no known sign at whose zeros a factor or a term of the body may have a pole.

    For exp(-x) / (x^2 - 1) + tan(y), they are x - 1, x + 1 and cos(y). What stands inside a function is not searched.
    """
    poles: list[ScalarTerm] = []
    if body.op == "tan":
        poles.append(apply("cos", *body.args))
    elif body.op == "sum":
        for term in body.args:
            if term.variable_mask:
                poles += denominators(term)
    elif body.op == "product":
        for base, power in factors(body)[1]:
            if base.variable_mask and power > 0:
                poles += denominators(base)
            elif base.variable_mask and power <= -1 and not base.sign:
                poles += zero_factors(factored(base))
    return list(dict.fromkeys(poles))


class Cutter:
    """Cuts cells at the zeros of formulas. It remembers its cuts, and raises `Unsolved` when they become too many."""

    def __init__(self, deadline: Deadline) -> None:
        self.deadline = deadline
        self.cuts = self.nesting = 0
        self.done: dict[tuple[Cell, ScalarTerm], list[Cell]] = {}

    def cut(self, cells: Iterable[Cell], *terms: ScalarTerm) -> list[Cell]:
        """Cells on each of which each term keeps one sign."""
        cells = list(cells)
        for term in terms:
            if term.variable_mask and not term.sign and not all(arg.op == "variable" for arg in term.args):
                term = factored(term)
            for factor in zero_factors(term):
                cells = [part for cell in cells for part in self._cut_once(cell, factor)]
                if len(cells) > MOST_CELLS:
                    raise Unsolved
        return cells

    def _cut_once(self, cell: Cell, term: ScalarTerm) -> list[Cell]:
        """The cell cut at the zeros of one factor, which is solved for the last of the cell's variables that it has."""
        if (cell, term) not in self.done:
            self.deadline.check()
            self.cuts += 1
            if self.cuts > _MOST_CUTS or self.nesting > _MOST_NESTED_CUTS:
                raise Unsolved
            self.nesting += 1
            try:
                place = max(k for k, axis in enumerate(cell) if axis.variable.variable_mask & term.variable_mask)
                self.done[cell, term] = self._solve(cell, term, place)
            finally:
                self.nesting -= 1
        return self.done[cell, term]

    def _solve(self, cell: Cell, term: ScalarTerm, place: int) -> list[Cell]:
        """Cut the axis at `place` at the term's zeros: by a formula, by inverting a function, or else numerically."""
        x = cell[place].variable
        polynomial = coefficients(term, x, _HIGHEST_DEGREE)
        if polynomial is not None and (solved := _root_formulas(polynomial)) is not None:
            return self._insert_all(self.cut([cell], *solved.deciding), place, solved.roots)
        if polynomial is None and (cells := self._invert(cell, term, place)):
            return cells
        if term.variable_mask != x.variable_mask:
            raise Unsolved
        return self._insert_all([cell], place, real_roots(term, x, *_extent(cell, place), self.deadline))

    def _invert(self, cell: Cell, term: ScalarTerm, place: int) -> list[Cell] | None:
        """Where the variable stands inside one function or root, solve for that one's value first; else None.

        For e^(x y) - 2 in y, the unknown e^(x y) is 2, and so the cut is at the zeros of x y - log 2.
        """
        bit = cell[place].variable.variable_mask
        # The outermost candidate comes first. A `root_degree` of 0 says that it is a function, and no root.
        for inner in reversed(in_order(term, within=bit)):
            roots = [(base, p) for base, p in factors(inner)[1] if p.denominator > 1 and base.variable_mask & bit]
            if inner.op == "product" and roots:
                base, root_degree = roots[0][0], roots[0][1].denominator
                in_unknown = _with_root_as_unknown(term, base, root_degree)
            elif inner.op in ("sum", "product", "variable"):
                continue
            else:
                base, root_degree, in_unknown = inner, 0, substitute(term, {inner: _UNKNOWN})
            if (polynomial := coefficients(in_unknown, _UNKNOWN, _HIGHEST_DEGREE)) is None:
                continue
            if root_degree == 2 and len(polynomial) == 2:
                # a + b sqrt(base) = 0 implies a^2 - b^2 base = 0.
                return self.cut([cell], base, polynomial[0] ** 2 - polynomial[1] ** 2 * base)
            if not in_unknown.variable_mask & bit and (solved := _root_formulas(polynomial)) is not None:
                cells = self.cut([cell], *solved.deciding)
                for value in solved.roots:
                    if root_degree:
                        cells = self._where_real(self.cut(cells, base), value, base - value**root_degree)
                    elif parts := self._at_value(cells, inner, value):
                        cells = parts
                    else:
                        return None
                return cells
        return None

    def _at_value(self, cells: list[Cell], call: ScalarTerm, value: ScalarTerm) -> list[Cell] | None:
        """Cut where a monotone function, a sine or a cosine takes the value. None for any other function.

        It is None too for a sine or a cosine whose value is no constant.
        """
        argument = call.args[0]
        if call.op in _MONOTONE:
            inverse = apply(FUNCTIONS[call.op].inverse or "", value)
            # These are 0 where the value leaves the function's range.
            edges = [value] if call.op == "exp" else [value - 1, value + 1] if call.op in ("tanh", "erf") else []
            return self._where_real(self.cut(cells, *edges), inverse, argument - inverse)
        if call.op not in ("sin", "cos") or value.variable_mask:
            return None
        if at_sample((), absolute(value) - 1)[0] > 0:  # The wave never takes this value.
            return cells
        # The wave takes the value at `angle` to either side of each crest.
        exact_angles = {ZERO: PI / 2, number(1): ZERO, number(-1): PI}
        angle, crest = exact_angles.get(value) or apply("acos", value), PI / 2 if call.op == "sin" else ZERO
        turns = [turn for cell in cells for turn in whole_values(cell, argument / (2 * PI))]
        levels = [
            crest + side * angle + 2 * turn * PI for turn in range(min(turns) - 1, max(turns) + 2) for side in (-1, 1)
        ]
        return self.cut(cells, *(argument - level for level in dict.fromkeys(levels)))

    def _where_real(self, cells: list[Cell], value: ScalarTerm, term: ScalarTerm) -> list[Cell]:
        """Cut at the zeros of `term` only those cells in which `value` is real."""
        parts = []
        for cell in cells:
            is_real = value is not UNDEFINED and at_sample(cell, value)[0].is_finite()
            parts += self.cut([cell], term) if is_real else [cell]
        return parts

    def _insert_all(self, cells: list[Cell], place: int, roots: Iterable[ScalarTerm]) -> list[Cell]:
        for root in roots:
            cells = [part for cell in cells for part in self._insert(cell, place, root)]
        return cells

    def _insert(self, cell: Cell, place: int, root: ScalarTerm) -> list[Cell]:
        """Cut an axis at a root. The earlier axes are cut first wherever the root crosses one of its limits."""
        axis = cell[place]
        if root in axis.limits or not at_sample(cell, root)[0].is_finite():
            return [cell]
        gaps = [root - axis.lower] if axis.lower else []
        gaps += [axis.upper - root] if axis.upper else []
        cells = []
        for part in self.cut([cell], *gaps):
            if all(gap > 0 for gap in at_sample(part, *gaps)):
                halves = replace(axis, upper=root), replace(axis, lower=root)
                cells += [(*part[:place], half, *part[place + 1 :]) for half in halves]
            else:
                cells.append(part)
        return cells


def _with_root_as_unknown(term: ScalarTerm, base: ScalarTerm, degree: int) -> ScalarTerm:
    """The term with an unknown for base^(1/degree), in which it may be a polynomial."""
    root = base ** Fraction(1, degree)
    values = {}
    for inner in in_order(term, within=base.variable_mask):
        power = dict(factors(inner)[1]).get(base, 0) if inner.op == "product" else 0
        if power.denominator > 1 and (power * degree).denominator == 1:
            steps = int(power * degree) % degree
            values[inner] = inner / root**steps * _UNKNOWN**steps
    return substitute(term, values)


class _RootFormulas(NamedTuple):
    deciding: list[ScalarTerm]
    """Their signs decide which roots there are, as a discriminant's does."""
    roots: list[ScalarTerm]
    """Each has no real value where that root does not exist."""


def _root_formulas(polynomial: Sequence[ScalarTerm]) -> _RootFormulas | None:
    """The roots of a x + b, a x^2 + b x + c or a x^n + b, whose coefficients run from the constant up; else None."""
    *lower, leading = polynomial
    degree = len(lower)
    if degree <= 1:
        deciding = [leading, *lower] if leading.variable_mask else [leading]
        return _RootFormulas(deciding, [-term / leading for term in lower])
    if degree == 2:
        constant, linear = lower
        discriminant = factored(linear**2 - 4 * constant * leading)
        if discriminant.sign < 0 and not discriminant.variable_mask:
            return _RootFormulas([], [])
        middle, spread = -linear / (2 * leading), discriminant**_HALF / (2 * leading)
        # The root of a square is an absolute value, and both of its signs are here anyway.
        bars = [part for part, power in factors(spread)[1] if part.op == "abs" and power.denominator == 1]
        spread = substitute(spread, {part: part.args[0] for part in bars})
        return _RootFormulas([leading, discriminant], [middle - spread, middle + spread])
    if all(term is ZERO for term in lower[1:]):
        value = -lower[0] / leading
        root, root_of_opposite = value ** Fraction(1, degree), (-value) ** Fraction(1, degree)
        return _RootFormulas([leading, value], [root, -root_of_opposite if degree % 2 else -root])
    return None


def ranges_on(cell: Cell, *terms: ScalarTerm) -> list[tuple[float, float]]:
    """A lower and an upper bound of each term over a box around the cell, by interval arithmetic."""
    boxes = np.full((len(cell), 2, 1), np.inf) * OUTWARDS
    variables = [axis.variable for axis in cell]

    def bounds(*outputs: ScalarTerm) -> list[tuple[float, float]]:
        ends = IntervalProgram(schedule(outputs, variables, NEVER), NEVER, is_coarse=True).run(boxes).ends
        ends = np.where(np.isnan(ends), np.inf * OUTWARDS, ends)
        return list(zip(ends[:, 0].min(axis=1).tolist(), ends[:, 1].max(axis=1).tolist(), strict=True))

    for place, axis in enumerate(cell):
        for side, end in enumerate((axis.lower, axis.upper)):
            if end is not None:
                boxes[place, side] = bounds(end)[0][side]
    ends = bounds(*terms)
    if len(cell) == 1 and np.isfinite(boxes).all() and not np.isfinite(ends).all():
        # A special function has bounds over short stretches only.
        edges = np.linspace(boxes[0, 0, 0], boxes[0, 1, 0], _STRETCHES + 1)
        boxes = np.array([[edges[:-1], edges[1:]]])
        return bounds(*terms)
    return ends


def _extent(cell: Cell, place: int) -> tuple[float, float]:
    return ranges_on(cell, cell[place].variable)[0]


def whole_values(cell: Cell, term: ScalarTerm) -> range:
    """Whole numbers that cover the term's values on the cell. Raises `Endless` or `Unsolved` if too many would."""
    ((low, high),) = ranges_on(cell, term)
    if not high - low < MOST_CELLS:
        raise Unsolved if math.isfinite(high - low) else Endless
    return range(math.floor(low), math.ceil(high) + 1)
