"""Every density as a ratio of marginals, and every mean as a sum against such a ratio.

    p(x | y) = m(x, y) / m(y)        E[g | y] = Σ_x g m(x, y) / m(y)        P(A | y) = E[1_A | y]

A marginal is an `Apply` of the values and then the law's parameters, and `Expansion.marginals` says what its name
stands for. Each `Total` binds a name that is used nowhere else.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import count, permutations

from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.integration.ranges import infinite_ends, range_of
from eqcheck.symbolic.latex.printer import argument_latex, latex
from eqcheck.symbolic.meaning.givens import bounds_on
from eqcheck.symbolic.probability.independence import Independence, of_factorisation
from eqcheck.symbolic.probability.roles import Roles, letter_of
from eqcheck.symbolic.probability.sequences import check_listing, listed_by
from eqcheck.symbolic.problem import ANY_LAW, Assumption, Claim
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.evident import is_positive
from eqcheck.symbolic.tree.laws import EVERY_LAW
from eqcheck.symbolic.tree.nodes import (
    DISCRETE,
    INFINITY,
    ONE,
    ZERO,
    Add,
    Apply,
    Argument,
    Density,
    Event,
    Expectation,
    Expr,
    Fold,
    Integral,
    Limit,
    Mean,
    Mul,
    Number,
    Optimum,
    Range,
    Relation,
    Run,
    Symbol,
    Total,
)
from eqcheck.symbolic.tree.sizes import canonical_size
from eqcheck.symbolic.tree.walk import (
    depends_on,
    free_names,
    free_symbols,
    is_probabilistic,
    map_children,
    replaced,
    substitute,
    subtrees,
)

BOUND = "@"
"""The mark of a bound name, which stands before its number: `x@3`."""
_MEMBERS = " (not written out)"
"""The suffix of an outcome that is a member or a run of a family, such as x_t or x_{1:t} at an unknown t."""


@dataclass(frozen=True)
class Marginal:
    """Which marginal a name stands for: that of these variables, in sorted order, under this law."""

    law: str
    variables: tuple[str, ...]

    @property
    def name(self) -> str:
        return f"{self.law}[{', '.join(self.variables)}]"


@dataclass(frozen=True)
class Product:
    """A joint law that is defined by factors of other laws, as q(f, u) = p(f | u) q(u) is."""

    variables: Mapping[str, Symbol]
    given: Mapping[str, Symbol]
    factors: tuple[Density, ...]


def factors_of(expr: Expr) -> list[Expr]:
    return [part for factor in expr.factors for part in factors_of(factor)] if isinstance(expr, Mul) else [expr]


class Expansion:
    """A claim with its densities and means expanded: `left`, `right` and `assumptions`, and what was met on the way.

    Assumptions that factorise a law do not stay among the assumptions. They become `independences` or `products`.
    """

    def __init__(self, claim: Claim, limits_in_order: bool = True) -> None:
        self.claim, self.roles = claim, Roles(claim)
        self.limits_in_order = limits_in_order
        """Whether the limits of an integral are taken to be in order where that is not evident."""
        self.ordered_limits: list[Relation] = []
        """The orders that were so taken."""
        self.marginals: dict[str, Marginal] = {}
        self.variable_of: dict[str, str] = {}
        """For each name that stands for a value, free or bound, the random variable."""
        self.uses: list[tuple[str, frozenset[str], frozenset[str]]] = []
        """Each conditional met: its law, its variables and its conditions."""
        self.independences: dict[str, list[Independence]] = {}
        self.products: dict[str, Product] = {}
        self.discrete: set[str] = set()
        """The variables that are summed over, or that stand in a probability P."""
        stated = (variable.symbol for variable in claim.givens.variables if variable.law not in (None, ANY_LAW))
        self._stated_continuous = {symbol.name for symbol in stated if symbol.kind not in DISCRETE}
        self.continuous = set(self._stated_continuous)
        self.events: set[str] = set()
        """The variables that are 1 where an event happens, and 0 elsewhere."""
        self.compared: set[str] = set()
        """The variables that stand in an event such as X > 0."""
        self.conditions: list[str] = []
        """What the expansion assumes, in LaTeX."""
        self.has_formulas = any(variable.law not in (None, ANY_LAW) for variable in claim.givens.variables)
        """Whether more is known of a law than a table can take account of."""
        self._numbers = count(1)
        self._held: frozenset[str] = frozenset()
        """The names that an enclosing sum or mean binds."""
        self._note_model()
        others = [
            assumption for assumption in claim.givens.assumptions if not self._takes_as_structure(assumption.relation)
        ]
        self.left, self.right = self.expand(claim.left), self.expand(claim.right)
        self.assumptions = [
            Assumption(map_children(assumption.relation, self.expand), assumption.family) for assumption in others
        ]
        for symbol in (symbol for tree in (self.left, self.right) for symbol in free_symbols(tree)):
            if symbol.name in self.roles.random:
                self.variable_of.setdefault(symbol.name, self.roles.variable(symbol.name))

    def _note_model(self) -> None:
        """Record the independences of the stated laws, which factorise the joint law with each variable's parents."""
        stated = [
            variable
            for variable in self.claim.givens.variables
            if variable.law not in (None, ANY_LAW) and not variable.family
        ]
        factors = [
            (
                frozenset({variable.symbol.name}),
                frozenset(name for arg in variable.law.args for name in free_names(arg)) & self.roles.random,
            )
            for variable in stated
            if variable.law is not None
        ]
        given = frozenset(name for _, parents in factors for name in parents) - {
            variable.symbol.name for variable in stated
        }
        self.independences[EVERY_LAW] = of_factorisation(factors, given) or []

    def _takes_as_structure(self, relation: Relation) -> bool:
        """Whether the assumption describes a law, and so is not kept as a relation. A factorisation is recorded.

        A definition of a density by a formula is left out. A proof is then more general, but a table may not meet the
        formula, which `has_formulas` records.
        """
        left, factors = relation.left, factors_of(relation.right)
        if relation.operator != "=" or not isinstance(left, Density):
            return False
        densities = [
            self.roles.arranged(_as_variables(density)) for density in (left, *factors) if isinstance(density, Density)
        ]
        is_plain = all(
            isinstance(argument, Symbol) for density in densities for argument in (*density.of, *density.given)
        )
        defined = {name for argument in left.of for name in free_names(argument)}
        if is_probabilistic(relation.right) and defined.isdisjoint(free_names(relation.right)):
            # Its variable stands for several others, as a trajectory does for its states and actions.
            self.has_formulas |= any(not defined.isdisjoint(free_names(side)) for side in self.roles.sides)
            return True
        # Every factor is a density, as in p(x, y) = p(x | y) p(y).
        if is_plain and len(densities) == 1 + len(factors) and _has_own_values(relation):
            return self._takes_as_factorisation(densities[0], densities[1:])
        names = {name for argument in (*left.of, *left.given) for name in free_names(argument)}
        if is_formula := not names.isdisjoint(free_names(relation.right)) and not is_probabilistic(relation.right):
            self.has_formulas = True
        return is_formula

    def _takes_as_factorisation(self, joint: Density, factors: Sequence[Density]) -> bool:
        """Record `joint = ∏ factors`, and say whether that worked. The factors must have an order with parents first.

        Factors of the joint's own law state independences. With factors of other laws it is a `Product`, in which any
        factor of its own law gets a name apart, so that the definition is not circular.
        """

        def variables(arguments: Sequence[Argument]) -> dict[str, Symbol]:
            return {
                self.roles.variable(argument.name): argument for argument in arguments if isinstance(argument, Symbol)
            }

        parts = [(frozenset(variables(factor.of)), frozenset(variables(factor.given))) for factor in factors]
        independences = of_factorisation(parts, frozenset(variables(joint.given)))
        if independences is None or {name for part, _ in parts for name in part} != variables(joint.of).keys():
            return False
        law = self._law(joint)
        if all(self._law(factor) == law for factor in factors):
            self.independences.setdefault(law, []).extend(independences)
        elif law not in self.products:
            relabelled = (
                replace(factor, law=f"{factor.law}^{{({place})}}") if self._law(factor) == law else factor
                for place, factor in enumerate(factors, 1)
            )
            self.products[law] = Product(variables(joint.of), variables(joint.given), tuple(relabelled))
        else:
            return False
        return True

    def _law(self, density: Density) -> str:
        """The key of the density's law: its letter, and a semicolon for each parameter. That of P(x; θ) is `p;`."""
        return letter_of(density.law) + ";" * len(density.parameters)

    def is_main(self, law: str) -> bool:
        return law.rstrip(";") in self.roles.main_laws

    def independences_of(self, law: str) -> list[Independence]:
        return [*self.independences.get(law, ()), *(self.independences[EVERY_LAW] if self.is_main(law) else ())]

    def expand(self, expr: Expr) -> Expr:
        """The expression with marginals and `Total`s in place of its densities and means. May raise Unsupported."""
        match expr:
            case Density():
                return self._conditional(self.roles.arranged(expr), ONE, ())
            case Mean(body, Density() as measure):
                return self._mean(body, self.roles.closed(expr) if measure.is_open else measure)
            case Expectation(body, variables):
                return self._mean(body, Density("p", variables), is_explicit=False)
            case Total(body, Symbol(indices=()) as variable, is_sum):
                (self.discrete if is_sum else self.continuous).add(self.roles.variable(variable.name))
                return self._total(self._expand_holding([variable], body), [variable])
            case Total() | Mean():
                raise Unsupported("a sum over the members of a family must be written out")
            case Integral(body, variable, within) if self._has_density(variable, body):
                return self.expand(Total(build.mul(self._restricted(variable, within), body), variable, is_sum=False))
            case Fold("sum", _, _, Range()) if listed_by(expr):
                return self._over_values(expr)
            case Optimum(body=body) | Limit(body=body) if is_probabilistic(body):
                raise Unsupported("a limit or an optimum of an abstract density cannot be checked")
            case _:
                return map_children(expr, self.expand)

    def _has_density(self, variable: Symbol, body: Expr) -> bool:
        """Whether the variable is an outcome of some density in the body."""
        densities = (node for node in subtrees(body) if isinstance(node, Density))
        outcomes = (
            argument for node in densities for argument in (*node.of, *node.given) if self.roles.is_outcome(argument)
        )
        return any(depends_on(outcome, variable) for outcome in outcomes)

    def _restricted(self, variable: Symbol, within: Range | None) -> Expr:
        """The indicator of an integral's range, negated if the limits are evidently reversed.

        For (0, ∞) it is 1, on condition that the variable is positive, unless its law or range says otherwise.
        Limits whose order is not evident are taken to be in order if `limits_in_order`, which is a condition too.
        """
        if within is None:
            return ONE
        lower, upper = within.lower, within.upper
        if lower == INFINITY or upper == -INFINITY or _exceeds(lower, upper):
            return ZERO if lower == upper else -self._restricted(variable, Range(upper, lower))
        if within == Range(ZERO, INFINITY) and not self._is_known_to_reach_below_0(variable):
            self.conditions.append(f"{latex(variable)} > 0")
            return ONE
        if depends_on(within, variable):
            raise Unsupported("an antiderivative of an abstract density cannot be checked")
        inside = build.where(ONE, *bounds_on(variable, within, (False, False)))
        if infinite_ends(within) or _exceeds(upper, lower):
            return inside
        if not self.limits_in_order:
            return inside - build.where(ONE, *bounds_on(variable, Range(upper, lower), (False, False)))
        self.ordered_limits.append(Relation("<=", lower, upper))
        self.conditions.append(latex(self.ordered_limits[-1]))
        return inside

    def _is_known_to_reach_below_0(self, value: Symbol) -> bool:
        """Whether its variable has a stated law or range, and that is not evidently nonnegative."""
        declared = self.claim.givens.by_name.get(self.roles.variable(value.name))
        if declared is None or (declared.law in (None, ANY_LAW) and declared.within is None):
            return False
        return not is_positive(range_of(declared).lower, False)

    def _over_values(self, fold: Fold) -> Expr:
        """A sum such as Σ_k P(X = k) as a `Total` over X, under the condition that it lists all the values of X."""
        check_listing(fold, self.claim)
        events = listed_by(fold)
        value = events[0].right
        if len({(event.left, event.right) for event in events}) > 1 or not isinstance(value, Symbol):
            raise Unsupported("a sum over the values of several random variables cannot be worked out")
        any_value = replace(value, name=f"value{next(self._numbers)}", indices=())
        body = replaced(fold.body, value, any_value)
        if depends_on(body, fold.variable):
            raise Unsupported("the index of a sum over values is also used otherwise")
        variable = latex(events[0].left)
        self.roles.valued[any_value.name] = variable
        self.discrete.add(variable)
        self.conditions.append(
            rf"\text{{the sum over }} {latex(fold.variable)} \text{{ lists all values of }} {variable}"
        )
        return self._total(self.expand(body), [any_value])

    def _expand_holding(self, variables: Sequence[Symbol], body: Expr) -> Expr:
        """Expand the body of an operator that binds these variables, so that a plain mean inside holds them fixed."""
        outer, self._held = self._held, self._held | {variable.name for variable in variables}
        try:
            return self.expand(body)
        finally:
            self._held = outer

    def _total(self, body: Expr, variables: Sequence[Symbol]) -> Expr:
        """The sum of the body over the variables, each under a new bound name."""
        for variable in variables:
            renamed = self.bound(variable, self.roles.variable(variable.name))
            body = Total(substitute(body, {variable.name: renamed}), renamed, is_sum=True)
        return body

    def bound(self, like: Symbol, variable: str) -> Symbol:
        """A new name for a value of the variable."""
        symbol = Symbol(f"{variable}{BOUND}{next(self._numbers)}", like.kind, like.shape)
        self.variable_of[symbol.name] = variable
        return symbol

    def _mean(self, body: Expr, measure: Density, is_explicit: bool = True) -> Expr:
        """The sum of the body against the measure. A measure without variables averages all that is random in the body.

        `is_explicit` says that the author wrote the variables, as in E_{q(z)}, so that inner means hold them fixed.
        """
        measure = self.roles.arranged(measure)
        values = [
            argument.right if isinstance(argument, Relation) and self.roles.is_outcome(argument) else argument
            for argument in measure.of
        ]
        variables = [value for value in values if isinstance(value, Symbol) and not value.indices]
        if len(variables) < len(values):
            raise Unsupported(f"a mean over {', '.join(map(argument_latex, measure.of))} cannot be worked out")
        inside = self._expand_holding(variables if is_explicit else (), body)
        if measure.of:
            # Under p(x), X is x.
            aliases = {
                self.roles.variable(variable.name): variable
                for variable in variables
                if not variable.name.endswith("'")
            }
            inside = substitute(inside, aliases | self._fixed(measure))
            return self._total(self._conditional(measure, inside, ()), variables)
        return self._conditional(measure, inside, self._random_in(inside))

    def _fixed(self, measure: Density) -> dict[str, Expr]:
        """The values that the measure's conditions give to variables: X = 1 in E[g | X = 1]."""
        events = (
            argument for argument in measure.given if isinstance(argument, Relation) and self.roles.is_outcome(argument)
        )
        return {latex(event.left): self.expand(event.right) for event in events}

    def _random_in(self, expr: Expr | Relation) -> list[Symbol]:
        """The variables that a plain mean of the expression averages over."""
        random = [
            symbol for symbol in free_symbols(expr) if self.roles.is_averaged(symbol) and symbol.name not in self._held
        ]
        if any(symbol.indices for symbol in random):
            raise Unsupported("a mean over the members of a family must be written out")
        return random

    def _conditional(self, density: Density, body: Expr, averaged: Sequence[Symbol]) -> Expr:
        """The mean of the body on the density's outcomes and events, given its conditions, as a ratio of two sums.

          Σ body · 1_of · 1_given · m(of, given, averaged)  /  Σ 1_given · m(given)

        The indicators are those of the events. Each sum is over the variables that have no value among the outcomes.
        For a plain p(x | y) nothing is summed, and this is m(x, y) / m(y).
        """
        of, of_event = self._outcomes(density.of)
        given, given_event = self._outcomes(density.given)
        if not of.keys().isdisjoint(given):
            raise Unsupported(f"{latex(density)} is conditioned on its own variable")
        if density.law[0] in "PQ":
            self.discrete |= (of.keys() | given.keys()) - self._stated_continuous
        law, parameters = self._law(density), tuple(map(self.expand, density.parameters))

        def mass(weight: Expr, outcomes: Mapping[str, Expr], random: Sequence[Symbol]) -> tuple[Expr, frozenset[str]]:
            """Σ weight · m(outcomes, random), and the names of the variables that were summed over."""
            fixed = {name: value for name, value in outcomes.items() if name in self.roles.random}
            summed_over = {symbol.name: symbol for symbol in random if symbol.name not in outcomes}
            has_random_value = any(depends_on(value, *summed_over.values()) for value in outcomes.values())
            if has_random_value:
                raise Unsupported(f"in {latex(density)} a value is itself random")
            values = {name: value for name, value in fixed.items() if any(name == symbol.name for symbol in random)}
            weighted = build.mul(
                self.marginal(law, {**outcomes, **summed_over}, parameters), substitute(weight, values)
            )
            return self._total(weighted, list(summed_over.values())), frozenset(summed_over)

        conditions = self._in_event(given_event)
        events = build.mul(of_event, given_event)
        above, summed = mass(build.mul(events, body), of | given, [*self._in_event(of_event), *conditions, *averaged])
        below, _ = mass(given_event, given, conditions)
        self.uses.append((law, frozenset(of) | summed, frozenset(given)))
        return build.div(above, below)

    def _in_event(self, indicator: Expr) -> list[Symbol]:
        """The random variables of an event, which are also added to `compared`.

        A capital letter stays random inside a sum that binds its name.
        """
        random = [
            symbol
            for symbol in free_symbols(indicator)
            if self.roles.is_own_name(symbol) and (symbol.name not in self._held or symbol.name[0].isupper())
        ]
        if any(symbol.indices for symbol in random):
            raise Unsupported("an event about the members of a family must be written out")
        self.compared |= {symbol.name for symbol in random}
        return random

    def _outcomes(self, arguments: Sequence[Argument]) -> tuple[dict[str, Expr], Expr]:
        """The value of each variable that is given one, and the indicator of the other events.

        For `X = x, Y > 0` these are {X: x} and [Y > 0]. A name that serves as a value is recorded in `variable_of`.
        """
        values: dict[str, Expr] = {}
        indicators: list[Expr] = []
        for argument in _conjuncts(arguments):
            # x_t or x_{1:t} at an unknown t counts as one variable, whose value says which members are meant.
            if isinstance(argument, Run) or (isinstance(argument, Symbol) and argument.indices):
                values[f"{argument_latex(argument)}{_MEMBERS}"] = _places(argument)
                continue
            if not self.roles.is_outcome(argument) or isinstance(argument, Event):
                indicators.append(self._indicator(argument))
                continue
            name, value = (
                (argument, argument) if isinstance(argument, Symbol) else (argument.left, self.expand(argument.right))
            )
            if not isinstance(name, Symbol) or name.indices:
                raise Unsupported(f"{argument_latex(argument)} is not a random variable of its own")
            variable = self.roles.variable(name.name) if isinstance(argument, Symbol) else name.name
            if values.setdefault(variable, value) != value:
                raise Unsupported(f"{variable} has two values in one density")
            if isinstance(value, Symbol) and not value.indices:
                self.variable_of.setdefault(value.name, variable)
        return values, build.mul(*indicators)

    def _indicator(self, event: Argument) -> Expr:
        """The expression that is 1 where the event happens, and 0 elsewhere."""
        match event:
            case Symbol(name):
                self.events.add(name)
                return event
            case Relation():
                relation = map_children(event, self.expand)
                if not self._in_event(build.where(ONE, relation)):
                    raise Unsupported(f"nothing in the event {latex(event)} is random")
                return build.where(ONE, relation)
            case Event("not", (part,)):
                return build.sub(ONE, self._indicator(part))
            case Event("and", parts):
                return build.mul(*map(self._indicator, parts))
            case Event("or", parts):
                return build.sub(ONE, build.mul(*(build.sub(ONE, self._indicator(part)) for part in parts)))
            case _:
                raise Unsupported(f"the event {argument_latex(event)} cannot be worked out")

    def marginal(self, law: str, outcomes: Mapping[str, Expr], parameters: tuple[Expr, ...]) -> Expr:
        """m(outcomes; parameters), whose name is recorded in `marginals`. It is 1 for no outcomes."""
        if law in self.products and not outcomes.keys() <= self.products[law].given.keys():
            return self._from_factors(law, self.products[law], outcomes, parameters)
        if not outcomes:
            return ONE
        members = _joined([value for name, value in outcomes.items() if name.endswith(_MEMBERS)])
        outcomes = {name: value for name, value in outcomes.items() if not name.endswith(_MEMBERS)}
        outcomes |= {f"member {place}": value for place, value in enumerate(members)}
        marginal = Marginal(law, tuple(sorted(outcomes)))
        self.marginals[marginal.name] = marginal
        return Apply(marginal.name, (*(outcomes[name] for name in marginal.variables), *parameters))

    def _from_factors(
        self, law: str, joint: Product, outcomes: Mapping[str, Expr], parameters: tuple[Expr, ...]
    ) -> Expr:
        """A marginal of a `Product`: the product of its factors, summed over the variables that have no value.

        The factors say nothing of the product's conditions, so these keep a marginal of their own.
        """
        if not joint.given.keys() <= outcomes.keys() <= joint.given.keys() | joint.variables.keys():
            raise Unsupported(f"the factors of {law.rstrip(';')} do not give its density of {', '.join(outcomes)}")
        body = build.mul(*map(self.expand, joint.factors))
        body = self._total(body, [symbol for name, symbol in joint.variables.items() if name not in outcomes])
        written = {**joint.variables, **joint.given}
        of_conditions = self.marginal(law, {name: outcomes[name] for name in joint.given}, parameters)
        return build.mul(of_conditions, substitute(body, {written[name].name: v for name, v in outcomes.items()}))

    def empty_runs(self, trees: Sequence[Expr]) -> list[Assumption]:
        """The assumptions that an empty run drops out of a marginal: m(x_{1:0}, y) = m(y).

        They end a telescoping product, such as the chain rule's. They are for the normal form, in which a marginal's
        name stands for its logarithm, so the marginal of nothing is 0.
        """
        assumptions = []
        for node in subtrees(*trees):
            if not isinstance(node, Apply) or not self.is_marginal(node):
                continue
            law, outcomes, parameters = self.taken_apart(node)
            match [value for name, value in outcomes.items() if name.startswith("member ")]:
                case [Apply(args=(Number() as first, *_)) as run] if _is_long(run):
                    empty = replaced(node, run, replace(run, args=(first, build.sub(first, 1))))
                    others = {name: value for name, value in outcomes.items() if value != run}
                    without = self.marginal(law, others, parameters)
                    assumptions.append(Assumption(Relation("=", empty, ZERO if without == ONE else without)))
        return list(dict.fromkeys(assumptions))

    def taken_apart(self, marginal: Apply) -> tuple[str, dict[str, Expr], tuple[Expr, ...]]:
        """The law, the value of each variable, and the parameters."""
        meaning = self.marginals[marginal.name]
        return (
            meaning.law,
            dict(zip(meaning.variables, marginal.args, strict=False)),
            marginal.args[len(meaning.variables) :],
        )

    def is_marginal(self, node: object) -> bool:
        return isinstance(node, Apply) and node.name in self.marginals


