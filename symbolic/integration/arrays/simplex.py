"""Integrals over a simplex, sums over the vectors of counts that have a given total, and what reduces to those."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeGuard

import flint

from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.integration.arrays.elliptical import by_degree, kronecker
from eqcheck.symbolic.integration.arrays.entrywise import Separated, separated
from eqcheck.symbolic.integration.arrays.words import Words
from eqcheck.symbolic.integration.matching import HIGHEST_MOMENT, applied, by_entries, with_one_ratio
from eqcheck.symbolic.integration.mixtures import under_sums
from eqcheck.symbolic.integration.positivity import one_signed
from eqcheck.symbolic.integration.rules import Rule
from eqcheck.symbolic.integration.rules.arrays import DIRICHLET, DRAWS, MULTINOMIAL, POLYA
from eqcheck.symbolic.integration.scalars.continuous import integrate_real
from eqcheck.symbolic.integration.scalars.discrete import integrate_whole
from eqcheck.symbolic.integration.setting import Setting
from eqcheck.symbolic.integration.solution import Solution, combined, over_index
from eqcheck.symbolic.integration.terms import Collector, Monomial, Term, argument_of, region_of
from eqcheck.symbolic.problem import Kernel, Variable
from eqcheck.symbolic.tree.build import add, div, mul, power, sub, trace, transpose, where, whole_number
from eqcheck.symbolic.tree.nodes import (
    MINUS_ONE,
    ONE,
    TWO,
    ZERO,
    Add,
    Call,
    Entry,
    Expr,
    Filled,
    Fold,
    Kind,
    Mul,
    Operand,
    Pow,
    Range,
    Relation,
    Shape,
    Symbol,
    call,
)
from eqcheck.symbolic.tree.shapes import shape
from eqcheck.symbolic.tree.walk import depends_on, free_names, fresh, replaced, rewrite, substitute, subtrees


def integrate_simplex(body: Expr, variable: Variable, setting: Setting) -> Solution | None:
    """The integral over a simplex of a Dirichlet kernel, or of a sum of such kernels."""
    return _with_sums_outside(body, variable, setting, _dirichlet)


def integrate_composition(body: Expr, variable: Variable, setting: Setting) -> Solution | None:
    """A sum over the vectors of natural numbers that have a given total, which an indicator in the kernel states."""
    x, collector = variable.symbol, Collector(variable, setting)
    for base, _ in collector.term(body).factors:
        value, region = region_of(base)
        for equation in (relation for relation in region if relation.operator == "="):
            if (total := fixed_total(collector.terms(sub(equation.left, equation.right)), x)) is not None:
                inside = replaced(body, base, where(value, *(other for other in region if other is not equation)))
                return _with_sums_outside(inside, variable, setting, partial(_counts, n=total))
    return None


def integrate_by_total(body: Expr, variable: Variable, setting: Setting) -> Solution | None:
    """A function of the entries' total t times a product over them: at a fixed t, and then over t (Liouville).

    Positive entries are x = t s with s on the simplex, and the Jacobian is t^(p - 1) for p entries. For counts, the
    inner sum is over the vectors whose total is t.
    """
    x = variable.symbol
    t = fresh(Symbol("t", x.kind), setting.names | free_names(body))
    formula, region = region_of(rewrite(body, lambda node: t if _is_total(node, x) else node))
    # It takes a vector whose total occurs, in a region that bounds nothing but the total.
    if x.shape[1] != ONE or not depends_on(where(formula, *region), t) or depends_on(where(ONE, *region), x):
        return None
    inner = setting.with_variables(Variable(t))
    if x.kind is Kind.NATURAL:
        at_total = _with_sums_outside(formula, variable, inner, partial(_counts, n=t))
    else:
        shares = replace(x, kind=Kind.SIMPLEX)
        scaled = rewrite(formula, lambda node: mul(t, replace(node, arg=shares)) if _is_entry(node, x) else node)
        # Only entries were scaled, and x also stands as a whole.
        if x in subtrees(scaled):
            return None
        at_total = integrate_simplex(mul(power(t, sub(x.shape[0], 1)), scaled), Variable(shares), inner)
    if at_total is None or any(depends_on(condition.relation, t) for condition in at_total.conditions):
        return None
    integrate = integrate_whole if x.kind is Kind.NATURAL else integrate_real
    solution = integrate(
        where(inner.simplify(at_total.value), *region), Variable(t), setting.assuming_all(at_total.conditions)
    )
    if solution is None:
        return None
    # This is an order of integration, which matters if the kernel changes sign.
    keeps_sign = solution.one_signed and at_total.one_signed
    solution = combined(solution.value, [at_total, solution.only_sufficient()], keeps_sign).after("fixing the total")
    return replace(
        solution, unchecked=not (keeps_sign or one_signed(Kernel(body, (variable,), setting.givens), setting))
    )


def _is_entry(node: Expr, x: Symbol) -> TypeGuard[Entry]:
    return isinstance(node, Entry) and node.arg == x


def _is_total(node: Expr, x: Symbol) -> bool:
    """Whether the node is the sum of all the entries of x."""
    match node:
        case Fold("sum", body, index, within):
            return body == Entry(x, index) and within == Range(ONE, x.shape[0])
    return False


def fixed_total(terms: list[Term], x: Symbol) -> Expr | None:
    """The total of x's entries at which these terms add up to 0, if they are a line in that total."""
    constant = add(*(term.coefficient for term in terms if not term.factors))
    match [term for term in terms if term.factors]:
        case [Term(slope, ((total, exponent),))] if exponent == ONE and _is_total(total, x):
            return div(mul(-1, constant), slope)
    return None


