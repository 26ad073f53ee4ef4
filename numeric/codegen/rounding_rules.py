"""How each operation passes its operands' rounding errors on. See `rounding` for the method and the word *size*.

An operation without a rule is computed again at operands that are moved by their errors, so a new function needs none.
The rules are for those where that would cost too much, or say too little.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import sympy

from eqcheck.numeric.codegen.targets import LARGEST_SAFE_POWER, Code, Target, call, code, listed
from eqcheck.symbolic.functions import FUNCTIONS

_FEW_ROUNDINGS = 8
"""So many count as one. The tolerance has room for them."""
_SPECIAL_ROUNDINGS = 2000
"""What SciPy's special functions are trusted to, away from their zeros."""
_UNDERFLOW = sympy.Float("1e-307", 3)
"""The size of the error of a result that has underflowed."""
_SPECIAL_UNDERFLOW = sympy.Float("1e-275", 3)
"""SciPy's special functions give up sooner."""


@dataclass(frozen=True)
class RoundingError:
    """What is known of a value's error: either a fixed count of roundings, or code that computes its size."""

    roundings: float = 0
    """The relative error, in epsilons, of a value that needs no `size`."""
    size: Code | None = None
    """The code for the absolute error, in epsilons."""
    is_whole: bool = False
    is_factor: bool = False
    """The value is a Cholesky factor, and `size` is what `_factor_error` gives."""
    twin: Code | None = None
    """The code for the same value from operands that are moved by their errors.

    Through a chain of solves, bounds on the entries would grow by the condition number at every step. A twin's errors
    cancel where the true ones do.
    """

    @property
    def is_exact(self) -> bool:
        return self.size is None and not self.roundings


EXACT, WHOLE, ROUNDED = RoundingError(), RoundingError(is_whole=True), RoundingError(roundings=1)


@dataclass(frozen=True)
class AnalysedCode:
    """One operation of the generated code, with its error and its analysed operands."""

    target: Target
    code: Code
    error: RoundingError
    operands: tuple[AnalysedCode, ...] = ()

    @property
    def template(self) -> str:
        return str(self.code.func.__name__)

    @property
    def magnitude(self) -> Code:
        if self.code.is_number:
            return abs(self.code)
        is_negated = self.code.is_Mul and len(self.code.args) == 2 and self.code.args[0] == -1
        return self.target("magnitude", -self.code if is_negated else self.code)

    @property
    def size(self) -> Code:
        """The size of its error, or its magnitude if that is more."""
        if self.template.startswith("["):
            return listed(*(item.size for item in self.operands))
        return self.error.size if self.error.size is not None else self.excess or self.magnitude

    @property
    def excess(self) -> Code:
        """The size of its roundings, if they are more than a few."""
        return round(self.error.roundings) * self.magnitude if self.error.roundings > _FEW_ROUNDINGS else sympy.S.Zero

    @property
    def bound(self) -> Code:
        """The size of its error, which may be 0."""
        return sympy.S.Zero if self.error.is_exact else self.size

    @property
    def reach(self) -> Code:
        """The most that its magnitude can truly be."""
        return self.magnitude if self.error.size is None else self.magnitude + self.target("epsilon") * self.size

    @property
    def twin(self) -> Code:
        return call("_jittered", self.code, self.size) if self.error.twin is None else self.error.twin

    @property
    def relative(self) -> Code:
        """The size of its relative error."""
        if self.error.size is None:
            return sympy.Integer(round(self.error.roundings))
        return call("_relative", self.size, self.code)


