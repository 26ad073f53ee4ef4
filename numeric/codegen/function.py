"""The whole generated module.

The formula is written as a function that returns its value, the size of its rounding error, and whether the arguments
are admissible. The public function calls that: in mpmath, at rising precision until the error is small; in NumPy, once
for the whole batch, and then the mpmath version for the entries whose error is too large.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import sympy

from eqcheck.numeric.codegen.arguments import is_ragged, names_of, other_extents, parameters, rank_of, take_arguments
from eqcheck.numeric.codegen.conditions import both, is_restricted, tests
from eqcheck.numeric.codegen.forms import with_special_forms
from eqcheck.numeric.codegen.frame import Frame
from eqcheck.numeric.codegen.index_bounds import index_conditions
from eqcheck.numeric.codegen.program import CodeLine, block_text, function_text, with_helpers
from eqcheck.numeric.codegen.rounding import ErrorAnalysis
from eqcheck.numeric.codegen.targets import MPMATH, TARGETS, Code, Target, code
from eqcheck.numeric.codegen.writer import CodeWriter
from eqcheck.symbolic.errors import InputError
from eqcheck.symbolic.meaning.unfold import unfold_calls
from eqcheck.symbolic.problem import Assumption, Variable
from eqcheck.symbolic.tree.nodes import DISCRETE, Expr, Kind
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import free_names, has_complex_parts

_RESERVED = frozenset(
    "numpy host xp jax torch threading mpmath special linalg "
    "abs all int len sum max min range enumerate list map tuple float complex round".split()
)


@dataclass(frozen=True)
class _Specification:
    """What the function is to compute, with the Python name of each variable."""

    expr: Expr
    variables: Sequence[Variable]
    conditions: Sequence[Assumption]
    log: bool
    names: dict[str, str]

    @property
    def arguments(self) -> list[str]:
        return [self.names[argument.symbol.name] for argument in parameters(self.variables)]

    @cached_property
    def is_real(self) -> bool:
        return not has_complex_parts(unfold_calls(self.expr))

    @cached_property
    def used(self) -> set[str]:
        """The names in the formula and its conditions, those whose declarations restrict them, and what these need."""
        used = set(free_names(self.expr))
        # The integral of a exp(-a x) is 1, but only for a positive a.
        used |= {variable.symbol.name for variable in parameters(self.variables) if is_restricted(variable)}
        for condition in self.conditions:
            used |= free_names(condition.relation).union(*_names_in_ranges(condition.family))
        while True:
            needed = [variable for variable in self.variables if variable.symbol.name in used]
            ranges = _names_in_ranges([part for variable in needed for part in (variable, *variable.family)])
            more = used.union(*ranges, *(free_names(size) for variable in needed for size in variable.symbol.shape))
            if more == used:
                return used
            used = more


def _names_in_ranges(variables: Sequence[Variable]) -> list[frozenset[str]]:
    return [free_names(variable.within) for variable in variables if variable.within]


def function_source(
    expr: Expr, variables: Sequence[Variable], module: str, log: bool, name: str, conditions: Sequence[Assumption]
) -> tuple[str, str]:
    """The function's name, and the module that defines it."""
    if module not in TARGETS:
        raise InputError(f"the module must be one of {', '.join(map(repr, TARGETS))}, not {module!r}")
    if log and not is_scalar(expr):
        raise InputError("only a number has a logarithm, and this formula is a vector or a matrix")
    target = TARGETS[module]
    conditions = [*conditions, *index_conditions(expr, {variable.symbol.name: variable for variable in variables})]
    formula = _Specification(with_special_forms(expr), variables, conditions, log, names_of(variables, _RESERVED))
    summary = f"The logarithm of the {name}." if log else f"The {name}."
    name = f"log_{name}" if log else name
    lines = [
        f"{formula.names[variable.symbol.name]}: {_argument_description(variable, target)}"
        for variable in parameters(variables)
    ]
    docstring = "\n".join([f"{summary} It is NaN where the arguments are not admissible.", "", *lines, ""])
    arguments = f"[{', '.join(formula.arguments)}]"
    if not target.has_arrays:
        body = f"return _refined(_formula, {arguments}, is_real={formula.is_real})"
        parts = with_helpers(
            [function_text(name, formula.arguments, docstring, [body]), _formula_function(formula, target)], target
        )
    else:
        used, rank = formula.used, rank_of(shape(expr))
        layout = [_layout(variable) if variable.symbol.name in used else None for variable in parameters(variables)]
        body = f"return _checked(_formula, _in_mpmath, {arguments}, {layout}, rank={rank}, log={log})"
        public = function_text(name, formula.arguments, docstring, [body])
        parts = with_helpers([public, _formula_function(formula, target)], target, [_fallback(formula)])
    return name, "\n\n\n".join(parts) + "\n"


