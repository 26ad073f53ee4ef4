"""Integrals over positive definite matrices and over correlation matrices.

Each matcher sorts the kernel into a `ConeKernel`, and reads the parameters of a rule in `rules/arrays.py` off its
parts. X is p by p throughout.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.integration.arrays.elliptical import symmetric_part
from eqcheck.symbolic.integration.arrays.wick import gaussian_mean
from eqcheck.symbolic.integration.arrays.words import Words, WordTerm, chain, matrix_sum
from eqcheck.symbolic.integration.matching import HIGHEST_MOMENT, applied, instantiated
from eqcheck.symbolic.integration.phrasing import length, plainest, shortest
from eqcheck.symbolic.integration.rules import Rule
from eqcheck.symbolic.integration.rules.arrays import BOUNDED_MATRIX_BETA, LKJ, LKJ_BY_BETAS, MATRIX_BETA, WISHART
from eqcheck.symbolic.integration.setting import Setting
from eqcheck.symbolic.integration.solution import Condition, Solution
from eqcheck.symbolic.integration.terms import Collector, Term, argument_of, region_of
from eqcheck.symbolic.problem import Assumption, Variable
from eqcheck.symbolic.tree.build import (
    add,
    determinant,
    div,
    identity,
    mul,
    neg,
    power,
    sub,
    trace,
    transpose,
    whole_number,
)
from eqcheck.symbolic.tree.nodes import HALF, ONE, ZERO, Expr, Kind, Relation, Symbol, call
from eqcheck.symbolic.tree.shapes import shape
from eqcheck.symbolic.tree.walk import depends_on, free_names, fresh, replaced, substitute


@dataclass
class ConeKernel:
    """The kernel |X|^power (log |X|)^logs exp(exponent) ∏ |M|^e times a polynomial, without its constant."""

    power: Expr = ZERO
    logs: int = 0
    exponent: list[WordTerm] = field(default_factory=list)
    determinants: list[tuple[Expr, Expr]] = field(default_factory=list)
    """The pairs (M, e)."""
    polynomial: Expr = ONE
    """All the other factors. Whoever uses it checks that it is a polynomial."""


def cone_kernel(term: Term, words: Words) -> ConeKernel:
    """Sort the term's factors by their parts. Raises Unsupported if an exponent is no polynomial in X and X^-1."""
    parts, det_x = ConeKernel(), call("det", words.x)
    for base, exponent in term.factors:
        if base == det_x:
            parts.power = exponent
        elif base == call("log", det_x) and 0 < (whole_number(exponent) or 0) <= HIGHEST_MOMENT:
            parts.logs = whole_number(exponent) or 0
        elif (inner := argument_of("exp", base)) is not None:
            parts.exponent += words.expand(mul(exponent, inner))
        elif (matrix := argument_of("det", base)) is not None:
            parts.determinants.append((matrix, exponent))
        else:
            parts.polynomial = mul(parts.polynomial, power(base, exponent))
    return parts


def integrate_correlation(body: Expr, variable: Variable, setting: Setting) -> Solution | None:
    """The integral of |X|^(a - 1) (log |X|)^k over the correlation matrices: the constant of the LKJ law."""
    x = variable.symbol
    term = Collector(variable, setting).term(body)
    parts = cone_kernel(term, Words(x, setting))
    if parts.exponent or parts.determinants or parts.polynomial != ONE:
        return None
    values = {"a": add(parts.power, 1), "p": x.shape[0]}
    forms = [_with_logs(rule, values, None, parts.logs, setting) for rule in (LKJ, LKJ_BY_BETAS)]
    # A 1 x 1 correlation matrix has no entry to integrate over, so nothing diverges.
    solutions = [form.only_sufficient().times(term.coefficient) for form in forms if form is not None]
    # Both forms are in print, and the algebra cannot turn one into the other.
    return min(solutions, key=lambda solution: length(setting.simplify(solution.value)), default=None)


def integrate_definite(body: Expr, variable: Variable, setting: Setting) -> Solution | None:
    """The integral over the positive definite X, as a Wishart or a matrix beta integral.

    If neither fits, X is replaced by its inverse, with the Jacobian |X|^-(p + 1). That covers the inverse Wishart.
    """
    x, collector = variable.symbol, Collector(variable, setting)
    formula, region = region_of(body)
    if region:
        return _below_a_matrix(collector.term(formula), region, Words(x, setting))
    term = collector.term(body)
    solution = _wishart_or_beta(term, Words(x, setting))
    if solution is None:
        jacobian = power(call("det", x), neg(add(x.shape[0], 1)))
        inverted = collector.term(mul(substitute(term.tree, {x.name: power(x, -1)}), jacobian))
        solution = _wishart_or_beta(inverted, Words(x, setting))
        return solution and solution.after("inverting the matrix")
    return solution


