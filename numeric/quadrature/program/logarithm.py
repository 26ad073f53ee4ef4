"""Two ways to write a kernel so that floating point can hold it.

The *plain form* A exp(E) is cheap, and serves for the sums of a rule. The *log form*, log |kernel| and a sign, also
holds far into the tails, and serves to find where the mass lies.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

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
"""A higher power may overflow, and is taken through its logarithm."""
_MOST_PLAIN_FACTORS = 40
"""So may a product of more factors than this."""
_FACTORS_TO_A_LOGARITHM = 10
"""So many factors are multiplied before one logarithm is taken of them all, which saves time on long products."""
_SPECIAL = frozenset({"erfc", "besseli", "besselk", "uppergamma", "hyp1f1", "hyp2f1", "hyperu", "binomial", "hurwitz"})
"""The functions whose logarithm is an operation of its own, `LOG_OF + name`."""
_WIDE = _SPECIAL | {"exp", "sinh", "cosh", "gamma", "rgamma"}
"""The functions whose values easily leave the range of float64."""


def split_exponential(kernel: ScalarTerm) -> tuple[ScalarTerm, ScalarTerm]:
    """(E, A) with kernel = A exp(E)."""
    coefficient, powers = factors(kernel)
    exponent = total(base.args[0] for base, _ in powers if base.op == "exp")
    return exponent, multiply((base, power) for base, power in powers if base.op != "exp") * coefficient


def plain_form(kernel: ScalarTerm) -> tuple[ScalarTerm, ScalarTerm]:
    """(E, A) with kernel = A exp(E), where only signs and a few small powers stay in A."""
    exponent, amplitude = split_exponential(kernel)
    coefficient, powers = factors(amplitude)
    logs: list[tuple[ScalarTerm, Rational]] = [(exponent, 1)]
    small: list[tuple[ScalarTerm, Rational]] = []
    signs: list[ScalarTerm] = []

    def take_log(base: ScalarTerm, power: Rational) -> None:
        """Move base^power into `logs`, and its sign into `signs` if it may be negative."""
        if base.op in _WIDE and base.sign > 0:
            logs.append((_log_of_function(base), power))
            return
        logs.append((raw("log_abs" if power.denominator == 1 else "log", base), power))
        if power % 2 == 1 and base.sign <= 0:
            signs.append(raw("sign", base))

    # Those with the same power and variables share a logarithm, a few at a time.
    positive_sums: dict[tuple[Rational, int], list[ScalarTerm]] = {}
    for base, power in powers:
        if power.denominator == 1 and magnitude(power) <= _LARGEST_PLAIN_POWER and base.op not in _WIDE:
            small.append((base, power))
        elif base.sign > 0 and base.op == "sum":
            positive_sums.setdefault((power, base.variable_mask), []).append(base)
        else:
            take_log(base, power)
    for (power, _), bases in positive_sums.items():
        for start in range(0, len(bases), _FACTORS_TO_A_LOGARITHM):
            take_log(product(bases[start : start + _FACTORS_TO_A_LOGARITHM]), power)
    if len(small) > _MOST_PLAIN_FACTORS:
        for start in range(0, len(small), _FACTORS_TO_A_LOGARITHM):
            take_log(multiply(small[start : start + _FACTORS_TO_A_LOGARITHM]), 1)
        small = []
    return combine(logs), multiply(small) * product(signs) * coefficient


def _log_of_function(term: ScalarTerm) -> ScalarTerm:
    """log |term|, by an operation that does not form the term itself if there is one."""
    if term.op in ("gamma", "rgamma"):
        return raw("log_gamma", *term.args) * (1 if term.op == "gamma" else -1)
    return raw(LOG_OF + term.op, *term.args) if term.op in _SPECIAL else raw("log_abs", term)


class SignedLog(NamedTuple):
    """A value as sign * exp(size)."""

    size: ScalarTerm
    sign: ScalarTerm


def log_form(kernel: ScalarTerm, deadline: Deadline) -> SignedLog:
    """log |kernel| and its sign, with sums of exponentials added as logarithms, so that it holds far into the tails.

    A term is *wide* if it may leave the range of float64. `signed_log` gives a term's logarithm and sign, and `value`
    the term itself with any wide parts inside it made safe.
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
        """The same term, with the logarithms and quotients of wide parts taken through their log forms."""
        deadline.check()
        if not term.variable_mask:
            return term
        if term.op == "log" and is_wide(inner := term.args[0]):
            size, sign = signed_log(inner)
            # log(sign) is 0 for a positive argument, and keeps a negative one undefined.
            return size if sign is ONE else size + raw("log", sign)
        if term.op == "product" and len({power > 0 for base, power in factors(term)[1] if is_wide(base)}) == 2:
            # A quotient of two numbers that overflow may itself be modest.
            size, sign = signed_log(term)
            return raw("exp", size, sign=1) * sign
        args = [value(arg) for arg in term.args]
        if term.op in ("sum", "product") or not args:
            return with_args(term, args)
        return raw(term.op, *args, sign=term.sign)

    @cache
    def signed_log(term: ScalarTerm) -> SignedLog:
        deadline.check()
        size, sign = by_operation(term)
        return SignedLog(size, number(term.sign) if term.sign else sign)

    def by_operation(term: ScalarTerm) -> tuple[ScalarTerm, ScalarTerm]:
        """As `signed_log`, by the rule for the term's outermost operation."""
        coefficient, powers = factors(term)
        if not term.variable_mask and (side := term.sign or sign_of(term)):
            return log(absolute(term)), number(side)
        # A product, a power or a multiple. Any other term is its own only factor.
        if powers and powers != ((term, 1),):
            return _log_of_product(coefficient, [(signed_log(base), power) for base, power in powers])
        if term.op == "sum" and is_wide(term):
            constant, weighted = summands(term)
            narrow = combine([(part, weight) for part, weight in weighted if not is_wide(part)], constant)
            wide = [part * weight for part, weight in weighted if is_wide(part)]
            return _log_of_sum(map(signed_log, wide if narrow is ZERO else [*wide, narrow]))
        if term.op == "exp":
            return value(term.args[0]), ONE
        if term.op == "abs":
            return signed_log(term.args[0]).size, ONE
        if term.op == "choose":
            switch = value(term.args[0])
            sizes, signs = zip(*map(signed_log, term.args[1:]), strict=True)
            return choose(switch, *sizes), choose(switch, *signs)
        # `rgamma` is 1 / gamma. At a negative whole top, gamma(top + 1) has a pole.
        if term.op == "binomial" and not _is_negative_integer(term.args[0]):
            top, bottom = term.args
            return signed_log(apply("gamma", top + 1) * apply("rgamma", bottom + 1) * apply("rgamma", top - bottom + 1))
        call = value(term)
        if term.op == "sinh":
            return raw("log_sinh", *call.args), raw("sign", *call.args)
        if term.op == "cosh":
            return raw("log_add", call.args[0], -call.args[0]) - log(number(2)), ONE
        if term.op in ("gamma", "rgamma"):
            return _log_of_function(call), raw("gamma_sign", *call.args)
        return _log_of_function(call), raw("sign", call)

    return signed_log(kernel)


