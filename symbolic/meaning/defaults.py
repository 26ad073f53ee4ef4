"""Variables for undeclared names, from what their uses suggest."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

from eqcheck.symbolic.declarations.scope import FamilySpelling
from eqcheck.symbolic.doubts import Code, undeclared, undefined
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.latex.names import BOLD
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.latex.surface import Items
from eqcheck.symbolic.latex.unicode import described
from eqcheck.symbolic.meaning import combine, indices
from eqcheck.symbolic.meaning.open_sizes import OF_A_NAME
from eqcheck.symbolic.meaning.reader import Reader
from eqcheck.symbolic.problem import ANY_LAW, Givens, Variable
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.nodes import (
    INFINITY,
    ONE,
    SCALAR,
    SQUARE,
    ZERO,
    Add,
    Call,
    Entry,
    Expr,
    Kind,
    Mul,
    Number,
    Range,
    Shape,
    Symbol,
    call,
)
from eqcheck.symbolic.tree.sizes import canonical_size
from eqcheck.symbolic.tree.walk import free_symbols, fresh, substitute, subtrees

_MARKS_BEFORE_A_NAME = re.compile(r"^(?:\\Delta |\\(?:hat|bar|tilde|d?dot|check)\{)+")


def symbol(reader: Reader, name: str) -> Symbol:
    """The symbol of an undeclared name, made on first use from the guesses so far. A bold name is an array."""
    if name not in reader.variables:
        if is_bold(name):
            reader.suggest(name, form="matrix" if combine.is_capital(name) else "vector", firm=True)
        if name.startswith((r"\mathrm{", r"\text{")):
            reader.doubts.append(undefined(name))
        elif not name.isascii():
            reader.doubts.append(undeclared(Code.NOTATION, name, f"is written with {described(name)}"))
        guess = reader.guess(name)
        kind = guess.kind
        if kind in SQUARE and guess.form != "matrix":
            kind = Kind.POSITIVE if kind in (Kind.SPD, Kind.PSD) and guess.form == "scalar" else Kind.REAL
        # A name that is used as a size or as a limit is a dimension, and no guess.
        guessed = kind is not Kind.DIMENSION
        reader.variables[name] = Variable(
            Symbol(name, kind, guessed_shape(reader, name)), law=ANY_LAW if guess.random else None, guessed=guessed
        )
    return reader.variables[name].symbol


def guessed_shape(reader: Reader, name: str) -> Shape:
    """The shape that the name's guessed form calls for, with open sizes."""
    guess = reader.guess(name)
    rows, columns = SCALAR
    if guess.form != "scalar":
        rows = reader.sizes.open(f"{OF_A_NAME}{name} rows")
    if guess.form == "matrix":
        columns = rows if guess.kind in SQUARE else reader.sizes.open(f"{OF_A_NAME}{name} columns")
    return rows, columns


def is_bold(name: str) -> bool:
    """Whether the name is bold, also under accents, or has an arrow for the bold."""
    return _MARKS_BEFORE_A_NAME.sub("", name).startswith((*BOLD, r"\vec"))


def dimension(reader: Reader, name: str) -> Symbol:
    """The symbol of a name that is used as a size."""
    if name in reader.scope.named:
        return reader.variable_of(name).symbol
    reader.suggest(name, kind=Kind.DIMENSION, form="scalar", firm=True)
    return symbol(reader, name)


def member(reader: Reader, family: FamilySpelling, slots: Sequence[Items]) -> Symbol:
    """A member of an undeclared family, whose range grows to hold every index that is used."""
    if family not in reader.guesses.families:
        reader.guesses.families.append(family)
        reader.stale |= any(name.startswith(f"{family.stem}_") for name in reader.variables)
    plain = replace(symbol(reader, family.name), indices=())
    old = reader.variables[family.name].family
    widened: list[Variable] = []
    renamed: dict[str, Expr] = {}
    places = [indices.index(reader, slot, None) for slot in slots]
    for number, place in enumerate(places):
        within = _reach(reader, place, renamed)
        letter = place.name if isinstance(place, Symbol) and place.kind is not Kind.DIMENSION else ""
        if old:
            dummy, within = old[number].symbol, _union(old[number].within, within)
        else:
            wanted = indices.index_symbol(letter or "ijkl"[number % 4], within)
            dummy = fresh(wanted, [each.symbol.name for each in widened])
        if letter:
            renamed[letter] = dummy
        widened.append(Variable(dummy, within))
    generic = replace(plain, indices=tuple(each.symbol for each in widened))
    reader.variables[family.name] = replace(reader.variables[family.name], symbol=generic, family=tuple(widened))
    return replace(plain, indices=tuple(places))


def _reach(reader: Reader, place: Expr, earlier: dict[str, Expr]) -> Range | Symbol:
    r"""The values that a subscript takes, in terms of no index but the family's `earlier` ones.

    Each index in it is replaced by its lower and by its upper end, again and again since an end may hold another index.
    For `i + 1` under `\sum_{i=1}^n` that gives 2 to n + 1.

    An index without a range is given 1 to n here. If one runs over a named set, the result is that set.
    """
    if any(isinstance(node, Entry) or getattr(node, "indices", ()) for node in subtrees(place)):
        raise Unsupported(f"{latex(place)} picks a member of a family that is not declared")
    lowest = highest = place
    for _ in range(len(reader.bound) + len(reader.free_indices)):
        ends: list[dict[str, Expr]] = [{}, {}]
        for each in (*free_symbols(lowest), *free_symbols(highest)):
            binding = reader.bound.get(each.name) or reader.free_indices.get(each.name)
            if binding is None or (each.name in earlier and each is not place):
                continue
            binding.within = binding.within or Range(ONE, _missing_limit(reader))
            if isinstance(binding.within, Symbol):
                return binding.within
            ends[0][each.name], ends[1][each.name] = binding.within.lower, binding.within.upper
        lowest, highest = substitute(lowest, ends[0]), substitute(highest, ends[1])
    lowest, highest = (substitute(reader.unfold(end), earlier) for end in (lowest, highest))
    if isinstance(place, Symbol | Number):
        return Range(lowest, highest)
    return Range(_extreme("min", lowest, highest), _extreme("max", lowest, highest))  # `n - i` runs backwards


