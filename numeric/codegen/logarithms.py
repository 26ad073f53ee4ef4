"""Scalars as a logarithm and a sign, so that a product stays in float64's range when its factors do not."""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import combinations, permutations
from typing import TYPE_CHECKING, NamedTuple

import sympy
from sympy.core.function import AppliedUndef

from eqcheck.numeric.codegen import chains, folds
from eqcheck.numeric.codegen.forms import NORMAL_MASS, beyond_one
from eqcheck.numeric.codegen.targets import LARGEST_INTEGER, LARGEST_SAFE_POWER, Code, by_mpmath, call, code
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.evident import is_lower_triangular, is_positive, is_whole
from eqcheck.symbolic.tree.nodes import Add, Apply, Call, Cases, Expr, Fold, Mul, Number, Pow, Transpose
from eqcheck.symbolic.tree.shapes import is_scalar, shape

if TYPE_CHECKING:
    from eqcheck.numeric.codegen.writer import CodeWriter


class Logarithm(NamedTuple):
    """The value is sign * exp(log)."""

    log: Code
    sign: Code = sympy.S.One


def _log(x: Code) -> Code:
    return sympy.S.Zero if x == 1 else call("numpy.log", x)


def _abs(x: Code) -> Code:
    return call("numpy.abs", x)


def _sign(x: Code) -> Code:
    return call("numpy.sign", x)


def _pair(both: Code) -> Logarithm:
    return Logarithm(code("{0}[0]", both), code("{0}[1]", both))


def _log_of_scaled(value: Code, log_scale: Code | int = 0) -> Logarithm:
    """The logarithm of value * exp(log_scale). Where SciPy's value is NaN or out of range, mpmath takes over."""
    return Logarithm(_log(_abs(value)) + log_scale, _sign(value))


def _gammaln(x: Code) -> Code:
    return call("special.gammaln", x)


def _gammasgn(x: Code) -> Code:
    return call("special.gammasgn", x)


_FORMS: dict[str, Callable[..., Logarithm]] = {
    "exp": Logarithm,
    "expm1": lambda x: Logarithm(call("numpy.maximum", x, 0) + _log(-call("numpy.expm1", -_abs(x))), _sign(x)),
    "cosh": lambda x: Logarithm(call("numpy.logaddexp", x, -x) - _log(2)),
    "sinh": lambda x: Logarithm(_abs(x) + _log(-call("numpy.expm1", -2 * _abs(x)) / 2), _sign(x)),
    "gamma": lambda x: Logarithm(_gammaln(x), _gammasgn(x)),
    "beta": lambda a, b: Logarithm(call("_log_beta", a, b), _gammasgn(a) * _gammasgn(b) * _gammasgn(a + b)),
    "binomial": lambda n, k: Logarithm(call("_log_binomial", n, k), call("_binomial_sign", n, k)),
    "normal_cdf": lambda x: Logarithm(call("special.log_ndtr", x)),
    NORMAL_MASS: lambda a, b: Logarithm(call("_log_normal_mass", a, b), _sign(b - a)),
    "besseli": lambda v, x: _log_of_scaled(call("special.ive", v, x), _abs(x)),
    "besselk": lambda v, x: _log_of_scaled(call("special.kve", v, x), -x),
    "uppergamma": lambda s, x: _log_of_scaled(call("special.gammaincc", s, x), _gammaln(s)),
    "lowergamma": lambda s, x: _log_of_scaled(call("special.gammainc", s, x), _gammaln(s)),
    "hurwitz": lambda s, a: _log_of_scaled(call("special.zeta", s, a)),
    "hyp1f1": lambda *args: _log_of_scaled(call("_kummer_series", *args)),
    "hyp2f1": lambda *args: _log_of_scaled(call("_gauss_series", *args)),
    # SciPy's U has wrong digits at ordinary arguments.
    "hyperu": lambda *args: Logarithm(call("_left_to_mpmath", *args)),
}
"""The functions whose values leave float64's range at ordinary arguments."""
ALWAYS = (
    "det",
    "binomial",
    "beta",
    "normal_cdf",
    "uppergamma",
    "lowergamma",
    NORMAL_MASS,
    "hurwitz",
    "hyp1f1",
    "hyp2f1",
    "hyperu",
)
"""The functions that always go by their logarithm, since SciPy lacks them or does not compute them well everywhere."""


def has_form(name: str) -> bool:
    return name in _FORMS or name == "det"


def can_overflow(expr: Expr) -> bool:
    """Whether its value may leave the range of float64 at ordinary arguments."""
    match expr:
        case Call(name) | Apply(name):
            return has_form(name)
        case Pow(base, Number(power)):
            return abs(power) > LARGEST_SAFE_POWER or can_overflow(base)
        case Add(parts) | Mul(parts):
            return any(is_scalar(part) and can_overflow(part) for part in parts)
        case Fold(operator, body):
            return operator == "product" or can_overflow(body)
        case Cases(branches):
            return any(can_overflow(branch.value) for branch in branches)
        case _:
            return isinstance(expr, Pow)


