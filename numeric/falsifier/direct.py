"""Infinite sums and integrals of complex numbers or matrices, which quadrature does not take, term by term in balls.

Each function returns the entries and an estimate of their error, and raises `Uncertain` unless convergence shows.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import comb
from typing import TypeAlias

from flint import acb, arb, fmpq

from eqcheck.numeric.evaluation import Uncertain, Value

Entries: TypeAlias = list[Value]
Estimate: TypeAlias = tuple[Entries, Value]

_TOLERANCE = arb(10) ** -13
_LENGTHS = (48, 192, 768)
"""After so many terms a series is tested for convergence."""
_LEVIN_START, _LEVIN_ORDERS = 12, (22, 30)
"""The transformation leaves out the first terms, and the gap between two orders is the estimate of its error."""
_MOST_HALF_STEPS = 9
"""The double exponential rule's variable goes so many half steps to each side."""
_FEWEST_HALVINGS, _MOST_HALVINGS = 3, 6


def _largest_modulus(entries: Sequence[Value]) -> Value:
    return max(acb(entry).abs_upper() for entry in entries)


def _total(terms: Sequence[Entries]) -> Entries:
    return [sum(column[1:], column[0]) for column in zip(*terms, strict=True)]


def _gap(first: Entries, second: Entries) -> Value:
    return _largest_modulus([a - b for a, b in zip(first, second, strict=True)])


def series(term: Callable[[int], Entries]) -> Estimate:
    """The sum of term(k) from k = 0 on: outright if the terms die out, and else by Levin's transformation.

    The tail is estimated as the number of terms so far times the largest in their last sixth.
    """
    terms: list[Entries] = []
    for length in _LENGTHS:
        # The factor arb(1) turns exact entries into balls.
        terms += [[entry * arb(1) for entry in term(k)] for k in range(len(terms), length)]
        total, tail = _total(terms), length * max(map(_largest_modulus, terms[-length // 6 :]))
        if _largest_modulus(total) == 0 and length < _LENGTHS[-1]:
            continue  # The terms may not have begun, as those with a factor binom(k, 200).
        if tail <= _TOLERANCE * _largest_modulus(total):
            # Terms that have died out may come back, as those of a mixture do.
            if all(
                _largest_modulus(term(k)) * length <= max(tail, _TOLERANCE**2 * _largest_modulus(total))
                for k in (2 * length, 4 * length)
            ):
                return total, tail
        # Levin's transformation is tried once, for a scalar. The gap between two of its orders is the error.
        elif length == _LENGTHS[0] and len(total) == 1 and _converges(term):
            rough, fine = (_levin([entries[0] for entries in terms], order) for order in _LEVIN_ORDERS)
            if fine.is_finite() and _gap([rough], [fine]) <= _TOLERANCE * _largest_modulus([fine]):
                return [fine], _gap([rough], [fine])
    raise Uncertain("an infinite sum was not seen to converge")


def _converges(term: Callable[[int], Entries]) -> bool:
    """Whether the terms fall faster than 1 / k, or fall while their phase turns, as Dirichlet's test asks.

    The terms are sampled where k grows fourfold, so 1 / k would fall by a factor of 4 each time.
    """
    near, far, farthest, following = (acb(term(k)[0]) for k in (48, 192, 768, 769))
    is_turning = abs(following / farthest / abs(following / farthest) - 1) > fmpq(1, 10)
    least_fall = fmpq(11, 10) if is_turning else fmpq(9, 2)
    return bool(abs(near) > least_fall * abs(far) and abs(far) > least_fall * abs(farthest))


def _levin(terms: Sequence[Value], order: int) -> Value:
    """The u-transformation, which takes the remainder after a_k to be (k + 1) a_k times a polynomial in 1 / (k + 1).

    DLMF 3.9(v).
    """
    numerator = denominator = acb(0)
    partial = sum(terms[:_LEVIN_START], acb(0))
    for j, k in enumerate(range(_LEVIN_START, _LEVIN_START + order + 1)):
        partial += terms[k]
        weight = (-1) ** j * comb(order, j) * (k + 1) ** (order - 2) / acb(terms[k])
        numerator, denominator = numerator + weight * partial, denominator + weight
    return numerator / denominator


def integral(integrand: Callable[[Value], Entries], lower: Value | None, upper: Value | None) -> Estimate:
    """By Takahasi and Mori's double exponential rule. None is an infinite end.

    After the substitution x(t) the integrand decays doubly exponentially in t, so the trapezoidal rule converges fast.
    Each halving of the step keeps the earlier nodes, and the last change is the estimate of the error.
    """

    def term(t: Value) -> Entries:
        place, weight = _node(arb(t), lower, upper)
        return [entry * weight for entry in integrand(place)]

    first, last, terms = _visible_terms(term)
    total = [entry / 2 for entry in _total(terms)]
    for halving in range(1, _MOST_HALVINGS + 1):
        step = fmpq(1, 2 << halving)
        between = [term(k * step) for k in range((first << halving) + 1, last << halving, 2)]
        rough, total = total, [old / 2 + new * step for old, new in zip(total, _total(between), strict=True)]
        scale = max(map(_largest_modulus, between))
        if halving >= _FEWEST_HALVINGS and _gap(rough, total) <= _TOLERANCE * scale:
            return total, _gap(rough, total) + _TOLERANCE * scale / 100
    raise Uncertain("quadrature did not converge")


def _node(t: Value, lower: Value | None, upper: Value | None) -> tuple[Value, Value]:
    """x(t) and its derivative: sinh-sinh for the line, exp-sinh for a half line, and tanh-sinh for an interval."""
    u, slope = arb.pi() / 2 * t.sinh(), arb.pi() / 2 * t.cosh()
    if lower is None:
        return (u.sinh(), slope * u.cosh()) if upper is None else (upper - u.exp(), slope * u.exp())
    if upper is None:
        return lower + u.exp(), slope * u.exp()
    return lower + (upper - lower) / (1 + (-2 * u).exp()), (upper - lower) * slope / (2 * u.cosh() ** 2)


def _visible_terms(term: Callable[[Value], Entries]) -> tuple[int, int, list[Entries]]:
    """The first and last half step between which the terms matter, and those terms. Both ends must be negligible."""
    terms: dict[int, Entries] = {0: term(fmpq(0))}
    for side in (1, -1):
        for k in range(side, side * (_MOST_HALF_STEPS + 1), side):
            try:
                terms[k] = term(fmpq(k, 2))
            except Uncertain:
                break
    largest = max(max(acb(entry).abs_lower() for entry in entries) for entries in terms.values())
    visible = [k for k, entries in terms.items() if _largest_modulus(entries) > _TOLERANCE * largest / 1000]
    if not visible or min(visible) - 1 not in terms or max(visible) + 1 not in terms:
        raise Uncertain("an integral was not seen to converge")
    first, last = min(visible) - 1, max(visible) + 1
    return first, last, [terms[k] for k in range(first, last + 1)]
