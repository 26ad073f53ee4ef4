"""What the table records about a function."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

from eqcheck.symbolic.tree.nodes import SCALAR, ZERO, Expr, Operand, Relation, Shape, call

LARGEST_EXACT = 2_000
"""The most factors of an exact factorial."""
LARGEST_ARGUMENT = 100_000


def _scalar(*_: Shape) -> Shape:
    return SCALAR


def always(*_: Any) -> tuple[()]:
    """For a column of conditions, where none is needed."""
    return ()


def above_zero(*exprs: Expr) -> tuple[Relation, ...]:
    return tuple(Relation(">", expr, ZERO) for expr in exprs)


def is_integer(expr: Expr) -> tuple[Relation, ...]:
    return (Relation("=", call("floor", expr), expr),)


def is_natural(expr: Expr) -> tuple[Relation, ...]:
    return *is_integer(expr), Relation(">=", expr, ZERO)


def whole_order(ball: Any) -> int | None:
    """The whole number that a python-flint ball is exactly."""
    whole = ball.unique_fmpz() if ball.is_exact() else None
    return None if whole is None else int(whole)


def only_at(point: int, value: int) -> Callable[[Fraction], int | None]:
    """For `exact`, where the function has one rational value."""
    return lambda x: value if x == point else None


@dataclass(frozen=True)
class CodeTemplates:
    """How generated programs write a function, with `{0}`, `{1}`, ... for the arguments."""

    numpy: str | None = None
    """For batches of float64, by `numpy`, `special` or a helper of the runtime. By default it follows from `array`."""
    mpmath: str | None = None
    """By default, mpmath's function of the row's name."""
    sympy: str | None = None
    """For a witness's script, with `sympy.` before SymPy's names. By default it follows from the column `sympy`."""


@dataclass(frozen=True)
class Function:
    """A column that is left out says "not known": less is then proved, and nothing false.

    Libraries are named, not imported, so that reading a formula loads none of them.
    """

    name: str
    spellings: tuple[str, ...] = ()
    r"""The first is printed. A word stands for all of `\word`, `\mathrm{word}`, `\operatorname{word}` and the like.

    A function without spellings has a notation of its own, which the reader and the printer know.
    """
    letter: str | None = None
    """The customary symbol, where authors as often mean something of their own by it: `T` for Chebyshev's T_n(x)."""
    arity: int = 1
    subscripts: int = 0
    r"""How many of the arguments are written as a subscript, as in `K_\nu(x)`. They come first."""
    takes: Literal["scalars", "square", "vector", "anything"] = "scalars"
    shape: Callable[..., Shape] = _scalar
    inverse: str | None = None
    """What `f^{-1}` means."""
    lifts: str | None = None
    """For a function of a square matrix, the function of scalars that it applies to the eigenvalues."""

    definition: Callable[..., Expr] | None = None
    """The function in terms of others. It is unfolded before any engine sees it, and needs no further column."""

    domain: Callable[..., tuple[Relation, ...]] | None = None
    """What real arguments must meet for a real value. There may still be poles."""
    total: Literal["real", "complex"] | None = None
    """It has a value all over `domain`. With "complex", it has no pole or branch cut off the real line either."""
    continuous: bool = False
    """All over `domain`."""
    smooth: Callable[..., tuple[Relation, ...]] | None = None
    """Conditions that are enough for it to have a value and a power series. A `!= 0` may only mark a pole."""
    exists_if: Callable[..., tuple[Relation, ...]] | None = None
    """Conditions under which it has a value at all complex arguments, and is smooth in those that they leave free."""
    singular: Callable[..., tuple[Expr, ...]] | None = None
    """At complex arguments it has a principal value, except at its `poles` and where one of these is 0."""
    poles: Callable[..., tuple[Any, ...]] | None = None
    """It has no pole unless one of these is 0, -1, -2, ... They may only add numbers to the arguments."""
    kink: Callable[..., Expr] | None = None
    """What vanishes where it has a corner or a jump, and `partials` does not apply."""
    partials: Callable[..., tuple[Operand | None, ...]] | None = None
    """The derivative by each argument, or None for an argument by which there is no formula."""
    recurrence: Callable[..., tuple[Any, Any, Any]] | None = None
    """p, q and r with p f(n + 1) + q f(n) + r f(n - 1) = 0, where n is the first argument and all three exist."""
    degree_one: Callable[..., Any] | None = None
    """For polynomials that are 1 at n = 0: the one at n = 1, from the other arguments."""
    has_degree: bool = False
    """It has a value only where its first argument is whole."""
    linear: bool = False
    """In each argument."""

    parity: Literal["odd", "even"] | None = None
    monotone: bool = False
    """Strictly, all over `domain`, so that `inverse` undoes it."""
    sign: Literal["positive", "nonnegative", "the argument's"] | None = None
    """At real arguments, as for `positive_if` and `within_one`."""
    positive_if: Callable[..., tuple[Any, ...]] | None = None
    """What must be positive for it to be. It may only add numbers to the arguments, which need not be trees."""
    never_zero: bool = False
    """At complex arguments too."""
    within_one: Literal["<", "<="] | None = None
    """How its modulus compares with 1."""
    whole: bool = False
    """Its values are whole numbers."""

    expansion: Callable[..., Expr] | None = None
    """The function in terms of others, for an engine that gains by it. Unlike `definition`, it may lose digits."""
    real_expansion: bool = False
    """The expansion holds for real arguments alone."""
    at_infinity: Callable[..., Expr] | None = None
    """Its leading term as the last argument grows."""
    at_minus_infinity: Callable[..., Expr] | None = None
    """The same, where that does not follow from `parity`."""

    sympy: str | None = None
    """The name of the SymPy function that takes the same arguments, for matrices as `MatrixExpr`s."""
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
    code: CodeTemplates = CodeTemplates()

    @property
    def gives_matrix(self) -> bool:
        return self.shape is not _scalar

    @property
    def may_jump(self) -> bool:
        return not self.continuous and self.smooth is None
