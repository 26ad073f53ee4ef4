"""Which nodes call for the integrator. It stands apart so that asking does not load the integrator."""

from __future__ import annotations

from eqcheck.symbolic.tree.nodes import (
    INFINITY,
    Call,
    Entry,
    Expectation,
    Expr,
    Fold,
    Integral,
    Limit,
    Node,
    Optimum,
    Range,
    Symbol,
)
from eqcheck.symbolic.tree.walk import children, depends_on, subtrees


def is_analytic(node: Node) -> bool:
    """Whether the node is for the integrator: an integral, an expectation, a limit or a series.

    A finite sum is left to the prover, unless its term has a binomial coefficient or a gamma function of the index.
    These are ignored if they are the argument of a logarithm, or stand beside a family's members or an array's entries,
    since no closed form exists then.
    """
    if isinstance(node, Fold) and node.operator == "sum" and isinstance(node.within, Range):
        varying = [part for part in subtrees(node.body) if depends_on(part, node.variable)]
        under_log = {part.args[0] for part in varying if isinstance(part, Call) and part.name == "log"}
        not_under_log = set(varying) - under_log
        has_gammas = any(isinstance(part, Call) and part.name in ("binomial", "gamma") for part in not_under_log)
        has_members = any(isinstance(part, Entry) or (isinstance(part, Symbol) and part.indices) for part in varying)
        return INFINITY in subtrees(node.within) or (has_gammas and not has_members)
    return isinstance(node, Integral | Expectation | Limit)


def binders_in(*roots: Node) -> list[Expr]:
    """The integrals, series, infinite products, means, limits and optima that stand inside no other."""
    nodes = [node for node in subtrees(*roots) if isinstance(node, Expr) and _is_binder(node)]
    inner = {part for node in nodes for part in subtrees(*children(node))}
    return [node for node in nodes if node not in inner]


def _is_binder(node: Expr) -> bool:
    is_endless = isinstance(node, Fold) and INFINITY in subtrees(node.within)
    return is_endless or is_analytic(node) or isinstance(node, Optimum)
