"""A kernel as a sum of simpler kernels, by multiplying out some of its factors."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

from eqcheck.numeric.quadrature.program.rational import expanded
from eqcheck.numeric.quadrature.program.terms import ScalarTerm, factors, multiply, product, terms_of
from eqcheck.numeric.quadrature.regions.region import split_factors

_MOST_COMPONENTS, _HIGHEST_MIXTURE_POWER = 16, 4
"""Each component is an integral of its own, so only a small mixture is multiplied out."""
_MOST_MONOMIALS = 400
"""Each is a product of integrals in one variable, which are cheap and often the same."""


def mixture_components(body: ScalarTerm) -> list[ScalarTerm]:
    """The terms of a mixture, each of which has a peak and a scale of its own; or [], if it is no small mixture.

    For x (e^-x + e^(-2 x)) they are x e^-x and x e^(-2 x).
    """
    sums = [
        (base, int(power))
        for base, power in factors(body)[1]
        if base.op == "sum" and power.denominator == 1 and 0 < power <= _HIGHEST_MIXTURE_POWER and _is_mixture(base)
    ]
    return _multiplied_out(body, sums, _MOST_COMPONENTS)


def _is_mixture(total: ScalarTerm) -> bool:
    """Whether its terms have one sign, and one of them falls off as an exponential or a negative power does."""
    terms = terms_of(total)
    powers = [(base, power) for term in terms for base, power in factors(term)[1] if base.variable_mask]
    has_one_sign = {term.sign for term in terms} in ({1}, {-1})
    return has_one_sign and any(base.op == "exp" or power < 0 for base, power in powers)


def monomial_terms(body: ScalarTerm) -> list[ScalarTerm]:
    """One term for each monomial of a polynomial factor, if the variables separate in what that multiplies."""
    sums = [
        (base, power) for base, power in factors(body)[1] if base.op == "sum" and power.denominator == 1 and power > 0
    ]
    polynomial = multiply(sums)
    cofactor = body / polynomial
    if not sums or any(part.variable_mask.bit_count() > 1 for part in split_factors(cofactor)):
        return []
    flat = expanded(polynomial)
    return (
        _multiplied_out(cofactor * flat, [(flat, 1)], _MOST_MONOMIALS)
        if flat.op == "sum" and len(flat.args) > 1
        else []
    )


def _multiplied_out(body: ScalarTerm, sums: Sequence[tuple[ScalarTerm, int]], most: int) -> list[ScalarTerm]:
    """The terms of the body, with these powers of sums among its factors multiplied out; none if more than `most`."""
    choices = [terms_of(base) for base, power in sums for _ in range(power)]
    if not 1 < math.prod(map(len, choices)) <= most:
        return []
    cofactor = body * multiply((base, -power) for base, power in sums)
    return [product([cofactor, *choice]) for choice in itertools.product(*choices)]