_Method = Callable[[Term, Variable, Setting], Solution | None]


def _with_sums_outside(body: Expr, variable: Variable, setting: Setting, method: _Method) -> Solution | None:
    """Apply the method to each term, and under each sum that is a factor."""
    term = Collector(variable, setting).term(body)
    if any(isinstance(base, Add) or (isinstance(base, Fold) and base.operator == "sum") for base, _ in term.factors):
        return under_sums(body, variable, setting, partial(_with_sums_outside, method=method))
    solution = method(term, variable, setting)
    return solution and solution.times(term.coefficient)


class _EntryPowers(NamedTuple):
    """The factor x_j^exponent (log x_j)^logs."""

    exponent: Expr = ZERO
    logs: int = 0


def _singled_out(extra: Monomial, x: Symbol, setting: Setting) -> dict[Expr, _EntryPowers]:
    """The extra factors as powers of single entries and of their logarithms, by the entry's index.

    Raises Unsupported for any other factor, and Ambiguous if two of the indices may be equal.
    """
    powers: dict[Expr, _EntryPowers] = {}
    for base, exponent in extra:
        logged, times = argument_of("log", base), whole_number(exponent) or 0
        entry = logged or base
        if not isinstance(entry, Entry) or entry.arg != x or (logged and not 0 < times <= HIGHEST_MOMENT):
            raise Unsupported("a factor is no power of an entry")
        so_far = powers.get(entry.row, _EntryPowers())
        powers[entry.row] = so_far._replace(logs=times) if logged else so_far._replace(exponent=exponent)
    if not all(setting.decide(Relation("!=", *pair)) for pair in itertools.combinations(powers, 2)):
        raise Unsupported("two entries coincide")
    return powers


def _rising(a: Expr, steps: Expr) -> Expr:
    """a (a + 1) ... (a + steps - 1)."""
    return div(call("gamma", add(a, steps)), call("gamma", a))


def _falling(a: Expr, steps: Expr) -> Expr:
    """a (a - 1) ... (a - steps + 1), where `steps` is a number."""
    return mul(*(sub(a, step) for step in range(whole_number(steps) or 0)))


def _entrywise_rule(
    rule: Rule, weight: Expr, parts: Separated, setting: Setting, **values: Expr
) -> tuple[Solution | None, Callable[[Expr], Expr], Expr]:
    """Apply a rule whose vector a has the entries `weight`. Also give a_j as a function of j, and the sum of a."""
    index, within = parts.index.symbol, parts.index.within
    assert isinstance(within, Range)
    values |= {"a": by_entries(weight, index, within.upper), "p": within.upper, "j": index}
    solution = applied(rule, values, setting, not parts.extra, (parts.index,))
    return solution, lambda place: substitute(weight, {index.name: place}), Fold("sum", weight, index, within)


def _is_in_words(extra: Monomial) -> bool:
    """Whether an extra factor is written with the whole vector, as x'Ax is, and not with its entries."""
    return any(isinstance(base, Mul) or argument_of("trace", base) for base, _ in extra)


