"""A chain of relations into its steps."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from eqcheck.symbolic.declarations.scope import Scope
from eqcheck.symbolic.declarations.syntax import Typed, parse_declaration
from eqcheck.symbolic.doubts import Code, Doubt, undeclared
from eqcheck.symbolic.errors import Error, InputError, Span, Unreadable, Unsupported
from eqcheck.symbolic.latex.markup import QUALIFIED, tokenize
from eqcheck.symbolic.latex.names import whole_name
from eqcheck.symbolic.latex.statements import OPERATORS, Statement
from eqcheck.symbolic.latex.surface import Items, parse, split_at, text_of
from eqcheck.symbolic.latex.tokens import Token
from eqcheck.symbolic.meaning import (
    combine,
    dependents,
    dots,
    expansions,
    fences,
    integrals,
    letters,
    parts,
    spectra,
    terms,
)
from eqcheck.symbolic.meaning.givens import (
    assumptions_of,
    definitions_used,
    givens_for,
    variable_named,
    with_closed_ends,
)
from eqcheck.symbolic.meaning.passes import attempt
from eqcheck.symbolic.meaning.probability import statements
from eqcheck.symbolic.meaning.reader import Implausible, Reader
from eqcheck.symbolic.problem import Claim, Variable
from eqcheck.symbolic.tree.nodes import (
    DISCRETE,
    ONE,
    ZERO,
    Add,
    Apply,
    At,
    Blocks,
    Call,
    Derivative,
    Entry,
    Expectation,
    Expr,
    Integral,
    Mul,
    Operator,
    Optimum,
    Pow,
    Symbol,
    call,
)
from eqcheck.symbolic.tree.walk import depends_on, free_names, free_symbols, subtrees


@dataclass(frozen=True)
class Link:
    """One step of a chain, as it was read: its sign, and the members beside it, still folded."""

    operator: Operator
    sign: Span
    left: Expr | None
    right: Expr | None
    sides: tuple[Expr, Expr] | Error
    """The members with their shapes made to agree."""
    over: tuple[Expr, ...]
    doubts: tuple[Doubt, ...]
    claimed: Operator
    """The relation between `sides`. An expansion is an equation, with a remainder."""


def plain_names(line: str) -> list[str] | None:
    """The names, if the line only lists some."""
    try:
        heads = [whole_name(part) for part in split_at(parse(tokenize(line), line), ",")]
    except Unreadable:
        return None
    return [head.name for head in heads if head is not None] if all(heads) else None


def varied_names(over: Sequence[str], scope: Scope) -> tuple[Scope, list[str]]:
    r"""The variables of `\propto`, which may be given as names or as declarations."""
    names: list[str] = []
    for line in over:
        if (plain := plain_names(line)) is None:
            declared = parse_declaration(line)
            plain = [each.head.name for each in declared if isinstance(each, Typed)]
            scope = scope.extended(declared)
        names += plain
    return scope, names


def variable_of_integration(reader: Reader, name: str) -> Variable:
    """The variable that a kernel is over. It is free even if it has a definition or a law."""
    value = reader.variables[name].symbol if name in reader.variables else terms.named(reader, name)
    if parts.is_part(value) and name not in reader.variables:
        value = parts.alone(reader, value).symbol
    if not isinstance(value, Symbol) or reader.is_guessed(value):
        raise InputError(f"the kind of {name} must be declared to integrate over it, as in `{name}: real`")
    return replace(variable_named(reader, value), law=None)


@dataclass(frozen=True)
class _Side:
    value: Expr | Error
    doubts: list[Doubt]
    obstacles: list[str]
    is_cut_short: bool = False
    """It is a series that ends in dots, behind which there is no evident rule."""

    @property
    def tree(self) -> Expr | None:
        return None if isinstance(self.value, Error) else self.value


def parsed(statement: Statement, source: str) -> list[Items | Error]:
    """The statement's members, each parsed or with its error. This is done once for all the passes."""
    return [attempt(parse, member.tokens, source) for member in statement.members]


