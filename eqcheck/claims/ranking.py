"""Which of several readings stands: one search and one policy, for claims and for densities.

Readings come cheapest first, and the search stops at the first under which nothing fails. The one that fails least
stands, so a refutation means that every reading fails. A confirmation needs more: it must also survive the likeliest
reading that makes sense, or else an error could be read away.
"""

from __future__ import annotations

import enum
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Generic, Protocol, TypeVar

from eqcheck.claims.excuses import excused
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.doubts import Code, Doubt
from eqcheck.symbolic.errors import Error, InputError, OutOfTime
from eqcheck.symbolic.meaning.passes import PATIENCE
from eqcheck.symbolic.meaning.reader import Implausible, Misguessed
from eqcheck.verdict import Status, Verdict


class Fit(enum.Enum):
    """How one step fares under one reading."""

    HOLDS = enum.auto()
    UNSETTLED = enum.auto()
    FALSE = enum.auto()
    SENSELESS = enum.auto()

    @staticmethod
    def of_error(error: Error) -> Fit:
        return Fit.SENSELESS if isinstance(error, InputError | Misguessed | Implausible) else Fit.UNSETTLED


class Costed(Protocol):
    @property
    def cost(self) -> int: ...


R = TypeVar("R", bound=Costed)


@dataclass(frozen=True)
class Ranked(Generic[R]):
    reading: R
    fits: Sequence[Fit]
    """One for each step."""

    def count(self, fit: Fit) -> int:
        return self.fits.count(fit)


def rank(readings: Iterable[R], fits: Callable[[R], Sequence[Fit]], deadline: Deadline) -> tuple[Ranked[R], Ranked[R]]:
    """Try the readings in order, and return two: the one that fails least, and the likeliest.

    The likeliest is the cheapest of those with the fewest senseless steps. The search ends at a reading under which
    every step holds. Once some reading has no failing step, it goes on only for the share `PATIENCE` of the work.
    """
    tried: list[Ranked[R]] = []
    patience, cannot_refute = deadline.spent + PATIENCE * deadline.remaining, False
    for reading in readings:
        tried.append(last := Ranked(reading, fits(reading)))
        # After a reading under which nothing fails, no other can lead to a refutation.
        cannot_refute = cannot_refute or not (last.count(Fit.FALSE) or last.count(Fit.SENSELESS))
        if last.count(Fit.HOLDS) == len(last.fits) or (cannot_refute and deadline.spent > patience):
            break
        if not deadline.remaining and not last.count(Fit.UNSETTLED):
            raise OutOfTime("the time limit was reached before every reading had been tried")
    tried.sort(key=lambda each: [each.count(fit) for fit in (Fit.SENSELESS, Fit.FALSE, Fit.UNSETTLED)])
    return tried[0], min(tried, key=lambda each: (each.count(Fit.SENSELESS), each.reading.cost))


def against_likelier(verdict: Verdict, conventions: Sequence[str], likelier: Verdict) -> Verdict:
    """The verdict on a step, given `verdict` under a less likely reading and `likelier` under the likeliest."""
    if verdict.status.fails:
        return verdict
    if likelier:
        return likelier
    other = f"read with {', and '.join(conventions)}" if conventions else "read in another way"
    doubt = Doubt(Code.READING, f"it holds if {other}" if verdict else f"it cannot be judged if {other}")
    if likelier.status is Status.REFUTED or likelier.withheld is not None:
        return excused(likelier, f"it fails under its likeliest reading, but {doubt}", doubts=[doubt])
    return replace(likelier, reason="; ".join(filter(None, (likelier.reason, str(doubt)))), doubts=(doubt,))


def with_conventions(verdict: Verdict, conventions: Sequence[str]) -> Verdict:
    """The verdict with "read with ..." added to its reason, if the reading rests on conventions."""
    if not conventions:
        return verdict
    remark = f"read with {', and '.join(conventions)}"
    return replace(verdict, reason="; ".join(filter(None, (verdict.reason, remark))))
