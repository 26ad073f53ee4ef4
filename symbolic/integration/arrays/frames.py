"""Integrals over the n by p matrices with orthonormal columns, of which p = 1 is the sphere with its surface measure.

The formulas are in Chikuse, Statistics on Special Manifolds, chapters 1 and 2, and for the sphere in Mardia and Jupp,
Directional Statistics, chapter 9. The measure is the invariant one whose total is 2^p π^(n p / 2) / Γ_p(n / 2).
"""

from __future__ import annotations

from dataclasses import replace

from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.integration.arrays.elliptical import (
    by_degree,
    exponent_of,
    kronecker,
    with_polynomials,
    without_exponentials,
)
from eqcheck.symbolic.integration.arrays.wick import gaussian_mean
from eqcheck.symbolic.integration.arrays.words import Words
from eqcheck.symbolic.integration.scalars.continuous import integrate_real
from eqcheck.symbolic.integration.setting import Setting
from eqcheck.symbolic.integration.solution import Condition, Solution, combined
from eqcheck.symbolic.integration.terms import Collector, Term, argument_of
from eqcheck.symbolic.meaning.unfold import unfold_calls
from eqcheck.symbolic.problem import Assumption, Variable
from eqcheck.symbolic.tree.build import add, determinant, div, identity, mul, neg, power, sub, trace, transpose
from eqcheck.symbolic.tree.nodes import HALF, MINUS_ONE, ONE, PI, TWO, ZERO, Expr, Kind, Range, Relation, Symbol, call
from eqcheck.symbolic.tree.walk import free_names, fresh, has_complex_parts, substitute


def integrate_frames(body: Expr, variable: Variable, setting: Setting) -> Solution | None:
    """The integral by the first of the four methods that matches the kernel, as it is written or else simplified."""
    x, collector = variable.symbol, Collector(variable, setting)
    # Multiplying out uses X'X = I, but it would take a linear form apart.
    for kernel in dict.fromkeys((body, setting.with_variables(variable).simplify(body))):
        term, words = collector.term(kernel), Words(x, setting)
        for method in (_polynomial, _angular_gaussian, _von_mises_fisher, _zonal):
            try:
                if (solution := method(Term(ONE, term.factors), words)) is not None:
                    return solution.times(term.coefficient)
            except Unsupported:
                continue
    return None


def _volume(n: Expr, p: Expr) -> Expr:
    """The total measure, which for p = 1 is the area of the unit sphere in n dimensions."""
    gamma = call("gamma", div(n, 2)) if p == ONE else unfold_calls(call("multigamma", p, div(n, 2)))
    return div(mul(power(2, p), power(PI, div(mul(n, p), 2))), gamma)


def _polynomial(term: Term, words: Words) -> Solution | None:
    """The integral of a polynomial, from Gaussian moments.

    A standard normal vector is a point of the sphere times an independent length r. So a mean of even degree d on the
    sphere is the Gaussian one over E r^d = n (n + 2) ... (n + d - 2). For a matrix this still gives the moments up to
    the third, which invariance fixes.
    """
    n, p = words.x.shape
    general = Words(replace(words.x, kind=Kind.REAL), words.setting)
    parts = general.expand(substitute(term.tree, {words.x.name: general.x}))
    means = []
    for degree in sorted({general.degree(part) for part in parts} - {1, 3}):
        if degree > 2 and p != ONE:
            return None
        moment = gaussian_mean(
            [part for part in parts if general.degree(part) == degree], general, identity(n), identity(p)
        )
        means.append(div(moment, mul(*(add(n, step) for step in range(0, degree, 2)))))
    steps = ("the volume of a sphere" if p == ONE else "the volume of a Stiefel manifold",)
    return Solution(mul(add(ZERO, *means), _volume(n, p)), steps=steps, one_signed=not term.factors)


def _angular_gaussian(term: Term, words: Words) -> Solution | None:
    """Match |X' A X|^(-n/2), for a positive definite A. Its mean is |A|^(-p/2)."""
    (n, p), setting = words.x.shape, words.setting
    if len(term.factors) != 1 or not setting.is_zero(add(term.factors[0][1], div(n, 2))):
        return None
    base = term.factors[0][0]
    form = base if p == ONE else argument_of("det", base)
    general = Words(replace(words.x, kind=Kind.REAL), setting)
    second = [] if form is None else by_degree(trace(substitute(form, {words.x.name: general.x})), general)[2]
    if form is None or not second:
        return None
    matrix = kronecker(second, general)[0]
    is_form = setting.with_variables(Variable(words.x)).is_zero(sub(form, mul(transpose(words.x), matrix, words.x)))
    if not is_form or not setting.positive(matrix):
        return None
    value = mul(_volume(n, p), power(determinant(matrix), div(neg(p), 2)))
    return Solution(value, steps=("angular Gaussian integral",), one_signed=True)


