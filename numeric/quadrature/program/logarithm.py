"""Two ways to write a kernel so that floating point can hold it."""

from __future__ import annotations

from functools import cache

from eqcheck.numeric.quadrature.program.balls import LOG_OF, sign_of
from eqcheck.numeric.quadrature.program.terms import (
    ONE,
    ZERO,
    Rational,
    ScalarTerm,
    absolute,
    apply,
    choose,
    combine,
    factors,
    log,
    magnitude,
    multiply,
    number,
    product,
    raw,
    summands,
    total,
    with_args,
)
from eqcheck.symbolic.deadline import Deadline

_LARGEST_PLAIN_POWER = 8
_MOST_PLAIN_FACTORS, _FACTORS_TO_A_LOGARITHM = 40, 10
_SPECIAL = frozenset({"erfc", "besseli", "besselk", "uppergamma", "hyp1f1", "hyp2f1", "hyperu", "binomial", "hurwitz"})
_WIDE = _SPECIAL | {"exp", "sinh", "cosh", "gamma", "rgamma"}
"""The functions whose values easily leave the range of float64."""


def split_exponential(kernel: ScalarTerm) -> tuple[ScalarTerm, ScalarTerm]:
    """(E, A) with kernel = A exp(E)."""
    coefficient, powers = factors(kernel)
    exponent = total(base.args[0] for base, _ in powers if base.op == "exp")
    return exponent, multiply((base, power) for base, power in powers if base.op != "exp") * coefficient


def plain_form(kernel: ScalarTerm) -> tuple[ScalarTerm, ScalarTerm]:
    """(E, A) with kernel = A exp(E), where only a few small powers stay in A. It is the cheap form."""
    exponent, amplitude = split_exponential(kernel)
    coefficient, powers = factors(amplitude)
    logs: list[tuple[ScalarTerm, Rational]] = [(exponent, 1)]
    small: list[tuple[ScalarTerm, Rational]] = []
    signs: list[ScalarTerm] = []

    def take_log(base: ScalarTerm, power: Rational) -> None:
        if base.op in _WIDE and base.sign > 0:
            logs.append((_log_of_function(base), power))
            return
        logs.append((raw("log_abs" if power.denominator == 1 else "log", base), power))
        if power % 2 == 1 and base.sign <= 0:
            signs.append(raw("sign", base))

    alike: dict[tuple[Rational, int], list[ScalarTerm]] = {}
    for base, power in powers:
        if power.denominator == 1 and magnitude(power) <= _LARGEST_PLAIN_POWER and base.op not in _WIDE:
            small.append((base, power))
        elif base.sign > 0 and base.op == "sum":
            alike.setdefault((power, base.variable_mask), []).append(base)
        else:
            take_log(base, power)
    for (power, _), bases in alike.items():
        for start in range(0, len(bases), _FACTORS_TO_A_LOGARITHM):
            take_log(product(bases[start : start + _FACTORS_TO_A_LOGARITHM]), power)
    if len(small) > _MOST_PLAIN_FACTORS:
        for start in range(0, len(small), _FACTORS_TO_A_LOGARITHM):
            take_log(multiply(small[start : start + _FACTORS_TO_A_LOGARITHM]), 1)
        small = []
    return combine(logs), multiply(small) * product(signs) * coefficient


def _log_of_function(term: ScalarTerm) -> ScalarTerm:
    if term.op in ("gamma", "rgamma"):
        return raw("log_gamma", *term.args) * (1 if term.op == "gamma" else -1)
    return raw(LOG_OF + term.op, *term.args) if term.op in _SPECIAL else raw("log_abs", term)


