"""The table of named distributions. A row has a law's spellings, parameters, support and density."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from eqcheck.symbolic.problem import Assumption, NamedLaw, Variable
from eqcheck.symbolic.tree.build import determinant, trace, transpose, where, zeros
from eqcheck.symbolic.tree.evident import is_positive, is_whole
from eqcheck.symbolic.tree.nodes import (
    HALF,
    INFINITY,
    ONE,
    PI,
    SCALAR,
    TWO,
    ZERO,
    Entry,
    Expr,
    Fold,
    Kind,
    Range,
    Relation,
    Shape,
    Symbol,
    call,
)
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import free_names, free_symbols, fresh


@dataclass(frozen=True)
class Support:
    """The values that a random variable can take."""

    kind: Kind
    shape: Shape = SCALAR
    within: Range | None = None


@dataclass(frozen=True)
class Distribution:
    """One row of the table: a law with one choice of parameters."""

    name: str
    spellings: str
    r"""Separated by spaces. A plain word stands for all of `word`, `\mathrm{word}`, `\text{word}` and the like.
    Results are printed with the first."""
    parameters: str
    """What each parameter is, separated by commas."""
    formula: Callable[..., Expr]
    """The density on the support, given the point and then the parameters."""
    support: Callable[..., Support]
    kinds: tuple[Kind, ...] = ()
    """Of each parameter, unless all are real. Where a `PSD` one is singular, the law exists but has no density."""
    needs: Callable[..., tuple[Relation, ...]] = lambda *_: ()
    """What else the parameters must satisfy."""
    fits: Callable[..., bool] = lambda *args: all(map(is_scalar, args))
    """Whether parameters have the right shapes."""
    also: str = ""
    """Spellings of another row, by which some sources mean this one."""

    @property
    def arity(self) -> int:
        return len(self.parameters.split(","))


def _exp(x: Expr) -> Expr:
    return call("exp", x)


def _gamma(x: Expr) -> Expr:
    return call("gamma", x)


def _ends_in_no_probability(*args: Expr) -> bool:
    """Whether the parameters are scalars, and the last has none of the usual letters of a probability."""
    return all(map(is_scalar, args)) and free_names(args[-1]).isdisjoint(("p", "q", r"\pi"))


def _failures_before(x: Expr, successes: Expr, chance: Expr) -> Expr:
    """The negative binomial mass: the probability of x failures before so many successes."""
    return _gamma(x + successes) / (_gamma(successes) * _gamma(x + 1)) * chance**successes * (1 - chance) ** x


def _rows(expr: Expr) -> Expr:
    return shape(expr)[0]


def _distance(x: Expr, mean: Expr, spread: Expr) -> Expr:
    """The squared Mahalanobis distance (x - mean)' spread^-1 (x - mean)."""
    return transpose(x - mean) * spread**-1 * (x - mean)


def _index_for(*vectors: Expr) -> Symbol:
    return fresh(Symbol("j", Kind.DIMENSION), frozenset[str]().union(*map(free_names, vectors)))


def _over_entries(operator: Literal["sum", "product"], term: Callable[..., Expr], *vectors: Expr) -> Expr:
    """The sum or the product over j of `term` at the j-th entries of the vectors."""
    index = _index_for(*vectors)
    body = term(*(Entry(vector, index) for vector in vectors))
    return Fold(operator, body, index, Range(ONE, _rows(vectors[0])))


def _total(vector: Expr) -> Expr:
    return _over_entries("sum", lambda entry: entry, vector)


def _normal(x: Expr, mean: Expr, variance: Expr) -> Expr:
    return (2 * PI * variance) ** -HALF * _exp(-((x - mean) ** 2) / (2 * variance))


def _multivariate_normal(x: Expr, mean: Expr, covariance: Expr) -> Expr:
    return (2 * PI) ** (-_rows(x) / 2) * determinant(covariance) ** -HALF * _exp(-_distance(x, mean, covariance) / 2)


def _matrix_normal(x: Expr, mean: Expr, among_rows: Expr, among_columns: Expr) -> Expr:
    n, p = shape(x)
    constant = (2 * PI) ** (-n * p / 2) * determinant(among_rows) ** (-p / 2) * determinant(among_columns) ** (-n / 2)
    return constant * _exp(-trace(among_columns**-1 * _distance(x, mean, among_rows)) / 2)


