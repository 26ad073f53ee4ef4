"""The integral over all of a kernel's variables, one at a time, in any order that works."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import Divergent, NoClosedForm, Unsupported
from eqcheck.symbolic.integration.arrays.cones import integrate_correlation, integrate_definite
from eqcheck.symbolic.integration.arrays.elliptical import (
    integrate_elliptical,
    integrate_in_matrix_form,
    integrate_symmetric,
)
from eqcheck.symbolic.integration.arrays.entrywise import integrate_entries
from eqcheck.symbolic.integration.arrays.frames import integrate_frames
from eqcheck.symbolic.integration.arrays.simplex import integrate_by_total, integrate_composition, integrate_simplex
from eqcheck.symbolic.integration.arrays.unrolled import unrolled
from eqcheck.symbolic.integration.domain import where_defined
from eqcheck.symbolic.integration.mixtures import under_sums
from eqcheck.symbolic.integration.peaks import integrate_at_peak
from eqcheck.symbolic.integration.positivity import one_signed
from eqcheck.symbolic.integration.ranges import infinite_ends, range_of, sign_of_infinity
from eqcheck.symbolic.integration.scalars.continuous import integrate_real
from eqcheck.symbolic.integration.scalars.discrete import integrate_whole
from eqcheck.symbolic.integration.scalars.fallback import by_sympy
from eqcheck.symbolic.integration.setting import Setting
from eqcheck.symbolic.integration.solution import Method, Solution, by_cases, combined, reconciled
from eqcheck.symbolic.integration.terms import all_factors, region_of
from eqcheck.symbolic.problem import Assumption, Kernel, Variable
from eqcheck.symbolic.tree.analytic import is_analytic
from eqcheck.symbolic.tree.build import add, div, mul, sub, where
from eqcheck.symbolic.tree.evident import is_positive
from eqcheck.symbolic.tree.nodes import (
    DISCRETE,
    MINUS_ONE,
    ONE,
    ZERO,
    Branch,
    Cases,
    Expr,
    Fold,
    Integral,
    Kind,
    Pow,
    Range,
    Relation,
)
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import depends_on, rewrite, substitute, subtrees

MOST_ATTEMPTS = 60
"""How many integrals over one variable are tried, in all the orders together."""
_WITHOUT_MEASURE = {Kind.COMPLEX, Kind.ORTHOGONAL, Kind.PATTERN, Kind.PATTERNS, Kind.HERMITIAN, Kind.UNITARY}
_WITHOUT_MEASURE |= {Kind.PERMUTATION, Kind.ANTISYMMETRIC}


def integrate(kernel: Kernel, deadline: Deadline, last_resort: bool = False) -> Solution:
    """The kernel's integral in closed form, with its conditions. Raises NoClosedForm or Divergent.

    With `last_resort`, SymPy may be asked, and the answer is then `unchecked`.
    """
    setting = Setting(kernel.givens.assuming(*nonempty(kernel)), deadline)
    defined = domain_of(kernel, setting)
    solution = integrate_in(kernel, setting.assuming_all(defined.conditions), last_resort)
    return reconciled(combined(solution.value, [solution, defined], solution.one_signed), setting) or solution


def domain_of(kernel: Kernel, setting: Setting, strictly: bool = False) -> Solution:
    """The conditions for the kernel to have a value all over its region, as `where_defined` gives them."""
    region = (assumption.relation for assumption in kernel.region if not assumption.family)
    return where_defined(where(kernel.body, *region), kernel.over, setting.with_variables(*kernel.over), strictly)


def nonempty(kernel: Kernel) -> tuple[Assumption, ...]:
    """The assumptions that each declared interval has its ends in order, which `integrate` takes as given."""
    symbols = [variable.symbol for variable in kernel.over]
    return tuple(
        Assumption(Relation("<", within.lower, within.upper), variable.family)
        for variable in kernel.over
        if isinstance(within := variable.within, Range)
        and variable.symbol.kind not in DISCRETE
        and not infinite_ends(within)
        and not is_positive(sub(within.upper, within.lower))
        and not depends_on(within, *symbols)
    )


def integrate_in(kernel: Kernel, setting: Setting, last_resort: bool = False) -> Solution:
    """`integrate` in a setting that exists already, without the check that the kernel has a value everywhere."""
    kernel = _with_indicators(_without_powers_of_zero(kernel, setting))
    if kinds := [variable.symbol.kind for variable in kernel.over if variable.symbol.kind in _WITHOUT_MEASURE]:
        raise NoClosedForm(f"no rule covers a variable of the kind {kinds[0].value}")
    solution = _Orders(setting, integrate_one).run(kernel)
    if solution is not None and solution.conditions and len(kernel.over) > 1:
        solution = _with_fewer_conditions(solution, kernel, setting)
    if solution is None and (scalars := unrolled(kernel)) is not None:
        solution = _Orders(setting, integrate_one).run(scalars)
    if solution is None and last_resort:
        solution = _Orders(setting, lambda *problem: integrate_one(*problem) or by_sympy(*problem)).run(kernel)
    if solution is None:
        names = ", ".join(variable.symbol.name.replace("#", "i") for variable in kernel.over)
        raise NoClosedForm(f"no rule gives the integral over {names}")
    return solution


def _without_powers_of_zero(kernel: Kernel, setting: Setting) -> Kernel:
    """Write 0^x as cases: 1 at x = 0, and 0 beyond. The rules would take the logarithm of the base."""
    symbols = [variable.symbol for variable in kernel.over]

    def as_cases(node: Expr) -> Expr:
        if not isinstance(node, Pow) or not depends_on(node.exponent, *symbols) or depends_on(node.base, *symbols):
            return node
        if is_positive(node.base) or not is_scalar(node) or not setting.is_zero(node.base):
            return node
        at_zero, beyond = Relation("=", node.exponent, ZERO), Relation(">", node.exponent, ZERO)
        return Cases((Branch(ONE, (at_zero,)), Branch(ZERO, (beyond,))))

    return replace(kernel, body=rewrite(kernel.body, as_cases))


def _with_indicators(kernel: Kernel) -> Kernel:
    """Move a region that is given for each member of a family into the body, as a product of indicators."""
    factors = []
    for assumption in (item for item in kernel.region if item.family):
        factor = where(ONE, assumption.relation)
        for index in reversed(assumption.family):
            if index.within is None:
                raise NoClosedForm("no rule covers a region that is given for an index without a range")
            factor = Fold("product", factor, index.symbol, index.within)
        factors.append(factor)
    region = tuple(item for item in kernel.region if not item.family)
    return replace(kernel, body=mul(kernel.body, *factors), region=region) if factors else kernel


def _with_fewer_conditions(solution: Solution, kernel: Kernel, setting: Setting) -> Solution:
    """Integrate again with `integrate_at_peak` first, and take that answer if it needs fewer conditions.

    If both end in the same rule, the first answer's formula is kept, as the other is longer.
    """
    by_peaks = _Orders(setting, lambda *problem: integrate_at_peak(*problem) or integrate_one(*problem)).run(kernel)
    if by_peaks is None or len(by_peaks.conditions) >= len(solution.conditions):
        return solution
    return (
        replace(by_peaks, value=solution.value, steps=solution.steps)
        if solution.steps[-1:] == by_peaks.steps[-1:]
        else by_peaks
    )


def integrate_one(body: Expr, variable: Variable, setting: Setting) -> Solution | None:
    """The integral over one variable of any shape and kind, by the first of its methods that gives one."""
    if not depends_on(body, variable.symbol) and setting.is_zero(body):
        return Solution(ZERO, one_signed=True)
    for method in _methods(variable):
        try:
            solution = by_cases(partial(method, body, variable), setting)
        except Unsupported:
            continue
        if solution is not None:
            return solution
    return None


def _methods(variable: Variable) -> Iterator[Method]:
    """The methods that suit the variable's shape and kind, in the order in which they are tried."""
    x = variable.symbol
    # None suits a variable that runs over a named set.
    if not isinstance(variable.within, Range | None):
        return
    if not variable.family:
        yield _by_own_normaliser
    if is_scalar(x) and not variable.family:
        # At size 1, these four kinds have only one or two points.
        if x.kind in (Kind.SPHERE, Kind.STIEFEL):
            yield _at_both_signs
            return
        if x.kind in (Kind.SIMPLEX, Kind.CORRELATION):
            yield _at_one
        else:
            yield integrate_whole if x.kind in DISCRETE else integrate_real
        yield _if_mixture
        return
    is_unrestricted = not variable.family and variable.within is None
    if is_unrestricted and x.kind in _BY_KIND:
        yield _BY_KIND[x.kind]
    if variable.family or x.kind in (Kind.REAL, Kind.POSITIVE, Kind.NONNEGATIVE, *DISCRETE):
        yield partial(integrate_entries, integrate=integrate_one)
    if is_unrestricted and x.kind in _AFTER_ENTRIES:
        yield _AFTER_ENTRIES[x.kind]
    yield partial(under_sums, integrate=integrate_one)
    yield _inside_indicators