def of_power(power: AnalysedCode, base: AnalysedCode, exponent: AnalysedCode) -> RoundingError:
    """The relative error of x^p is |p| times that of x, and one rounding more.

    A high power may underflow too. Where the exponent is not a fixed number, each operand is moved by its error.
    """
    if not exponent.code.is_Rational:
        size = _varied(replace(power, code=code("({0})**({1})", base.code, exponent.code)))
        return RoundingError(size=power.magnitude + size + _underflow(power, _UNDERFLOW))
    degree = abs(exponent.code)
    if base.error.size is None:
        rounded = RoundingError(1 + float(degree) * base.error.roundings)
        if degree <= LARGEST_SAFE_POWER:
            return rounded
        return RoundingError(size=replace(power, error=rounded).size + _underflow(power, _UNDERFLOW))
    if exponent.code >= 1:
        return RoundingError(size=degree * base.size * base.reach ** (degree - 1))
    if exponent.code < 0:
        return RoundingError(size=power.magnitude * (1 + degree * base.relative))
    # A root of what may be 0 has no relative error, but an absolute one.
    return RoundingError(
        size=power.magnitude + _varied(replace(power, code=code("({0})**({1})", base.code, exponent.code)))
    )


def of_call(result: AnalysedCode) -> RoundingError:
    """The error of one operation, by the rule for the function that its template calls.

    A template is the code with {0}, {1}, ... for the operands, such as `numpy.exp({0})`.
    """
    template = result.template
    function = template.partition("(")[0]
    if function in _COUNTS or re.fullmatch(r"\{0\}\.(shape\[.*|rows|cols)", template):
        return WHOLE
    # `{0}[1]` is the sign in a pair of a logarithm and a sign.
    if not result.operands or template == "{0}[1]":
        return EXACT
    # The pattern matches indexing and attributes, such as `{0}.T`.
    if function in _REARRANGEMENTS or re.match(r"\{0\}[\[.]|\(\{0\}\[", template):
        return _rearranged(result)
    # A list of the operands.
    if template.startswith("["):
        return EXACT if all(item.error.is_exact for item in result.operands) else RoundingError(size=result.size)
    if re.fullmatch(r"\(\{0\} [<>=!]+ \{1\}\)", template):
        return _comparison(result)
    rules = _NUMPY_RULES if result.target.has_arrays else {}
    return (rules.get(function) or _RULES.get(function or template) or _by_default)(result)


def as_real(result: AnalysedCode) -> RoundingError:
    """The error of a step of a real formula. Where mpmath leaves the real numbers, no digit is known.

    A look at the final value would not do, as |log x| is real again at x = -1.
    """
    if result.target.has_arrays or result.error.is_exact:
        return result.error
    is_root = result.code.is_Pow and not result.operands[1].error.is_whole and not result.code.base.is_positive
    spellings = result.target.spellings
    has_domain = result.template.startswith("mpmath.log1p") or any(
        spellings.get(name) == result.template
        for name, row in FUNCTIONS.items()
        if row.domain and row.takes == "scalars"
    )
    return RoundingError(size=call("_if_real", result.code, result.size)) if is_root or has_domain else result.error


_COUNTS = frozenset(
    "int len sum list _positions _selection numpy.arange numpy.eye numpy.zeros numpy.ones numpy.ones_like "
    "mpmath.eye mpmath.zeros mpmath.ones special.gammasgn numpy.float_power _log_sign _binomial_sign".split()
)
"""Their values are whole numbers, and only their exact operands matter. The last four deal in signs."""
_REARRANGEMENTS = frozenset(
    "_column _matrix _blocks _vec _diagonal numpy.asarray numpy.squeeze numpy.linalg.diagonal numpy.abs "
    "mpmath.mpmathify mpmath.matrix mpmath.diag mpmath.fabs".split()
)
"""They keep the magnitude of each entry of their first operand."""


def _with_operands(result: AnalysedCode, *operands: Code) -> Code:
    """The same operation, on other leading operands."""
    return result.code.func(*operands, *result.code.args[len(operands) :])


def _underflow(result: AnalysedCode, size: Code) -> Code:
    """The size to add for an underflow, which float64 has and mpmath has not."""
    return size if result.target.has_arrays else sympy.S.Zero


