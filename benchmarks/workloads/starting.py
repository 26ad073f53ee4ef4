"""The first answer of a new process."""

from __future__ import annotations

from pathlib import Path

import eqcheck
from workloads.model import Job, Workload


def identity(_: int) -> Job:
    claim, let = r"(I + A B)^{-1} = I - A (I + B A)^{-1} B", "A, B: matrix(n, n)"
    Path("claim.md").write_text(f"<!-- eqcheck: {let} -->\n\n$$ {claim} $$\n")

    def by_sympy() -> str:
        import sympy

        size = sympy.Symbol("n", integer=True)
        a, b, one = sympy.MatrixSymbol("A", size, size), sympy.MatrixSymbol("B", size, size), sympy.Identity(size)
        rest = sympy.simplify((one + a * b).I - one + a * (one + b * a).I * b)
        return "proved" if rest.is_ZeroMatrix else "not proved"

    command = ["verify", "-e", claim, "--let", let]
    return Job(lambda: eqcheck.verify(claim, let).status, command, ["claim.md"], peer=by_sympy)


WORKLOADS = (
    Workload("start-up, --help", lambda _: Job(command=["--help"])),
    Workload("start-up, a matrix identity", identity, peer="SymPy"),
)
