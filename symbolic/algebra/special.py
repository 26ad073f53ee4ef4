"""Functions of scalars: their values at special points, their signs, and the identities that break them up."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction

from eqcheck.symbolic.algebra import powers, rational, reading, signs, structure, trees
from eqcheck.symbolic.algebra.ring import Ring
from eqcheck.symbolic.algebra.scalars import NOTHING, UNIT, Scalar, Undefined, as_scalar, total
from eqcheck.symbolic.algebra.signs import ANY, NONNEGATIVE, POSITIVE
from eqcheck.symbolic.calculus import entries
from eqcheck.symbolic.tree.nodes import HALF, ONE, PI, ZERO, Apply, Call, Expr, call

_ENTIRE_GAMMA = r"\Gamma^{-1}" + entries.OWN_NAME_END
_FARTHEST_SHIFT = 64
_HIGHEST_MULTIPLE_ANGLE = 12
_ODD = frozenset({"sin", "tan", "asin", "atan", "sinh", "tanh", "asinh", "atanh", "erf", "erfinv", "sign"})
_EVEN = frozenset({"cos", "cosh"})
_INCREASING_THROUGH_ZERO = _ODD - {"sin", "tan"}
_LEFT_INVERSES = {"sin": "asin", "cos": "acos", "tan": "atan", "erf": "erfinv", "erfinv": "erf"}

_IN_OTHER_TERMS: dict[str, Callable[..., Expr]] = {
    "tan": lambda x: call("sin", x) / call("cos", x),
    "acos": lambda x: PI / 2 - call("asin", x),
    "sinh": lambda x: (call("exp", x) - call("exp", -x)) / 2,
    "cosh": lambda x: (call("exp", x) + call("exp", -x)) / 2,
    "tanh": lambda x: call("sinh", x) / call("cosh", x),
    "asinh": lambda x: call("log", x + (x**2 + 1) ** HALF),
    "acosh": lambda x: call("log", x + (x**2 - 1) ** HALF),
    "atanh": lambda x: call("log", (1 + x) / (1 - x)) / 2,
    "erfc": lambda x: 1 - call("erf", x),
    "max": lambda x, y: (x + y + call("abs", x - y)) / 2,
    "min": lambda x, y: (x + y - call("abs", x - y)) / 2,
}
_ENTIRE = frozenset({"tan", "sinh", "cosh", "tanh", "erfc"})
"""The rows above that hold for complex arguments too."""


def delta(ring: Ring, difference: Scalar) -> Scalar:
    """1 where the difference is zero, and 0 elsewhere."""
    if not difference or signs.is_nonzero(ring, difference):
        return NOTHING if difference else UNIT
    difference *= 1 / rational.content(difference)
    tree = entries.delta(trees.of_scalar(difference), ZERO)
    ring.signs[ring.atom("delta", tree, difference)] = NONNEGATIVE
    return ring.atomic("delta", tree)


def function(ring: Ring, tree: Call) -> Scalar:
    """A function of the table, other than those of matrices."""
    name = tree.name
    if name == "count":
        return _count(ring, tree)
    if name in ("log", "abs", "sign", "gamma"):
        structure.sign_of_tree(ring, tree.args[0])
    args = [reading.scalar(ring, arg) for arg in tree.args]
    if name in _ELEMENTARY:
        return _ELEMENTARY[name](ring, args[0])
    args = [rational.normal(ring, arg) for arg in args]
    if name in _RULES and (value := _RULES[name](ring, *args)) is not None:
        return value
    if ring.expanding and name in _IN_OTHER_TERMS and (ring.real or name in _ENTIRE):
        value = reading.scalar(ring, _IN_OTHER_TERMS[name](*map(trees.of_scalar, args)))
        signs.learn(ring, value, _sign(ring, name, args))
        return value
    return _by_symmetry(ring, name, args)


def _by_symmetry(ring: Ring, name: str, args: list[Scalar]) -> Scalar:
    x = args[0]
    if name in _ODD | _EVEN | {"erfc"} and not x:
        return NOTHING if name in _ODD else UNIT
    if name in _ODD | _EVEN and rational.content(x) < 0:
        return _by_symmetry(ring, name, [-x]) * (-1 if name in _ODD else 1)
    inner = trees.of_scalar(x)
    if ring.real and isinstance(inner, Call) and inner.name == _LEFT_INVERSES.get(name):
        return reading.scalar(ring, inner.args[0])
    return _atom(ring, name, *args)


def _atom(ring: Ring, name: str, *args: Scalar) -> Scalar:
    tree = Call(name, tuple(map(trees.of_scalar, args)))
    atom = ring.atom("opaque", tree)
    ring.signs[atom] = ring.signs.get(atom, ANY) & _sign(ring, name, list(args)) or ANY
    value = ring.atomic("opaque", tree)
    if name in ("erf", "tanh", "sin", "cos") and ring.real and atom not in ring.facts:
        for room in (1 - value, 1 + value):
            signs.learn(ring, room, NONNEGATIVE if name in ("sin", "cos") else POSITIVE)
    return value


def _sign(ring: Ring, name: str, args: list[Scalar]) -> int:
    if not ring.real:
        return ANY
    first, last = signs.of_scalar(ring, args[0]), signs.of_scalar(ring, args[-1])
    if name in _INCREASING_THROUGH_ZERO:
        return first
    if name in ("cosh", "erfc") or (name in ("gamma", "besselk", "uppergamma") and last == POSITIVE):
        return POSITIVE
    if name == "besseli" and last == POSITIVE and signs.is_positive(ring, args[0] + 1):
        return POSITIVE
    if name == "binomial" and _is_gamma_ratio(ring, *args):
        return POSITIVE
    if name == "polygamma" and last == POSITIVE and isinstance(order := args[0].rational, int) and order > 0:
        return POSITIVE if order % 2 else signs.NEGATIVE
    if name == "max" and POSITIVE in (first, last):
        return POSITIVE
    if name == "max" and NONNEGATIVE in (first | signs.ZERO, last | signs.ZERO):
        return NONNEGATIVE
    if name in ("max", "min"):
        return first | last
    return NONNEGATIVE if name in ("acos", "acosh") else ANY


def _count(ring: Ring, tree: Call) -> Scalar:
    pattern = reading.canonical(ring, tree.args[0])
    tree = call("count", pattern)
    value = ring.atomic("opaque", tree)
    if tree not in ring.introduced:
        ring.introduced.add(tree)
        signs.learn(ring, value, POSITIVE)
        signs.learn(ring, reading.scalar(ring, reading.matrix(ring, pattern).rows) - value, NONNEGATIVE)
    return value


def _base_of_shifts(ring: Ring, x: Scalar) -> Scalar:
    """The lowest argument a whole number below `x` at which the gamma function is known to have no pole."""
    lowest = x
    if not ring.expanding or not 0 <= abs(x.constant) <= _FARTHEST_SHIFT:
        return lowest
    while lowest.constant >= 1 and signs.is_positive(ring, lowest - 1):
        lowest -= 1
    for known in ring.regular:
        if isinstance(steps := (lowest - known).rational, int) and 0 < steps <= _FARTHEST_SHIFT:
            lowest = known
    return lowest


def _gamma(ring: Ring, x: Scalar) -> Scalar:
    number = x.rational
    if isinstance(number, int) and number <= 0:
        raise Undefined("the gamma function has a pole there")
    if number is not None and abs(number) <= 1000:
        base = as_scalar(number - math.ceil(number) + 1)
        value = {1: UNIT, Fraction(1, 2): reading.scalar(ring, PI**HALF)}.get(base.constant) or _atom(
            ring, "gamma", base
        )
        steps = int(number - base.constant)
        return value * powers.power(ring, rational.rising(base if steps > 0 else x, abs(steps)), 1 if steps > 0 else -1)
    base = _base_of_shifts(ring, x)
    if base != x:
        ring.note("the recurrence of the gamma function")
    return _duplicated(ring, base) * rational.rising(base, int((x - base).constant))


def _duplicated(ring: Ring, x: Scalar) -> Scalar:
    """Legendre's formula, where the problem also has the gamma function at half this argument."""
    half = x * Fraction(1, 2)
    if ring.expanding and signs.is_positive(ring, x):
        gaps = ((x - known * 2).rational for known in ring.regular)
        if any(isinstance(gap, int) for gap in gaps):
            ring.note("the duplication formula")
            scale = reading.scalar(ring, (ONE + ONE) ** trees.of_scalar(x - 1) / PI**HALF)
            return scale * _gamma(ring, half) * _gamma(ring, half + Fraction(1, 2))
    return _atom(ring, "gamma", x)