def _rearranged(result: AnalysedCode) -> RoundingError:
    """For indexing, transposing and the like: the sizes are rearranged as the entries are."""
    error = result.operands[0].error
    if error.size is None or result.template == "{0}[0]":
        return error
    if result.template in ("numpy.abs({0})", "mpmath.fabs({0})"):
        return RoundingError(size=error.size)
    size = (
        error.size
        if error.is_factor and result.template == "{0}.mT"
        else _with_operands(result, result.operands[0].size)
    )
    return replace(error, size=size, twin=None if error.twin is None else _with_operands(result, error.twin))


def _comparison(result: AnalysedCode) -> RoundingError:
    """A test is in doubt, with the size NaN, where the gap between its sides is within their errors."""
    left, right = result.operands
    if (left.error.is_exact and right.error.is_exact) or not result.target.has_arrays:
        return EXACT
    if right.code == 0 and left.error.size is None:
        return EXACT
    return RoundingError(size=call("_tie", left.code - right.code, left.bound + right.bound))


def _logical(result: AnalysedCode) -> RoundingError:
    """A combination of tests is in doubt if one of them is."""
    doubts = [operand.error.size for operand in result.operands if operand.error.size is not None]
    return RoundingError(size=sympy.Add(*doubts)) if doubts else EXACT


def _varied(result: AnalysedCode, also_exact: bool = False) -> Code:
    """The size of the change in the result, as each operand in turn moves by its error.

    With `also_exact`, exact operands that are not whole move by one rounding too. Matrices always do.
    """
    takes_matrices = _takes_matrices(result)
    size = sympy.S.Zero
    for place, operand in enumerate(result.operands):
        is_matrix = takes_matrices and not (place and result.template.startswith(_MATRIX_POWERS))
        if operand.error.is_exact and not is_matrix and (operand.error.is_whole or not also_exact):
            continue
        function = result.template.replace(f"{{{place}}}", "_x")
        value = f"{{{len(result.operands)}}}"
        if result.template.startswith("_log_det"):
            function, value = f"{function}[0]", f"{value}[0]"
        helper = "_matrix_variation" if is_matrix else "_variation"
        template = f"{helper}(lambda _x: {function}, {value}, {{{place}}}, {{{len(result.operands) + 1}}})"
        size += code(template, *result.code.args, result.code, operand.size)
    return size


_MATRIX_POWERS = ("_matrix_power", "numpy.linalg.matrix_power", "({0}.copy()")
_OF_MATRICES = ("_solve", "_cholesky", "_log_det", "_log_diagonal", *_MATRIX_POWERS)


def _takes_matrices(result: AnalysedCode) -> bool:
    spellings = result.target.spellings
    return result.template.startswith(_OF_MATRICES) or any(
        spellings.get(name) == result.template for name, row in FUNCTIONS.items() if row.takes != "scalars"
    )


def _by_default(result: AnalysedCode) -> RoundingError:
    """For an operation without a rule. SciPy's special functions are trusted far less than the elementary ones."""
    is_elementary = re.fullmatch(r"numpy\.\w+\(\{0\}\)|abs.*|\(\{0\}\)\*\*.*", result.template)
    if is_elementary or _takes_matrices(result) or not result.target.has_arrays:
        return _by_variation(result)
    # Near a zero, one of SciPy's routines gives the value at a neighbouring argument at best.
    size = 100 * _varied(result, also_exact=True)
    return RoundingError(size=_SPECIAL_ROUNDINGS * result.magnitude + size + _SPECIAL_UNDERFLOW)


def _by_variation(result: AnalysedCode) -> RoundingError:
    """For an operation that is itself right to a rounding or two."""
    size = _varied(result)
    return RoundingError(size=result.magnitude + size) if size else ROUNDED


def _normwise(result: AnalysedCode) -> RoundingError:
    """LAPACK's error in a spectrum, or in a function of a matrix, is a few roundings of the largest entry."""
    return RoundingError(size=call("_largest_entry", result.code) + result.magnitude + _varied(result))


