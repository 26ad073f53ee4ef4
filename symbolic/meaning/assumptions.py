"""Declared relations and conditions into assumptions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from eqcheck.symbolic.declarations.syntax import CompoundAssumption, Index, Related, bad
from eqcheck.symbolic.doubts import Code
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.latex.statements import OPERATORS
from eqcheck.symbolic.latex.surface import Items, span_of, text_of
from eqcheck.symbolic.meaning import combine, conditions, declared, indices, terms
from eqcheck.symbolic.meaning.degrees import degrees
from eqcheck.symbolic.meaning.reader import Reader
from eqcheck.symbolic.problem import Assumption
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.nodes import (
    ONE,
    ZERO,
    Apply,
    At,
    Branch,
    Cases,
    Derivative,
    Expr,
    Kind,
    Relation,
    Symbol,
)
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import free_names, free_symbols, is_probabilistic, substitute, subtrees

_OPEN_SETS = (Kind.REAL, Kind.POSITIVE, Kind.NONNEGATIVE)
"""A polynomial that vanishes on all values of such a kind is zero."""
_HIGHEST_DEGREE = 6
"""An identity "for all x" of a higher degree in x is assumed at one point only."""


def assume(reader: Reader, written: Related | CompoundAssumption) -> None:
    """Read a declared relation or condition, and add it to the reader's assumptions."""
    with reader.in_declaration(written.source, written.source), _inherited_by_every_step(reader):
        bindings = declared.bind_all(reader, written.indices)
        known = set(reader.free_indices)
        if isinstance(written, CompoundAssumption):
            items, relations = written.items, _of_condition(reader, written)
        else:
            items, relations = (*written.left, *written.right), _of_relation(reader, written)
        # A free index of a family means every member.
        new = [name for name in reader.free_indices if name not in known and not _has_own_range(reader, name)]
        if isinstance(written, Related) and not written.universal:
            new = [] if any(_orders_two_members(reader, each, new) for each in relations) else new
        universal = [reader.free_indices.pop(name) for name in new if name in indices.mentioned(items, above=True)]
        reader.assumptions += [Assumption(relation, declared.family_of(bindings + universal)) for relation in relations]
        reader.stated += [each for each in relations if not is_probabilistic(each)]


def _orders_two_members(reader: Reader, relation: Relation, names: Sequence[str]) -> bool:
    r"""Whether it is like `x_i \le x_j`, which speaks of one pair. Said of every pair, it would make all equal."""
    if len(names) != 2 or relation.operator == "=":
        return False
    first, second = (reader.free_indices[name].symbol for name in names)
    return substitute(relation.left, {first.name: second, second.name: first}) == relation.right


@contextmanager
def _inherited_by_every_step(reader: Reader) -> Iterator[None]:
    """Within the block, a doubt concerns every step of the claim, and an obstacle is an error."""
    doubts, obstacles = reader.doubts, reader.obstacles
    reader.doubts, reader.obstacles = [], []
    try:
        yield
        if reader.obstacles:
            raise Unsupported(reader.obstacles[0])
        reader.assumed_doubts += [replace(doubt, span=None) for doubt in reader.doubts]
    finally:
        reader.doubts, reader.obstacles = doubts, obstacles


def _has_own_range(reader: Reader, name: str) -> bool:
    return any(isinstance(each, Index) and each.name == name for each in reader.scope.declarations)


def _of_condition(reader: Reader, written: CompoundAssumption) -> list[Relation]:
    """The relations that say the condition. Several alternatives become one: their indicator is not 0."""
    options = conditions.alternatives(reader, written.items)
    if not options and not reader.stale:
        raise bad("no value meets it", written.source)
    if len(options) == 1 or not all(options):
        return min(options, key=len)
    return [Relation("!=", conditions.indicator_of(options, span_of(written.items)), ZERO)]


def _of_relation(reader: Reader, written: Related) -> list[Relation]:
    """The relations that say a declared one.

    A polynomial equation "for all x" says that each coefficient vanishes. Any other relation with "for all", or about
    an unknown function, is only assumed at one point, which leaves a doubt.
    """
    sides = [terms.expression(reader, side) for side in (written.left, written.right)]
    # `A \succ 0` shows that an undeclared A is a matrix.
    if text_of(written.left[0]) and written.sign.startswith((r"\succ", r"\prec")):
        combine.expect_matrices(reader, sides[0], firm=True)
    span = span_of((*written.left, *written.right))
    left, right = combine.alike(reader, sides, "the two sides have different shapes", span)
    relation = Relation(OPERATORS[written.sign], left, right)
    if written.guard:
        relation = _guarded(reader, relation, written.guard)
    gap = reader.unfold(relation.left - relation.right)
    universal = [each for each in free_symbols(gap) if each.name in written.universal and not _is_index(reader, each)]
    if written.universal and free_names(gap).isdisjoint(written.universal) and not reader.stale:
        reader.doubt(Code.CONDITION, f'{reader.quoted(span)} does not hold the name after "for all"')
    coefficients = _coefficients(gap, universal) if universal and relation.operator == "=" else None
    if coefficients is not None:
        return [Relation("=", each, build.zeros(shape(each))) for each in coefficients]
    has_function = any(isinstance(node, Apply) and any(map(free_symbols, node.args)) for node in subtrees(gap))
    # An equation about laws is kept in every state.
    if universal or (has_function and not is_probabilistic(gap)):
        reader.doubt(Code.CONDITION, f"{reader.quoted(span)} was assumed at one point, but may hold at all")
    return [relation]


def _is_index(reader: Reader, symbol: Symbol) -> bool:
    return symbol.name in reader.bound or symbol.name in reader.free_indices


def _guarded(reader: Reader, relation: Relation, guard: Items) -> Relation:
    """The relation, made to hold trivially where the guard fails.

    There the difference of the sides gives way to a value that meets the relation.
    """
    size = reader.shape(relation.left)
    options = conditions.alternatives(reader, guard)
    if relation.operator in ("=", "<=", ">="):
        otherwise = build.zeros(size)
    else:
        otherwise = -ONE if relation.operator == "<" else ONE
        combine.scalar(reader, relation.left, "each side of a strict relation under a condition")
    branches = [Branch(relation.left - relation.right, tuple(option)) for option in options]
    return Relation(relation.operator, Cases((*branches, Branch(otherwise, ()))), build.zeros(size))


def _coefficients(polynomial: Expr, variables: Sequence[Symbol]) -> list[Expr] | None:
    """The polynomial's derivatives at 0, which all vanish just if it does everywhere (Taylor's formula).

    None if it is no polynomial, if a variable ranges over no open set, or if a derivative would have over two indices.
    """
    if not variables:
        return [polynomial]
    variable, *others = variables
    powers = degrees(polynomial, {variable.name})
    if powers is None or powers.lowest < 0 or powers.highest > _HIGHEST_DEGREE or variable.kind not in _OPEN_SETS:
        return None
    coefficients: list[Expr] = []
    for order in range(powers.highest + 1):
        are_columns = shape(polynomial)[1] == variable.shape[1] == ONE
        if order and not (is_scalar(polynomial) or is_scalar(variable) or are_columns):
            return None
        polynomial = Derivative(polynomial, variable) if order else polynomial
        if order >= powers.lowest:
            inner = _coefficients(At(polynomial, variable, build.zeros(variable.shape)), others)
            if inner is None:
                return None
            coefficients += inner
    return coefficients
