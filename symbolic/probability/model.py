"""What a stated model says of its marginals, conditionals, moments and transformed variables.

Each is an integral of the joint density of the variables involved and their ancestors. A linear Gaussian
model needs none.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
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
from eqcheck.symbolic.probability.roles import letter_of
from eqcheck.symbolic.probability.transforms import preimages
from eqcheck.symbolic.problem import ANY_LAW, Assumption, Givens, NamedLaw, Variable
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.arrays import as_stack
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
    depends_on,
    free_names,
    free_symbols,
    fresh,
    is_probabilistic,
    replaced,
    substitute,
)


@dataclass(frozen=True)
class ConditionalDensity:
    """The density of one variable given its parents: by a named law, or by a formula."""

    variable: Variable
    law: NamedLaw | None
    formula: Expr | None = None

    @property
    def names(self) -> frozenset[str]:
        parts = self.law.args if self.law else (self.formula or ONE,)
        return frozenset[str]().union(*map(free_names, parts)) - {self.variable.symbol.name}

    def at(self, value: Expr) -> Expr:
        symbol = self.variable.symbol
        if self.law is None:
            return substitute(self.formula or ONE, {symbol.name: value})
        is_inside = isinstance(value, Symbol) and value.name.rstrip("'") == symbol.name
        return unfold_calls((distributions.density_on_support if is_inside else distributions.density)(self.law, value))


class Model:
    def __init__(self, givens: Givens, deadline: Deadline, law: str = "p", has_named_laws: bool = True) -> None:
        self.givens, self.deadline = givens, deadline
        self.random = {each.symbol.name for each in givens.variables if each.law is not None}
        stated = (each for each in givens.variables if each.law not in (None, ANY_LAW) and has_named_laws)
        self.factors = {each.symbol.name: ConditionalDensity(each, each.law) for each in stated}
        for relation in (each.relation for each in givens.assumptions):
            match relation:
                case Relation("=", Density(own, (Symbol(name, indices=()),)), formula) if letter_of(
                    own
                ) == law and not is_probabilistic(formula):
                    self.factors.setdefault(name, ConditionalDensity(givens.by_name[name], None, formula))
        self.needs: list[Assumption] = []
        self.normal_laws: dict[Expr, tuple[Expr, NamedLaw]] = {}
        """The point and the law of each normal density that was worked out."""

    def gaussian(self, given: Mapping[Symbol, Expr]) -> Gaussian:
        laws = {
            name: (each.variable.symbol, each.law)
            for name, each in self.factors.items()
            if each.law and not each.variable.family
        }
        if any(each.indices for each in given):
            raise NotGaussian
        return Gaussian(laws, self.random, given)

    def normal_law(self, gaussian: Gaussian, quantity: Expr) -> NamedLaw:
        affine = gaussian.affine(quantity)
        mean, covariance = (self._tidy(each) for each in (affine.mean, gaussian.covariance(affine, affine)))
        return NamedLaw("normal" if is_scalar(quantity) else "multivariate normal", (mean, covariance))

    def _tidy(self, expr: Expr) -> Expr:
        with suppress(Unsupported):
            return simplify(expr, _plain(self.givens), self.deadline)
        return expr

    def density(self, of: Sequence[tuple[Expr, Expr]], given: Mapping[Symbol, Expr]) -> Expr:
        with suppress(NotGaussian):
            gaussian, factors = self.gaussian(given), []
            for quantity, value in of:
                law = self.normal_law(gaussian, quantity)
                factors.append(unfold_calls(distributions.density_on_support(law, value)))
                self.normal_laws[factors[-1]] = value, law
                gaussian.observe(quantity, value)
            return factors[0] if len(factors) == 1 else Mul(tuple(factors))
        plain = {quantity: value for quantity, value in of if isinstance(quantity, Symbol)}
        if lawless := [each for each in plain if each.name not in self.factors]:
            raise Unsupported(f"the model gives {latex(lawless[0])} no law")
        if len(plain) == len(of):
            return self._ratio(ONE, {**plain, **given}, ONE, given)
        if len(of) != 1:
            raise Unsupported("the joint density of several functions of random variables cannot be worked out")
        return self._transformed(*of[0], given)

    def mean(self, body: Expr, given: Mapping[Symbol, Expr], event: Expr = ONE) -> Expr:
        """Given some values, and that an indicator is 1."""
        if event == ONE:
            with suppress(NotGaussian):
                return self._tidy(self._moment(self.gaussian(given), body))
        if event == ONE and not given:
            factors = self._ancestry(free_names(body), given)
            if all(each.law is not None for each in factors):
                return Expectation(body, tuple(each.variable.symbol for each in factors)) if factors else body
        return self._ratio(build.mul(event, body), given, event, given)

    def _moment(self, gaussian: Gaussian, body: Expr) -> Expr:
        """Of a linear function, or of a product of two."""
        match body:
            case Pow(base, exponent) if exponent == TWO and is_scalar(base):
                first = second = gaussian.affine(base)
            case Mul((left, right)) if all(not free_names(each).isdisjoint(self.random) for each in (left, right)):
                if not (is_scalar(right) or isinstance(right, Transpose)):
                    raise NotGaussian
                first, second = gaussian.affine(left), gaussian.affine(build.transpose(right))
            case _:
                return gaussian.affine(body).mean
        return build.add(gaussian.covariance(first, second), build.mul(first.mean, build.transpose(second.mean)))

    def _ancestry(self, names: frozenset[str], given: Mapping[Symbol, Expr]) -> list[ConditionalDensity]:
        """The factors of these variables and their ancestors, parents first. A condition needs no law."""
        found: dict[str, ConditionalDensity] = {}

        def visit(name: str, path: frozenset[str]) -> None:
            if name in found or (name not in self.factors and any(name == each.name for each in given)):
                return
            if name not in self.factors or name in path:
                raise Unsupported(f"the model gives {name} no law")
            for parent in sorted(self.factors[name].names & self.random):
                visit(parent, path | {name})
            found[name] = self.factors[name]

        for name in sorted(names & self.random):
            visit(name, frozenset())
        return list(found.values())

    def _ratio(self, body: Expr, known: Mapping[Symbol, Expr], event: Expr, given: Mapping[Symbol, Expr]) -> Expr:
        """∫ body · p(known, rest) over ∫ event · p(given, rest). The factors that both have outside are left out."""
        above, below = self._integrated(body, known, given), self._integrated(event, given, given)
        shared = [each for each in above if each in below]
        return build.div(
            build.mul(*(each for each in above if each not in shared)),
            build.mul(*(each for each in below if each not in shared)),
        )

    def _integrated(
        self, body: Expr, known: Mapping[Symbol, Expr], given: Mapping[Symbol, Expr], solved: Symbol | None = None
    ) -> list[Expr]:
        """As a product, with each integral around the factors that need it.

        The value of `solved` may depend on the variables that are integrated out.
        """
        names = {each.name for each in known}
        factors = self._ancestry(free_names(body) | names | free_names(known[solved] if solved else ONE), given)
        parts = [body, *(self._observed(each, known) for each in factors if each.variable.symbol != solved)]
        if solved is not None:
            own, value = self.factors[solved.name], known[solved]
            parts.append(own.at(value) if solved.kind in DISCRETE else own.at(solved))
            parts = [substitute(part, {solved.name: value}) for part in parts]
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
        """Its density at the variable itself; for a family, at each member that is known."""
        variable, symbol = factor.variable, factor.variable.symbol
        if not variable.family:
            value = known.get(symbol, symbol)
            is_outside = factor.law is not None and value != symbol and not depends_on(value, *known)
            return factor.at(value if is_outside else symbol)
        members = [each for each in known if each.name == symbol.name]
        if any(known[each] != each for each in members) or len(variable.family) != 1:
            raise Unsupported(f"the members of {latex(symbol)} cannot be given values")
        (index,) = variable.family
        if members == [symbol] and index.within is not None and ALL_MEMBERS in known:
            return Fold("product", factor.at(symbol), index.symbol, index.within)
        return build.mul(*(substitute(factor.at(symbol), {index.symbol.name: each.indices[0]}) for each in members))

    def marginal(self, known: Mapping[Symbol, Expr], event: Expr = ONE) -> Expr:
        """The joint density of the known variables at their values, where an indicator is 1."""
        return build.mul(*self._integrated(event, known, known))

    def joint(self, quantity: Expr, point: Symbol, known: Mapping[Symbol, Expr], event: Expr = ONE) -> Iterator[Expr]:
        """The same with a function of random variables at the point: a formula for each x that it can be solved for.

        It is the sum over the solutions x(t) of p(x(t), known, rest) |x'(t)|, with the rest integrated out.
        """
        if isinstance(quantity, Call) and quantity.name in ("max", "min", "max_entry", "min_entry"):
            yield from self._extreme(quantity, point, known, event)
            return
        factors = self._ancestry(free_names(quantity) | free_names(event) | {each.name for each in known}, known)
        for variable in (each.variable for each in factors if depends_on(quantity, each.variable.symbol)):
            x = variable.symbol
            others = [each.variable for each in factors if each.variable is not variable]
            if x in known or x.indices or any(each.within and depends_on(each.within, x) for each in others):
                continue
            # A continuous variable is almost surely not 0.
            scalars = (v.symbol for v in others if is_scalar(v.symbol) and v.symbol.kind is Kind.REAL and not v.family)
            generic = (Relation("!=", each, ZERO) for each in scalars if each not in known)
            setting = Setting(_plain(self.givens), self.deadline).without(x.name).assuming(*generic)
            if not (solutions := preimages(quantity, replace(variable, law=None), point, setting)):
                continue
            if x.kind in DISCRETE and point.kind not in DISCRETE:
                self.needs.append(Assumption(Relation("=", call("floor", point), point)))
            support = [each for each in solutions[0].conditions if free_names(each).isdisjoint(self.random)]
            support = [each for each in support if all(each in other.conditions for other in solutions)]
            terms = []
            for value, stretch, conditions in solutions:
                weight = build.where(stretch, *(each for each in conditions if each not in support))
                terms.append(build.mul(*self._integrated(build.mul(weight, event), {**known, x: value}, known, x)))
            yield build.where(build.add(*terms), *support)

    def _extreme(self, quantity: Call, point: Symbol, known: Mapping[Symbol, Expr], event: Expr) -> Iterator[Expr]:
        """One argument is at the point, and the others are beyond it. Continuous quantities do not tie."""
        operator: Operator = "<" if quantity.name.startswith("max") else ">"
        if any(each.kind in DISCRETE and each.name in self.random for each in free_symbols(quantity)):
            return
        if quantity.name.endswith("_entry"):
            if not known and event == ONE:
                yield from self._extreme_of_sample(quantity.args[0], operator, point)
            return
        terms = []
        for place, own in enumerate(quantity.args):
            others = (Relation(operator, each, point) for k, each in enumerate(quantity.args) if k != place)
            terms.append(next(self.joint(own, point, known, build.where(event, *others)), None))
        if None not in terms:
            yield build.add(*filter(None, terms))

    def _extreme_of_sample(self, vector: Expr, operator: Operator, point: Symbol) -> Iterator[Expr]:
        """n p(t) P(x < t)^(n - 1), for n independent members with one law."""
        member, _, count = as_stack(vector) or (ONE, ONE, ONE)
        member = member.body if isinstance(member, At) else member
        factor = self.factors.get(member.name) if isinstance(member, Symbol) else None
        if factor is None or factor.law is None or not factor.names.isdisjoint(self.random):
            return
        (index, *more), law = factor.variable.family, factor.law
        if more or index.symbol.name in factor.names or index.within != Range(ONE, count):
            return
        own = distributions.variable_of(law, fresh(Symbol(r"\xi"), {point.name, *factor.names}).name)
        support = range_of(own)
        side = Range(support.lower, point) if operator == "<" else Range(point, support.upper)
        beyond = Integral(unfold_calls(distributions.density_on_support(law, own.symbol)), own.symbol, side)
        at_point = unfold_calls(distributions.density_on_support(law, point))
        density = build.mul(count, at_point, build.power(beyond, build.sub(count, 1)))
        yield build.where(density, *bounds_on(point, support, (False, False)))

    def _transformed(self, quantity: Expr, point: Expr, given: Mapping[Symbol, Expr]) -> Expr:
        at = point if isinstance(point, Symbol) else fresh(Symbol("t", shape=shape(point)), self.givens.by_name)
        joint = next(self.joint(quantity, at, given), None)
        if joint is None:
            raise Unsupported(f"the density of {latex(quantity)} cannot be worked out")
        self.needs = [replace(each, relation=substitute(each.relation, {at.name: point})) for each in self.needs]
        return build.div(joint if at == point else substitute(joint, {at.name: point}), self.marginal(given))


ALL_MEMBERS = Symbol("all members")
"""Among the known variables, it says that a family's generic member stands for all of them."""


