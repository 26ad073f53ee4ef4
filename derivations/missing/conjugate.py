"""The conjugate family itself."""

from __future__ import annotations

import numbers
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy
from flint import arb, fmpq, fmpq_mat

from eqcheck.claims.inputs import deadline_after
from eqcheck.derivations.missing.bivariate import bivariate, log_correlation_kernel
from eqcheck.derivations.missing.constants import LogTerm, parts, total
from eqcheck.derivations.missing.data import DataTable, in_order, table_from, terms_from
from eqcheck.derivations.missing.draws import Draws, draw
from eqcheck.derivations.missing.factors import Factor, covariance_from, factor_of, model_from
from eqcheck.derivations.missing.imputation import completed, filled_frame
from eqcheck.derivations.missing.model import Columns, Floats, PatternKernel, PatternMoments, merged
from eqcheck.derivations.missing.propriety import Propriety, propriety, unknown_mean
from eqcheck.derivations.missing.regressions import Regression, separated
from eqcheck.derivations.missing.summary import Summary
from eqcheck.numeric.evaluation.digits import MOST_DIGITS
from eqcheck.numeric.precision import ball_precision, bits_for
from eqcheck.numeric.quadrature.result import Integral
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import Divergent, InputError, NotConverged, OutOfTime

MOST_NUMBERS_DRAWN = 10**8
_FEWEST_DRAWS_IN_A_TAIL = 10
_FLOAT_DIGITS = 15
_LARGEST_SQUARES = 10**120


class Normal(NamedTuple):
    mean: Floats
    precision: Floats


