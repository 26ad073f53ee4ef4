"""A second route that shares nothing with eqcheck's reader and prover: SymPy's matrices, entry by entry."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from eqcheck import Status, Verdict
from eqcheck.derivations import sympy_route
from eqcheck.derivations.steps import ComputedStep, Part

Route = Callable[[int], Iterator[sympy_route.SympyResult]]


def by_sympy(route: Route) -> Verdict:
    """`proved` if every result of the route equals its formula at p = 2 and at p = 3, and else `refuted`."""
    for p in (2, 3):
        for derived in route(p):
            if not derived.holds:
                return Verdict(Status.REFUTED, method="SymPy", reason=f"{derived.name} differs at p = {p}")
    return Verdict(Status.PROVED, method="SymPy's rational functions, entry by entry at p = 2 and 3")


_STEPS = tuple(
    ComputedStep(label, title, partial(by_sympy, route))
    for label, title, route in (
        ("16", "The expansion identity, for each pattern", sympy_route.expansion),
        ("26", "The trace rewrite, with the block matrices written out", sympy_route.trace_rewrite),
        ("27", "The precision of a single variable", sympy_route.single_precision),
        ("parameters", "Chen's reparametrisation, and its Jacobian", sympy_route.reparametrisation),
    )
)

PARTS = (Part("A second route, by SymPy", _STEPS),)