def _polygamma(ring: Ring, order: Scalar, x: Scalar) -> Scalar | None:
    m, base = order.rational, _base_of_shifts(ring, x)
    if not isinstance(m, int) or not 0 <= m <= _FARTHEST_SHIFT or base == x:
        return None
    steps = total(powers.power(ring, base + k, -m - 1) for k in range(int((x - base).constant)))
    return _atom(ring, "polygamma", order, base) + steps * ((-1) ** m * math.factorial(m))


def _is_gamma_ratio(ring: Ring, n: Scalar, k: Scalar) -> bool:
    return all(signs.is_positive(ring, value + 1) for value in (n, k, n - k))


def _binomial(ring: Ring, n: Scalar, k: Scalar) -> Scalar | None:
    if isinstance(count := k.rational, int) and 0 <= count <= _FARTHEST_SHIFT:
        return rational.rising(n - (count - 1), count) * Fraction(1, math.factorial(count))
    if not ring.expanding:
        return None
    if _is_gamma_ratio(ring, n, k):
        below = (powers.reciprocal(ring, _gamma(ring, value + 1)) for value in (k, n - k))
        return math.prod(below, start=_gamma(ring, n + 1))
    if not signs.is_positive(ring, n + 1):
        return None
    # 1/gamma has no poles, so its recurrence holds everywhere and k may lie outside 0..n.
    return _gamma(ring, n + 1) * _reciprocal_gamma(ring, k + 1) * _reciprocal_gamma(ring, n - k + 1)


