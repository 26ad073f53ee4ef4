"""Cutting a region where its kernel has kinks, jumps and singularities, and along its conditions.

This is a cylindrical decomposition. A formula is solved for its last variable; the cell is cut at each root; and the
earlier variables are cut wherever roots appear, vanish or cross a limit. A cut too many does no harm, so any superset
of the roots will do, and one sample point then tells the formula's sign in each cell.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import TypeAlias

import numpy as np
from flint import arb

from eqcheck.numeric.precision import ball_precision
from eqcheck.numeric.quadrature.program.balls import Ball, BallProgram
from eqcheck.numeric.quadrature.program.intervals import IntervalProgram
from eqcheck.numeric.quadrature.program.rational import coefficients, factored
from eqcheck.numeric.quadrature.program.schedule import schedule
from eqcheck.numeric.quadrature.program.terms import (
    PI,
    UNDEFINED,
    ZERO,
    Term,
    absolute,
    apply,
    factors,
    number,
    summands,
    variable,
)
from eqcheck.numeric.quadrature.program.walk import in_order, rewrite, substitute
from eqcheck.numeric.quadrature.regions.region import Axis, Region
from eqcheck.numeric.quadrature.regions.roots import Unsolved, real_roots
from eqcheck.symbolic.deadline import NEVER, Deadline
from eqcheck.symbolic.functions import FUNCTIONS

Cell: TypeAlias = tuple[Axis, ...]
MOST_CELLS = 1000
SWITCHES = frozenset({"choose", "abs", "floor"})
_MOST_CUTS = 20_000
_MANY_SWITCHES = 6
_MOST_NESTED_CUTS = 40
_MOST_VARIABLES_FOR_ZEROS = 4
_SAMPLE_BITS = 512
_HALF = Fraction(1, 2)
_UNKNOWN = variable(4095)
_MONOTONE = frozenset({"exp", "log", "sinh", "asinh", "tanh", "atanh", "erf", "erfinv"})


class Endless(Unsolved):
    """There are infinitely many kinks along this variable."""


def at_sample(cell: Cell, *terms: Term) -> list[Ball]:
    """The terms at a point inside the cell that is special in no way."""
    inputs: dict[Term, Sequence[Ball]] = {}
    with ball_precision(_SAMPLE_BITS):
        for place, axis in enumerate(cell):
            step = (arb(place + 2).log() + arb.const_euler()).sin() / 5 + 0.5
            ends = [values[0] for values in BallProgram(*axis.limits).run(inputs)]
            if len(ends) == 2:
                step = ends[0] + step * (ends[1] - ends[0])
            elif ends:
                step = ends[0] + (step if axis.upper is None else -step)
            inputs[axis.variable] = [step]
        return [values[0] for values in BallProgram(*terms).run(inputs)]


def _sign(ball: Ball) -> int:
    return int(ball > 0) - int(ball < 0)


def zero_factors(term: Term) -> Iterator[Term]:
    """Formulas whose zeros include the term's zeros and poles."""
    if not term.variables or term.op in ("exp", "cosh", "erfc") or (term.op == "variable" and term.sign):
        return
    if term.op in ("abs", "sinh", "tanh", "atan", "asinh", "erf") or factors(term)[1] != ((term, 1),):
        for arg in term.args:
            yield from zero_factors(arg)
    elif term.op == "sum" and term.sign:
        constant, weighted = summands(term)
        if all(part.sign * weight * term.sign > 0 for part, weight in weighted) and not constant:
            zeros = [list(zero_factors(part)) for part, _ in weighted]
            yield from itertools.chain(*zeros) if all(zeros) else ()
    elif not term.sign:
        yield term