_BY_KIND: dict[Kind, Method] = {
    Kind.REAL: integrate_elliptical,
    Kind.SPD: integrate_definite,
    Kind.SYMMETRIC: integrate_symmetric,
    Kind.SPHERE: integrate_frames,
    Kind.STIEFEL: integrate_frames,
    Kind.CORRELATION: integrate_correlation,
    Kind.SIMPLEX: integrate_simplex,
    Kind.NATURAL: integrate_composition,
}
_AFTER_ENTRIES: dict[Kind, Method] = {Kind.REAL: integrate_in_matrix_form}
_AFTER_ENTRIES |= dict.fromkeys((Kind.POSITIVE, Kind.NONNEGATIVE, Kind.NATURAL), integrate_by_total)


def _at_one(body: Expr, variable: Variable, _: Setting) -> Solution:
    """The body at 1, which is the only point of a simplex or a correlation matrix of size 1."""
    return Solution(substitute(body, {variable.symbol.name: ONE}), one_signed=True)


def _at_both_signs(body: Expr, variable: Variable, _: Setting) -> Solution:
    """The sum of the body at 1 and -1, which are the two points of a sphere in one dimension."""
    return Solution(add(*(substitute(body, {variable.symbol.name: point}) for point in (ONE, MINUS_ONE))))


