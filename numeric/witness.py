"""A counterexample, as exact values for a program and as text for a person."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from itertools import groupby, islice
from typing import Any

from flint import acb, arb, fmpq

from eqcheck.numeric.evaluation import NUMBERS, Evaluator, Value
from eqcheck.numeric.evaluation.numbers import narrowed
from eqcheck.numeric.point import Datum, Family, Key, Patterns, Point, StandIn, base_name
from eqcheck.numeric.precision import ball_precision
from eqcheck.numeric.rationals import to_fmpq
from eqcheck.symbolic.problem import Claim, Givens
from eqcheck.symbolic.tree.nodes import Expr, Kind
from eqcheck.symbolic.tree.walk import subtrees

_FEWEST_DIGITS = 6
_MOST_DIGITS = 60
_LONGEST_FRACTION_BITS = 64
_LONGEST_FORMULA = 32
"""In characters, and so in nodes. An irrational value with a longer formula is shown by its first digits."""


@dataclass(frozen=True)
class Witness:
    """Values that meet every declaration, and both sides there. A proportionality fails at two points."""

    values: Mapping[str, str]
    left: str
    right: str
    claim: Claim = field(repr=False)
    point: Point = field(repr=False)
    other: Point | None = field(default=None, repr=False)

    def as_json(self) -> dict[str, Any]:
        return {"values": dict(self.values), "left": self.left, "right": self.right}

    def __str__(self) -> str:
        where = ", ".join(f"{name} = {value}" for name, value in self.values.items())
        return (f"at {where}: " if where else "") + f"the left side is {self.left}, and the right side is {self.right}"


def describe(point: Point, givens: Givens) -> dict[str, str]:
    """The values as text, sizes first. Vectors and families are lists, and a matrix is a list of rows."""
    names = [name for name in givens.by_name if name in point.values]
    names.sort(key=lambda name: givens.by_name[name].symbol.kind is not Kind.DIMENSION)
    bases = [base_name(name) for name in names]
    described = {}
    for name, base in zip(names, bases, strict=True):
        label = base if bases.count(base) == 1 else name.replace("#", r"\bullet")
        described[label] = _datum_text(point.values[name])
    for name, datum in point.values.items():
        if isinstance(datum, StandIn):
            described[f"{name}({', '.join(parameter.name for parameter in datum.parameters)})"] = _latex(datum.body)
    return described


def point_text(point: Point, givens: Givens) -> str:
    """Such as "n = 2, x = [0, 1]"."""
    return ", ".join(f"{name} = {value}" for name, value in describe(point, givens).items())


def _latex(expr: Expr) -> str:
    from eqcheck.symbolic.latex.printer import latex

    return latex(expr)


def _listed(items: Sequence[str]) -> str:
    return f"[{', '.join(items)}]"


def _matrix_text(rows: Sequence[Sequence[str]]) -> str:
    if len(rows[0]) > 1:
        return _listed([_listed(row) for row in rows])
    return _listed([row[0] for row in rows]) if len(rows) > 1 else rows[0][0]


def _pattern_text(pattern: Sequence[int]) -> str:
    return f"({', '.join(map(str, pattern))})"


def _datum_text(datum: Datum) -> str:
    """An exact value as text. An irrational one is its formula if that is short, and otherwise its first digits."""
    if isinstance(datum, Fraction):
        return str(to_fmpq(datum))
    if isinstance(datum, tuple):
        return _matrix_text([[_datum_text(entry) for entry in row] for row in datum])
    if isinstance(datum, Family):
        return _family_text(list(datum.members.items()), 0)
    if isinstance(datum, Patterns):
        return f"{{{', '.join(map(_pattern_text, datum.members))}}}"
    if isinstance(datum, StandIn):
        return _latex(datum.body)
    has_few_nodes = next(islice(subtrees(datum), _LONGEST_FORMULA, None), None) is None
    if has_few_nodes and len(text := _latex(datum)) <= _LONGEST_FORMULA:
        return text
    with ball_precision(256):
        return "about " + _number_text(Evaluator(NUMBERS, Point({})).value(datum), _FEWEST_DIGITS)


def _family_text(members: Sequence[tuple[Key, Datum]], depth: int) -> str:
    """The members as nested lists, one level for each index from `depth` on. A level of patterns is a mapping."""
    if members and depth == len(members[0][0]):
        return _datum_text(members[0][1])
    groups = [
        (index, _family_text(list(group), depth + 1)) for index, group in groupby(members, lambda item: item[0][depth])
    ]
    if groups and isinstance(groups[0][0], tuple):
        return (
            f"{{{', '.join(f'{_pattern_text(index)}: {text}' for index, text in groups if isinstance(index, tuple))}}}"
        )
    return _listed([text for _, text in groups])


def _number_text(scalar: Value, digits: int) -> str:
    """A short fraction exactly, and any other number to `digits`, or to as many as its ball is sure of."""
    scalar = narrowed(scalar)
    if type(scalar) is fmpq and scalar.height_bits() <= _LONGEST_FRACTION_BITS:
        # 37/100 reads better as 0.37, but 1/2 and 3/10 stay fractions.
        is_decimal = scalar.q % 50 == 0 and 10**_FEWEST_DIGITS % scalar.q == 0
        return (
            f"{Decimal(f'{scalar * 10**_FEWEST_DIGITS}e-{_FEWEST_DIGITS}'):f}".rstrip("0")
            if is_decimal
            else str(scalar)
        )
    if isinstance(scalar, acb):
        real, imaginary = (_number_text(NUMBERS.call(part, [scalar]), digits) for part in ("re", "im"))
        if imaginary == "0":
            return real
        return f"{real} {'-' if imaginary[0] == '-' else '+'} {imaginary.lstrip('-')} i"
    ball = arb(scalar)
    if ball.contains(0):
        return "0"
    sure_digits = max(1, int(ball.rel_accuracy_bits() * 0.3))
    return str(ball.mid().str(min(digits, sure_digits), radius=False, more=True))


def told_apart(left: Value, right: Value) -> tuple[str, str]:
    """Both as text, with as many digits as it takes to show their difference. Call it inside `ball_precision`.

    If they agree to more than `_MOST_DIGITS`, the difference itself is shown.
    """
    pairs = [(acb(a), acb(b)) for a, b in zip(NUMBERS.flat(left), NUMBERS.flat(right), strict=True) if a - b != 0]
    shared_digits = [(abs(a) / abs(a - b)).upper().max(arb(1)).log_base(10) for a, b in pairs]
    agreeing = min((float(digits) for digits in shared_digits if digits.is_finite()), default=0)
    digits = max(_FEWEST_DIGITS, int(agreeing) + 3 if agreeing <= _MOST_DIGITS else 0)
    first, second = (
        _matrix_text([[_number_text(x, digits) for x in row] for row in NUMBERS.entries(side)])
        for side in (left, right)
    )
    if agreeing > _MOST_DIGITS:
        first += f" (a difference of {_number_text(next(a - b for a, b in pairs), _FEWEST_DIGITS)})"
    return first, second