def _below_a_matrix(term: Term, region: tuple[Relation, ...], words: Words) -> Solution | None:
    """Match |X|^(a - (p + 1)/2) |C - X|^(b - (p + 1)/2), on the region where C - X is positive definite too."""
    (relation, *others), x, setting = region, words.x, words.setting
    if others or relation.operator[0] not in "<>" or shape(relation.left) != x.shape:
        return None
    gap = mul(1 if ">" in relation.operator else -1, sub(relation.left, relation.right))
    inner, parts = setting.with_variables(Variable(x)), cone_kernel(term, words)
    ceiling = inner.simplify(add(gap, x))
    if depends_on(ceiling, x) or parts.exponent or parts.polynomial != ONE:
        return None
    if not all(inner.is_zero(sub(matrix, gap)) for matrix, _ in parts.determinants):
        return None
    b = add(*(exponent for _, exponent in parts.determinants), div(add(x.shape[0], 1), 2))
    values = {"a": _shape_parameter(parts, words), "b": setting.simplify(b), "C": ceiling, "p": x.shape[0]}
    solution = _with_logs(BOUNDED_MATRIX_BETA, values, None, parts.logs, setting)
    return solution and solution.times(term.coefficient)


def _wishart_or_beta(term: Term, words: Words) -> Solution | None:
    """Match the matrix beta integral if the kernel has a determinant other than |X|, and else the Wishart integral."""
    try:
        parts = cone_kernel(term, words)
        solution = _matrix_beta(parts, words) if parts.determinants else _wishart(parts, words)
    except Unsupported:
        return None
    return solution and solution.times(term.coefficient)


def _shape_parameter(parts: ConeKernel, words: Words) -> Expr:
    """The a for which the kernel's power of |X| is a - (p + 1)/2."""
    return words.setting.simplify(add(parts.power, div(add(words.x.shape[0], 1), 2)))


def has_inverse(part: WordTerm, words: Words) -> bool:
    return any(words.inverse in word for word in (*part.cycles, part.word))


def _wishart(parts: ConeKernel, words: Words) -> Solution | None:
    """Match f(X) |X|^(a - (p + 1)/2) exp(-tr(B X) + c), for a polynomial f in X and X^-1.

    The integral is the Wishart integral times the mean of f. A moment of degree k in X^-1 exists only for a > (p - 1)/2
    + k.
    """
    setting, p = words.setting, words.x.shape[0]
    linear = [part for part in parts.exponent if words.degree(part)]
    if any(words.degree(part) > 1 or has_inverse(part, words) for part in linear):
        return None
    constant = add(*(part.summed(ONE) for part in parts.exponent if not words.degree(part)))
    rate = shortest(words.finished(symmetric_part(neg(words.gradient(linear)), setting)), setting)
    a = fresh(Symbol("a"), setting.names | free_names(parts.polynomial) | words.taken)
    shape_parameter = _shape_parameter(parts, words)
    moment, conditions = None, []
    if parts.polynomial != ONE:
        moment, inverse_degree = _wishart_mean(parts.polynomial, a, rate, words)
        moment_exists = Relation(">", shape_parameter, div(add(p, 2 * inverse_degree - 1), 2))
        if inverse_degree and setting.holds(moment_exists) is False:
            return None
        if inverse_degree and not setting.holds(moment_exists):
            conditions.append(Condition(Assumption(plainest(moment_exists, setting))))
    solution = _with_logs(
        WISHART, {"a": shape_parameter, "B": rate, "p": p}, None if moment is None else (a, moment), parts.logs, setting
    )
    return solution and replace(solution, conditions=(*solution.conditions, *conditions)).times(call("exp", constant))