def _by_own_normaliser(body: Expr, variable: Variable, setting: Setting) -> Solution | None:
    """Match c f(x) / ∫ f(y) dy, whose integral is c.

    Such a kernel has a value only where the integral of f exists, so no rule and no condition is needed.
    """
    x = variable.symbol
    for factor in all_factors(body):
        denominator = factor.base if isinstance(factor, Pow) and factor.exponent == MINUS_ONE else ONE
        for node in all_factors(denominator):
            if not isinstance(node, Integral | Fold) or not is_analytic(node) or depends_on(node, x):
                continue
            bound = Variable(node.variable, node.within)
            if is_scalar(x):
                counts = isinstance(node, Fold) or bound.symbol.kind in DISCRETE
                is_alike = range_of(bound) == range_of(variable) and counts == (x.kind in DISCRETE)
            else:
                is_alike = bound == replace(variable, symbol=replace(x, name=node.variable.name))
            if is_alike:
                ratio = setting.with_variables(variable).simplify(
                    div(body, substitute(node.body, {bound.symbol.name: x}))
                )
                if not depends_on(ratio, x):
                    return Solution(mul(ratio, node), steps=("its own normalising constant",))
    return None


def _inside_indicators(body: Expr, variable: Variable, setting: Setting) -> Solution | None:
    """Take the indicators of the parameters alone, such as that of a multinomial's total, out of the integral."""
    factors, fixed = [], list[Relation]()
    for formula, region in map(region_of, all_factors(body)):
        fixed += [relation for relation in region if not depends_on(relation, variable.symbol)]
        factors.append(where(formula, *(relation for relation in region if relation not in fixed)))
    if not fixed:
        return None
    unknown = [relation for relation in fixed if not setting.holds(relation)]
    try:
        solution = integrate_one(mul(*factors), variable, setting)
    except Divergent:
        return None
    return solution and (
        replace(solution.only_sufficient(), value=where(solution.value, *unknown)) if unknown else solution
    )


def _if_mixture(body: Expr, variable: Variable, setting: Setting) -> Solution | None:
    """`under_sums` for a scalar that stands in a sum over an index. The scalar search splits any other sum itself."""
    is_mixture = any(isinstance(node, Fold) and depends_on(node, variable.symbol) for node in subtrees(body))
    return under_sums(body, variable, setting, integrate_one) if is_mixture else None


