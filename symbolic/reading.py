"""From LaTeX and declarations to the problems that the engines take, in each plausible reading."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from eqcheck.symbolic.declarations.scope import Scope, declare, family_of, lines_of, parts_of
from eqcheck.symbolic.declarations.syntax import Typed, parse_declaration
from eqcheck.symbolic.errors import Diagnostic, Error, InputError, Span, Unreadable, Unsupported
from eqcheck.symbolic.latex.names import plain_text
from eqcheck.symbolic.latex.printer import SIGNS, latex
from eqcheck.symbolic.latex.statements import OPERATORS, Member, Statement, split
from eqcheck.symbolic.latex.surface import parse
from eqcheck.symbolic.meaning import chains, combine, defaults, terms
from eqcheck.symbolic.meaning.givens import assumptions_of, givens_for, needs_of
from eqcheck.symbolic.meaning.passes import MOST_READINGS, all_readings, attempt
from eqcheck.symbolic.meaning.reader import Implausible, Reader
from eqcheck.symbolic.problem import Claim, Givens, Kernel, Variable
from eqcheck.symbolic.tree.nodes import Expr, Operator

Lines: TypeAlias = str | Iterable[str]


@dataclass(frozen=True)
class Step:
    """One relation sign and the members beside it. These are folded: they keep their names and their spans.

    A node's span leaves out its own brackets. `claim` is the unfolded problem, or why there is none.
    """

    operator: Operator
    sign: Span
    left: Expr | None
    right: Expr | None
    claim: Claim | Error
    doubts: tuple[str, ...] = ()
    """Why a counterexample would not count against the author."""
    loose: tuple[str, ...] = ()
    """The undeclared names that were taken for matrices, but could be scalars."""

    @property
    def latex(self) -> str:
        return f"{_shown(self.left)} {SIGNS[self.operator]} {_shown(self.right)}"


def _shown(member: Expr | None) -> str:
    return r"\dots" if member is None else latex(member)


@dataclass(frozen=True)
class Reading:
    steps: tuple[Step, ...]
    conventions: tuple[str, ...] = ()
    """Where it departs from the likeliest reading."""
    notes: tuple[str, ...] = ()
    """What was assumed besides the variables' defaults."""
    reader: Reader | None = field(default=None, repr=False, compare=False)
    """It can unfold an edited member, and knows every name in scope."""

    @property
    def latex(self) -> str:
        pieces = []
        for before, step in zip((None, *self.steps), self.steps, strict=False):
            goes_on = before is not None and before.right is step.left
            whole = step.latex
            pieces.append(whole[len(_shown(step.left)) :] if goes_on else r", \quad " * bool(before) + whole)
        return "".join(pieces)


@dataclass(frozen=True)
class KernelReading:
    folded: Expr | None
    kernel: Kernel | Error
    conventions: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()
    reader: Reader | None = field(default=None, repr=False, compare=False)


def defaults_of(givens: Givens) -> tuple[str, ...]:
    """The declarations that were assumed."""
    return tuple(defaults.declaration(variable) for variable in givens.variables if variable.guessed)


def _conventions(reader: Reader) -> tuple[str, ...]:
    return tuple(
        choice.options[reader.picks[key]]
        for key, choice in reader.choices.items()
        if reader.picks.get(key, 0) in range(1, len(choice.options))
    )


_TOO_MANY = Unsupported(f"the notation has more than {MOST_READINGS} readings: add brackets")


