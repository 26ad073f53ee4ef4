"""Cutting a region where its kernel has kinks, jumps and singularities, and along its conditions."""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from eqcheck.numeric.precision import ball_precision
from eqcheck.numeric.quadrature.program.balls import ball_sign
from eqcheck.numeric.quadrature.program.rational import factored
from eqcheck.numeric.quadrature.program.terms import (
    UNDEFINED,
    ZERO,
    ScalarTerm,
    apply,
    factors,
    mask_of,
    number,
)
from eqcheck.numeric.quadrature.program.walk import ANY_VARIABLE, in_order, rewrite
from eqcheck.numeric.quadrature.regions.charts import sampled_signs
from eqcheck.numeric.quadrature.regions.cutting import (
    MOST_CELLS,
    SAMPLE_BITS,
    Cell,
    Cutter,
    Endless,
    at_sample,
    denominators,
    ranges_on,
    whole_values,
    zero_factors,
)
from eqcheck.numeric.quadrature.regions.region import Axis, Region
from eqcheck.numeric.quadrature.regions.roots import Unsolved
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.functions import FUNCTIONS

SWITCHES = frozenset({"choose", "abs", "floor"})
"""The operations that have a kink or a jump."""
_MANY_SWITCHES = 6
"""From so many on, it pays to bound all their arguments at once before the next cut."""
_POLES = 3
"""Of a row of poles, a cell is cut at so many. One is enough to show that an integral diverges."""
_MOST_ORDERS = 7
"""Of the variables. Each is tried until one lets all the switches be solved."""
_MOST_VARIABLES_FOR_ZEROS = 4
"""In more variables than this, a region is not cut at its singularities."""


def _next_switch(body: ScalarTerm, unsolved: set[ScalarTerm]) -> ScalarTerm | None:
    """The switch to resolve next, apart from the `unsolved` ones.

    A `choose` comes before anything in its branches, which may never be taken, and after what is in its condition.
    """
    switches = [term for term in in_order(body, within=ANY_VARIABLE) if term.op in SWITCHES and term not in unsolved]
    if not switches:
        return None
    chosen = next((term for term in reversed(switches) if term.op == "choose"), switches[0])
    return _next_switch(chosen.args[0], unsolved) or chosen


def _branch(switch: ScalarTerm, sign: int) -> ScalarTerm:
    """What a `choose` or an `abs` comes to where its first argument has this sign."""
    return switch.args[2 + sign] if switch.op == "choose" else switch.args[0] * sign


def _without_idle_switches(region: Region, deadline: Deadline) -> Region:
    """The region with each switch resolved whose sign intervals show to be fixed. So n kinks take n log n steps."""
    switches = [term for term in in_order(region.body, within=ANY_VARIABLE) if term.op in ("choose", "abs")]
    if len(switches) < _MANY_SWITCHES:
        return region
    ranges = ranges_on(region.axes, *(switch.args[0] for switch in switches))
    signs = {
        switch: 1 if low > 0 else -1
        for switch, (low, high) in zip(switches, ranges, strict=True)
        if low > 0 or high < 0
    }

    def rule(old: ScalarTerm, new: ScalarTerm) -> ScalarTerm:
        return _branch(new, signs[old]) if old in signs and (new is old or new.op == old.op == "choose") else new

    return replace(region, body=rewrite(region.body, rule, deadline=deadline))


def _resolved(cutter: Cutter, region: Region, switch: ScalarTerm) -> Iterator[Region]:
    """The region cut where the switch changes, with the branch or the whole number that holds in each cell."""
    argument = switch.args[0]
    levels = whole_values(region.axes, argument) if switch.op == "floor" else [0]
    for cell in cutter.cut([region.axes], *(argument - level for level in levels)):
        (value,) = at_sample(cell, argument)
        if not value.is_finite():
            new = UNDEFINED
        elif switch.op == "floor":
            with ball_precision(SAMPLE_BITS):
                whole = value.floor().unique_fmpz()
            if whole is None:
                raise Unsolved
            new = number(int(whole))
        else:
            new = _branch(switch, ball_sign(value))
        changed = region.changed({switch: new}, (), cutter.deadline)
        yield replace(changed, axes=cell, changes=region.changes)


