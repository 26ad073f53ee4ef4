"""A closed form, with the conditions under which it holds and the steps that found it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from eqcheck.symbolic.algebra import NeverDefined
from eqcheck.symbolic.errors import BadDeclaration, Divergent
from eqcheck.symbolic.integration.phrasing import plainest, shortest
from eqcheck.symbolic.integration.setting import Ambiguous, Setting, negation
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.problem import Assumption, Variable
from eqcheck.symbolic.tree.build import add, mul, sub
from eqcheck.symbolic.tree.nodes import MIRRORED, ONE, Branch, Cases, Expr, Fold, Operand, Relation
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import depends_on

MOST_NESTED_CASES = 5


class Valueless(Divergent):
    """The kernel itself has no value on a part of the range."""


class Infinite(Divergent):
    """Infinity is the value, as it may be of a limit or of a divergence between two laws."""


@dataclass(frozen=True)
class Condition:
    """A relation between the parameters that a closed form needs, and that the declarations do not imply."""

    assumption: Assumption
    necessary: bool = False
    """The integral diverges wherever it fails."""
    of_formula: bool = False
    """It limits the formula, not the convergence."""
    else_infinite: bool = False
    """Where it fails, the value is infinite."""
    sharp: bool = False
    """Nowhere outside it, not even on its edge, is there a value that the formula would miss."""

    def edge(self, setting: Setting) -> Assumption | None:
        """The equation at which a strict condition only just fails, such as a = 0 for a > 0. None for any other.

        The kernel may be 0 there, and the integral exist after all.
        """
        if self.relation.operator not in ("<", ">", "!=") or not is_scalar(self.relation.left):
            return None
        return replace(self.assumption, relation=plainest(replace(self.relation, operator="="), setting))

    def __str__(self) -> str:
        indices = ", ".join(latex(index.symbol) for index in self.assumption.family)
        return rf"{latex(self.relation)} \text{{ for all }} {indices}" if indices else latex(self.relation)

    @property
    def relation(self) -> Relation:
        return self.assumption.relation

    @property
    def narrows(self) -> bool:
        """Whether it leaves out more than single values at which the integral may exist."""
        return self.of_formula and self.relation.operator != "!="


@dataclass(frozen=True)
class Solution:
    value: Expr
    conditions: tuple[Condition, ...] = ()
    steps: tuple[str, ...] = ()
    one_signed: bool = False
    """The kernel is known to have the sign of `value` everywhere."""
    unchecked: bool = False
    """It counts only once quadrature agrees."""
    late: bool = False
    """It holds a hypergeometric function."""
    open: bool = False
    """It holds a finite sum that no rule closes."""

    @property
    def cost(self) -> int:
        """For ranking answers, lowest first: a formula for only some of the parameters is worse than a `late` one.

        At 0, a search need not look for a plainer or a wider formula.
        """
        is_narrow = any(condition.narrows for condition in self.conditions)
        return (1 if self.late else 0) + (2 if is_narrow else 0)

    def after(self, step: str) -> Solution:
        """The solution with this step recorded before its own."""
        return replace(self, steps=(step, *self.steps))

    def times(self, factor: Operand) -> Solution:
        return replace(self, value=mul(factor, self.value))

    def only_sufficient(self) -> Solution:
        """The solution without the claim that the integral diverges where a condition fails.

        That claim is lost when it becomes a part of a sum, for example, as another part may cancel its divergence.
        """
        conditions = (replace(condition, necessary=False, else_infinite=False) for condition in self.conditions)
        return replace(self, conditions=tuple(conditions))


Method = Callable[[Expr, Variable, Setting], Solution | None]
"""A way to integrate over one variable. It gives None to decline."""


def combined(value: Expr, parts: Sequence[Solution], one_signed: bool = False) -> Solution:
    """A solution with this value, which inherits the conditions, the steps and the marks of all the parts."""
    return Solution(
        value,
        tuple(dict.fromkeys(condition for part in parts for condition in part.conditions)),
        tuple(dict.fromkeys(step for part in parts for step in part.steps)),
        one_signed,
        any(part.unchecked for part in parts),
        any(part.late for part in parts),
        any(part.open for part in parts),
    )


def total(parts: Iterable[Solution | None]) -> Solution | None:
    """The sum of the integrals over the pieces of a range, or None as soon as one is missing."""
    pieces = []
    for part in parts:
        if part is None:
            return None
        pieces.append(part)
    return pieces[0] if len(pieces) == 1 else combined(add(*(part.value for part in pieces)), pieces)


def by_linearity(parts: Iterable[Solution | None], setting: Setting) -> Solution | None:
    """The integral of a sum from those of its terms, or None if one is missing.

    A term that diverges settles nothing, as another may cancel it. So the conditions stay necessary only if all the
    terms are positive.
    """
    terms = []
    try:
        for part in parts:
            if part is None:
                return None
            terms.append(part)
    except Divergent:
        return None
    if len(terms) == 1:
        return terms[0]
    value = add(*(part.value for part in terms))
    if all(part.one_signed and setting.assuming_all(part.conditions).positive(part.value) for part in terms):
        return combined(value, terms, one_signed=True).after("linearity")
    return combined(value, [part.only_sufficient() for part in terms]).after("linearity")


def by_cases(solve: Callable[[Setting], Solution | None], setting: Setting, depth: int = 0) -> Solution | None:
    """Solve, and where that raises Ambiguous, solve on each side of the relation and join the answers as cases.

    If one side diverges, the other side becomes a necessary condition. If both do, Divergent is raised.
    """
    try:
        return solve(setting)
    except Ambiguous as question:
        relation = question.relation
    if depth == MOST_NESTED_CASES:
        return None
    sides: list[tuple[Relation, Solution]] = []
    is_infinite = False
    for side in (relation, negation(relation)):
        try:
            solution = by_cases(solve, setting.assuming(side, *_implied(side, setting)), depth + 1)
        except Divergent as error:
            if side is not relation and not sides:
                raise
            is_infinite = isinstance(error, Infinite)
            continue
        if solution is None:
            return None
        sides.append((side, solution))
    if len(sides) == 1:
        side, solution = sides[0]
        needed = Condition(Assumption(side), necessary=True, else_infinite=is_infinite)
        return replace(solution, conditions=(needed, *solution.conditions))
    (_, first), (_, second) = sides
    value = _cases(relation, first.value, second.value, setting)
    return combined(value, [first.only_sufficient(), second.only_sufficient()], first.one_signed and second.one_signed)


def _implied(relation: Relation, setting: Setting) -> tuple[Relation, ...]:
    """What follows from assuming an inequality that the algebra would not see by itself.

    a ≤ b gives a = b if a ≥ b is known, and a > b gives a - b ≥ 1 for whole numbers.
    """
    if relation.operator in ("=", "!=") or not is_scalar(relation.left):
        return ()
    if relation.operator in ("<=", ">="):
        is_squeezed = setting.holds(replace(relation, operator=MIRRORED[relation.operator]))
        return (replace(relation, operator="="),) if is_squeezed else ()
    gap = mul(1 if relation.operator == ">" else -1, sub(relation.left, relation.right))
    return (Relation(">=", gap, ONE),) if setting.is_integer(gap) else ()


def _cases(relation: Relation, first: Expr, second: Expr, setting: Setting) -> Expr:
    """`first` where the relation holds and `second` elsewhere, as one flat list of cases."""
    first, second = shortest(first, setting.assuming(relation)), shortest(second, setting.assuming(negation(relation)))
    if first == second:
        return first
    head = first.branches if isinstance(first, Cases) else (Branch(first, ()),)
    tail = second.branches if isinstance(second, Cases) else (Branch(second, ()),)
    return Cases((*(Branch(branch.value, (relation, *branch.conditions)) for branch in head), *tail))


def reconciled(solution: Solution | None, setting: Setting) -> Solution | None:
    """The solution without the conditions that the others imply, or None if they contradict each other.

    A condition that limits the formula is dropped only in favour of others that do, so that the limit stays marked.
    """
    if solution is None:
        return None
    kept = list(solution.conditions)
    for condition in solution.conditions if len(kept) > 1 else ():
        others = [other for other in kept if other is not condition]
        try:
            holds = None if condition.assumption.family else setting.assuming_all(others).holds(condition.relation)
        except (BadDeclaration, NeverDefined):
            return None
        if holds is False:
            return None
        if holds and (not condition.of_formula or all(other.of_formula for other in others)):
            kept = others
    return replace(solution, conditions=tuple(kept))


def for_each(solution: Solution, index: Variable) -> Solution:
    """A solution for one index, whose conditions are then asked of every index."""

    def spread(condition: Condition) -> Condition:
        if not depends_on(condition.relation, index.symbol):
            return replace(condition, necessary=False)
        return replace(condition, assumption=Assumption(condition.relation, (index, *condition.assumption.family)))

    return replace(solution, conditions=tuple(map(spread, solution.conditions)))


def over_index(solution: Solution, operator: Literal["sum", "product"], index: Variable) -> Solution:
    """The sum or the product of a solution over an index, with its conditions asked of every index."""
    assert index.within is not None
    value = (
        ONE
        if (operator, solution.value) == ("product", ONE)
        else Fold(operator, solution.value, index.symbol, index.within)
    )
    return replace(for_each(solution, index), value=value, one_signed=solution.one_signed and operator == "product")