def _fallback(formula: _Specification) -> str:
    """The mpmath version, with its import and its helpers inside it: so they load late, and no names clash."""
    last = f"return _in_floats(_formula, arguments, is_real={formula.is_real})"
    imports, inner, _, *helpers = with_helpers([_formula_function(formula, MPMATH), last], MPMATH)
    body = "\n\n".join([imports, inner, *helpers, last])
    return function_text("_in_mpmath", ["arguments"], "One entry of the batch, at the precision that it needs.", [body])


def _formula_function(formula: _Specification, target: Target) -> str:
    """The text of `_formula`: the arguments, their tests, the value, and the error analysis of all that."""
    frame = Frame(target, {*_RESERVED, *formula.names.values()})
    by_name = {variable.symbol.name: variable for variable in formula.variables}
    writer = CodeWriter(frame, by_name, formula.names, log_scale=target.has_arrays and formula.is_real)
    used = formula.used
    take_arguments(frame, formula.variables, formula.names, set(used))
    for name, measured, extent in other_extents(frame, formula.variables, formula.names, used):
        # An axis of length 1 would else be broadcast in silence.
        refusal = CodeLine(f'raise ValueError("the size of {name} does not fit its declaration")')
        frame.emit("if {}:", code("{0} != {1}", measured, writer.whole(extent)), [refusal])
    checked = [variable for variable in parameters(formula.variables) if variable.symbol.name in used]
    passed = []
    for test in tests(writer, checked, formula.conditions):
        if target.has_arrays:
            passed.append(test)
        else:
            frame.emit("if not {}:", test, [CodeLine("return None")])
    value = _assigned(frame, "value", _result(writer, formula))
    admissible = _assigned(frame, "admissible", both(passed)) if target.has_arrays else None
    whole = [
        sympy.Symbol(formula.names[name]) for name, variable in by_name.items() if variable.symbol.kind in DISCRETE
    ]
    analysis = ErrorAnalysis(frame, [*whole, *frame.whole_numbers], formula.is_real)
    block = analysis.annotate(frame.scope.block)
    if admissible is None:
        summary = "The value and its rounding error in epsilons, or None where the arguments are not admissible."
        returned = code("{0}, {1}", value, analysis.value(value).bound)
    else:
        summary = "The value and the test of the arguments, each with its rounding error in epsilons."
        errors = analysis.value(value).bound, analysis.value(admissible).bound
        returned = code("{0}, {1}, {2}, {3}", value, errors[0], admissible, errors[1])
    block = analysis.pruned([*block, CodeLine("return {}", returned)])
    return function_text("_formula", formula.arguments, summary, block_text(block, target, frame.new_name))


def _result(writer: CodeWriter, formula: _Specification) -> Code:
    result = writer.log(formula.expr) if formula.log else writer.value(formula.expr)
    return writer.target("scalar", result) if result.is_Rational else result


def _assigned(frame: Frame, hint: str, value: Code) -> Code:
    name = frame.new_name(hint)
    frame.emit(f"{name} = {{}}", value)
    return name


def _layout(variable: Variable) -> tuple[int, int] | None:
    """How many levels of lists hold the argument's arrays, and how many of their axes are not the batch's."""
    if variable.symbol.kind in (Kind.PATTERN, Kind.PATTERNS):
        return None
    levels, rank = len(variable.family), rank_of(variable.symbol.shape)
    return (levels, rank) if is_ragged(variable) else (0, levels + rank)


def _argument_description(variable: Variable, target: Target) -> str:
    """What the generated docstring says of an argument: its kind and its shape."""
    symbol, rank = variable.symbol, rank_of(variable.symbol.shape)
    if symbol.kind in (Kind.PATTERN, Kind.PATTERNS):
        return "a sequence of 0s and 1s" if symbol.kind is Kind.PATTERN else "a list of sequences of 0s and 1s"
    text = f"{symbol.kind.value} {('number', 'vector', 'matrix')[rank]}"
    if variable.family and (is_ragged(variable) or not target.has_arrays):
        return f"a list{' of lists' * (len(variable.family) - 1)}, each entry a {text}"
    if variable.family:
        text += " for each member"
    axes = ", members" * len(variable.family) + ("", ", entries", ", rows, columns")[rank]
    return f"{text}, shape (...{axes})" if axes and target.has_arrays else text