class Cutter:
    def __init__(self, deadline: Deadline) -> None:
        self.deadline = deadline
        self.cuts = self.depth = 0
        self.done: dict[tuple[Cell, Term], list[Cell]] = {}

    def cut(self, cells: Iterable[Cell], *terms: Term) -> list[Cell]:
        """Cells on each of which each term keeps one sign."""
        cells = list(cells)
        for term in terms:
            if term.variables and not term.sign and not all(arg.op == "variable" for arg in term.args):
                term = factored(term)
            for factor in zero_factors(term):
                cells = [part for cell in cells for part in self._cut_once(cell, factor)]
                if len(cells) > MOST_CELLS:
                    raise Unsolved
        return cells

    def _cut_once(self, cell: Cell, term: Term) -> list[Cell]:
        if (cell, term) not in self.done:
            self.deadline.check()
            self.cuts += 1
            if self.cuts > _MOST_CUTS or self.depth > _MOST_NESTED_CUTS:
                raise Unsolved
            self.depth += 1
            try:
                place = max(k for k, axis in enumerate(cell) if axis.variable.variables & term.variables)
                self.done[cell, term] = self._solve(cell, term, place)
            finally:
                self.depth -= 1
        return self.done[cell, term]

    def _solve(self, cell: Cell, term: Term, place: int) -> list[Cell]:
        x = cell[place].variable
        polynomial = coefficients(term, x, 12)
        if polynomial is not None and (found := _roots(polynomial)) is not None:
            cells = self.cut([cell], *found[0])
            for root in found[1]:
                cells = [part for cell in cells for part in self._insert(cell, place, root)]
            return cells
        if polynomial is None and (cells := self._invert(cell, term, place) or []):
            return cells
        if term.variables != x.variables:
            raise Unsolved
        cells = [cell]
        for root in real_roots(term, x, *_extent(cell, place), self.deadline):
            cells = [part for cell in cells for part in self._insert(cell, place, root)]
        return cells

    def _invert(self, cell: Cell, term: Term, place: int) -> list[Cell] | None:
        """Where the variable stands inside one function, solve for that function's value first."""
        bit = cell[place].variable.variables
        for inner in reversed(in_order(term, within=bit)):
            roots = [
                (base, power) for base, power in factors(inner)[1] if power.denominator > 1 and base.variables & bit
            ]
            if inner.op == "product" and roots:
                base, degree = roots[0][0], roots[0][1].denominator
                rest = _with_root_as_unknown(term, base, degree)
            elif inner.op in ("sum", "product", "variable"):
                continue
            else:
                base, degree, rest = inner, 0, substitute(term, {inner: _UNKNOWN})
            if (polynomial := coefficients(rest, _UNKNOWN, 12)) is None:
                continue
            if degree == 2 and len(polynomial) == 2:
                return self.cut([cell], base, polynomial[0] ** 2 - polynomial[1] ** 2 * base)
            if not rest.variables & bit and (found := _roots(polynomial)) is not None:
                cells = self.cut([cell], *found[0])
                for value in found[1]:
                    if degree:
                        cells = self._where_real(self.cut(cells, base), value, base - value**degree)
                    elif (cells := self._at_value(cells, inner, value, place) or []) == []:
                        return None
                return cells
        return None

    def _at_value(self, cells: list[Cell], call: Term, value: Term, place: int) -> list[Cell] | None:
        argument = call.args[0]
        if call.op in _MONOTONE:
            inverse = apply(FUNCTIONS[call.op].inverse or "", value)
            edges = [value] if call.op == "exp" else [value - 1, value + 1] if call.op in ("tanh", "erf") else []
            return self._where_real(self.cut(cells, *edges), inverse, argument - inverse)
        if call.op not in ("sin", "cos") or value.variables:
            return None
        if at_sample((), absolute(value) - 1)[0] > 0:
            return cells
        known = {ZERO: PI / 2, number(1): ZERO, number(-1): PI}
        angle, crest = known.get(value) or apply("acos", value), PI / 2 if call.op == "sin" else ZERO
        turns = [turn for cell in cells for turn in whole_values(cell, argument / (2 * PI))]
        levels = [
            crest + side * angle + 2 * turn * PI for turn in range(min(turns) - 1, max(turns) + 2) for side in (-1, 1)
        ]
        return self.cut(cells, *(argument - level for level in dict.fromkeys(levels)))

    def _where_real(self, cells: list[Cell], value: Term, term: Term) -> list[Cell]:
        real = [value is not UNDEFINED and at_sample(cell, value)[0].is_finite() for cell in cells]
        return [
            part for cell, cut in zip(cells, real, strict=True) for part in (self.cut([cell], term) if cut else [cell])
        ]

    def _insert(self, cell: Cell, place: int, root: Term) -> list[Cell]:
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