def _without_zeros(result: AnalysedCode) -> RoundingError:
    """For a special function whose relative error stays small, as it has no zeros to cancel at."""
    return RoundingError(size=_SPECIAL_ROUNDINGS * result.magnitude + _varied(result) + _SPECIAL_UNDERFLOW)


def _well_conditioned(result: AnalysedCode) -> RoundingError:
    """The relative change in the value is at most about that in the argument."""
    (x,) = result.operands
    return RoundingError(1 + x.error.roundings) if x.error.size is None else _by_variation(result)


def _sign(result: AnalysedCode) -> RoundingError:
    (x,) = result.operands
    return WHOLE if x.error.size is None else RoundingError(size=call("_tie", x.code, x.size))


def _max_or_min(result: AnalysedCode) -> RoundingError:
    """The larger or the smaller of two values."""
    if all(operand.error.size is None for operand in result.operands):
        is_whole = all(operand.error.is_whole for operand in result.operands)
        return RoundingError(max(operand.error.roundings for operand in result.operands), is_whole=is_whole)
    return _by_variation(result)


def _floor(result: AnalysedCode) -> RoundingError:
    """The floor of an exact number is exact. Otherwise it may jump within the operand's error."""
    return WHOLE if result.operands[0].error.is_exact else _by_variation(result)


def _total(result: AnalysedCode) -> RoundingError:
    (terms,) = result.operands
    if terms.error.is_whole:
        return WHOLE
    return RoundingError(size=_with_operands(result, terms.size))


def _complex_part(result: AnalysedCode) -> RoundingError:
    (z,) = result.operands
    return EXACT if z.error.is_exact else RoundingError(size=z.size)


def _by_twin(result: AnalysedCode) -> RoundingError:
    """Computes the operation again on the operands' twins, and takes the difference as its error."""
    twin = _with_operands(result, *(operand.twin for operand in result.operands))
    return RoundingError(size=call("_deviation", twin, result.code), twin=twin)


def _bilinear(result: AnalysedCode) -> RoundingError:
    """For a product of arrays: the size of a b is size(a) |b| + |a| size(b), by the same operation."""
    a, b = result.operands
    if a.error.twin is not None or b.error.twin is not None:
        return _by_twin(result)
    if a.error.size is None or b.error.size is None:
        return RoundingError(size=_with_operands(result, a.size, b.size))
    return RoundingError(size=_with_operands(result, a.size, b.reach) + _with_operands(result, a.magnitude, b.size))


def _squared_norm(result: AnalysedCode) -> RoundingError:
    """The size of |a|^2 is 2 <|a|, size(a)>, but for a = L^-1 b the condition of the factor L gives it cheaply."""
    (a,) = result.operands
    if a.error.size is None:
        return RoundingError(1 + 2 * a.error.roundings)
    if a.template == result.target.spellings["solve_lower"] and a.operands[0].error.is_factor:
        factor, b = a.operands
        if b.error.is_factor:
            return RoundingError(size=result.code * (call("_condition", factor.size) + call("_condition", b.size)))
        if b.error.size is None:
            # x' A^-1 x is wrong by the same factor for the whole batch of x, which so costs nothing more.
            return RoundingError(size=result.code * call("_condition", factor.size))
    return RoundingError(size=2 * result.target("inner", a.reach, a.size)) if a.error.twin is None else _by_twin(result)


def _log(result: AnalysedCode) -> RoundingError:
    """The absolute error of log x is the relative error of x."""
    (x,) = result.operands
    return ROUNDED if x.error.is_exact or x.code.is_number else RoundingError(size=result.magnitude + x.relative)


def _log1p(result: AnalysedCode) -> RoundingError:
    (x,) = result.operands
    return ROUNDED if x.error.is_exact else RoundingError(size=result.magnitude + call("_relative", x.size, 1 + x.code))


