"""The questions that simplifying and solving put to the algebra. What it cannot do counts as not known."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

from eqcheck.symbolic.algebra import Algebra
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.problem import Assumption, Givens, Variable
from eqcheck.symbolic.tree import evident
from eqcheck.symbolic.tree.build import determinant, sub, zeros
from eqcheck.symbolic.tree.nodes import ZERO, Expr, Relation, Symbol, Transpose
from eqcheck.symbolic.tree.shapes import shape
from eqcheck.symbolic.tree.walk import free_names

T = TypeVar("T")


class Facts:
    """The givens, with cached answers from the algebra. It belongs to one thread."""

    def __init__(self, givens: Givens, deadline: Deadline) -> None:
        self.givens, self.deadline = givens, deadline
        self._truths: dict[tuple[Relation, bool], bool | None] = {}
        self._symmetric: dict[Expr, bool] = {}

    @cached_property
    def algebra(self) -> Algebra:
        return Algebra(self.givens, self.deadline)

    @staticmethod
    def of(algebra: Algebra) -> Facts:
        """The facts of an algebra that has been told more than its givens."""
        facts = Facts(algebra.ring.givens, algebra.ring.deadline)
        facts.algebra = algebra
        return facts

    def assuming(self, *relations: Relation) -> Facts:
        return Facts(self.givens.assuming(*map(Assumption, relations)), self.deadline) if relations else self

    def without(self, name: str) -> Facts:
        """The facts without the variable of this name, and without the assumptions about it."""
        variables = tuple(variable for variable in self.givens.variables if variable.symbol.name != name)
        assumptions = tuple(
            assumption
            for assumption in self.givens.assumptions
            if name not in free_names(assumption.relation)
            or any(index.symbol.name == name for index in assumption.family)
        )
        return Facts(Givens(variables, assumptions), self.deadline)

    def with_variable(self, variable: Variable) -> Facts:
        """The facts with this variable, which hides any other of its name."""
        outer = self.without(variable.symbol.name).givens
        return Facts(replace(outer, variables=(*outer.variables, variable)), self.deadline)

    def _ask(self, question: Callable[[], T], otherwise: T) -> T:
        try:
            return question()
        except Unsupported:
            return otherwise

    def canonical(self, expr: Expr) -> Expr:
        return self._ask(lambda: self.algebra.simplify(expr), expr)

    def with_functions_cancelled(self, expr: Expr) -> Expr:
        """The canonical form with the functions' own identities applied, so that Γ(a + 1) / Γ(a) is a."""

        def cancelled() -> Expr:
            algebra = Algebra(self.givens, self.deadline, expanding=True)
            algebra.assume_defined(expr)
            return algebra.simplify(expr)

        return self._ask(cancelled, expr)

    def holds(self, relation: Relation, *, thorough: bool = False) -> bool | None:
        """As `Algebra.holds`."""
        if (relation, thorough) not in self._truths:
            self._truths[relation, thorough] = self._ask(lambda: self.algebra.holds(relation, thorough=thorough), None)
        return self._truths[relation, thorough]

    def is_zero(self, expr: Expr) -> bool:
        return self._ask(lambda: self.algebra.is_zero(expr), False)

    def is_integer(self, expr: Expr) -> bool:
        return evident.is_whole(expr) or self._ask(lambda: self.algebra.is_integer(expr), False)

    def is_positive(self, expr: Expr) -> bool:
        """Whether a scalar is known to be positive, or a matrix to be positive definite."""
        return evident.is_positive(expr) or bool(self.holds(Relation(">", expr, zeros(shape(expr)))))

    def sign(self, expr: Expr) -> int | None:
        if self.is_positive(expr):
            return 1
        return -1 if self.is_positive(-expr) else None

    def is_invertible(self, expr: Expr) -> bool:
        rows, columns = shape(expr)
        if rows != columns:
            return False
        return self.is_positive(expr) or bool(self.holds(Relation("!=", determinant(expr), ZERO)))

    def is_symmetric(self, matrix: Expr) -> bool:
        """Whether it is known to be symmetric. Of a plain name, the algebra knows more only from assumptions."""
        if matrix not in self._symmetric:
            rows, columns = shape(matrix)
            worth_asking = rows == columns and not (isinstance(matrix, Symbol) and not self.givens.assumptions)
            self._symmetric[matrix] = evident.is_symmetric(matrix) or (
                worth_asking and self.is_zero(sub(matrix, Transpose(matrix)))
            )
        return self._symmetric[matrix]
