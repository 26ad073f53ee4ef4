"""What a user asks about: an expression in its likeliest reading, with the declarations around it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from eqcheck.claims.inputs import as_latex, own_symbols
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.declarations.scope import Lines, Scope, declare
from eqcheck.symbolic.errors import Diagnostic, Error, InputError, Span, Unreadable, Unsupported
from eqcheck.symbolic.latex.markup import tokenize
from eqcheck.symbolic.latex.names import in_bold
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.latex.statements import split
from eqcheck.symbolic.latex.surface import parse, split_at
from eqcheck.symbolic.meaning import chains, terms
from eqcheck.symbolic.meaning.passes import Read, all_readings, attempt
from eqcheck.symbolic.meaning.probability import densities
from eqcheck.symbolic.meaning.probability.statements import assume_laws
from eqcheck.symbolic.meaning.probability.survey import MID, listed
from eqcheck.symbolic.meaning.reader import Reader
from eqcheck.symbolic.problem import Claim, Givens, Kernel
from eqcheck.symbolic.reading import kernel_readings
from eqcheck.symbolic.tree.build import zeros
from eqcheck.symbolic.tree.nodes import ZERO, Apply, Argument, Density, Expr, Range, Relation, Run, Symbol
from eqcheck.symbolic.tree.shapes import shape
from eqcheck.symbolic.tree.walk import rewrite

T = TypeVar("T")
U = TypeVar("U")


@dataclass(frozen=True)
class Question:
    reader: Reader
    """It knows every name in scope, and unfolds the definitions."""
    text: str
    written: Expr
    """As the user wrote it, with the defined names."""
    givens: Givens
    let: tuple[str, ...] = ()
    symbols: Mapping[str, Any] = field(default_factory=dict)
    """The caller's own, if the input was a SymPy object."""
    equations: tuple[Relation, ...] = ()
    """For `solve`, as they were written."""
    over: tuple[str, ...] = ()
    """The declarations among the lines of `over`."""

    @property
    def reading(self) -> str:
        """The input as it was understood."""
        return r", \quad ".join(map(latex, self.equations)) or latex(self.written)

    def without_definitions(self, written: Expr) -> Expr:
        """The user's names unfolded, but not functions such as B and Φ, which generated code computes better."""
        defined = self.reader.definitions

        def unfolded(node: Expr) -> Expr:
            return self.reader.unfold(node) if isinstance(node, Symbol | Apply) and node.name in defined else node

        return rewrite(written, unfolded)


def read_question(expression: object, let: Lines, deadline: Deadline) -> tuple[Question, Expr]:
    """The question, and its expression with the definitions unfolded. Raises `InputError`."""
    text, lines, _ = as_latex(expression, let, ())
    reader, written, claim = read_alone(text, declare(lines), deadline)
    refuse_ambiguous(reader)
    return Question(reader, text, written, claim.givens, lines, own_symbols(expression, let, ())), claim.left


def read_kernel_question(kernel: object, over: Lines, let: Lines) -> tuple[Question, Kernel]:
    """The question and the kernel, in the first well-formed reading. The question's givens are the parameters alone."""
    text, lines, varied = as_latex(kernel, let, over)
    errors: list[Error] = []
    for reading in kernel_readings(text, declare(lines), varied):
        if isinstance(reading.kernel, Error):
            errors.append(reading.kernel)
            continue
        assert reading.reader is not None and reading.folded is not None
        if not errors:
            refuse_ambiguous(reading.reader)
        symbols = own_symbols(kernel, let, over)
        question = Question(reading.reader, text, reading.folded, reading.kernel.givens, lines, symbols)
        return replace(question, over=_declarations_in(varied)), reading.kernel
    raise errors[0] if isinstance(errors[0], InputError) else InputError(str(errors[0]))


def _declarations_in(over: Sequence[str]) -> tuple[str, ...]:
    return tuple(line for line in over if chains.plain_names(line) is None)


def read_equations(
    equation: object, over: Lines, let: Lines, deadline: Deadline
) -> tuple[Question, list[Relation], dict[Symbol, Expr]]:
    r"""The question, its equations unfolded, and a map from each unknown to the expression that is asked for.

    If `over` is `\sigma^2`, the unknown `\sigma` maps to `\sigma^2`.
    """
    text, lines, varied = as_latex(equation, let, over)
    scope, names = chains.varied_names(varied, declare(lines))
    statements = [(each, chains.parsed(each, text)) for each in split(text)]
    if not statements or any({sign.text for sign in each.signs} != {"="} for each, _ in statements):
        raise Unreadable(Diagnostic("an equation is expected, or several with commas between them", source=text))
    if not names:
        raise InputError("`over` must name the unknown")

    def read(reader: Reader) -> tuple[list[chains.Link], Sequence[Error]]:
        links = [link for each, members in statements for link in chains.links(reader, each, members, names)]
        return links, [link.sides for link in links if isinstance(link.sides, Error)]

    def unfolded(reader: Reader, links: list[chains.Link]) -> list[Claim]:
        # The unknowns are set free as the variables of a proportion are, also where they are members of a family.
        return [chains.claim_of(reader, replace(link, claimed="propto")) for link in links]

    reader, links, claims = _likeliest(scope, text, read, unfolded, deadline)
    refuse_ambiguous(reader)
    variables = {name: each for claim in claims for name, each in claim.givens.by_name.items()}
    assumptions = dict.fromkeys(each for claim in claims for each in claim.givens.assumptions)
    written = tuple(Relation("=", *link.sides) for link in links if not isinstance(link.sides, Error))
    givens = Givens(tuple(variables.values()), tuple(assumptions))
    question = Question(reader, text, written[0].left, givens, lines, own_symbols(equation, let, over), written)
    question = replace(question, over=_declarations_in(varied))
    asked = dict(zip(claims[0].over, links[0].over, strict=True))
    return question, [Relation("=", claim.left, claim.right) for claim in claims], asked


