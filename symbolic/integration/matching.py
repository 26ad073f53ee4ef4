"""Matching a collected kernel to a rule, and applying the rule.

A rule's kernel and the given one are both collected into powers of bases (see `terms.py`). Pairing the bases gives
equations for the rule's parameters, which are solved one at a time. For example, x^(a - 1) exp(-b x) against x^2 exp(-x
/ s) gives a - 1 = 2 and -b = -1 / s.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import TypeAlias

from eqcheck.symbolic.deadline import NEVER
from eqcheck.symbolic.errors import Divergent, Unsupported
from eqcheck.symbolic.integration.phrasing import plainest
from eqcheck.symbolic.integration.ranges import range_of, sign_of_infinity
from eqcheck.symbolic.integration.rules import Rule
from eqcheck.symbolic.integration.setting import Setting
from eqcheck.symbolic.integration.solution import Condition, Solution
from eqcheck.symbolic.integration.terms import Collector, Monomial, Term, argument_of
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.problem import Assumption, Kernel, Variable
from eqcheck.symbolic.tree.build import div, mul, power, sub, whole_number
from eqcheck.symbolic.tree.nodes import (
    DISCRETE,
    ONE,
    ZERO,
    Add,
    Apply,
    Call,
    Entry,
    Expr,
    Kind,
    Pow,
    Range,
    Relation,
    Symbol,
    call,
)
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import (
    N,
    depends_on,
    free_names,
    has_complex_parts,
    rewrite,
    substitute,
)

HIGHEST_MOMENT = 12
_COST_OF_A_MATCH = 140
"""In microseconds."""
_PLACE = Symbol("#", Kind.DIMENSION)

_Equations: TypeAlias = tuple[tuple[Expr, Expr], ...]
"""Each pairs an expression in the rule's parameters with what it must equal."""


@dataclass(frozen=True)
class Pattern:
    """A kernel in one scalar, collected, whose parameters a match solves for."""

    collector: Collector
    term: Term
    within: Range

    @staticmethod
    def of(kernel: Kernel, assumed: Sequence[Relation] = ()) -> Pattern:
        """The pattern of a kernel in one scalar. Its region, if it has one, is an upper bound such as k ≤ n."""
        (variable,) = kernel.over
        within = range_of(variable)
        for assumption in kernel.region:
            within = Range(within.lower, assumption.relation.right)
        setting = Setting(kernel.givens, NEVER).assuming(*assumed)
        collector = Collector(replace(variable, within=within), setting, literally=True)
        return Pattern(collector, with_one_ratio(collector.term(kernel.body), collector), within)

    def equations_of_ends(self, collector: Collector) -> _Equations | None:
        """The equations that make the pattern's range the collector's, or None if their fixed ends differ."""
        within = range_of(collector.variable)
        ends = ((self.within.lower, within.lower), (self.within.upper, within.upper))
        if any(sign_of_infinity(wanted) != sign_of_infinity(given) for wanted, given in ends):
            return None
        finite = tuple(pair for pair in ends if not sign_of_infinity(pair[0]))
        fixed = (sub(wanted, given) for wanted, given in finite if not free_names(wanted))
        return finite if all(map(collector.setting.is_zero, fixed)) else None

    def parameters_for(self, term: Term, collector: Collector) -> Iterator[dict[str, Expr]]:
        """The values of its parameters at which it is proportional to the term, on the collector's range."""
        if (ends := self.equations_of_ends(collector)) is None:
            return
        unifier = _Unifier(self.collector, collector)
        for equations, extra in unifier.factors(self.term.factors, with_one_ratio(term, collector).factors):
            collector.setting.deadline.check(_COST_OF_A_MATCH)
            if not extra and (values := unifier.solved((*ends, *equations))) is not None:
                yield values


@cache
def _pattern(rule: Rule) -> Pattern:
    return Pattern.of(rule.problem, rule.validity)


def with_one_ratio(term: Term, collector: Collector) -> Term:
    """For a whole number k, merge all the factors of the form z^k into one: 2^k exp(-k) is (2 / e)^k."""
    k = collector.x
    if k.kind not in DISCRETE:
        return term
    ratios, others = [], []
    for base, exponent in term.factors:
        if isinstance(base, Pow) and base.exponent == k:
            ratios.append(power(base.base, exponent))
        elif argument_of("exp", base) == k:
            ratios.append(call("exp", exponent))
        else:
            others.append((base, exponent))
    ratio = collector.setting.simplify(mul(*ratios))
    return Term(term.coefficient, tuple(others) if ratio == ONE else ((Pow(ratio, k), ONE), *others))


def best_match(rules: Sequence[Rule], term: Term, collector: Collector) -> Solution | None:
    """The plainest answer of a rule that fits the term on the collector's range. Raises Divergent if one says so."""
    best = None
    for solution in _matches(rules, term, collector):
        if not solution.cost:
            return solution
        best = solution if best is None or solution.cost < best.cost else best
    return best


