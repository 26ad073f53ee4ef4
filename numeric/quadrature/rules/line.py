"""The rules for a smooth piece in one variable, which is u on the whole line after the change to its chart."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from eqcheck.numeric.quadrature.program.integrand import Integrand, Unevaluable
from eqcheck.numeric.quadrature.program.terms import ZERO, ScalarTerm, product
from eqcheck.numeric.quadrature.program.walk import substitute
from eqcheck.numeric.quadrature.regions.charts import describe_point
from eqcheck.numeric.quadrature.regions.region import Region
from eqcheck.numeric.quadrature.rules import windows
from eqcheck.numeric.quadrature.rules.agreement import agreed
from eqcheck.numeric.quadrature.rules.diagnosis import without_value_at
from eqcheck.numeric.quadrature.rules.divergence import diverges
from eqcheck.numeric.quadrature.rules.mesh import build_mesh
from eqcheck.numeric.quadrature.rules.panels import integrate_mesh
from eqcheck.numeric.quadrature.rules.piece import SmoothPiece, total_over
from eqcheck.numeric.quadrature.rules.reductions import cut_at_narrow_place
from eqcheck.numeric.quadrature.rules.tails import Ray, Tails, fails_to_fall, has_waves
from eqcheck.numeric.quadrature.task import Estimate, Subtask, Unresolved

_WINDOWS = "smooth windows at two places on an oscillating tail, whose integral is taken as an improper one"


def by_mesh(piece: SmoothPiece) -> Estimate | None:
    return _or_after_a_cut(piece, _on_mesh)


def by_windows(piece: SmoothPiece) -> Estimate | None:
    """The rule for a tail in which too many waves pass before they are negligible. None if there is no such tail."""
    return _or_after_a_cut(piece, _under_windows) if has_waves(piece.region.body) else None


def _or_after_a_cut(piece: SmoothPiece, rule: Callable[[Region, Subtask], Estimate | None]) -> Estimate | None:
    """The rule on the piece's chart. Where it names a place that it cannot resolve, the piece is cut there."""
    chart = piece.stretched_chart
    try:
        return rule(chart, piece.task)
    except Unevaluable as error:
        return without_value_at(chart, error.point)
    except Unresolved as error:
        if not len(error.point):
            raise
        if parts := cut_at_narrow_place(piece, float(error.point[0])):
            return piece.total_over(parts)
        return Estimate.unknown(f"{error} near {describe_point(chart, error.point)}")


def _on_mesh(chart: Region, task: Subtask) -> Estimate:
    """Gauss rules on a mesh that grows as far as the tails need. Raises `Divergent` if one of them does not fall."""
    integrand = Integrand(chart.body, chart.variables, task.deadline)
    tails = Tails.of(integrand)
    for ray in (Ray((0.0,), (side,)) for side in (-1, 1) if tails.is_suspect(side)):
        if fails_to_fall(chart.body, chart.variables, ray, task.deadline):
            diverges(chart, ray)
    return integrate_mesh(build_mesh(integrand, task, tails.beyond), task)


def _under_windows(chart: Region, task: Subtask) -> Estimate | None:
    """With a window w on a tail whose mean is m, the integral of f is that of f w plus that of m (1 - w).

    What this leaves out is the waves under 1 - w. Two different windows must agree, which shows that to be negligible.
    """
    (u,) = chart.variables
    tails = _oscillating_tails(chart, task)
    if not tails:
        return None
    means = [substitute(tail.mean, {u: u * side}) for side, tail in tails.items()]
    window_pairs = [
        [substitute(window, {u: u * side}) for window in windows.windows_for(tail, u, task)]
        for side, tail in tails.items()
    ]
    results = []
    for attempt, chosen in enumerate(zip(*window_pairs, strict=True)):
        beyond = [mean * windows.complement(w) for mean, w in zip(means, chosen, strict=True) if mean is not ZERO]
        bodies: list[ScalarTerm] = [*beyond, product([chart.body, *chosen])]
        parts = (replace(chart, body=body) for body in bodies)
        results.append(total_over(parts, task.part(attempt, 2, extra_digits=1), _on_mesh))
    return agreed(results[0], results[1], task).noting(_WINDOWS)


def _oscillating_tails(chart: Region, task: Subtask) -> dict[int, windows.Tail]:
    """Those that need a window, by their side of the line. Raises `Divergent` where the waves do not die down."""
    (u,) = chart.variables
    tails = {}
    for side in (-1, 1):
        body = substitute(chart.body, {u: u * side})
        tail = windows.tail_of(body, u, task.deadline)
        if tail is None or not windows.needs_window(body, tail, u, task):
            continue
        if windows.swings_forever(tail, u, task.deadline):
            if not tail.is_exact and len(tail.waves) > 1:
                raise Unresolved("the kernel's waves may not die down")
            diverges(chart, Ray((0.0,), (side,)), "the kernel's waves do not die down")
        tails[side] = tail
    return tails
