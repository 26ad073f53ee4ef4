"""Rules for normal densities that are kept whole (Bishop, Pattern Recognition and Machine Learning, section 2.3).

    N(x; m, V) N(y; A x + b, R) = N(y; A m + b, S) N(x; m + K (y - A m - b), V - K A V)

with S = R + A V A' and the gain K = V A' S⁻¹. A density in blocks is likewise a marginal times a conditional.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from eqcheck.symbolic.integration.ranges import sign_of_infinity
from eqcheck.symbolic.integration.terms import all_factors
from eqcheck.symbolic.laws.named import NamedDensity, as_named
from eqcheck.symbolic.probability.gaussian import Gaussian, NotGaussian
from eqcheck.symbolic.problem import NamedLaw
from eqcheck.symbolic.tree.build import add, mul, power, scalars_and_chain, sub, transpose, zeros
from eqcheck.symbolic.tree.nodes import ONE, Add, Blocks, Expr, Filled, Fold, Integral, Kind, Range, Symbol, Transpose
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import depends_on, free_names, fresh, rewrite, substitute


class NormalDensity(NamedTuple):
    point: Expr
    mean: Expr
    covariance: Expr

    @property
    def law(self) -> NamedLaw:
        return NamedLaw("normal" if is_scalar(self.point) else "multivariate normal", (self.mean, self.covariance))

    @property
    def node(self) -> Expr:
        return NamedDensity(self.law, self.point).node

    @property
    def mirrored(self) -> NormalDensity:
        """The same value, with the point and the mean swapped."""
        return NormalDensity(self.mean, self.point, self.covariance)


class Update(NamedTuple):
    """A product, rewritten as `posterior` times `others`."""

    posterior: NormalDensity
    others: list[Expr]


def as_normal(factor: Expr) -> NormalDensity | None:
    density = as_named(factor)
    is_normal = density is not None and density.law.name in ("normal", "multivariate normal")
    return NormalDensity(density.point, *density.law.args) if density and is_normal else None


def updated(product: Expr, x: Symbol) -> Update | None:
    """Absorb every normal factor that is linear in x into a normal density of x. None if the product has no such."""
    factors = [part for factor in all_factors(product) for part in _split_by_blocks(factor, x)]
    priors = ((place, _as_prior(factor, x)) for place, factor in enumerate(factors))
    candidates = [(place, prior) for place, prior in priors if prior is not None]
    if not candidates:
        return None
    # A density that is written as one of x is the better prior: the others then keep their points.
    place, posterior = min(candidates, key=lambda pair: as_normal(factors[pair[0]]) != pair[1])
    others = []
    for factor in factors[:place] + factors[place + 1 :]:
        posterior, evidence = _observed(posterior, factor, x) or (posterior, factor)
        others.append(evidence)
    return Update(posterior, others)


def _as_prior(factor: Expr, x: Symbol) -> NormalDensity | None:
    """The factor as a normal density of x, if need be with its point and its mean swapped. Else None."""
    normal = as_normal(factor)
    for reading in (normal, normal.mirrored) if normal else ():
        if reading.point == x and not depends_on(reading.mean, x) and not depends_on(reading.covariance, x):
            return reading
    return None


def _observed(prior: NormalDensity, factor: Expr, x: Symbol) -> tuple[NormalDensity, Expr] | None:
    """The posterior and the evidence, if the factor is a normal likelihood that is linear in x."""
    likelihood = as_normal(factor)
    if likelihood is None or not depends_on(factor, x) or depends_on(likelihood.covariance, x):
        return None
    likelihood = likelihood.mirrored if depends_on(likelihood.point, x) else likelihood
    if depends_on(likelihood.point, x):
        return None
    model = Gaussian({x.name: (x, prior.law)}, {x.name}, {})
    try:
        state, predicted = model.affine(x), model.affine(likelihood.mean)
    except NotGaussian:
        return None
    spread = _sum_of(model.covariance(predicted, predicted), likelihood.covariance)
    evidence = NormalDensity(likelihood.point, predicted.mean, spread)
    return _conditional(prior, evidence, model.covariance(state, predicted)), evidence.node


def _sum_of(first: Expr, second: Expr) -> Expr:
    """Σ/κ + Σ as (1/κ + 1) Σ, which can then be integrated over Σ."""
    (these, matrices), (those, others) = scalars_and_chain(first), scalars_and_chain(second)
    return mul(add(mul(*these), mul(*those)), *matrices) if matrices and matrices == others else add(first, second)


def _conditional(first: NormalDensity, second: NormalDensity, cross: Expr) -> NormalDensity:
    """The first of two jointly normal variables given the second. `cross` is their covariance."""
    gain = mul(cross, power(second.covariance, -1))
    mean = add(first.mean, mul(gain, sub(second.point, second.mean)))
    return NormalDensity(first.point, mean, sub(first.covariance, mul(gain, transpose(cross))))


def _split_by_blocks(factor: Expr, x: Symbol) -> list[Expr]:
    """A density of a vector in blocks, of which x is one, as that of the other blocks times that of x given them."""
    normal = as_normal(factor)
    if normal is None or not isinstance(normal.covariance, Blocks):
        return [factor]
    grid = normal.covariance.rows
    points, means = _blocks_of(normal.point, grid), _blocks_of(normal.mean, grid)
    if not points or not means or points.count(x) != 1 or len(grid) < 2:
        return [factor]
    place = points.index(x)
    others = [other for other in range(len(grid)) if other != place]
    marginal = NormalDensity(
        _stacked([[points[row]] for row in others]),
        _stacked([[means[row]] for row in others]),
        _stacked([[grid[row][column] for column in others] for row in others]),
    )
    cross = _stacked([[grid[place][column] for column in others]])
    return [marginal.node, _conditional(NormalDensity(x, means[place], grid[place][place]), marginal, cross).node]


def _stacked(rows: Sequence[Sequence[Expr]]) -> Expr:
    return rows[0][0] if len(rows) == len(rows[0]) == 1 else Blocks(tuple(map(tuple, rows)))


def _blocks_of(vector: Expr, grid: Sequence[Sequence[Expr]]) -> list[Expr]:
    """Its blocks, if they are cut as the rows of the grid are."""
    shapes = [(shape(row[0])[0], ONE) for row in grid]
    match vector:
        case Filled(0):
            return [zeros(of_shape) for of_shape in shapes]
        case Blocks(rows):
            cells = [cell for row in rows for cell in row]
        case Transpose(Blocks((row,))):
            cells = [transpose(cell) for cell in row]
        case _:
            return []
    return cells if [shape(cell) for cell in cells] == shapes else []


def integrated(body: Expr, x: Symbol) -> Expr | None:
    """The integral over all real x, if x stands only in normal factors that these rules absorb, or in mixtures."""
    if x.kind is not Kind.REAL or x.shape[1] != ONE:
        return None
    update = updated(body, x)
    if update is not None and not any(depends_on(factor, x) for factor in update.others):
        return mul(*update.others)
    factors = all_factors(body)
    for place, factor in enumerate(factors):
        other_factors = mul(*factors[:place], *factors[place + 1 :])
        if isinstance(factor, Add) and depends_on(factor, x):
            terms = [integrated(mul(term, other_factors), x) for term in factor.terms]
            return None if None in terms else add(*filter(None, terms))
        if isinstance(factor, Fold) and factor.operator == "sum" and depends_on(factor, x):
            index = fresh(factor.variable, free_names(body))
            term = integrated(mul(substitute(factor.body, {factor.variable.name: index}), other_factors), x)
            return term and Fold("sum", term, index, factor.within)
    return None


def is_everywhere(within: Range | Symbol | None) -> bool:
    """Whether it is the whole line, from left to right."""
    if not isinstance(within, Range):
        return within is None
    return sign_of_infinity(within.lower) < 0 < sign_of_infinity(within.upper)


def without_normal_integrals(expr: Expr) -> Expr:
    """The expression with the value of each integral that `integrated` gives."""

    def value(node: Expr) -> Expr:
        if isinstance(node, Integral) and is_everywhere(node.within):
            return integrated(node.body, node.variable) or node
        return node

    return rewrite(expr, value)
