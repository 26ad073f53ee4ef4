"""Nested integrals and sums as one kernel over several variables."""

from __future__ import annotations

from dataclasses import replace

from eqcheck.numeric.evaluation.evaluator import is_endless
from eqcheck.symbolic.problem import Kernel, Variable
from eqcheck.symbolic.tree.nodes import Expr, Fold, Integral, Kind, Mul, Range
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import free_names, fresh, substitute


def flattened(kernel: Kernel) -> Kernel:
    """The integrals that are factors of the body become variables, and so do the sums that cannot be written out."""
    over, taken = list(kernel.over), set(free_names(kernel.body)) | {v.symbol.name for v in kernel.over}

    def opened(expr: Expr) -> Expr:
        """The expression without its integral signs, whose variables are added to `over` under fresh names."""
        match expr:
            case Mul(factors):
                return Mul(tuple(map(opened, factors)))
            case Fold(within=within) if not is_endless(within) and free_names(within).isdisjoint(
                variable.symbol.name for variable in over
            ):
                return expr
            case Integral(body, symbol, within) | Fold("sum", body, symbol, within) if is_scalar(body):
                renamed = fresh(symbol, taken)
                if isinstance(within, Range):
                    renamed = replace(renamed, kind=Kind.REAL if isinstance(expr, Integral) else Kind.INTEGER)
                taken.add(renamed.name)
                over.append(Variable(renamed, within))
                return opened(substitute(body, {symbol.name: renamed}))
            case _:
                return expr

    body = opened(kernel.body)
    return replace(kernel, body=body, over=tuple(over))
