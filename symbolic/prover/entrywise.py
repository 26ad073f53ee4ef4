"""Proof entry by entry, for Hadamard products, diagonals and matrices of a small fixed size."""

from __future__ import annotations

from dataclasses import replace

from eqcheck.symbolic.algebra.assumptions import domains
from eqcheck.symbolic.algebra.forms import trees
from eqcheck.symbolic.algebra.matrices import blocks
from eqcheck.symbolic.calculus import entries
from eqcheck.symbolic.prover.search import ProofSearch, Prover
from eqcheck.symbolic.tree.nodes import (
    ONE,
    Add,
    Apply,
    At,
    Blocks,
    Call,
    Derivative,
    Entry,
    Expectation,
    Expr,
    Filled,
    Fold,
    Identity,
    Integral,
    Kind,
    Limit,
    Mul,
    Optimum,
    Pow,
    Range,
    Relation,
    Selection,
    Symbol,
    Transpose,
    as_expr,
)
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import map_children, subtrees

_LONGEST_SPELLED_OUT = 4
_BY_ENTRIES = (Fold, Expectation, Integral, Entry, Blocks)
"""The nodes that scalars have a more canonical form for than matrices do."""


def vanishes(search: ProofSearch, tree: Expr, prove: Prover) -> bool:
    """Proves the tree zero by proving that of each entry: one by one for a small size, and else at a free index.

    It is tried only if something in the tree has a formula for its entries, or a better canonical form as a scalar.
    """
    written, tree = tree, trees.of_matrix(search.form(tree))
    spelled = _Speller().spelled(tree)
    if spelled == tree and (is_scalar(tree) or not any(isinstance(node, _BY_ENTRIES) for node in subtrees(tree))):
        return False
    rows, columns = shape(tree)
    indices = [(search.new_index("r"), rows), (search.new_index("c"), columns)]
    choices = [_positions(size) or [index] for index, size in indices]
    bounds = [
        Relation("<=", *pair)
        for index, size in indices
        if not _positions(size)
        for pair in ((ONE, index), (index, size))
    ]
    branch = search.branch(*bounds)
    branch.ring.matrix_equations[:] = [map_children(r, _Speller().spelled) for r in branch.ring.matrix_equations]
    # As it was written, since its canonical form may have cancelled a divisor.
    domains.assume_defined(branch.ring, _Speller().spelled(written))
    goals = [spelled] if is_scalar(tree) else [Entry(spelled, i, j) for i in choices[0] for j in choices[1]]
    # Each entry is proved in a ring of its own.
    parts = [replace(branch, ring=branch.ring.fork(), steps=[], methods=[], rewriters=[]) for _ in goals]
    if not all(prove(part, goal) for part, goal in zip(parts, goals, strict=True)):
        return False
    search.adopt("entry by entry", "The sides are compared entry by entry.", *parts)
    return True


def _positions(size: Expr) -> list[Expr]:
    """The positions 1, 2, ... up to a size that is a small number. For any other size there are none."""
    return [as_expr(k) for k in range(1, (blocks.short_length(size) or 0) + 1)]


def _is_diagonal(tree: Expr) -> bool:
    """Whether the matrix is built from diagonal ones by sums, products, powers and transposes."""
    match tree:
        case Add(parts) | Mul(parts):
            return all(is_scalar(part) or _is_diagonal(part) for part in parts)
        case Pow(arg) | Transpose(arg):
            return _is_diagonal(arg)
        case _:
            return (
                isinstance(tree, Identity)
                or Kind.DIAGONAL is getattr(tree, "kind", None)
                or (isinstance(tree, Call) and tree.name == "diag")
            )


class _Speller:
    """Rewrites whatever has a formula for its entries as a sum over them."""

    def __init__(self) -> None:
        self._done: dict[Expr, Expr] = {}

    def spelled(self, tree: Expr) -> Expr:
        if tree not in self._done:
            self._done[tree] = self._spelled(tree)
        return self._done[tree]

    def _spelled(self, tree: Expr) -> Expr:
        """The tree with its small arrays written out, and its diagonal matrices as sums over their entries."""
        rows, columns = shape(tree)
        match tree:
            case Derivative() | Entry(Symbol() | Apply()) | Selection() | Call("count") | Limit() | Optimum() | At():
                return tree
            case Fold() | Integral() | Expectation():
                return replace(tree, body=self.spelled(tree.body))
            case Symbol() | Filled() | Apply() if not is_scalar(tree) and _is_small(rows) and _is_small(columns):
                return Blocks(tuple(tuple(Entry(tree, i, j) for j in _positions(columns)) for i in _positions(rows)))
            case Call("det", (arg,)) if _is_diagonal(arg) and not is_scalar(arg):
                index = entries.index_beside(tree)
                return Fold("product", self._on_diagonal(arg, index), index, Range(ONE, shape(arg)[0]))
            case _ if _is_diagonal(tree) and not is_scalar(tree) and not isinstance(tree, Identity):
                return entries.over_positions(
                    rows, lambda i: Mul((self._on_diagonal(tree, i), entries.unit_matrix((rows, rows), i, i))), tree
                )
            case Pow(arg) | Call("det", (arg,)) if not is_scalar(arg) and not _is_small(shape(arg)[0]):
                return tree
            case Symbol():
                return tree
        return self._of_function(map_children(tree, self.spelled))

    def _on_diagonal(self, tree: Expr, i: Expr) -> Expr:
        """The i-th diagonal entry of a tree that `_is_diagonal`."""
        match tree:
            case _ if is_scalar(tree):
                return self.spelled(tree)
            case Add() | Mul():
                return map_children(tree, lambda part: self._on_diagonal(part, i))
            case Pow(base, exponent):
                return Pow(self._on_diagonal(base, i), exponent)
            case Transpose(arg):
                return self._on_diagonal(arg, i)
            case Call("diag", (arg,)):
                return Entry(self.spelled(arg if shape(arg)[1] == ONE else Transpose(arg)), i)
            case _:
                return Entry(tree, i, i)

    def _of_function(self, tree: Expr) -> Expr:
        """A Hadamard product, a diagonal, or a small Kronecker product or `vec`, by its entries.

        Any other tree stays.
        """
        match tree:
            case Call("hadamard", (a, b)):
                return entries.from_entries(shape(tree), lambda i, j: Entry(a, i, j) * Entry(b, i, j), tree)
            case Call("diagonal", (a,)):
                return entries.from_entries(shape(tree), lambda i, _: Entry(a, i, i), tree)
            case Call("kron", (a, b)) if all(map(_is_small, shape(a))):
                rows, columns = map(_positions, shape(a))
                return Blocks(tuple(tuple(Entry(a, i, j) * b for j in columns) for i in rows))
            case Call("vec", (a,)) if _is_small(width := shape(a)[1]):
                return Blocks(tuple((Mul((a, entries.basis_vector(width, j))),) for j in _positions(width)))
            case _:
                return tree


def _is_small(size: Expr) -> bool:
    return 0 < len(_positions(size)) <= _LONGEST_SPELLED_OUT
