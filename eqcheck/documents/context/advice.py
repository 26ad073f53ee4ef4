"""The closing advice: the few declarations that would settle the most displays."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from eqcheck.documents.context.formulas.lookup import KIND
from eqcheck.documents.context.planning import Plan
from eqcheck.documents.text import Place
from eqcheck.verdict import Status, Verdict

MOST_ADVICE = 5


def advice(plan: Plan, verdicts: Sequence[tuple[Verdict, ...]]) -> tuple[str, ...]:
    """Lines for a side file, each with the guess that it would replace. `verdicts` has one entry for each job."""
    waiting: dict[str, set[Place]] = defaultdict(set)
    guesses: dict[str, Counter[str]] = defaultdict(Counter)
    for job, job_verdicts in zip(plan.jobs, verdicts, strict=True):
        for verdict in job_verdicts:
            for line in _blamed(verdict) if verdict.status in (Status.UNDECIDED, Status.SUSPECT) else ():
                name = line.partition(":")[0]
                waiting[name].add(job.display.place)
                guesses[name][line] += 1
    lines: list[str] = []
    while waiting and len(lines) < MOST_ADVICE:
        name = max(waiting, key=lambda each: len(waiting[each]))
        displays = waiting.pop(name)
        count = f"{len(displays)} displays wait" if len(displays) > 1 else "1 display waits"
        lines.append(f"{guesses[name].most_common(1)[0][0]}    # a guess: correct it or define {name}; {count} for it")
    return tuple(lines)


def _blamed(verdict: Verdict) -> list[str]:
    """The defaults, such as `A: matrix(n, n)`, of the names that the verdict's doubts, or else its reason, speak of."""
    said = " ".join(name for doubt in verdict.doubts for name in doubt.names) or verdict.reason
    words = set(re.split(r"[\s,:]+", re.sub(r"[{}]", "", said)))
    lines = (line.partition(" #")[0] for line in verdict.defaults if KIND.search(line))
    return [line for line in lines if re.sub(r"[{}]", "", line.partition(":")[0]) in words]
