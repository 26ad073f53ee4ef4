"""A written kernel or density: its likeliest reading, or a verdict over all of them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

from eqcheck.claims.excuses import unless_guessed
from eqcheck.claims.inputs import as_latex
from eqcheck.claims.ranking import Fit, against_likelier, rank, with_conventions
from eqcheck.judgement.judge import verdict_on_error
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.declarations import Scope
from eqcheck.symbolic.errors import BadDeclaration, Error, OutOfTime, Unreadable
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.problem import Kernel
from eqcheck.symbolic.reading import KernelReading, Lines, defaults_of, kernel_readings, read_kernel
from eqcheck.verdict import Status, Verdict

_read_once = lru_cache(maxsize=32)(read_kernel)
"""One kernel is often integrated at many parameters, and in one variable reading it is a third of the work."""


def likeliest_kernel(kernel: object, over: Lines, let: Lines) -> Kernel:
    text, let, over = as_latex(kernel, let, over)
    return _read_once(text, over, let)


def judge_kernel(
    text: str, scope: Scope, over: Lines, judge: Callable[[Kernel], Verdict], deadline: Deadline
) -> Verdict:
    """The verdict over all readings, by the policy of `ranking`."""

    def holds(narrow: Kernel) -> bool:
        try:
            return not judge(narrow).status.fails
        except BadDeclaration:
            return False

    verdicts: dict[Kernel | Error, Verdict] = {}

    def fits(reading: KernelReading) -> list[Fit]:
        if isinstance(kernel := reading.kernel, Error):
            verdicts[kernel] = verdict_on_error(kernel)
            return [Fit.of_error(kernel)]
        verdict = verdicts[kernel] = judge(kernel)
        if verdict:
            return [Fit.HOLDS]
        return [Fit.FALSE if verdict.status.fails else Fit.UNSETTLED]

    def described(reading: KernelReading) -> Verdict:
        verdict = replace(verdicts[reading.kernel], reading=latex(reading.folded) if reading.folded else "")
        if isinstance(kernel := reading.kernel, Kernel):
            verdict = replace(verdict, defaults=defaults_of(kernel.givens))
            if verdict.status is Status.REFUTED:
                verdict = unless_guessed(verdict, kernel, reading.doubts, holds, deadline)
        return with_conventions(verdict, reading.conventions)

    try:
        best, likeliest = rank(kernel_readings(text, scope, over), fits, deadline)
    except (Unreadable, OutOfTime) as error:
        return verdict_on_error(error)
    verdict = described(best.reading)
    if best is likeliest:
        return verdict
    return against_likelier(verdict, best.reading.conventions, described(likeliest.reading))
