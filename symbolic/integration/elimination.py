"""Closed forms for the integrals, means, limits and series inside a claim."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.distributions import density_on_support, needed_for_density
from eqcheck.symbolic.errors import Divergent, NoClosedForm, Unsupported
from eqcheck.symbolic.integration.arrays.words import Words
from eqcheck.symbolic.integration.iterated import integrate_in
from eqcheck.symbolic.integration.limits import limit_within
from eqcheck.symbolic.integration.monotone import may_jump
from eqcheck.symbolic.integration.phrasing import shortest
from eqcheck.symbolic.integration.ranges import sign_of_infinity
from eqcheck.symbolic.integration.samples import family_mean
from eqcheck.symbolic.integration.setting import Setting
from eqcheck.symbolic.integration.solution import Solution, by_cases, combined, for_each, reconciled
from eqcheck.symbolic.meaning.unfold import unfold_calls
from eqcheck.symbolic.problem import ANY_LAW, Assumption, Claim, Kernel, Variable
from eqcheck.symbolic.tree.analytic import is_analytic
from eqcheck.symbolic.tree.build import mul, trace
from eqcheck.symbolic.tree.nodes import (
    DISCRETE,
    Branch,
    Cases,
    Expectation,
    Expr,
    Fold,
    Integral,
    Kind,
    Limit,
    Range,
    Relation,
    Symbol,
)
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import (
    bound_by,
    depends_on,
    free_names,
    free_symbols,
    fresh,
    map_children,
    substitute,
    subtrees,
)

Confirm = Callable[[Kernel, Solution, Deadline], bool]
"""Whether quadrature agrees with a closed form."""


class Elimination(NamedTuple):
    claim: Claim
    """Its givens include the conditions."""
    conditions: tuple[str, ...]
    """Those of convergence that the declarations do not imply, in LaTeX."""
    steps: tuple[str, ...]
    gaps: tuple[Assumption, ...] = ()
    """Values that the conditions leave out, though the sides may exist there."""


def eliminate(claim: Claim, deadline: Deadline, confirm: Confirm | None = None) -> Elimination | None:
    """The claim with a closed form wherever one is found, or None for none. SymPy is asked only with `confirm`."""
    if not any(map(is_analytic, subtrees(claim.left, claim.right))):
        return None
    eliminator, setting = _Eliminator(confirm), Setting(claim.givens, deadline)
    left, right = eliminator.visit(claim.left, setting), eliminator.visit(claim.right, setting)
    found = reconciled(combined(left.value, [left, right]), setting) if eliminator.used else None
    if found is None:
        return None
    assumptions = tuple(dict.fromkeys(condition.assumption for condition in found.conditions))
    givens = claim.givens.assuming(*assumptions)
    conditions = tuple(dict.fromkeys(map(str, found.conditions)))
    gaps = (gap for condition in found.conditions for gap in condition.gaps(setting))
    reduced = replace(claim, left=left.value, right=right.value, givens=givens)
    return Elimination(reduced, conditions, found.steps, tuple(dict.fromkeys(gaps)))


class _Eliminator:
    def __init__(self, confirm: Confirm | None) -> None:
        self.confirm, self.used = confirm, False
        self.done: dict[tuple[Expr, int], tuple[Solution, Setting]] = {}

    def visit(self, expr: Expr, setting: Setting) -> Solution:
        """The expression with what can be eliminated in it eliminated, from the inside out."""
        if not any(map(is_analytic, subtrees(expr))):
            return Solution(expr)
        key = expr, id(setting)
        if key not in self.done:
            self.done[key] = self._visit(expr, setting), setting
        return self.done[key][0]

    def _visit(self, expr: Expr, setting: Setting) -> Solution:
        if isinstance(expr, Cases):
            return self._in_branches(expr, setting)
        if isinstance(expr, Fold | Integral | Limit) and expr.variable.name in setting.names:
            own = fresh(expr.variable, setting.names | free_names(expr.body))
            within = setting.givens.by_name[expr.variable.name].within
            if isinstance(expr, Integral) and expr.within is None and isinstance(within, Range):
                expr = replace(expr, within=within)
            expr = replace(expr, body=substitute(expr.body, {expr.variable.name: own}), variable=own)
        parts: list[Solution] = []

        def child(node: Expr) -> Expr:
            found = self._in_body(expr, setting) if node is getattr(expr, "body", None) else self.visit(node, setting)
            parts.append(found)
            return found.value

        inner = map_children(expr, child)
        found = self._closed(inner, setting.assuming_all(combined(inner, parts).conditions))
        if found is None:
            return combined(inner, parts)
        self.used = True
        return combined(found.value, [*parts, found])

    def _in_branches(self, cases: Cases, setting: Setting) -> Solution:
        """What a branch needs is not needed where another applies."""
        parts: list[Solution] = []

        def visited(node: Expr, known: Setting) -> Expr:
            parts.append(self.visit(node, known).only_sufficient())
            return parts[-1].value

        branches = []
        for branch in cases.branches:
            own = tuple(map_children(each, lambda side: visited(side, setting)) for each in branch.conditions)
            branches.append(Branch(visited(branch.value, setting.assuming(*own)), own))
        return combined(Cases(tuple(branches)), parts)

    def _in_body(self, expr: Expr, setting: Setting) -> Solution:
        body: Expr = expr.body  # type: ignore[union-attr]
        symbols = () if isinstance(expr, Expectation) else bound_by(expr)
        within = expr.within if isinstance(expr, Fold | Integral) else None
        if isinstance(expr, Integral) and isinstance(within, Range) and not _ordered(within, setting):
            within = None
        bound = [Variable(symbol, within) for symbol in symbols]
        found = self.visit(body, setting.with_variables(*bound))
        if isinstance(expr, Fold):
            return for_each(found, bound[0])
        # A condition on a variable that is integrated out cannot be asked of the parameters.
        varying = bound_by(expr)
        return Solution(body) if any(depends_on(c.relation, *varying) for c in found.conditions) else found

    def _closed(self, expr: Expr, setting: Setting) -> Solution | None:
        if not is_analytic(expr):
            return None

        try:
            found = by_cases(lambda known: _by_entries(expr, known, self._scalar), setting)
        except (Divergent, NoClosedForm, Unsupported):
            return None
        if found is None or any(condition.narrows for condition in found.conditions) or found.open:
            return None
        return replace(found, value=shortest(found.value, setting.assuming_all(found.conditions)))

    def _scalar(self, expr: Expr, setting: Setting) -> Solution | None:
        match expr:
            case Limit(body, x, point, side):
                value = limit_within(body, x, point, side, setting)
                return None if value is None or sign_of_infinity(value) else Solution(value, steps=("leading terms",))
            case Expectation(body, symbols):
                return self._expectation(body, symbols, setting)
            case Fold(_, body, k, within):
                return self._integral(body, [Variable(replace(k, kind=Kind.INTEGER), within)], setting)
            case Integral():
                return self._nested(expr, setting)
        return None

    def _nested(self, expr: Expr, setting: Setting) -> Solution:
        over: list[Variable] = []
        sign = 1
        while isinstance(expr, Integral):
            x, within = expr.variable, expr.within
            if within is not None and is_scalar(x):
                inner = setting.with_variables(*over)
                if over and not _ordered(within, inner):
                    raise Unsupported("the order of an inner integral's limits is not known")
                if not _ordered(within, inner) and not inner.decide(Relation("<", within.lower, within.upper)):
                    sign, within = -sign, Range(within.upper, within.lower)
                x = x if x.kind in DISCRETE and expr.within is None else replace(x, kind=Kind.REAL)
            over.append(Variable(x, within))
            expr = substitute(expr.body, {x.name: x}) if x != expr.variable else expr.body
        return self._integral(expr, over[::-1], setting).times(sign)

    def _integral(self, body: Expr, over: list[Variable], setting: Setting) -> Solution:
        for variable in over:
            body = body if variable.symbol.indices else substitute(body, {variable.symbol.name: variable.symbol})
        kernel = Kernel(body, tuple(over), setting.givens)
        found = integrate_in(kernel, setting, last_resort=self.confirm is not None)
        if found.unchecked and not (self.confirm is not None and self.confirm(kernel, found, setting.deadline)):
            raise NoClosedForm("quadrature does not confirm the closed form")
        return replace(found, unchecked=False)

    def _expectation(self, body: Expr, symbols: tuple[Symbol, ...], setting: Setting) -> Solution:
        """A variable's law may depend on those declared before it, so the last goes first."""
        names = {symbol.name for symbol in symbols}
        inner = {own.name for node in subtrees(body) if isinstance(node, Expectation) for own in node.variables}
        laws = (v.law for v in setting.givens.variables if v.law is not None and v.symbol.name in inner)
        if any(depends_on(arg, *symbols) for law in laws for arg in law.args):
            raise Unsupported("an inner mean without a closed form varies with the parameters of its law")
        parts: list[Solution] = []
        written = body
        for variable in reversed(setting.givens.variables):
            if variable.symbol.name not in names:
                continue
            if not depends_on(body, variable.symbol):
                self._check_existence(written, variable, setting)
                continue
            if variable.law is None or variable.law == ANY_LAW:
                raise Unsupported("the law is not known")
            if any(depends_on(c.relation, variable.symbol) for part in parts for c in part.conditions):
                raise Unsupported("the mean may be infinite")
            outer = setting.without(variable.symbol.name)
            found = (
                family_mean(body, variable, outer, self._mean) if variable.family else self._mean(body, variable, outer)
            )
            parts.append(found)
            body = shortest(found.value, outer.assuming_all(found.conditions))
        if depends_on(body, *symbols) or any(depends_on(c.relation, *symbols) for p in parts for c in p.conditions):
            raise Unsupported("the mean may be infinite")
        return combined(body, parts)

    def _check_existence(self, body: Expr, variable: Variable, setting: Setting) -> None:
        """Raise Divergent for a mean such as that of X Y, which is 0 over Y but does not exist over X."""
        if variable.law not in (None, ANY_LAW) and not variable.family:
            with suppress(NoClosedForm, Unsupported):
                self._mean(body, variable, setting.without(variable.symbol.name))

    def _mean(self, body: Expr, variable: Variable, setting: Setting) -> Solution:
        assert variable.law is not None
        if not depends_on(body, variable.symbol):
            return Solution(body)
        weighted = mul(body, unfold_calls(density_on_support(variable.law, variable.symbol)))
        needed = [relation for relation in needed_for_density(variable.law) if not setting.holds(relation)]
        # Where a variance is singular, a mean is the limit of those nearby, unless something jumps there.
        varying = [variable.symbol, *(symbol for relation in needed for symbol in free_symbols(relation))]
        if needed and any(depends_on(node, *varying) and may_jump(node) for node in subtrees(body)):
            raise Unsupported("the variance may be 0")
        regular = setting.assuming(*needed)
        found = self._integral(weighted, [replace(variable, law=None)], regular)
        return replace(found, value=shortest(found.value, regular.assuming_all(found.conditions))) if needed else found


