"""What the table records about a function."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

from eqcheck.symbolic.tree.nodes import SCALAR, Expr, Operand, Relation, Shape


def _scalar(*_: Shape) -> Shape:
    return SCALAR


@dataclass(frozen=True)
class Function:
    """Libraries are named, not imported, so that reading a formula loads none of them."""

    name: str
    spellings: tuple[str, ...] = ()
    r"""The first is printed. A word stands for all of `\word`, `\mathrm{word}`, `\operatorname{word}` and the like.

    A function without spellings has a notation of its own, which the reader and the printer know.
    """
    arity: int = 1
    subscripts: int = 0
    r"""How many of the arguments are written as a subscript, as in `K_\nu(x)`. They come first."""
    takes: Literal["scalars", "square", "vector", "anything"] = "scalars"
    shape: Callable[..., Shape] = _scalar
    inverse: str | None = None
    """What `f^{-1}` means."""

    definition: Callable[..., Expr] | None = None
    """The function in terms of others. It is unfolded before any engine sees it, and needs no further column."""

    partials: Callable[..., tuple[Operand | None, ...]] | None = None
    """The derivative by each argument, or None for an argument by which there is no formula."""
    domain: Callable[..., tuple[Relation, ...]] | None = None
    """Where it is defined and real, apart from isolated poles."""
    kink: Callable[..., Expr] | None = None
    """What vanishes where it has a corner or a jump, and `partials` does not apply."""
    sympy: str | None = None
    """The name of the SymPy function that takes the same arguments."""
    exact: Callable[..., Fraction | int | None] | None = None
    """Its value at fractions, or None where that is not rational or would be too long."""
    ball: Callable[..., Any] | None = None
    """Its value at python-flint balls."""
    complex: bool = True
    """Whether `ball` takes complex balls too."""
    largest: int | None = None
    """The magnitude of arguments beyond which `ball` could take minutes."""
    matrix: Callable[..., Any] | None = None
    """For a function of matrices: its value, given an `eqcheck.numeric.evaluation.System` and the arguments."""
    array: str | None = None
    """The dotted name of the float64 ufunc that takes the same arguments."""