def _singular_zeros(region: Region) -> list[ScalarTerm]:
    """Formulas at whose zeros the body has a pole or a branch point."""
    singular: list[ScalarTerm] = []
    for term in in_order(region.body, within=ANY_VARIABLE):
        if term.op == "product":
            singular += [base for base, power in factors(term)[1] if power < 0 or power.denominator > 1]
        elif term.op in ("log", "besselk", "hyperu"):
            # These are singular where their last argument is 0.
            singular.append(term.args[-1])
        elif term.op in FUNCTIONS and (poles := FUNCTIONS[term.op].poles):
            for part in (part for part in poles(*term.args) if part.variable_mask and part.sign <= 0):
                ((_, highest),) = ranges_on(region.axes, part)
                # The poles are where it is 0, -1, -2, ..., and the first ones within its range are taken.
                first = max(0, math.floor(-highest)) if math.isfinite(highest) else 0
                singular += [part + pole for pole in range(first, first + _POLES)]
        elif term.op == "tan":
            singular.append(apply("cos", *term.args))
    return list(dict.fromkeys(factor for term in singular for factor in zero_factors(term)))


def _oriented(cutter: Cutter, region: Region) -> list[Region]:
    """Regions that add up to this one and have every lower limit below its upper one.

    It is cut where two limits cross. Where they are the wrong way round they are swapped, and the body changes sign.
    """
    cells: list[tuple[Cell, int]] = [((), 1)]
    for axis in region.axes:
        if axis.lower is None or axis.upper is None:
            cells = [((*cell, axis), sign) for cell, sign in cells]
            continue
        length, backwards = axis.upper - axis.lower, Axis(axis.variable, axis.upper, axis.lower)
        parts = [(part, sign) for cell, sign in cells for part in cutter.cut([cell], length)]
        signs = [length.sign or ball_sign(at_sample(part, length)[0]) for part, _ in parts]
        cells = [
            ((*part, axis if direction > 0 else backwards), sign * direction)
            for (part, sign), direction in zip(parts, signs, strict=True)
            if direction
        ]
    return [replace(region, axes=cell, body=region.body * sign) for cell, sign in cells]


class Decomposition(NamedTuple):
    cells: list[Region]
    is_complete: bool
    """Whether every kink and jump has become an edge."""


def _decomposed(region: Region, deadline: Deadline) -> Decomposition:
    """As `cells_of`, for one order of the variables: resolve one switch at a time, and then cut at singularities."""
    cutter, unsolved = Cutter(deadline), set[ScalarTerm]()
    body = replace(region, conditions=region.conditions[::-1]).masked_body()
    pending, finished = _oriented(cutter, replace(region, body=body, conditions=()))[::-1], []
    while pending:
        part = _without_idle_switches(pending.pop(), deadline)
        if (switch := _next_switch(part.body, unsolved)) is None:
            if part.body is not ZERO:
                finished.append(part)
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
    cells = [cell for part in finished for cell in _cut_at_zeros(cutter, part)]
    return Decomposition(cells, is_complete=not unsolved)


def _cut_at_zeros(cutter: Cutter, region: Region) -> list[Region]:
    """The region cut at its poles and branch points, as far as those can be found.

    Raises `Unsolved` if a denominator is seen to change sign and its zeros cannot be located.
    """
    cells, poles = [region.axes], denominators(region.body)
    for term in _singular_zeros(region) if len(region.axes) <= _MOST_VARIABLES_FOR_ZEROS else ():
        try:
            cells = cutter.cut(cells, term)
        except Unsolved:
            # A rule would pass over a pole that lies where the kernel is otherwise negligible.
            if any(len(sampled_signs(part, region.axes)) > 1 for part in zero_factors(factored(term)) if part in poles):
                raise Unsolved("a denominator vanishes at places that cannot be found") from None
    return [replace(region, axes=cell) for cell in cells]


def _orders(axes: Cell) -> Iterator[Cell]:
    """A few orders of the variables, the given one first, in which each limit uses only earlier variables."""
    for order in itertools.islice(itertools.chain([axes], itertools.permutations(axes[::-1])), _MOST_ORDERS):
        earlier_masks = itertools.accumulate((axis.variable.variable_mask for axis in order), operator.or_, initial=0)
        if not any(mask_of(axis.limits) & ~earlier for axis, earlier in zip(order, earlier_masks, strict=False)):
            yield order


def cells_of(region: Region, deadline: Deadline) -> Decomposition:
    """Regions without conditions that add up to this one, cut at its kinks, jumps and singularities."""
    attempts = []
    for order in dict.fromkeys(_orders(region.axes)):
        attempts.append(_decomposed(replace(region, axes=order), deadline))
        if attempts[-1].is_complete:
            return attempts[-1]
    return attempts[0]
