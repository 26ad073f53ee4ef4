"""How each library spells an operation. A spelling is a template, with `{0}`, `{1}`, ... for the operands."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import mpmath
import sympy
from sympy.printing.numpy import NumPyPrinter
from sympy.printing.precedence import PRECEDENCE
from sympy.printing.pycode import MpmathPrinter

from eqcheck.symbolic.functions import FUNCTIONS, Function

Code: TypeAlias = Any
"""A SymPy expression. SymPy knows its arithmetic, and everything else is a template that it leaves alone."""

LARGEST_INTEGER = 2**63 - 1
"""NumPy's functions refuse longer ones."""
LARGEST_SAFE_POWER = 8
"""Up to this exponent, a power of an ordinary number is taken to stay within the range of float64."""


_NEED_SCIPY_OR_MPMATH = ("_left_to_mpmath", "_gauss_series", "_kummer_series")


def code(template: str, *operands: Code | int) -> Code:
    """The template with these operands. It is held as the name of an undefined SymPy function."""
    return sympy.Function(template)(*operands)


def call(function: str, *operands: Code | int) -> Code:
    return code(f"{function}({_places(len(operands))})", *operands)


def listed(*items: Code) -> Code:
    return code(f"[{_places(len(items))}]", *items)


def _places(count: int) -> str:
    return ", ".join(f"{{{place}}}" for place in range(count))


def _fill_template(printer: Any, expr: Code) -> str:
    """Prints a template with its operands, in brackets where an index or an attribute follows."""
    template = str(expr.func.__name__)

    def operand(place: int, arg: Code) -> str:
        bound_tightly = f"{{{place}}}[" in template or f"{{{place}}}." in template
        return str(printer.parenthesize(arg, PRECEDENCE["Pow"]) if bound_tightly else printer._print(arg))

    return template.format(*map(operand, range(len(expr.args)), expr.args))


def _positive_first(printer: Any, expr: Code, order: None = None) -> list[Code]:
    """The terms of a sum in the order to print them, so that it reads b - a and not -a + b."""
    return sorted(expr.as_ordered_terms(), key=lambda term: bool(term.as_coeff_Mul()[0] < 0))


class _NumPyPrinter(NumPyPrinter):  # type: ignore[misc]
    _print_AppliedUndef = _fill_template
    _as_ordered_terms = _positive_first

    def _print_Integer(self, expr: Code) -> str:
        return str(expr if abs(expr) <= LARGEST_INTEGER else sympy.Float(expr, 17))

    def _print_Mul(self, expr: Code) -> str:
        return str(sympy.StrPrinter._print_Mul(self, expr))

    def _print_Pow(self, expr: Code, rational: bool = False) -> str:
        # SymPy writes x**(-1.0), for fear of whole numbers. Ours are Python's own.
        return str(self._hprint_Pow(expr, rational=rational, sqrt="numpy.sqrt"))


class _MpmathPrinter(MpmathPrinter):  # type: ignore[misc]
    _print_AppliedUndef = _fill_template
    _as_ordered_terms = _positive_first

    def _print_Rational(self, expr: Code) -> str:
        return f"mpmath.mpf({expr.p})/{expr.q}"

    def _print_Mul(self, expr: Code) -> str:
        # As n/3, which is exact where it is whole, and not as (1/3)*n.
        return str(sympy.StrPrinter._print_Mul(self, expr))


@dataclass(frozen=True)
class Target:
    """A library to write code for. Calling it gives the code for one of its operations."""

    has_arrays: bool
    """It works on batches in float64: families are axes, and products are taken on the log scale."""
    printer: Callable[[], Any]
    runtime: tuple[str, ...]
    """The modules that have its helpers."""
    imports: Mapping[str, str]
    """The statement that brings in each module."""
    spellings: Mapping[str, str]
    """Of the operations, and of those functions of the table that the library has."""
    aliases: Mapping[str, str] = field(default_factory=dict)
    """What the finished text calls the modules that the spellings and the helpers name."""
    special_functions: Collection[str] | None = None
    """For a library that traces its code, those of `scipy.special` that it has."""

    def __call__(self, operation: str, *operands: Code | int) -> Code:
        return code(self.spellings[operation], *operands)

    def lacks(self, template: str) -> bool:
        """Whether the library traces its code, and has no differentiable counterpart of a function in the template."""
        if self.special_functions is None:
            return False
        needed = set(re.findall(r"\bspecial\.(\w+)", template))
        return not needed <= set(self.special_functions) or template.startswith(_NEED_SCIPY_OR_MPMATH)


def by_mpmath(name: str, args: Sequence[Code], outer: str = "{}") -> Code:
    """A function of the table, within the template `outer`, with its values and derivatives from mpmath."""
    parameters = [f"_a{place}" for place in range(len(args))]
    body = outer.format(MPMATH.spellings[name].format(*parameters))
    return code(f"_by_mpmath(lambda {', '.join(parameters)}: {body}, {_places(len(args))})", *args)


def _in_numpy(row: Function) -> str | None:
    return row.code.numpy or (row.array and f"{row.array.removeprefix('scipy.')}({_places(row.arity)})")


def _in_mpmath(row: Function) -> str | None:
    has_it = row.takes == "scalars" and not row.definition and hasattr(mpmath, row.name)
    return row.code.mpmath or (f"mpmath.{row.name}({_places(row.arity)})" if has_it else None)