def log_form(kernel: ScalarTerm, deadline: Deadline) -> tuple[ScalarTerm, ScalarTerm]:
    """(log |kernel|, its sign), with sums of exponentials added as logarithms, so that it holds far into the tails.

    A term is *wide* if it may leave the range of float64. `parts` gives a term's logarithm and sign, and `value` the
    term itself with any wide parts inside it made safe. A wide sum is log(P - N), where P and N add up its positive
    and its negative terms, each by log(e^a + e^b) = max(a, b) + log(1 + e^-|a - b|).
    """

    @cache
    def is_wide(term: ScalarTerm) -> bool:
        if not term.variable_mask:
            return False
        if term.op == "product" and any(magnitude(power) > _LARGEST_PLAIN_POWER for power in term.data):
            return True
        return term.op in _WIDE or (term.op in ("sum", "product", "abs", "choose") and any(map(is_wide, term.args)))

    @cache
    def value(term: ScalarTerm) -> ScalarTerm:
        deadline.check()
        if not term.variable_mask:
            return term
        if term.op == "log" and is_wide(inner := term.args[0]):
            size, sign = parts(inner)
            return size if sign is ONE else size + raw("log", sign)
        if term.op == "product" and len({power > 0 for base, power in factors(term)[1] if is_wide(base)}) == 2:
            # A quotient of two numbers that overflow may itself be modest.
            size, sign = parts(term)
            return raw("exp", size, sign=1) * sign
        args = [value(arg) for arg in term.args]
        return (
            with_args(term, args) if term.op in ("sum", "product") or not args else raw(term.op, *args, sign=term.sign)
        )

    @cache
    def parts(term: ScalarTerm) -> tuple[ScalarTerm, ScalarTerm]:
        deadline.check()
        size, sign = _parts(term)
        return size, number(term.sign) if term.sign else sign

    def _parts(term: ScalarTerm) -> tuple[ScalarTerm, ScalarTerm]:
        coefficient, powers = factors(term)
        if not term.variable_mask and (side := term.sign or sign_of(term)):
            return log(absolute(term)), number(side)
        if powers and powers != ((term, 1),):
            return of_product(coefficient, [(*parts(base), power) for base, power in powers])
        if term.op == "sum" and is_wide(term):
            return of_sum(term)
        if term.op == "exp":
            return value(term.args[0]), ONE
        if term.op == "abs":
            return parts(term.args[0])[0], ONE
        if term.op == "choose":
            switch = value(term.args[0])
            sizes, signs = zip(*map(parts, term.args[1:]), strict=True)
            return choose(switch, *sizes), choose(switch, *signs)
        if term.op == "binomial" and not ((top := term.args[0]).op == "number" and top.data < 0 and top.data % 1 == 0):
            bottom = term.args[1]
            return parts(apply("gamma", top + 1) * apply("rgamma", bottom + 1) * apply("rgamma", top - bottom + 1))
        plain = value(term)
        if term.op == "sinh":
            return raw("log_sinh", *plain.args), raw("sign", *plain.args)
        if term.op == "cosh":
            return raw("log_add", plain.args[0], -plain.args[0]) - log(number(2)), ONE
        if term.op in ("gamma", "rgamma"):
            return _log_of_function(plain), raw("gamma_sign", *plain.args)
        return _log_of_function(plain), raw("sign", plain)

    def of_product(
        coefficient: Rational, powers: list[tuple[ScalarTerm, ScalarTerm, Rational]]
    ) -> tuple[ScalarTerm, ScalarTerm]:
        logs = [(size, power) for size, _, power in powers] + [(log(number(magnitude(coefficient))), 1)]
        # A root of a negative number must not pass for the root of its absolute value.
        logs += [(raw("log", sign), 1) for _, sign, power in powers if power.denominator != 1 and sign is not ONE]
        signs = [sign for _, sign, power in powers if power.denominator == 1 and power % 2]
        return combine(logs), product(signs) * (1 if coefficient > 0 else -1)

    def of_sum(term: ScalarTerm) -> tuple[ScalarTerm, ScalarTerm]:
        constant, weighted = summands(term)
        narrow = combine([(part, weight) for part, weight in weighted if not is_wide(part)], constant)
        pieces = [part * weight for part, weight in weighted if is_wide(part)]
        if narrow is not ZERO:
            pieces.append(narrow)
        sides: dict[int, list[ScalarTerm]] = {1: [], -1: []}
        for size, sign in map(parts, pieces):
            if sign.op == "number":
                sides[sign.sign].append(size)
            else:
                for side, sizes in sides.items():
                    sizes.append(size + raw("log_step", sign * side))
        if not (sides[1] and sides[-1]):
            return _log_sum(sides[1] or sides[-1]), number(1 if sides[1] else -1)
        above, below = _log_sum(sides[1]), _log_sum(sides[-1])
        return raw("log_subtract", above, below), raw("log_compare", above, below)

    return parts(kernel)


def _log_sum(sizes: list[ScalarTerm]) -> ScalarTerm:
    half = len(sizes) // 2
    return raw("log_add", _log_sum(sizes[:half]), _log_sum(sizes[half:])) if half else sizes[0]
