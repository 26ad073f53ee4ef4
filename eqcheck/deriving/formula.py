"""A result: its LaTeX, its derivation, its values and its code."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from eqcheck.numeric.admissible import meets_assumption
from eqcheck.numeric.at import point_from
from eqcheck.numeric.evaluation import NUMBERS, Evaluator, Undefined, value_at
from eqcheck.numeric.point import Point, base_name
from eqcheck.numeric.precision import ball_precision
from eqcheck.symbolic.errors import InputError, Unsupported
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.meaning.unfold import unfold_calls
from eqcheck.symbolic.problem import Assumption, Givens, Variable
from eqcheck.symbolic.tree.nodes import ONE, Entry, Expr, as_expr
from eqcheck.symbolic.tree.shapes import is_scalar, shape

_BITS = 256


class Steps(tuple[str, ...]):
    """The names of the rules that were used, in order. `latex` is the derivation as an aligned chain."""

    latex: str
    directives: tuple[str, ...]
    """What `eqcheck verify` must be told of the chain: the declarations and the conditions."""

    def __new__(cls, rules: Iterable[str] = (), latex: str = "", directives: Iterable[str] = ()) -> Steps:
        steps = super().__new__(cls, rules)
        steps.latex, steps.directives = latex, tuple(directives)
        return steps

    @property
    def document(self) -> str:
        """The chain as a display for a manuscript, below the comments with which `eqcheck verify` confirms it."""
        comments = (f"% eqcheck: {' '.join(each.split())}" for each in self.directives)
        return "\n".join((*comments, r"\[", self.latex, r"\]"))

    def _repr_latex_(self) -> str | None:
        return f"$${self.latex}$$" if self.latex else None


@dataclass(frozen=True)
class Meaning:
    """What a formula stands for, without the user's definitions."""

    value: Expr
    givens: Givens
    """The names that need a value."""
    arguments: tuple[Variable, ...]
    """Those of generated code, in the order declared."""
    conditions: tuple[Assumption, ...] = ()
    symbols: Mapping[str, Any] = field(default_factory=dict, compare=False)
    """The caller's own, if the input was a SymPy object."""


@dataclass(frozen=True)
class Formula:
    """A number, a vector or a matrix, for all the values of its names that meet `conditions`."""

    latex: str
    conditions: tuple[str, ...]
    """What it needs beyond the declarations, in LaTeX."""
    steps: Steps = field(repr=False)
    reading: str = field(repr=False)
    """The input, as it was understood."""
    defaults: tuple[str, ...] = field(repr=False)
    """The declarations that were assumed."""
    let: tuple[str, ...] = field(repr=False)
    """The declarations under which `latex` is to be read, with the defaults."""
    meaning: Meaning = field(repr=False)

    def evaluate(self, at: Mapping[str, Any] | None = None, digits: int = 30) -> Any:
        """The value as an `mpf`, or as an mpmath `matrix`, all of whose digits are right."""
        point = point_from(at, self.meaning.givens)
        try:
            return self._value_at(point, digits)
        except (Undefined, Unsupported) as error:
            raise InputError(f"the formula has no value there: {error}") from None

    def sympy(self) -> Any:
        """The formula as a SymPy object, whose symbols are named as in generated code."""
        from eqcheck.numeric.codegen.names import python_names
        from eqcheck.symbolic.bridge.lower import to_sympy

        names = list(self.meaning.givens.by_name)
        plain = python_names(map(base_name, names))
        return to_sympy(
            unfold_calls(self.meaning.value), {name: plain[base_name(name)] for name in names}, self.meaning.symbols
        )

    def source(self, module: str = "numpy", log: bool = False) -> str:
        """A Python module for numpy, mpmath, jax or torch that computes it, or its logarithm, without eqcheck."""
        from eqcheck.numeric.codegen import source

        name, value, conditions = self._for_code
        return source(value, self.meaning.arguments, module, log, name, conditions)

    def lambdify(self, module: str = "numpy", log: bool = False) -> Callable[..., Any]:
        """The function that `source` defines. Its arguments are the parameters, in the order declared."""
        from eqcheck.numeric.codegen import lambdify

        name, value, conditions = self._for_code
        return lambdify(value, self.meaning.arguments, module, log, name, conditions)

    @property
    def _for_code(self) -> tuple[str, Expr, tuple[Assumption, ...]]:
        """The name of the generated function, what it computes, and where."""
        return "formula", self.meaning.value, (*self.meaning.givens.assumptions, *self.meaning.conditions)

    def _value_at(self, point: Point, digits: int) -> Any:
        """The value at the point, a matrix entry by entry. Raises `InputError` if the point breaks a condition."""
        value = unfold_calls(self.meaning.value)
        with ball_precision(_BITS):
            evaluator = Evaluator(NUMBERS, point)
            for condition in self.meaning.conditions:
                if not meets_assumption(evaluator, condition):
                    raise InputError(f"the formula holds only if {latex(condition.relation)}")
        if is_scalar(value):
            return value_at(value, point, digits)
        import mpmath

        rows, columns = (range(1, int(value_at(size, point)) + 1) for size in shape(value))
        is_row = shape(value)[0] == ONE
        entries = [[Entry(value, ONE if is_row else as_expr(i), as_expr(j)) for j in columns] for i in rows]
        with mpmath.workdps(digits + 20):
            return mpmath.matrix([[value_at(entry, point, digits) for entry in row] for row in entries])

    def __str__(self) -> str:
        if not self.conditions:
            return self.latex
        return self.latex + r" \quad \text{if } " + r", \; ".join(self.conditions)

    def _repr_markdown_(self) -> str:
        from eqcheck.reports.notebook import formula_markdown

        return formula_markdown(str(self))
