"""What a tree shows as it is written: its parts that have a value, and its Euclidean norms put back together."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from eqcheck.symbolic.tree import build, evident
from eqcheck.symbolic.tree import nodes as n
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import N, children, map_children, rewrite

_ENTERED = (n.Add, n.Mul, n.Pow, n.Call, n.Transpose, n.Entry, n.Relation)
"""Where one of these has a value, so have all its parts."""


def parts(root: n.Node) -> Iterator[n.Node]:
    """The distinct nodes that have a value where the root has one, without any that use a bound variable."""
    seen: set[n.Node] = set()
    waiting = [root]
    for node in waiting:
        if node not in seen:
            seen.add(node)
            yield node
            if isinstance(node, _ENTERED):
                waiting.extend(children(node))


def with_parts(root: n.Expr, values: Mapping[n.Expr, n.Expr]) -> n.Expr:
    """The tree with some of its `parts` replaced. What looks the same under a binder is left alone."""
    if root in values or not isinstance(root, _ENTERED):
        return values.get(root, root)
    return map_children(root, lambda part: with_parts(part, values))


def with_whole_norms(tree: N) -> N:
    """x' x and tr(A' A) as squares of `frobenius_norm`, which the canonical form does not multiply out."""
    return rewrite(tree, _as_norm)


def _as_norm(tree: n.Expr) -> n.Expr:
    """One node of `with_whole_norms`. A power of a power of the norm becomes a single power."""
    match tree:
        case n.Call("trace", (n.Mul() as product,)):
            return _as_square(product) or tree
        case n.Mul() if is_scalar(tree):
            return _as_square(tree) or tree
        case n.Pow(n.Pow(n.Call("frobenius_norm") as norm, inner), outer):
            return build.power(norm, build.mul(inner, outer))
        case _:
            return tree


def _as_square(product: n.Mul) -> n.Expr | None:
    """c |U|² if the product is c U' U, and otherwise None."""
    match product.factors:
        case (n.Transpose(first), second) if first == second:
            return n.call("frobenius_norm", second) ** 2
    scalars, chain = build.scalars_and_chain(product)
    for half in range(1, len(chain)):
        left, right = chain[:half], chain[half:]
        if _are_mirrored(left, right):
            return build.mul(*scalars, n.call("frobenius_norm", build.mul(*right)) ** 2)
    return None


def _are_mirrored(left: list[n.Expr], right: list[n.Expr]) -> bool:
    """Whether the product of the left factors is evidently the transpose of that of the right ones."""
    if len(left) == 1 and isinstance(left[0], n.Transpose) and build.scalars_and_chain(left[0].arg) == ([], right):
        return True
    return len(left) == len(right) and all(
        build.transpose(a) == b or (a == b and evident.is_symmetric(a))
        for a, b in zip(reversed(left), right, strict=True)
    )
