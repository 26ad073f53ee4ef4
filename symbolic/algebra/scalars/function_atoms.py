"""Atoms for the functions of scalars that no rule takes apart, with what the table of functions says of their signs."""

from __future__ import annotations

from fractions import Fraction

from eqcheck.symbolic.algebra.forms import masks, trees
from eqcheck.symbolic.algebra.forms.masks import ANY, NONNEGATIVE, POSITIVE
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.scalar import NOTHING, UNIT, Scalar, as_scalar
from eqcheck.symbolic.algebra.forms.terms import content
from eqcheck.symbolic.algebra.scalars import signs
from eqcheck.symbolic.calculus import entries
from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.tree.nodes import ZERO, Call


def delta(ring: Ring, difference: Scalar) -> Scalar:
    """1 where the difference is zero, and 0 elsewhere."""
    if not difference or signs.is_nonzero(ring, difference):
        return NOTHING if difference else UNIT
    difference *= 1 / content(difference)
    tree = entries.delta(trees.of_scalar(difference), ZERO)
    ring.signs[ring.atom("delta", tree, difference)] = NONNEGATIVE
    return ring.atomic("delta", tree)


def by_symmetry(ring: Ring, name: str, *args: Scalar) -> Scalar:
    """A function's value by what its row of the table says, or else its atom.

    The row may give a parity, as in sin(-x) = -sin x, exact values at numbers, or an inverse that cancels.
    """
    row, x = FUNCTIONS[name], args[0]
    if row.parity and x and content(x) < 0:  # The leading term is negative.
        return by_symmetry(ring, name, -x) * (-1 if row.parity == "odd" else 1)
    # A function of one argument is asked for its exact value only at 0 and 1.
    is_fixed = x.rational in (0, 1) if row.arity == 1 else all(arg.rational is not None for arg in args)
    if is_fixed and row.exact and (known := row.exact(*(Fraction(arg.constant) for arg in args))) is not None:
        return as_scalar(known)
    inner = trees.of_scalar(x)
    if ring.real and isinstance(inner, Call) and (undone := FUNCTIONS[inner.name]).monotone and undone.inverse == name:
        return ring.scalar(inner.args[0])
    return atom(ring, name, *args)


def atom(ring: Ring, name: str, *args: Scalar) -> Scalar:
    """The function at these arguments as an atom.

    The ring learns its sign, and its bounds if it lies between -1 and 1.
    """
    tree = Call(name, tuple(map(trees.of_scalar, args)))
    new_atom = ring.atom("opaque", tree)
    ring.signs[new_atom] = ring.signs.get(new_atom, ANY) & sign_of_call(ring, name, list(args)) or ANY
    value = ring.atomic("opaque", tree)
    if (bound := FUNCTIONS[name].within_one) and ring.real and new_atom not in ring.facts:
        for room in (1 - value, 1 + value):
            signs.learn(ring, room, POSITIVE if bound == "<" else NONNEGATIVE)
    return value


def sign_of_call(ring: Ring, name: str, args: list[Scalar]) -> int:
    """The signs that the function can have at these arguments, as a mask."""
    sign = _sign_at_real_arguments(ring, name, args) if ring.real else ANY
    return sign & masks.NONZERO if FUNCTIONS[name].never_zero else sign


def _sign_at_real_arguments(ring: Ring, name: str, args: list[Scalar]) -> int:
    """The signs by the table's row, or by the rules for binomial coefficients, polygamma, max and min."""
    first, last = signs.of_scalar(ring, args[0]), signs.of_scalar(ring, args[-1])
    row = FUNCTIONS[name]
    if row.sign == "the argument's":
        return first
    if row.positive_if and all(signs.is_positive(ring, part) for part in row.positive_if(*args)):
        return POSITIVE
    if name == "binomial" and is_gamma_ratio(ring, *args):
        return POSITIVE
    if name == "polygamma" and last == POSITIVE and isinstance(order := args[0].rational, int) and order > 0:
        return POSITIVE if order % 2 else masks.NEGATIVE
    if name == "max" and POSITIVE in (first, last):
        return POSITIVE
    if name == "max" and NONNEGATIVE in (first | masks.ZERO, last | masks.ZERO):
        return NONNEGATIVE
    if name in ("max", "min"):
        return first | last
    return masks.OF_WORD[row.sign]


def value_of(ring: Ring, name: str, *args: Scalar) -> Scalar:
    """The function at these arguments, with all its rules applied."""
    return ring.scalar(Call(name, tuple(map(trees.of_scalar, args))))


def is_gamma_ratio(ring: Ring, n: Scalar, k: Scalar) -> bool:
    """Whether "n choose k" is Γ(n + 1) / (Γ(k + 1) Γ(n - k + 1)) with all three arguments positive."""
    return all(signs.is_positive(ring, value + 1) for value in (n, k, n - k))
