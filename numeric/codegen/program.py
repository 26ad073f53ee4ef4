"""Statements into text: shared subexpressions get names, and the helpers and imports that are used go on top."""

from __future__ import annotations

import re
import textwrap
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import sympy
from sympy.core.function import AppliedUndef

from eqcheck.numeric.codegen.helpers import helpers_for
from eqcheck.numeric.codegen.targets import Code, Target

_INDENT = "    "
_LONGEST_LINE = 90
_MOST_CALLS = 3
"""A sum with more calls gets a line of its own."""


@dataclass(frozen=True)
class CodeLine:
    """A line with `{}` where its value goes, and the block that it opens."""

    line: str
    value: Code = sympy.S.Zero
    body: Block | None = None

    @property
    def name(self) -> str | None:
        """What it assigns to."""
        name, assigns, _ = self.line.partition(" = ")
        return name if assigns and name.isidentifier() else None


Block: TypeAlias = list[CodeLine]


def block_text(block: Block, target: Target, new_name: Callable[[], Code]) -> list[str]:
    """The lines of source for the statements, with the blocks that they open indented."""
    printer = target.printer()
    lines = []
    for statement in _with_shared(block, new_name):
        lines += statement.line.format(_wrapped(statement.value, printer)).split("\n")
        lines += [_INDENT + line for line in block_text(statement.body or [], target, new_name)]
    return lines


def _wrapped(value: Code, printer: Any) -> str:
    """The text of a value. A long sum has a line for each term."""
    text = str(printer.doprint(value))
    if len(text) <= _LONGEST_LINE or not value.is_Add:
        return text
    first, *others = map(printer.doprint, printer._as_ordered_terms(value))
    terms = [first, *(f"- {term[1:]}" if term.startswith("-") else f"+ {term}" for term in others)]
    return "(\n" + "".join(f"{_INDENT}{term}\n" for term in terms) + ")"


def flattened(block: Block) -> Iterator[CodeLine]:
    for statement in block:
        yield statement
        yield from flattened(statement.body or [])


def uses_in(block: Block) -> dict[Code, int]:
    """How many statements and distinct expressions have each expression as a part."""
    uses: dict[Code, int] = {}
    stack = [statement.value for statement in block]
    while stack:
        expr = stack.pop()
        uses[expr] = uses.get(expr, 0) + 1
        if uses[expr] == 1:
            stack.extend(expr.args)
    return uses


def _with_shared(block: Block, new_name: Callable[[], Code]) -> Iterator[CodeLine]:
    """The block with each repeated subexpression, and each long sum, computed once, just before its first use."""
    # Not `sympy.cse`: it regroups sums, which changes their rounding, and it names even `-mu`.
    uses = uses_in(block)
    statement_values = {statement.value for statement in block}
    assigned = Counter(statement.name for statement in flattened(block))
    # Only a name that is never assigned again can stand for its value in later lines.
    lines_assigning_once = {f"{name} = {{}}" for name, count in assigned.items() if count == 1}
    named: dict[Code, Code] = {}
    pending: Block = []

    def visit(expr: Code) -> Code:
        """The expression with names for its shared parts, whose assignments go to `pending`."""
        if expr.args and expr not in named:
            args = [visit(arg) for arg in expr.args]
            named[expr] = expr if args == list(expr.args) else expr.func(*args)
            is_long = (
                expr.is_Add and expr not in statement_values and len(named[expr].atoms(AppliedUndef)) > _MOST_CALLS
            )
            if is_long or (uses[expr] > 1 and _is_worth_a_name(named[expr])):
                name = new_name()
                pending.append(CodeLine(f"{name} = {{}}", named[expr]))
                named[expr] = name
        return named.get(expr, expr)

    for statement in block:
        value = visit(statement.value)
        if pending and value == sympy.Symbol(str(pending[-1].name)) and statement.line in lines_assigning_once:
            # The statement's own name serves.
            value, named[statement.value] = pending.pop().value, sympy.Symbol(statement.name)
        yield from pending
        pending.clear()
        yield CodeLine(statement.line, value, statement.body)


def _is_worth_a_name(expr: Code) -> bool:
    if isinstance(expr, AppliedUndef):
        return bool(expr.free_symbols) and "(" in expr.func.__name__
    is_negation = expr.is_Mul and len(expr.args) == 2 and expr.args[0] == -1
    return bool(expr.free_symbols) and not is_negation


def indented(lines: Iterable[str]) -> list[str]:
    return textwrap.indent("\n".join(lines), _INDENT).split("\n")


def function_text(name: str, arguments: Sequence[str], docstring: str, body: Iterable[str]) -> str:
    return "\n".join([f"def {name}({', '.join(arguments)}):", *indented([f'"""{docstring}"""', *body])])


def with_helpers(functions: Sequence[str], target: Target, defined: Collection[str] = ()) -> list[str]:
    """The imports, the functions, and the helpers that they call. `defined` are texts that bring their own."""
    helpers = helpers_for(re.findall(r"\b(?:_\w+|numpy|special)", "".join(functions)), *target.runtime)
    parts = [_with_aliases(text, target) for text in (*functions, *helpers)]
    imports = [line for module, line in target.imports.items() if re.search(rf"(?<![\w.]){module}\.", "".join(parts))]
    return ["\n".join(imports), *parts[: len(functions)], *defined, *parts[len(functions) :]]


def _with_aliases(text: str, target: Target) -> str:
    return re.sub(r"(?<![\w.])\w+(?=\.| =)", lambda name: target.aliases.get(name[0], name[0]), text)