def give_a_range(reader: Reader, place: Expr) -> None:
    """Give each index in a subscript that has no range yet one from 1 to a guessed limit."""
    for symbol in free_symbols(place):
        binding = reader.bound.get(symbol.name) or reader.free_indices.get(symbol.name)
        if binding is not None and binding.within is None and symbol.name not in reader.scope.indices:
            binding.within = Range(ONE, _missing_limit(reader))


def _missing_limit(reader: Reader) -> Symbol:
    """The upper limit of an index without one: n, or in other readings a dimension in the claim's scripts."""
    usual = "N" if re.search(r"\\(?:sum|prod)_\{?n(?![a-z])", reader.source) else "n"
    scripted = dict.fromkeys(re.findall(r"[_^]\{?([A-Za-z])(?![A-Za-z])", reader.source))
    names = [usual, *(name for name in scripted if name != usual and reader.guess(name).kind is Kind.DIMENSION)]
    options = (f"a sum without limits as ending at {name}" for name in names)
    return dimension(reader, names[reader.choose("missing limit", *options, rival=True)] if names[1:] else usual)


def _union(old: Range | Symbol | None, new: Range | Symbol) -> Range | Symbol:
    """A range that holds both."""
    if not isinstance(old, Range) or not isinstance(new, Range):
        return new
    return Range(_extreme("min", old.lower, new.lower), _extreme("max", old.upper, new.upper))


def _extreme(which: str, *ends: Expr) -> Expr:
    """The "min" or "max" of some ends of ranges, without those that evidently cannot be it."""
    flat = [part for end in ends for part in _candidates(which, build.add(end))]
    outermost = INFINITY if which == "max" else -INFINITY
    if outermost in (infinite := [_infinite_end(end) for end in flat]):
        return outermost
    # An end that is infinite the other way counts only if there is no other.
    flat = [end for end, limit in zip(flat, infinite, strict=True) if limit is None] or [-outermost]
    flat = [end for end in flat if not any(_is_beyond(other, end, which) for other in flat)]
    numbers = [end.value for end in flat if isinstance(end, Number)]
    others = list(dict.fromkeys(end for end in flat if not isinstance(end, Number)))
    number = [Number((min if which == "min" else max)(numbers))] if numbers else []
    return reduce(lambda first, second: call(which, first, second), [*others, *number])


def _infinite_end(end: Expr) -> Expr | None:
    r"""The infinity that an index such as `2 \infty + 1` comes to. None if it is finite."""
    terms = size.terms if isinstance(size := canonical_size(end), Add) else (size,)
    for term in terms:
        factor, *others = term.factors if isinstance(term, Mul) else (ONE, term)
        if others == [INFINITY] and isinstance(factor, Number):
            return INFINITY if factor.value > 0 else -INFINITY
    return None


def _is_beyond(first: Expr, second: Expr, which: str) -> bool:
    """Whether the first is evidently as large for "max", or as small for "min", and not the same.

    A dimension is at least 1, so n is beyond 1.
    """
    if first == second:
        return False
    larger, smaller = (first, second) if which == "max" else (second, first)
    if isinstance(larger, Number) and isinstance(smaller, Number):
        return larger.value > smaller.value
    gap = canonical_size(larger - smaller)
    terms = gap.terms if isinstance(gap, Add) else (gap,)
    least = [
        1 if isinstance(term, Symbol) and term.kind is Kind.DIMENSION else getattr(term, "value", None)
        for term in terms
    ]
    return gap != ZERO and None not in least and sum(filter(None, least)) >= 0


def _candidates(which: str, end: Expr) -> list[Expr]:
    """The arguments of nested calls of "min" or of "max"."""
    if isinstance(end, Call) and end.name == which:
        return [part for arg in end.args for part in _candidates(which, arg)]
    return [end]


def defaults_of(givens: Givens) -> tuple[str, ...]:
    """The declarations that were assumed."""
    return tuple(declaration(variable) for variable in givens.variables if variable.guessed)


def declaration(variable: Variable) -> str:
    """The line that would declare it."""
    named = variable.symbol
    rows, columns = map(latex, named.shape)
    kind = named.kind.value
    if named.kind in SQUARE:
        kind = f"{kind}({rows})"
    elif named.shape != SCALAR:
        form = f"vector({rows})" if named.shape[1] == ONE else f"matrix({rows}, {columns})"
        kind = form if named.kind is Kind.REAL else f"{kind} {form}"
    if variable.law is not None:
        kind = "random" if kind == "real" else f"random {kind}"
    ranges = [f"{each.symbol.name} in {_written(each.within)}" for each in variable.family if each.within is not None]
    return f"{latex(named)}: {kind}" + (f" for {', '.join(ranges)}" if ranges else "")


def _written(within: Range | Symbol) -> str:
    return f"{latex(within.lower)}..{latex(within.upper)}" if isinstance(within, Range) else latex(within)
