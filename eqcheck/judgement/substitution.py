"""A claim or a kernel with the values of a special place put in."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from eqcheck.judgement.special_values import SpecialPlace, difference_of_sides
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.distributions import needed_for_density
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.integration.monotone import inverse
from eqcheck.symbolic.integration.setting import Setting
from eqcheck.symbolic.integration.terms import Collector, Term
from eqcheck.symbolic.problem import ANY_LAW, Assumption, Claim, Givens, Kernel, NamedLaw, Variable
from eqcheck.symbolic.tree.build import div, is_zero, mul, neg, whole_number
from eqcheck.symbolic.tree.evident import is_positive
from eqcheck.symbolic.tree.nodes import (
    DISCRETE,
    INFINITY,
    ONE,
    ZERO,
    Call,
    Derivative,
    Expectation,
    Expr,
    Fold,
    Kind,
    Mul,
    Pow,
    Range,
    Relation,
    Symbol,
    call,
)
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import (
    bound_by,
    depends_on,
    free_names,
    free_symbols,
    map_children,
    replaced,
    rewrite,
    substitute,
    subtrees,
    varied_symbol,
)


class PlaceSubstitution:
    """Puts the values of a place into formulas, before any rule sees them.

    The parameter that is replaced stays among the givens, under the place's assumption, so that a witness shows it.
    """

    def __init__(self, place: SpecialPlace, givens: Givens, deadline: Deadline) -> None:
        self._setting = Setting(givens, deadline)
        self.values = _solved(place.assumption, givens, self._setting)
        relation = place.assumption.relation
        is_part = relation.operator == "=" and relation.right == ZERO and not place.assumption.family
        family_indices = [index.symbol for each in givens.variables for index in each.family]
        is_part = is_part and not depends_on(relation, *family_indices)
        self._zero_part = relation.left if is_part and not self.values else None
        """A part that is 0 there, although no parameter can be solved for."""
        self._parameters = frozenset(each.symbol.name for each in givens.variables if each.law is None)
        self._assumptions = [*givens.assumptions, place.assumption]
        self._point_masses: dict[str, tuple[Variable, Expr]] = {}
        """The random variables whose laws have no spread at the place, each with its value."""
        self._variables: list[Variable] = []
        for variable in givens.variables:
            self._add_variable(variable)

    @property
    def givens(self) -> Givens:
        """The givens at the place, including what the formulas that were substituted so far need."""
        assumptions = (
            replace(each, relation=rewrite(each.relation, self._point_mass_value)) for each in self._assumptions
        )
        return Givens(tuple(self._variables), tuple(dict.fromkeys(assumptions)))

    def __call__(self, expr: Expr) -> Expr:
        """The expression at the place. Raises `NoValue` if it surely has none there."""
        if self._point_masses:
            expr = rewrite(rewrite(expr, self._without_point_masses), self._point_mass_value)
        unchanged = set(subtrees(expr))
        if self._zero_part is not None and _has_one_meaning(expr, self._zero_part):
            expr = replaced(expr, self._zero_part, ZERO)
        return rewrite(substitute(expr, self.values), lambda node: node if node in unchanged else self._folded(node))

    def claim(self, claim: Claim) -> Claim:
        derivatives = (node for node in subtrees(claim.left, claim.right) if isinstance(node, Derivative))
        varied = {varied_symbol(node.variable).name for node in derivatives}
        args = (arg for each in claim.givens.variables if each.law is not None for arg in each.law.args)
        if any(varied & free_names(arg) & self.values.keys() for arg in args):
            raise NoValue  # A law ends at its boundary, and with it the derivative by its parameter.
        left, right = self(claim.left), self(claim.right)
        return replace(claim, left=left, right=right, givens=self.givens)

    def kernel(self, kernel: Kernel) -> Kernel:
        body, over = self(kernel.body), tuple(map(self._with_range_substituted, kernel.over))
        region = tuple(replace(each, relation=map_children(each.relation, self)) for each in kernel.region)
        return replace(kernel, body=body, over=over, region=region, givens=self.givens)

    def _with_range_substituted(self, variable: Variable) -> Variable:
        """A variable of a kernel or of a law, with the values in its range."""
        if not isinstance(variable.within, Range):
            return variable
        return replace(variable, within=map_children(variable.within, self))

    def _add_variable(self, variable: Variable) -> None:
        """Keep the variable, with the values put into its law.

        If the law then has no spread, record a point mass instead.
        """
        if variable.law is None or variable.law == ANY_LAW:
            self._variables.append(variable)
            return
        law = NamedLaw(variable.law.name, tuple(map(self, variable.law.args)))
        spreads = [each.left for each in needed_for_density(law)] if law != variable.law else []
        if not any(map(self._setting.is_zero, spreads)):
            self._variables.append(replace(self._with_range_substituted(variable), law=law))
            return
        centre = law.args[0]
        # A normal law without variance is a point mass, as is a log-normal one, whose values are positive.
        value = call("exp", centre) if variable.symbol.kind is Kind.POSITIVE else centre
        self._point_masses[variable.symbol.name] = variable, value

    def _point_mass_value(self, node: Expr) -> Expr:
        if not isinstance(node, Symbol) or node.name not in self._point_masses:
            return node
        variable, value = self._point_masses[node.name]
        return substitute(
            value, {index.symbol.name: at for index, at in zip(variable.family, node.indices, strict=True)}
        )

    def _without_point_masses(self, node: Expr) -> Expr:
        if not isinstance(node, Expectation):
            return node
        random = tuple(variable for variable in node.variables if variable.name not in self._point_masses)
        return replace(node, variables=random) if random else node.body

    def _folded(self, node: Expr) -> Expr:
        """A changed node with its zeros worked out: `0 x` is 0, `x^0` is 1, and `log 0` raises `NoValue`.

        Otherwise the rules would take the logarithm of a base that is now 0, and would cancel 0 against 1 / 0.
        """
        if isinstance(node, Call) and node.name == "log" and self._vanishes(node.args[0]):
            raise NoValue
        if isinstance(node, Fold) and node.body == ZERO and INFINITY in subtrees(node.within):
            return ZERO
        if isinstance(node, Mul) and any(map(is_zero, node.factors)):
            return mul(*node.factors)
        # A function of the parameters may now be 0, as `sin a` is at a = 0.
        if isinstance(node, Call) and free_names(node) <= self._parameters and is_scalar(node):
            return ZERO if self._vanishes(node) else node
        return self._folded_power(node) if isinstance(node, Pow) and is_scalar(node) else node

    def _folded_power(self, node: Pow) -> Expr:
        """A power of 0 has a value only if its exponent is not negative, which is then added to the assumptions."""
        exponent = self._setting.simplify(node.exponent)
        if exponent == ZERO or self._vanishes(node.base - 1):
            return ONE
        if not self._vanishes(node.base):
            return replace(node, exponent=exponent if whole_number(exponent) is not None else node.exponent)
        if is_positive(node.exponent):
            return ZERO
        if not free_names(exponent) <= self._parameters:
            return Pow(ZERO, exponent)
        if self._setting.holds(needed := Relation(">=", exponent, ZERO)) is False:
            raise NoValue
        self._assumptions.append(Assumption(needed))
        return ZERO if self._setting.positive(exponent) else Pow(ZERO, exponent)

    def _vanishes(self, expr: Expr) -> bool:
        return not is_positive(expr) and self._setting.is_zero(expr)


def _has_one_meaning(expr: Expr, part: Expr) -> bool:
    """Whether the part means the same wherever it stands: none of its names is bound or varied."""
    nodes = list(subtrees(expr))
    varied = [varied_symbol(node.variable) for node in nodes if isinstance(node, Derivative)]
    return not depends_on(part, *varied, *(variable for node in nodes for variable in bound_by(node)))


class NoValue(Unsupported):
    """The formula has none at the place."""


def _solved(assumption: Assumption, givens: Givens, setting: Setting) -> Mapping[str, Expr]:
    """The value of one parameter, if the assumption is an equation that can be solved for it, and else nothing.

    Sizes are never solved for. A family is only if the equation gives all its members one value, as `a_i = 0` for every
    `i` does, and `a_1 = 0`, `a_i = i` and `a_i = a_1` do not.
    """
    relation, indices = assumption.relation, [index.symbol for index in assumption.family]
    if relation.operator != "=":
        return {}
    sizes = frozenset[str]().union(*(free_names(size) for each in givens.variables for size in each.symbol.shape))
    symbols = [each for each in free_symbols(relation) if each.name not in sizes and each not in indices]
    # A real can take any value, and a whole number only some.
    for symbol in sorted(symbols, key=lambda each: each.kind in DISCRETE):
        variable = givens.by_name.get(symbol.name)
        is_each_member = variable is not None and symbol.indices == tuple(indices)
        if not is_each_member or sum(each.name == symbol.name for each in symbols) > 1:
            continue
        value = relation.right if relation.left == symbol else _root(difference_of_sides(relation), symbol, setting)
        if value is not None and not depends_on(value, symbol, *indices):
            return {symbol.name: value}
    return {}


def _root(expr: Expr, symbol: Symbol, setting: Setting) -> Expr | None:
    """A value of the symbol at which the expression is 0, or None.

    The expression must be a line, a monotone function, or a power of either. For a function of x^2 the root is the
    positive one.
    """
    if not is_scalar(symbol):
        return None
    collector = Collector(Variable(symbol), setting)
    match collector.term(expr):
        case Term(coefficient, ((base, _),)) if setting.nonzero(coefficient):
            line = collector.polynomial(base, 1)
            if line is not None and not setting.nonzero(line[1]):
                return None
            root = neg(div(*line)) if line is not None else inverse(base, symbol, ZERO, lambda _: 1)
            return None if root is None else setting.simplify(root)
    return None
