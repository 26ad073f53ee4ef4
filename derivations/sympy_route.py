"""Kadane and Trader's main steps with SymPy and mpmath alone, and beside each eqcheck's result for every p.

    python -m eqcheck.derivations.sympy_route

SymPy works entry by entry, so it needs a fixed number p of variables. Only the last part of this file calls eqcheck,
so the two routes check each other. The numbers in brackets are the paper's.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from itertools import combinations
from typing import Any, NamedTuple

import mpmath
import sympy

import eqcheck


class SympyResult(NamedTuple):
    """What SymPy worked out, and the formula that it should equal."""

    name: str
    result: Any
    formula: Any

    @property
    def holds(self) -> bool:
        """Every entry is a rational function, so SymPy's field of those decides it."""
        entries = sympy.flatten([self.result - self.formula])
        symbols = sorted(set().union(*(entry.free_symbols for entry in entries)), key=str)
        rational_functions, *_ = sympy.field(symbols or "x", sympy.QQ)
        return not any(map(rational_functions.from_expr, entries))


def vector(name: str, size: int) -> Any:
    return sympy.Matrix(sympy.symbols(f"{name}_1:{size + 1}", real=True))


def symmetric(name: str, size: int) -> Any:
    """Its entries are named as in the paper: Z_1 and Z_2 on the diagonal, Z_12 off it."""

    def entry(i: int, j: int) -> Any:
        return sympy.Symbol(f"{name}_{i + 1}" if i == j else f"{name}_{min(i, j) + 1}{max(i, j) + 1}", real=True)

    return sympy.Matrix(size, size, entry)


def patterns(p: int) -> Iterator[tuple[str, Any]]:
    """Each pattern's name, and the matrix that keeps its variables. The transpose of that pads with zeros."""
    for size in range(1, p + 1):
        for rows in combinations(range(p), size):
            yield "".join(str(row + 1) for row in rows), sympy.eye(p)[list(rows), :]


def form(x: Any, matrix: Any) -> Any:
    return (x.T * matrix * x)[0]


def inverse(matrix: Any) -> Any:
    """By cofactors, which spares SymPy the cancelling that elimination needs."""
    return matrix.adjugate() / matrix.det(method="berkowitz")


def expansion(p: int) -> Iterator[SympyResult]:
    """(16): a quadratic form in a pattern's own means is one in the whole mean. Its Hessian gives the matrix."""
    mu, sigma, b = vector("mu", p), symmetric("s", p), sympy.Symbol("b")
    for name, keep in patterns(p):
        a, precision = vector("a", keep.rows), b * inverse(keep * sigma * keep.T)
        short = form(keep * mu - a, precision)
        padded = sympy.hessian(short, mu) / 2
        yield SympyResult(f"H_{name}", padded, keep.T * precision * keep)
        yield SympyResult(f"the form of pattern {name}", short, form(mu - keep.T * a, padded))


def completed_square(quadratic: Any, x: Any) -> tuple[Any, Any, Any]:
    """H, h and c such that the quadratic is x' H x - 2 h' x + c. Its minimum is then c - h' H^-1 h."""
    origin = dict.fromkeys(x, 0)
    gradient = sympy.Matrix([quadratic]).jacobian(x).T
    return gradient.jacobian(x) / 2, -gradient.xreplace(origin) / 2, quadratic.xreplace(origin)


