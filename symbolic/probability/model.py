"""What a stated model says of its marginals, conditionals, moments and transformed variables.

Each is an integral of the joint density of the variables involved and their ancestors. A linear Gaussian
model needs none.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from eqcheck.symbolic import distributions
from eqcheck.symbolic.algebra import simplify
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.integration.ranges import range_of
from eqcheck.symbolic.integration.setting import Setting
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.meaning.givens import bounds_on
from eqcheck.symbolic.meaning.unfold import unfold_calls
from eqcheck.symbolic.probability.gaussian import Gaussian, NotGaussian
from eqcheck.symbolic.probability.roles import base_letter, letter_of
from eqcheck.symbolic.probability.transforms import preimages
from eqcheck.symbolic.problem import ANY_LAW, Assumption, Givens, NamedLaw, Variable
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.arrays import as_stack
from eqcheck.symbolic.tree.laws import EVERY_LAW
from eqcheck.symbolic.tree.nodes import (
    DISCRETE,
    INFINITY,
    ONE,
    TWO,
    ZERO,
    At,
    Call,
    Density,
    Expectation,
    Expr,
    Fold,
    Integral,
    Kind,
    Mul,
    Operator,
    Pow,
    Range,
    Relation,
    Symbol,
    Transpose,
    call,
)
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import (
    bound_by,
    depends_on,
    free_names,
    free_symbols,
    fresh,
    is_probabilistic,
    replaced,
    substitute,
    subtrees,
)


@dataclass(frozen=True)
class ConditionalDensity:
    """The density of one variable given its parents: by a named law, or by a formula."""

    variable: Variable
    law: NamedLaw | None
    formula: Expr | None = None

    @property
    def names(self) -> frozenset[str]:
        """The other names that the density mentions: its parents and its parameters."""
        parts = self.law.args if self.law else (self.formula or ONE,)
        return frozenset[str]().union(*map(free_names, parts)) - {self.variable.symbol.name}

    def at(self, value: Expr) -> Expr:
        """The density at a value. The variable itself lies in its support, so it needs no indicator of that."""
        symbol = self.variable.symbol
        is_inside = isinstance(value, Symbol) and value.name.rstrip("'") == symbol.name
        if self.law is None:
            formula = substitute(self.formula or ONE, {symbol.name: value})
            return formula if is_inside else build.where(formula, *inside_range(self.variable, value))
        return unfold_calls((distributions.density_on_support if is_inside else distributions.density)(self.law, value))


class Model:
    """The factors that the givens state for one law, such as p or q. Only a main law has the named laws."""

    def __init__(self, givens: Givens, deadline: Deadline, law: str = "p", has_named_laws: bool = True) -> None:
        self.givens, self.deadline = givens, deadline
        self.random = {variable.symbol.name for variable in givens.variables if variable.law is not None}
        stated = (variable for variable in givens.variables if variable.law not in (None, ANY_LAW) and has_named_laws)
        self.factors = {variable.symbol.name: ConditionalDensity(variable, variable.law) for variable in stated}
        mentioned = {name for factor in self.factors.values() for name in (factor.variable.symbol.name, *factor.names)}
        for relation in (assumption.relation for assumption in givens.assumptions):
            match relation:
                case Relation("=", Density(letter, (Symbol(name, indices=()),)), formula) if letter_of(letter) == law:
                    if not is_probabilistic(formula):
                        self.factors.setdefault(name, ConditionalDensity(givens.by_name[name], None, formula))
                        mentioned |= free_names(relation)
        self._mentioned = (mentioned | set(_independent_of(self.factors, givens))) & givens.by_name.keys()
        self.needs: list[Assumption] = []
        """What the densities that were worked out assume: that a count's value is whole."""
        self.normal_laws: dict[Expr, tuple[Expr, NamedLaw]] = {}
        """The point and the law of each normal density that was worked out."""

    def gaussian(self, given: Mapping[Symbol, Expr]) -> Gaussian:
        """The model as a linear Gaussian one, given these values. It, or its methods, may raise NotGaussian."""
        laws = {
            name: (factor.variable.symbol, factor.law)
            for name, factor in self.factors.items()
            if factor.law and not factor.variable.family
        }
        by_formula = (factor for factor in self.factors.values() if not factor.law)
        # `Gaussian` takes a condition without a named law for a constant, which one with random parents is not.
        children = {factor.variable.symbol.name for factor in by_formula if factor.names & self.random}
        if any(symbol.indices or symbol.name in children for symbol in given):
            raise NotGaussian
        return Gaussian(laws, self.random, given)

    def normal_law(self, gaussian: Gaussian, quantity: Expr) -> NamedLaw:
        affine = gaussian.affine(quantity)
        mean, covariance = (self._tidy(moment) for moment in (affine.mean, gaussian.covariance(affine, affine)))
        return NamedLaw("normal" if is_scalar(quantity) else "multivariate normal", (mean, covariance))

    def _tidy(self, expr: Expr) -> Expr:
        with suppress(Unsupported):
            return simplify(expr, _plain(self.givens), self.deadline)
        return expr

    def density(self, of: Sequence[tuple[Expr, Expr]], given: Mapping[Symbol, Expr]) -> Expr:
        """The joint density of each quantity at its value, given the conditions. May raise Unsupported.

        A linear Gaussian model gives it by the chain rule. Otherwise it is a ratio of integrals of the joint density,
        with a change of variable if the quantity is a function of the variables.
        """
        self._check_conditions(given)
        if repeated := [quantity for quantity, _ in of if quantity in given]:
            raise Unsupported(f"{latex(repeated[0])} is conditioned on itself")
        with suppress(NotGaussian):
            gaussian, factors = self.gaussian(given), []
            for quantity, value in of:
                law = self.normal_law(gaussian, quantity)
                factors.append(unfold_calls(distributions.density_on_support(law, value)))
                self.normal_laws[factors[-1]] = value, law
                gaussian.observe(quantity, value)
            return factors[0] if len(factors) == 1 else Mul(tuple(factors))
        plain = {quantity: value for quantity, value in of if isinstance(quantity, Symbol)}
        if lawless := [quantity for quantity in plain if quantity.name not in self.factors]:
            raise Unsupported(f"the model gives {latex(lawless[0])} no law")
        if len(plain) == len(of):
            return self._ratio(ONE, {**plain, **given}, ONE, given)
        if len(of) != 1:
            raise Unsupported("the joint density of several functions of random variables cannot be worked out")
        return self._transformed(*of[0], given)

    def mean(self, body: Expr, given: Mapping[Symbol, Expr], event: Expr = ONE) -> Expr:
        """The mean of the body, given some values and that the indicator `event` is 1."""
        self._check_conditions(given)
        if event == ONE:
            with suppress(NotGaussian):
                return self._tidy(self._moment(self.gaussian(given), body))
        if event == ONE and not given:
            factors = self._ancestry(free_names(body), given)
            if all(factor.law is not None for factor in factors):
                return Expectation(body, tuple(factor.variable.symbol for factor in factors)) if factors else body
        return self._ratio(build.mul(event, body), given, event, given)

    def _check_conditions(self, given: Mapping[Symbol, Expr]) -> None:
        """Raises `Unsupported` for a condition that the model does not mention, as x is beside z ~ N(0, 1) alone.

        It may be an observation whose law is not stated. Names go by their letters, as X may stand for all the x_i.
        """
        mentioned = {base_letter(self.givens.by_name[name].symbol).lower() for name in self._mentioned}
        for symbol in given:
            if symbol.name in self.random and base_letter(symbol).lower() not in mentioned:
                raise Unsupported(f"the model gives {latex(symbol)} no law")

    def _moment(self, gaussian: Gaussian, body: Expr) -> Expr:
        """The mean of a linear function, or of a product of two: E[u v'] = Cov(u, v) + E[u] E[v]'."""
        match body:
            case Pow(base, exponent) if exponent == TWO and is_scalar(base):
                first = second = gaussian.affine(base)
            case Mul((left, right)) if all(not free_names(factor).isdisjoint(self.random) for factor in (left, right)):
                if not (is_scalar(right) or isinstance(right, Transpose)):
                    raise NotGaussian
                first, second = gaussian.affine(left), gaussian.affine(build.transpose(right))
            case _:
                return gaussian.affine(body).mean
        return build.add(gaussian.covariance(first, second), build.mul(first.mean, build.transpose(second.mean)))

    def _ancestry(self, names: frozenset[str], given: Mapping[Symbol, Expr]) -> list[ConditionalDensity]:
        """The factors of these variables and their ancestors, parents first. A condition needs no law."""
        ancestry: dict[str, ConditionalDensity] = {}

        def visit(name: str, path: frozenset[str]) -> None:
            if name in ancestry or (name not in self.factors and any(name == symbol.name for symbol in given)):
                return
            if name not in self.factors or name in path:
                raise Unsupported(f"the model gives {name} no law")
            for parent in sorted(self.factors[name].names & self.random):
                visit(parent, path | {name})
            ancestry[name] = self.factors[name]

        for name in sorted(names & self.random):
            visit(name, frozenset())
        return list(ancestry.values())

    def _ratio(self, body: Expr, known: Mapping[Symbol, Expr], event: Expr, given: Mapping[Symbol, Expr]) -> Expr:
        """∫ body · p(known, rest) over ∫ event · p(given, rest). The factors that both have outside are left out."""
        above, below = self._integrated(body, known, given), self._integrated(event, given, given)
        # Two variables with one law and one value give equal factors, so they are counted.
        over, under = Counter(above), Counter(below)
        return build.div(build.mul(*(over - under).elements()), build.mul(*(under - over).elements()))

    def _integrated(
        self, body: Expr, known: Mapping[Symbol, Expr], given: Mapping[Symbol, Expr], solved: Symbol | None = None
    ) -> list[Expr]:
        """∫ body · p(known, rest) d rest, as a list of factors. The rest are the ancestors that have no value.

        They are integrated out children first, each integral around only the factors that need it (variable
        elimination). The variables in `given` need no law. `solved` is the known variable for which `joint` has solved
        its quantity, so its value may depend on the variables that are integrated out.
        """
        names = {symbol.name for symbol in known}
        factors = self._ancestry(free_names(body) | names | free_names(known[solved] if solved else ONE), given)
        parts = [body, *(self._observed(factor, known) for factor in factors if factor.variable.symbol != solved)]
        if solved is not None:
            factor_solved, value = self.factors[solved.name], known[solved]
            parts.append(factor_solved.at(value) if solved.kind in DISCRETE else factor_solved.at(solved))
            parts = [substitute(part, {solved.name: value}) for part in parts]
        for family in (factor.variable.symbol for factor in factors if factor.variable.family):
            if family.name in names and all_members(family) not in known:
                _check_members(family, parts, known)
        for factor in reversed(factors):
            symbol = factor.variable.symbol
            if symbol.name not in names:
                inside = [part for part in parts if depends_on(part, symbol)]
                parts = [part for part in parts if not depends_on(part, symbol)]
                is_family = bool(factor.variable.family)
                parts.append(
                    _under_plate(inside, factor) if is_family else over_support(build.mul(*inside), factor.variable)
                )
        values = {x.name: value for x, value in known.items() if x not in (value, solved) and not x.indices}
        return [substitute(part, values) for part in parts]

    def _observed(self, factor: ConditionalDensity, known: Mapping[Symbol, Expr]) -> Expr:
        """The factor's density, at its variable's value or at the variable itself, which gets its value later.

        For a family it is the product over the members that are known.
        """
        variable, symbol = factor.variable, factor.variable.symbol
        if not variable.family:
            if symbol not in known:
                return factor.at(symbol)
            value = known[symbol]
            is_outside = value != symbol and not depends_on(value, *known)
            return factor.at(value) if is_outside else self._with_support(factor)
        members = [member for member in known if member.name == symbol.name]
        if any(known[symbol] != symbol for symbol in members) or len(variable.family) != 1:
            raise Unsupported(f"the members of {latex(symbol)} cannot be given values")
        (index,) = variable.family
        density = self._with_support(factor)
        if index.within is not None and all_members(symbol) in known:
            return Fold("product", density, index.symbol, index.within)
        return build.mul(*(substitute(density, {index.symbol.name: member.indices[0]}) for member in members))

    def _with_support(self, factor: ConditionalDensity) -> Expr:
        """The density of a variable that is known, with the bounds that depend on other random variables.

        Under y ~ U(0, θ), that y < θ is no longer a matter of course, but what y says of θ.
        """
        symbol = factor.variable.symbol
        bounds = inside_range(factor.variable, symbol)
        return build.where(factor.at(symbol), *(bound for bound in bounds if free_names(bound.right) & self.random))

    def marginal(self, known: Mapping[Symbol, Expr], event: Expr = ONE) -> Expr:
        """The joint density of the known variables at their values, where an indicator is 1."""
        return build.mul(*self._integrated(event, known, known))

    def joint(self, quantity: Expr, point: Symbol, known: Mapping[Symbol, Expr], event: Expr = ONE) -> Iterator[Expr]:
        """`marginal`, jointly with a function of random variables that is at the point t.

        It yields one formula for each variable x that the quantity can be solved for. The formula is the sum over the
        solutions x(t) of p(x(t), known, rest) |x'(t)|, with the rest integrated out. For a discrete x, it adds to
        `needs` that t is whole.
        """
        if isinstance(quantity, Call) and quantity.name in ("max", "min", "max_entry", "min_entry"):
            yield from self._extreme(quantity, point, known, event)
            return
        factors = self._ancestry(free_names(quantity) | free_names(event) | {symbol.name for symbol in known}, known)
        for variable in (factor.variable for factor in factors if depends_on(quantity, factor.variable.symbol)):
            x = variable.symbol
            others = [factor.variable for factor in factors if factor.variable is not variable]
            if x in known or x.indices or any(other.within and depends_on(other.within, x) for other in others):
                continue
            # A continuous variable is almost surely not 0.
            scalars = (v.symbol for v in others if is_scalar(v.symbol) and v.symbol.kind is Kind.REAL and not v.family)
            generic = (Relation("!=", factor, ZERO) for factor in scalars if factor not in known)
            setting = Setting(_plain(self.givens), self.deadline).without(x.name).assuming(*generic)
            if not (solutions := preimages(quantity, replace(variable, law=None), point, setting)):
                continue
            if x.kind in DISCRETE and point.kind not in DISCRETE:
                self.needs.append(Assumption(Relation("=", call("floor", point), point)))
            support = [
                condition for condition in solutions[0].conditions if free_names(condition).isdisjoint(self.random)
            ]
            # The conditions that are not random, and that all solutions share, go outside the sum.
            support = [bound for bound in support if all(bound in other.conditions for other in solutions)]
            terms = []
            for value, stretch, conditions in solutions:
                weight = build.where(stretch, *(condition for condition in conditions if condition not in support))
                terms.append(build.mul(*self._integrated(build.mul(weight, event), {**known, x: value}, known, x)))
            yield build.where(build.add(*terms), *support)

    def _extreme(self, quantity: Call, point: Symbol, known: Mapping[Symbol, Expr], event: Expr) -> Iterator[Expr]:
        """`joint` for a maximum or a minimum: the sum over the arguments of that one at the point and the rest beyond.

        Continuous quantities can tie only if they share a variable, as X and |X| do. The earlier one then wins. Nothing
        is yielded for discrete variables, or if some argument has no formula.
        """
        operator: Operator = "<" if quantity.name.startswith("max") else ">"
        if any(symbol.kind in DISCRETE and symbol.name in self.random for symbol in free_symbols(quantity)):
            return
        # `max_entry` and `min_entry` have one argument, the whole sample.
        if quantity.name.endswith("_entry"):
            if not known and event == ONE:
                yield from self._extreme_of_sample(quantity.args[0], operator, point)
            return
        or_equal: Operator = "<=" if operator == "<" else ">="
        terms = []
        for place, argument in enumerate(quantity.args):
            others = []
            for k, other in enumerate(quantity.args):
                wins_ties = k > place and not self.random.isdisjoint(free_names(other) & free_names(argument))
                if k != place:
                    others.append(Relation(or_equal if wins_ties else operator, other, point))
            terms.append(next(self.joint(argument, point, known, build.where(event, *others)), None))
        if None not in terms:
            yield build.add(*filter(None, terms))

    def _extreme_of_sample(self, vector: Expr, operator: Operator, point: Symbol) -> Iterator[Expr]:
        """The density n p(t) P(x < t)^(n - 1) of the largest of n independent members with one law, or the least's."""
        member, _, count = as_stack(vector) or (ONE, ONE, ONE)
        member = member.body if isinstance(member, At) else member
        factor = self.factors.get(member.name) if isinstance(member, Symbol) else None
        if factor is None or factor.law is None or not factor.names.isdisjoint(self.random):
            return
        (index, *more), law = factor.variable.family, factor.law
        if more or index.symbol.name in factor.names or index.within != Range(ONE, count):
            return
        one_member = distributions.variable_of(law, fresh(Symbol(r"\xi"), {point.name, *factor.names}).name)
        support = range_of(one_member)
        side = Range(support.lower, point) if operator == "<" else Range(point, support.upper)
        beyond = Integral(
            unfold_calls(distributions.density_on_support(law, one_member.symbol)), one_member.symbol, side
        )
        at_point = unfold_calls(distributions.density_on_support(law, point))
        density = build.mul(count, at_point, build.power(beyond, build.sub(count, 1)))
        yield build.where(density, *bounds_on(point, support, (False, False)))

    def _transformed(self, quantity: Expr, point: Expr, given: Mapping[Symbol, Expr]) -> Expr:
        """The conditional density of a function of random variables, by the first formula of `joint`."""
        at = point if isinstance(point, Symbol) else fresh(Symbol("t", shape=shape(point)), self.givens.by_name)
        joint = next(self.joint(quantity, at, given), None)
        if joint is None:
            raise Unsupported(f"the density of {latex(quantity)} cannot be worked out")
        self.needs = [replace(need, relation=substitute(need.relation, {at.name: point})) for need in self.needs]
        return build.div(joint if at == point else substitute(joint, {at.name: point}), self.marginal(given))