def _side(reader: Reader, items: Items | Error, span: Span) -> _Side:
    """Read one member, with the doubts and obstacles that it adds. An error in it costs only the steps beside it."""
    doubts, obstacles = len(reader.doubts), len(reader.obstacles)
    value = items if isinstance(items, Error) else attempt(terms.expression, reader, items, span)
    if not isinstance(items, Error) and fences.is_set(items):
        value = Unsupported(f"{reader.quoted(span)} may be a set or a fractional part: these cannot be checked")
    ending = [] if isinstance(items, Error) else [text_of(item) for item in items[-2:]]
    if isinstance(value, Unsupported) and not isinstance(items, Error) and ending in (["+", r"\dots"], ["-", r"\dots"]):
        return replace(_side(reader, items[:-2], span), is_cut_short=True)
    return _Side(value, reader.doubts[doubts:], reader.obstacles[obstacles:])


def links(reader: Reader, statement: Statement, members: Sequence[Items | Error], varied: Sequence[str]) -> list[Link]:
    r"""Read a chain as one link for each sign. `varied` has the names that `\propto` is about."""
    if [sign.text for sign in statement.signs] == [r"\sim"]:
        return [_law_link(reader, statement.signs[0], members)]
    sides = [_side(reader, items, member.span) for items, member in zip(members, statement.members, strict=True)]
    statements.assume_laws(reader, [side.tree for side in sides])
    over = tuple(terms.named(reader, name) for name in varied)
    has_logarithm = isinstance(sides[0].tree, Call) and sides[0].tree.name == "log"
    chain = []
    for sign, left, right in zip(statement.signs, sides, sides[1:], strict=False):
        # A stale pass, or one with open sizes, is to be repeated.
        is_last_pass = not (reader.stale or reader.sizes.opened)
        doubts = (*left.doubts, *right.doubts, *(_doubts_between(reader, sign, left, right) if is_last_pass else ()))
        agreed = attempt(_agreed, reader, sign, left, right)
        # `\log p \propto q` often means log p = q + const, which is p \propto e^q.
        if sign.text == r"\propto" and has_logarithm and not isinstance(agreed, Error):
            options = r"\propto as up to a factor", r"\propto between logarithms as up to an added constant"
            if all(map(reader.is_scalar, agreed)) and reader.choose("propto", *options, rival=True):
                agreed = call("exp", agreed[0]), call("exp", agreed[1])
        operator = OPERATORS.get(sign.text, "=")
        link = Link(operator, sign.span, left.tree, right.tree, agreed, over, doubts, operator)
        chain.append(_with_remainder(reader, link, left.is_cut_short or right.is_cut_short, statement.span))
    return chain


def _with_remainder(reader: Reader, link: Link, is_series: bool, span: Span) -> Link:
    """An approximation, or a series that is cut short, as an equation with a remainder. Any other link stays."""
    if isinstance(link.sides, Error) or not (link.operator == "approx" or is_series):
        return link
    expansion = attempt(expansions.approximation, reader, *link.sides, link.sign, is_series)
    if is_series and (expansion is None or link.operator not in ("=", "approx")):
        expansion = dots.unclear(reader, span)
    if expansion is None:
        return link
    if isinstance(expansion, Error):
        return replace(link, sides=expansion)
    right, doubts = expansion
    return replace(link, sides=(link.sides[0], right), claimed="=", doubts=(*link.doubts, *doubts))


def _law_link(reader: Reader, sign: Token, members: Sequence[Items | Error]) -> Link:
    r"""A claim such as `y \sim N(0, 1)`, as an equation between densities."""
    known, (left, right) = len(reader.doubts), members
    if isinstance(left, Error) or isinstance(right, Error):
        return Link("=", sign.span, None, None, next(each for each in members if isinstance(each, Error)), (), (), "=")
    if isinstance(sides := attempt(statements.law_sides, reader, left, right), Error):
        return Link("=", sign.span, None, None, sides, (), (), "=")
    statements.assume_laws(reader, sides)
    return Link("=", sign.span, *sides, sides, (), tuple(reader.doubts[known:]), "=")