def _with_root_as_unknown(term: Term, base: Term, degree: int) -> Term:
    root = base ** Fraction(1, degree)
    values = {}
    for inner in in_order(term, within=base.variables):
        power = dict(factors(inner)[1]).get(base, 0) if inner.op == "product" else 0
        if power.denominator > 1 and (power * degree).denominator == 1:
            steps = int(power * degree) % degree
            values[inner] = inner / root**steps * _UNKNOWN**steps
    return substitute(term, values)


def _roots(polynomial: Sequence[Term]) -> tuple[list[Term], list[Term]] | None:
    """What decides whether there are roots, and formulas for them, which are not real where there are none."""
    *rest, leading = polynomial
    if len(rest) <= 1:
        return list(polynomial[len(rest) :]) + rest * bool(leading.variables), [-term / leading for term in rest]
    if len(rest) == 2:
        discriminant = factored(rest[1] ** 2 - 4 * rest[0] * leading)
        if discriminant.sign < 0 and not discriminant.variables:
            return [], []
        middle, spread = -rest[1] / (2 * leading), discriminant**_HALF / (2 * leading)
        # The root of a square is an absolute value, and both of its signs are here anyway.
        spread = substitute(
            spread,
            {part: part.args[0] for part, power in factors(spread)[1] if part.op == "abs" and power.denominator == 1},
        )
        return [leading, discriminant], [middle - spread, middle + spread]
    if all(term is ZERO for term in rest[1:]):
        value = -rest[0] / leading
        sizes = [value ** Fraction(1, len(rest)), (-value) ** Fraction(1, len(rest))]
        return [leading, value], [sizes[0], -sizes[len(rest) % 2]]
    return None


def _ranges(cell: Cell, *terms: Term) -> list[tuple[float, float]]:
    """Bounds of the terms over the cell."""
    boxes = np.full((len(cell), 2, 1), np.inf) * [[-1], [1]]
    variables = [axis.variable for axis in cell]

    def bounds(*outputs: Term) -> list[tuple[float, float]]:
        found = IntervalProgram(schedule(outputs, variables, NEVER), NEVER).run(boxes)[0][..., 0]
        return [(low, high) for low, high in np.where(np.isnan(found), [-np.inf, np.inf], found).tolist()]

    for place, axis in enumerate(cell):
        for side, end in enumerate((axis.lower, axis.upper)):
            if end is not None:
                boxes[place, side] = bounds(end)[0][side]
    return bounds(*terms)


def _extent(cell: Cell, place: int) -> tuple[float, float]:
    return _ranges(cell, cell[place].variable)[0]


def whole_values(cell: Cell, term: Term) -> range:
    """Whole numbers that cover the term's values on the cell."""
    ((low, high),) = _ranges(cell, term)
    if not high - low < MOST_CELLS:
        raise Unsolved if math.isfinite(high - low) else Endless
    return range(math.floor(low), math.ceil(high) + 1)


def _next_switch(body: Term, unsolved: set[Term]) -> Term | None:
    """A choice comes before anything in its branches, which may never be taken, and after what is in its switch."""
    switches = [term for term in in_order(body, within=-1) if term.op in SWITCHES and term not in unsolved]
    if not switches:
        return None
    chosen = next((term for term in reversed(switches) if term.op == "choose"), switches[0])
    return _next_switch(chosen.args[0], unsolved) or chosen


def _branch(switch: Term, sign: int) -> Term:
    return switch.args[2 + sign] if switch.op == "choose" else switch.args[0] * sign


def _without_idle_switches(region: Region, deadline: Deadline) -> Region:
    """With all those resolved at once that plainly keep their sign, so that n kinks take n log n steps."""
    switches = [term for term in in_order(region.body, within=-1) if term.op in ("choose", "abs")]
    if len(switches) < _MANY_SWITCHES:
        return region
    ranges = _ranges(region.axes, *(switch.args[0] for switch in switches))
    signs = {
        switch: 1 if low > 0 else -1
        for switch, (low, high) in zip(switches, ranges, strict=True)
        if low > 0 or high < 0
    }

    def rule(old: Term, new: Term) -> Term:
        return _branch(new, signs[old]) if old in signs and (new is old or new.op == old.op == "choose") else new

    return replace(region, body=rewrite(region.body, rule, deadline=deadline))