def trace_rewrite(p: int) -> Iterator[SympyResult]:
    """(19) to (26): with the mean integrated out, the exponent is one trace of block matrices.

    K stands for b_d Sigma_d^-1 and U for W_d / b_d. Both sides are multiplied by |H|, which leaves polynomials.
    """
    mu, exponent = vector("mu", p), sympy.Integer(0)
    precisions, means, moments = [], [], []
    for name, keep in patterns(p):
        a, k, u = vector(f"a{name}", keep.rows), symmetric(f"K{name}", keep.rows), symmetric(f"U{name}", keep.rows)
        exponent += form(keep * mu - a, k) + (k * u).trace()
        precisions.append(keep.T * k * keep)
        means.append(keep.T * a)
        moments.append(keep.T * (u + a * a.T) * keep)
    precision, linear, constant = completed_square(exponent, mu)
    identities, stacked = sympy.Matrix.hstack(*[sympy.eye(p)] * len(means)), sympy.Matrix.vstack(*means)
    side_by_side = identities * sympy.diag(*precisions)
    starred = stacked * stacked.T - identities.T * identities * sympy.diag(*moments)
    adjugate = precision.adjugate()
    yield SympyResult("H", precision, side_by_side * identities.T)
    yield SympyResult(
        "the exponent",
        form(linear, adjugate) - constant * precision.det(method="berkowitz"),
        (adjugate * (side_by_side * starred * side_by_side.T)).trace(),
    )


def single_precision(p: int) -> Iterator[SympyResult]:
    """(27): the precision of the first variable alone, in terms of Z, the inverse of Sigma."""
    z = symmetric("Z", p)
    yield SympyResult("Z_1^*", sympy.factor(1 / z.inv()[0, 0]), z.det() / z[1:, 1:].det())


def reparametrisation(p: int) -> Iterator[SympyResult]:
    """Chen's parameters: completing the square in the last variable gives its regression on the others."""
    x, mu, sigma = vector("x", p), vector("mu", p), symmetric("s", p)
    quadratic = form(x - mu, inverse(sigma))
    (curvature,), (linear,), _ = completed_square(quadratic, x[-1:, :])
    residual, mean = sympy.factor(1 / curvature), sympy.cancel(linear / curvature)
    slopes = sympy.Matrix([sympy.factor(mean.diff(predictor)) for predictor in x[:-1]])
    head, cross, centred = sigma[:-1, :-1], sigma[:-1, -1], (x - mu)[:-1, :]
    yield SympyResult("beta", slopes, inverse(head) * cross)
    yield SympyResult("tau", residual, sigma.det() / head.det())
    yield SympyResult("the form", quadratic, form(centred, inverse(head)) + (x[-1] - mean) ** 2 / residual)

    alpha, beta, tau = sympy.Symbol("alpha"), vector("beta", p - 1), sympy.Symbol("tau")
    old = sympy.Matrix([alpha + beta.dot(mu[:-1, :]), *(head * beta), tau + form(beta, head)])
    yield SympyResult("the Jacobian", sympy.factor(old.jacobian([alpha, *beta, tau]).det()), head.det())


class SympyConstant(NamedTuple):
    """A kernel's integral as SymPy derived it, with values of the parameters at which to check it."""

    kernel: Any
    limits: tuple[tuple[Any, Any, Any], ...]
    constant: Any
    at: dict[Any, Any]
    digits: int

    def values(self) -> tuple[Any, Any]:
        """Of the formula, and of `mpmath.quad` on the kernel as it stands, with no change of variable."""
        constant = sympy.lambdify(list(self.at), self.constant, "mpmath")
        kernel = sympy.lambdify([variable for variable, *_ in self.limits], self.kernel.subs(self.at), "mpmath")
        with mpmath.workdps(self.digits + 2):
            parameters = [mpmath.mpf(value) for value in self.at.values()]
            ranges = [[mpmath.mpf(float(end)) for end in ends] for _, *ends in self.limits]
            return constant(*parameters), mpmath.quad(kernel, *ranges)


def mean_constant() -> SympyConstant:
    """(15) at p = 2 with all three patterns, whose integral over the mean is 2 pi |H|^(-1/2) exp(-minimum / 2)."""
    mu, sigma, quadratic = vector("mu", 2), symmetric("s", 2), sympy.Integer(0)
    at = {sigma[0, 0]: 2, sigma[0, 1]: 1, sigma[1, 1]: 3}
    for (name, keep), centre, weight in zip(patterns(2), ([1], [-1], [2, 1]), (2, 1, 3), strict=True):
        a, b = vector(f"a{name}", keep.rows), sympy.Symbol(f"b{name}")
        quadratic += b * form(keep * mu - a, inverse(keep * sigma * keep.T))
        at |= {b: weight, **dict(zip(a, centre, strict=True))}
    precision, linear, offset = completed_square(quadratic, mu)
    minimum = offset - form(linear, inverse(precision))
    constant = 2 * sympy.pi / sympy.sqrt(precision.det(method="berkowitz")) * sympy.exp(-minimum / 2)
    line = tuple((entry, -sympy.oo, sympy.oo) for entry in mu)
    return SympyConstant(sympy.exp(-quadratic / 2), line, constant, at, digits=8)