def _wishart_mean(polynomial: Expr, a: Symbol, rate: Expr, words: Words) -> tuple[Expr, int]:
    """The polynomial's mean for the shape `a`, and its degree in the inverse.

    The entries of the inverse have second moments of the same pattern as those of a Wishart matrix with the scale
    2 B and m = 2a - p - 2 degrees of freedom, over (m + 2)(m + 1) m (m - 1) (von Rosen, 1988).
    """
    p, parts = words.x.shape[0], words.expand(polynomial)
    inverted = [part for part in parts if has_inverse(part, words)]
    if not inverted:
        return _moment(polynomial, mul(2, a), mul(HALF, power(rate, -1)), words), 0
    if any(words.degree(part) > 2 or any(words.x in cycle for cycle in part.cycles) for part in inverted):
        raise Unsupported("only the first two moments of the inverse are known")
    m = sub(mul(2, a), add(p, 2))
    first, second = ([part for part in inverted if words.degree(part) == degree] for degree in (1, 2))
    direct = _without_inverses([part for part in parts if part not in inverted], words)
    mean = add(
        _moment(direct, mul(2, a), mul(HALF, power(rate, -1)), words),
        div(trace(mul(rate, words.gradient(first))), sub(a, div(add(p, 1), 2))),
        div(
            _moment(_without_inverses(second, words), m, mul(2, rate), words), mul(*(add(m, k) for k in (2, 1, 0, -1)))
        ),
    )
    return words.finished(mean), 2 if second else 1


def _without_inverses(parts: list[WordTerm], words: Words) -> Expr:
    """The sum, with X in the place of its inverse."""
    total = add(*(part.summed(mul(*(trace(mul(*cycle)) for cycle in part.cycles))) for part in parts))
    return replaced(total, words.inverse, words.x)


def _moment(polynomial: Expr, freedom: Expr, scale: Expr, words: Words) -> Expr:
    """The mean of a polynomial in a Wishart matrix with these degrees of freedom and this scale.

    For a whole number m of degrees of freedom, the matrix is Z'Z for a Gaussian Z with m rows. The mean is a polynomial
    in m, so the same formula holds for any real number.
    """
    if not depends_on(polynomial, words.x):
        return polynomial
    count = fresh(Symbol("m", Kind.DIMENSION), words.taken | free_names(polynomial) | free_names(freedom))
    root = Words(Symbol(words.x.name, shape=(count, words.x.shape[0])), words.setting.with_variables(Variable(count)))
    squared = root.expand(substitute(polynomial, {words.x.name: mul(transpose(root.x), root.x)}))
    mean = root.setting.simplify(gaussian_mean(squared, root, identity(count), scale))
    return substitute(mean, {count.name: freedom})


def _with_logs(
    rule: Rule, values: dict[str, Expr], moment: tuple[Symbol, Expr] | None, logs: int, setting: Setting
) -> Solution | None:
    """The rule's value, times a moment, with `logs` factors of log |X| in the kernel.

    `moment` is a symbol for the rule's parameter a, and a mean in terms of that symbol. The kernel has the factor
    |X|^a, so each logarithm is one derivative of the whole value by a.
    """
    solution = applied(rule, values, setting, decisive=not logs and moment is None)
    if solution is None or (not logs and moment is None):
        return solution
    a, factor = moment or (fresh(Symbol("a"), setting.names | free_names(solution.value)), ONE)
    value = mul(factor, instantiated(rule.answer, {**values, "a": a}))
    for _ in range(logs):
        value = setting.with_variables(Variable(a)).derivative(value, a)
    return replace(solution, value=substitute(value, {a.name: values["a"]}), one_signed=False).after("moments")


def _matrix_beta(parts: ConeKernel, words: Words) -> Solution | None:
    """Match |X|^(a - (p + 1)/2) |K + L X R|^-s, for a p by p variable X and square L and R.

    The second determinant is |L| |R| |C + X|, where C = L^-1 K R^-1 is the rule's parameter.
    """
    if len(parts.determinants) != 1 or parts.exponent or parts.polynomial != ONE:
        return None
    (matrix, exponent), p = parts.determinants[0], words.x.shape[0]
    summands = words.expand(matrix)
    varying = [part for part in summands if words.degree(part)]
    # X must stand just once, in a plain product: not in a trace, and not under a sum.
    if len(varying) != 1 or varying[0].cycles or varying[0].indices or words.degree(varying[0]) != 1:
        return None
    word = varying[0].word
    (place,) = words.places(word)
    left, right = mul(varying[0].coefficient, chain(word[:place], p)), chain(word[place + 1 :], p)
    if word[place] != words.x or shape(left) != (p, p) or shape(right) != (p, p):
        return None
    constant = matrix_sum((part.summed(mul(*part.word)) for part in summands if not words.degree(part)), (p, p))
    offset = words.setting.plain(mul(power(left, -1), constant, power(right, -1)))
    values = {"a": _shape_parameter(parts, words), "s": neg(exponent), "C": offset, "p": p}
    solution = _with_logs(MATRIX_BETA, values, None, parts.logs, words.setting)
    return solution and solution.times(power(mul(determinant(left), determinant(right)), exponent))
