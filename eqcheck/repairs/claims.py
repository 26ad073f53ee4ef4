"""Fixes and a diagnosis for a claim that is refuted or ill-formed."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from eqcheck.numeric.falsifier import Refutation
from eqcheck.numeric.witness import Witness
from eqcheck.repairs.budget import MOST_STEPS, Budget
from eqcheck.repairs.chain import MOST_FIXES, Mender
from eqcheck.repairs.diagnosis import discrepancy, near_names, special_sizes
from eqcheck.repairs.steps import Draft
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.declarations import Scope
from eqcheck.symbolic.errors import Error, Unsupported
from eqcheck.symbolic.problem import Claim
from eqcheck.symbolic.reading import Lines, Reading


class Repairs(NamedTuple):
    fixes: tuple[str, ...] = ()
    """Whole corrected texts, likeliest first, each one read again and checked."""
    diagnosis: tuple[str, ...] = ()


def repair(
    text: str, scope: Scope, over: Lines, reading: Reading, step: int, witness: Witness | None, deadline: Deadline
) -> Repairs:
    """The fixes mend the whole chain, and the diagnosis is of `step`."""
    draft, claim = Draft(text, reading, scope, over), reading.steps[step].claim
    mender = Mender(Budget(deadline.share(0.8)))
    if isinstance(claim, Claim) and witness is not None:
        mender.outcomes[claim] = Refutation(witness)
    fixes: list[str] = []
    with suppress(Error):
        for fix in mender.fixes(draft):
            fixes += [fix] * (fix != text and fix not in fixes)
            mender.budget.wind_down()
            if len(fixes) == MOST_FIXES:
                break
    mender.budget.deadline, mender.budget.steps = deadline.share(0.8), MOST_STEPS / 10
    diagnosis: list[str] = []
    with suppress(Error):
        for sentence in _diagnosis(mender, draft, step, is_mended=bool(fixes)):
            diagnosis.append(sentence)  # One at a time, so that running out of time loses only the rest.
    return Repairs(tuple(fixes), tuple(diagnosis))


def _diagnosis(mender: Mender, draft: Draft, place: int, is_mended: bool) -> Iterator[str]:
    step, reader = draft.reading.steps[place], draft.reading.reader
    for partial in () if is_mended else mender.partial[:1]:
        if (new := partial.reading.steps[place]).latex != step.latex and mender.holds(new):
            yield f"this step holds as {new.latex}, but the chain then fails further on"
    if not isinstance(step.claim, Claim) or reader is None:
        return
    yield from near_names(step.claim, reader)
    false = mender.false_step(draft, place)
    with suppress(Unsupported):
        yield from filter(None, [discrepancy(false, by_algebra=not is_mended)] if false.can_be_edited else ())
    if not is_mended and false.witness is not None:
        yield from special_sizes(false.witness.claim, mender.budget)
