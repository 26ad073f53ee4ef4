"""A maximum is attained: max_i a_i = a_k for some k, and a_i <= a_k for all i.

That is all there is to know of it, so each largest or smallest entry is replaced by the entry at a new index.
"""

from __future__ import annotations

from dataclasses import replace

from eqcheck.symbolic.algebra.assumptions import knowledge
from eqcheck.symbolic.algebra.forms import trees, written
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.scalars import binders, rational, signs
from eqcheck.symbolic.problem import Assumption, Variable
from eqcheck.symbolic.prover.search import ProofSearch, Prover
from eqcheck.symbolic.tree.nodes import ONE, Call, Entry, Expr, Fold, Range, Relation, Symbol, call
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import substitute, subtrees

_MOST_EXTREMES = 4


def at_witnesses(search: ProofSearch, tree: Expr, prove: Prover) -> bool:
    """Proves the tree's sign with each largest or smallest entry replaced by the entry at a new index, its witness.

    The branch assumes that the witness lies in range, and that its entry bounds those at the other witnesses and at
    every index that the proof goes on to meet. It is not tried on subgoals, nor if the only extremes are maximum norms.
    """
    extremes = [
        node
        for node in written.parts(tree)
        if isinstance(node, Call) and node.name in ("max_entry", "min_entry", "max_norm")
    ]
    if search.depth or not 0 < len(extremes) <= _MOST_EXTREMES or all(node.name == "max_norm" for node in extremes):
        return False
    # The branch gets one try of the lemmas. The search keeps its own, since a lemma may know the extreme itself.
    branch = replace(search.branch(), deductions=iter((1,)))
    ring, witnesses = branch.ring, [_position(search, f"w{k}", node) for k, node in enumerate(extremes)]
    for extreme, witness in zip(extremes, witnesses, strict=True):
        _assume_in_range(ring, extreme, witness)
    for extreme, witness in zip(extremes, witnesses, strict=True):
        value, sizes = _entry(ring, extreme, witness), shape(extreme.args[0])
        for other, position in zip(extremes, witnesses, strict=True):
            if other is not extreme and shape(other.args[0]) == sizes:
                knowledge.assume(ring, _bound(ring, extreme, position, value))
        _bound_every_entry(search, ring, extreme, value)
        # An assumption about the extreme then also speaks of its witness.
        if any(extreme in subtrees(relation) for relation in ring.assumed):
            knowledge.assume(ring, Relation("=", extreme, value))
    # The outermost come first, since they may hold the others.
    for extreme, witness in zip(extremes, witnesses, strict=True):
        tree = written.with_parts(tree, {extreme: _entry(ring, extreme, witness)})
    for extreme, witness in zip(extremes, witnesses, strict=True):
        for index, size in zip(witness, shape(extreme.args[0]), strict=True):
            _bound_by_sums(ring, tree, index, size)
    if not prove(branch, tree):
        return False
    search.adopt("attained extremes", "Each largest or smallest entry is taken at its own index.", branch)
    return True


def _position(search: ProofSearch, letter: str, extreme: Call) -> tuple[Expr, Expr]:
    """New indices for a row and a column of the extreme's array."""
    rows, columns = shape(extreme.args[0])
    return (
        ONE if rows == ONE else search.new_index(letter + "r"),
        ONE if columns == ONE else search.new_index(letter + "c"),
    )


def _assume_in_range(ring: Ring, extreme: Call, position: tuple[Expr, Expr]) -> None:
    for index, size in zip(position, shape(extreme.args[0]), strict=True):
        knowledge.assume(ring, Relation("<=", ONE, index))
        knowledge.assume(ring, Relation("<=", index, size))


def _entry(ring: Ring, extreme: Call, position: tuple[Expr, Expr]) -> Expr:
    """The entry of the extreme's array at this position, or its modulus for the maximum norm."""
    entry = extreme.args[0] if is_scalar(extreme.args[0]) else Entry(extreme.args[0], *position)
    return rational.canonical(ring, call("abs", entry) if extreme.name == "max_norm" else entry)


def _bound(ring: Ring, extreme: Call, position: tuple[Expr, Expr], value: Expr) -> Relation:
    return Relation(">=" if extreme.name == "min_entry" else "<=", _entry(ring, extreme, position), value)


def _bound_every_entry(search: ProofSearch, ring: Ring, extreme: Call, value: Expr) -> None:
    """Assume that `value` bounds every entry, as a family that applies to each entry that the proof goes on to meet."""
    position, aside = _position(search, "j", extreme), ring.fork()
    family = tuple(
        Variable(index, Range(ONE, size))
        for index, size in zip(position, shape(extreme.args[0]), strict=True)
        if isinstance(index, Symbol)
    )
    _assume_in_range(aside, extreme, position)
    knowledge.assume_of_family(ring, Assumption(_bound(aside, extreme, position, value), family))


def _bound_by_sums(ring: Ring, tree: Expr, index: Expr, size: Expr) -> None:
    """Assume, of each sum in the tree from 1 to the size without negative terms, that it is at least its term at the
    index.
    """
    for node in written.parts(trees.of_scalar(ring.scalar(tree))) if index != ONE else ():
        is_sum = isinstance(node, Fold) and node.operator == "sum" and node.within == Range(ONE, size)
        if is_sum and isinstance(node, Fold) and signs.is_nonnegative(ring, ring.scalar(binders.opened(ring, node)[1])):
            knowledge.assume(ring, Relation("<=", substitute(node.body, {node.variable.name: index}), node))