def as_vector(entry: Expr, index: Symbol, of_shape: Shape) -> Expr:
    """The vector whose entry at `index` is `entry`: 2 a_j + 1 gives 2 a + 1. May raise Unsupported."""
    match entry:
        case _ if not depends_on(entry, index):
            return mul(entry, Filled(1, of_shape))
        case Entry(vector, row) if row == index and shape(vector) == of_shape and not depends_on(vector, index):
            return vector
        case Add(terms):
            return add(*(as_vector(term, index, of_shape) for term in terms))
        case Mul((*fixed, last)) if not depends_on(mul(*fixed), index):
            return mul(*fixed, as_vector(last, index, of_shape))
    raise Unsupported("the weights are no vector")


def _mean_in_words(
    parts: Separated, weight: Expr, words: Words, scale: Callable[[Expr], Expr], excess: Operand, counts: bool = False
) -> Expr:
    """The mean of the extra factors, if they are a quadratic in the whole vector x and the weights are a vector a.

    E x is scale(1) a, and E x x' is scale(2) (a a' + excess diag(a)). For `counts` the second is only the factorial
    moment, so diag(E x) is added.
    """
    a = as_vector(weight, parts.index.symbol, words.x.shape)
    constant, linear, square = by_degree(Term(ONE, parts.extra).tree, words)
    spread = mul(add(mul(scale(TWO), excess), scale(ONE) if counts else 0), call("diag", a))
    second = add(mul(scale(TWO), a, transpose(a)), spread)
    return words.finished(
        add(
            *(part.summed(ONE) for part in constant),
            mul(scale(ONE), mul(words.gradient(linear), a)),
            trace(mul(kronecker(square, words)[0], second)) if square else 0,
        )
    )


def dirichlet_weight(parts: Separated, setting: Setting) -> tuple[Expr, Expr] | None:
    """The c and a for which each entry's factor is c y^(a - 1), if it is such a power."""
    inner = setting.with_variables(parts.index)
    factor = Collector(parts.entry, inner).term(parts.per_entry)
    if any(base != parts.entry.symbol for base, _ in factor.factors):
        return None
    return factor.coefficient, inner.simplify(add(1, *(exponent for _, exponent in factor.factors)))


def _dirichlet(term: Term, variable: Variable, setting: Setting) -> Solution | None:
    """Match ∏_j c_j x_j^(a_j - 1) on the simplex, times a quadratic in x or powers and logarithms of single entries."""
    parts = separated(term, variable, setting)
    if (power_of_each := dirichlet_weight(parts, setting)) is None:
        return None
    coefficient, weight = power_of_each
    solution, weight_at, total = _entrywise_rule(DIRICHLET, weight, parts, setting)
    constant = over_index(Solution(coefficient), "product", parts.index).value
    if solution is not None and _is_in_words(parts.extra):
        mean = _mean_in_words(parts, weight, Words(variable.symbol, setting), lambda k: div(1, _rising(total, k)), 1)
        return replace(solution.only_sufficient().times(mul(constant, mean)), one_signed=False)
    entries = _singled_out(parts.extra, variable.symbol, setting)
    raised_weights = (add(weight_at(place), powers.exponent) for place, powers in entries.items())
    if solution is None or not all(map(setting.positive, raised_weights)):
        return None
    mean = _dirichlet_moment(entries, weight_at, total, setting) if entries else ONE
    # With one entry there is nothing to integrate over, so nothing diverges.
    return replace(solution.only_sufficient().times(mul(constant, mean)), one_signed=not entries)


def _dirichlet_moment(
    entries: dict[Expr, _EntryPowers], weight_at: Callable[[Expr], Expr], total: Expr, setting: Setting
) -> Expr:
    """E ∏ x_j^e_j is ∏ rising(a_j, e_j) / rising(Σ a, Σ e). Each factor log x_j is one derivative of that by e_j."""
    exponents = {place: fresh(Symbol(f"e_{{{number}}}"), setting.names) for number, place in enumerate(entries)}
    above = mul(*(_rising(weight_at(place), e) for place, e in exponents.items()))
    mean = div(above, _rising(total, add(*exponents.values())))
    for place, e in exponents.items():
        for _ in range(entries[place].logs):
            mean = setting.with_variables(*map(Variable, exponents.values())).derivative(mean, e)
    return substitute(mean, {e.name: entries[place].exponent for place, e in exponents.items()})


