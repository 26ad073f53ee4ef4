"""The values of the parameters at which closed forms go wrong, and a formula with such values put in.

They are the declared boundaries, the zeros of the coefficients, and wherever a condition of a closed form fails.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.distributions import needed_for_density
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.integration import Condition
from eqcheck.symbolic.integration.domain import all_needs_of, needs_of
from eqcheck.symbolic.integration.monotone import inverse
from eqcheck.symbolic.integration.phrasing import plainest
from eqcheck.symbolic.integration.setting import Setting, negation
from eqcheck.symbolic.integration.terms import Collector, Term
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.problem import ANY_LAW, Assumption, Claim, Givens, Kernel, NamedLaw, Variable
from eqcheck.symbolic.tree.analytic import binders_in
from eqcheck.symbolic.tree.build import div, is_zero, mul, neg, sub, where, whole_number, zeros
from eqcheck.symbolic.tree.evident import is_positive
from eqcheck.symbolic.tree.kinds import TRAITS
from eqcheck.symbolic.tree.nodes import (
    DISCRETE,
    INFINITY,
    ONE,
    TWO,
    ZERO,
    Call,
    Cases,
    Derivative,
    Expectation,
    Expr,
    Fold,
    Integral,
    Kind,
    Limit,
    Mul,
    Node,
    Number,
    Optimum,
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
    children,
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

MOST_PLACES = 12
"""That are tried for one claim or density."""
_MAY_BE_ZERO = (Kind.NONNEGATIVE, Kind.NATURAL, Kind.PSD)
_NEVER_ZERO = (
    *(kind for kind, traits in TRAITS.items() if "positive" in (traits.entries, traits.definite) or traits.orthonormal),
    Kind.PATTERN,
    Kind.PATTERNS,
)


@dataclass(frozen=True)
class SpecialPlace:
    """A set of values of the parameters."""

    assumption: Assumption
    is_gap: bool = False
    """The closed form says nothing there."""
    is_infinite: bool = False
    """What the closed form stands for is infinite there."""

    def __str__(self) -> str:
        return latex(self.assumption.relation)


def special_places(parts: Sequence[Expr], givens: Givens) -> Iterator[SpecialPlace]:
    """The boundaries and the zeros of coefficients, for the parameters in these parts and in their laws."""
    laws = [each.law for each in givens.variables if each.law not in (None, ANY_LAW) and each.law]
    args = [arg for law in laws for arg in law.args]
    parameters = {each.symbol.name for each in givens.variables if each.law is None}
    used = parameters.intersection(frozenset[str]().union(*map(free_names, (*parts, *args))))
    for variable in (each for each in givens.variables if each.symbol.name in used):
        yield from (SpecialPlace(Assumption(each, variable.family)) for each in _ends(variable))
    for assumption in givens.assumptions:
        relation, indices = assumption.relation, {index.symbol.name for index in assumption.family}
        names = free_names(relation) - indices
        if relation.operator in ("<=", ">=") and names <= parameters and names & used:
            yield from _zeros(_gap(relation), assumption.family)
    yield from _whole_exponents(parts, givens, parameters)
    for node in (node for node in subtrees(*parts) if isinstance(node, Integral) and node.within is not None):
        width = sub(node.within.upper, node.within.lower) if node.within else ONE
        yield from _zeros(width) if free_names(width) <= parameters and INFINITY not in subtrees(width) else ()
    variances = [relation.left for law in laws for relation in needed_for_density(law)]
    for coefficient in (*variances, *(each for part in parts for each in _coefficients(part, frozenset()))):
        if free_names(coefficient) <= parameters:
            yield from _zeros(coefficient)
            continue
        # It holds the index of a sum, so its vectors and families are made 0 throughout.
        for variable in (givens.by_name[name] for name in sorted(free_names(coefficient) & parameters)):
            if variable.family or not is_scalar(variable.symbol):
                yield from _zeros(variable.symbol, variable.family)


def places_outside(conditions: Sequence[Condition]) -> Iterator[SpecialPlace]:
    """Where a condition fails but there may be a value: on its edge, and beyond unless it diverges there."""
    for condition in (each for each in conditions if not each.sharp):
        relation, family = condition.relation, condition.assumption.family
        if relation.operator in ("<", ">", "!="):
            yield from (replace(place, is_gap=True) for place in _zeros(_gap(relation), family))
        may_have_value = condition.else_infinite or not condition.necessary
        if may_have_value and relation.operator != "!=" and is_scalar(relation.left):
            beyond = negation(relation if relation.operator == "=" else _weak(relation))
            yield SpecialPlace(Assumption(beyond, family), is_gap=True, is_infinite=condition.else_infinite)


def hidden_conditions(formula: Expr, written: Expr, setting: Setting) -> list[Condition]:
    """What a closed form needs to have a value, beyond what is known and what was needed as it was written."""
    before = {need.relation for need in needs_of(written)}
    needs = (need for need in needs_of(formula) if need.relation not in before and not need.context + need.indices)
    relations = (need.relation for need in needs if not setting.holds(need.relation))
    return [Condition(Assumption(plainest(each, setting)), of_formula=True) for each in dict.fromkeys(relations)]


def zero_bases(formula: Expr) -> Iterator[SpecialPlace]:
    """Where a power in the formula has the base 0, and an exponent that may be negative."""
    for node in subtrees(formula):
        if isinstance(node, Pow) and is_scalar(node) and free_names(node.exponent):
            is_harmless = is_positive(node.exponent, strictly=False) or not free_names(node) <= free_names(formula)
            yield from () if is_harmless else _zeros(node.base)


def as_claim(kernel: Kernel) -> Claim:
    """That the kernel's integral is 1."""
    total = where(kernel.body, *(assumption.relation for assumption in kernel.region))
    for variable in reversed(kernel.over):
        total = Integral(total, variable.symbol, variable.within if isinstance(variable.within, Range) else None)
    return Claim("=", total, ONE, kernel.givens)