def _is_negative_integer(term: ScalarTerm) -> bool:
    return bool(term.op == "number" and term.data < 0 and term.data % 1 == 0)


def _log_of_product(coefficient: Rational, powers: list[tuple[SignedLog, Rational]]) -> SignedLog:
    logs = [(base.size, power) for base, power in powers] + [(log(number(magnitude(coefficient))), 1)]
    # A root of a negative number must not pass for the root of its absolute value.
    logs += [(raw("log", base.sign), 1) for base, power in powers if power.denominator != 1 and base.sign is not ONE]
    signs = [base.sign for base, power in powers if power.denominator == 1 and power % 2]
    return SignedLog(combine(logs), product(signs) * (1 if coefficient > 0 else -1))


def _log_of_sum(terms: Iterable[SignedLog]) -> SignedLog:
    """log |P - N| and its sign, where P and N add up the positive and the negative terms.

    A term whose sign varies goes into both, and `log_step` makes it vanish from the wrong one.
    """
    sizes_by_sign: dict[int, list[ScalarTerm]] = {1: [], -1: []}
    for size, sign in terms:
        if sign.op == "number":
            sizes_by_sign[sign.sign].append(size)
        else:
            for side, sizes in sizes_by_sign.items():
                sizes.append(size + raw("log_step", sign * side))
    positive, negative = sizes_by_sign[1], sizes_by_sign[-1]
    if not (positive and negative):
        return SignedLog(_log_sum(positive or negative), number(1 if positive else -1))
    gain, loss = _log_sum(positive), _log_sum(negative)
    return SignedLog(raw("log_subtract", gain, loss), raw("log_compare", gain, loss))


def _log_sum(sizes: list[ScalarTerm]) -> ScalarTerm:
    """log(e^a + e^b + ...) as a balanced tree of `log_add`."""
    half = len(sizes) // 2
    return raw("log_add", _log_sum(sizes[:half]), _log_sum(sizes[half:])) if half else sizes[0]