def _student(x: Expr, location: Expr, spread: Expr, nu: Expr) -> Expr:
    p = _rows(x)
    constant = _gamma((nu + p) / 2) / _gamma(nu / 2) * (nu * PI) ** (-p / 2) * determinant(spread) ** -HALF
    return constant * (1 + _distance(x, location, spread) / nu) ** (-(nu + p) / 2)


def _gamma_density(x: Expr, a: Expr, b: Expr) -> Expr:
    return b**a / _gamma(a) * x ** (a - 1) * _exp(-b * x)


def _inverse_gamma(x: Expr, a: Expr, b: Expr) -> Expr:
    return b**a / _gamma(a) * x ** (-a - 1) * _exp(-b / x)


def _snedecor(x: Expr, m: Expr, n: Expr) -> Expr:
    return (m / n) ** (m / 2) * x ** (m / 2 - 1) * (1 + m * x / n) ** (-(m + n) / 2) / call("beta", m / 2, n / 2)


def _truncated_normal(x: Expr, mean: Expr, variance: Expr, lower: Expr, upper: Expr) -> Expr:
    """The normal density over the normal mass between the two ends, either of which may be infinite."""

    def mass_below(end: Expr, sign: int = 1) -> Expr:
        return call("normal_cdf", sign * (end - mean) / variance**HALF)

    if upper == INFINITY:
        mass = ONE if lower == -INFINITY else mass_below(lower, -1)
    else:
        mass = mass_below(upper) if lower == -INFINITY else mass_below(upper) - mass_below(lower)
    return _normal(x, mean, variance) / mass


def _in_order(lower: Expr, upper: Expr) -> tuple[Relation, ...]:
    return () if lower == -INFINITY or upper == INFINITY else (Relation("<", lower, upper),)


def _generalised_inverse_gaussian(x: Expr, p: Expr, a: Expr, b: Expr) -> Expr:
    return (a / b) ** (p / 2) / (2 * call("besselk", p, (a * b) ** HALF)) * x ** (p - 1) * _exp(-(a * x + b / x) / 2)


def _von_mises_fisher(x: Expr, direction: Expr, kappa: Expr) -> Expr:
    """With respect to the sphere's surface measure."""
    half = _rows(x) / 2
    constant = kappa ** (half - 1) / ((2 * PI) ** half * call("besseli", half - 1, kappa))
    return constant * _exp(kappa * (transpose(direction) * x))


def _dirichlet(x: Expr, alpha: Expr) -> Expr:
    return _gamma(_total(alpha)) * _over_entries("product", lambda a, y: y ** (a - 1) / _gamma(a), alpha, x)


def _multinomial(x: Expr, n: Expr, p: Expr) -> Expr:
    value = _gamma(n + 1) * _over_entries("product", lambda q, y: q**y / _gamma(y + 1), p, x)
    return where(value, Relation("=", _total(x), n))


def _wishart(x: Expr, scale: Expr, nu: Expr) -> Expr:
    p = _rows(x)
    constant = TWO ** (-nu * p / 2) * determinant(scale) ** (-nu / 2) / call("multigamma", p, nu / 2)
    return constant * determinant(x) ** ((nu - p - 1) / 2) * _exp(-trace(scale**-1 * x) / 2)


def _inverse_wishart(x: Expr, scale: Expr, nu: Expr) -> Expr:
    p = _rows(x)
    constant = TWO ** (-nu * p / 2) * determinant(scale) ** (nu / 2) / call("multigamma", p, nu / 2)
    return constant * determinant(x) ** (-(nu + p + 1) / 2) * _exp(-trace(scale * x**-1) / 2)


def _always(kind: Kind, within: Range | None = None) -> Callable[..., Support]:
    return lambda *_: Support(kind, within=within)


def _from_0_to_1(p: Expr) -> tuple[Relation, ...]:
    return Relation(">=", p, ZERO), Relation("<=", p, ONE)


def _above_0_to_1(p: Expr) -> tuple[Relation, ...]:
    """The conditions on the probability of a success that is waited for, which must not be 0."""
    return Relation(">", p, ZERO), Relation("<=", p, ONE)


def _is_vector(expr: Expr) -> bool:
    return shape(expr)[1] == ONE and not is_scalar(expr)


def _is_square(expr: Expr) -> bool:
    return shape(expr)[0] == shape(expr)[1] and not is_scalar(expr)


