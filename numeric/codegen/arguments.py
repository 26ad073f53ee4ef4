"""The generated function's arguments: which they are, how they are converted, and the sizes that follow from them."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby
from typing import Any

import numpy
import sympy

from eqcheck.numeric.codegen.frame import Frame
from eqcheck.numeric.codegen.names import python_names
from eqcheck.numeric.codegen.targets import Code, call, code
from eqcheck.numeric.evaluation import value_at
from eqcheck.numeric.point import Datum, Family, Key, Patterns, Point, base_name
from eqcheck.symbolic.problem import Variable
from eqcheck.symbolic.tree.build import add, sub
from eqcheck.symbolic.tree.kinds import TRAITS
from eqcheck.symbolic.tree.nodes import DISCRETE, ONE, SCALAR, Add, Expr, Kind, Number, Range, Shape, Symbol
from eqcheck.symbolic.tree.sizes import canonical_size
from eqcheck.symbolic.tree.walk import depends_on, free_names

_FLOAT_DIGITS = 17


@dataclass(frozen=True)
class _Size:
    """Where a size is read: it is the length of one axis of `owner` plus `offset`. A family's axes count first."""

    owner: Variable
    axis: int
    offset: int


def parameters(variables: Sequence[Variable]) -> list[Variable]:
    """The variables that code takes as arguments: all but the sizes that follow from the shapes of the others."""
    sizes = _sizes(variables)
    return [variable for variable in variables if variable.symbol.name not in sizes]


def names_of(variables: Sequence[Variable], reserved: Collection[str] = ()) -> dict[str, str]:
    """The Python name of each variable. Arguments choose first."""
    return python_names((variable.symbol.name for variable in (*parameters(variables), *variables)), reserved)


def is_ragged(variable: Variable) -> bool:
    """Whether its members cannot be one array, and so stay a list."""
    indices = [index.symbol for index in variable.family]
    within = [index.within for index in variable.family]
    sizes = [*variable.symbol.shape, *(part for part in within if isinstance(part, Range))]
    return any(isinstance(part, Symbol) for part in within) or any(depends_on(size, *indices) for size in sizes)


def length(within: Range) -> Expr:
    return canonical_size(add(sub(within.upper, within.lower), 1))


def _extents(variable: Variable) -> Iterator[tuple[int, Expr]]:
    """Each axis of the argument with the formula of its length: the family's ranges, then rows and columns."""
    for axis, index in enumerate(variable.family):
        if isinstance(index.within, Range):
            yield axis, length(index.within)
    yield from enumerate(variable.symbol.shape, len(variable.family))


def _sizes(variables: Sequence[Variable]) -> dict[str, _Size]:
    """The sizes that can be read off an argument's shape, each from the first axis that shows it."""
    sizes: dict[str, _Size] = {}
    declared = {variable.symbol.name for variable in variables}
    # The sizes in a ragged family are taken last, and a family of sizes is no owner while anything else can be.
    for owner in sorted(variables, key=lambda variable: (variable.symbol.kind is Kind.DIMENSION, is_ragged(variable))):
        for axis, extent in _extents(owner):
            match extent:
                case Symbol() as size:
                    offset = 0
                case Add((Symbol() as size, Number(value))):
                    offset = -int(value)
                case _:
                    continue
            leading = tuple(index.symbol for index in owner.family[:axis])
            if size.kind in DISCRETE and size.name in declared and size.indices in ((), leading[:1]):
                sizes.setdefault(size.name, _Size(owner, axis, offset))
    return sizes


def conversion(symbol: Symbol) -> str:
    """The operation that turns what the caller gave for a symbol, or for one member of a family, into its value."""
    form = ("scalar", "vector", "matrix")[rank_of(symbol.shape)]
    return f"complex_{form}" if TRAITS[symbol.kind].complex else form


def rank_of(size: Shape) -> int:
    """How many axes a value of this shape has for the caller: 0 for a scalar, 1 for a vector and 2 for a matrix."""
    if size == SCALAR:
        return 0
    return 1 if size[1] == ONE else 2