def _ordered(within: Range, setting: Setting) -> bool:
    lower, upper = sign_of_infinity(within.lower), sign_of_infinity(within.upper)
    return upper > lower if lower or upper else bool(setting.holds(Relation("<=", within.lower, within.upper)))


def _by_entries(expr: Expr, setting: Setting, scalar: Callable[[Expr, Setting], Solution | None]) -> Solution | None:
    """A matrix is known by its trace against an arbitrary other, and that is a scalar."""
    if is_scalar(expr):
        return scalar(expr, setting)
    probe = fresh(
        Symbol("T", shape=shape(expr)[::-1]), setting.names | {n.name for n in subtrees(expr) if isinstance(n, Symbol)}
    )
    found = scalar(_probed(expr, probe), setting.with_variables(Variable(probe)))
    if found is None or any(depends_on(condition.relation, probe) for condition in found.conditions):
        return None
    words = Words(probe, setting)
    parts = words.expand(setting.with_variables(Variable(probe)).simplify(found.value))
    if any(words.degree(part) != 1 and not setting.is_zero(part.coefficient) for part in parts):
        return None
    return replace(found, value=words.gradient(part for part in parts if words.degree(part)))


def _probed(expr: Expr, probe: Symbol) -> Expr:
    assert isinstance(expr, Fold | Integral | Expectation | Limit)
    inside = _probed(expr.body, probe) if isinstance(expr.body, Integral) else trace(mul(probe, expr.body))
    return replace(expr, body=inside)
