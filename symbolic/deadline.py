"""The budget of work that every long loop draws on, and the clock behind it.

A verdict must not depend on the machine or its load, so a time limit is counted in work. Each `check` charges a fixed
cost: about what the work since the last check takes on the machine of docs/performance.md. `benchmarks/work.py`
compares the costs with the time that is really taken.

Two rules keep the count the same in every run. Work whose result outlives the step, as in a module's `functools.cache`,
runs under `NEVER` or is charged even when it is skipped. And nothing but this module reads a clock.

The clock is only a backstop, for work that costs far more than it is charged. If it strikes, the result may differ from
run to run, so that is recorded as an interruption, even where a caller catches `OutOfTime` and goes on.
"""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from eqcheck.symbolic.errors import OutOfTime

MICROSECONDS = 1_000_000
USUAL_COST = 60
"""In microseconds: one operation on small numbers or terms, with the Python around it."""
CLOCK_STRUCK = "the clock cut the work short"

_SLOWEST_MACHINE = 3
"""The backstop allows so many seconds of processor time for each second of the limit."""
_LOADING_SECONDS = 3
"""Importing NumPy, SciPy and the like, which happens once and so is never charged."""
_HEAVIEST_LOAD = 20
"""The backstop allows so many seconds on the wall for each second of processor time."""

_interruptions: ContextVar[list[str] | None] = ContextVar("interruptions", default=None)


@contextmanager
def recording_interruptions() -> Iterator[list[str]]:
    """A list that collects what `interrupt` is told within the block. An enclosing block is told as well."""
    recorded: list[str] = []
    token = _interruptions.set(recorded)
    try:
        yield recorded
    finally:
        _interruptions.reset(token)
        for reason in recorded:
            interrupt(reason)


def interrupt(reason: str) -> None:
    """Record that something other than the input, such as the clock or a crash, has shaped the result."""
    recorded = _interruptions.get()
    if recorded is not None and reason not in recorded:
        recorded.append(reason)


@dataclass(frozen=True, slots=True)
class Backstop:
    """A limit on the processor time of the thread that made it, which load does not touch, and a far wider one on
    the wall, for a thread that waits."""

    processor_ends: float
    wall_ends: float

    @staticmethod
    def after(processor_seconds: float) -> Backstop:
        return Backstop(time.thread_time() + processor_seconds, time.monotonic() + _HEAVIEST_LOAD * processor_seconds)

    @property
    def remaining(self) -> float:
        """It cannot strike within so many seconds."""
        return max(0.0, min(self.processor_ends - time.thread_time(), self.wall_ends - time.monotonic()))


def processor_allowance(seconds: float) -> float:
    """The processor time after which the clock stops work that has a budget of so many seconds."""
    return _SLOWEST_MACHINE * seconds + _LOADING_SECONDS


@dataclass(slots=True)
class _Meter:
    """The work done so far, in microseconds. A deadline and all its shares have one between them."""

    spent: int = 0


class Deadline:
    """A limit on work, in nominal seconds."""

    __slots__ = ("_backstop", "_ends", "_meter", "_next_look")

    def __init__(self, meter: _Meter, ends: float, backstop: Backstop) -> None:
        self._meter, self._ends, self._backstop = meter, ends, backstop
        self._next_look = 0.0

    @staticmethod
    def after(seconds: float | None) -> Deadline:
        """A budget of its own. Within a step use `share`, so that the work counts towards the step's limit."""
        seconds = math.inf if seconds is None else seconds
        return Deadline(_Meter(), seconds * MICROSECONDS, Backstop.after(processor_allowance(seconds)))

    @property
    def spent(self) -> float:
        """The work charged so far to the whole budget that this is a share of."""
        return self._meter.spent / MICROSECONDS

    @property
    def remaining(self) -> float:
        """The nominal seconds of work that are left. It is 0 once the clock has struck."""
        if self._meter.spent >= self._ends or (time.monotonic() >= self._next_look and self._clock_has_struck()):
            return 0.0
        return (self._ends - self._meter.spent) / MICROSECONDS

    def share(self, fraction: float, at_most: float = math.inf) -> Deadline:
        """An earlier deadline for one stage, which leaves work for the stages after it.

        The stage gets this fraction of the remaining work, and `at_most` seconds. What it spends counts here too.
        """
        if math.isinf(self._ends):
            return Deadline.after(at_most)
        seconds = min(self.remaining * fraction, at_most)
        # A stage that the clock must stop leaves some time for the others too, but a small stage gets no tight limit.
        now = time.thread_time()
        processor_ends = now + (self._backstop.processor_ends - now) * (1 + min(fraction, 1)) / 2
        backstop = Backstop(processor_ends, self._backstop.wall_ends)
        return Deadline(self._meter, self._meter.spent + seconds * MICROSECONDS, backstop)

    def charge(self, cost: float) -> None:
        """Count `cost` microseconds of work that is done already. The next `check` raises if it was too much."""
        self._meter.spent += int(cost)

    def check(self, cost: float = USUAL_COST) -> None:
        """Raise `OutOfTime` if the budget is used up, and otherwise charge `cost` microseconds of work."""
        meter = self._meter
        if meter.spent >= self._ends or (time.monotonic() >= self._next_look and self._clock_has_struck()):
            raise OutOfTime("the time limit was reached")
        meter.spent += int(cost)

    def _clock_has_struck(self) -> bool:
        """Whether the backstop has run out. If not, the clocks are next read when it could first have."""
        remaining = self._backstop.remaining
        self._next_look = time.monotonic() + remaining
        if not remaining:
            interrupt(CLOCK_STRUCK)
        return not remaining


NEVER = Deadline.after(None)
