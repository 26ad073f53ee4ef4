"""What is known of the parameters at one place in a search, and the questions that the search asks the algebra."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, TypeVar

from eqcheck.symbolic.algebra import Algebra, NeverDefined
from eqcheck.symbolic.calculus import derivative
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.integration.phrasing import length, plainest
from eqcheck.symbolic.problem import Assumption, Givens, Variable
from eqcheck.symbolic.tree.build import is_zero, mul, zeros
from eqcheck.symbolic.tree.nodes import (
    OPPOSITE,
    PI,
    ZERO,
    Call,
    Expr,
    Fold,
    Mul,
    Number,
    Pow,
    Relation,
    Symbol,
)
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import free_names, has_complex_parts, subtrees

if TYPE_CHECKING:
    from eqcheck.symbolic.integration.solution import Condition

T = TypeVar("T")
_SHORTEST_HIDDEN_SQUARE = 6
"""A canonical form of less `length` than this is taken to hide no square, so its origins are not consulted."""
_MOST_ORIGINS = 3


class Ambiguous(Exception):
    """The way on depends on a relation between parameters. `by_cases` catches it, and tries both sides."""

    def __init__(self, relation: Relation) -> None:
        super().__init__()
        self.relation = relation


def negation(relation: Relation) -> Relation:
    return replace(relation, operator=OPPOSITE[relation.operator])


class Setting:
    """The givens at one place in a search, with cached answers from the algebra. It belongs to one thread.

    A question that the algebra cannot handle counts as not known. `holds` then gives None, while `decide`, `sign` and
    `side` raise Ambiguous, so that the caller can split into cases.
    """

    def __init__(self, givens: Givens, deadline: Deadline) -> None:
        self.givens, self.deadline = givens, deadline
        self._narrower: dict[Givens, Setting] = {}
        self._simplified: dict[Expr, Expr] = {}
        self._origins: dict[Expr, list[Expr]] = {}
        """For each canonical form, the expressions that were simplified to it."""
        self.shortened: dict[Expr, Expr] = {}
        """What `phrasing.shortest` has found here."""
        self._truths: dict[Relation, bool | None] = {}

    @cached_property
    def algebra(self) -> Algebra:
        return Algebra(self.givens, self.deadline)

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(self.givens.by_name)

    def _with(self, givens: Givens) -> Setting:
        return self if givens == self.givens else self._narrower.setdefault(givens, type(self)(givens, self.deadline))

    def without(self, *names: str) -> Setting:
        """The setting without these variables, and without the assumptions that mention them."""
        removed = self.names.intersection(names)
        if not removed:
            return self

        def mentions(assumption: Assumption) -> bool:
            indices = {index.symbol.name for index in assumption.family}
            return not removed.isdisjoint(free_names(assumption.relation) - indices)

        variables = tuple(variable for variable in self.givens.variables if variable.symbol.name not in removed)
        return self._with(Givens(variables, tuple(item for item in self.givens.assumptions if not mentions(item))))

    def with_variables(self, *variables: Variable) -> Setting:
        """The setting with these variables, which hide any others of the same names."""
        outer = self.without(*(variable.symbol.name for variable in variables)).givens
        return self._with(replace(outer, variables=(*outer.variables, *variables)))

    def assuming(self, *relations: Relation) -> Setting:
        return self._assuming(map(Assumption, relations))

    def assuming_all(self, conditions: Iterable[Condition]) -> Setting:
        return self._assuming(condition.assumption for condition in conditions)

    def _assuming(self, assumptions: Iterable[Assumption]) -> Setting:
        return self._with(
            replace(self.givens, assumptions=tuple(dict.fromkeys((*self.givens.assumptions, *assumptions))))
        )

    def _ask(self, question: Callable[[Algebra], T], otherwise: T) -> T:
        try:
            return question(self.algebra)
        except NeverDefined:
            raise
        except Unsupported:
            return otherwise

    def simplify(self, expr: Expr) -> Expr:
        """The canonical form."""
        if expr not in self._simplified:
            is_plain = bool(isinstance(expr, Number))
            self._simplified[expr] = expr if is_plain else self._ask(lambda algebra: algebra.simplify(expr), expr)
            self._origins.setdefault(self._simplified[expr], []).append(expr)
        return self._simplified[expr]

    def as_written(self, expr: Expr) -> Expr:
        """The expression that was last simplified to this canonical form. A short form is returned as it is."""
        return self._origins.get(expr, [expr])[-1] if length(expr) >= _SHORTEST_HIDDEN_SQUARE else expr

    def plain(self, expr: Expr) -> Expr:
        """The canonical form, unless multiplying out makes it longer and hides that it is a sum of squares."""
        return min(self.simplify(expr), expr, key=length)

    @cached_property
    def _expanding(self) -> Algebra:
        return Algebra(self.givens, self.deadline, expanding=True)

    def with_functions_cancelled(self, expr: Expr) -> Expr:
        """The canonical form with the functions' own identities applied, so that Γ(a + 1) / Γ(a) is a."""
        return self._ask(lambda _: self._expanding.simplify(expr), expr)

    def derivative(self, expr: Expr, by: Symbol) -> Expr:
        return derivative(expr, by, lambda factor: _is_gammas(factor) or self.algebra.is_invertible(factor))

    def is_zero(self, expr: Expr) -> bool:
        return expr == ZERO if isinstance(expr, Number) else self._ask(lambda algebra: algebra.is_zero(expr), False)

    def is_integer(self, expr: Expr) -> bool:
        return self._ask(lambda algebra: algebra.is_integer(expr), False)

    def holds(self, relation: Relation) -> bool | None:
        """Whether the relation holds for all the parameters (True), for none (False), or is not known to (None)."""
        if relation not in self._truths:
            truth = self._ask(lambda algebra: algebra.holds(relation), None)
            if truth is None and relation.operator == ">" and not is_scalar(relation.left):
                truth = False if self.holds(negation(relation)) else None
            self._truths[relation] = self._holds_as_written(relation) if truth is None else truth
        return self._truths[relation]

    def _holds_as_written(self, relation: Relation) -> bool | None:
        """Decide `form ⋚ 0` by what the form was simplified from: (a - b)^2 shows a sign that its expansion hides."""
        if not is_zero(relation.right) or length(relation.left) < _SHORTEST_HIDDEN_SQUARE:
            return None
        for sign in (1, -1):
            for origin in self._origins.get(self.simplify(mul(sign, relation.left)), [])[:_MOST_ORIGINS]:
                written = replace(relation, left=mul(sign, origin))
                if (truth := self._ask(partial(Algebra.holds, relation=written), None)) is not None:
                    return truth
        return None

    def holds_on_a_closer_look(self, relation: Relation) -> bool:
        """Whether the costlier means show an inequality between scalars. It is asked before a condition is stated."""
        is_curved = any(isinstance(node, Pow | Call) for node in subtrees(relation))
        if not is_curved or not is_scalar(relation.left):
            return False
        return bool(self._ask(lambda algebra: algebra.holds(relation, thorough=True), None))

    def positive(self, expr: Expr) -> bool:
        """Whether a scalar is known to be positive, or a matrix to be positive definite."""
        return bool(self.holds(Relation(">", expr, zeros(shape(expr)))))

    def nonzero(self, expr: Expr) -> bool:
        return bool(self.holds(Relation("!=", expr, ZERO)))

    def weak_sign(self, expr: Expr) -> int | None:
        """1 if it is never negative, and -1 if never positive."""
        return 1 if self.holds(Relation(">=", expr, ZERO)) else -1 if self.holds(Relation("<=", expr, ZERO)) else None

    def decide(self, relation: Relation) -> bool:
        """Whether the relation holds, by the algebra or because it is assumed as written. Else raises Ambiguous.

        Complex numbers have no order, so an open inequality that holds one raises Unsupported instead.
        """
        if (truth := self.holds(relation)) is None:
            if relation.operator not in ("=", "!=") and has_complex_parts(relation):
                raise Unsupported("complex numbers have no order")
            if relation in self._assumed or negation(relation) in self._assumed:
                return relation in self._assumed
            plain = plainest(relation, self)
            if plain in self._assumed or negation(plain) in self._assumed:
                return plain in self._assumed
            raise Ambiguous(plain)
        return truth

    @cached_property
    def _assumed(self) -> frozenset[Relation]:
        return frozenset(item.relation for item in self.givens.assumptions if not item.family)

    def sign(self, expr: Expr) -> int:
        """1, 0 or -1. Raises Ambiguous unless it is known."""
        return 1 if self.decide(Relation(">", expr, ZERO)) else -1 if self.decide(Relation("<", expr, ZERO)) else 0

    def side(self, expr: Expr) -> int:
        """The sign, where 0 may count as either. Raises Ambiguous unless it is known."""
        return self.weak_sign(expr) or (1 if self.decide(Relation(">=", expr, ZERO)) else -1)


def _is_gammas(expr: Expr) -> bool:
    """Whether it is made of values of the gamma function and of powers of π, and so is never 0."""
    if isinstance(expr, Fold):
        return expr.operator == "product" and _is_gammas(expr.body)
    if isinstance(expr, Mul):
        return all(map(_is_gammas, expr.factors))
    if isinstance(expr, Pow):
        return _is_gammas(expr.base)
    return expr == PI or (isinstance(expr, Call) and expr.name == "gamma")