def _whole_exponents(parts: Sequence[Expr], givens: Givens, parameters: set[str]) -> Iterator[SpecialPlace]:
    """An optimum is sought where the base of a power is positive. A whole exponent lets it be negative too."""
    for optimum in (
        node for node in subtrees(*parts) if isinstance(node, Optimum) and not isinstance(node.body, Cases)
    ):
        declared = (givens.by_name.get(x.name) for x in optimum.variables if x.kind is Kind.REAL)
        signed = [each.symbol for each in declared if each and not each.guessed and each.within is None]
        for need in all_needs_of(optimum.body):
            exponent = need.unless_whole
            if exponent and depends_on(need.relation, *signed) and free_names(exponent) <= parameters:
                yield from (SpecialPlace(Assumption(Relation("=", exponent, whole))) for whole in (ONE, TWO))


def _weak(relation: Relation) -> Relation:
    return replace(relation, operator=">=" if ">" in relation.operator else "<=")


def _gap(relation: Relation) -> Expr:
    return relation.right if is_zero(relation.left) else sub(relation.left, relation.right)


def _ends(variable: Variable) -> Iterator[Relation]:
    symbol, within = variable.symbol, variable.within
    if isinstance(within, Range) and symbol.kind in DISCRETE and is_scalar(symbol):
        yield from (Relation("=", symbol, end) for end in (within.lower, within.upper) if INFINITY not in subtrees(end))
    elif symbol.kind in _MAY_BE_ZERO and within is None:
        yield Relation("=", symbol, zeros(shape(symbol)))


def _zeros(expr: Expr, family: tuple[Variable, ...] = ()) -> Iterator[SpecialPlace]:
    """Where a scalar is 0, factor by factor. Of the singular matrices, only that of zeros can be put in."""
    if not free_names(expr) or is_positive(expr):
        return
    match expr:
        case Mul() | Call("det") if is_scalar(expr) and not all(map(is_scalar, _operands(expr))):
            yield from (place for operand in _operands(expr) for place in _zeros(operand, family))
            yield SpecialPlace(Assumption(Relation("=", expr, ZERO), family))
        case Mul(factors):
            yield from (place for factor in factors for place in _zeros(factor, family))
        case Pow(base, exponent):
            if not is_positive(neg(exponent)) and not (isinstance(exponent, Number) and exponent.value < 0):
                yield from _zeros(base, family)
        case Call("abs" | "det", (arg,)) | Transpose(arg):
            yield from _zeros(arg, family)
        case _ if is_scalar(expr) or isinstance(expr, Symbol):
            if not isinstance(expr, Symbol) or expr.kind not in _NEVER_ZERO:
                yield SpecialPlace(Assumption(Relation("=", expr, zeros(shape(expr))), family))
        case _:
            for symbol in free_symbols(expr):
                yield from _zeros(symbol, family) if not is_scalar(symbol) and not symbol.indices else ()


def _operands(expr: Mul | Call) -> tuple[Expr, ...]:
    return expr.factors if isinstance(expr, Mul) else expr.args


def _coefficients(node: Node, bound: frozenset[str], is_sensitive: bool = False) -> Iterator[Expr]:
    """The scalars that multiply something with a bound variable, and those that are raised to such a power."""
    if not isinstance(node, Fold) or binders_in(node) == [node]:
        bound |= {variable.name for variable in bound_by(node)}
    below = list(children(node))
    varying = [child for child in below if _varies(child, bound)]
    if isinstance(node, Pow) and is_sensitive and varying == [node.exponent] and is_scalar(node):
        yield from (sub(node.base, 1), node.base + 1)  # At these a power neither grows nor vanishes.
    if isinstance(node, Mul | Pow) and varying and bound:
        fixed = [child for child in below if child not in varying and isinstance(child, Expr) and is_scalar(child)]
        # An exponent that is 0 changes a limit or an optimum at once, but an integral only by degrees.
        yield from () if isinstance(node, Pow) and node.base in varying and not is_sensitive else fixed
    for child in varying:
        yield from _coefficients(child, bound, is_sensitive or isinstance(node, Limit | Optimum))


