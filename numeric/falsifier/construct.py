"""One admissible point: draw the variables, then move them until each assumption holds. Nothing is approximate."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache

from eqcheck.numeric.admissible import meets_declaration, meets_relation
from eqcheck.numeric.evaluation import NUMBERS, Evaluator, Undefined
from eqcheck.numeric.evaluation.evaluator import infinite_sign
from eqcheck.numeric.evaluation.numbers import nearby_fraction
from eqcheck.numeric.evaluation.relations import means_definiteness, surely_nonzero
from eqcheck.numeric.falsifier import matrices
from eqcheck.numeric.falsifier.equations import METHODS, EquationToSolve, by_roots, directly, linearly, on_a_line
from eqcheck.numeric.falsifier.styles import MIXABLE, Style, magnitude
from eqcheck.numeric.falsifier.unknowns import Constraint, Unknown, unknowns_in
from eqcheck.numeric.falsifier.values import Sampler, as_rows, draw
from eqcheck.numeric.point import Point, Scalar, index_datum
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.problem import Assumption, Givens, Variable
from eqcheck.symbolic.tree.build import identity, zeros
from eqcheck.symbolic.tree.nodes import (
    DISCRETE,
    ONE,
    SCALAR,
    Blocks,
    Cases,
    Expr,
    Node,
    Range,
    Relation,
    Symbol,
    as_expr,
)
from eqcheck.symbolic.tree.shapes import shape
from eqcheck.symbolic.tree.walk import free_names, has_complex_parts

_MOST_UNKNOWNS = 8
_SHARE_OF_SINGULAR = 0.5
_SHARE_OF_SHUFFLED = 0.25
"""Of the draws, in which the assumptions are met in a random order, since one order may always get stuck."""
_REDRAWS = 6
_LARGEST_WHOLE_RESCALING = 20
"""A whole number may be a size, which must stay affordable."""
_MARGIN_SCALES = (1, Fraction(1, 10), Fraction(1, 1000), Fraction(1, 10**7), Fraction(1, 10**15), Fraction(1, 10**40))
_RESCALINGS = (-1, Fraction(1, 3), 3, Fraction(1, 20), 20, Fraction(1, 1000), 1000, Fraction(1, 10**9))


@dataclass(frozen=True)
class Layer:
    """Variables whose shapes and ranges need only earlier layers, and the assumptions that become decidable."""

    variables: tuple[Variable, ...]
    assumptions: tuple[Assumption, ...]


def _names_in(parts: Sequence[Node | None], family: Sequence[Variable]) -> frozenset[str]:
    """The free names of the parts and of the family's ranges, other than the family's own indices."""
    used = [free_names(part) for part in (*parts, *(index.within for index in family)) if part is not None]
    return frozenset[str]().union(*used) - {index.symbol.name for index in family}


def needs(variable: Variable) -> frozenset[str]:
    """The names that must have values before the variable can be drawn: those in its shape and its ranges."""
    return _names_in((*variable.symbol.shape, variable.within), variable.family)


def mentions(assumption: Assumption) -> frozenset[str]:
    return _names_in((assumption.relation,), assumption.family)


def room_in_ranges(givens: Givens) -> Iterator[Assumption]:
    """The assumptions that no variable's range is empty."""
    for variable in givens.variables:
        within = variable.within
        if isinstance(within, Range) and not infinite_sign(within.lower) and not infinite_sign(within.upper):
            ends = Relation("<=" if variable.symbol.kind in DISCRETE else "<", within.lower, within.upper)
            yield Assumption(ends, variable.family)


def _by_block_rows(assumption: Assumption) -> Iterator[Assumption]:
    """Splits `M = [b_1; b_2]` into `[I 0] M = b_1` and `[0 I] M = b_2`, since no single unknown could meet it whole.

    Any other assumption is yielded as it is.
    """
    relation = assumption.relation
    stacked, other = (
        (relation.right, relation.left) if isinstance(relation.right, Blocks) else (relation.left, relation.right)
    )
    has_names = isinstance(stacked, Blocks) and all(any(map(free_names, row)) for row in stacked.rows)
    if relation.operator != "=" or not isinstance(stacked, Blocks) or not has_names or isinstance(other, Symbol):
        yield assumption
        return
    heights = [shape(row[0])[0] for row in stacked.rows]
    for k, row in enumerate(stacked.rows):
        selector = tuple(identity(size) if j == k else zeros((heights[k], size)) for j, size in enumerate(heights))
        block = row[0] if len(row) == 1 else Blocks((row,))
        yield replace(assumption, relation=Relation("=", block, Blocks((selector,)) * other))