def _matches(rules: Sequence[Rule], term: Term, collector: Collector) -> Iterator[Solution]:
    """For each rule that fits the term, its first answer. Factors that the rule lacks are tried as moments."""
    term = with_one_ratio(term, collector)
    for rule in rules:
        pattern = _pattern(rule)
        if (ends := pattern.equations_of_ends(collector)) is None:
            continue
        unifier = _Unifier(pattern.collector, collector)
        for equations, extra in unifier.factors(pattern.term.factors, term.factors):
            collector.setting.deadline.check(_COST_OF_A_MATCH)
            answer = unifier.moments(rule, pattern, equations, extra) if extra else rule.answer
            values = None if answer is None else unifier.solved((*ends, *equations))
            if answer is None or values is None:
                continue
            solution = applied(rule, values, collector.setting, decisive=not extra)
            if solution is not None:
                value = mul(term.coefficient, instantiated(div(answer, pattern.term.coefficient), values))
                solution = replace(solution, value=value)
                yield replace(solution, one_signed=False).after("moments") if extra else solution
                break


def applied(
    rule: Rule, values: Mapping[str, Expr], setting: Setting, decisive: bool = True, family: tuple[Variable, ...] = ()
) -> Solution | None:
    """The rule at these parameters, or None where its formula does not apply.

    It is not `decisive` where the kernel has further factors. A broken condition then shows no divergence, and the
    boundary of one that is met shows no convergence.

    Raises Divergent where a broken condition does show that. The conditions are to hold for all values of the indices
    in `family`.
    """
    # `entire` names the parameters that may be complex.
    complex_names = {name for name, value in values.items() if has_complex_parts(value)}
    if not complex_names <= set(rule.entire.split()):
        return None
    conditions, inner = [], setting.with_variables(*family)
    for relation in (instantiated(stated, values) for stated in rule.validity):
        holds = inner.holds(relation)
        if holds is False:
            return None
        if holds is None:
            conditions.append(Condition(Assumption(plainest(relation, inner), family), of_formula=True))
    needs = rule.convergence if decisive else tuple(map(_interior, rule.convergence))
    # In the rule's exceptional case, the integral may exist although a condition is broken.
    may_be_excepted = rule.unless and all(
        inner.holds(instantiated(stated, values)) is not False for stated in rule.exception
    )
    decisive = decisive and not may_be_excepted and not any(condition.narrows for condition in conditions)
    for stated in needs:
        relation = instantiated(stated, values)
        holds = inner.holds(relation)
        if holds is False:
            # A rule that is not sharp may converge on its condition's boundary.
            if decisive and (rule.sharp or inner.holds(_closure(relation)) is False):
                raise Divergent(
                    f"the {rule.name} of {rule.kernel} needs {latex(stated)}, which here is {latex(relation)}"
                )
            return None
        if holds is None:
            conditions.append(Condition(Assumption(plainest(relation, inner), family), decisive and rule.sharp))
    one_signed = rule.positive and not complex_names
    return Solution(instantiated(rule.answer, values), tuple(conditions), (rule.name,), one_signed, late=rule.late)


def _closure(relation: Relation) -> Relation:
    """The inequality with its boundary included."""
    return replace(relation, operator=">=" if ">" in relation.operator else "<=")


def _interior(relation: Relation) -> Relation:
    """The inequality with its boundary left out."""
    return replace(relation, operator=">" if ">" in relation.operator else "<")


def by_entries(entry: Expr, index: Symbol, size: Expr) -> Expr:
    """A value for a rule's vector, given by its entry at an index. `instantiated` turns the rule's a_j into that."""
    return Apply(_PLACE.name, (substitute(entry, {index.name: _PLACE}),), (size, ONE))


def instantiated(node: N, values: Mapping[str, Expr]) -> N:
    """A part of a rule with values put in. A matrix among them may have turned out to be 1 x 1."""

    def plain(expr: Expr) -> Expr:
        match expr:
            case Call("det", (arg,)) if is_scalar(arg):
                return arg
            case Entry(Apply(_PLACE.name, (entry,)), place):
                return substitute(entry, {_PLACE.name: place})
        return expr

    return rewrite(substitute(node, values), plain)


