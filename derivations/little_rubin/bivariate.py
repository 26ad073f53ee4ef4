"""Example 4: the regression of y on x, when m of the x are missing.

The model is written as y, and x given y: x has intercept alpha, slope beta and residual variance tau. The y that
have no x are the vector t, and their missing x the vector u.
"""

from __future__ import annotations

from typing import Any

import numpy

from eqcheck import Status
from eqcheck.derivations.little_rubin.normal import normal_log_likelihood, stacked
from eqcheck.derivations.little_rubin.simulation import SAMPLES, SIZE, SimulatedStep, observed_count
from eqcheck.derivations.steps import ClaimStep, ConstantStep, DefinitionStep, MaximumStep, Part, QuadraturePoint

_POPULATION = (
    r"\sigma_x, \sigma_y: positive",
    r"\rho: interval(-1, 1)",
    r"\beta_{xy} = \rho \sigma_x / \sigma_y",
    r"\beta_{yx} = \rho \sigma_y / \sigma_x",
    "f: interval(0, 1)",
)
_PARAMETERS = (r"\mu, \alpha, \beta: real", r"\omega, \tau: positive")
_MISSING = ("u: vector(m)",)
_DATA = (
    "x_i, y_i: real for i in 1..n",
    "t: vector(m)",
    r"\bar{x} = \frac{1}{n} \sum_{i=1}^n x_i",
    r"\tilde{y} = \frac{1}{n} \sum_{i=1}^n y_i",
    r"\bar{y} = \frac{1}{n + m} \left(\sum_{i=1}^n y_i + 1_m' t\right)",
    r"\hat{\omega} = \frac{1}{n + m} \left(\sum_{i=1}^n (y_i - \bar{y})^2"
    r" + (t - \bar{y} 1_m)' (t - \bar{y} 1_m)\right)",
    r"\hat{\beta} = \frac{\sum_{i=1}^n (x_i - \bar{x}) y_i}{\sum_{i=1}^n (y_i - \tilde{y})^2}",
    r"\hat{\alpha} = \bar{x} - \hat{\beta} \tilde{y}",
    r"R = \sum_{i=1}^n (x_i - \hat{\alpha} - \hat{\beta} y_i)^2",
)
_SAMPLE = (*_DATA, *_PARAMETERS, *_MISSING, r"\hat{\omega} > 0", "R > 0")
_OF_Y = normal_log_likelihood("n + m", r"\omega", r"\sum_{i=1}^n (y_i - \mu)^2 + (t - \mu 1_m)' (t - \mu 1_m)")
_SQUARES = r"\sum_{i=1}^n (x_i - \alpha - \beta y_i)^2"
_OF_OBSERVED_X = normal_log_likelihood("n", r"\tau", _SQUARES)
_OF_ALL_X = normal_log_likelihood(
    "n + m", r"\tau", _SQUARES + r" + (u - \alpha 1_m - \beta t)' (u - \alpha 1_m - \beta t)"
)
_BEST_REGRESSION = rf"\arg\max_{{\alpha, \beta, \tau}} \left[{_OF_OBSERVED_X}\right] = "
_VARIANCE = r"\hat{\beta}^2 \hat{\omega} + R / n"
_JOINT_VARIANCE = r"\hat{\beta}^2 \hat{\omega} + R / (n + m)"
_SLOPE, _JOINT_SLOPE = (rf"\frac{{\hat{{\beta}} \hat{{\omega}}}}{{{of}}}" for of in (_VARIANCE, _JOINT_VARIANCE))
_WITHOUT_INTERCEPT = r"\sum_{i=1}^n (x_i - \hat{\beta} y_i)^2"
_LIMIT = r"\frac{\beta_{yx}}{\rho^2 + f (1 - \rho^2)}"
_RESIDUAL_VARIANCE = r"\sigma_x^2 (1 - \rho^2)"


def _sample(generator: numpy.random.Generator, missing: float) -> dict[str, Any]:
    n, rho = observed_count(missing), 0.6
    y, noise = generator.normal(size=(2, SAMPLES, SIZE))
    x, y = 5 + 2 * (rho * y + numpy.sqrt(1 - rho**2) * noise), 1 + 3 * y
    return {"x": x[:, :n], "y": y[:, :n], "t": y[:, n:], "rho": rho, "sigma_x": 2, "sigma_y": 3, "f": n / SIZE}


SLOPE = SimulatedStep(
    "Example 4", "And that from L_1 has the limit above", _JOINT_SLOPE, _LIMIT, (*_DATA, *_POPULATION), _sample
)


def _erratum(title: str, claim: str) -> ClaimStep:
    return ClaimStep("Example 4", f"As transcribed, {title}", claim, _SAMPLE, expected=Status.REFUTED)