class Conjugate:
    """A kernel for the mean and covariance of normal data, with one factor (a, b, W, v) for each pattern.

    A pattern is a tuple with 1 for each variable that is observed. The object never changes.
    """

    def __init__(self, factors: Mapping[Any, Any] | PatternKernel) -> None:
        self._model = factors if isinstance(factors, PatternKernel) else model_from(factors)

    def __repr__(self) -> str:
        return f"<Conjugate: {len(self._model.variables)} variables, {len(self._model.terms)} patterns>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Conjugate) and self.factors == other.factors

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (self.factors, self._model.columns)

    @property
    def factors(self) -> dict[tuple[int, ...], Factor]:
        """Exact, as `Fraction`s."""
        every = self._model.variables
        return {tuple(int(v in key) for v in every): factor_of(term) for key, term in self._model.terms.items()}

    @property
    def columns(self) -> Columns | None:
        """The variables' names, in the order of `mu` and `Sigma`, once a DataFrame has given them."""
        return self._model.columns

    def update(self, data: Any) -> Conjugate:
        """The posterior after an array or DataFrame with NaN where a value is missing. Columns go by name."""
        model, table = self._model, self._matched(table_from(data))
        terms = merged([*model.terms.values(), *terms_from(table)])
        return Conjugate(PatternKernel(model.variables, terms, table.columns or model.columns))

    @property
    def is_proper(self) -> bool | None:
        """Whether the kernel has a finite integral; None where that is not known."""
        return self._propriety.is_proper

    def log_constant(self, digits: int | None = 30, timeout: float | None = 100) -> Integral:
        """The logarithm of the kernel's integral over mu and Sigma, with an absolute error.

        `digits=None` samples where nothing better is at hand. Raises `Divergent` or `NotConverged`.
        """
        _check_digits(digits)
        with _within(timeout) as deadline:
            return total(self._log_terms("the kernel", digits, deadline), [], digits)

    def log_evidence(self, data: Any, digits: int | None = 30, timeout: float | None = 100) -> Integral:
        """The logarithm of the density of the observed values, for this prior, which must be proper."""
        _check_digits(digits)
        after = self.update(data)
        observed = _values_seen(after._model) - _values_seen(self._model)
        with _within(timeout) as deadline:
            before = self._log_terms("the prior", digits, deadline.share(0.5))
            normal = LogTerm(lambda: (2 * arb.pi()).log() * observed / 2)
            return total(after._log_terms("the posterior", digits, deadline), [*before, normal], digits)

    def sample(self, count: int, seed: int | None = None, timeout: float | None = 100) -> Draws:
        """`count` draws of (mu, Sigma). They are exact for nested patterns."""
        size = len(self._model.variables)
        most = MOST_NUMBERS_DRAWN // (size * (size + 1))
        if not isinstance(count, numbers.Integral) or not 1 <= count <= most:
            raise InputError(f"the number of draws must be a whole number from 1 to {most:,}")
        if seed is not None and not (isinstance(seed, numbers.Integral) and seed >= 0):
            raise InputError("the seed must be a whole number from 0 on, or None")
        self._require_proper("the kernel")
        _require_float_range(self._model)
        with _within(timeout) as deadline:
            return draw(size, *self._separated, int(count), seed, deadline)

    def summary(
        self, level: float = 0.95, draws: int = 10_000, seed: int | None = 0, timeout: float | None = 100
    ) -> Summary:
        """The median and a credible interval for each mean, standard deviation and correlation, from draws."""
        if not (isinstance(level, numbers.Real) and 0 < level < 1):
            raise InputError("the level must lie strictly between 0 and 1, as 0.95 does")
        fewest = round(2 * _FEWEST_DRAWS_IN_A_TAIL / (1 - level))
        if not isinstance(draws, numbers.Integral) or draws < fewest:
            raise InputError(f"that level needs at least {fewest:,} draws")
        names = [str(label) for label in self.columns or self._model.variables]
        if len(set(names)) < len(names):
            raise InputError("two columns have the same name, so their parameters cannot be told apart")
        return Summary(self.sample(draws, seed, timeout), names, float(level))

    def impute(self, data: Any, count: int = 20, seed: int | None = None, timeout: float | None = 100) -> list[Any]:
        """`count` copies of the data, each with its gaps drawn under its own draw of (mu, Sigma).

        Call it on a posterior, which has usually seen these very data. A pandas DataFrame gives DataFrames.
        """
        given = table_from(data)
        table = self._matched(given)
        if isinstance(count, numbers.Integral) and count * table.values.size > MOST_NUMBERS_DRAWN:
            raise InputError(f"the completed tables may hold {MOST_NUMBERS_DRAWN:,} numbers in all; ask for fewer")
        draws = self.sample(count, seed, timeout)
        # A stream of its own, so that the gaps' noise is independent of the parameters'.
        (generator,) = numpy.random.default_rng(seed).spawn(1)
        tables = completed(table, draws, generator)
        if given.columns and table.columns and given.columns != table.columns:
            tables = tables[:, :, [table.columns.index(label) for label in given.columns]]
        return [filled_frame(data, values) if hasattr(data, "isetitem") else values for values in tables]

    def mean_given(self, Sigma: Any) -> Normal:
        """The normal distribution of mu for known Sigma.

        Its precision is the sum of the b_d Sigma_d^-1, each padded with zeros. Its mean is that of the a_d, weighted by
        these.
        """
        size = len(self._model.variables)
        sigma = covariance_from(Sigma, size)
        if cause := unknown_mean(self._model):
            raise Divergent(f"mu has no distribution: {cause}")
        _require_float_range(self._model)
        centre = numpy.array([float(self._model.pooled((variable,)).a[0]) for variable in range(size)])
        precision, weighted_offsets = numpy.zeros((size, size)), numpy.zeros(size)
        for variables, term in self._model.terms.items():
            block, rows = numpy.ix_(variables, variables), list(variables)
            factor_precision = float(term.b) * numpy.linalg.inv(sigma[block])
            precision[block] += (factor_precision + factor_precision.T) / 2
            weighted_offsets[rows] += factor_precision @ (
                numpy.array([float(entry) for entry in term.a]) - centre[rows]
            )
        return Normal(centre + numpy.linalg.solve(precision, weighted_offsets), precision)

    def correlation_density(self, rho: Any) -> Floats:
        """For two variables, the marginal density of their correlation, at values between -1 and 1."""
        try:
            rho = numpy.asarray(rho, dtype=float)
        except (TypeError, ValueError):
            raise InputError("the correlation must be a number, or an array of numbers") from None
        _require_float_range(self._model)
        if len(self._model.variables) != 2 or not (abs(rho) < 1).all():
            raise InputError("the density is that of two variables' correlation, which lies strictly between -1 and 1")
        log_constant, form = self.log_constant(_FLOAT_DIGITS).value, bivariate(self._model)
        with ball_precision(2 * bits_for(_FLOAT_DIGITS)):
            log_factor = float(form.log_front() + form.log_beta() - arb(log_constant))
        return numpy.exp(log_correlation_kernel(form, rho) + log_factor)

    def _matched(self, table: DataTable) -> DataTable:
        size = len(self._model.variables)
        table = in_order(table, self.columns)
        if table.values.shape[1] != size:
            raise InputError(f"the data must have {size} columns, and have {table.values.shape[1]}")
        return table

    @cached_property
    def _separated(self) -> tuple[list[Regression], PatternKernel]:
        return separated(self._model)

    @cached_property
    def _propriety(self) -> Propriety:
        return propriety(self._model, *self._separated)

    def _require_proper(self, what: str) -> None:
        if self.is_proper is False:
            raise Divergent(f"{what} is improper: {self._propriety.cause}")

    def _log_terms(self, what: str, digits: int | None, deadline: Deadline) -> list[LogTerm]:
        self._require_proper(what)
        doubt = [] if self.is_proper else [LogTerm(lambda: arb(0), method=f"on the assumption that {what} is proper")]
        return parts(*self._separated, digits, deadline) + doubt


