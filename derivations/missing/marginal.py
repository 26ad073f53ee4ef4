"""The kernel in float64 with mu and the scale of Sigma integrated out, for any patterns, at many points at once.

Write Sigma^-1 = s R'R, with R = T R_0 lower triangular and R_0 fixed near the mode. A point holds the entries of T
below the diagonal, and the log ratios of its diagonal to its last entry. For complete data these are independent.

The padded inverse of Sigma_d is s R'(I - P)R, where P projects on R's columns for the missing variables. Patterns share
most of those, so the Gram-Schmidt steps form a tree, and each costs O(p^2) where a factorisation would cost O(p^3).
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy
from flint import fmpq, fmpq_mat

from eqcheck.derivations.missing.model import Floats, PatternKernel, PatternMoments, Variables, floats

_CACHED_NUMBERS = 2**16
_EPSILON = float(numpy.finfo(float).eps)


class Pooled(NamedTuple):
    """Sums over patterns of m, b, b a and W + b a a', padded with zeros. The first axis runs over the sums."""

    weight: Floats
    b: Floats
    first: Floats
    second: Floats


class Level(NamedTuple):
    """The steps that remove one more variable: where they stand among all steps, and the steps before each."""

    steps: slice
    variables: Any
    ancestors: Any


class Conditional(NamedTuple):
    """Given T: s is gamma(k) with rate `spread` / 2, and L' R mu sqrt(s) is normal about `pull` sqrt(s)."""

    log_density: Floats
    rounding: Floats
    """An estimate of the absolute error in `log_density`."""
    root: Floats
    spread: Floats
    lower: Floats
    pull: Floats


