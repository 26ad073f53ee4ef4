"""Fixes and a diagnosis for a claim that is refuted or ill-formed."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from eqcheck.numeric.falsifier import Refutation
from eqcheck.numeric.witness import Witness
from eqcheck.repairs.budget import MOST_STEPS, Budget
from eqcheck.repairs.chain import MOST_FIXES, Mender
from eqcheck.repairs.diagnosis import discrepancy, special_sizes
from eqcheck.repairs.steps import Draft
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.declarations import Scope
from eqcheck.symbolic.errors import Error
from eqcheck.symbolic.problem import Claim
from eqcheck.symbolic.reading import Lines, Reading


class Repairs(NamedTuple):
    fixes: tuple[str, ...] = ()
    """Whole corrected texts, likeliest first, each one read again and checked."""
    diagnosis: tuple[str, ...] = ()


def repair(
    text: str, scope: Scope, over: Lines, reading: Reading, step: int, witness: Witness | None, deadline: Deadline
) -> Repairs:
    """The fixes mend the whole chain, and the diagnosis is of `step`. Whatever goes wrong, the verdict stands."""
    draft, claim = Draft(text, reading, scope, over), reading.steps[step].claim
    mender = Mender(Budget(deadline.share(0.8)))
    if isinstance(claim, Claim) and witness is not None:
        mender.outcomes[claim] = Refutation(witness)
    fixes: list[str] = []
    with suppress(Error, RecursionError):
        for fix in mender.fixes(draft):
            fixes += [fix] * (fix != text and fix not in fixes)
            mender.budget.wind_down()
            if len(fixes) == MOST_FIXES:
                break
    diagnosis: list[str] = []
    mender.budget.deadline, mender.budget.steps = deadline.share(0.8), MOST_STEPS / 10
    for mended in mender.partial[: not fixes]:
        old, new = reading.steps[step], mended.reading.steps[step]
        if mender.outcomes.get(new.claim) is not None and not mender.is_broken(new) and old.latex != new.latex:  # type: ignore[call-overload]
            diagnosis.append(f"this step holds as {new.latex}, but the chain then fails further on")
    if isinstance(claim, Claim):
        with suppress(Error, RecursionError):
            false = mender.false_step(draft, step)
            diagnosis += filter(None, [false.can_be_edited and discrepancy(false, by_algebra=not fixes)])
        with suppress(Error, RecursionError):
            diagnosis += special_sizes(witness.claim if witness else claim, mender.budget) if not fixes else ()
    return Repairs(tuple(fixes), tuple(diagnosis))