def _mean_and_spread(mean: Expr, spread: Expr, *scalars: Expr) -> bool:
    """Whether the parameters are a vector, a square matrix of its size, and then scalars."""
    return _is_square(spread) and shape(mean) == (_rows(spread), ONE) and all(map(is_scalar, scalars))


def _matrix_laws(name: str, spellings: str, formula: Callable[..., Expr]) -> tuple[Distribution, Distribution]:
    """Two rows for a law of Wishart's type, with the degrees of freedom last and first.

    The shapes tell which is meant.
    """
    return (
        Distribution(
            name, spellings, "scale, degrees of freedom", formula, lambda v, _: Support(Kind.SPD, shape(v)),
            (Kind.SPD, _ANY), lambda v, nu: (Relation(">", nu, _rows(v) - 1),),
            lambda v, nu: _is_square(v) and is_scalar(nu),
        ),
        Distribution(
            f"{name}, degrees first", spellings, "degrees of freedom, scale", lambda x, nu, v: formula(x, v, nu),
            lambda _, v: Support(Kind.SPD, shape(v)), (_ANY, Kind.SPD),
            lambda nu, v: (Relation(">", nu, _rows(v) - 1),), lambda nu, v: _is_square(v) and is_scalar(nu),
        ),
    )  # fmt: skip


_ANY, _PLUS, _SPREAD = Kind.REAL, Kind.POSITIVE, Kind.PSD
_LINE, _HALF_LINE, _COUNTS = _always(Kind.REAL), _always(Kind.POSITIVE), _always(Kind.NATURAL)
_NORMAL = r"\mathcal{N} \mathscr{N} N Normal Norm Gaussian"
_UNIFORM = r"\mathcal{U} U Uniform uniform Unif"
_GAMMA = r"Gam Gamma gamma Ga \mathcal{G}"
_STUDENT = r"t St Student StudentT Student-t \mathcal{T}"
_NEGATIVE_BINOMIAL = "NB NegBin NBin NegBinomial NegativeBinomial"
_GEOMETRIC = "Geom Geo Geometric geometric"

