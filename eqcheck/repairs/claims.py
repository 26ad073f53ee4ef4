"""Fixes and a diagnosis for a claim that is refuted or ill-formed."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from eqcheck.numeric.falsifier import Refutation
from eqcheck.numeric.witness import Witness
from eqcheck.repairs.budget import MOST_STEPS, Budget
from eqcheck.repairs.chain import MOST_FIXES, RIVAL_COST, ChainRepairer
from eqcheck.repairs.diagnosis import discrepancy, near_names, special_sizes
from eqcheck.repairs.steps import Draft
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.declarations import Scope
from eqcheck.symbolic.errors import Error, Span, Unsupported
from eqcheck.symbolic.problem import Claim
from eqcheck.symbolic.reading import Lines, Reading, readings

_MOST_OTHER_READINGS = 2
_PLAIN_SLIP = 1.5
"""A fix that costs no more needs no other reading."""


class Repairs(NamedTuple):
    fixes: tuple[str, ...] = ()
    """Whole corrected texts, likeliest first, each one read again and checked."""
    diagnosis: tuple[str, ...] = ()


def repair(draft: Draft, step: int, witness: Witness | None, deadline: Deadline, suspect: int | None = None) -> Repairs:
    """The fixes mend the whole chain, and the diagnosis is of `step`. `suspect` is a side, 0 or 1, to edit first."""
    claim, is_doubted = draft.reading.steps[step].claim, bool(draft.reading.steps[step].doubts)
    draft = replace(draft, tolerates_doubts=is_doubted)
    repairer = ChainRepairer(Budget(deadline.share(0.8)), suspect, tolerates_doubts=is_doubted)
    if isinstance(claim, Claim) and witness is not None:
        repairer.outcomes[claim] = Refutation(witness)
    fixes = _fixes(repairer, draft)
    with suppress(Error):
        # Where every reading fails, the author's is taken to be the one that the cheapest edit makes true.
        others = (each for each in readings(draft.text, draft.scope, draft.over, deadline) if _is_rival(each, draft))
        has_plain_fix = bool(fixes) and fixes[0].cost <= _PLAIN_SLIP
        for reading in () if has_plain_fix else islice(others, _MOST_OTHER_READINGS):
            ceiling = fixes[0].cost - RIVAL_COST if fixes else math.inf
            other = ChainRepairer(
                Budget(deadline.share(0.5), MOST_STEPS / 2), suspect, ceiling, repairer.outcomes, is_doubted
            )
            likelier = [fix for fix in _fixes(other, replace(draft, reading=reading)) if fix.cost <= ceiling]
            fixes = likelier or fixes
    repairer.budget.deadline, repairer.budget.steps = deadline.share(0.8), MOST_STEPS / 10
    diagnosis: list[str] = []
    with suppress(Error):
        for sentence in _diagnosis(repairer, draft, step, is_mended=bool(fixes)):
            diagnosis.append(sentence)  # One at a time, so that running out of time loses only the rest.
    return Repairs(tuple(fix.text for fix in fixes), tuple(diagnosis))


def small_edits(
    text: str,
    scope: Scope,
    over: Lines,
    deadline: Deadline,
    ceiling: float,
    suspect: int | None,
    accepts: Callable[[str, bool], bool],
    is_editable: Callable[[Span], bool],
) -> list[Draft]:
    """The fixes of one step that cost at most `ceiling`, whatever doubts there are about its reading."""
    with suppress(Error):
        for reading in islice(readings(text, scope, over, deadline), 1 + _MOST_OTHER_READINGS):
            repairer = ChainRepairer(Budget(deadline), suspect, ceiling, tolerates_doubts=True)
            draft = Draft(text, reading, scope, over, tolerates_doubts=True, accepts=accepts, is_editable=is_editable)
            if fixes := [fix for fix in _fixes(repairer, draft) if fix.cost <= ceiling]:
                return fixes
    return []


def _fixes(repairer: ChainRepairer, draft: Draft) -> list[Draft]:
    """Up to `MOST_FIXES` distinct fixes. Those found before the budget runs out are kept."""
    fixes: list[Draft] = []
    with suppress(Error):
        for fix in repairer.fixes(draft):
            if all(fix.text != known.text for known in (draft, *fixes)):
                fixes.append(fix)
            repairer.budget.wind_down()
            if len(fixes) == MOST_FIXES:
                break
    return fixes


def _is_rival(reading: Reading, draft: Draft) -> bool:
    """Whether the reading resolves the notation otherwise than the draft's does, and all its steps are well-formed."""
    is_sensible = all(isinstance(step.claim, Claim) for step in reading.steps)
    return is_sensible and reading.conventions != draft.reading.conventions


def _diagnosis(repairer: ChainRepairer, draft: Draft, place: int, is_mended: bool) -> Iterator[str]:
    """The sentences that explain the failure of the step at `place`.

    The slower ones are sought only if there is no fix.
    """
    step, reader = draft.reading.steps[place], draft.reading.reader
    for partial in () if is_mended else repairer.partial[:1]:
        if (new := partial.reading.steps[place]).latex != step.latex and repairer.holds(partial, place):
            yield f"this step holds as {new.latex}, but the chain then fails further on"
    if not isinstance(step.claim, Claim) or reader is None:
        return
    yield from near_names(step.claim, reader, repairer.budget)
    false = repairer.false_step(draft, place)
    with suppress(Unsupported):
        if false.can_be_edited and (sentence := discrepancy(false, by_algebra=not is_mended)):
            yield sentence
    if not is_mended and false.witness is not None:
        yield from special_sizes(false.witness.claim, repairer.budget)