def variance_constant() -> SympyConstant:
    """(8) for one variable. SymPy integrates over the mean, and then over the variance s."""
    mu, a = sympy.symbols("mu a", real=True)
    s, b, w, k = sympy.symbols("s b w k", positive=True)
    # The integral converges for v > 2, which SymPy can use only as the sign of a symbol: v = 2 k + 2.
    joint = s ** (-k - sympy.Rational(3, 2)) * sympy.exp(-(b * (mu - a) ** 2 + w) / (2 * s))
    marginal = sympy.simplify(sympy.integrate(joint, (mu, -sympy.oo, sympy.oo)))
    constant = sympy.integrate(marginal, (s, 0, sympy.oo))
    limits = ((s, 0, sympy.oo), (mu, -sympy.oo, sympy.oo))
    return SympyConstant(joint, limits, constant, {a: 1, b: 2, w: 3, k: 2.5}, digits=8)


class BothRoutes(NamedTuple):
    """One step: by SymPy for a fixed p, and as a claim for every p."""

    title: str
    by_sympy: Callable[[int], Iterator[SympyResult]]
    claim: str
    let: tuple[str, ...]


_MEAN_AND_COVARIANCE = (r"\mu: vector(p)", r"\Sigma: spd(p)")
_PER_PATTERN = (
    "a_d: vector(|d|)",
    "b_d: positive",
    r"\mu_d = d / \mu",
    r"\Sigma_d = d / d \rightarrow \Sigma",
    r"a_d^* = d \setminus a_d",
    r"H_d = d \setminus d \leftarrow (b_d \Sigma_d^{-1})",
)
_SHORT_FORM = r"b_d (\mu_d - a_d)' \Sigma_d^{-1} (\mu_d - a_d)"

STEPS = (
    BothRoutes(
        "(16) The expansion of a quadratic form",
        expansion,
        _SHORT_FORM + r" = (\mu - a_d^*)' H_d (\mu - a_d^*)",
        ("d: pattern(p)", *_MEAN_AND_COVARIANCE, *_PER_PATTERN),
    ),
    BothRoutes(
        "(26) The exponent as one trace of block matrices",
        trace_rewrite,
        r"(J G a)' H^{-1} (J G a) - \operatorname{tr} (J W G J')"
        r" = \operatorname{tr} [H^{-1} J G (a a' - J' J W) G J']",
        ("J: matrix(p, q)", "G: symmetric(q)", "W: matrix(q, q)", "a: vector(q)", "H = J G J'"),
    ),
    BothRoutes(
        "(27) The precision of the first variable alone",
        single_precision,
        r"1 / (e' Z^{-1} e) = |Z| / |Z_2|",
        (
            "Z_1: positive",
            "c: vector(p)",
            "Z_2: spd(p)",
            r"Z = \begin{pmatrix} Z_1 & c' \\ c & Z_2 \end{pmatrix}",
            r"e = \begin{pmatrix} 1 \\ 0_p \end{pmatrix}",
        ),
    ),
    BothRoutes(
        "Chen's reparametrisation",
        reparametrisation,
        r"\begin{pmatrix} x \\ y \end{pmatrix}' \Sigma^{-1} \begin{pmatrix} x \\ y \end{pmatrix}"
        r" = x' \Sigma_1^{-1} x + (y - \beta' x)^2 / \tau",
        (
            "x, c: vector(p)",
            "y, s: real",
            r"\Sigma_1: spd(p)",
            r"\Sigma = \begin{pmatrix} \Sigma_1 & c \\ c' & s \end{pmatrix}",
            r"\beta = \Sigma_1^{-1} c",
            r"\tau = s - c' \beta",
        ),
    ),
)