class _Orders:
    """A depth-first search for an order of the variables in which `method` gives each integral."""

    def __init__(self, setting: Setting, method: Method) -> None:
        self.setting, self.method, self.attempts = setting, method, 0

    def run(self, kernel: Kernel) -> Solution | None:
        """The iterated integral. It is `unchecked` if the kernel may change sign, as the order may then matter."""
        over, region = _independent(kernel)
        solution = reconciled(self._remaining(kernel.body, over, region), self.setting)
        if (
            solution is not None
            and len(over) > 1
            and not solution.one_signed
            and not self._fubini(kernel.body, over, region)
        ):
            return replace(solution, unchecked=True)
        return solution

    def _fubini(self, body: Expr, over: tuple[Variable, ...], region: tuple[Relation, ...]) -> bool:
        """Whether the order of integration is known not to matter."""
        return one_signed(Kernel(body, over, self.setting.givens, tuple(map(Assumption, region))), self.setting)

    def _remaining(self, body: Expr, over: tuple[Variable, ...], region: tuple[Relation, ...]) -> Solution | None:
        """Try each variable as the innermost one, and integrate its result over the others.

        An order is given up if the innermost integral has a condition on the other variables. The result is None if no
        order works, or once `attempts`, which counts over the whole search, is used up.
        """
        if not over:
            return Solution(body, one_signed=True)
        for variable in sorted(over, key=partial(_priority, region=region)):
            self.attempts += 1
            if self.attempts > MOST_ATTEMPTS:
                return None
            others = tuple(other for other in over if other is not variable)
            bounds = tuple(relation for relation in region if depends_on(relation, variable.symbol))
            outer_region = tuple(relation for relation in region if relation not in bounds)
            setting = self.setting.with_variables(*others).assuming(*outer_region)
            try:
                innermost = self.method(where(body, *bounds), variable, setting)
            except Divergent:
                # An inner integral that is infinite everywhere leaves the whole one without a value, in any order.
                if not outer_region:
                    raise
                continue
            symbols = [other.symbol for other in others]
            if innermost is None or any(depends_on(condition.relation, *symbols) for condition in innermost.conditions):
                continue
            outer_setting = self.setting
            self.setting = outer_setting.assuming_all(innermost.conditions)
            # Outside conditions that are only sufficient, nothing is known of what remains.
            all_necessary = all(condition.necessary for condition in innermost.conditions)
            try:
                solution = self._remaining(innermost.value, others, outer_region)
            except Divergent:
                if all_necessary:
                    raise
                continue
            finally:
                self.setting = outer_setting
            if solution is not None:
                solution = solution if all_necessary else solution.only_sufficient()
                return combined(solution.value, [innermost, solution], innermost.one_signed and solution.one_signed)
        return None


def _priority(variable: Variable, region: tuple[Relation, ...]) -> int:
    """The variable's rank in the order that is tried first, lowest first.

    Unbounded real arrays and then scalars lead, as a Gaussian integral leaves a kernel of the same kind. A variable
    that has a power in the region comes last, as its bounds would be roots.
    """
    x = variable.symbol
    if any(isinstance(node, Pow) and depends_on(node, x) for node in subtrees(*region)):
        return 3
    if x.kind is not Kind.REAL or variable.within is not None:
        return 2
    return 1 if is_scalar(x) else 0


def _independent(kernel: Kernel) -> tuple[tuple[Variable, ...], tuple[Relation, ...]]:
    """The variables and the region, to which any range that depends on another variable is moved."""
    symbols = [variable.symbol for variable in kernel.over]
    over, region = [], [assumption.relation for assumption in kernel.region]
    for variable in kernel.over:
        within, x = variable.within, variable.symbol
        if isinstance(within, Range) and depends_on(within, *symbols) and is_scalar(x) and not variable.family:
            whole = x.kind in DISCRETE
            bounds = (
                Relation(">=" if whole else ">", x, within.lower),
                Relation("<=" if whole else "<", x, within.upper),
            )
            region += [bound for bound in bounds if not sign_of_infinity(bound.right)]
            variable = replace(variable, within=None)
        over.append(variable)
    return tuple(over), tuple(region)
