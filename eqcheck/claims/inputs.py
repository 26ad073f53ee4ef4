"""What users pass to the public functions: LaTeX or SymPy objects, declarations, and a time limit."""

from __future__ import annotations

import math
from numbers import Real
from typing import Any, Protocol, runtime_checkable

from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.declarations.scope import lines_of
from eqcheck.symbolic.errors import InputError
from eqcheck.symbolic.reading import Lines


@runtime_checkable
class Printed(Protocol):
    """An earlier result. Its own declarations apply, unless the call has some."""

    @property
    def latex(self) -> str: ...

    @property
    def let(self) -> tuple[str, ...]: ...


def as_latex(formula: object, let: Lines, over: Lines) -> tuple[str, tuple[str, ...], tuple[str, ...]]:
    """The formula, `let` and `over` as text. A SymPy object brings the declarations of its symbols."""
    if isinstance(formula, str):
        return formula, lines_of(let), lines_of(over)
    if isinstance(formula, Printed):
        return formula.latex, lines_of(let) or formula.let, lines_of(over)
    from eqcheck.symbolic.bridge.objects import from_sympy

    text, declared, varied, _ = from_sympy(formula, let, over)
    return text, lines_of(declared), lines_of(varied)


def own_symbols(formula: object, let: Lines, over: Lines) -> dict[str, Any]:
    """If the formula is a SymPy object, the caller's symbols by their names in a tree, as `to_sympy` takes them."""
    if isinstance(formula, str | Printed):
        return {}
    from eqcheck.symbolic.bridge.objects import from_sympy

    return from_sympy(formula, let, over).symbols


def seconds_in(timeout: float | None) -> float:
    """A checked `timeout` in seconds, where None is infinity."""
    if timeout is not None and not (isinstance(timeout, Real) and timeout > 0):
        raise InputError(f"timeout is a positive number of seconds, not {timeout!r}")
    return math.inf if timeout is None else float(timeout)


def deadline_after(timeout: float | None) -> Deadline:
    return Deadline.after(seconds_in(timeout))
