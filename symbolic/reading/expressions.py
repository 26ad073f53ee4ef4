"""A written expression, alone or as a kernel with its variables of integration."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from eqcheck.symbolic.declarations.scope import Lines, Scope, declare, family_of, function_head, lines_of, parts_of
from eqcheck.symbolic.declarations.syntax import Typed, parse_declaration
from eqcheck.symbolic.doubts import Doubt
from eqcheck.symbolic.errors import Diagnostic, Error, InputError, Unreadable, Unsupported
from eqcheck.symbolic.latex.names import plain_text
from eqcheck.symbolic.latex.statements import Member, Statement, split
from eqcheck.symbolic.latex.surface import parse
from eqcheck.symbolic.meaning import chains, combine, parts, terms
from eqcheck.symbolic.meaning.clauses import is_condition, with_conditions
from eqcheck.symbolic.meaning.givens import (
    assumptions_of,
    definitions_used,
    doubts_about,
    givens_for,
    needs_of,
    with_closed_ends,
)
from eqcheck.symbolic.meaning.passes import MOST_READINGS, TOO_MANY_READINGS, Settled, all_readings, attempt
from eqcheck.symbolic.meaning.reader import Reader
from eqcheck.symbolic.problem import Givens, Kernel, Variable
from eqcheck.symbolic.tree.nodes import Expr, Fold, Integral
from eqcheck.symbolic.tree.walk import free_names, subtrees


@dataclass(frozen=True)
class KernelReading:
    """One reading of a kernel: as it is written, and unfolded or with the reason why it cannot be."""

    folded: Expr | None
    kernel: Kernel | Error
    conventions: tuple[str, ...] = ()
    doubts: tuple[Doubt, ...] = ()
    reader: Reader | None = field(default=None, repr=False, compare=False)
    cost: int = 0
    """0 for the likeliest readings, and one more for each less likely choice."""


def _only_member(text: str) -> Member:
    """The text as one expression. Raises `Unreadable` if it has a relation sign or a remark."""
    statements: Sequence[Statement] = split(text)
    if not statements:
        raise Unreadable(Diagnostic("the formula is empty"))
    if len(statements) > 1 or statements[0].signs:
        span = statements[0].signs[0].span if statements[0].signs else statements[1].span
        raise Unreadable(Diagnostic("one expression is expected, without relation signs or remarks", span, source=text))
    return statements[0].members[0]


def read_expression(text: str, let: Lines = ()) -> tuple[Expr, Givens]:
    """The likeliest reading that is well-formed, unfolded."""
    items = parse(_only_member(text).tokens, text)
    errors: list[Error] = []
    for settled in filter(None, all_readings(declare(let), text, lambda reader: (terms.expression(reader, items), ()))):
        reader = settled.reader
        faults = settled.errors if settled.result is None else _errors(settled, settled.result)
        errors += faults
        if settled.result is not None and not faults:
            if isinstance(value := attempt(reader.unfold, settled.result), Error):
                raise value
            return value, with_closed_ends(reader, givens_for(reader, [value], assumptions_of(reader)), value)
    raise errors[0]


def _kernel_in(text: str) -> tuple[Member, Sequence[Statement]]:
    """The formula and its conditions. A density may be pasted with its name: `p(x) = e^{-x}, x > 0`."""
    if (statements := split(text)) and all(map(is_condition, others := statements[1:])):
        first = statements[0]
        signs = [sign.text for sign in first.signs]
        if not signs or (signs in (["="], [":="]) and function_head(parse(first.members[0].tokens, text))):
            return first.members[-1], others
    return _only_member(text), ()


def _integration_scope(over: Lines, scope: Scope) -> tuple[Scope, list[str]]:
    """The scope with the variables of integration free in it, and their names. A plain name must be declared."""
    names: list[str] = []
    plain: list[str] = []
    more = []
    for line in lines_of(over):
        heads = chains.plain_names(line)
        for each in parse_declaration(line) if heads is None else ():
            more.append(each)
            if isinstance(each, Typed):
                letters = {index.name for index in each.indices}
                slots = [plain_text(part, fonts=True) in letters for part in parts_of(each.head)]
                names.append(family_of(each.head, slots).name if letters else each.head.name)
        plain += heads or []
    if not names and not plain:
        raise InputError("there is no variable to integrate over: give one, such as `x: real`")
    return scope.extended(more, names), list(dict.fromkeys(names + plain))


def kernel_readings(text: str, scope: Scope, over: Lines) -> Iterator[KernelReading]:
    """Every plausible reading of a kernel or a density, likeliest first."""
    member, conditions = _kernel_in(text)
    items = parse(member.tokens, text)
    scope, remarks = with_conditions(scope, conditions, text)
    scope, names = _integration_scope(over, scope)

    def read(reader: Reader) -> tuple[tuple[Expr, list[Variable]], tuple[()]]:
        body = combine.scalar(reader, terms.expression(reader, items), "a kernel")
        return (body, [chains.variable_of_integration(reader, name) for name in names]), ()

    for settled in all_readings(scope, text, read):
        if settled is None or settled.result is None:
            error, cost = (settled.errors[0], settled.cost) if settled else (TOO_MANY_READINGS, MOST_READINGS)
            yield KernelReading(None, error, cost=cost)
            continue
        reader, (folded, variables) = settled.reader, settled.result
        errors = _errors(settled, folded)
        kernel = errors[0] if errors else attempt(_kernel, reader, folded, variables)
        doubts = tuple(dict.fromkeys((*reader.doubts, *doubts_about(reader, folded), *remarks)))
        yield KernelReading(folded, kernel, reader.conventions, doubts, reader, settled.cost)


def _errors(settled: Settled[Any], folded: Expr) -> list[Error]:
    """The errors of the pass, and the obstacles in the formula and in the definitions that it uses."""
    inherited = [each for part in definitions_used(settled.reader, folded) for each in part.obstacles]
    return [*settled.errors, *map(Unsupported, (*settled.reader.obstacles, *inherited))]


def _kernel(reader: Reader, folded: Expr, over: list[Variable]) -> Kernel:
    """The unfolded kernel. The assumptions about its variables become its region, and the others its givens.

    The reader forgets any definitions of these variables. Raises `InputError` if the formula already binds one.
    """
    names = {variable.symbol.name for variable in over}
    for name in names:
        reader.set_free(name)
    body, assumptions = reader.unfold(folded), assumptions_of(reader)
    # A variable that stands for a member or an entry, such as x_k, is split off from its whole.
    for variable in over:
        body = parts.separated(reader, body, variable.symbol)
        assumptions = [parts.separated_in(reader, each, variable.symbol) for each in assumptions]
    bound = {node.variable.name for node in subtrees(body) if isinstance(node, Fold | Integral)}
    if taken := sorted(names & bound - free_names(body)):
        message = f"the formula already integrates or sums over {taken[0]}"
        raise InputError(Diagnostic(message, help="give only what stands under the sign"))
    region = [each for each in assumptions if any(symbol.name in names for symbol in needs_of(each))]
    # A member's index belongs to its family, and is no parameter.
    used = [replace(each, indices=()) for needs in (*map(needs_of, over), *map(needs_of, region)) for each in needs]
    givens = givens_for(reader, [body, *used], [each for each in assumptions if each not in region], names)
    givens = with_closed_ends(reader, givens, body, *used)
    free = [name for name in reader.scope.named if name in reader.variables and name not in reader.definitions]
    written = [givens.by_name.get(name, reader.variables[name]) for name in free if name not in names]
    others = [variable for variable in givens.variables if variable not in written]
    return Kernel(body, tuple(over), givens, tuple(region), (*written, *others))


def read_kernel(text: str, over: Lines, let: Lines = ()) -> Kernel:
    """The likeliest reading that is well-formed. Raises `InputError` if no convention favours one."""
    errors: list[Error] = []
    for reading in kernel_readings(text, declare(let), over):
        if isinstance(reading.kernel, Error):
            errors.append(reading.kernel)
            continue
        choices = reading.reader.choices.values() if reading.reader and not errors else ()
        close = [choice for choice in choices if choice.close]
        if not close:
            return reading.kernel
        options = " or ".join(close[0].options[:2])
        raise InputError(Diagnostic(f"the kernel is ambiguous: it can be read with {options}", help="add brackets"))
    raise errors[0] if isinstance(errors[0], InputError) else InputError(str(errors[0]))
