"""A function of scalars applied to a square matrix, by Hermite interpolation at its eigenvalues.

f(A) = p(A) for any polynomial p that agrees with f at each eigenvalue, to the order of its multiplicity in a polynomial
that annihilates A. This needs no basis of eigenvectors. N. J. Higham, Functions of Matrices, SIAM 2008, section 1.2.2.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import combinations

from flint import acb_mat, fmpq, fmpq_mat

from eqcheck.numeric.evaluation import spectra
from eqcheck.numeric.evaluation.system import System, Uncertain, Value

Taylor = Callable[[Value, int], Sequence[Value]]
"""Takes a point and a count, and gives that many of a function's Taylor coefficients there."""


def _annihilating_roots(system: System, square: Value) -> list[tuple[Value, int]]:
    """The roots, with their multiplicities, of a polynomial q with q(A) = 0: the minimal or the characteristic one."""
    if type(square) is fmpq_mat:
        return spectra.roots(square.minpoly())
    if (polynomial := spectra.exact_characteristic(system, square)) is not None:
        return spectra.roots(polynomial)
    values = spectra.eigenvalues(system, square)
    if not all(a - b != 0 for a, b in combinations(values, 2)):
        raise Uncertain("a matrix that is not rational may have a repeated eigenvalue")
    return [(value, 1) for value in values]


def interpolant(system: System, square: Value, taylor: Taylor, order: int) -> list[Value]:
    """The coefficients, from the constant on, of a polynomial p with p(A + E) = f(A + E) + O(E^order) for small E.

    A is `square`, and f is the function whose coefficients `taylor` gives. Each eigenvalue is a node of the
    interpolation `order` times as often as its multiplicity. Newton's form of p is then multiplied out.
    """
    roots = [(root, multiplicity * order) for root, multiplicity in _annihilating_roots(system, square)]
    jets = [taylor(root, count) for root, count in roots]
    # For each node of the interpolation, the number of its root.
    owners = [k for k, (_, count) in enumerate(roots) for _ in range(count)]
    places = [roots[k][0] for k in owners]
    # Newton's divided differences. Over one repeated place, they are its Taylor coefficients.
    differences = [jets[k][0] for k in owners]
    for width in range(1, len(owners)):
        for last in reversed(range(width, len(owners))):
            if owners[last] == owners[last - width]:
                differences[last] = jets[owners[last]][width]
            else:
                differences[last] = (differences[last] - differences[last - 1]) / (places[last] - places[last - width])
    coefficients: list[Value] = []
    for place, difference in zip(reversed(places), reversed(differences), strict=True):
        shifted, scaled = [difference, *coefficients], [*(place * coefficient for coefficient in coefficients), fmpq(0)]
        coefficients = [a - b for a, b in zip(shifted, scaled, strict=True)]
    # The other eigenvalues of a real matrix come in conjugate pairs, so p is real if f is at the real ones.
    is_real = not isinstance(square, acb_mat) and not any(
        system.is_complex(jet[0]) for (root, _), jet in zip(roots, jets, strict=True) if not system.is_complex(root)
    )
    return [system.call("re", [coefficient]) for coefficient in coefficients] if is_real else coefficients


def polynomial_at(system: System, coefficients: Sequence[Value], square: Value) -> Value:
    """The polynomial with these coefficients, from the constant on, at a matrix. By Horner's rule."""
    size = system.size(square)[0]
    value = system.diagonal_matrix([coefficients[-1]] * size)
    for coefficient in reversed(coefficients[:-1]):
        value = system.add(system.multiply(value, square), system.diagonal_matrix([coefficient] * size))
    return value