def _exceeds(first: Expr, second: Expr) -> bool:
    """Whether the first limit is evidently the greater. Infinite ones are not compared."""
    return not infinite_ends(Range(first, second)) and is_positive(canonical_size(first - second))


def _places(members: Symbol | Run) -> Apply:
    """A run x_{a:b} as x(a, b), and a member x_t as x(t, t).

    No sum binds members that are not written out, so their marginal is a function of their indices.
    """
    if isinstance(members, Run):
        return Apply(members.body.name, (members.within.lower, members.within.upper))
    return Apply(members.name, members.indices * 2)


def _joined(places: Sequence[Expr]) -> list[Expr]:
    """The runs with adjacent ones made one, so that x_{1:t-1} and x_t are x_{1:t}, and sorted by `_order`."""
    runs = [place for place in places if isinstance(place, Apply)]
    for first, second in permutations(runs, 2):
        is_next = (
            first.name == second.name
            and len(first.args) == 2
            and canonical_size(first.args[1] + 1 - second.args[0]) == ZERO
        )
        if is_next and _is_long(first, second):
            others = (run for run in runs if run not in (first, second))
            return _joined([*others, Apply(first.name, (first.args[0], second.args[1]))])
    return [*sorted(runs, key=_order)]


def _is_long(*runs: Apply) -> bool:
    return any(run.args[0] != run.args[1] for run in runs)