def _doubts_between(reader: Reader, sign: Token, left: _Side, right: _Side) -> Iterator[Doubt]:
    """The doubts that only show in both sides together, such as an index that may be summed over."""
    if sign.font == QUALIFIED:
        yield Doubt(Code.WEAKER_SIGN, f"the note in {reader.quoted(sign.span)} may weaken the sign", span=sign.span)
    summands = [term for side in (left.tree, right.tree) for term in (side.terms if isinstance(side, Add) else [side])]
    # An undeclared C in just one term of a sum, as in `x^2 / 2 + C`.
    with_c = [term for term in summands if term is not None and "C" in free_names(term)]
    if len(with_c) == 1 and reader.is_guessed(with_c[0]) and all(with_c[0] is not s.tree for s in (left, right)):
        yield undeclared(Code.WEAKER_SIGN, "C", "may stand for whatever is constant")
    trees = [side.tree for side in (left, right) if side.tree is not None]
    if any(depends_on(tree, terms.LOWER_SIGN) for tree in trees):
        yield Doubt(Code.NOTATION, r"the signs \pm may stand for a range, or for signs that are not tied")
    yield from letters.doubts(reader, *trees)
    for tree in trees:
        yield from dependents.doubts_about_differentials(reader, tree)
    # A mean also averages over a variable that its body does not hold, and which stands free in the step.
    for mean in (node for node in subtrees(*trees) if isinstance(node, Expectation)):
        for parent in mean.variables:
            if depends_on(Add(tuple(trees)), parent) and not depends_on(reader.unfold(mean.body), parent):
                message = f"{reader.quoted(mean.span)} averages over {parent.name} too, but may be meant as given it"
                yield Doubt(Code.RANDOMNESS, message, (parent.name,), mean.span)
    for name in reader.free_indices:
        is_one_sided = sum(side.tree is not None and name in free_names(side.tree) for side in (left, right)) == 1
        if is_one_sided and any(_count_as_index(term, name) == 2 for term in summands):
            message = f"the repeated index {name} may be meant to be summed over"
            yield Doubt(Code.NOTATION, message, (name,), remedy="write the sum")


def _count_as_index(term: Expr | None, name: str) -> int:
    """How often it picks an entry in the factors of a product."""
    if isinstance(term, Entry):
        return sum(isinstance(place, Symbol) and place.name == name for place in (term.row, term.column))
    return sum(_count_as_index(factor, name) for factor in term.factors) if isinstance(term, Mul) else 0


def _agreed(reader: Reader, sign: Token, left: _Side, right: _Side) -> tuple[Expr, Expr]:
    r"""The two sides with one shape, as the engines are to compare them. Raises the error of a side that has one.

    Eigenvalues are compared as polynomials, and `x = a \pm b` says that one of the signs fits.
    """
    if sign.text not in OPERATORS:
        raise Unsupported(f"a statement with {sign.text} cannot be checked")
    if left.tree is None or right.tree is None:
        errors = [side.value for side in (left, right) if isinstance(side.value, Error)]
        # A mistake in the input is reported before what is only unsupported.
        raise min(errors, key=lambda error: not isinstance(error, InputError))
    pair = [left.tree, right.tree]
    if sign.text == "=" and (polynomials := spectra.as_polynomials(reader, *pair)):
        pair = list(polynomials)
    if any(isinstance(side, Optimum) for side in pair):
        # A list such as (a, b) is a row, and the variables of an optimum are stacked.
        pair = [
            Blocks(tuple((cell,) for cell in side.rows[0]), span=side.span)
            if isinstance(side, Blocks) and len(side.rows) == 1
            else side
            for side in pair
        ]
    first, second = combine.alike(reader, pair, "the two sides have different shapes", sign.span)
    is_scalar_equation = sign.text == "=" and reader.is_scalar(first)
    if is_scalar_equation and depends_on(second, terms.LOWER_SIGN) and not depends_on(first, terms.LOWER_SIGN):
        # One of the two signs fits just if the left side is half their distance from their middle.
        upper, lower = (At(second, terms.LOWER_SIGN, parity) for parity in (ZERO, ONE))
        first, second = (2 * first - upper - lower) ** 2, (upper - lower) ** 2
    if obstacles := left.obstacles + right.obstacles:
        raise Unsupported(obstacles[0])
    return first, second