def _independent_of(names: Collection[str], givens: Givens) -> Iterator[str]:
    """The variables that are declared independent of all these together."""
    for relation in (assumption.relation for assumption in givens.assumptions):
        match relation:
            case Relation("=", Density(law, given=()), Mul(marginals)) if law == EVERY_LAW:
                if any(free_names(marginal).issuperset(names) for marginal in marginals):
                    yield from free_names(relation)


def all_members(family: Symbol) -> Symbol:
    """The mark which, among the known variables, says that the family's generic member stands for all of them."""
    return Symbol(f"all members of {family.name}")


def _check_members(family: Symbol, parts: Sequence[Expr], known: Collection[Symbol]) -> None:
    """Raises `Unsupported` if the parts hold a member that is not known, as a family is integrated out only whole."""
    nodes = list(subtrees(*parts))
    members = {node for node in nodes if isinstance(node, Symbol) and node.name == family.name}
    is_run_through = any(
        part in members and depends_on(part, *indices)
        for node in nodes
        if (indices := bound_by(node))
        for part in subtrees(node)
    )
    if is_run_through or any(member not in known for member in members):
        raise Unsupported(f"the members of {latex(family)} that are not given cannot be integrated out")


def _under_plate(parts: Sequence[Expr], factor: ConditionalDensity) -> Expr:
    """The integral over all members of a family, if each factor is a product over them: ∏_i ∫ f(x_i) dx_i."""
    member, family = factor.variable.symbol, factor.variable.family
    index, within = family[0].symbol, family[0].within
    products = [
        part for part in parts if isinstance(part, Fold) and (part.operator, part.within) == ("product", within)
    ]
    one_member = fresh(
        replace(member, name=r"\xi", indices=()), frozenset[str]().union(*map(free_names, parts), factor.names)
    )
    bodies = (substitute(product.body, {product.variable.name: index}) for product in products)
    body = replaced(build.mul(factor.at(member), *bodies), member, one_member)
    if len(family) > 1 or within is None or len(products) < len(parts) or depends_on(body, member):
        raise Unsupported(f"the members of {latex(member)} cannot be integrated out")
    return Fold("product", over_support(body, Variable(one_member, factor.variable.within)), index, within)


def inside_range(variable: Variable, value: Expr) -> list[Relation]:
    """What it takes for a value to lie in a scalar variable's range."""
    is_closed = variable.symbol.kind in (*DISCRETE, Kind.NONNEGATIVE)
    return bounds_on(value, range_of(variable), (is_closed, is_closed)) if is_scalar(variable.symbol) else []


def over_support(body: Expr, variable: Variable) -> Expr:
    """The sum or the integral of the body over all the variable's values, as its kind asks."""
    symbol, within = variable.symbol, variable.within if isinstance(variable.within, Range) else None
    if symbol.kind in DISCRETE and is_scalar(symbol):
        lowest = {Kind.NATURAL: ZERO, Kind.DIMENSION: ONE}.get(symbol.kind, -INFINITY)
        return Fold("sum", body, symbol, within or Range(lowest, INFINITY))
    return Integral(body, symbol, within)


def _plain(givens: Givens) -> Givens:
    """The givens without laws and without assumptions about densities, as the algebra needs them."""
    return Givens(
        tuple(replace(variable, law=None) for variable in givens.variables),
        tuple(assumption for assumption in givens.assumptions if not is_probabilistic(assumption.relation)),
    )
