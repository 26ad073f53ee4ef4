"""Closed forms for the integrals, means, limits and series inside a claim.

The tree is visited from the inside out. A binder gets a closed form only if its body has a value all over its range,
and the formula holds wherever the binder exists. The conditions for it to exist join the claim's givens.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.distributions import density_on_support, needed_for_density
from eqcheck.symbolic.errors import Divergent, NoClosedForm, Unsupported
from eqcheck.symbolic.integration.arrays.words import Words
from eqcheck.symbolic.integration.domain import all_needs_of, where_defined
from eqcheck.symbolic.integration.existence import absolutely, check_waves
from eqcheck.symbolic.integration.iterated import integrate_in
from eqcheck.symbolic.integration.limits import limit_within
from eqcheck.symbolic.integration.monotone import may_jump
from eqcheck.symbolic.integration.phrasing import shortest
from eqcheck.symbolic.integration.ranges import infinite_ends, sign_of_infinity
from eqcheck.symbolic.integration.samples import family_mean
from eqcheck.symbolic.integration.setting import Setting
from eqcheck.symbolic.integration.solution import (
    Condition,
    Infinite,
    Solution,
    Valueless,
    by_cases,
    combined,
    for_each,
    reconciled,
)
from eqcheck.symbolic.meaning.unfold import unfold_calls
from eqcheck.symbolic.problem import ANY_LAW, Claim, Givens, Kernel, Variable
from eqcheck.symbolic.tree.analytic import is_analytic
from eqcheck.symbolic.tree.build import mul, sub, trace, zeros
from eqcheck.symbolic.tree.nodes import (
    DISCRETE,
    INFINITY,
    ONE,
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
    conditions: tuple[Condition, ...]
    """Those that the declarations do not imply."""
    steps: tuple[str, ...]
    failures: tuple[tuple[Expr, Divergent], ...] = ()
    """The parts that have no finite value, whatever the parameters, as they stand in `claim`."""


def eliminate(claim: Claim, deadline: Deadline, confirm: Confirm | None = None) -> Elimination | None:
    """The claim with a closed form wherever one is found, or None if nothing changes.

    SymPy is asked only with `confirm`, as its answers count only once quadrature agrees.
    """
    if not any(map(is_analytic, subtrees(claim.left, claim.right))):
        return None
    eliminator, setting = _Eliminator(confirm), Setting(claim.givens, deadline)
    left, right = eliminator.visit(claim.left, setting), eliminator.visit(claim.right, setting)
    failures = tuple(eliminator.failures.items())
    solution = reconciled(combined(left.value, [left, right]), setting) if eliminator.used or failures else None
    if solution is None:
        return None
    givens = claim.givens.assuming(*dict.fromkeys(condition.assumption for condition in solution.conditions))
    reduced = replace(claim, left=left.value, right=right.value, givens=givens)
    return Elimination(reduced, solution.conditions, solution.steps, failures)


class _Eliminator:
    """One pass over a claim. Each visit gives the new subtree as a `Solution`, with the conditions that it needs."""

    def __init__(self, confirm: Confirm | None) -> None:
        self.confirm = confirm
        self.used = False
        """Whether a binder was replaced, or gave a condition."""
        self.failures: dict[Expr, Divergent] = {}
        self.means: dict[tuple[Expr, Variable, Givens], Solution] = {}
        self.done: dict[tuple[Expr, int], tuple[Solution, Setting]] = {}
        """By the expression and the `id` of its setting, which is kept so that no other setting gets that `id`."""

    def visit(self, expr: Expr, setting: Setting) -> Solution:
        """The expression with closed forms for as many of its binders as have one, from the inside out."""
        if not any(map(is_analytic, subtrees(expr))):
            return Solution(expr)
        key = expr, id(setting)
        if key not in self.done:
            self.done[key] = self._visit(expr, setting), setting
        return self.done[key][0]

    def _visit(self, expr: Expr, setting: Setting) -> Solution:
        """Visit the children, and then close the node if it is a binder. One that diverges goes in `failures`.

        A binder without a closed form stays, with its children visited. It sets `used` if anything was gained.
        """
        if isinstance(expr, Integral) and expr.within is not None and _is_point(expr.within, setting):
            self.used = True
            return Solution(zeros(shape(expr)), steps=("an empty interval",))
        if isinstance(expr, Cases):
            return self._in_branches(expr, setting)
        # The bound variable must not inherit what is known of an outer one with its name.
        if isinstance(expr, Fold | Integral | Limit) and expr.variable.name in setting.names:
            expr = _with_fresh_variable(expr, setting)
        parts: list[Solution] = []

        def child(node: Expr) -> Expr:
            solution = (
                self._in_body(expr, setting) if node is getattr(expr, "body", None) else self.visit(node, setting)
            )
            parts.append(solution)
            return solution.value

        inner = map_children(expr, child)
        if not is_analytic(inner):
            return combined(inner, parts)
        known = setting.assuming_all(combined(inner, parts).conditions)
        try:
            defined = self._defined(expr, known)
            solution = self._closed(inner, known.assuming_all(defined.conditions))
        except Divergent as error:
            # Closed forms for the inner parts may have cancelled what has no value.
            failed = expr if isinstance(error, Valueless) else inner
            self.failures[failed] = error
            return combined(failed, parts)
        if solution is None:
            # Quadrature would take an infinite value for none.
            finite = Solution(ONE, tuple(condition for condition in defined.conditions if condition.else_infinite))
            self.used = self.used or bool(finite.conditions)
            return combined(inner, [*parts, finite])
        # The body may have no value somewhere, and the closed form would hide that.
        if defined.unchecked and not self._is_confirmed(expr, solution, known):
            return Solution(expr)
        self.used = True
        return combined(solution.value, [*parts, replace(defined, unchecked=False), solution])

    def _defined(self, expr: Expr, setting: Setting) -> Solution:
        """The conditions for a binder's body to have a value all over its range, as `where_defined` gives them."""
        if isinstance(expr, Expectation):
            return where_defined(expr.body, [setting.givens.by_name[x.name] for x in expr.variables], setting)
        if not isinstance(expr, Integral | Fold) or not all_needs_of(expr.body):
            return Solution(ONE)
        return by_cases(partial(_defined_in_order, expr), setting) or Solution(ONE, unchecked=True)

    def _is_confirmed(self, expr: Expr, solution: Solution, setting: Setting) -> bool:
        """Whether quadrature agrees with the closed form of a kernel that is not known to have a value everywhere.

        That settles it, as quadrature gives no value to a kernel that has none on a part of its range.
        """
        if self.confirm is None or not is_scalar(expr) or not isinstance(expr, Integral | Fold):
            return False
        variable = replace(expr.variable, kind=Kind.INTEGER) if isinstance(expr, Fold) else expr.variable
        kernel = Kernel(expr.body, (Variable(variable, expr.within),), setting.givens)
        return self.confirm(kernel, solution, setting.deadline)

    def _in_branches(self, cases: Cases, setting: Setting) -> Solution:
        """Visit each branch under its conditions. What it needs is only sufficient, as another branch may apply."""
        parts: list[Solution] = []

        def visited(node: Expr, known: Setting) -> Expr:
            parts.append(self.visit(node, known).only_sufficient())
            return parts[-1].value

        branches = []
        for branch in cases.branches:
            conditions = tuple(
                map_children(relation, lambda side: visited(side, setting)) for relation in branch.conditions
            )
            branches.append(Branch(visited(branch.value, setting.assuming(*conditions)), conditions))
        return combined(Cases(tuple(branches)), parts)

    def _in_body(self, expr: Expr, setting: Setting) -> Solution:
        """Visit a binder's body, with its variables in scope on their range."""
        body: Expr = expr.body  # type: ignore[union-attr]
        symbols = () if isinstance(expr, Expectation) else bound_by(expr)
        within = expr.within if isinstance(expr, Fold | Integral) else None
        if isinstance(expr, Integral) and isinstance(within, Range) and not _ordered(within, setting):
            within = None
        if isinstance(expr, Limit):
            within = _approach(expr)
        bound = [Variable(symbol, within) for symbol in symbols]
        solution = self.visit(body, setting.with_variables(*bound))
        if isinstance(expr, Fold):
            return for_each(solution, bound[0])
        # A condition on a variable that is integrated out cannot be asked of the parameters.
        varying = bound_by(expr)
        return Solution(body) if any(depends_on(c.relation, *varying) for c in solution.conditions) else solution

    def _closed(self, expr: Expr, setting: Setting) -> Solution | None:
        """A closed form for one binder, if there is one that holds wherever the binder exists. Raises Divergent."""
        try:
            solution = by_cases(lambda known: _by_entries(expr, known, self._scalar), setting)
        except (NoClosedForm, Unsupported):
            return None
        if solution is None or any(condition.narrows for condition in solution.conditions):
            return None
        # A mean over finitely many outcomes is as good as their sum.
        if solution.open and not (
            isinstance(expr, Expectation) and not any(map(is_analytic, subtrees(solution.value)))
        ):
            return None
        return replace(solution, value=shortest(solution.value, setting.assuming_all(solution.conditions)))

    def _scalar(self, expr: Expr, setting: Setting) -> Solution | None:
        """The closed form of a scalar binder, by its type. It may raise Ambiguous, NoClosedForm or Divergent."""
        match expr:
            case Limit(body, x, point, side):
                if any(isinstance(node, Fold) and depends_on(node.within, x) for node in subtrees(body)):
                    body = setting.with_variables(Variable(x, _approach(expr))).simplify(body)
                value = limit_within(body, x, point, side, setting)
                if value is not None and sign_of_infinity(value):
                    raise Infinite("the limit is infinite")
                return None if value is None else Solution(value, steps=("leading terms",))
            case Expectation(body, symbols):
                return self._expectation(body, symbols, setting)
            case Fold(_, body, k, within):
                return self._integral(body, [Variable(replace(k, kind=Kind.INTEGER), within)], setting)
            case Integral():
                return self._nested(expr, setting)
        return None

    def _nested(self, expr: Expr, setting: Setting) -> Solution:
        """An integral and those directly inside it, as one kernel. Falling outermost limits change the sign."""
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
                x = replace(x, kind=Kind.REAL)
            over.append(Variable(x, within))
            expr = substitute(expr.body, {x.name: x}) if x != expr.variable else expr.body
        return self._integral(expr, over[::-1], setting).times(sign)

    def _integral(self, body: Expr, over: list[Variable], setting: Setting) -> Solution:
        """Integrate over the variables. An `unchecked` answer raises NoClosedForm unless quadrature confirms it."""
        for variable in over:
            body = body if variable.symbol.indices else substitute(body, {variable.symbol.name: variable.symbol})
        kernel = Kernel(body, tuple(over), setting.givens)
        solution = integrate_in(kernel, setting, last_resort=self.confirm is not None)
        if len(over) > 1:
            defined = where_defined(body, over, setting.assuming_all(solution.conditions).with_variables(*over))
            solution = combined(solution.value, [solution, defined])
        if solution.unchecked and not (self.confirm is not None and self.confirm(kernel, solution, setting.deadline)):
            raise NoClosedForm("quadrature does not confirm the closed form")
        return replace(solution, unchecked=False)

    def _expectation(self, body: Expr, symbols: tuple[Symbol, ...], setting: Setting) -> Solution:
        """The mean over these variables, one at a time, with the conditions for it to converge absolutely.

        A variable's law may depend on those declared before it, so the last goes first.
        """
        names = {symbol.name for symbol in symbols}
        inner_names = {
            bound.name for node in subtrees(body) if isinstance(node, Expectation) for bound in node.variables
        }
        laws = (v.law for v in setting.givens.variables if v.law is not None and v.symbol.name in inner_names)
        if any(depends_on(arg, *symbols) for law in laws for arg in law.args):
            raise Unsupported("an inner mean without a closed form varies with the parameters of its law")
        parts: list[Solution] = []
        written = body
        variables = [variable for variable in reversed(setting.givens.variables) if variable.symbol.name in names]
        for variable in (variable for variable in variables if depends_on(body, variable.symbol)):
            # A condition on a random variable may fail for some of its values.
            if any(depends_on(c.relation, variable.symbol) for part in parts for c in part.conditions):
                raise Unsupported("the mean may be infinite")
            outer = setting.without(variable.symbol.name)
            parts.append(self._mean_over(body, variable, outer))
            body = parts[-1].value
        if depends_on(body, *symbols) or any(depends_on(c.relation, *symbols) for p in parts for c in p.conditions):
            raise Unsupported("the mean may be infinite")
        with_laws = [variable for variable in variables if variable.law != ANY_LAW]
        # Means taken in turn can be finite where the joint one is not, unless the inner ones keep one sign (Tonelli).
        if len(with_laws) > 1 and not (len(parts) == len(with_laws) and all(part.one_signed for part in parts[:-1])):
            finite = absolutely(
                written, with_laws, setting.assuming_all(combined(body, parts).conditions), self._mean_over
            )
            # Beyond these conditions the mean either does not exist or has the same formula, so they leave no gap.
            parts.append(Solution(ONE, tuple(replace(condition, sharp=True) for condition in finite.conditions)))
        return combined(body, parts)

    def _mean_over(self, body: Expr, variable: Variable, setting: Setting) -> Solution:
        """The mean over one variable or one family, shortened and cached."""
        if variable.law is None or variable.law == ANY_LAW:
            raise Unsupported("the law is not known")
        key = body, variable, setting.givens
        if key not in self.means:
            is_family = variable.family and depends_on(body, variable.symbol)
            solution = (
                family_mean(body, variable, setting, self._mean) if is_family else self._mean(body, variable, setting)
            )
            self.means[key] = replace(
                solution, value=shortest(solution.value, setting.assuming_all(solution.conditions))
            )
        return self.means[key]

    def _mean(self, body: Expr, variable: Variable, setting: Setting) -> Solution:
        """The mean over one variable that is no family: the integral of the body times the density."""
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
        solution = self._integral(weighted, [replace(variable, law=None)], regular)
        if not solution.one_signed and is_scalar(variable.symbol):
            check_waves(weighted, variable, regular.assuming_all(solution.conditions))
        return (
            replace(solution, value=shortest(solution.value, regular.assuming_all(solution.conditions)))
            if needed
            else solution
        )


