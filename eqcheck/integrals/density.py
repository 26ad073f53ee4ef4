"""`eqcheck.verify_density`: whether a written density has mass 1, and the corrected density if it has not."""

from __future__ import annotations

from dataclasses import replace

from eqcheck.claims.inputs import as_latex, deadline_after
from eqcheck.claims.kernels import judge_kernel
from eqcheck.integrals.mass import MassCheck, check_mass
from eqcheck.judgement.faults import noting_interruptions
from eqcheck.judgement.judge import verdict_on_error
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.declarations import Scope, declare
from eqcheck.symbolic.errors import Unreadable
from eqcheck.symbolic.problem import Kernel
from eqcheck.symbolic.reading import Lines
from eqcheck.verdict import Verdict


@noting_interruptions
def verify_density(
    density: object, over: Lines, let: Lines = (), timeout: float | None = 10, repair: bool = True
) -> Verdict:
    """Whether the density is nowhere negative and has mass 1, for all declared values of its parameters.

    `density` is LaTeX or a SymPy expression. `repair=False` skips the search for fixes. Only a bad declaration
    raises, as `eqcheck.InputError`.
    """
    deadline = deadline_after(timeout)
    try:
        text, let, over = as_latex(density, let, over)
    except Unreadable as error:
        return verdict_on_error(error)
    return judge_density(text, declare(let), over, deadline, repair)


def judge_density(text: str, scope: Scope, over: Lines, deadline: Deadline, repair: bool = True) -> Verdict:
    """The verdict on a density in LaTeX, over all its readings.

    One that is refuted gets fixes, unless it only lacks a condition.
    """
    checks: list[MassCheck] = []

    def judge(kernel: Kernel) -> Verdict:
        checks.append(check_mass(kernel, deadline.share(0.7)))
        return checks[-1].verdict

    verdict = judge_kernel(text, scope, over, judge, deadline)
    refutation = next((each for each in checks if each.verdict.witness is verdict.witness), None)
    if not repair or verdict.witness is None or refutation is None or refutation.lacks_condition:
        return verdict
    from eqcheck.repairs import repair_density

    def holds(candidate: str) -> bool:
        return bool(judge_density(candidate, scope, over, deadline.share(0.6), repair=False))

    repairs = repair_density(text, scope, over, refutation.mass, holds, deadline, verdict.witness.point)
    return replace(verdict, fixes=tuple(repairs.fixes), reason="; ".join((verdict.reason, *repairs.diagnosis)))
