"""A counterexample that rests on a guess of ours is no refutation."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from eqcheck.claims.usual import Problem, usual_condition, written_out_sizes
from eqcheck.judgement.faults import guarded
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.doubts import Code, Doubt
from eqcheck.symbolic.errors import Error, OutOfTime
from eqcheck.symbolic.problem import Claim
from eqcheck.symbolic.tree.nodes import Expr, Kind
from eqcheck.symbolic.tree.walk import free_symbols
from eqcheck.verdict import Cause, Status, Verdict


def excused(verdict: Verdict, reason: str, cause: Cause | None = None, doubts: Sequence[Doubt] = ()) -> Verdict:
    """The verdict made `undecided`. A failure stays at hand as `withheld`."""
    return replace(
        verdict,
        status=Status.UNDECIDED,
        method="",
        reason=reason,
        cause=cause,
        witness=None,
        fixes=(),
        doubts=(*verdict.doubts, *doubts),
        withheld=verdict if verdict.status.fails else verdict.withheld,
    )


def for_want_of(refutation: Verdict, condition: str) -> Verdict:
    """The refutation made `undecided`, because the claim holds under this undeclared condition."""
    doubt = Doubt(Code.DEFAULT, f"holds if {condition}, which is not declared", remedy=f"declare that {condition}")
    return excused(refutation, doubt.message, Cause.CONDITION, [doubt])


def unless_assumed(refutation: Verdict, claim: Claim, doubts: Sequence[Doubt], deadline: Deadline) -> Verdict:
    """The refutation stands if nothing that authors assume of undeclared random variables makes the claim hold."""
    from eqcheck.numeric.probability import excuses

    condition = None if doubts else guarded(excuses.missing_condition, claim, deadline)
    if isinstance(condition, str):
        return for_want_of(refutation, condition)
    doubts_about_laws = guarded(lambda: list(excuses.doubts(claim, deadline)))
    if isinstance(condition, Error):
        return _excused_by_error(refutation, condition)
    if isinstance(doubts_about_laws, Error):
        return _excused_by_error(refutation, doubts_about_laws)
    all_doubts = [*doubts, *doubts_about_laws]
    return _excused_by_doubts(refutation, all_doubts) if all_doubts else refutation


def _excused_by_error(refutation: Verdict, error: Error) -> Verdict:
    return excused(refutation, str(error), Cause.TIME if isinstance(error, OutOfTime) else None)


def _excused_by_doubts(refutation: Verdict, doubts: Sequence[Doubt]) -> Verdict:
    return excused(refutation, f"{doubts[0]}, so a counterexample proves nothing", doubts=doubts)


def unless_meant_in_general(refutation: Verdict, claim: Claim, holds: Callable[[Claim], bool]) -> Verdict:
    r"""The refutation stands unless the claim is a `\ne` between two formulas that do differ somewhere.

    `AB \ne BA` says that the two are not always equal, while `x^2 + 1 \ne 0` says that they never are.
    """
    compares_formulas = claim.operator == "!=" and all(map(_has_variables, (claim.left, claim.right)))
    if not compares_formulas or holds(replace(claim, operator="=")):
        return refutation
    doubt = Doubt(Code.WEAKER_SIGN, "the sides differ in general, although they are equal at some values")
    return excused(refutation, doubt.message, doubts=[doubt])


def _has_variables(side: Expr) -> bool:
    return any(symbol.kind is not Kind.DIMENSION for symbol in free_symbols(side))


def unless_guessed(
    refutation: Verdict,
    problem: Problem,
    doubts: Sequence[Doubt],
    holds: Callable[[Problem], bool],
    deadline: Deadline,
    loose: Collection[str] = (),
) -> Verdict:
    """The refutation stands if the reading had no doubts, and no narrower default for an undeclared name `holds`."""
    if doubts:
        return _excused_by_doubts(refutation, doubts)
    if guessed := [variable for variable in problem.givens.variables if variable.guessed]:
        if condition := usual_condition(problem, guessed, holds, loose) or written_out_sizes(problem, guessed, holds):
            return for_want_of(refutation, condition)
        if not deadline.remaining:
            return excused(refutation, "the time limit was reached before other defaults had been tried", Cause.TIME)
    return refutation
