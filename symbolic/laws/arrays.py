"""The named laws of vectors and matrices, each recognised by its sufficient statistics.

Each function takes a collected kernel, and gives the law that it is proportional to. It gives None, or raises
`Unsupported`, if the kernel has another form.
"""

from __future__ import annotations

from collections.abc import Callable

from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.integration.arrays.cones import cone_kernel, has_inverse
from eqcheck.symbolic.integration.arrays.elliptical import by_degree, completed, exponent_of, symmetric_part
from eqcheck.symbolic.integration.arrays.entrywise import Separated, separated
from eqcheck.symbolic.integration.arrays.simplex import as_vector, count_family, dirichlet_weight, fixed_total
from eqcheck.symbolic.integration.arrays.words import Words
from eqcheck.symbolic.integration.matching import with_one_ratio
from eqcheck.symbolic.integration.rules.arrays import MULTINOMIAL
from eqcheck.symbolic.integration.setting import Setting
from eqcheck.symbolic.integration.terms import Collector, Term, argument_of, region_of
from eqcheck.symbolic.laws.support import varying_factors
from eqcheck.symbolic.problem import NamedLaw, Variable
from eqcheck.symbolic.tree.arrays import stacked
from eqcheck.symbolic.tree.build import add, div, mul, power, sub, trace, transpose
from eqcheck.symbolic.tree.nodes import HALF, ONE, Cases, Expr, Fold, Kind, Range, Relation, Shape
from eqcheck.symbolic.tree.walk import replaced, substitute


def array_law(formula: Expr, variable: Variable, setting: Setting) -> NamedLaw | None:
    """The named law of a vector or a matrix with this kernel, or None.

    The kernel is tried as it is written, and then multiplied out, which opens blocks and joins sums over entries.
    """
    for is_multiplied_out in (False, True):
        body = setting.with_variables(variable).simplify(formula) if is_multiplied_out else formula
        for recognise in _BY_KIND.get(variable.symbol.kind, ()):
            try:
                if law := recognise(Collector(variable, setting).term(body), variable, setting):
                    return law
            except Unsupported:
                continue
    return None


def _is_exponential(term: Term) -> bool:
    return bool(term.factors) and all(argument_of("exp", base) for base, _ in term.factors)


def _normal(term: Term, variable: Variable, setting: Setting) -> NamedLaw | None:
    """exp(-tr(V Z' U Z) / 2) with Z = X - M: the covariances of the rows and the columns are U⁻¹ and V⁻¹."""
    if not _is_exponential(term):
        return None
    square = completed(mul(-2, exponent_of(term)), Words(variable.symbol, setting))
    if variable.symbol.shape[1] == ONE:
        return NamedLaw("multivariate normal", (square.centre, power(mul(square.columns, square.rows), -1)))
    return NamedLaw("matrix normal", (square.centre, power(square.rows, -1), power(square.columns, -1)))


def _student(term: Term, variable: Variable, setting: Setting) -> NamedLaw | None:
    """(c + (x - m)' U (x - m))^(-(ν + p) / 2) has the scale matrix c U⁻¹ / ν."""
    x = variable.symbol
    if len(term.factors) != 1 or x.shape[1] != ONE:
        return None
    ((base, exponent),) = term.factors
    if (matrix := argument_of("det", mul(*varying_factors(base, x)))) is not None:
        base = _by_determinant_lemma(matrix, variable, setting)
    square = completed(base, Words(x, setting))
    nu = setting.simplify(sub(mul(-2, exponent), x.shape[0]))
    least = setting.simplify(substitute(base, {x.name: square.centre}))
    return NamedLaw(
        "multivariate t", (square.centre, mul(div(least, nu), power(mul(square.columns, square.rows), -1)), nu)
    )


def _by_determinant_lemma(matrix: Expr, variable: Variable, setting: Setting) -> Expr:
    """|C + c (x - m)(x - m)'| is proportional to 1 + c (x - m)' C⁻¹ (x - m)."""
    x = variable.symbol
    square = completed(trace(matrix), Words(x, setting))
    least, gap = setting.simplify(substitute(matrix, {x.name: square.centre})), sub(x, square.centre)
    weight = setting.simplify(div(mul(square.columns, trace(square.rows)), x.shape[0]))
    if not setting.with_variables(variable).is_zero(sub(matrix, add(least, mul(weight, gap, transpose(gap))))):
        raise Unsupported("it is no update of rank one")
    return add(1, mul(weight, mul(transpose(gap), power(least, -1), gap)))


