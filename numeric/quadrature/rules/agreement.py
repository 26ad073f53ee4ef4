"""Comparing two results for the same thing, which is where every estimate of a rule's error comes from."""

from __future__ import annotations

from dataclasses import replace

from flint import arb

from eqcheck.numeric.precision import ball_precision
from eqcheck.numeric.quadrature.program.balls import Ball
from eqcheck.numeric.quadrature.task import Estimate, Subtask


def disagreement(first: Ball, second: Ball) -> Ball:
    """How much further apart they are than their radii explain. Call it inside `ball_precision`."""
    return (abs(first.mid() - second.mid()) - first.rad() - second.rad()).max(0)


def agreed(first: Estimate, second: Estimate, task: Subtask) -> Estimate:
    """The second of two results under different windows, with an error that their disagreement adds to.

    If they differ by a hundredth of the tolerance or more, the result has that as its trouble.
    """
    if trouble := first.trouble or second.trouble:
        return Estimate.unknown(trouble)
    with ball_precision(task.bits):
        gap = disagreement(first.value, second.value)
        allowed = second.mass * arb(-task.depth).exp() / 100
        if gap < allowed:
            # Both windows are cut short at the same depth, an error that no disagreement would show.
            return second.widened(20 * gap + allowed, task.bits)
        return replace(second.widened(100 * gap, task.bits), trouble="the result depends on where the tail is cut off")