def take_arguments(frame: Frame, variables: Sequence[Variable], names: dict[str, str], used: set[str]) -> None:
    """Writes the function's first lines, which convert the arguments and read the sizes off their shapes.

    It does so for the variables in `used`, and adds to that set those that they need.
    """
    for variable in variables:
        if variable.symbol.name in used:
            used.update(*(free_names(index.within) for index in variable.family if index.within))
    sizes = {name: size for name, size in _sizes(variables).items() if name in used}
    used.update(size.owner.symbol.name for size in sizes.values())
    for variable in parameters(variables):
        if variable.symbol.name in used:
            _convert(frame, variable, sympy.Symbol(names[variable.symbol.name]))
    for name, size in sizes.items():
        owner = sympy.Symbol(names[size.owner.symbol.name])
        if name == base_name(name):
            frame.emit(f"{names[name]} = {{}}", _measured_size(frame, size, owner, size.axis))
            frame.whole_numbers.add(sympy.Symbol(names[name]))
        else:
            member = frame.new_name("member")
            of_member = _measured_size(frame, size, member, size.axis - 1)
            frame.emit(f"{names[name]} = [{{}} for {member} in {owner}]", of_member)


def other_extents(
    frame: Frame, variables: Sequence[Variable], names: dict[str, str], used: set[str]
) -> Iterator[tuple[str, Code, Expr]]:
    """The axes that define no size but must fit one: each with its argument's name, its length, and the length due.

    For `x, y: vector(n)`, n is read off x, and the length of y is such an axis.
    """
    sizes = {name: size for name, size in _sizes(variables).items() if name in used and name == base_name(name)}
    counts = {each.symbol.name for each in variables if each.symbol.kind in DISCRETE and not each.family}
    defining = {(size.owner, size.axis) for size in sizes.values()}
    for variable in parameters(variables):
        symbol, depth = variable.symbol, len(variable.family)
        if symbol.name not in used or symbol.kind in (Kind.PATTERN, Kind.PATTERNS):
            continue
        # Of a family that stays a list, only the number of members is checked.
        axes = 1 if stays_a_list(frame, variable) else depth + rank_of(symbol.shape)
        for axis, extent in _extents(variable):
            if axis < axes and (variable, axis) not in defining and free_names(extent) <= counts:
                name = names[symbol.name]
                yield name, _measured_size(frame, _Size(variable, axis, 0), sympy.Symbol(name), axis), extent


def stays_a_list(frame: Frame, variable: Variable) -> bool:
    return bool(variable.family) and (not frame.target.has_arrays or is_ragged(variable))


def _convert(frame: Frame, variable: Variable, name: Code) -> None:
    if variable.symbol.kind in (Kind.PATTERN, Kind.PATTERNS):
        frame.unbatched.add(name)
    elif not stays_a_list(frame, variable):
        frame.emit(f"{name} = {{}}", frame.target(conversion(variable.symbol), name))


def _measured_size(frame: Frame, size: _Size, holder: Code, depth: int) -> Code:
    """The code that reads a size off `holder`, the argument or one of its members. In lists it is at level `depth`.

    Axes are counted from the end, since those of a batch come first.
    """
    owner = size.owner
    if stays_a_list(frame, owner) or owner.symbol.kind in (Kind.PATTERN, Kind.PATTERNS):
        if owner.symbol.kind is Kind.PATTERNS:
            depth += 1
        return call("len", code("{0}" + "[0]" * depth, holder)) + size.offset
    if size.axis < len(owner.family):
        own_axes = 0 if owner.symbol.shape == SCALAR else 2
        return code(f"{{0}}.shape[{size.axis - len(owner.family) - own_axes}]", holder) + size.offset
    return frame.target("rows" if size.axis == len(owner.family) else "columns", holder) + size.offset


def argument_from(variable: Variable, datum: Datum) -> Any:
    """An exact value of a point, as the generated NumPy function takes it."""
    if isinstance(datum, Patterns):
        return list(datum.members)
    if isinstance(datum, Family):
        members = _nested_lists(variable, list(datum.members.items()), 0)
        return members if is_ragged(variable) else numpy.array(members)
    symbol = variable.symbol
    convert = int if symbol.kind in (*DISCRETE, Kind.PATTERN) else complex if TRAITS[symbol.kind].complex else float

    def number(scalar: Any) -> Any:
        return convert(scalar if isinstance(scalar, Fraction) else value_at(scalar, Point({}), _FLOAT_DIGITS))

    rows = [list(map(number, row)) for row in (datum if isinstance(datum, tuple) else ((datum,),))]
    if symbol.shape == SCALAR:
        return rows[0][0]
    return numpy.array(rows)[:, 0] if symbol.shape[1] == ONE else numpy.array(rows)


def _nested_lists(variable: Variable, members: list[tuple[Key, Datum]], depth: int) -> Any:
    if depth == len(variable.family):
        return argument_from(variable, members[0][1])
    groups = groupby(members, lambda member: member[0][depth])
    return [_nested_lists(variable, list(group), depth + 1) for _, group in groups]
