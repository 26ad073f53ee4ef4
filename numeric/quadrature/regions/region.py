"""A kernel with the region that it is integrated over, and the changes of variable that simplify it."""

from __future__ import annotations

import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce

from eqcheck.numeric.quadrature.program.terms import (
    ONE,
    ZERO,
    Rational,
    ScalarTerm,
    choose,
    combine,
    exp,
    factors,
    product,
    summands,
    variable,
)
from eqcheck.numeric.quadrature.program.walk import substitute
from eqcheck.symbolic.deadline import Deadline


@dataclass(frozen=True)
class Axis:
    """A variable between limits that may use earlier variables. None is an infinite end."""

    variable: ScalarTerm
    lower: ScalarTerm | None = None
    upper: ScalarTerm | None = None

    @property
    def index(self) -> int:
        return self.variable.index

    @property
    def is_discrete(self) -> bool:
        return self.variable.domain in ("integer", "natural")

    @property
    def limits(self) -> list[ScalarTerm]:
        return [end for end in (self.lower, self.upper) if end is not None]

    @staticmethod
    def whole(of: ScalarTerm) -> Axis:
        """Over all of the variable's domain."""
        return Axis(of, ZERO if of.sign else None, ONE if of.domain == "unit" else None)


@dataclass(frozen=True)
class SignCondition:
    term: ScalarTerm
    signs: tuple[int, ...]
    """The signs that the term may have: (0, 1) means `term >= 0`."""


@dataclass(frozen=True)
class Region:
    """An integral: `body` over the axes, where the conditions hold."""

    body: ScalarTerm
    axes: tuple[Axis, ...]
    conditions: tuple[SignCondition, ...] = ()
    is_smooth: bool = False
    """Whether it has been cut at its kinks and singularities, and each axis is the whole of its variable's domain."""
    has_kinks: bool = False
    """Whether some could not be located, and are still inside."""
    names: Mapping[str, ScalarTerm] = field(default_factory=dict)
    """The user's variables, in terms of the first region's."""
    changes: tuple[Mapping[ScalarTerm, ScalarTerm], ...] = ()
    """The substitutions that led here from the first region."""

    @property
    def variables(self) -> list[ScalarTerm]:
        return [axis.variable for axis in self.axes]

    def changed(
        self,
        values: Mapping[ScalarTerm, ScalarTerm],
        axes: Sequence[Axis],
        deadline: Deadline,
        jacobian: ScalarTerm = ONE,
    ) -> Region:
        """The region with values put for some variables, over these axes, and with its body times the Jacobian."""

        def put(term: ScalarTerm) -> ScalarTerm:
            return substitute(term, values, deadline)

        return replace(
            self,
            body=put(self.body) * jacobian,
            axes=tuple(
                Axis(axis.variable, axis.lower and put(axis.lower), axis.upper and put(axis.upper)) for axis in axes
            ),
            conditions=tuple(SignCondition(put(condition.term), condition.signs) for condition in self.conditions),
            changes=(*self.changes, values),
        )

    def masked_body(self) -> ScalarTerm:
        """The body where the conditions hold, and 0 elsewhere."""
        body = self.body
        for condition in self.conditions:
            body = choose(condition.term, *(body if sign in condition.signs else ZERO for sign in (-1, 0, 1)))
        return body


def standardised(region: Region, deadline: Deadline) -> Region:
    """Over the line, the positive half-line or the unit interval in each variable, by affine changes."""
    values: dict[ScalarTerm, ScalarTerm] = {}
    axes, jacobian = [], ONE
    for axis in region.axes:
        lower, upper = (end and substitute(end, values) for end in (axis.lower, axis.upper))
        if lower is not None and upper is not None:
            new = variable(axis.index, "unit")
            value, jacobian = lower + (upper - lower) * new, jacobian * (upper - lower)
        elif lower is None and upper is None:
            value = new = variable(axis.index)
        else:
            new = variable(axis.index, "positive")
            value = lower + new if lower is not None else (upper or ZERO) - new
        axes.append(Axis.whole(new))
        if value is not axis.variable:
            values[axis.variable] = value
    return replace(replace(region, axes=()).changed(values, (), deadline, jacobian), axes=tuple(axes))


def split_factors(body: ScalarTerm) -> list[ScalarTerm]:
    """The factors, with the exponential of a sum as the exponentials of its terms."""
    coefficient, powers = factors(body)
    parts = [ONE * coefficient]
    for base, power in powers:
        if base.op != "exp":
            parts.append(base**power)
            continue
        constant, weighted = summands(base.args[0])
        by_variables: dict[int, list[tuple[ScalarTerm, Rational]]] = {0: [(ONE, constant)]}
        for term, weight in weighted:
            by_variables.setdefault(term.variable_mask, []).append((term, weight))
        parts.extend(exp(combine(terms)) for terms in by_variables.values())
    return parts


def separated(region: Region) -> tuple[ScalarTerm, list[Region]]:
    """A constant, and regions that share no variable, whose integrals multiply to this one's.

    Variables stay together if a factor, a condition or a limit links them. A condition without variables belongs to no
    group and is dropped, so the caller must have checked that it holds.
    """
    parts = split_factors(region.body)
    links = [part.variable_mask for part in parts] + [condition.term.variable_mask for condition in region.conditions]
    for axis in region.axes:
        links += [axis.variable.variable_mask | end.variable_mask for end in [axis.variable, *axis.limits]]
    regions = [
        replace(
            region,
            body=product(part for part in parts if part.variable_mask & group),
            axes=tuple(axis for axis in region.axes if axis.variable.variable_mask & group),
            conditions=tuple(condition for condition in region.conditions if condition.term.variable_mask & group),
        )
        for group in _connected_components(links)
    ]
    return product(part for part in parts if not part.variable_mask), regions


def _connected_components(links: Sequence[int]) -> list[int]:
    """The disjoint variable masks that are left when all masks that overlap are merged, in rising order."""
    groups: list[int] = []
    for link in filter(None, dict.fromkeys(links)):
        merged = reduce(operator.or_, (group for group in groups if group & link), link)
        groups = [*(group for group in groups if not group & link), merged]
    return sorted(groups)
