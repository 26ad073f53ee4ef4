"""Linear Gaussian models, in which marginals and conditionals need no integral.

Each variable is its mean plus a linear map of independent noises, x = μ + Σ_k A_k ε_k, so Cov(x, y) = Σ_k A_k S_k B_k'.
Conditioning on y adds Cov(x, y) Cov(y)⁻¹ (y - E y) to the mean of x and takes the same map of y's noises from it.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from eqcheck.symbolic.problem import NamedLaw
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.nodes import ONE, Add, Blocks, Expr, Mul, Symbol, Transpose
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import free_names, substitute

_NORMAL = ("normal", "multivariate normal", "normal by scale")


@dataclass(frozen=True)
class Affine:
    """A quantity as μ + Σ_k A_k ε_k."""

    mean: Expr
    loadings: Mapping[str, Expr] = field(default_factory=dict)
    """The matrix of each noise, by the name of its variable."""

    def times(self, matrix: Expr) -> Affine:
        return Affine(
            build.mul(matrix, self.mean), {name: build.mul(matrix, loading) for name, loading in self.loadings.items()}
        )

    def plus(self, other: Affine) -> Affine:
        names = dict.fromkeys((*self.loadings, *other.loadings))
        loadings = {
            name: build.add(*(part.loadings[name] for part in (self, other) if name in part.loadings)) for name in names
        }
        return Affine(build.add(self.mean, other.mean), loadings)


class NotGaussian(Exception):
    """The quantity is not a linear function of jointly normal variables."""


class Gaussian:
    """The model given some variables. Those whose parents are all given too are constants, whatever their law."""

    def __init__(
        self, laws: Mapping[str, tuple[Symbol, NamedLaw]], random: Collection[str], given: Mapping[Symbol, Expr]
    ) -> None:
        self.laws, self.random = laws, set(random)
        self.noises: dict[str, Expr] = {}
        """The covariance of each noise that has been met."""
        self.fixed: dict[str, Expr] = {}
        """The given variables that count as constants."""
        # A chain of given variables may be fixed only one link in each pass.
        for _ in given:
            for symbol, value in given.items():
                arguments = laws[symbol.name][1].args if symbol.name in laws else ()
                parents = frozenset[str]().union(*map(free_names, arguments))
                if parents & self.random <= self.fixed.keys():
                    self.fixed[symbol.name] = value
        self.observed: list[tuple[Affine, Expr]] = []
        """Each observed quantity given those before it, with its value."""
        for symbol, value in given.items():
            if symbol.name not in self.fixed:
                self.observe(symbol, value)

    def observe(self, quantity: Expr, value: Expr) -> None:
        self.observed.append((self.affine(quantity), value))

    def affine(self, quantity: Expr) -> Affine:
        """The quantity given all that has been observed, by conditioning on one observation after another."""
        posterior = self._prior(quantity)
        for observed, value in self.observed:
            gain = build.mul(self.covariance(posterior, observed), build.power(self.covariance(observed, observed), -1))
            if not build.is_zero(gain):
                posterior = posterior.plus(Affine(value).plus(observed.times(build.neg(ONE))).times(gain))
        return posterior

    def covariance(self, first: Affine, second: Affine) -> Expr:
        shared = [name for name in first.loadings if name in second.loadings]
        terms = (
            build.mul(first.loadings[name], self.noises[name], build.transpose(second.loadings[name]))
            for name in shared
        )
        return build.add(build.zeros((shape(first.mean)[0], shape(second.mean)[0])), *terms)

    def _is_random(self, expr: Expr) -> bool:
        return not free_names(expr).isdisjoint(self.random - self.fixed.keys())

    def _prior(self, expr: Expr) -> Affine:
        """The quantity before any observation. Raises NotGaussian unless it is a linear scalar or column vector."""
        if not self._is_random(expr):
            return Affine(substitute(expr, self.fixed))
        if shape(expr)[1] != ONE:
            raise NotGaussian
        match expr:
            case Symbol(name, indices=()) if name in self.laws and self.laws[name][1].name in _NORMAL:
                law = self.laws[name][1]
                mean, spread = law.args
                if self._is_random(spread):
                    raise NotGaussian
                self.noises[name] = substitute(spread**2 if law.name == "normal by scale" else spread, self.fixed)
                return self._prior(mean).plus(Affine(build.zeros(shape(expr)), {name: build.identity(shape(expr)[0])}))
            case Add(terms):
                return _total([self._prior(term) for term in terms])
            case Mul(factors):
                return self._product(factors)
            case Transpose(arg) if is_scalar(arg):
                return self._prior(arg)
            case Blocks(rows) if all(len(row) == 1 for row in rows):
                sizes = [shape(row[0])[0] for row in rows]
                return _total([self._prior(row[0]).times(_placed(sizes, place)) for place, row in enumerate(rows)])
            case _:
                raise NotGaussian

    def _product(self, factors: Sequence[Expr]) -> Affine:
        """`_prior` of a product with one random factor: A x, or x'a, which is read as a'x."""
        places = [place for place, factor in enumerate(factors) if self._is_random(factor)]
        if len(places) != 1:
            raise NotGaussian
        (place,) = places
        random, before, after = factors[place], factors[:place], factors[place + 1 :]
        if is_scalar(random) or all(map(is_scalar, after)):
            return self._prior(random).times(substitute(build.mul(*before, *after), self.fixed))
        if isinstance(random, Transpose) and all(map(is_scalar, before)):
            return self._prior(random.arg).times(substitute(build.transpose(build.mul(*before, *after)), self.fixed))
        raise NotGaussian


def _total(parts: Sequence[Affine]) -> Affine:
    return parts[0] if len(parts) == 1 else parts[0].plus(_total(parts[1:]))


def _placed(sizes: Sequence[Expr], place: int) -> Expr:
    """The matrix that puts a vector into one block of a longer one."""
    return Blocks(
        tuple(
            (build.identity(size) if k == place else build.zeros((size, sizes[place])),) for k, size in enumerate(sizes)
        )
    )
