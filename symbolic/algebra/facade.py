"""The algebra as others use it: trees in, trees out."""

from __future__ import annotations

from eqcheck.symbolic.algebra import inequalities, reading
from eqcheck.symbolic.algebra.assumptions import comparison, domains, knowledge
from eqcheck.symbolic.algebra.forms import masks, trees
from eqcheck.symbolic.algebra.forms.matrix import Matrix
from eqcheck.symbolic.algebra.forms.scalar import Scalar, as_scalar
from eqcheck.symbolic.algebra.forms.terms import is_whole
from eqcheck.symbolic.algebra.matrices import blocks
from eqcheck.symbolic.algebra.scalars import rational
from eqcheck.symbolic.calculus import entries
from eqcheck.symbolic.deadline import NEVER, Deadline
from eqcheck.symbolic.problem import Givens
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.nodes import ONE, ZERO, Blocks, Expr, Identity, Relation, Symbol, call
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import rewrite


class Algebra:
    """Canonical forms under one set of declarations. It keeps what it has computed, and belongs to one thread.

    A result equals its input wherever that has a value. Each method may raise `OutOfTime`, `Unsupported`, or
    `NeverDefined` for an expression that never has a value.
    """

    def __init__(self, givens: Givens, deadline: Deadline = NEVER, *, expanding: bool = False) -> None:
        """With `expanding`, functions are broken up, as in Γ(a + 1) = a Γ(a): more cancels, but results read worse."""
        self.ring = reading.new_ring(givens, deadline, expanding=expanding)
        knowledge.assume_declared(self.ring)

    def assume(self, relation: Relation) -> None:
        knowledge.assume(self.ring, relation)

    def assume_defined(self, *exprs: Expr) -> None:
        """From now on, their denominators are not zero, their inverses exist and their logarithms are real."""
        domains.assume_defined(self.ring, *exprs)

    def expand(self, expr: Expr) -> Expr:
        """A sum of products, with like terms collected. Each term keeps its own denominators."""
        return self._tree(self.ring.matrix(expr), factored=False)

    def simplify(self, expr: Expr) -> Expr:
        """The same, with each scalar in lowest terms and as one product where that is no longer."""
        return self._tree(self.ring.matrix(expr), factored=True)

    def factors(self, expr: Expr) -> list[tuple[Expr, Expr]]:
        """A scalar as bases and exponents. The first base is a number, and that of an exponential is exp(1)."""
        coefficient, powers = rational.factor(self.ring, self.ring.scalar(expr))
        pairs = [(atom.tree, trees.of_scalar(as_scalar(exponent))) for atom, exponent in powers.items()]
        return [(build.add(coefficient), ONE), *((_finished(base), _finished(exponent)) for base, exponent in pairs)]

    def is_zero(self, expr: Expr) -> bool:
        return all(rational.is_zero(self.ring, value) for value in self.ring.matrix(expr).terms.values())

    def is_integer(self, expr: Expr) -> bool:
        return is_whole(rational.normal(self.ring, self.ring.scalar(expr)))

    def is_invertible(self, expr: Expr) -> bool:
        return domains.is_met(self.ring, Relation("!=", expr, ZERO))

    def holds(self, relation: Relation, *, thorough: bool = False) -> bool | None:
        """Whether the relation holds, or None for "not known". Between matrices, the inequalities mean definiteness.

        With `thorough`, an inequality between scalars that is still open goes to completed squares, the lemmas and z3,
        for at most a fifth of a second of work. They show only that it is true.
        """
        known = comparison.holds(self.ring, relation)
        wanted = masks.OF_OPERATOR.get(relation.operator, masks.ZERO)
        if known is not None or not thorough or wanted == masks.ZERO or not is_scalar(relation.left):
            return known
        tree = relation.left - relation.right
        if not wanted & masks.POSITIVE:
            tree, wanted = -tree, masks.negated(wanted)
        return inequalities.follows_quickly(self.ring, tree, wanted) or None

    def _tree(self, value: Matrix, *, factored: bool) -> Expr:
        """A canonical form as a tree for others to read: by blocks if it has any, and with plain names."""
        if grid := blocks.as_grid(self.ring, value):
            return Blocks(tuple(tuple(self._tree(block, factored=factored) for block in row) for row in grid))
        if not factored:
            return _finished(trees.of_matrix(value))
        value = rational.normal_matrix(self.ring, value) if not value.is_scalar else value
        terms = (
            build.mul(self._shortest(coefficient), trees.of_word(word) if word else build.identity(value.rows))
            for word, coefficient in value.terms.items()
        )
        return _finished(build.add(build.zeros((value.rows, value.columns)), *terms))

    def _shortest(self, value: Scalar) -> Expr:
        """The scalar as a product of its factors, or multiplied out if that has fewer terms."""
        coefficient, powers = rational.factor(self.ring, value)
        factored_length = sum(len(atom.inner.terms) for atom in powers if atom.kind == "group")
        expanded_length = len(value.terms) + sum(
            len(atom.inner.terms) for atom in value.atoms() if atom.kind == "group"
        )
        if factored_length > expanded_length:
            return trees.of_scalar(value)
        return build.mul(
            coefficient, *(trees.of_power(atom, self._shortest(as_scalar(e))) for atom, e in powers.items())
        )


def _finished(tree: Expr) -> Expr:
    """The tree without the algebra's own names."""
    return trees.with_plain_names(rewrite(tree, _as_column))


def _as_column(tree: Expr) -> Expr:
    """A named basis vector as a column of the identity. Any other tree stays as it is."""
    if isinstance(tree, Symbol) and tree.name == entries.BASIS:
        return call("column", Identity(tree.shape[0]), tree.indices[0])
    return tree


def simplify(expr: Expr, givens: Givens, deadline: Deadline = NEVER) -> Expr:
    algebra = Algebra(givens, deadline)
    algebra.assume_defined(expr)
    return algebra.simplify(expr)