def _counts(term: Term, variable: Variable, setting: Setting, n: Expr) -> Solution | None:
    """Match a kernel of `count_family` on the counts with the total n, times a quadratic in x or powers of entries.

    With that family's weights a and its `grown`, the factorial moment E ∏ falling(x_j, k_j) is
    falling(n, Σ k) ∏ grown(a_j, k_j) / grown(Σ a, Σ k).
    """
    parts = separated(term, variable, setting)
    collector = Collector(parts.entry, setting.with_variables(parts.index))
    factor = with_one_ratio(collector.term(parts.per_entry), collector)
    if setting.simplify(n) == ONE and not any(argument_of("gamma", base) for base, _ in factor.factors):
        # In a single trial each factorial is 1, and goes unwritten.
        factor = with_one_ratio(collector.term(div(parts.per_entry, call("gamma", add(collector.x, 1)))), collector)
    family = count_family(factor.factors, collector)
    if family is None or not setting.is_integer(n) or setting.weak_sign(n) != 1:
        return None
    rule, weight, grown = family
    solution, weight_at, total = _entrywise_rule(rule, weight, parts, setting, n=n)
    # The kernel of DRAWS is a binomial coefficient, which has a factor a_j! that `count_family` does not match.
    constant = div(factor.coefficient, call("gamma", add(weight, 1))) if rule is DRAWS else factor.coefficient
    solution = solution and solution.times(over_index(Solution(constant), "product", parts.index).value)
    if solution is not None and _is_in_words(parts.extra):
        words, excess = Words(variable.symbol, setting), sub(grown(ONE, TWO), 1)
        mean = _mean_in_words(parts, weight, words, lambda k: div(_falling(n, k), grown(total, k)), excess, counts=True)
        return replace(solution.times(mean), one_signed=False)
    # Otherwise the extra factors must be small whole powers of entries, without logarithms.
    entries = _singled_out(parts.extra, variable.symbol, setting)
    orders = [whole_number(powers.exponent) or 0 for powers in entries.values() if not powers.logs]
    if solution is None or len(orders) < len(entries) or not all(0 < order <= HIGHEST_MOMENT for order in orders):
        return None

    # x^m is the sum over k of S(m, k) falling(x, k), with Stirling's numbers of the second kind.
    def stirling_term(steps: tuple[int, ...]) -> Expr:
        return mul(
            math.prod(int(flint.fmpz.stirling_s2(*pair)) for pair in zip(orders, steps, strict=True)),
            _falling(n, add(*steps)),
            *(grown(weight_at(place), add(step)) for place, step in zip(entries, steps, strict=True)),
            div(1, grown(total, add(*steps))) if steps else ONE,
        )

    all_steps = itertools.product(*(range(1, order + 1) for order in orders))
    return solution.times(add(*map(stirling_term, all_steps)))


def count_family(factors: Monomial, collector: Collector) -> tuple[Rule, Expr, Callable[[Expr, Expr], Expr]] | None:
    """From the factors for one entry y: the rule, its weight a, and the function `grown` of its factorial moments.

    a^y / y!                  MULTINOMIAL, with powers
    Γ(y + a) / y!             POLYA, with rising factorials; a constant has a = 1
    1 / (y! Γ(a - y + 1))     DRAWS, with falling factorials
    """
    y, setting = collector.x, collector.setting
    factorial = collector.term(div(1, call("gamma", add(y, 1)))).factors[0]
    others = [item for item in factors if item != factorial]
    if not factors:
        return POLYA, ONE, _rising
    if factorial not in factors or len(others) > 1:
        return None
    match others:
        case []:
            return MULTINOMIAL, ONE, power
        case [(Pow(ratio, index), _)] if index == y:
            return MULTINOMIAL, ratio, power
        case [(Call("gamma", (arg,)), exponent)] if line := collector.polynomial(arg, 1):
            if exponent == ONE and line[1] == ONE:
                return POLYA, line[0], _rising
            if exponent == MINUS_ONE and setting.is_zero(add(line[1], 1)):
                return DRAWS, setting.simplify(sub(line[0], 1)), _falling
    return None