def _resolved(cutter: Cutter, region: Region, switch: Term) -> Iterator[Region]:
    argument = switch.args[0]
    levels = whole_values(region.axes, argument) if switch.op == "floor" else [0]
    for cell in cutter.cut([region.axes], *(argument - level for level in levels)):
        (value,) = at_sample(cell, argument)
        if not value.is_finite():
            new = UNDEFINED
        elif switch.op == "floor":
            new = number(math.floor(float(value)))
        else:
            new = _branch(switch, _sign(value))
        changed = region.changed({switch: new}, (), cutter.deadline)
        yield replace(changed, axes=cell, changes=region.changes)


def _singular_zeros(body: Term) -> list[Term]:
    found: list[Term] = []
    for term in in_order(body, within=-1):
        if term.op == "product":
            found += [base for base, power in factors(term)[1] if power < 0 or power.denominator > 1]
        elif term.op in ("log", "besselk"):
            found.append(term.args[-1])
        elif term.op == "tan":
            found.append(apply("cos", *term.args))
    return list(dict.fromkeys(factor for term in found for factor in zero_factors(term)))


def _oriented(cutter: Cutter, region: Region) -> list[Region]:
    """With every lower limit below its upper one."""
    cells: list[tuple[Cell, int]] = [((), 1)]
    for axis in region.axes:
        if axis.lower is None or axis.upper is None:
            cells = [((*cell, axis), sign) for cell, sign in cells]
            continue
        length, backwards = axis.upper - axis.lower, Axis(axis.variable, axis.upper, axis.lower)
        parts = [(part, sign) for cell, sign in cells for part in cutter.cut([cell], length)]
        signs = [length.sign or _sign(at_sample(part, length)[0]) for part, _ in parts]
        cells = [
            ((*part, axis if own > 0 else backwards), sign * own)
            for (part, sign), own in zip(parts, signs, strict=True)
            if own
        ]
    return [replace(region, axes=cell, body=region.body * sign) for cell, sign in cells]


def _decomposed(region: Region, deadline: Deadline) -> tuple[list[Region], bool]:
    cutter, unsolved = Cutter(deadline), set[Term]()
    body = replace(region, conditions=region.conditions[::-1]).masked_body()
    pending, finished = _oriented(cutter, replace(region, body=body, conditions=()))[::-1], []
    while pending:
        part = _without_idle_switches(pending.pop(), deadline)
        if (switch := _next_switch(part.body, unsolved)) is None:
            finished += [part] * (part.body is not ZERO)
            continue
        try:
            if len(pending) + len(finished) > MOST_CELLS:
                raise Unsolved
            pending += reversed(list(_resolved(cutter, part, switch)))
        except Unsolved as error:
            if isinstance(error, Endless) and len(region.axes) == 1:
                raise
            unsolved.add(switch)
            pending.append(part)
    return [piece for part in finished for piece in _cut_at_zeros(cutter, part)], not unsolved


def _cut_at_zeros(cutter: Cutter, region: Region) -> list[Region]:
    cells = [region.axes]
    for term in _singular_zeros(region.body) if len(region.axes) <= _MOST_VARIABLES_FOR_ZEROS else ():
        try:
            cells = cutter.cut(cells, term)
        except Unsolved:
            continue
    return [replace(region, axes=cell) for cell in cells]


def _orders(axes: Cell) -> Iterator[Cell]:
    """Orders of the variables in which each limit uses only earlier ones."""
    for order in itertools.islice(itertools.chain([axes], itertools.permutations(axes[::-1])), 7):
        earlier = list(itertools.accumulate((axis.variable.variables for axis in order), initial=0))
        if all(not end.variables & ~seen for axis, seen in zip(order, earlier, strict=False) for end in axis.limits):
            yield order


def cells_of(region: Region, deadline: Deadline) -> tuple[list[Region], bool]:
    """Regions without conditions that add up to this one, and whether every kink and jump has become an edge."""
    attempts = []
    for order in dict.fromkeys(_orders(region.axes)):
        attempts.append(_decomposed(replace(region, axes=order), deadline))
        if attempts[-1][1]:
            return attempts[-1]
    return attempts[0]