# fmt: off
_CONTINUOUS = (
    Distribution("normal", _NORMAL, "mean, variance", _normal, _LINE, (_ANY, _SPREAD), also="normal"),
    Distribution("normal by scale", "normal", "mean, standard deviation", lambda x, m, s: _normal(x, m, s**2), _LINE,
                 (_ANY, _SPREAD), also="Normal"),
    Distribution("log-normal", r"\mathcal{LN} LN LogNormal Lognormal LogN", "mean of the log, variance of the log",
                 lambda x, m, v: _normal(call("log", x), m, v) / x, _HALF_LINE, (_ANY, _SPREAD), also="lognormal"),
    Distribution("log-normal by scale", "lognormal", "mean of the log, standard deviation of the log",
                 lambda x, m, s: _normal(call("log", x), m, s**2) / x, _HALF_LINE, (_ANY, _SPREAD),
                 also="LogNormal Lognormal"),
    Distribution("half-normal", "HalfNormal Half-Normal", "scale", lambda x, s: 2 * _normal(x, ZERO, s**2), _HALF_LINE,
                 (_PLUS,)),
    Distribution("truncated normal", r"\mathcal{TN} TruncNormal TruncatedNormal TruncNorm",
                 "mean, variance, lower end, upper end", _truncated_normal,
                 lambda _, __, a, b: Support(Kind.REAL, within=Range(a, b)), (_ANY, _PLUS),
                 lambda _, __, a, b: _in_order(a, b)),
    Distribution("uniform", _UNIFORM, "lower end, upper end", lambda x, a, b: 1 / (b - a),
                 lambda a, b: Support(Kind.REAL, within=Range(a, b)), needs=lambda a, b: (Relation("<", a, b),)),
    Distribution("exponential", "Exp Expo Exponential exponential", "rate", lambda x, b: b * _exp(-b * x), _HALF_LINE,
                 (_PLUS,)),
    Distribution("gamma", _GAMMA, "shape, rate", _gamma_density, _HALF_LINE, (_PLUS, _PLUS)),
    Distribution("inverse gamma", r"InvGamma Inv-Gamma InverseGamma InvGam Inv-Gam IG \mathcal{IG}", "shape, scale",
                 _inverse_gamma, _HALF_LINE, (_PLUS, _PLUS)),
    Distribution("chi-squared", r"\chi^2 ChiSquared ChiSquare ChiSq", "degrees of freedom",
                 lambda x, k: _gamma_density(x, k / 2, HALF), _HALF_LINE, (_PLUS,)),
    Distribution("beta", "Beta Bet beta Be", "first shape, second shape",
                 lambda x, a, b: x ** (a - 1) * (1 - x) ** (b - 1) / call("beta", a, b),
                 _always(Kind.POSITIVE, Range(ZERO, ONE)), (_PLUS, _PLUS)),
    Distribution("beta prime", "BetaPrime", "first shape, second shape",
                 lambda x, a, b: x ** (a - 1) * (1 + x) ** -(a + b) / call("beta", a, b), _HALF_LINE, (_PLUS, _PLUS)),
    Distribution("standard t", _STUDENT, "degrees of freedom", lambda x, nu: _student(x, ZERO, ONE, nu), _LINE,
                 (_PLUS,)),
    Distribution("t", _STUDENT, "location, squared scale, degrees of freedom", _student, _LINE, (_ANY, _PLUS, _PLUS)),
    Distribution("t, degrees first", "", "degrees of freedom, location, scale",
                 lambda x, nu, m, s: _student(x, m, s**2, nu), _LINE, (_PLUS, _ANY, _PLUS), also=_STUDENT),
    Distribution("F", r"\mathcal{F} F", "numerator's degrees of freedom, denominator's", _snedecor, _HALF_LINE,
                 (_PLUS, _PLUS)),
    Distribution("Cauchy", "Cauchy cauchy", "location, scale", lambda x, m, s: s / (PI * (s**2 + (x - m) ** 2)), _LINE,
                 (_ANY, _PLUS)),
    Distribution("half-Cauchy", "HalfCauchy Half-Cauchy", "scale", lambda x, s: 2 * s / (PI * (s**2 + x**2)),
                 _HALF_LINE, (_PLUS,)),
    Distribution("Laplace", "Laplace laplace Lap DoubleExponential", "location, scale",
                 lambda x, m, s: _exp(-call("abs", x - m) / s) / (2 * s), _LINE, (_ANY, _PLUS)),
    Distribution("logistic", "Logistic", "location, scale",
                 lambda x, m, s: _exp((m - x) / s) / (s * (1 + _exp((m - x) / s)) ** 2), _LINE, (_ANY, _PLUS)),
    Distribution("Gumbel", "Gumbel gumbel", "location, scale",
                 lambda x, m, s: _exp((m - x) / s - _exp((m - x) / s)) / s, _LINE, (_ANY, _PLUS)),
    Distribution("Weibull", "Weibull weibull Wei", "shape, scale",
                 lambda x, k, s: k / s * (x / s) ** (k - 1) * _exp(-((x / s) ** k)), _HALF_LINE, (_PLUS, _PLUS)),
    Distribution("Rayleigh", "Rayleigh rayleigh", "scale", lambda x, s: x / s**2 * _exp(-(x**2) / (2 * s**2)),
                 _HALF_LINE, (_PLUS,)),
    Distribution("Pareto", "Pareto pareto", "lower end, shape", lambda x, m, a: a * m**a * x ** (-a - 1),
                 lambda m, _: Support(Kind.POSITIVE, within=Range(m, INFINITY)), (_PLUS, _PLUS)),
    Distribution("inverse Gaussian", "InverseGaussian InvGaussian", "mean, shape",
                 lambda x, m, s: (s / (2 * PI * x**3)) ** HALF * _exp(-s * (x - m) ** 2 / (2 * m**2 * x)), _HALF_LINE,
                 (_PLUS, _PLUS)),
    Distribution("generalised inverse Gaussian", r"GIG \mathcal{GIG}", "order, weight of x, weight of 1/x",
                 _generalised_inverse_gaussian, _HALF_LINE, (_ANY, _PLUS, _PLUS)),
    Distribution("von Mises", "VonMises vonMises VM", "direction, concentration",
                 lambda x, m, k: _exp(k * call("cos", x - m)) / (2 * PI * call("besseli", 0, k)),
                 _always(Kind.REAL, Range(-PI, PI)), (_ANY, Kind.NONNEGATIVE)),
)