def _order(run: Apply) -> tuple[str, bool, list[str], Fraction]:
    """A key that putting a value for t seldom changes: the family, and then the names and the offset of the start."""
    index = canonical_size(run.args[0])
    terms = index.terms if isinstance(index, Add) else (index,)
    offset = sum((term.value for term in terms if isinstance(term, Number)), Fraction(0))
    return run.name, bool(free_names(index)), sorted(free_names(index)), offset


def _conjuncts(arguments: Sequence[Argument]) -> Iterator[Argument]:
    """The arguments, with a conjunction of relations such as `X = x and Y = y` split into its parts."""
    for argument in arguments:
        if (
            isinstance(argument, Event)
            and argument.operator == "and"
            and all(isinstance(part, Relation) for part in argument.parts)
        ):
            yield from argument.parts
        else:
            yield argument


def _has_own_values(relation: Relation) -> bool:
    """Whether each variable has one name for its value, and shares it with none. P(X = k, Y = k) is only a diagonal."""
    pairs = {(node.left, node.right) for node in subtrees(relation.left, relation.right) if isinstance(node, Relation)}
    return len(pairs) == len({variable for variable, _ in pairs}) == len({value for _, value in pairs})


def _as_variables(density: Density) -> Density:
    """`P(X = x)` as `p(X)`, for a factorisation that holds at every x; and two independent events as two variables."""

    def plain(arguments: Sequence[Argument]) -> Iterator[Argument]:
        for argument in _conjuncts(arguments):
            match argument:
                case Relation("=", Symbol() as variable, Symbol(indices=())):
                    yield variable
                case Event("and", parts) if len(parts) <= 2 and len(arguments) == 1 and not density.given:
                    yield from parts
                case _:
                    yield argument

    return replace(density, of=tuple(plain(density.of)), given=tuple(plain(density.given)))
