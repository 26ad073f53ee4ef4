"""Conditions that authors leave unsaid, such as "A is symmetric", and whether a false claim holds under them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from fractions import Fraction
from typing import Any, TypeVar

from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.problem import Assumption, Claim, Givens, Kernel, Variable
from eqcheck.symbolic.tree.build import identity
from eqcheck.symbolic.tree.nodes import (
    ONE,
    SCALAR,
    ZERO,
    Entry,
    Expr,
    Fold,
    Kind,
    Node,
    Number,
    Range,
    Relation,
    Symbol,
    Transpose,
)
from eqcheck.symbolic.tree.walk import rewrite, subtrees

Problem = TypeVar("Problem", Claim, Kernel)

_FRACTION = "between 0 and 1"
_DISTRIBUTION = "a probability distribution"
_FRAME = "a matrix with orthonormal columns"
_KINDS = {
    "symmetric": Kind.SYMMETRIC,
    "positive definite": Kind.SPD,
    "orthogonal": Kind.ORTHOGONAL,
    "a scalar, or diagonal": Kind.DIAGONAL,
    "positive": Kind.POSITIVE,
    "a whole number from 1 up": Kind.DIMENSION,
    _FRACTION: Kind.REAL,
    _DISTRIBUTION: Kind.POSITIVE,
    _FRAME: Kind.REAL,
}
_COUNTS = tuple("jklmnKMN")
_FRACTIONS = ("p", "q", "r", "w", r"\theta", r"\rho", r"\pi", r"\gamma")


def usual_condition(
    problem: Problem, variables: Sequence[Variable], holds: Callable[[Problem], bool], loose: Collection[str] = ()
) -> str | None:
    """A condition such as "A is symmetric" under which the problem `holds`, or None.

    The first set of `_candidates` that suffices is thinned out one name at a time. `loose` names matrices that may be
    scalars.
    """
    for conditions in _candidates(variables, loose):
        if conditions and holds(narrowed(problem, conditions)):
            for name in list(conditions):
                fewer = {other: word for other, word in conditions.items() if other != name}
                if fewer and holds(narrowed(problem, fewer)):
                    conditions = fewer
            named = {variable.symbol.name: latex(variable.symbol) for variable in variables}
            return " and ".join(f"{named[name]} is {word}" for name, word in conditions.items())
    return None


def written_out_sizes(problem: Problem, variables: Sequence[Variable], holds: Callable[[Problem], bool]) -> str | None:
    """A condition such as "n = 2" under which the problem `holds`, or None.

    An author who writes `x_1` and `x_2` may mean that `x` has no further entries.
    """
    names = {variable.symbol.name for variable in variables}
    parts = (problem.left, problem.right) if isinstance(problem, Claim) else (problem.body,)
    last: dict[Symbol, Fraction] = {}
    for node in subtrees(*parts):
        if isinstance(node, Entry) and isinstance(node.arg, Symbol) and node.arg.name in names:
            for size, place in zip(node.arg.shape, (node.row, node.column), strict=True):
                if isinstance(size, Symbol) and isinstance(place, Number):
                    last[size] = max(place.value, last.get(size, place.value))
    sizes: list[Relation] = [Relation("=", size, Number(place)) for size, place in last.items() if place > 1]
    givens = problem.givens.assuming(*map(Assumption, sizes))
    return " and ".join(map(latex, sizes)) if sizes and holds(replace(problem, givens=givens)) else None


def _candidates(variables: Sequence[Variable], loose: Collection[str]) -> Iterator[dict[str, str]]:
    """The sets of conditions to try, mildest first. Each maps names to keys of `_KINDS`.

    The letter decides some: `n` may be a count, `p` a probability, and `Q` orthogonal. `loose` has the undeclared
    names that were taken for matrices, but could be scalars. A name with a range or a law gets no condition.
    """
    plain = [each.symbol for each in variables if each.within is None and each.law is None]
    squares = [symbol for symbol in plain if symbol.shape[0] == symbol.shape[1] != ONE]
    general = [symbol.name for symbol in squares if symbol.kind is Kind.REAL]
    scalars = [symbol.name for symbol in plain if symbol.kind is Kind.REAL and symbol.shape == SCALAR]
    positive = dict.fromkeys(scalars, "positive")
    definite = {symbol.name: "positive definite" for symbol in squares if symbol.kind in (Kind.REAL, Kind.SYMMETRIC)}
    by_letter = {name: "a whole number from 1 up" for name in scalars if name.partition("_")[0] in _COUNTS}
    by_letter |= {name: _FRACTION for name in scalars if name.partition("_")[0] in _FRACTIONS}
    oblong = [symbol.name for symbol in plain if ONE not in symbol.shape and symbol not in squares]
    families = [each.symbol.name for each in variables if len(each.family) == 1 and each.symbol.name in scalars]
    weights = [name for name in families if by_letter.get(name) == _FRACTION]
    sets = [
        dict.fromkeys(general, "symmetric"),
        positive | definite,
        positive | definite | by_letter,
        dict.fromkeys(scalars, _FRACTION) | definite | by_letter,
        *({name: "orthogonal"} for name in general if name.removeprefix(r"\mathbf{")[0] in "QUVORP"),
        *({name: _FRAME} for name in oblong if name.removeprefix(r"\mathbf{")[0] in "QUV"),
        dict.fromkeys(weights, _DISTRIBUTION),
        positive | {name: "a scalar, or diagonal" for name in general if name in loose},
    ]
    yield from (each for place, each in enumerate(sets) if each not in sets[:place])


def narrowed(problem: Problem, conditions: Mapping[str, str]) -> Problem:
    """The problem with narrower kinds for some names."""

    def retyped(node: Expr) -> Expr:
        if isinstance(node, Symbol) and node.name in conditions:
            return replace(node, kind=_KINDS[conditions[node.name]])
        return node

    def visit(value: Any) -> Any:
        if isinstance(value, Node):
            return rewrite(value, retyped)
        if isinstance(value, tuple):
            return tuple(map(visit, value))
        if isinstance(value, Variable) and conditions.get(value.symbol.name) == _FRACTION:
            value = replace(value, within=Range(ZERO, ONE))
        if is_dataclass(value) and not isinstance(value, type):
            return replace(value, **{item.name: visit(getattr(value, item.name)) for item in fields(value)})
        return value

    narrow: Problem = visit(problem)
    return replace(narrow, givens=_with_equations(narrow.givens, conditions))


def _with_equations(givens: Givens, conditions: Mapping[str, str]) -> Givens:
    """The givens with the equations that go beyond a kind: `U' U = I`, or a sum of 1 for a distribution."""
    equations = []
    for variable in givens.variables:
        symbol, condition = variable.symbol, conditions.get(variable.symbol.name)
        if condition == _FRAME:
            equations.append(Relation("=", Transpose(symbol) * symbol, identity(symbol.shape[1])))
        elif condition == _DISTRIBUTION and (within := variable.family[0].within) is not None:
            equations.append(Relation("=", Fold("sum", symbol, variable.family[0].symbol, within), ONE))
    return givens.assuming(*map(Assumption, equations))
