"""Missing factors and terms: solve for the number that a place lacks at each point, and find a formula for it.

For `det(c A) = det(A)`, the right side becomes `HOLE det(A)`. `solve_for_hole` gives the value that the hole must have
at each probe, and `FormulaTable` recognises that list of numbers as `c^n`.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import product

from flint import arb, fmpq

from eqcheck.numeric.evaluation import Value
from eqcheck.numeric.precision import ball_precision
from eqcheck.repairs.patches import minus_if_negative
from eqcheck.repairs.prefilter import Prefilter, Probe, as_float
from eqcheck.repairs.terms import RepairTerm
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree import nodes as n

HOLE = n.Symbol("hole")
_HOLE_VALUES = (fmpq(9, 8), fmpq(5, 4), fmpq(1))
"""Two values fix a line, and the third checks it."""
_POWERS = tuple(map(Fraction, ("1", "-1", "2", "-2", "1/2", "-1/2")))
_LARGEST_DENOMINATOR = 24
_LARGEST_NUMERATOR = 1000
_TOLERANCE = 1e-9
_Transform = tuple[Callable[[arb], arb], Callable[[arb], arb]]
_TRANSFORMS: tuple[_Transform, ...] = (
    (lambda x: x, lambda x: x),
    (lambda x: abs(x).log(), lambda x: x.exp()),
    (lambda x: 1 / x, lambda x: 1 / x),
)
"""Each with its inverse. Mostly, one of these of a side is a linear function of one of these of the hole."""


def solve_for_hole(prefilter: Prefilter, side: int, holed: n.Expr) -> list[float] | None:
    """The value of `HOLE` that makes the sides agree at each generic probe, with `holed` in place of the side `side`.

    The first probe picks transforms f and g for which f(side) is linear in g(hole). Each probe then needs two
    evaluations and an interpolation. None if no transforms fit, or if a side is not real.
    """
    model, solutions = None, []
    with ball_precision(prefilter.bits):
        for probe in generic_probes(prefilter):
            samples = [prefilter.measure(probe, holed, hole=each) for each in _HOLE_VALUES[: 2 if model else 3]]
            if any(type(each) not in (fmpq, arb) for each in (*samples, probe.sides[1 - side])):
                return None
            balls = list(map(arb, samples))
            model = model or next((each for each in product(_TRANSFORMS, _TRANSFORMS) if _is_linear(each, balls)), None)
            if model is None:
                return None
            value = float(_interpolated_hole(model, balls, arb(probe.sides[1 - side])))
            if not math.isfinite(value):
                return None
            solutions.append(value)
    return solutions or None


def multiple_of(prefilter: Prefilter, term: RepairTerm) -> Fraction | None:
    """The constant c for which the left side is the right side plus c times the term."""
    ratios = set()
    with ball_precision(prefilter.bits):
        for probe in generic_probes(prefilter):
            value = prefilter.measure(probe, term.node)
            size = math.nan if value is None else as_float(value)
            ratios.add(_small_fraction(as_float(probe.sides[0] - probe.sides[1]) / size) if size else None)
            if len(ratios) > 1 or not all(ratios):
                return None
    return next(iter(ratios), None)


def scaled_product(scale: Fraction, term: RepairTerm) -> RepairTerm:
    size = "" if abs(scale) == 1 else latex(n.Number(abs(scale))) + " "
    return RepairTerm(build.mul(scale, term.node), minus_if_negative(scale) + size + term.text)


def generic_probes(prefilter: Prefilter) -> list[Probe]:
    return [probe for probe in prefilter.probes if probe.generic]


def _interpolated_hole(model: tuple[_Transform, _Transform], samples: Sequence[arb], target: arb) -> arb:
    """The hole at which the side is `target`, on the line through the first two samples in the model's coordinates."""
    (of_side, _), (of_hole, to_hole) = model
    first, second = (of_hole(arb(each)) for each in _HOLE_VALUES[:2])
    low, high = map(of_side, samples[:2])
    return to_hole(first + (second - first) * (of_side(target) - low) / (high - low))


def _is_linear(model: tuple[_Transform, _Transform], samples: Sequence[arb]) -> bool:
    return bool(abs(_interpolated_hole(model, samples, samples[2]) - _HOLE_VALUES[2]) < _TOLERANCE)


