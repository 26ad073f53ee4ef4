"""What the table records about a lemma, and the names in which lemmas are written."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from eqcheck.symbolic.calculus.entries import OWN_NAME_END
from eqcheck.symbolic.tree.nodes import ONE, Expr, Fold, Kind, Operand, Range, Relation, Symbol, as_expr
from eqcheck.symbolic.tree.walk import free_symbols


@dataclass(frozen=True, eq=False)
class Lemma:
    """Relations between scalars, which hold for all values of their names' kinds at which their sides exist.

    The tests give each to the falsifier. A lemma is used only for the values that make all its triggers terms of the
    problem, as in an SMT solver (Detlefs, Nelson and Saxe 2005), so the triggers bear on speed but never on truth.
    """

    name: str
    source: str
    triggers: tuple[Expr | Relation, ...]
    """A relation stands for an assumption between matrices, written with `>=`. The lemma rests on it."""
    statements: tuple[Relation, ...]
    provided: tuple[Relation, ...] = ()
    """The conditions under which the statements hold, beyond the kinds of their names."""

    @cached_property
    def variables(self) -> tuple[Symbol, ...]:
        parts = (*self.triggers, *self.statements, *self.provided)
        by_name = {symbol.name: symbol for part in parts for symbol in free_symbols(part) if symbol != INDEX}
        return tuple(by_name.values())


def lemma(
    name: str,
    source: str,
    triggers: Expr | tuple[Expr | Relation, ...],
    *statements: Relation,
    provided: tuple[Relation, ...] = (),
) -> Lemma:
    """A row of the table. A single trigger needs no tuple."""
    return Lemma(name, source, triggers if isinstance(triggers, tuple) else (triggers,), statements, provided)


def at_most(left: Operand, right: Operand) -> Relation:
    return Relation("<=", as_expr(left), as_expr(right))


def below(left: Operand, right: Operand) -> Relation:
    return Relation("<", as_expr(left), as_expr(right))


def equal(left: Operand, right: Operand) -> Relation:
    return Relation("=", as_expr(left), as_expr(right))


def unequal(left: Operand, right: Operand) -> Relation:
    return Relation("!=", as_expr(left), as_expr(right))


def names(letters: str, kind: Kind = Kind.REAL, rows: Expr = ONE, columns: Expr = ONE) -> list[Symbol]:
    return [Symbol(letter, kind, (rows, columns)) for letter in letters.split()]


INDEX = Symbol("j" + OWN_NAME_END, Kind.INTEGER)
"""The variable of every sum in a lemma."""
FIRST, LAST = names("first last", Kind.INTEGER)


def family(letter: str, kind: Kind = Kind.REAL, rows: Expr = ONE, columns: Expr = ONE) -> Symbol:
    """A name that stands for any formula in `INDEX`, which runs from `FIRST` to `LAST`."""
    return Symbol(letter + "_{#}", kind, (rows, columns), (INDEX,))


def summed(body: Expr, lower: Expr = FIRST, upper: Expr = LAST) -> Fold:
    return Fold("sum", body, INDEX, Range(lower, upper))
