"""What the engines are given: a claim or a kernel with every definition unfolded, and what is known of its names."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from eqcheck.symbolic.tree.nodes import Expr, Operator, Range, Relation, Symbol


@dataclass(frozen=True)
class NamedLaw:
    """A row of `eqcheck.symbolic.distributions`, with its parameters."""

    name: str
    args: tuple[Expr, ...]


ANY_LAW = NamedLaw("any", ())
"""Variables with this law have any joint distribution, and need not be independent of each other."""


@dataclass(frozen=True)
class Variable:
    """A name whose value is free. For a family, `symbol` is its member at the indices in `family`."""

    symbol: Symbol
    within: Range | Symbol | None = None
    """The interval of a real, the range of a free index, or the set that a pattern belongs to."""
    family: tuple[Variable, ...] = ()
    """The indices, each with a `within` that may use those before it."""
    law: NamedLaw | None = None
    guessed: bool = False
    """Nobody declared it: its kind is a default."""


@dataclass(frozen=True)
class Assumption:
    """It holds for every value of the indices in `family`. Between matrices, `>` and `>=` mean definiteness."""

    relation: Relation
    family: tuple[Variable, ...] = ()


@dataclass(frozen=True)
class Givens:
    """The variables that a problem uses, each after those that its sizes, bounds and law need."""

    variables: tuple[Variable, ...] = ()
    assumptions: tuple[Assumption, ...] = ()

    @cached_property
    def by_name(self) -> dict[str, Variable]:
        return {variable.symbol.name: variable for variable in self.variables}

    def assuming(self, *more: Assumption) -> Givens:
        return Givens(self.variables, (*self.assumptions, *more))


@dataclass(frozen=True)
class Claim:
    """One step of a chain. Its sides have the same shape."""

    operator: Operator
    left: Expr
    right: Expr
    givens: Givens
    over: tuple[Symbol, ...] = ()
    """For `propto`, the variables on which the ratio must not depend."""


@dataclass(frozen=True)
class Kernel:
    """A scalar to integrate, or to sum where a variable is discrete. `givens` has the parameters alone."""

    body: Expr
    over: tuple[Variable, ...]
    givens: Givens
    region: tuple[Assumption, ...] = ()
    """The assumptions that mention a variable of `over`."""
    declared: tuple[Variable, ...] = ()
    """The parameters in the order written, used or not, and then those that nobody declared."""