def _with_fresh_variable(binder: Fold | Integral | Limit, setting: Setting) -> Expr:
    """Rename a bound variable whose name is declared too. An integral without limits keeps the declared range."""
    renamed = fresh(binder.variable, setting.names | free_names(binder.body))
    within = setting.givens.by_name[binder.variable.name].within
    if isinstance(binder, Integral) and binder.within is None and isinstance(within, Range):
        binder = replace(binder, within=within)
    return replace(binder, body=substitute(binder.body, {binder.variable.name: renamed}), variable=renamed)


def _approach(limit: Limit) -> Range | None:
    """A range that holds the variable as it nears the point."""
    far = sign_of_infinity(limit.point)
    if far or (limit.side and limit.variable.kind not in DISCRETE):
        start = mul(far, ONE) if far else limit.point
        return Range(start, INFINITY) if (far or limit.side) > 0 else Range(-INFINITY, start)
    return None


def _is_point(within: Range, setting: Setting) -> bool:
    return not infinite_ends(within) and setting.is_zero(sub(within.upper, within.lower))


def _ordered(within: Range, setting: Setting) -> bool:
    """Whether the lower limit is known not to exceed the upper."""
    lower, upper = sign_of_infinity(within.lower), sign_of_infinity(within.upper)
    return upper > lower if lower or upper else bool(setting.holds(Relation("<=", within.lower, within.upper)))