def _functions(spelling: Callable[[Function], str | None]) -> dict[str, str]:
    return {name: template for name, row in FUNCTIONS.items() if (template := spelling(row))}


def _runtime(*modules: str) -> tuple[str, ...]:
    return tuple(f"eqcheck.numeric.codegen.runtime.{module}" for module in modules)


_SHARED = {
    "transpose": "{0}.T",
    "times": "_times({0}, {1})",
    "solve": "_solve({0}, {1})",
    "solve_lower": "_solve_triangular({0}, {1}, lower=True)",
    "solve_upper": "_solve_triangular({0}, {1}, lower=False)",
    "inner": "_inner({0}, {1})",
    "squared_norm": "_squared_norm({0})",
    "symmetric_power": "_matrix_power({0}, {1})",
    "selection": "_selection({0})",
    "blocks": "_blocks({0})",
    "eigenvalues": "_eigenvalues({0})",
    "singular_values": "_singular_values({0})",
    "matrix_exp": "_matrix_exp({0})",
    "matrix_log": "_matrix_log({0})",
}

NUMPY = Target(
    has_arrays=True,
    printer=_NumPyPrinter,
    runtime=_runtime("recomputing", "numpy_only", "arrays", "array_errors"),
    imports={"numpy": "import numpy", "linalg": "from scipy import linalg", "special": "from scipy import special"},
    aliases={"host": "numpy"},
    spellings={
        **_SHARED,
        "epsilon": "_EPSILON",
        "magnitude": "abs({0})",
        "scalar": "numpy.asarray({0}, dtype=float)[()]",
        "complex_scalar": "numpy.asarray({0}, dtype=complex)",
        "complex_vector": "numpy.asarray({0}, dtype=complex)[..., None]",
        "complex_matrix": "numpy.asarray({0}, dtype=complex)",
        "vector": "_column({0})",
        "matrix": "numpy.asarray({0}, dtype=float)",
        "rows": "{0}.shape[-2]",
        "columns": "{0}.shape[-1]",
        "identity": "numpy.eye({0})",
        "zeros": "numpy.zeros(({0}, {1}))",
        "ones": "numpy.ones(({0}, {1}))",
        "as_block": "numpy.asarray({0})[..., None, None]",
        "entry": "{0}[..., {1}, {2}]",
        "column_at": "{0}[..., {1}, None]",
        "transpose": "{0}.mT",
        "factor": "_cholesky({0})",
        "floor_of_count": "numpy.floor({0} + 8*_EPSILON*abs({0}))",
        "whole_power": "numpy.linalg.matrix_power({0}, {1})",
        **_functions(_in_numpy),
        # A factor that is only solved with has a shorter account of its error.
        "cholesky": "numpy.tril(_cholesky({0}))",
    },
)

MPMATH = Target(
    has_arrays=False,
    printer=_MpmathPrinter,
    runtime=_runtime("mpmath_only"),
    imports={"mpmath": "import mpmath"},
    spellings={
        **_SHARED,
        "epsilon": "mpmath.eps",
        "magnitude": "_abs({0})",
        "scalar": "mpmath.mpmathify({0})",
        "complex_scalar": "mpmath.mpmathify({0})",
        "complex_vector": "_matrix({0})",
        "complex_matrix": "_matrix({0})",
        "vector": "_matrix({0})",
        "matrix": "_matrix({0})",
        "rows": "{0}.rows",
        "columns": "{0}.cols",
        "identity": "mpmath.eye({0})",
        "zeros": "mpmath.zeros({0}, {1})",
        "ones": "mpmath.ones({0}, {1})",
        "as_block": "mpmath.matrix([{0}])",
        "entry": "{0}[{1}, {2}]",
        "column_at": "{0}[:, {1}]",
        "factor": "_cholesky({0})",
        "whole_power": "({0}.copy()**({1}))",
        "floor_of_count": "mpmath.floor({0} + 8*mpmath.eps*abs({0}))",
        "normal_mass": "_normal_mass({0}, {1})",
        **_functions(_in_mpmath),
        # mpmath's own is 0 wherever a pivot is small.
        "det": "_det({0})",
        "pinv": "_pinv({0})",
        # At a negative whole order, mpmath's series has no end.
        "besseli": "mpmath.besseli(abs({0}) if mpmath.isint({0}) else {0}, {1})",
        "cholesky": "_cholesky({0})",
    },
)

_TRACED = replace(
    NUMPY,
    aliases={"numpy": "xp", "host": "numpy"},
    special_functions="erf erfc erfinv gamma gammaln gammasgn log_ndtr ndtri polygamma xlog1py xlogy".split(),
)
JAX = replace(
    _TRACED,
    runtime=_runtime("recomputing", "traced", "jax_only", "arrays", "array_errors"),
    imports={
        "threading": "import threading",
        "jax": "import jax",
        "xp": "import jax.numpy as xp",
        "mpmath": "import mpmath",
        "numpy": "import numpy",
        "linalg": "from jax.scipy import linalg",
        "special": "from jax.scipy import special",
    },
)
TORCH = replace(
    _TRACED,
    runtime=_runtime("recomputing", "traced", "torch_only", "arrays", "array_errors"),
    imports={"mpmath": "import mpmath", "numpy": "import numpy", "torch": "import torch"},
)

TARGETS = {"numpy": NUMPY, "mpmath": MPMATH, "jax": JAX, "torch": TORCH}
