"""One member of a family, or one entry, as the variable of an integral, a limit, an optimum or a proportion."""

from __future__ import annotations

from dataclasses import replace

from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.meaning.givens import doubts_about
from eqcheck.symbolic.meaning.reader import Reader
from eqcheck.symbolic.problem import Assumption, Variable
from eqcheck.symbolic.tree.members import with_own_variable
from eqcheck.symbolic.tree.nodes import DISCRETE, Entry, Expr, Kind, Range, Symbol
from eqcheck.symbolic.tree.walk import depends_on, free_symbols, fresh, map_children, replaced, substitute

_FREE_ENTRIES = DISCRETE | {Kind.REAL, Kind.POSITIVE, Kind.NONNEGATIVE, Kind.COMPLEX}


def is_part(value: Expr) -> bool:
    """Whether it is an entry of a named array, or a member of a family."""
    return (
        isinstance(value.arg, Symbol) if isinstance(value, Entry) else isinstance(value, Symbol) and bool(value.indices)
    )


def alone(reader: Reader, part: Expr) -> Variable:
    """A variable with the part's kind and range, and a name of its own, which `reader.members` records."""
    assert isinstance(part, Symbol | Entry)
    whole = part.arg if isinstance(part, Entry) else part
    assert isinstance(whole, Symbol)
    if isinstance(part, Entry) and whole.kind not in _FREE_ENTRIES:
        raise Unsupported(f"the entries of {latex(whole)} are tied to each other, so one of them is no variable")
    known = reader.variables[whole.name]
    places = {index.symbol.name: place for index, place in zip(known.family, whole.indices, strict=True)}
    within = substitute(known.within, places) if isinstance(known.within, Range) else None
    taken = [name for name in reader.variables if reader.members.get(name) != part]
    symbol = fresh(Symbol(latex(part), whole.kind, reader.shape(part)), taken)
    reader.members[symbol.name] = part
    reader.variables[symbol.name] = Variable(symbol, within, guessed=known.guessed)
    return reader.variables[symbol.name]


def separated(reader: Reader, body: Expr, variable: Symbol) -> Expr:
    """The unfolded body, with the variable wherever it means the part that the variable stands for."""
    part = reader.members.get(variable.name)
    if part is None:
        return body
    if isinstance(unfolded := reader.unfold(part), Symbol | Entry) and is_part(unfolded):
        return with_own_variable(body, unfolded, variable)
    # A member that a formula defines is set free, unless the body has that formula's names elsewhere too.
    freed = replaced(body, unfolded, variable)
    fixed = (*free_symbols(part), *free_symbols(variable))
    if depends_on(freed, *(each for each in free_symbols(unfolded) if each not in fixed)):
        raise Unsupported(f"{latex(part)} is defined by a formula, so it is no variable")
    return freed


def separated_in(reader: Reader, assumption: Assumption, variable: Symbol) -> Assumption:
    return replace(
        assumption, relation=map_children(assumption.relation, lambda side: separated(reader, side, variable))
    )


def bound(reader: Reader, body: Expr, variable: Symbol) -> Expr:
    """The body under a binder of the variable.

    If the variable stands for a part of something in the body, the body is unfolded and `separated`.
    """
    part = reader.members.get(variable.name)
    if part is None:
        return body
    unfolded = reader.unfold(body)
    if not depends_on(unfolded, *free_symbols(reader.unfold(part))[:1]):
        return body
    reader.doubts += doubts_about(reader, body)
    return separated(reader, unfolded, variable)