def _definition(name: str) -> DefinitionStep:
    """The step that gives the name its corrected definition, which is its line in `_DATA`."""
    (place,) = (number for number, line in enumerate(_DATA) if line.startswith(f"{name} = "))
    return DefinitionStep("Example 4", "Corrected", _DATA[place], _DATA[:place], corrects=("Example 4",))


_STEPS = (
    ClaimStep(
        "Example 4",
        "The slope of y on x follows from that of x on y",
        r"\rho \sigma_y / \sigma_x = \beta_{xy} \sigma_y^2 / \sigma_x^2",
        _POPULATION,
    ),
    ClaimStep(
        "Example 4",
        "So does the variance of x. Each estimate thus follows from those of beta, tau and the variance of y",
        rf"\sigma_x^2 = \beta_{{xy}}^2 \sigma_y^2 + {_RESIDUAL_VARIANCE}",
        _POPULATION,
    ),
    ConstantStep(
        "Example 4",
        "Both likelihoods are that of y times that of x given y. In L_2 the missing x integrate out of the second",
        rf"\exp\left({_OF_ALL_X}\right)",
        rf"\exp\left({_OF_OBSERVED_X}\right)",
        (*_DATA[:2], *_PARAMETERS),
        _MISSING,
        (QuadraturePoint({"x": [1, 4, 2], "y": [0, 2, 1], "t": [3, -1], r"\alpha": 1, r"\beta": 2, r"\tau": 3}),),
    ),
    MaximumStep(
        "Example 4",
        "The first is largest at the mean and the variance omega of all N values of y",
        rf"\arg\max_{{\mu, \omega}} \left[{_OF_Y}\right] = " + stacked(r"\bar{y}", r"\hat{\omega}"),
        _SAMPLE,
    ),
    MaximumStep(
        "Example 4",
        "In L_2 the second is largest at least squares on the complete pairs, whose residuals' sum of squares is R",
        _BEST_REGRESSION + stacked(r"\hat{\alpha}", r"\hat{\beta}", "R / n"),
        _SAMPLE,
    ),
    MaximumStep(
        "Example 4",
        "In L_1 the missing x go on the line, and R is divided by N",
        rf"\arg\max_{{\alpha, \beta, \tau, u}} \left[{_OF_ALL_X}\right] = "
        + stacked(r"\hat{\alpha}", r"\hat{\beta}", "R / (n + m)", r"\hat{\alpha} 1_m + \hat{\beta} t"),
        _SAMPLE,
    ),
    _erratum(
        "the slope of x on y divides by the spread of x",
        r"\hat{\beta} = \frac{\sum_{i=1}^n (x_i - \bar{x}) y_i}{\sum_{i=1}^n (x_i - \bar{x})^2}",
    ),
    _definition(r"\hat{\beta}"),
    _erratum("the mean of x is a sum", r"\bar{x} = \sum_{i=1}^n x_i"),
    _definition(r"\bar{x}"),
    _erratum(
        "the residuals in the variance of x from L_2 lack the intercept",
        rf"{_VARIANCE} = \hat{{\beta}}^2 \hat{{\omega}} + n^{{-1}} {_WITHOUT_INTERCEPT}",
    ),
    _erratum(
        "so do those in the variance from L_1",
        rf"{_JOINT_VARIANCE} = \hat{{\beta}}^2 \hat{{\omega}} + (n + m)^{{-1}} {_WITHOUT_INTERCEPT}",
    ),
    _definition("R"),
    _erratum(
        "one name serves for both variances, so the two slopes would be equal",
        rf"{_JOINT_SLOPE} = {_SLOPE} \frac{{{_VARIANCE}}}{{{_VARIANCE}}}",
    ),
    ClaimStep(
        "Example 4",
        "Corrected, the slope from L_1 is that from L_2 times the ratio of the variances",
        rf"{_JOINT_SLOPE} = {_SLOPE} \frac{{{_VARIANCE}}}{{{_JOINT_VARIANCE}}}",
        _SAMPLE,
        corrects=("Example 4",),
    ),
    ClaimStep(
        "Example 4",
        "If a fraction f is observed, completely at random, R / N tends to f tau. So the slope from L_1 tends to this",
        rf"\frac{{\beta_{{xy}} \sigma_y^2}}{{\beta_{{xy}}^2 \sigma_y^2 + f {_RESIDUAL_VARIANCE}}} = {_LIMIT}",
        _POPULATION,
    ),
    ClaimStep("Example 4", "Which is too steep, whatever f", r"\rho^2 + f (1 - \rho^2) < 1", _POPULATION),
    SimulatedStep(
        "Example 4", "Simulated, the slope from L_2 is consistent", _SLOPE, r"\beta_{yx}", SLOPE.let, _sample
    ),
    SLOPE,
)

PARTS = (Part("Example 4: missing predictors", _STEPS),)