def claim_of(reader: Reader, link: Link) -> Claim:
    """The unfolded claim of a link, with its givens. Call it once the passes have settled.

    It raises `Unsupported` if the claim cannot be checked, and `Implausible` if the rest rules this reading out.
    """
    if isinstance(link.sides, Error):
        raise link.sides
    operator, *sides = statements.up_to_a_constant(link.claimed, *link.sides)
    varied = link.over or statements.subject(reader) if operator == "propto" else ()
    over = [_varied(reader, value, sides) for value in varied]
    _refuse_definite(reader, *sides)
    expansions.refuse_lost_remainder(*sides)
    left, right = differentiated([reader.unfold(side) for side in sides])
    left, right = expansions.in_one_step(reader, left, right)
    if operator == "=":
        left = expansions.with_any_remainder(left, right)
    if blocked := [each for part in definitions_used(reader, *sides) for each in part.obstacles]:
        raise Unsupported(blocked[0])
    assumptions = assumptions_of(reader)
    # What `\propto` is about may be one entry or member, which must first be set apart from the rest.
    for variable in over:
        left, right = (parts.separated(reader, side, variable) for side in (left, right))
        assumptions = [parts.separated_in(reader, each, variable) for each in assumptions]
    # If nothing says what varies, it is the only name that is not a whole number.
    if operator == "propto" and not over:
        over = [symbol for symbol in free_symbols(left + right) if symbol.kind not in DISCRETE]
        if len(over) != 1:
            raise Unsupported(r"it is not said which variables \propto is about: give them with `over`")
    givens = with_closed_ends(reader, givens_for(reader, [left, right, *over], assumptions), left, right)
    for node in subtrees(left, right):
        if isinstance(node, Apply) and node.name in givens.by_name:
            raise Implausible(f"{node.name} is used both as a function and as a quantity")
    return statements.with_laws(reader, Claim(operator, left, right, givens, tuple(over)))


def _refuse_definite(reader: Reader, left: Expr, right: Expr) -> None:
    """Raise `Implausible` if an integral without limits was read as definite, but its variable is on the other side.

    It is then an antiderivative.
    """
    for side, other in ((left, right), (right, left)):
        is_definite = isinstance(side, Integral) and side.within is None and "antiderivative" in reader.choices
        if is_definite and isinstance(side, Integral) and depends_on(reader.unfold(other), side.variable):
            raise Implausible("the variable of the integral also stands outside it")


def _varied(reader: Reader, value: Expr, sides: Sequence[Expr]) -> Symbol:
    r"""The variable that varies when `\propto` is about this name.

    `\sigma` and `\sigma^2` vary together. Any other defined name is set free.
    """
    unfolded = reader.unfold(value)
    if parts.is_part(unfolded):
        # An index that the claim does not leave free stands for every member.
        whole, *places = free_symbols(unfolded)
        present = free_names(reader.unfold(Add(tuple(sides))))
        if all(place.name in present or place.name not in reader.free_indices for place in places):
            return parts.alone(reader, unfolded).symbol
        return reader.variables[whole.name].symbol
    if isinstance(unfolded := unfolded.base if isinstance(unfolded, Pow) else unfolded, Symbol):
        return reader.variables[unfolded.name].symbol if unfolded.name in reader.variables else unfolded
    if not isinstance(value, Symbol):
        raise InputError("`over` lists variables")
    reader.set_free(value.name)
    return reader.variables[value.name].symbol


def differentiated(sides: list[Expr]) -> list[Expr]:
    """The derivatives of the sides if they hold antiderivatives, since these agree just if the claim holds."""
    marked = [node for node in subtrees(*sides) if isinstance(node, Integral) and integrals.is_antiderivative(node)]
    if not marked:
        return sides
    variable = marked[0].variable
    others = [side for side in sides if not any(map(integrals.is_antiderivative, subtrees(side)))]
    if others and not depends_on(others[0], variable):
        raise Implausible("the variable of the antiderivative occurs nowhere else")
    return [_slope(side, variable) for side in sides]


def _slope(expr: Expr, variable: Symbol) -> Expr:
    """The derivative of a side that is linear in its antiderivatives, each of which gives its integrand."""
    if not any(map(integrals.is_antiderivative, subtrees(expr))):
        return Derivative(expr, variable)
    match expr:
        case Integral(body, of_integration) if of_integration == variable and not any(
            map(integrals.is_antiderivative, subtrees(body))
        ):
            return body
        case Add(summands):
            return Add(tuple(_slope(part, variable) for part in summands))
        case Mul(factors) if sum(depends_on(part, variable) for part in factors) == 1:
            return Mul(tuple(_slope(part, variable) if depends_on(part, variable) else part for part in factors))
        case _:
            raise Implausible("an antiderivative is fixed only up to a constant")
