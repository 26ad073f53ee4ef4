"""The pieces of a declaration into trees: its indices, its kind with sizes and range, and its value."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from eqcheck.symbolic.declarations.scope import FunctionDefinition
from eqcheck.symbolic.declarations.syntax import Index, Typed, bad
from eqcheck.symbolic.latex.names import plain_text
from eqcheck.symbolic.latex.surface import Items, split_at
from eqcheck.symbolic.meaning import combine, indices, terms
from eqcheck.symbolic.meaning.open_sizes import OF_A_NAME
from eqcheck.symbolic.meaning.reader import Binding, Reader
from eqcheck.symbolic.meaning.unfold import Definition
from eqcheck.symbolic.problem import Variable
from eqcheck.symbolic.tree.nodes import (
    DISCRETE,
    INFINITY,
    ONE,
    SCALAR,
    SQUARE,
    Expr,
    Kind,
    Number,
    Range,
    Symbol,
)


def bind_all(reader: Reader, written: Sequence[Index]) -> list[Binding]:
    """Bind a declaration's indices in turn. Call it inside `Reader.in_declaration`, which unbinds them."""
    for index in written:
        reader.bound = reader.bound | {index.name: indices.bind(reader, index)}
    return [reader.bound[index.name] for index in written]


def family_of(bindings: Sequence[Binding]) -> tuple[Variable, ...]:
    return tuple(Variable(each.symbol, each.within) for each in bindings)


def read_definition(reader: Reader, items: Items, parameters: tuple[Expr, ...]) -> Definition:
    """Read a value. The doubts and obstacles in it stay with it, and concern only the claims that use it."""
    outer = reader.doubts, reader.obstacles
    reader.doubts, reader.obstacles = [], []
    try:
        body = terms.expression(reader, items)
        doubts = tuple(replace(doubt, span=None) for doubt in reader.doubts)
        return Definition(body, parameters, doubts, tuple(reader.obstacles))
    finally:
        reader.doubts, reader.obstacles = outer


def typed_variable(reader: Reader, typed: Typed, name: str, own_indices: tuple[Symbol, ...]) -> Variable:
    """The variable that a kind declares, with its sizes and its range read.

    A plain number that is a size in some declaration is a dimension, whatever kind it was given.
    """
    axes = ("rows", "rows" if typed.kind in SQUARE else "columns")
    sizes = [
        indices.size(reader, size) if size else reader.sizes.open(f"{OF_A_NAME}{name} {axis}")
        for size, axis in zip(typed.sizes, axes, strict=False)
    ]
    for size in sizes:
        if size == INFINITY or (isinstance(size, Number) and (size.value < 1 or size.value.denominator > 1)):
            raise bad("a size is a whole number, 1 or more", typed.source)
    kind = typed.kind
    # Whether 0 belongs is a matter of reading: always for `\mathbb{N}`, and for `\mathbb{Z}_+` if it is summed over.
    if typed.zero_is_open and (kind is Kind.NATURAL or (kind is Kind.DIMENSION and name in reader.scope.free)):
        kind = Kind.NATURAL if indices.starts_at_zero(reader, kind) else Kind.DIMENSION
    is_any_number = kind in (Kind.REAL, Kind.POSITIVE, Kind.NONNEGATIVE) and not (sizes or typed.interval)
    if is_any_number and name in reader.scope.sizes:
        kind = Kind.DIMENSION
    symbol = Symbol(name, kind, (sizes[0], (*sizes, ONE)[1]) if sizes else SCALAR, own_indices)
    ends = [(indices.size if kind in DISCRETE else interval_end)(reader, end) for end in typed.interval]
    return Variable(symbol, Range(*ends) if ends else None)


def interval_end(reader: Reader, items: Items) -> Expr:
    if (text := plain_text(items).lstrip("+")).lstrip("-") in ("inf", "oo", r"\infty"):
        return -INFINITY if text.startswith("-") else INFINITY
    return reader.unfold(combine.scalar(reader, terms.expression(reader, items), "the end of an interval"))


def definition_of(reader: Reader, formula: FunctionDefinition, key: str) -> Definition:
    """A function's definition, read on first use and kept under `key`.

    Its parameters keep the kinds that they are declared with. A phrase such as `p(y|x)` has no parameters.
    """
    if key not in reader.definitions:
        with reader.in_declaration(formula.definition.source, formula.phrase):
            written = [] if key == formula.phrase else split_at(formula.arguments.items, ",", ";")
            parameters = tuple(replace(terms.expression(reader, part), span=None) for part in written)
            reader.definitions[key] = read_definition(reader, formula.definition.right, parameters)
    return reader.definitions[key]
