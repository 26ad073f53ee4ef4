"""The thin sets on which a claim may fail although it holds at almost every point, as conditions to steer by.

Most functions here return goals. A goal is a list of assumptions that one point is to meet, beside the declared ones.
"""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations, product
from random import Random

from eqcheck.numeric.evaluation.evaluator import infinite_sign, is_complex_valued
from eqcheck.numeric.falsifier.features import ClaimFeatures
from eqcheck.numeric.falsifier.special_values import MOST_SPECIAL_VALUES
from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.problem import Assumption, Variable
from eqcheck.symbolic.tree import nodes
from eqcheck.symbolic.tree.evident import is_positive, is_whole
from eqcheck.symbolic.tree.nodes import DISCRETE, Expr, Kind, Node, Range, Relation, as_expr
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import has_complex_parts

_INSIDE_AN_END = Fraction(1, 10**12)
"""How far from an open end a point is put."""
_ON_THE_CUT = (as_expr(-2), as_expr(-1))
_MOST_ENUMERATED = 3
"""With more variables, the combinations of their special values are drawn at random."""
_FAR_VALUES = (10**40, 10**299)
_SHORTEST, _LONGEST = 6, 2000
"""Between these, a number in the claim may be the length at which a sum changes its behaviour."""


def _may_break(part: Node) -> bool:
    """Whether its formula can change from one part of a connected domain to another."""
    match part:
        case nodes.Call("log"):
            return is_complex_valued(part)
        case nodes.Call(name):
            row = FUNCTIONS[name]
            is_inverse_of_periodic = row.inverse in ("sin", "cos", "tan", "cosh")
            return bool(row.kink or is_inverse_of_periodic or row.smooth is None)
        case nodes.Pow(base, exponent):
            return not is_whole(exponent) and not is_positive(base)
        case _:
            return isinstance(part, nodes.Cases | nodes.Limit)


def _may_jump(part: Node) -> bool:
    """Whether its value at one point can differ from those at all points around."""
    match part:
        case nodes.Call(name):
            return _may_break(part) if name == "log" else FUNCTIONS[name].may_jump
        case nodes.Pow(base, exponent):
            is_erratic = is_complex_valued(base) or not isinstance(exponent, nodes.Number)
            return is_scalar(base) and is_erratic and _may_break(part)
        case _:
            return isinstance(part, nodes.Cases | nodes.Limit)


def _is_inequality(features: ClaimFeatures) -> bool:
    return features.claim.operator not in ("=", "approx", "propto")


def boundaries(features: ClaimFeatures) -> list[list[Assumption]]:
    """Goals that make each declared inequality tight, and then all lower and all upper bounds at once.

    An identity between analytic functions holds up to the ends if it holds inside, so it gets none.
    """
    if not _is_inequality(features) and not any(map(_may_break, features.parts)):
        return []
    tight: dict[bool, list[Assumption]] = {True: [], False: []}
    for bound in _bounds(features):
        relation, is_lower = bound.relation, bound.relation.operator[0] == ">"
        if is_whole(relation.left - relation.right) or ("=" not in relation.operator and not is_scalar(relation.left)):
            continue
        end = (
            relation.right
            if "=" in relation.operator
            else relation.right + (_INSIDE_AN_END if is_lower else -_INSIDE_AN_END)
        )
        tight[is_lower].append(Assumption(Relation("=", relation.left, end), bound.family))
    singly = [[equation] for group in tight.values() for equation in group]
    return singly + [group for group in tight.values() if len(group) > 1]


def _bounds(features: ClaimFeatures) -> Iterator[Assumption]:
    """The assumed inequalities, and the finite ends of the scalars' ranges."""
    givens = features.claim.givens
    yield from (assumption for assumption in givens.assumptions if assumption.relation.operator[0] in "<>")
    for variable in givens.variables:
        if isinstance(within := variable.within, Range) and is_scalar(variable.symbol):
            ends = (Relation(">", variable.symbol, within.lower), Relation("<", variable.symbol, within.upper))
            yield from (Assumption(end, variable.family) for end in ends if not infinite_sign(end.right))


def cuts(features: ClaimFeatures) -> list[list[Assumption]]:
    """Goals that put a complex number under a logarithm or a power on the branch cut: it is real and negative."""
    goals = []
    for part, family in features.reachable_parts if features.is_complex else ():
        match part:
            case nodes.Call("log", (arg,)) if is_complex_valued(arg):
                goals += [Assumption(Relation("=", arg, value), family) for value in _ON_THE_CUT]
            case nodes.Pow(arg, exponent) if is_scalar(arg) and is_complex_valued(arg) and not is_whole(exponent):
                goals += [Assumption(Relation("=", arg, value), family) for value in _ON_THE_CUT]
    return [[goal] for goal in dict.fromkeys(goals) if features.is_steerable(goal)]