@lru_cache(maxsize=128)
def layers(givens: Givens) -> tuple[Layer, ...]:
    """The order of drawing: sizes and ends of ranges first, and everything that nothing else needs last.

    An assumption belongs to the first layer by which all its names have values. Within a layer, equations come first,
    and then what mentions fewer names.
    """
    depth: dict[str, int] = {}
    needed = frozenset[str]().union(*map(needs, givens.variables))
    needed = needed.union(*(_names_in((), assumption.family) for assumption in givens.assumptions))
    for variable in givens.variables:
        depth[variable.symbol.name] = max((depth.get(name, -1) + 1 for name in needs(variable)), default=0)
    # Variables that nothing needs share one layer, after the deepest that something does.
    last = max((depth[name] + 1 for name in needed if name in depth), default=0)
    depth = {name: level if name in needed else last for name, level in depth.items()}

    def rank(assumption: Assumption) -> tuple[bool, int]:
        return assumption.relation.operator != "=", len(mentions(assumption))

    stated = (part for condition in givens.assumptions for part in _by_block_rows(condition))
    assumptions = sorted((*stated, *room_in_ranges(givens)), key=rank)
    due_levels = [max((depth.get(name, last) for name in mentions(condition)), default=0) for condition in assumptions]
    return tuple(
        Layer(
            tuple(variable for variable in givens.variables if depth[variable.symbol.name] == level),
            tuple(condition for condition, when in zip(assumptions, due_levels, strict=True) if when == level),
        )
        for level in range(last + 1)
    )


def construct(givens: Givens, sampler: Sampler, deadline: Deadline, start: Point, fixed: Collection[str] = ()) -> Point:
    """A point that meets all the givens, built layer by layer.

    Values in `start` are used while they fit, and those named in `fixed` never change. Raises `Undefined` if this
    attempt fails, which says nothing about others.
    """
    point = start
    for layer in layers(givens):
        scope, drawn = Evaluator(NUMBERS, point, deadline), {}
        for variable in layer.variables:
            name = variable.symbol.name
            if name not in point.values or (needs(variable) and not meets_declaration(scope, variable)):
                if name in fixed:
                    raise Undefined("a value that must stay no longer fits")
                drawn[name] = draw(variable, scope, sampler)
        point = point.updated(drawn)
        if layer.assumptions:
            names = (variable.symbol.name for variable in layer.variables)
            movable = [name for name in names if name not in fixed and name not in sampler.special]
            point = _ConstraintSolver(givens, sampler, deadline, movable, point).run(layer.assumptions)
    return point


