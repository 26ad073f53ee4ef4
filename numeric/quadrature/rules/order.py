"""The rules for a smooth piece, in the order in which they are tried. The first that applies gives the result."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import dataclass, replace

from eqcheck.numeric.quadrature.program.integrand import Unevaluable
from eqcheck.numeric.quadrature.rules import line, reductions, space
from eqcheck.numeric.quadrature.rules.piece import SmoothPiece
from eqcheck.numeric.quadrature.rules.rigorous import by_flint
from eqcheck.numeric.quadrature.rules.tensor import by_product_rule
from eqcheck.numeric.quadrature.task import Estimate, Unresolved
from eqcheck.symbolic.errors import OutOfTime


@dataclass(frozen=True)
class QuadratureRule:
    attempt: Callable[[SmoothPiece], Estimate | None]
    """It returns None where it does not apply."""
    fewest_variables: int = 1
    most_variables: int = sys.maxsize
    is_final: bool = True
    """Otherwise the later rules are tried where it applies but fails."""


RULES = (
    QuadratureRule(reductions.by_mixture_components),
    QuadratureRule(reductions.by_change_of_variable),
    QuadratureRule(reductions.by_monomials, 3),
    QuadratureRule(by_flint, 1, 1),
    QuadratureRule(reductions.by_cut_at_remote_well),
    QuadratureRule(line.by_windows, 1, 1),
    QuadratureRule(line.by_mesh, 1, 1),
    QuadratureRule(space.refuse_the_impossible, 2),
    QuadratureRule(space.by_sampling, 3),
    QuadratureRule(space.by_mesh_across_kinks, 2),
    QuadratureRule(space.by_mpmath, 2),
    QuadratureRule(by_product_rule, 2),
    QuadratureRule(space.by_lattices, 2, is_final=False),
    QuadratureRule(reductions.by_cut_at_necks, 2, is_final=False),
    QuadratureRule(space.by_mesh, 2, space.MOST_VARIABLES_ON_A_MESH),
)


def integrate_piece(piece: SmoothPiece) -> Estimate:
    """Where every rule fails, the result has the last one's trouble, and the value of any that got so far."""
    failure: Estimate | None = None
    for rule in RULES:
        if not rule.fewest_variables <= piece.dimension <= rule.most_variables:
            continue
        try:
            estimate = rule.attempt(piece)
        except (Unresolved, Unevaluable) as error:
            estimate = Estimate.unknown(str(error) or "the kernel cannot be evaluated everywhere")
        except OutOfTime as error:
            if rule.is_final and failure is None:
                raise
            estimate = Estimate.unknown(str(error))
        if estimate is None:
            continue
        if not estimate.trouble:
            return estimate
        if failure is not None and not estimate.value.is_finite():
            estimate = replace(failure, trouble=estimate.trouble)
        failure = estimate
        if rule.is_final:
            break
    assert failure is not None, "a mesh applies in one variable, and lattices in several"
    return failure
