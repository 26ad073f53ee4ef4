"""What the names of a claim stand for. `p(x)` names a random variable by its value, elsewhere called x' or X."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.problem import ANY_LAW, Claim
from eqcheck.symbolic.tree.laws import EVERY_LAW
from eqcheck.symbolic.tree.nodes import (
    Apply,
    Argument,
    Density,
    Derivative,
    Expectation,
    Mean,
    Node,
    Relation,
    Symbol,
    Total,
)
from eqcheck.symbolic.tree.walk import children, free_names, free_symbols, is_probabilistic, subtrees, varied_symbol

_LETTER = re.compile(r"^(\\mathbf\{)?([a-z])(?![a-z])")


def is_abstract(claim: Claim) -> bool:
    """Whether it needs the engines of probability. Plain means under one unknown law are ordinary."""
    return is_probabilistic(claim.left, claim.right, *(assumption.relation for assumption in claim.givens.assumptions))


def has_unknown_law(claim: Claim) -> bool:
    """Whether the claim is abstract, or takes a mean over a variable whose law is not stated."""
    means = (node for node in subtrees(claim.left, claim.right) if isinstance(node, Expectation))
    laws = (
        claim.givens.by_name[symbol.name].law
        for mean in means
        for symbol in mean.variables
        if symbol.name in claim.givens.by_name
    )
    return is_abstract(claim) or ANY_LAW in laws


def letter_of(law: str) -> str:
    """The law's name with P written as p and Q as q, since each pair is one law."""
    return law[0].lower() + law[1:] if law[0] in "PQ" else law


def guessed_random(claim: Claim) -> list[Symbol]:
    """The names that were taken as random, although nobody declared them so."""
    return [variable.symbol for variable in claim.givens.variables if variable.law == ANY_LAW and variable.guessed]


def base_letter(symbol: Symbol) -> str:
    r"""The name without its font and scripts. That of `\bar{x}` is `\bar`."""
    plain = symbol.name.removeprefix(r"\mathbf{").removeprefix(r"\boldsymbol{")
    return re.split(r"[_^{}]", plain)[0]


def _capital(name: str) -> str:
    return _LETTER.sub(lambda match: (match[1] or "") + match[2].upper(), name)


def _is_capital(name: str) -> bool:
    return name.removeprefix(r"\mathbf{")[0].isupper()


