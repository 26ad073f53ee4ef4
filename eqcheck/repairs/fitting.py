"""Missing factors and terms: solve for the number that a place lacks at each point, and find a formula for it."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import product

from flint import arb, fmpq

from eqcheck.numeric.evaluation import Value
from eqcheck.numeric.precision import ball_precision
from eqcheck.repairs.scales import Probe, Scales, as_float
from eqcheck.repairs.terms import RepairTerm
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree import nodes as n

HOLE = n.Symbol("hole")
_TRIED = (fmpq(9, 8), fmpq(5, 4), fmpq(1))
_POWERS = tuple(map(Fraction, ("1", "-1", "2", "-2", "1/2", "-1/2")))
_LARGEST_DENOMINATOR = 24
_LARGEST_NUMERATOR = 1000
_TOLERANCE = 1e-9
_Scale = tuple[Callable[[arb], arb], Callable[[arb], arb]]
_SCALES: tuple[_Scale, ...] = (
    (lambda x: x, lambda x: x),
    (lambda x: abs(x).log(), lambda x: x.exp()),
    (lambda x: 1 / x, lambda x: 1 / x),
)
"""Each with its inverse. A side is mostly linear in the hole, with each of them on one of these scales."""


def needed(scales: Scales, side: int, holed: n.Expr) -> list[float] | None:
    """The value of `HOLE` that makes the sides agree, at each generic probe."""
    model, found = None, []
    with ball_precision(scales.bits):
        for probe in generic_probes(scales):
            samples = [scales.measure(probe, holed, hole=each) for each in _TRIED[: 2 if model else 3]]
            if any(type(each) not in (fmpq, arb) for each in (*samples, probe.sides[1 - side])):
                return None
            balls = list(map(arb, samples))
            model = model or next((each for each in product(_SCALES, _SCALES) if _is_linear(each, balls)), None)
            if model is None or not math.isfinite(value := float(_solved(model, balls, arb(probe.sides[1 - side])))):
                return None
            found.append(value)
    return found or None


def multiple_of(scales: Scales, term: RepairTerm) -> Fraction | None:
    """The constant c for which the left side is the right side plus c times the term."""
    found = set()
    with ball_precision(scales.bits):
        for probe in generic_probes(scales):
            value = scales.measure(probe, term.node)
            size = math.nan if value is None else as_float(value)
            found.add(_fraction(as_float(probe.sides[0] - probe.sides[1]) / size) if size else None)
            if len(found) > 1 or not all(found):
                return None
    return next(iter(found), None)


def scaled_product(scale: Fraction, term: RepairTerm) -> RepairTerm:
    size = "" if abs(scale) == 1 else latex(n.Number(abs(scale))) + " "
    return RepairTerm(build.mul(scale, term.node), "-" * (scale < 0) + size + term.text)


def generic_probes(scales: Scales) -> list[Probe]:
    return [probe for probe in scales.probes if probe.generic]


def _solved(model: tuple[_Scale, _Scale], samples: Sequence[arb], target: arb) -> arb:
    (outer, _), (inner, back) = model
    first, second = (inner(arb(each)) for each in _TRIED[:2])
    low, high = map(outer, samples[:2])
    return back(first + (second - first) * (outer(target) - low) / (high - low))


def _is_linear(model: tuple[_Scale, _Scale], samples: Sequence[arb]) -> bool:
    return bool(abs(_solved(model, samples, samples[2]) - _TRIED[2]) < _TOLERANCE)


@dataclass(frozen=True)
class _Unit:
    """A term to some power, with its sign and the logarithm of its size at each probe."""

    base: RepairTerm
    exponent: RepairTerm
    cost: float
    logs: tuple[float, ...]
    signs: tuple[int, ...]


@dataclass(frozen=True)
class FittedTerm:
    term: RepairTerm
    cost: float


class FormulaTable:
    """Simple formulas in some scalar terms, found by their values at the probes."""

    def __init__(self, scales: Scales, terms: Sequence[RepairTerm], exponents: Sequence[RepairTerm]) -> None:
        self._scales = scales
        self._terms = self._with_values(terms)
        self._exponents = self._with_values(exponents)

    def _with_values(self, terms: Sequence[RepairTerm]) -> list[tuple[RepairTerm, list[float]]]:
        """Those that vary. For a proportionality, only those that do not depend on its variables."""
        found: dict[tuple[float, ...], tuple[RepairTerm, list[float]]] = {}
        probes = generic_probes(self._scales)
        with ball_precision(self._scales.bits):
            for term in terms:
                rows = [
                    [self._value(Probe((scope,), p.sides, p.fails, True), term) for scope in p.scopes] for p in probes
                ]
                values = [row[0] for row in rows]
                if all(math.isfinite(row[0]) and row[0] == row[-1] for row in rows) and len(set(values)) > 1:
                    found.setdefault(tuple(values), (term, values))
        return list(found.values())

    def _value(self, probe: Probe, term: RepairTerm) -> float:
        value: Value | None = self._scales.measure(probe, term.node)
        return math.nan if value is None else as_float(value)

    @cached_property
    def _units(self) -> dict[tuple[float, ...], list[_Unit]]:
        count = len(generic_probes(self._scales))
        constants = [
            (_number(2), 2.0),
            (RepairTerm(n.PI, r"\pi"), math.pi),
            (RepairTerm(2 * n.PI, r"2 \pi"), 2 * math.pi),
        ]
        fixed = [(_number(power), 0.2 * (rank // 2), [float(power)] * count) for rank, power in enumerate(_POWERS)]
        varying = [
            (scaled(scale, term), 0.6, [float(scale) * value for value in values])
            for term, values in self._exponents
            for scale in _POWERS
            if abs(scale) < 2
        ]
        units = [_unit(term, values, *power) for term, values in self._terms for power in fixed]
        bases = [(term, [value] * count) for term, value in constants] + [
            each for each in self._terms if each[0].is_name
        ]
        units += [_unit(term, values, *power) for term, values in bases for power in varying]
        units += [_unit(_number(-1), [-1.0] * count, term, 0.6, values) for term, values in self._exponents]
        indexed: dict[tuple[float, ...], list[_Unit]] = {}
        for unit in sorted(filter(None, units), key=lambda unit: unit.cost):
            indexed.setdefault(_key(unit.logs), []).append(unit)
        return indexed

    def formulas(self, values: Sequence[float]) -> list[FittedTerm]:
        """A constant times at most two powers, or a linear function of one term. The simplest come first."""
        found = list(self._linear(values))
        if all(values):
            logs = [math.log(abs(value)) for value in values]
            choices: list[tuple[_Unit, ...]] = [()]
            if any(_key(logs)) or min(values) < 0 < max(values):
                choices = [(unit,) for unit in self._units.get(_key(logs), ())] or list(self._pairs(logs))
            found += filter(None, (_monomial(values, units) for units in choices))
        return sorted(found, key=lambda fit: fit.cost)[:2]

    def _pairs(self, logs: Sequence[float]) -> Iterator[tuple[_Unit, ...]]:
        for units in self._units.values():
            rest = self._units.get(_key([a - b for a, b in zip(logs, units[0].logs, strict=True)]), ())
            yield from ((a, b) for a in units[:3] for b in rest[:3] if a.cost <= b.cost and a is not b)

    def _linear(self, values: Sequence[float]) -> Iterator[FittedTerm]:
        for term, own in self._terms if len(values) > 2 else ():
            low, high = own.index(min(own)), own.index(max(own))
            slope = _fraction((values[high] - values[low]) / (own[high] - own[low]))
            if not slope:
                continue
            offsets = {_fraction(value - float(slope) * x) for value, x in zip(values, own, strict=True)}
            if len(offsets) == 1 and (offset := offsets.pop()) is not None and (offset or not all(values)):
                whole = build.add(build.mul(slope, term.node), offset)
                yield FittedTerm(
                    RepairTerm(whole, latex(build.add(build.mul(slope, _quoted(term)), offset))), 0.7 + _length(term)
                )


def _number(value: Fraction | int) -> RepairTerm:
    return RepairTerm(n.as_expr(value), latex(n.as_expr(value)))


def _length(term: RepairTerm) -> float:
    return len(term.text) / 50 + term.rarity


def _quoted(term: RepairTerm, tightly: bool = False) -> n.Expr:
    """What the printer prints as the author's text."""
    if isinstance(term.node, n.Number):
        return term.node
    needs_brackets = isinstance(term.node, n.Add) or term.text[0] in "-0123456789" or (tightly and not term.is_name)
    return n.Symbol(f"({term.text})" if needs_brackets else term.text, n.Kind.POSITIVE)