def read_law_question(quantity: object, let: Lines, deadline: Deadline) -> tuple[Question, Claim]:
    r"""The question for `q \mid y`, and a claim whose left side is the density of q given y, at 0."""
    text, lines, _ = as_latex(quantity, let, ())
    items = parse(tokenize(text), text)
    parts = split_at(items, MID)
    if len(parts) > 2 or not all(parts):
        raise Unreadable(Diagnostic(r"a quantity is expected, and after \mid what is given", source=text))

    def read(reader: Reader) -> tuple[tuple[Expr, Density], Sequence[Error]]:
        written = terms.expression(reader, parts[0])
        given = densities.arguments(reader, [each for part in parts[1:] for each in listed(part)])
        given = tuple(_as_given(reader, each) for each in given)
        density = Density("p", (Relation("=", written, zeros(reader.shape(written))),), given)
        assume_laws(reader, [density])
        return (written, density), [Unsupported(obstacle) for obstacle in reader.obstacles]

    def unfolded(reader: Reader, written_and_density: tuple[Expr, Density]) -> Claim:
        sides = written_and_density[1], ZERO
        return chains.claim_of(reader, chains.Link("=", Span(0, 0), *sides, sides, (), (), "="))

    reader, written_and_density, claim = _likeliest(declare(lines), text, read, unfolded, deadline)
    refuse_ambiguous(reader)
    return Question(reader, text, written_and_density[0], claim.givens, lines, own_symbols(quantity, let, ())), claim


def _as_given(reader: Reader, condition: Argument) -> Argument:
    r"""A condition after `\mid`, where a plain `y` beside the family `y_i` stands for all its members.

    Raises `InputError` for a name that is not declared, which would otherwise be silently ignored.
    """
    if not isinstance(condition, Symbol) or reader.is_declared(condition.name) or condition.indices:
        return condition
    for family in reader.scope.families:
        if condition.name in (family.stem, in_bold(family.stem)) and family.name in reader.variables:
            member, (index, *others) = reader.variables[family.name].symbol, reader.variables[family.name].family
            if not others and isinstance(index.within, Range):
                return Run(member, index.symbol, index.within)
    if condition.name not in reader.variables or reader.is_guessed(condition):
        raise InputError(f"{latex(condition)} is given, but it is no variable of the model")
    return condition


def read_alone(text: str, scope: Scope, deadline: Deadline) -> tuple[Reader, Expr, Claim]:
    """The likeliest reading of an expression that is well-formed: as written, and as the left side of a claim."""
    statements = split(text)
    if not statements:
        raise Unreadable(Diagnostic("the formula is empty"))
    if len(statements) > 1 or statements[0].signs:
        span = statements[0].signs[0].span if statements[0].signs else statements[1].span
        raise Unreadable(Diagnostic("one expression is expected, without relation signs or remarks", span, source=text))
    items = parse(statements[0].members[0].tokens, text)

    def read(reader: Reader) -> tuple[Expr, Sequence[Error]]:
        written = terms.expression(reader, items)
        assume_laws(reader, [written])
        return written, [Unsupported(obstacle) for obstacle in reader.obstacles]

    def unfolded(reader: Reader, written: Expr) -> Claim:
        sides = written, zeros(shape(written))
        return chains.claim_of(reader, chains.Link("=", Span(0, 0), *sides, sides, (), (), "="))

    return _likeliest(scope, text, read, unfolded, deadline)


def _likeliest(
    scope: Scope, text: str, read: Read[T], unfolded: Callable[[Reader, T], U], deadline: Deadline
) -> tuple[Reader, T, U]:
    """The first reading in which both `read` and `unfolded` succeed, with their results.

    Otherwise the first error is raised.
    """
    errors: list[Error] = []
    for settled in filter(None, all_readings(scope, text, read, deadline)):
        errors += settled.errors
        if settled.result is not None and not settled.errors:
            if not isinstance(problem := attempt(unfolded, settled.reader, settled.result), Error):
                return settled.reader, settled.result, problem
            errors.append(problem)
    raise errors[0] if isinstance(errors[0], InputError) else InputError(str(errors[0]))


def refuse_ambiguous(reader: Reader) -> None:
    """Raise `InputError` if two readings are about equally likely.

    A claim can be tried in each, but a question gets one answer.
    """
    for key, choice in reader.choices.items():
        if choice.close and key not in reader.picks:
            options = " or ".join(choice.options[:2])
            raise InputError(Diagnostic(f"it is ambiguous: it can be read with {options}", help="add brackets"))