def degeneracies(features: ClaimFeatures) -> list[list[Assumption]]:
    """For a claim with a limit, goals at which a leading coefficient may vanish.

    A sum is 0, or a parameter equals plus or minus another one, or a number that the claim writes.
    """
    if not features.has_limit:
        return []
    names = [
        variable.symbol
        for variable in _declared_continuous(features)
        if is_scalar(variable.symbol) and not variable.family
    ]
    numbers = [part for part in features.parts if isinstance(part, nodes.Number) and abs(part.value) > 1]
    pairs: list[tuple[Expr, Expr]] = [*combinations(names, 2), *product(names, numbers)]
    sums = [part for part in features.parts if isinstance(part, nodes.Add) and is_scalar(part)]
    goals = [Relation("=", total, nodes.ZERO) for total in sums]
    goals += [Relation("=", first, sign * second) for first, second in pairs for sign in (1, -1)]
    return [[goal] for goal in map(Assumption, goals) if features.is_steerable(goal)]


def far_values(features: ClaimFeatures) -> list[list[Assumption]]:
    """Goals far out: huge values for an inequality with a logarithm, and sums just longer than a written number.

    A false bound such as log x < 50 holds at every value of an ordinary draw.
    """
    givens, goals = features.claim.givens, []
    if _is_inequality(features) and any(isinstance(part, nodes.Call) and part.name == "log" for part in features.parts):
        whole = [givens.by_name[name] for name in features.room if name not in features.ends_of_sums]
        symbols = [
            variable.symbol
            for variable in (*_declared_continuous(features), *whole)
            if is_scalar(variable.symbol) and not variable.family
        ]
        goals += [Relation("=", symbol, as_expr(value)) for value in _FAR_VALUES for symbol in symbols]
    # A case or a corner may set in only past a written number, as min(i, 20) does in a sum over i.
    if len(features.folds) == 1 and any(map(_may_break, features.parts)):
        lengths = [
            part.value
            for part in features.parts
            if isinstance(part, nodes.Number) and _SHORTEST < part.value < _LONGEST
        ]
        goals += [
            Relation("=", givens.by_name[name].symbol, as_expr(length // 1 + 1))
            for name, length in product(features.ends_of_sums, lengths)
        ]
    return [[Assumption(goal)] for goal in goals]


def _declared_continuous(features: ClaimFeatures) -> list[Variable]:
    return [
        variable
        for variable in features.claim.givens.variables
        if not variable.guessed and variable.symbol.kind not in (*DISCRETE, Kind.PATTERN, Kind.PATTERNS)
    ]


def uniform_choices(features: ClaimFeatures) -> list[dict[str, int]]:
    """Values of `Sampler.special` that are extreme at every size: identities and unit vectors, or else all ones."""
    names = [
        variable.symbol.name
        for variable in _declared_continuous(features)
        if variable.family or not is_scalar(variable.symbol)
    ]
    return [dict.fromkeys(names, place) for place in (0, -1)] if names else []


def special_choices(features: ClaimFeatures, count: int, rng: Random) -> list[dict[str, int]]:
    """Values of `Sampler.special`: up to `count` for one variable at a time, and as many for all together.

    There are none where the sides are continuous and equal, and no declared equation has branches to miss.

    Each choice maps names to places in their lists of special values.
    """
    givens = features.claim.givens
    has_equation = any(assumption.relation.operator == "=" for assumption in givens.assumptions)
    if not (has_equation or _is_inequality(features) or any(map(_may_jump, features.parts))):
        return []
    declared = _declared_continuous(features)
    names = [variable.symbol.name for variable in declared]
    are_real_scalars = all(
        is_scalar(variable.symbol) and not variable.family and not has_complex_parts(variable.symbol)
        for variable in declared
    )
    places = range(MOST_SPECIAL_VALUES // 2 if are_real_scalars else MOST_SPECIAL_VALUES)
    singly = [{name: place} for place in places for name in names]
    if len(names) <= 1:
        return singly[:count]
    if len(names) <= _MOST_ENUMERATED:
        together = sorted(product(places, repeat=len(names)), key=max)[:count]
    else:
        together = [tuple(rng.choices(places, k=len(names))) for _ in range(count // 2)]
    return singly[: count // 2] + [dict(zip(names, choice, strict=True)) for choice in together]