def posterior(data: Any) -> Conjugate:
    """The posterior from the prior |Sigma|^(-(p+1)/2), which is flat in mu."""
    table = table_from(data)
    size = table.values.shape[1]
    variables = tuple(range(size))
    prior = PatternMoments(variables, fmpq_mat(size + 1, size + 1), fmpq(size + 1))
    model = PatternKernel(variables, merged([prior, *terms_from(table)]), table.columns)
    if unseen := [variable for variable in variables if not table.observed[:, variable].any()]:
        raise InputError(f"{model.named(unseen)} {'are' if len(unseen) > 1 else 'is'} never observed")
    return Conjugate(model)


def _restored(factors: Mapping[Any, Any], columns: Columns | None) -> Conjugate:
    return Conjugate(replace(model_from(factors), columns=columns))


def _values_seen(model: PatternKernel) -> Any:
    """The sum over patterns of the weight times the number of variables.

    An update raises it by the number of values observed.
    """
    return sum((term.weight * len(term.variables) for term in model.terms.values()), fmpq(0))


def _require_float_range(model: PatternKernel) -> None:
    """Raise `InputError` if a column's sum of squares is so extreme that float64 would overflow or underflow on it."""
    for variable in model.variables:
        squares = model.pooled((variable,)).moments[1, 1]
        if squares and not fmpq(1, _LARGEST_SQUARES) < squares < _LARGEST_SQUARES:
            raise InputError(
                f"the values in {model.named([variable])} are too large or too small for float64; rescale them"
            )


def _check_digits(digits: int | None) -> None:
    if digits is not None and not (isinstance(digits, numbers.Integral) and 1 <= digits <= MOST_DIGITS):
        raise InputError(f"digits must be None, or a whole number from 1 to {MOST_DIGITS:,}")


@contextmanager
def _within(timeout: float | None) -> Iterator[Deadline]:
    try:
        yield deadline_after(timeout)
    except OutOfTime:
        raise NotConverged(f"the time limit of {timeout} s was reached; pass a larger timeout") from None
