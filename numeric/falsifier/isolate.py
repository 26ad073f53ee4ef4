"""Rearranging an equation for one of its unknowns, as far as undoing the outermost operations goes."""

from __future__ import annotations

import math
from random import Random

from eqcheck.numeric.evaluation.system import COMPLEX_PARTS
from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.tree import build, nodes
from eqcheck.symbolic.tree.evident import is_positive, is_whole
from eqcheck.symbolic.tree.nodes import Expr, Kind, Symbol
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import free_names, free_symbols, has_complex_parts

_LINEAR_OVER_REALS = (*COMPLEX_PARTS, "conjugate_entries")


def degree(expr: Expr, name: str) -> float:
    """Its degree as a polynomial in the entries of `name`, as written; infinite if it is no polynomial.

    The answer is kept on the node, since every draw asks again.
    """
    if name not in free_names(expr):
        return 0
    known: dict[str, float] = expr.__dict__.setdefault("_degrees", {})
    if name not in known:
        known[name] = _degree(expr, name)
    return known[name]


def _degree(expr: Expr, name: str) -> float:
    """`degree` by the outermost node. What hides the name in an index or a limit is no polynomial in it."""
    match expr:
        case Symbol():
            return 1 if expr.name == name else math.inf
        case nodes.Add(terms):
            return max(degree(term, name) for term in terms)
        case nodes.Blocks(rows):
            return max(degree(block, name) for row in rows for block in row)
        case nodes.Mul(factors):
            return sum(degree(factor, name) for factor in factors)
        case nodes.Call(function, args) if FUNCTIONS[function].linear or function in _LINEAR_OVER_REALS:
            return sum(degree(arg, name) for arg in args)
        case nodes.Pow(base, nodes.Number(power)) if power.denominator == 1 and 0 < power < 100:
            return degree(base, name) * int(power)
        case nodes.Transpose(arg):
            return degree(arg, name)
        case nodes.Entry(arg, row, column) if name not in free_names(row) | free_names(column):
            return degree(arg, name)
        case nodes.Fold("sum", body, _, within) if name not in free_names(within):
            return degree(body, name)
        case _:
            return math.inf


def isolate(left: Expr, right: Expr, unknown: Symbol, rng: Random) -> tuple[Expr, Expr]:
    """The smallest part that holds every `unknown`, and what it must equal. Chance picks a root's sign, and a branch.

    Each step keeps only a necessary condition, so the solution must be checked.
    """
    if unknown in free_symbols(right):
        left, right = (
            (nodes.Add((left, -right)), build.zeros(shape(left))) if unknown in free_symbols(left) else (right, left)
        )
    while (step := _undo(left, right, unknown, rng)) is not None:
        left, right = step
    return left, right


def _undo(side: Expr, goal: Expr, unknown: Symbol, rng: Random) -> tuple[Expr, Expr] | None:
    """One step of `isolate`: undoes the outermost operation of `side = goal`, or None if that cannot be done.

    u + b = g becomes u = g - b, and exp(u) = g becomes u = log g, where u holds the unknown. The result is the
    new side and goal. Among several solutions, as of u^2 = g, `rng` picks one.
    """

    def has(expr: Expr) -> bool:
        return unknown in free_symbols(expr)

    match side:
        case nodes.Add(terms) if len(terms) == 1 or not all(map(has, terms)):
            return build.add(*filter(has, terms)), nodes.Add((goal, *(-term for term in terms if not has(term))))
        case nodes.Mul(factors) if sum(map(has, factors)) == 1:
            return _divide(factors, next(k for k, factor in enumerate(factors) if has(factor)), goal)
        # The unknown is in several factors, so only the scalars without it can be moved.
        case nodes.Mul(factors) if scales := [factor for factor in factors if is_scalar(factor) and not has(factor)]:
            others = tuple(factor for factor in factors if factor not in scales)
            return nodes.Mul(others), nodes.Mul(tuple(scales)) ** -1 * goal
        case nodes.Mul((first, second)) if first == second == unknown:
            return first**2, goal
        case nodes.Transpose(arg):
            return arg, nodes.Transpose(goal)
        case nodes.Pow(base, exponent) if not has(exponent):
            # A semidefinite matrix has just one root of its kind. Other matrix powers are undone only for ±1 / k.
            if base == unknown and unknown.kind in (Kind.SPD, Kind.PSD):
                return base, goal ** build.power(exponent, -1)
            if not is_scalar(base) and not (isinstance(exponent, nodes.Number) and abs(exponent.value.numerator) == 1):
                return None
            return base, _any_root_of_one(base, exponent, rng) * goal ** build.power(exponent, -1)
        case nodes.Pow(base, exponent) if not has(base) and is_scalar(base):
            return exponent, _any_turn(nodes.call("log", goal), exponent, rng) / nodes.call("log", base)
        case nodes.Call("abs", (arg,)) if has_complex_parts(arg):
            # (m + i n) / (m - i n) is a rational point of the unit circle.
            m, n = rng.randint(0, 3), rng.choice((-2, -1, 1, 2))
            return arg, (m + n * nodes.IMAGINARY) / (m - n * nodes.IMAGINARY) * goal
        case nodes.Call("abs", (arg,)):
            return arg, rng.choice((1, -1)) * goal
        case nodes.Call(name, (arg,)) if (inverse := FUNCTIONS[name].inverse) is not None:
            value = _any_branch(name, nodes.call(inverse, goal), rng)
            return arg, _any_turn(value, arg, rng) if name in ("exp", "sinh", "cosh", "tanh") else value
        case _:
            return None


def _any_root_of_one(base: Expr, exponent: Expr, rng: Random) -> Expr | int:
    """A random factor that may take one solution of base^exponent = y to another."""
    if isinstance(exponent, nodes.Number):
        return rng.choice((1, -1)) if exponent.value.numerator % 2 == 0 else 1
    if not is_whole(exponent) or is_positive(base, strictly=False) or rng.random() < 0.5:
        return 1
    return nodes.call("exp", 2 * nodes.PI * nodes.IMAGINARY / exponent) if has_complex_parts(base) else -1


def _any_turn(value: Expr, unknown: Expr, rng: Random) -> Expr:
    """The value plus a random multiple of 2 pi i, the period of the exponential, if the unknown part is complex."""
    return value + 2 * rng.randint(-1, 1) * nodes.PI * nodes.IMAGINARY if has_complex_parts(unknown) else value


def _any_branch(name: str, principal: Expr, rng: Random) -> Expr:
    """A random solution of f(x) = y, given the principal one.

    sin, cos and tan take each value again every half turn, mirrored in the case of the first two.
    """
    if name == "cosh":
        return rng.choice((1, -1)) * principal
    if name not in ("sin", "cos", "tan") or not (turns := rng.choice((0, 0, 1, -1, 2))):
        return principal
    mirrored = {"sin": -principal, "cos": nodes.PI - principal, "tan": principal}[name]
    return (mirrored if turns % 2 else principal) + turns * nodes.PI


def _divide(factors: tuple[Expr, ...], place: int, goal: Expr) -> tuple[Expr, Expr] | None:
    """Solves A X B = goal as X = A^-1 goal B^-1, for the factor X at `place`. None if a matrix cannot be divided by."""
    before, after = factors[:place], factors[place + 1 :]
    matrices = [factor for factor in (*before, *after) if not is_scalar(factor)]
    if matrices and (is_scalar(factors[place]) or any(shape(factor)[0] != shape(factor)[1] for factor in matrices)):
        return None
    return factors[place], nodes.Mul((*(x**-1 for x in reversed(before)), goal, *(x**-1 for x in reversed(after))))