_DISCRETE = (
    Distribution("Bernoulli", "Bern Ber Bernoulli bernoulli", "probability", lambda x, p: p**x * (1 - p) ** (1 - x),
                 _always(Kind.NATURAL, Range(ZERO, ONE)), needs=_from_0_to_1),
    Distribution("binomial", "Bin Binom Binomial binomial", "trials, probability",
                 lambda x, n, p: call("binomial", n, x) * p**x * (1 - p) ** (n - x),
                 lambda n, _: Support(Kind.NATURAL, within=Range(ZERO, n)), (Kind.NATURAL, _ANY),
                 needs=lambda _, p: _from_0_to_1(p)),
    Distribution("beta-binomial", "BetaBin BetBin BetaBinomial Beta-Binomial", "trials, first shape, second shape",
                 lambda x, n, a, b: call("binomial", n, x) * call("beta", x + a, n - x + b) / call("beta", a, b),
                 lambda n, *_: Support(Kind.NATURAL, within=Range(ZERO, n)), (Kind.NATURAL, _PLUS, _PLUS)),
    Distribution("Poisson", "Pois Poiss Poi Po Poisson poisson", "mean", lambda x, m: m**x * _exp(-m) / _gamma(x + 1),
                 _COUNTS, (Kind.NONNEGATIVE,)),
    Distribution("geometric", _GEOMETRIC, "probability", lambda x, p: p * (1 - p) ** (x - 1),
                 _always(Kind.NATURAL, Range(ONE, INFINITY)), needs=_above_0_to_1),
    Distribution("geometric from 0", "", "probability", lambda x, p: p * (1 - p) ** x, _COUNTS, needs=_above_0_to_1,
                 also=_GEOMETRIC),
    Distribution("negative binomial", _NEGATIVE_BINOMIAL, "successes, probability", _failures_before, _COUNTS,
                 (_PLUS, _ANY), lambda _, p: _above_0_to_1(p)),
    Distribution("negative binomial of successes", "", "failures, probability of a success",
                 lambda x, r, p: _failures_before(x, r, 1 - p), _COUNTS, (_PLUS, _ANY),
                 lambda _, p: _above_0_to_1(1 - p), also=_NEGATIVE_BINOMIAL),
    Distribution("negative binomial of trials", "", "successes among the trials counted, probability",
                 lambda x, r, p: _failures_before(x - r, r, p),
                 lambda r, _: Support(Kind.NATURAL, within=Range(r, INFINITY)),
                 (Kind.DIMENSION, _ANY), lambda _, p: _above_0_to_1(p), also=_NEGATIVE_BINOMIAL),
    Distribution("gamma-Poisson", "", "shape, rate", lambda x, a, b: _failures_before(x, a, b / (b + 1)), _COUNTS,
                 (_PLUS, _PLUS), fits=_ends_in_no_probability, also=_NEGATIVE_BINOMIAL),
    Distribution("negative binomial by its mean", "", "mean, dispersion",
                 lambda x, m, k: _failures_before(x, k, k / (k + m)), _COUNTS, (_PLUS, _PLUS),
                 fits=_ends_in_no_probability, also=_NEGATIVE_BINOMIAL),
    Distribution("categorical", "Cat Categorical categorical", "probabilities", lambda x, p: Entry(p, x),
                 lambda p: Support(Kind.DIMENSION, within=Range(ONE, _rows(p))), (Kind.SIMPLEX,), fits=_is_vector),
)

_MULTIVARIATE = (
    Distribution("multivariate normal", _NORMAL + " MVN MultiNormal MvNormal", "mean, covariance",
                 _multivariate_normal, lambda m, _: Support(Kind.REAL, shape(m)), (_ANY, _SPREAD),
                 fits=_mean_and_spread),
    Distribution("multivariate t", _STUDENT, "location, scale matrix, degrees of freedom", _student,
                 lambda m, *_: Support(Kind.REAL, shape(m)), (_ANY, Kind.SPD, _PLUS), fits=_mean_and_spread),
    Distribution("Dirichlet", "Dir Dirichlet dirichlet", "concentrations", _dirichlet,
                 lambda alpha: Support(Kind.SIMPLEX, shape(alpha)), (_PLUS,), fits=_is_vector),
    Distribution("multinomial", "Mult Multi Multinomial multinomial", "trials, probabilities", _multinomial,
                 lambda _, p: Support(Kind.NATURAL, shape(p)), (Kind.NATURAL, Kind.SIMPLEX),
                 fits=lambda n, p: is_scalar(n) and _is_vector(p)),
    Distribution("von Mises-Fisher", "vMF VMF VonMisesFisher", "direction, concentration", _von_mises_fisher,
                 lambda m, _: Support(Kind.SPHERE, shape(m)), (Kind.SPHERE, _PLUS),
                 fits=lambda m, k: _is_vector(m) and is_scalar(k)),
    Distribution("matrix normal", r"\mathcal{MN} MN MatrixNormal", "mean, row covariance, column covariance",
                 _matrix_normal, lambda m, *_: Support(Kind.REAL, shape(m)), (_ANY, _SPREAD, _SPREAD),
                 fits=lambda m, u, v: shape(u) == (_rows(m),) * 2 and shape(v) == (shape(m)[1],) * 2),
    *_matrix_laws("Wishart", r"\mathcal{W} W Wishart Wi", _wishart),
    *_matrix_laws("inverse Wishart", r"\mathcal{IW} \mathcal{W}^{-1} IW InvWishart Inv-Wishart InverseWishart",
                  _inverse_wishart),
)
# fmt: on

