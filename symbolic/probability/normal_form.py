"""A normal form in which Bayes' rule, the tower property and the ELBO are ordinary algebra.

Marginals are split by the known independences, m(a, b, c) = m(a, c) m(b, c) / m(c) if a ⊥ b | c. Sums are pulled to the
front and everything is multiplied out. Then each term loses the variables that it can, by Σ_a m(a, b) = m(b). What is
left goes to the algebra as integrals, of which it uses only that they are linear, with each marginal as an exponential,
since it is positive.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import combinations, groupby, permutations, product

from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.probability.expansion import BOUND, Expansion
from eqcheck.symbolic.probability.independence import Elementary, closure
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.nodes import (
    ONE,
    OPPOSITE,
    ZERO,
    Add,
    Apply,
    Branch,
    Call,
    Cases,
    Derivative,
    Entry,
    Expr,
    Integral,
    Mul,
    Number,
    Pow,
    Relation,
    Symbol,
    Total,
    Transpose,
    call,
)
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import depends_on, free_names, map_children, replaced, substitute, subtrees

# The rules that `Normaliser.used` records, in the words of a proof.
INDEPENDENCE = "the declared independence"
SUM_OF_A_DENSITY = "a density sums to its marginal"
SUM_OF_A_DERIVATIVE = "a derivative and a sum change places"

_MOST_TERMS = 3000
_HIGHEST_POWER = 4
"""The highest that is multiplied out."""
_MOST_ORDERS = 24
"""All the orders of four copies of a variable."""


@dataclass(frozen=True)
class WeightedSum:
    """Σ over `bound` of the marginals to their `powers`, times `rest`."""

    rest: Expr
    powers: tuple[tuple[Apply, Fraction], ...] = ()
    bound: tuple[Symbol, ...] = ()

    def times(self, other: WeightedSum) -> WeightedSum:
        return WeightedSum(
            build.mul(self.rest, other.rest), _merged(self.powers, other.powers), self.bound + other.bound
        )

    def renamed(self, names: Mapping[str, Symbol]) -> WeightedSum:
        powers = tuple((substitute(marginal, names), power) for marginal, power in self.powers)
        return WeightedSum(
            substitute(self.rest, names), powers, tuple(names.get(symbol.name, symbol) for symbol in self.bound)
        )


def _merged(*lists: Iterable[tuple[Apply, Fraction]]) -> tuple[tuple[Apply, Fraction], ...]:
    """The product of several products of powers of marginals."""
    total: dict[Apply, Fraction] = {}
    for marginal, power in (pair for powers in lists for pair in powers):
        total[marginal] = total.get(marginal, Fraction(0)) + power
    return tuple((marginal, power) for marginal, power in total.items() if power)


def raised(powers: Iterable[tuple[Apply, Fraction]], exponent: Fraction) -> list[tuple[Apply, Fraction]]:
    return [(marginal, power * exponent) for marginal, power in powers]


class Normaliser:
    def __init__(self, expansion: Expansion, deadline: Deadline) -> None:
        self.expansion, self.deadline = expansion, deadline
        self.used: dict[str, None] = {}
        """The rules that did something, in order."""
        self._closures: dict[str, frozenset[Elementary]] = {}
        self._slopes: dict[str, tuple[str, tuple[Symbol, ...]]] = {}
        """For the name of a marginal's derivative, that of the marginal and the variables."""

    def normal(self, expr: Expr) -> Expr:
        return self.tree(self.terms(expr), expr)

    def terms(self, expr: Expr) -> list[WeightedSum]:
        """The expanded expression as a list of terms, each with all the sums done that can be."""
        return [summed for term in self._expanded(expr) for summed in self.eliminated(term)]

    def tree(self, terms: Sequence[WeightedSum], like: Expr) -> Expr:
        """The sum of the terms for the algebra, in the shape of `like`."""
        return build.add(build.zeros(shape(like)), *map(self._tree, terms))

    def _tree(self, term: WeightedSum) -> Expr:
        """The term as nested integrals, sorted by their random variables.

        Copies of one variable, as in E[X] E[Y X], have no natural order. So the term is the mean over their orders.
        """
        body = build.mul(*(build.power(call("exp", marginal), power) for marginal, power in term.powers), term.rest)
        if any(not depends_on(body, symbol) for symbol in term.bound):
            raise Unsupported("a sum counts the values of a random variable")

        def variable(symbol: Symbol) -> str:
            return self.expansion.variable_of[symbol.name]

        groups = [list(permutations(copies)) for _, copies in groupby(sorted(term.bound, key=variable), variable)]
        orders = list(product(*groups))
        orders = orders if len(orders) <= _MOST_ORDERS else orders[:1]
        nests = []
        for order in orders:
            nest = body
            for symbol in (copy for copies in order for copy in copies):
                # Named by its depth, so that equal sums are equal trees even where the algebra does not look.
                by_depth = replace(symbol, name=f"{BOUND}{_depth(nest)}")
                nest = Integral(substitute(nest, {symbol.name: by_depth}), by_depth)
            nests.append(nest)
        return build.mul(Fraction(1, len(nests)), build.add(*nests))

    def _is_plain(self, expr: Expr) -> bool:
        """Whether there is nothing in it to work out or to multiply out."""
        is_random = not free_names(expr).isdisjoint(self.expansion.variable_of)
        return not is_random and not self._has_sums_or_marginals(expr)

    def _expanded(self, expr: Expr) -> list[WeightedSum]:
        """The expression multiplied out, with its sums in front. A function that is not linear keeps them inside."""
        self.deadline.check()
        if self._is_plain(expr):
            return [] if build.is_zero(expr) else [WeightedSum(expr)]
        match expr:
            case Apply() if self.expansion.is_marginal(expr):
                return [WeightedSum(ONE, self.split(*self.expansion.taken_apart(expr)))]
            case Add(parts):
                return [term for part in parts for term in self._expanded(part)]
            case Mul(factors):
                return self._product([self.terms(factor) for factor in factors])
            case Total(body, Symbol() as variable):
                terms = [replace(term, bound=(*term.bound, variable)) for term in self.terms(body)]
                return [self._fresh(term, [variable]) for term in terms]
            case Transpose(arg):
                return self._linear(arg, build.transpose)
            case Call("trace", (arg,)):
                return self._linear(arg, build.trace)
            case Entry(arg):
                return self._linear(arg, lambda rest: replace(expr, arg=rest))
            case Pow(base, exponent) if isinstance(number := _as_number(exponent), Number):
                return self._power(base, number.value)
            case Call("log", (arg,)):
                return self._logarithm(arg)
            case Cases((Branch(value, (Relation(">" | ">=") as event,)), Branch(otherwise, ()))) if (
                value == ONE and otherwise == ZERO
            ):
                # An event and its complement get one indicator between them.
                return self._expanded(1 - build.where(ONE, replace(event, operator=OPPOSITE[event.operator])))
            case Derivative(body, Symbol() as variable) if self._has_marginals(body):
                return self._expanded(self._derivative(body, variable))
            case Derivative(body) if self._has_marginals(body):
                raise Unsupported("a density can only be differentiated by a name")
            case Symbol() | Apply() if not self._has_sums_or_marginals(expr):
                return [WeightedSum(expr)]
            case _:
                opaque = map_children(expr, lambda part: part if isinstance(part, Symbol) else self.normal(part))
                return [WeightedSum(opaque)]

    def _has_sums_or_marginals(self, expr: Expr) -> bool:
        return any(isinstance(node, Total) or self.expansion.is_marginal(node) for node in subtrees(expr))

    def _has_marginals(self, expr: Expr) -> bool:
        """Whether it holds a marginal, or a derivative of one."""
        return any(
            isinstance(node, Apply) and (node.name in self._slopes or self.expansion.is_marginal(node))
            for node in subtrees(expr)
        )

    def _fresh(self, term: WeightedSum, symbols: Sequence[Symbol]) -> WeightedSum:
        """The term with new names for these bound variables."""
        expansion = self.expansion
        return term.renamed(
            {symbol.name: expansion.bound(symbol, expansion.variable_of[symbol.name]) for symbol in symbols}
        )

    def _linear(self, arg: Expr, operation: Callable[[Expr], Expr]) -> list[WeightedSum]:
        return [replace(term, rest=operation(term.rest)) for term in self._expanded(arg)]

    def _product(self, factors: Sequence[Sequence[WeightedSum]]) -> list[WeightedSum]:
        """The product of several lists of terms, multiplied out. Their bound names must differ."""
        products: list[WeightedSum] = []
        for terms in product(*factors):
            self.deadline.check()
            if len(products) > _MOST_TERMS:
                raise Unsupported(f"multiplied out, it has more than {_MOST_TERMS:,} terms")
            rest = build.mul(*(term.rest for term in terms))
            products.append(
                WeightedSum(rest, _merged(*(term.powers for term in terms)), sum((term.bound for term in terms), ()))
            )
        return products

    def _power(self, base: Expr, exponent: Fraction) -> list[WeightedSum]:
        """A small whole power multiplied out, each copy with its own bound names. Any other is one term."""
        if exponent.denominator == 1 and 0 < exponent <= _HIGHEST_POWER:
            terms = self.terms(base)
            return self._product([[self._fresh(term, term.bound) for term in terms] for _ in range(int(exponent))])
        outside, inside = self._factored(base)
        return [WeightedSum(build.power(inside, exponent), tuple(raised(outside, exponent)))]

    def _logarithm(self, arg: Expr) -> list[WeightedSum]:
        """The logarithm, with a term of its own for each marginal that is a factor of the argument."""
        outside, inside = self._factored(arg)
        logarithms = [WeightedSum(build.mul(power, call("log", call("exp", marginal)))) for marginal, power in outside]
        return logarithms + ([] if inside == ONE else [WeightedSum(call("log", inside))])

    def _factored(self, expr: Expr) -> tuple[list[tuple[Apply, Fraction]], Expr]:
        """The powers of marginals that every term has outside its sums, and the rest in normal form."""
        terms = self.terms(expr)
        free = [{pair for pair in term.powers if not depends_on(pair[0], *term.bound)} for term in terms]
        shared = [pair for pair in (terms[0].powers if terms else ()) if all(pair in pairs for pairs in free)]
        remainders = [replace(term, powers=tuple(pair for pair in term.powers if pair not in shared)) for term in terms]
        return shared, self.tree(remainders, expr)

    def independences(self, law: str) -> frozenset[Elementary]:
        if law not in self._closures:
            self._closures[law] = closure(self.expansion.independences_of(law), self.deadline)
        return self._closures[law]

    def split(
        self, law: str, outcomes: Mapping[str, Expr], parameters: tuple[Expr, ...]
    ) -> tuple[tuple[Apply, Fraction], ...]:
        """The marginal as a product of powers of those that no independence splits."""
        known, names = self.independences(law), frozenset(outcomes)
        for a, b in combinations(sorted(names), 2) if known else ():
            if (a, b, names - {a, b}) in known:
                self.deadline.check()
                self.used[INDEPENDENCE] = None
                first, second, shared = (
                    self.split(law, {name: outcomes[name] for name in names - without}, parameters)
                    for without in ({a}, {b}, {a, b})
                )
                return _merged(first, second, raised(shared, Fraction(-1)))
        marginal = self.expansion.marginal(law, outcomes, parameters)
        return ((marginal, Fraction(1)),) if isinstance(marginal, Apply) else ()

    def eliminated(self, term: WeightedSum) -> list[WeightedSum]:
        """The term with each sum done that can be: that of a marginal, or of a marginal's derivative."""
        for variable in term.bound:
            others = tuple(symbol for symbol in term.bound if symbol != variable)
            involved = [pair for pair in term.powers if depends_on(pair[0], variable)]
            if involved and not depends_on(term.rest, variable):
                if (summed := self._summed(involved, variable)) is not None:
                    self.used[SUM_OF_A_DENSITY] = None
                    powers = _merged(term.powers, raised(involved, Fraction(-1)), summed)
                    return self.eliminated(WeightedSum(term.rest, powers, others))
            elif not involved and (rest := self._summed_slope(term.rest, variable)) is not None:
                self.used[SUM_OF_A_DERIVATIVE] = None
                outer = WeightedSum(ONE, term.powers, others)
                return [summed for part in self._expanded(rest) for summed in self.eliminated(outer.times(part))]
        return [term]

    def _summed(
        self, involved: Sequence[tuple[Apply, Fraction]], symbol: Symbol
    ) -> tuple[tuple[Apply, Fraction], ...] | None:
        """The sum over `symbol` of the marginals that hold it, or None if it is not known.

        It is known if they are the joint marginal of all their variables, times factors without the symbol. The sum
        then drops the symbol's variable from that joint marginal.
        """
        parts = [self.expansion.taken_apart(marginal) for marginal, _ in involved]
        law, _, parameters = parts[0]
        outcomes = {name: value for _, their_outcomes, _ in parts for name, value in their_outcomes.items()}
        agree = all(
            (their_law, their_parameters) == (law, parameters) and their_outcomes.items() <= outcomes.items()
            for their_law, their_outcomes, their_parameters in parts
        )
        if not agree or (kept := _without(outcomes, parameters, symbol)) is None:
            return None
        quotient = _merged(involved, raised(self.split(law, outcomes, parameters), Fraction(-1)))
        if any(depends_on(marginal, symbol) for marginal, _ in quotient):
            return None
        return _merged(quotient, self.split(law, kept, parameters))

    def _summed_slope(self, rest: Expr, symbol: Symbol) -> Expr | None:
        """The sum over `symbol` of a `rest` that is linear in a marginal's derivative: Σ_a ∂m(a, b) = ∂m(b)."""
        slope = _only_factor(rest, symbol)
        if not isinstance(slope, Apply) or slope.name not in self._slopes:
            return None
        name, variables = self._slopes[slope.name]
        law, outcomes, parameters = self.expansion.taken_apart(Apply(name, slope.args))
        if (kept := _without(outcomes, parameters, symbol)) is None or any(
            variable not in slope.args for variable in variables
        ):
            return None
        summed = self.expansion.marginal(law, kept, parameters)
        for variable in variables:
            summed = self._derivative(summed, variable)
        return replaced(rest, slope, summed) if not build.is_zero(summed) else build.zeros(shape(rest))

    def _derivative(self, body: Expr, variable: Symbol) -> Expr:
        """The chain rule, down to the marginals that do not split. Their derivatives are unknown functions."""
        self.deadline.check()
        whole = Derivative(body, variable)
        if not depends_on(body, variable):
            return build.zeros(shape(whole))
        if not self._has_marginals(body):
            return whole
        match body:
            case Apply(name) if name in self._slopes:
                return self._slope(body, *self._slopes[name], variable)
            case Apply(name) if self.expansion.is_marginal(body):
                powers = self.split(*self.expansion.taken_apart(body))
                if powers == ((body, Fraction(1)),):
                    return self._slope(body, name, (), variable)
                return self._derivative(build.mul(*(build.power(*pair) for pair in powers)), variable)
            case Add(parts):
                return build.add(*(self._derivative(part, variable) for part in parts))
            case Mul(factors):
                return build.add(*(self._varying_one(factors, place, variable) for place in range(len(factors))))
            case Total(inside):
                slope = self._derivative(inside, variable)
                return slope if build.is_zero(slope) else replace(body, body=slope)
            case Derivative(inside, Symbol() as first):
                return self._derivative(self._derivative(inside, first), variable)
            case Pow(base, exponent) if is_scalar(base) and not depends_on(exponent, variable):
                return build.mul(
                    exponent, build.power(base, build.sub(_as_number(exponent), 1)), self._derivative(base, variable)
                )
            case Call("log", (arg,)):
                return build.mul(build.power(arg, -1), self._derivative(arg, variable))
            case Call("exp", (arg,)):
                return build.mul(body, self._derivative(arg, variable))
            case _:
                raise Unsupported("this function of a density cannot be differentiated")

    def _varying_one(self, factors: Sequence[Expr], place: int, variable: Symbol) -> Expr:
        """The term of the product rule in which the factor at `place` is differentiated."""
        if not depends_on(factors[place], variable):
            return build.zeros(shape(Derivative(Mul(tuple(factors)), variable)))
        slope, others = self._derivative(factors[place], variable), [*factors[:place], *factors[place + 1 :]]
        if is_scalar(variable):
            return build.mul(*factors[:place], slope, *factors[place + 1 :])
        if all(map(is_scalar, others)):
            return build.mul(*others, slope)
        if is_scalar(factors[place]):
            rest = build.mul(*others)
            return build.mul(rest, slope if is_scalar(rest) else build.transpose(slope))
        raise Unsupported("this product of densities and matrices cannot be differentiated")

    def _slope(self, function: Apply, marginal: str, earlier: tuple[Symbol, ...], variable: Symbol) -> Apply:
        """A new unknown function for the derivative of a marginal, which was already differentiated by `earlier`."""
        if any(arg != variable and depends_on(arg, variable) for arg in function.args):
            raise Unsupported("a density of a function of the variable cannot be differentiated")
        places = [place for place, arg in enumerate(function.args) if arg == variable]
        name = f"{function.name} by {variable.name} at {places}"
        self._slopes[name] = marginal, (*earlier, variable)
        return Apply(name, function.args, shape(Derivative(function, variable)))