def _wishart(term: Term, variable: Variable, setting: Setting) -> NamedLaw | None:
    """Match |X|^((ν - p - 1)/2) exp(-tr(V⁻¹ X) / 2), or the inverse law's |X|^(-(ν + p + 1)/2) exp(-tr(Ψ X⁻¹) / 2)."""
    words, p = Words(variable.symbol, setting), variable.symbol.shape[0]
    kernel = cone_kernel(term, words)
    linear = [part for part in kernel.exponent if words.degree(part)]
    inverted = {has_inverse(part, words) for part in linear}
    if kernel.logs or kernel.determinants or kernel.polynomial != ONE or len(inverted) != 1:
        return None
    if any(words.degree(part) > 1 for part in linear):
        return None
    rate = words.finished(symmetric_part(mul(-2, words.gradient(linear)), setting))
    degrees = add(mul(2, kernel.power), p, 1)
    if inverted == {True}:
        return NamedLaw("inverse Wishart", (rate, sub(mul(-2, kernel.power), add(p, 1))))
    return NamedLaw("Wishart", (power(rate, -1), degrees))


def _dirichlet(term: Term, variable: Variable, setting: Setting) -> NamedLaw | None:
    """∏ x_j^(a_j - 1)."""
    parts = separated(term, variable, setting)
    power_of_each = None if parts.extra else dirichlet_weight(parts, setting)
    return power_of_each and NamedLaw("Dirichlet", (_vector(power_of_each[1], parts, variable.symbol.shape),))


def _multinomial(term: Term, variable: Variable, setting: Setting) -> NamedLaw | None:
    """∏ w_j^x_j / x_j! where the x_j add up to n: the probabilities are the w_j over their total."""
    x, collector = variable.symbol, Collector(variable, setting)
    indicator = next((base for base, _ in term.factors if isinstance(base, Cases)), ONE)
    match region_of(indicator):
        case formula, (Relation("=", left, right),):
            trials = fixed_total(collector.terms(sub(left, right)), x)
        case _:
            return None
    parts = separated(collector.term(replaced(term.tree, indicator, formula)), variable, setting)
    entry = Collector(parts.entry, setting.with_variables(parts.index))
    family = count_family(with_one_ratio(entry.term(parts.per_entry), entry).factors, entry)
    if trials is None or parts.extra or family is None or family[0] is not MULTINOMIAL:
        return None
    total = Fold("sum", family[1], parts.index.symbol, Range(ONE, x.shape[0]))
    return NamedLaw("multinomial", (trials, div(_vector(family[1], parts, x.shape), total)))


def _von_mises_fisher(term: Term, variable: Variable, setting: Setting) -> NamedLaw | None:
    """exp(b'x) on the sphere has the direction of b, and its length for the concentration."""
    if not _is_exponential(term):
        return None
    words = Words(variable.symbol, setting)
    _, linear, second = by_degree(exponent_of(term), words)
    slope = transpose(words.gradient(linear))
    length = power(mul(transpose(slope), slope), HALF)
    return None if second else NamedLaw("von Mises-Fisher", (div(slope, length), length))


def _vector(entry: Expr, parts: Separated, of_shape: Shape) -> Expr:
    """The vector with this entry at each index."""
    try:
        return as_vector(entry, parts.index.symbol, of_shape)
    except Unsupported:
        return stacked(entry, parts.index.symbol, of_shape[0])


_BY_KIND: dict[Kind, tuple[Callable[[Term, Variable, Setting], NamedLaw | None], ...]] = {
    Kind.REAL: (_normal, _student),
    Kind.SPD: (_wishart,),
    Kind.SIMPLEX: (_dirichlet,),
    Kind.NATURAL: (_multinomial,),
    Kind.SPHERE: (_von_mises_fisher,),
}