class _ConstraintSolver:
    """Meets conditions one by one, each by moving one of the `movable` variables.

    A move is taken only if it keeps that variable's declaration and all the conditions in `met`. There is no
    backtracking: a dead end raises `Undefined`, and the caller draws again.
    """

    def __init__(self, givens: Givens, sampler: Sampler, deadline: Deadline, movable: list[str], point: Point) -> None:
        self.givens, self.sampler, self.deadline, self.movable, self.point = givens, sampler, deadline, movable, point
        self.met: list[Constraint] = []

    def run(self, assumptions: Sequence[Assumption]) -> Point:
        """The point after every instance of every assumption has been met."""
        if self.sampler.rng.random() < _SHARE_OF_SHUFFLED:
            assumptions = self.sampler.rng.sample(list(assumptions), len(assumptions))
        for assumption in assumptions:
            for key, _ in Evaluator(NUMBERS, self.point, self.deadline).each(assumption.family):
                names = (index.symbol.name for index in assumption.family)
                condition = Constraint(
                    assumption.relation, dict(zip(names, map(index_datum, key), strict=True)), self.deadline
                )
                if not self._holds(condition, self.point):
                    if self._is_tight(condition):
                        continue
                    self.point = self._meet(condition)
                self.met.append(condition)
        return self.point

    def _is_tight(self, condition: Constraint) -> bool:
        """Whether it is a closed bound that an equation has just met, as x = pi meets x <= pi. Balls cannot tell."""
        equation = replace(condition.relation, operator="=")
        is_closed = condition.relation.operator in ("<=", ">=")
        return is_closed and any((old.relation, old.indices) == (equation, condition.indices) for old in self.met)

    def _holds(self, condition: Constraint, point: Point) -> bool:
        try:
            return meets_relation(condition.relation, condition.difference(point))
        except Undefined:
            return False

    def _accepts(self, unknown: Unknown, point: Point, ensured: Sequence[Constraint] = ()) -> bool:
        """Whether the moved unknown still meets its declaration and the earlier conditions.

        Those in `ensured` hold by construction, although balls could not show it.
        """
        self.deadline.check()
        touched = (old for old in reversed(self.met) if unknown.symbol.name in free_names(old.relation))
        return meets_declaration(Evaluator(NUMBERS, point, self.deadline), unknown.variable) and all(
            old in ensured or self._holds(old, point) for old in touched
        )

    def _meet(self, condition: Constraint) -> Point:
        """A point at which the condition holds too, by moving one of its unknowns."""
        unknowns = unknowns_in(condition, self.point, self.givens, self.movable)
        unknowns = self.sampler.rng.sample(unknowns, min(len(unknowns), _MOST_UNKNOWNS))
        if condition.relation.operator == "=":
            return self._solve(condition, unknowns)
        if choices := _listed_values(condition.relation):
            with suppress(Undefined):
                point = self._solve(replace(condition, relation=self.sampler.rng.choice(choices)), unknowns)
                if self._holds(condition, point):
                    return point
        for unknown, point in self._nudges(condition, unknowns):
            if self._holds(condition, point) and self._accepts(unknown, point):
                return point
        raise Undefined("no move meets an inequality")

    def _solve(self, condition: Constraint, unknowns: list[Unknown]) -> Point:
        """A point at which the equation holds, from each method on each unknown in turn.

        A rational solution is preferred to an irrational one, and either to a vector or matrix of zeros. `fallbacks`
        keeps the first irrational solution under False, and the first one of zeros under True.
        """
        fallbacks: dict[bool, Point] = {}
        is_lone = sum(unknown.symbol.kind not in DISCRETE for unknown in unknowns) <= 1
        for method in (by_roots, *METHODS) if len(unknowns) == 1 else METHODS:
            for unknown in unknowns:
                equation = EquationToSolve(condition, unknown, self.point, self.met, self.sampler)
                for entries in _proposals(method(equation)):
                    point = unknown.write(self.point, entries)
                    rational = all(isinstance(entry, Fraction) for entry in entries)
                    solved = self._holds(condition, point) or (
                        # An irrational solution is exact by its formula; the balls rule out a wrong branch.
                        (not rational or method is directly) and _may_hold(condition, point)
                    )
                    # `on_a_line` keeps the earlier linear equations by construction, which balls could not confirm.
                    ensured = equation.kept_linear if method is on_a_line and not rational else ()
                    if solved and self._accepts(unknown, point, ensured):
                        is_all_zero = unknown.symbol.shape != SCALAR and all(entry == 0 for entry in entries)
                        # The only continuous unknown must not always be rational, as z = 1 is in z^n = 1.
                        if (rational or (method in (directly, by_roots) and is_lone)) and not is_all_zero:
                            return point
                        fallbacks.setdefault(is_all_zero, point)
        if not fallbacks:
            raise Undefined("no move solves an equation")
        return fallbacks[min(fallbacks)]

    def _nudges(self, condition: Constraint, unknowns: list[Unknown]) -> Iterator[tuple[Unknown, Point]]:
        """Candidate moves for an inequality, each with the unknown that it moves.

        First an unknown is solved for a margin, from a wide one to ever narrower ones. Then it is rescaled, and at last
        drawn again in other styles.
        """
        rng = self.sampler.rng
        for scale in _MARGIN_SCALES if condition.relation.operator != "!=" else ():
            for unknown in unknowns:
                for entries in _proposals(self._with_margin(condition, unknown, Fraction(scale))):
                    yield unknown, unknown.write(self.point, entries)
        for factor in _RESCALINGS:
            for unknown in unknowns:
                for entries in _proposals(self._rescaled(unknown, Fraction(factor))):
                    yield unknown, unknown.write(self.point, entries)
        scope = Evaluator(NUMBERS, self.point, self.deadline)
        names = [name for name in self.movable if name in free_names(condition.relation)]
        for name in rng.sample(names, min(len(names), _MOST_UNKNOWNS)) * _REDRAWS:
            variable = self.givens.by_name[name]
            # Only a singular matrix meets a condition such as (I - A A^+) c != 0.
            is_singular = ONE not in variable.symbol.shape and rng.random() < _SHARE_OF_SINGULAR
            style = Style.EDGE if is_singular else rng.choice(MIXABLE)
            point = self.point.updated({name: draw(variable, scope, replace(self.sampler, style=style))})
            yield Unknown(variable, variable.symbol, ()), point

    def _rescaled(self, unknown: Unknown, factor: Fraction) -> Iterator[list[Fraction]]:
        if unknown.symbol.kind not in DISCRETE or abs(factor) <= _LARGEST_WHOLE_RESCALING:
            yield [factor * entry for entry in unknown.read(self.point)]

    def _with_margin(self, condition: Constraint, unknown: Unknown, scale: Fraction) -> Iterator[Sequence[Scalar]]:
        """Entries that solve left = right + margin for `left > right`, with a random margin of about this scale.

        The solutions need not be exact, so they are rounded to rationals, or both ways to whole numbers.
        """
        relation, whole = condition.relation, unknown.symbol.kind in DISCRETE
        if whole and scale < _MARGIN_SCALES[1]:
            return
        margin = self._margin(relation, *NUMBERS.size(condition.difference(self.point)), whole)
        goal = Relation(
            "=", relation.left, relation.right + (scale if relation.operator[0] == ">" else -scale) * margin
        )
        equation = EquationToSolve(replace(condition, relation=goal), unknown, self.point, self.met, self.sampler)
        scope = Evaluator(NUMBERS, self.point, self.deadline)
        for method in (directly, linearly):
            for entries in _proposals(method(equation)):
                if unknown.is_complex:
                    yield entries
                    continue
                near = [x if isinstance(x, Fraction) else nearby_fraction(scope.value(x)) for x in entries]
                yield from ([[Fraction(way(x)) for x in near] for way in (math.floor, math.ceil)] if whole else [near])

    def _margin(self, relation: Relation, rows: int, columns: int, whole: bool) -> Expr:
        """A random margin of this size: a positive definite matrix for a definite order, and else positive entries.

        For `<=` and `>=` it is sometimes zero, so that the boundary is tried too.
        """
        rng, may_vanish = self.sampler.rng, "=" in relation.operator
        style = Style.PLAIN if whole else self.sampler.style
        if style is Style.MIXED:
            style = Style.SIGNED
        if means_definiteness(relation):
            definite = matrices.definite(rng, style, rows)
            if has_complex_parts(relation):
                turn = matrices.unitary(rng, style, rows)
                definite = turn * definite * NUMBERS.adjoint(turn)
            grid = as_rows(definite)
        else:
            grid = tuple(tuple(magnitude(rng, style) for _ in range(columns)) for _ in range(rows))
        margin = Blocks(tuple(tuple(map(as_expr, row)) for row in grid))
        return 0 * margin if may_vanish and (whole or style is Style.EDGE) and rng.random() < 0.5 else margin


def _listed_values(relation: Relation) -> list[Relation]:
    """The equations x = a and x = b, if the relation is the indicator of `x in {a, b}`, which no nudge would meet."""
    if relation.operator != "!=" or not isinstance(relation.left, Cases):
        return []
    tests = (branch.conditions for branch in relation.left.branches if branch.value != relation.right)
    return [conditions[0] for conditions in tests if len(conditions) == 1 and conditions[0].operator == "="]


def _proposals(method: Iterator[Sequence[Scalar]]) -> Iterator[Sequence[Scalar]]:
    """The method's proposals, up to where it meets an undefined value or a limit."""
    try:
        yield from method
    except (Undefined, Unsupported):
        return


def _may_hold(condition: Constraint, point: Point) -> bool:
    """Whether both sides of an equation have values that balls cannot tell apart."""
    try:
        return not surely_nonzero(condition.difference(point))
    except Undefined:
        return False