def logarithm(writer: CodeWriter, expr: Expr) -> Logarithm:
    """The code for log |expr| and for its sign, written once. The sign is 1 where that is evident."""
    log, sign = writer.frame.once("logarithm", expr, lambda: _logarithm(writer, expr), is_matrix=False)
    return Logarithm(log) if is_positive(expr, strictly=False) else Logarithm(log, sign)


def log_of_positive(writer: CodeWriter, expr: Expr) -> Code:
    """The logarithm, which is NaN where the expression is negative."""
    if (excess := beyond_one(expr)) and not can_overflow(expr):
        return call("numpy.log1p", writer.value(excess))
    log, sign = logarithm(writer, expr)
    # Where one factor gives the sign, log(x) in place of log |x| is NaN just when it should be.
    if sign.args and sign == _sign(factor := sign.args[0]) and log.has(_log(_abs(factor))):
        return log.xreplace({_log(_abs(factor)): _log(factor)})
    return log if sign == 1 else log + call("_log_sign", sign)


def exponentiated(writer: CodeWriter, expr: Expr) -> Code:
    log, sign = logarithm(writer, expr)
    return sign * call("numpy.exp", log)


def _logarithm(writer: CodeWriter, expr: Expr) -> Logarithm:
    form = _by_structure(writer, expr)
    if form is None:
        value = writer.directly(expr)
        form = Logarithm(_log(value if is_positive(expr, strictly=False) else _abs(value)), _sign(value))
    return Logarithm(form.log) if is_positive(expr, strictly=False) else form


def _by_structure(writer: CodeWriter, expr: Expr) -> Logarithm | None:
    """The logarithm from those of the expression's parts, or None where that of its plain value will do."""
    match expr:
        case Number(value) if value:
            log = _log_whole(abs(value.numerator)) - _log_whole(value.denominator)
            return Logarithm(log, sympy.Integer(1 if value > 0 else -1))
        case Mul(factors) if all(map(is_scalar, factors)):
            return _log_of_product([logarithm(writer, factor) for factor in factors])
        case Pow(base, exponent):
            return _log_of_power(writer, base, exponent)
        case Call("det", (matrix,)):
            return _log_of_determinant(writer, matrix)
        case Call("abs", (arg,)):
            return Logarithm(logarithm(writer, arg).log)
        case Call(name, args) | Apply(name, args) if name in _FORMS:
            form = _form(writer, name, list(map(writer.value, args)))
            # For a whole n >= 0 and a whole k, a binomial coefficient counts.
            counts = name == "binomial" and all(map(is_whole, args)) and is_positive(args[0], strictly=False)
            return Logarithm(form.log) if counts else form
        case Fold():
            return _log_of_fold(writer, expr)
        case Cases():
            return Logarithm(*writer.cases(expr, lambda value: logarithm(writer, value)))
        case Add(terms) if can_overflow(expr):
            return _log_of_sum(writer, [logarithm(writer, term) for term in terms])
        case Add() if (excess := beyond_one(expr)) and is_positive(expr):
            return Logarithm(call("numpy.log1p", writer.value(excess)))
        case _:
            return None


def _form(writer: CodeWriter, name: str, args: list[Code]) -> Logarithm:
    """A function's row of `_FORMS`, or mpmath's logarithm if the target lacks what the row calls."""
    form = _FORMS[name](*args)
    if any(writer.target.lacks(part.func.__name__) for part in form.log.atoms(AppliedUndef)):
        return Logarithm(by_mpmath(name, args, "mpmath.log(abs({}))"), by_mpmath(name, args, "mpmath.sign({})"))
    return form


def _log_whole(number: int) -> Code:
    return _log(sympy.Integer(number)) if number <= LARGEST_INTEGER else sympy.Float(math.log(number), 17)


def _log_of_product(factors: list[Logarithm]) -> Logarithm:
    log = _with_gamma_ratios(sympy.Add(*(factor.log for factor in factors)))
    return Logarithm(log, sympy.Mul(*(factor.sign for factor in factors)))


def _with_gamma_ratios(log: Code) -> Code:
    """The sum of logarithms, with log-gammas that would cancel joined into one call.

    Those are a beta function, and Gamma(a) / Gamma(b) where a name, which may be huge, cancels in a - b.
    """
    terms = [term.as_coeff_Mul() for term in log.as_ordered_terms()]
    gammas = [
        (weight, factor.args[0]) for weight, factor in terms if factor.args and factor == _gammaln(factor.args[0])
    ]
    for (weight, a), (other, b) in combinations(gammas, 2):
        if weight == other and (-weight, a + b) in gammas:
            others = log - weight * (_gammaln(a) + _gammaln(b) - _gammaln(a + b))
            return _with_gamma_ratios(others) + weight * call("_log_beta", a, b)
    for (weight, a), (other, b) in permutations(gammas, 2):
        if weight == -other > 0 and (a.free_symbols & b.free_symbols) - (a - b).free_symbols:
            others = log - weight * (_gammaln(a) - _gammaln(b))
            return _with_gamma_ratios(others) + weight * call("_log_gamma_ratio", a, b, a - b)
    return log