def readings(text: str, scope: Scope, over: Lines = ()) -> Iterator[Reading]:
    """Every plausible reading of a claim, likeliest first. Raises `Unreadable` if there is no claim to read."""
    statements, scope, remarks = chains.claims_in(text, scope)
    scope, varied = chains.varied_names(lines_of(over), scope)

    def read(reader: Reader) -> tuple[list[chains.Link], list[Error]]:
        links = [link for statement in statements for link in chains.links(reader, statement, varied)]
        return links, [link.sides for link in links if isinstance(link.sides, Error)]

    signs = [sign for statement in statements for sign in statement.signs]
    for settled in all_readings(scope, text, read):
        if settled is None or settled.result is None:
            error = settled.errors[0] if settled else _TOO_MANY
            yield Reading(tuple(Step(OPERATORS.get(sign.text, "="), sign.span, None, None, error) for sign in signs))
            continue
        reader = settled.reader
        shared = [error for error in settled.errors if all(error is not link.sides for link in settled.result)]
        steps = tuple(
            Step(
                link.operator,
                link.sign,
                link.left,
                link.right,
                shared[0]
                if shared and not isinstance(link.sides, Error)
                else attempt(lambda link=link: chains.claim_of(reader, link)),  # type: ignore[misc]
                tuple(dict.fromkeys((*link.doubts, *remarks))),
                tuple(name for name, guess in reader.guesses.names.items() if not guess.firm),
            )
            for link in settled.result
        )
        if not any(isinstance(step.claim, Implausible) for step in steps):
            yield Reading(steps, _conventions(reader), tuple(dict.fromkeys(reader.notes)), reader)


def read_claims(text: str, let: Lines = (), over: Lines = ()) -> tuple[Claim, ...]:
    """The steps of the likeliest reading that is well-formed."""
    errors: list[Error] = []
    for reading in readings(text, declare(let), over):
        claims = tuple(step.claim for step in reading.steps if isinstance(step.claim, Claim))
        if len(claims) == len(reading.steps):
            return claims
        errors += [step.claim for step in reading.steps if isinstance(step.claim, Error)]
    raise errors[0]


def _only_member(text: str) -> Member:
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
        errors += [*settled.errors, *map(Unsupported, reader.obstacles)]
        if settled.result is not None and not settled.errors and not reader.obstacles:
            value = reader.unfold(settled.result)
            return value, givens_for(reader, [value], assumptions_of(reader))
    raise errors[0]


def _integration_scope(over: Lines, scope: Scope) -> tuple[Scope, list[str]]:
    """The scope with the variables of integration free in it, and their names. A plain name must be declared."""
    names: list[str] = []
    more = []
    for line in lines_of(over):
        heads = chains.plain_names(line)
        for each in parse_declaration(line) if heads is None else ():
            more.append(each)
            if isinstance(each, Typed):
                own = {index.name for index in each.indices}
                slots = [plain_text(part, fonts=True) in own for part in parts_of(each.head)]
                names.append(family_of(each.head, slots).name if own else each.head.name)
        names += heads or []
    if not names:
        raise InputError("there is no variable to integrate over: give one, such as `x: real`")
    return scope.extended(more, names), list(dict.fromkeys(names))


def kernel_readings(text: str, scope: Scope, over: Lines) -> Iterator[KernelReading]:
    """Every plausible reading of a kernel or a density, likeliest first."""
    items = parse(_only_member(text).tokens, text)
    scope, names = _integration_scope(over, scope)

    def read(reader: Reader) -> tuple[tuple[Expr, list[Variable]], tuple[()]]:
        body = combine.scalar(reader, terms.expression(reader, items), "a kernel")
        return (body, [chains.variable_of_integration(reader, name) for name in names]), ()

    for settled in all_readings(scope, text, read):
        if settled is None:
            yield KernelReading(None, _TOO_MANY)
            continue
        reader = settled.reader
        errors = [*settled.errors, *map(Unsupported, reader.obstacles)]
        folded = settled.result[0] if settled.result else None
        kernel = errors[0] if errors or not settled.result else attempt(lambda s=settled: _kernel(s.reader, *s.result))  # type: ignore[misc]
        yield KernelReading(folded, kernel, _conventions(reader), tuple(dict.fromkeys(reader.doubts)), reader)


def _kernel(reader: Reader, folded: Expr, over: list[Variable]) -> Kernel:
    names = {variable.symbol.name for variable in over}
    for name in names:
        reader.definitions.pop(name, None)
    body, assumptions = reader.unfold(folded), assumptions_of(reader)
    region = [each for each in assumptions if any(symbol.name in names for symbol in needs_of(each))]
    used = [symbol for each in (*over, *region) for symbol in needs_of(each)]
    givens = givens_for(reader, [body, *used], [each for each in assumptions if each not in region], names)
    free = [name for name in reader.scope.named if name in reader.variables and name not in reader.definitions]
    written = [reader.variables[name] for name in free if name not in names]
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