def _reciprocal_gamma(ring: Ring, x: Scalar) -> Scalar:
    """1/gamma(x), as x (x + 1) ... times its value further up."""
    if signs.is_positive(ring, x):
        return powers.reciprocal(ring, _gamma(ring, x))
    steps = next((k for k in range(1, 4) if signs.is_positive(ring, x + k)), None)
    if steps is not None:
        return rational.rising(x, steps) * _reciprocal_gamma(ring, x + steps)
    steps = max(0, 3 - math.floor(x.constant)) if abs(x.constant) <= _FARTHEST_SHIFT else 0
    return rational.rising(x, steps) * ring.atomic("opaque", Apply(_ENTIRE_GAMMA, (trees.of_scalar(x + steps),)))


def _sine_and_cosine(ring: Ring, x: Scalar) -> tuple[Scalar, Scalar]:
    """By the addition theorems, down to the angles that have no sum and no whole factor."""
    ring.deadline.check()
    if not x:
        return NOTHING, UNIT
    first = next(x.summands())
    (multiple,) = first.terms.values()
    if first * (1 / Fraction(multiple)) == reading.scalar(ring, PI) and first == x:
        if (multiple * 12).denominator == 1 and (value := _at_twelfths(ring, int(multiple * 12))):
            return value
    elif first == x and 1 < abs(multiple.numerator) <= _HIGHEST_MULTIPLE_ANGLE:
        first = x * Fraction(1, abs(multiple.numerator))
    if first != x:
        (s, c), (t, d) = _sine_and_cosine(ring, first), _sine_and_cosine(ring, x - first)
        return s * d + c * t, c * d - s * t
    if any(known == x * Fraction(1, 2) or known == x * Fraction(-1, 2) for known in ring.angles):
        s, c = _sine_and_cosine(ring, x * Fraction(1, 2))
        return s * c * 2, c * c - s * s
    if x not in ring.angles:
        ring.angles.append(x)
    angle = trees.of_scalar(x * (1 if multiple > 0 else -1))
    if ring.real and isinstance(angle, Call) and angle.name in ("asin", "atan"):
        (u,) = angle.args
        cosine = reading.scalar(ring, (1 - u**2) ** HALF if angle.name == "asin" else (1 + u**2) ** -HALF.value)
        return reading.scalar(ring, u) * (UNIT if angle.name == "asin" else cosine) * (
            1 if multiple > 0 else -1
        ), cosine
    s, c = _by_symmetry(ring, "sin", [x]), _by_symmetry(ring, "cos", [x])
    if (pythagoras := s * s + c * c - 1) not in ring.equations:
        ring.equations.append(pythagoras)
    return s, c


