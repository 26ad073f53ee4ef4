"""A vector `y` and a family of scalars `y_i` of the same length are one thing."""

from __future__ import annotations

from dataclasses import replace

from eqcheck.symbolic.latex.names import SLOT, in_bold
from eqcheck.symbolic.meaning import fences
from eqcheck.symbolic.meaning.reader import Reader
from eqcheck.symbolic.meaning.unfold import Definition
from eqcheck.symbolic.problem import Variable
from eqcheck.symbolic.tree.nodes import ONE, SCALAR, Entry, Kind, Range
from eqcheck.symbolic.tree.walk import depends_on


def link(reader: Reader) -> None:
    """Define the one that says less by the other. A pair that stays apart is a doubt for the claims that use both."""
    for written in reader.scope.families:
        family = reader.variables.get(written.name) if written.parts == (SLOT,) else None
        if family is None or reader.shape(family.symbol) != SCALAR:
            continue
        for name in (written.stem, in_bold(written.stem)):
            whole = reader.variables.get(name)
            if whole is None or (name, written.name) in reader.namesakes:
                continue
            if _fits(reader, whole, family):
                reader.namesakes[name, written.name] = _joined(reader, whole, family)
            elif whole.guessed:
                reader.namesakes[name, written.name] = False


def _fits(reader: Reader, whole: Variable, family: Variable) -> bool:
    within, (rows, columns) = family.family[0].within, reader.shape(whole.symbol)
    is_vector = rows != ONE and columns == ONE and whole.symbol.kind not in (Kind.PATTERN, Kind.PATTERNS)
    return is_vector and isinstance(within, Range) and within.lower == ONE and reader.sizes.unify(rows, within.upper)


def _joined(reader: Reader, whole: Variable, family: Variable) -> bool:
    vector, member, index = whole.symbol, family.symbol, family.family[0].symbol
    if vector.name in reader.definitions and member.name in reader.definitions:
        return True
    if depends_on(reader.unfold(vector), member) or depends_on(reader.unfold(member), vector):
        return True
    if _says_nothing(reader, family, vector.kind):
        reader.define(member.name, Definition(Entry(vector, index), (index,)))
    elif _says_nothing(reader, whole, member.kind):
        reader.define(vector.name, Definition(fences.tabulated(reader, member, index, reader.shape(vector)[0])))
    else:
        return False
    for name, variable in reader.variables.items():
        if (law := variable.law) is not None:
            reader.variables[name] = replace(variable, law=replace(law, args=tuple(map(reader.unfold, law.args))))
    return True


def _says_nothing(reader: Reader, variable: Variable, other: Kind) -> bool:
    """Whether it has no value, law or range, and no narrower kind than its namesake."""
    name = variable.symbol.name
    is_free = name not in reader.definitions and name not in reader.scope.free and variable.law is None
    return is_free and variable.within is None and variable.symbol.kind in (Kind.REAL, other)
