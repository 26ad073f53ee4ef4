"""Single claims, beside SymPy's `simplify` of the difference."""

from __future__ import annotations

from collections.abc import Sequence

import eqcheck
from workloads.model import Job, Workload, numbers, repeated

_QUADRATIC = ("x, u: vector(p)", "S: spd(p)")


def outcome(verdict: eqcheck.Verdict) -> str:
    return verdict.status + (", repaired" if verdict.fixes else "")


def _job(claim: str, let: Sequence[str], status: int = 0) -> Job:
    def by_sympy() -> str:
        from identities import sympy_proves

        from eqcheck.symbolic.reading import read_claims

        return "proved" if all(map(sympy_proves, read_claims(claim, let))) else "not proved"

    command = ["verify", "-e", claim, *repeated("--let", let)]
    return Job(lambda: outcome(eqcheck.verify(claim, let)), command, status=status, peer=None if status else by_sympy)


def _squares(terms: int, sign: str) -> str:
    shifts = numbers(terms)
    left = " + ".join(rf"(x - {k} u)^\top S^{{-1}} (x - {k} u)" for k in shifts)
    mixed, last = 2 * sum(shifts), sum(k * k for k in shifts)
    return rf"{left} = {terms} x^\top S^{{-1}} x {sign} {mixed} u^\top S^{{-1}} x + {last} u^\top S^{{-1}} u"


def fractions(terms: int) -> Job:
    shifts = numbers(terms)
    left = " + ".join(rf"\frac{{1}}{{(x + {k})(x + {k + 1})}}" for k in shifts)
    return _job(rf"{left} = \frac{{{terms}}}{{(x + {shifts.start})(x + {shifts.stop})}}", ["x: positive"])


def chain(steps: int) -> Job:
    members = (rf"(A + {k} B)^\top (A - {k} B) + {k * k} B^\top B + {k} (A^\top B - B^\top A)" for k in numbers(steps))
    return _job(" = ".join([*members, r"A^\top A"]), ["A, B: matrix(n, p)"])


def cycle(declarations: int) -> Job:
    names = [f"M_{{{k}}}" for k in numbers(declarations)]
    left, right = " ".join(names), " ".join([*names[1:], names[0]])
    claim = rf"\operatorname{{tr}}({left}) = \operatorname{{tr}}({right})"
    return _job(claim, [f"{name}: matrix(n, n)" for name in names])


WORKLOADS = (
    Workload("verify, quadratic forms", lambda size: _job(_squares(size, "-"), _QUADRATIC), 5, "terms", "SymPy", 2),
    Workload("verify, partial fractions", fractions, 5, "terms", "SymPy", 2),
    Workload("verify, a wrong sign", lambda size: _job(_squares(size, "+"), _QUADRATIC, 1), 5, "terms", warm_up=2),
    Workload("verify, a matrix chain", chain, 5, "steps", "SymPy", 2),
    Workload("verify, a cyclic trace", cycle, 10, "declarations", "SymPy", 3),
)
