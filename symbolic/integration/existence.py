"""Whether a mean exists: its integral must converge absolutely.

Taking it over one variable after another gives a number for E[Y] even if Y is a normal with a random scale, and so a
Cauchy variable. Fubini's theorem needs E|f| to be finite. Here each inner mean of |f| is bounded by a sum of terms in
the other variables, by Tonelli's theorem where f keeps one sign, and else by Jensen's inequality E|f| <= sqrt(E f^2).
For a polynomial in a normal variable the two sides of that differ by a bounded factor (Nelson's hypercontractivity).
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from eqcheck.symbolic.errors import Divergent, Unsupported
from eqcheck.symbolic.integration.arrays.words import Words
from eqcheck.symbolic.integration.limits import towards
from eqcheck.symbolic.integration.positivity import one_signed
from eqcheck.symbolic.integration.ranges import range_of, sign_of_infinity
from eqcheck.symbolic.integration.setting import Ambiguous, Setting
from eqcheck.symbolic.integration.solution import Solution, Valueless, combined
from eqcheck.symbolic.integration.terms import HIGHEST_EXPANDED_POWER, Collector, Term
from eqcheck.symbolic.problem import Kernel, Variable
from eqcheck.symbolic.tree.analytic import is_analytic
from eqcheck.symbolic.tree.build import mul, power, trace, transpose, whole_number
from eqcheck.symbolic.tree.evident import is_positive
from eqcheck.symbolic.tree.nodes import HALF, ONE, Add, Call, Entry, Expr, Fold, Mul, Node, Pow, Symbol, Transpose
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import children, depends_on, free_names, subtrees

Mean = Callable[[Expr, Variable, Setting], Solution]
"""The mean over one variable or family."""

_POLYNOMIAL_MOMENTS = {"normal", "normal by scale", "multivariate normal", "matrix normal", "uniform", "Laplace"}
_POLYNOMIAL_MOMENTS |= {"Poisson", "Bernoulli", "binomial", "multinomial"}
"""Laws all of whose moments are polynomials in their parameters."""
_LIGHT_TAILS = {"exponential", "gamma", "chi-squared", "log-normal", "beta", "Dirichlet", "categorical", "Wishart"}
"""Further laws that have all moments."""


def absolutely(body: Expr, variables: Sequence[Variable], setting: Setting, mean: Mean) -> Solution:
    """The conditions for E|body| to be finite, with the variables in the order in which they are integrated.

    Raises Divergent if it never is, and Unsupported if that is not known.
    """
    if _has_all_moments(body, {other.symbol.name: other for other in variables}):
        return Solution(ONE)
    variable, *later = variables
    outer = setting.without(variable.symbol.name)
    if not later:
        return Solution(ONE, mean(body, variable, outer).conditions)
    if not depends_on(body, variable.symbol):
        return absolutely(body, later, outer, mean)
    symbols = [other.symbol for other in later]
    parts, bounds, is_sharp = _bounded(body, variable, symbols, outer, mean)
    if any(depends_on(condition.relation, *symbols) for part in parts for condition in part.conditions):
        raise Unsupported("the mean may be infinite")
    try:
        for bound in dict.fromkeys(bound for bound in bounds if depends_on(bound, *symbols)):
            finite = absolutely(bound, later, outer.assuming_all(combined(ONE, parts).conditions), mean)
            parts.append(finite if is_sharp else finite.only_sufficient())
    except Divergent:
        # An infinite bound shows an infinite mean only if it is sharp.
        if is_sharp:
            raise
        raise Unsupported("the mean may be infinite") from None
    return combined(ONE, parts)


def _has_all_moments(expr: Node, random: Mapping[str, Variable]) -> bool:
    """Whether all the moments of the expression are known to be finite.

    By Hölder's inequality, that holds of a polynomial in variables that have all their moments.
    """
    if free_names(expr).isdisjoint(random):
        return True
    match expr:
        case Symbol(name) if name in random and (law := random[name].law) is not None:
            if law.name in _POLYNOMIAL_MOMENTS:
                return all(_has_all_moments(arg, random) for arg in law.args)
            return law.name in _LIGHT_TAILS and all(free_names(arg).isdisjoint(random) for arg in law.args)
        case Pow(base, exponent):
            return (whole_number(exponent) or 0) > 0 and _has_all_moments(base, random)
        case Fold(within=within) if is_analytic(expr) or not free_names(within).isdisjoint(random):
            return False
        case Fold(body=body):
            return _has_all_moments(body, random)
        case Add() | Mul() | Transpose() | Entry() | Call("trace"):
            return all(_has_all_moments(child, random) for child in children(expr))
    return False


def check_waves(weighted: Expr, variable: Variable, setting: Setting) -> None:
    """Raise Valueless if the integral of a function times a density converges only because its waves cancel."""
    within = range_of(variable)
    if not any(_may_oscillate(node, variable.symbol) for node in subtrees(weighted)):
        return
    for end, side in ((within.lower, 1), (within.upper, -1)):
        with suppress(Ambiguous, Unsupported):
            moved, growth = towards(weighted, variable.symbol, end, side, setting)
            leading = growth.leading(moved) if sign_of_infinity(end) else None
            if leading is not None and leading.bound_only and not growth.integrable(leading.scale):
                break
    else:
        return
    raise Valueless("the mean does not converge absolutely")


def _may_oscillate(node: Node, x: Symbol) -> bool:
    """Whether the node is a sine or a cosine of x, or a power such as (-1)^x."""
    if isinstance(node, Pow):
        return depends_on(node.exponent, x) and not is_positive(node.base, strictly=False)
    return isinstance(node, Call) and node.name in ("sin", "cos") and depends_on(node, x)


def _bounded(
    body: Expr, variable: Variable, later: list[Symbol], setting: Setting, mean: Mean
) -> tuple[list[Solution], list[Expr], bool]:
    """Bound the mean of |body| over one variable x by terms in the `later` ones.

    Returns the means that were taken, terms whose moduli add up to the bound, and whether the bound is sharp: infinite
    only where E|body| is. The first of these that applies is used:

    - The body is a sum of terms g(later) f(x), and the law of x is fixed: the triangle inequality.
    - It is a polynomial of even degree d in a vector or a matrix: the mean of |x|^d.
    - It keeps one sign: its own mean.
    - Otherwise: the root of the mean of its square, term by term.
    """
    assert variable.law is not None
    collector = Collector(variable, setting)
    if not any(depends_on(arg, *later) for arg in variable.law.args):
        terms = collector.terms(body)
        monomials = [Term(ONE, term.factors).tree for term in terms]
        if not any(depends_on(expr, *later) for expr in monomials):
            parts = [mean(expr, variable, setting) for expr in monomials]
            # Several terms may cancel.
            is_sharp = len(terms) == 1
            parts = parts if is_sharp else [part.only_sufficient() for part in parts]
            return parts, [term.coefficient for term in terms], is_sharp
    degree = _degree(body, variable, setting) if not depends_on(body, *later) else None
    if degree is not None and degree % 2 == 0:
        x = variable.symbol
        bound = mean(power(trace(mul(transpose(x), x)), degree // 2), variable, setting).only_sufficient()
        return [bound], [bound.value], False
    if one_signed(Kernel(body, (variable,), setting.givens), setting):
        bound = mean(body, variable, setting)
        return [bound], [bound.value], True
    square = mean(power(body, 2), variable, setting).only_sufficient()
    expanded = setting.algebra.expand(square.value)
    summands = expanded.terms if isinstance(expanded, Add) else (expanded,)
    roots = [_root(summand, later, setting) for summand in summands]
    # For a polynomial in a normal variable, E|body| and that root are within constant factors of each other.
    is_gaussian = variable.law.name == "normal" and not variable.family
    is_polynomial = is_gaussian and collector.polynomial(body, HIGHEST_EXPANDED_POWER) is not None
    is_sharp = is_polynomial and None not in roots and all(setting.weak_sign(expr) == 1 for expr in summands)
    # The root of u is at most 1 + u.
    return [square], [root or summand for root, summand in zip(roots, summands, strict=True)], is_sharp


def _degree(body: Expr, variable: Variable, setting: Setting) -> int | None:
    """The degree of a polynomial in a vector or a matrix, or None for anything else."""
    words = Words(variable.symbol, setting)
    is_plain = not is_scalar(variable.symbol) and not variable.family and words.inverse not in subtrees(body)
    parts = words.polynomial(body) if is_plain else None
    return None if parts is None else max(map(words.degree, parts), default=0)


def _root(summand: Expr, later: list[Symbol], setting: Setting) -> Expr | None:
    """Up to a constant and a sign, the square root of a product of powers of scalars."""
    roots = []
    for base, exponent in setting.algebra.factors(summand):
        if depends_on(base, *later) or depends_on(exponent, *later):
            half = setting.simplify(mul(HALF, exponent))
            is_plain = all(is_scalar(symbol) and not symbol.indices for symbol in later if depends_on(base, symbol))
            if not is_plain or not (setting.is_integer(half) or setting.weak_sign(base) == 1):
                return None
            roots.append(power(base, half))
    return mul(*roots)
