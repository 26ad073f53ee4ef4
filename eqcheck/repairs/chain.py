"""Corrections of a whole claim. The member that broke the chain is edited, and then every step is checked."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain

from eqcheck.judgement.judge import try_out
from eqcheck.judgement.reduction import reduce
from eqcheck.numeric.falsifier import Outcome, Refutation, Survival, falsify
from eqcheck.numeric.witness import Witness
from eqcheck.repairs.budget import CHECK, Budget
from eqcheck.repairs.leftovers import with_leftovers
from eqcheck.repairs.normal_laws import with_true_parameters
from eqcheck.repairs.shapes import well_formed_drafts
from eqcheck.repairs.steps import Draft, FalseStep
from eqcheck.symbolic.errors import BadDeclaration, IllFormed, OutOfTime, Unsupported
from eqcheck.symbolic.probability.roles import is_abstract
from eqcheck.symbolic.problem import Claim
from eqcheck.symbolic.reading import Step
from eqcheck.symbolic.tree.shapes import shape

MOST_FIXES = 3
MOST_BROKEN_STEPS = 8
RIVAL_COST = 0.25
"""How much less likely than the first fix another may be."""
_PROBABILITY_RIVAL_COST = 0.05
"""The same among the slips of probability."""
_UNLIKELY_SIDE_COST = 1.5
"""Added to an edit of the side that the neighbouring steps do not blame."""
_LEFT_SIDE_COST = 0.25
"""Added to an edit of the left side when nothing tells the sides apart: the result is usually on the right."""
_LAST_RESORT_COST = 4.0
_MOST_DEAD_ENDS = 3
"""How many fixes of the first broken step may fail further down the chain before the search gives up."""


@dataclass
class ChainRepairer:
    """A depth-first search: fix the first broken step, read the new text, and go on to the next broken step."""

    budget: Budget
    suspect: int | None = None
    """The side of the first step that its surroundings blame, if they do."""
    ceiling: float = math.inf
    """What an edit may cost."""
    outcomes: dict[Claim, Outcome | None] = field(default_factory=dict)
    tolerates_doubts: bool = False
    partial: list[Draft] = field(default_factory=list)
    """Drafts in which the first broken step holds, although a later one does not."""
    false_steps: dict[tuple[str, int], FalseStep] = field(default_factory=dict)

    def outcome(self, claim: Claim) -> Outcome | None:
        """What the falsifier makes of the claim, cached. None if its declarations cannot be met."""
        if claim not in self.outcomes:
            self.budget.spend(CHECK / 3)
            try:
                self.outcomes[claim] = try_out(claim, self.budget.deadline.share(0.5)).outcome
            except BadDeclaration:
                self.outcomes[claim] = None
        return self.outcomes[claim]

    def is_broken(self, step: Step) -> bool:
        """Whether the step is ill-formed, or has a counterexample that no doubt excuses."""
        if isinstance(step.claim, Claim):
            return (self.tolerates_doubts or not step.doubts) and isinstance(self.outcome(step.claim), Refutation)
        return isinstance(step.claim, IllFormed)

    def holds(self, draft: Draft, place: int) -> bool:
        """Whether the step at `place` survives the falsifier, in a text that may be offered as a fix."""
        step = draft.reading.steps[place]
        return draft.admits(draft.text, step.left, step.right) and self._survives(step)

    def _survives(self, step: Step) -> bool:
        return isinstance(step.claim, Claim) and isinstance(self.outcome(step.claim), Survival)

    def fixes(self, draft: Draft, depth: int = 0) -> Iterator[Draft]:
        """The edited drafts in which no step is broken, likeliest first. `depth` counts the steps fixed so far."""
        steps = draft.reading.steps
        place = next((k for k, step in enumerate(steps) if self.is_broken(step)), None)
        if place is None:
            yield draft
            return
        if depth >= MOST_BROKEN_STEPS:
            return
        dead_ends = 0
        for mended in self._fixes_of_step(draft, place):
            if not all(self._is_no_worse(old, new) for old, new in zip(steps, mended.reading.steps, strict=True)):
                continue
            if any(map(self.is_broken, mended.reading.steps[:place])):
                continue
            if (fix := next(self.fixes(mended, depth + 1), None)) is not None:
                yield fix
                continue
            if depth == 0:
                self.partial.append(mended)
            dead_ends += 1
            if dead_ends == (1 if depth else _MOST_DEAD_ENDS):
                return

    def _is_no_worse(self, old: Step, new: Step) -> bool:
        """Whether the step is untouched, or still gets a verdict.

        An edit may not hide a failure by making it undecided.
        """
        untouched = (old.left, old.right) == (new.left, new.right)
        return untouched or self.is_broken(new) or self._survives(new)

    def _fixes_of_step(self, draft: Draft, place: int) -> Iterator[Draft]:
        """Drafts in which the step at `place` holds.

        An ill-formed step is first given a shape, and edited again if false.
        """
        if isinstance(draft.reading.steps[place].claim, Claim):
            yield from self._fixes_of_false_step(draft, place)
            return
        shaped_but_false = []
        for shaped in well_formed_drafts(draft, place, self.budget):
            if self.holds(shaped, place):
                yield shaped
                return
            if self.is_broken(shaped.reading.steps[place]):
                shaped_but_false.append(shaped)
        for shaped in shaped_but_false[:2]:
            yield from self._fixes_of_false_step(shaped, place)

    def false_step(self, draft: Draft, place: int) -> FalseStep:
        """The step with its witness and the sides to blame. It is cached, so that the diagnosis reuses its search."""
        if (draft.text, place) not in self.false_steps:
            witness = self._witness(draft.reading.steps[place])
            false = FalseStep(draft, place, self._penalties(draft, place), witness, self.budget)
            self.false_steps[draft.text, place] = false
        return self.false_steps[draft.text, place]

    def _fixes_of_false_step(self, draft: Draft, place: int) -> Iterator[Draft]:
        """Try another relation sign, then the slips of probability, then the general search.

        The first to succeed ends it.
        """
        false = self.false_step(draft, place)
        for text in false.other_signs():
            if (new := draft.rewritten(text, self.budget)) and self.holds(new, place):
                yield new
                return
        if is_abstract(false.claim) and (slips := list(self._fixes_of_probability(false))):
            yield from slips
            return
        if false.can_be_edited:
            yield from self._fixes_by_search(false)

    def _fixes_by_search(self, false: FalseStep) -> Iterator[Draft]:
        """The candidates of the `FixSearch` that survive the falsifier, or else the first last resort that does."""
        draft, place = false.draft, false.place
        with suppress(Unsupported):
            search, has_fix = false.search, False
            assert search.prefilter is not None
            search.ceiling = min(search.ceiling, self.ceiling)
            reserve = self.budget.steps / 8  # For the last resorts.
            self.budget.steps -= reserve
            with suppress(OutOfTime):
                for cost, text in search.candidates():
                    new = draft.rewritten(text, self.budget, cost)
                    if new is None:
                        continue
                    if self.holds(new, place):
                        search.ceiling, has_fix = min(search.ceiling, cost + RIVAL_COST), True
                        yield new
                    elif (witness := self._witness(new.reading.steps[place])) is not None:
                        # The prefilter let a false candidate through. This point will stop similar ones.
                        search.prefilter.add_witness(witness)
            self.budget.steps += reserve
            if has_fix or self.ceiling < _LAST_RESORT_COST:
                return
            for text in chain(with_true_parameters(false), with_leftovers(false)):
                if (new := draft.rewritten(text, self.budget, _LAST_RESORT_COST)) and self.holds(new, place):
                    yield new
                    return

    def _witness(self, step: Step) -> Witness | None:
        outcome = self.outcome(step.claim) if isinstance(step.claim, Claim) else None
        return outcome.witness if isinstance(outcome, Refutation) else None

    def _fixes_of_probability(self, false: FalseStep) -> Iterator[Draft]:
        """The drafts in which undoing one slip of probability makes the step hold.

        These slips are edits of the text, so each must be read again. They get half of the budget, and a quick test
        first.
        """
        ceiling, reserve = self.ceiling, self.budget.steps / 2
        self.budget.steps -= reserve
        with suppress(OutOfTime):
            for cost, text in false.slips_of_probability():
                if cost > ceiling:
                    break
                new = false.draft.rewritten(text, self.budget, cost)
                if new is None or not self._survives_quick_test(new.reading.steps[false.place]):
                    continue
                if self.holds(new, false.place):
                    ceiling = min(ceiling, cost + _PROBABILITY_RIVAL_COST)
                    yield new
        self.budget.steps += reserve

    def _survives_quick_test(self, step: Step) -> bool:
        if not isinstance(step.claim, Claim):
            return False
        try:
            return not isinstance(falsify(step.claim, self.budget.deadline, quick=True), Refutation)
        except BadDeclaration:
            return False

    def _penalties(self, draft: Draft, place: int) -> dict[int, float]:
        """The sides that may be edited (0 is the left), each with the extra cost of editing it.

        In `a = b = c`, a broken `b = c` is blamed on `c`, because `b` follows from the step before. A broken `a = b` is
        blamed mainly on `a` if `b = c` holds, and on `b` alone if `a = c` holds.
        """
        steps = draft.reading.steps
        step, following = steps[place], steps[place + 1] if place + 1 < len(steps) else None
        if place and steps[place - 1].right is step.left:
            return {1: 0.0}
        if not place and self.suspect is not None:
            return {self.suspect: 0.0, 1 - self.suspect: _UNLIKELY_SIDE_COST}
        if following is None or following.left is not step.right:
            return {1: 0.0, 0: _LEFT_SIDE_COST}
        if not self.is_broken(following):
            return {0: 0.0, 1: _UNLIKELY_SIDE_COST}
        return {1: 0.0} if self._holds_without_middle(step, following) else {1: 0.0, 0: _LEFT_SIDE_COST}

    def _holds_without_middle(self, first: Step, second: Step) -> bool:
        """For the steps `a = b` and `b = c`, whether `a = c` survives a quick test."""
        if not (isinstance(first.claim, Claim) and isinstance(second.claim, Claim)):
            return False
        has_new_names = not second.claim.givens.by_name.keys() <= first.claim.givens.by_name.keys()
        if has_new_names or shape(first.claim.left) != shape(second.claim.right):
            return False
        skipping = reduce(replace(first.claim, right=second.claim.right), self.budget.deadline).reduced
        return isinstance(falsify(skipping, self.budget.deadline, quick=True), Survival)