@dataclass(frozen=True)
class ShapeDensity:
    """The density of T, the shape of Sigma, once mu and the scale s are integrated out.

    The data are centred at `centre` and divided by `scales`. Inside, the last axis of an array runs over points.
    """

    centre: Floats
    scales: Floats
    levels: tuple[Level, ...]
    pooled: Pooled
    """Over all patterns, and then over those that use each step."""
    base: Floats
    """R_0."""

    @property
    def size(self) -> int:
        return len(self.scales)

    @property
    def dimension(self) -> int:
        return self.size * (self.size + 1) // 2 - 1

    @cached_property
    def counts(self) -> Floats:
        """For each variable, the weight of the patterns that have it."""
        counts = numpy.full(self.size, self.pooled.weight[0])
        for level in self.levels:
            numpy.subtract.at(counts, level.variables, self.pooled.weight[1:][level.steps])
        return counts

    @property
    def shape(self) -> float:
        """k, the shape of the gamma law of s given T."""
        return float(self.counts.sum() - self.size * (self.size + 2)) / 2

    @property
    def log_front(self) -> float:
        """The logarithm of the constant that `log_density` leaves out."""
        p, k = self.size, self.shape
        units = float((p + 2 - self.counts) @ numpy.log(self.scales))
        jacobian = (p - 1) * math.log(2) + float(numpy.arange(1, p + 1) @ numpy.log(self.base.diagonal()))
        jacobian += float(numpy.arange(p, 0, -1) @ numpy.log(self.base.diagonal()))
        return units + jacobian + p / 2 * math.log(2 * math.pi) + math.lgamma(k) - k * math.log(k)

    def log_density(self, points: Floats) -> Floats:
        return self.log_density_and_rounding(points)[0]

    def log_density_and_rounding(self, points: Floats) -> tuple[Floats, Floats]:
        """The log density at each row of `points`, and its rounding error.

        It goes in chunks that fit the processor's cache.
        """
        chunk = max(32, _CACHED_NUMBERS // (self.size * (len(self.pooled.b) + self.size)))
        values, rounding = numpy.empty((2, len(points)))
        for part in (slice(start, start + chunk) for start in range(0, len(points), chunk)):
            values[part], rounding[part], *_ = self.conditional(points[part])
        return values, rounding

    def triangle(self, points: Floats) -> tuple[Floats, Floats]:
        """T, and the logarithms of its diagonal, whose squares have mean 1."""
        p = self.size
        logs = numpy.concatenate([points[:, : p - 1].T, numpy.zeros((1, len(points)))])
        logs -= logs.max(axis=0)
        logs -= numpy.log(numpy.exp(2 * logs).mean(axis=0)) / 2
        triangle = numpy.zeros((p, p, len(points)))
        triangle[range(p), range(p)] = numpy.exp(logs)
        triangle[numpy.tril_indices(p, -1)] = points[:, p - 1 :].T
        return triangle, logs

    def coordinates(self, root: Floats) -> Floats:
        """The point at which R is a multiple of `root`."""
        triangle = root @ numpy.linalg.inv(self.base)
        diagonal = triangle.diagonal()
        below = triangle[numpy.tril_indices(self.size, -1)] / math.sqrt(numpy.mean(diagonal**2))
        return numpy.concatenate([numpy.log(diagonal[:-1] / diagonal[-1]), below])

    def conditional(self, points: Floats) -> Conditional:
        """The log density of each point, and the laws of s and mu given it.

        The exponent is -s/2 times a quadratic in R mu. Completing the square gives its precision L L' and its minimum,
        `spread`. Integrating mu out then leaves 1 / |L|, and integrating s out leaves spread^-k. The other factors are
        the patterns' determinants, from |R| and the Gram-Schmidt lengths, and the Jacobian of the coordinates.
        """
        with numpy.errstate(all="ignore"):
            triangle, logs = self.triangle(points)
            root = self.base.T @ triangle
            units, log_lengths = self._orthonormal(root)
            weight, b, first, second = self.pooled
            columns = numpy.einsum("sin,ijn->sjn", units, root)
            whole = numpy.einsum("ijn,ijn->n", second[0] @ root, root)
            precision = b[0] * numpy.eye(self.size)[..., None] - _gram(units * numpy.sqrt(b[1:, None, None]))
            pull = first[0] @ root - numpy.einsum("sin,sn->in", units, numpy.einsum("sj,sjn->sn", first[1:], columns))
            lower = _cholesky_solving(precision, pull, floor=_EPSILON * b[0])
            spread = whole - numpy.einsum("sjn,sjn->n", second[1:] @ columns, columns) - (pull**2).sum(axis=0)
            spread = numpy.maximum(spread, _EPSILON * whole)
            pivots = lower[range(self.size), range(self.size)]
            log_root = logs.sum(axis=0) + numpy.log(self.base.diagonal()).sum()
            log_density = (weight[0] - 2 * self.size - 3) * log_root - weight[1:] @ log_lengths
            log_density += numpy.arange(2, self.size + 2) @ logs - numpy.log(pivots).sum(axis=0)
            log_density -= self.shape * numpy.log(spread / (2 * self.shape))
            magnitude = numpy.einsum("ijn,ijn->n", abs(second[0]) @ abs(root), abs(root))
            rounding = _EPSILON * (self.shape * magnitude / spread + (b[0] / pivots**2).sum(axis=0) + abs(log_density))
        return Conditional(
            numpy.where(log_density < math.inf, log_density, -math.inf), rounding, root, spread, lower, pull
        )

    def _orthonormal(self, root: Floats) -> tuple[Floats, Floats]:
        """For each step, the unit vector that it adds to P, and the logarithm of the length that it had."""
        units = numpy.empty((len(self.pooled.b) - 1, *root.shape[1:]))
        log_lengths = numpy.empty((len(units), root.shape[-1]))
        for level in self.levels:
            vectors = root.swapaxes(0, 1)[level.variables]
            for ancestors in level.ancestors.T:
                earlier = units[ancestors]
                earlier *= numpy.einsum("sin,sin->sn", earlier, vectors)[:, None]
                vectors -= earlier
            lengths = numpy.sqrt(numpy.einsum("sin,sin->sn", vectors, vectors))
            numpy.divide(vectors, lengths[:, None], out=units[level.steps])
            log_lengths[level.steps] = numpy.log(lengths)
        return units, log_lengths

    def draw(self, points: Floats, generator: numpy.random.Generator) -> tuple[Floats, Floats]:
        """mu and Sigma, drawn exactly given each point."""
        given = self.conditional(points)
        scale = numpy.sqrt(2 * generator.standard_gamma(self.shape, len(points)) / given.spread)
        spread = self.scales[:, None] * numpy.linalg.inv(numpy.moveaxis(given.root * scale, -1, 0))
        normal = given.pull * scale + generator.standard_normal(given.pull.shape)
        whitened = numpy.linalg.solve(numpy.moveaxis(given.lower, -1, 0).mT, normal.T[..., None])
        sigma = spread @ spread.mT
        return self.centre + (spread @ whitened)[..., 0], (sigma + sigma.mT) / 2


def _gram(vectors: Floats) -> Floats:
    """The lower triangle of the sum of the outer products."""
    gram = numpy.zeros((vectors.shape[1], *vectors.shape[1:]))
    for row in range(len(gram)):
        numpy.einsum("sn,sjn->jn", vectors[:, row], vectors[:, : row + 1], out=gram[row, : row + 1])
    return gram


def _cholesky_solving(matrix: Floats, vector: Floats, floor: float) -> Floats:
    """The Cholesky factor L, from the lower triangle. `vector` is overwritten with L^-1 times it."""
    lower = numpy.zeros_like(matrix)
    for j in range(len(matrix)):
        column = matrix[j:, j] - numpy.einsum("ikn,kn->in", lower[j:, :j], lower[j, :j])
        column[0] = numpy.maximum(column[0], floor)
        lower[j:, j] = column / numpy.sqrt(column[0])
        vector[j] = (vector[j] - numpy.einsum("kn,kn->n", lower[j, :j], vector[:j])) / lower[j, j]
    return lower


def marginal(core: PatternKernel) -> ShapeDensity:
    """The `ShapeDensity` of a kernel, with the identity as its `base`.

    A step is a prefix of some pattern's list of missing variables. Each pattern's standardised moments are added to all
    the prefixes of its list, of which the empty one stands for the total.
    """
    size = len(core.variables)
    singles = [core.pooled((variable,)) for variable in core.variables]
    centre = {term.variables[0]: term.a[0] for term in singles}
    # Each scale is a power of 2 near the standard deviation, so that dividing by it is exact.
    variances = [term.scatter[0, 0] / max(term.weight, fmpq(1)) for term in singles]
    scales = [fmpq(2) ** ((variance.p.bit_length() - variance.q.bit_length()) // 2) for variance in variances]
    unit = dict(zip(core.variables, scales, strict=True))
    absent = {key: tuple(i for i, v in enumerate(core.variables) if v not in key) for key in core.terms}
    steps = sorted({gone[:end] for gone in absent.values() for end in range(len(gone) + 1)}, key=lambda s: (len(s), s))
    place = {step: number for number, step in enumerate(steps)}
    weights, moments = numpy.zeros(len(steps)), numpy.zeros((len(steps), size + 1, size + 1))
    for key, term in core.terms.items():
        # Row 0 of the moments is that of the constant 1, so the variables start at row 1.
        rows = [0, *(core.variables.index(variable) + 1 for variable in key)]
        users = [place[absent[key][:end]] for end in range(len(absent[key]) + 1)]
        weights[users] += float(term.weight)
        moments[numpy.ix_(users, rows, rows)] += _standardised(term, centre, unit)
    pooled = Pooled(weights, moments[:, 0, 0], moments[:, 0, 1:], moments[:, 1:, 1:].copy())
    as_floats = (floats(fmpq_mat([list(values)]))[0] for values in (centre.values(), scales))
    return ShapeDensity(next(as_floats), next(as_floats), _levels(steps, place), pooled, numpy.eye(size))


def _standardised(term: PatternMoments, centre: dict[int, Any], unit: dict[int, Any]) -> Floats:
    """The moments of (x - centre) / unit. They are worked out exactly and rounded only then, so nothing cancels."""
    change = fmpq_mat(term.moments.nrows(), term.moments.nrows())
    change[0, 0] = 1
    for row, variable in enumerate(term.variables, 1):
        change[row, 0], change[row, row] = -centre[variable] / unit[variable], 1 / unit[variable]
    return floats(change * term.moments * change.transpose())


def _levels(steps: list[Variables], place: dict[Variables, int]) -> tuple[Level, ...]:
    """The steps grouped by their length.

    Those of a level depend only on earlier levels, and so are computed together.
    """
    levels = []
    for depth in range(1, len(steps[-1]) + 1):
        at_depth = [step for step in steps if len(step) == depth]
        ancestors = numpy.array([[place[step[:end]] - 1 for end in range(1, depth)] for step in at_depth], dtype=int)
        levels.append(
            Level(
                slice(place[at_depth[0]] - 1, place[at_depth[-1]]),
                numpy.array([step[-1] for step in at_depth]),
                ancestors,
            )
        )
    return tuple(levels)
