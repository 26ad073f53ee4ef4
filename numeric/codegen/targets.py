"""How each library spells an operation. A spelling is a template, with `{0}`, `{1}`, ... for the operands."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import mpmath
import sympy
from sympy.printing.numpy import NumPyPrinter
from sympy.printing.precedence import PRECEDENCE
from sympy.printing.pycode import MpmathPrinter

from eqcheck.symbolic.functions import Function

Code: TypeAlias = Any
"""A SymPy expression. SymPy knows its arithmetic, and everything else is a template that it leaves alone."""


def code(template: str, *operands: Code | int) -> Code:
    return sympy.Function(template)(*operands)


def call(function: str, *operands: Code | int) -> Code:
    return code(f"{function}({_places(len(operands))})", *operands)


def listed(*items: Code) -> Code:
    return code(f"[{_places(len(items))}]", *items)


def _places(count: int) -> str:
    return ", ".join(f"{{{place}}}" for place in range(count))


def _fill_template(printer: Any, expr: Code) -> str:
    template = str(expr.func.__name__)

    def operand(place: int, arg: Code) -> str:
        bound_tightly = f"{{{place}}}[" in template or f"{{{place}}}." in template
        return str(printer.parenthesize(arg, PRECEDENCE["Pow"]) if bound_tightly else printer._print(arg))

    return template.format(*map(operand, range(len(expr.args)), expr.args))


def _positive_first(printer: Any, expr: Code, order: None = None) -> list[Code]:
    return sorted(expr.as_ordered_terms(), key=lambda term: bool(term.as_coeff_Mul()[0] < 0))


class _NumPyPrinter(NumPyPrinter):  # type: ignore[misc]
    _print_AppliedUndef = _fill_template
    _as_ordered_terms = _positive_first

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


@dataclass(frozen=True)
class Target:
    has_arrays: bool
    """It works on batches in float64: families are axes, and products are taken on the log scale."""
    printer: Callable[[], Any]
    runtime: str
    """The module that has its helpers."""
    imports: Mapping[str, str]
    """The statement that brings in each module."""
    spellings: Mapping[str, str]
    """Operations, and the functions of the table whose names do not follow from their rows."""
    name_of: Callable[[Function], str | None]

    def __call__(self, operation: str, *operands: Code | int) -> Code:
        return code(self.spellings[operation], *operands)


_SHARED = {
    "transpose": "{0}.T",
    "times": "_times({0}, {1})",
    "solve": "_solve({0}, {1})",
    "solve_lower": "_solve_triangular({0}, {1}, lower=True)",
    "solve_upper": "_solve_triangular({0}, {1}, lower=False)",
    "inner": "_inner({0}, {1})",
    "squared_norm": "_squared_norm({0})",
    "symmetric_power": "_matrix_power({0}, {1})",
    "kron": "_kron({0}, {1})",
    "vec": "_vec({0})",
    "selection": "_selection({0})",
    "blocks": "_blocks({0})",
}

NUMPY = Target(
    has_arrays=True,
    printer=_NumPyPrinter,
    runtime="eqcheck.numeric.codegen.runtime_numpy",
    imports={"numpy": "import numpy", "linalg": "from scipy import linalg", "special": "from scipy import special"},
    spellings={
        **_SHARED,
        "scalar": "numpy.asarray({0}, dtype=float)",
        "complex": "numpy.asarray({0}, dtype=complex)",
        "vector": "_column({0})",
        "matrix": "numpy.asarray({0}, dtype=float)",
        "rows": "{0}.shape[-2]",
        "columns": "{0}.shape[-1]",
        "identity": "numpy.eye({0})",
        "zeros": "numpy.zeros(({0}, {1}))",
        "ones": "numpy.ones(({0}, {1}))",
        "as_block": "numpy.asarray({0})[..., None, None]",
        "entry": "{0}[..., {1}, {2}]",
        "transpose": "{0}.mT",
        "cholesky": "_cholesky({0})",
        "whole_power": "numpy.linalg.matrix_power({0}, {1})",
        "trace": "numpy.linalg.trace({0})",
        "rank": "numpy.linalg.matrix_rank({0})",
        "spectral_norm": "numpy.linalg.matrix_norm({0}, ord=2)",
        "diag": "({0}[..., :1]*numpy.eye({0}.shape[-2]))",
        "diagonal": "numpy.linalg.diagonal({0})[..., None]",
        "hadamard": "numpy.multiply({0}, {1})",
        "log1p": "numpy.log1p({0})",
        "expm1": "numpy.expm1({0})",
        "normal_cdf": "special.ndtr({0})",
        "beta": "special.beta({0}, {1})",
    },
    name_of=lambda row: row.array and row.array.removeprefix("scipy."),
)

MPMATH = Target(
    has_arrays=False,
    printer=_MpmathPrinter,
    runtime="eqcheck.numeric.codegen.runtime_mpmath",
    imports={"mpmath": "import mpmath"},
    spellings={
        **_SHARED,
        "scalar": "mpmath.mpmathify({0})",
        "complex": "mpmath.mpmathify({0})",
        "vector": "_matrix({0})",
        "matrix": "_matrix({0})",
        "rows": "{0}.rows",
        "columns": "{0}.cols",
        "identity": "mpmath.eye({0})",
        "zeros": "mpmath.zeros({0}, {1})",
        "ones": "mpmath.ones({0}, {1})",
        "as_block": "mpmath.matrix([{0}])",
        "entry": "{0}[{1}, {2}]",
        "cholesky": "_cholesky({0})",
        "whole_power": "({0}.copy()**({1}))",
        "det": "mpmath.det({0})",
        "trace": "mpmath.fsum(_diagonal({0}))",
        "rank": "_rank({0})",
        "spectral_norm": "max(mpmath.svd({0}, compute_uv=False))",
        "diag": "mpmath.diag({0})",
        "diagonal": "_diagonal({0})",
        "hadamard": "_hadamard({0}, {1})",
        "log1p": "mpmath.log1p({0})",
        "expm1": "mpmath.expm1({0})",
        "normal_cdf": "mpmath.ncdf({0})",
        "normal_mass": "_normal_mass({0}, {1})",
        "beta": "mpmath.beta({0}, {1})",
        "uppergamma": "mpmath.gammainc({0}, {1})",
        "lowergamma": "mpmath.gammainc({0}, 0, {1})",
        "abs": "mpmath.fabs({0})",
        "max": "mpmath.mpf(max({0}, {1}))",
        "min": "mpmath.mpf(min({0}, {1}))",
    },
    name_of=lambda row: f"mpmath.{row.name}" if hasattr(mpmath, row.name) and not row.definition else None,
)

TARGETS = {"numpy": NUMPY, "mpmath": MPMATH}