def scaled(scale: Fraction, term: RepairTerm) -> RepairTerm:
    text = term.text if abs(scale) == 1 and scale > 0 else latex(_quoted(term))
    text = "-" * (scale < 0) + text + (f"/{scale.denominator}" if scale.denominator > 1 else "")
    return RepairTerm(build.mul(scale, term.node), text)


def _unit(
    base: RepairTerm, values: Sequence[float], exponent: RepairTerm, cost: float, powers: Sequence[float]
) -> _Unit | None:
    if any(not value or (value < 0 and power % 1) for value, power in zip(values, powers, strict=True)):
        return None
    logs = tuple(power * math.log(abs(value)) for value, power in zip(values, powers, strict=True))
    signs = tuple(-1 if value < 0 and power % 2 else 1 for value, power in zip(values, powers, strict=True))
    return _Unit(base, exponent, 0.2 + cost + _length(base), logs, signs)


def _key(logs: Sequence[float]) -> tuple[float, ...]:
    return tuple(round(each - logs[0], 6) for each in logs[1:])


def _fraction(value: float) -> Fraction | None:
    if not abs(value) <= _LARGEST_NUMERATOR:
        return None
    near = Fraction(value).limit_denominator(_LARGEST_DENOMINATOR)
    return (
        near
        if abs(near - value) <= _TOLERANCE * max(1, abs(value)) and abs(near.numerator) <= _LARGEST_NUMERATOR
        else None
    )


