"""The finite models on which a claim about unknown laws is tried, and what their outcomes come to."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from eqcheck.numeric.evaluation import NUMBERS, Evaluator, Undefined
from eqcheck.numeric.evaluation.relations import surely_nonzero
from eqcheck.numeric.falsifier import Inconclusive, Outcome, Refutation, Survival, falsify
from eqcheck.numeric.precision import ball_precision
from eqcheck.numeric.probability.witness import as_tables
from eqcheck.numeric.witness import Witness
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import BadDeclaration, OutOfTime, Unsupported
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.probability.expansion import Expansion
from eqcheck.symbolic.probability.objectives import about_objectives
from eqcheck.symbolic.probability.sequences import Unrolled, unrollings
from eqcheck.symbolic.probability.tables import Design, Tables
from eqcheck.symbolic.problem import Claim
from eqcheck.symbolic.tree.build import is_zero
from eqcheck.symbolic.tree.nodes import MINUS_ONE, ONE, Add, Apply, Mean, Pow, Relation, Symbol, Total
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import depends_on, free_names, is_probabilistic, subtrees

_MOST_UNROLLINGS = 2
_MOST_VARIABLES_WITH_THREE_STATES = 4
_STATES_FOR_AN_INVERSE = 5
"""A covariance matrix is singular unless the vector takes more values than it has entries."""
_MOST_COINCIDENCES = 3
_MOST_STATES_FOR_EQUATIONS = 8
_BITS = 128


def falsify_on_tables(claim: Claim, deadline: Deadline, quick: bool = False, design: Design | None = None) -> Outcome:
    """Searches for a finite joint law under which a claim about unknown laws fails.

    A sequence of random variables of any length is first unrolled to a few short ones, and the claim must survive them
    all. Once it has survived one, a length that the tables cannot take ends the search, and is no objection.
    """
    if claim.operator == "!=":
        return Inconclusive("that two things differ is not meant of every law")
    design = design or Design()
    survivals: list[tuple[Unrolled, Survival]] = []
    try:
        for unrolled in islice(unrollings(about_objectives(claim)), _MOST_UNROLLINGS):
            try:
                outcome = _falsify_unrolled(unrolled, replace(design, listed=unrolled.listed), deadline, quick)
            except Unsupported:
                if not survivals:
                    raise
                break
            if not isinstance(outcome, Survival):
                return outcome
            survivals.append((unrolled, outcome))
    except Unsupported as error:
        return Inconclusive(str(error), admissible=True)
    except BadDeclaration:
        if not is_probabilistic(*(assumption.relation for assumption in claim.givens.assumptions)):
            raise
        # P(A ∩ B) = 0 contradicts only the tables.
        return Inconclusive("no table of positive probabilities meets the declarations")
    except OutOfTime as error:
        return Inconclusive.because(error)
    if not survivals:
        return Inconclusive("no short sequence of random variables fits the claim")
    if beyond := _beyond_small_tables(claim):
        return Inconclusive(beyond, admissible=True)
    lengths = [str(survivor) for survivor, _ in survivals if survivor.sizes]
    return Survival("it holds on random finite tables" + (f", at {' and at '.join(lengths)}" if lengths else ""))


def _beyond_small_tables(claim: Claim) -> str | None:
    """Why survival on the tables says little of this inequality, or None if it counts.

    The tables have only a few states, whose probabilities are all positive.
    """
    if claim.operator in ("<", ">"):
        return "a strict inequality may fail for a law with one value, which the tables leave out"
    if claim.operator not in ("<=", ">="):
        return None
    terms = [term for side in (claim.left, claim.right) for term in (side.terms if isinstance(side, Add) else (side,))]
    numbers = [term for term in terms if not free_names(term) and not is_probabilistic(term) and not is_zero(term)]
    bodies = (node.body for node in subtrees(claim.left, claim.right) if isinstance(node, Mean | Total))
    # A probability is held against 1, but an entropy grows with the number of states.
    if any(term not in (ONE, MINUS_ONE) for term in numbers) or (numbers and is_probabilistic(*bodies)):
        return "a bound by a number may fail only for a law with many values or with rare ones"
    return None


def _falsify_unrolled(unrolled: Unrolled, design: Design, deadline: Deadline, quick: bool) -> Outcome:
    """Runs the falsifier on each of `_models`. A refutation on one decides, and otherwise a survival on one does.

    Either is inconclusive if the tables may be its cause: a failure that real laws need not share, or a survival that
    rests on independence or on a case that the models leave out.
    """
    first = Tables(Expansion(unrolled.claim), design, deadline)
    overall: Outcome = Inconclusive("it has not been tried")
    for tables in _models(first):
        # A false equation fails almost everywhere, so after one full search a few points are enough.
        is_repeat = isinstance(overall, Survival) and tables.claim.operator == "="
        outcome = falsify(tables.claim, deadline, quick=quick or is_repeat)
        if isinstance(outcome, Refutation):
            if doubt := _why_not_a_counterexample(tables, outcome.witness, deadline):
                return Inconclusive(doubt, admissible=True)
            return Refutation(as_tables(outcome.witness, tables, unrolled.sizes))
        if isinstance(outcome, Survival) and not tables.is_general:
            return Inconclusive("it holds on tables with more independence than is declared", admissible=True)
        if isinstance(outcome, Survival) or not isinstance(overall, Survival):
            overall = outcome
        if quick and isinstance(overall, Survival):
            break
    if isinstance(overall, Survival) and not quick and (doubt := _failure_left_out(first)):
        return Inconclusive(doubt, admissible=True)
    return overall


def _failure_left_out(first: Tables) -> str | None:
    """How the claim fails in a case that `_models` leave out: where two values coincide, or limits are reversed.

    An author may take it for granted that these do not occur, so they refute nothing.
    """
    expansion, design, deadline = first.expansion, first.design, first.deadline

    def fails(expanded: Expansion, variant: Design) -> bool:
        try:
            claim = Tables(expanded, variant, deadline).claim
            return isinstance(falsify(claim, deadline, quick=claim.operator == "="), Refutation)
        except (Unsupported, BadDeclaration):
            return False

    for name, other in first.values_kept_apart()[:_MOST_COINCIDENCES]:
        if fails(expansion, replace(design, coinciding=(name, other))):
            return f"it holds if {latex(Relation('!=', name, other))}, which is not declared"
    if expansion.ordered_limits and fails(Expansion(expansion.claim, limits_in_order=False), design):
        return f"it holds if {' and '.join(map(latex, dict.fromkeys(expansion.ordered_limits)))}, which is not declared"
    return None


def _models(first: Tables) -> Iterator[Tables]:
    """The finite models to try, simplest first.

    Two states give the plainest witness. Three states of unequal widths come next, if that stays small, since any
    function of two values is linear. A claim with a matrix inverse gets a model with more states too. So does a
    variable whose values must meet several equations, as under E[X | Y] = E[X]: with few states it would be constant.
    """
    expansion, design, deadline = first.expansion, first.design, first.deadline
    yield first
    equations = [each.relation for each in first.claim.givens.assumptions if each.relation.operator == "="]
    states = 3 if len(first.values) + len(equations) <= _MOST_VARIABLES_WITH_THREE_STATES else 2
    try:
        second = Tables(expansion, replace(design, states=states, is_weighted=True), deadline)
    except Unsupported:
        second = Tables(expansion, replace(design, is_weighted=True), deadline)
    if second.claim != first.claim:
        yield second
    inverts = any(isinstance(node, Pow) and not is_scalar(node) for node in subtrees(expansion.left, expansion.right))
    if inverts and len(first.values) <= 2:
        yield Tables(expansion, replace(design, states=_STATES_FOR_AN_INVERSE), deadline)
    for space, values in first.values.items():
        names = [value for value in values if isinstance(value, Symbol)]
        count = sum(depends_on(equation, *names) for equation in equations)
        if count > 1:
            states = min(count + 2, _MOST_STATES_FOR_EQUATIONS)
            with suppress(Unsupported):
                yield Tables(expansion, replace(design, states_of=((space, states),)), deadline)


def _why_not_a_counterexample(tables: Tables, witness: Witness, deadline: Deadline) -> str | None:
    """Why a failure on these tables need not be a failure for the laws that the claim is about, or None if it is one.

    A table is a model of any law whose states are only labels. A continuous variable that is used as a number is a
    limit of narrow cells, so there the gap between the sides must not depend on the widths of the cells.
    """
    expansion = tables.expansion
    if expansion.has_formulas:
        return "it does not hold for every law, and the stated laws could not be worked out"
    applied = (
        node
        for assumption in expansion.assumptions
        for node in subtrees(assumption.relation)
        if isinstance(node, Apply)
    )
    if any(node.name not in tables.functions and not expansion.is_marginal(node) for node in applied):
        return "what is assumed of a function could only be kept at one point"
    if computed := [value for value in tables.free if not isinstance(value, Symbol) and free_names(value)]:
        return f"a finite table cannot tell the value {latex(computed[0])} from any other"
    continuous = [name for name in expansion.continuous if tables.uses_numbers(name)]
    # These are not known to be either discrete or continuous.
    undecided = [
        name
        for name in tables.values
        if tables.has_widths(name) and name not in map(tables.space, expansion.continuous)
    ]
    if not continuous and not (tables.design.is_weighted and undecided):
        return None
    # The same witness, with equal widths in place of unequal ones or the reverse.
    reweighted = Tables(expansion, replace(tables.design, is_weighted=not tables.design.is_weighted), deadline).claim
    with ball_precision(_BITS):
        scope = Evaluator(NUMBERS, witness.point, deadline)
        try:
            gaps = [scope.value(each.left - each.right) for each in (tables.claim, reweighted)]
            if not surely_nonzero(gaps[0] - gaps[1]):
                return None
        except (Undefined, Unsupported):
            pass
    if continuous:
        return f"it needs a continuous law of {continuous[0]}, which a finite table is not"
    return f"it depends on whether {undecided[0]} is discrete or continuous"