def _varies(node: Node, bound: frozenset[str]) -> bool:
    return not free_names(node).isdisjoint(bound) or bool(binders_in(node))


def constant_parts(node: Node, bound: frozenset[str] = frozenset()) -> Iterator[Expr]:
    """The largest parts that neither bind a variable nor use a bound one, outside case distinctions."""
    if isinstance(node, Expr) and not _varies(node, bound):
        yield from [node] if INFINITY not in subtrees(node) else []
    elif not isinstance(node, Cases) or len(node.branches) == 1:
        bound |= {variable.name for variable in bound_by(node)}
        yield from (part for child in children(node) for part in constant_parts(child, bound))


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
        self._zero = relation.left if is_part and not self.values else None
        """A part that is 0 there, although no parameter can be solved for."""
        self._parameters = frozenset(each.symbol.name for each in givens.variables if each.law is None)
        self._assumptions = [*givens.assumptions, place.assumption]
        self._sure: dict[str, tuple[Variable, Expr]] = {}
        self._variables: list[Variable] = []
        for variable in givens.variables:
            self._add(variable)

    @property
    def givens(self) -> Givens:
        """They include what the formulas that were given so far need."""
        assumptions = (replace(each, relation=rewrite(each.relation, self._sure_value)) for each in self._assumptions)
        return Givens(tuple(self._variables), tuple(dict.fromkeys(assumptions)))

    def __call__(self, expr: Expr) -> Expr:
        """Raises `NoValue`."""
        if self._sure:
            expr = rewrite(rewrite(expr, self._without_sure_variables), self._sure_value)
        unchanged = set(subtrees(expr))
        if self._zero is not None and _is_plain(expr, self._zero):
            expr = replaced(expr, self._zero, ZERO)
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
        body, over = self(kernel.body), tuple(map(self._variable, kernel.over))
        region = tuple(replace(each, relation=map_children(each.relation, self)) for each in kernel.region)
        return replace(kernel, body=body, over=over, region=region, givens=self.givens)

    def _variable(self, variable: Variable) -> Variable:
        """A variable of a kernel or of a law, with the values in its range."""
        if not isinstance(variable.within, Range):
            return variable
        return replace(variable, within=map_children(variable.within, self))

    def _add(self, variable: Variable) -> None:
        if variable.law is None or variable.law == ANY_LAW:
            self._variables.append(variable)
            return
        law = NamedLaw(variable.law.name, tuple(map(self, variable.law.args)))
        spreads = [each.left for each in needed_for_density(law)] if law != variable.law else []
        if not any(map(self._setting.is_zero, spreads)):
            self._variables.append(replace(self._variable(variable), law=law))
            return
        centre = law.args[0]
        # A normal law without variance is a point mass, as is a log-normal one, whose values are positive.
        value = call("exp", centre) if variable.symbol.kind is Kind.POSITIVE else centre
        self._sure[variable.symbol.name] = variable, value

    def _sure_value(self, node: Expr) -> Expr:
        if not isinstance(node, Symbol) or node.name not in self._sure:
            return node
        variable, value = self._sure[node.name]
        return substitute(value, {own.symbol.name: at for own, at in zip(variable.family, node.indices, strict=True)})

    def _without_sure_variables(self, node: Expr) -> Expr:
        if not isinstance(node, Expectation):
            return node
        random = tuple(variable for variable in node.variables if variable.name not in self._sure)
        return replace(node, variables=random) if random else node.body

    def _folded(self, node: Expr) -> Expr:
        """The rules would take the logarithm of a base that is now 0, and would cancel 0 against 1 / 0."""
        if isinstance(node, Call) and node.name == "log" and self._vanishes(node.args[0]):
            raise NoValue
        if isinstance(node, Fold) and node.body == ZERO and INFINITY in subtrees(node.within):
            return ZERO
        if isinstance(node, Mul) and any(map(is_zero, node.factors)):
            return mul(*node.factors)
        if isinstance(node, Call) and free_names(node) <= self._parameters and is_scalar(node):
            return ZERO if self._vanishes(node) else node
        if not isinstance(node, Pow) or not is_scalar(node):
            return node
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


def _is_plain(expr: Expr, part: Expr) -> bool:
    """Whether the part means the same wherever it stands: none of its names is bound or varied."""
    nodes = list(subtrees(expr))
    varied = [varied_symbol(node.variable) for node in nodes if isinstance(node, Derivative)]
    return not depends_on(part, *varied, *(variable for node in nodes for variable in bound_by(node)))


class NoValue(Unsupported):
    """The formula has none at the place."""


def _solved(assumption: Assumption, givens: Givens, setting: Setting) -> Mapping[str, Expr]:
    """The value of one parameter, if the assumption is an equation that can be solved for it."""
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
        value = relation.right if relation.left == symbol else _root(_gap(relation), symbol, setting)
        if value is not None and not depends_on(value, symbol, *indices):
            return {symbol.name: value}
    return {}


def _root(expr: Expr, symbol: Symbol, setting: Setting) -> Expr | None:
    """Of a line, of a monotone function, or of a power of either. Of a function of x^2, the positive one."""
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