def _mean_constant_for_every_p() -> tuple[eqcheck.ClosedForm, dict[str, Any]]:
    """eqcheck's closed form for (15), and the values at which `mean_constant` is checked."""
    each = [line + r" for d in \mathcal{D}" for line in _PER_PATTERN[:4]]
    kernel = r"\exp(-\frac{1}{2} \sum_{d \in \mathcal{D}} " + _SHORT_FORM + ")"
    mean, covariance = _MEAN_AND_COVARIANCE
    constant = eqcheck.closed_form(kernel, mean, [r"\mathcal{D}: patterns(p)", covariance, *each])
    at = {r"\mathcal{D}": [[0, 1], [1, 0], [1, 1]], r"\Sigma": [[2, 1], [1, 3]], "a": [[-1], [1], [2, 1]]}
    return constant, at | {"b": [1, 2, 3]}


def _variance_constant_for_every_p() -> tuple[eqcheck.ClosedForm, dict[str, Any]]:
    """eqcheck's closed form for (8), and the values at which `variance_constant` is checked."""
    kernel = (
        r"|\Sigma|^{-(v+1)/2}"
        r" \exp(-\frac{1}{2} [b (\mu - a)' \Sigma^{-1} (\mu - a) + \operatorname{tr} \Sigma^{-1} W])"
    )
    constant = eqcheck.closed_form(kernel, _MEAN_AND_COVARIANCE, ["a: vector(p)", "b, v: positive", "W: spd(p)"])
    return constant, {"a": [1], "b": 2, "W": [[3]], "v": 7}


CONSTANTS = (
    ("(15) The integral over the mean", mean_constant, _mean_constant_for_every_p),
    ("(8) The integral over the mean and the covariance", variance_constant, _variance_constant_for_every_p),
)
_LONGEST_SHOWN = 70


def _shown(result: Any) -> str:
    text = str(result.tolist() if result.is_Matrix else result)
    return text if len(text) <= _LONGEST_SHOWN else f"a formula of {sympy.count_ops(result)} operations"


def _compare_step(step: BothRoutes) -> bool:
    """Print one step by both routes, and return whether both confirm it."""
    outcomes = []
    print(step.title)
    for p in (2, 3):
        results = list(step.by_sympy(p))
        wrong = [derived.name for derived in results if not derived.holds]
        outcomes.append(not wrong)
        print(f"  SymPy, p = {p}:     {'WRONG: ' + ', '.join(wrong) if wrong else 'confirmed'}")
        if p == 2:
            for derived in results:
                print(f"    {derived.name} is {_shown(derived.result)}")
    verdict = eqcheck.verify(step.claim, step.let)
    print(f"  eqcheck, every p: {verdict.status}: {step.claim}\n")
    return all(outcomes) and verdict.status == "proved"


def _compare_constant(title: str, by_sympy: SympyConstant, by_eqcheck: eqcheck.ClosedForm, at: dict[str, Any]) -> bool:
    """Print one constant by both routes, and return whether their values and quadrature's agree."""
    values = [*by_sympy.values(), by_eqcheck.evaluate(at)]
    print(f"{title}\n  SymPy:            {_shown(by_sympy.constant)}\n  eqcheck, every p: {by_eqcheck}")
    for name, value in zip(("sympy.lambdify:", "mpmath.quad:", "eqcheck:"), values, strict=True):
        print(f"  {name:18}{mpmath.nstr(value, by_sympy.digits)}")
    print()
    return bool(max(values) - min(values) < values[0] / 10**by_sympy.digits)


def main() -> int:
    """Print both routes. The exit status is 1 if any step fails, or any two numbers differ."""
    outcomes = [_compare_step(step) for step in STEPS]
    outcomes += [_compare_constant(title, by_sympy(), *by_eqcheck()) for title, by_sympy, by_eqcheck in CONSTANTS]
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
