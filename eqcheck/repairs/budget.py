"""How much a search may do. It counts steps, so that a repair does not depend on the speed of the machine."""

from __future__ import annotations

from dataclasses import dataclass

from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.declarations import Scope
from eqcheck.symbolic.errors import OutOfTime

MOST_STEPS = 12_000
"""A step is one evaluation of an edited side of ordinary length."""
CLOSED_FORM = 120
"""The steps that the closed form of one edited integral is charged."""
CHECK = 300
"""The steps of a full check. A run of the falsifier or a test of a density is charged a fraction of it."""
_STEPS_FOR_RIVALS = 600
_STEP_COST = 120
"""In microseconds, beside what the evaluation itself charges."""


@dataclass
class Budget:
    deadline: Deadline
    steps: float = MOST_STEPS

    def spend_on_reading(self, text: str, scope: Scope) -> None:
        """Charge for reading `text`, by its length and that of the declarations, which are read again each time."""
        self.spend(10 + (len(text) + sum(len(each.source) for each in scope.declarations)) / 8)

    def wind_down(self) -> None:
        """Cut the remaining steps once a fix is known: further fixes are worth only a little more search."""
        self.steps = min(self.steps, _STEPS_FOR_RIVALS)

    def spend(self, steps: float = 1) -> None:
        self.deadline.check(_STEP_COST)
        self.steps -= steps
        if self.steps < 0:
            raise OutOfTime("the search for a repair has used its steps")