DISTRIBUTIONS: dict[str, Distribution] = {row.name: row for row in (*_CONTINUOUS, *_DISCRETE, *_MULTIVARIATE)}


@dataclass(frozen=True)
class Convention:
    """Other parameters for a row, by which some sources mean its name."""

    parameters: str
    convert: Callable[..., tuple[Expr, ...]]
    """From these parameters to those of the row."""
    likelier_with: tuple[str, ...] = ()
    """Letters for the last parameter that are the custom of this convention."""
    ruled_out_by: tuple[str, ...] = ()
    """Letters for the last parameter with which this convention is never meant."""
    only_with: tuple[str, ...] | None = None
    """If given, the convention is considered only when the last parameter is one of these letters."""


def _last_inverted(*args: Expr) -> tuple[Expr, ...]:
    return *args[:-1], args[-1] ** -1


_SCALES, _RATES = (r"\theta", "s"), (r"\lambda",)
_CONVENTIONS = {
    "gamma": (Convention("shape, scale", _last_inverted, _SCALES, _RATES),),
    "exponential": (Convention("mean", _last_inverted, (r"\mu",), _RATES),),
    "inverse gamma": (Convention("shape, reciprocal of the scale", _last_inverted, only_with=(r"\theta",)),),
    "normal": (
        Convention("mean, standard deviation", lambda m, s: (m, s**2), only_with=(r"\sigma",)),
        Convention("mean, precision", _last_inverted, only_with=(r"\tau", *_RATES)),
    ),
    "log-normal": (Convention("mean, standard deviation of the log", lambda m, s: (m, s**2), only_with=(r"\sigma",)),),
    "Laplace": (Convention("location, rate", _last_inverted, only_with=(r"\tau", *_RATES)),),
    "Weibull": (Convention("scale, shape", lambda s, k: (k, s), ("k",)),),
    "Pareto": (Convention("shape, lower end", lambda a, m: (m, a), ("x_m", "m"), (r"\alpha",)),),
    "generalised inverse Gaussian": (Convention("order, weight of 1/x, weight of x", lambda p, b, a: (p, a, b)),),
    "Wishart": (Convention("inverse scale, degrees of freedom", lambda v, nu: (v**-1, nu)),),
    "Wishart, degrees first": (Convention("degrees of freedom, inverse scale", _last_inverted),),
}


def spelled(spelling: str) -> tuple[Distribution, ...]:
    """The rows that the spelling can mean, likeliest first."""
    usual = [row for row in DISTRIBUTIONS.values() if spelling in row.spellings.split()]
    return (*usual, *(row for row in DISTRIBUTIONS.values() if spelling in row.also.split()))


def laws(spelling: str, args: Sequence[Expr]) -> tuple[NamedLaw, ...]:
    """The rows that a named distribution may be, likeliest first; none if the parameters fit no row."""
    return tuple(
        NamedLaw(row.name, tuple(args)) for row in spelled(spelling) if row.arity == len(args) and row.fits(*args)
    )


