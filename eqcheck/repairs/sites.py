"""The places in a formula where an edit can be made, and the trees that edits give."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import cast

from eqcheck.repairs.patches import Wording, overlap
from eqcheck.symbolic.errors import Span
from eqcheck.symbolic.tree import nodes as n
from eqcheck.symbolic.tree.walk import bound_by, children, map_children


@dataclass(frozen=True, eq=False)
class Site:
    """A node that the author wrote."""

    node: n.Expr
    span: Span
    side: int
    """0 for the left side, and 1 for the right."""
    ancestors: tuple[n.Node, ...]
    """From the root down."""
    bound: tuple[n.Symbol, ...]
    """The variables of the sums and integrals that it stands in."""

    @property
    def parent(self) -> n.Node | None:
        return self.ancestors[-1] if self.ancestors else None

    @property
    def is_term(self) -> bool:
        """Whether it is a whole product: a term, an argument, an exponent, a denominator or a side."""
        return not isinstance(self.parent, n.Mul | n.Transpose) and not self.is_index

    @property
    def is_exponent(self) -> bool:
        return isinstance(self.parent, n.Pow) and self.parent.exponent is self.node

    @property
    def is_inverted(self) -> bool:
        """Whether it is a denominator, or stands under an inverse."""
        return isinstance(self.parent, n.Pow) and self.parent.base is self.node and self.parent.exponent == n.MINUS_ONE

    @property
    def is_index(self) -> bool:
        """Whether only a whole number or a pattern can stand here."""
        below = (*self.ancestors[1:], self.node)
        return any(
            isinstance(outer, n.Symbol)
            or (isinstance(outer, n.Entry) and inner is not outer.arg)
            or _is_range_of(outer, inner)
            for outer, inner in zip(self.ancestors, below, strict=False)
        )


def _is_range_of(outer: n.Node, inner: n.Node) -> bool:
    return isinstance(outer, n.Fold) and inner is outer.within


@dataclass(frozen=True)
class Edit:
    """New nodes for some sites, each of the shape of the old, with the ways to write that into the text.

    The less it costs, the likelier the slip that it undoes.
    """

    cost: float
    changes: tuple[tuple[Site, n.Expr], ...]
    wordings: Sequence[Wording]
    drops: bool = False
    """Whether it deletes a factor or a term."""

    @staticmethod
    def at(cost: float, site: Site, new: n.Expr, wordings: Sequence[Wording], drops: bool = False) -> Edit:
        return Edit(cost, ((site, new),), wordings, drops)

    def joined(self, other: Edit, cost: float) -> Edit | None:
        """Both edits at once, unless one lies inside the other."""
        for mine, _ in self.changes:
            for theirs, _ in other.changes:
                if any(mine.node is node for node in (theirs.node, *theirs.ancestors)):
                    return None
                if any(theirs.node is node for node in mine.ancestors):
                    return None
        ranked = [(i + j, a, b) for i, a in enumerate(self.wordings[:4]) for j, b in enumerate(other.wordings[:4])]
        wordings = [a + b for _, a, b in sorted(ranked) if not overlap(a, b)]
        return Edit(cost, self.changes + other.changes, wordings, self.drops or other.drops) if wordings else None


class WrittenSide:
    """One side as written. A node may stand in it twice, as X does in the formula that Var(X) is read as."""

    def __init__(self, tree: n.Expr, side: int) -> None:
        self.tree = tree
        self.sites: list[Site] = []
        self._parents: dict[int, list[n.Node]] = {id(tree): []}
        self._visit(tree, side, (), ())

    @property
    def span(self) -> Span:
        return Span(min(site.span.start for site in self.sites), max(site.span.end for site in self.sites))

    def _visit(self, node: n.Node, side: int, ancestors: tuple[n.Node, ...], bound: tuple[n.Symbol, ...]) -> None:
        """Record the sites below the node, and each node's parents. A node that stands twice is entered once."""
        is_pattern = isinstance(node, n.Symbol) and node.kind in (n.Kind.PATTERN, n.Kind.PATTERNS)
        outer = next((each.span for each in reversed(ancestors) if each.span), node.span)
        if node.span and outer and not outer.start <= node.span.start < node.span.end <= outer.end:
            return  # It comes from a declaration, as the parameters of a named law do.
        if node.span is not None and isinstance(node, n.Expr) and not is_pattern:
            self.sites.append(Site(node, node.span, side, ancestors, bound))
        for child in _written_below(node):
            is_new = id(child) not in self._parents
            self._parents.setdefault(id(child), []).append(node)
            if is_new:
                inside = bound_by(node) if child is getattr(node, "body", None) else ()
                self._visit(child, side, (*ancestors, node), bound + inside)

    def edited(self, changes: Mapping[int, n.Expr], below: n.Expr | None = None) -> n.Expr:
        """The side, or its part `below`, with new nodes for those whose `id`s are given.

        Only their ancestors are rebuilt. All other subtrees stay the same objects, so their cached values are reused.
        """
        touched: set[int] = set()
        stack = [key for key in changes if key in self._parents]
        while stack:
            if (key := stack.pop()) not in touched:
                touched.add(key)
                stack.extend(map(id, self._parents[key]))

        def visit(expr: n.Expr) -> n.Expr:
            if id(expr) not in touched:
                return expr
            if id(expr) in changes:
                return changes[id(expr)]
            # A bound variable may be the very node that stands in the body, and only there is it edited.
            kept = {name: getattr(expr, name) for name in ("variable", "variables") if hasattr(expr, name)}
            return replace(map_children(expr, visit), **kept) if kept else map_children(expr, visit)

        return visit(self.tree if below is None else below)


def _written_below(node: n.Node) -> Iterator[n.Node]:
    """The children, without sizes and without the variables that the node binds or differentiates by."""
    match node:
        case n.Symbol(indices=parts) | n.Apply(args=parts):
            yield from parts
        case n.Identity() | n.Filled() | n.Selection() | n.BigO() | n.Density():
            return
        case n.Derivative(body) | n.Mean(body) | n.Total(body):
            yield body
        case _:
            variables = cast("tuple[n.Node, ...]", bound_by(node))
            inside = getattr(node, "body", None)
            yield from (child for child in children(node) if child is inside or all(child is not v for v in variables))
