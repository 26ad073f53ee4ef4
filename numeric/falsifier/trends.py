"""An inequality whose margin keeps falling as a sum or a vector grows longer, followed until it fails or levels off."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction

from eqcheck.numeric.evaluation import Undefined
from eqcheck.numeric.evaluation.numbers import nearby_fraction
from eqcheck.numeric.falsifier.comparison import Comparison, PointResult
from eqcheck.numeric.falsifier.trials import Failure, failure_at
from eqcheck.numeric.point import Point
from eqcheck.numeric.precision import ball_precision
from eqcheck.symbolic.errors import Unsupported

SUM_LENGTHS = (8, 32, 128, 512, 2048, 8192, 32768)
NESTED_SUM_LENGTHS = (4, 12, 36, 108)
VECTOR_LENGTHS = (2, 8, 32, 128, 512, 2048)
MATRIX_SIZES = (2, 4, 8, 16, 32)
_TERMS_FOR_BISECTION = 10_000
_OVERSHOOT = Fraction(21, 20)
"""A margin that tends to 0 is forecast to lose about all of itself, and that is no sign of a failure."""

PointAt = Callable[[int], Point | None]
"""An admissible point of a given length, if there is one."""


@dataclass(frozen=True)
class ClosingGap:
    """The claim held up to this length, but is to be feared beyond it."""

    length: int


def follow(comparison: Comparison, point_at: PointAt, lengths: Sequence[int]) -> Failure | ClosingGap | None:
    """Compares the sides at geometrically growing lengths, for as long as the margin looks like running out.

    The first three lengths are always tried. `ClosingGap` means that the margin was still running out at the last.
    """
    margins: list[Fraction] = []
    last_held = 0
    for length in lengths:
        try:
            if (point := point_at(length)) is None:
                continue
            result = comparison.at((point,))
            if not result.holds:
                return _shortest(comparison, point_at, last_held, length, Failure((point,), result))
            margins.append(_margin(result))
        except (Undefined, Unsupported):
            return None
        last_held = length
        if len(margins) > 2 and not _runs_out(margins[-3:]):
            return None
    return ClosingGap(last_held) if len(margins) > 2 else None


def _margin(result: PointResult) -> Fraction:
    """The gap between the sides: relative to the larger one if they have the same sign, and otherwise absolute."""
    with ball_precision(result.bits):
        left, right = result.sides[0]
        gap, left, right = map(nearby_fraction, (left - right, left, right))
    return abs(gap) / max(abs(left), abs(right)) if left * right > 0 else abs(gap)


def _runs_out(margins: Sequence[Fraction]) -> bool:
    """Whether the last margin would be used up if its losses went on as a geometric series, as in Aitken's process."""
    earlier, later = margins[0] - margins[1], margins[1] - margins[2]
    if earlier <= 0 or later <= 0:
        return False
    return later >= earlier or later**2 / (earlier - later) > _OVERSHOOT * margins[2]


def _shortest(comparison: Comparison, point_at: PointAt, held: int, failed: int, failure: Failure) -> Failure:
    """A failure at a shorter length between `held` and `failed`, by bisection, as far as that is cheap."""
    for _ in range(_TERMS_FOR_BISECTION // failed):
        middle = (held + failed) // 2
        if middle == held or (point := point_at(middle)) is None:
            break
        if shorter := failure_at(comparison, (point,)):
            failed, failure = middle, shorter
        else:
            held = middle
    return failure