def _under_plate(parts: Sequence[Expr], factor: ConditionalDensity) -> Expr:
    """The integral over all members of a family, if each factor is a product over them: ∏_i ∫ f(x_i) dx_i."""
    member, family = factor.variable.symbol, factor.variable.family
    index, within = family[0].symbol, family[0].within
    products = [
        part for part in parts if isinstance(part, Fold) and (part.operator, part.within) == ("product", within)
    ]
    own = fresh(replace(member, name=r"\xi", indices=()), frozenset[str]().union(*map(free_names, parts), factor.names))
    bodies = (substitute(each.body, {each.variable.name: index}) for each in products)
    body = replaced(build.mul(factor.at(member), *bodies), member, own)
    if len(family) > 1 or within is None or len(products) < len(parts) or depends_on(body, member):
        raise Unsupported(f"the members of {latex(member)} cannot be integrated out")
    return Fold("product", over_support(body, Variable(own, factor.variable.within)), index, within)


def over_support(body: Expr, variable: Variable) -> Expr:
    symbol, within = variable.symbol, variable.within if isinstance(variable.within, Range) else None
    if symbol.kind in DISCRETE and is_scalar(symbol):
        lowest = {Kind.NATURAL: ZERO, Kind.DIMENSION: ONE}.get(symbol.kind, -INFINITY)
        return Fold("sum", body, symbol, within or Range(lowest, INFINITY))
    return Integral(body, symbol, within)


def _plain(givens: Givens) -> Givens:
    return Givens(
        tuple(replace(each, law=None) for each in givens.variables),
        tuple(each for each in givens.assumptions if not is_probabilistic(each.relation)),
    )