class _Unifier:
    """Finds the equations under which a rule's kernel is the given one.

    Throughout, `wanted` is the rule's side and `given` the problem's. The two may use the same names, so no expression
    mixes them before `solved` has a value for each parameter.
    """

    def __init__(self, wanted: Collector, given: Collector) -> None:
        self.wanted, self.given = wanted, given

    def factors(self, wanted: Monomial, given: Monomial) -> Iterator[tuple[_Equations, Monomial]]:
        """The ways to find the rule's factors among the given ones, each with the given factors that are left over.

        A factor of the rule may also be absent: z^k is 1 for z = 1, and x^(a - 1) is 1 for a = 1.
        """
        if not wanted:
            yield (), given
            return
        (base, exponent), later = wanted[0], wanted[1:]
        for place, (other, weight) in enumerate(given):
            for equations in self._base(base, other):
                for more, extra in self.factors(later, given[:place] + given[place + 1 :]):
                    yield (*equations, (exponent, weight), *more), extra
        absent: _Equations = ((exponent, ZERO),)
        if isinstance(base, Pow) and base.exponent == self.wanted.x:
            absent = ((base.base, ONE),)
        elif not free_names(exponent) or free_names(base) != {self.wanted.x.name}:
            return
        for more, extra in self.factors(later, given):
            yield (*absent, *more), extra

    def _base(self, wanted: Expr, given: Expr) -> Iterator[_Equations]:
        """The ways for two bases to be equal: as the variable, or as sums, ratios z^k or calls with equal parts."""
        match wanted, given:
            case Symbol(), Symbol() if given == self.given.x:
                yield ()
            case Add(), Add():
                yield from self._sums(self.wanted.terms(wanted), self.given.terms(given))
            case Pow(ratio, index), Pow(other, given_index) if index == self.wanted.x and given_index == self.given.x:
                yield ((ratio, other),)
            case Call(name, args), Call(other_name, others) if name == other_name:
                pairs = zip(map(self.wanted.terms, args), map(self.given.terms, others), strict=True)
                for choice in itertools.product(*(self._sums(*pair) for pair in pairs)):
                    yield tuple(itertools.chain(*choice))

    def _sums(self, wanted: Sequence[Term], given: Sequence[Term]) -> Iterator[_Equations]:
        """The ways to pair the terms of two sums. The rule's term may be absent if its coefficient is a parameter."""
        if len(wanted) < len(given):
            return
        if not wanted:
            yield ()
            return
        for place, term in enumerate(given):
            for equations, extra in self.factors(wanted[0].factors, term.factors):
                if not extra and all(free_names(left) or left == right for left, right in equations):
                    for more in self._sums(wanted[1:], [*given[:place], *given[place + 1 :]]):
                        yield (*equations, (wanted[0].coefficient, term.coefficient), *more)
        if free_names(wanted[0].coefficient):
            for more in self._sums(wanted[1:], given):
                yield ((wanted[0].coefficient, ZERO), *more)

    def solved(self, equations: _Equations) -> dict[str, Expr] | None:
        """The parameters, each from an equation that is linear in it once those before it are known."""
        values: dict[str, Expr] = {}
        waiting, setting = sorted(equations, key=lambda pair: len(free_names(pair[0]))), self.given.setting
        while waiting:
            ready = next((pair for pair in waiting if len(free_names(pair[0]) - set(values)) < 2), None)
            if ready is None:
                return None
            waiting.remove(ready)
            wanted, given = ready
            unknown = next(iter(free_names(wanted) - set(values)), None)
            if unknown is None:
                if not setting.is_zero(sub(substitute(wanted, values), given)):
                    return None
            else:
                offset, slope = (substitute(part, values) for part in self._line(wanted, unknown))
                values[unknown] = setting.plain(div(sub(given, offset), slope))
        return values

    def _line(self, expr: Expr, name: str) -> list[Expr]:
        """The offset and the slope of a part of the rule, as a line in the parameter of this name."""
        line = Collector(self.wanted.setting.givens.by_name[name], self.wanted.setting).polynomial(expr, 1)
        assert line is not None, "a rule's kernel must be linear in each parameter"
        return line

    def moments(self, rule: Rule, pattern: Pattern, equations: _Equations, extra: Monomial) -> Expr | None:
        """The rule's answer, differentiated so as to bring down the extra factors: logarithms of its own bases."""
        answer = rule.answer
        for statistic, exponent in extra:
            times = whole_number(exponent) or 0
            generator = (
                self._generating_parameter(pattern, equations, statistic) if 0 < times <= HIGHEST_MOMENT else None
            )
            if generator is None:
                return None
            parameter, factor = generator
            for _ in range(times):
                try:
                    answer = self.wanted.setting.simplify(
                        mul(factor, self.wanted.setting.derivative(answer, parameter))
                    )
                except Unsupported:
                    return None
        return answer

    def _generating_parameter(
        self, pattern: Pattern, equations: _Equations, statistic: Expr
    ) -> tuple[Symbol, Expr] | None:
        """A parameter a and a factor c with c dk/da = T k, where k is the rule's kernel and T the statistic.

        Then the integral of T k is c times the derivative of the rule's answer by a: differentiation under the integral
        sign. If k has the factor b(x)^(s a + r) and a stands nowhere else, T = log b(x) and c = 1/s. If it has a^x,
        T = x and c = a.
        """
        base = argument_of("log", statistic) or call("exp", statistic)
        for wanted, exponent in pattern.term.factors:
            if isinstance(wanted, Pow) and statistic == self.given.x and isinstance(wanted.base, Symbol):
                return wanted.base, wanted.base
            if not any(set(needed) <= set(equations) for needed in self._base(wanted, base)):
                continue
            others = [part for item in pattern.term.factors for part in item if part is not exponent]
            for name in sorted(free_names(exponent)):
                parameter = self.wanted.setting.givens.by_name[name].symbol
                if not any(depends_on(part, parameter) for part in (*others, pattern.within, pattern.term.coefficient)):
                    return parameter, div(1, self._line(exponent, name)[1])
        return None
