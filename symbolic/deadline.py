"""The time limit that every long loop looks at."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass

from eqcheck.symbolic.errors import OutOfTime


@dataclass(frozen=True, slots=True)
class Deadline:
    ends: float

    @staticmethod
    def after(seconds: float | None) -> Deadline:
        return Deadline(math.inf if seconds is None else time.monotonic() + seconds)

    @property
    def remaining(self) -> float:
        return max(0.0, self.ends - time.monotonic())

    def share(self, fraction: float, at_most: float = math.inf) -> Deadline:
        """An earlier deadline for one stage, which leaves time for the stages after it."""
        return Deadline.after(min(self.remaining * fraction, at_most))

    def check(self) -> None:
        if time.monotonic() >= self.ends:
            raise OutOfTime("the time limit was reached")


NEVER = Deadline(math.inf)