def _log_of_sum(writer: CodeWriter, terms: list[Logarithm]) -> Logarithm:
    """Adds the terms one at a time: by `logaddexp` if their signs are alike, and otherwise by a signed version."""
    total, *others = terms
    for term in others:
        if total.sign == term.sign:
            total = Logarithm(call("numpy.logaddexp", total.log, term.log), term.sign)
        else:
            # Without a name, each step would hold the one before it twice.
            total = _pair(writer.frame.named(call("_log_sum", *total, *term)))
    return total


def _log_of_power(writer: CodeWriter, base: Expr, exponent: Expr) -> Logarithm:
    """log |b^e| = e log |b|. A negative base needs a whole exponent, which then gives the sign."""
    power = writer.value(exponent)

    def scaled(log: Code) -> Code:
        """The base may be 0, and 0^0 is 1."""
        is_safe = is_positive(base) or is_positive(exponent) or isinstance(exponent, Number)
        return power * (log if is_safe else code("numpy.where({0} == 0, 0, {1})", power, log))

    if is_whole(exponent) and (isinstance(exponent, Number) or isinstance(base, Number) or can_overflow(base)):
        log, sign = logarithm(writer, base)
        if isinstance(exponent, Number):
            return Logarithm(power * log, sign ** (power % 2))
        return Logarithm(scaled(log), sympy.S.One if sign == 1 else call("numpy.float_power", sign, power))
    if is_positive(base) or isinstance(exponent, Number) or can_overflow(base):
        return Logarithm(scaled(log_of_positive(writer, base)))
    # xlogy(e, b) is e log b, but 0 if e is 0. For b = 1 + x, xlog1py(e, x) also keeps the digits of a small x.
    above_one = beyond_one(base)
    value, excess = writer.value(base), writer.value(above_one) if above_one else sympy.nan
    sign = sympy.S.One
    if is_whole(exponent) and not is_positive(base, strictly=False):
        sign = call("numpy.float_power", _sign(value), power)
        # |1 + x| - 1 is the larger of x and -2 - x.
        value, excess = _abs(value), call("numpy.maximum", excess, -2 - excess)
    return Logarithm(call("special.xlog1py", power, excess) if above_one else call("special.xlogy", power, value), sign)


def _log_of_determinant(writer: CodeWriter, matrix: Expr) -> Logarithm:
    """log |det| and its sign, factor by factor where those are square.

    For A = L L' it is 2 sum log L_ii, and for a triangular matrix sum log |A_ii|.
    """

    def det(part: Expr) -> Expr:
        return build.power(part, shape(matrix)[0]) if is_scalar(part) else Call("det", (part,))

    match matrix:
        case _ if is_scalar(matrix):
            return logarithm(writer, matrix)
        case Transpose(arg):
            return logarithm(writer, det(arg))
        case Pow(base, exponent):
            return logarithm(writer, Pow(det(base), exponent))
        case Mul(factors) if all(is_scalar(factor) or shape(factor) == shape(matrix) for factor in factors):
            return _log_of_product([logarithm(writer, det(factor)) for factor in factors])
        case _ if is_positive(matrix):
            return Logarithm(2 * call("_log_diagonal", chains.cholesky(writer, matrix)))
        case _ if is_lower_triangular(matrix):
            value = writer.value(matrix)
            signs = code("numpy.prod({0}, axis=-1)", _sign(call("numpy.linalg.diagonal", value)))
            return Logarithm(call("_log_diagonal", value), signs)
        case _:
            return _pair(call("_log_det", writer.value(matrix)))


def _log_of_fold(writer: CodeWriter, fold: Fold) -> Logarithm | None:
    """A product is a sum of logarithms, and a sum of terms that may overflow a logsumexp."""
    if (simpler := folds.pulled_out(fold)) is not fold:
        return logarithm(writer, simpler)
    if fold.operator == "product":
        pairs = ("sum", "product")
        return Logarithm(
            *folds.combine(writer, fold, lambda: list(zip(pairs, logarithm(writer, fold.body), strict=True)))
        )
    if can_overflow(fold.body) and folds.is_axis(writer, fold):
        with writer.frame.inside(folds.axis(writer, fold)):
            log, sign = logarithm(writer, fold.body)
            if writer.frame.runs_along_last_axis(log):
                return _pair(call("_log_total", log, sign))
    return None
