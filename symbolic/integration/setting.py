"""What is known of the parameters at one place in a search, and the questions that the search asks the algebra."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, TypeVar

from eqcheck.symbolic.algebra import Algebra, Undefined
from eqcheck.symbolic.calculus import derivative
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.problem import Assumption, Givens, Variable
from eqcheck.symbolic.tree.build import add, is_zero, mul, sub, zeros
from eqcheck.symbolic.tree.nodes import (
    MIRRORED,
    ONE,
    OPPOSITE,
    PI,
    ZERO,
    Add,
    Call,
    Expr,
    Fold,
    Mul,
    Node,
    Number,
    Pow,
    Relation,
    Symbol,
)
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import children, free_names, map_children, subtrees

if TYPE_CHECKING:
    from eqcheck.symbolic.integration.solution import Condition

T = TypeVar("T")
_SHORTEST_HIDDEN_SQUARE = 6
_MOST_ORIGINS = 3
_ALLOWANCE = 1.25
"""How much longer the canonical form may be, and still be preferred."""


class Ambiguous(Exception):
    """The way on depends on a relation between parameters. `by_cases` catches it, and tries both sides."""

    def __init__(self, relation: Relation) -> None:
        super().__init__()
        self.relation = relation


def negation(relation: Relation) -> Relation:
    return replace(relation, operator=OPPOSITE[relation.operator])


def whole_number(expr: Expr) -> int | None:
    plain = mul(*expr.factors) if isinstance(expr, Mul) and all(isinstance(f, Number) for f in expr.factors) else expr
    return int(plain.value) if isinstance(plain, Number) and plain.value.denominator == 1 else None


def length(node: Node) -> int:
    """Roughly, how long it is when printed."""
    cached: int | None = node.__dict__.get("_length")
    if cached is None:
        own = 0 if isinstance(node, Mul) else 1
        cached = node.__dict__["_length"] = 1 if isinstance(node, Symbol) else own + sum(map(length, children(node)))
    return cached


class Setting:
    """It keeps what it has computed, and belongs to one thread. What the algebra cannot do counts as not known."""

    def __init__(self, givens: Givens, deadline: Deadline) -> None:
        self.givens, self.deadline = givens, deadline
        self._narrower: dict[Givens, Setting] = {}
        self._simplified: dict[Expr, Expr] = {}
        self._origins: dict[Expr, list[Expr]] = {}
        self._shortened: dict[Expr, Expr] = {}
        self._truths: dict[Relation, bool | None] = {}

    @cached_property
    def algebra(self) -> Algebra:
        return Algebra(self.givens, self.deadline)

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(self.givens.by_name)

    def _with(self, givens: Givens) -> Setting:
        return self if givens == self.givens else self._narrower.setdefault(givens, Setting(givens, self.deadline))

    def without(self, *names: str) -> Setting:
        known = self.names.intersection(names)
        if not known:
            return self

        def mentions(assumption: Assumption) -> bool:
            own = {index.symbol.name for index in assumption.family}
            return not known.isdisjoint(free_names(assumption.relation) - own)

        variables = tuple(variable for variable in self.givens.variables if variable.symbol.name not in known)
        return self._with(Givens(variables, tuple(item for item in self.givens.assumptions if not mentions(item))))

    def with_variables(self, *variables: Variable) -> Setting:
        """They hide whatever had their names."""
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
        except Undefined:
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
        """What the canonical form last came from."""
        return self._origins.get(expr, [expr])[-1] if length(expr) >= _SHORTEST_HIDDEN_SQUARE else expr

    def plain(self, expr: Expr) -> Expr:
        """The canonical form, unless multiplying out makes it longer and hides that it is a sum of squares."""
        return min(self.simplify(expr), expr, key=length)

    def shortest(self, expr: Expr) -> Expr:
        """Each part in the shorter of its own form and the canonical one."""
        if isinstance(expr, Number | Symbol):
            return expr
        if expr not in self._shortened:
            inner = self.with_variables(Variable(expr.variable, expr.within)) if isinstance(expr, Fold) else self
            own: Expr = map_children(expr, lambda part: inner.shortest(part) if _is_open(expr) else part)
            own = add(*own.terms) if isinstance(own, Add) else mul(*own.factors) if isinstance(own, Mul) else own
            own, canonical = self._in_groups(own), self._with_functions_cancelled(self.simplify(expr))
            self._shortened[expr] = canonical if length(canonical) <= _ALLOWANCE * length(own) else own
        return self._shortened[expr]

    @cached_property
    def _expanding(self) -> Algebra:
        return Algebra(self.givens, self.deadline, expanding=True)

    def _with_functions_cancelled(self, expr: Expr) -> Expr:
        """Such as Γ(a + 1) / Γ(a)."""
        if sum(isinstance(node, Call) and node.name not in ("exp", "det", "trace") for node in subtrees(expr)) < 2:
            return expr
        return min(expr, self._ask(lambda _: self._expanding.simplify(expr), expr), key=length)

    def _in_groups(self, expr: Expr) -> Expr:
        """A product, with the factors that the canonical form would not lengthen gathered into one."""
        if not isinstance(expr, Mul) or not all(map(is_scalar, expr.factors)):
            return expr
        short = [factor for factor in expr.factors if self.simplify(factor) == factor and not isinstance(factor, Add)]
        return mul(self.plain(mul(*short)), *(factor for factor in expr.factors if factor not in short))

    def plainest(self, relation: Relation) -> Relation:
        """For a person: `a > 1` rather than `a - 1 > 0`."""
        gap = self._without_factor(self.shortest(sub(relation.left, relation.right)))
        if relation.operator in ("=", "!=") and isinstance(gap, Pow) and self.positive(gap.exponent):
            gap = gap.base
        terms = gap.terms if isinstance(gap, Add) else (gap,)
        if not is_scalar(gap):
            return Relation(relation.operator, gap, zeros(shape(gap)))
        negative = [term for term in terms if is_written_negative(term)]
        left, right = add(*(t for t in terms if t not in negative)), add(*(mul(-1, term) for term in negative))
        if free_names(left):
            return Relation(relation.operator, left, right)
        return Relation(MIRRORED.get(relation.operator, relation.operator), right, left)

    def _without_factor(self, expr: Expr) -> Expr:
        """The same sign, without positive factors and with a minus sign multiplied in."""
        if not isinstance(expr, Mul) or not all(map(is_scalar, expr.factors)):
            return expr
        first, *rest = factors = [factor for factor in expr.factors if not self.positive(factor)] or [ONE]
        if isinstance(first, Number) and len(rest) == 1 and isinstance(rest[0], Add):
            return add(*(mul(-1, term) for term in rest[0].terms))
        return mul(-1, *rest) if isinstance(first, Number) and first.value < 0 else mul(*factors)

    def derivative(self, expr: Expr, by: Symbol) -> Expr:
        return derivative(expr, by, lambda factor: _is_gammas(factor) or self.algebra.is_invertible(factor))

    def is_zero(self, expr: Expr) -> bool:
        return expr == ZERO if isinstance(expr, Number) else self._ask(lambda algebra: algebra.is_zero(expr), False)

    def is_integer(self, expr: Expr) -> bool:
        return self._ask(lambda algebra: algebra.is_integer(expr), False)

    def holds(self, relation: Relation) -> bool | None:
        if relation not in self._truths:
            truth = self._ask(lambda algebra: algebra.holds(relation), None)
            if truth is None and relation.operator == ">" and not is_scalar(relation.left):
                truth = False if self.holds(negation(relation)) else None
            self._truths[relation] = self._holds_as_written(relation) if truth is None else truth
        return self._truths[relation]

    def _holds_as_written(self, relation: Relation) -> bool | None:
        """A form that was simplified earlier may show a sign, as a sum of squares, that the canonical one hides."""
        if not is_zero(relation.right) or length(relation.left) < _SHORTEST_HIDDEN_SQUARE:
            return None
        for sign in (1, -1):
            for origin in self._origins.get(self.simplify(mul(sign, relation.left)), [])[:_MOST_ORIGINS]:
                written = replace(relation, left=mul(sign, origin))
                if (truth := self._ask(partial(Algebra.holds, relation=written), None)) is not None:
                    return truth
        return None

    def positive(self, expr: Expr) -> bool:
        """Of a matrix, whether it is known to be positive definite."""
        return bool(self.holds(Relation(">", expr, zeros(shape(expr)))))

    def nonzero(self, expr: Expr) -> bool:
        return bool(self.holds(Relation("!=", expr, ZERO)))

    def weak_sign(self, expr: Expr) -> int | None:
        """1 if it is never negative, and -1 if never positive."""
        return 1 if self.holds(Relation(">=", expr, ZERO)) else -1 if self.holds(Relation("<=", expr, ZERO)) else None

    def decide(self, relation: Relation) -> bool:
        """Raises Ambiguous unless it is known."""
        if (truth := self.holds(relation)) is None:
            if relation in self._assumed or negation(relation) in self._assumed:
                return relation in self._assumed
            plain = self.plainest(relation)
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


def is_written_negative(term: Expr) -> bool:
    first = term.factors[0] if isinstance(term, Mul) else term
    return isinstance(first, Number) and first.value < 0


def _is_gammas(expr: Expr) -> bool:
    """Whether it is made of values of the gamma function and of powers of π, and so is never 0."""
    if isinstance(expr, Fold):
        return expr.operator == "product" and _is_gammas(expr.body)
    if isinstance(expr, Mul):
        return all(map(_is_gammas, expr.factors))
    return (
        _is_gammas(expr.base)
        if isinstance(expr, Pow)
        else expr == PI or (isinstance(expr, Call) and expr.name == "gamma")
    )


def _is_open(expr: Expr) -> bool:
    """Whether its parts mean the same outside it."""
    return isinstance(expr, Fold) or not (hasattr(expr, "body") or hasattr(expr, "branches"))
