r"""What is said about laws: declarations of dependence, claims with `\sim`, and claims up to a constant."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from eqcheck.symbolic.declarations.dependence import Stochastic
from eqcheck.symbolic.declarations.scope import FunctionDefinition
from eqcheck.symbolic.doubts import Code, Doubt
from eqcheck.symbolic.errors import InputError, Span, Unsupported
from eqcheck.symbolic.latex.surface import Items, base_of, span_of, split_at, text_of
from eqcheck.symbolic.latex.tokens import Token
from eqcheck.symbolic.meaning import combine, declared, givens, indices, laws, terms
from eqcheck.symbolic.meaning.probability import densities, information, measures, randomness
from eqcheck.symbolic.meaning.probability import survey as surveying
from eqcheck.symbolic.meaning.probability.survey import MID, listed, name_in, overview
from eqcheck.symbolic.meaning.reader import Binding, Reader
from eqcheck.symbolic.problem import ANY_LAW, Assumption, Claim, Givens, Variable
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.laws import ADDED_CONSTANT, EVERY_LAW
from eqcheck.symbolic.tree.nodes import (
    MINUS_ONE,
    Add,
    Argument,
    Cases,
    Density,
    Event,
    Expectation,
    Expr,
    Mul,
    Node,
    Operator,
    Relation,
    Run,
    Symbol,
    Total,
    call,
)
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import free_names, is_probabilistic, map_children, subtrees


def _is_random(*trees: Node) -> bool:
    return is_probabilistic(*trees) or any(isinstance(node, Expectation) for node in subtrees(*trees))


def assume_laws(reader: Reader, sides: Sequence[Expr | None]) -> None:
    """Read what is declared of independence, and the definitions of densities, if the claim has a use for them."""
    stochastic = [each for each in reader.scope.declarations if isinstance(each, Stochastic)]
    formulas = [each for name in reader.scope.formulas for each in reader.scope.formulas[name]]
    if not (stochastic or formulas) or not _is_random(*(reader.unfold(side) for side in sides if side is not None)):
        return
    for each in stochastic:
        if each.kind in ("independence", "chain"):
            with reader.in_declaration(each.source, each.source):
                bindings = [indices.bind(reader, index) for index in each.indices]
                with reader.binding(*bindings):
                    reader.assumptions.append(Assumption(_factorisation(reader, each), declared.family_of(bindings)))
    for formula in formulas:
        _assume_definition(reader, formula)


def _factorisation(reader: Reader, declaration: Stochastic) -> Relation:
    r"""The equation that an independence or a Markov chain declares, for every law.

    `X \perp Y | Z` is `p(X, Y | Z) = p(X | Z) p(Y | Z)`, and `X \to Y \to Z` is `p(X, Y, Z) = p(X) p(Y | X) p(Z | Y)`.
    """
    groups = [densities.arguments(reader, listed(group)) for group in declaration.groups]
    for symbol in (each for group in groups for each in _variables_of(group)):
        randomness.take_as_random(reader, symbol)
    if declaration.kind == "chain":
        factors = [Density(EVERY_LAW, group, before) for before, group in zip([(), *groups], groups, strict=False)]
        return Relation("=", Density(EVERY_LAW, sum(groups, ())), Mul(tuple(factors)))
    *parts, given = groups
    factors = [Density(EVERY_LAW, part, given) for part in parts]
    return Relation("=", Density(EVERY_LAW, sum(parts, ()), given), Mul(tuple(factors)))


def _assume_definition(reader: Reader, formula: FunctionDefinition) -> None:
    """Assume a density's definition as an equation, since it also binds the other densities of its law.

    If it cannot be read, that is only a doubt.
    """
    definition = formula.definition
    written = surveying.written_at(definition.left, 0)
    if written is None or not overview(reader).is_density(written):
        return
    outer, reader.doubts = reader.doubts, []
    try:
        with reader.in_declaration(definition.source, f"the law of {formula.phrase}"):
            left = densities.density(reader, written)
            point = information.joined(written.parts[0], written.bracket.span)
            right = information.at_point(reader, definition.right, point, span_of(definition.right))
            reader.assumptions.append(Assumption(Relation("=", left, combine.scalar(reader, right, "a density"))))
        reader.assumed_doubts += reader.doubts
    except (InputError, Unsupported):
        reader.assumed_doubts.append(Doubt(Code.CONDITION, f"the definition of {formula.phrase} could not be used"))
    finally:
        reader.doubts = outer


def law_sides(reader: Reader, left: Items, right: Items) -> tuple[Expr, Expr]:
    r"""`y \mid b \sim \mathcal{N}(m, v)` as an equation between densities."""
    quantity, *conditions = split_at(left, MID)
    span = span_of((*left, *right))
    value = terms.expression(reader, quantity, span)
    if not laws.random_in(reader, value):
        raise Unsupported(rf"nothing in {reader.quoted(span_of(left))} has a law: declare a model with \sim")
    given = densities.arguments(reader, [part for each in conditions for part in listed(each)])
    law = replace(measures.ambient(reader), span=span_of(left))
    if isinstance(value, Symbol) and value.name not in reader.definitions:
        return replace(law, of=(value,), given=given), _inside_support(reader, right, quantity, span)
    letter = _spare_letter(reader)
    point = Symbol(letter, shape=reader.shape(value))
    with reader.binding(Binding(point)):
        stated = _inside_support(reader, right, (Token(letter, "letter", span),), span)
    return replace(law, of=(Relation("=", value, point),), given=given), stated


def _spare_letter(reader: Reader) -> str:
    sources = [reader.claim, *(each.source for each in reader.scope.declarations)]
    return next((name for name in (r"\xi", r"\zeta") if all(name not in text for text in sources)), r"\varkappa")


def _inside_support(reader: Reader, law: Items, point: Items, span: Span) -> Expr:
    """The density of a stated law at the point, which is assumed to be no end of the support.

    Sources differ on whether the ends belong to it.
    """
    if not laws.is_law(law) and not any(text_of(base_of(item)) in ("+", r"\sum") for item in law):
        raise Unsupported(f"{reader.quoted(span_of(law))} is not a known distribution, or a mixture of such")
    value = information.at_point(reader, law, point, span)
    ends = value.branches[0].conditions if isinstance(value, Cases) else ()
    reader.assumptions += [Assumption(replace(end, operator="!=")) for end in ends if end.operator in ("<", ">")]
    return replace(value, span=span_of(law))


def up_to_a_constant(operator: Operator, left: Expr, right: Expr) -> tuple[Operator, Expr, Expr]:
    r"""`a = b + \mathrm{const}` as `e^a \propto e^b`."""
    if ADDED_CONSTANT.name not in free_names(left) | free_names(right):
        return operator, left, right
    left, right = (_without_constant(side) for side in (left, right))
    if operator not in ("=", "propto") or ADDED_CONSTANT.name in free_names(left) | free_names(right):
        raise Unsupported("an unnamed constant can only be added to a side of an equation")
    if not all(map(is_scalar, (left, right))):
        raise Unsupported("an unnamed constant can only be added to a scalar")
    return "propto", call("exp", left), call("exp", right)


def _without_constant(side: Expr) -> Expr:
    if not isinstance(side, Add):
        return side
    return build.add(*(term for term in side.terms if term not in (ADDED_CONSTANT, Mul((MINUS_ONE, ADDED_CONSTANT)))))


def subject(reader: Reader) -> list[Expr]:
    r"""What `\propto` or an added constant is about: the variables of the density that the claim starts with.

    In a second reading, that of a likelihood, they are its conditions. The list is empty unless the first side is one
    density, perhaps negated or under a logarithm.
    """
    items = overview(reader).first_member
    while items and text_of(base_of(items[0])) in (r"\log", r"\ln", "-"):
        items = items[1:]
    written = surveying.written_at(items, 0) if items else None
    if written is None or len(items) != written.head.count + 1:
        return []
    is_density = overview(reader).is_density(written) or written.is_conditional or bool(written.parts[2])
    names = [split_at(part, "=")[-1] for part in written.parts[0]]  # the x of `X = x`
    if not (is_density or written.head.letter in surveying.LAW_LETTERS) or not all(map(name_in, names)):
        return []
    others = [part for part in (*written.parts[1], *written.parts[2]) if name_in(part)]
    is_defined = written.head.spelled.name in reader.scope.formulas or randomness.has_stated_laws(reader.scope)
    options = "a density as a function of its variables", "a density as a likelihood, a function of its conditions"
    if is_defined and others and reader.choose("subject", *options, rival=True):
        names = others
    return [_value_of(each) for each in densities.arguments(reader, names) if not isinstance(each, Event)]


def _value_of(argument: Symbol | Run | Relation) -> Expr:
    return (
        argument.body if isinstance(argument, Run) else argument.right if isinstance(argument, Relation) else argument
    )


def with_laws(reader: Reader, claim: Claim) -> Claim:
    """The claim with what is assumed about unknown laws, and with every variable of a density made random."""
    if not _is_random(claim.left, claim.right):
        return claim
    about_laws = [
        Assumption(map_children(each.relation, reader.unfold), each.family)
        for each in dict.fromkeys(reader.assumptions)
        if is_probabilistic(map_children(each.relation, reader.unfold))
    ]
    trees = [claim.left, claim.right, *(each.relation for each in about_laws)]
    random = {symbol.name: replace(symbol, indices=()) for symbol in _random_variables(trees)}
    more = givens.givens_for(reader, [*trees, *random.values()], about_laws).variables
    variables = {each.symbol.name: each for each in more} | claim.givens.by_name

    def marked(variable: Variable) -> Variable:
        name = variable.symbol.name
        if variable.law not in (None, ANY_LAW) or not (variable.law or name in random):
            return variable
        return replace(variable, law=ANY_LAW, guessed=not randomness.is_declared_random(reader.scope, name))

    return replace(
        claim, givens=Givens(tuple(map(marked, variables.values())), (*claim.givens.assumptions, *about_laws))
    )


def _random_variables(trees: Sequence[Node]) -> Iterator[Symbol]:
    for node in subtrees(*trees):
        if isinstance(node, Density):
            yield from _variables_of((*node.of, *node.given))
        elif isinstance(node, Total):
            yield from _variables_of((node.variable,))


def _variables_of(arguments: Sequence[Argument]) -> Iterator[Symbol]:
    """The random variables that the arguments of a density mention by name."""
    for each in arguments:
        match each:
            case Symbol():
                yield each
            case Run(member):
                yield member
            case Relation("=", Symbol() as variable):
                yield variable
            case Event(_, parts):
                yield from _variables_of(parts)