_CONSTANTS = [
    (build.power(base, power), float(value) ** float(power))
    for base, value in ((n.PI, math.pi), (n.TWO, 2), (2 * n.PI, 2 * math.pi), (n.PI / 2, math.pi / 2))
    for power in _POWERS
    if base is n.PI or power.denominator > 1
]


def _monomial(values: Sequence[float], units: Sequence[_Unit]) -> FittedTerm | None:
    signs = {math.copysign(1, value) * math.prod(unit.signs[k] for unit in units) for k, value in enumerate(values)}
    size = math.log(abs(values[0])) - sum(unit.logs[0] for unit in units)
    if len(signs) > 1 or abs(size) > 20:
        return None
    constant = signs.pop() * math.exp(size)
    choices = [(ratio, rest) for rest, value in [(n.ONE, 1.0), *_CONSTANTS] if (ratio := _fraction(constant / value))]
    if not choices:
        return None
    ratio, rest = min(choices, key=lambda choice: abs(choice[0].numerator) * choice[0].denominator)
    node = build.mul(ratio, rest, *(n.Pow(unit.base.node, unit.exponent.node) for unit in units))
    above: list[n.Expr] = [n.as_expr(abs(ratio.numerator))]
    below: list[n.Expr] = [n.as_expr(ratio.denominator)]
    pieces = [(rest.base, rest.exponent) if isinstance(rest, n.Pow) else (rest, n.ONE)]
    for unit in units:
        power = unit.exponent.node if isinstance(unit.exponent.node, n.Number) else n.Symbol(unit.exponent.text)
        pieces.append((_quoted(unit.base, tightly=power not in (n.ONE, n.MINUS_ONE, n.HALF, build.neg(n.HALF))), power))
    for base, exponent in pieces:
        falls = isinstance(exponent, n.Number) and exponent.value < 0
        (below if falls else above).append(build.power(base, build.neg(exponent) if falls else exponent))
    top, bottom = (latex(build.mul(*part)) for part in (above, below))
    text = "-" * (ratio < 0) + (top if bottom == "1" else rf"\frac{{{top}}}{{{bottom}}}")
    cost = (
        sum(unit.cost for unit in units)
        + 0.2 * (rest != n.ONE)
        + math.log(abs(ratio.numerator) * ratio.denominator) / 8
    )
    return FittedTerm(RepairTerm(node, text), cost)
