"""The factors (a, b, W, v) as users give and see them."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from typing import Any, NamedTuple

import numpy
from flint import fmpq_mat

from eqcheck.derivations.missing.model import Matrix, PatternKernel, PatternMoments, merged
from eqcheck.numeric.at import exact_number, exact_rows
from eqcheck.numeric.rationals import to_fmpq, to_fraction
from eqcheck.symbolic.errors import InputError

_ROUNDING = Fraction(1, 10**12)


class Factor(NamedTuple):
    """|Sigma_d|^(-(v+1)/2) exp(-(b (mu_d - a)' Sigma_d^-1 (mu_d - a) + tr(Sigma_d^-1 W)) / 2)."""

    a: tuple[Fraction, ...]
    b: Fraction
    W: tuple[tuple[Fraction, ...], ...]
    v: Fraction


def factor_of(term: PatternMoments) -> Factor:
    scatter = tuple(tuple(map(to_fraction, row)) for row in term.scatter.tolist())
    return Factor(tuple(map(to_fraction, term.a)), to_fraction(term.b), scatter, to_fraction(term.weight - 1))


def model_from(factors: Mapping[tuple[int, ...], Any]) -> PatternKernel:
    """The kernel for a user's dictionary from patterns to factors. Raises `InputError` if it is malformed."""
    if not isinstance(factors, Mapping) or not factors:
        raise InputError("the factors must be a dictionary such as {(1, 0): (a, b, W, v), (1, 1): (a, b, W, v)}")
    for pattern in factors:
        if not isinstance(pattern, tuple) or any(bit not in (0, 1) for bit in pattern) or not any(pattern):
            raise InputError(f"the pattern {pattern!r} must be a tuple of 0s and 1s, not all 0")
    sizes = sorted({len(pattern) for pattern in factors})
    if len(sizes) > 1:
        raise InputError(f"the patterns must have one length, and have lengths {sizes[0]} and {sizes[-1]}")
    terms = merged(_term(pattern, factor) for pattern, factor in factors.items())
    return PatternKernel(tuple(range(sizes[0])), terms)


def _term(pattern: tuple[int, ...], factor: Any) -> PatternMoments:
    """One factor (a, b, W, v), checked, as the moments M = ((b, b a'), (b a, W + b a a')) with the weight v + 1.

    `Factor` defines the letters. Raises `InputError` unless the sizes fit the pattern, b >= 0, and W is symmetric up to
    rounding and positive semi-definite.
    """
    variables = tuple(column for column, bit in enumerate(pattern) if bit)
    size, place = len(variables), f"for the pattern {tuple(map(int, pattern))}"
    if not isinstance(factor, tuple | list) or len(factor) != len(Factor._fields):
        raise InputError(f"the factor {place} must be (a, b, W, v)")
    a, scatter = exact_rows(factor[0], f"a {place}", as_row=True), exact_rows(factor[2], f"W {place}")
    b, v = exact_number(factor[1], f"b {place}"), exact_number(factor[3], f"v {place}")
    if (len(a), len(a[0])) != (1, size):
        raise InputError(f"a {place} must be a vector of length {size}")
    if (len(scatter), len(scatter[0])) != (size, size):
        raise InputError(f"W {place} must be a {size} by {size} matrix")
    if b < 0:
        raise InputError(f"b {place} must not be negative")
    w: Any = scatter
    if any((w[i][j] - w[j][i]) ** 2 > _ROUNDING**2 * abs(w[i][i] * w[j][j]) for i in range(size) for j in range(i)):
        raise InputError(f"W {place} is not symmetric")
    # The kernel sees only the symmetric part, so this changes nothing but the rounding of a float matrix.
    rows = [[to_fmpq((w[i][j] + w[j][i]) / 2) for j in range(size)] for i in range(size)]
    if not _is_semidefinite(fmpq_mat(rows)):
        raise InputError(f"W {place} is not positive semi-definite")
    lifted = fmpq_mat([[1, *(to_fmpq(entry) for entry in a[0] if isinstance(entry, Fraction))]])
    padded = fmpq_mat([[0] * (size + 1), *([0, *row] for row in rows)])
    return PatternMoments(variables, padded + lifted.transpose() * lifted * to_fmpq(b), to_fmpq(v + 1))


def _is_semidefinite(matrix: Matrix) -> bool:
    """Whether no eigenvalue is negative: the characteristic polynomial's coefficients then alternate in sign."""
    return all(coefficient >= 0 for coefficient in (-matrix).charpoly().coeffs())


def covariance_from(raw: Any, size: int) -> Any:
    """A user's Sigma as floats. Raises `InputError` unless it is symmetric and positive definite, of this size."""
    sigma = numpy.array(exact_rows(raw, "Sigma"), dtype=float)
    if sigma.shape != (size, size):
        raise InputError(f"Sigma must be a {size} by {size} matrix")
    try:
        numpy.linalg.cholesky(sigma)
    except numpy.linalg.LinAlgError:
        raise InputError("Sigma is not positive definite") from None
    scales = numpy.sqrt(numpy.diag(sigma))
    if (abs(sigma - sigma.T) > float(_ROUNDING) * numpy.outer(scales, scales)).any():
        raise InputError("Sigma is not symmetric")
    return sigma
