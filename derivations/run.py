"""A derivation's steps into a report."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from eqcheck.derivations.steps import Part, Step
from eqcheck.documents.report import Check
from eqcheck.symbolic.errors import Error
from eqcheck.verdict import Status, Verdict


def run(parts: Sequence[Part], progress: Callable[[int, int], None] | None = None) -> tuple[Check, ...]:
    steps = [(part.heading, step) for part in parts for step in part.steps]
    checks: list[Check] = []
    for done, (heading, step) in enumerate(steps, 1):
        checks += [replace(check, part=heading) for check in _checks(step)]
        if progress:
            progress(done, len(steps))
    return tuple(checks)


def _checks(step: Step) -> list[Check]:
    checks: list[Check] = []
    try:
        checks.extend(step.checks())
    except Error as error:
        checks.append(Check(Verdict(Status.UNDECIDED, reason=str(error)), label=step.label, title=step.title))
    return checks
