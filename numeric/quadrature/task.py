"""What is asked of one part of an integral, and what that part hands back."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from flint import arb

from eqcheck.numeric.precision import ball_precision, bits_for
from eqcheck.numeric.quadrature.program.balls import Ball
from eqcheck.symbolic.deadline import Deadline

Engine: TypeAlias = Literal["eqcheck", "mpmath"]
Progress: TypeAlias = Callable[[float, str], None]
"""Called with the fraction done and what is being done."""
_REPORT_COST = 1500
"""In microseconds: the work between two reports of progress that nothing else charges for."""
_GUARD_BITS = 56
"""Beyond the digits asked for, so that the rounding of long sums of balls does not count."""


class Unresolved(Exception):
    """A rule cannot finish its part. `point` is where the trouble lies, if that is known."""

    def __init__(self, reason: str, point: Sequence[float] = ()) -> None:
        super().__init__(reason)
        self.point = point


@dataclass(frozen=True)
class Subtask:
    """What is asked of one part of an integral. Its error may be `10 ** -digits` of the part's mass."""

    digits: float
    deadline: Deadline
    engine: Engine = "eqcheck"
    sampling: bool = False
    """Whether parts of several dimensions are to be sampled, whatever error that leaves."""
    progress: Progress | None = None
    span: tuple[float, float] = (0.0, 1.0)
    """The stretch of the progress bar that belongs to this part."""

    @property
    def depth(self) -> float:
        """The tolerance as a natural logarithm: the error may be `exp(-depth)` of the mass."""
        return self.digits * math.log(10)

    @property
    def bits(self) -> int:
        """The working precision of balls."""
        return bits_for(math.ceil(self.digits)) + _GUARD_BITS

    def part(self, index: int, count: int, extra_digits: float = 0.0) -> Subtask:
        """The task for one of `count` parts, with an equal share of the progress bar."""
        start, width = self.span[0], (self.span[1] - self.span[0]) / count
        return replace(
            self, digits=self.digits + extra_digits, span=(start + index * width, start + (index + 1) * width)
        )

    def report(self, fraction: float, stage: str) -> None:
        """Charge the deadline, and tell the caller that this fraction of the part is done."""
        self.deadline.check(_REPORT_COST)
        if self.progress is not None:
            self.progress(self.span[0] + min(fraction, 1.0) * (self.span[1] - self.span[0]), stage)


@dataclass(frozen=True)
class Estimate:
    """The result for one part of an integral. A value of NaN means that there is none, and `trouble` says why."""

    value: Ball
    """Its radius is the error."""
    mass: Ball
    """The integral of the absolute value, roughly."""
    methods: tuple[str, ...] = ()
    trouble: str = ""
    """Why the error may be larger than was asked."""
    is_bound: bool = False
    """Whether the radius comes from ball arithmetic alone."""

    @staticmethod
    def exactly(value: Ball) -> Estimate:
        return Estimate(value, value.abs_upper(), is_bound=True)

    @staticmethod
    def unknown(trouble: str) -> Estimate:
        return Estimate(arb.nan(), arb.nan(), trouble=trouble)

    def noting(self, method: str) -> Estimate:
        return replace(self, methods=(method, *self.methods))

    def widened(self, error: Ball, bits: int) -> Estimate:
        """With an error added that is itself an estimate, so that the result is no longer a bound."""
        with ball_precision(bits):
            return replace(self, value=self.value + arb(0, error.abs_upper()), is_bound=False)


def sum_of(parts: Sequence[Estimate], bits: int) -> Estimate:
    with ball_precision(bits):
        value, mass = sum((part.value for part in parts), arb(0)), sum((part.mass for part in parts), arb(0))
    return _combined(value, mass, parts)


def product_of(parts: Sequence[Estimate], bits: int) -> Estimate:
    with ball_precision(bits):
        value, mass = math.prod(part.value for part in parts), math.prod(part.mass for part in parts)
    return _combined(value, mass, parts)


def _combined(value: Ball, mass: Ball, parts: Sequence[Estimate]) -> Estimate:
    """An estimate with the methods of all the parts, and the first one's trouble that has any."""
    methods = tuple(dict.fromkeys(method for part in parts for method in part.methods))
    trouble = next((part.trouble for part in parts if part.trouble), "")
    return Estimate(value, mass, methods, trouble, is_bound=all(part.is_bound for part in parts))
