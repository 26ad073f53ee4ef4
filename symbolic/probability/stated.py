"""A claim under a stated model as an ordinary one: each density and mean is replaced by what the model gives."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.latex.names import in_bold
from eqcheck.symbolic.latex.printer import argument_latex, latex
from eqcheck.symbolic.probability.model import Model, all_members, inside_range, over_support
from eqcheck.symbolic.probability.roles import Roles, letter_of
from eqcheck.symbolic.problem import ANY_LAW, Claim, Givens, Variable
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.evident import is_whole
from eqcheck.symbolic.tree.nodes import (
    DISCRETE,
    ONE,
    ZERO,
    Argument,
    Call,
    Cases,
    Density,
    Event,
    Expectation,
    Expr,
    Fold,
    Integral,
    Mean,
    Mul,
    Relation,
    Run,
    Symbol,
    Total,
)
from eqcheck.symbolic.tree.walk import (
    free_names,
    is_probabilistic,
    map_children,
    substitute,
    subtrees,
)


def is_stated(claim: Claim) -> bool:
    """Whether some variable of the claim has a named law, or a density that a formula defines."""
    relations = (assumption.relation for assumption in claim.givens.assumptions)
    is_defined = any(
        isinstance(relation.left, Density) and not is_probabilistic(relation.right) and free_names(relation.right)
        for relation in relations
    )
    return is_defined or any(variable.law not in (None, ANY_LAW) for variable in claim.givens.variables)


def under_the_model(claim: Claim, deadline: Deadline) -> Claim:
    """The claim without abstract densities and means. Raises `Unsupported` if the model leaves one open."""
    substitution = Substitution(claim, deadline)
    left, right = substitution.visit(claim.left), substitution.visit(claim.right)
    needs = [need for model in substitution.models.values() for need in model.needs]
    others = [assumption for assumption in claim.givens.assumptions if not is_probabilistic(assumption.relation)]
    has_plain_mean = any(
        isinstance(node, Expectation) for node in subtrees(left, right, *(assumption.relation for assumption in others))
    )
    variables = (
        variable if has_plain_mean and variable.law != ANY_LAW else replace(variable, law=None)
        for variable in claim.givens.variables
    )
    return Claim(claim.operator, left, right, Givens(tuple(variables), (*others, *needs)), claim.over)


def named_supports(claim: Claim, deadline: Deadline) -> list[Relation]:
    """The bounds outside which a density of the sides is 0, as y < 2 is for p(y | t = 2) under y ~ U(0, t).

    Only a density at its variables' own names counts. There are none if the claim draws bounds of its own.
    """
    if any(isinstance(node, Cases) for node in subtrees(claim.left, claim.right)):
        return []
    substitution = Substitution(claim, deadline)

    def bounds(expr: Expr) -> Iterator[Relation]:
        match expr:
            case Density(of=of) if of and all(isinstance(argument, Symbol) for argument in of):
                yield from _bounds_of(substitution.visit(expr))
            case Mul(parts) | Call(args=parts):
                yield from (bound for part in parts for bound in bounds(part))

    return list(dict.fromkeys((*bounds(claim.left), *bounds(claim.right))))


def _bounds_of(density: Expr) -> Iterator[Relation]:
    """The conditions without which a factor of the density is 0."""
    match density:
        case Mul(factors):
            yield from (bound for factor in factors for bound in _bounds_of(factor))
        case Cases((inside, outside)) if outside.value == ZERO and not outside.conditions:
            yield from (*inside.conditions, *_bounds_of(inside.value))


class Substitution:
    """Puts what the model gives for each density and mean. It keeps one `Model` for each law."""

    def __init__(self, claim: Claim, deadline: Deadline) -> None:
        self.claim, self.deadline, self.roles = claim, deadline, Roles(claim)
        self.models: dict[str, Model] = {}
        self._running: tuple[Symbol, ...] = ()
        """The variables of the integrals and folds around the node that is being visited."""
        """The variables of the enclosing sums and integrals with limits of their own, which may leave the support."""

    def model(self, law: str) -> Model:
        law = letter_of(law)
        if law not in self.models:
            self.models[law] = Model(self.claim.givens, self.deadline, law, law in self.roles.main_laws)
        return self.models[law]

    def visit(self, expr: Expr) -> Expr:
        """The expression without abstract densities, means and totals. Raises Unsupported if one is left open."""
        match expr:
            case Density(law):
                (of, event), (given, condition) = self.outcomes(expr.of), self.conditions(expr.given)
                if of and (event, condition) != (ONE, ONE):
                    raise Unsupported(f"{latex(expr)} mixes values and events")
                # With a capital P, `X = x` asks for a probability and not for a density.
                if (
                    law[0] == "P"
                    and not all(is_whole(quantity) for quantity, _ in of)
                    and any(isinstance(argument, Relation) for argument in expr.of)
                ):
                    raise Unsupported(f"{latex(expr)} is the probability that a continuous quantity has one value")
                if not of:
                    return self.model(law).mean(event, given, condition)
                return build.where(self.model(law).density(of, given), *self._in_support(of))
            case Mean(body, Density() as measure):
                return self._mean(self.visit(body), self.roles.closed(expr) if measure.is_open else measure)
            case Expectation(body, variables) if is_probabilistic(body) or any(
                self.claim.givens.by_name[variable.name].law == ANY_LAW for variable in variables
            ):
                return self._mean(self.visit(body), Density("p", ()))
            case Total(body, Symbol(name, indices=()) as symbol, is_sum):
                variable = self.claim.givens.by_name.get(self.roles.variable(name), Variable(symbol))
                if is_sum != (variable.symbol.kind in DISCRETE):
                    raise Unsupported(f"the range of {name} is not declared")
                bound = replace(symbol, kind=variable.symbol.kind)
                return over_support(substitute(self.visit(body), {name: bound}), replace(variable, symbol=bound))
            case Total() | Mean():
                raise Unsupported("a sum over the members of a family cannot be worked out")
            case Integral(variable=running) | Fold(variable=running):
                outer, self._running = self._running, (*self._running, running)
                try:
                    return map_children(expr, self.visit)
                finally:
                    self._running = outer
            case _:
                return map_children(expr, self.visit)

    def _in_support(self, outcomes: Sequence[tuple[Expr, Expr]]) -> list[Relation]:
        """The bounds on the values that run under their variables' own names, which `Model` takes to be met."""
        declared = self.claim.givens.by_name
        return [
            bound
            for quantity, value in outcomes
            if isinstance(quantity, Symbol) and isinstance(value, Symbol) and value in self._running
            if value.name.rstrip("'") == quantity.name
            for bound in inside_range(declared[quantity.name], value)
            if self.roles.random.isdisjoint(free_names(bound.right))
        ]

    def _mean(self, body: Expr, measure: Density) -> Expr:
        """The mean under a measure such as p(z | x): by `Model.mean`, or else as an integral against the density.

        The integral is needed if the body has a random variable that the measure does not name, which stays fixed.
        """
        model, (given, condition) = self.model(measure.law), self.conditions(measure.given)
        if not measure.of:
            return model.mean(body, given, condition)
        of, event = self.outcomes(measure.of)
        if (event, condition) != (ONE, ONE) or any(
            quantity != value or not isinstance(value, Symbol) or value.indices for quantity, value in of
        ):
            raise Unsupported(f"a mean under {latex(measure)} cannot be worked out")
        named = {symbol.name for symbol in (*given, *(value for _, value in of)) if isinstance(symbol, Symbol)}
        if free_names(body) & model.random <= named:
            return model.mean(body, given)
        body = build.mul(model.density(of, given), body)
        for _, value in of:
            assert isinstance(value, Symbol)
            body = over_support(body, self.claim.givens.by_name[value.name])
        return body

    def outcomes(self, arguments: Sequence[Argument]) -> tuple[list[tuple[Expr, Expr]], Expr]:
        """Each quantity with its value, and the indicator of the inequalities."""
        values: list[tuple[Expr, Expr]] = []
        events: list[Relation] = []
        random = self.roles.random - self.roles.valued.keys()
        for argument in (part for whole in arguments for part in _conjuncts(whole)):
            match argument:
                case Relation("=", quantity, value) if free_names(value).isdisjoint(random):
                    values.append((quantity, value))
                case Relation():
                    events.append(map_children(argument, self.visit))
                case Run(member, _, within) if self.claim.givens.by_name[member.name].family[0].within == within:
                    values += _all_members(self.claim.givens.by_name[member.name])
                case Symbol(name):
                    values += self._named(argument, name)
                case _:
                    raise Unsupported(f"{argument_latex(argument)} cannot be worked out under the model")
        return values, build.where(ONE, *events)

    def _named(self, symbol: Symbol, name: str) -> list[tuple[Expr, Expr]]:
        """The outcomes that a bare name states. A plain y beside the family y_i is all its members."""
        for variable in self.claim.givens.variables:
            stem = variable.symbol.name.partition("_")[0]
            if variable.family and variable.law not in (None, ANY_LAW) and name in (stem, in_bold(stem)):
                return _all_members(variable)
        declared = self.claim.givens.by_name.get(self.roles.variable(name))
        return [(symbol if declared is None or symbol.indices else declared.symbol, symbol)]

    def conditions(self, arguments: Sequence[Argument]) -> tuple[dict[Symbol, Expr], Expr]:
        """`outcomes` for what stands after the bar, where only variables themselves may be given values."""
        values, event = self.outcomes(arguments)
        given = {quantity: value for quantity, value in values if isinstance(quantity, Symbol)}
        if len(given) < len(dict(values)):
            raise Unsupported("a condition on a function of random variables cannot be worked out")
        return given, event


def _conjuncts(argument: Argument) -> Sequence[Argument]:
    return argument.parts if isinstance(argument, Event) and argument.operator == "and" else [argument]


def _all_members(family: Variable) -> list[tuple[Expr, Expr]]:
    """The outcomes that say that every member of the family is known."""
    mark = all_members(family.symbol)
    return [(family.symbol, family.symbol), (mark, mark)]
