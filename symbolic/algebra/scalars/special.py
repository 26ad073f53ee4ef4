"""Functions of scalars: their values at special points, their signs, and the identities that break them up."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction

from eqcheck.symbolic.algebra.forms import masks, trees
from eqcheck.symbolic.algebra.forms.masks import NONNEGATIVE, POSITIVE
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.scalar import UNIT, Scalar, total
from eqcheck.symbolic.algebra.forms.terms import is_whole
from eqcheck.symbolic.algebra.scalars import (
    conjugates,
    function_atoms,
    gammas,
    polynomials,
    powers,
    rational,
    signs,
    trigonometry,
)
from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.tree.nodes import PI, Call, call


def function(ring: Ring, tree: Call) -> Scalar:
    """A function of the table, other than those of matrices."""
    if tree.name == "count":
        return _count(ring, tree)
    return applied(ring, tree.name, *map(ring.scalar, tree.args))


def applied(ring: Ring, name: str, *given: Scalar) -> Scalar:
    """The function with this name at these scalars.

    It tries the function's own rule, a polynomial's recurrence and the table's expansion, and else makes an atom.
    """
    args = list(given) if name in ("exp", "log", "abs") else [rational.normal(ring, arg) for arg in given]
    if name in _RULES and (value := _RULES[name](ring, *args)) is not None:
        return value
    row = FUNCTIONS[name]
    if row.degree_one and (value := polynomials.of_fixed_degree(ring, row, *args)) is not None:
        return value
    if ring.expanding and row.expansion is not None and (ring.real or not row.real_expansion):
        tree = row.expansion(*map(trees.of_scalar, args))
        if name == "asinh" and isinstance(tree, Call):
            signs.learn(ring, ring.scalar(tree.args[0]), POSITIVE)
        value = ring.scalar(tree)
        signs.learn(ring, value, function_atoms.sign_of_call(ring, name, args))
        return value
    return function_atoms.by_symmetry(ring, name, *args)


def _count(ring: Ring, tree: Call) -> Scalar:
    """The atom for the number of ones in a pattern, which lies between 1 and the pattern's length."""
    pattern = rational.canonical(ring, tree.args[0])
    tree = call("count", pattern)
    value = ring.atomic("opaque", tree)
    if tree not in ring.introduced:
        ring.introduced.add(tree)
        signs.learn(ring, value, POSITIVE)
        signs.learn(ring, ring.scalar(ring.matrix(pattern).rows) - value, NONNEGATIVE)
    return value


def _signum(ring: Ring, x: Scalar) -> Scalar | None:
    """The sign function: 1 or -1 if the sign is known, |x| / x if x is not zero, and otherwise None."""
    sign = signs.of_scalar(ring, x)
    if ring.expanding and ring.real and sign == masks.NONZERO:
        return powers.absolute(ring, x) * powers.reciprocal(ring, x)
    return {POSITIVE: UNIT, masks.NEGATIVE: -UNIT}.get(sign)


def _floor(ring: Ring, x: Scalar) -> Scalar | None:
    """The floor, with the whole terms moved out. Of what is left, the ring learns that floor(x) <= x < floor(x) + 1."""
    whole = total(part for part in x.summands() if part.rational is None and is_whole(part))
    whole += math.floor(x.constant)
    if (x - whole).rational is not None:
        return whole
    value = whole + function_atoms.atom(ring, "floor", x - whole)
    signs.learn(ring, x - value, NONNEGATIVE)
    signs.learn(ring, value + 1 - x, POSITIVE)
    return value


def _extreme(larger: bool) -> Callable[[Ring, Scalar, Scalar], Scalar | None]:
    """The rule for the larger or the smaller of two scalars. It applies if their order is known."""

    def rule(ring: Ring, x: Scalar, y: Scalar) -> Scalar | None:
        if signs.is_nonnegative(ring, x - y):
            return x if larger else y
        return (y if larger else x) if signs.is_nonnegative(ring, y - x) else None

    return rule


def _arctangent(ring: Ring, x: Scalar) -> Scalar | None:
    return ring.scalar(PI) * x * Fraction(1, 4) if x.rational in (1, -1) else None


def _arcsine(ring: Ring, x: Scalar) -> Scalar | None:
    return ring.scalar(PI) * x * Fraction(1, 2) if x.rational in (1, -1) else None


_RULES: dict[str, Callable[..., Scalar | None]] = {
    "exp": trigonometry.exponential,
    "log": powers.logarithm,
    "abs": powers.absolute,
    "sin": lambda ring, x: trigonometry.sine_and_cosine(ring, x)[0],
    "cos": lambda ring, x: trigonometry.sine_and_cosine(ring, x)[1],
    "gamma": gammas.gamma,
    "polygamma": gammas.polygamma,
    "binomial": gammas.binomial,
    "uppergamma": gammas.upper_gamma,
    "hurwitz": gammas.hurwitz,
    "hyp2f1": gammas.gauss_series,
    "besseli": lambda ring, order, x: gammas.bessel(ring, "besseli", order, x),
    "besselj": lambda ring, order, x: gammas.bessel(ring, "besselj", order, x),
    "besselk": lambda ring, order, x: gammas.bessel(ring, "besselk", order, x),
    "bessely": lambda ring, order, x: gammas.bessel(ring, "bessely", order, x),
    "bernpoly": polynomials.bernoulli,
    "rising": polynomials.rising,
    "asin": _arcsine,
    "atan": _arctangent,
    "sign": _signum,
    "floor": _floor,
    "max": _extreme(larger=True),
    "min": _extreme(larger=False),
    "re": lambda ring, z: conjugates.part(ring, "re", z),
    "im": lambda ring, z: conjugates.part(ring, "im", z),
}
"""The functions that have rules of their own. A rule returns None if it does not apply."""