@dataclass(frozen=True)
class _Power:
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
    """Simple formulas in some scalar terms, found by their values at the probes.

    Every power of a term is indexed by its logarithms at the probes, less the first. A constant factor cancels in that
    key, so `c t^p` is found by one look-up, and `c s^p t^q` by one look-up for each `s^p`.
    """

    def __init__(self, prefilter: Prefilter, terms: Sequence[RepairTerm], exponents: Sequence[RepairTerm]) -> None:
        self._prefilter = prefilter
        self._terms = self._with_values(terms)
        self._exponents = self._with_values(exponents)

    def _with_values(self, terms: Sequence[RepairTerm]) -> list[tuple[RepairTerm, list[float]]]:
        """The terms that vary from probe to probe, with their values. Of those with equal values the first is kept.

        A probe of a proportionality has two points, and a term must agree at both: it is then free of the variables.
        """
        by_values: dict[tuple[float, ...], tuple[RepairTerm, list[float]]] = {}
        probes = generic_probes(self._prefilter)
        with ball_precision(self._prefilter.bits):
            for term in terms:
                rows = [
                    [self._value(replace(probe, scopes=(scope,)), term) for scope in probe.scopes] for probe in probes
                ]
                values = [row[0] for row in rows]
                if all(math.isfinite(row[0]) and row[0] == row[-1] for row in rows) and len(set(values)) > 1:
                    by_values.setdefault(tuple(values), (term, values))
        return list(by_values.values())

    def _value(self, probe: Probe, term: RepairTerm) -> float:
        value: Value | None = self._prefilter.measure(probe, term.node)
        return math.nan if value is None else as_float(value)

    @cached_property
    def _powers_by_key(self) -> dict[tuple[float, ...], list[_Power]]:
        """The index of powers such as `t^{-1/2}`, `(2 pi)^{n/2}`, `c^n` and `(-1)^n`, cheapest first."""
        count = len(generic_probes(self._prefilter))
        constants = [
            (_number(2), 2.0),
            (RepairTerm(n.PI, r"\pi"), math.pi),
            (RepairTerm(2 * n.PI, r"2 \pi"), 2 * math.pi),
        ]
        fixed_exponents = [
            (_number(exponent), 0.2 * (rank // 2), [float(exponent)] * count) for rank, exponent in enumerate(_POWERS)
        ]
        varying_exponents = [
            (_scaled_exponent(scale, term), 0.6, [float(scale) * value for value in values])
            for term, values in self._exponents
            for scale in _POWERS
            if abs(scale) < 2
        ]
        powers = [_power(term, values, *exponent) for term, values in self._terms for exponent in fixed_exponents]
        bases = [(term, [value] * count) for term, value in constants]
        bases += [(term, values) for term, values in self._terms if term.is_name]
        powers += [_power(term, values, *exponent) for term, values in bases for exponent in varying_exponents]
        powers += [_power(_number(-1), [-1.0] * count, term, 0.6, values) for term, values in self._exponents]
        indexed: dict[tuple[float, ...], list[_Power]] = {}
        for entry in sorted(filter(None, powers), key=lambda entry: entry.cost):
            indexed.setdefault(_key_up_to_scale(entry.logs), []).append(entry)
        return indexed

    def formulas(self, values: Sequence[float]) -> list[FittedTerm]:
        """The two simplest formulas with these values: a constant times up to two powers, or a line in one term."""
        fits = list(self._linear(values))
        if all(values):
            logs = [math.log(abs(value)) for value in values]
            choices: list[tuple[_Power, ...]] = [()]
            if any(_key_up_to_scale(logs)) or min(values) < 0 < max(values):
                choices = [(power,) for power in self._powers_by_key.get(_key_up_to_scale(logs), ())] or list(
                    self._pairs(logs)
                )
            fits += filter(None, (_monomial(values, powers) for powers in choices))
        return sorted(fits, key=lambda fit: fit.cost)[:2]

    def _pairs(self, logs: Sequence[float]) -> Iterator[tuple[_Power, ...]]:
        """Pairs of powers whose product has these logarithms, up to a constant."""
        for powers in self._powers_by_key.values():
            cofactors = self._powers_by_key.get(
                _key_up_to_scale([a - b for a, b in zip(logs, powers[0].logs, strict=True)]), ()
            )
            yield from ((a, b) for a in powers[:3] for b in cofactors[:3] if a.cost <= b.cost and a is not b)

    def _linear(self, values: Sequence[float]) -> Iterator[FittedTerm]:
        """Formulas `a t + b` in one term, with small fractions a and b. Two values would fit any term."""
        if len(values) <= 2:
            return
        for term, xs in self._terms:
            low, high = xs.index(min(xs)), xs.index(max(xs))
            slope = _small_fraction((values[high] - values[low]) / (xs[high] - xs[low]))
            if not slope:
                continue
            offsets = {_small_fraction(value - float(slope) * x) for value, x in zip(values, xs, strict=True)}
            offset = offsets.pop() if len(offsets) == 1 else None
            # A plain multiple is found as a power, unless a value is 0 and has no logarithm.
            if offset is not None and (offset or not all(values)):
                node = build.add(build.mul(slope, term.node), offset)
                text = latex(build.add(build.mul(slope, _verbatim(term)), offset))
                yield FittedTerm(RepairTerm(node, text), 0.7 + _term_cost(term))


def _number(value: Fraction | int) -> RepairTerm:
    return RepairTerm(n.as_expr(value), latex(n.as_expr(value)))


def _term_cost(term: RepairTerm) -> float:
    return len(term.text) / 50 + term.rarity


def _verbatim(term: RepairTerm, as_base: bool = False) -> n.Expr:
    """A symbol that prints as the author's text, with the brackets that it needs as a factor, or `as_base`."""
    if isinstance(term.node, n.Number):
        return term.node
    needs_brackets = isinstance(term.node, n.Add) or term.text[0] in "-0123456789" or (as_base and not term.is_name)
    return n.Symbol(f"({term.text})" if needs_brackets else term.text, n.Kind.POSITIVE)


def _scaled_exponent(scale: Fraction, term: RepairTerm) -> RepairTerm:
    text = term.text if abs(scale) == 1 and scale > 0 else latex(_verbatim(term))
    text = minus_if_negative(scale) + text + (f"/{scale.denominator}" if scale.denominator > 1 else "")
    return RepairTerm(build.mul(scale, term.node), text)


def _power(
    base: RepairTerm, values: Sequence[float], exponent: RepairTerm, cost: float, powers: Sequence[float]
) -> _Power | None:
    """`base^exponent`, which have `values` and `powers` at the probes.

    None if the base is 0 or the power is not real.
    """
    if any(not value or (value < 0 and power % 1) for value, power in zip(values, powers, strict=True)):
        return None
    logs = tuple(power * math.log(abs(value)) for value, power in zip(values, powers, strict=True))
    signs = tuple(-1 if value < 0 and power % 2 else 1 for value, power in zip(values, powers, strict=True))
    return _Power(base, exponent, 0.2 + cost + _term_cost(base), logs, signs)


def _key_up_to_scale(logs: Sequence[float]) -> tuple[float, ...]:
    return tuple(round(each - logs[0], 6) for each in logs[1:])


def _small_fraction(value: float) -> Fraction | None:
    """The fraction with a small numerator and denominator that the value is, up to rounding, if there is one."""
    if not abs(value) <= _LARGEST_NUMERATOR:
        return None
    near = Fraction(value).limit_denominator(_LARGEST_DENOMINATOR)
    is_close = abs(near - value) <= _TOLERANCE * max(1, abs(value))
    return near if is_close and abs(near.numerator) <= _LARGEST_NUMERATOR else None


_CONSTANTS = [
    (build.power(base, power), float(value) ** float(power))
    for base, value in ((n.PI, math.pi), (n.TWO, 2), (2 * n.PI, 2 * math.pi), (n.PI / 2, math.pi / 2))
    for power in _POWERS
    if base is n.PI or power.denominator > 1
]
"""The irrational factors that are recognised, with their values."""


def _monomial(values: Sequence[float], powers: Sequence[_Power]) -> FittedTerm | None:
    """The product of the powers times the constant that gives it these values, if that constant is recognised.

    It must be a small fraction, or one times a member of `_CONSTANTS`.
    """
    signs = {math.copysign(1, value) * math.prod(power.signs[k] for power in powers) for k, value in enumerate(values)}
    log_size = math.log(abs(values[0])) - sum(power.logs[0] for power in powers)
    if len(signs) > 1 or abs(log_size) > 20:
        return None
    constant = signs.pop() * math.exp(log_size)
    choices = [
        (ratio, irrational)
        for irrational, value in [(n.ONE, 1.0), *_CONSTANTS]
        if (ratio := _small_fraction(constant / value))
    ]
    if not choices:
        return None
    ratio, irrational = min(choices, key=lambda choice: _height(choice[0]))
    node = build.mul(ratio, irrational, *(n.Pow(power.base.node, power.exponent.node) for power in powers))
    cost = sum(power.cost for power in powers) + (0.0 if irrational == n.ONE else 0.2) + math.log(_height(ratio)) / 8
    return FittedTerm(RepairTerm(node, _monomial_text(ratio, irrational, powers)), cost)


def _height(ratio: Fraction) -> int:
    """How complicated a fraction looks."""
    return abs(ratio.numerator) * ratio.denominator


def _monomial_text(ratio: Fraction, irrational: n.Expr, powers: Sequence[_Power]) -> str:
    """The product in the author's spelling, with the negative powers in a denominator."""
    factors = [(irrational.base, irrational.exponent) if isinstance(irrational, n.Pow) else (irrational, n.ONE)]
    for power in powers:
        exponent = power.exponent.node if isinstance(power.exponent.node, n.Number) else n.Symbol(power.exponent.text)
        has_superscript = exponent not in (n.ONE, n.MINUS_ONE, n.HALF, build.neg(n.HALF))
        factors.append((_verbatim(power.base, as_base=has_superscript), exponent))
    above: list[n.Expr] = [n.as_expr(abs(ratio.numerator))]
    below: list[n.Expr] = [n.as_expr(ratio.denominator)]
    for base, raised_to in factors:
        if isinstance(raised_to, n.Number) and raised_to.value < 0:
            below.append(build.power(base, build.neg(raised_to)))
        else:
            above.append(build.power(base, raised_to))
    top, bottom = (latex(build.mul(*part)) for part in (above, below))
    return minus_if_negative(ratio) + (top if bottom == "1" else rf"\frac{{{top}}}{{{bottom}}}")
