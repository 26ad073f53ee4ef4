"""Claims with abstract densities and means: tried on finite tables, or worked out under a stated model."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from eqcheck.judgement.faults import guarded
from eqcheck.numeric.falsifier import Inconclusive, Outcome, Refutation, Survival
from eqcheck.numeric.probability.refute import falsify_on_tables
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import Error, Unsupported
from eqcheck.symbolic.probability.expansion import Expansion
from eqcheck.symbolic.probability.sequences import unrollings
from eqcheck.symbolic.probability.stated import Substitution, is_stated, under_the_model
from eqcheck.symbolic.probability.tables import Design, Tables
from eqcheck.symbolic.problem import Claim
from eqcheck.symbolic.tree.nodes import Expr


def try_on_tables(claim: Claim, deadline: Deadline, try_ordinary: Callable[[Claim], Outcome]) -> Outcome | Claim:
    """The outcome for every law. If that settles nothing and a model is stated, the ordinary claim that it makes."""
    outcome = guarded(falsify_on_tables, claim, deadline.share(0.5) if is_stated(claim) else deadline)
    if isinstance(outcome, Survival | Refutation):
        return outcome
    if not is_stated(claim):
        return Inconclusive.because(outcome) if isinstance(outcome, Error) else outcome
    stated = guarded(under_the_model, claim, deadline)
    if not isinstance(stated, Error):
        return stated
    sampled = guarded(_on_small_samples, claim, deadline, try_ordinary)
    return sampled if isinstance(sampled, Survival | Refutation) else Inconclusive.because(stated)


def _on_small_samples(claim: Claim, deadline: Deadline, try_ordinary: Callable[[Claim], Outcome]) -> Outcome | None:
    """The outcome under the model with each family written out for two small lengths. None if there is no family.

    A model may give a result for these although it gives none for a family of any length.
    """
    samples = [each for each in islice(unrollings(claim), 2) if each.sizes]
    for sample in samples:
        outcome = try_ordinary(under_the_model(sample.claim, deadline))
        if isinstance(outcome, Refutation):
            sizes = {name: str(size) for name, size in sample.sizes.items()}
            return Refutation(replace(outcome.witness, values={**sizes, **outcome.witness.values}))
        if not isinstance(outcome, Survival):
            return outcome
    return Survival(f"it holds under the model at {' and at '.join(map(str, samples))}") if samples else None


def as_ordinary(claim: Claim, deadline: Deadline) -> tuple[Claim, Callable[[Expr], Expr]]:
    """A claim without abstract laws that fails if this one does, and the function that converts an edited side.

    Repairs need these. It uses the stated model if there is one, with families written out if need be, and otherwise a
    finite joint table.
    """
    with suppress(Unsupported):
        if is_stated(claim):
            return under_the_model(claim, deadline), Substitution(claim, deadline).visit
    unrolled = max(islice(unrollings(claim), 2), key=lambda each: sum(each.sizes.values()), default=None)
    if unrolled is not None and is_stated(claim):
        model = Substitution(unrolled.claim, deadline)
        return under_the_model(unrolled.claim, deadline), lambda side: model.visit(unrolled.written_out(side))
    if unrolled is None or claim.operator == "propto":
        raise Unsupported("the sides have no values of their own on a table")
    expansion = Expansion(unrolled.claim)
    tables = Tables(expansion, Design(listed=unrolled.listed), deadline)
    return tables.claim, lambda side: tables.edited(expansion.expand(unrolled.written_out(side)))