def _times_log(result: AnalysedCode) -> RoundingError:
    """For w log x and w log(1 + x): |w| times the error of the logarithm, plus the error of w times |log|."""
    weight, x = result.operands
    size = sympy.S.Zero
    is_shifted = result.template.startswith("special.xlog1py")
    if not x.error.is_exact:
        size += weight.magnitude * (call("_relative", x.size, 1 + x.code) if is_shifted else x.relative)
    if weight.error.size is not None:
        size += weight.size * result.target("magnitude", call("numpy.log1p" if is_shifted else "numpy.log", x.code))
    return RoundingError(size=result.magnitude + size) if size else RoundingError(2 + weight.error.roundings)


def _exp(result: AnalysedCode) -> RoundingError:
    (x,) = result.operands
    return RoundingError(size=call("_exp_error", x.code, x.bound))


def _log_sum(result: AnalysedCode) -> RoundingError:
    """For logaddexp(a, b) and `_log_sum`: each term's error counts by its share of the total.

    The other operands of `_log_sum` are signs.
    """
    is_signed = len(result.operands) > 2
    total = code("{0}[0]", result.code) if is_signed else result.code
    shares = (call("_share", term.code, term.size, total) for term in result.operands[:: 2 if is_signed else 1])
    return RoundingError(size=call("_log_sum_error", total, sympy.Add(*shares)))


def _log_total(result: AnalysedCode) -> RoundingError:
    terms, total = result.operands[0], code("{0}[0]", result.code)
    shares = code("_share({0}, {1}, {2}[..., None]).sum(axis=-1)", terms.code, terms.size + 1, total)
    return RoundingError(size=call("_log_sum_error", total, shares))


def _gammaln(result: AnalysedCode) -> RoundingError:
    (x,) = result.operands
    return RoundingError(size=call("_gammaln_error", result.code, *(() if x.error.is_exact else (x.code, x.size))))


def _of_gammas(result: AnalysedCode) -> RoundingError:
    """A combination of log-gammas, which cancel in float64 only while their arguments are small."""
    a, b = result.operands[:2]
    is_binomial = result.template.startswith("_log_binomial")
    cancelling = call("_gammas_error", a.code, b.code)
    return RoundingError(size=result.magnitude + cancelling + _varied(result, also_exact=is_binomial))


def _log_beta(result: AnalysedCode) -> RoundingError:
    """As `_of_gammas`, with a bound on each slope, since moving an argument costs six more log-gammas."""
    a, b = result.operands
    moved = (x.bound * call("_log_beta_slope", x.code, other.code) for x, other in ((a, b), (b, a)))
    return RoundingError(size=result.magnitude + call("_gammas_error", a.code, b.code) + sympy.Add(*moved))


def _log_ndtr(result: AnalysedCode) -> RoundingError:
    (x,) = result.operands
    return RoundingError(size=call("_log_ndtr_error", result.code, x.code, x.size))


def _log_normal_mass(result: AnalysedCode) -> RoundingError:
    return RoundingError(size=result.magnitude + _varied(result, also_exact=True) + _UNDERFLOW)


def _log_det(result: AnalysedCode) -> RoundingError:
    return RoundingError(size=result.target("magnitude", code("{0}[0]", result.code)) + _varied(result))


def _where(result: AnalysedCode) -> RoundingError:
    error = result.operands[1].error
    return (
        error if error.size is None else RoundingError(size=_with_operands(result, result.operands[0].code, error.size))
    )


def _select(result: AnalysedCode) -> RoundingError:
    """The error of the chosen value, and NaN wherever one of the tests is in doubt."""
    tests, values = result.operands
    if tests.error.is_exact and values.error.is_exact:
        return WHOLE if all(value.error.is_whole for value in values.operands) else EXACT
    chosen = _with_operands(result, tests.code, listed(*(value.bound for value in values.operands)))
    return RoundingError(size=chosen + sympy.Add(*(test.bound for test in tests.operands)))