def _von_mises_fisher(term: Term, words: Words) -> Solution | None:
    """Match (c + a'x) exp(b'x + d) on the sphere.

    ∫ exp(b'x) = (2π)^(n/2) I_ν(κ) / κ^ν, with ν = n/2 - 1 and κ = |b|. Its gradient by b is ∫ x exp(b'x), which is b
    times the same formula with ν + 1 for ν.
    """
    (n, p), setting = words.x.shape, words.setting
    constant, linear, second = by_degree(exponent_of(term), words)
    weight = words.expand(without_exponentials(term).tree)
    if p != ONE or second or not linear or any(words.degree(part) > 1 for part in weight):
        return None
    slope = transpose(words.gradient(linear))
    kappa = _length(slope, setting)

    def bessel(order: Expr) -> Expr:
        return mul(power(mul(2, PI), div(n, 2)), call("besseli", order, kappa), power(kappa, neg(order)))

    weight_at_zero = add(ZERO, *(part.summed(ONE) for part in weight if not words.degree(part)))
    weight_slope = mul(words.gradient(part for part in weight if words.degree(part)), slope)
    value = add(mul(weight_at_zero, bessel(sub(div(n, 2), 1))), mul(weight_slope, bessel(div(n, 2))))
    value = mul(value, call("exp", add(ZERO, *(part.summed(ONE) for part in constant))))
    needs = _unless_known(Relation("!=", kappa, ZERO), setting)
    return Solution(value, needs, ("von Mises-Fisher integral",), one_signed=weight_slope == ZERO)


def _zonal(term: Term, words: Words) -> Solution | None:
    """∫ f(b'x) is the area of the next smaller sphere times ∫ f(|b| t) (1 - t²)^((n - 3)/2) dt (Funk and Hecke)."""
    (n, p), setting = words.x.shape, words.setting
    t = fresh(Symbol("t"), setting.names | free_names(term.tree))
    slopes: list[Expr] = []

    def in_t(polynomial: Expr) -> Expr:
        """A polynomial in b'x with |b| t put for b'x. The first linear form that is met defines b.

        It is a polynomial in b'x if it has the same value at the projection of x on b.
        """
        if not slopes:
            forms = (
                cycle for part in words.expand(polynomial) for cycle in part.cycles if len(words.places(cycle)) == 1
            )
            cycle = next(forms, None)
            if cycle is None:
                raise Unsupported("it holds no linear form")
            slopes.append(transpose(mul(*words.after(cycle, words.places(cycle)[0]))))
        b = slopes[0]
        projected = substitute(polynomial, {words.x.name: div(mul(b, transpose(b), words.x), mul(transpose(b), b))})
        if not setting.with_variables(Variable(words.x)).is_zero(sub(polynomial, projected)):
            raise Unsupported("it is no function of one linear form")
        return setting.with_variables(Variable(t)).simplify(
            substitute(polynomial, {words.x.name: div(mul(t, b), _length(b, setting))})
        )

    if p != ONE:
        return None
    profile = mul(with_polynomials(term.tree, words, in_t), power(sub(1, power(t, 2)), div(sub(n, 3), 2)))
    at_least_a_circle = Relation(">=", n, TWO)
    along_axis = integrate_real(profile, Variable(t, Range(MINUS_ONE, ONE)), setting.assuming(at_least_a_circle))
    if along_axis is None:
        return None
    needs = (
        *_unless_known(at_least_a_circle, setting),
        *_unless_known(Relation("!=", _length(slopes[0], setting), ZERO), setting),
    )
    smaller_sphere = Solution(_volume(sub(n, 1), ONE), needs, ("the Funk-Hecke formula",))
    return combined(mul(smaller_sphere.value, along_axis.value), [smaller_sphere, along_axis], along_axis.one_signed)


def _length(vector: Expr, setting: Setting) -> Expr:
    if has_complex_parts(vector):
        raise Unsupported("a complex vector is no axis of the sphere")
    return setting.simplify(power(mul(transpose(vector), vector), HALF))


def _unless_known(relation: Relation, setting: Setting) -> tuple[Condition, ...]:
    """The relation as a condition of the formula, or nothing if it is known to hold."""
    return () if setting.holds(relation) else (Condition(Assumption(relation), of_formula=True),)
