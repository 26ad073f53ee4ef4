"""Where a formula has a power series in some of its real variables."""

from __future__ import annotations

from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.terms import is_whole
from eqcheck.symbolic.algebra.scalars import binders, signs
from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.tree import nodes as n
from eqcheck.symbolic.tree.walk import depends_on, has_complex_parts, substitute, subtrees

_AS_SMOOTH_AS_THEIR_PARTS = (n.Symbol, n.Add, n.Mul, n.Transpose, n.Entry, n.Blocks, n.Apply, n.Derivative, n.BigO)


def conditions(ring: Ring, tree: n.Expr, *variables: n.Symbol, corners: bool = False) -> list[n.Relation] | None:
    """What is enough for the tree to be smooth in the variables, or None if it may have kinks or jumps.

    Where a `!=` fails, the tree has no value. Of a matrix, it asks for an inverse. With `corners`, continuous is
    enough, as |x| is.
    """
    relations: list[n.Relation] = []
    for node in subtrees(tree):
        if depends_on(node, *variables):
            if (of_node := _of_node(ring, node, variables, corners)) is None:
                return None
            relations += of_node
    return relations


def _of_node(ring: Ring, node: n.Node, variables: tuple[n.Symbol, ...], corners: bool) -> list[n.Relation] | None:
    """What is enough for this one node to be smooth if its parts are, or None if nothing is known to be.

    With `corners`, continuous is enough, as |x| is.
    """
    match node:
        case n.Pow(base, exponent):
            power = ring.scalar(exponent)
            if not is_whole(power):
                return [n.Relation(">", base, n.ZERO)]
            return [] if signs.is_nonnegative(ring, power) else [n.Relation("!=", base, n.ZERO)]
        case n.Call(name, args):
            row = FUNCTIONS[name]
            if row.definition is not None:
                return conditions(ring, row.definition(*args), *variables, corners=corners)
            # It has a value and is continuous on the whole real line.
            if corners and row.continuous and row.total and row.domain is None:
                return []
            if row.exists_if is not None and has_complex_parts(node):
                return list(row.exists_if(*args))
            # Complex arguments could meet a pole or a branch cut, unless the row says that there is none.
            if row.smooth is None or (row.total != "complex" and has_complex_parts(node)):
                return None
            return list(row.smooth(*args))
        case n.Fold(within=within):
            return None if binders.is_infinite(within) or depends_on(within, *variables) else []
        case n.At(body, variable, value) if depends_on(value, *variables):
            # The chain rule: the body must be smooth at the value.
            inner = conditions(ring, body, variable, corners=corners)
            return None if inner is None else [substitute(relation, {variable.name: value}) for relation in inner]
        case _:
            return [] if isinstance(node, (*_AS_SMOOTH_AS_THEIR_PARTS, n.At)) else None