def _at_twelfths(ring: Ring, count: int) -> tuple[Scalar, Scalar] | None:
    """The sine and cosine of `count` twelfths of pi, where they are square roots."""
    squares = {0: 0, 2: 1, 3: 2, 4: 3, 6: 4}

    def sine(k: int) -> Scalar:
        size = powers.power(ring, as_scalar(Fraction(squares[min(k % 12, 12 - k % 12)], 4)), HALF.value)
        return size if k % 24 < 12 else -size

    return (sine(count), sine(count + 6)) if min(count % 12, 12 - count % 12) in squares else None


def _trigonometric(place: int) -> Callable[[Ring, Scalar], Scalar | None]:
    def rule(ring: Ring, x: Scalar) -> Scalar | None:
        if ring.expanding and len(x.terms) <= 4:
            return _sine_and_cosine(ring, x)[place]
        turns = (x * powers.reciprocal(ring, reading.scalar(ring, PI)) * 12).rational
        exact = _at_twelfths(ring, turns) if isinstance(turns, int) else None
        return exact[place] if exact else None

    return rule


def _exponential(ring: Ring, x: Scalar) -> Scalar:
    """With Euler's formula for the terms that have i as a factor."""
    unit = next((atom for atom in x.atoms() if atom.kind == "i"), None)
    parts = {0: x} if unit is None or not ring.expanding else rational.by_degree(x, unit)
    if unit is None or set(parts) - {0, 1} or 1 not in parts or len(parts[1].terms) > 4:
        return powers.exponential(ring, x)
    sine, cosine = _sine_and_cosine(ring, parts[1])
    return powers.exponential(ring, parts.get(0, NOTHING)) * (cosine + sine * reading.scalar(ring, unit.tree))


def _signum(ring: Ring, x: Scalar) -> Scalar | None:
    sign = signs.of_scalar(ring, x)
    if ring.expanding and ring.real and sign == signs.NONZERO:
        return powers.absolute(ring, x) * powers.reciprocal(ring, x)
    return {POSITIVE: UNIT, signs.NEGATIVE: -UNIT}.get(sign)


def _floor(ring: Ring, x: Scalar) -> Scalar | None:
    whole = total(part for part in x.summands() if part.rational is None and signs.is_whole(part))
    whole += math.floor(x.constant)
    return whole if (x - whole).rational is not None else whole + _atom(ring, "floor", x - whole)


def _extreme(larger: bool) -> Callable[[Ring, Scalar, Scalar], Scalar | None]:
    def rule(ring: Ring, x: Scalar, y: Scalar) -> Scalar | None:
        if signs.is_nonnegative(ring, x - y):
            return x if larger else y
        return (y if larger else x) if signs.is_nonnegative(ring, y - x) else None

    return rule


def _part(imaginary: bool) -> Callable[[Ring, Scalar], Scalar | None]:
    def rule(ring: Ring, z: Scalar) -> Scalar | None:
        unit = next((atom for atom in z.atoms() if atom.kind == "i"), None)
        parts = {0: z} if unit is None else rational.by_degree(z, unit)
        if set(parts) <= {0, 1} and all(signs.is_real(ring, part) for part in parts.values()):
            return parts.get(int(imaginary), NOTHING)
        return None

    return rule


def _arctangent(ring: Ring, x: Scalar) -> Scalar | None:
    return reading.scalar(ring, PI) * x * Fraction(1, 4) if x.rational in (1, -1) else None


def _arcsine(ring: Ring, x: Scalar) -> Scalar | None:
    return reading.scalar(ring, PI) * x * Fraction(1, 2) if x.rational in (1, -1) else None


_ELEMENTARY: dict[str, Callable[[Ring, Scalar], Scalar]] = {
    "exp": _exponential,
    "log": lambda ring, x: powers.logarithm(ring, x),
    "abs": lambda ring, x: powers.absolute(ring, x),
}
_RULES: dict[str, Callable[..., Scalar | None]] = {
    "gamma": _gamma,
    "polygamma": _polygamma,
    "binomial": _binomial,
    "sin": _trigonometric(0),
    "cos": _trigonometric(1),
    "asin": _arcsine,
    "atan": _arctangent,
    "sign": _signum,
    "floor": _floor,
    "max": _extreme(larger=True),
    "min": _extreme(larger=False),
    "re": _part(imaginary=False),
    "im": _part(imaginary=True),
}