class Roles:
    """Tells a claim's random variables from their values and its parameters, by how all its densities are written."""

    def __init__(self, claim: Claim) -> None:
        self.claim = claim
        self.sides = (claim.left, claim.right)
        self.nodes = list(subtrees(*self.sides, *(assumption.relation for assumption in claim.givens.assumptions)))
        self.random = {variable.symbol.name for variable in claim.givens.variables if variable.law is not None}
        self.densities = [node for node in self.nodes if isinstance(node, Density)]
        self._together = [
            {argument.name for argument in (*node.of, *node.given) if isinstance(argument, Symbol)}
            for node in self.densities
        ]
        """For each density, the names that stand in it. Two names in one density are two variables."""
        self.valued = {
            argument.right.name: argument.left.name
            for node in self.densities
            for argument in (*node.of, *node.given)
            if self.is_outcome(argument)
            and isinstance(argument, Relation)
            and isinstance(argument.right, Symbol)
            and isinstance(argument.left, Symbol)
            and not argument.right.indices
        }
        """The variable of each name that is written as a value, as in `X = x`."""

    def is_outcome(self, argument: Argument) -> bool:
        """Whether it gives one variable one value, as `x` and `X = 1` do, and `X = Y` does not."""
        if not isinstance(argument, Relation):
            return isinstance(argument, Symbol)
        is_equation = argument.operator == "=" and isinstance(argument.left, Symbol)
        return is_equation and not any(name in self.random and _is_capital(name) for name in free_names(argument.right))

    def variable(self, name: str) -> str:
        """The random variable that takes this value.

        That is X if the claim writes `X = x`. Otherwise x' is another value of x's variable, and x a value of a random
        X of the same shape, unless the two names stand in one density.
        """
        if name in self.valued and self.valued[name] != name:
            return self.valued[name]
        plain = name.rstrip("'")
        if plain != name and not _is_capital(name):
            beside = (other for names in self._together if name in names for other in names if other != name)
            if not any(other.rstrip("'") == plain for other in beside):
                return self.variable(plain)
        capital, declared = _capital(name), self.claim.givens.by_name
        is_apart = not any({name, capital} <= names for names in self._together)
        shapes = {declared[spelling].symbol.shape for spelling in (name, capital) if spelling in declared}
        is_its_value = capital != name and capital in self.random and is_apart and len(shapes) == 1
        return capital if is_its_value else name

    def is_own_name(self, symbol: Symbol) -> bool:
        """Whether it is a random variable, and not only a value of one."""
        return symbol.name in self.random and self.variable(symbol.name) == symbol.name

    @cached_property
    def described(self) -> frozenset[str]:
        """The names that some density is of, or that are summed over."""
        summed = (node.variable for node in self.nodes if isinstance(node, Total))
        arguments = (*summed, *(argument for node in self.densities for argument in node.of))
        return frozenset(name for argument in arguments for name in free_names(argument))

    @cached_property
    def differentiated(self) -> frozenset[str]:
        return frozenset(varied_symbol(node.variable).name for node in self.nodes if isinstance(node, Derivative))

    @cached_property
    def _parameters(self) -> frozenset[str]:
        """The names that stand after a semicolon or are differentiated by, and that no density is of."""
        written = {
            argument.name for node in self.densities for argument in node.parameters if isinstance(argument, Symbol)
        }
        return frozenset(written | self.differentiated) - self.described

    def arranged(self, density: Density) -> Density:
        """`p(x; a)` and `p(x | a)` are one thing: a is a condition if it has a density itself, and else a parameter."""
        moved = [
            argument for argument in density.given if isinstance(argument, Symbol) and argument.name in self._parameters
        ]
        random = [
            argument
            for argument in density.parameters
            if isinstance(argument, Symbol) and argument.name in self.described
        ]
        parameters = [argument for argument in (*density.parameters, *moved) if argument not in random]
        given = [argument for argument in (*density.given, *random) if argument not in moved]
        return replace(density, given=tuple(given), parameters=tuple(dict.fromkeys(parameters)))

    @cached_property
    def _guessed_conditions(self) -> frozenset[Symbol]:
        """The names that condition a density of the sides, and that nobody declared random."""
        written = [node for node in subtrees(*self.sides) if isinstance(node, Density) and node.of]
        return frozenset(
            symbol for symbol in guessed_random(self.claim) if any(symbol in node.given for node in written)
        )

    def is_averaged(self, symbol: Symbol) -> bool:
        """Whether a plain mean averages over the symbol.

        What only ever conditions a density of the sides, as θ does, is held fixed, unless it is declared random.
        """
        conditions = (argument for node in self.nodes if isinstance(node, Mean) for argument in node.measure.given)
        is_written = symbol in self._guessed_conditions
        is_fixed = is_written and symbol.name not in self.described and not _is_capital(symbol.name)
        return self.is_own_name(symbol) and (not is_fixed or symbol in conditions)

    def closed(self, mean: Mean) -> Density:
        """The measure of `E_q` or `E_{z ~ q}`, with the variables and conditions that q has elsewhere in the claim.

        Beside q(z | x), both are q(z | x). The conditions are those of the density of the same variables that has
        fewest, or else those that all of q's densities share. A variable that the mean's own conditions fix is left
        out.
        """
        measure = mean.measure
        law = letter_of(measure.law)
        written = [node for node in self.densities if letter_of(node.law) == law and node.of and not node.is_open]
        written = [
            node for node in written if all(isinstance(argument, Symbol) for argument in (*node.of, *node.given))
        ]
        of = measure.of or self._open_variables(law, written)
        alike = [node for node in written if self._variables(node.of) == self._variables(of)]
        # Under a bare E_q, whatever stands in q's densities and is not averaged over is a condition.
        if not measure.of:
            implied = [argument for node in written for argument in (*node.given, *node.of)]
        elif alike:
            implied = list(min(alike, key=lambda node: len(node.given)).given)
        else:
            implied = [
                argument for node in written[:1] for argument in node.given if all(argument in o.given for o in written)
            ]
        outcomes = filter(self.is_outcome, measure.given)
        fixed = self._variables(outcome.left if isinstance(outcome, Relation) else outcome for outcome in outcomes)
        implied = [
            argument for argument in implied if argument not in of and fixed.isdisjoint(self._variables([argument]))
        ]
        of = tuple(argument for argument in of if fixed.isdisjoint(self._variables([argument])))
        parameters = measure.parameters or next((node.parameters for node in alike or written), ())
        return Density(measure.law, of, tuple(dict.fromkeys((*measure.given, *implied))), parameters)

    def _variables(self, arguments: Iterable[Node]) -> set[str]:
        """The random variables that the plain names among the arguments stand for."""
        return {self.variable(argument.name) for argument in arguments if isinstance(argument, Symbol)}

    def _open_variables(self, law: str, densities: Sequence[Density]) -> tuple[Argument, ...]:
        """Guess the variables of a bare `E_q`. Raises Unsupported if there is no guess.

        They are those of q's densities and the random names in the bodies of such means, or else the arguments of
        unknown functions there. A name that also stands outside the means is left out, as long as another remains.
        Failing all that, it is the one name that stands only inside the means.
        """
        bodies = [
            node.body
            for node in self.nodes
            if isinstance(node, Mean) and node.measure.is_open and letter_of(node.measure.law) == law
        ]
        inside = [symbol for body in bodies for symbol in free_symbols(body)]
        written = [argument for node in densities for argument in node.of if isinstance(argument, Symbol)]
        conditions = {argument for node in densities for argument in node.given} - set(written)
        arguments = [
            argument
            for node in subtrees(*bodies)
            if isinstance(node, Apply)
            for argument in node.args
            if isinstance(argument, Symbol)
        ]
        outside = {name for side in self.sides for name in _names_outside(side)}
        random = [symbol for symbol in (*written, *inside) if self.is_own_name(symbol) and symbol not in conditions]
        variables = [symbol for symbol in random or arguments if symbol.name not in outside] or written
        if (
            not variables
            and len(enclosed := [symbol for symbol in dict.fromkeys(inside) if symbol.name not in outside]) == 1
        ):
            variables = enclosed
        if not variables:
            raise Unsupported(f"it is not clear what is random under {law}: write its variables, as in E_{{{law}(z)}}")
        return tuple(dict.fromkeys(variables))

    @cached_property
    def main_laws(self) -> frozenset[str]:
        """Those that a declared independence is about: p, or else the claim's only law."""
        laws = {letter_of(node.law) for node in self.densities} - {EVERY_LAW}
        has_plain_mean = any(isinstance(node, Expectation) for node in self.nodes)
        return frozenset(laws if len(laws) == 1 and not has_plain_mean else {"p"})


def _names_outside(node: Node) -> Iterator[str]:
    """The free names, but for those in means whose variables are still open."""
    match node:
        case Mean(_, Density(of=(), given=given)):
            yield from (name for condition in given for name in free_names(condition))
        case Mean(body, measure):
            bound = {argument.name for argument in measure.of if isinstance(argument, Symbol)}
            yield from (name for part in (body, measure) for name in _names_outside(part) if name not in bound)
        case Total(body, Symbol(name=bound)):
            yield from (name for name in _names_outside(body) if name != bound)
        case Symbol(name):
            yield name
        case Expectation():
            yield from free_names(node)
        case _:
            yield from (name for child in children(node) for name in _names_outside(child))
