"""The integral of (18): for nested patterns of any size, and for the case that the paper leaves open."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import eqcheck
from eqcheck import Verdict
from eqcheck.derivations import missing
from eqcheck.derivations.kadane_trader import bivariate, nested
from eqcheck.derivations.kadane_trader.bivariate import EXAMPLE, NESTED_EXAMPLE, jacobian
from eqcheck.derivations.steps import (
    TIMEOUT,
    ClaimStep,
    ComputedStep,
    ConstantStep,
    Part,
    QuadraturePoint,
    agreement,
    exponential,
)

_EXAMPLE_CONSTANT = r"800 \sqrt{14} \pi^2 / 64827"
_DIGITS_IN_THREE_DIMENSIONS = 15


def _model(at: Mapping[str, Any]) -> missing.Conjugate:
    """The conjugate kernel with the paper's hyperparameters for two variables.

    A pattern without an `a_i` has no factor.
    """
    scatter = [[at["w_{31}"], at["w_{12}"]], [at["w_{12}"], at["w_{32}"]]]
    factors = {(1, 1): ([at["a_{31}"], at["a_{32}"]], at["b_{12}"], scatter, at["v_{12}"])}
    for pattern, i in (((1, 0), 1), ((0, 1), 2)):
        if f"a_{i}" in at:
            factors[pattern] = ([at[f"a_{i}"]], at[f"b_{i}"], [[at[f"w_{i}"]]], at[f"v_{i}"])
    return missing.Conjugate(factors)


def _against_three_dimensions(at: Mapping[str, Any]) -> Verdict:
    """Compare the constant from `missing` with quadrature of the corrected (28) over the precision matrix."""
    entries = ("Z_1 = M_{1,1}", "Z_2 = M_{2,2}", "Z_{12} = M_{1,2}", r"\Delta = |M|")
    let = (*bivariate.FACTORS, *entries, *bivariate.SINGLE_PRECISIONS, *bivariate.BETWEEN)
    absent = {"a_2": 0, "b_2": 0, "w_2": 0, "v_2": -1}
    kernel, digits = rf"2\pi \Delta^{{-3}} {bivariate.NINETEEN}", _DIGITS_IN_THREE_DIMENSIONS
    integral = eqcheck.quadrature(kernel, "M: spd(2)", let, {**absent, **at}, digits, TIMEOUT)
    return agreement(
        exponential(_model(at).log_constant().value), integral.value, digits, "quadrature in three dimensions"
    )


def _nested_example_by_missing() -> Verdict:
    exact = eqcheck.closed_form(_EXAMPLE_CONSTANT, "x: interval(0, 1)").evaluate({}, 35)
    return agreement(exact, exponential(_model(NESTED_EXAMPLE).log_constant().value), 30, "missing.Conjugate")


_REGRESSION = (
    r"\Sigma_1: spd(p)",
    r"\gamma, x: vector(p)",
    r"\tau: positive",
    "y: real",
    r"\Sigma = \begin{pmatrix} \Sigma_1 & \Sigma_1 \gamma \\"
    r" \gamma' \Sigma_1 & \tau + \gamma' \Sigma_1 \gamma \end{pmatrix}",
    r"z = \begin{pmatrix} x \\ y \end{pmatrix}",
)

_NESTED = (
    ClaimStep(
        "constant",
        "The two integrals of Chen's parameters, at an example",
        f"{nested.FIRST_CONSTANT} {nested.SECOND_CONSTANT} = {_EXAMPLE_CONSTANT}",
        (*(f"{name} = {value}" for name, value in NESTED_EXAMPLE.items()), *nested.HYPERPARAMETERS[-2:]),
    ),
    ComputedStep(
        "constant", "The closed form for any nested patterns gives the same", _nested_example_by_missing, NESTED_EXAMPLE
    ),
    ComputedStep(
        "constant", "And so does quadrature over Z", lambda: _against_three_dimensions(NESTED_EXAMPLE), NESTED_EXAMPLE
    ),
    ClaimStep(
        "any nested",
        "For any p, regress the last variable on the others. That splits the determinant",
        r"|\Sigma| = \tau |\Sigma_1|",
        _REGRESSION,
    ),
    ClaimStep(
        "any nested",
        "It splits every quadratic form, and so leaves a kernel of the same kind in one variable fewer",
        r"z' \Sigma^{-1} z = x' \Sigma_1^{-1} x + (y - \gamma' x)^2 / \tau",
        _REGRESSION,
    ),
    ConstantStep(
        "any nested",
        "Each regression has a closed form, so by induction any nested patterns have one",
        r"\tau^{-m/2} \exp\left\{-\frac{(\gamma - g)' G (\gamma - g) + r}{2 \tau}\right\}",
        r"(2\pi)^{q/2} |G|^{-1/2} \Gamma((m - q - 2)/2) (2/r)^{(m - q - 2)/2}",
        ("g: vector(q)", "G: spd(q)", "r, m: positive", "m > q + 2"),
        (r"\gamma: vector(q)", r"\tau: positive"),
        (QuadraturePoint({"g": [1], "G": [[2]], "r": 3, "m": 9}),),
    ),
)

_POLAR = (
    "s, t: positive",
    r"\rho: interval(-1, 1)",
    r"\epsilon = 1 - \rho^2",
    "s_1 = s t",
    "s_2 = s / t",
    r"s_{12} = s \rho",
)
_IN_POLAR = (
    *bivariate.FACTORS,
    *_POLAR,
    r"Z_1 = 1 / (s t \epsilon)",
    r"Z_2 = t / (s \epsilon)",
    r"Z_{12} = -\rho / (s \epsilon)",
    r"\Delta = Z_1 Z_2 - Z_{12}^2",
    "Z_1^* = 1 / s_1",
    "Z_2^* = 1 / s_2",
    *bivariate.BETWEEN,
    r"P_1 = w_{31} + \epsilon (w_1 + b_1 b_{12} (b_2 + b_{12}) \delta_1^2 / D)",
    r"P_2 = w_{32} + \epsilon (w_2 + b_2 b_{12} (b_1 + b_{12}) \delta_2^2 / D)",
    r"P_{12} = \rho (w_{12} + \epsilon b_1 b_2 b_{12} \delta_1 \delta_2 / D)",
    "k = (v_1 + v_2 + 2 v_{12} - 4)/2",
)
_RATIO = r"t^{n_2 - 1} (P_1 - 2 c \sqrt{P_1 P_2} t + P_2 t^2)^{-(n_1 + n_2)/2}"

_NOT_NESTED = (
    ClaimStep(
        "open problem",
        "Write Sigma by its scale s, the ratio t of its standard deviations, and its correlation",
        jacobian(("s_1", "s_2", "s_{12}"), ("t", "s", r"\rho")) + " = 2 s^2 / t",
        _POLAR,
    ),
    ClaimStep(
        "open problem",
        "Then D depends on the correlation alone",
        r"D = b_1 b_2 \epsilon + b_{12} (b_1 + b_2 + b_{12})",
        _IN_POLAR,
    ),
    ClaimStep(
        "open problem",
        "And (19), times that Jacobian, is an inverse gamma kernel in the scale",
        rf"\frac{{2 s^2}}{{t}} {bivariate.NINETEEN}"
        r" = 2 D^{-1/2} \epsilon^{-v_{12}/2} t^{(v_2 - v_1)/2 - 1} s^{-k-1}"
        r" \exp\left\{-\frac{P_1 / t + P_2 t - 2 P_{12}}{2 s \epsilon}\right\}",
        _IN_POLAR,
    ),
    ConstantStep(
        "open problem",
        "So the scale integrates out",
        r"s^{-k-1} \exp\left\{-\frac{P}{2 s \epsilon}\right\}",
        r"\Gamma(k) (2 \epsilon / P)^k",
        (r"k, P, \epsilon: positive",),
        ("s: positive",),
        (QuadraturePoint({"k": "17/2", "P": 3, r"\epsilon": "3/4"}, mpmath_digits=30),),
    ),
    ConstantStep(
        "open problem",
        "So does the ratio, and one integral over the correlation remains",
        _RATIO,
        r"P_1^{-n_1/2} P_2^{-n_2/2} B(n_1, n_2) \, {}_2F_1(n_1, n_2; (n_1 + n_2 + 1)/2; (1 + c)/2)",
        ("n_1, n_2, P_1, P_2: positive", "c: interval(-1, 1)"),
        ("t: positive",),
        (QuadraturePoint({"n_1": 8, "n_2": 9, "P_1": 3, "P_2": 5, "c": "1/3"}, mpmath_digits=30),),
    ),
    ComputedStep(
        "open problem",
        "That integral agrees with the integral of (28) over Z, at an example",
        lambda: _against_three_dimensions(EXAMPLE),
        EXAMPLE,
    ),
)

PARTS = (
    Part("The constant for nested patterns", _NESTED),
    Part("The constant that the paper leaves open", _NOT_NESTED),
)
