"""The whole generated function: its signature, its docstring and its body."""

from __future__ import annotations

from collections.abc import Sequence

from eqcheck.numeric.codegen.arguments import is_ragged, names_of, parameters, take_arguments
from eqcheck.numeric.codegen.forms import with_special_forms
from eqcheck.numeric.codegen.frame import Frame
from eqcheck.numeric.codegen.program import block_text, module_text
from eqcheck.numeric.codegen.targets import TARGETS
from eqcheck.numeric.codegen.writer import Writer
from eqcheck.symbolic.errors import InputError
from eqcheck.symbolic.problem import Variable
from eqcheck.symbolic.tree.nodes import ONE, SCALAR, Expr, Kind
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import has_complex_parts

_RESERVED = frozenset("numpy mpmath special linalg int len sum max min range enumerate list map tuple float".split())
_RESERVED |= {"complex"}
_GUARD_DIGITS = 30


def function_source(expr: Expr, variables: Sequence[Variable], module: str, log: bool, name: str) -> tuple[str, str]:
    """The function's name, and the module that defines it."""
    if module not in TARGETS:
        raise InputError(f"the module must be {' or '.join(map(repr, TARGETS))}, not {module!r}")
    if log and not is_scalar(expr):
        raise InputError("only a number has a logarithm, and this formula is a vector or a matrix")
    target, names = TARGETS[module], names_of(variables, _RESERVED)
    expr = with_special_forms(expr)
    frame = Frame(target, {*_RESERVED, *names.values()})
    by_name = {variable.symbol.name: variable for variable in variables}
    writer = Writer(frame, by_name, names, log_scale=target.has_arrays and not has_complex_parts(expr))
    take_arguments(frame, variables, names, expr)
    result = writer.log(expr) if log else writer.value(expr)
    frame.emit("return {}", target("scalar", result) if result.is_Rational and not target.has_arrays else result)
    body = block_text(frame.scope.block, target, frame.new_name)
    if target.has_arrays and (harmless := _harmless_errors("".join(body))):
        body = [f'with numpy.errstate({harmless}="ignore"):', *(f"    {line}" for line in body)]
    arguments = parameters(variables)
    summary = f"The {'logarithm of the ' * log}{name}."
    lines = [f"{names[argument.symbol.name]}: {_described(argument, target.has_arrays)}" for argument in arguments]
    docstring = "\n".join([summary, "", *lines, ""]) if lines else summary
    name = f"log_{name}" if log else name
    header = f"def {name}({', '.join(names[argument.symbol.name] for argument in arguments)}):"
    if not target.has_arrays:
        header = f"@mpmath.extradps({_GUARD_DIGITS}, normalize_output=True)\n{header}"
    return name, module_text(header, docstring, body, target)


def _harmless_errors(body: str) -> str:
    """Every branch is computed, also where it does not apply; and a term or factor of 0 has the logarithm -inf."""
    if "numpy.select(" in body:
        return "all"
    return "divide" if any(name in body for name in ("logaddexp(", "_log_sum(", "numpy.sign(", "numpy.where(")) else ""


def _described(variable: Variable, batched: bool) -> str:
    symbol = variable.symbol
    if symbol.kind in (Kind.PATTERN, Kind.PATTERNS):
        return "a sequence of 0s and 1s" if symbol.kind is Kind.PATTERN else "a list of sequences of 0s and 1s"
    rank = 0 if symbol.shape == SCALAR else 1 if symbol.shape[1] == ONE else 2
    text = f"{symbol.kind.value} {('number', 'vector', 'matrix')[rank]}"
    if variable.family and (is_ragged(variable) or not batched):
        return f"a list{' of lists' * (len(variable.family) - 1)}, each entry a {text}"
    axes = "".join(", members" for _ in variable.family) + ("", ", entries", ", rows, columns")[rank]
    return f"{text}{' for each member' * bool(variable.family)}" + (f", shape (...{axes})" if axes and batched else "")
