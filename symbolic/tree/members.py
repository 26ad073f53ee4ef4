"""One member of a family, or one entry, as a variable of its own. The engines tell variables apart by name alone."""

from __future__ import annotations

from dataclasses import dataclass, replace

from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.tree.build import add, mul, whole_number, zeros
from eqcheck.symbolic.tree.nodes import (
    INFINITY,
    ONE,
    Blocks,
    Branch,
    Cases,
    Derivative,
    Entry,
    Expr,
    Fold,
    Operator,
    Range,
    Relation,
    Symbol,
    as_expr,
)
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import bound_by, depends_on, free_names, fresh, map_children, substitute, subtrees

MOST_LISTED = 6
"""Terms of a sum, or rows of a vector, that are written out."""


def with_own_variable(body: Expr, part: Symbol | Entry, own: Symbol) -> Expr:
    r"""The unfolded body with `own` wherever it means `part`, which is a family's member or a symbol's entry.

    With t for θ_1, `\sum_j θ_j` becomes `t + \sum_{j \ne 1} θ_j`, and θ_i a case distinction. Raises `Unsupported`.
    """
    whole = part.arg if isinstance(part, Entry) else part
    if not isinstance(whole, Symbol):
        raise Unsupported("only an entry of a name can be a variable")
    return _Renaming(whole, part, own).visit(body, frozenset())


def _place(part: Symbol | Entry) -> tuple[Expr, ...]:
    """All the indices of a member or an entry: those of its family, and then its row and column."""
    if isinstance(part, Symbol):
        return part.indices
    assert isinstance(part.arg, Symbol)
    return (*part.arg.indices, part.row, part.column)


def _compared(operator: Operator, left: Expr, right: Expr) -> bool | Relation:
    """`=` or `<=` between indices: its truth if that is evident, and otherwise the relation."""
    first, second = whole_number(left), whole_number(right)
    if first is None or second is None:
        return left == right or Relation(operator, left, right)
    return first == second if operator == "=" else first <= second


def _chosen(tests: list[bool | Relation], then: Expr, otherwise: Expr) -> Expr:
    """`then` where all the tests hold and `otherwise` elsewhere. It is a case distinction only if some test is open."""
    if any(test is False for test in tests):
        return otherwise
    conditions = tuple(test for test in tests if isinstance(test, Relation))
    return Cases((Branch(then, conditions), Branch(otherwise, ()))) if conditions else then


@dataclass(frozen=True)
class _Renaming:
    """Puts `new_variable` for `part`, which is a member or an entry of `whole`."""

    whole: Symbol
    part: Symbol | Entry
    new_variable: Symbol

    def visit(self, node: Expr, unequal: frozenset[tuple[Expr, Expr]]) -> Expr:
        """The node with the part renamed. `unequal` has the pairs of indices that are known to differ here."""
        if not depends_on(node, self.whole):
            return node
        if isinstance(node, Symbol | Entry) and self._is_alike(node):
            # With x_k as the part, x_j is the new variable where j = k, and stays x_j elsewhere.
            pairs = zip(_place(node), _place(self.part), strict=True)
            tests = [pair not in unequal and _compared("=", *pair) for pair in pairs]
            return _chosen(tests, self.new_variable, node)
        # The whole array holds the part, so it is written out in entries.
        if isinstance(node, Symbol) and node.name == self.whole.name:
            return self.visit(_by_entries(node), unequal)
        if isinstance(node, Fold):
            return self._fold(node, unequal)
        captures = depends_on(self.part, *bound_by(node)) or depends_on(self.new_variable, *bound_by(node))
        if captures or (isinstance(node, Derivative) and depends_on(node.variable, self.whole)):
            raise Unsupported("a member or an entry that is a variable is varied again inside")
        return map_children(node, lambda child: self.visit(child, unequal))

    def _is_alike(self, node: Symbol | Entry) -> bool:
        """Whether the node is the part, except perhaps for its indices."""
        named = node.arg if isinstance(node, Entry) else node
        return type(node) is type(self.part) and isinstance(named, Symbol) and named.name == self.whole.name

    def _fold(self, fold: Fold, unequal: frozenset[tuple[Expr, Expr]]) -> Expr:
        """The fold with the part renamed. The term that holds the part is split off: Σ_j f_j = f_k + Σ_(j ≠ k) f_j.

        A short fold is written out instead. One that cannot be reordered gets a case distinction in its body.
        """
        taken = free_names(self.part) | free_names(fold) | {self.new_variable.name}
        index = fresh(fold.variable, taken.union(*(free_names(side) for pair in unequal for side in pair)))
        body, within = substitute(fold.body, {fold.variable.name: index}), fold.within
        # The part's own indices, such as k, wherever the body has the fold's index in their place.
        places = [
            wanted
            for node in subtrees(body)
            if isinstance(node, Symbol | Entry) and self._is_alike(node)
            for given, wanted in zip(_place(node), _place(self.part), strict=True)
            if given == index
        ]
        commutes = fold.operator == "sum" or is_scalar(fold)
        if not places or not commutes or not isinstance(within, Range) or INFINITY in subtrees(within):
            return replace(fold, body=self.visit(body, unequal), variable=index)

        def term(at: Expr) -> Expr:
            return self.visit(substitute(body, {index.name: at}), unequal)

        join, neutral = (add, zeros(shape(fold))) if fold.operator == "sum" else (mul, ONE)
        first, last = whole_number(within.lower), whole_number(within.upper)
        if first is not None and last is not None and last - first < MOST_LISTED and not free_names(places[0]):
            return join(neutral, *(term(as_expr(k)) for k in range(first, last + 1)))
        place = places[0]
        inside = [_compared("<=", within.lower, place), _compared("<=", place, within.upper)]
        others = _chosen([Relation("!=", index, place)], self.visit(body, unequal | {(index, place)}), neutral)
        return join(_chosen(inside, term(place), neutral), Fold(fold.operator, others, index, within))


def _by_entries(symbol: Symbol) -> Blocks:
    """A small vector or matrix, written out entry by entry. Raises `Unsupported` for a larger one."""
    rows, columns = map(whole_number, symbol.shape)
    if rows is None or columns is None or max(rows, columns) > MOST_LISTED:
        raise Unsupported("one entry is a variable, and the whole vector or matrix is used too: write it in entries")
    return Blocks(
        tuple(tuple(Entry(symbol, as_expr(i + 1), as_expr(j + 1)) for j in range(columns)) for i in range(rows))
    )