def _product(result: AnalysedCode) -> RoundingError:
    """For a product along an axis, whose factors' relative errors add up. Its length is not known here."""
    (factors,) = result.operands
    if factors.error.is_exact or not factors.code.free_symbols:
        return factors.error if factors.error.is_whole else ROUNDED
    if factors.error.size is None:
        return RoundingError(factors.error.roundings * _SPECIAL_ROUNDINGS)
    relative = code(result.template.replace("prod", "sum"), factors.relative)
    return RoundingError(size=result.magnitude * relative)


def _cholesky(result: AnalysedCode) -> RoundingError:
    (a,) = result.operands
    sizes = () if a.error.size is None else (a.size,)
    return RoundingError(
        size=call("_factor_error", result.code, a.code, *sizes), is_factor=True, twin=_with_operands(result, a.twin)
    )


def _log_diagonal(result: AnalysedCode) -> RoundingError:
    (factor,) = result.operands
    if not factor.error.is_factor:
        return _by_variation(result)
    return RoundingError(size=result.magnitude + call("_squared_norm", factor.size))


def _is_definite(result: AnalysedCode) -> RoundingError:
    """Where the factorisation fails in float64, the matrix may still be definite."""
    return RoundingError(size=call("_where", result.code, 0, code("numpy.nan")))


def _all_entries(result: AnalysedCode) -> RoundingError:
    (test,) = result.operands
    return EXACT if test.error.is_exact else RoundingError(size=code("numpy.sum({0}, axis=(-2, -1))", test.size))


def _rules(
    rule: Callable[[AnalysedCode], RoundingError], functions: str
) -> dict[str, Callable[[AnalysedCode], RoundingError]]:
    return dict.fromkeys(functions.split(), rule)


_RULES = {
    **_rules(_bilinear, "_times _inner _sum_of_products _kron _hadamard numpy.multiply"),
    **_rules(_total, "_total numpy.sum numpy.linalg.trace mpmath.fsum"),
    **_rules(_complex_part, "numpy.real numpy.imag mpmath.re mpmath.im _above_the_cut"),
    **_rules(_max_or_min, "numpy.maximum numpy.minimum mpmath.mpf"),
    **_rules(_floor, "numpy.floor mpmath.floor"),
    **_rules(_log, "numpy.log mpmath.log"),
    **_rules(_log1p, "numpy.log1p mpmath.log1p"),
    **_rules(lambda _: EXACT, "_is_whole _is_near _are_near _is_symmetric _is_lower _is_semidefinite _entries_are"),
    **_rules(_normwise, "_eigenvalues _singular_values _matrix_exp _matrix_log"),
    "_squared_norm": _squared_norm,
    "({0} & {1})": _logical,
    "numpy.logical_not": _logical,
}
_NUMPY_RULES = {
    **_rules(_well_conditioned, "numpy.atan numpy.tanh numpy.asinh"),
    **_rules(_times_log, "special.xlogy special.xlog1py"),
    **_rules(_log_sum, "numpy.logaddexp _log_sum"),
    **_rules(_of_gammas, "_log_gamma_ratio _log_binomial"),
    "_log_beta": _log_beta,
    **_rules(_without_zeros, "special.erf special.erfc special.erfinv special.ndtri special.gamma special.ive"),
    **_rules(_without_zeros, "special.kve special.gammainc special.gammaincc special.betainc"),
    "_by_mpmath": _by_variation,
    "_left_to_mpmath": lambda _: ROUNDED,
    "numpy.exp": _exp,
    "numpy.sign": _sign,
    "numpy.where": _where,
    "numpy.select": _select,
    "numpy.prod": _product,
    "special.gammaln": _gammaln,
    "special.log_ndtr": _log_ndtr,
    "_log_total": _log_total,
    "_log_normal_mass": _log_normal_mass,
    "_log_det": _log_det,
    "_cholesky": _cholesky,
    **_rules(_by_twin, "_solve _solve_triangular"),
    "_log_diagonal": _log_diagonal,
    "_is_definite": _is_definite,
    "_all_entries": _all_entries,
}
