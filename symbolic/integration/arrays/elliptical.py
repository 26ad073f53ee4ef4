"""Integrals over all vectors or matrices: Gaussians, other functions of one quadratic form, and the matrix t.

X is n by p throughout, and a vector has p = 1. Each method starts by completing the square: see `Square`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.integration.arrays.wick import gaussian_mean
from eqcheck.symbolic.integration.arrays.words import Words, WordTerm, chain, matrix_sum
from eqcheck.symbolic.integration.matching import applied
from eqcheck.symbolic.integration.phrasing import length
from eqcheck.symbolic.integration.rules.arrays import GAUSSIAN, MATRIX_T, SYMMETRIC_GAUSSIAN
from eqcheck.symbolic.integration.scalars.continuous import integrate_real
from eqcheck.symbolic.integration.setting import Setting
from eqcheck.symbolic.integration.solution import Solution, by_linearity, combined
from eqcheck.symbolic.integration.terms import Collector, Term, argument_of
from eqcheck.symbolic.problem import Variable
from eqcheck.symbolic.tree.build import add, determinant, div, identity, mul, neg, power, sub, trace, transpose, zeros
from eqcheck.symbolic.tree.nodes import HALF, ONE, PI, ZERO, Call, Entry, Expr, Fold, Kind, Symbol, Transpose, call
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import (
    bound_by,
    depends_on,
    free_names,
    fresh,
    has_complex_parts,
    map_children,
    substitute,
    subtrees,
)


@dataclass(frozen=True)
class Square:
    """A quadratic as its value at `centre`, plus tr(V Z' U Z) for Z = X - centre."""

    rows: Expr
    """U."""
    columns: Expr
    """V."""
    centre: Expr


def integrate_elliptical(body: Expr, variable: Variable, setting: Setting) -> Solution | None:
    """The integral over all real X, by the first of the three methods that matches the kernel.

    Only a Gaussian may have a complex centre: it has no pole for the shift to cross.
    """
    if any(isinstance(node, Call) and node.name == "vec" for node in subtrees(body)):
        body = setting.with_variables(variable).simplify(body)
    term = Collector(variable, setting).term(body)
    for method in (_gaussian,) if has_complex_parts(Term(ONE, term.factors).tree) else (_gaussian, _matrix_t, _radial):
        try:
            solution = method(Term(ONE, term.factors), Words(variable.symbol, setting))
        except Unsupported:
            continue
        if solution is not None:
            return solution.times(term.coefficient)
    return None


def integrate_in_matrix_form(body: Expr, variable: Variable, setting: Setting) -> Solution | None:
    """`integrate_elliptical` for a kernel with sums over entries, which the algebra first writes as matrix products."""
    if not any(isinstance(node, Fold) and depends_on(node, variable.symbol) for node in subtrees(body)):
        return None
    return integrate_elliptical(setting.with_variables(variable).simplify(body), variable, setting)


def integrate_symmetric(body: Expr, variable: Variable, setting: Setting) -> Solution | None:
    """A polynomial times exp(-c tr(U X U X) + tr(B X)), over one triangle of a symmetric X.

    The square of a general Z is that of its symmetric part plus that of the rest. So X is distributed as (Z + Z') / 2
    for a Gaussian Z with the same square, and that gives the mean of the polynomial.
    """
    x, term = variable.symbol, Collector(variable, setting).term(body)
    words, exponent, polynomial = Words(x, setting), exponent_of(term), without_exponentials(term).tree
    _, linear, second = by_degree(neg(exponent), words)
    if not second or any(len(part.cycles) != 1 or part.indices for part in second):
        return None
    general = Words(replace(x, kind=Kind.REAL), setting)
    sandwiches = []
    for part in second:
        rest_of_cycle = words.after(part.cycles[0], words.places(part.cycles[0])[0])
        (place,) = words.places(rest_of_cycle)
        word = (transpose(general.x), *rest_of_cycle[:place], general.x, *rest_of_cycle[place + 1 :])
        sandwiches.append(replace(part, cycles=(word,)))
    rows, columns = kronecker(sandwiches, general)
    if (ratio := _ratio(rows, columns, setting)) is None:
        return None
    slope = symmetric_part(words.gradient(linear), setting)
    square = Square(rows, columns, setting.plain(mul(neg(HALF), power(rows, -1), slope, power(columns, -1))))
    solution = applied(
        SYMMETRIC_GAUSSIAN, {"U": columns, "c": ratio, "p": x.shape[0]}, setting, decisive=polynomial == ONE
    )
    parts = general.polynomial(
        _at(polynomial, words, add(square.centre, mul(HALF, add(general.x, Transpose(general.x)))))
    )
    if solution is None or parts is None:
        return None
    peak = call("exp", setting.simplify(_at(exponent, words, square.centre)))
    solution = solution.times(mul(term.coefficient, peak, _moment(parts, square, general)))
    return solution if polynomial == ONE else _with_moments(solution)


def _with_moments(solution: Solution) -> Solution:
    """Record that the Gaussian had a further factor, which may change sign or make the integral converge."""
    return replace(solution.only_sufficient(), one_signed=False).after("Gaussian moments")


def symmetric_part(matrix: Expr, setting: Setting) -> Expr:
    """(M + M') / 2, or M itself if it is known to be symmetric."""
    if is_scalar(matrix) or setting.is_zero(sub(matrix, transpose(matrix))):
        return matrix
    return mul(HALF, add(matrix, transpose(matrix)))


def _sandwiches(parts: Sequence[WordTerm], words: Words) -> Iterator[tuple[WordTerm, Expr, Expr]]:
    """Each summand of degree 2 as tr(V X' U X), with its U and V.

    For a vector, (a'x)(b'x) is one too, with U = a b'. For a matrix, tr(A X) tr(B X) and tr(A X B X) have no such form,
    and raise Unsupported.
    """
    n, p = words.x.shape
    for part in parts:
        rests = [words.after(cycle, words.places(cycle)[0]) for cycle in part.cycles]
        if len(rests) == 2 and p == ONE:
            yield part, mul(transpose(mul(*rests[0])), mul(*rests[1])), ONE
            continue
        if len(rests) == 2:
            raise Unsupported("the precision is no Kronecker product")
        (place,) = words.places(rests[0])
        between, beyond = rests[0][:place], rests[0][place + 1 :]
        if rests[0][place] != words.x:
            yield part, chain(beyond, n), chain(between, p)
        elif p == ONE:
            yield part, mul(transpose(mul(*between)), mul(*beyond)), ONE
        else:
            raise Unsupported("the precision is no Kronecker product")


def kronecker(parts: Sequence[WordTerm], words: Words) -> tuple[Expr, Expr]:
    """The symmetric U and V for which these summands of degree 2 add up to tr(V X' U X).

    Summand i is tr(V_i X' U_i X). If each V_i is a multiple c_i V of one symmetric V, then U is the sum of the c_i U_i.
    The same is tried with U and V exchanged. Raises Unsupported if neither is shared.
    """
    sandwiches, setting = list(_sandwiches(parts, words)), words.setting
    for shares_columns in (True, False):
        # Each summand, with the side that is to be shared and then the side that is to be summed.
        sides = [(part, v, u) if shares_columns else (part, u, v) for part, u, v in sandwiches]
        # A scalar side, as V is for a vector, goes wholly into the sum.
        shared = ONE if is_scalar(sides[0][1]) else sides[0][1]
        varies_with_index = any(depends_on(side, index.symbol) for part, side, _ in sides for index in part.indices)
        ratios = [side if shared == ONE else _ratio(side, shared, setting) for _, side, _ in sides]
        if (shared != ONE and varies_with_index) or None in ratios:
            continue
        scaled = (part.summed(mul(ratio or ONE, other)) for (part, _, other), ratio in zip(sides, ratios, strict=True))
        summed = matrix_sum(scaled, shape(sides[0][2]))
        # The signs of U and V can only be told together, so the shared one is made positive.
        if setting.positive(neg(shared)):
            shared, summed = neg(shared), neg(summed)
        if setting.is_zero(sub(shared, transpose(shared))):
            summed = setting.plain(symmetric_part(summed, setting))
            return (summed, shared) if shares_columns else (shared, summed)
    raise Unsupported("the precision is no Kronecker product")


def _ratio(matrix: Expr, unit: Expr, setting: Setting) -> Expr | None:
    """The scalar c for which `matrix` is c times `unit`, or None if there is none."""
    if matrix == unit:
        return ONE
    ratio = setting.simplify(div(trace(mul(power(unit, -1), matrix)), shape(unit)[0]))
    return ratio if setting.is_zero(sub(matrix, mul(ratio, unit))) else None


def by_degree(expr: Expr, words: Words) -> list[list[WordTerm]]:
    """The summands of degree 0, 1 and 2 in X. Raises Unsupported if the expression is no quadratic."""
    parts = words.expand(expr)
    if any(words.degree(part) > 2 for part in parts):
        raise Unsupported("it is no quadratic")
    return [[part for part in parts if words.degree(part) == degree] for degree in range(3)]


def completed(quadratic: Expr, words: Words) -> Square:
    """Complete the square: tr(V X' U X) + tr(B X) + c has its centre at -U^-1 B' V^-1 / 2. May raise Unsupported."""
    _, linear, second = by_degree(quadratic, words)
    if any(isinstance(node, Entry) and depends_on(node, words.x) for node in subtrees(quadratic)):
        raise Unsupported("it is written in entries")
    if not second:
        raise Unsupported("it has no square term")
    rows, columns = kronecker(second, words)
    slope = words.setting.plain(mul(neg(HALF), transpose(words.gradient(linear))))
    centre = mul(power(rows, -1), slope, power(columns, -1))
    return Square(rows, columns, words.setting.plain(centre))


def volume(square: Square, words: Words, decisive: bool = True) -> Solution | None:
    """The integral of exp(-tr(V Z' U Z)). `decisive` is as for `matching.applied`."""
    n, p = words.x.shape
    return applied(GAUSSIAN, {"U": square.rows, "V": square.columns, "n": n, "p": p}, words.setting, decisive)


def _at(expr: Expr, words: Words, value: Expr) -> Expr:
    return substitute(expr, {words.x.name: value})


def _moment(parts: Sequence[WordTerm], square: Square, words: Words) -> Expr:
    """The mean of a polynomial in Z, under the density that is proportional to exp(-tr(V Z' U Z))."""
    return gaussian_mean(parts, words, mul(HALF, power(square.rows, -1)), power(square.columns, -1))


def _mean(expr: Expr, square: Square, words: Words) -> Solution | None:
    """Under the same density, the mean of a polynomial in Z, or of a function of one linear form tr(B Z).

    The linear form is a normal scalar, so the second is an integral over one standard normal z.
    """
    if (parts := words.polynomial(expr)) is not None:
        return Solution(_moment(parts, square, words))
    if has_complex_parts(expr):
        raise Unsupported("a complex linear form is no normal scalar")
    z = fresh(Symbol("z"), words.setting.names | free_names(expr))
    forms: list[Expr] = []

    def in_z(line: Expr) -> Expr:
        _, linear, second = by_degree(line, words)
        forms.append(words.gradient(linear))
        if second or not words.setting.is_zero(sub(forms[-1], forms[0])):
            raise Unsupported("it is no function of one linear form")
        variance = _moment(words.expand(power(trace(mul(forms[0], words.x)), 2)), square, words)
        return add(mul(power(variance, HALF), z), words.setting.plain(_at(line, words, zeros(words.x.shape))))

    weighted = mul(with_polynomials(expr, words, in_z), power(2 * PI, neg(HALF)), call("exp", neg(z**2 / 2)))
    return integrate_real(weighted, Variable(z), words.setting)


def with_polynomials(expr: Expr, words: Words, change: Callable[[Expr], Expr]) -> Expr:
    """Apply `change` to each maximal scalar polynomial in X: in log(1 + x'x) / (a'x), to 1 + x'x and to a'x."""
    if not depends_on(expr, words.x):
        return expr
    if not is_scalar(expr):
        raise Unsupported("it is no function of polynomials")
    if words.polynomial(expr) is not None:
        return change(expr)
    if bound_by(expr):
        raise Unsupported("its polynomials differ from one index to the next")
    return map_children(expr, lambda part: with_polynomials(part, words, change))


def exponent_of(term: Term) -> Expr:
    """The e for which the term's exponential factors multiply to exp(e)."""
    return add(*(mul(weight, inner) for base, weight in term.factors if (inner := argument_of("exp", base))))


def without_exponentials(term: Term) -> Term:
    """The factors that `exponent_of` leaves, without the term's coefficient."""
    return Term(ONE, tuple(item for item in term.factors if not argument_of("exp", item[0])))


def _gaussian(term: Term, words: Words) -> Solution | None:
    """Match f(X) exp(-q(X)) for a quadratic q. The integral is exp(-q(centre)) times the volume times the mean of f."""
    exponent, weight = exponent_of(term), without_exponentials(term)
    if exponent == ZERO:
        return None
    square = completed(neg(exponent), words)
    gaussian = volume(square, words, decisive=words.polynomial(weight.tree) is not None)
    mean = gaussian and _mean(_at(weight.tree, words, add(square.centre, words.x)), square, words)
    if gaussian is None or mean is None:
        return None
    one_signed = gaussian.one_signed and not has_complex_parts(exponent)
    solution = combined(mul(gaussian.value, mean.value), [gaussian, mean], one_signed)
    # At its centre a quadratic is also its constant term plus half its linear term, which may be shorter.
    constant, linear, _ = by_degree(exponent, words)
    rise = mul(HALF, trace(mul(words.gradient(linear), square.centre)))
    peak = min(_at(exponent, words, square.centre), add(*(part.summed(ONE) for part in constant), rise), key=length)
    solution = solution.times(call("exp", words.setting.plain(peak))).after("completing the square")
    return _with_moments(solution) if weight.factors else solution


def _radial(term: Term, words: Words) -> Solution | None:
    """Match f(X) g(t), for a polynomial f and t = tr(V Z' U Z), where Z = X - centre, in polar coordinates.

    Let f_d be the part of f of degree d in Z, and h = (n p + d)/2. It contributes the Gaussian volume, times the
    Gaussian mean of f_d, times ∫ t^(h - 1) g(t) dt / Γ(h). For g(t) = exp(-t) that last factor is 1, as it must be.
    """
    polynomial = tuple(item for item in term.factors if words.polynomial(Term(ONE, (item,)).tree) is not None)
    profile = Term(ONE, tuple(item for item in term.factors if item not in polynomial)).tree
    setting, (n, p) = words.setting, words.x.shape
    t = fresh(Symbol("t", Kind.POSITIVE), setting.names | free_names(term.tree))
    squares: list[Square] = []

    def in_t(expr: Expr) -> Expr:
        """A quadratic as c t + its value at the centre. The first one that is met defines t."""
        square = completed(expr, words)
        # In 1 - x'x, t is x'x: it must be positive.
        sign = -1 if setting.positive(neg(square.rows)) else 1
        squares.append(squares[0] if squares else replace(square, rows=mul(sign, square.rows)))
        ratios = (_ratio(square.rows, squares[0].rows, setting), _ratio(square.columns, squares[0].columns, setting))
        if ratios[0] is None or ratios[1] is None or not setting.is_zero(sub(square.centre, squares[0].centre)):
            raise Unsupported("its quadratic forms differ")
        return add(mul(ratios[0], ratios[1], t), setting.plain(_at(expr, words, square.centre)))

    radial = with_polynomials(profile, words, in_t)
    gaussian = volume(squares[0], words, decisive=False) if squares else None
    if gaussian is None:
        return None
    parts = words.expand(_at(Term(ONE, polynomial).tree, words, add(squares[0].centre, words.x)))

    def shell(degree: int) -> Solution | None:
        """What the part of f of this degree contributes, without the Gaussian volume."""
        moment = _moment([part for part in parts if words.degree(part) == degree], squares[0], words)
        half = div(add(mul(n, p), degree), 2)
        solution = integrate_real(mul(power(t, sub(half, 1)), radial), Variable(t), setting)
        return solution and solution.times(div(moment, call("gamma", half)))

    degrees = sorted({words.degree(part) for part in parts})
    solution = by_linearity(map(shell, degrees), setting) if polynomial else shell(0)
    if solution is None:
        return None
    gaussian = replace(gaussian, steps=("polar coordinates",))
    return combined(mul(gaussian.value, solution.value), [gaussian, solution], solution.one_signed and not polynomial)


def _matrix_t(term: Term, words: Words) -> Solution | None:
    """Match |L (C + Z' U Z) R|^-s, where Z = X - centre and L and R are square.

    L and R are read off the ends of one summand of degree 2, L X' ... X R, and come out as (|L| |R|)^-s. Completing the
    square in the trace of what is left proposes U and the centre, and C is the value there. The algebra then checks
    that the whole matrix has this form. A kernel in X ... X' is matched after transposing the variable.
    """
    if len(term.factors) != 1 or (matrix := argument_of("det", term.factors[0][0])) is None:
        return None
    setting, x = words.setting, words.x
    second = [part for part in words.expand(matrix) if words.degree(part) == 2]
    if not second or any(part.cycles for part in second):
        return None
    word = second[0].word
    first, last = words.places(word)
    # The summand is X ... X'.
    if word[first] == x and word[last] != x:
        flipped = replace(x, shape=x.shape[::-1])
        body = Term(ONE, ((_at(term.factors[0][0], words, Transpose(flipped)), term.factors[0][1]),))
        return _matrix_t(body, Words(flipped, setting))
    n, p = x.shape
    left, right = chain(word[:first], p), chain(word[last + 1 :], p)
    if word[first] == x or shape(left) != (p, p) or shape(right) != (p, p):
        return None
    stripped = mul(power(left, -1), matrix, power(right, -1))
    square = completed(trace(setting.with_variables(Variable(x)).simplify(stripped)), words)
    at_centre = setting.plain(_at(stripped, words, square.centre))
    gap = sub(_at(stripped, words, add(square.centre, x)), add(at_centre, mul(transpose(x), square.rows, x)))
    if square.columns != identity(p) or not setting.with_variables(Variable(x)).is_zero(gap):
        return None
    exponent = term.factors[0][1]
    solution = applied(MATRIX_T, {"U": square.rows, "C": at_centre, "s": neg(exponent), "n": n, "p": p}, setting)
    return solution and solution.times(power(mul(determinant(left), determinant(right)), exponent))