def _defined_in_order(expr: Integral | Fold, setting: Setting) -> Solution:
    """`where_defined` between the limits, in rising order. Raises Ambiguous if that order is not known."""
    within = expr.within
    if isinstance(expr, Integral) and isinstance(within, Range) and not _ordered(within, setting):
        rises = not infinite_ends(within) and setting.decide(Relation("<", within.lower, within.upper))
        within = within if rises else Range(within.upper, within.lower)
    variable = Variable(expr.variable, within)
    return where_defined(expr.body, [variable], setting.with_variables(variable))


def _by_entries(expr: Expr, setting: Setting, scalar: Callable[[Expr, Setting], Solution | None]) -> Solution | None:
    """Close a binder of any shape with a method for scalars.

    For a matrix M, close the scalar tr(T M) with an arbitrary matrix T. The answer is linear in T, and its gradient is
    M.
    """
    if is_scalar(expr):
        return scalar(expr, setting)
    probe = fresh(
        Symbol("T", shape=shape(expr)[::-1]), setting.names | {n.name for n in subtrees(expr) if isinstance(n, Symbol)}
    )
    solution = scalar(_probed(expr, probe), setting.with_variables(Variable(probe)))
    if solution is None or any(depends_on(condition.relation, probe) for condition in solution.conditions):
        return None
    words = Words(probe, setting)
    parts = words.expand(setting.with_variables(Variable(probe)).simplify(solution.value))
    if any(words.degree(part) != 1 and not setting.is_zero(part.coefficient) for part in parts):
        return None
    return replace(solution, value=words.gradient(part for part in parts if words.degree(part)))


def _probed(expr: Expr, probe: Symbol) -> Expr:
    """The binder with tr(probe · body) for its body, inside any further integrals."""
    assert isinstance(expr, Fold | Integral | Expectation | Limit)
    inside = _probed(expr.body, probe) if isinstance(expr.body, Integral) else trace(mul(probe, expr.body))
    return replace(expr, body=inside)
