"""Names for one thing: an array `y` and the family of its entries `y_i`, or a family `u_j` and its member `u_0`."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from eqcheck.symbolic.declarations.scope import FamilySpelling, stem_of, wholes_of
from eqcheck.symbolic.declarations.sets import items_of
from eqcheck.symbolic.latex.names import SLOT, Spelling, capitalised, in_bold, plain_text, spelling
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.meaning import defaults, tables
from eqcheck.symbolic.meaning.reader import Implausible, Reader
from eqcheck.symbolic.meaning.unfold import Definition
from eqcheck.symbolic.problem import Assumption, Variable
from eqcheck.symbolic.tree.nodes import (
    ONE,
    SCALAR,
    Call,
    Entry,
    Expr,
    Kind,
    Number,
    Range,
    Relation,
    Symbol,
    Transpose,
    as_expr,
)
from eqcheck.symbolic.tree.sizes import canonical_size
from eqcheck.symbolic.tree.walk import depends_on, free_names, substitute

_PARTS = {("vector", 1): ("rows", "columns"), ("scalar", 1): ("diagonal",), ("scalar", 2): ("entries",)}
"""What the members of a family may be of a matrix, by their form and the number of their indices."""


def link(reader: Reader) -> None:
    """Find the names for one thing, and define the one that says less by the other.

    These are an array y and a declared family `y_i`, a matrix X and an undeclared family `x_i`, and a declared `x_0`
    and the family or array that holds it. A pair that stays apart is False in `reader.namesakes`, which is a doubt for
    the claims that use both.
    """
    for written in reader.scope.families:
        family = reader.variables.get(written.name) if written.parts in ((SLOT,), (SLOT, SLOT)) else None
        if family is None or reader.shape(family.symbol) != SCALAR:
            continue
        for name in wholes_of(written.stem, len(written.parts)):
            whole = reader.variables.get(name)
            if whole is not None and (name, written.name) not in reader.namesakes:
                _link_array(reader, whole, family, written)
    for written in reader.guesses.families:
        _link_to_capital(reader, written)
    for name in reader.scope.named:
        if "_" in name and SLOT not in name and name in reader.variables and name not in reader.members:
            _link_member(reader, reader.variables[name])


def _link_to_capital(reader: Reader, written: FamilySpelling) -> None:
    """In further readings, undeclared `x_i` are the rows, columns or diagonal of X, and `x_{ij}` its entries."""
    family, capital = reader.variables.get(written.name), capitalised(written.stem)
    names = (capital, in_bold(capital)) if "{" not in capital else (capital,)
    whole = next((reader.variables[name] for name in names if name in reader.variables), None)
    if family is None or whole is None or set(written.parts) != {SLOT} or not whole.guessed or not family.family:
        return
    pair, matrix, member = (whole.symbol.name, written.name), whole.symbol, family.symbol
    form = reader.guess(written.name).form
    parts = _PARTS.get((form, len(written.parts)), ())
    # The link defines one by the other, so it needs both without a value, a law or a range of their own.
    is_free = _says_nothing(reader, family, Kind.POSITIVE) and _says_nothing(reader, whole, matrix.kind)
    if pair in reader.namesakes or ONE in reader.shape(matrix) or not parts or not is_free:
        return
    reader.namesakes[pair] = False  # a doubt for the claims that use both
    options = [f"{latex(member)} as the {part} of {matrix.name}" for part in parts]
    if pick := reader.choose(f"parts {pair}", f"{latex(member)} as unrelated to {matrix.name}", *options, rival=True):
        _define_as_parts(reader, matrix, family, parts[pick - 1])


def _define_as_parts(reader: Reader, matrix: Symbol, family: Variable, part: str) -> None:
    """Define the members as that part of the matrix, or the matrix by its diagonal.

    Raises `Implausible` if the sizes cannot be made to fit.
    """
    member, indices = family.symbol, tuple(index.symbol for index in family.family)
    rows, columns = reader.shape(matrix)
    counted, other = (columns, rows) if part == "columns" else (rows, columns)
    fits = all(map(partial(_spans, reader), (index.within for index in family.family), (counted, other)))
    if part != "entries":
        fits = fits and reader.sizes.unify(other, counted if part == "diagonal" else reader.shape(member)[0])
    if not fits:
        raise Implausible(f"the shapes do not let {latex(member)} be the {part} of {matrix.name}")
    if part == "diagonal":
        reader.define(matrix.name, Definition(Call("diag", (tables.tabulated(reader, member, indices, [counted]),))))
    elif part == "entries":
        reader.define(member.name, Definition(Entry(matrix, *indices), indices))
    else:
        column = Call("column", (matrix if part == "columns" else Transpose(matrix), indices[0]))
        reader.define(member.name, Definition(column, indices))


def _link_array(reader: Reader, whole: Variable, family: Variable, written: FamilySpelling) -> None:
    """Link an array and a family of scalars, if the family's ranges are the array's axes.

    The outcome goes into `reader.namesakes`. Where the shapes do not fit, the pair still counts as unlinked, and so as
    a doubt, if the array's shape is a guess, or if the members have a formula and an index for each axis.
    """
    pair, is_defined = (whole.symbol.name, written.name), written.name in reader.definitions
    axes = [size for size in reader.shape(whole.symbol) if size != ONE]
    # A formula for `A_{ij}` shows that an undeclared A is a matrix.
    if whole.guessed and is_defined and len(written.parts) == 2:
        reader.suggest(whole.symbol.name, form="matrix", firm=True)
    is_array = len(axes) == len(written.parts) and whole.symbol.kind not in (Kind.PATTERN, Kind.PATTERNS)
    ranges = [index.within for index in family.family]
    if is_array and reader.shape(whole.symbol)[0] != ONE and all(map(partial(_spans, reader), ranges, axes)):
        reader.namesakes[pair] = _joined(reader, whole, family)
    elif whole.guessed or (is_array and is_defined):
        reader.namesakes[pair] = False


def _spans(reader: Reader, within: Range | Symbol | None, size: Expr) -> bool:
    """Whether the range is 1 to the size, or is not stated."""
    if within is None:
        return True
    return isinstance(within, Range) and within.lower == ONE and reader.sizes.unify(size, within.upper)


def _joined(reader: Reader, whole: Variable, family: Variable) -> bool:
    """Make the family the entries of the array, and say whether the two are now linked.

    Whichever says nothing of its own is defined by the other. If both say something and the members have a formula, the
    equations between them are assumed.
    """
    array, member, indices = whole.symbol, family.symbol, [index.symbol for index in family.family]
    # If each has its own value, or one is written in terms of the other, there is nothing to add.
    if array.name in reader.definitions and member.name in reader.definitions:
        return True
    if depends_on(reader.unfold(array), member) or depends_on(reader.unfold(member), array):
        return True
    sizes = reader.shape(array)[: len(indices)]
    if _says_nothing(reader, family, array.kind):
        reader.define(member.name, Definition(Entry(array, *indices), tuple(indices)))
    elif _says_nothing(reader, whole, member.kind) or (
        array.kind is Kind.COMPLEX and member.name in reader.definitions
    ):
        reader.define(array.name, Definition(tables.tabulated(reader, member, indices, sizes)))
    elif member.name in reader.definitions and array.name not in reader.scope.free and whole.law is None:
        every = tuple(Variable(index, Range(ONE, size)) for index, size in zip(indices, sizes, strict=True))
        reader.assumptions.append(Assumption(Relation("=", Entry(array, *indices), member), every))
    else:
        return False
    # The laws that were read before may have the newly defined name in their parameters.
    for name, variable in reader.variables.items():
        if (law := variable.law) is not None:
            reader.variables[name] = replace(variable, law=replace(law, args=tuple(map(reader.unfold, law.args))))
    return True


def _says_nothing(reader: Reader, variable: Variable, other: Kind) -> bool:
    """Whether it has no value, law or range, and no narrower kind than its namesake."""
    name = variable.symbol.name
    is_free = name not in reader.definitions and name not in reader.scope.free and variable.law is None
    return is_free and variable.within is None and variable.symbol.kind in (Kind.REAL, other)


def _link_member(reader: Reader, variable: Variable) -> None:
    """Make a declared `x_0` or `x_n`, such as an end of a recursion, that member of a family or entry of an array.

    It is defined as that part if it says nothing of its own, and otherwise assumed to equal it.
    """
    symbol, items = variable.symbol, items_of(variable.symbol.name)
    spelled = spelling(items[0]) if len(items) == 1 else None
    if spelled is None or spelled.superscripts or variable.law:
        return
    if plain_text(spelled.subscript).isdigit():
        part = _member(reader, spelled, symbol) or _entry(reader, spelled)
    else:
        part = _last(reader, spelled)
    if part is None or not all(map(reader.sizes.unify, reader.shape(part), reader.shape(symbol))):
        return
    # The two already share a name other than a size, as when one is written in terms of the other.
    if free_names(reader.unfold(symbol)) & free_names(reader.unfold(part)) - free_names(Range(*reader.shape(part))):
        return
    reader.members[symbol.name] = part
    # It is integrated over, so no equation may fix it.
    if symbol.name in reader.scope.free:
        return
    if _says_nothing(reader, variable, Kind.REAL) and symbol.name not in reader.dependents:
        reader.define(symbol.name, Definition(part))
    else:
        reader.assumptions.append(Assumption(Relation("=", part, symbol)))


def _member(reader: Reader, spelled: Spelling, symbol: Symbol) -> Symbol | None:
    """The member that a name with a number for its subscript is, if a family with its stem can hold that number."""
    place = as_expr(int(plain_text(spelled.subscript)))
    for written in (*reader.scope.families, *reader.guesses.families):
        family = reader.variables.get(written.name)
        if (written.stem, written.parts) != (stem_of(spelled), (SLOT,)) or family is None or family.law is not None:
            continue
        if not family.family or not _may_hold(family.family[0].within, place):
            continue
        if not family.guessed:
            return substitute(family.symbol, {family.family[0].symbol.name: place})
        rows, columns = reader.shape(symbol)
        reader.suggest(
            written.name, form="scalar" if rows == ONE else "vector" if columns == ONE else "matrix", firm=True
        )
        return defaults.member(reader, written, [spelled.subscript])
    return None


def _entry(reader: Reader, spelled: Spelling) -> Entry | None:
    """The entry that a name such as `x_2` or `A_{12}` is of a declared array."""
    digits = plain_text(spelled.subscript)
    for name in wholes_of(stem_of(spelled), len(digits)):
        whole = reader.variables.get(name)
        if whole is None or whole.guessed or whole.law or whole.symbol.kind in (Kind.PATTERN, Kind.PATTERNS):
            continue
        axes = [size for size in reader.shape(whole.symbol) if size != ONE]
        # The 12 is row 1 and column 2 of a matrix, but the twelfth entry of a column.
        places = [as_expr(int(each)) for each in (digits if len(axes) == 2 else [digits])]
        fits = len(places) == len(axes) and reader.shape(whole.symbol)[0] != ONE
        if fits and all(_may_hold(Range(ONE, size), place) for size, place in zip(axes, places, strict=True)):
            return Entry(whole.symbol, *places)
    return None


def _last(reader: Reader, spelled: Spelling) -> Symbol | Entry | None:
    """What `x_n` is of a declared vector of length n, or of a declared family that ends at n."""
    length = reader.variables.get(plain_text(spelled.subscript))
    families = [each.name for each in reader.scope.families if (each.stem, each.parts) == (stem_of(spelled), (SLOT,))]
    for name in (*families, *wholes_of(stem_of(spelled), 1)):
        whole = reader.variables.get(name)
        if length is None or whole is None or whole.guessed or whole.law or name in reader.definitions:
            continue
        if not whole.family and reader.shape(whole.symbol) == (length.symbol, ONE):
            return Entry(whole.symbol, length.symbol)
        if whole.family and isinstance(within := whole.family[0].within, Range) and within.upper == length.symbol:
            return substitute(whole.symbol, {whole.family[0].symbol.name: length.symbol})
    return None


def _may_hold(within: Range | Symbol | None, place: Expr) -> bool:
    """Whether the place is not evidently outside the range."""
    if not isinstance(within, Range):
        return False
    gaps = canonical_size(place - within.lower), canonical_size(within.upper - place)
    return not any(isinstance(gap, Number) and gap.value < 0 for gap in gaps)