def conventions(law: NamedLaw) -> list[tuple[str, NamedLaw]]:
    r"""The meanings that the law's parameters may have, likeliest first, each with the law converted to the row's.

    The letter of the last parameter is the evidence: `Gamma(k, \theta)` suggests a scale, and `\lambda` rules it out.
    """
    last = law.args[-1]
    letter = last.name if isinstance(last, Symbol) else ""
    spellings = {letter, letter.partition("_")[0]}
    meanings = [(DISTRIBUTIONS[law.name].parameters, law)]
    for other in _CONVENTIONS.get(law.name, ()):
        has_needed_letter = not other.only_with or not spellings.isdisjoint(other.only_with)
        if has_needed_letter and spellings.isdisjoint(other.ruled_out_by):
            place = len(meanings) if spellings.isdisjoint(other.likelier_with) else 0
            meanings.insert(place, (other.parameters, NamedLaw(law.name, other.convert(*law.args))))
    return meanings


def parameters(law: NamedLaw) -> tuple[tuple[Expr, Kind], ...]:
    """The parameters whose kind is narrower than "real", each with that kind."""
    pairs = zip(law.args, DISTRIBUTIONS[law.name].kinds, strict=False)
    return tuple((arg, kind) for arg, kind in pairs if kind is not Kind.REAL)


def requirements(law: NamedLaw) -> tuple[Assumption, ...]:
    """What the parameters must satisfy, beyond what their own kinds show."""
    of_kinds = (need for arg, kind in parameters(law) for need in to_be_of_kind(arg, kind))
    return (*of_kinds, *map(Assumption, DISTRIBUTIONS[law.name].needs(*law.args)))


def to_be_of_kind(arg: Expr, kind: Kind) -> Iterator[Assumption]:
    """The assumptions that make the parameter one of that kind. Those that are evident are left out."""
    if isinstance(arg, Symbol) and arg.kind is kind:
        return
    if kind is Kind.SPHERE:
        yield Assumption(Relation("=", transpose(arg) * arg, ONE))
        return
    strictly, entry = kind in (Kind.POSITIVE, Kind.SPD), arg
    family: tuple[Variable, ...] = ()
    if _is_vector(arg):
        index = _index_for(arg)
        entry, family = Entry(arg, index), (Variable(index, Range(ONE, _rows(arg))),)
    if not is_positive(entry, strictly):
        yield Assumption(Relation(">" if strictly else ">=", entry, zeros(shape(entry))), family)
    if kind is Kind.NATURAL and not is_whole(arg):
        yield Assumption(Relation("=", call("floor", arg), arg))
    if kind is Kind.SIMPLEX:
        yield Assumption(Relation("=", _total(arg), ONE))


def needed_for_density(law: NamedLaw) -> tuple[Relation, ...]:
    """What the parameters must also satisfy for the law to have a density."""
    return tuple(Relation(">", arg, zeros(shape(arg))) for arg, kind in parameters(law) if kind is Kind.PSD)


def variable_of(law: NamedLaw, name: str) -> Variable:
    """A random variable with this law, whose kind and range are its support."""
    support = DISTRIBUTIONS[law.name].support(*law.args)
    return Variable(Symbol(name, support.kind, support.shape), support.within, law=law)


def density_on_support(law: NamedLaw, point: Expr) -> Expr:
    """The formula alone, for a point that is known to lie in the support."""
    return DISTRIBUTIONS[law.name].formula(point, *law.args)


def density(law: NamedLaw, point: Expr) -> Expr:
    """The density, which for a scalar is 0 outside the support. It may call functions that have a definition."""
    support = DISTRIBUTIONS[law.name].support(*law.args)
    return where(density_on_support(law, point), *(_inside(support, point) if is_scalar(point) else ()))


def _inside(support: Support, point: Expr) -> list[Relation]:
    """The conditions for lying in the support that the point's own kind does not settle."""
    whole = support.kind in (Kind.NATURAL, Kind.DIMENSION)
    # Without a range of its own, any kind but the reals starts at 0.
    within = support.within or (None if support.kind is Kind.REAL else Range(ZERO, INFINITY))
    if within is None:
        return []
    settled = (Kind.POSITIVE, Kind.DIMENSION, *([Kind.NATURAL] if whole else []))
    conditions = []
    is_settled = within.lower == ZERO and isinstance(point, Symbol) and point.kind in settled
    if within.lower != -INFINITY and not is_settled:
        conditions.append(Relation(">=" if whole else ">", point, within.lower))
    if within.upper != INFINITY:
        conditions.append(Relation("<=" if whole else "<", point, within.upper))
    # A formula in counts may be a fraction, as n / 2 is. One in real names is taken to stand for a count.
    if whole and not is_whole(point) and all(map(is_whole, free_symbols(point))):
        conditions.append(Relation("=", call("floor", point), point))
    return conditions