def _depth(expr: Expr) -> int:
    """How deeply the integrals that `Normaliser._tree` made are nested in the expression."""
    names = [node.variable.name for node in subtrees(expr) if isinstance(node, Integral)]
    return max((int(name[1:]) + 1 for name in names if name.startswith(BOUND)), default=0)


def _as_number(expr: Expr) -> Expr:
    return build.mul(*expr.factors) if isinstance(expr, Mul) else expr


def _without(outcomes: Mapping[str, Expr], parameters: Sequence[Expr], symbol: Symbol) -> dict[str, Expr] | None:
    """The other outcomes, if the symbol is the value of one variable and stands nowhere else."""
    kept = {name: value for name, value in outcomes.items() if value != symbol}
    is_elsewhere = any(depends_on(value, symbol) for value in (*kept.values(), *parameters))
    return kept if len(kept) == len(outcomes) - 1 and not is_elsewhere else None


def _only_factor(expr: Expr, symbol: Symbol) -> Expr | None:
    """The one part that depends on the symbol, if the whole is linear in it."""
    match expr:
        case Mul(factors):
            varying = Counter(factor for factor in factors if depends_on(factor, symbol))
            return _only_factor(next(iter(varying)), symbol) if varying.total() == 1 else None
        case Transpose(arg) | Call("trace", (arg,)) | Entry(arg):
            return _only_factor(arg, symbol)
        case _:
            return expr
